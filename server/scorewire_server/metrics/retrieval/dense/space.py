"""The arrays that the dense kernels read and write.

Inside this package a higher score is always better, so distances are negated. A *tile* is a block of a score matrix
or of a product of embeddings. Its entry for a query and an item gives the item's *screened* score,
`entry * item_scale + item_shift`, and from that the estimate `screened * query_scale + query_shift`. The estimate lies
within the query's `slack` of the exact score, which is worked out only where that doubt could change a rank.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from scorewire_server.metrics.retrieval.arrays import Floats, Integers, Lists, Ranks

DOT, COSINE, L2 = range(3)
LANES = 32
"""Scores are compared, and dimensions summed, this many at a time."""
BUCKETS_PER_TARGET = 16
GROUP, PANEL = 6, 64
"""The coarse product takes this many queries and this many items at a time."""


class Vectors(NamedTuple):
    """What exact scores are made from."""

    similarity: int
    query: NDArray[Any]
    gallery: NDArray[Any]
    query_lengths: Floats
    gallery_lengths: Floats


class Space(NamedTuple):
    """How to read a tile. For a given matrix the slack is 0, and the vectors are empty."""

    item_scale: NDArray[Any]
    item_shift: NDArray[Any]
    """NaN for junk, which then fails every comparison."""
    query_scale: Floats
    query_shift: Floats
    slack: Floats
    places: Integers
    """Each item's position in the order that breaks ties."""
    vectors: Vectors


class Targets(NamedTuple):
    """The relevant items of a block of queries, each query's in order of rank."""

    queries: Integers
    starts: Integers
    scores: Floats
    """Exact."""
    places: Ranks
    floors: NDArray[Any]
    """For each query, the screened score below which an item surely ranks behind all its targets."""
    removed: Lists


class Counts(NamedTuple):
    """For each target, counts of the gallery items that are not targets. Those of different tiles add up."""

    between: Ranks
    """The items that rank between the previous target and this one."""
    tied: Ranks
    """For the first target of a group of ties, the items in the group."""
    tied_ahead: Ranks
    """For the same target, those of them that rank ahead of it."""


class Scratch(NamedTuple):
    """Room for the work on one row of a tile."""

    masks: Integers
    columns: Ranks
    indexes: Ranks
    buckets: Ranks


class First(NamedTuple):
    """Each query's best items so far, in order of rank. An unused slot has the item -1."""

    scores: Floats
    items: Integers
