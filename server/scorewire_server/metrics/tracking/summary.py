"""Figures from runs' totals: by sequence, and combined over any set of sequences."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from scorewire_server.metrics.tracking import run
from scorewire_server.metrics.tracking.geometry import Floats
from scorewire_server.metrics.tracking.protocols import Protocol

_CURVE_FIGURES = (
    ("success_curve", "success_auc", ("success_rate_50", "success_rate_75")),
    ("precision_curve", "precision_auc", ("precision_at_20",)),
    ("norm_precision_curve", "norm_precision_auc", ("norm_precision_at_20",)),
)


class Figures(NamedTuple):
    """One row a sequence or a set of sequences. A figure that no frame supports is NaN."""

    frames: Floats
    numbers: dict[str, Floats]
    curves: dict[str, Floats]


class Summary:
    """One tracker's figures. The runs of a sequence are pooled."""

    def __init__(self, protocol: Protocol, runs: Mapping[str, Mapping[int, run.Run]]) -> None:
        self._protocol = protocol
        # Sorted, so that the order in which sequences arrived cannot reach the last bit of a sum.
        self.names = sorted(runs)
        self._totals = np.array(
            [sum(runs[name][number].totals for number in sorted(runs[name])) for name in self.names]
        )
        self.sequences = _figures(protocol, self._totals)

    def combine(self, subsets: Sequence[Sequence[int]]) -> Figures:
        """One row for each set of positions in `names`."""
        totals = _sums(self._totals, subsets)
        if self._protocol.pooled:
            return _figures(self._protocol, totals)
        numbers, curves = self.sequences.numbers, self.sequences.curves
        means = _means(np.hstack([np.transpose(list(numbers.values())), *curves.values()]), subsets)
        ends = list(accumulate((values.shape[1] for values in curves.values()), initial=len(numbers)))
        return Figures(
            totals[:, run.FRAMES],
            dict(zip(numbers, means.T, strict=False)),
            {name: means[:, start:end] for name, (start, end) in zip(curves, pairwise(ends), strict=True)},
        )


def _sums(rows: Floats, subsets: Sequence[Sequence[int]]) -> Floats:
    return np.array([rows.take(subset, axis=0).sum(axis=0) for subset in subsets])


def _means(rows: Floats, subsets: Sequence[Sequence[int]]) -> Floats:
    unknown = np.isnan(rows)
    return _ratio(_sums(np.where(unknown, 0, rows), subsets), _sums(1.0 - unknown, subsets))


def _ratio(totals: Floats, counts: Floats) -> Floats:
    return totals / np.where(counts > 0, counts, np.nan)


def _figures(protocol: Protocol, totals: Floats) -> Figures:
    frames = totals[:, run.FRAMES]
    numbers = {
        "mean_overlap": _ratio(totals[:, run.OVERLAP_SUM], totals[:, run.TARGETS]),
        "mean_center_error": _ratio(totals[:, run.ERROR_SUM], totals[:, run.ERRORS]),
        "fps": _ratio(totals[:, run.SPEED_SUM], totals[:, run.SPEEDS]),
    }
    curves = {}
    shares = _ratio(totals[:, run.FIRST_HIT :], frames[:, None])
    exact_areas = (run.OVERLAP_SUM, run.ERROR_AREA, run.NORM_AREA)
    for grid, exact_area, (name, area, points) in zip(protocol.grids, exact_areas, _CURVE_FIGURES, strict=False):
        end = len(grid) + len(points)
        curve, named, shares = shares[:, : len(grid)], shares[:, len(grid) : end], shares[:, end:]
        curves[name] = curve
        numbers.update(zip(points, named.T, strict=True))
        if protocol.area == "exact":
            numbers[area] = _ratio(totals[:, exact_area], frames)
        elif protocol.area == "trapezoid":
            numbers[area] = np.asarray(np.trapezoid(curve, dx=1 / (len(grid) - 1), axis=1))
        else:
            numbers[area] = curve.sum(axis=1) / len(grid)
    return Figures(frames, numbers, curves)
