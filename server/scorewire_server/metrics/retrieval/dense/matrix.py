"""Scoring a matrix of scores or distances that arrives in blocks of rows, and is never held whole."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.retrieval.arrays import Floats, Integers
from scorewire_server.metrics.retrieval.blocks import Batch, Runner, ranges_by_weight
from scorewire_server.metrics.retrieval.dense import tiles
from scorewire_server.metrics.retrieval.dense.space import Space
from scorewire_server.metrics.retrieval.scores import Part, Scorer, Scores, Totals
from scorewire_server.metrics.retrieval.settings import Settings
from scorewire_server.metrics.retrieval.truth import Truth

_BLOCK_ENTRIES = 1 << 22
_BLOCK_PAIRS = 1 << 17
_WAITING_ENTRIES = 1 << 23  # rows wait until they make several blocks


class _Rows(NamedTuple):
    queries: Integers
    entries: NDArray[Any]


class _Job(NamedTuple):
    is_distance: bool
    space: Space
    scorer: Scorer


class Matrix:
    """A query's figures depend on its row alone, so neither the batches nor their order changes a result."""

    def __init__(self, truth: Truth, settings: Settings, runner: Runner, is_distance: bool) -> None:
        self._truth, self._runner, self._is_distance = truth, runner, is_distance
        self._name = "distances" if is_distance else "scores"
        runner.reserve(
            16 * min(_WAITING_ENTRIES, truth.queries * truth.gallery) + 64 * truth.gallery + 40 * truth.queries
        )
        self._scorer = Scorer(truth, settings, True, runner)
        self._totals = Totals(self._scorer, runner)
        self._pairs = truth.relevance.most_pairs()
        self._spaces: dict[np.dtype[Any], Space] = {}
        self._waiting: list[_Rows] = []
        self._has_row, self._rows, self._scored = np.zeros(truth.queries, bool), 0, 0

    def add(self, rows: NDArray[Any], queries: Integers | None = None) -> None:
        """Take the rows of some queries, by default the next ones. They must not change until `finish`."""
        truth = self._truth
        if rows.shape[1] != truth.gallery:
            raise InvalidInput(f"{self._name} has {rows.shape[1]:,} columns for {truth.gallery:,} gallery items")
        if self._rows + len(rows) > truth.queries:
            raise InvalidInput(f"{self._name} has more rows than the {truth.queries:,} queries")
        queries = np.arange(self._rows, self._rows + len(rows)) if queries is None else queries.astype(np.int64)
        self._has_row[queries] = True
        self._rows += len(rows)
        if len(rows):
            self._waiting.append(_Rows(queries, rows))
        if (self._rows - self._scored) * truth.gallery >= _WAITING_ENTRIES:
            self._score_waiting()

    def finish(self) -> Scores:
        if not self._has_row.all():
            rows = np.count_nonzero(self._has_row)
            raise InvalidInput(f"{self._name} has rows for {rows:,} of the {self._truth.queries:,} queries")
        self._score_waiting()
        return self._totals.scores()

    def _score_waiting(self) -> None:
        if not self._waiting:
            return
        pieces, self._waiting, gallery = _joined(self._waiting), [], self._truth.gallery
        rows, self._scored = self._rows - self._scored, self._rows
        dtype = np.dtype(
            np.float32 if all(np.can_cast(each.entries.dtype, np.float32) for each in pieces) else np.float64
        )
        if dtype not in self._spaces:
            self._spaces[dtype] = tiles.given_scores(self._truth, self._is_distance, dtype)
        longest = min(max(_BLOCK_ENTRIES // gallery, 1), self._scorer.most_queries, rows)
        blocks = [
            _Rows(queries[part.start : part.stop], entries[part.start : part.stop])
            for queries, entries in pieces
            for part in ranges_by_weight(self._pairs[queries], _BLOCK_PAIRS, longest)
        ]
        pairs = [int(self._pairs[block.queries].sum()) for block in blocks]
        scratch_bytes = longest * (gallery * dtype.itemsize + self._scorer.query_bytes)
        scratch_bytes += 17 * gallery + tiles.PAIR_BYTES * max(pairs)
        seconds = rows * (1e-9 * gallery + self._scorer.query_seconds) + 1e-7 * sum(pairs)
        batch = Batch(
            _score_block,
            blocks,
            _Job(self._is_distance, self._spaces[dtype], self._scorer),
            seconds,
            64 * gallery,
            scratch_bytes,
            self._scorer.part_bytes(longest),
        )
        self._runner.each(batch, self._totals.add)


def _joined(pieces: list[_Rows]) -> list[_Rows]:
    """Join the pieces that are too small to be worth a block of their own. The others are not copied."""
    small = [piece for piece in pieces if piece.entries.size < _BLOCK_ENTRIES // 4]
    if len(small) < 2:
        return pieces
    large = [piece for piece in pieces if piece.entries.size >= _BLOCK_ENTRIES // 4]
    return [*large, _Rows(*map(np.concatenate, zip(*small, strict=True)))]


def _score_block(rows: _Rows, job: _Job) -> Part:
    space, scorer, truth = job.space, job.scorer, job.scorer.truth
    tile = np.require(rows.entries, space.item_scale.dtype, ["C", "A"])
    if np.isnan(tile.max()):
        row = rows.queries[np.isnan(tile).any(axis=1).argmax()]
        raise InvalidInput(f"{'distances' if job.is_distance else 'scores'} has NaN in row {row:,}")

    def shown(scores: Floats) -> Floats:
        return -scores if job.is_distance else scores

    def scores_of(owners: Integers, items: Integers) -> Floats:
        return shown(tile.ravel().take(owners * truth.gallery + items).astype(np.float64))

    judged = truth.judge(rows.queries, scorer.settings.graded)
    targets, grades = tiles.targets_of(judged, scores_of(judged.pairs.owners, judged.pairs.items), space)
    counts = tiles.no_counts(targets)
    tiles.count(tile, 0, space, targets, counts)
    part = scorer.part(rows.queries, tiles.ranking_of(targets, grades, judged.tally, counts))
    if scorer.settings.curves:
        part = part._replace(sample=tiles.sample_of(targets, grades, part.counted, truth, scores_of, shown))
    if scorer.settings.show_top:
        first = tiles.first_items(tile, targets, space, scorer)
        part = part._replace(top=tiles.top_of(first, rows.queries, truth, shown))
    return part
