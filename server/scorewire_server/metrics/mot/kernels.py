"""The passes over one sequence.

Those that take `first` and `end` work on that range of frames, in order. They return the frame to go on from, which is
`end` unless the solver paused.
"""

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.jit import inlined, integer, kernel
from scorewire_server.metrics.mot.layout import (
    ALPHAS,
    ASSOCIATION,
    ASSOCIATION_PRECISION,
    ASSOCIATION_RECALL,
    DISTRACTOR,
    DROPPED,
    EPS,
    IS_PAUSED,
    LOCALISATION,
    MATCHES,
    REGION,
    SCORED,
    THRESHOLD,
    Floats,
    Frame,
    Graph,
    History,
    Indices,
    Links,
    Matches,
    Pairs,
    Rules,
    Search,
    Side,
)
from scorewire_server.metrics.mot.solver import assign

_CONTINUITY_BONUS = 1000.0
_KITTI_LEAST_HEIGHT = 25


@inlined
def _rows_of(side: Side, number: int) -> tuple[int, int]:
    """A frame's first row, and how many it has."""
    return integer(side.starts[number]), integer(side.starts[number + 1] - side.starts[number])


@inlined
def _corners(boxes: Floats, row: int, rules: Rules) -> tuple[float, float, float, float]:
    if rules.are_corners:
        return boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]
    left, top = boxes[row, 0] - rules.offset, boxes[row, 1] - rules.offset
    return left, top, left + boxes[row, 2], top + boxes[row, 3]


@inlined
def _intersection(frame: Frame, place: int, left: float, top: float, right: float, bottom: float) -> float:
    width = min(right, frame.right[place]) - max(left, frame.left[place])
    height = min(bottom, frame.bottom[place]) - max(top, frame.top[place])
    return width * height if width > 0 and height > 0 else 0.0


@inlined
def _area(frame: Frame, place: int) -> float:
    return (frame.right[place] - frame.left[place]) * (frame.bottom[place] - frame.top[place])


@kernel
def find_pairs(
    truth: Side,
    results: Side,
    rules: Rules,
    pairs: Pairs,
    frame: Frame,
    graph: Graph,
    first: int,
    end: int,
    search: Search,
) -> int:
    """Drop the results that the protocol removes, and keep the pairs that are left. Returns -1 if they do not fit."""
    for number in range(first, end):
        first_row, rows = _rows_of(truth, number)
        first_result, count = _rows_of(results, number)
        for place in range(count):
            box = _corners(results.boxes, first_result + place, rules)
            frame.left[place], frame.top[place], frame.right[place], frame.bottom[place] = box

        edges, removes = 0, rules.removes_unassigned
        for row in range(rows):
            graph.starts[row] = edges
            role = truth.roles[first_row + row]
            if role == DROPPED or role == REGION:  # noqa: SIM109
                continue
            left, top, right, bottom = _corners(truth.boxes, first_row + row, rules)
            near = np.uint64(0)
            for other in range(np.uint64(count)):  # without a branch, since most boxes lie apart
                frame.near[near] = other
                near += np.uint64((frame.left[other] < right) & (frame.right[other] > left))
            area = (right - left) * (bottom - top)
            for index in range(near):
                place = frame.near[index]
                shared, own = _intersection(frame, place, left, top, right, bottom), _area(frame, place)
                union = area + own - shared
                if shared > 0 and min(area, own, union) > EPS and results.roles[first_result + place] == SCORED:
                    iou = shared / union
                    if iou > 0:
                        graph.column[edges], graph.weight[edges] = first_result + place, iou
                        edges += 1
                        removes |= role == DISTRACTOR and iou >= THRESHOLD - EPS
        graph.starts[rows] = edges

        if removes:
            for edge in range(edges):  # the solver skips what is negative
                if graph.weight[edge] < THRESHOLD - EPS:
                    graph.weight[edge] = -graph.weight[edge]
            if not assign(graph, rows, first_result, count, search):
                return number
            for place in range(count):
                owner = search.owner[place]
                if owner >= 0:
                    is_removed = truth.roles[first_row + owner] == DISTRACTOR
                else:
                    is_removed = rules.removes_unassigned and _is_excused(truth, number, rules, frame, place)
                if is_removed:
                    results.roles[first_result + place] = DROPPED

        kept = integer(pairs.starts[first_row])
        for row in range(rows):
            if truth.roles[first_row + row] == SCORED:
                for edge in range(graph.starts[row], graph.starts[row + 1]):
                    if results.roles[graph.column[edge]] == SCORED:
                        if kept == len(pairs.iou):
                            return -1
                        pairs.result[kept], pairs.iou[kept] = graph.column[edge], abs(graph.weight[edge])
                        kept += 1
            pairs.starts[first_row + row + 1] = kept
    return end


