"""Rows and columns that would pass for values, and that only a look at the whole job gives away."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.retrieval.files.orientation import shapes
from scorewire.retrieval.files.shard import MATRICES, SIDES, Content, Inputs, Shard, side_and_content

_SAMPLED_ROWS = 256
_FEWEST_ROWS = 6  # In fewer rows, a column may stand out by chance.
_FEWEST_COLUMNS = 5
_MOST_STRAYS = 3


def settle_header(name: str, inputs: Inputs, known: dict[str, int]) -> None:
    """Drop first rows that may be headers, if that gives the number of items."""
    doubtful = [shard for shard in inputs[name] if shard.may_have_header]
    if not doubtful:
        return
    side, content = side_and_content(name)
    counts = [
        shape[0]
        for other, shards in inputs.items()
        if (other.startswith(side) or other in MATRICES) and not any(shard.may_have_header for shard in shards)
        for shape in shapes(shards).values()
    ] + ([known[side]] if side in known else [])
    rows = sum(len(shard.array) for shard in inputs[name])
    if next((count for count in counts if count in (rows, rows - len(doubtful))), rows) != rows:
        for shard in doubtful:
            shard.array = shard.array[1:]
            shard.notes.append(f"{shard.file.path}: took the first row for a header, as there is one too many.")
        return
    peers = [shard.array for other in SIDES for shard in inputs.get(f"{other}_{content}", ())]
    for shard in doubtful if content == "labels" and not counts else ():
        first = shard.array[0]
        if isinstance(first, str) and not any(first in peer[1:].tolist() for peer in peers):
            raise InputError(
                f"{shard.file.path}: {str(first)!r} in the first row may be a header or a class; "
                "start the file with the header 'label'"
            )


def align_columns(shards: list[Shard]) -> None:
    """Where headers name the same columns in different orders, follow the first."""
    named = [shard for shard in shards if shard.column_names]
    for shard in named[1:]:
        order, own = named[0].column_names, shard.column_names
        if own != order and sorted(own) == sorted(set(order)):
            places = {name: column for column, name in enumerate(own)}
            shard.array = shard.array[:, [places[name] for name in order]]


def refuse_stray_column(shard: Shard, vectors: NDArray[Any], content: Content) -> None:
    """A class, a camera or an id beside the values would pass for one more bit or dimension."""
    if vectors.ndim != 2 or vectors.shape[1] < _FEWEST_COLUMNS or vectors.dtype.kind not in "iuf":
        return
    sample = vectors[:: len(vectors) // _SAMPLED_ROWS + 1].astype(np.float64)
    is_whole, highest, lowest = (sample == np.round(sample)).all(axis=0), sample.max(axis=0), sample.min(axis=0)
    is_flag = (lowest == 0) & (highest == 1)
    if not is_whole.all():  # Real values, among which a column that is saturated or never fires is whole too.
        is_mostly_fractions = (
            2 * np.count_nonzero(sample != np.round(sample)) > np.count_nonzero(sample) and len(sample) >= _FEWEST_ROWS
        )
        are_signed = np.mean(lowest < 0) > 0.5
        is_whole &= np.count_nonzero(sample, axis=0) > 2
        stray = is_whole & is_mostly_fractions & (lowest >= -1) & ((highest > 1) | (is_flag & are_signed))
        if content == "codes" and len(sample) >= _FEWEST_ROWS and not is_mostly_fractions:
            are_bits = np.isin(sample, (-1, 0, 1))
            is_confidence = (lowest >= 0) & (are_bits.mean(axis=0) < 0.5)
            stray = is_confidence & (are_bits.all(axis=0) | is_confidence).all()
    elif content == "codes":
        has_zero = (sample == 0).any(axis=0)
        are_signs = np.mean(lowest == -1) > 0.5 and has_zero.sum() <= _MOST_STRAYS and len(sample) >= _FEWEST_ROWS
        stray = (highest > 1) | (is_flag & are_signs) | ((lowest < 0) & (is_flag.mean() > 0.5))
    else:
        return
    columns = np.flatnonzero(stray)
    if content == "embeddings":  # Large outputs are whole numbers in half precision, so only the ends are suspect.
        columns = columns[(columns < _MOST_STRAYS) | (columns >= len(stray) - _MOST_STRAYS)]
    if len(columns) and stray.sum() <= min(_MOST_STRAYS, len(stray) // 3):
        column = shard.columns[columns[0]] if len(shard.columns) == len(stray) else columns[0]
        raise InputError(
            f"{shard.file.path}: column {column + 1} holds other numbers than the {content} beside it, perhaps "
            "classes, ids or scores; remove it, or name it label or id in a header"
        )
