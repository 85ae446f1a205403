"""How a product of embeddings stands in for their exact scores, and how far it may be off."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.retrieval.arrays import Floats
from scorewire_server.metrics.retrieval.blocks import Batch, Runner, Workspace, even_ranges
from scorewire_server.metrics.retrieval.dense import blas, coarse, tiles
from scorewire_server.metrics.retrieval.dense.space import COSINE, DOT, L2, Space, Vectors
from scorewire_server.metrics.retrieval.truth import Truth

_SIMILARITIES = {"dot": DOT, "cosine": COSINE, "l2": L2}
_BLOCK_NUMBERS = 1 << 22
_SAFE_LENGTHS = 1e-12, 1e12  # between these, float32 products neither overflow nor lose digits to underflow
_LONGEST = 1e150
_ROUNDING = {np.float32: 2.0**-24, np.float64: 2.0**-52}  # the second allows for the exact score's own errors too
_CENTRE_SAMPLE = 256
_CROWDED_SHARE = 0.02

_squared_lengths = Kernel("scorewire_server.metrics.retrieval.dense.kernels", "squared_lengths")


class Screen(NamedTuple):
    """The rows to multiply, which are the embeddings themselves unless those need another type or origin."""

    query: NDArray[Any]
    gallery: NDArray[Any]
    space: Space
    lengths: tuple[Floats, Floats] | None
    """Those of both sides' rows, if their product is the coarse one."""

    def product(self, queries: range, items: range, workspace: Workspace) -> NDArray[Any]:
        """A tile, which the next one overwrites."""
        rows, columns = slice(queries.start, queries.stop), slice(items.start, items.stop)
        tile = workspace.array("tile", self.query.dtype, len(queries), len(items))
        if self.lengths:
            sides = self.query[rows], self.lengths[0][rows], self.gallery[columns], self.lengths[1][columns]
            coarse.product(*sides, tile, workspace)
        else:
            blas.product(self.query[rows], self.gallery[columns], tile)
        return tile

    @property
    def nbytes(self) -> int:
        arrays = self.query, self.gallery, self.space.vectors.query, self.space.vectors.gallery
        return sum({id(each): each.nbytes + 40 * len(each) for each in arrays}.values())


def prepare(
    query: NDArray[Any], gallery: NDArray[Any], similarity: str, relevant: float, truth: Truth, runner: Runner
) -> Screen:
    """The more `relevant` items a query has, the more items a rough product would leave in doubt."""
    kind, sides = _SIMILARITIES[similarity], [query] if query is gallery else [query, gallery]
    runner.reserve(80 * (len(query) + len(gallery)))
    wide = np.float32 if all(np.can_cast(rows.dtype, np.float32) for rows in sides) else np.float64
    sides = [_converted(rows, wide, None, runner) for rows in sides]
    lengths = [_lengths(rows, runner) for rows in sides]
    for name, rows, length in zip(("query_embeddings", "gallery_embeddings"), sides, lengths, strict=False):
        _check(name, rows, length, kind)
    vectors = Vectors(kind, sides[0], sides[-1], lengths[0], lengths[-1])

    extremes = [extreme for each in lengths for extreme in (each.max(), each.min() if kind == COSINE else each.max())]
    is_safe = _SAFE_LENGTHS[0] < min(extremes) and max(extremes) < _SAFE_LENGTHS[1]
    dtype = np.float32 if is_safe and relevant <= _CROWDED_SHARE * len(gallery) else np.float64
    centre = _far_centre(sides[-1]) if kind == L2 else None
    sides = [_converted(rows, dtype, centre, runner) for rows in sides]
    if centre is not None:
        lengths = [_lengths(rows, runner) for rows in sides]
    width, shortest = query.shape[1], min(each.min() for each in lengths)
    is_coarse = dtype is np.float32 and shortest > _SAFE_LENGTHS[0] and coarse.pays(width, relevant)
    # A sum of n products is off by at most n roundings of |q| |g|. BLAS adds in runs of a few hundred, which keeps
    # even errors of one sign below the second term; independent ones are some forty times smaller.
    error = coarse.error(width) if is_coarse else min(width, 8 * math.sqrt(width)) * _ROUNDING[dtype]
    space = _space(vectors, lengths[0], lengths[-1], dtype, error + 8 * _ROUNDING[dtype], truth)
    return Screen(sides[0], sides[-1], space, (lengths[0], lengths[-1]) if is_coarse else None)


