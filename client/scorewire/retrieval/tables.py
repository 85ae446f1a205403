"""Tables of retrieval results."""

from __future__ import annotations

from scorewire.errors import InputError
from scorewire.results import Results, whole
from scorewire.tabular.comparison import interval_cells, interval_header
from scorewire.tabular.table import Table

_FIGURES = {
    "map_tie_aware": "tie-aware mAP",
    "precision_at_k": "P@k",
    "recall_at_k": "R@k",
    "ndcg": "NDCG",
    "acg": "ACG",
    "wap": "WAP",
}
_CURVES = {"ranks": ("pr_by_rank", "k"), "radius": ("pr_by_radius", "radius")}


def retrieval_table(results: Results, kind: str = "summary") -> Table:
    """ "summary" has a row for each method and cut-off; "ranks" and "radius" list the PR curves."""
    found = whole(results, "retrieval")
    caption = " / ".join(dict.fromkeys(str(result.definition) for result in found))
    if kind == "summary":
        header = ["method", "bits", "k", "mAP", *interval_header(found[0].map_interval), *_FIGURES.values(), "P@H<=2"]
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
            for result in found
            for cutoff in result.cutoffs
        ]
        return Table(caption, header, rows).without_empty_columns()
    if kind not in _CURVES:
        raise InputError(f"a retrieval table is summary, ranks or radius, not {kind!r}")
    field, axis = _CURVES[kind]
    rows = []
    for result in found:
        if (curve := getattr(result, field)) is None:
            raise InputError(f"the {kind} table needs {field}, which `curves=False` leaves out")
        points = zip(getattr(curve, axis).tolist(), curve.precision.tolist(), curve.recall.tolist())
        rows += [[result.name or None, *point] for point in points]
    return Table(caption, ["method", axis, "precision", "recall"], rows).without_empty_columns()


table = retrieval_table
