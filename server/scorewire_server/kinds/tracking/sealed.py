"""What a member may give and see on a sealed tracking data set."""

OPTIONS = ("first_run",)
RESULT_FIELDS = (
    "protocol",
    *(f"definition.{name}" for name in ("text", "success_figure", "precision_figure", "norm_precision_figure")),
    *(f"trackers.{name}" for name in ("name", "evaluation", "success_auc", "precision_at_20")),
)
DATASET_FIELDS = ("contents", "sequences", "frames")
