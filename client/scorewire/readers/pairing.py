"""Which row of labels belongs to which code, where text files name their items."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.readers.files import some
from scorewire.readers.item_text import Shard
from scorewire.readers.text import NUMBER


def pair_rows(side: str, inputs: dict[str, list[Shard]], arrays: dict[str, NDArray[Any]]) -> list[str]:
    """Put one side's labels in the order of its codes. Returns notes."""
    both = [inputs.get(f"{side}_{content}", []) for content in ("codes", "labels")]
    if all(shards and all(shard.item_names for shard in shards) for shards in both):
        codes, labels = map(_names, both)
        if codes == labels:
            return []
        rows = {name: row for row, name in enumerate(labels)}
        if len(rows) == len(labels) == len(codes) == len(arrays[f"{side}_labels"]) and rows.keys() == set(codes):
            arrays[f"{side}_labels"] = arrays[f"{side}_labels"][[rows[name] for name in codes]]
            return [f"{_paths(both[1])}: the rows were matched by name to those of {_paths(both[0])}."]
        if any(rows.get(name, row) != row for row, name in enumerate(codes)):
            raise InputError(
                f"{_paths(both[0])} and {_paths(both[1])} name some of the same items, on different rows; "
                "list each item once in each"
            )
    if f"{side}_ids" in inputs:  # The user has said which row is which.
        return []
    return [note for shards in both for shard in shards for note in _check_order(shard)]


def _names(shards: list[Shard]) -> list[str]:
    # From the end, since a first row may have turned out to be a header.
    return [name for one in shards if one.item_names for name in one.item_names.cells()[-len(one.array) :]]


def _paths(shards: list[Shard]) -> str:
    return some((shard.file.path for shard in shards), 2)


def _check_order(shard: Shard) -> list[str]:
    """With nothing to match them to, rows pair up by position."""
    if not shard.item_names or shard.item_names.kind != NUMBER:
        return []
    ids = [int(cell) for cell in shard.item_names.cells() if cell.isdecimal() and len(cell) < 20]
    if ids == sorted(ids):
        return []
    if min(ids) <= 1 and len(set(ids)) == len(ids) == max(ids) - min(ids) + 1:
        raise InputError(
            f"{shard.file.path}: its row numbers are shuffled, and the other files may follow either order; "
            "sort it by them, or remove that column"
        )
    return [f"{shard.file.path}: its ids are out of order and were ignored; rows pair up by position."]