@inlined
def _is_excused(truth: Side, number: int, rules: Rules, frame: Frame, place: int) -> bool:
    """KITTI does not count a false box that is small, or that lies mostly in a region without labels."""
    if frame.bottom[place] - frame.top[place] <= _KITTI_LEAST_HEIGHT + EPS:
        return True
    area = _area(frame, place)
    for row in range(truth.starts[number], truth.starts[number + 1]):
        if truth.roles[row] == REGION and area > EPS:
            left, top, right, bottom = _corners(truth.boxes, row, rules)
            if _intersection(frame, place, left, top, right, bottom) / area > THRESHOLD + EPS:
                return True
    return False


@kernel
def link_ids(
    truth: Side,
    results: Side,
    rules: Rules,
    pairs: Pairs,
    links: Links,
    truth_sizes: Indices,
    result_sizes: Indices,
    result_sums: Floats,
    first_row: Indices,
    next_row: Indices,
    link_of: Indices,
) -> None:
    """Count each id's boxes, and fill `links` and `pairs.link`. The sizes and sums start at 0, and the rest at -1."""
    for row in range(len(results.roles)):
        result_sizes[results.tracks[row]] += results.roles[row] == SCORED
    for pair in range(pairs.starts[len(truth.roles)]):
        result_sums[pairs.result[pair]] += pairs.iou[pair]
    for row in range(len(truth.roles) - 1, -1, -1):
        if truth.roles[row] == SCORED:
            track = truth.tracks[row]
            truth_sizes[track] += 1
            next_row[row], first_row[track] = first_row[track], row

    count = 0
    for track in range(len(truth_sizes)):
        links.starts[track] = start = count
        row = first_row[track]
        while row >= 0:
            row_sum = 0.0
            for pair in range(pairs.starts[row], pairs.starts[row + 1]):
                row_sum += pairs.iou[pair]
            for pair in range(pairs.starts[row], pairs.starts[row + 1]):
                other, iou = results.tracks[pairs.result[pair]], pairs.iou[pair]
                if link_of[other] < start:  # it was another truth id's
                    link_of[other] = count
                    links.track[count], links.alignment[count], links.hits[count] = other, 0.0, 0.0
                    count += 1
                pairs.link[pair] = link = link_of[other]
                divisor = result_sums[pairs.result[pair]] + row_sum - iou
                links.alignment[link] += iou / divisor if divisor > EPS else 0.0
                links.hits[link] += 1 - iou <= THRESHOLD if rules.is_motmetrics else iou >= THRESHOLD
            row = next_row[row]
        for link in range(start, count):
            shares = links.alignment[link]
            links.alignment[link] = shares / (truth_sizes[track] + result_sizes[links.track[link]] - shares)
    links.starts[len(truth_sizes)] = count


@inlined
def _lay_out(graph: Graph, pairs: Pairs, first_row: int, rows: int) -> int:
    """Give a graph one frame's pairs as its edges, without their weights. Returns the pair that is edge 0."""
    base = pairs.starts[first_row]
    for row in range(rows + 1):
        graph.starts[row] = pairs.starts[first_row + row] - base
    for edge in range(graph.starts[rows]):
        graph.column[edge] = pairs.result[base + edge]
    return base


@kernel
def match_for_hota(
    truth: Side,
    results: Side,
    pairs: Pairs,
    links: Links,
    latest: Indices,
    earlier: Indices,
    matched_iou: Floats,
    graph: Graph,
    first: int,
    end: int,
    search: Search,
) -> int:
    """Chain each link's matches by their truth rows: `latest` has its last, and `earlier` the one before each."""
    for number in range(first, end):
        first_row, rows = _rows_of(truth, number)
        base = _lay_out(graph, pairs, first_row, rows)
        for edge in range(graph.starts[rows]):
            graph.weight[edge] = links.alignment[pairs.link[base + edge]] * pairs.iou[base + edge]
        first_result, count = _rows_of(results, number)
        if not assign(graph, rows, first_result, count, search):
            return number
        for row in range(rows):
            if graph.chosen[row] >= 0:
                pair = base + graph.chosen[row]
                earlier[first_row + row], latest[pairs.link[pair]] = latest[pairs.link[pair]], first_row + row
                matched_iou[first_row + row] = pairs.iou[pair]
    return end


