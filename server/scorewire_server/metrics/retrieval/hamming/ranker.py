"""Scoring binary codes by Hamming distance, in blocks of queries."""

from typing import NamedTuple

import numpy as np

from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.retrieval import figures
from scorewire_server.metrics.retrieval.arrays import Bytes, Grades, Integers, as_words, starts_of
from scorewire_server.metrics.retrieval.blocks import Batch, Runner, Workspace, even_ranges, numbers
from scorewire_server.metrics.retrieval.dense import tiles
from scorewire_server.metrics.retrieval.hamming import layout, marking
from scorewire_server.metrics.retrieval.hamming.layout import Found, Gallery, Goal, Marks, Scratch
from scorewire_server.metrics.retrieval.ranking import Groups, Hits, Ranking
from scorewire_server.metrics.retrieval.scores import Part, Scorer, Scores, Top, Totals
from scorewire_server.metrics.retrieval.settings import Settings
from scorewire_server.metrics.retrieval.truth import Truth

_BLOCK_SECONDS = 0.012  # long enough to hide the time in Python, short enough to share threads fairly
_BLOCK_BYTES = 36 << 20  # at most
_TOGETHER_BYTES = 700 << 10  # of the distances of the queries that share a pass; they should stay in the cache
_GUESSED_FROM = 100_000  # items; a smaller gallery is searched as quickly
_FEWEST_TOGETHER, _MOST_TOGETHER = 8, 16

_rank = Kernel("scorewire_server.metrics.retrieval.hamming.kernels", "rank")


class _Job(NamedTuple):
    """What all blocks share."""

    query_codes: Bytes
    gallery_codes: Bytes
    """Kept only to list the first items."""
    bits: int
    gallery: Gallery
    marker: marking.ListMarker
    goal: Goal
    together: int
    scorer: Scorer
    workspace: Workspace


