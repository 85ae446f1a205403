"""A protocol's rules applied to frames. Short batches are scored together, since each NumPy call has a fixed cost."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.tracking import geometry
from scorewire_server.metrics.tracking.geometry import Floats, Mask
from scorewire_server.metrics.tracking.protocols import ERROR_RANGES, Protocol
from scorewire_server.metrics.tracking.run import ERRORS, FIRST_HIT, FRAMES, TARGETS, Boxes, Run, add_in_order

_BLOCK_FRAMES = geometry.MOST_FRAMES // 2  # a block that is nearly full may take one more piece of this size
_BLOCK_PIECES = 128
# Overlap is negated for counting, so that on every curve low values hit, and NaN, which sorts last, misses.
_VALUE_OF = {"hit": -np.inf, "miss": np.inf}

# glibc hands freed memory back to the system, to fault it in again for the next block, until it has once freed
# something larger. That doubled the time to score. This array is never touched.
np.empty(16 << 20, np.uint8)


Aside = Callable[[Callable[[], Floats]], Future[Floats]]
"""Starts work that has no side effect, on another thread if there is one."""


class _Piece(NamedTuple):
    run: Run
    first_frame: int
    predicted: Boxes | None
    truth: Boxes
    absent: Mask | None


class FrameQueue:
    def __init__(self, protocol: Protocol, aside: Aside) -> None:
        self._protocol, self._aside = protocol, aside
        self._counting: tuple[list[Run], Future[Floats]] | None = None
        self._pieces: list[_Piece] = []
        self._frames = 0

    def add(self, run: Run, predicted: Boxes | None, truth: Boxes, absent: Mask | None) -> None:
        """Queue a run's next frames. Without `predicted` they are frames that the result lacks."""
        for start in range(0, len(truth), _BLOCK_FRAMES):
            rows = slice(start, min(start + _BLOCK_FRAMES, len(truth)))
            boxes, flags = None if predicted is None else predicted[rows], None if absent is None else absent[rows]
            self._pieces.append(_Piece(run, run.scored, boxes, truth[rows], flags))
            run.scored += rows.stop - start
            self._frames += rows.stop - start
            if self._frames >= _BLOCK_FRAMES or len(self._pieces) >= _BLOCK_PIECES:
                runs, count = self._measure()
                self._collect()  # the block before, which was counted while this one was measured
                self._counting = runs, self._aside(count)

    def flush(self) -> None:
        if self._pieces:
            runs, count = self._measure()
            _add_counts(runs, count())
        self._collect()

    def _measure(self) -> tuple[list[Run], Callable[[], Floats]]:
        pieces, self._pieces, self._frames = self._pieces, [], 0
        with np.errstate(all="ignore"):
            return [piece.run for piece in pieces], _Block(self._protocol, pieces).score()

    def _collect(self) -> None:
        if self._counting:
            (runs, counts), self._counting = self._counting, None
            _add_counts(runs, counts.result())


def _add_counts(runs: list[Run], counts: Floats) -> None:
    for run, row in zip(runs, counts, strict=True):
        run.totals += row


