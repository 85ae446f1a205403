"""A job's scores: each block's part of them, and the means and curves over all parts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval import figures
from scorewire_server.metrics.retrieval.arrays import Flags, Floats, Grades, Integers
from scorewire_server.metrics.retrieval.blocks import Runner
from scorewire_server.metrics.retrieval.figures import BallSums, Figure, Rules
from scorewire_server.metrics.retrieval.orders import ratio
from scorewire_server.metrics.retrieval.ranking import Ranking
from scorewire_server.metrics.retrieval.settings import WHOLE, Settings
from scorewire_server.metrics.retrieval.truth import Qrels, Truth

_BINS = 100
_MOST_CELLS = 1 << 20  # of a block's table of queries x ranks, or queries x first items
_CELL_BYTES = 100


class Figures(NamedTuple):
    per_query: dict[str, Floats]
    means: dict[str, float]
    """Lacks the figures for which no query counts."""


class Cutoff(NamedTuple):
    k: int
    per_query: dict[str, Floats]
    means: dict[str, float]
    """Lacks the figures for which no query counts."""
    in_map: Flags


class Balls(NamedTuple):
    """By Hamming radius."""

    precision: Floats
    recall: Floats
    empty_share: Floats
    relevant_shares: Floats
    irrelevant_shares: Floats


class Distributions(NamedTuple):
    """The shares of the finite scores between each two edges. Where there is no such score, an array is empty."""

    edges: Floats
    relevant: Floats
    irrelevant: Floats


class Top(NamedTuple):
    """Each query's first items, as queries x `show_top`."""

    items: Integers
    """Gallery rows, or -1 beyond the end of the ranking."""
    scores: Floats
    grades: Grades
    relevant: Flags


class Scores(NamedTuple):
    relevant: Integers
    counted: Flags
    cutoffs: list[Cutoff]
    whole: Figures | None
    precision_by_rank: Floats
    recall_by_rank: Floats
    hit_rate_by_rank: Floats
    balls: Balls | None
    distributions: Distributions | None
    top: Top | None


class Sample(NamedTuple):
    """Scores that stand for all of a block's."""

    relevant: Floats
    weights: Integers
    """How many relevant pairs each of those stands for."""
    irrelevant: Floats


class Part(NamedTuple):
    """What a block of queries adds to the scores. A ranker fills in the last three where they are wanted."""

    queries: Integers
    relevant: Integers
    counted: Flags
    per_query: Floats
    by_rank: Integers
    balls: BallSums | None = None
    sample: Sample | None = None
    top: Top | None = None


