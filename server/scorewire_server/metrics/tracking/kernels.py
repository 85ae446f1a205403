"""A protocol's rules applied to frames. One compiled kernel serves every protocol, since the rules are its data.

Frames go through in blocks: they are repaired one by one, measured with vector instructions, and added up in order,
so that no bit of a total depends on how they were batched.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.jit import helper, inlined, integer, kernel
from scorewire_server.metrics.tracking import geometry
from scorewire_server.metrics.tracking.geometry import Box
from scorewire_server.metrics.tracking.records import BLOCK, ERROR_RANGES, Flaw, Floats, Mask
from scorewire_server.metrics.tracking.run import Batch, Scratch, State, Tables

_ANY_NAN = Flaw.ANY_NAN
_NO_BOX = (math.nan,) * 4


@kernel
def score(tables: Tables, batch: Batch, state: State, scratch: Scratch) -> int:
    """Add a batch to a run's state. Returns the row of a box that the protocol refuses, or else -1."""
    for start in range(0, len(batch.truth), BLOCK):
        frames = min(BLOCK, len(batch.truth) - start)
        refused = _repair(tables.rules[0], batch, state, scratch, start, frames)
        if refused >= 0:
            return refused
        _measure(tables.rules[0], scratch, frames)
        _add_up(tables, batch, state.totals[0], scratch, start, frames)
        for curve in range(len(tables.edges)):
            _count(scratch.values[curve], frames, tables.edges[curve], tables.steps_per_unit[curve], state.bins[curve])
    return -1


@inlined
def _box(boxes: Floats, row: int) -> Box:
    at = np.uint64(row)  # unsigned, which spares the test for a negative index
    return boxes[at, 0], boxes[at, 1], boxes[at, 2], boxes[at, 3]


@inlined
def _put(columns: Floats, frame: int, box: Box) -> None:
    at = np.uint64(frame)
    columns[0, at], columns[1, at], columns[2, at], columns[3, at] = box


@helper
def _repair(rules: Any, batch: Batch, state: State, scratch: Scratch, start: int, frames: int) -> int:
    """Lay out a block's boxes as the protocol scores them, and mark the frames that need more than measuring."""
    totals, is_lacking, adjusts = state.totals[0], len(batch.predicted) == 0, rules.rounds | rules.clips
    previous = _box(state.previous, integer(0))
    for frame in range(frames):
        row = start + frame
        is_first = batch.first_frame + row == 0
        box, truth = _NO_BOX if is_lacking else _box(batch.predicted, row), _box(batch.truth, row)
        is_unusual = is_first | (not geometry.is_flawless(box)) | (not geometry.is_flawless(truth))
        if is_unusual and not is_lacking:
            flaws = geometry.flaws(box)
            if flaws & rules.refused_prediction:
                return row
            is_lost = batch.is_repairable & (flaws & rules.copied_prediction != 0)
            if is_lost & (not is_first) & (geometry.flaws(truth) & _ANY_NAN == 0):
                box = previous
                totals.prediction_copied += 1
        previous = box
        if is_first and rules.replaces_first_frame and not is_lacking:
            box = truth
            totals.first_frame_replaced += 1
        if adjusts:
            given, given_truth = box, truth
            box, truth = geometry.adjusted(box, rules, batch.image), geometry.adjusted(truth, rules, batch.image)
            if geometry.differs(box, given) | geometry.differs(truth, given_truth):
                is_unusual = True
                totals.rounded += rules.rounds
                totals.clipped += rules.clips
        _put(scratch.predicted, frame, box)
        _put(scratch.truth, frame, truth)
        scratch.is_unusual[frame] = is_unusual
    state.previous[0, 0], state.previous[0, 1], state.previous[0, 2], state.previous[0, 3] = previous
    return -1


