"""What is relevant to each query, and what is removed from its ranking, from a job's inputs under its rules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval.arrays import (
    LISTS,
    TEXT_BYTES,
    Arrays,
    Reserve,
    count,
    grouped,
    merged,
)
from scorewire_server.kinds.retrieval.limits import MAX_GRADE, MAX_SHARED_LABELS
from scorewire_server.kinds.retrieval.rules import Rules
from scorewire_server.kinds.retrieval.upload import SIDES
from scorewire_server.metrics.retrieval.arrays import Integers, Lists
from scorewire_server.metrics.retrieval.truth import LabelLists, Labels, Qrels, Removal, Truth

JUNK_ID = -1

_ROW_BYTES = 40  # what the checks and the digest need for one query or item


def judge(arrays: Arrays, rules: Rules, reserve: Reserve) -> Truth:
    """What is worth saying about it is added to the arrays' notes."""
    sizes = [arrays.size(side) for side in SIDES]
    reserve(_ROW_BYTES * sum(sizes))
    has_labels, has_gnd = any(f"{side}_labels" in arrays for side in SIDES), "easy" in arrays or "hard" in arrays
    if has_labels + has_gnd + ("qrels" in arrays) > 1:
        raise InvalidInput("give labels or `qrels`, not both: each says what is relevant")
    if rules.min_grade != 1 and "qrels" not in arrays:
        raise InvalidInput("`min_grade` is for graded `qrels`")
    if has_gnd != bool(rules.toolkit.relevant_lists):
        raise InvalidInput(
            "a gnd in `qrels` and a revisitop `protocol` need each other: the protocol (revisitop-easy, "
            "revisitop-medium or revisitop-hard) says which of its lists are relevant"
        )
    if rules.average == "class" and not _has_class_ids(arrays.values.get("query_labels")):
        raise InvalidInput("`average='class'` needs labels of one class a row")
    _check_lists(arrays, sizes)
    relevance: Labels | LabelLists | Qrels
    counted = None
    if "qrels" in arrays:
        relevance, counted = _from_qrels(arrays, rules.min_grade, reserve)
    elif has_gnd:
        relevant = merged([arrays[name] for name in rules.toolkit.relevant_lists])
        relevance = Qrels(relevant, np.ones(len(relevant.values), np.int32))
    else:
        relevance = _from_labels(arrays, rules)
    order = _falling_ids(arrays, reserve) if rules.ties == "id_descending" else None
    return Truth(sizes[0], sizes[1], relevance, _removal(arrays, rules), order, counted)


def _has_class_ids(labels: Any) -> bool:
    return isinstance(labels, np.ndarray) and labels.ndim == 1


def _from_labels(arrays: Arrays, rules: Rules) -> Labels | LabelLists:
    if "query_labels" not in arrays and "gallery_labels" not in arrays:
        raise InvalidInput("query_labels is missing or empty: give labels, `qrels` or a `dataset`")
    arrays.check_widths("labels")
    query, gallery = arrays["query_labels"], arrays["gallery_labels"]
    if _has_class_ids(query):
        return Labels(*_without_negative_classes(arrays, rules))
    if rules.graded:
        most = np.diff(query.starts) if isinstance(query, Lists) else np.bitwise_count(query).sum(axis=1)
        limits.check("labels of one query, with graded figures", int(most.max()), MAX_SHARED_LABELS)
    return LabelLists(query, gallery) if isinstance(query, Lists) else Labels(query, gallery)


def _without_negative_classes(arrays: Arrays, rules: Rules) -> list[NDArray[np.int32]]:
    """Afterwards a negative id means no label."""
    labels = {name: arrays[name] for name in ("query_labels", "gallery_labels")}
    has_junk = "junk_id" in rules.remove
    for name, ids in labels.items():
        if ids.min() >= -has_junk or rules.negative_labels == "unlabelled":
            continue
        if not rules.negative_labels:
            row = int((ids < -has_junk).argmax())
            raise InvalidInput(
                f"{name} has the class id {ids[row]} in row {row} (counting from 0): say what negative ids mean with "
                "`negative_labels='unlabelled'` or `negative_labels='class'`, or for re-ID name a `protocol`"
            )
        classes = np.unique(np.concatenate(list(labels.values())))
        numbered = (np.where(has_junk & (each == JUNK_ID), -1, classes.searchsorted(each)) for each in labels.values())
        return [each.astype(np.int32) for each in numbered]
    return list(labels.values())


