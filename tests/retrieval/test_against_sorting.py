"""The kernel against a stable sort, and against every order of the ties."""

import math
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import scorewire
from scorewire import synthetic
from support import slow_retrieval as slow
from support.processes import run_json

pytestmark = pytest.mark.filterwarnings("ignore::scorewire.ScorewireWarning")  # random jobs look like mistakes

FIELDS = {
    "ap": "map",
    "precision": "precision_at_k",
    "recall": "recall_at_k",
    "ndcg": "ndcg",
    "acg": "acg",
    "wap": "wap",
}


def random_job(random, queries, gallery, bits):
    rows = queries + gallery
    if random.random() < 0.5:
        classes = random.choice([2, 3, 8, 9, 21, 70, 130])
        labels = (random.random((rows, classes)) < min(0.5, 2.5 / classes)).astype(int)
    else:
        labels = random.integers(random.choice([1, 2, 5, 300]), size=rows) * random.choice([1, 16383, 70_001])
    codes = random.random((rows, bits)) < random.choice([0, 0.02, 0.5, 0.5, 0.5, 0.98])
    if random.random() < 0.3:  # farthest first, which keeps the cut-off moving
        codes[queries:] = codes[queries:][np.argsort(-(codes[queries:] != codes[0]).sum(axis=1))]
    parts = (codes[:queries], codes[queries:], labels[:queries], labels[queries:])
    return dict(zip(("query_codes", "gallery_codes", "query_labels", "gallery_labels"), parts, strict=True))


def choose(random, *values):
    return values[random.integers(len(values))]


@pytest.mark.parametrize("seed", range(60))
def test_index_ties_equal_a_stable_sort(client, seed):
    random = np.random.default_rng(seed)
    gallery = choose(random, 1, 2, 63, 64, 65, 129, 512, 513, 700, 4608, 4609, 9000)
    bits = choose(random, 1, 7, 12, 16, 24, 36, 48, 64, 65, 255, 256, 600)
    job = random_job(random, choose(random, 1, 3, 19), gallery, bits)
    leave_one_out = 1 < gallery < 200 and seed % 2 == 0
    if leave_one_out:
        job |= {"query_codes": job["gallery_codes"], "query_labels": job["gallery_labels"]}
    length = gallery - leave_one_out
    cutoffs = random.integers(1, min(length, choose(random, 5, 300, length)) + 1, size=2).tolist()
    ranks = sorted(set(random.integers(1, max(cutoffs) + 1, size=3).tolist()))
    graded, curves = seed % 3 > 0, seed % 4 == 0
    options = {"ap_divisor": choose(random, "found", "capped", "total")}
    if graded:
        options["gain"] = choose(random, "exponential", "linear")
    result = client.retrieval(
        **job,
        **options,
        top_k=cutoffs,
        ranks=ranks,
        graded=graded,
        curves=curves,
        leave_one_out=leave_one_out,
        per_query=True,
    )
    queries = list(slow.distances_and_grades(**job, leave_one_out=leave_one_out))
    for k, cutoff in zip(cutoffs, result.cutoffs, strict=True):
        wanted = [slow.by_index(*query, k, **options) for query in queries]
        for name, field in list(FIELDS.items())[: 6 if graded else 3]:
            assert getattr(cutoff.per_query, name) == approx([each[name] for each in wanted], abs=1e-11), name
            assert getattr(cutoff, field) == approx(np.mean([each[name] for each in wanted]), abs=1e-11)
    for name in ("precision", "recall"):
        wanted = [np.mean([slow.by_index(*query, k)[name] for query in queries]) for k in ranks]
        assert getattr(result.pr_by_rank, name) == approx(wanted, abs=1e-12)
    assert result.per_query.relevant.tolist() == [np.count_nonzero(grades) for _, grades in queries]
    assert (result.ndcg is None, result.pr_by_radius is None) == (not graded, not curves)


