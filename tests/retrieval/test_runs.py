"""A run that stops at each query's first items is scored as trec_eval scores it."""

import math
import random

import numpy as np
import pytest
from pytest import approx

import scorewire
from scorewire import InputError
from support.processes import run_json

pytestmark = pytest.mark.filterwarnings("error::scorewire.ScorewireWarning")

IDS = list(map(str, range(60)))


def made_up(seed):
    """Lists of unequal lengths with ties, an empty one, a query with no qrels, and qrels with no query."""
    pick = random.Random(seed)
    run = {query: {item: pick.randrange(6) for item in pick.sample(IDS, pick.randrange(1, 40))} for query in IDS[:20]}
    return run | {"3": {}}


QRELS = {
    query: {item: (int(item) + int(query)) % 4 - 1 for item in random.Random(query).sample(IDS, 12)}
    for query in IDS[1:22]
}


def by_sorting(query, scores, without_itself, min_grade):
    order = sorted(scores, key=lambda item: (scores[item], item), reverse=True)
    order, grades = [item for item in order if not (without_itself and item == query)], QRELS[query]
    ranks = [rank for rank, item in enumerate(order, 1) if grades.get(item, 0) >= min_grade]
    relevant = sum(grade >= min_grade for grade in grades.values()) or 1
    gains, best = [grades.get(item, 0) for item in order], sorted(grades.values(), reverse=True)
    dcg, ideal = (sum(max(g, 0) / math.log2(i + 2) for i, g in enumerate(each[:10])) for each in (gains, best))
    ap = sum(hits / rank for hits, rank in enumerate(ranks, 1)) / relevant
    return ap, 1 / ranks[0] if ranks else 0, dcg / ideal, len(ranks) / 100, len(ranks) / relevant


@pytest.mark.parametrize(("protocol", "min_grade"), [("trec", 1), ("trec", 2), ("beir", 1)])
def test_against_sorting(client, protocol, min_grade):
    run = made_up(0)
    result = client.retrieval(scores=run, qrels=QRELS, protocol=protocol, min_grade=min_grade, show_top=50)
    wanted = [by_sorting(query, run[query], protocol == "beir", min_grade) for query in run if query in QRELS]
    at_10, at_100 = result.cutoffs[2:]
    found = result.map, result.mrr, at_10.ndcg, at_100.precision_at_k, at_100.recall_at_k
    assert found == approx(np.mean(wanted, axis=0)) and result.counted_queries == 19
    for top in result.top:
        listed = {item: score for item, score in run[top.query].items() if protocol == "trec" or item != top.query}
        assert dict(zip(top.items, top.scores, strict=True)) == listed


def test_runs_of_other_items_can_be_compared(embedded):
    results = [
        embedded.retrieval(scores=made_up(seed), qrels=QRELS, protocol="beir", per_query=True) for seed in (0, 1)
    ]
    assert results[0].identity == results[1].identity and embedded.compare(results).differences


def test_the_depth_changes_no_rule_and_no_label(embedded):
    runs = [{"1": {item: -int(item) for item in IDS[:depth]}} for depth in (10, 8, 60)]
    for options in ({"protocol": "trec"}, {"top_k": 10}):
        results = [embedded.retrieval(scores=run, qrels={"1": ["1", "59"]}, **options) for run in runs]
        headlines = [[figure.label for figure in each.summaries[0].figures if figure.headline] for each in results]
        assert headlines[0] == headlines[1] == headlines[2] and results[0].map == results[1].map == 0.25
        assert results[0].identity == results[1].identity == results[2].identity


def test_files_and_data_sets_agree(tmp_path):
    run = {query: scores for query, scores in made_up(2).items() if scores}
    (tmp_path / "run").write_text("".join(f"{q} Q0 {d} 0 {run[q][d]} ours\n" for q in run for d in run[q]))
    (tmp_path / "qrels").write_text("".join(f"{q} 0 {d} {QRELS[q][d]}\n" for q in QRELS for d in QRELS[q]))
    printed = run_json("retrieval", "--scores", tmp_path / "run", "--qrels", tmp_path / "qrels", "--protocol", "trec")
    with scorewire.connect(data_dir=tmp_path / "store") as client:
        inline = client.retrieval(scores=run, qrels=QRELS, protocol="trec")
        client.datasets.add_retrieval("bare", qrels=QRELS, protocol="trec")
        client.datasets.add_retrieval("ids", qrels=QRELS, protocol="trec", query_ids=list(run)[::-1], gallery_ids=IDS)
        assert client.retrieval(scores=run, dataset="bare") == inline
        assert client.retrieval(scores=run, dataset="ids").cutoffs == inline.cutoffs
    assert printed["summaries"] == inline.to_dict()["summaries"]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"scores": {"1": {"doc": 1}}}, "match no id"),
        ({"scores": {"query": {"1": 1}}}, "match no id"),
        ({"scores": {"1": {}}}, "lists no item"),
        ({"scores": {"1": ["2", "3"]}}, "must be a run"),
        ({"scores": {"1": {2: 1, "2": 1}}}, "an item twice"),
        ({"scores": {"1": dict.fromkeys(IDS, math.nan)}}, "NaN"),
        ({"scores": made_up(0), "qrels": None}, "needs `qrels`"),
        ({"scores": made_up(0), "both_directions": True}, "whole matrix"),
        ({"distances": made_up(0)}, "as `scores`"),
    ],
)
def test_refusals(embedded, job, message):
    with pytest.raises(InputError, match=message):
        embedded.retrieval(**{"qrels": QRELS} | job)
