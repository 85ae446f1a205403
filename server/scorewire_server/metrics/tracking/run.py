"""One run of a tracker on a sequence: a protocol's rules applied to its frames, and the totals that remain."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.tracking import geometry
from scorewire_server.metrics.tracking.geometry import Floats, Mask
from scorewire_server.metrics.tracking.protocols import ERROR_RANGES, Protocol

Boxes = NDArray[Any]
"""Frames x 4, as x, y, w, h of any number type."""

# The leading entries of `Run.totals`. The hits at each of the protocol's thresholds follow.
OVERLAP_SUM, ERROR_SUM, ERROR_AREA, NORM_AREA, SPEED_SUM, FRAMES, TARGETS, ERRORS, SPEEDS, FIRST_HIT = range(10)

_SLICE = 8192  # frames whose intermediate values fit in the cache
_VALUE_OF = {"hit": (np.inf, -1.0, -1.0), "miss": (-1.0, np.inf, np.inf)}
_RANGES = np.array(ERROR_RANGES)[:, None]


@dataclass(frozen=True)
class RunInfo:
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
    """Holds a fixed amount of memory, unless it keeps frames. No total depends on how the frames were batched."""

    def __init__(
        self, info: RunInfo, protocol: Protocol, image_size: tuple[float, float], rules: Counter[str], keep_frames: bool
    ) -> None:
        self.info = info
        self.scored = 0
        self.frames: list[Floats] | None = [] if keep_frames else None
        """Each 3 x frames: overlap, centre error and normalised error."""
        self._protocol, self._image_size, self._rules = protocol, image_size, rules
        self._totals = np.zeros(FIRST_HIT + sum(map(len, protocol.thresholds)))
        self._previous: Floats | None = None

    @property
    def totals(self) -> Floats:
        if self._totals[SPEEDS] or not (self.info.fps and 0 < self.info.fps < np.inf):
            return self._totals
        totals = self._totals.copy()
        totals[[SPEED_SUM, SPEEDS]] = self.info.fps, 1
        return totals

    def add_seconds(self, seconds: Floats) -> None:
        speeds = 1 / seconds[seconds > 1e-100]  # the bound keeps the sum finite
        if len(speeds):
            self._add_in_order(speeds[None], SPEED_SUM)
            self._totals[SPEEDS] += len(speeds)

    def add(self, predicted: Boxes | None, truth: Boxes, absent: Mask | None) -> None:
        """Score the next frames. Without `predicted` they are frames that the result lacks."""
        with np.errstate(all="ignore"):
            for start in range(0, len(truth), _SLICE):
                rows = slice(start, start + _SLICE)
                pairs = np.empty((2, 4, len(truth[rows])))
                pairs[0], pairs[1] = np.nan if predicted is None else predicted[rows].T, truth[rows].T
                if predicted is not None:
                    self._repair(pairs)
                self._score(self._adjust(pairs), None if absent is None else absent[rows])
                self.scored += pairs.shape[2]

    def _count(self, rule: str, touched: Mask | np.bool_) -> int:
        frames = int(np.count_nonzero(touched))
        self._rules[rule] += frames
        return frames

    def _repair(self, pairs: Floats) -> None:
        protocol, (predicted, truth) = self._protocol, pairs
        # Every rule here is for a NaN or a size that is not positive, which few batches have.
        if not predicted[2:].min() > 0 or np.isnan(predicted[:2].min()):
            if protocol.refused_prediction and (refused := protocol.refused_prediction(predicted)).any():
                raise InvalidInput(
                    f"{self.info}: box {self.scored + refused.argmax() + 1} has a NaN or a negative size, "
                    f"which the {protocol.name} protocol refuses"
                )
            if protocol.copied_prediction and (protocol.copies_converted or not self.info.converted):
                self._copy_forward(predicted, protocol.copied_prediction(predicted) & ~geometry.has_nan(truth))
        self._previous = predicted[:, -1].copy()

    def _copy_forward(self, predicted: Floats, lost: Mask) -> None:
        if self._previous is None:
            lost[0] = False
        if self._count("prediction_copied", lost):
            if lost[0]:
                predicted[:, 0] = self._previous
            predicted[:] = predicted[:, np.maximum.accumulate(np.where(lost, 0, np.arange(len(lost))))]

    def _adjust(self, pairs: Floats) -> Floats:
        protocol = self._protocol
        if protocol.first_frame == "truth" and not self.scored:
            pairs[0, :, 0] = pairs[1, :, 0]
            self._rules["first_frame_replaced"] += 1
        if not (protocol.rounds or protocol.clips):
            return pairs
        adjusted = np.rint(pairs) if protocol.rounds else geometry.clipped(pairs, self._image_size)
        self._count("rounded" if protocol.rounds else "clipped", (np.abs(adjusted - pairs) > 0).any(axis=(0, 1)))
        return adjusted

    def _score(self, pairs: Floats, absent: Mask | None) -> None:
        protocol = self._protocol
        values, always_hit = self._measure(pairs)
        if absent is None or protocol.absent == "ignored":
            absent = np.zeros(pairs.shape[2], bool)
        dropped = protocol.first_frame == "dropped" and not self.scored
        if dropped:
            absent = np.append(False, absent[1:])
        invalid = protocol.invalid_truth(pairs[1]) & ~absent
        invalid[0] &= not dropped
        no_target = invalid | absent
        no_target[0] |= dropped
        invalids, absents = self._count("invalid_truth", invalid), self._count("absent", absent)
        self._rules["first_frame_dropped"] += dropped
        self._add_means(values, no_target if invalids or absents or dropped else None)

        np.fmax(values[0], -1, out=values[0])  # NaN must miss, and would sort above every threshold
        if invalids:
            for curve, effect in enumerate(protocol.invalid_effects or ("miss",) * 3):
                if effect != "scored":
                    np.copyto(values[curve], _VALUE_OF[effect][curve], where=invalid)
        if always_hit is not None and self._count("center_not_positive", always_hit.any(axis=0) & ~absent):
            values[1:][always_hit] = -1
        if absents or dropped:
            np.copyto(values, np.array(_VALUE_OF["miss"])[:, None], where=no_target & ~invalid)
        left_out = dropped + invalids * (not protocol.invalid_effects) + absents * (protocol.absent == "left_out")
        self._totals[FRAMES] += len(no_target) - left_out
        self._add_hits(values)

    def _measure(self, pairs: Floats) -> tuple[Floats, Mask | None]:
        """Overlap and both errors, and where each error counts as a hit whatever its value."""
        protocol = self._protocol
        values = np.empty((3, pairs.shape[2]))
        values[0] = protocol.overlap(pairs)
        centers, size = geometry.centers(pairs, protocol.center_inset), protocol.norm_size(pairs[1, 2:])
        offset = centers[0] - centers[1]
        always_hit = None
        if protocol.norm_divides == "offset":
            norm_offset = offset / size
        else:
            scaled = centers / size
            norm_offset = scaled[0] - scaled[1]
            if protocol.hit_if_center_not_positive:
                always_hit = ~np.array([centers[1].min(axis=0) > 0, scaled[1].min(axis=0) > 0])
        geometry.length(offset, out=values[1])
        geometry.length(norm_offset, out=values[2])
        if protocol.missed_prediction and (missed := protocol.missed_prediction(pairs[0])).any():
            values[:, missed] = np.nan
        return values, always_hit

    def _add_means(self, values: Floats, no_target: Mask | None) -> None:
        exact = self._protocol.area == "exact"
        terms = np.empty((4 if exact else 2, values.shape[1]))
        np.fmax(values[0], 0, out=terms[OVERLAP_SUM])
        terms[ERROR_SUM] = values[1]
        if exact:
            np.fmax(1 - values[1:] / _RANGES, 0, out=terms[ERROR_AREA:])
        if self.frames is not None:
            kept = np.vstack([np.abs(terms[OVERLAP_SUM]), np.where(np.isfinite(values[1:]), values[1:], np.nan)])
            self.frames.append(kept if no_target is None else np.where(no_target, np.nan, kept))
        targets = values.shape[1]
        if no_target is not None:
            np.copyto(terms, 0, where=no_target)
            targets -= int(np.count_nonzero(no_target))
        missing = 0
        if not terms[ERROR_SUM].max() < np.inf:
            unknown = ~np.isfinite(terms[ERROR_SUM])
            missing = self._count("prediction_missing", unknown)
            terms[ERROR_SUM, unknown] = 0
        self._totals[TARGETS] += targets
        self._totals[ERRORS] += targets - missing
        self._add_in_order(terms, OVERLAP_SUM)

    def _add_in_order(self, terms: Floats, first: int) -> None:
        """Add each row to a total, term by term: `sum` adds in pairs, so its last bit depends on the batch."""
        totals = self._totals[first : first + len(terms)]
        terms[:, 0] += totals
        totals[:] = np.add.accumulate(terms, axis=1)[:, -1]

    def _add_hits(self, values: Floats) -> None:
        overlap_thresholds, *error_thresholds = self._protocol.thresholds
        values = values[: 1 + len(error_thresholds)]
        values.sort(axis=1)
        failed = values[0].searchsorted(
            overlap_thresholds, "left" if self._protocol.success_includes_threshold else "right"
        )
        hits = [errors.searchsorted(grid, "right") for errors, grid in zip(values[1:], error_thresholds, strict=True)]
        self._totals[FIRST_HIT:] += np.concatenate([values.shape[1] - failed, *hits])
