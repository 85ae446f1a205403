"""One run of a tracker on a sequence, and the totals that remain of its frames."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.records import BLOCK, RULES, TOTALS, Boxes, Floats, Mask
from scorewire_server.metrics.tracking.truth import FRAMES_AT_ONCE, Truth

_score = Kernel("scorewire_server.metrics.tracking.kernels", "score")
_LACKING, _NOT_KEPT = np.zeros((0, 4)), np.zeros((3, 0))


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
    """Curves x edges: rising values between which frames are counted, padded with infinity."""
    steps_per_unit: Floats
    """For each curve, the inverse of the distance between its edges, or 0 where they are not evenly spaced from 0."""
    scores_invalid: Mask
    invalid_values: Floats
    """For each curve that does not score a frame with invalid truth, the value that stands in for it."""


class Batch(NamedTuple):
    predicted: Floats
    """Frames x 4, or empty for frames that the result lacks."""
    truth: Floats
    absent: Mask
    """Empty if no frame is flagged."""
    first_frame: int
    is_repairable: bool
    image: tuple[float, float]
    kept: Floats
    """3 x frames of NaN, to be given each target's overlap and errors; or empty."""


class State(NamedTuple):
    totals: NDArray[Any]
    """One record of TOTALS."""
    bins: NDArray[np.uint32]
    """Curves x (edges + 1): the frames whose value is above that many edges."""
    previous: Floats
    """1 x 4: the last box, as repaired."""


class Scratch(NamedTuple):
    predicted: Floats
    truth: Floats
    values: Floats
    is_unusual: Mask

    @classmethod
    def new(cls) -> "Scratch":
        return cls(np.empty((4, BLOCK)), np.empty((4, BLOCK)), np.empty((3, BLOCK)), np.empty(BLOCK, bool))


@lru_cache(maxsize=16)
def tables_of(protocol: Protocol) -> Tables:
    distinct = [np.unique(thresholds) for thresholds in protocol.thresholds]
    edges = np.full((len(distinct), max(map(len, distinct))), np.inf)
    steps_per_unit = np.zeros(len(distinct))
    for curve, own in enumerate(distinct):
        edges[curve, : len(own)] = own
        steps = (len(own) - 1) / own[-1]
        if np.allclose(own * steps, np.arange(len(own)), rtol=0, atol=0.25):
            steps_per_unit[curve] = steps
    if protocol.success_includes_threshold:
        edges[0] = np.nextafter(edges[0], -np.inf)
    effects = np.array(protocol.invalid_effects or ("miss",) * 3)
    rules = np.array([tuple(getattr(protocol, name) for name in RULES.names or ())], RULES)
    return Tables(rules, edges, steps_per_unit, effects == "scored", np.where(effects == "hit", [np.inf, 0, 0], np.nan))


@lru_cache(maxsize=16)
def _places(protocol: Protocol) -> list[NDArray[np.intp]]:
    """Which of its curve's edges each threshold is."""
    return [np.unique(thresholds, return_inverse=True)[1] for thresholds in protocol.thresholds]


def hits(protocol: Protocol, bins: NDArray[Any]) -> list[Floats]:
    """For each curve, rows x thresholds, from rows x curves x bins. An overlap hits above, an error at or below."""
    at_or_below = bins.cumsum(axis=2, dtype=np.float64)
    counts = [at_or_below[:, curve].take(places, axis=1) for curve, places in enumerate(_places(protocol))]
    return [at_or_below[:, 0, -1:] - counts[0], *counts[1:]]


class Run:
    """Holds a fixed amount of memory, unless it keeps frames."""

    def __init__(self, info: RunInfo, protocol: Protocol, sequence: Truth, keep_frames: bool) -> None:
        self.info, self._protocol, self._tables, self._image = info, protocol, tables_of(protocol), sequence.image_size
        self.start = info.start
        """The row of held truth that belongs to its first box."""
        self.received = self.scored = 0
        self.first_boxes: list[float] = []
        """The first prediction and its truth, as eight numbers."""
        self.frames: list[Floats] | None = [] if keep_frames else None
        """Each 3 x frames: overlap, centre error and normalised error."""
        curves, edges = self._tables.edges.shape
        self.state = State(np.zeros(1, TOTALS), np.zeros((curves, edges + 1), np.uint32), np.zeros((1, 4)))
        self._is_timed = False
        if info.fps and 0 < info.fps < np.inf:
            self.state.totals["speed_sum"], self.state.totals["speeds"] = info.fps, 1

    def score(self, predicted: Boxes | None, truth: Boxes, absent: Mask, scratch: Scratch) -> None:
        """Add the next frames, as many as `truth` has. Without `predicted` they are frames that the result lacks."""
        is_repairable = self._protocol.copies_converted or not self.info.converted
        if predicted is not None and len(truth) and not self.scored:
            self.first_boxes = predicted[0].tolist() + truth[0].tolist()
        for start in range(0, len(truth), FRAMES_AT_ONCE):
            rows = slice(start, min(start + FRAMES_AT_ONCE, len(truth)))
            boxes = _LACKING if predicted is None else np.ascontiguousarray(predicted[rows], np.float64)
            true_boxes, kept = np.ascontiguousarray(truth[rows], np.float64), _NOT_KEPT
            if self.frames is not None:
                self.frames.append(kept := np.full((3, len(true_boxes)), np.nan))
            batch = Batch(boxes, true_boxes, absent[rows], self.scored, is_repairable, self._image, kept)
            if (refused := _score(self._tables, batch, self.state, scratch)) >= 0:
                raise InvalidInput(
                    f"{self.info}: box {self.scored + refused + 1} has a NaN or a negative size, "
                    f"which the {self._protocol.name} protocol refuses"
                )
            self.scored += len(true_boxes)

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
