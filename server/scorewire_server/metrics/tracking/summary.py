"""Figures from runs' totals: by sequence, and combined over a tracker's sequences or those with an attribute."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.records import TOTALS, Floats
from scorewire_server.metrics.tracking.run import Run, hits
from scorewire_server.metrics.tracking.truth import Truth

_TOTALS = TOTALS.itemsize // 8
_CURVES = (  # each with its area, the total that gives that exactly, and its named points
    ("success_curve", "success_auc", "overlap_sum", ("success_rate_50", "success_rate_75")),
    ("precision_curve", "precision_auc", "error_area", ("precision_at_20",)),
    ("norm_precision_curve", "norm_precision_auc", "norm_area", ("norm_precision_at_20",)),
)


class Figures(NamedTuple):
    """One row a sequence or a set of sequences. A figure that no frame supports is NaN."""

    totals: NDArray[Any]
    """Records of TOTALS."""
    values: Floats
    """Rows x numbers."""
    columns: dict[str, slice]
    """Where each figure or curve lies in a row."""

    def of(self, name: str) -> Floats:
        return self.values[:, self.columns[name].start]


def pooled_rows(protocol: Protocol, sequences: Sequence[Mapping[int, Run]]) -> Floats:
    """For each sequence, the sum over its runs of their totals and then their hits at each threshold."""
    states = [runs[number].state for runs in sequences for number in sorted(runs)]
    totals = np.frombuffer(b"".join([state.totals.tobytes() for state in states])).reshape(-1, _TOTALS)
    rows = np.hstack([totals, *hits(protocol, np.array([state.bins for state in states]))])
    if len(states) == len(sequences):
        return rows
    return np.array([part.sum(axis=0) for part in np.split(rows, np.cumsum([len(runs) for runs in sequences[:-1]]))])


def figures(protocol: Protocol, rows: Floats) -> Figures:
    """The figures of some `pooled_rows`, or of sums of them."""
    totals = np.ascontiguousarray(rows[:, :_TOTALS]).view(TOTALS)[:, 0]
    frames, measured = totals["frames"], totals["targets"] - totals["prediction_missing"]
    found = {
        "mean_overlap": _ratio(totals["overlap_sum"], totals["targets"]),
        "mean_center_error": _ratio(totals["error_sum"], measured),
        "error_coverage": _ratio(measured, totals["targets"]),
        "fps": _ratio(totals["speed_sum"], totals["speeds"]),
    }
    shares = _ratio(rows[:, _TOTALS:], frames[:, None])
    for grid, (name, area, exact_area, points) in zip(protocol.grids, _CURVES, strict=False):
        end = len(grid) + len(points)
        curve, named, shares = shares[:, : len(grid)], shares[:, len(grid) : end], shares[:, end:]
        found[name] = curve
        found.update(zip(points, named.T, strict=True))
        if protocol.area == "exact":
            found[area] = _ratio(totals[exact_area], frames)
        elif protocol.area == "trapezoid":
            found[area] = np.asarray(np.trapezoid(curve, dx=1 / (len(grid) - 1), axis=1))
        else:
            found[area] = curve.sum(axis=1) / len(grid)
    widths = [(name, values[0].size) for name, values in found.items()]
    return Figures(totals, np.column_stack(list(found.values())), _columns(widths))


def _columns(widths: Sequence[tuple[str, int]]) -> dict[str, slice]:
    ends = accumulate(width for _, width in widths)
    return {name: slice(end - width, end) for (name, width), end in zip(widths, ends, strict=True)}


def _ratio(totals: Floats, counts: Floats) -> Floats:
    return totals / np.where(counts > 0, counts, np.nan)


class Combined(NamedTuple):
    """The figures of all sequences in the first row, and those of each attribute in the next."""

    attributes: list[str]
    figures: Figures
    support: Figures
    """In the place of each figure, the number of sequences that have it."""


class Sums:
    """One tracker's sums over sequences. A sequence can be taken out again, so running scores cost what changed."""

    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        self._by_attribute: dict[str | None, Any] = defaultdict(float)

    def add(self, sequences: Sequence[Truth], rows: Floats, sign: int = 1) -> Figures:
        """Add some sequences' `pooled_rows` or, with a sign of -1, take them out. Returns their figures."""
        own = figures(self._protocol, rows)
        is_known = own.values == own.values
        terms = np.hstack([rows, np.where(is_known, own.values, 0), is_known])
        carriers = defaultdict(list)
        for row, sequence in enumerate(sequences):
            for attribute in sequence.attributes:
                carriers[attribute].append(row)
        self._by_attribute[None] += sign * terms.sum(axis=0)
        for attribute, carrying in carriers.items():
            self._by_attribute[attribute] += sign * terms.take(carrying, axis=0).sum(axis=0)
        return own

    def combined(self) -> Combined:
        attributes = sorted(name for name in self._by_attribute if name is not None)
        sums = np.array([self._by_attribute[name] for name in (None, *attributes)])
        width = _TOTALS + self._protocol.threshold_count
        pooled, (values, counts) = figures(self._protocol, sums[:, :width]), np.hsplit(sums[:, width:], 2)
        chosen = pooled if self._protocol.pooled else pooled._replace(values=_ratio(values, counts))
        return Combined(attributes, chosen, pooled._replace(values=counts))
