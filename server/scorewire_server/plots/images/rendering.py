"""From the charts that results offer to the images that a request asks for."""

from collections.abc import Callable, Sequence

from scorewire.v1 import plots_pb2
from scorewire_server.plots.chart import Source
from scorewire_server.plots.choices import chosen
from scorewire_server.plots.images.cost import check_cost
from scorewire_server.plots.images.drawing import draw
from scorewire_server.plots.images.pens import choose_pens
from scorewire_server.plots.names import file_stems
from scorewire_server.plots.page import page_of
from scorewire_server.plots.selection import select_charts


def render(
    request: plots_pb2.PlotRequest, sources: Sequence[Source], check: Callable[[], None]
) -> plots_pb2.PlotResponse:
    """Draws what `request` asks for. `check` is called before each image, and raises to cancel the call."""
    page = page_of(request)
    charts = [chosen(chart, request) for chart in select_charts(sources, request.kinds)]
    pens = choose_pens(charts, [name for source in sources for name in source.names], request)
    check_cost(charts, pens, page)
    response = plots_pb2.PlotResponse()
    for chart, own_pens, stem in zip(charts, pens, file_stems(chart.name for chart in charts), strict=True):
        check()
        data = draw(chart, own_pens, page)
        response.images.add(file_name=f"{stem}.{page.extension}", media_type=page.media_type, data=data)
    return response
