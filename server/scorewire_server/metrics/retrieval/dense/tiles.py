"""The steps that embeddings and matrices share: from relevant scores to targets, and from counts to a ranking."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.retrieval.arrays import Floats, Grades, Integers, owners_of, spans
from scorewire_server.metrics.retrieval.dense.space import DOT, LANES, Counts, First, Scratch, Space, Targets, Vectors
from scorewire_server.metrics.retrieval.ranking import Groups, Hits, Ranking
from scorewire_server.metrics.retrieval.scores import Sample, Scorer, Top
from scorewire_server.metrics.retrieval.truth import Judged, Tally, Truth, pair_keys

PAIR_BYTES = 150
"""The most that a relevant pair takes while its block is prepared or scored."""
_SAMPLED_PAIRS = 1 << 17
_FEWEST_SAMPLED = 4  # for each query

_count = Kernel("scorewire_server.metrics.retrieval.dense.kernels", "count")
_keep_first = Kernel("scorewire_server.metrics.retrieval.dense.kernels", "keep_first")


def without_junk(shifts: NDArray[Any], truth: Truth) -> NDArray[Any]:
    if truth.removal.junk is not None:
        shifts[truth.removal.junk] = np.nan
    return shifts


def given_scores(truth: Truth, is_distance: bool, dtype: DTypeLike) -> Space:
    """The space of a matrix whose entries are the exact scores."""
    scales, shifts = np.full(truth.gallery, -1 if is_distance else 1, dtype), np.zeros(truth.gallery, dtype)
    no_rows, zeros = np.empty((0, 0), dtype), np.zeros(truth.queries)
    vectors = Vectors(DOT, no_rows, no_rows, zeros, zeros)
    return Space(scales, without_junk(shifts, truth), zeros + 1, zeros, zeros, truth.places, vectors)


def targets_of(judged: Judged, scores: Floats, space: Space) -> tuple[Targets, Grades]:
    """Put a block's pairs, which have these exact scores, in order of rank. Their grades follow them."""
    queries, (owners, items, grades), removed, _ = judged
    starts = np.searchsorted(owners, np.arange(len(queries) + 1))
    order = np.argsort(-scores)  # far quicker than a stable sort, so ties are settled apart
    order = order[np.argsort(owners.astype(np.min_scalar_type(len(queries)))[order], kind="stable")]
    scores, places = scores[order], space.places[items]
    opens = _opens_group(scores, starts)
    if not opens.all():
        tied = np.flatnonzero(~(opens[:-1] & opens[1:]))
        order[tied] = order[tied][np.argsort(pair_keys(np.cumsum(opens[tied]), places[order[tied]]))]
    lowest = np.full(len(queries), np.nan)
    has_targets = starts[1:] > starts[:-1]
    lowest[has_targets] = scores[starts[1:][has_targets] - 1]
    floors = (lowest - 2 * space.slack[queries] - space.query_shift[queries]) / space.query_scale[queries]
    floors = floors.astype(space.item_scale.dtype)
    return Targets(queries, starts, scores, places[order].astype(np.int32), floors, removed), grades[order]


def no_counts(targets: Targets) -> Counts:
    return Counts(*np.zeros((len(Counts._fields), len(targets.scores)), np.int32))


