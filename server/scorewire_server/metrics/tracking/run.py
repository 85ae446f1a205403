"""One run of a tracker on a sequence, and the totals that remain of its frames."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.records import BLOCK, RULES, TOTALS, Boxes, Floats, Mask
from scorewire_server.metrics.tracking.truth import Truth, as_floats

_score = Kernel("scorewire_server.metrics.tracking.kernels", "score")
_NOT_KEPT = np.zeros((0, 3))


class RunInfo(NamedTuple):
    tracker: str
    sequence: str
    number: int = 0
    kind: str = "OPE"
    start: int = 0
    length: int | None = None
    converted: bool = False
    fps: float | None = None
    formats: tuple[str, str] = ("xywh", "xywh")
    """Those in which its boxes and their truth came."""

    def __str__(self) -> str:
        return f"{self.tracker} on {self.sequence}" + (f", run {self.number}" if self.number else "")


class Tables(NamedTuple):
    """A protocol as the kernel reads it. The curves are success, precision and normalised precision."""

    rules: NDArray[Any]
    """One record of RULES."""
    edges: Floats
    """Curves x edges: rising values between which frames are counted, padded with at least two infinities."""
    steps_per_unit: Floats
    """For each curve, the inverse of the distance between its edges, or 0 where they are not evenly spaced from 0."""
    scores_invalid: Mask
    invalid_values: Floats
    """For each curve that does not score a frame with invalid truth, the value that stands in for it."""


class Batch(NamedTuple):
    predicted: Floats
    """Four numbers a frame, as is the truth."""
    truth: Floats
    absent: Mask
    """Empty if no frame is flagged."""
    first_frame: int
    is_lacking: bool
    """The result has no boxes for these frames, and `predicted` is NaN."""
    is_repairable: bool
    image_width: float
    image_height: float
    kept: Floats
    """Frames x 3 of NaN, to be given each target's overlap and errors; or empty."""


class State(NamedTuple):
    totals: NDArray[Any]
    """One record of TOTALS."""
    bins: NDArray[np.uint32]
    """Curves x edges: the frames whose value is above that many edges, and last those with no value."""
    previous: Floats
    """4 x 1: the last box, as repaired."""


class Scratch(NamedTuple):
    """A block of frames, with a column for each: its two boxes, its value and place on each curve, and its case."""

    predicted: Floats
    truth: Floats
    values: Floats
    places: NDArray[np.uint32]
    cases: NDArray[np.uint8]


@lru_cache(maxsize=16)
def _tables(protocol: Protocol) -> Tables:
    distinct = [edges for edges, _ in _distinct(protocol)]
    edges = np.full((len(distinct), max(map(len, distinct)) + 2), np.inf)
    steps_per_unit = np.zeros(len(distinct))
    for curve, own in enumerate(distinct):
        edges[curve, : len(own)] = own
        steps = (len(own) - 1) / own[-1]
        if np.allclose(own * steps, np.arange(len(own)), rtol=0, atol=0.25):
            steps_per_unit[curve] = steps
    if protocol.success_includes_threshold:
        # Just below each threshold. Below 0 that is a normal number, since a host program may flush denormal ones.
        edges[0] = np.nextafter(edges[0] - 2 * np.finfo(float).tiny, -np.inf)
    effects = np.array(protocol.invalid_effects or ("miss",) * 3)
    rules = np.array([tuple(getattr(protocol, name) for name in RULES.names or ())], RULES)
    return Tables(rules, edges, steps_per_unit, effects == "scored", np.where(effects == "hit", [np.inf, 0, 0], np.nan))


@lru_cache(maxsize=16)
def _distinct(protocol: Protocol) -> list[tuple[Floats, NDArray[np.intp]]]:
    """Each curve's distinct thresholds, and which of them each threshold is."""
    return [np.unique(thresholds, return_inverse=True) for thresholds in protocol.thresholds]


