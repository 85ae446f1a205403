"""The scales, ticks and labels of a chart's axes. `width` and `height` are about those of the axes, in points."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.projections.polar import PolarAxes
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, NullLocator

from scorewire_server.plots.chart import Axis, Chart
from scorewire_server.plots.images.legend import wrap

_DIGIT_WIDTH = 4.6
_ROW_HEIGHT = 8
_LONGEST_TICK = 24  # characters
_STEPS = (1, 2, 5, 10)


def set_up_axes(axes: Axes, chart: Chart, width: float, height: float) -> None:
    axes.set(xscale="log" if chart.x.log else "linear", xlim=chart.x.ends, ylim=chart.y.ends)
    wrap(axes.set_xlabel(chart.x.label), width)
    wrap(axes.set_ylabel(chart.y.label), height + 2 * _ROW_HEIGHT)
    digits = len(f"{max(map(abs, chart.x.ends)):.0f}")
    _set_ticks(axes.xaxis, chart.x, width, _DIGIT_WIDTH * (min(digits, 7) + 4), across=True)
    _set_ticks(axes.yaxis, chart.y, height, 2.5 * _ROW_HEIGHT, across=False)
    if chart.spans:
        axes.yaxis.grid(False)


def _set_ticks(drawn: DrawnAxis, axis: Axis, length: float, spacing: float, *, across: bool) -> None:
    if axis.ticks:
        ticks = _with_room(axis, length, across=across)
        drawn.set_ticks(list(ticks), list(ticks.values()))
        drawn.set_minor_locator(NullLocator())
    elif axis.log:
        drawn.set_major_formatter(EngFormatter(sep=""))
        drawn.set_minor_formatter(NullFormatter())
    else:
        intervals = min(max(int(length / spacing), 2), 8)
        drawn.set_major_locator(MaxNLocator(intervals, steps=_STEPS, integer=axis.whole, min_n_ticks=1))
        if axis.mirrored:
            drawn.set_major_formatter(lambda value, _: f"{abs(round(value, 12)):g}")


def _with_room(axis: Axis, length: float, *, across: bool) -> dict[float, str]:
    """The ticks whose labels do not touch. The last has the first claim, and then each from the start."""
    low, high = axis.ends
    values = sorted(value for value in axis.ticks if low <= value <= high)
    labels = [
        textwrap.fill(axis.ticks[value], _LONGEST_TICK // 2 if across else _LONGEST_TICK, max_lines=4)
        for value in values
    ]
    widths = [_DIGIT_WIDTH * max(map(len, label.split("\n"))) + 2 if across else _ROW_HEIGHT for label in labels]
    places = axis.shares(np.array(values)) * length
    ticks, free_from = {}, -math.inf
    for value, label, place, width in zip(values, labels, places, widths, strict=True):
        if value == values[-1] or free_from <= place - width / 2 <= places[-1] - widths[-1] / 2 - width:
            ticks[value], free_from = label, place + width / 2
    return ticks


def set_up_radar(axes: Axes, chart: Chart) -> None:
    assert isinstance(axes, PolarAxes)
    count = len(chart.x.ticks)
    axes.set(theta_zero_location="N", theta_direction=-1, ylim=chart.y.ends)
    labels = [textwrap.fill(label, _LONGEST_TICK // 2, max_lines=4) for label in chart.x.ticks.values()]
    angles = np.arange(count) * 2 * np.pi / count
    axes.set_xticks(angles, labels)
    axes.tick_params(axis="x", pad=-3)
    for angle, label in zip(angles, axes.get_xticklabels(), strict=True):  # each leans away from the circle
        label.set_horizontalalignment(("center", "left", "right")[int(np.sign(round(math.sin(angle), 1)))])
        label.set_verticalalignment(("center", "bottom", "top")[round(math.cos(angle) * 0.6)])
    low, high = chart.y.ends
    rings = [float(ring) for ring in MaxNLocator(6, steps=_STEPS).tick_values(low, high) if low <= ring <= high]
    axes.set_yticks(rings, [])
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0.5}
    for ring in rings:  # as ticks they would lie beneath the lines
        axes.text(np.pi / count, ring, f"{round(ring, 12):g}", size=6, ha="center", va="center", bbox=backing, zorder=4)
    axes.spines["polar"].set_color("#b0b0b0")
