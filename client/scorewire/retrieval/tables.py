"""Tables of retrieval results."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Literal

from scorewire.codec.sealed import decimals
from scorewire.errors import InputError
from scorewire.results import Results, Summary, whole
from scorewire.retrieval.result import RetrievalResult
from scorewire.tabular.comparison import interval_cells, interval_header
from scorewire.tabular.table import Table

Kind = Literal["summary", "cutoffs", "ranks", "radius", "classes", "top", "worst"]
_Row = dict[str, Any]

_AT_A_CUTOFF = {
    "tie-aware mAP": "map_tie_aware",
    "P@k": "precision_at_k",
    "recall@k": "recall_at_k",
    "hit rate@k": "hit_rate",
    "NDCG": "ndcg",
    "ACG": "acg",
    "WAP": "wap",
}
_OF_A_CLASS = {"MAP@R": "map_at_r", "R-precision": "r_precision", "MRR": "mrr", "mINP": "minp"}
_OF_THE_WHOLE = {**_OF_A_CLASS, "mean rank": "mean_rank", "median rank": "median_rank", "rsum": "rsum"}
_FIELDS = {"mAP": "map", "k": "top_k", "R@k": "recall_at_k", "MRR@k": "mrr_at_k", **_AT_A_CUTOFF, **_OF_THE_WHOLE}
_WORST = 10


def retrieval_table(results: Results, kind: Kind | str = "summary") -> Table:
    """Return a table of one or several retrieval results.

    | `kind` | One row for each |
    |---|---|
    | "summary" | Method, with its protocol's headline figures. Without a protocol it is "cutoffs" |
    | "cutoffs" | Method and cut-off |
    | "ranks", "radius" | Point of the curves by rank, or by Hamming radius |
    | "classes" | Class and cut-off, from `by_class=True` |
    | "top" | Query and one of its first items, from `show_top` |
    | "worst" | Of the ten queries with the lowest AP, from `show_top` |

    `select("all")` adds the columns that are hidden by default.

    >>> import scorewire
    >>> result = scorewire.connect().retrieval(scores=[[3, 2, 1]], query_labels=[7], gallery_labels=[0, 7, 7], top_k=2)
    >>> retrieval_table(result).select("hit_rate", "recall_at_k").rows
    [[2, 1.0, 0.5]]
    """
    given: list[RetrievalResult] = whole(results, "retrieval")
    found = [each for result in given for each in (result, result.reverse) if each]
    if kind == "summary" and all(result.definition.protocol for result in found):
        return _headlines(given)
    if kind not in _ROWS:
        raise InputError(f"a retrieval table is one of {', '.join(_ROWS)}, not {kind!r}")
    rows = [(result, row) for result in found for row in _ROWS[kind](result)]
    table = _table(found, rows, _FIELDS, _hidden(found))
    if _is_hashing(found):  # whose papers call recall R@k, and report no hit rate
        table = replace(table, header=[{"recall@k": "R@k"}.get(header, header) for header in table.header])
    return table


def _table(
    found: list[RetrievalResult], rows: list[tuple[RetrievalResult, _Row]], fields: dict[str, str], hidden: list[str]
) -> Table:
    named = [{"method": each.name or None, "direction": each.definition.direction or None, **row} for each, row in rows]
    header = list(dict.fromkeys(name for row in named for name in row))
    caption = " / ".join(
        dict.fromkeys(str(each.definition) for each in found if each.definition.direction != "reverse")
    )
    cells = [[row.get(name) for name in header] for row in named]
    table = Table(
        caption or str(found[0].definition), header, cells, optional=hidden, fields=fields, decimals=decimals(found)
    )
    return table.without_empty_columns()


def _is_hashing(found: list[RetrievalResult]) -> bool:
    return all(result.bits and not result.definition.protocol for result in found)


def _hidden(found: list[RetrievalResult]) -> list[str]:
    if _is_hashing(found):
        return ["hit rate@k", "hit rate", "MRR@k", "empty", *_OF_THE_WHOLE.keys() - {"rsum"}]
    says_nothing = all(len(result.cutoffs) == 1 and result.definition.whole_ranking for result in found)
    return ["tie-aware mAP", "MRR@k", "mean rank", *["P@k", "recall@k", "hit rate@k"] * says_nothing]


def _headlines(given: list[RetrievalResult]) -> Table:
    pairs: list[tuple[RetrievalResult, Summary]] = [
        (each, summary)
        for result in given
        for each, summary in zip((result, result.reverse), result.summaries, strict=False)
        if each
    ]
    figures = [figure for _, summary in pairs for figure in summary.figures]
    fields = {figure.label: figure.name for figure in reversed(figures)}
    rows = [
        (
            result,
            {
                "bits": result.bits or None,
                **{figure.label: figure.value for figure in summary.figures},
                **{
                    f"mAP {end}": value
                    for end, value in zip(
                        interval_header(result.map_interval), interval_cells(result.map_interval), strict=False
                    )
                },
            },
        )
        for result, summary in pairs
    ]
    hidden = fields.keys() - {figure.label for figure in figures if figure.headline}
    return _table([result for result, _ in pairs], rows, fields, list(hidden))


def _figures(source: Any, fields: dict[str, str]) -> _Row:
    return {header: getattr(source, field) for header, field in fields.items()}


def _cutoffs(result: RetrievalResult) -> Iterator[_Row]:
    for cutoff in result.cutoffs:
        is_first = cutoff is result.cutoffs[0]
        yield {
            "bits": result.bits or None,
            "k": cutoff.top_k,
            "mAP": result.map if is_first else cutoff.map,
            **dict(zip(interval_header(result.map_interval), interval_cells(cutoff.map_interval), strict=False)),
            **_figures(cutoff, {**_AT_A_CUTOFF, "MRR@k": "mrr"}),
            "P@H<=2": float(result.pr_by_radius.precision[min(2, result.bits)]) if result.pr_by_radius else None,
            **(_figures(result, _OF_THE_WHOLE) if is_first else {}),
        }


def _points(curve: Any, name: str, fields: dict[str, str]) -> Iterator[_Row]:
    if curve is None:
        raise InputError(
            f"this table needs {name}, which `curves=False` leaves out" + ", and only codes have" * ("radius" in name)
        )
    columns = {header: values.tolist() for header, values in _figures(curve, fields).items() if len(values)}
    return (dict(zip(columns, point, strict=True)) for point in zip(*columns.values(), strict=False))


def _ranks(result: RetrievalResult) -> Iterator[_Row]:
    fields = {"k": "k", "precision": "precision", "recall": "recall", "hit rate": "hit_rate"}
    return _points(result.pr_by_rank, "pr_by_rank", fields)


def _radii(result: RetrievalResult) -> Iterator[_Row]:
    fields = {"radius": "radius", "precision": "precision", "recall": "recall", "empty": "empty_share"}
    return _points(result.pr_by_radius, "pr_by_radius", fields)


def _classes(result: RetrievalResult) -> Iterator[_Row]:
    if not result.classes:
        raise InputError("the table of classes needs `by_class=True`")
    for each in result.classes:
        for cutoff in each.cutoffs:
            yield {
                "class": each.name,
                "k": cutoff.top_k,
                "queries": each.queries,
                "mAP": cutoff.map,
                **_figures(cutoff, {**_AT_A_CUTOFF, "MRR@k": "mrr"}),
                **(_figures(each, _OF_A_CLASS) if cutoff is each.cutoffs[0] else {}),
            }


def _top(result: RetrievalResult) -> Iterator[_Row]:
    measure = "distance" if result.definition.similarity in ("hamming", "l2", "distances") else "score"
    for query in _listed(result):
        scores = (query.scores.astype(int) if result.bits else query.scores).tolist()
        for rank, (item, score, is_relevant) in enumerate(zip(query.items, scores, query.relevant, strict=False), 1):
            yield {
                "query": query.query,
                "rank": rank,
                "item": item,
                measure: score,
                "relevant": "yes" if is_relevant else "no",
            }


def _worst(result: RetrievalResult) -> Iterator[_Row]:
    scored = [query for query in _listed(result) if query.ap is not None and query.relevant_items]
    for query in sorted(scored, key=lambda query: query.ap)[:_WORST]:
        rank = query.first_rank
        yield {
            "worst query": query.query,
            "AP": query.ap,
            "relevant items": query.relevant_items,
            "first hit": int(rank) if rank and rank.is_integer() else rank,
            "first item": next(iter(query.items), None),
        }


def _listed(result: RetrievalResult) -> list[Any]:
    if not result.top:
        raise InputError("this table needs each query's first items: ask for them with `show_top`")
    return result.top


_ROWS: dict[str, Callable[[RetrievalResult], Iterator[_Row]]] = {
    "summary": _cutoffs,
    "cutoffs": _cutoffs,
    "ranks": _ranks,
    "radius": _radii,
    "classes": _classes,
    "top": _top,
    "worst": _worst,
}
table = retrieval_table
