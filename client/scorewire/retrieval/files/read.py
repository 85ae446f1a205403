"""The arrays of a retrieval job, one row per item. Their sizes settle what no single file can."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from scorewire.errors import InputError
from scorewire.files.arrays import Spec, join, read_shards
from scorewire.files.item_text import Content, Shard
from scorewire.retrieval.files.pairing import pair_rows

_SIDES = ("query", "gallery")
_CONTENTS: tuple[Content, ...] = ("codes", "labels", "ids")
_MOST_PADDING = 1024  # A distributed sampler repeats fewer rows than it has ranks.


@dataclass
class RetrievalFiles:
    arrays: dict[str, Any]
    """By the name of the argument, one row per item."""
    notes: list[str]


def read_retrieval(
    *,
    query_codes: Spec | None = None,
    gallery_codes: Spec | None = None,
    query_labels: Spec | None = None,
    gallery_labels: Spec | None = None,
    query_ids: Spec | None = None,
    gallery_ids: Spec | None = None,
    query_names: Spec | None = None,
    gallery_names: Spec | None = None,
    query_embeddings: Spec | None = None,
    gallery_embeddings: Spec | None = None,
    query_cameras: Spec | None = None,
    gallery_cameras: Spec | None = None,
    scores: Spec | None = None,
    distances: Spec | None = None,
    qrels: Spec | None = None,
    items: Literal["rows", "columns"] | None = None,
    known_rows: tuple[int, int] | None = None,
) -> RetrievalFiles:
    """Read each input from a file, a `file:key`, a pattern of shards or a list of these.

    `items` says how matrices lie where their sizes cannot. `known_rows` gives the numbers of queries and gallery
    items, for when the labels are stored elsewhere.
    """
    if items not in (None, "rows", "columns"):
        raise InputError(f"--items is rows or columns, not {items!r}")
    specs = (query_codes, gallery_codes, query_labels, gallery_labels, query_ids, gallery_ids)
    inputs = {
        f"{side}_{content}": read_shards(spec, content)
        for (content, side), spec in zip(itertools.product(_CONTENTS, _SIDES), specs)
        if spec is not None
    }
    known = dict(zip(_SIDES, known_rows or ()))
    notes = [note for name in inputs for note in _settle_header(name, inputs, known)]
    for content in ("codes", "labels"):
        _align_columns([shard for name in inputs if name.endswith(content) for shard in inputs[name]])
    arrays = {}
    for name, transposed in _orient(inputs, known, items).items():
        array = join(inputs[name], transposed)
        if not name.endswith("codes") and array.shape[1:] == (1,):
            array = array[:, 0]
        elif transposed:
            notes.append(f"{inputs[name][0].file.path}: transposed to {len(array):,} rows of {name.replace('_', ' ')}.")
        arrays[name] = array
    notes += [note for side in _SIDES for note in pair_rows(side, inputs, arrays)]
    return RetrievalFiles(arrays, notes)


def _align_columns(shards: list[Shard]) -> None:
    """Where headers name the same columns in different orders, follow the first."""
    named = [shard for shard in shards if shard.column_names]
    for shard in named[1:]:
        order, own = named[0].column_names, shard.column_names
        if own != order and sorted(own) == sorted(set(order)):
            shard.array = shard.array[:, [own.index(name) for name in order]]


def _shapes(shards: list[Shard]) -> dict[bool, tuple[int, ...]]:
    """The joined shape, by whether the shards are transposed, for each way in which they fit together."""
    shapes = {}
    for transposed in (False, True) if all(shard.array.ndim == 2 for shard in shards) else (False,):
        parts = [shard.array.shape[:: -1 if transposed else 1] for shard in shards]
        if len({part[1:] for part in parts}) == 1:
            shapes[transposed] = (sum(part[0] for part in parts), *parts[0][1:])
    return shapes or {False: join(shards).shape}  # join says which shard does not fit.


def _settle_header(name: str, inputs: dict[str, list[Shard]], known: dict[str, int]) -> list[str]:
    """Drop first rows that may be headers, if that gives the number of items."""
    doubtful = [shard for shard in inputs[name] if shard.may_have_header]
    if not doubtful:
        return []
    side, content = name.split("_")
    counts = [
        shape[0]
        for other, shards in inputs.items()
        if other.startswith(side) and not any(shard.may_have_header for shard in shards)
        for shape in _shapes(shards).values()
    ] + ([known[side]] if side in known else [])
    rows = sum(len(shard.array) for shard in inputs[name])
    if next((count for count in counts if count in (rows, rows - len(doubtful))), rows) != rows:
        notes = [f"{shard.file.path}: took the first row for a header, as there is one too many." for shard in doubtful]
        for shard in doubtful:
            shard.array = shard.array[1:]
        return notes
    peers = [shard.array for other in _SIDES for shard in inputs.get(f"{other}_{content}", ())]
    for shard in doubtful:
        first = shard.array[0]
        if not counts and isinstance(first, str) and not any(first in peer[1:].tolist() for peer in peers):
            raise InputError(
                f"{shard.file.path}: {str(first)!r} in the first row may be a header or a class; "
                "start the file with the header 'label'"
            )
    return []


def _agreements(shapes: dict[str, tuple[int, ...]], known: dict[str, int]) -> list[bool]:
    """One entry for each pair of sizes that should be equal."""
    checks = []
    for side in _SIDES:
        rows = {content: shapes[f"{side}_{content}"][0] for content in _CONTENTS if f"{side}_{content}" in shapes}
        padding = _MOST_PADDING if "ids" in rows else 0
        if side in known:
            checks += [0 <= count - known[side] <= padding for count in rows.values()]
        if "codes" in rows and "labels" in rows:
            checks.append(0 <= rows["codes"] - rows["labels"] <= min(padding, rows["labels"] // 2))
        if "ids" in rows:
            checks += [shapes[f"{side}_ids"][1:] in ((), (1,)), rows["ids"] == rows.get("codes", rows["ids"])]
    for content in ("codes", "labels"):
        widths = [shapes[name][1:] or (1,) for name in shapes if name.endswith(content)]
        checks.append(len(set(widths)) < 2)
    return checks


def _orient(inputs: dict[str, list[Shard]], known: dict[str, int], items: str | None) -> dict[str, bool]:
    """Which inputs to transpose: of all the ways, the one in which most sizes agree."""
    shapes = {name: _shapes(shards) for name, shards in inputs.items()}
    matrices = [
        name for name in inputs if any(one.array.ndim == 2 and 1 not in one.array.shape for one in inputs[name])
    ]
    ways = [dict(zip(inputs, choice)) for choice in itertools.product(*shapes.values())]
    ways.sort(key=lambda way: (sum(way[name] != (items == "columns") for name in matrices), sum(way.values())))
    if items:  # Codes and labels may still lie differently, but the user's word holds for at least one.
        ways = [way for way in ways if any(way[name] == (items == "columns") for name in matrices)] or ways

    def checks(way: dict[str, bool]) -> list[bool]:
        return _agreements({name: shapes[name][way[name]] for name in way}, known)

    def score(way: dict[str, bool]) -> tuple[int, int]:
        # Other things equal, a 1 x N gallery is a vector of N items.
        return sum(checks(way)), sum(shapes[name][way[name]][0] > 1 for name in way if name.startswith("gallery"))

    best = max(ways, key=score)
    if items:
        return best if all(checks(best)) else max((w for w in ways if _alike(w, ways[0], matrices)), key=score)
    if not all(checks(best)):
        return best  # The server refuses it, naming the sizes.
    for rival in (way for way in ways if score(way) == score(best)):
        for name in (name for name in matrices if rival[name] != best[name]):
            # Python's files hold one item a row unless their neighbours show otherwise. MATLAB has no such habit.
            file = inputs[name][0].file
            in_doubt = file.suffix == ".mat" or any(best[matrix] for matrix in matrices)
            if in_doubt and not np.array_equal(join(inputs[name]), join(inputs[name], transposed=True)):
                size = " x ".join(map(str, inputs[name][0].array.shape))
                raise InputError(
                    f"{file.path}: items may be the rows or the columns of {size}; use --items rows|columns"
                )
    return best


def _alike(way: dict[str, bool], other: dict[str, bool], names: list[str]) -> bool:
    return all(way[name] == other[name] for name in names)
