"""A retrieval job: its settings, its division into blocks of queries, and the means over those blocks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval import figures, kernel, scan, stripes, ties
from scorewire_server.metrics.retrieval.figures import Plan, Sums
from scorewire_server.metrics.retrieval.graded import Floats
from scorewire_server.metrics.retrieval.lanes import LANES
from scorewire_server.metrics.retrieval.layout import Gallery, Integers, Queries

_TIES = {"index": ties.INDEX, "expected": ties.EXPECTED, "best": ties.BEST, "worst": ties.WORST}
_DIVISORS = {"found": figures.FOUND, "capped": figures.CAPPED, "total": figures.TOTAL}
_FIGURES = ("ap", "ap_tie_aware", "precision", "recall", "ndcg", "acg", "wap")  # in the kernel's order

_EVERY_RANK_UP_TO = 1000
_BLOCK_SECONDS = 0.002  # long enough to hide a hand-over between threads, short enough to share them fairly
_LONGEST_BLOCK_SECONDS = 0.1  # bounds the time to notice a cancellation
_MOST_TOGETHER = 16
_MOST_FOUND = 3_500_000  # 28 MB; the allocator reuses up to 32 MiB, and maps anything larger anew each time
_NO_TABLE = np.zeros(1)


@dataclass(frozen=True)
class Settings:
    cutoffs: Sequence[int]
    """Each from 1 to the length of a ranking."""
    ranks: Integers
    """Rising, in the same range."""
    by_radius: bool
    ties: str = "index"
    ap_divisor: str = "found"
    skip: str = "none"
    radius_average: str = "per_query"
    graded: bool = False
    gain: str = "exponential"
    leave_one_out: bool = False


class Cutoff(NamedTuple):
    k: int
    per_query: dict[str, Floats]
    means: dict[str, float]
    """Lacks the figures for which no query counts."""
    in_map: NDArray[np.bool_]


class Balls(NamedTuple):
    """By radius."""

    precision: Floats
    recall: Floats
    empty_share: Floats
    relevant_shares: Floats
    irrelevant_shares: Floats


class Scores(NamedTuple):
    relevant: Integers
    cutoffs: list[Cutoff]
    precision_by_rank: Floats
    recall_by_rank: Floats
    balls: Balls | None


def default_ranks(length: int) -> Integers:
    """Every rank of a short ranking. Of a long one, about 200 that look smooth on a linear and on a log axis."""
    if length <= _EVERY_RANK_UP_TO:
        return np.arange(1, length + 1)
    steps = np.arange(1, 101) / 100
    round_ranks = np.outer([1, 2, 5], 10 ** np.arange(10)).ravel()
    spread = np.concatenate([length**steps, length * steps, round_ranks[round_ranks <= length]])
    return np.unique(np.rint(spread).astype(np.int64))


class Job:
    """The blocks depend on the job alone, so any executor gives the same figures to the last bit."""

    def __init__(self, queries: Queries, gallery: Gallery, settings: Settings) -> None:
        self.queries, self.gallery, self.settings = queries, gallery, settings
        self.plan = _plan(gallery, settings)
        placed = min(gallery.size, 4 * self.plan.depth)
        scoring = 20 * len(settings.ranks) + len(settings.cutoffs) * (1000 + max(settings.cutoffs) / 8)
        query_seconds = 1e-9 * (gallery.planes.size / 20 + placed + scoring)
        self.seconds = query_seconds * len(queries.codes)
        """A rough estimate for one thread."""
        fewest = min(self.plan.together, _LONGEST_BLOCK_SECONDS / query_seconds)
        self.block_rows = int(max(1, fewest, _BLOCK_SECONDS / query_seconds + 1))

    def scratch_bytes(self) -> int:
        """The most that one block in progress holds."""
        capacity, label_bits = self.plan.capacity, len(self.gallery.columns)
        per_query = 10 * capacity + 20 * self.gallery.bits + 16 * label_bits + 3 * scan.TILE
        return per_query * (min(self.plan.together, self.block_rows) + 1)

    def sums_bytes(self) -> int:
        """The size of one block's output."""
        per_query = self.block_rows * len(_FIGURES) * len(self.plan.cutoffs)
        return 8 * (per_query + 2 * len(self.plan.ranks) + 5 * (self.gallery.bits + 1))

    def combine(self, blocks: Iterable[Sums]) -> Scores:
        """The means over all blocks' sums, which come in order."""
        total = _zeros(len(self.queries.codes), self.gallery, self.plan)
        start = 0
        for block in blocks:
            stop = start + len(block.relevant)
            total.relevant[start:stop] = block.relevant
            total.per_query[:, :, start:stop] = block.per_query
            total.by_rank.__iadd__(block.by_rank)
            total.by_radius.__iadd__(block.by_radius)
            start = stop
        counted = total.relevant > (0 if self.plan.skip_no_relevant else -1)
        queries = max(int(np.count_nonzero(counted)), 1)
        return Scores(
            total.relevant,
            [self._cutoff(k, total.per_query[:, index], counted) for index, k in enumerate(self.settings.cutoffs)],
            total.by_rank[figures.RANK_HITS] / (self.plan.ranks * queries),
            total.by_rank[figures.RANK_RECALL] / queries,
            self._balls(total.by_radius, queries) if self.plan.by_radius else None,
        )

    def _cutoff(self, k: int, values: Floats, counted: NDArray[np.bool_]) -> Cutoff:
        computed = figures.NDCG if not self.plan.graded else figures.WAP + (self.plan.ties == ties.INDEX)
        names = _FIGURES[:computed]
        in_map = values[figures.PRECISION] > 0 if self.settings.skip == "no_hit" else counted
        queries, map_queries = int(np.count_nonzero(counted)), int(np.count_nonzero(in_map))
        means = {}
        # A query that is left out scores 0, so it changes only the divisor.
        for name, total in zip(names, values.sum(axis=1).tolist(), strict=False):
            if divisor := map_queries if name in ("ap", "wap") else queries:
                means[name] = total / divisor
        return Cutoff(k, dict(zip(names, values, strict=False)), means, in_map)

    def _balls(self, sums: Floats, queries: int) -> Balls:
        hits, items = sums[figures.BALL_HITS], sums[figures.BALL_ITEMS]
        if self.settings.radius_average == "pooled":
            precision, recall = hits / np.maximum(items, 1), hits / max(hits[-1], 1)
        else:
            precision, recall = sums[figures.BALL_PRECISION] / queries, sums[figures.BALL_RECALL] / queries
        return Balls(precision, recall, sums[figures.BALL_EMPTY] / queries, _shares(hits), _shares(items - hits))


