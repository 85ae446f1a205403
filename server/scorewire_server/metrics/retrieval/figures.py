"""Every retrieval figure, as a NumPy formula that gives one value for each query of a block.

R is a query's number of relevant items, and h(k) the hits among its first k. To add a figure, write its function and
list it in FIGURES. It then exists for codes, embeddings and matrices, per query and as a mean.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval.arrays import Floats, Integers
from scorewire_server.metrics.retrieval.orders import GradedSums, Order, TiedOrder, order_of, ratio
from scorewire_server.metrics.retrieval.ranking import Ranking
from scorewire_server.metrics.retrieval.settings import WHOLE, Settings

_HIGHEST_EXPONENT = 1000  # 2^g must fit a float


class Rules(NamedTuple):
    """What the figures of all blocks share."""

    settings: Settings
    length: int
    """That of the whole ranking."""
    is_whole: bool
    """Whether the ranker goes to the end of the ranking."""
    min_grade: int
    discounts: Floats
    """`discounts[i]` is the sum of 1/log2(1 + rank) over ranks 1 to i. Only graded figures need it."""


class Block:
    """The rankings of a block of queries."""

    def __init__(self, ranking: Ranking, rules: Rules) -> None:
        self.rules, self.settings, self.tally = rules, rules.settings, ranking.tally
        self.graded_order = order_of(ranking, self.settings.ties)
        """Here every item that gains is a hit, even one below `min_grade`."""
        if self.settings.graded and rules.min_grade > 1:
            ranking = ranking.from_grade(rules.min_grade)
            self.order = order_of(ranking, self.settings.ties)
        else:
            self.order = self.graded_order
        self.all_orders = TiedOrder(ranking, "expected")


@dataclass
class Cut:
    """A block's rankings down to a cut-off, with the values that several figures share."""

    block: Block
    cutoff: int

    def __post_init__(self) -> None:
        self.order, self.settings, self.relevant = self.block.order, self.block.settings, self.block.tally.relevant
        self.k = np.full(len(self.relevant), self.block.rules.length if self.cutoff == WHOLE else self.cutoff)

    def capped(self, counts: Integers) -> Integers:
        """min(k, counts). The whole ranking caps nothing, since qrels may list more items than the gallery has."""
        return counts if self.cutoff == WHOLE else np.minimum(counts, self.cutoff)

    @cached_property
    def hits(self) -> NDArray[Any]:
        return self.order.hits_within(self.k[:, None])[:, 0]

    @cached_property
    def gains(self) -> Floats:
        grades = np.arange(self.block.tally.by_grade.shape[1], dtype=np.float64)
        return grades if self.settings.gain == "linear" else np.exp2(np.minimum(grades, _HIGHEST_EXPONENT)) - 1

    @cached_property
    def graded(self) -> GradedSums:
        return self.block.graded_order.graded_sums(self.k, self.gains, self.block.rules.discounts)


def _average_precision(cut: Cut, order: Order) -> Floats:
    divisors = {"found": np.zeros_like(cut.relevant), "capped": cut.capped(cut.relevant), "total": cut.relevant}
    return order.average_precision(cut.k, divisors[cut.settings.ap_divisor], cut.settings.ap_rule == "trapezoid")


def ap(cut: Cut) -> Floats:
    """The sum of h(i)/i over the relevant ranks i up to k, over h(k), min(k, R) or R."""
    return _average_precision(cut, cut.order)


def ap_tie_aware(cut: Cut) -> Floats:
    """The mean of AP over all orders of the ties, whatever the tie policy."""
    return _average_precision(cut, cut.block.all_orders)


def precision(cut: Cut) -> Floats:
    """h(k)/k. When it is clipped, k is lowered to the rank of the last relevant item."""
    plain: Floats = cut.hits / cut.k
    if cut.settings.precision_rule == "plain":
        return plain
    is_clipped, last_reciprocal = cut.order.last_within(cut.k)
    return plain + cut.relevant * (last_reciprocal - is_clipped / cut.k)


def recall(cut: Cut) -> Floats:
    """h(k)/R."""
    return ratio(cut.hits, cut.relevant)


def recall_capped(cut: Cut) -> Floats:
    """h(k)/min(k, R)."""
    return ratio(cut.hits, cut.capped(cut.relevant))


def hit_rate(cut: Cut) -> Floats:
    """1 if h(k) > 0. Its mean is the CMC curve, which metric learning calls Recall@K."""
    return cut.order.hit_within(cut.k[:, None])[:, 0]


def rr(cut: Cut) -> Floats:
    """1 over the first relevant rank, or 0 if that is beyond k."""
    return cut.order.first_reciprocal(cut.k)