def count(tile: NDArray[Any], start: int, space: Space, targets: Targets, counts: Counts) -> None:
    """Add a tile's items, which start at a gallery row, to the counts."""
    room = tile.shape[1] + 8
    columns, indexes, buckets = (np.empty(size, np.int32) for size in (room, room, 2 * room))
    scratch = Scratch(np.empty(room // LANES + 1, np.int64), columns, indexes, buckets)
    _count(tile, start, space, targets, counts, scratch)


def ranking_of(targets: Targets, grades: Grades, tally: Tally, counts: Counts) -> Ranking:
    starts = targets.starts
    passed = np.zeros(len(grades) + 1, np.int32)  # it may wrap round, which the differences survive
    np.cumsum(counts.between + 1, dtype=np.int32, out=passed[1:])
    ranks = passed[1:] - np.repeat(passed[starts[:-1]], np.diff(starts))
    edges = np.flatnonzero(_opens_group(targets.scores, starts))
    firsts = edges[:-1]
    before, hits = (ranks - counts.tied_ahead)[firsts] - 1, np.diff(edges).astype(np.int32)
    groups = Groups(np.searchsorted(edges, starts), before, counts.tied[firsts] + hits, hits)
    return Ranking(tally, Hits(starts, ranks, grades), groups)


def _opens_group(scores: Floats, starts: Integers) -> NDArray[np.bool_]:
    """For each target, and for one after the last, whether it is the first of its ties."""
    opens = np.ones(len(scores) + 1, bool)
    np.not_equal(scores[1:], scores[:-1], out=opens[1:-1])
    opens[starts] = True
    return opens


def no_first(queries: int, scorer: Scorer) -> First:
    shape = queries, scorer.settings.show_top
    return First(np.full(shape, -np.inf), np.full(shape, -1))


def keep_first(tile: NDArray[Any], start: int, block: Judged | Targets, space: Space, first: First) -> None:
    _keep_first(tile, start, space, block.queries, block.removed, first)


def first_items(tile: NDArray[Any], block: Judged | Targets, space: Space, scorer: Scorer) -> First:
    first = no_first(len(tile), scorer)
    keep_first(tile, 0, block, space, first)
    return first


def best_of(one: First, other: First, places: Integers) -> First:
    scores, items = np.hstack([one.scores, other.scores]), np.hstack([one.items, other.items])
    order = np.lexsort((np.where(items < 0, len(places), places[items]), -scores))[:, : one.items.shape[1]]
    return First(np.take_along_axis(scores, order, 1), np.take_along_axis(items, order, 1))


def top_of(first: First, queries: Integers, truth: Truth, shown: Callable[[Floats], Floats]) -> Top:
    """`shown` turns scores into the user's units."""
    scores = np.where(first.items < 0, 0, shown(first.scores)) + 0.0  # adding 0 turns -0 into 0
    return Top(first.items, scores, *truth.grades_of(queries, first.items))


def sample_of(
    targets: Targets,
    grades: Grades,
    counted: NDArray[np.bool_],
    truth: Truth,
    scores_of: Callable[[Integers, Integers], Floats],
    shown: Callable[[Floats], Floats],
) -> Sample:
    """Evenly spaced pairs of each query, whatever its block. `scores_of` takes rows of the block, and items."""
    most, rows = max(_SAMPLED_PAIRS // truth.queries, _FEWEST_SAMPLED), np.flatnonzero(counted)
    hit_rows, is_relevant = owners_of(targets.starts), grades >= truth.min_grade
    relevant, starts = targets.scores[is_relevant], np.searchsorted(hit_rows[is_relevant], np.arange(len(counted) + 1))

    def spread(sizes: Integers) -> tuple[Integers, Integers, Integers]:
        """Cut each row's size into at most `most` parts. Gives each part's row, one position in it and its length."""
        parts = np.minimum(sizes, most)
        owners, part = spans(np.zeros_like(parts), parts)
        low, high = (each * sizes[owners] // parts[owners] for each in (part, part + 1))
        scattered = (targets.queries[rows[owners]] * most + part) * 2654435761 % 4294967291  # a multiplicative hash
        return rows[owners], low + scattered % (high - low), high - low

    owners, positions, weights = spread(np.diff(starts)[rows])
    relevant = relevant[starts[owners] + positions]
    owners, items, _ = spread(np.full(len(rows), truth.gallery))
    removed = pair_keys(owners_of(targets.removed.starts), truth.places[targets.removed.values])
    others = np.sort(np.concatenate([[-1], removed, pair_keys(hit_rows[is_relevant], targets.places[is_relevant])]))
    keys = pair_keys(owners, truth.places[items])
    kept = others[np.searchsorted(others, keys, "right") - 1] != keys
    if truth.removal.junk is not None:
        kept &= ~truth.removal.junk[items]
    return Sample(shown(relevant), weights, shown(scores_of(owners[kept], items[kept])))
