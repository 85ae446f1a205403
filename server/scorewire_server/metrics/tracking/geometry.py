"""Overlap and centre error of box pairs.

`pairs` is 2 x 4 x frames: prediction and truth, each as rows of x, y, w, h. Integer boxes often land exactly on a
threshold, so each formula keeps its toolkit's order of operations.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MOST_FRAMES = 49_152
"""That these functions take at once."""


def at_least(values: Floats, floor: float, out: Floats | None = None) -> Floats:
    """max(values, floor), where NaN gives the floor."""
    return np.fmax(values, _filled(floor, values.shape[-1]), out=out)


def _filled(value: float, size: int) -> Floats:
    """NumPy's minimum and maximum are three times faster against an array than against a number."""
    return _constant(value)[:size]


@cache
def _constant(value: float) -> Floats:
    return np.full(MOST_FRAMES, value, np.float64)


def overlap_of_pixels(pairs: Floats) -> Floats:
    """IoU-M, the MATLAB toolkits' form: a box's last pixel is x + w - 1, and min and max ignore NaN."""
    ends = pairs[:, :2] + pairs[:, 2:]
    sides = np.fmin(ends[0], ends[1])
    sides -= 1
    sides -= np.fmax(pairs[0, :2], pairs[1, :2])
    sides += 1
    return _over_union(at_least(sides, 0, out=sides), pairs, 0)


def overlap_of_areas(pairs: Floats, epsilon: float = 0) -> Floats:
    """IoU-P, the Python toolkits' form: a box ends at x + w, and `epsilon` is added to the union."""
    ends = pairs[:, :2] + pairs[:, 2:]
    sides = np.minimum(ends[0], ends[1])
    sides -= np.maximum(pairs[0, :2], pairs[1, :2])
    overlap = _over_union(np.maximum(sides, _filled(0, sides.shape[1]), out=sides), pairs, epsilon)
    return np.minimum(overlap, _filled(1, len(overlap)), out=overlap)


def _over_union(sides: Floats, pairs: Floats, epsilon: float) -> Floats:
    shared: Floats = sides[0] * sides[1]
    areas = pairs[:, 2] * pairs[:, 3]
    union = areas[0] + areas[1]
    union -= shared
    if epsilon:
        union += epsilon
    shared /= union
    return shared


def centers(pairs: Floats, inset: float) -> Floats:
    """x + (w - inset) / 2, as 2 x 2 x frames."""
    middle = pairs[:, 2:] - inset
    middle *= 0.5
    middle += pairs[:, :2]
    return middle


def length(offsets: Floats, out: Floats) -> None:
    """The root of the sum of two squares, which differs from `hypot` in the last bit. Overwrites `offsets`."""
    offsets *= offsets
    np.sqrt(np.add(offsets[0], offsets[1], out=out), out=out)


def clipped(pairs: Floats, bounds: Floats) -> Floats:
    """GOT-10k's clipping: the corner moves into the image, then the size shrinks to fit. `bounds` is 2 x frames."""
    corners = np.clip(pairs[:, :2], 0, bounds)
    return np.concatenate([corners, np.clip(pairs[:, 2:], 0, bounds - corners)], axis=1)


# Tests on 4 x frames boxes, from which the protocols pick their rules.


def has_nan(boxes: Floats) -> Mask:
    return np.isnan(boxes.min(axis=0))


def is_empty(boxes: Floats) -> Mask:
    return np.fmin(boxes[2], boxes[3]) <= 0


def is_no_box(boxes: Floats) -> Mask:
    return ~np.isfinite(boxes).all(axis=0) | is_empty(boxes)


def is_not_all_positive(boxes: Floats) -> Mask:
    return ~(boxes.min(axis=0) > 0)


def is_all_nan_or_empty(boxes: Floats) -> Mask:
    return np.isnan(boxes).all(axis=0) | is_empty(boxes)


def has_nan_or_is_empty(boxes: Floats) -> Mask:
    return has_nan(boxes) | is_empty(boxes)


def has_zero_size(boxes: Floats) -> Mask:
    return (boxes[2] == 0) | (boxes[3] == 0)


def has_nan_or_negative_size(boxes: Floats) -> Mask:
    return has_nan(boxes) | (np.fmin(boxes[2], boxes[3]) < 0)