def ndcg(cut: Cut) -> Floats:
    """The sum of gain/log2(1 + i) over the first k ranks, over that sum with the highest grades first."""
    at_least = cut.capped(np.cumsum(cut.block.tally.by_grade[:, :0:-1], axis=1))[:, ::-1]
    # Each step up in gain is earned by all the items from that grade up. A running sum ignores unused grades exactly.
    ideal = np.cumsum(cut.block.rules.discounts[at_least] * np.diff(cut.gains), axis=1)[:, -1]
    return ratio(cut.graded.dcg, ideal)


def acg(cut: Cut) -> Floats:
    """The mean grade of the first k items."""
    return cut.graded.grades / cut.k


def wap(cut: Cut) -> Floats:
    """The mean of ACG@i over the ranks i up to k whose items have a grade."""
    assert cut.graded.acg is not None
    return ratio(cut.graded.acg, cut.block.graded_order.hits_within(cut.k[:, None])[:, 0])


def ap_at_r(cut: Cut) -> Floats:
    """The sum of h(i)/i over the relevant ranks i up to R, over R."""
    return cut.order.average_precision(cut.relevant, cut.relevant, trapezoid=False)


def r_precision(cut: Cut) -> Floats:
    """h(R)/R."""
    return ratio(cut.order.hits_within(cut.relevant[:, None])[:, 0], cut.relevant)


def inp(cut: Cut) -> Floats:
    """R over the last relevant rank, or 0 if a relevant item is not in the ranking."""
    return cut.relevant * cut.order.last_within(cut.k)[1]


def first_rank(cut: Cut) -> Floats:
    """The first relevant rank, or 0 if there is none."""
    return cut.order.first_rank


class Figure(NamedTuple):
    """Its name is its function's."""

    formula: Callable[[Cut], Floats]
    at_cutoffs: bool = True
    of_whole: bool = False
    """Whether it is given once for the whole ranking, whatever the cut-offs."""
    needs_grades: bool = False
    needs_fixed_order: bool = False
    """Whether it exists for ties by index alone. It may then read `cut.order.ranks` and `cut.order.starts`."""
    mean_over: str = "counted"
    """The queries in its mean: all that are `counted`, those `in_map`, or the counted ones where it is `nonzero`."""


FIGURES = (
    Figure(ap, mean_over="in_map"),
    Figure(ap_tie_aware),
    Figure(precision),
    Figure(recall),
    Figure(recall_capped),
    Figure(hit_rate),
    Figure(rr, of_whole=True),
    Figure(ndcg, needs_grades=True),
    Figure(acg, needs_grades=True),
    Figure(wap, needs_grades=True, needs_fixed_order=True, mean_over="in_map"),
    Figure(ap_at_r, at_cutoffs=False, of_whole=True),
    Figure(r_precision, at_cutoffs=False, of_whole=True),
    Figure(inp, at_cutoffs=False, of_whole=True),
    Figure(first_rank, at_cutoffs=False, of_whole=True, mean_over="nonzero"),
)


def wanted(rules: Rules) -> list[tuple[int, list[Figure]]]:
    """Each cut-off with its figures, and last WHOLE with those of the whole ranking."""
    settings = rules.settings
    known = [
        figure
        for figure in FIGURES
        if (settings.graded or not figure.needs_grades) and (settings.ties == "index" or not figure.needs_fixed_order)
    ]
    at_cutoffs = [figure for figure in known if figure.at_cutoffs]
    of_whole = [figure for figure in known if figure.of_whole and rules.is_whole]
    return [*((k, at_cutoffs) for k in settings.cutoffs), (WHOLE, of_whole)]


def per_query(block: Block) -> Floats:
    """A row for each of the `wanted` figures, and a column for each query."""
    cuts = [(Cut(block, k), figures) for k, figures in wanted(block.rules)]
    return np.array([figure.formula(cut) for cut, figures in cuts for figure in figures], np.float64)


def by_rank(block: Block) -> tuple[Floats, Floats, Floats]:
    """Precision, recall and hit rate, each as queries x the settings' ranks."""
    ranks, relevant = block.settings.ranks, block.tally.relevant
    ks = np.tile(ranks, (len(relevant), 1))
    hits = block.order.hits_within(ks)
    return hits / ranks, ratio(hits, relevant[:, None]), block.order.hit_within(ks)


class BallSums(NamedTuple):
    """Sums over queries, for each radius. A query's ball holds the items within that Hamming distance."""

    precision: Floats
    recall: Floats
    hits: Floats
    items: Floats
    non_empty: Floats


def by_radius(sizes: Integers, hits: Integers, relevant: Integers) -> BallSums:
    """`sizes` and `hits` count the items and the relevant items, as queries x distances."""
    items, hits = np.cumsum(sizes, axis=1), np.cumsum(hits, axis=1)
    values = ratio(hits, items), ratio(hits, relevant[:, None]), hits, items, items > 0
    return BallSums(*(each.sum(axis=0, dtype=np.float64) for each in values))
