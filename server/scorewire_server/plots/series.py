"""Charts of a figure against the step or against a tag. They read only summaries, and so serve every kind."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorewire.v1 import plots_pb2
from scorewire.v1.common_pb2 import Figure, Summary
from scorewire.v1.store_pb2 import Run, Step
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Axis, Chart, Line, MissingData, Source
from scorewire_server.plots.comparability import differences, differing
from scorewire_server.plots.names import line_names, listing, printable, sentence
from scorewire_server.plots.values import ANY, checked

_MOST_GROUPS = 30
_MOST_LISTED = 60
_LOG_FROM_RATIO = 30  # of a tag's largest value to its smallest


class Entry(NamedTuple):
    """One result's place on a chart."""

    name: str
    x: float
    summary: Summary
    dataset: str = ""


def steps_source(runs: Sequence[Run], figures: Sequence[str]) -> Source:
    names = line_names(_run_names(runs), "run")

    def charts() -> Iterator[Chart]:
        entries = [
            Entry(name, step.step, _summary(step), step.dataset)
            for name, run in zip(names, runs, strict=True)
            for step in _current(run)
        ]
        return _charts(entries, figures, Chart("steps", Axis("Step", whole=True), Axis(""), (), markers=True))

    return Source(names, {plots_pb2.PLOT_KIND_STEPS: charts}, [plots_pb2.PLOT_KIND_STEPS])


def tag_source(summaries: Sequence[Summary], runs: Sequence[Run], request: plots_pb2.PlotRequest) -> Source:
    key = printable(request.against)
    entries = [Entry(summary.name, 0, summary) for summary in summaries]
    for name, run in zip(_run_names(runs), runs, strict=True):
        last = {}
        for step in _current(run):
            entry = Entry(name, 0, _summary(step), step.dataset)
            last[_group(entry), _pairs(entry.summary.identity.division), _settings(entry).get(key)] = entry
        entries += last.values()
    x, places = _tag_axis(key, [_setting(entry, key) for entry in entries])
    entries = [
        entry._replace(name=_line_name(entry, request.lines), x=place)
        for entry, place in zip(entries, places, strict=True)
    ]
    blank, kind = Chart(f"by_{key}", x, Axis(""), (), markers=True), plots_pb2.PLOT_KIND_BY_TAG
    return Source(
        [entry.name for entry in entries], {kind: lambda: _charts(entries, request.figures, blank, key)}, [kind]
    )


def _run_names(runs: Sequence[Run]) -> list[str]:
    several_authors = len({run.author for run in runs} - {""}) > 1
    return [f"{run.author}/{run.name}" if several_authors and run.author else run.name for run in runs]


def _current(run: Run) -> list[Step]:
    return sorted((step for step in run.steps if not step.superseded), key=lambda step: step.step)


def _summary(step: Step) -> Summary:
    if step.HasField("summary"):
        return step.summary
    figures = [Figure(name=step.figure, value=step.score)] * step.HasField("score")
    return Summary(identity={"truth": step.figure + step.definition}, ranked_by=step.figure, figures=figures)


def _settings(entry: Entry) -> dict[str, str]:
    return {**entry.summary.identity.rules, **entry.summary.identity.division, **entry.summary.tags}


def _setting(entry: Entry, key: str) -> str:
    settings = _settings(entry)
    if key not in settings:
        raise InvalidInput(
            f"{entry.name[:50] or 'a result'!r} has no tag {key[:50]!r}; it has {listing(sorted(settings))}"
        )
    return printable(settings[key])


def _line_name(entry: Entry, key: str) -> str:
    return (_setting(entry, key) if key else printable(entry.summary.tags.get("method", entry.name))) or "method"


def _tag_axis(key: str, values: Sequence[str]) -> tuple[Axis, list[float]]:
    """The axis, and each value's place on it. Values that are not all numbers stand in the order in which they came."""
    try:
        places = {value: float(value) for value in values}
    except ValueError:
        places = {}
    if not places or not all(abs(place) <= ANY[1] for place in places.values()):
        places = {value: float(number) for number, value in enumerate(dict.fromkeys(values))}
    low, high = min(places.values(), default=0), max(places.values(), default=0)
    ticks = {place: value for value, place in places.items()}
    axis = Axis(sentence(key), log=low > 1 / ANY[1] and high >= _LOG_FROM_RATIO * low, ticks=ticks)
    return axis, [places[value] for value in values]


