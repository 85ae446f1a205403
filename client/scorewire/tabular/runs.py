"""Tables of stored runs. They read messages, so that the command line and the web pages share them."""

from collections.abc import Iterable, Mapping
from typing import Any

from scorewire.codec.sealed import decimals
from scorewire.tabular.comparison import ranking_label
from scorewire.tabular.table import Cell, Estimate, Table


def runs_table(runs: Iterable[Any]) -> Table:
    """Return a row for each `Run` message and data set, with its last step there."""
    rows: list[list[Cell]] = [
        [run.author, run.name, run.step_count, *_cells(step), tags_text(step.summary.tags)]
        for run in runs
        for step in run.steps
    ]
    header = ["author", "run", "steps", *_HEADER, "tags"]
    return Table("Runs, each with its last step", header, rows).without_empty_columns()


def steps_table(run: Any) -> Table:
    """Return a row for each step of a `Run` message."""
    definitions = [step.definition for step in run.steps]
    differ = len(set(definitions)) > 1
    rows: list[list[Cell]] = [
        [*_cells(step), "by a rerun" if step.superseded else None, step.definition if differ else None]
        for step in run.steps
    ]
    header = [*_HEADER, "superseded", "measured as"]
    return Table(f"Steps of {run.author}/{run.name}", header, rows, definitions).without_empty_columns()


def ranking_table(ranking: Any) -> Table:
    """Return the runs of a `Ranking` message, best first, with the figures that their field usually reports."""
    steps = [run.steps[0] for run in ranking.runs]
    labels = {figure.name: figure.label for figure in steps[0].summary.figures if figure.headline}
    ranks: dict[float, int] = {}
    rows: list[list[Cell]] = []
    for place, (run, step) in enumerate(zip(ranking.runs, steps, strict=True), 1):
        found = {figure.name: _value(figure) for figure in step.summary.figures if figure.headline}
        rank = ranks.setdefault(step.score, place)
        rows.append([rank, run.author, run.name, step.step, *map(found.get, labels), step.time])
    digits = decimals([steps[0].summary])
    caption = f"{ranking_label(steps[0].summary)} on {ranking.coverage}; {ranking.definition}"
    return Table(caption, ["rank", "author", "run", "step", *labels.values(), "time"], rows, decimals=digits)


def figures_table(steps: Mapping[str, Any]) -> Table:
    """Return every figure of some `Step` messages, by name, side by side."""
    found = [_figures(step.summary) for step in steps.values()]
    labels = dict.fromkeys(label for own in found for label in own)
    caption = " / ".join(dict.fromkeys(f"{step.coverage}; {step.definition}" for step in steps.values()))
    return Table(caption, ["figure", *steps], [[label, *(own.get(label) for own in found)] for label in labels])


def tags_text(tags: Mapping[str, str]) -> str | None:
    return ", ".join(f"{key}={value}" for key, value in sorted(tags.items())) or None


_HEADER = ["step", "figure", "score", "data set", "time"]


def _value(figure: Any) -> Cell:
    return figure.value if figure.is_fraction or not figure.value.is_integer() else int(figure.value)


def _figures(summary: Any) -> dict[str, Cell]:
    """By label, each with its own digits, since one column holds fractions, counts and errors."""
    fraction = decimals([summary])
    return {
        each.label: Estimate(each.value, None, 1, fraction if each.is_fraction else 0 if each.value.is_integer() else 2)
        for each in summary.figures
    }


def _cells(step: Any) -> list[Cell]:
    score = Estimate(step.score, None, 1, decimals([step.summary])) if step.HasField("score") else None
    return [step.step, step.figure, score, step.dataset or None, step.time]
