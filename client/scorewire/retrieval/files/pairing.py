"""Which row of one file belongs to which row of another, where files name their items."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.codec.names import are_shuffled_rows, positions
from scorewire.errors import InputError
from scorewire.files.entries import some
from scorewire.files.text import NUMBER, PATH, kind_of
from scorewire.retrieval.files.shard import MATRICES, VECTORS, Inputs, ItemNames, Shard


@dataclass
class _Rows:
    """Arrays whose rows go together, and the columns that name those rows."""

    files: str
    arguments: list[str]
    columns: list[ItemNames]

    def take(self, rows: NDArray[Any], arrays: dict[str, Any], axis: int) -> None:
        for argument in self.arguments:
            arrays[argument] = np.take(arrays[argument], rows, axis if argument in MATRICES else 0)
        self.columns = [replace(one, cells=[one.cells[row] for row in rows.tolist()]) for one in self.columns]


def pair_rows(side: str, inputs: Inputs, arrays: dict[str, Any]) -> list[str]:
    """Bring one side's arrays into one order, and give the side its names. Returns notes."""
    axis = int(side == "gallery")
    outputs = _rows(inputs, [f"{side}_{content}" for content in VECTORS] + list(MATRICES), axis)
    truth, cameras = (_rows(inputs, [f"{side}_{content}"], axis) for content in ("labels", "cameras"))
    truth, cameras = (truth, cameras) if truth else (cameras, None)
    ids, names = f"{side}_ids", f"{side}_names"
    named = outputs or truth
    if names in arrays and named:
        cells = arrays[names].tolist()
        named.columns.insert(0, ItemNames("", kind_of(cells[0]), False, cells))
    groups = [rows for rows in (outputs, truth, cameras) if rows]
    for rows in groups:
        sizes = {arrays[one].shape[axis if one in MATRICES else 0] for one in rows.arguments}
        if any({len(column.cells)} != sizes for column in rows.columns):
            return []  # The service refuses unequal lengths.
    notes: list[str] = []
    if truth and cameras and len(arrays[truth.arguments[0]]) == len(arrays[cameras.arguments[0]]):
        if outputs and not truth.columns and _match(cameras, outputs, [], quiet=True) is not None:
            raise InputError(
                f"{cameras.files} and {outputs.files} list the items in different orders, and {truth.files} may follow "
                "either; name its items too"
            )
        places = _match(cameras, truth, notes, quiet=True)
        if places is not None:
            cameras.take(np.argsort(places), arrays, axis)
        truth.arguments += cameras.arguments
    if outputs and truth and (places := _match(outputs, truth, notes, quiet=ids in arrays)) is not None:
        # The labels' order is the one that several methods share. Ids come with the outputs, and overrule it.
        if ids in arrays or len(places) > len(truth.columns[0].cells):
            truth.take(places, arrays, axis)
            arrays.setdefault(ids, places)  # The service checks that repeated rows agree, and drops them.
        else:
            outputs.take(np.argsort(places), arrays, axis)
    count = arrays[named.arguments[0]].shape[axis if named.arguments[0] in MATRICES else 0] if named else 0
    columns = [one for rows in groups for one in rows.columns if not one.is_index and len(one.cells) == count]
    if columns:
        best = columns[0] if names in arrays else min(columns, key=lambda column: column.kind != PATH)
        arrays[names] = np.array(best.cells)
    if len(groups) == 1 and ids not in arrays:  # What it pairs up with is stored, and knows no table's row numbers.
        _refuse_shuffled(groups[0].files, [one for one in groups[0].columns if one.is_index and not columns])
    return notes


def in_the_order_of(forward: dict[str, Any], reverse: dict[str, Any], key: str) -> Any:
    """Both directions are scored under the forward rows' labels, so the reverse files must list the same items."""
    side = key.partition("_")[0]
    for name in (f"{side}_{content}" for content in ("ids", "names")):
        if name in forward and name in reverse:
            rows = positions(*(list(map(str, each[name].tolist())) for each in (forward, reverse)))
            if rows is not None and rows.min() >= 0:
                return reverse[key][rows]
    labels = f"{side}_labels"
    if labels in forward and labels in reverse and not np.array_equal(forward[labels], reverse[labels]):
        raise InputError(f"`reverse_{key}` has other labels than `{key}`: list the items of both in one order")
    return reverse[key]


