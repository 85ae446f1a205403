"""The result of multi-object tracking."""

from typing import Any

from scorewire.codec.mot_figures import LABELS
from scorewire.results import Comparison, Definition, Interval, Result
from scorewire.views import Flags, Floats, Integers, Named, View


class MotCurves(View):
    """HOTA and its parts at each of the 19 thresholds of IoU."""

    alpha: Floats
    """The thresholds, 0.05 to 0.95."""
    hota: Floats
    """sqrt(det_a x ass_a)."""
    det_a: Floats
    """Matches / (matches + misses + false boxes)."""
    ass_a: Floats
    """The mean, over matches, of how far their two tracks agree."""
    det_re: Floats
    """Matches / true boxes."""
    det_pr: Floats
    """Matches / predicted boxes."""
    ass_re: Floats
    """The mean, over matches, of the share of the true track that the predicted one covers."""
    ass_pr: Floats
    """The mean, over matches, of the share of the predicted track that lies on the true one."""
    loc_a: Floats
    """The mean IoU of the matches, or 1 if there is none."""
    owta: Floats
    """sqrt(det_re x ass_a)."""
    true_positives: Integers
    """Matches."""
    false_negatives: Integers
    """Misses."""
    false_positives: Integers
    """False boxes."""


class MotSwitches(View):
    """CLEAR's identity switches in one sequence, by frame, as arrays of equal length."""

    frame: Integers
    """The first frame with the new id."""
    truth_id: Integers
    """The object."""
    old_id: Integers
    """The predicted id that it was last matched to."""
    new_id: Integers
    """The predicted id that it is matched to now."""


class MotTimeline(View):
    """CLEAR's matches in one sequence, as spans of consecutive frames, in arrays of equal length."""

    truth_id: Integers
    """The object."""
    first_frame: Integers
    """Where the span starts."""
    last_frame: Integers
    """Its last frame."""
    matched: Flags
    """Whether the object was matched in it, and not missed."""
    predicted_id: Integers
    """The id that it was matched to, or 0 if it was missed."""


class MotDefinition(Definition):
    """The rules behind a multi-object result's figures."""

    ranked_by: str
    """The figure that ranks trackers: "hota", or "mota" under the motmetrics protocol."""


