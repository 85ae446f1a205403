"""Puts a chart's lines, bars and guides on its axes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from scorewire_server.plots.chart import Chart, Floats, Line, Spans
from scorewire_server.plots.images.cost import bar_width, lengths
from scorewire_server.plots.images.pens import COLORS, Pen
from scorewire_server.plots.page import POINTS_PER_INCH, Page

_BAR_COLORS = [color for color in COLORS if color not in ("#000000", "#8c8c8c")]  # marks are black, and gaps grey
_PALE = "#d4d4d4"
_PIXELS_AT_ONCE = 200_000


def sample(line: Line, pen: Pen) -> Line2D:
    """The line's entry in the legend."""
    return _stroke(pen, [], [], label=line.label, marker=pen.marker if pen.marker_in_legend else "")


def add_all(axes: Axes, chart: Chart, pens: Sequence[Pen], page: Page, height: float) -> None:
    def parts(x: Floats, y: Floats) -> list[slice]:
        """Overlapping parts of a long line, since the rasteriser's memory grows with what it strokes at once.

        matplotlib's own `agg.path.chunksize` leaves gaps between the parts.
        """
        if page.extension != "png":
            return [slice(None)]
        pixels = np.cumsum(lengths(chart, x, y, page.width_points, height)) * page.dpi / POINTS_PER_INCH
        ends = [0, *(np.flatnonzero(np.diff(pixels // _PIXELS_AT_ONCE)) + 1).tolist(), len(x)]
        return [slice(start, end + 1) for start, end in pairwise(ends)]

    for guide in chart.guides:
        _add_guide(axes, chart, guide)
    if chart.spans:
        for color, x, y in _bars(chart.spans):
            for part in parts(x, y):
                _add(axes, Line2D(x[part], y[part], color=color, linewidth=bar_width(chart, height), snap=False))
    for line, pen in reversed(list(zip(chart.lines, pens, strict=True))):  # the best lies on top
        x, y = line.x, line.y
        if chart.radar:
            x, y = np.append(x, len(x)) * 2 * np.pi / len(x), np.maximum(np.append(y, y[0]), chart.y.ends[0])
        # A line that stays within the axes is not clipped, or half of its width would be lost where it runs at 0 or 1.
        clip = chart.radar or not _within(chart, line, 1e-6)[~np.isnan(line.y)].all()
        for part in ([slice(None)] if chart.radar else parts(x, y)) if line.joined else ():
            _add(axes, _stroke(pen, x[part], y[part], clip_on=clip, zorder=3))
        if pen.marked:
            look = {"marker": pen.marker, "linestyle": "none", "clip_on": clip, "zorder": 3}
            _add(axes, _stroke(pen, x[pen.marked], y[pen.marked], **look))
        if line.spread is not None:
            _add(axes, Line2D(_pieces(x, x), _pieces(y - line.spread, y + line.spread), color=pen.color, linewidth=0.7))


def _stroke(pen: Pen, x: ArrayLike, y: ArrayLike, **options: Any) -> Line2D:
    look = {"color": pen.color, "linewidth": pen.width, "linestyle": pen.dash, "markersize": pen.marker_size}
    return Line2D(x, y, markeredgewidth=0.7 if pen.marker == "|" else 0, **{**look, **options})


def _add(axes: Axes, stroke: Line2D) -> None:
    axes.add_line(stroke).set_in_layout(False)


def _within(chart: Chart, line: Line, slack: float = 0) -> NDArray[np.bool_]:
    (left, right), (bottom, top) = chart.x.ends, chart.y.ends
    return (line.x >= left - slack) & (line.x <= right + slack) & (line.y >= bottom - slack) & (line.y <= top + slack)


def _pieces(first: Floats, second: Floats) -> Floats:
    """One coordinate of many separate segments, as that of one line with gaps."""
    return np.column_stack([first, second, np.full(len(first), np.nan)]).ravel()


def _add_guide(axes: Axes, chart: Chart, guide: Line) -> None:
    _add(axes, Line2D(guide.x, guide.y, color="#bbbbbb", linewidth=0.5, linestyle="dashed", zorder=1.6))
    for last in np.flatnonzero(_within(chart, guide))[-1:]:
        place = guide.x[last], guide.y[last]
        axes.text(*place, guide.name, size=5.5, color="#777777", ha="right", va="bottom", in_layout=False)


def _bars(spans: Spans) -> Iterator[tuple[str, Floats, Floats]]:
    """The bars of each colour as one line with gaps, the pale ones first."""
    colors = _bar_colors(spans)
    for color in dict.fromkeys([_PALE, *colors.tolist()]):
        own = colors == color
        yield color, _pieces(spans.start[own], spans.end[own]), _pieces(spans.y[own], spans.y[own])


def _bar_colors(spans: Spans) -> NDArray[np.str_]:
    """Groups take the colours in turn, each passing over those of its neighbours in a row."""
    order = np.lexsort((spans.start, spans.y))
    order = order[spans.group[order] >= 0]
    groups, rows = spans.group[order].tolist(), spans.y[order]
    neighbours = defaultdict(set)
    for index in np.flatnonzero(rows[1:] == rows[:-1]).tolist():
        neighbours[groups[index]].add(groups[index + 1])
        neighbours[groups[index + 1]].add(groups[index])
    colors: dict[int, str] = {}
    for number, group in enumerate(dict.fromkeys(groups)):
        turn, taken = number % len(_BAR_COLORS), {colors.get(other) for other in neighbours[group]}
        choices = _BAR_COLORS[turn:] + _BAR_COLORS[:turn]
        colors[group] = next((color for color in choices if color not in taken), choices[0])
    return np.array([colors.get(group, _PALE) for group in spans.group.tolist()], np.str_)
