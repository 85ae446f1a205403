"""One run of a tracker on a sequence, and the totals that remain of its frames."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.tracking.geometry import Floats
from scorewire_server.metrics.tracking.protocols import Protocol

Boxes = NDArray[Any]
"""Frames x 4, as x, y, w, h of any number type."""

# The leading entries of `Run.totals`. The hits at each of the protocol's thresholds follow.
OVERLAP_SUM, ERROR_SUM, ERROR_AREA, NORM_AREA, SPEED_SUM, SPEEDS, FRAMES, TARGETS, ERRORS, FIRST_HIT = range(10)


class RunInfo(NamedTuple):
    tracker: str
    sequence: str
    number: int = 0
    kind: str = "OPE"
    start: int = 0
    length: int | None = None
    converted: bool = False
    fps: float | None = None

    def __str__(self) -> str:
        return f"{self.tracker} on {self.sequence}" + (f", run {self.number}" if self.number else "")


class Run:
    """Holds a fixed amount of memory, unless it keeps frames."""

    def __init__(
        self, info: RunInfo, protocol: Protocol, image_size: tuple[float, float], rules: Counter[str], keep_frames: bool
    ) -> None:
        self.info, self.image_size, self.rules = info, image_size, rules
        self.received = self.scored = 0
        """Boxes that came, and frames that are scored or queued."""
        self.previous: Floats | None = None
        """The last box, as repaired."""
        self.frames: list[Floats] | None = [] if keep_frames else None
        """Each 3 x frames: overlap, centre error and normalised error."""
        self.totals = np.zeros(FIRST_HIT + protocol.threshold_count)
        if info.fps and 0 < info.fps < np.inf:
            self.totals[[SPEED_SUM, SPEEDS]] = info.fps, 1
        self._is_timed = False

    def add_seconds(self, seconds: Floats) -> None:
        speeds = 1 / seconds[seconds > 1e-100]  # the bound keeps the sum finite
        if len(speeds):
            if not self._is_timed:  # times take the place of the tracker's own figure
                self.totals[[SPEED_SUM, SPEEDS]], self._is_timed = 0, True
            add_in_order(self.totals, SPEED_SUM, speeds)
            self.totals[SPEEDS] += len(speeds)


def add_in_order(totals: NDArray[Any], index: int, terms: NDArray[Any]) -> None:
    """Add term by term, overwriting them: `sum` adds in pairs, so its last bit would depend on the batching."""
    terms[0] += totals[index]
    totals[index] = np.add.accumulate(terms)[-1]