class MotFigures(View):
    """The figures of a tracker or a sequence. Ratios are fractions.

    Under the motmetrics protocol, HOTA and its parts are None, and so is a ratio whose divisor is 0. On a sealed data
    set, all but the headline figures are None.
    """

    name: str
    hota: float
    """HOTA. This and the next eight are the means of the curves in `by_alpha`."""
    det_a: float
    """Detection accuracy."""
    ass_a: float
    """Association accuracy."""
    det_re: float
    """Detection recall."""
    det_pr: float
    """Detection precision."""
    ass_re: float
    """Association recall."""
    ass_pr: float
    """Association precision."""
    loc_a: float
    """Localisation accuracy."""
    owta: float
    """Open-world tracking accuracy."""
    hota_0: float
    """HOTA at the lowest alpha, 0.05."""
    loc_a_0: float
    """LocA at the lowest alpha."""
    hota_loc_a_0: float
    """The product of the last two."""
    mota: float
    """(true_positives - false_positives - id_switches) / truth_boxes."""
    motp: float
    """The mean IoU of CLEAR's matches. Under 'motmetrics' it is the mean of 1 - IoU, and lower is better."""
    moda: float
    """MOTA without the switches."""
    smota: float
    """MOTA in which a match counts as its IoU."""
    motal: float
    """MOTA with log10 of the switches."""
    recall: float
    """true_positives / truth_boxes."""
    precision: float
    """true_positives / predicted_boxes."""
    f1: float
    """The harmonic mean of the last two."""
    mostly_tracked_ratio: float
    """mostly_tracked / truth_ids."""
    partly_tracked_ratio: float
    """partly_tracked / truth_ids."""
    mostly_lost_ratio: float
    """mostly_lost / truth_ids."""
    false_positives_per_frame: float
    """false_positives / clear_frames."""
    motp_sum: float
    """The sum of the IoU of CLEAR's matches."""
    true_positives: int
    """CLEAR's matches."""
    false_negatives: int
    """True boxes that CLEAR left unmatched."""
    false_positives: int
    """Predicted boxes that CLEAR left unmatched."""
    id_switches: int
    """Matches of an object to another id than the one that it last had."""
    fragmentations: int
    """Times that an object was matched again after a gap."""
    mostly_tracked: int
    """Objects matched in over 80% of their frames."""
    partly_tracked: int
    """Objects that are neither mostly tracked nor mostly lost."""
    mostly_lost: int
    """Objects matched in under 20% of their frames."""
    clear_frames: int
    """The frames of those sequences that have both true and predicted boxes."""
    idf1: float
    """The harmonic mean of the next two."""
    idr: float
    """id_true_positives / truth_boxes."""
    idp: float
    """id_true_positives / predicted_boxes."""
    id_true_positives: int
    """Boxes with an IoU of 0.5 or more under the best one-to-one pairing of ids."""
    id_false_negatives: int
    """The other true boxes."""
    id_false_positives: int
    """The other predicted boxes."""
    predicted_boxes: int
    """Predicted boxes that were scored."""
    truth_boxes: int
    """True boxes that were scored."""
    predicted_ids: int
    """Ids among those predicted boxes."""
    truth_ids: int
    """Ids among those true boxes."""
    frames: int
    """Frames. Under 'motmetrics', only those that have a box."""
    removed_predicted_boxes: int
    """Predicted boxes that the protocol removed before scoring."""
    removed_truth_boxes: int
    """True boxes that the protocol removed before scoring."""
    by_alpha: MotCurves | None
    """HOTA and its parts at each threshold."""
    sequences: Named[MotScores]
    """Of a tracker: its sequences, in the order of their names."""
    interval: Interval | None
    """Of a tracker: the interval of its ranking figure, with `bootstrap=True`."""
    switches: MotSwitches | None
    """Of a sequence: its first 10,000 switches."""
    timeline: MotTimeline | None
    """Of a sequence: its timeline, with `timeline=True`."""


class MotScores(MotFigures):
    """One tracker's figures, pooled over its sequences, or those of one sequence."""


class MotResult(Result, MotFigures):
    """What `Client.mot` returns. With one tracker, it also has that tracker's attributes, such as `hota`.

    Examples
    --------
    >>> import scorewire
    >>> truth = {"a": [[1, 1, 0, 0, 10, 10], [2, 1, 0, 0, 10, 10]]}
    >>> predicted = {"a": [[1, 7, 0, 0, 10, 10], [2, 8, 0, 0, 10, 10]]}
    >>> result = scorewire.connect().mot(predicted=predicted, truth=truth, protocol="mot17")
    >>> result.trackers[0].mota, result.sequences["a"].switches.new_id.tolist()
    (0.5, [8])
    """

    protocol: str
    definition: MotDefinition
    trackers: Named[MotScores]
    comparison: Comparison | None
    """The trackers in pairs, with `compare=True`."""

    def _field(self, name: str) -> Any:
        if name not in MotFigures.__annotations__:
            return super()._field(name)
        if len(self.trackers) > 1:
            raise AttributeError(f"{name} belongs to one tracker: use .trackers[NAME].{name}")
        return getattr(self.trackers[0] if self.trackers else MotScores(type(self.message)().trackers.add()), name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(MotFigures.__annotations__ if len(self.trackers) < 2 else ())]

    def scalars(self, prefix: str = "") -> dict[str, float]:
        """Return the figures as a flat dict for TensorBoard, W&B or MLflow; of several trackers, as TRACKER/FIGURE."""
        scalars: dict[str, float] = {}
        for tracker in self.trackers:
            start = prefix if len(self.trackers) == 1 else f"{prefix}{tracker.name}/"
            figures = {name: getattr(tracker, name) for name in LABELS}
            scalars.update({start + name: float(value) for name, value in figures.items() if value is not None})
            if tracker.interval:
                scalars.update(tracker.interval._numbers(f"{start}{self.definition.ranked_by}_"))
        return scalars

    def _rename(self, message: Any, name: str) -> None:
        for named in (*message.trackers, *message.summaries):
            named.name = f"{name}/{named.name}" if len(message.trackers) > 1 else name
