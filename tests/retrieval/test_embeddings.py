"""Embeddings, matrices, qrels and their options, from the caller's arrays to the result."""

import gc
import itertools
import tracemalloc
import weakref

import numpy as np
import pytest
from pytest import approx

from scorewire import InputError, synthetic
from scorewire.tables import retrieval_table
from scorewire.v1 import evaluation_pb2, retrieval_arrays_pb2
from support.processes import refusal, run, run_json
from support.samples import save

pytestmark = pytest.mark.filterwarnings("error::scorewire.ScorewireWarning")

JOB = synthetic.embeddings(40, 300, 16, classes=8)
LABELS = {name: JOB[name] for name in ("query_labels", "gallery_labels")}
VECTORS = {name: JOB[name] for name in ("query_embeddings", "gallery_embeddings")}
SCORES = JOB["query_embeddings"].astype(float) @ JOB["gallery_embeddings"].T.astype(float)
RE_ID = {
    "scores": [[0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3]],
    "query_labels": [1],
    "query_cameras": [1],
    "gallery_labels": [1, 2, 1, -1, 1, 0, 1],
    "gallery_cameras": [1, 2, 2, 2, 3, 3, 2],
}
QRELS = {"scores": [[4, 3, 2, 1], [1, 2, 3, 4]], "query_ids": ["q", "r"], "gallery_ids": ["a", "b", "c", "d"]}


def swapped(job):
    other = {"query": "gallery", "gallery": "query"}
    return {f"{other[name.partition('_')[0]]}_{name.partition('_')[2]}": value for name, value in job.items()}


def test_a_re_id_query_worked_by_hand(client):
    result = client.retrieval(**RE_ID, protocol="fast-reid", top_k=[-1, 1, 2, 10])
    assert (result.map, result.map_at_r, result.r_precision) == approx(((1 / 2 + 2 / 3 + 3 / 5) / 3, 7 / 18, 2 / 3))
    assert (result.minp, result.mrr, result.mean_rank, result.median_rank) == approx((3 / 5, 1 / 2, 2, 2))
    assert [each.hit_rate for each in result.cutoffs[1:]] == [0, 1, 1]
    assert [each.recall_at_k for each in result.cutoffs[1:]] == approx([0, 1 / 3, 1])
    assert (result.cutoffs[1].mrr, result.cutoffs[3].precision_at_k) == approx((0, 3 / 10))
    assert result.table().shown().header == ["mAP@all", "mINP", "hit rate@1", "hit rate@10", "hit rate@2"]
    assert client.retrieval(**RE_ID, protocol="Market_Matlab").map == approx(0.4611, abs=1e-4)


def test_codes_follow_the_same_rules(client):
    codes = {"scores": None, "query_codes": np.zeros((1, 7)), "gallery_codes": np.tril(np.ones((7, 7)))}
    from_codes, from_scores = (client.retrieval(**job, protocol="fast-reid") for job in (RE_ID | codes, RE_ID))
    figures = {name: value for name, value in from_codes.scalars().items() if "radius" not in name}
    assert figures == approx(from_scores.scalars())
    assert from_codes.identity.truth == from_scores.identity.truth


def test_the_definition_names_overrides(client):
    plain = client.retrieval(**RE_ID, protocol="torchreid", skip="no_relevant")
    changed = client.retrieval(**RE_ID, protocol="torchreid", remove="junk_id", ap_rule="trapezoid")
    assert (plain.definition.overrides, changed.definition.overrides) == ([], ["ap_rule", "remove"])
    assert "Protocol torchreid, overridden by ap_rule trapezoid, remove junk_id" in str(changed.definition)
    assert changed.mrr == 1 and changed.identity.truth != plain.identity.truth


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_every_precision_is_widened_exactly(client, dtype):
    torch = pytest.importorskip("torch")
    tensors = {name: torch.tensor(value).to(getattr(torch, dtype)).requires_grad_() for name, value in VECTORS.items()}
    exact = {name: value.detach().double().numpy() for name, value in tensors.items()}
    wanted = client.retrieval(**exact, **LABELS, curves=False)
    assert client.retrieval(**tensors, **LABELS, curves=False) == wanted
    if dtype != "bfloat16":
        arrays = {name: np.asfortranarray(value, dtype) for name, value in exact.items()}
        assert client.retrieval(**arrays, **LABELS, curves=False) == wanted


