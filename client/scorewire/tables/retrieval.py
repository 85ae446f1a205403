"""Tables of retrieval results."""

from __future__ import annotations

from collections.abc import Sequence

from scorewire.errors import InputError
from scorewire.results import RetrievalResult
from scorewire.tables.comparison import interval_cells, interval_header
from scorewire.tables.table import Table

_FIGURES = {
    "map_tie_aware": "tie-aware mAP",
    "precision_at_k": "P@k",
    "recall_at_k": "R@k",
    "ndcg": "NDCG",
    "acg": "ACG",
    "wap": "WAP",
}
_CURVES = {"ranks": ("pr_by_rank", "k"), "radius": ("pr_by_radius", "radius")}


def retrieval_table(results: RetrievalResult | Sequence[RetrievalResult], kind: str = "summary") -> Table:
    """ "summary" has a row for each method and cut-off; "ranks" and "radius" list the PR curves."""
    results = [results] if isinstance(results, RetrievalResult) else results
    caption = " / ".join(dict.fromkeys(str(result.definition) for result in results))
    if kind == "summary":
        header = ["method", "bits", "k", "mAP", *interval_header(results[0].map_interval), *_FIGURES.values(), "P@H<=2"]
        rows = [
            [
                result.name or None,
                result.bits,
                cutoff.top_k,
                cutoff.map,
                *interval_cells(cutoff.map_interval),
                *(getattr(cutoff, figure) for figure in _FIGURES),
                float(result.pr_by_radius.precision[min(2, result.bits)]) if result.pr_by_radius else None,
            ]
            for result in results
            for cutoff in result.cutoffs
        ]
        return Table(caption, header, rows).without_empty_columns()
    if kind not in _CURVES:
        raise InputError(f"a retrieval table is summary, ranks or radius, not {kind!r}")
    field, axis = _CURVES[kind]
    rows = []
    for result in results:
        if (curve := getattr(result, field)) is None:
            raise InputError(f"the {kind} table needs {field}, which --no-curves leaves out")
        points = zip(getattr(curve, axis).tolist(), curve.precision.tolist(), curve.recall.tolist())
        rows += [[result.name or None, *point] for point in points]
    return Table(caption, ["method", axis, "precision", "recall"], rows).without_empty_columns()
