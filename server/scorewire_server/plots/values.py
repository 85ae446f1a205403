"""Checked numbers from the fields of a message."""

from collections.abc import Sequence

import numpy as np

from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Floats, MissingData

Bounds = tuple[float, float]

SHARE: Bounds = (0, 1)
RANK: Bounds = (1, 2**32)
DISTANCE: Bounds = (0, 1e100)  # room for a tracker that diverged, yet an axis cannot overflow
ANY: Bounds = (-1e100, 1e100)
_ROUNDING = 1e-6


def checked(field: Sequence[float], what: str, bounds: Bounds, *, gaps: bool = False) -> Floats:
    """The values of a field that has some, all within `bounds` or, with `gaps`, NaN."""
    if not field:
        raise MissingData(f"{what} is empty")
    values = np.array(field, dtype=np.float64)
    low, high = bounds
    good = (values >= low - _ROUNDING) & (values <= high + _ROUNDING)
    if gaps:
        good |= np.isnan(values)
    if not good.all():
        raise InvalidInput(f"{what} holds {values[good.argmin()]}; expected numbers from {low:g} to {high:g}")
    return values


def check_lengths(first: Sequence[float], second: Sequence[float], what: str) -> None:
    if len(first) != len(second):
        raise InvalidInput(f"{what} has lists of {len(first)} and {len(second)} values; expected equal lengths")


def curve(x: Sequence[float], y: Sequence[float], what: str, x_bounds: Bounds) -> tuple[Floats, Floats]:
    check_lengths(x, y, what)
    return checked(x, what, x_bounds), checked(y, what, SHARE)


def score_text(score: float, what: str, bounds: Bounds = SHARE) -> str:
    checked([score], what, bounds)
    if bounds == SHARE:
        return f"{score:.3f}"
    return f"{score:.1f}" if score < 1e6 else f"{score:.2g}"
