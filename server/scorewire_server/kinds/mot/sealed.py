"""What a member may give and see on a sealed multi-object data set."""

OPTIONS = ()
RESULT_FIELDS = (
    "protocol",
    "definition.text",
    "definition.ranked_by",
    *(f"trackers.{name}" for name in ("name", "hota", "det_a", "ass_a", "mota", "idf1")),
)
DATASET_FIELDS = ("contents", "sequences", "frames")
