"""Which charts a request asks for."""

from collections.abc import Sequence
from dataclasses import replace

from scorewire.v1.plots_pb2 import PlotKind
from scorewire_server import limits
from scorewire_server.errors import InvalidInput, LimitExceeded
from scorewire_server.plots.chart import Chart, MissingData, Source
from scorewire_server.plots.comparability import marked


def select_charts(sources: Sequence[Source], kinds: Sequence[PlotKind]) -> list[Chart]:
    """The charts of the kinds asked for, each of which some source must have; with none, all that the data allow."""
    asked = list(dict.fromkeys(kinds))
    offered = dict.fromkeys(kind for source in sources for kind in source.builders)
    for kind in asked:
        if kind not in offered:
            expected = ", ".join(map(_kind_name, offered))
            raise InvalidInput(f"plot kind {_kind_name(kind)} does not apply to these results; expected {expected}")
    charts: list[Chart] = []
    drawn: set[PlotKind] = set()
    reasons: dict[PlotKind, MissingData] = {}
    for source in sources:
        for kind in filter(source.builders.__contains__, asked or source.default_kinds):
            try:
                for chart in source.builders[kind]():
                    _check_room(charts)
                    named = replace(chart, name=source.prefix + chart.name + source.suffix)
                    charts.append(marked(named, source.summaries))
                    drawn.add(kind)
            except MissingData as reason:
                reasons.setdefault(kind, reason)
    for kind, cause in reasons.items():
        if not charts or (asked and kind not in drawn):
            raise InvalidInput(f"cannot draw {_kind_name(kind) if asked else 'any plot'}: {cause}")
    return charts


def _check_room(charts: Sequence[Chart]) -> None:
    if len(charts) == limits.MAX_PLOT_IMAGES:
        raise LimitExceeded(f"the call would draw more than {limits.MAX_PLOT_IMAGES} images; ask for fewer kinds")


def _kind_name(kind: PlotKind) -> str:
    return PlotKind.Name(kind).removeprefix("PLOT_KIND_").lower() if kind in PlotKind.values() else str(kind)