def _from_qrels(arrays: Arrays, min_grade: int, reserve: Reserve) -> tuple[Qrels, NDArray[np.bool_] | None]:
    """Also which queries have a line, unless all do."""
    qrels, size, notes = arrays["qrels"], arrays.size("query"), arrays.notes
    limits.check("a grade in `qrels`", int(qrels.grades.max()), MAX_GRADE)
    reserve(TEXT_BYTES * (size + arrays.size("gallery") + len(qrels.grades)))
    queries, items = _rows_of(qrels.queries, "query", arrays), _rows_of(qrels.items, "gallery", arrays)
    lines: dict[tuple[str, str], int] = {}
    for line, pair in enumerate(zip(qrels.queries, qrels.items, strict=True)):
        if qrels.grades[lines.setdefault(pair, line)] != qrels.grades[line]:
            raise InvalidInput(f"`qrels` gives the item {pair[1][:50]!r} two grades for the query {pair[0][:50]!r}")
    if absent := {name for name, row in zip(qrels.queries, queries.tolist(), strict=True) if row < 0}:
        notes.append(f"`qrels` has {len(absent):,} queries that are not in the call, which are left out")
    kept = np.fromiter(lines.values(), np.int64)
    kept = kept[queries[kept] >= 0]
    queries, items, grades = queries[kept], items[kept], qrels.grades[kept]
    if unranked := np.count_nonzero((items < 0) & (grades >= min_grade)):
        notes.append(f"{unranked:,} relevant items in `qrels` are not in the gallery, and count as never found")
    judged = np.bincount(queries, minlength=size) > 0
    if not judged.all():
        notes.append(f"{np.count_nonzero(~judged):,} of {size:,} queries have no line in `qrels`, and are left out")
    relevance = Qrels(grouped(queries, items, size), grouped(queries, grades, size).values, min_grade)
    return relevance, None if judged.all() else judged


def _rows_of(named: list[str], side: str, arrays: Arrays) -> Integers:
    """The row that each name in qrels stands for, or -1."""
    numbers = list(map(str, range(arrays.size(side))))
    keys = arrays.keys(side, "ids", "names")
    rows = _rows_by_key(keys or numbers, side)
    found = np.array([rows.get(name, -1) for name in named])
    what = "queries" if side == "query" else "items"
    counts_from_one = keys == numbers and set(named) - rows.keys() == {str(len(numbers))} and "0" not in named
    if found.min() < 0 and (keys is None or counts_from_one):
        raise InvalidInput(
            f"`qrels` names {what} such as {named[found.argmin()][:50]!r}, which is no row number from 0: "
            f"give each row's id in `{side}_ids`"
        )
    if keys and found.max() < 0:
        raise InvalidInput(
            f"`qrels` match no id: it names {what} such as {named[0][:50]!r}, but `{side}_ids` or `{side}_names` "
            f"has such as {keys[0][:50]!r}"
        )
    return found


def _rows_by_key(keys: list[str], side: str) -> dict[str, int]:
    rows = {key: row for row, key in enumerate(keys)}
    if len(rows) < len(keys):
        raise InvalidInput(f"`{side}_names` repeats a name, so it cannot stand for ids: give `{side}_ids`")
    return rows


def _check_lists(arrays: Arrays, sizes: list[int]) -> None:
    for name in (name for name in LISTS if name in arrays):
        source = "`junk`" if "easy" not in arrays else "the gnd in `qrels`"
        if count(arrays[name]) != sizes[0]:
            raise InvalidInput(f"{source} has lists for {count(arrays[name])} queries, but there are {sizes[0]}")
        if (last := arrays[name].values.max(initial=0)) >= sizes[1]:
            raise InvalidInput(f"{source} lists the row {last} (counting from 0), but the gallery has {sizes[1]} rows")


def _removal(arrays: Arrays, rules: Rules) -> Removal:
    by_camera, by_junk_id = "same_camera" in rules.remove, "junk_id" in rules.remove
    cameras = [f"{side}_cameras" for side in SIDES if f"{side}_cameras" in arrays]
    if by_camera and len(cameras) < 2:
        raise InvalidInput(
            "removing items of the query's class and camera needs `query_cameras` and `gallery_cameras`; "
            "without cameras, `remove='junk_id'` keeps the rest of a re-ID protocol"
        )
    if cameras and not by_camera and "same_camera" not in rules.toolkit.rules.get("remove", ()):
        raise InvalidInput(
            "cameras need a re-ID `protocol`, since the toolkits differ: torchreid, fast-reid or market-matlab"
        )
    if (by_camera or by_junk_id) and not _has_class_ids(arrays.values.get("gallery_labels")):
        raise InvalidInput("removing items by camera or junk id needs labels of one class a row")
    lists = [arrays[name] for name in LISTS if name in arrays and name not in rules.toolkit.relevant_lists]
    return Removal(
        leave_one_out=rules.leave_one_out,
        cameras=(arrays["query_cameras"], arrays["gallery_cameras"]) if by_camera else None,
        junk=arrays["gallery_labels"] == JUNK_ID if by_junk_id else None,
        lists=merged(lists) if lists else None,
        equal_ids=_equal_ids(arrays) if "equal_id" in rules.remove else None,
    )


def _equal_ids(arrays: Arrays) -> Integers:
    queries, items = (arrays.keys(side, "ids", "names") for side in SIDES)
    if queries is None or items is None:
        raise InvalidInput("removing the item that has the query's id needs `query_ids` and `gallery_ids`")
    rows = _rows_by_key(items, "gallery")
    return np.array([rows.get(key, -1) for key in queries])


def _falling_ids(arrays: Arrays, reserve: Reserve) -> Integers:
    size = arrays.size("gallery")
    reserve(TEXT_BYTES * size)
    keys = arrays.keys("gallery", "ids", "names") or list(map(str, range(size)))
    return np.array(sorted(range(size), key=keys.__getitem__, reverse=True))  # as their UTF-8 bytes sort
