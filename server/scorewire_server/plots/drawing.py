"""Draws a chart as an image file."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter
from matplotlib.transforms import Affine2D, Transform
from numpy.typing import ArrayLike

from scorewire_server.plots.chart import Chart, Line
from scorewire_server.plots.fonts import Font
from scorewire_server.plots.isolation import isolated_matplotlib
from scorewire_server.plots.layout import EDGE, TICK_ROOM, Layout, centred, lay_out
from scorewire_server.plots.legend import SAMPLE_LENGTH, TEXT_INDENT
from scorewire_server.plots.page import POINTS_PER_INCH, Page
from scorewire_server.plots.pens import Pen
from scorewire_server.plots.thinning import thinned

_MOST_MARKERS = 130  # the radii of a 128-bit code; more would merge into a thick line
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 1}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def draw(chart: Chart, pens: Mapping[str, Pen], page: Page) -> bytes:
    lines = [Line(line.name, *thinned(line.x, line.y, log_x=chart.x.log), line.score) for line in chart.lines]
    chart = replace(chart, lines=lines)
    with isolated_matplotlib():
        layout = lay_out(chart, page)
        page.check_size(layout.height)
        file = io.BytesIO()
        build_figure(chart, pens, page, layout).savefig(file, format=page.extension, **_SAVE_OPTIONS[page.extension])
    return file.getvalue()


def build_figure(chart: Chart, pens: Mapping[str, Pen], page: Page, layout: Layout) -> Figure:
    figure = Figure(figsize=(page.width_points / POINTS_PER_INCH, layout.height / POINTS_PER_INCH), dpi=page.dpi)
    axes = _add_axes(figure, chart, page, layout)
    for line in reversed(chart.lines):  # the best lies on top
        marked = _marked(line, every=chart.markers)
        marks = {"marker": "o", "markevery": marked, "markersize": 2.2 * pens[line.name].width} if marked else {}
        axes.add_line(_stroke(pens[line.name], line.x, line.y, clip_on=False, zorder=3, markeredgewidth=0, **marks))
    points = Affine2D().scale(1 / POINTS_PER_INCH) + figure.dpi_scale_trans
    _add_labels(figure, points, page, layout)
    _add_legend(figure, points, pens, layout)
    return figure


def _add_axes(figure: Figure, chart: Chart, page: Page, layout: Layout) -> Axes:
    box, width, height = layout.axes, page.width_points, layout.height
    axes = figure.add_axes((box.left / width, box.bottom / height, box.width / width, box.height / height))
    if chart.x.log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.tick_params(length=TICK_ROOM / 2, pad=TICK_ROOM / 2, width=0.6, labelsize=layout.small_font.size)
    axes.tick_params(which="minor", length=TICK_ROOM / 4, width=0.4)
    for axis, scale in ((axes.xaxis, layout.x), (axes.yaxis, layout.y)):
        axis.set_ticks(list(scale.ticks), list(scale.ticks.values()))
        axis.set_label_coords(0, 0)  # the labels are ours; placing matplotlib's empty ones would measure every tick
    axes.set_title("", y=1)  # likewise
    axes.set(xlim=(layout.x.low, layout.x.high), ylim=(layout.y.low, layout.y.high))
    return axes


def _marked(line: Line, *, every: bool) -> list[int]:
    """The points that get a dot: always those with no neighbour, which a stroke would not show."""
    shown = np.pad(~np.isnan(line.y), 1)
    alone = shown[1:-1] & ~shown[:-2] & ~shown[2:]
    return [int(i) for i in np.flatnonzero(shown[1:-1] if every and len(line.y) <= _MOST_MARKERS else alone)]


def _add_labels(figure: Figure, points: Transform, page: Page, layout: Layout) -> None:
    font, box = layout.font, layout.axes
    below_ticks = box.bottom - TICK_ROOM - layout.small_font.line_height
    for rows, top in ((layout.title, layout.height - EDGE), (layout.x_label, below_ticks)):
        x = centred(box, max(map(font.width, rows), default=0), page.width_points)
        for i, text in enumerate(rows):
            _write(figure, points, font, text, x, top - (i + 0.5) * font.line_height, ha="center")
    for i, text in enumerate(layout.y_label):
        x = EDGE + (i + 0.5) * font.line_height
        _write(figure, points, font, text, x, box.bottom + box.height / 2, ha="center", upright=True)


def _add_legend(figure: Figure, points: Transform, pens: Mapping[str, Pen], layout: Layout) -> None:
    left, top = layout.legend_corner
    for row in layout.legend.rows:
        x, y = left + row.x, top - row.y
        _write(figure, points, layout.small_font, row.text, x, y, ha="left")
        if row.sample:
            start = x - TEXT_INDENT
            figure.add_artist(_stroke(pens[row.sample], [start, start + SAMPLE_LENGTH], [y, y], transform=points))


def _write(
    figure: Figure, points: Transform, font: Font, text: str, x: float, y: float, *, ha: str, upright: bool = False
) -> None:
    """Writes a row of text by its middle. It is set on its baseline, so that rows align whatever their letters."""
    drop = 0.33 * font.size
    x, y, angle = (x + drop, y, 90) if upright else (x, y - drop, 0)
    figure.text(x, y, text, transform=points, font=font.properties, ha=ha, rotation=angle, rotation_mode="anchor")


def _stroke(pen: Pen, x: ArrayLike, y: ArrayLike, **options: Any) -> Line2D:
    return Line2D(x, y, color=pen.color, linewidth=pen.width, linestyle=pen.dash, **options)
