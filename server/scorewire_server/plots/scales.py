"""The ends and ticks of an axis."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from scorewire_server.plots.chart import Axis, Floats

_POWER_NAMES = ("1", "10", "100", "1k", "10k", "100k", "1M", "10M", "100M", "1G")


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: dict[float, str]


def scale_of(axis: Axis, series: Iterable[Floats], intervals: int, *, headroom: float = 0) -> Scale:
    """A scale with at most `intervals` between ticks. Free ends lie a `headroom` share of the range beyond the data."""
    values = np.concatenate(list(series))
    values = values[~np.isnan(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if axis.log:
        return _log_scale(low, high, intervals)
    if axis.mirrored:
        low, high = min(low, -high), max(high, -low)
    low = low if axis.low is None else axis.low
    margin = (high - low) * headroom
    if high - low <= 1e-7 * max(abs(high), 1):
        margin = max(abs(high) * 0.05, 1 if axis.whole else 0.05)
    low = low - margin if axis.low is None else axis.low
    high = high + margin if axis.high is None else axis.high
    slack = (high - low) * 1e-3  # a recall that ends a hair short of 1 still gets that tick
    locator = MaxNLocator(intervals, steps=[1, 2, 5, 10], integer=axis.whole, min_n_ticks=1)
    ticks = [float(tick) for tick in locator.tick_values(low, high) if low - slack <= tick <= high + slack]
    labels = _labels([abs(tick) for tick in ticks] if axis.mirrored else ticks)
    return Scale(min([low, *ticks]), max([high, *ticks]), dict(zip(ticks, labels, strict=True)))


def _log_scale(low: float, high: float, intervals: int) -> Scale:
    first = math.floor(math.log10(low))
    high = max(high, 10.0 ** (first + 1))
    powers = range(first, min(math.floor(math.log10(high)) + 1, len(_POWER_NAMES)))
    stride = math.ceil(len(powers) / (intervals + 1))
    return Scale(10.0**first, high, {10.0**power: _POWER_NAMES[power] for power in powers[::stride]})


def _labels(ticks: list[float]) -> list[str]:
    """All with the same, fewest decimals."""
    if any(abs(tick) >= 1e10 for tick in ticks):
        return [f"{tick:.9g}" for tick in ticks]
    decimals = max((len(f"{tick:.9f}".rstrip("0").partition(".")[2]) for tick in ticks), default=0)
    return [f"{tick:z,.{decimals}f}" for tick in ticks]
