"""The kernel: every figure of a block of queries, for any code length, labels and options."""

import numpy as np

from scorewire_server.metrics.retrieval import distances, figures, relevance, scan, stripes, ties
from scorewire_server.metrics.retrieval.figures import Hits, Plan, Sums
from scorewire_server.metrics.retrieval.jit import flag, helper, integer, kernel
from scorewire_server.metrics.retrieval.lanes import LANES
from scorewire_server.metrics.retrieval.layout import Gallery, Queries
from scorewire_server.metrics.retrieval.scan import COLUMNS, LIMIT, Goal, Rankings, Scratch
from scorewire_server.metrics.retrieval.selection import Lists

_NO_ROW = -(1 << 40)


@kernel
def score_block(queries: Queries, gallery: Gallery, plan: Plan, sums: Sums) -> None:
    rows, label_bits = min(plan.together, len(queries.codes)), len(gallery.columns) + 2
    # The last row of `counts`, `grades` and `at_least` is working space for the figures.
    rankings = Rankings(
        np.empty((rows, scan.STATE_FIELDS), np.int64),
        np.empty((rows, distances.CHOSEN + stripes.GROUP + 8 * queries.codes.shape[1]), np.int64),
        np.empty((rows, label_bits), np.int64),
        np.empty((rows + 1, 2 * (gallery.bits + 2)), np.int64),
        np.empty((rows, plan.capacity), np.int64),
        np.empty((rows + 1, plan.capacity if plan.graded else 1), np.uint16),
        np.empty((rows + 1, label_bits), np.int64),
    )
    words = np.empty((4, scan.TILE + LANES), np.uint16)
    for item in range(words.shape[1]):
        words[3, item] = item
    scratch = Scratch(
        # The extra plane keeps the rows from sharing their places in the cache.
        np.zeros((rows, scan.TILE_BLOCKS * distances.MOST_DIGITS + stripes.BLOCKS), np.int64),
        np.empty((5, scan.TILE_BLOCKS), np.int64),
        Lists(words[0], words[1], words[2], words[3]),
    )
    ranks = np.empty(plan.capacity, np.int32)
    goal = Goal(
        plan.depth, plan.graded or plan.ties == ties.INDEX, plan.graded, plan.graded and plan.ties != ties.INDEX
    )
    for start in range(0, len(queries.codes), rows):
        part = Queries(
            queries.first_row + start, queries.codes[start : start + rows], queries.labels[start : start + rows]
        )
        _rank(part, gallery, plan, goal, rankings, scratch)
        for row in range(len(part.codes)):
            state, tallies = rankings.states[row], rankings.counts[rows]
            found = (
                scan.order_hits(rankings, row, plan.graded, tallies, ranks, rankings.grades[rows])
                if goal.ordered
                else 0
            )
            for distance in range(gallery.bits + 1):
                tallies[distance] = scan.tally(rankings.counts[row], distance)
            by_grade = rankings.at_least[
                rows, : relevance.top_grade(gallery, rankings.columns[row, : state[COLUMNS]]) + 1
            ]
            hits = Hits(
                state[scan.RELEVANT], tallies, ranks[:found], rankings.grades[rows], rankings.at_least[row], by_grade
            )
            figures.score_query(start + row, hits, plan, sums)


@helper
def _rank(queries: Queries, gallery: Gallery, plan: Plan, goal: Goal, rankings: Rankings, scratch: Scratch) -> None:
    """A pass that starts from a good limit places few items in vain. The guess decides only the speed."""
    first, rows, states, no_limit = integer(0), len(queries.codes), rankings.states, gallery.bits + 1
    own_row = queries.first_row if plan.leave_one_out else _NO_ROW
    for row in range(rows):
        states[row, COLUMNS] = relevance.choose_columns(gallery, queries.labels[row], rankings.columns[row])
        distances.aim(queries.codes[row], gallery.digits, rankings.probes[row])
        scan.reset(rankings, row, no_limit)
    if plan.sample_depth:
        no, planes = flag(False), gallery.sample
        size = stripes.ITEMS * len(planes)
        sample = Gallery(size, gallery.bits, planes, gallery.digits, gallery.columns[:0], not no, planes)
        scan.scan(sample, first, rows, integer(_NO_ROW), Goal(plan.sample_depth, no, no, no), rankings, scratch)
        for row in range(rows):
            scan.reset(rankings, row, states[row, LIMIT] + 1)
    scan.scan(gallery, first, rows, own_row, goal, rankings, scratch)
    for row in range(rows):
        if states[row, LIMIT] == states[row, scan.GUESS]:  # it falls only once enough items lie inside it
            scan.reset(rankings, row, no_limit)
            scan.scan(gallery, row, row + 1, own_row, goal, rankings, scratch)
