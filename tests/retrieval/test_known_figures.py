"""Figures that were worked out by hand or published."""

import numpy as np
import pytest
from pytest import approx

from support.processes import run_json
from support.samples import WORKED, signs


def ranked(client, *rankings, **options):
    """Score queries whose rankings are written as + for a relevant item and - for another."""
    length = len(rankings[0])
    return client.retrieval(
        query_codes=np.zeros((len(rankings), length)),
        gallery_codes=np.tril(np.ones((length, length))),
        query_labels=np.eye(len(rankings), len(rankings) + 1),
        gallery_labels=np.vstack([signs(" ".join(rankings)) > 0, np.ones(length)]).T,
        **options,
    )


def test_worked_example(client):
    result = client.retrieval(**WORKED)
    assert result.pr_by_rank.k.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert result.pr_by_rank.precision == approx([1 / 3, 1 / 3, 5 / 9, 7 / 12, 3 / 5, 1 / 2, 11 / 21])
    assert result.pr_by_rank.recall == approx([1 / 15, 2 / 15, 19 / 45, 3 / 5, 7 / 9, 7 / 9, 1])
    for ties, value in {"index": 0.602646, "expected": 0.583651, "best": 0.629101, "worst": 0.541164}.items():
        result = client.retrieval(**WORKED, ties=ties)
        assert (result.map, result.map_tie_aware) == approx((value, 0.583651), abs=1e-6)
        assert result.definition.ties == ties and f"({ties})" in str(result.definition)


@pytest.mark.parametrize(
    ("rankings", "options", "value"),
    [
        (["--+"], {"top_k": -1}, 1 / 3),
        (["--+"], {"top_k": 10**12}, 1 / 3),
        (["+---+"], {"top_k": 3}, 1),
        (["+---+"], {"top_k": 3, "ap_divisor": "capped"}, 0.5),
        (["+---+"], {"top_k": 3, "ap_divisor": "total"}, 0.5),
        (["+-", "-+"], {"top_k": 1}, 0.5),
        (["+--", "-+-", "---"], {"top_k": 1}, 1 / 3),
        (["+--", "-+-", "---"], {"top_k": 1, "skip": "no_relevant"}, 1 / 2),
        (["+--", "-+-", "---"], {"top_k": 1, "skip": "no_hit"}, 1),
        (["-+"], {"top_k": 1, "skip": "no_hit"}, None),
    ],
)
def test_rankings(client, rankings, options, value):
    assert ranked(client, *rankings, **options).map == approx(value)


@pytest.mark.parametrize(("ties", "value"), [("expected", 0.680556), ("worst", 0.416667), ("best", 1)])
def test_four_equal_codes(client, ties, value):
    codes = np.ones((4, 8))
    result = client.retrieval(
        query_codes=codes[:1], gallery_codes=codes, query_labels=[0], gallery_labels=[1, 0, 1, 0], ties=ties
    )
    assert result.map == approx(value, abs=1e-6)


def test_relevant_first_is_not_always_best(client):
    job = {"query_codes": signs("00"), "gallery_codes": signs("00 01 11 11"), "query_labels": [1], "top_k": 3}
    assert client.retrieval(**job, gallery_labels=[1, 0, 1, 0], ties="best").map == 1
    assert client.retrieval(**job, gallery_labels=[1, 0, 1, 0], ties="worst").map == approx(5 / 6)


def test_leave_one_out(client):
    job = {"query_codes": signs("000 001 011"), "query_labels": ["a", "b", "a"], "leave_one_out": True}
    assert client.retrieval(**job).map == approx(1 / 3)
    result = client.retrieval(**job, skip="no_relevant")
    assert result.map == approx(0.5)
    assert "1 of 3 queries have no relevant item in the gallery, and are left out" in result.notes


def test_class_ids_and_the_end_of_the_radius_curve(client):
    result = client.retrieval(
        query_codes=signs("00"), gallery_codes=signs("00 01 11"), query_labels=[3], gallery_labels=[3, 5, 3]
    )
    assert result.map == approx(5 / 6)
    assert (result.pr_by_radius.recall[-1], result.pr_by_radius.precision[-1]) == approx((1, 2 / 3))


@pytest.mark.parametrize(("bits", "unset"), [(4, 0), (64, -1), (128, -1), (256, -1), (16000, 0)])
def test_opposite_codes_are_all_bits_apart(client, bits, unset):
    codes = np.array([[unset] * bits, [1] * bits], np.int8)
    result = client.retrieval(query_codes=codes[:1], gallery_codes=codes, query_labels=[0], gallery_labels=[0, 0])
    assert np.flatnonzero(result.distances.relevant).tolist() == [0, bits]


def test_ucf101(data, where):
    folder = data / "retrieval/ucf101"
    result = run_json(
        *("retrieval", "--top-k", 100, *where),
        *("--query-codes", folder / "test_hash.npy", "--gallery-codes", folder / "database_hash.npy"),
        *("--query-labels", folder / "test_label.npy", "--gallery-labels", folder / "database_label.npy"),
    )
    assert result["map"] == approx(0.8739883418, abs=1e-10)
    assert "ndcg" not in result and result["definition"]["leave_one_out"] is False


def test_ids_undo_a_distributed_sampler(data, client):
    job, with_ids = {}, {}
    for side, name in (("query", "test"), ("gallery", "database")):
        codes, labels = (np.load(data / f"retrieval/ucf101/{name}_{kind}.npy") for kind in ("hash", "label"))
        ids = np.resize(np.arange(len(codes)), -(-len(codes) // 8) * 8).reshape(-1, 8).T.ravel()
        job |= {f"{side}_codes": codes[ids], f"{side}_labels": labels[ids]}
        with_ids[f"{side}_ids"] = ids
    assert client.retrieval(**job, top_k=100).map == approx(0.8742, abs=1e-4)
    result = client.retrieval(**job, **with_ids, top_k=100)
    assert result.map == approx(0.8739883418, abs=1e-10)
    assert "gallery_ids: 7 repeated rows were dropped" in result.notes
