"""Places the parts of a chart from the widths of its texts, so that it is drawn only once. Lengths are in points.

The legend lies outside the axes, where it can hide no curve.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Chart
from scorewire_server.plots.fonts import Font, families_for
from scorewire_server.plots.legend import Legend, arrange_legend
from scorewire_server.plots.page import POINTS_PER_INCH, Page
from scorewire_server.plots.scales import Scale, scale_of

EDGE = 4
TICK_ROOM = 5  # a tick mark and the space to its label
_GAP = 5
_AXES_HEIGHT_PER_WIDTH = 0.6  # of the page, where its height is free
_SMALLEST_AXES = 36


@dataclass(frozen=True)
class Box:
    left: float
    bottom: float
    width: float
    height: float


@dataclass(frozen=True)
class Layout:
    height: float
    font: Font  # of the title and the axis labels
    small_font: Font  # of the ticks and the legend
    axes: Box
    x: Scale
    y: Scale
    title: Sequence[str]
    x_label: Sequence[str]
    y_label: Sequence[str]
    legend: Legend
    legend_corner: tuple[float, float]  # top left


def lay_out(chart: Chart, page: Page) -> Layout:
    """The legend goes below the axes or, on a page of given height, beside them if that leaves them more room."""
    layout = _lay_out(chart, page, beside=False)
    if page.height_points:
        layout = max(layout, _lay_out(chart, page, beside=True), key=_room)
    if _room(layout) < _SMALLEST_AXES:
        size = f"{page.width_points / POINTS_PER_INCH:g} x {layout.height / POINTS_PER_INCH:.3g} inches"
        raise InvalidInput(
            f"{size} is too small for the plot {chart.name!r} with its labels and {len(chart.lines)} legend entries; "
            "ask for a larger size, or leave the height to follow the legend"
        )
    return layout


def _room(layout: Layout) -> float:
    """The height of the largest 4:3 box within the axes; 0 if the legend leaves the page."""
    fits = layout.legend_corner[1] >= layout.legend.height
    return min(layout.axes.height, 0.75 * layout.axes.width) if fits else 0


def _lay_out(chart: Chart, page: Page, *, beside: bool) -> Layout:
    width = page.width_points
    texts = [chart.title, chart.y.label, *(line.name for line in chart.lines)]
    font = Font(families_for("".join(texts)), 8)
    small = replace(font, size=7)
    full_width = width - 2 * EDGE
    legend = arrange_legend(chart.legend_title, chart.lines, small, full_width / (1 + beside), one_column=beside)
    title = font.wrap(chart.title, full_width)
    x_label = font.wrap(chart.x.label, full_width - beside * (legend.width + _GAP))

    top = EDGE + len(title) * font.line_height + _GAP
    bottom = EDGE + len(x_label) * font.line_height + small.line_height + TICK_ROOM
    bottom += 0 if beside else legend.height + _GAP
    height = page.height_points or round(top + _AXES_HEIGHT_PER_WIDTH * width + bottom)
    axes_height = height - top - bottom
    y_label = font.wrap(chart.y.label, max(axes_height, _SMALLEST_AXES) + 2 * _GAP)
    y = scale_of(chart.y, (line.y for line in chart.lines), 7 if axes_height > 60 else 2, headroom=0.04)

    left = EDGE + len(y_label) * font.line_height + 2 + _widest(y, small) + TICK_ROOM
    right_end = width - EDGE - beside * (legend.width + _GAP)
    for intervals in (7, 5, 3, 2, 1):
        x = scale_of(chart.x, (line.x for line in chart.lines), intervals)
        overhang = _widest(x, small) / 2
        axes = Box(max(left, overhang), bottom, right_end - overhang - max(left, overhang), axes_height)
        if chart.x.log or all(
            (b - a) / (x.high - x.low) * axes.width > 2 * overhang + _GAP for a, b in pairwise(x.ticks)
        ):
            break

    if beside:
        corner = (right_end + _GAP, height - top)
    else:
        corner = (centred(axes, legend.width, width) - legend.width / 2, EDGE + legend.height)
    return Layout(height, font, small, axes, x, y, title, x_label, y_label, legend, corner)


def centred(axes: Box, width: float, page_width: float) -> float:
    """The middle for something of this width: that of the axes, as nearly as the page allows."""
    return max(EDGE + width / 2, min(axes.left + axes.width / 2, page_width - EDGE - width / 2))


def _widest(scale: Scale, font: Font) -> float:
    return max(map(font.width, scale.ticks.values()), default=0)