def _pairs(settings: Mapping[str, str], without: str = "") -> tuple[tuple[str, str], ...]:
    return tuple(sorted(pair for pair in settings.items() if pair[0] != without))


def _group(entry: Entry, varied: str = "") -> tuple[object, ...]:
    identity = entry.summary.identity
    return entry.dataset, identity.kind, _pairs(identity.rules, varied), identity.truth, identity.scope


def _charts(entries: Sequence[Entry], figures: Sequence[str], blank: Chart, varied: str = "") -> Iterator[Chart]:
    """One chart for each figure and each group of entries that may be compared. They may differ in `varied`."""
    groups = defaultdict(list)
    for entry in entries:
        if entry.summary.figures:
            groups[_group(entry, varied)].append(entry)
    if not groups:
        raise MissingData("the results or steps have no figures")
    if len(groups) > _MOST_GROUPS:
        raise MissingData(
            f"the results were scored on {len(groups):,} different truths or rules, each of which needs its own "
            f"plot; the limit is {_MOST_GROUPS}"
        )
    limits.check("figures to plot", len(figures), limits.MAX_PLOT_IMAGES)
    for wanted in figures:
        if not any(_figure(entry.summary, wanted) for entry in entries):
            names = dict.fromkeys(each.name for group in groups.values() for each in group[0].summary.figures)
            known = ", ".join(printable(name) for name in list(names)[:_MOST_LISTED])
            raise InvalidInput(f"there is no figure {wanted[:50]!r} to plot; there are {known}")
    drawn = False
    for group, title in zip(groups.values(), _titles([group[0] for group in groups.values()]), strict=True):
        for wanted in dict.fromkeys(figures or [group[0].summary.ranked_by]):
            if chart := _chart(group, wanted, blank, varied):
                parts = [blank.name, title if len(groups) > 1 else "", wanted if figures else ""]
                yield replace(chart, name="_".join(filter(None, parts)), title=title)
                drawn = True
    if not drawn:
        raise MissingData("the results or steps lack the figure that ranks them")


def _titles(leaders: Sequence[Entry]) -> Iterator[str]:
    """Each group's data set, and what tells it from the other groups on that data set."""
    for leader in leaders:
        peers = [each for each in leaders if each.dataset == leader.dataset]
        found = differing([each.summary.identity.rules for each in peers])
        if len(set(map(tuple, found))) < len(peers):
            found = differences([each.summary for each in peers])
        words = found[peers.index(leader)]
        yield ", ".join(filter(None, [printable(leader.dataset), *(text for _, text in words)]))


def _figure(summary: Summary, wanted: str) -> Figure | None:
    spelt = wanted.casefold()
    return next((each for each in summary.figures if spelt in (each.name.casefold(), each.label.casefold())), None)


def _chart(entries: Sequence[Entry], wanted: str, blank: Chart, varied: str) -> Chart | None:
    """A line for each name and division. Values at one place, such as those of seeds, give their mean and spread."""
    values: dict[tuple[str, tuple[tuple[str, str], ...]], dict[float, list[float]]] = {}
    figures = []
    for entry in entries:
        if figure := _figure(entry.summary, wanted):
            places = values.setdefault((entry.name, _pairs(entry.summary.identity.division, varied)), {})
            places.setdefault(entry.x, []).append(figure.value)
            figures.append(figure)
    if not figures:
        return None
    limits.check("lines in a plot", len(values), limits.MAX_PLOT_LINES)
    sign, lines = -1 if figures[0].lower_is_better else 1, []
    for ((name, _), points), words in zip(values.items(), differing([dict(key[1]) for key in values]), strict=True):
        x = sorted(points)
        checked([value for each in points.values() for value in each], f"{wanted!r} of {name!r}", ANY)
        y = np.array([math.fsum(points[place]) / len(points[place]) for place in x])
        spread = np.array([np.std(points[place], ddof=1) if len(points[place]) > 1 else np.nan for place in x])
        merit = sign * float(y.mean() if varied else y[-1])
        line = Line(name, np.array(x, np.float64), y, merit=merit, detail=", ".join(text for _, text in words))
        lines.append(line if np.isnan(spread).all() else replace(line, spread=spread))
    label = sentence(figures[0].label) if len({figure.label for figure in figures}) == 1 else ""
    heading = "Mean ± standard deviation" if any(line.spread is not None for line in lines) else ""
    return replace(blank, y=Axis(printable(label or figures[0].name) or "Score"), lines=lines, legend_title=heading)
