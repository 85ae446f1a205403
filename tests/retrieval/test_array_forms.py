"""Every form of codes and labels gives the same figures, or a message that names the cause."""

import numpy as np
import pytest
from pytest import approx

from scorewire import InputError, LimitError, synthetic
from support.samples import WORKED, WORKED_MAP

CLASSES = synthetic.retrieval(20, 300, 12, classes=5, multi_hot=False)


def changed(job, kind, change):
    return {name: change(value) if name.endswith(kind) else value for name, value in job.items()}


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda codes: codes > 0, {}),
        (lambda codes: (codes > 0).astype(np.uint8), {}),
        (lambda codes: (codes * 0.01).astype(np.float16), {}),
        (lambda codes: np.asfortranarray(codes, ">f8"), {}),
        (lambda codes: np.repeat(codes, 2, axis=1)[:, ::2], {}),
        (lambda codes: codes.tolist(), {}),
        (lambda codes: codes.astype(object), {}),
        (lambda codes: codes * np.inf, {}),
        (lambda codes: (codes * np.linspace(1, 127, 12)).astype(np.int8), {"threshold": 0}),
        (lambda codes: 1 / (1 + np.exp(-codes)), {"threshold": 0.5}),
        (lambda codes: np.packbits(codes > 0, axis=1), {"packed": "msb", "bits": 12}),
        (lambda codes: np.packbits(codes > 0, axis=1).astype(float), {"packed": "msb", "bits": 12}),
        (lambda codes: np.packbits(codes > 0, axis=1, bitorder="little"), {"packed": "lsb", "bits": 12}),
        (lambda codes: ((codes > 0) @ 2 ** np.arange(12)).astype(np.uint16), {"packed": "lsb", "bits": 12}),
    ],
)
def test_forms_of_codes(client, change, options):
    assert client.retrieval(**changed(CLASSES, "codes", change), **options) == client.retrieval(**CLASSES)


@pytest.mark.parametrize(
    "change",
    [
        lambda ids: ids[:, None].astype(np.float32),
        lambda ids: np.array(["ant", "bee", "cat", "dog", "鹅"])[ids],
        lambda ids: np.array(["ant", "bee", "cat", "dog", "eel"], object)[ids],
        lambda ids: np.array([b"a", b"A", b"b", b"B", b"c"])[ids],
        lambda ids: ids * 2**40,
        lambda ids: ids[None],
        lambda ids: np.where(ids == 4, 2**31 - 1, ids),
        lambda ids: ids.astype(np.uint64) * np.uint64(2**62 - 1),
        lambda ids: np.eye(5, dtype=bool)[ids],
        lambda ids: 2 * np.eye(5)[ids] - 1,
        lambda ids: np.asfortranarray(np.eye(5)[ids]),
        lambda ids: np.eye(20)[19 - 3 * ids],
        lambda ids: [{f"class {label}"} for label in ids],
        lambda ids: [[label] * (1 + row % 2) for row, label in enumerate(ids.tolist())],
        lambda ids: [("class ", "class\xa0")[row % 2] + str(label) for row, label in enumerate(ids)],
    ],
)
def test_forms_of_labels(client, change):
    assert client.retrieval(**changed(CLASSES, "labels", change)) == client.retrieval(**CLASSES)


def test_tensors(client):
    torch = pytest.importorskip("torch")
    job = {name: torch.tensor(value) for name, value in WORKED.items()}
    job["query_codes"] = job["query_codes"].to(torch.bfloat16).requires_grad_()
    job["gallery_codes"] = list(job["gallery_codes"].float().requires_grad_())
    job["gallery_labels"] = job["gallery_labels"].to_sparse()
    assert client.retrieval(**job, top_k=torch.tensor(7)).map == approx(WORKED_MAP)
    boxes = torch.tensor([[1.0, 1, 4, 4]], dtype=torch.bfloat16, requires_grad=True)
    assert client.tracking(predicted=boxes, truth=[[1, 1, 4, 8]]).mean_overlap == 0.5


def test_jax_arrays(client):
    jnp = pytest.importorskip("jax.numpy")
    assert client.retrieval(**{name: jnp.array(value, jnp.bfloat16) for name, value in WORKED.items()}).map == approx(
        WORKED_MAP
    )


def test_the_callers_arrays_are_never_written(client):
    job = {name: value.copy() for name, value in WORKED.items()}
    for value in job.values():
        value.flags.writeable = False
    assert client.retrieval(**job).map == approx(WORKED_MAP)


def test_negative_ids_mean_what_the_caller_says(client):
    job = changed(CLASSES, "labels", lambda ids: ids - 1)
    with pytest.raises(InputError, match=r"query_labels has the class id -1 in row \d+.*`negative_labels"):
        client.retrieval(**job)
    assert client.retrieval(**job, negative_labels="class") == client.retrieval(**CLASSES)
    without_class_0 = changed(CLASSES, "labels", lambda ids: np.eye(5)[ids][:, 1:])
    assert client.retrieval(**job, negative_labels="unlabelled") == client.retrieval(**without_class_0)


