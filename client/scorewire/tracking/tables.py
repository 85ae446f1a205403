"""Tables of tracking results."""

from __future__ import annotations

from typing import Any

from scorewire.errors import InputError
from scorewire.tabular.comparison import interval_cells, interval_header
from scorewire.tabular.table import Cell, Table
from scorewire.tracking.result import TrackingResult

_FIGURES = {
    "success_auc": "success AUC",
    "success_rate_50": "SR@0.5",
    "success_rate_75": "SR@0.75",
    "precision_at_20": "P@20",
    "precision_auc": "precision AUC",
    "norm_precision_at_20": "norm P@0.2",
    "norm_precision_auc": "norm AUC",
    "mean_overlap": "mean overlap",
    "mean_center_error": "centre error",
    "fps": "fps",
}
_ALWAYS_SHOWN = {"success_rate_50", "precision_at_20", "mean_overlap", "mean_center_error", "fps"}
_WORST_SHOWN = 10


def tracking_table(result: TrackingResult, kind: str = "summary") -> Table:
    """ "summary", "rules", "worst", or, by trackers, "sequences", "errors" and "attributes"."""
    if kind == "summary":
        return _summary(result)
    if kind == "rules":
        return _rules(result)
    if kind not in ("sequences", "errors", "attributes", "worst"):
        raise InputError(f"a tracking table is summary, sequences, errors, attributes, worst or rules, not {kind!r}")
    if result.protocols:
        raise InputError(f"the {kind} table is for one protocol, not for all")
    if kind == "worst":
        return _worst(result)
    figure = "mean_center_error" if kind == "errors" else result.definition.success_figure
    return _by_trackers(result, "attributes" if kind == "attributes" else "sequences", figure)


def _ranked(result: TrackingResult) -> list[Any]:
    return sorted(result.trackers, key=lambda tracker: -(getattr(tracker, result.definition.success_figure) or 0))


def _summary(result: TrackingResult) -> Table:
    parts = result.protocols or [result]
    shown = set(_ALWAYS_SHOWN)
    for definition in (part.definition for part in parts):
        shown |= {definition.success_figure, definition.precision_figure, definition.norm_precision_figure}
        shown |= {"success_rate_75"} if definition.pooled else set()
    first = parts[0].definition.success_figure
    figures = [figure for figure in _FIGURES if figure in shown - {first}]
    trackers = [(part, tracker) for part in parts for tracker in _ranked(part)]
    if result.protocols:
        order = [tracker.name for tracker in _ranked(parts[0])]
        trackers.sort(key=lambda pair: order.index(pair[1].name))
    robustness = any(tracker.evaluation != "OPE" for _, tracker in trackers)
    interval = trackers[0][1].interval if trackers else None
    header = ["tracker", "protocol", "runs", "sequences", "frames", _FIGURES[first], *interval_header(interval)]
    rows = [
        [
            tracker.name,
            part.protocol if result.protocols else None,
            tracker.evaluation if robustness else None,
            tracker.sequence_count,
            tracker.frames,
            getattr(tracker, first),
            *interval_cells(tracker.interval),
            *(getattr(tracker, figure) for figure in figures),
        ]
        for part, tracker in trackers
    ]
    definitions = [f"Protocol {part.protocol}: {part.definition}" for part, _ in trackers]
    caption = "Every protocol that applies" if result.protocols else f"Protocol {result.protocol}: {result.definition}"
    return Table(caption, [*header, *map(_FIGURES.__getitem__, figures)], rows, definitions).without_empty_columns()


def _by_trackers(result: TrackingResult, field: str, figure: str) -> Table:
    trackers = _ranked(result)
    scores = [{row.name: getattr(row, figure) for row in getattr(tracker, field)} for tracker in trackers]
    named = {row.name: row for tracker in trackers for row in getattr(tracker, field)}
    if not named:
        raise InputError(f"the truth has no {field}")
    counted = "frames" if field == "sequences" else "sequence_count"
    rows: list[list[Cell]] = [
        [name, getattr(row, counted), *(by_name.get(name) for by_name in scores)] for name, row in named.items()
    ]
    rows.append(["(all)", getattr(trackers[0], counted), *(getattr(tracker, figure) for tracker in trackers)])
    header = [field[:-1], "frames" if field == "sequences" else "sequences", *(tracker.name for tracker in trackers)]
    return Table(f"{_caption(result, figure)}, by {field[:-1]}", header, rows)


def _worst(result: TrackingResult) -> Table:
    figure = result.definition.success_figure
    scores = {
        tracker.name: {row.name: getattr(row, figure) for row in tracker.sequences if row.frames}
        for tracker in _ranked(result)
    }
    rows: list[list[Cell]] = []
    for name, own in scores.items():
        for sequence in sorted(own, key=own.__getitem__)[:_WORST_SHOWN]:
            others = [(row[sequence], other) for other, row in scores.items() if other != name and sequence in row]
            best_score, best = max(others, default=(None, None))
            rows.append([name, sequence, own[sequence], best, best_score])
    header = ["tracker", "sequence", _FIGURES[figure], "best other", "its score"]
    return Table(f"{_caption(result, figure)}, on each tracker's worst sequences", header, rows).without_empty_columns()


def _rules(result: TrackingResult) -> Table:
    parts = result.protocols or [result]
    counts: dict[tuple[str, str], dict[str, int]] = {}
    for part in parts:
        for tracker in part.trackers:
            for count in tracker.rules:
                counts.setdefault((tracker.name, count.rule), {})[part.protocol] = count.frames
    protocols = [part.protocol for part in parts]
    rows: list[list[Cell]] = [[*key, *(counts[key].get(name, 0) for name in protocols)] for key in sorted(counts)]
    return Table("Frames that each rule touched", ["tracker", "rule", *protocols], rows)


def _caption(result: TrackingResult, figure: str) -> str:
    return f"{_FIGURES[figure].capitalize().replace('auc', 'AUC')} under {result.protocol}"


table = tracking_table
