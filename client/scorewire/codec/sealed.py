"""How a result shows that a member got it from a sealed data set, and the digits that it then has."""

from collections.abc import Iterable
from typing import Any

DECIMALS = 3  # a tenth of a per cent, as leaderboards print
TRUTH_PREFIX = "sealed: "
"""Before the data set's name, in place of the truth's digest, which would confirm a guess."""


def is_sealed(scored: Any) -> bool:
    """Whether a result or a summary holds only rounded headline figures."""
    return bool(scored.identity and scored.identity.truth.startswith(TRUTH_PREFIX))


def decimals(scored: Iterable[Any]) -> int:
    """The decimals with which to print the fractions of these results or summaries side by side."""
    return DECIMALS if any(map(is_sealed, scored)) else 4