def score(queries: Queries, shared: tuple[Gallery, Plan]) -> Sums:
    """Score one block. This is all that an executor runs."""
    gallery, plan = shared
    sums = _zeros(len(queries.codes), gallery, plan)
    kernel.score_block(queries, gallery, plan, sums)
    return sums


def _plan(gallery: Gallery, settings: Settings) -> Plan:
    length = gallery.size - settings.leave_one_out
    depth = length if settings.by_radius else max(*settings.cutoffs, *settings.ranks[-1:].tolist(), 1)
    gains = discounts = _NO_TABLE
    if settings.graded:
        grades = np.arange(len(gallery.columns) + 1, dtype=np.float64)
        gains = grades if settings.gain == "linear" else np.exp2(np.minimum(grades, 1000)) - 1
        discounts = np.zeros(max(settings.cutoffs) + 1)
        np.cumsum(1 / np.log2(np.arange(2, len(discounts) + 1)), out=discounts[1:])
    # A group stops taking items within a tile of reaching `depth`, unless graded ties need all of it.
    whole_groups = settings.graded and settings.ties != "index"
    capacity = LANES + (gallery.size if whole_groups else min(gallery.size, (depth + scan.TILE) * (gallery.bits + 1)))
    sample_depth = _sample_depth(gallery, depth)
    # After a guess, nearly all of that capacity is never touched.
    together = max(1, min(_MOST_TOGETHER, (8 if sample_depth else 1) * _MOST_FOUND // capacity))
    return Plan(
        cutoffs=np.array(settings.cutoffs, np.int64),
        ranks=np.array(settings.ranks, np.int64),
        depth=depth,
        by_radius=settings.by_radius,
        ties=_TIES[settings.ties],
        divisor=_DIVISORS[settings.ap_divisor],
        skip_no_relevant=settings.skip != "none",
        leave_one_out=settings.leave_one_out,
        graded=settings.graded,
        gains=gains,
        discounts=discounts,
        sample_depth=sample_depth,
        together=together,
        capacity=capacity,
    )


def _sample_depth(gallery: Gallery, depth: int) -> int:
    sampled = stripes.ITEMS * len(gallery.sample)
    expected = depth * sampled / gallery.size
    safe = int(expected + 2.5 * math.sqrt(expected)) + 3
    return safe if 2 * safe < sampled else 0


def _zeros(queries: int, gallery: Gallery, plan: Plan) -> Sums:
    return Sums(
        np.zeros(queries, np.int64),
        np.zeros((len(_FIGURES), len(plan.cutoffs), queries)),
        np.zeros((figures.RANK_RECALL + 1, len(plan.ranks))),
        np.zeros((figures.BALL_EMPTY + 1, gallery.bits + 1)),
    )


def _shares(cumulative: NDArray[Any]) -> Floats:
    if not cumulative[-1]:
        return np.empty(0)
    shares: Floats = cumulative.copy()
    shares[1:] -= cumulative[:-1]
    return shares / cumulative[-1]
