"""What a member may give and see on a sealed tracking data set."""

OPTIONS = ("first_run", "running_changes", "trust_formats")
RESULT_FIELDS = (
    *("protocol", "benchmark", "definition.text", "definition.pooled"),
    *(f"definition.{name}" for name in ("success_figure", "precision_figure", "norm_precision_figure")),
    *("trackers.name", "trackers.evaluation", "trackers.success_auc", "trackers.precision_at_20"),
)
DATASET_FIELDS = ("contents", "sequences", "frames")
