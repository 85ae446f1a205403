"""What a member may give and see on a sealed retrieval data set."""

OPTIONS = ("name", "no_curves")
RESULT_FIELDS = (
    "name",
    "map",
    "queries",
    "gallery",
    "bits",
    "definition.text",
    "definition.top_k",
    "cutoffs.top_k",
    "cutoffs.map",
)
DATASET_FIELDS = ("contents", "queries", "gallery", "bits")