class _Block:
    def __init__(self, protocol: Protocol, pieces: list[_Piece]) -> None:
        self._protocol, self._pieces = protocol, pieces
        self._lengths = [len(piece.truth) for piece in pieces]
        *self._starts, frames = accumulate(self._lengths, initial=0)
        self._spans = [slice(start, start + length) for start, length in zip(self._starts, self._lengths, strict=True)]
        self._pairs, self._absent = np.empty((2, 4, frames)), np.zeros(frames, bool)
        for piece, span in zip(pieces, self._spans, strict=True):
            self._pairs[0, :, span] = np.nan if piece.predicted is None else piece.predicted.T
            self._pairs[1, :, span] = piece.truth.T
            if piece.absent is not None and protocol.absent != "ignored":
                self._absent[span] = piece.absent
        self._counts = np.zeros((len(pieces), FIRST_HIT))
        self._counts[:, FRAMES] = self._counts[:, TARGETS] = self._counts[:, ERRORS] = self._lengths

    def score(self) -> Callable[[], Floats]:
        """Returns the last step, which gives a row of counts a piece. Its few long NumPy calls suit another thread."""
        protocol = self._protocol
        self._repair()
        dropped = self._first_frames()
        if protocol.rounds or protocol.clips:
            self._adjust()
        values, always_hit = self._measure()
        absent, invalid = self._absent, protocol.invalid_truth(self._pairs[1])
        absent[dropped] = invalid[dropped] = False
        invalid &= ~absent
        invalid_frames = self._exclude("invalid_truth", invalid, leaves_curves=protocol.invalid_effects is None)
        absent_frames = self._exclude("absent", absent, leaves_curves=protocol.absent == "left_out")
        self._add_sums(values, np.concatenate([invalid_frames, absent_frames, dropped]))

        np.negative(values[0], out=values[0])
        if always_hit is not None:
            self._count("center_not_positive", always_hit.any(axis=0) & ~absent)
            values[1:][always_hit] = _VALUE_OF["hit"]
        for curve, effect in enumerate(protocol.invalid_effects or ("miss",) * 3):
            if effect != "scored" and len(invalid_frames):
                values[curve, invalid_frames] = _VALUE_OF[effect]
        values[:, absent_frames] = values[:, dropped] = _VALUE_OF["miss"]
        return partial(_with_hits, self._counts, protocol, values[: len(protocol.thresholds)], self._spans)

    def _count(self, rule: str, touched: Any) -> tuple[NDArray[np.intp], Any]:
        """Count a rule's frames for their trackers. Returns the frames, and how many each piece has."""
        frames = touched.nonzero()[0]
        if not len(frames):
            return frames, 0
        ends = frames.searchsorted([*self._starts, len(touched)])
        counts = ends[1:] - ends[:-1]
        for piece, count in zip(self._pieces, counts.tolist(), strict=True):
            piece.run.rules[rule] += count
        return frames, counts

    def _exclude(self, rule: str, touched: Mask, leaves_curves: bool) -> NDArray[np.intp]:
        """Take frames out of the means and, if asked, out of the curves' denominators."""
        frames, counts = self._count(rule, touched)
        if len(frames):
            self._counts[:, FRAMES if leaves_curves else TARGETS : FIRST_HIT] -= counts[:, None]
        return frames

    def _repair(self) -> None:
        protocol, (predicted, truth) = self._protocol, self._pairs
        if protocol.copied_prediction is None:
            return
        # The rules are for a NaN or a size that is not positive, which few blocks have.
        is_sound = predicted[2:].min() > 0 and not np.isnan(predicted[:2].min())
        for piece, span in zip(self._pieces, self._spans, strict=True):
            run, boxes = piece.run, predicted[:, span]
            if not is_sound and piece.predicted is not None:
                if protocol.refused_prediction and (refused := protocol.refused_prediction(boxes)).any():
                    raise InvalidInput(
                        f"{run.info}: box {piece.first_frame + refused.argmax() + 1} has a NaN or a negative size, "
                        f"which the {protocol.name} protocol refuses"
                    )
                if protocol.copies_converted or not run.info.converted:
                    _copy_forward(run, boxes, protocol.copied_prediction(boxes) & ~geometry.has_nan(truth[:, span]))
            run.previous = boxes[:, -1].copy()

    def _first_frames(self) -> NDArray[np.intp]:
        """Apply the rule for each run's first frame. Returns the frames that it drops."""
        dropped = []
        for row, (piece, start) in enumerate(zip(self._pieces, self._starts, strict=True)):
            if piece.first_frame == 0 and self._protocol.first_frame == "truth" and piece.predicted is not None:
                self._pairs[0, :, start] = self._pairs[1, :, start]
                piece.run.rules["first_frame_replaced"] += 1
            elif piece.first_frame == 0 and self._protocol.first_frame == "dropped":
                dropped.append(start)
                self._counts[row, FRAMES:FIRST_HIT] -= 1
                piece.run.rules["first_frame_dropped"] += 1
        return np.array(dropped, np.intp)

    def _adjust(self) -> None:
        given = self._pairs
        if self._protocol.rounds:
            self._pairs = np.rint(given)
        else:
            sizes = np.transpose([piece.run.image_size for piece in self._pieces])
            self._pairs = geometry.clipped(given, np.repeat(sizes, self._lengths, axis=1))
        self._count(
            "rounded" if self._protocol.rounds else "clipped", (np.abs(self._pairs - given) > 0).any(axis=(0, 1))
        )

    def _measure(self) -> tuple[Floats, Mask | None]:
        """Overlap and both errors, and where each error counts as a hit whatever its value."""
        protocol, pairs = self._protocol, self._pairs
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
        if protocol.missed_prediction:
            values[:, protocol.missed_prediction(pairs[0]).nonzero()[0]] = np.nan
        return values, always_hit

    def _add_sums(self, values: Floats, no_target: NDArray[np.intp]) -> None:
        # A complex number holds two terms, which halves the time of adding in order.
        terms = np.empty((2 if self._protocol.area == "exact" else 1, values.shape[1]), np.complex128)
        overlaps = geometry.at_least(values[0], 0)
        terms[0].real, terms[0].imag = overlaps, values[1]
        if len(terms) > 1:
            terms[1].real, terms[1].imag = geometry.at_least(1 - values[1:] / np.array(ERROR_RANGES)[:, None], 0)
        terms[:, no_target] = 0
        unknown = ~np.isfinite(values[1])
        unknown[no_target] = False
        missing_frames, missing = self._count("prediction_missing", unknown)
        terms[0].imag[missing_frames] = 0
        self._counts[:, ERRORS] -= missing
        kept = None
        if self._pieces[0].run.frames is not None:
            kept = np.vstack([np.abs(overlaps), np.where(np.isfinite(values[1:]), values[1:], np.nan)])
            kept[:, no_target] = np.nan
        for piece, span in zip(self._pieces, self._spans, strict=True):
            sums = piece.run.totals[:4].view(np.complex128)
            for index in range(len(terms)):
                add_in_order(sums, index, terms[index, span])
            if kept is not None and piece.run.frames is not None:
                piece.run.frames.append(kept[:, span])


def _with_hits(counts: Floats, protocol: Protocol, values: Floats, spans: list[slice]) -> Floats:
    thresholds = [-protocol.thresholds[0], *protocol.thresholds[1:]]
    sides: list[Any] = ["right" if protocol.success_includes_threshold else "left", "right", "right"]
    hits: list[Any] = []
    ordered = values.copy()
    for span in spans:
        ordered[:, span].sort(axis=1)
        hits += map(np.ndarray.searchsorted, ordered[:, span], thresholds, sides)
    return np.hstack([counts, np.concatenate(hits).reshape(len(spans), -1)])


def _copy_forward(run: Run, boxes: Floats, lost: Mask) -> None:
    """Replace each lost box by the one before it."""
    if run.previous is None:
        lost[0] = False
    if copied := int(np.count_nonzero(lost)):
        run.rules["prediction_copied"] += copied
        if lost[0]:
            boxes[:, 0] = run.previous
        boxes[:] = boxes[:, np.maximum.accumulate(np.where(lost, 0, np.arange(len(lost))))]