def test_bfloat16_on_the_wire(remote):
    rows = np.array([[1, 0.5], [0.25, 1], [1, 0.75]], "<f4")
    request = evaluation_pb2.EvaluateRetrievalRequest(options={"leave_one_out": True})
    request.arrays.query_labels.rows, request.arrays.query_labels.values[:] = 3, [0, 0, 1]
    matrix = request.arrays.query_embeddings
    matrix.rows, matrix.columns, matrix.encoding = 3, 2, retrieval_arrays_pb2.MATRIX_ENCODING_BFLOAT16
    matrix.data = rows.view("<u2")[:, 1::2].tobytes()
    wanted = remote.retrieval(query_embeddings=rows, query_labels=[0, 0, 1], leave_one_out=True)
    assert remote._calls.unary("EvaluateRetrieval", request).result == wanted.message


def test_a_result_is_the_same_however_it_travels(embedded, remote):
    job = synthetic.embeddings(200, 3000, 128, cameras=4) | {"protocol": "fast-reid", "show_top": 2, "by_class": True}
    assert embedded.retrieval(**job) == remote.retrieval(**job) == embedded.submit_retrieval(**job).result()


def test_a_matrix_in_any_form(client):
    wanted = client.retrieval(scores=SCORES, **LABELS)
    assert wanted.cutoffs == client.retrieval(**JOB, similarity="dot").cutoffs
    assert wanted.summaries[0].figures == client.retrieval(distances=-SCORES, **LABELS).summaries[0].figures

    def refilled():
        block = np.empty((8, 300))
        for start in range(0, 40, 8):
            block[:] = SCORES[start : start + 8]
            yield block

    for form in (SCORES.tolist(), np.asfortranarray(SCORES), refilled()):
        assert client.retrieval(scores=form, **LABELS) == wanted


def test_ids_restore_a_matrix(client):
    rows, columns = np.r_[np.arange(40)[::-1], 3], np.r_[np.random.default_rng(0).permutation(300), 7, 8]
    labels = {"query_labels": JOB["query_labels"][rows], "gallery_labels": JOB["gallery_labels"][columns]}
    options = {"both_directions": True, "per_query": True, "curves": False}
    result = client.retrieval(scores=SCORES[rows][:, columns], **labels, query_ids=rows, gallery_ids=columns, **options)
    wanted = client.retrieval(scores=SCORES, **LABELS, **options)
    assert (result.cutoffs, result.reverse) == (wanted.cutoffs, wanted.reverse)
    own = {"query_labels": JOB["query_labels"], "leave_one_out": True}
    square = SCORES @ SCORES.T
    shuffled = own | {"query_labels": JOB["query_labels"][rows], "query_ids": rows}
    assert client.retrieval(scores=square[rows][:, rows], **shuffled).map == client.retrieval(scores=square, **own).map


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_matrix_is_never_held_whole(embedded):
    labels = np.arange(20_000) % 2000
    block = np.random.default_rng(0).random((100, 20_000), np.float32) + (labels[:100, None] == labels)
    job = {"query_labels": np.tile(labels[:100], 50), "gallery_labels": labels, "curves": False}
    result, peak = peak_bytes(lambda: embedded.retrieval(scores=(block for _ in range(50)), **job))
    assert result.map == 1 and peak < 50 * block.nbytes / 2


@pytest.mark.parametrize("source", ["gallery_embeddings", "scores"])
def test_nothing_holds_an_array_after_the_call(embedded, source):
    job = LABELS | ({"scores": SCORES} if source == "scores" else VECTORS)
    job[source] = job[source].copy()
    array = weakref.ref(job[source])
    gc.disable()
    try:
        embedded.retrieval(**job, both_directions=True, progress=lambda *_: None)
        del job
        assert array() is None
    finally:
        gc.enable()


