"""Cuts a long line down to the points that can be seen, which bounds the drawing time and the file size."""

import numpy as np

from scorewire_server.plots.chart import Floats

_SLICES = 1000  # about one for each pixel column at the default size


def thinned(x: Floats, y: Floats, *, log_x: bool = False) -> tuple[Floats, Floats]:
    """Keeps both ends, and the lowest and highest point of each slice along x, so that no spike is lost."""
    if len(x) <= 4 * _SLICES:
        return x, y
    position = np.log(x) if log_x else x
    travelled = np.cumsum(np.abs(np.diff(position, prepend=position[0])))  # rises even where x turns back
    starts = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], _SLICES, endpoint=False)))
    gaps = np.isnan(y)
    for_lowest, for_highest = np.where(gaps, np.inf, y), np.where(gaps, -np.inf, y)
    kept = {0, len(x) - 1}
    for start, end in zip(starts, [*starts[1:], len(x)], strict=True):
        kept |= {start + for_lowest[start:end].argmin(), start + for_highest[start:end].argmax()}
    gap_starts = np.flatnonzero(gaps[1:] & ~gaps[:-1]) + 1
    if len(gap_starts) <= _SLICES:  # more would shred the line
        kept.update(gap_starts)
    rows = sorted(kept)
    return x[rows], y[rows]