@pytest.mark.parametrize("bits", [1, 16, 17, 33, 80, 81, 128, 160, 161, 336, 337, 2048, 16_000])
@pytest.mark.parametrize("k", [3, 40, 1500])
def test_codes_of_any_weight_at_any_distance(embedded, bits, k):
    """The kernel's sums are as wide as the code needs, and depend on which of its two values is rarer."""
    random = np.random.default_rng(bits)
    weights = np.array([0, 1, bits // 2 - 1, bits // 2, bits // 2 + 1, bits - 1, bits])
    queries = random.permuted(np.arange(bits) < weights[:, None], axis=1)
    gallery = random.permutation(
        np.concatenate([queries, ~queries, random.random((1486, bits), np.float32) < random.random((1486, 1))])
    )
    job = {"query_codes": queries, "gallery_codes": gallery}
    job |= {"query_labels": random.integers(3, size=7), "gallery_labels": random.integers(3, size=1500)}
    result = embedded.retrieval(**job, top_k=k, curves=False, per_query=True)
    assert result.per_query.ap == approx([slow.by_index(*query, k)["ap"] for query in slow.distances_and_grades(**job)])


@pytest.mark.parametrize("seed", range(120))
def test_tie_policies_equal_all_orders(embedded, seed):
    random = np.random.default_rng(seed)
    gallery = int(random.integers(1, 7))
    job = random_job(random, 2, gallery, int(random.integers(1, 4)))
    k = int(random.integers(1, gallery + 1))
    options = {
        "ap_divisor": choose(random, "found", "found", "capped", "total"),
        "gain": choose(random, "exponential", "linear"),
    }
    wanted = {
        ties: [slow.over_all_orders(ties, *query, k, **options) for query in slow.distances_and_grades(**job)]
        for ties in ("expected", "best", "worst")
    }
    for ties, queries in wanted.items():
        result = embedded.retrieval(
            **job, **options, top_k=k, ranks=[k], ties=ties, graded=True, curves=seed % 2, per_query=True
        )
        for name in queries[0]:
            assert getattr(result.per_query, name) == approx([query[name] for query in queries], abs=1e-12), (
                ties,
                name,
            )
        assert result.per_query.ap_tie_aware == approx([query["ap"] for query in wanted["expected"]], abs=1e-12)
        assert result.pr_by_rank.precision == approx([result.precision_at_k]) and result.wap is None


@pytest.mark.parametrize("seed", range(12))
def test_a_large_split_group_by_every_number_of_hits(embedded, seed):
    """Too large to enumerate, but AP is the mean or an extreme over the hits x that fall inside the cut-off."""
    random = np.random.default_rng(seed)
    before, size = int(random.integers(1, 300)), int(random.integers(200, 5000))
    leading = (np.arange(before) < before * random.random()).tolist()  # each at a distance of its own
    relevant, slots = int(random.integers(1, size)), int(random.integers(2, 150))
    distances = np.append(np.arange(before), np.full(size, before))
    job = {
        "query_codes": np.zeros((1, before)),
        "gallery_codes": np.arange(before) < distances[:, None],
        "query_labels": [1],
        "gallery_labels": [*leading, *random.permutation(np.arange(size) < relevant)],
        "top_k": before + slots,
        "curves": False,
    }
    hits = sum(leading)
    expected, best, worst = 0, [], []
    for x in range(max(0, slots - size + relevant), min(slots, relevant) + 1):
        best.append(slow.figures(leading + [1] * x + [0] * (slots - x), before + slots)["ap"])
        worst.append(slow.figures(leading + [0] * (slots - x) + [1] * x, before + slots)["ap"])
        chance = Fraction(math.comb(relevant, x) * math.comb(size - relevant, slots - x), math.comb(size, slots))
        added = sum(x / slots * (hits + 1 + t * (x - 1) / (slots - 1)) / (before + 1 + t) for t in range(slots))
        expected += chance * (hits + added) / max(hits + x, 1)
    for ties, value in (("expected", expected), ("best", max(best)), ("worst", min(worst))):
        assert embedded.retrieval(**job, ties=ties).map == approx(value, abs=1e-12)


@pytest.mark.parametrize("ties", ["index", "expected", "best", "worst"])
@pytest.mark.parametrize("seed", range(6))
def test_skipping_far_items_changes_nothing(embedded, seed, ties):
    job = random_job(np.random.default_rng(seed), 40, 20_000, 16) | {"top_k": [7, 900], "ties": ties, "graded": True}
    assert embedded.retrieval(**job, curves=False).cutoffs == embedded.retrieval(**job).cutoffs


@pytest.mark.parametrize("ties", ["index", "expected", "best", "worst"])
@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize(("bits", "k"), [(2, 30), (6, 400), (6, 1)])
def test_thousands_of_ties_at_the_cut_off(embedded, bits, k, graded, ties):
    random = np.random.default_rng(bits)
    job = {f"{side}_codes": random.random((rows, bits)) < 0.5 for side, rows in (("query", 9), ("gallery", 20_000))}
    job |= {f"{side}_labels": random.random((rows, 5)) < 0.4 for side, rows in (("query", 9), ("gallery", 20_000))}
    job |= {"top_k": k, "ties": ties, "graded": graded}
    cut, whole = (embedded.retrieval(**job, curves=curves) for curves in (False, True))
    assert (cut.map, cut.map_tie_aware, cut.ndcg) == (whole.map, whole.map_tie_aware, whole.ndcg)


@pytest.mark.parametrize("ties", ["best", "worst"])
def test_graded_extremes_sort_large_groups(embedded, ties):
    random = np.random.default_rng(1)
    job = {f"{side}_codes": random.random((rows, 6)) < 0.5 for side, rows in (("query", 4), ("gallery", 9000))}
    job |= {f"{side}_labels": random.random((rows, 9)) < 0.4 for side, rows in (("query", 4), ("gallery", 9000))}
    result = embedded.retrieval(**job, top_k=500, ties=ties, graded=True, curves=False, per_query=True)
    sign = -1 if ties == "best" else 1
    wanted = [slow.figures(g[np.lexsort((sign * g, d))], 500) for d, g in slow.distances_and_grades(**job)]
    assert result.per_query.ndcg == approx([each["ndcg"] for each in wanted])
    assert result.per_query.acg == approx([each["acg"] for each in wanted])


@pytest.mark.parametrize("skip", ["none", "no_relevant"])
def test_radius_curves(client, skip):
    random = np.random.default_rng(3)
    job = {
        "query_codes": random.random((30, 12)) < 0.5,
        "gallery_codes": random.random((90, 12)) < 0.5,
        "query_labels": random.integers(6, size=30),
        "gallery_labels": random.integers(5, size=90),
    }
    balls = np.array(
        [slow.balls(*query, 12) for query in slow.distances_and_grades(**job) if skip == "none" or query[1].any()]
    )
    hits, items = balls[:, 0], balls[:, 1]
    result = client.retrieval(**job, skip=skip)
    assert result.pr_by_radius.precision == approx((hits / np.maximum(items, 1)).mean(axis=0))
    assert result.pr_by_radius.recall == approx((hits / np.maximum(hits[:, -1:], 1)).mean(axis=0))
    assert f"P@H<=2: the ball is empty for {np.mean(items[:, 2] == 0):.1%} of the queries" in result.notes
    assert np.cumsum(result.distances.irrelevant) == approx((items - hits).sum(axis=0) / (items - hits)[:, -1].sum())
    pooled = client.retrieval(**job, skip=skip, radius_average="pooled").pr_by_radius
    assert pooled.precision == approx(hits.sum(axis=0) / np.maximum(items.sum(axis=0), 1))
    assert pooled.recall == approx(hits.sum(axis=0) / hits[:, -1].sum())


def test_figures_do_not_depend_on_threads_or_transport(remote):
    job = synthetic.retrieval(900, 30_000, 48) | {"graded": True}
    with scorewire.connect(threads=1) as one, scorewire.connect(threads=5) as five:
        assert one.retrieval(**job) == five.retrieval(**job) == remote.retrieval(**job)


def test_default_ranks(embedded):
    for gallery, fewest, most in ((1000, 1000, 1000), (1001, 150, 250), (200_000, 150, 250)):
        ranks = embedded.retrieval(**random_job(np.random.default_rng(0), 1, gallery, 8)).pr_by_rank.k
        assert (ranks[0], ranks[-1]) == (1, gallery) and fewest <= len(ranks) <= most


@pytest.mark.parametrize(
    ("folder", "queries", "gallery"),
    [("mirflickr38", "test.txt", "database.txt"), ("coco80", "test*.txt", "database*.txt")],
)
def test_real_label_lists(data, tmp_path, folder, queries, gallery):
    job, options = {}, []
    for side, pattern in (("query", queries), ("gallery", gallery)):
        lines = [
            line
            for path in sorted((data / "retrieval" / folder).glob(pattern))
            for line in path.read_text().splitlines()
        ]
        labels = np.array([line.split()[1:] for line in lines], np.int8)
        codes = labels @ np.random.default_rng(0).normal(size=(labels.shape[1], 24)) + np.random.default_rng(1).normal(
            size=(len(labels), 24)
        )
        np.save(tmp_path / side, codes)
        job |= {f"{side}_codes": codes, f"{side}_labels": labels}
        options += [
            f"--{side}-codes",
            tmp_path / f"{side}.npy",
            f"--{side}-labels",
            data / "retrieval" / folder / pattern,
        ]
    result = run_json("retrieval", *options, "--top-k", 500, "--graded", "--per-query")
    job |= {"query_codes": job["query_codes"][-5:], "query_labels": job["query_labels"][-5:]}
    for name in ("ap", "ndcg", "wap"):
        wanted = [slow.by_index(*query, 500)[name] for query in slow.distances_and_grades(**job)]
        assert result["cutoffs"][0]["per_query"][name][-5:] == approx(wanted)
    unlabelled = np.count_nonzero(~job["gallery_labels"].any(axis=1))
    assert any(note.startswith(f"gallery_labels: {unlabelled:,} of") for note in result["notes"]) == bool(unlabelled)


@pytest.mark.parametrize("guess", [0, 9, 24])
def test_the_first_guess_of_a_distance_changes_nothing(embedded, monkeypatch, guess):
    job = synthetic.retrieval(30, 120_000, 24) | {"top_k": 400, "graded": True, "per_query": True}
    whole = embedded.retrieval(**job)
    assert embedded.retrieval(**job, curves=False).cutoffs == whole.cutoffs
    monkeypatch.setattr("scorewire_server.metrics.retrieval.hamming.ranker._guess", lambda *job: guess)
    assert embedded.retrieval(**job, curves=False).cutoffs == whole.cutoffs