class Scorer:
    """Turns rankings into parts. It travels with a ranker's blocks."""

    def __init__(self, truth: Truth, settings: Settings, is_whole: bool, runner: Runner) -> None:
        self.truth, self.settings = truth, settings
        deepest = 0
        if settings.graded:
            judged = int(truth.relevance.most_pairs().max()) if isinstance(truth.relevance, Qrels) else 0
            deepest = max(truth.gallery, judged)
            deepest = deepest if WHOLE in settings.cutoffs else min(deepest, max(settings.cutoffs))
            runner.reserve(24 * deepest)
        discounts = np.append(0, np.cumsum(1 / np.log2(np.arange(2, deepest + 2))))
        self.rules = Rules(settings, truth.length, is_whole, truth.min_grade, discounts)
        self.rows = sum(len(each) for _, each in figures.wanted(self.rules))
        self.unit = 2.0 ** (62 - truth.queries.bit_length())
        """Curves are summed as whole multiples of 1/unit, so that the order of the queries cannot move a digit."""
        cells = len(settings.ranks) + settings.show_top + self.rows
        self.most_queries = max(1, _MOST_CELLS // cells)
        """In one block."""
        self.query_bytes = _CELL_BYTES * cells
        self.query_seconds = 1e-8 * cells + 1e-6 * len(settings.cutoffs)

    def part_bytes(self, queries: int) -> int:
        return 24 * len(self.settings.ranks) + queries * (8 * self.rows + 20 * self.settings.show_top + 20)

    def part(self, queries: Integers, ranking: Ranking) -> Part:
        block, relevant = figures.Block(ranking, self.rules), ranking.tally.relevant
        counted = relevant >= (self.settings.skip != "none")
        if self.truth.counted is not None:
            counted &= self.truth.counted[queries]
        by_rank = np.zeros((3, len(self.settings.ranks)), np.int64)
        if len(self.settings.ranks):
            units = counted[:, None] * self.unit
            for row, values in zip(by_rank, figures.by_rank(block), strict=True):
                (values * units).astype(np.int64).sum(axis=0, out=row)
        return Part(queries, relevant, counted, figures.per_query(block) * counted, by_rank)


class Totals:
    """Gathers the parts of a job, in any order."""

    def __init__(self, scorer: Scorer, runner: Runner) -> None:
        self._scorer, self._settings, self._report = scorer, scorer.settings, runner.report
        queries = scorer.truth.queries
        runner.reserve(2 * scorer.part_bytes(queries))
        self._relevant, self._counted = np.zeros(queries, np.int64), np.zeros(queries, bool)
        self._per_query = np.zeros((scorer.rows, queries))
        self._by_rank = np.zeros((3, len(self._settings.ranks)), np.int64)
        self._balls: BallSums | None = None
        self._samples: list[Sample] = []
        self._top: Top | None = None
        self._done = self._reported = 0

    def add(self, part: Part) -> None:
        queries = part.queries
        self._relevant[queries], self._counted[queries] = part.relevant, part.counted
        self._per_query[:, queries] = part.per_query
        self._by_rank += part.by_rank
        if part.balls:
            self._balls = BallSums(*np.add(self._balls, part.balls)) if self._balls else part.balls
        if part.sample:
            self._samples.append(part.sample)
        if part.top:
            shape = len(self._relevant), part.top.items.shape[1]
            self._top = self._top or Top._make(np.zeros(shape, each.dtype) for each in part.top)
            for whole, rows in zip(self._top, part.top, strict=True):
                np.asarray(whole)[queries] = rows
        self._done += len(queries)
        self.report(0)

    def report(self, under_way: int) -> None:
        """Tell of the progress, given how many queries' worth of work is done beyond the parts so far."""
        if self._done + under_way > self._reported:
            self._reported = self._done + under_way
            self._report(self._reported, len(self._relevant))

    def scores(self) -> Scores:
        rules, rows = self._scorer.rules, iter(self._per_query)
        *cutoffs, whole = (
            self._cutoff(rules.length if k == WHOLE else k, {figure: next(rows) for figure in wanted})
            for k, wanted in figures.wanted(rules)
        )
        # The median of the expected ranks would not be the expected median.
        if "first_rank" in whole.means and self._settings.ties != "expected":
            ranks = np.sort(whole.per_query["first_rank"][whole.per_query["first_rank"] > 0])
            whole.means["median_rank"] = float(ranks[(len(ranks) - 1) // 2] + ranks[len(ranks) // 2]) / 2
        queries = max(int(np.count_nonzero(self._counted)), 1)
        precision, recall, hit_rate = self._by_rank / (self._scorer.unit * queries)
        return Scores(
            self._relevant,
            self._counted,
            cutoffs,
            Figures(whole.per_query, whole.means) if rules.is_whole else None,
            precision,
            recall,
            hit_rate,
            self._mean_balls(self._balls, queries) if self._balls else None,
            _distributions(self._samples) if self._samples else None,
            self._top,
        )

    def _cutoff(self, k: int, values: dict[Figure, Floats]) -> Cutoff:
        per_query = {figure.formula.__name__: each for figure, each in values.items()}
        by_hit = self._settings.skip == "no_hit" and "hit_rate" in per_query
        in_map = per_query["hit_rate"] > 0 if by_hit else self._counted
        means = {}
        for figure, each in values.items():
            # A query that is left out scores 0, so it changes only the divisor.
            if queries := int(
                np.count_nonzero({"counted": self._counted, "in_map": in_map}.get(figure.mean_over, each))
            ):
                means[figure.formula.__name__] = float(each.sum()) / queries
        return Cutoff(k, per_query, means, in_map)

    def _mean_balls(self, sums: BallSums, queries: int) -> Balls:
        if self._settings.radius_average == "pooled":
            precision, recall = (
                ratio(sums.hits, sums.items),
                sums.hits / max(int(self._relevant[self._counted].sum()), 1),
            )
        elif self._settings.radius_average == "non_empty":
            precision, recall = ratio(sums.precision, sums.non_empty), ratio(sums.recall, sums.non_empty)
        else:
            precision, recall = sums.precision / queries, sums.recall / queries
        relevant, irrelevant = (_shares(np.diff(each, prepend=0)) for each in (sums.hits, sums.items - sums.hits))
        return Balls(precision, recall, (queries - sums.non_empty) / queries, relevant, irrelevant)


def _distributions(samples: list[Sample]) -> Distributions:
    relevant, weights, irrelevant = map(np.concatenate, zip(*samples, strict=True))
    finite = np.isfinite(relevant)
    relevant, weights, irrelevant = relevant[finite], weights[finite], irrelevant[np.isfinite(irrelevant)]
    both = np.concatenate([relevant, irrelevant])
    if not len(both):
        return Distributions(both, both, both)
    low, high = both.min(), both.max()
    shares = np.linspace(0, 1, _BINS + 1)
    edges = np.maximum.accumulate(low * (1 - shares) + (high if high > low else low + max(abs(low), 1)) * shares)

    def counts(values: Floats, weights: Integers | None = None) -> NDArray[Any]:
        return np.bincount(np.searchsorted(edges[1:-1], values, "right"), weights, _BINS)

    return Distributions(edges, _shares(counts(relevant, weights)), _shares(counts(irrelevant)))


def _shares(counts: NDArray[Any]) -> Floats:
    return counts / counts.sum() if counts.any() else np.empty(0)