def test_embeddings_are_read_where_they_lie(embedded):
    job = synthetic.embeddings(10, 20_000, 1024)
    embedded.retrieval(**JOB)
    assert peak_bytes(lambda: embedded.retrieval(**job))[1] < job["gallery_embeddings"].nbytes / 2


@pytest.mark.parametrize("source", [VECTORS, {"scores": SCORES}])
def test_both_directions(client, source):
    result = client.retrieval(**source, **LABELS, protocol="image-text", both_directions=True, tags={"seed": 1})
    turned = {"scores": SCORES.T} if "scores" in source else swapped(source)
    other = client.retrieval(**turned, **swapped(LABELS), protocol="image-text")
    assert result.reverse.cutoffs == other.cutoffs
    assert result.rsum == approx(sum(each.hit_rate for one in (result, other) for each in one.cutoffs[1:]))
    assert result.identity == client.retrieval(**source, **LABELS, protocol="image-text").identity
    assert [each.identity.rules["direction"] for each in result.summaries] == ["forward", "reverse"]
    assert result.reverse.summaries[0] == result.summaries[1]
    assert result.scalars()["reverse_hit_rate_5"] == other.cutoffs[2].hit_rate
    assert [row[0] for row in retrieval_table(result).rows] == ["forward", "reverse"]


def test_cross_modal_codes(client, tmp_path):
    first, second = (synthetic.retrieval(30, 200, 16, flipped=flipped) for flipped in (0.1, 0.2))
    job = first | {f"reverse_{name}": second[name] for name in ("query_codes", "gallery_codes")}
    result = client.retrieval(**job)
    assert (result.map, result.reverse.map) == (client.retrieval(**first).map, client.retrieval(**second).map)
    assert result.identity != result.reverse.identity
    if not client._calls.transport.is_remote:
        assert run_json("retrieval", *save(tmp_path, job), "--both-directions") == result.to_dict()


def test_qrels(client):
    qrels = {"q": {"b": 2, "c": 1, "a": 0, "lost": 1}, "other": {"a": 1}}
    result = client.retrieval(**QRELS, qrels=qrels, ap_divisor="total", per_query=True)
    assert (result.map, result.counted_queries) == (approx((1 / 2 + 2 / 3) / 3), 1)
    assert result.ndcg == approx((2 / np.log2(3) + 1 / 2) / (2 + 1 / np.log2(3) + 1 / 2))
    assert result.per_query.counted.tolist() == [True, False] and result.acg is None
    assert len(result.notes) == 3 and "ndcg_linear" in [figure.name for figure in result.summaries[0].figures]
    assert client.retrieval(**QRELS, qrels=qrels, min_grade=2).map == 1 / 2
    scored = {query: dict(zip("abcd", row, strict=True)) for query, row in zip("qr", QRELS["scores"], strict=True)}
    assert client.retrieval(scores=scored, qrels=qrels, ap_divisor="total", per_query=True).cutoffs == result.cutoffs
    rows = [(query, item, grade) for query in qrels for item, grade in qrels[query].items()]
    assert client.retrieval(**QRELS, qrels=rows + rows[:1], ap_divisor="total", per_query=True) == result


def test_qrels_by_row_numbers_are_the_same_truth_as_labels(client):
    qrels = {row: np.flatnonzero(JOB["gallery_labels"] == label) for row, label in enumerate(JOB["query_labels"])}
    for source in (VECTORS, {"scores": SCORES}):
        by_qrels, by_labels = (client.retrieval(**source, **truth) for truth in ({"qrels": qrels}, LABELS))
        assert (by_qrels.map, by_qrels.identity) == (by_labels.map, by_labels.identity)


