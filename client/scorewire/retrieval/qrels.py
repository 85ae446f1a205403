"""Qrels, runs and revisitop's lists in the forms that the wire carries."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from scorewire import values
from scorewire.errors import InputError

Judgement = tuple[str, str, int]
Ranked = tuple[list[str], list[float]]
"""One query's items and their scores."""

_INT32 = 2**31 - 1
_FORMS = "{query: {item: grade}}, {query: [relevant items]}, rows of (query, item, grade), or revisitop's gnd"


def is_gnd(qrels: Any) -> bool:
    if isinstance(qrels, Mapping):
        return "gnd" in qrels and is_gnd(qrels["gnd"])
    return isinstance(qrels, (list, tuple)) and bool(qrels) and isinstance(qrels[0], Mapping)


def judgements(qrels: Any) -> list[Judgement]:
    if isinstance(qrels, (str, bytes)) or not isinstance(qrels, Iterable):
        raise InputError(f"`qrels` must be {_FORMS}; scorewire.readers.read_retrieval reads a file")
    if isinstance(qrels, Mapping):
        rows = [(query, item, grade) for query, items in qrels.items() for item, grade in _graded(items)]
    else:
        rows = [tuple(_listed(row)) for row in _listed(qrels)]
    if not rows:
        raise InputError("`qrels` is empty")
    if any(len(row) != 3 for row in rows):
        raise InputError(f"`qrels` must be {_FORMS}")
    return [(_id(query), _id(item), _whole("a grade in `qrels`", grade, -_INT32)) for query, item, grade in rows]


def ranked_lists(run: Mapping[Any, Any]) -> list[Ranked]:
    if not run or not all(isinstance(row, Mapping) for row in run.values()):
        raise InputError("`scores` as a dict must be a run: {query: {item: score}}")
    rows = [(list(map(_id, row)), values.numbers("scores", list(row.values()))) for row in run.values()]
    if any(scores.ndim != 1 for _, scores in rows):
        raise InputError("a run in `scores` must have one number for each item")
    return [(items, scores.astype(float).tolist()) for items, scores in rows]


def gnd_lists(qrels: Any, names: Mapping[str, list[str]]) -> dict[str, list[list[int]]]:
    """`easy`, `hard` and `junk`. Where both the gnd and the call name the images, the names decide the rows."""
    whole = qrels if isinstance(qrels, Mapping) else {"gnd": qrels}
    entries = list(whole["gnd"])
    if not all(isinstance(entry, Mapping) and entry.keys() & {"easy", "hard", "ok"} for entry in entries):
        raise InputError("each entry of a gnd in `qrels` must have the lists easy, hard and junk, or ok and junk")
    if queries := _rows_by_stem(whole.get("qimlist"), names.get("query_names")):
        entries = [entry for _, entry in sorted(zip(queries, entries, strict=False), key=lambda pair: pair[0])]
    lists = {
        kind: rows_by_query(kind, [entry.get(kind, entry.get(older, ())) for entry in entries])
        for kind, older in (("easy", "ok"), ("hard", ""), ("junk", ""))
    }
    if moved := dict(enumerate(_rows_by_stem(whole.get("imlist"), names.get("gallery_names")))):
        return {kind: [[moved.get(row, row) for row in rows] for rows in each] for kind, each in lists.items()}
    return lists


def rows_by_query(name: str, lists: Any) -> list[list[int]]:
    if isinstance(lists, Mapping) or any(not isinstance(rows, Iterable) for rows in _listed(lists)):
        raise InputError(f"`{name}` must have one list of gallery rows for each query")
    return [[_whole(f"a gallery row in `{name}`", row, 0) for row in _listed(rows)] for rows in _listed(lists)]


def _graded(items: Any) -> Iterable[tuple[Any, Any]]:
    """One query's items and grades, from a dict, a pandas Series or a list of relevant items."""
    if hasattr(items, "items"):
        return list(items.items())
    listed = _listed(items)
    if len(listed) > 2 and all(item in (0, 1) for item in listed):
        raise InputError(
            "`qrels` has a mask of 0 and 1 for a query: list the relevant items, as numpy.flatnonzero does"
        )
    return [(item, 1) for item in listed]


def _rows_by_stem(listed: Any, names: list[str] | None) -> list[int]:
    """The row that each listed image has among the names; empty unless all are there."""
    if listed is None or names is None:
        return []
    rows = {PurePosixPath(name).stem: row for row, name in enumerate(names)}
    stems = [PurePosixPath(name).stem for name in listed]
    return [rows[stem] for stem in stems] if rows.keys() >= set(stems) else []


def _listed(value: Any) -> list[Any]:
    return values.listed(value.tolist() if hasattr(value, "tolist") else value)


def _id(value: Any) -> str:
    return value if isinstance(value, str) else str(_whole("an id that is not text", value, -(2**63), 2**64))


def _whole(name: str, value: Any, lowest: int, highest: int = _INT32) -> int:
    is_whole_float = hasattr(value, "is_integer") and value.is_integer()
    return values.whole(name, int(value) if is_whole_float else value, lowest, highest)
