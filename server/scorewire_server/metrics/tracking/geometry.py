"""Overlap and centre errors of two boxes, for the kernels.

Boxes in whole pixels often land exactly on a threshold, so each formula keeps its toolkit's order of operations.
"""

import math
from typing import Any

import numpy as np

from scorewire_server.metrics.jit import helper, inlined
from scorewire_server.metrics.tracking.records import Flaw

Box = tuple[float, float, float, float]

# numba reads no class attribute.
_ANY_NAN, _ALL_NAN, _INFINITE = Flaw.ANY_NAN, Flaw.ALL_NAN, Flaw.INFINITE
_ZERO_SIZE, _NEGATIVE_SIZE, _CORNER_NOT_POSITIVE = Flaw.ZERO_SIZE, Flaw.NEGATIVE_SIZE, Flaw.CORNER_NOT_POSITIVE


@inlined
def is_flawless(box: Box) -> bool:
    """A quick test that most boxes pass: no flaw, and so large that the centre is positive under any protocol."""
    x, y, w, h = box
    return (x > 0) & (y > 0) & (w >= 1) & (h >= 1) & ((x + y) + (w + h) < math.inf)


@helper
def flaws(box: Box) -> int:
    x, y, w, h = box
    return (
        _ANY_NAN * ((x != x) | (y != y) | (w != w) | (h != h))
        | _ALL_NAN * ((x != x) & (y != y) & (w != w) & (h != h))
        | _INFINITE * ((abs(x) == math.inf) | (abs(y) == math.inf) | (abs(w) == math.inf) | (abs(h) == math.inf))
        | _ZERO_SIZE * ((w == 0) | (h == 0))
        | _NEGATIVE_SIZE * ((w < 0) | (h < 0))
        | _CORNER_NOT_POSITIVE * ((x <= 0) | (y <= 0))
    )


@inlined
def _lesser(a: float, b: float, ignores_nan: bool) -> float:
    """MATLAB's min ignores a NaN, and NumPy's passes it on."""
    return a if (a < b) | ((b != b) if ignores_nan else (a != a)) else b


@inlined
def _greater(a: float, b: float, ignores_nan: bool) -> float:
    return a if (a > b) | ((b != b) if ignores_nan else (a != a)) else b


@inlined
def _shared_length(start: float, size: float, other_start: float, other_size: float, counts_pixels: bool) -> float:
    end = _lesser(start + size, other_start + other_size, counts_pixels)
    begin = _greater(start, other_start, counts_pixels)
    return _greater(((end - 1) - begin) + 1 if counts_pixels else end - begin, 0.0, counts_pixels)


@inlined
def overlap(box: Box, truth: Box, counts_pixels: bool, union_epsilon: float) -> float:
    """Intersection over union. With `counts_pixels`, as in the MATLAB toolkits, a box's last pixel is x + w - 1."""
    width = _shared_length(box[0], box[2], truth[0], truth[2], counts_pixels)
    shared = width * _shared_length(box[1], box[3], truth[1], truth[3], counts_pixels)
    ratio = shared / (((box[2] * box[3] + truth[2] * truth[3]) - shared) + union_epsilon)
    return 1.0 if (ratio > 1) & (not counts_pixels) else ratio


@inlined
def center(start: float, size: float, inset: float) -> float:
    return (size - inset) * 0.5 + start


@inlined
def norm_size(size: float, epsilon: float, floor: float) -> float:
    return _greater(size + epsilon, floor, np.bool_(True))  # type: ignore[arg-type]


@inlined
def norm_offset(position: float, true_position: float, size: float, divides_offset: bool) -> float:
    return (position - true_position) / size if divides_offset else position / size - true_position / size


@inlined
def length(across: float, down: float) -> float:
    """The root of the sum of two squares, which differs from `hypot` in the last bit."""
    return math.sqrt(across * across + down * down)


@inlined
def _within(value: float, bound: float) -> float:
    low = 0.0 if value < 0 else value
    return low if (low < bound) | (low != low) else bound


@helper
def adjusted(box: Box, rules: Any, image_size: tuple[float, float]) -> Box:
    """Rounded half to even, or clipped as in GOT-10k: the corner moves into the image, then the size shrinks to fit."""
    if rules.rounds:
        return np.rint(box[0]), np.rint(box[1]), np.rint(box[2]), np.rint(box[3])
    x, y = _within(box[0], image_size[0]), _within(box[1], image_size[1])
    return x, y, _within(box[2], image_size[0] - x), _within(box[3], image_size[1] - y)


@inlined
def differs(a: Box, b: Box) -> bool:
    return (abs(a[0] - b[0]) > 0) | (abs(a[1] - b[1]) > 0) | (abs(a[2] - b[2]) > 0) | (abs(a[3] - b[3]) > 0)
