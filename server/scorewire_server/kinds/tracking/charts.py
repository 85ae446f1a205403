"""Groups tracking results by protocol, and finds what each group is to show: a benchmark or one sequence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from scorewire.v1 import plots_pb2
from scorewire.v1.common_pb2 import Summary
from scorewire.v1.tracking_pb2 import TrackingDefinition, TrackingResult, TrackingScores
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.tracking.ranked_charts import (
    ERROR,
    NORM_PRECISION,
    OVERLAP,
    PRECISION,
    SUCCESS,
    View,
    frame_charts,
    radar_chart,
    threshold_charts,
)
from scorewire_server.plots.chart import Builder, Chart, MissingData, Source
from scorewire_server.plots.names import line_names, listing, printable

_EVALUATIONS = ("OPE", "TRE", "SRE")
_FIGURES = [field.name for field in TrackingScores.DESCRIPTOR.fields if field.type == field.TYPE_DOUBLE]
_BY_ATTRIBUTE = (plots_pb2.PLOT_KIND_ATTRIBUTES, plots_pb2.PLOT_KIND_RADAR)


def sources(results: Sequence[TrackingResult], request: plots_pb2.PlotRequest) -> list[Source]:
    sequence = request.sequence
    protocols = [result.protocol for result in results]
    if len(set(protocols)) > 1:
        raise MissingData(f"tracking results on one plot must share a protocol; these have {listing(protocols)}")
    if protocols[0] != "all":
        return [_source(results, sequence, names_protocol=False)]
    groups: dict[str, list[TrackingResult]] = {}
    for result in results:
        if not result.protocols:
            raise InvalidInput("a tracking result under the protocol 'all' has an empty list of protocols")
        for part in result.protocols:
            groups.setdefault(part.protocol, []).append(part)
    limits.check("protocols to plot", len(groups), limits.MAX_PLOT_IMAGES)
    return [
        _among_others(_source(group, sequence, names_protocol=True), protocol) for protocol, group in groups.items()
    ]


def _among_others(source: Source, protocol: str) -> Source:
    overall = [kind for kind in source.default_kinds if kind not in _BY_ATTRIBUTE]
    return replace(source, default_kinds=overall, prefix=f"{protocol}_")


def _source(results: Sequence[TrackingResult], sequence: str, *, names_protocol: bool) -> Source:
    benchmark = _benchmark(results, names_protocol=names_protocol)
    name = printable(sequence) or _only_sequence(benchmark)
    view = _sequence(benchmark, name) if name else benchmark
    defaults = [plots_pb2.PLOT_KIND_SUCCESS, plots_pb2.PLOT_KIND_PRECISION]
    if name:
        defaults += [plots_pb2.PLOT_KIND_OVERLAP_BY_FRAME, plots_pb2.PLOT_KIND_ERROR_BY_FRAME]
    else:
        if view.definition.norm_precision_figure:
            defaults.append(plots_pb2.PLOT_KIND_NORM_PRECISION)
        defaults += _BY_ATTRIBUTE
    builders: dict[plots_pb2.PlotKind, Builder] = {
        plots_pb2.PLOT_KIND_SUCCESS: partial(threshold_charts, view, SUCCESS),
        plots_pb2.PLOT_KIND_PRECISION: partial(threshold_charts, view, PRECISION),
        plots_pb2.PLOT_KIND_NORM_PRECISION: partial(threshold_charts, view, NORM_PRECISION),
        plots_pb2.PLOT_KIND_OVERLAP_BY_FRAME: partial(frame_charts, view, OVERLAP),
        plots_pb2.PLOT_KIND_ERROR_BY_FRAME: partial(frame_charts, view, ERROR),
        plots_pb2.PLOT_KIND_ATTRIBUTES: partial(_attribute_charts, view if sequence else benchmark),
        plots_pb2.PLOT_KIND_RADAR: lambda: [radar_chart(benchmark, _attributes(view if sequence else benchmark))],
    }
    summaries = [summary for result in results for summary in _summaries(result)]
    known = {name: summary for name, summary in zip(view.scores, summaries, strict=True) if summary}
    return Source(list(view.scores), builders, defaults, summaries=known)


def _summaries(result: TrackingResult) -> Sequence[Summary | None]:
    """Each tracker's. Running scores and hand-written results have none."""
    return result.summaries if len(result.summaries) == len(result.trackers) else [None] * len(result.trackers)