@inlined
def _column(columns: Floats, frame: int) -> Box:
    return columns[0, frame], columns[1, frame], columns[2, frame], columns[3, frame]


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
def _add_up(tables: Tables, batch: Batch, totals: Any, scratch: Scratch, start: int, frames: int) -> None:
    """Add a block's values to the sums, and leave those in `scratch.values` that the curves are to count."""
    rules, values, keeps = tables.rules[0], scratch.values, batch.kept.shape[1] > 0
    has_flags, has_areas = len(batch.absent) > 0 and not rules.ignores_absent, rules.has_exact_areas
    overlaps, errors, error_area, norm_area = totals.overlap_sum, totals.error_sum, totals.error_area, totals.norm_area
    targets = 0
    for frame in range(frames):
        overlap, error, norm = values[0, frame], values[1, frame], values[2, frame]
        is_absent = has_flags and batch.absent[start + frame]
        if scratch.is_unusual[frame] | is_absent:
            if not _judge(tables, totals, scratch, frame, batch.first_frame + start + frame == 0, is_absent):
                continue
            if geometry.flaws(_column(scratch.predicted, frame)) & rules.missed_prediction:
                overlap = error = norm = values[0, frame] = values[1, frame] = values[2, frame] = math.nan
        targets += 1
        overlaps += _positive(overlap)
        if error < math.inf:
            errors += error
        else:
            totals.prediction_missing += 1
        if has_areas:
            error_area += _positive(1 - error / ERROR_RANGES[0])
            norm_area += _positive(1 - norm / ERROR_RANGES[1])
        if keeps:
            batch.kept[0, start + frame] = _positive(overlap)
            batch.kept[1, start + frame] = error if error < math.inf else math.nan
            batch.kept[2, start + frame] = norm if norm < math.inf else math.nan
    totals.overlap_sum, totals.error_sum, totals.error_area, totals.norm_area = overlaps, errors, error_area, norm_area
    totals.frames += frames
    totals.targets += targets


@helper
def _judge(tables: Tables, totals: Any, scratch: Scratch, frame: int, is_first: bool, is_absent: bool) -> bool:
    """Apply the rules on the truth to a frame's values. Returns whether it has a valid, present target."""
    rules, values, truth = tables.rules[0], scratch.values, _column(scratch.truth, frame)
    is_dropped = is_first & rules.drops_first_frame
    if is_dropped | is_absent:
        totals.first_frame_dropped += is_dropped
        totals.absent += not is_dropped
        totals.frames -= is_dropped | rules.leaves_out_absent
        values[0, frame] = values[1, frame] = values[2, frame] = math.nan
        return False
    if rules.hit_if_center_not_positive:
        x = geometry.center(truth[0], truth[2], rules.center_inset)
        y = geometry.center(truth[1], truth[3], rules.center_inset)
        hits = not ((x > 0) & (y > 0))
        x /= geometry.norm_size(truth[2], rules.norm_epsilon, rules.norm_floor)
        y /= geometry.norm_size(truth[3], rules.norm_epsilon, rules.norm_floor)
        norm_hits = not ((x > 0) & (y > 0))
        values[1, frame] = 0.0 if hits else values[1, frame]
        values[2, frame] = 0.0 if norm_hits else values[2, frame]
        totals.center_not_positive += hits | norm_hits
    if not geometry.flaws(truth) & rules.invalid_truth:
        return True
    totals.invalid_truth += 1
    totals.frames -= rules.leaves_out_invalid
    for curve in range(len(values)):
        if not tables.scores_invalid[curve]:
            values[curve, frame] = tables.invalid_values[curve]
    return False


@helper
def _count(values: Floats, frames: int, edges: Floats, steps_per_unit: float, bins: NDArray[np.uint32]) -> None:
    """Add each value to the bin whose number is that of the edges below it. A NaN is in no bin, and so misses."""
    last = float(len(edges) - 1)
    for frame in range(frames):
        value = values[frame]
        if value != value:
            continue
        if steps_per_unit > 0:  # only the nearest of evenly spaced edges is in doubt
            nearest = np.uint32(min(max(value * steps_per_unit + 0.5, 0.0), last))
            bins[nearest + np.uint32(value > edges[nearest])] += 1
        else:
            low, high = 0, len(edges)
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if value > edges[middle] else (low, middle)
            bins[low] += 1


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