def hits(protocol: Protocol, bins: NDArray[Any]) -> list[Floats]:
    """For each curve, rows x thresholds, from rows x curves x bins. An overlap hits above, an error at or below."""
    at_or_below = bins.cumsum(axis=2, dtype=np.float64)
    counts = [at_or_below[:, curve].take(places, axis=1) for curve, (_, places) in enumerate(_distinct(protocol))]
    return [at_or_below[:, 0, -2:-1] - counts[0], *counts[1:]]


class Scorer:
    """The kernel under one protocol, with scratch of its own. It serves one thread at a time."""

    def __init__(self, protocol: Protocol) -> None:
        tables, (predicted, truth) = _tables(protocol), np.empty((2, 4, BLOCK))
        values, places, cases = np.empty((3, BLOCK)), np.empty((3, BLOCK), np.uint32), np.empty(BLOCK, np.uint8)
        self.protocol = protocol
        self.score = _score.partial(tables, Scratch(predicted, truth, values, places, cases))
        self._bins_shape = tables.edges.shape

    def new_state(self) -> State:
        totals = np.frombuffer(bytearray(TOTALS.itemsize), TOTALS)  # np.zeros would clear it field by field
        return State(totals, np.zeros(self._bins_shape, np.uint32), np.zeros((4, 1)))


class Run:
    """Holds a fixed amount of memory, unless it keeps frames."""

    def __init__(self, info: RunInfo, scorer: Scorer, sequence: Truth, keep_frames: bool) -> None:
        self.info, self._scorer, self._image = info, scorer, sequence.image_size
        self.start = info.start
        """The row of held truth that belongs to its first box."""
        self.received = self.scored = 0
        self.first_boxes: tuple[float, ...] = ()
        """The first prediction and its truth, as eight numbers."""
        self.frames: list[Floats] | None = [] if keep_frames else None
        """Each frames x 3: overlap, centre error and normalised error."""
        self.state = scorer.new_state()
        self._is_timed = False
        if info.fps and 0 < info.fps < np.inf:
            self.state.totals["speed_sum"], self.state.totals["speeds"] = info.fps, 1

    def score(self, predicted: Boxes | None, truth: Boxes, absent: Mask) -> None:
        """Add the next frames, as many as `truth` has. Without `predicted` they are frames that the result lacks."""
        if not (frames := len(truth)):
            return
        if predicted is not None and not self.scored:
            self.first_boxes = (*predicted[0].tolist(), *truth[0].tolist())
        boxes, kept = np.full(4 * frames, np.nan) if predicted is None else as_floats(predicted), _NOT_KEPT
        if self.frames is not None:
            self.frames.append(kept := np.full((frames, 3), np.nan))
        is_lacking, is_repairable = predicted is None, self._scorer.protocol.copies_converted or not self.info.converted
        batch = Batch(boxes, as_floats(truth), absent, self.scored, is_lacking, is_repairable, *self._image, kept)
        if (refused := self._scorer.score(self.state, batch)) >= 0:
            raise InvalidInput(
                f"{self.info}: box {self.scored + refused + 1} has a NaN or a negative size, "
                f"which the {self._scorer.protocol.name} protocol refuses"
            )
        self.scored += frames

    def count(self, rule: str, frames: int) -> None:
        self.state.totals[rule] += frames

    def restart(self, start: int) -> None:
        """Forget the frames that were scored, but not their times."""
        totals = self.state.totals
        speeds = totals[["speed_sum", "speeds"]].copy()
        totals[:], self.state.bins[:] = 0, 0
        totals[["speed_sum", "speeds"]] = speeds
        self.start, self.scored, self.frames = start, 0, None if self.frames is None else []

    def add_seconds(self, seconds: Floats) -> None:
        speeds, totals = 1 / seconds[seconds > 1e-100], self.state.totals[0]  # the bound keeps the sum finite
        if len(speeds):
            if not self._is_timed:  # times take the place of the tracker's own figure
                totals["speed_sum"], totals["speeds"], self._is_timed = 0, 0, True
            speeds[0] += totals["speed_sum"]
            totals["speed_sum"] = speeds.cumsum()[-1]  # `sum` adds in pairs, so its last bit depends on the batching
            totals["speeds"] += len(speeds)
