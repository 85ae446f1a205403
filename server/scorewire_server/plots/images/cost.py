"""The limits on what one call may draw. They are checked before anything is drawn, and bound its time and memory."""

from collections.abc import Sequence

import numpy as np

from scorewire_server import limits
from scorewire_server.errors import LimitExceeded
from scorewire_server.plots.chart import Chart, Floats
from scorewire_server.plots.images.pens import Pen
from scorewire_server.plots.page import POINTS_PER_INCH, Page

MAX_POINTS = 5_000_000  # in a call, once long lines are thinned
MAX_MARKS = 300_000  # markers and bars on one plot
MAX_PIXELS = 1_000_000_000  # in a call: 200 plots of the default size at 600 dpi
MAX_INK = 10_000_000  # pixels of stroke on one PNG
MAX_CALL_INK = 10 * MAX_INK
_POINTS_PER_MARK = 5
_THIN_PIXELS = 8  # a stroke up to this width costs little more than a hairline


def check_cost(charts: Sequence[Chart], pens: Sequence[Sequence[Pen]], page: Page) -> None:
    points, pixels, ink = 0, 0.0, 0.0
    for chart, own_pens in zip(charts, pens, strict=True):
        marks = sum(len(pen.marked) for pen in own_pens) + (len(chart.spans.y) if chart.spans else 0)
        limits.check("markers and bars on a plot", marks, MAX_MARKS)
        points += sum(len(line.x) for line in chart.lines) + _POINTS_PER_MARK * marks
        height = page.height_points or page.axes_height(chart)
        page.check_size(height)
        if page.extension == "png":
            pixels += page.width_points * height * (page.dpi / POINTS_PER_INCH) ** 2
            ink += (own_ink := _ink(chart, own_pens, page, height))
            if own_ink > MAX_INK:
                raise LimitExceeded(
                    f"the lines of the plot {chart.name!r} are {own_ink:,.0f} pixels long, above the limit of "
                    f"{MAX_INK:,}; ask for a smaller size or `dpi`, for fewer lines, or for SVG or PDF"
                )
    limits.check("points in the plots of one call", points, MAX_POINTS)
    limits.check("pixels in the plots of one call", round(pixels), MAX_PIXELS)
    limits.check("pixels of line in the plots of one call", round(ink), MAX_CALL_INK)


def _ink(chart: Chart, pens: Sequence[Pen], page: Page, height: float) -> float:
    """The length of all strokes in pixels, in which a thick one counts several times."""
    scale = page.dpi / POINTS_PER_INCH

    def stroke(points: float, width: float) -> float:
        return points * scale * max(1, width * scale / _THIN_PIXELS)

    ink = 0.0
    for line, pen in zip(chart.lines, pens, strict=True):
        ink += (
            stroke(float(lengths(chart, line.x, line.y, page.width_points, height).sum()), pen.width)
            if line.joined
            else 0
        )
        ink += stroke(len(pen.marked) * pen.marker_size, pen.marker_size)
        ink += 0 if line.spread is None else stroke(len(line.spread) * height, pen.width)
    if spans := chart.spans:
        shares = np.abs(chart.x.shares(spans.end) - chart.x.shares(spans.start))
        ink += stroke(float(shares.sum()) * page.width_points, bar_width(chart, height))
    return ink


def lengths(chart: Chart, x: Floats, y: Floats, width: float, height: float) -> Floats:
    """From each point of a line to the next, on axes of this size. A gap has none."""
    return np.nan_to_num(np.hypot(np.diff(chart.x.shares(x)) * width, np.diff(chart.y.shares(y)) * height))


def bar_width(chart: Chart, axes_height: float) -> float:
    low, high = chart.y.ends
    return min(0.7 * axes_height / (high - low), 8)
