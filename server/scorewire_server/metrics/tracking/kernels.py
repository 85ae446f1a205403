"""A protocol's rules applied to frames. One compiled kernel serves every protocol, since the rules are its data.

Frames go through in blocks. All are measured with vector instructions, and only the few unusual ones meet the rules.
Sums are taken in order, so that no bit of a total depends on how the frames were batched.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.jit import helper, inlined, integer, kernel, prefetch
from scorewire_server.metrics.tracking import geometry
from scorewire_server.metrics.tracking.geometry import Box
from scorewire_server.metrics.tracking.records import BLOCK, ERROR_RANGES, Flaw, Floats, Mask
from scorewire_server.metrics.tracking.run import Batch, Scratch, State, Tables

_ANY_NAN = Flaw.ANY_NAN
_ORDINARY, _UNUSUAL, _INVALID, _NO_TARGET = range(4)  # what a frame is known to be; the last two have no target


@kernel
def score(tables: Tables, scratch: Scratch, state: State, batch: Batch) -> int:
    """Add a batch to a run's state. Returns the row of a box that the protocol refuses, or else -1."""
    rules, totals = tables.rules[0], state.totals[0]
    for start in range(0, len(batch.truth) // 4, BLOCK):
        frames, is_first = min(BLOCK, len(batch.truth) // 4 - start), batch.first_frame + start == 0
        rows = slice(4 * start, 4 * (start + frames))
        flags = batch.absent[start : start + frames * (not rules.ignores_absent)]
        is_unusual = _lay_out(batch.predicted[rows], batch.truth[rows], flags, scratch) | is_first
        if is_unusual and not batch.is_lacking:
            refused = _repair(rules, state, scratch, frames, is_first, batch.is_repairable)
            if refused >= 0:
                return start + refused
        _put(state.previous, integer(0), _column(scratch.predicted, frames - 1))
        if is_first and rules.replaces_first_frame and not batch.is_lacking:
            _put(scratch.predicted, integer(0), _column(scratch.truth, integer(0)))
            totals.first_frame_replaced += 1
        if rules.rounds | rules.clips:
            is_unusual |= _adjust(rules, totals, scratch, frames, (batch.image_width, batch.image_height))
        _measure(rules, scratch, frames)
        if is_unusual:
            _judge(rules, totals, scratch, frames, is_first, flags)
        _add_up(rules, totals, scratch, frames)
        if len(batch.kept):
            _keep(scratch, batch.kept[start : start + frames])
        if is_unusual:
            _overrule(tables, totals, scratch, frames)
        _count(tables, state.bins, scratch, frames, (batch.predicted[rows], batch.truth[rows]))
    return -1


@inlined
def _column(columns: Floats, frame: int) -> Box:
    return columns[0, frame], columns[1, frame], columns[2, frame], columns[3, frame]


@inlined
def _put(columns: Floats, frame: int, box: Box) -> None:
    columns[0, frame], columns[1, frame], columns[2, frame], columns[3, frame] = box


@helper
def _transpose(boxes: Floats, columns: Floats, is_flawed: NDArray[np.uint8]) -> bool:
    has_flaws = False
    for frame in range(len(boxes) // 4):
        at = np.uint64(4 * frame)  # unsigned, which spares the test for a negative index
        box = boxes[at], boxes[at + np.uint64(1)], boxes[at + np.uint64(2)], boxes[at + np.uint64(3)]
        _put(columns, frame, box)
        is_flawed[frame] |= not geometry.is_flawless(box)
        has_flaws |= not geometry.is_flawless(box)
    return has_flaws


@inlined
def _lay_out(predicted: Floats, truth: Floats, absent: Mask, scratch: Scratch) -> bool:
    """Fill the scratch with a block's boxes, and mark its unusual frames. Returns whether there are any."""
    is_unusual = False
    scratch.cases[:] = _ORDINARY
    for frame in range(len(absent)):
        scratch.cases[frame] = absent[frame]
        is_unusual |= absent[frame]
    is_unusual |= _transpose(predicted, scratch.predicted, scratch.cases)
    return is_unusual | _transpose(truth, scratch.truth, scratch.cases)


@helper
def _repair(rules: Any, state: State, scratch: Scratch, frames: int, is_first: bool, is_repairable: bool) -> int:
    """Replace each lost box by the one before it. Returns the frame of a box that is refused, or else -1."""
    for frame in range(frames):
        if scratch.cases[frame] == _ORDINARY:
            continue
        flaws = geometry.flaws(_column(scratch.predicted, frame))
        if flaws & rules.refused_prediction:
            return frame
        is_lost = is_repairable & (flaws & rules.copied_prediction != 0) & ((frame > 0) | (not is_first))
        if is_lost and not geometry.flaws(_column(scratch.truth, frame)) & _ANY_NAN:
            before = _column(scratch.predicted, frame - 1) if frame else _column(state.previous, frame)
            _put(scratch.predicted, frame, before)
            state.totals[0].prediction_copied += 1
    return -1


@helper
def _adjust(rules: Any, totals: Any, scratch: Scratch, frames: int, image: tuple[float, float]) -> bool:
    """Round or clip the boxes. Returns whether any changed."""
    changed = 0
    for frame in range(frames):
        given, given_truth = _column(scratch.predicted, frame), _column(scratch.truth, frame)
        box, truth = geometry.adjusted(given, rules, image), geometry.adjusted(given_truth, rules, image)
        if geometry.differs(box, given) | geometry.differs(truth, given_truth):
            changed += 1
            scratch.cases[frame] = _UNUSUAL
            _put(scratch.predicted, frame, box)
            _put(scratch.truth, frame, truth)
    totals.rounded += changed * rules.rounds
    totals.clipped += changed * rules.clips
    return changed > 0


@helper
def _measure(rules: Any, scratch: Scratch, frames: int) -> None:
    counts_pixels, union_epsilon, inset = rules.counts_pixels, rules.union_epsilon, rules.center_inset
    divides_offset, epsilon, floor = rules.norm_divides_offset, rules.norm_epsilon, rules.norm_floor
    for frame in range(frames):
        box, truth = _column(scratch.predicted, frame), _column(scratch.truth, frame)
        x, true_x = geometry.center(box[0], box[2], inset), geometry.center(truth[0], truth[2], inset)
        y, true_y = geometry.center(box[1], box[3], inset), geometry.center(truth[1], truth[3], inset)
        scratch.values[0, frame] = geometry.overlap(box, truth, counts_pixels, union_epsilon)
        scratch.values[1, frame] = geometry.length(x - true_x, y - true_y)
        scratch.values[2, frame] = geometry.length(
            geometry.norm_offset(x, true_x, geometry.norm_size(truth[2], epsilon, floor), divides_offset),
            geometry.norm_offset(y, true_y, geometry.norm_size(truth[3], epsilon, floor), divides_offset),
        )


@inlined
def _positive(value: float) -> float:
    return value if value > 0 else 0.0


@helper
def _judge(rules: Any, totals: Any, scratch: Scratch, frames: int, is_first: bool, absent: Mask) -> None:
    """Find the frames that have no valid, present target, and the predictions that miss whatever their values."""
    for frame in range(frames):
        is_dropped = is_first & (frame == 0) & rules.drops_first_frame
        if (scratch.cases[frame] == _ORDINARY) & (not is_dropped):
            continue
        if is_dropped or (len(absent) > 0 and absent[frame]):
            scratch.cases[frame] = _NO_TARGET
            totals.first_frame_dropped += is_dropped
            totals.absent += not is_dropped
            totals.frames -= is_dropped | rules.leaves_out_absent
        elif geometry.flaws(_column(scratch.truth, frame)) & rules.invalid_truth:
            scratch.cases[frame] = _INVALID
            totals.invalid_truth += 1
            totals.frames -= rules.leaves_out_invalid
        elif geometry.flaws(_column(scratch.predicted, frame)) & rules.missed_prediction:
            scratch.values[0, frame] = scratch.values[1, frame] = scratch.values[2, frame] = math.nan


@helper
def _add_up(rules: Any, totals: Any, scratch: Scratch, frames: int) -> None:
    values, overlaps, errors, targets, missing = scratch.values, totals.overlap_sum, totals.error_sum, 0, 0
    for frame in range(frames):
        if scratch.cases[frame] <= _UNUSUAL:
            targets += 1
            overlaps += _positive(values[0, frame])
            if values[1, frame] < math.inf:
                errors += values[1, frame]
            else:
                missing += 1
    totals.overlap_sum, totals.error_sum = overlaps, errors
    totals.frames += frames
    totals.targets += targets
    totals.prediction_missing += missing
    error_area, norm_area = totals.error_area, totals.norm_area
    for frame in range(frames * rules.has_exact_areas):
        if scratch.cases[frame] <= _UNUSUAL:
            error_area += _positive(1 - values[1, frame] / ERROR_RANGES[0])
            norm_area += _positive(1 - values[2, frame] / ERROR_RANGES[1])
    totals.error_area, totals.norm_area = error_area, norm_area


@helper
def _keep(scratch: Scratch, kept: Floats) -> None:
    for frame in range(len(kept)):
        if scratch.cases[frame] <= _UNUSUAL:
            overlap, error, norm = scratch.values[0, frame], scratch.values[1, frame], scratch.values[2, frame]
            kept[frame, 0] = _positive(overlap)
            kept[frame, 1] = error if error < math.inf else math.nan
            kept[frame, 2] = norm if norm < math.inf else math.nan


@helper
def _overrule(tables: Tables, totals: Any, scratch: Scratch, frames: int) -> None:
    """Give the frames that a rule makes a hit or a miss the values with which the curves count them so."""
    rules, values = tables.rules[0], scratch.values
    for frame in range(frames):
        case = scratch.cases[frame]
        if case == _NO_TARGET:
            values[0, frame] = values[1, frame] = values[2, frame] = math.nan
        elif (case != _ORDINARY) & rules.hit_if_center_not_positive:
            truth = _column(scratch.truth, frame)
            x = geometry.center(truth[0], truth[2], rules.center_inset)
            y = geometry.center(truth[1], truth[3], rules.center_inset)
            hits = not ((x > 0) & (y > 0))
            x /= geometry.norm_size(truth[2], rules.norm_epsilon, rules.norm_floor)
            y /= geometry.norm_size(truth[3], rules.norm_epsilon, rules.norm_floor)
            norm_hits = not ((x > 0) & (y > 0))
            values[1, frame] = 0.0 if hits else values[1, frame]
            values[2, frame] = 0.0 if norm_hits else values[2, frame]
            totals.center_not_positive += hits | norm_hits
        if case == _INVALID:
            for curve in range(len(values)):
                if not tables.scores_invalid[curve]:
                    values[curve, frame] = tables.invalid_values[curve]


@helper
def _count(
    tables: Tables, bins: NDArray[np.uint32], scratch: Scratch, frames: int, boxes: tuple[Floats, Floats]
) -> None:
    """Count each value in its bin, which is the number of edges below it. Meanwhile the next `boxes` are fetched."""
    edges, values, places = tables.edges, scratch.values, scratch.places
    for curve in range(len(bins)):
        _place(values[curve], frames, edges[curve], tables.steps_per_unit[curve], places[curve])
    has_errors = len(bins) > 1
    for frame in range(frames):  # all curves at once, since a count must wait for the last one in the same bin
        prefetch(boxes[0], 4 * (BLOCK + frame))
        prefetch(boxes[1], 4 * (BLOCK + frame))
        _count_one(bins[0], edges[0], places[0, frame], values[0, frame])
        if has_errors:
            _count_one(bins[1], edges[1], places[1, frame], values[1, frame])
            _count_one(bins[2], edges[2], places[2, frame], values[2, frame])


@inlined
def _count_one(bins: NDArray[np.uint32], edges: Floats, place: np.uint32, value: float) -> None:
    bins[np.uint64(place) + np.uint64(value > edges[place])] += 1


@helper
def _place(values: Floats, frames: int, edges: Floats, steps_per_unit: float, places: NDArray[np.uint32]) -> None:
    """Find the one edge that may be on either side of each value. NaN has the last place."""
    last, missed = float(len(edges) - 2), len(edges) - 1
    if steps_per_unit > 0:  # the nearest of evenly spaced edges, without reading any, so that it is done in vectors
        for frame in range(frames):
            value = values[frame]
            steps = _positive(value * steps_per_unit + 0.5)
            places[frame] = np.int32(float(missed) if value != value else steps if steps < last else last)
        return
    for frame in range(frames):
        low, high = 0, missed
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if values[frame] > edges[middle] else (low, middle)
        places[frame] = missed if values[frame] != values[frame] else low


@inlined
def _mixed(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return word ^ (word >> np.uint64(29))


@inlined
def _bits(value: float) -> np.uint64:
    """Those of the nearest 32-bit float, with one zero and one NaN."""
    return np.uint64(np.float32(value + 0.0 if value == value else math.nan).view(np.uint32))


@kernel
def add_digest(boxes: Floats, absent: Mask, first_frame: int, sums: NDArray[np.uint64]) -> None:
    """Add a hash of each box and its number to `sums[0]`, and one of each absent frame's number to `sums[1]`.

    Identities are stored, so this must never change. It tells truths apart, and is no defence against forgery.
    """
    of_boxes = np.uint64(0)
    for row in range(len(boxes) // 4):
        corner = _bits(boxes[4 * row]) << np.uint64(32) | _bits(boxes[4 * row + 1])
        size = _bits(boxes[4 * row + 2]) << np.uint64(32) | _bits(boxes[4 * row + 3])
        place = np.uint64(first_frame + row + 1) * np.uint64(0xD6E8FEB86659FD93)
        of_boxes += _mixed(_mixed(_mixed(corner ^ place) ^ size))
    sums[0] += of_boxes
    for row in range(len(absent)):
        if absent[row]:
            sums[1] += _mixed(_mixed(np.uint64(first_frame + row + 1)))
