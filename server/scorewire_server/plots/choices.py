"""A chart as the request's options make it: its title, its best lines, its scores and the ends of its axes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from scorewire.v1.plots_pb2 import AxisRange, PlotRequest
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Axis, Chart, Floats, Line
from scorewire_server.plots.names import printable
from scorewire_server.plots.thinning import thinned

_HEADROOM = 0.04  # of an axis, beyond the data


def chosen(chart: Chart, request: PlotRequest) -> Chart:
    """Its axes have both ends, and its lines only the points that can be seen."""
    lines = _best(chart.lines, request.top)
    if request.no_scores:
        lines, chart = [replace(line, score="") for line in lines], replace(chart, legend_figure="")
    if request.HasField("title"):
        chart = replace(chart, title=printable(request.title))
    spans = chart.spans
    across = [line.x for line in lines] + ([spans.start, spans.end] if spans else [])
    is_loose = bool(chart.x.ticks) or not all(line.joined for line in lines)
    x = _with_ends(chart.x, AxisRange() if chart.radar else request.x_range, across, _HEADROOM * is_loose)
    lines = [_visible(line, x) for line in lines]
    heights = [values for line in lines for values in _heights(line, x)]
    heights += [spans.y - 0.5, spans.y + 0.5] if spans else []
    return replace(chart, lines=lines, x=x, y=_with_ends(chart.y, request.y_range, heights, _HEADROOM))


def _best(lines: Sequence[Line], top: int) -> Sequence[Line]:
    """The lines of the `top` best names, in their order. A chart that ranks nothing keeps all."""
    if not top or all(line.merit is None for line in lines):
        return lines
    ranked = sorted(lines, key=lambda line: math.inf if line.merit is None else -line.merit)
    kept = list(dict.fromkeys(line.name for line in ranked))[:top]
    return [line for line in lines if line.name in kept]


def _visible(line: Line, axis: Axis) -> Line:
    if not line.joined or line.spread is not None:
        return line
    low, high = axis.ends
    within = np.flatnonzero((line.x >= low) & (line.x <= high))
    part = slice(max(within[0] - 1, 0), within[-1] + 2) if len(within) else slice(None)
    x, y = thinned(line.x[part], line.y[part], log_x=axis.log)
    return replace(line, x=x, y=y)


def _heights(line: Line, axis: Axis) -> list[Floats]:
    low, high = axis.ends
    reaches = [line.y] if line.spread is None else [line.y, line.y - line.spread, line.y + line.spread]
    return [values[(line.x >= low) & (line.x <= high)] for values in reaches]


def _with_ends(axis: Axis, asked: AxisRange, series: Iterable[Floats], headroom: float) -> Axis:
    """Each end is the request's, or else the chart's, or else a little beyond the data."""
    values = np.concatenate([[], *series])
    values = values[~np.isnan(values)]
    least, most = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if axis.mirrored:
        least, most = min(least, -most), max(most, -least)
    low = asked.low if asked.HasField("low") else axis.low
    high = asked.high if asked.HasField("high") else axis.high
    least, most = least if low is None else low, most if high is None else high
    is_log = axis.log and 0 < 10 * least <= most  # a shorter one would have no two powers of ten to name
    margin = abs(most - least) * headroom
    if abs(most - least) <= 1e-7 * max(abs(most), 1):
        margin = max(abs(most) * 0.05, 1 if axis.whole or axis.ticks else 0.05)
    if is_log:
        factor = (most / least) ** headroom
        free_ends = least / factor, most * factor
    else:
        free_ends = least - margin, most + margin
    low, high = free_ends[0] if low is None else low, free_ends[1] if high is None else high
    if not high - low > 1e-9 * max(abs(high), 1e-3):
        label = axis.label.partition("\n")[0]
        raise InvalidInput(f"the range of the axis {label!r} would be {low:g} to {high:g}; expected a rising one")
    return replace(axis, low=low, high=high, log=is_log)
