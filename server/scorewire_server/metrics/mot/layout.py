"""The arrays that the kernels read and write. Rows are in the order of their frames, and -1 stands for none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Roles = NDArray[np.int8]

EPS = 2.0**-52
THRESHOLD = 0.5
ALPHAS = 0.05 + 0.05 * np.arange(19)  # as TrackEval computes them, which is a last bit above k / 20 for nine

# What a row is to a protocol. Results are only ever DROPPED or SCORED.
DROPPED = 0
SCORED = 1
DISTRACTOR = 2  # a result that is assigned to it is removed
BYSTANDER = 3  # not scored, but a result that is assigned to it is not assigned to a distractor
REGION = 4  # an unassigned result that lies mostly inside it is removed

# The rows of HOTA's sums, each with one value an alpha.
MATCHES, ASSOCIATION, ASSOCIATION_RECALL, ASSOCIATION_PRECISION, LOCALISATION = range(5)


class Side(NamedTuple):
    """The truth or the results of one sequence."""

    starts: Indices
    """Where each frame's rows start, and then where the last one's end. Both sides list the same frames."""
    boxes: Floats
    roles: Roles
    tracks: Indices
    """Each row's id, as a small number from 0."""


class Rules(NamedTuple):
    are_corners: bool
    offset: float
    """Taken from x and y before the corners are computed, which moves the last bits of an IoU."""
    removes_unassigned: bool
    is_motmetrics: bool


class Pairs(NamedTuple):
    """The scored boxes that overlap, by truth row."""

    starts: Indices
    result: Indices
    iou: Floats
    link: Indices


class Links(NamedTuple):
    """The pairs of ids whose boxes ever overlap, by truth id."""

    starts: Indices
    track: Indices
    alignment: Floats
    hits: Floats
    """The frames in which they overlap enough for the identity figures."""


class Graph(NamedTuple):
    """An assignment problem. A row's edges run from its start to the next row's, and only positive weights count."""

    starts: Indices
    column: Indices
    weight: Floats
    chosen: Indices
    """The answer: each row's edge."""


class Search(NamedTuple):
    """The solver's scratch: one place a column, and its state."""

    owner: Indices
    price: Floats
    distance: Floats
    via_row: Indices
    via_edge: Indices
    reached: Indices
    state: Floats
    """The steps that it may still take, whether it has paused for want of them, and where. See the places below."""


STEPS_LEFT, IS_PAUSED, NEWCOMER, REACHED, SETTLED, ROW, LEAVER, BASE, TOTAL = STATE = range(9)


class Frame(NamedTuple):
    """Scratch with one place for each result of a frame."""

    left: Floats
    top: Floats
    right: Floats
    bottom: Floats
    near: Indices


class History(NamedTuple):
    """What CLEAR remembers of each truth id."""

    partner: Indices
    """The predicted id of its latest match."""
    matched_at: Indices
    """When that was, on the clock below."""
    clock: Indices
    """The frames so far that could have continued a match. TrackEval has one clock for all ids, at place 0."""
    matches: Indices
    beginnings: Indices
    """Its matches that continued none."""


class Matches(NamedTuple):
    """What CLEAR made of each truth row."""

    pair: Indices
    switched_from: Indices