@kernel
def sum_hota(
    links: Links,
    latest: Indices,
    earlier: Indices,
    matched_iou: Floats,
    truth_sizes: Indices,
    result_sizes: Indices,
    counts: Floats,
    sums: Floats,
) -> None:
    """`counts` is scratch of one 0 an alpha. LOCALISATION gets each IoU only at the highest alpha that it passes."""
    for track in range(len(truth_sizes)):
        for link in range(links.starts[track], links.starts[track + 1]):
            row = latest[link]
            if row < 0:
                continue
            while row >= 0:
                iou = matched_iou[row]
                level = min(int(iou * 20), len(ALPHAS) - 1)  # the highest alpha that it could pass
                while level >= 0 and iou < ALPHAS[level] - EPS:
                    level -= 1
                if level >= 0:
                    counts[level] += 1
                    sums[LOCALISATION, level] += iou
                row = earlier[row]
            own, other, matches = truth_sizes[track], result_sizes[links.track[link]], 0.0
            for level in range(len(ALPHAS) - 1, -1, -1):
                matches += counts[level]
                counts[level] = 0.0
                sums[MATCHES, level] += matches
                sums[ASSOCIATION, level] += matches * (matches / (own + other - matches))
                sums[ASSOCIATION_RECALL, level] += matches * (matches / own)
                sums[ASSOCIATION_PRECISION, level] += matches * (matches / other)


@kernel
def match_for_clear(
    truth: Side,
    results: Side,
    rules: Rules,
    pairs: Pairs,
    history: History,
    matches: Matches,
    frame: Frame,
    graph: Graph,
    first: int,
    end: int,
    search: Search,
) -> int:
    """Fill `matches`, and carry `history` on. TrackEval skips a frame that lacks truth or results."""
    for number in range(first, end):
        first_row, rows = _rows_of(truth, number)
        first_result, count = _rows_of(results, number)
        base = _lay_out(graph, pairs, first_row, rows)
        if search.state[IS_PAUSED]:
            pass  # the graph still has its weights, and the clock has ticked
        elif rules.is_motmetrics:
            _weigh_as_motmetrics(truth, results, pairs, history, number, frame.near, graph)
        elif _has_scored_row(truth, number) and _has_scored_row(results, number):
            history.clock[0] += 1
            for row in range(rows):
                track = truth.tracks[first_row + row]
                previous = history.partner[track] if history.matched_at[track] == history.clock[0] - 1 else -1
                for edge in range(graph.starts[row], graph.starts[row + 1]):
                    iou = pairs.iou[base + edge]
                    bonus = _CONTINUITY_BONUS if results.tracks[graph.column[edge]] == previous else 0.0
                    graph.weight[edge] = bonus + iou if iou >= THRESHOLD - EPS else 0.0
        if not assign(graph, rows, first_result, count, search):
            return number
        for row in range(rows):
            if graph.chosen[row] >= 0:
                track, partner = truth.tracks[first_row + row], results.tracks[graph.column[graph.chosen[row]]]
                matches.pair[first_row + row] = base + graph.chosen[row]
                if history.partner[track] != partner:
                    matches.switched_from[first_row + row] = history.partner[track]
                now = history.clock[track if rules.is_motmetrics else 0]
                history.beginnings[track] += history.matched_at[track] != now - 1
                history.matches[track] += 1
                history.partner[track], history.matched_at[track] = partner, now
    return end


@inlined
def _has_scored_row(side: Side, number: int) -> bool:
    for row in range(side.starts[number], side.starts[number + 1]):  # noqa: SIM110
        if side.roles[row] == SCORED:
            return True
    return False


@inlined
def _weigh_as_motmetrics(
    truth: Side, results: Side, pairs: Pairs, history: History, number: int, taken_by: Indices, graph: Graph
) -> None:
    """Each id takes back its last partner if that is free. The others get the most matches, then the most overlap."""
    first_row, rows = _rows_of(truth, number)
    first_result, count = _rows_of(results, number)
    base = pairs.starts[first_row]
    for place in range(count):
        taken_by[place] = -1
    for row in range(rows):
        track = truth.tracks[first_row + row]
        history.clock[track] += truth.roles[first_row + row] == SCORED
        graph.chosen[row] = -1
        for edge in range(graph.starts[row], graph.starts[row + 1]):
            iou, place = pairs.iou[base + edge], graph.column[edge] - first_result
            graph.weight[edge] = rows + iou if 1 - iou <= THRESHOLD else 0.0
            is_partner = results.tracks[graph.column[edge]] == history.partner[track]
            if graph.weight[edge] > 0 and is_partner and taken_by[place] < 0:
                taken_by[place], graph.chosen[row] = row, edge
    for row in range(rows):
        for edge in range(graph.starts[row], graph.starts[row + 1]):
            is_rival = graph.chosen[row] >= 0 or taken_by[graph.column[edge] - first_result] >= 0
            if is_rival and edge != graph.chosen[row]:
                graph.weight[edge] = 0.0


@kernel
def hash_rows(words: NDArray[np.uint64], hashes: NDArray[np.uint64]) -> None:
    """Mix each row's words into its hash, with the steps of SplitMix64."""
    for row in range(len(hashes)):
        state = hashes[row]
        for column in range(words.shape[1]):
            state = (state ^ words[row, column]) + np.uint64(0x9E3779B97F4A7C15)
            state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            state ^= state >> np.uint64(31)
        hashes[row] = state