def _space(vectors: Vectors, query: Floats, gallery: Floats, dtype: type[Any], error: float, truth: Truth) -> Space:
    """`query` and `gallery` are the lengths of the rows that are multiplied, and `error` is a share of |q| |g|."""
    width = vectors.query.shape[1]
    ones, longest = np.ones(len(query)), gallery.max()
    if vectors.similarity == COSINE:
        item, own, slack = (1 / gallery, 0 * gallery), (1 / query, 0 * ones), error * ones
    elif vectors.similarity == DOT:
        item, own, slack = (np.ones_like(gallery), 0 * gallery), (ones, 0 * ones), error * query * longest
    else:
        item, own = (np.full_like(gallery, 2), -(gallery**2)), (ones, -(query**2))
        slack = (
            2 * error * query * longest
            + (6 * _ROUNDING[dtype] + width * _ROUNDING[np.float64]) * (query + longest) ** 2
        )
    slack += width * float(np.finfo(dtype).tiny) * own[0] * (1 + longest) * item[0].max()  # what underflow may lose
    scales, shifts = (each.astype(dtype) for each in item)
    return Space(scales, tiles.without_junk(shifts, truth), *own, slack, truth.places, vectors)


def _converted(rows: NDArray[Any], dtype: type[Any], centre: NDArray[Any] | None, runner: Runner) -> NDArray[Any]:
    if centre is None and rows.dtype == dtype and rows.flags.c_contiguous and rows.flags.aligned:
        return rows
    runner.reserve(rows.size * np.dtype(dtype).itemsize)
    if centre is None:
        return np.array(rows, dtype, order="C")
    moved = np.empty(rows.shape, dtype)
    np.subtract(rows, centre, out=moved, dtype=np.result_type(rows, dtype), casting="same_kind")
    return moved


def _far_centre(rows: NDArray[Any]) -> NDArray[Any] | None:
    """The middle of rows that lie far from the origin, where |q|^2 + |g|^2 - 2 q.g would lose its digits."""
    sample = rows[:: len(rows) // _CENTRE_SAMPLE + 1].astype(np.float64)
    centre: Floats = sample.mean(axis=0)
    return centre.astype(rows.dtype) if np.square(centre).sum() > 8 * sample.var(axis=0).sum() else None


def _lengths(rows: NDArray[Any], runner: Runner) -> Floats:
    blocks = even_ranges(len(rows), _BLOCK_NUMBERS // rows.shape[1])
    # Its estimate of no time keeps it on this machine: the rows are quicker to read than to send.
    batch = Batch(_block_lengths, blocks, rows, 0, rows.nbytes, 0, 8 * len(blocks[-1]))
    return np.concatenate(runner.all(batch))


def _block_lengths(block: range, rows: NDArray[Any]) -> Floats:
    squares = np.empty(len(block))
    _squared_lengths(rows[block.start : block.stop], squares)
    return np.sqrt(squares)


def _check(name: str, rows: NDArray[Any], lengths: Floats, similarity: int) -> None:
    if not lengths.max() < _LONGEST:
        row = int(np.argmin(lengths < _LONGEST))
        fault = "NaN" if np.isnan(rows[row]).any() else "infinity" if np.isinf(rows[row]).any() else "too large a value"
        raise InvalidInput(f"{name} has {fault} in row {row:,}")
    if similarity == COSINE and not lengths.all():
        raise InvalidInput(
            f"{name} has only zeros in row {lengths.argmin():,}, and such a row has no cosine; "
            "`similarity='dot'` and `similarity='l2'` accept it"
        )
