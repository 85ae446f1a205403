"""Charts of retrieval results."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scorewire.v1 import plots_pb2
from scorewire.v1.retrieval_pb2 import RetrievalResult
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Axis, Chart, Floats, Line, MissingData, Source
from scorewire_server.plots.names import line_names
from scorewire_server.plots.values import RANK, SHARE, checked, curve, score_text

_Points = Callable[[RetrievalResult, str], tuple[Floats, Floats]]


def _pr_by_rank(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    return curve(result.pr_by_rank.recall, result.pr_by_rank.precision, f"pr_by_rank of {name!r}", SHARE)


def _pr_by_radius(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    return curve(result.pr_by_radius.recall, result.pr_by_radius.precision, f"pr_by_radius of {name!r}", SHARE)


def _precision_at_k(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    return curve(result.pr_by_rank.k, result.pr_by_rank.precision, f"pr_by_rank of {name!r}", RANK)


def _distances(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    """Relevant pairs above the axis and irrelevant ones below, so that a method needs only one pen."""
    halves = [
        np.append(sign * checked(shares, f"distances of {name!r}", SHARE), np.nan)
        for sign, shares in ((1, result.distances.relevant), (-1, result.distances.irrelevant))
        if shares
    ]
    if not halves:
        raise MissingData(f"{name!r} has no distances")
    distances = [np.minimum(np.arange(len(half), dtype=np.float64), len(half) - 2) for half in halves]
    return np.concatenate(distances), np.concatenate(halves)


_RECALL, _PRECISION = Axis("Recall", 0), Axis("Precision", 0, 1)
_PAIRS = Axis("Share of pairs\n← irrelevant | relevant →  ", mirrored=True)
_PLOTS: dict[plots_pb2.PlotKind, tuple[_Points, Chart]] = {
    plots_pb2.PLOT_KIND_PR_BY_RANK: (
        _pr_by_rank,
        Chart("pr_by_rank", _RECALL, _PRECISION, (), "Precision and recall by rank"),
    ),
    plots_pb2.PLOT_KIND_PR_BY_RADIUS: (
        _pr_by_radius,
        Chart("pr_by_radius", _RECALL, _PRECISION, (), "Precision and recall by Hamming radius", markers=True),
    ),
    plots_pb2.PLOT_KIND_PRECISION_AT_K: (
        _precision_at_k,
        Chart("precision_at_k", Axis("Items retrieved, k", log=True), _PRECISION, (), "Precision at k"),
    ),
    plots_pb2.PLOT_KIND_DISTANCES: (
        _distances,
        Chart("distances", Axis("Hamming distance", 0, whole=True), _PAIRS, (), "Distances of query-item pairs"),
    ),
}


def sources(results: Sequence[RetrievalResult], request: plots_pb2.PlotRequest) -> list[Source]:
    if request.sequence:
        raise InvalidInput("a sequence can be plotted only from tracking results, not from retrieval")
    names = line_names([result.name for result in results], "method")
    methods = dict(zip(names, results, strict=True))
    return [Source(names, {kind: partial(_charts, methods, *plot) for kind, plot in _PLOTS.items()}, list(_PLOTS))]


def _charts(methods: dict[str, RetrievalResult], points: _Points, blank: Chart) -> list[Chart]:
    figures = {name: _figure(result) for name, result in methods.items() if result.HasField("map")}
    shared = len(set(figures.values())) == 1
    lines = []
    for name, result in methods.items():
        score = score_text(result.map, f"map of {name!r}") if name in figures else ""
        lines.append(Line(name, *points(result, name), f"{figures[name]} {score}" if score and not shared else score))
    return [replace(blank, lines=lines, legend_title=f"Method [{min(figures.values())}]" if shared else "")]


def _figure(result: RetrievalResult) -> str:
    return f"mAP@{result.definition.top_k}" if result.definition.top_k else "mAP"
