"""Both rankers against a float64 sort and against every order of the ties, for every kind of truth."""

import dataclasses
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from pytest import approx
from threadpoolctl import threadpool_info, threadpool_limits

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.retrieval.arrays import Lists
from scorewire_server.metrics.retrieval.blocks import Runner, Workspace
from scorewire_server.metrics.retrieval.dense import blas, coarse, embeddings, matrix, screen
from scorewire_server.metrics.retrieval.hamming import ranker as hamming
from scorewire_server.metrics.retrieval.settings import WHOLE, Settings
from scorewire_server.metrics.retrieval.truth import LabelLists, Labels, Qrels, Removal, Truth
from support import slow_retrieval as slow

NO_RANKS = np.empty(0, np.int64)
PLAIN = Settings([WHOLE], NO_RANKS, curves=False)


class Case(NamedTuple):
    truth: Truth
    grades: np.ndarray  # queries x gallery, with -1 for unjudged
    removed: np.ndarray
    unranked: list  # each query's grades that count although they take no rank


def choose(random, *values):
    return values[random.integers(len(values))]


def rows_of(mask):
    return Lists.of([np.flatnonzero(row)[::-1] for row in mask])


def random_case(random, queries, gallery):
    kind, shape, removal = choose(random, "ids", "ids", "multi-hot", "lists", "qrels"), (queries, gallery), {}
    removed, outside = np.zeros(shape, bool), [[] for _ in range(queries)]
    if kind == "ids":
        classes = choose(random, 2, 4, gallery // 2 + 1)
        ids, cameras = ([random.integers(-1, top, size, np.int32) for size in shape] for top in (classes, 2))
        relevance, grades = Labels(*ids), np.where((ids[0][:, None] == ids[1]) & (ids[1] >= 0), 1, -1)
        if random.random() < 0.4:
            removal["cameras"] = cameras
            removed |= (grades > 0) & (cameras[0][:, None] == cameras[1])
    elif kind == "qrels":
        grades = np.where(random.random(shape) < min(0.6, 12 / gallery), random.integers(4, size=shape), -1)
        outside = [random.integers(4, size=choose(random, 0, 0, 2)).tolist() for _ in range(queries)]
        items = [[*np.flatnonzero(row >= 0), *[-1] * len(more)] for row, more in zip(grades, outside, strict=True)]
        listed = [grade for row, more in zip(grades, outside, strict=True) for grade in [*row[row >= 0], *more]]
        relevance = Qrels(Lists.of(items), np.array(listed, int), choose(random, 0, 1, 1, 2, 3))
    else:
        hot = [random.random((size, 11)) < choose(random, 0.05, 0.4) for size in shape]
        shared = hot[0].astype(int) @ hot[1].T
        grades = np.where(shared, shared, -1)
        relevance = LabelLists(*map(rows_of, hot)) if kind == "lists" else Labels(*(np.packbits(x, 1) for x in hot))
    if queries == gallery > 1 and random.random() < 0.8:
        removal["leave_one_out"] = True
        removed |= np.eye(queries, dtype=bool)
    if random.random() < 0.3:
        removal["junk"] = random.random(gallery) < 0.2
        removed |= removal["junk"]
    if random.random() < 0.2:
        listed = random.random(shape) < 0.2
        removal["lists"] = rows_of(listed)
        removed |= listed
    if random.random() < 0.2:
        removal["equal_ids"] = random.integers(-1, gallery, queries)
        for query, item in enumerate(removal["equal_ids"]):
            if item >= 0 and not removed[query, item]:
                outside[query].append(int(grades[query, item]))
                removed[query, item] = True
    order = random.permutation(gallery) if random.random() < 0.3 else None
    return Case(Truth(queries, gallery, relevance, Removal(**removal), order), grades, removed, outside)


def random_settings(random, gallery, **fixed):
    cutoffs = [int(random.integers(1, min(gallery, 12) + 3)), choose(random, WHOLE, int(random.integers(gallery)) + 1)]
    chosen = {
        "curves": choose(random, False, True),
        "ap_divisor": choose(random, "found", "found", "capped", "total"),
        "ap_rule": choose(random, "steps", "trapezoid"),
        "precision_rule": choose(random, "plain", "clipped"),
        "graded": choose(random, False, True),
        "gain": choose(random, "exponential", "linear"),
    }
    return Settings(cutoffs, np.array(cutoffs[:1]), **chosen | fixed)


def random_embeddings(random, truth, width):
    rows = truth.queries + truth.gallery
    values = random.normal(size=(rows, width))
    shape = choose(
        random, "plain", "duplicates", "whole numbers", "far", "two far clusters", "near ties", "tiny", "huge"
    )
    if shape == "duplicates":
        values = values[random.integers(rows // 5 + 1, size=rows)]
    elif shape == "whole numbers":
        values = random.choice([-2.0, -1, 1, 2], values.shape)
    elif shape == "near ties":  # float32 products cannot tell these apart
        values = values[random.integers(3, size=rows) % rows] + 3e-5 * random.normal(size=values.shape)
    elif shape == "two far clusters":
        values += random.choice([-1e3, 1e3], (rows, 1))
    values = {"far": values + 1e3, "tiny": values * 1e-25, "huge": values * 1e25}.get(shape, values)
    half = np.float16 if shape in ("plain", "duplicates", "whole numbers") else np.float32
    values = values.astype(choose(random, half, np.float32, np.float64))
    values.flags.writeable = False
    gallery = values[truth.queries :]
    return (gallery if truth.removal.leave_one_out else values[: truth.queries]), gallery


def by_matrix(values, truth, settings, is_distance=False, batches=None):
    scored = matrix.Matrix(truth, settings, Runner(), is_distance)
    for queries in batches or [np.arange(truth.queries)]:
        scored.add(values[queries], queries)
    return scored.finish()


def scored_by(ranker, random, truth, settings, width):
    """The ranker's scores, the exact matrix in which higher is better, and the sign that shows that to users."""
    if ranker == "codes":
        query, gallery = (random.random((size, width)) < 0.5 for size in (truth.queries, truth.gallery))
        scores = hamming.score(np.packbits(query, 1), np.packbits(gallery, 1), width, truth, settings, Runner())
        return scores, -(query[:, None] != gallery).sum(axis=2), -1
    if ranker == "matrix":
        levels = [-np.inf, np.inf, *random.normal(size=choose(random, 1, truth.gallery))]
        values = random.choice(levels, (truth.queries, truth.gallery)).astype(choose(random, "f2", "f4", "f8"))
        sign = choose(random, 1, -1)
        return by_matrix(values, truth, settings, sign < 0), sign * values.astype(float), sign
    query, gallery = random_embeddings(random, truth, width)
    scores = embeddings.score(query, gallery, ranker, truth, settings, Runner())
    return scores, slow.exact_scores(query, gallery, ranker), -1 if ranker == "l2" else 1


def compare(scores, case, settings, rankings):
    """`rankings` has, for each query, the rankings over which the tie policy takes its mean or extreme."""
    combine = {"index": np.mean, "expected": np.mean, "best": max, "worst": min}[settings.ties]
    lowest = {max: min, min: max}.get(combine, combine)
    for index, (k, cutoff) in enumerate(zip(settings.cutoffs, scores.cutoffs, strict=True)):
        depth = 10**9 if k == WHOLE else k
        wanted = [
            [slow.all_figures(each, unranked, depth, settings, case.truth.min_grade) for each in orders]
            for orders, unranked in zip(rankings, case.unranked, strict=True)
        ]
        for name, values in cutoff.per_query.items():
            if name != "ap_tie_aware" and not (k == WHOLE and name in ("precision", "acg")):
                assert values == approx([combine([at_k[name] for at_k, _ in each]) for each in wanted], abs=1e-11), name
                assert cutoff.means[name] == approx(values.mean()) or name == "first_rank"
        if index == 0:
            plain = dataclasses.replace(settings, precision_rule="plain") == settings
            assert not plain or scores.precision_by_rank == approx([cutoff.means["precision"]], abs=1e-14)
            assert scores.recall_by_rank == approx([cutoff.means["recall"]], abs=1e-14)
            assert scores.hit_rate_by_rank == approx([cutoff.means["hit_rate"]], abs=1e-14)
    for name, values in scores.whole.per_query.items() if scores.whole else ():
        pick = lowest if name == "first_rank" else combine
        assert values == approx([pick([whole[name] for _, whole in each]) for each in wanted], abs=1e-11), name
    return wanted


RANKERS = ["codes", "matrix", "cosine", "dot", "l2"]


@pytest.fixture
def small_blocks(monkeypatch):
    """So that small jobs cross every border between blocks, tiles and rounds."""
    for name, value in {"_CHUNK_QUERIES": 35, "_TILE_ENTRIES": 700, "_ROUND_PAIRS": 2500, "_CHUNK_PAIRS": 900}.items():
        monkeypatch.setattr(embeddings, name, value)
    monkeypatch.setattr(embeddings, "_RECTANGLE_SECONDS", 1e-5)
    monkeypatch.setattr(matrix, "_BLOCK_ENTRIES", 500)
    monkeypatch.setattr(matrix, "_WAITING_ENTRIES", 1000)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("ranker", RANKERS)
def test_ties_by_index_equal_a_stable_float64_sort(ranker, seed, small_blocks, monkeypatch):
    random = np.random.default_rng([seed, RANKERS.index(ranker)])
    monkeypatch.setattr(screen, "_CROWDED_SHARE", choose(random, 0, 1, 1, 1))
    is_coarse = choose(random, False, True)
    monkeypatch.setattr(coarse, "pays", lambda width, relevant: is_coarse)
    case = random_case(random, *choose(random, (1, 1), (3, 31), (5, 64), (4, 700), (9, 9), (70, 70)))
    truth = case.truth
    settings = random_settings(random, truth.gallery, show_top=choose(random, 0, 0, 1, 12))
    scores, exact, sign = scored_by(ranker, random, truth, settings, choose(random, 5, 32, 75))
    orders = [np.lexsort((truth.places, -row)) for row in exact]
    orders = [order[~removed[order]] for order, removed in zip(orders, case.removed, strict=True)]
    compare(scores, case, settings, [[row[order].tolist()] for row, order in zip(case.grades, orders, strict=True)])
    assert scores.whole or (ranker == "codes" and not settings.curves)
    if scores.whole and (ranks := scores.whole.per_query["first_rank"]).any():
        assert scores.whole.means["median_rank"] == np.median(ranks[ranks > 0])
        assert scores.whole.means["first_rank"] == approx(ranks[ranks > 0].mean())
    for query, order in enumerate(orders if settings.show_top else []):
        first = order[: settings.show_top]
        items, shown, grades, relevant = (each[query].tolist() for each in scores.top)
        assert items == [*first, *[-1] * (settings.show_top - len(first))]
        assert shown[: len(first)] == approx(sign * exact[query, first], rel=1e-9, abs=0)
        assert grades[: len(first)] == np.maximum(case.grades[query, first], 0).tolist()
        assert relevant[: len(first)] == (case.grades[query, first] >= truth.min_grade).tolist()
    if scores.distributions and len(edges := scores.distributions.edges) and ranker == "matrix":
        is_relevant = case.grades >= truth.min_grade
        for shares, picked in zip(scores.distributions[1:], (is_relevant, ~is_relevant), strict=True):
            counts = np.histogram(sign * exact[picked & ~case.removed & np.isfinite(exact)], edges)[0]
            assert shares == approx(counts / counts.sum() if counts.any() else [])


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("ranker", ["codes", "matrix", "l2"])
def test_tie_policies_equal_all_orders(ranker, seed):
    for ties in ("expected", "best", "worst"):
        random = np.random.default_rng([seed, RANKERS.index(ranker)])
        case = random_case(random, *choose(random, (2, 2), (2, 5), (2, 6), (4, 4)))
        settings = random_settings(random, case.truth.gallery, ties=ties)
        scores, exact, _ = scored_by(ranker, random, case.truth, settings, choose(random, 1, 2))
        rankings = [
            slow.tie_orders(*each[:2, each[2] == 0]) for each in np.stack([exact, case.grades, case.removed], 1)
        ]
        wanted = compare(scores, case, settings, rankings)
        means = [np.mean([at_k["ap"] for at_k, _ in each]) for each in wanted]
        assert scores.cutoffs[-1].per_query["ap_tie_aware"] == approx(means, abs=1e-12)
        assert "wap" not in scores.cutoffs[0].means


@pytest.mark.parametrize("is_coarse", [False, True])
@pytest.mark.parametrize("width", [512, 2048])
@pytest.mark.parametrize("similarity", ["cosine", "dot", "l2"])
def test_equal_rows_tie_although_their_products_round_the_same_way(similarity, width, is_coarse, monkeypatch):
    """Constant rows are float32's worst case, since all their rounding errors have one sign."""
    monkeypatch.setattr(coarse, "pays", lambda width, relevant: is_coarse)
    random = np.random.default_rng(width)
    query = np.repeat(random.random((40, 1), np.float32) + 1, width, axis=1)
    gallery = np.repeat(random.choice([-1, 1], (60, 1)) * (random.random((60, 1)) + 1), width, axis=1).astype("f4")
    gallery[:, 0] = np.arange(60) / 60
    labels = [np.arange(size, dtype=np.int32) % 180 for size in (40, 180)]
    settings = dataclasses.replace(PLAIN, ties="worst")
    truth = Truth(40, 180, Labels(*labels))
    scores = embeddings.score(query, np.tile(gallery, (3, 1)), similarity, truth, settings, Runner())
    exact = slow.exact_scores(query, gallery, similarity)
    assert scores.whole.per_query["first_rank"].tolist() == (3 * (exact >= exact.diagonal()[:, None]).sum(1)).tolist()


@pytest.mark.parametrize("width", [64, 333, 4096])
def test_the_coarse_product_keeps_well_within_its_bound(width):
    random = np.random.default_rng(width)
    signs = random.choice([-1.0, 1.0], (40, width))
    shapes = (
        random.normal(size=signs.shape),
        signs,
        np.abs(signs),
        np.eye(40, width),
        random.standard_cauchy(signs.shape),
    )
    rows = (np.concatenate(shapes) * 10 ** random.uniform(-6, 6, (200, 1))).astype(np.float32)
    lengths, tile = np.linalg.norm(rows.astype(float), axis=1), np.empty((197, 200), np.float32)
    coarse.product(rows[:197], lengths[:197], rows, lengths, tile, Workspace())
    errors = (tile - rows[:197].astype(float) @ rows.T) / lengths[:197, None] / lengths
    assert np.abs(errors).max() < 0.75 * coarse.error(width)


def test_the_worked_example():
    ids, cameras = np.array([1, 2, 1, -1, 1, 0, 1], np.int32), np.array([1, 2, 2, 2, 3, 3, 2])
    truth = Truth(1, 7, Labels(ids[:1], ids), Removal(cameras=(cameras[:1], cameras), junk=ids < 0))
    values = np.array([[0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3]])
    scores = by_matrix(values, truth, Settings([WHOLE, 10], NO_RANKS, False, ap_divisor="total"))
    assert (scores.cutoffs[0].means["ap"], scores.cutoffs[1].means["precision"]) == approx((53 / 90, 3 / 10))
    assert scores.whole.means == approx(
        {"ap_at_r": 7 / 18, "r_precision": 2 / 3, "rr": 1 / 2, "inp": 3 / 5, "first_rank": 2, "median_rank": 2}
    )
    rules = {"ap_rule": "trapezoid", "precision_rule": "clipped"}
    means = by_matrix(values, truth, Settings([10], NO_RANKS, False, **rules)).cutoffs[0].means
    assert (means["ap"], means["precision"]) == approx((83 / 180, 3 / 5))


def test_balls_that_are_not_empty():
    query, gallery = np.array([[0b000], [0b111]], np.uint8), np.array([[0b000], [0b001]], np.uint8)
    truth = Truth(2, 2, Labels(np.array([0, 1], np.int32), np.array([0, 1], np.int32)))
    settings = Settings([WHOLE], NO_RANKS, True, radius_average="non_empty")
    balls = hamming.score(query, gallery, 3, truth, settings, Runner()).balls
    assert balls.precision.tolist() == [1, 0.5, 0.75, 0.5]
    assert balls.empty_share.tolist() == [0.5, 0.5, 0, 0]


def test_queries_that_do_not_count_move_no_mean():
    random = np.random.default_rng(0)
    values, labels = random.random((9, 30)), random.integers(3, size=30, dtype=np.int32)
    settings = Settings([4], np.array([2, 7]), False, graded=True)
    masked = by_matrix(values, Truth(9, 30, Labels(labels[:9], labels), counted=np.arange(9) < 5), settings)
    alone = by_matrix(values[:5], Truth(5, 30, Labels(labels[:5], labels)), settings)
    assert masked.cutoffs[0].means | masked.whole.means == approx(alone.cutoffs[0].means | alone.whole.means)
    assert masked.precision_by_rank == approx(alone.precision_by_rank)


@pytest.mark.parametrize("seed", range(6))
def test_a_matrix_gives_the_same_bits_in_any_batches(seed, small_blocks):
    random = np.random.default_rng(seed)
    truth, values = random_case(random, 60, 90).truth, random.random((60, 90), np.float32).round(2)
    settings = random_settings(random, 90, curves=True, graded=True, show_top=3, ties=("index", "expected")[seed % 2])
    batches = np.split(random.permutation(60), [1, 2, 9, 40])
    np.testing.assert_equal(by_matrix(values, truth, settings, batches=batches), by_matrix(values, truth, settings))


def test_threads_and_pickling_change_nothing(small_blocks):
    def on_threads(batch):
        with ThreadPoolExecutor(3) as pool:
            function, blocks, shared = pickle.loads(pickle.dumps(batch[:3]))
            yield from pool.map(function, blocks, [shared] * len(blocks))

    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(150, 40)).astype("f4"), random.integers(60, size=150, dtype=np.int32)
    job = rows, rows, "cosine", Truth(150, 150, Labels(labels, labels), Removal(True)), random_settings(random, 150)
    reports = []
    threaded = embeddings.score(*job, Runner(on_threads, report=lambda *report: reports.append(report)))
    np.testing.assert_equal(threaded, embeddings.score(*job, Runner()))
    assert reports == sorted(set(reports)) and len(reports) > 5 and reports[-1] == (150, 150)


def test_leaving_one_out_takes_each_product_once_on_one_blas_thread(small_blocks, monkeypatch):
    def blas_threads():
        return [each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"]]

    entries, during, matmul = [], [], np.matmul

    def watched(*factors, out):
        entries.append(out.size)
        during[:] = during or blas_threads()
        matmul(*factors, out=out)

    rows, labels = np.random.default_rng(0).random((350, 8)), np.arange(350, dtype=np.int32) // 2
    monkeypatch.setattr(blas.np, "matmul", watched)
    with threadpool_limits(2, "blas"):
        embeddings.score(rows, rows, "l2", Truth(350, 350, Labels(labels, labels), Removal(True)), PLAIN, Runner())
        assert blas_threads() == [2] * len(during) and set(during) <= {1}
    assert sum(entries) == 350 * (350 + 35) // 2


def test_memory_holds_neither_the_matrix_nor_a_copy_of_the_gallery():
    gallery = np.random.default_rng(0).random((100_000, 128), np.float32)
    labels = np.arange(100_000, dtype=np.int32) // 4
    job = gallery[:300], gallery, "cosine", Truth(300, 100_000, Labels(labels[:300], labels)), PLAIN, Runner()
    embeddings.score(gallery[:9], gallery[:900], "cosine", Truth(9, 900, Labels(labels[:9], labels[:900])), *job[4:])
    tracemalloc.start()
    embeddings.score(*job)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < gallery.nbytes / 2


@pytest.mark.parametrize(("value", "fault"), [(np.nan, "NaN"), (np.inf, "infinity"), (0, "only zeros")])
def test_a_bad_row_is_named(value, fault):
    rows, labels = np.ones((5, 3), np.float32), np.zeros(5, np.int32)
    bad = np.where(np.arange(5)[:, None] == 3, np.float32(value), rows)
    with pytest.raises(InvalidInput, match=f"gallery_embeddings has {fault} in row 3"):
        embeddings.score(rows, bad, "cosine", Truth(5, 5, Labels(labels, labels)), PLAIN, Runner())


def test_a_bad_matrix_is_named():
    labels = np.zeros(3, np.int32)
    truth = Truth(3, 3, Labels(labels, labels))
    with pytest.raises(InvalidInput, match="scores has NaN in row 1"):
        by_matrix(np.diag([0, np.nan, 0]), truth, PLAIN)
    with pytest.raises(InvalidInput, match="distances has rows for 2 of the 3 queries"):
        by_matrix(np.eye(3), truth, PLAIN, True, [np.array([0, 2])])
    with pytest.raises(InvalidInput, match="4 columns for 3 gallery items"):
        by_matrix(np.eye(4), truth, PLAIN)
