"""Tables of tracking results."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from scorewire.codec.sealed import decimals
from scorewire.codec.tracking_figures import LABELS, headlines
from scorewire.errors import InputError, nearest
from scorewire.results import Results, whole
from scorewire.tabular.comparison import interval_cells, interval_header
from scorewire.tabular.table import Cell, Table
from scorewire.tracking.result import TrackingResult, TrackingScores

Kind = Literal["summary", "sequences", "errors", "attributes", "worst", "rules", "frames"]

_ALWAYS_SHOWN = {"success_rate_50", "precision_at_20", "mean_overlap", "mean_center_error", "fps"}
_WORST_SHOWN = 10


class _Entry(NamedTuple):
    """One tracker under one protocol."""

    result: TrackingResult
    tracker: TrackingScores
    truth: str
    """A digest of what it was scored on, if that is known."""

    @property
    def score(self) -> float:
        return getattr(self.tracker, self.result.definition.success_figure) or 0


def tracking_table(results: Results, kind: Kind = "summary", figure: str | None = None) -> Table:
    """Return a table of the trackers in a result, a stored run, or a list or dict of them.

    Parameters
    ----------
    kind
        "summary" has a row for each tracker, and every figure: `select` shows those that are hidden. "sequences",
        "errors" and "attributes" have a column for each tracker. "worst" lists each tracker's ten worst sequences,
        "rules" counts the frames that each rule touched, and "frames" lists the values kept by `per_frame=True`.
    figure
        The figure in the tables of sequences, attributes and worst sequences. By default it is the ranking figure.

    Examples
    --------
    >>> import scorewire
    >>> from scorewire.tables import tracking_table
    >>> result = scorewire.connect().tracking(predicted=[[0, 0, 10, 5]], truth={"car": [[0, 0, 10, 10]]}, name="ours")
    >>> print(tracking_table(result, "sequences", "mean_center_error"))
    Centre error under plain, by sequence
    sequence  frames    ours
    --------  ------  ------
    car            1  2.5000
    (all)          1  2.5000
    """
    if kind not in get_args(Kind):
        raise InputError(f"a tracking table is one of {', '.join(get_args(Kind))}, not {kind!r}")
    if figure is not None and figure not in LABELS:
        raise InputError(f"there is no tracking figure {figure!r}{nearest(figure, LABELS)}")
    given: list[TrackingResult] = whole(results, "tracking")
    entries = [entry for result in given for part in result.protocols or [result] for entry in _entries(part)]
    if not entries:
        raise InputError("no frame has been scored yet")
    if kind == "summary":
        return _summary(entries)
    if kind == "rules":
        return _rules(entries)
    if not all(entry.tracker.sequences for entry in entries):
        raise InputError(f"a result on a sealed data set has only headline figures, and so no table of {kind}")
    if len({entry.result.protocol for entry in entries}) > 1:
        raise InputError(f"the {kind} table is for one protocol, not for several")
    if kind == "frames":
        return _frames(entries)
    if len(given) > 1 and len({entry.truth for entry in entries}) > 1:
        raise InputError(f"the {kind} table is for results on one truth, but these were scored on several")
    entries.sort(key=lambda entry: -entry.score)
    figure = "mean_center_error" if kind == "errors" else figure or entries[0].result.definition.success_figure
    if kind == "worst":
        return _worst(entries, figure)
    return _by_trackers(entries, "attributes" if kind == "attributes" else "sequences", figure)


def _entries(result: TrackingResult) -> list[_Entry]:
    truths = [summary.identity.truth for summary in result.summaries] or [""] * len(result.trackers)
    return [_Entry(result, tracker, truth) for tracker, truth in zip(result.trackers, truths, strict=False)]


def _summary(entries: list[_Entry]) -> Table:
    protocols = list(dict.fromkeys(entry.result.protocol for entry in entries))
    truths = list(dict.fromkeys(entry.truth for entry in entries if entry.result.protocol == protocols[0]))
    leading, is_mixed = entries[0].result, len(truths) > 1
    ranked = sorted(
        entries, key=lambda entry: (entry.result.protocol != protocols[0], entry.truth * is_mixed, -entry.score)
    )
    if len(protocols) > 1:  # each tracker's rows stay together
        order = list(dict.fromkeys(entry.tracker.name for entry in ranked))
        ranked = sorted(entries, key=lambda entry: order.index(entry.tracker.name))
    first, *others = dict.fromkeys([leading.definition.success_figure, *LABELS])
    shown = _ALWAYS_SHOWN.union(*(headlines(entry.result.definition) for entry in entries))
    if any(_has_gaps(entry.tracker) for entry in entries):
        shown.add("error_coverage")
    has_robustness_runs = any(entry.tracker.evaluation != "OPE" for entry in entries)
    interval = next((entry.tracker.interval for entry in entries if entry.tracker.interval), None)
    rows = [
        [
            tracker.name,
            result.protocol if len(protocols) > 1 else None,
            f"{result.benchmark} {truth[:8]}".strip() if is_mixed else None,
            tracker.evaluation if has_robustness_runs else None,
            tracker.sequence_count or None,
            tracker.frames or None,
            getattr(tracker, first),
            *interval_cells(tracker.interval),
            *(getattr(tracker, figure) for figure in others),
        ]
        for result, tracker, truth in ranked
    ]
    definitions = [f"Protocol {entry.result.protocol}: {entry.result.definition}" for entry in ranked]
    naming = ["tracker", "protocol", "truth", "runs", "sequences", "frames"]
    return Table(
        "Every protocol that applies" if len(protocols) > 1 else definitions[0],
        [*naming, LABELS[first], *interval_header(interval), *(LABELS[figure] for figure in others)],
        rows,
        definitions,
        optional=[LABELS[figure] for figure in others if figure not in shown],
        fields={header: figure for figure, header in LABELS.items()},
        decimals=decimals(entry.result for entry in entries),
    ).without_empty_columns()


def _has_gaps(scores: TrackingScores) -> bool:
    return scores.error_coverage is not None and scores.error_coverage < 1


def _by_trackers(entries: list[_Entry], field: str, figure: str) -> Table:
    """A mean error has its coverage beside it, for each tracker that lacks some boxes."""
    trackers = [entry.tracker for entry in entries]
    by_name = [{row.name: row for row in getattr(tracker, field)} for tracker in trackers]
    named = {name: row for own in by_name for name, row in own.items()}
    if not named:
        raise InputError(f"the truth has no {field}")
    counted = "frames" if field == "sequences" else "sequence_count"
    header = [field[:-1], "frames" if field == "sequences" else "sequences"]
    columns: list[Sequence[Cell]] = [
        [*named, "(all)"],
        [getattr(row, counted) for row in (*named.values(), trackers[0])],
    ]
    for tracker, own in zip(trackers, by_name, strict=True):
        scores = [*map(own.get, named), tracker]
        header.append(tracker.name)
        columns.append([getattr(row, figure, None) for row in scores])
        if figure == "mean_center_error" and _has_gaps(tracker):
            header.append(f"{tracker.name} coverage")
            columns.append([getattr(row, "error_coverage", None) for row in scores])
    return Table(
        f"{_caption(entries, figure)}, by {field[:-1]}", header, [list(row) for row in zip(*columns, strict=False)]
    )


def _worst(entries: list[_Entry], figure: str) -> Table:
    sign, is_error = (-1, True) if figure == "mean_center_error" else (1, False)
    scores = [
        {
            row.name: getattr(row, figure)
            for row in entry.tracker.sequences
            if getattr(row, figure) is not None and not (is_error and row.error_is_sparse)
        }
        for entry in entries
    ]
    rows: list[list[Cell]] = []
    for entry, own in zip(entries, scores, strict=True):
        for _, sequence in sorted((sign * score, name) for name, score in own.items())[:_WORST_SHOWN]:
            others = [
                (other.tracker.name, theirs[sequence])
                for other, theirs in zip(entries, scores, strict=True)
                if theirs is not own and sequence in theirs
            ]
            best = max(others, key=lambda other: sign * other[1]) if others else (None, None)
            rows.append([entry.tracker.name, sequence, own[sequence], *best])
    header = ["tracker", "sequence", LABELS[figure], "best other", "its score"]
    caption = f"{_caption(entries, figure)}, on each tracker's worst sequences"
    return Table(caption, header, rows, fields={LABELS[figure]: figure}).without_empty_columns()


def _rules(entries: list[_Entry]) -> Table:
    counts: dict[tuple[str, str], dict[str, int]] = {}
    for result, tracker, _ in entries:
        for count in tracker.rules:
            counts.setdefault((tracker.name, count.rule), {})[result.protocol] = count.frames
    protocols = list(dict.fromkeys(entry.result.protocol for entry in entries))
    rows: list[list[Cell]] = [[*key, *(counts[key].get(name, 0) for name in protocols)] for key in sorted(counts)]
    return Table("Frames that each rule touched", ["tracker", "rule", *protocols], rows)


def _frames(entries: list[_Entry]) -> Table:
    """A frame's number is that of its row of truth, from 1."""
    rows: list[list[Cell]] = []
    for entry in entries:
        for sequence in entry.tracker.sequences:
            for run in sequence.message.per_frame:
                values = zip(
                    run.overlap, run.center_error, run.norm_center_error or [None] * len(run.overlap), strict=False
                )
                rows += (
                    [
                        entry.tracker.name,
                        sequence.name,
                        run.run,
                        frame,
                        *(each if each == each else None for each in row),
                    ]
                    for frame, row in enumerate(values, run.start + 1)
                )
    if not rows:
        raise InputError("the table of frames needs a result that was scored with `per_frame=True`")
    header = ["tracker", "sequence", "run", "frame", "overlap", "center_error", "norm_center_error"]
    return Table(f"Frames under {entries[0].result.protocol}", header, rows).without_empty_columns()


def _caption(entries: list[_Entry], figure: str) -> str:
    label, result = LABELS[figure], entries[0].result
    return f"{label[0].upper()}{label[1:]}{result.benchmark and f' on {result.benchmark}'} under {result.protocol}"


table = tracking_table
