"""Tables of multi-object results."""

from collections.abc import Sequence
from typing import Literal

from scorewire.codec.mot_figures import LABELS
from scorewire.codec.sealed import decimals
from scorewire.errors import InputError
from scorewire.mot.result import MotResult, MotScores
from scorewire.results import Results, whole
from scorewire.tabular.comparison import interval_cells, interval_header
from scorewire.tabular.table import Cell, Table

MotTable = Literal["summary", "sequences", "alphas", "switches"]
Trackers = Sequence[tuple[MotResult, MotScores]]

_USUAL = (
    *("hota", "det_a", "ass_a", "loc_a", "mota", "motp", "idf1"),
    *("id_switches", "fragmentations", "false_positives", "false_negatives", "mostly_tracked", "mostly_lost"),
)
_CURVES = ("hota", "det_a", "ass_a", "det_re", "det_pr", "ass_re", "ass_pr", "loc_a", "owta")
_COUNTS_BY_ALPHA = {"true_positives": "HOTA_TP", "false_negatives": "HOTA_FN", "false_positives": "HOTA_FP"}


def mot_table(results: Results, kind: MotTable = "summary") -> Table:
    """Return a table of multi-object results, with the best tracker first.

    Parameters
    ----------
    results : result, stored run, list or dict
    kind : {"summary", "sequences", "alphas", "switches"}
        A row for each tracker, for each of its sequences, for each threshold of HOTA, or for each identity switch.
        The first two show the usual figures, and `select` gives any other.

    Examples
    --------
    >>> import scorewire
    >>> from scorewire.tables import mot_table
    >>> truth = {"a": [[1, 1, 0, 0, 10, 10], [2, 1, 0, 0, 10, 10]]}
    >>> predicted = {"a": [[1, 7, 0, 0, 10, 10], [2, 8, 0, 0, 10, 10]]}
    >>> result = scorewire.connect().mot(predicted=predicted, truth=truth, protocol="mot17")
    >>> mot_table(result, "switches").rows
    [['tracker', 'a', 2, 1, 7, 8]]
    """
    builders = {"summary": _summary, "sequences": _sequences, "alphas": _alphas, "switches": _switches}
    if kind not in builders:
        raise InputError(f"a multi-object table is one of {', '.join(builders)}, not {kind!r}")
    trackers = [(result, tracker) for result in whole(results, "mot") for tracker in result.trackers]
    groups = list(dict.fromkeys(_standing(*pair) for pair in trackers))
    trackers.sort(key=lambda pair: (groups.index(_standing(*pair)), -(_ranking_figure(*pair) or 0)))
    if kind != "summary" and any(not tracker.sequences for _, tracker in trackers):
        raise InputError(f"there is no {kind} table, since a sealed data set gives only the headline figures")
    return builders[kind](trackers)


def _ranking_figure(result: MotResult, tracker: MotScores) -> float | None:
    return getattr(tracker, result.definition.ranked_by)


def _standing(result: MotResult, tracker: MotScores) -> tuple[str, str, str]:
    """The protocol, the part and the truth, which trackers must share to be ranked together."""
    if not result.summaries:
        return result.protocol, "", ""
    summary = result.summaries[tracker.name]
    return result.protocol, summary.coverage, (summary.identity.truth + summary.identity.scope)


def _figures(caption: str, header: list[str], rows: list[tuple[MotResult, list[Cell], MotScores]]) -> Table:
    """Each row has its first cells, and the scores whose figures follow them."""
    names = list(dict.fromkeys([*_USUAL, *LABELS]))
    interval = next((scores.interval for *_, scores in rows if scores.interval), None)
    cells = [
        [*first, *(getattr(scores, name) for name in names), *interval_cells(scores.interval)]
        for _, first, scores in rows
    ]
    ranked = LABELS[rows[0][0].definition.ranked_by] if rows else ""
    return Table(
        caption,
        [*header, *(LABELS[name] for name in names), *(f"{ranked} {end}" for end in interval_header(interval))],
        cells,
        [_definition(result) for result, *_ in rows],
        optional=[LABELS[name] for name in names if name not in _USUAL],
        fields={label: name for name, label in LABELS.items()},
        decimals=decimals(result for result, *_ in rows),
    ).without_empty_columns()


def _definition(result: MotResult) -> str:
    return f"Protocol {result.protocol}: {result.definition}"


def _protocols(trackers: Trackers) -> str:
    return " and ".join(dict.fromkeys(result.protocol for result, _ in trackers))


def _summary(trackers: Trackers) -> Table:
    standings = [_standing(*pair) for pair in trackers]
    is_mixed = len(set(standings)) > 1
    truths = list(dict.fromkeys(standing[2] for standing in standings))
    rows = []
    for (result, tracker), (protocol, coverage, truth) in zip(trackers, standings, strict=True):
        scored = f"{protocol}, {coverage}" + (f", truth {truths.index(truth) + 1}" if len(truths) > 1 else "")
        first: list[Cell] = [tracker.name, scored if is_mixed or "incomplete" in coverage else None]
        rows.append((result, [*first, len(tracker.sequences) or None], tracker))
    caption = "Only rows that were scored alike can be compared" if is_mixed else ""
    return _figures(caption or (_definition(rows[0][0]) if rows else ""), ["tracker", "scored", "sequences"], rows)


def _sequences(trackers: Trackers) -> Table:
    rows: list[tuple[MotResult, list[Cell], MotScores]] = []
    for result, tracker in trackers:
        name = tracker.name if len(trackers) > 1 else None
        rows += [(result, [name, sequence.name], sequence) for sequence in tracker.sequences]
        rows.append((result, [name, "(all)"], tracker))
    return _figures(f"By sequence, under {_protocols(trackers)}", ["tracker", "sequence"], rows)


def _alphas(trackers: Trackers) -> Table:
    headers = {**{name: LABELS[name] for name in _CURVES}, **_COUNTS_BY_ALPHA}
    rows: list[list[Cell]] = []
    for result, tracker in trackers:
        if tracker.by_alpha is None:
            raise InputError(f"the protocol {result.protocol} has no HOTA, so there is no table by alpha")
        columns = [getattr(tracker.by_alpha, name).tolist() for name in headers]
        rows += [
            [tracker.name, f"{alpha:.2f}", *row] for alpha, *row in zip(tracker.by_alpha.alpha, *columns, strict=False)
        ]
    fields = {header: name for name, header in headers.items()}
    return Table(f"HOTA by alpha, under {_protocols(trackers)}", ["tracker", "alpha", *fields], rows, fields=fields)


def _switches(trackers: Trackers) -> Table:
    rows: list[list[Cell]] = []
    for _, tracker in trackers:
        for sequence in tracker.sequences:
            if (switches := sequence.switches) is None:
                raise InputError("running scores list no switches: finish the stream first")
            columns = (switches.frame, switches.truth_id, switches.old_id, switches.new_id)
            rows += [
                [tracker.name, sequence.name, *row]
                for row in zip(*(column.tolist() for column in columns), strict=True)
            ]
    total = sum(tracker.id_switches for _, tracker in trackers)
    caption = f"Identity switches under {_protocols(trackers)}" + (
        f": {len(rows):,} of {total:,}" * (len(rows) < total)
    )
    return Table(caption, ["tracker", "sequence", "frame", "truth id", "old id", "new id"], rows)


table = mot_table
