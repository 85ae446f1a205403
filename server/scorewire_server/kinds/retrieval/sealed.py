"""What a member may give and see on a sealed retrieval data set. The summaries add its protocol's headline figures."""

OPTIONS = ("name", "no_curves", "similarity")  # how to compare its embeddings is part of a method

_OF_A_DIRECTION = (
    *("name", "map", "queries", "gallery", "bits", "dims", "cutoffs.top_k"),
    *("definition.text", "definition.top_k", "definition.whole_ranking", "definition.protocol"),
    *("definition.similarity", "definition.direction"),
)
RESULT_FIELDS = (*_OF_A_DIRECTION, *(f"reverse.{path}" for path in _OF_A_DIRECTION))
DATASET_FIELDS = ("contents", "queries", "gallery", "bits", "retrieval.dims", "retrieval.rules")
