"""Draws a chart as an image file, with matplotlib's constrained layout. Lengths are in points."""

import gc
import io
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Chart
from scorewire_server.plots.images import marks
from scorewire_server.plots.images.axes import set_up_axes, set_up_radar
from scorewire_server.plots.images.fonts import families_for
from scorewire_server.plots.images.isolation import isolated_matplotlib
from scorewire_server.plots.images.legend import add_legend, wrap
from scorewire_server.plots.images.pens import Pen
from scorewire_server.plots.page import POINTS_PER_INCH, Page

_EDGES = 12  # both together
_BESIDE_AXES = 48  # the vertical axis's ticks and label, with the edges
_BELOW_AXES = 34
_SMALLEST_AXES = 36
_LARGE_PIXELS = 4_000_000
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 1}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def draw(chart: Chart, pens: Sequence[Pen], page: Page) -> bytes:
    texts = [chart.title, chart.legend_heading, *(line.label for line in chart.lines)]
    texts += [text for axis in (chart.x, chart.y) for text in (axis.label, *axis.ticks.values())]
    file = io.BytesIO()
    with isolated_matplotlib():
        matplotlib.rcParams["font.family"] = list(families_for("".join(texts)))
        figure = build_figure(chart, pens, page)
        dpi = page.dpi if page.extension == "png" else POINTS_PER_INCH
        try:
            figure.savefig(file, format=page.extension, dpi=dpi, **_SAVE_OPTIONS[page.extension])
        except UserWarning as warning:
            raise _too_small(chart, figure.bbox.width, figure.bbox.height) from warning
    is_large = figure.bbox.width * figure.bbox.height * (dpi / POINTS_PER_INCH) ** 2 > _LARGE_PIXELS
    del figure
    gc.collect(2 if is_large else 1)  # a figure's cycles would keep its pixels, and a call may draw hundreds
    return file.getvalue()


def build_figure(chart: Chart, pens: Sequence[Pen], page: Page) -> Figure:
    figure = Figure(dpi=POINTS_PER_INCH, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.add_subplot(polar=chart.radar)
    samples = [marks.sample(line, pen) for line, pen in zip(chart.lines, pens, strict=True)]
    legend_width, legend_height = _place_legend(figure, samples, chart.legend_heading, page)

    width = page.width_points - legend_width - _BESIDE_AXES
    title = figure.suptitle(chart.title, size=8) if chart.radar and chart.title else axes.set_title(chart.title)
    wrap(title, max(width, _SMALLEST_AXES))
    around = _BELOW_AXES + legend_height + (title.get_window_extent().height + 6 if chart.title else 0)
    page_height = page.height_points or round(page.axes_height(chart) + around)
    page.check_size(page_height)
    height = page_height - around
    if min(width, height) < _SMALLEST_AXES:
        raise _too_small(chart, page.width_points, page_height)
    figure.set_size_inches(page.width_points / POINTS_PER_INCH, page_height / POINTS_PER_INCH)
    if chart.radar:
        set_up_radar(axes, chart)
    else:
        set_up_axes(axes, chart, width, height)
    marks.add_all(axes, chart, pens, page, height)
    return figure


def _too_small(chart: Chart, width: float, height: float) -> InvalidInput:
    return InvalidInput(
        f"{width / POINTS_PER_INCH:.3g} x {height / POINTS_PER_INCH:.3g} inches is too small for the plot "
        f"{chart.name!r} with its labels and {len(chart.lines)} legend entries; ask for a larger size, or leave the "
        "height to follow the legend"
    )


def _place_legend(figure: Figure, samples: Sequence[Line2D], heading: str, page: Page) -> tuple[float, float]:
    """The width and height that the legend takes from the axes.

    It goes below them or, on a page of given height, beside them if that leaves more room for a box of 4:3.
    """
    if not samples:
        return 0, 0
    width, height = page.width_points, page.height_points
    below = add_legend(figure, samples, heading, width - _EDGES, beside=False)
    below_height = below.get_window_extent().height + _EDGES / 2
    if height:
        beside = add_legend(figure, samples, heading, (width - _EDGES) / 2, beside=True)
        box = beside.get_window_extent()

        def room(taken_width: float, taken_height: float) -> float:
            return min(height - _BELOW_AXES - taken_height, 0.75 * (width - _BESIDE_AXES - taken_width))

        if box.height + _EDGES <= height and room(box.width, 0) > room(0, below_height):
            below.remove()
            return box.width + _EDGES / 2, 0
        beside.remove()
    return 0, below_height