def score(
    query_codes: Bytes, gallery_codes: Bytes, bits: int, truth: Truth, settings: Settings, runner: Runner
) -> Scores:
    """Codes are packed rows. The blocks depend on the job alone, so any executor gives the same figures."""
    depth = truth.length if settings.curves else settings.depth(truth.length)
    runner.reserve((truth.gallery + 4 * layout.STRIPE) * (2 * gallery_codes.shape[1] + 8))
    gallery = layout.arrange(marking.in_tie_order(gallery_codes, truth))
    marker = marking.marker_for(truth, settings.graded, gallery.words)
    runner.reserve(marker.nbytes)
    scorer = Scorer(truth, settings, depth == truth.length, runner)
    goal = Goal(depth, _listed(truth, settings, depth), _guess(query_codes, gallery_codes, depth / truth.length))
    distance_bytes = 8 * gallery.words * gallery.digits
    together = min(max(_TOGETHER_BYTES // distance_bytes, _FEWEST_TOGETHER), _MOST_TOGETHER)
    kept_codes = gallery_codes if settings.show_top else gallery_codes[:0]
    job = _Job(query_codes, kept_codes, bits, gallery, marker, goal, together, scorer, Workspace())

    query_bytes = (
        marker.query_bytes()
        + (7 if settings.graded else 4) * min(goal.listed, marker.most_hits())
        + (96 << gallery.digits)
    )
    query_bytes += scorer.query_bytes + 40 * truth.gallery * bool(settings.show_top)
    query_seconds = 1e-9 * (gallery.stripes.size / 20 + depth / 2 + query_bytes / 100) + scorer.query_seconds
    if settings.show_top:
        query_seconds += 3e-10 * gallery_codes.size
    rows = int(min(max(_BLOCK_SECONDS / query_seconds, together), _BLOCK_BYTES // query_bytes + 1, scorer.most_queries))
    rows = min(rows, truth.queries)
    scratch_bytes = rows * query_bytes + (min(rows, together) + 2) * (distance_bytes + marker.plane_bytes())
    shared_bytes = gallery.stripes.nbytes + marker.nbytes + query_codes.nbytes + kept_codes.nbytes
    sizes = query_seconds * truth.queries, shared_bytes, scratch_bytes, scorer.part_bytes(rows) + 40 * bits
    totals = Totals(scorer, runner)
    runner.each(Batch(_score_block, even_ranges(truth.queries, rows), job, *sizes), totals.add)
    return totals.scores()


def _listed(truth: Truth, settings: Settings, depth: int) -> int:
    """The rank down to which the figures need each hit, rather than the groups alone."""
    if settings.graded and (settings.ties != "index" or truth.min_grade > 1):
        return truth.gallery
    return depth if settings.ties == "index" else 0


def _guess(query_codes: Bytes, gallery_codes: Bytes, share: float) -> int:
    """The distance within which a share of some evenly spaced pairs lie."""
    if share == 1 or len(gallery_codes) < _GUESSED_FROM:
        return 8 * gallery_codes.shape[1]
    queries, items = (codes[:: len(codes) // most + 1] for codes, most in ((query_codes, 8), (gallery_codes, 1024)))
    distances = np.sort(np.bitwise_count(queries[:, None] ^ items).sum(axis=2), axis=None)
    return int(distances[int(share * len(distances))])


def _score_block(block: range, job: _Job) -> Part:
    queries, settings = numbers(block), job.scorer.settings
    marks, tally = job.marker.mark(queries, job.workspace)
    found = _find(job.query_codes[block.start : block.stop], marks, tally.relevant, job)
    sizes, hits = found.sizes[:, : job.bits + 1], found.hits[:, : job.bits + 1]
    listed = Hits(found.starts, found.ranks, _grades(found))
    part = job.scorer.part(queries, Ranking(tally, listed, _groups(sizes, hits)))
    if settings.curves:
        counted = part.counted
        part = part._replace(balls=figures.by_radius(sizes[counted], hits[counted], tally.relevant[counted]))
    return part._replace(top=_top(queries, job)) if settings.show_top else part


def _find(codes: Bytes, marks: Marks, relevant: Integers, job: _Job) -> Found:
    gallery, (rows, marked, words) = job.gallery, marks.planes.shape
    if job.scorer.rules.min_grade > 1:  # then some of the hits only gain
        relevant = np.bitwise_count(marks.planes[:, 0].view(np.uint64)).sum(axis=1, dtype=np.int64)
    room = int(np.minimum(relevant, job.goal.listed).sum()) + 8
    found = Found(
        sizes=np.zeros((rows, 1 << gallery.digits), np.int64),
        hits=np.zeros((rows, 1 << gallery.digits), np.int64),
        starts=np.zeros(rows + 1, np.int64),
        ranks=job.workspace.array("ranks", np.int32, room),
        grades=np.zeros((marked - 1, room // 64 + 2), np.int64),
    )
    planes = gallery.digits + marked
    scratch = Scratch(
        distances=job.workspace.array("distances", np.int64, min(rows, job.together), planes, words),
        chosen=job.workspace.array("chosen", np.int64, words),
        sorting=job.workspace.array("sorting", np.int64, planes, words),
        busy_words=job.workspace.array("busy words", np.int64, words),
    )
    _rank(gallery, layout.aim(codes), marks, job.goal, scratch, found)
    return found._replace(ranks=found.ranks[: found.starts[-1]])


def _grades(found: Found) -> Grades:
    grades = np.zeros(len(found.ranks) if len(found.grades) else 0, np.uint16)
    for digit in found.grades[::-1]:
        grades += grades
        grades += np.unpackbits(digit.view(np.uint8), count=len(grades), bitorder="little")
    return grades


def _groups(sizes: Integers, hits: Integers) -> Groups:
    used = hits > 0
    before = np.cumsum(sizes, axis=1) - sizes
    return Groups(starts_of(used.sum(axis=1)), *(each[used].astype(np.int32) for each in (before, sizes, hits)))


def _top(queries: Integers, job: _Job) -> Top:
    """The first items, from plain rows of distances."""
    query, gallery = as_words(job.query_codes[queries]), as_words(job.gallery_codes)
    distances = np.zeros((len(query), len(gallery)), np.float32)
    for row, code in zip(distances, query, strict=True):
        for column, value in zip(gallery.T, code, strict=True):
            row += np.bitwise_count(column ^ value)
    truth = job.scorer.truth
    judged = truth.judge(queries, graded=False)
    first = tiles.first_items(distances, judged, tiles.given_scores(truth, True, distances.dtype), job.scorer)
    return tiles.top_of(first, queries, truth, np.negative)
