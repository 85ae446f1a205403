"""Plots of results: messages become plain charts, and charts become images. No metric is computed here."""

from collections.abc import Callable, Sequence

from scorewire.v1 import plots_pb2
from scorewire_server.plots.chart import Source
from scorewire_server.plots.drawing import draw
from scorewire_server.plots.names import file_stems
from scorewire_server.plots.page import page_of
from scorewire_server.plots.pens import choose_pens
from scorewire_server.plots.selection import select_charts

__all__ = ["render"]


def render(
    request: plots_pb2.PlotRequest, sources: Sequence[Source], check: Callable[[], None]
) -> plots_pb2.PlotResponse:
    """Draws what `request` asks for. `check` is called before each image, and raises to cancel the call."""
    page = page_of(request)
    pens = choose_pens([name for source in sources for name in source.names], request.styles)
    charts = select_charts(sources, request.kinds)
    response = plots_pb2.PlotResponse()
    for chart, stem in zip(charts, file_stems(chart.name for chart in charts), strict=True):
        check()
        data = draw(chart, pens, page)
        response.images.add(file_name=f"{stem}.{page.extension}", media_type=page.media_type, data=data)
    return response
