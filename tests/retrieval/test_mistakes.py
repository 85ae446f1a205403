"""What looks like a mistake is refused or warned of, and a healthy job is not."""

import numpy as np
import pytest

from scorewire import InputError, ScorewireWarning, synthetic

pytestmark = pytest.mark.filterwarnings("error::scorewire.ScorewireWarning")

CODES = synthetic.retrieval(100, 1000, 32, classes=10, multi_hot=False)
FLOATS = synthetic.embeddings(100, 1000, 32, classes=10)
SIDES = ("query", "gallery")
RANDOM = np.random.default_rng(0)


def as_codes(change, job=CODES, source="codes"):
    labels = {f"{side}_labels": job[f"{side}_labels"] for side in SIDES}
    return labels | {f"{side}_codes": change(job[f"{side}_{source}"]) for side in SIDES}


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def from_the_gallery(job, rows):
    return job | {name.replace("gallery", "query"): job[name][rows] for name in job if name.startswith("gallery")}


SQUARE = unit(FLOATS["query_embeddings"]) @ unit(FLOATS["query_embeddings"]).T


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (FLOATS | {"query_labels": FLOATS["query_labels"] + 10}, "no query has a relevant item"),
        (as_codes(np.ones_like), "codes look collapsed"),
        (FLOATS | {"gallery_embeddings": np.ones((1000, 32))}, "gallery_embeddings look collapsed"),
        (CODES | {"gallery_labels": RANDOM.permutation(CODES["gallery_labels"])}, "chance level"),
        (CODES | {"query_labels": RANDOM.permutation(CODES["query_labels"]), "top_k": 100}, "chance level"),
        (FLOATS | {"gallery_labels": RANDOM.permutation(FLOATS["gallery_labels"])}, "chance level"),
        ({"distances": SQUARE, "query_labels": FLOATS["query_labels"], "leave_one_out": True}, "not `scores`"),
        (from_the_gallery(CODES, slice(None)), "queries are also in the gallery"),
        (from_the_gallery(CODES, slice(50)), "queries are also in the gallery"),
        (from_the_gallery(CODES, RANDOM.permutation(1000)[:50]), "queries are also in the gallery"),
        (from_the_gallery(FLOATS, RANDOM.permutation(1000)[:50]), "queries are also in the gallery"),
        ({"scores": SQUARE, **{f"{side}_labels": FLOATS["query_labels"] for side in SIDES}}, "also in the gallery"),
        (as_codes(unit, FLOATS, "embeddings"), "rows of length 1.*_embeddings`"),
        ({"query_codes": SQUARE, "query_labels": FLOATS["query_labels"], "leave_one_out": True}, "as `scores`"),
    ],
)
def test_warnings(client, job, message):
    with pytest.warns(ScorewireWarning, match=message) as raised:
        result = client.retrieval(**job)
    assert result.warnings == [str(each.message) for each in raised] and set(result.warnings) <= set(result.notes)


@pytest.mark.parametrize("seed", range(5))
def test_healthy_jobs_warn_of_nothing(embedded, seed):
    for job in (
        synthetic.retrieval(60, 2000, 12, seed=seed),
        synthetic.retrieval(60, 2000, 16, flipped=0.3, seed=seed) | {"top_k": 100},
        synthetic.retrieval(30, 500, 64, classes=10, multi_hot=False, flipped=0.005, seed=seed),
        synthetic.retrieval(30, 500, 16, classes=2, multi_hot=False, flipped=0.1, seed=seed),
        synthetic.embeddings(64, 2000, 64, classes=200, noise=2, seed=seed),
        as_codes(np.tanh, synthetic.embeddings(64, 500, 64, classes=10, seed=seed), "embeddings"),
        as_codes(unit),
        {"scores": np.eye(60) + RANDOM.random((60, 60)), "query_labels": range(60), "gallery_labels": range(60)},
    ):
        assert embedded.retrieval(**job).warnings == []


@pytest.mark.parametrize("dtype", [np.int32, np.int16, np.int8])
def test_packed_codes_are_not_read_as_signs(client, dtype):
    job = as_codes(lambda codes: np.packbits(codes > 0, axis=1).view(dtype))
    for form in (job, as_codes(lambda codes: codes.astype(float), job)):
        with pytest.raises(InputError, match=r"look like packed bits.*`packed='msb'`"):
            client.retrieval(**form)
    assert client.retrieval(**job, packed="lsb") == client.retrieval(**CODES)


def test_class_labels_are_not_ids(client):
    with pytest.raises(InputError, match=r"`query_ids` has only 10 different values in 100 rows.*class labels"):
        client.retrieval(**CODES, query_ids=CODES["query_labels"], gallery_ids=CODES["gallery_labels"])
    fivefold = {name: np.repeat(value, 5, axis=0) for name, value in FLOATS.items() if name.startswith("query")}
    result = client.retrieval(**FLOATS | fivefold, query_ids=np.arange(500) // 5)
    assert result.cutoffs == client.retrieval(**FLOATS).cutoffs


@pytest.mark.parametrize("spelt", ["sea_lion", "Sea-Lion", "'sea lion'", "\uff53ea lion", "sea\u200b lion "])
def test_classes_that_look_alike_are_refused(embedded, spelt):
    with pytest.raises(InputError, match="spell them alike"):
        embedded.retrieval(scores=[[2, 1]], query_labels=["sea lion"], gallery_labels=[spelt, "seal"])


def test_separators_between_digits_tell_classes_apart(embedded):
    assert embedded.retrieval(scores=[[2, 1]], query_labels=["a_1_11"], gallery_labels=["a_11_1", "a_1_11"]).map == 0.5


def test_qrels_by_id_are_not_taken_for_row_numbers(client):
    qrels = {query: [0] for query in (1, 2, 400)}
    for job in ({"scores": SQUARE}, {"query_embeddings": SQUARE, "gallery_embeddings": SQUARE}):
        with pytest.raises(InputError, match="such as '400', which is no row number"):
            client.retrieval(**job, qrels=qrels)


def test_people_and_cameras_that_are_spelt_as_text(embedded):
    job = {"scores": [[4, 3, 2, 1]], "protocol": "fast-reid", "query_cameras": [1], "gallery_cameras": [1, 2, 2, 2]}
    job |= {"query_labels": ["0007"], "gallery_labels": [f"{person:04d}" for person in (7, -1, 8, 7)]}
    assert embedded.retrieval(**job).map == 0.5
    for change in ({"query_labels": [7]}, {"query_cameras": ["c1"]}):
        with pytest.raises(InputError, match="spell them alike"):
            embedded.retrieval(**job | change)
    assert "start `top_k` with -1" in str(embedded.retrieval(**job, top_k=[1, 5]).notes)


def test_a_query_s_grades_are_not_taken_for_its_items(embedded):
    with pytest.raises(InputError, match="mask of 0 and 1"):
        embedded.retrieval(scores=[[3, 2, 1]], qrels={0: np.array([False, False, True])})
    grades = pytest.importorskip("pandas").Series({2: 1})
    assert embedded.retrieval(scores=[[3, 2, 1]], qrels={0: grades}).mrr == 1 / 3