def _benchmark(results: Sequence[TrackingResult], *, names_protocol: bool) -> View:
    protocol = printable(results[0].protocol) or "plain"
    trackers = [tracker for result in results for tracker in result.trackers]
    if not trackers:
        raise InvalidInput(f"the tracking results under {protocol!r} have no trackers to plot")
    names = line_names([tracker.name for tracker in trackers], "tracker")
    found = {tracker.evaluation or "OPE" for tracker in trackers}
    if unknown := sorted(found.difference(_EVALUATIONS)):
        raise InvalidInput(f"a tracker's evaluation is {listing(unknown)}; expected one of {listing(_EVALUATIONS)}")
    if len({_figures(result.definition) for result in results}) > 1:
        raise InvalidInput(f"the tracking results under {protocol!r} have definitions that name different figures")
    if len(found) > 1:
        names = [f"{name} ({tracker.evaluation or 'OPE'})" for name, tracker in zip(names, trackers, strict=True)]
    evaluation = "/".join(name for name in _EVALUATIONS if name in found)
    labels = {each.name: each.label for result in results for summary in result.summaries for each in summary.figures}
    benchmarks = list(dict.fromkeys(printable(result.benchmark) for result in results))
    setting = f"({protocol} protocol)"
    if all(benchmarks):
        setting = f"on {' and '.join(benchmarks)}" + (f" {setting}" if names_protocol else "")
    return View(dict(zip(names, trackers, strict=True)), protocol, evaluation, results[0].definition, labels, setting)


def _figures(definition: TrackingDefinition) -> tuple[str, ...]:
    figures = (
        definition.success_figure,
        *filter(None, (definition.precision_figure, definition.norm_precision_figure)),
    )
    if unknown := [figure for figure in figures if figure not in _FIGURES]:
        raise InvalidInput(
            f"the tracking definition names the figure {listing(unknown)}; expected one of {listing(_FIGURES)}"
        )
    return figures


def _only_sequence(benchmark: View) -> str:
    """The name of the one sequence that every tracker ran on, or nothing."""
    if any(len(tracker.sequences) != 1 for tracker in benchmark.scores.values()):
        return ""
    names = [printable(tracker.sequences[0].name) for tracker in benchmark.scores.values()]
    return names[0] if len({name.casefold() for name in names}) == 1 else ""


def _sequence(benchmark: View, name: str) -> View:
    scores = {tracker: _find(scores.sequences, name, tracker) for tracker, scores in benchmark.scores.items()}
    return replace(benchmark, scores=scores, subject=printable(next(iter(scores.values())).name))


def _find(sequences: Sequence[TrackingScores], name: str, tracker: str) -> TrackingScores:
    matches = [scores for scores in sequences if printable(scores.name).casefold() == name.casefold()]
    if not matches:
        known = listing(scores.name for scores in sequences)
        raise InvalidInput(f"tracker {tracker!r} has no sequence {name!r}; its sequences are {known}")
    return next((scores for scores in matches if scores.name == name), matches[0])


def _attributes(benchmark: View) -> dict[str, dict[str, TrackingScores]]:
    """The trackers' scores on each attribute for which all have a curve."""
    tables = {
        name: {scores.name: scores for scores in tracker.attributes if scores.success_curve.value}
        for name, tracker in benchmark.scores.items()
    }
    shared = [key for key in next(iter(tables.values())) if all(key in table for table in tables.values())]
    if not shared:
        raise MissingData(f"the trackers share no attribute in {benchmark.subject or 'these results'}")
    return {attribute: {name: table[attribute] for name, table in tables.items()} for attribute in shared}


def _attribute_charts(benchmark: View) -> Iterator[Chart]:
    for attribute, scores in _attributes(benchmark).items():
        counts = "/".join(map(str, sorted({part.sequence_count for part in scores.values()})))
        subject = f"{printable(attribute)}, {counts} sequence{'' if counts == '1' else 's'}"
        view = replace(benchmark, scores=scores, subject=subject, suffix=f"_{attribute.strip() or 'attribute'}")
        yield from threshold_charts(view, SUCCESS)
        if all(part.precision_curve.value for part in scores.values()):
            yield from threshold_charts(view, PRECISION)
