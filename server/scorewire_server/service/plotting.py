"""The call that draws results or runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from scorewire.codec import CodecError, plot_settings
from scorewire.codec.sealed import is_sealed
from scorewire.v1 import plots_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import MissingData, Source
from scorewire_server.plots.names import file_suffix
from scorewire_server.plots.series import steps_source, tag_source
from scorewire_server.service import kinds
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources

_STEPS, _BY_TAG = plots_pb2.PLOT_KIND_STEPS, plots_pb2.PLOT_KIND_BY_TAG


def plot(resources: Resources, request: plots_pb2.PlotRequest, call: Call) -> plots_pb2.PlotResponse:
    return render(request, call.check)


def render(request: plots_pb2.PlotRequest, check: Callable[[], None] = lambda: None) -> plots_pb2.PlotResponse:
    from scorewire_server.plots.images import rendering

    try:
        plot_settings.check(request)
    except CodecError as error:
        raise InvalidInput(str(error)) from error
    return rendering.render(request, sources_of(request), check)


def sources_of(request: plots_pb2.PlotRequest) -> list[Source]:
    carried = kinds.carried(request)
    if len(carried) > 1 or not (carried or request.runs):
        given = " and ".join(kind.name for kind in carried) or "none"
        raise InvalidInput(f"a plot takes runs, or results of one of {', '.join(kinds.NAMES)}; got {given}")
    results = getattr(request, carried[0].name) if carried else ()
    sequences = list(dict.fromkeys(filter(None, [request.sequence, *request.sequences])))
    if sequences and not results:
        raise InvalidInput("a sequence can be plotted only from tracking results, not from runs")
    asked = set(request.kinds) or ({_BY_TAG} if request.against else set())
    if request.figures and not (request.against or request.runs):
        raise InvalidInput("the figures to plot are those against a tag or the step: give `against`, or runs")

    sources = []
    if request.runs and (_STEPS in asked or not request.against):
        sources.append(steps_source(request.runs, request.figures))
    if request.against:
        if not all(result.summaries for result in results):
            raise InvalidInput("a plot against a tag needs the summaries of every result, which running scores lack")
        summaries = [summary for result in results for summary in result.summaries]
        sources.append(tag_source(summaries, request.runs, request))
    if results and (not asked or asked - {_STEPS, _BY_TAG} or not sources):
        try:
            sources += _curves(carried[0], results, sequences, request)
        except MissingData:
            if asked or sequences or not request.runs:
                raise
    return sources


def _curves(
    kind: kinds.Kind, results: Sequence[Any], sequences: Sequence[str], request: plots_pb2.PlotRequest
) -> list[Source]:
    limits.check("sequences to plot", len(sequences), limits.MAX_PLOT_IMAGES)
    if any(map(is_sealed, results)):
        raise MissingData("a result on a sealed data set has only headline figures, and so no curves to plot")
    return [
        replace(source, suffix=file_suffix(sequence) if sequence else "")
        for sequence in sequences or [""]
        for source in kind.charts.sources(results, plots_pb2.PlotRequest(kinds=request.kinds, sequence=sequence))
    ]
