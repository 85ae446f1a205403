"""What a member may give and see on a sealed tracking data set."""

from scorewire.v1 import tracking_pb2 as pb

OPTIONS = ("first_run", "trust_formats")
RESULT_FIELDS = (
    *("protocol", "benchmark", "definition.text", "definition.pooled"),
    *(f"definition.{name}" for name in ("success_figure", "precision_figure", "norm_precision_figure")),
    *("trackers.name", "trackers.evaluation"),
)
DATASET_FIELDS = ("contents", "sequences", "frames")


def add_headlines(shown: pb.TrackingResult) -> None:
    """Which figures are headlines depends on the protocol, so a tracker gets those that its summary shows."""
    for tracker, summary in zip(shown.trackers, shown.summaries, strict=True):
        for figure in summary.figures:
            setattr(tracker, figure.name, figure.value)
