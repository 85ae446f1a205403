"""What a job is asked to compute."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorewire_server.metrics.retrieval.arrays import Integers

WHOLE = -1
"""The cut-off that stands for the whole ranking."""

_EVERY_RANK_UP_TO = 1000


@dataclass(frozen=True)
class Settings:
    cutoffs: Sequence[int]
    """Each is WHOLE or at least 1. One beyond the end of a ranking still divides its precision."""
    ranks: Integers
    """The rising ranks of the PR and CMC curves."""
    curves: bool
    """Whether to give PR by radius for codes, and the distributions of the scores."""
    ties: str = "index"
    """index, expected, best or worst."""
    ap_divisor: str = "found"
    """found, capped or total."""
    ap_rule: str = "steps"
    """steps or trapezoid."""
    precision_rule: str = "plain"
    """plain, or clipped at the last relevant rank."""
    skip: str = "none"
    """none, no_relevant or no_hit."""
    radius_average: str = "per_query"
    """per_query, pooled or non_empty."""
    graded: bool = False
    gain: str = "exponential"
    """exponential or linear."""
    show_top: int = 0
    """How many of each query's first items to list."""

    def depth(self, length: int) -> int:
        """The deepest rank that a cut-off or the curve by rank asks for."""
        return length if WHOLE in self.cutoffs else min(length, max(*self.cutoffs, *self.ranks[-1:].tolist(), 1))


def default_ranks(length: int) -> Integers:
    """Every rank of a short ranking. Of a long one, about 200 that look smooth on a linear and on a log axis."""
    if length <= _EVERY_RANK_UP_TO:
        return np.arange(1, length + 1)
    steps = np.arange(1, 101) / 100
    round_ranks = np.outer([1, 2, 5], 10 ** np.arange(10)).ravel()
    spread = np.concatenate([length**steps, length * steps, round_ranks[round_ranks <= length]])
    return np.array(sorted(set(np.rint(spread).astype(int).tolist())))