@pytest.mark.filterwarnings("ignore::scorewire.ScorewireWarning")
def test_notes(client):
    assert (
        "query_codes: 1 exact zeros"
        in client.retrieval(**WORKED | {"query_codes": [[1, 0, -1, 1]] + [[1] * 4] * 2}).notes[0]
    )
    labels = np.repeat(np.arange(10), 100)
    equal = client.retrieval(
        query_codes=np.ones((1000, 16)), gallery_codes=np.ones((1000, 16)), query_labels=labels, gallery_labels=labels
    )
    assert "gallery_codes look collapsed: 1,000 of 1,000 rows have the same code" in equal.warnings
    assert any("mAP depends on the gallery's order" in note for note in equal.notes)
    stuck = changed(CLASSES, "codes", lambda codes: np.hstack([codes, np.ones((len(codes), 52))]))
    assert any("52 of 64 bits are the same" in note for note in client.retrieval(**stuck).warnings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"query_codes": np.ones((3, 5))}, "query_codes has 5 bits, but gallery_codes has 4 bits"),
        ({"query_codes": np.ones((2, 4))}, "query_codes has 2 rows, but query_labels has 3"),
        ({"gallery_codes": np.ones((0, 4))}, "gallery_codes is empty"),
        ({"gallery_codes": None}, "gallery_codes is missing"),
        ({"query_labels": []}, "query_labels is empty"),
        ({"query_codes": [1, -1, 1]}, "query_codes must be items x bits"),
        ({"query_codes": [[1], [1, -1], [1]]}, "query_codes cannot be read as one rectangular array"),
        ({"query_codes": [["a"] * 4] * 3}, "query_codes must hold numbers"),
        ({"query_codes": np.ones((3, 4), complex)}, "query_codes must hold numbers"),
        ({"query_codes": [[1] * 4, [1, np.nan, 1, 1], [1] * 4]}, "query_codes has a NaN in row 1"),
        ({"query_codes": np.full((3, 4), 0.7)}, "query_codes has no negative values.*`threshold.*`packed"),
        ({"query_labels": [0, 1, 2]}, "query_labels has one class id a row, but gallery_labels has 3 multi-hot"),
        ({"query_labels": np.ones((3, 4))}, "query_labels has 4 multi-hot classes"),
        ({"query_labels": [[0, 1, 0], [0, 2, 0], [1, 0, 0]]}, "query_labels has 2 in row 1"),
        ({"query_labels": [0, 1.5, 2]}, "query_labels has 1.5 in row 1"),
        ({"query_labels": [0, np.nan, 2]}, "query_labels has nan in row 1"),
        ({"query_labels": ["Cat"] * 3, "gallery_labels": ["cat"] * 7}, "'Cat' and 'cat'"),
        ({"query_labels": ["a", "", "a"], "gallery_labels": ["a"] * 7}, "query_labels has the class '' in row 1"),
        ({"query_ids": [0, 1, 1]}, "query_ids repeats the id 1 on rows whose labels differ"),
        ({"query_ids": [0, 1]}, "query_codes has 3 rows, but query_ids has 2"),
        ({"top_k": 0}, "top_k must be positive"),
        ({"top_k": 2.5}, "top_k must be a whole number"),
        ({"ranks": [0]}, "a rank must lie between 1"),
        ({"ties": "random"}, "ties must be one of index, expected, best, worst"),
        ({"ties": "best", "skip": "no_hit"}, "index ties only"),
        ({"leave_one_out": True}, "query_codes has 3 rows, but with leave-one-out"),
        ({"packed": "msb"}, "query_codes has -1 in row 0"),
        ({"query_codes": np.full((3, 1), 15), "packed": "msb", "bits": 4}, "a bit set beyond its 4"),
        ({"query_labels": np.zeros((3, 3)), "skip": "no_relevant"}, "no query has a relevant item"),
        ({"step": 3}, "name it with `record`"),
        ({"bootstrap": True, "confidence": 95}, "confidence must lie between 0 and 1"),
    ],
)
def test_bad_input_is_named(client, change, message):
    with pytest.raises(InputError, match=message):
        client.retrieval(**WORKED | change)


@pytest.mark.parametrize(
    "change",
    [
        {"query_codes": np.ones((3, 16385))},
        {"query_labels": np.ones((3, 32769))},
        {"top_k": range(1, 258)},
        {"resamples": 100_001},
        {"name": "x" * 201},
    ],
)
def test_limits(client, change):
    with pytest.raises(LimitError, match="above the limit"):
        client.retrieval(**WORKED | change)


def test_a_large_array_is_judged_as_a_whole(embedded):
    """Its blocks are packed on two threads."""
    codes = np.random.default_rng(0).integers(2, size=(40_000, 64)).astype(float)
    job = {"query_codes": codes[:2].copy(), "query_labels": [0, 1], "gallery_labels": np.arange(40_000) % 2}
    wanted = embedded.retrieval(**job, gallery_codes=codes > 0).map
    codes[-1, codes[-1].argmin()] = -1
    result = embedded.retrieval(**job, gallery_codes=codes)
    assert result.map == wanted
    assert any(f"{np.count_nonzero(codes == 0):,} exact zeros" in note for note in result.notes)
    codes[[20_000, 39_000], 3] = np.nan
    with pytest.raises(InputError, match="NaN in row 20000"):
        embedded.retrieval(**job, gallery_codes=codes)
