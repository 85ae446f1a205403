"""What a ranker finds out about a block of queries. It is all that the figures know of a ranker."""

from typing import NamedTuple

import numpy as np

from scorewire_server.metrics.retrieval.arrays import Grades, Integers, Ranks, starts_of
from scorewire_server.metrics.retrieval.truth import Tally


class Hits(NamedTuple):
    """Each query's relevant items in order of rank, with ties in gallery order."""

    starts: Integers
    """Query q has the hits from `starts[q]` up to `starts[q + 1]`."""
    ranks: Ranks
    """From 1."""
    grades: Grades
    """Only graded figures need these."""


class Groups(NamedTuple):
    """Each query's groups of tied items, in order of rank. Those without a hit are left out."""

    starts: Integers
    """Query q has the groups from `starts[q]` up to `starts[q + 1]`."""
    before: Ranks
    """The number of items that rank ahead of the group."""
    size: Ranks
    hits: Ranks


class Ranking(NamedTuple):
    """A ranker may stop once it is past the deepest rank that the settings ask for.

    For graded figures it lists every hit of its groups. Otherwise it need list none unless ties go by index.
    """

    tally: Tally
    hits: Hits
    groups: Groups

    def from_grade(self, lowest: int) -> Ranking:
        """The same ranking, in which only the hits from a grade up are relevant."""
        hits, groups = self.hits, self.groups
        kept = hits.grades >= lowest
        kept_before = starts_of(kept)
        in_group = np.diff(kept_before[starts_of(groups.hits)]).astype(np.int32)
        used = in_group > 0
        return Ranking(
            self.tally,
            Hits(kept_before[hits.starts], hits.ranks[kept], hits.grades[kept]),
            Groups(starts_of(used)[groups.starts], groups.before[used], groups.size[used], in_group[used]),
        )
