"""Scores one tracker on one sequence. Time and memory follow the pairs of boxes that overlap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.mot import layout
from scorewire_server.metrics.mot.figures import Counts
from scorewire_server.metrics.mot.layout import ALPHAS, LOCALISATION, SCORED, Floats, Graph, Indices, Roles, Side
from scorewire_server.metrics.mot.protocols import TRUTH_DEFAULTS, Columns, Protocol

_find_pairs, _link_ids, _match_for_hota, _sum_hota, _match_for_clear, _hash_rows = (
    Kernel("scorewire_server.metrics.mot.kernels", name)
    for name in ("find_pairs", "link_ids", "match_for_hota", "sum_hota", "match_for_clear", "hash_rows")
)
_solve = Kernel("scorewire_server.metrics.mot.solver", "solve")

ROW_BYTES = 200  # a row as floats, and its places in the arrays by row and by id
PAIR_BYTES = 40  # a pair, and a link of ids should it need its own
CELL_BYTES = 12  # one truth x one result in the busiest frame
_CELLS_AT_ONCE = 20_000_000
_STEPS_AT_ONCE = 100_000_000  # of the solver
_MOSTLY_TRACKED, _MOSTLY_LOST = 0.8, 0.2

Lists = dict[str, NDArray[Any]]


class NoRoom(Exception):
    """There are more overlapping pairs than the caller made room for."""


class Boxes(NamedTuple):
    """One side of a sequence, in the order of its frames."""

    columns: Columns
    roles: Roles

    def through(self, frame: int) -> Boxes:
        end = np.searchsorted(self.columns["frames"], np.int64(frame), "right")
        return Boxes({name: column[:end] for name, column in self.columns.items()}, self.roles[:end])


@dataclass
class Tally:
    sums: Floats
    switches: Lists
    timeline: Lists | None


def busiest_frame(frames: NDArray[Any]) -> int:
    """The most rows that a frame has, from frames in order."""
    return int(np.diff(_run_starts(frames), append=len(frames)).max(initial=0))


def fingerprint(truth: Columns) -> int:
    """A hash that neither the order of the rows nor their types change. It tells mistakes apart, and guards nothing."""
    rows = len(truth["ids"])
    hashes = np.zeros(rows, np.uint64)
    _hash_rows(np.add(truth["boxes"], 0.0, dtype=np.float64, order="C").view(np.uint64), hashes)  # -0.0 becomes 0.0
    words = np.empty((rows, 1), np.int64)
    for name in ("frames", "ids", *TRUTH_DEFAULTS):
        words[:, 0] = truth[name] if name in truth else TRUTH_DEFAULTS[name]
        _hash_rows(words.view(np.uint64), hashes)
    return int(hashes.sum())


def score(
    truth: Boxes,
    results: Boxes,
    protocol: Protocol,
    length: int,
    *,
    room: int,
    with_timeline: bool,
    check: Callable[[], None],
) -> Tally:
    """`room` is the number of pairs to allocate. `check` is called often, and raises to stop the work."""
    sequence = _Sequence(truth, results, protocol, room, check)
    sequence.find_pairs()
    hota = np.zeros((5, len(ALPHAS))) if protocol.is_motmetrics else sequence.hota_sums()
    history, matches = sequence.clear()
    true_boxes, predicted_boxes = int(sequence.truth_sizes.sum()), int(sequence.result_sizes.sum())
    is_present = sequence.truth_sizes > 0
    tracked = history.matches[is_present] / sequence.truth_sizes[is_present]
    matched_pairs = matches.pair[matches.pair >= 0]
    switches = sequence.switches(matches)
    if protocol.is_motmetrics:
        length = len(np.union1d(*(side.columns["frames"][side.roles == SCORED] for side in (truth, results))))
    counts = Counts(
        truth_boxes=true_boxes,
        predicted_boxes=predicted_boxes,
        truth_ids=len(tracked),
        predicted_ids=int(np.count_nonzero(sequence.result_sizes)),
        frames=length,
        removed_truth_boxes=len(truth.roles) - true_boxes,
        removed_predicted_boxes=len(results.roles) - predicted_boxes,
        true_positives=len(matched_pairs),
        motp_sum=sequence.pairs.iou.take(matched_pairs).sum(),
        id_switches=len(switches["frame"]),
        fragmentations=int(history.beginnings.sum() - np.count_nonzero(history.beginnings)),
        mostly_tracked=int((tracked >= _MOSTLY_TRACKED if protocol.is_motmetrics else tracked > _MOSTLY_TRACKED).sum()),
        mostly_lost=int((tracked < _MOSTLY_LOST).sum()),
        clear_frames=length if protocol.is_motmetrics or (true_boxes and predicted_boxes) else 0,
        id_true_positives=sequence.identity_matches(),
    )
    timeline = sequence.timeline(matches) if with_timeline else None
    return Tally(np.concatenate([counts, hota.ravel()]), switches, timeline)


def best_edges(starts: Indices, column: Indices, weight: Floats, columns: int, check: Callable[[], None]) -> Indices:
    """The edges of the one-to-one assignment with the largest total weight. See `Graph`."""
    graph = Graph(starts, column, weight, _indices(len(starts) - 1))
    _run_pass(_solve, (graph, columns), (0, 1), _search(columns), check)
    return graph.chosen[graph.chosen >= 0]


def _run_pass(
    kernel: Kernel, arguments: tuple[Any, ...], stops: Sequence[int], search: layout.Search, check: Callable[[], None]
) -> None:
    """Run a kernel from each stop to the next, with a check at each, and wherever the solver pauses."""
    for first, end in pairwise(stops):
        while first < end:
            check()
            search.state[layout.STEPS_LEFT] = _STEPS_AT_ONCE
            if (first := kernel(*arguments, first, end, search)) < 0:
                raise NoRoom


class _Sequence:
    def __init__(self, truth: Boxes, results: Boxes, protocol: Protocol, room: int, check: Callable[[], None]) -> None:
        self._rules, self._check, self._frames = protocol.rules, check, truth.columns["frames"]
        both = [side.columns["frames"] for side in (truth, results)]
        numbers = np.sort(np.concatenate([frames[_run_starts(frames)] for frames in both]))
        numbers = numbers[_run_starts(numbers)]
        self._truth, self._truth_ids = _side(truth, numbers)
        self._results, self._result_ids = _side(results, numbers)
        rows, columns = (np.diff(side.starts).astype(np.int64) for side in (self._truth, self._results))
        most_rows, most_columns, most_cells = (int(each.max(initial=0)) for each in (rows, columns, rows * columns))
        self._stops = [*_run_starts(np.cumsum(rows * columns) // _CELLS_AT_ONCE).tolist(), len(numbers)]
        self._frame = layout.Frame(*np.empty((4, most_columns)), _indices(most_columns))  # type: ignore[call-arg]
        self._graph = Graph(_indices(most_rows + 1), _indices(most_cells), np.empty(most_cells), _indices(most_rows))
        self._search = _search(most_columns)
        self.pairs = layout.Pairs(_indices(len(truth.roles) + 1, 0), _indices(room), np.empty(room), _indices(room))
        self.truth_sizes, self.result_sizes = _indices(len(self._truth_ids), 0), _indices(len(self._result_ids), 0)

    def _run(self, kernel: Kernel, *arguments: Any) -> None:
        _run_pass(kernel, (*arguments, self._graph), self._stops, self._search, self._check)

    def find_pairs(self) -> None:
        common = self._truth, self._results, self._rules, self.pairs
        self._run(_find_pairs, *common, self._frame)
        self._check()
        most, tracks = int(self.pairs.starts[-1]), len(self._truth_ids)
        self._links = layout.Links(_indices(tracks + 1), _indices(most), np.empty(most), np.empty(most))
        chains = _indices(tracks, -1), _indices(len(self._frames)), _indices(len(self._result_ids), -1)
        result_sums = np.zeros(len(self._results.roles))
        _link_ids(*common, self._links, self.truth_sizes, self.result_sizes, result_sums, *chains)

    def hota_sums(self) -> Floats:
        rows = len(self._frames)
        chains = self._links, _indices(int(self._links.starts[-1]), -1), _indices(rows), np.empty(rows)
        self._run(_match_for_hota, self._truth, self._results, self.pairs, *chains)
        sums = np.zeros((5, len(ALPHAS)))
        _sum_hota(*chains, self.truth_sizes, self.result_sizes, np.zeros(len(ALPHAS)), sums)
        sums[LOCALISATION] = sums[LOCALISATION, ::-1].cumsum()[::-1]
        return sums

    def clear(self) -> tuple[layout.History, layout.Matches]:
        tracks, rows = len(self._truth_ids), len(self._frames)
        history = layout.History(*(_indices(tracks, start) for start in (-1, -1, 0, 0, 0)))
        matches = layout.Matches(_indices(rows, -1), _indices(rows, -1))
        self._run(_match_for_clear, self._truth, self._results, self._rules, self.pairs, history, matches, self._frame)
        return history, matches

    def identity_matches(self) -> float:
        links = self._links
        chosen = best_edges(links.starts, links.track, links.hits, len(self._result_ids), self._check)
        return float(links.hits[chosen].sum())

    def _partners(self, pairs: Indices) -> NDArray[np.int64]:
        return self._result_ids[self._results.tracks[self.pairs.result[pairs]]]

    def switches(self, matches: layout.Matches) -> Lists:
        rows = np.flatnonzero(matches.switched_from >= 0)
        rows = rows[np.lexsort((self._truth.tracks[rows], self._frames[rows]))]
        return {
            "frame": self._frames[rows],
            "truth_id": self._truth_ids[self._truth.tracks[rows]],
            "old_id": self._result_ids[matches.switched_from[rows]],
            "new_id": self._partners(matches.pair[rows]),
        }

    def timeline(self, matches: layout.Matches) -> Lists:
        rows = np.flatnonzero(self._truth.roles == SCORED)
        rows = rows[np.argsort(self._truth.tracks[rows], kind="stable")]
        tracks, frames, pairs = self._truth.tracks[rows], self._frames[rows].astype(np.int64), matches.pair[rows]
        matched, partners = pairs >= 0, np.zeros(len(rows), np.int64)
        partners[matched] = self._partners(pairs[matched])
        starts = _run_starts(tracks, frames - np.arange(len(rows)), matched, partners)
        return {
            "truth_id": self._truth_ids[tracks[starts]],
            "first_frame": frames[starts],
            "last_frame": frames[starts] + np.diff(starts, append=len(rows)) - 1,
            "matched": matched[starts],
            "predicted_id": partners[starts],
        }


def _side(side: Boxes, frame_numbers: NDArray[Any]) -> tuple[Side, NDArray[np.int64]]:
    """With the id of each track."""
    ids = side.columns["ids"].astype(np.int64)
    low, high = (int(ids.min()), int(ids.max())) if len(ids) else (0, 0)
    if high - low < len(ids):  # then some tracks are empty, and no sort is needed
        names, tracks = np.arange(high - low + 1) + low, ids - low
    else:
        names, tracks = np.unique(ids, return_inverse=True)
    starts = np.append(np.searchsorted(side.columns["frames"], frame_numbers), len(ids)).astype(np.int32)
    boxes = np.require(side.columns["boxes"], np.float64, ["C", "A"])
    return Side(starts, boxes, side.roles.copy(), tracks.astype(np.int32)), names


def _run_starts(*columns: NDArray[Any]) -> NDArray[np.int64]:
    """The rows at which any of the columns takes a new value."""
    is_new = np.zeros(len(columns[0]), bool)
    is_new[:1] = True
    for column in columns:
        is_new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_new)


def _indices(size: int, start: int | None = None) -> Indices:
    return np.empty(size, np.int32) if start is None else np.full(size, start, np.int32)


def _search(columns: int) -> layout.Search:
    places = _indices(columns), *np.empty((2, columns)), *np.empty((3, columns), np.int32)
    return layout.Search._make([*places, np.zeros(len(layout.STATE))])
