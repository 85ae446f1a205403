"""Whether a matrix holds its items as rows or as columns. The sizes of the other inputs tell."""

from itertools import permutations

import numpy as np

from scorewire.errors import InputError
from scorewire.retrieval.files.shard import MATRICES, ONE_PER_ITEM, TRUTH, Inputs, Shard, side_and_content

_MOST_PADDING = 1024  # A distributed sampler repeats fewer rows than it has ranks.

Sizes = dict[str, range]
"""What an input says of the number of queries, of gallery items, or of columns that its two sides share."""


def shapes(shards: list[Shard]) -> dict[bool, tuple[int, ...]]:
    """The joined shape, by whether the shards are transposed, for each way in which they fit together."""
    can_turn = all(shard.array.ndim == 2 and not shard.item_names for shard in shards)
    found = {}
    for transposed in (False, True) if can_turn else (False,):
        parts = [shard.array.shape[:: -1 if transposed else 1] for shard in shards]
        if len({part[1:] for part in parts}) == 1:
            found[transposed] = (sum(part[0] for part in parts), *parts[0][1:])
    return found or {False: shards[0].array.shape}  # Joining them will say which shard does not fit.


def orient(inputs: Inputs, known: dict[str, int], items: str | None) -> dict[str, bool]:
    """Which inputs to transpose. Where sizes cannot agree, the server refuses the job and names them."""
    ways = {
        name: {transposed: _sizes(name, shape, inputs) for transposed, shape in shapes(shards).items()}
        for name, shards in inputs.items()
    }
    ways[""] = {False: {side: _count(side, rows, inputs) for side, rows in known.items()}}
    _narrow(ways)
    # A 1 x N vector is N items, unless the sizes say otherwise. Vectors come first, since they settle matrices.
    for name in sorted(inputs, key=lambda name: (not _is_vector(inputs[name][0]), not name.startswith("gallery"))):
        if len(ways[name]) > 1:
            turned = any(list(ways[other]) == [True] and not _is_vector(inputs[other][0]) for other in inputs)
            transposed = _choose(name, inputs[name][0], items, turned)
            ways[name] = {transposed: ways[name][transposed]}
            _narrow(ways)
    return {name: next(iter(ways[name])) for name in inputs}


def _sizes(name: str, shape: tuple[int, ...], inputs: Inputs) -> Sizes:
    side, content = side_and_content(name)
    width = shape[1] if len(shape) > 1 else 1
    rows = _count(side, shape[0], inputs) if content in TRUTH else range(shape[0], shape[0] + 1)
    if content in ONE_PER_ITEM:
        return {side: rows}
    return {side: rows, "gallery" if content in MATRICES else content: range(width, width + 1)}


def _count(side: str, rows: int, inputs: Inputs) -> range:
    """Outputs that come with ids may repeat a few of the rows that the truth has."""
    return range(rows, rows + 1 + (min(_MOST_PADDING, rows // 2) if f"{side}_ids" in inputs else 0))


def _narrow(ways: dict[str, dict[bool, Sizes]]) -> None:
    """Drop each way that fits no way of some other input."""
    for name, other in list(permutations(ways, 2)) * 3:  # Enough rounds for one size to reach every input.
        if len(ways[name]) > 1:
            theirs = ways[other].values()
            fitting = {way: own for way, own in ways[name].items() if any(_agree(own, one) for one in theirs)}
            ways[name] = fitting or ways[name]


def _agree(one: Sizes, other: Sizes) -> bool:
    return all(one[size].start in other[size] or other[size].start in one[size] for size in one.keys() & other.keys())


def _is_vector(shard: Shard) -> bool:
    return shard.array.ndim == 1 or 1 in shard.array.shape


def _choose(name: str, shard: Shard, items: str | None, others_are_transposed: bool) -> bool:
    content = side_and_content(name)[1]
    if _is_vector(shard):
        return shard.array.shape[0] == 1 and (content == "labels" or name == "gallery_codes")
    if items or shard.items == "columns":
        return (items or shard.items) == "columns"
    # Python's files hold one item a row unless their neighbours show otherwise. MATLAB has no such habit.
    if shard.items == "either" or others_are_transposed:
        rows, columns = shard.array.shape
        corner = shard.array[:256][:, :256]
        if rows != columns or not np.array_equal(corner, corner.T):
            raise InputError(
                f"{shard.file.path}: {'queries' if content in MATRICES else 'items'} may be the rows or the columns "
                f"of {rows} x {columns}; say which with `items='rows'` or `items='columns'`"
            )
    return False
