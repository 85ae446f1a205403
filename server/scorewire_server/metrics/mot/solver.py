"""The assignment with the largest total weight, by shortest augmenting paths over the edges alone.

SciPy's solvers would cost 0.18 s to import and a call from Python for each frame, and its dense one needs a table of
all rows by all columns. Tests hold this one's totals equal to SciPy's.
"""

import numpy as np

from scorewire_server.metrics.jit import helper, integer, kernel
from scorewire_server.metrics.mot.layout import (
    BASE,
    IS_PAUSED,
    LEAVER,
    NEWCOMER,
    REACHED,
    ROW,
    SETTLED,
    STEPS_LEFT,
    TOTAL,
    Graph,
    Search,
)


@helper
def assign(graph: Graph, rows: int, first_column: int, columns: int, search: Search) -> bool:
    """Fill `graph.chosen`. The columns are numbered from `first_column`.

    Each row in turn takes the column that gains most at today's prices, and may push other rows along or out.
    A hard problem takes minutes, so it returns False when out of steps, and the same call then carries on.
    """
    state = search.state
    steps, is_resuming = int(state[STEPS_LEFT]), state[IS_PAUSED] > 0
    state[IS_PAUSED] = 0
    for column in range(0 if is_resuming else columns):
        search.owner[column], search.price[column], search.distance[column] = -1, 0.0, np.inf
    for newcomer in range(int(state[NEWCOMER]) if is_resuming else 0, rows):
        graph.chosen[newcomer] = -1
        # `reached` lists the columns with a distance: the first `settled` have their final one.
        reached = settled = 0
        row, base = newcomer, 0.0
        leaver, total, free = newcomer, 0.0, -1
        if is_resuming:
            reached, settled, row = int(state[REACHED]), int(state[SETTLED]), int(state[ROW])
            leaver, base, total, is_resuming = int(state[LEAVER]), state[BASE], state[TOTAL], False
        while True:
            if steps <= 0:
                state[IS_PAUSED], state[NEWCOMER], state[REACHED], state[SETTLED] = 1, newcomer, reached, settled
                state[ROW], state[LEAVER], state[BASE], state[TOTAL] = row, leaver, base, total
                return False
            steps -= graph.starts[row + 1] - graph.starts[row] + reached - settled
            for edge in range(graph.starts[row], graph.starts[row + 1]):
                column = graph.column[edge] - first_column
                distance = base + search.price[column] - graph.weight[edge]
                if graph.weight[edge] > 0 and distance < search.distance[column] and search.owner[column] > -2:
                    if search.distance[column] == np.inf:
                        search.reached[reached] = column
                        reached += 1
                    search.distance[column], search.via_row[column], search.via_edge[column] = distance, row, edge
            nearest, least = -1, total
            for place in range(settled, reached):
                column = search.reached[place]
                distance = search.distance[column]
                if distance < least or (distance == least and nearest >= 0 and search.owner[column] == -1):
                    nearest, least = place, distance
            if nearest < 0:  # nothing is better than leaving `leaver` out
                break
            column = search.reached[nearest]
            if search.owner[column] == -1:
                total, free = least, column
                break
            search.reached[nearest], search.reached[settled] = search.reached[settled], column
            settled += 1
            row = search.owner[column]
            search.owner[column] = -2 - row  # marks it as settled, which rounding must not undo
            base = least + graph.weight[graph.chosen[row]] - search.price[column]
            if base < total:
                leaver, total = row, base
        for place in range(reached):
            column = search.reached[place]
            if place < settled:
                search.price[column] += total - search.distance[column]
                search.owner[column] = -2 - search.owner[column]
            search.distance[column] = np.inf
        if free < 0 and leaver != newcomer:
            free = graph.column[graph.chosen[leaver]] - first_column
            graph.chosen[leaver] = -1
        while free >= 0:
            row = search.via_row[free]
            given_up = graph.chosen[row]
            graph.chosen[row], search.owner[free] = search.via_edge[free], row
            free = -1 if given_up < 0 else graph.column[given_up] - first_column
    state[STEPS_LEFT] = steps
    return True


@kernel
def solve(graph: Graph, columns: int, first: int, end: int, search: Search) -> int:
    """One problem, as a pass of one frame."""
    return end if assign(graph, len(graph.chosen), integer(0), columns, search) else first
