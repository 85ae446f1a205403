"""Which row of labels belongs to which code, where text files name their items."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import some
from scorewire.files.item_text import ItemNames, Shard
from scorewire.files.text import NUMBER, PATH


class _Columns(NamedTuple):
    """The names of the codes and of the labels."""

    codes: list[str]
    labels: list[str]
    must_agree: bool
    """They are surely names of one kind, so a partial match is a fault."""


def pair_rows(side: str, inputs: dict[str, list[Shard]], arrays: dict[str, NDArray[Any]]) -> list[str]:
    """Bring one side's codes and labels into one order. Returns notes."""
    codes, labels = (inputs.get(f"{side}_{content}", []) for content in ("codes", "labels"))
    has_ids, files = f"{side}_ids" in inputs, f"{_paths(codes)} and {_paths(labels)}"
    alike = []
    for columns in _comparable(codes, labels):
        size = len(columns.codes)
        if not size == len(columns.labels) == len(arrays[f"{side}_codes"]) == len(arrays[f"{side}_labels"]):
            return []  # The service refuses unequal lengths.
        rows = {name: row for row, name in enumerate(columns.codes)}
        alike.append(columns.codes == columns.labels)
        if len(rows) == size and rows.keys() == set(columns.labels):
            if alike[-1]:
                return []
            # The labels' order is the one that several methods share. Ids come with the codes, and overrule it.
            order = [rows[name] for name in columns.labels]
            if has_ids:
                arrays[f"{side}_labels"] = arrays[f"{side}_labels"][np.argsort(order)]
            else:
                arrays[f"{side}_codes"] = arrays[f"{side}_codes"][order]
            return [f"{files}: the rows were matched by name."]
        if columns.must_agree and _partly_match(columns):
            raise InputError(f"{files} name some of the same items, on different rows; list each item once in each")
    if has_ids or any(alike):  # The user has said which row is which, or repeated names agree.
        return []
    notes = [note for shard in codes + labels for note in _check_order(shard)]
    return [f"{files} name their items differently, so their rows pair up by position."] if alike else notes


def _comparable(codes: list[Shard], labels: list[Shard]) -> Iterator[_Columns]:
    """Like with like, the surest first: paths or one heading; two indexes; ids under different headings."""
    ranked = []
    for pair in itertools.product(_naming_columns(codes), _naming_columns(labels)):
        one, other = (parts[0][1] for parts in pair)
        if (one.kind, one.is_index) == (other.kind, other.is_index):
            ranked.append((1 if one.is_index else 0 if one.kind == PATH or one.heading == other.heading else 2, pair))
    for rank, (one_column, other_column) in sorted(ranked, key=lambda entry: entry[0]):
        yield _Columns(_names(one_column), _names(other_column), rank == 0)


def _naming_columns(shards: list[Shard]) -> list[list[tuple[Shard, ItemNames]]]:
    """Each column that all the shards have, in its parts."""
    by_key = [{(names.heading, names.kind): (shard, names) for names in shard.item_names} for shard in shards]
    keys = [key for key in by_key[0] if all(key in columns for columns in by_key)] if shards else []
    return [[columns[key] for columns in by_key] for key in keys]


def _names(parts: list[tuple[Shard, ItemNames]]) -> list[str]:
    # From the end, since a first row may have turned out to be a header.
    names = [name for shard, column in parts for name in column.cells()[-len(shard.array) :]]
    if parts[0][1].kind != PATH:
        return names
    # One file often has absolute paths and the other relative ones.
    paths = [name.replace("\\", "/") for name in names]
    shared = os.path.commonprefix(paths).rfind("/") + 1  # noqa: RUF071 (cut back to a whole folder)
    return [path[shared:] for path in paths]


def _partly_match(columns: _Columns) -> bool:
    codes, labels, _ = columns
    if all(map(_is_id, codes + labels)) and {int(a) - int(b) for a, b in zip(codes, labels)} in ({1}, {-1}):
        return False  # One counts from 0 and the other from 1.
    known = set(labels)
    return any(code != label and code in known for code, label in zip(codes, labels))


def _is_id(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 20


def _paths(shards: list[Shard]) -> str:
    return some((shard.file.path for shard in shards), 2)


def _check_order(shard: Shard) -> list[str]:
    """With nothing to match them to, rows pair up by position."""
    notes = []
    for column in shard.item_names:
        ids = [int(cell) for cell in column.cells() if _is_id(cell)] if column.kind == NUMBER else []
        if ids == sorted(ids):
            continue
        if min(ids) <= 1 and len(set(ids)) == len(ids) == max(ids) - min(ids) + 1:
            raise InputError(
                f"{shard.file.path}: its row numbers are shuffled, and the other files may follow either order; "
                "sort it by them, or remove that column"
            )
        notes = [f"{shard.file.path}: its ids are out of order and were ignored; rows pair up by position."]
    return notes