def test_junk_lists_and_a_gnd_by_name(client):
    job = {"scores": [[4, 3, 2, 1]]}
    assert client.retrieval(**job, query_labels=[1], gallery_labels=[0, 0, 1, 0], junk=[[0]]).mean_rank == 2
    gnd = {"imlist": ["d", "c", "b"], "gnd": [{"easy": [0], "hard": [], "junk": [1, 2]}]}
    names = ["im/a.jpg", "im/b.jpg", "im/c.jpg", "im/d.jpg"]
    assert client.retrieval(**job, qrels=gnd, gallery_names=names, protocol="revisitop-easy").mean_rank == 2
    assert client.retrieval(**job, qrels=gnd, protocol="revisitop-easy", show_top=4).top[0].items == ["d", "3"]


def test_top_items_and_classes(client):
    names = {"query_names": [f"q{row}" for row in range(40)], "gallery_names": [f"g{row}" for row in range(300)]}
    labels = {name: np.array(list("abcdefgh"))[ids] for name, ids in LABELS.items()}
    result = client.retrieval(scores=SCORES, **labels, **names, show_top=3, by_class=True, per_query=True)
    for row, top in enumerate(result.top):
        best = np.argsort(-SCORES[row])[:3]
        assert (top.query, top.items, top.ap) == (f"q{row}", [f"g{item}" for item in best], result.per_query.ap[row])
        assert top.scores.tolist() == SCORES[row, best].tolist()
        assert top.relevant.tolist() == (JOB["gallery_labels"][best] == JOB["query_labels"][row]).tolist()
    assert retrieval_table(result, "worst").rows[0][0] == f"q{result.per_query.ap.argmin()}"
    assert result.classes["c"].map == approx(result.per_query.ap[labels["query_labels"] == "c"].mean())
    by_class = client.retrieval(scores=SCORES, **labels, average="class", per_query=True)
    assert by_class.map == approx(np.mean([each.map for each in result.classes]))
    assert client.compare({"a": by_class, "b": by_class}).differences[0].first_score == approx(by_class.map)


def test_options_that_add_figures_do_not_split_rankings(client):
    job = synthetic.retrieval(20, 200, 16)
    plain = client.retrieval(**job, top_k=50)
    more = client.retrieval(**job, top_k=[50, 5], graded=True, gain="linear", radius_average="non_empty", by_class=True)
    assert plain.identity == more.identity
    first, second = ({each.name: each.value for each in result.summaries[0].figures} for result in (plain, more))
    assert all(first[name] == second[name] for name in first.keys() & second.keys())
    assert second["precision_at_radius_2_non_empty"] > first["precision_at_radius_2"] and "ndcg" not in second
    assert second.items() <= more.scalars().items()
    narrow, wide = (client.retrieval(**synthetic.embeddings(20, 200, dims, classes=5)) for dims in (8, 16))
    assert narrow.identity == wide.identity and narrow.identity.division == {"similarity": "cosine"}


def test_lists_of_labels_are_multi_hot_rows(client):
    job = synthetic.retrieval(20, 200, 16) | {"graded": True, "by_class": True}
    lists = {name: [np.flatnonzero(row) for row in job[name]] for name in ("query_labels", "gallery_labels")}
    from_lists, from_rows = client.retrieval(**job | lists), client.retrieval(**job)
    assert from_lists.summaries == from_rows.summaries
    assert all(from_lists.classes[each.name] == each for each in from_rows.classes)


def test_the_truths_digest_follows_every_change_of_relevance(embedded):
    job = synthetic.embeddings(6, 9, 4, classes=2, cameras=2) | {"protocol": "market-matlab"}
    seen = {}
    for name in ("query_labels", "gallery_labels", "query_cameras", "gallery_cameras"):
        for row, value in itertools.product(range(6), range(3)):
            each = job | {name: np.where(np.arange(len(job[name])) == row, value, job[name])}
            relevant = each["query_labels"][:, None] == each["gallery_labels"]
            removed = relevant & (each["query_cameras"][:, None] == each["gallery_cameras"])
            table = (relevant.tobytes(), removed.tobytes())
            seen.setdefault(embedded.retrieval(**each).identity.truth, set()).add(table)
    assert len(seen) == len(set().union(*seen.values())) == sum(map(len, seen.values())) > 20
    # Stored runs hold it, so it must never change.
    assert embedded.retrieval(**RE_ID, protocol="fast-reid").identity.truth.startswith("8addfa6b7d4aeb80")


