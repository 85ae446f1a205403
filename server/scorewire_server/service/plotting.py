"""The call that draws results or runs."""

from collections.abc import Callable

from scorewire.v1 import plots_pb2
from scorewire_server import plots
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Source
from scorewire_server.plots.runs import runs_source
from scorewire_server.service import kinds
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources


def plot(resources: Resources, request: plots_pb2.PlotRequest, call: Call) -> plots_pb2.PlotResponse:
    return render(request, call.check)


def render(request: plots_pb2.PlotRequest, check: Callable[[], None] = lambda: None) -> plots_pb2.PlotResponse:
    return plots.render(request, sources_of(request), check)


def sources_of(request: plots_pb2.PlotRequest) -> list[Source]:
    carried = kinds.carried(request)
    given = [kind.name for kind in carried] + ["runs"] * bool(request.runs)
    if len(given) != 1:
        raise InvalidInput(
            f"a plot takes one of {', '.join(kinds.NAMES)} and runs; got {' and '.join(given) or 'none'}"
        )
    if carried:
        return carried[0].charts.sources(getattr(request, carried[0].name), request)
    if request.sequence:
        raise InvalidInput("a sequence can be plotted only from tracking results, not from runs")
    return [runs_source(request.runs)]