def unmatchable_ids(arrays: dict[str, Any], stored: Sequence[str]) -> set[str]:
    """Ids that are no row numbers, against stored labels that name no item. Rows then pair up as they do inline."""
    if not stored or any(name.endswith(("ids", "names", "qrels")) for name in stored):
        return set()
    found = {key: set(arrays[key].tolist()) for key in arrays.keys() & {"query_ids", "gallery_ids"}}
    return {key for key, ids in found.items() if ids not in ({*range(len(ids))}, {*range(1, len(ids) + 1)})}


def _rows(inputs: Inputs, arguments: list[str], axis: int) -> _Rows | None:
    if not (given := [argument for argument in arguments if argument in inputs]):
        return None
    shards = inputs[given[0]]
    if given[0] in MATRICES and axis:  # A matrix that names its rows names the gallery in its header.
        header = list(shards[0].column_names) if shards[0].item_names else []
        is_named = header and header != list(map(str, range(len(header))))
        columns = [ItemNames("", kind_of(header[0]), False, header)] if is_named else []
    else:
        columns = _naming_columns(shards)
    return _Rows(some((shard.file.path for shard in shards), 2), given[:1], columns)


def _naming_columns(shards: list[Shard]) -> list[ItemNames]:
    """Each column that all the shards have, joined."""
    columns = []
    for first in shards[0].item_names:
        parts = [
            # From the end, since a first row may have turned out to be a header.
            next((one.cells[-len(shard.array) :] for one in shard.item_names if one.heading == first.heading), None)
            for shard in shards
        ]
        if all(parts):
            columns.append(replace(first, cells=[cell for part in parts for cell in part or ()]))
    return columns


def _match(own: _Rows, reference: _Rows, notes: list[str], quiet: bool) -> NDArray[Any] | None:
    """The row of `reference` for each row of `own`. None if they are in one order, or pair up by position."""
    files, alike = f"{own.files} and {reference.files}", []
    for names, known, must_agree in _comparable(own, reference):
        alike.append(names == known)
        if alike[-1] and len(set(names)) == len(names):
            return None
        if (places := positions(names, known)) is None:
            if must_agree and not alike[-1] and sorted(names) == sorted(known):
                raise InputError(f"{files} repeat names, on different rows; list each item once in each")
            continue
        is_in_place = places == np.arange(len(places))
        if places.min() >= 0 and np.bincount(places, minlength=len(known)).all():
            if is_in_place.all():
                return None
            notes.append(f"{files}: the rows were matched by name.")
            return places
        if must_agree and len(names) == len(known) and (places[~is_in_place] >= 0).any():
            raise InputError(f"{files} name some of the same items, on different rows; list each item once in each")
    if quiet or any(alike):  # The user has said which row is which, or repeated names agree.
        return None
    for rows in (own, reference):
        _refuse_shuffled(rows.files, rows.columns)
        if not alike and any(_is_out_of_order(column) for column in rows.columns):
            notes.append(f"{rows.files}: its ids are out of order and were ignored; rows pair up by position.")
    if alike:
        notes.append(f"{files} name their items differently, so their rows pair up by position.")
    return None


def _comparable(own: _Rows, reference: _Rows) -> Iterator[tuple[list[str], list[str], bool]]:
    """Like with like, the surest first: paths or one heading; two indexes; ids under different headings.

    The flag says that they are surely names of one kind, so that a partial match is a fault.
    """
    pairs = [
        (1 if one.is_index else 0 if one.kind == PATH or one.heading == other.heading else 2, one, other)
        for one, other in itertools.product(own.columns, reference.columns)
        if (one.kind, one.is_index) == (other.kind, other.is_index)
    ]
    for rank, one, other in sorted(pairs, key=lambda pair: pair[0]):
        yield one.cells, other.cells, rank == 0


def _refuse_shuffled(files: str, columns: list[ItemNames]) -> None:
    if any(column.kind == NUMBER and are_shuffled_rows(column.cells) for column in columns):
        raise InputError(
            f"{files}: its row numbers are shuffled, and the other files may follow either order; "
            "sort it by them, or remove that column"
        )


def _is_out_of_order(column: ItemNames) -> bool:
    ids = [int(cell) for cell in column.cells if cell.isdecimal() and len(cell) < 20] if column.kind == NUMBER else []
    return ids != sorted(ids)
