"""Scoring embeddings, in three batches of blocks.

1. Each chunk of queries gets its targets: the exact scores of its relevant items.
2. Each rectangle of queries and gallery items is multiplied, and its items are counted among the targets.
3. Each chunk's summed counts become its figures.

Counts are whole numbers and depend on exact scores alone, so neither BLAS nor the executor can move a figure.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.retrieval.arrays import Floats, Grades, Integers, starts_of
from scorewire_server.metrics.retrieval.blocks import Batch, Runner, Workspace, even_ranges, numbers, ranges_by_weight
from scorewire_server.metrics.retrieval.dense import screen, tiles
from scorewire_server.metrics.retrieval.dense.screen import Screen
from scorewire_server.metrics.retrieval.dense.space import L2, Counts, First, Targets, Vectors
from scorewire_server.metrics.retrieval.scores import Part, Scorer, Scores, Totals
from scorewire_server.metrics.retrieval.settings import Settings
from scorewire_server.metrics.retrieval.truth import Tally, Truth

_CHUNK_QUERIES = 1200
_CHUNK_PAIRS = 1 << 20
_ROUND_PAIRS = 1 << 22  # those of the chunks that are in progress together
_KEPT_PAIR_BYTES = 26
_TILE_ENTRIES = 1 << 21
_RECTANGLE_SECONDS = 0.05  # bounds the time to notice a cancellation
_FEWEST_RECTANGLES = 16  # so that the threads of a job that is worth sharing finish together
_PRODUCT_SECONDS = 1e-11  # for one dimension of one pair

_exact_scores = Kernel("scorewire_server.metrics.retrieval.dense.kernels", "exact_scores")
_turn = Kernel("scorewire_server.metrics.retrieval.dense.kernels", "turn")


class _Job(NamedTuple):
    screen: Screen
    scorer: Scorer
    workspace: Workspace


class _Chunk(NamedTuple):
    """Consecutive queries, with all that is known of their rankings so far."""

    targets: Targets
    grades: Grades
    tally: Tally
    counts: Counts
    first: First


class _Rectangle(NamedTuple):
    targets: Targets
    items: range
    turned: Targets | None = None
    """Where the items are queries too, their targets. The same product then serves both."""


def score(
    query: NDArray[Any], gallery: NDArray[Any], similarity: str, truth: Truth, settings: Settings, runner: Runner
) -> Scores:
    """`similarity` is cosine, dot or l2. If `query` is `gallery`, each product is taken only once."""
    pairs = truth.relevance.most_pairs()
    job = _Job(
        screen.prepare(query, gallery, similarity, float(pairs.mean()), truth, runner),
        Scorer(truth, settings, True, runner),
        Workspace(),
    )
    totals = Totals(job.scorer, runner)
    chunks = list(ranges_by_weight(pairs, _CHUNK_PAIRS, min(_CHUNK_QUERIES, job.scorer.most_queries)))
    weights = np.diff(starts_of(pairs)[[0, *(chunk.stop for chunk in chunks)]])
    rounds = list(ranges_by_weight(weights, _ROUND_PAIRS, len(chunks)))
    runner.reserve(_KEPT_PAIR_BYTES * max(int(weights[each].sum()) for each in rounds))
    is_symmetric = query is gallery and len(rounds) == 1 and truth.removal.is_uniform and not settings.show_top
    is_symmetric &= job.scorer.most_queries >= _CHUNK_QUERIES // 4  # or the squares would be too small to pay
    for each in rounds:
        _score_round(chunks[each.start : each.stop], weights[each], is_symmetric, job, runner, totals)
    return totals.scores()


def _score_round(
    parts: list[range], pairs: Integers, is_symmetric: bool, job: _Job, runner: Runner, totals: Totals
) -> None:
    scorer, width = job.scorer, job.screen.query.shape[1]
    queries, longest, heaviest = parts[-1].stop - parts[0].start, max(map(len, parts)), int(pairs.max())
    scratch_bytes = tiles.PAIR_BYTES * heaviest + longest * scorer.query_bytes
    chunk_bytes = _KEPT_PAIR_BYTES * heaviest + scorer.part_bytes(longest)
    seconds = int(pairs.sum()) * (1e-7 + 20 * width * _PRODUCT_SECONDS)
    prepared = runner.all(Batch(_prepare, parts, job, seconds, job.screen.nbytes, scratch_bytes, chunk_bytes))
    chunks: dict[int, _Chunk] = {part.start: chunk for part, chunk in zip(parts, prepared, strict=True)}

    entry_seconds = width * _PRODUCT_SECONDS * job.screen.query.itemsize / 4 + 1e-9
    seconds = queries * scorer.truth.gallery * entry_seconds / (2 if is_symmetric else 1)
    entries = min(_RECTANGLE_SECONDS, max(seconds / _FEWEST_RECTANGLES, _RECTANGLE_SECONDS / 10)) / entry_seconds
    targets = [chunk.targets for chunk in prepared]
    rectangles = list(_halved(targets) if is_symmetric else _cut(targets, scorer.truth.gallery, int(entries)))
    done = 0

    def add(outputs: list[tuple[int, Counts, First]]) -> None:
        nonlocal done
        for start, counts, first in outputs:
            for total, more in zip(chunks[start].counts, counts, strict=True):
                total += more
            if scorer.settings.show_top:
                chunks[start] = chunks[start]._replace(
                    first=tiles.best_of(chunks[start].first, first, scorer.truth.places)
                )
        done += 1
        totals.report(queries * done // (len(rectangles) + 1))

    tile_bytes = 2 * job.screen.query.itemsize * min(_TILE_ENTRIES + longest, queries * scorer.truth.gallery)
    tile_bytes += 2 * (longest + 256) * (width + 32)  # the coarse product's rounded rows
    runner.each(Batch(_count, rectangles, job, seconds, job.screen.nbytes, tile_bytes, chunk_bytes), add)
    seconds = 5e-8 * int(pairs.sum()) + queries * scorer.query_seconds
    runner.each(
        Batch(_finish, [*chunks.values()], job, seconds, job.screen.nbytes, scratch_bytes, chunk_bytes), totals.add
    )


def _rows(targets: Targets) -> range:
    return range(int(targets.queries[0]), int(targets.queries[-1]) + 1)


def _cut(chunks: list[Targets], gallery: int, entries: int) -> Iterator[_Rectangle]:
    """Rectangles of about so many entries that cover all pairs."""
    for targets in chunks:
        for items in even_ranges(gallery, entries // len(targets.queries)):
            yield _Rectangle(targets, items)


def _halved(chunks: list[Targets]) -> Iterator[_Rectangle]:
    """The rectangles on one side of the diagonal, and last the quicker ones on it."""
    for index, targets in enumerate(chunks):
        for turned in chunks[:index]:
            yield _Rectangle(targets, _rows(turned), turned)
    for targets in chunks:
        yield _Rectangle(targets, _rows(targets))


def _exact(vectors: Vectors, queries: Integers, owners: Integers, items: Integers) -> Floats:
    """The scores of pairs, whose owners are positions in `queries`."""
    scores = np.empty(len(items))
    # Go through the gallery in small runs of rows, so that each is fetched from memory once.
    order = np.argsort((items >> 5).astype(np.uint16), kind="stable")
    _exact_scores(vectors, queries[owners], items, order, scores)
    return scores


def _prepare(part: range, job: _Job) -> _Chunk:
    judged, space = job.scorer.truth.judge(numbers(part), job.scorer.settings.graded), job.screen.space
    scores = _exact(space.vectors, judged.queries, judged.pairs.owners, judged.pairs.items)
    targets, grades = tiles.targets_of(judged, scores, space)
    return _Chunk(targets, grades, judged.tally, tiles.no_counts(targets), tiles.no_first(len(part), job.scorer))


def _count(rectangle: _Rectangle, job: _Job) -> list[tuple[int, Counts, First]]:
    """For each chunk that the rectangle serves: its first query, and what the rectangle adds to it."""
    (targets, items, turned), space = rectangle, job.screen.space
    rows = _rows(targets)
    counts, first = tiles.no_counts(targets), tiles.no_first(len(rows), job.scorer)
    outputs = [(rows.start, counts, first)]
    pieces = even_ranges(len(items), len(items) if turned else _TILE_ENTRIES // len(rows))
    for piece in pieces:
        start = items.start + piece.start
        tile = job.screen.product(rows, range(start, start + len(piece)), job.workspace)
        tiles.count(tile, start, space, targets, counts)
        if job.scorer.settings.show_top:
            tiles.keep_first(tile, start, targets, space, first)
        if turned:
            outputs.append((items.start, tiles.no_counts(turned), first))
            turned_tile = job.workspace.array("turned", tile.dtype, *tile.shape[::-1])
            _turn(tile, turned_tile)
            tiles.count(turned_tile, rows.start, space, turned, outputs[-1][1])
    return outputs


def _finish(chunk: _Chunk, job: _Job) -> Part:
    (targets, grades, tally, counts, first), scorer, vectors = chunk, job.scorer, job.screen.space.vectors

    def shown(scores: Floats) -> Floats:
        return np.sqrt(-scores) if vectors.similarity == L2 else scores

    part = scorer.part(targets.queries, tiles.ranking_of(targets, grades, tally, counts))
    if scorer.settings.curves:
        scores_of = partial(_exact, vectors, targets.queries)
        part = part._replace(sample=tiles.sample_of(targets, grades, part.counted, scorer.truth, scores_of, shown))
    if scorer.settings.show_top:
        part = part._replace(top=tiles.top_of(first, targets.queries, scorer.truth, shown))
    return part