def with_value(name, row, value):
    array = JOB[name].copy()
    array[row] = value
    return JOB | {name: array}


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (with_value("gallery_embeddings", 7, np.nan), "gallery_embeddings.*row 7"),
        (with_value("query_embeddings", 3, 0), "query_embeddings.*row 3"),
        (JOB | {"query_embeddings": np.ones((40, 15))}, "query_embeddings has 15 dims, but gallery_embeddings has 16"),
        (JOB | {"query_embeddings": np.ones(40)}, "query_embeddings must be items x dims"),
        (JOB | {"gallery_embeddings": None}, "gallery_embeddings is missing"),
        (JOB | {"scores": SCORES}, "cannot both rank"),
        (JOB | {"protocol": "reid"}, "no retrieval protocol 'reid'; choose one of torchreid"),
        (JOB | {"protocol": "torchreid"}, "needs `query_cameras` and `gallery_cameras`"),
        (JOB | {"protocol": "revisitop-hard"}, "gnd in `qrels`"),
        (JOB | {"protocol": "beir"}, "needs `query_ids` and `gallery_ids`"),
        (JOB | {"min_grade": 2}, "`min_grade` is for graded `qrels`"),
        (JOB | {"packed": "msb"}, "`packed` is for codes"),
        (JOB | {"qrels": {0: {0: 1}}}, "labels or `qrels`, not both"),
        (JOB | {"junk": [[300]] * 40}, "lists the row 300"),
        (JOB | {"gallery_ids": JOB["gallery_labels"]}, "`gallery_ids` has only 8 different values.*class labels"),
        (LABELS | {"scores": SCORES, "query_ids": JOB["query_labels"]}, "class labels"),
        (LABELS | {"scores": SCORES.T}, "transpose it"),
        (LABELS | {"scores": np.where(np.arange(40)[:, None] == 5, np.nan, SCORES)}, "scores has.* NaN in row 5"),
        (LABELS | {"scores": SCORES, "similarity": "l2"}, "`similarity` compares embeddings"),
        (RE_ID | {"negative_labels": "class"}, "cameras need a re-ID `protocol`"),
        (QRELS | {"qrels": {"x": {"a": 1}}}, "`qrels` match no id.*'x'.*`query_ids`"),
        (QRELS | {"qrels": {"q": {"x": 1}}}, "`qrels` match no id.*'x'.*`gallery_ids`"),
        (QRELS | {"qrels": [("q", "a", 1), ("q", "a", 2)]}, "two grades"),
        (QRELS | {"qrels": {"q": {"a": 0.5}}}, "grade in `qrels` must be a whole number"),
        (QRELS | {"qrels": "test.qrels"}, "read_retrieval reads a file"),
        ({"scores": [[2, 1], [1, 2]], "qrels": {1: [1], 2: [1]}}, "'2', which is no row number from 0"),
        ({"scores": [[2, 1]], "qrels": [{"ok": [1], "junk": []}]}, "revisitop `protocol`"),
    ],
)
def test_bad_input_is_named(client, job, message):
    with pytest.raises(InputError, match=message):
        client.retrieval(**job)


def test_the_command_line(tmp_path):
    files = save(tmp_path, synthetic.embeddings(30, 300, 16, classes=5, cameras=3))
    done = run("retrieval", *files, "--protocol", "fast-reid", "--show-top", 2, "--by-class")
    assert all(words in done.stdout for words in ("mINP", "hit rate@5", "worst query", "class", "relevant"))
    assert "cameras need a re-ID --protocol" in refusal("retrieval", *files)
