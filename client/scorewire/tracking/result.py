"""The result of single-target tracking."""

from typing import Any

from scorewire.results import Comparison, Definition, Interval, Result
from scorewire.v1 import tracking_pb2 as pb
from scorewire.views import Floats, Named, View


class TrackingDefinition(Definition):
    """The rules behind a tracking result's figures. As a string it is the words to quote."""

    success_figure: str
    """The name of the figure that ranks trackers."""
    precision_figure: str
    """The name of the precision curve's headline figure; empty if the protocol has none."""
    norm_precision_figure: str
    """The same for the normalised precision curve."""
    pooled: bool
    """Frames are pooled over sequences. Otherwise every sequence has equal weight."""


class Curve(View):
    """The share of frames, `value`, that pass each `threshold`. Both have the shape (thresholds,)."""

    threshold: Floats
    value: Floats


class FrameScores(View):
    """Each frame's values in one run, as arrays of the shape (frames,).

    All are NaN in a frame with no valid, present target. Where only the prediction is missing, the overlap is 0 and
    the errors are NaN.
    """

    _empty_is_none = True

    run: int
    start: int
    """The rows of truth before the first value."""
    overlap: Floats
    center_error: Floats
    norm_center_error: Floats | None
    """None if the protocol has no normalised error."""


class RuleCount(View):
    """The number of `frames` that one of the protocol's rules touched, such as the `rule` "prediction_copied"."""

    rule: str
    frames: int


class _Figures:
    """The fields of `TrackingScores`, which a result of one tracker has too."""

    name: str
    frames: int
    """The frames in the curves' denominators, over all runs."""
    success_auc: float | None
    """The area under the success curve, as the protocol defines it."""
    success_rate_50: float | None
    """The share of frames whose overlap is above 0.5."""
    success_rate_75: float | None
    """The share of frames whose overlap is above 0.75."""
    precision_at_20: float | None
    """The share of frames whose centre error is at most 20 pixels."""
    precision_auc: float | None
    """The area under the precision curve, on a unit axis."""
    norm_precision_at_20: float | None
    """The share of frames whose normalised centre error is at most 0.2."""
    norm_precision_auc: float | None
    """The area under the normalised precision curve, on a unit axis."""
    mean_overlap: float | None
    """The mean intersection over union of the frames with a valid, present target. GOT-10k calls it AO."""
    mean_center_error: float | None
    """The mean centre error in pixels, over those of them that have a prediction."""
    error_coverage: float | None
    """The share of them that have a prediction."""
    error_is_sparse: bool
    """That share is below one half, so the mean error says little and ranks no tracker."""
    fps: float | None
    """Frames per second, if times were given."""
    success_curve: Curve | None
    precision_curve: Curve | None
    norm_precision_curve: Curve | None
    sequence_count: int
    """The number of sequences behind the figures."""
    sequences: Named[TrackingScores]
    """Of a tracker: each sequence's figures."""
    attributes: Named[TrackingScores]
    """Of a tracker: the figures of the sequences that carry each attribute."""
    rules: list[RuleCount]
    """Of a tracker: the rules that touched a frame."""
    interval: Interval | None
    """Of a tracker: the ranking figure's interval, with `bootstrap=True`."""
    evaluation: str
    """Of a tracker: "OPE", "TRE" or "SRE"."""
    per_frame: list[FrameScores]
    """Of a sequence: each run's frames, with `per_frame=True`."""
    runs: int
    """Of a sequence: the number of runs that are pooled in it."""


class TrackingScores(View, _Figures):
    """The figures of a tracker, or of one of its sequences or attributes. docs/tracking.md defines each.

    A figure that the protocol lacks, or that no frame supports, is None.
    """


class TrackingResult(Result, _Figures):
    """What `Client.tracking` returns. With one tracker, it also has that tracker's figures, such as `success_auc`.

    Examples
    --------
    >>> import scorewire
    >>> trackers = {"tall": [[0, 0, 10, 20]], "exact": [[0, 0, 10, 10]]}
    >>> result = scorewire.connect().tracking(trackers=trackers, truth={"car": [[0, 0, 10, 10]]})
    >>> result.trackers["tall"].success_auc, result.trackers["tall"].sequences["car"].mean_center_error
    (0.5, 5.0)
    >>> result.scalars()["exact/success_auc"]
    1.0
    """

    protocol: str
    benchmark: str
    """The benchmark's name, or empty if it is not known."""
    trackers: Named[TrackingScores]
    """In the order in which they came. It is empty under the protocol "all"."""
    protocols: list[TrackingResult]
    """Under the protocol "all": a result for each protocol that applies."""
    definition: TrackingDefinition
    comparison: Comparison | None
    """The trackers in pairs, with `compare=True`."""

    def _field(self, name: str) -> Any:
        if name not in _Figures.__annotations__:
            return super()._field(name)
        if len(self.trackers) > 1 or self.protocols:
            raise AttributeError(f"{name} belongs to one tracker under one protocol: use .trackers[NAME] or .protocols")
        return getattr(self.trackers[0] if self.trackers else TrackingScores(pb.TrackingScores()), name)

    def scalars(self, prefix: str = "") -> dict[str, float]:
        """Return the figures as a flat dict for TensorBoard, W&B or MLflow. Several trackers give TRACKER/FIGURE."""
        scalars: dict[str, float] = {}
        for part in self.protocols:
            scalars.update(part.scalars(f"{prefix}{part.protocol}/"))
        for tracker in self.trackers:
            start = prefix if len(self.trackers) == 1 else f"{prefix}{tracker.name}/"
            scalars.update(tracker._numbers(start))
            if tracker.interval:
                scalars.update(tracker.interval._numbers(f"{start}{self.definition.success_figure}_"))
        return scalars

    def _rename(self, message: Any, name: str) -> None:
        for part in message.protocols:
            self._rename(part, name)
        is_several = len((message.protocols or [message])[0].trackers) > 1
        for named in (*message.trackers, *message.summaries):
            named.name = f"{name}/{named.name}" if is_several else name
