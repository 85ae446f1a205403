"""A stored data set gives the result of the same arrays inline, or a refusal."""

import itertools
import json

import numpy as np
import pytest
from click.testing import CliRunner

import scorewire
from scorewire import InputError, synthetic
from scorewire.cli.main import cli
from scorewire.readers import read_retrieval
from support.processes import ADMIN_TOKEN, Server, run, run_json

CODES = synthetic.retrieval(30, 200, 16, classes=5, multi_hot=False)
RE_ID = synthetic.embeddings(30, 200, 16, classes=8, cameras=3)
LABELS = {name: CODES[name] for name in ("query_labels", "gallery_labels")}
ORDER = np.random.default_rng(0).permutation(200)
NAMES = np.array([f"images/{row}.jpg" for row in range(200)])
SHUFFLED = {"query_codes": CODES["query_codes"], "gallery_codes": CODES["gallery_codes"][ORDER]}
SCORES = RE_ID["query_embeddings"] @ RE_ID["gallery_embeddings"].T
IDS = {"query_ids": [f"q{row}" for row in range(30)], "gallery_ids": ORDER + 1000}
QRELS = {
    query: {item: 1 + item % 2 for item in IDS["gallery_ids"][RE_ID["gallery_labels"] == label]}
    for query, label in zip(IDS["query_ids"], RE_ID["query_labels"], strict=True)
}
GND = [{"easy": np.flatnonzero(RE_ID["gallery_labels"] == label), "junk": [0]} for label in RE_ID["query_labels"]]
_numbers = itertools.count()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with scorewire.connect(data_dir=tmp_path_factory.mktemp("store")) as client:
        yield client


def add(client, **contents):
    return client.datasets.add_retrieval(f"set-{next(_numbers)}", **contents).name


def only(job, *starts):
    return {name: value for name, value in job.items() if name.startswith(starts)}


@pytest.mark.parametrize(
    ("stored", "own"),
    [
        (RE_ID | {"query_embeddings": None, "protocol": "torchreid", "top_k": [-1, 3]}, only(RE_ID, "query_e")),
        (only(RE_ID, "query_l") | {"protocol": "metric-learning"}, only(RE_ID, "query_e")),
        (only(RE_ID, "query_l") | {"protocol": "metric-learning"}, {"scores": SCORES @ SCORES.T}),
        (only(RE_ID, "query_l", "gallery_l") | {"both_directions": True}, {"scores": SCORES}),
        (IDS | {"qrels": QRELS, "protocol": "trec", "min_grade": 2}, {"scores": SCORES}),
        ({"qrels": GND, "protocol": "revisitop-medium"}, {"scores": SCORES}),
        ({"qrels": GND}, {"scores": SCORES, "protocol": "revisitop-easy"}),
        ({"qrels": {0: [3, 5], 7: [1]}}, {"scores": SCORES}),
        ({"qrels": QRELS}, IDS | {"scores": SCORES}),
        (only(RE_ID, "query_l", "query_c", "gallery"), only(RE_ID, "query_e") | {"protocol": "market-matlab"}),
        (
            {name: [{label, "all"[: label + 1]} for label in ids] for name, ids in LABELS.items()},
            only(CODES, "query_c", "gallery_c"),
        ),
        (
            {name: ids - 2 for name, ids in LABELS.items()} | {"negative_labels": "class"},
            only(CODES, "query_c", "gallery_c"),
        ),
    ],
)
def test_stored_is_the_same_as_inline(store, stored, own):
    stored = {name: value for name, value in stored.items() if value is not None}
    details = {"per_query": True, "show_top": 2, "by_class": "qrels" not in stored}
    assert store.retrieval(**own, dataset=add(store, **stored), **details) == store.retrieval(
        **stored, **own, **details
    )


def test_a_call_overrides_the_stored_rules(store):
    name = add(store, **only(RE_ID, "gallery", "query_l", "query_c"), protocol="torchreid", ties="worst")
    described = store.datasets.get(name)
    assert (described.protocol, described.retrieval.dims, described.retrieval.rules["ties"]) == (
        "torchreid",
        16,
        "worst",
    )
    job = {"query_embeddings": RE_ID["query_embeddings"], "dataset": name}
    assert store.retrieval(**job, similarity="dot").definition.overrides == ["similarity", "ties"]
    assert store.retrieval(**job, protocol="fast-reid") == store.retrieval(**RE_ID, protocol="fast-reid")


@pytest.mark.parametrize(
    ("stored", "own"),
    [
        ({"gallery_names": NAMES}, {"gallery_names": [f"/data/{name}" for name in NAMES[ORDER]]}),
        ({"gallery_names": NAMES}, {"gallery_ids": NAMES[ORDER]}),
        ({"gallery_names": NAMES}, {"gallery_ids": ORDER}),
        ({"gallery_ids": 3 * np.arange(200)}, {"gallery_ids": 3 * ORDER}),
        ({"gallery_ids": 3 * np.arange(200)}, {"gallery_ids": (3 * ORDER).astype(str)}),
        ({}, {"gallery_ids": ORDER}),
    ],
)
def test_rows_are_matched_to_the_data_set(store, stored, own):
    assert store.retrieval(**SHUFFLED, **own, dataset=add(store, **LABELS, **stored)) == store.retrieval(**CODES)


@pytest.mark.parametrize(
    ("stored", "own", "message"),
    [
        ({}, {"gallery_ids": 3 * ORDER}, "not its row numbers"),
        ({}, {"gallery_ids": NAMES[ORDER]}, "not its row numbers"),
        ({"gallery_ids": 3 * np.arange(200)}, {"gallery_ids": 2 * ORDER}, "that the data set lacks"),
        ({"gallery_names": NAMES}, {"gallery_names": np.r_[NAMES[ORDER][1:], ["x.jpg"]]}, "such as 'x.jpg'"),
        ({"gallery_names": NAMES}, {"gallery_names": NAMES[ORDER // 2]}, "covers only 100 of the data set's 200"),
        ({}, {"gallery_names": ORDER.astype(str)}, "row numbers are shuffled"),
        ({}, {"qrels": {0: [1]}}, "must not give qrels"),
    ],
)
def test_rows_that_cannot_be_matched_are_refused(store, stored, own, message):
    with pytest.raises(InputError, match=message):
        store.retrieval(**SHUFFLED, **own, dataset=add(store, **LABELS, **stored))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (LABELS | {"gallery_ids": LABELS["gallery_labels"]}, "class labels"),
        (LABELS | {"protocol": "fast-reid"}, "needs `query_cameras`"),
        ({"qrels": QRELS, "sealed": True}, "needs `query_ids` and `gallery_ids`"),
        ({"qrels": GND, "protocol": "revisitop-easy", "sealed": True}, "must fix its gallery"),
        (only(LABELS, "query"), "gallery_labels is missing"),
    ],
)
def test_a_data_set_that_no_call_could_use_is_refused(store, contents, message):
    with pytest.raises(InputError, match=message):
        add(store, **contents)


def test_shuffled_named_files_match_a_stored_data_set(tmp_path):
    labels, codes = [], []
    for side, rows in (("query", np.arange(30)[::-1]), ("gallery", ORDER)):
        lines = [f"{side}/{row}.jpg {label}" for row, label in enumerate(CODES[f"{side}_labels"])]
        (tmp_path / f"{side}.txt").write_text("\n".join(lines))
        lines = [f"{side}/{row}.jpg " + " ".join(map(str, CODES[f"{side}_codes"][row])) for row in rows]
        (tmp_path / f"{side}_codes.txt").write_text("\n".join(lines))
        labels += [f"--{side}-labels", tmp_path / f"{side}.txt"]
        codes += [f"--{side}-codes", tmp_path / f"{side}_codes.txt"]
    folder = ["--data-dir", tmp_path / "store"]
    run("dataset", "add", "named", *labels, *folder)
    stored, inline = (
        run_json("retrieval", *codes, "--dataset", "named", *folder),
        run_json("retrieval", *codes, *labels),
    )
    assert stored["summaries"] == inline["summaries"] and stored["map"] > 0.6


def test_a_sealed_data_set_tells_nothing_of_its_qrels(tmp_path):
    with Server("--data-dir", tmp_path, token=ADMIN_TOKEN) as server, server.connect() as admin:
        secret = QRELS | {"q0": {"secret-item": 1}, "secret-query": {1000: 1}}
        name = add(admin, **IDS, qrels=secret, protocol="trec", both_directions=True, sealed=True)
        member = server.connect(token=admin.tokens.add("member"))
        result = member.retrieval(scores=SCORES[::-1], dataset=name)
        assert result.warnings == [] and len(result.notes) == 2 and result.reverse.notes == []
        assert all(round(value, 3) == value for value in result.scalars().values())
        assert {"ndcg_linear_10", "reverse_map"} <= result.scalars().keys() and result.counted_queries == 0
        assert len(admin.runs.leaderboard(name).rankings) == 2
        for own in ({"gallery_ids": ORDER * 2}, {"junk": [[0]] * 30}, {"scores": SCORES[:, 1:]}, {"qrels": QRELS}):
            with pytest.raises(InputError) as refused:
                member.retrieval(**{"scores": SCORES, "dataset": name} | own)
            assert "secret" not in str(refused.value)


@pytest.mark.parametrize("source", ["embeddings", "scores"])
@pytest.mark.parametrize("side", ["query", "gallery"])
def test_the_ids_of_one_side_move_both_when_one_is_left_out(store, source, side):
    rows, labels = RE_ID["gallery_embeddings"].astype(float), RE_ID["gallery_labels"]
    rules, ids = {"leave_one_out": True}, {f"{side}_ids": ORDER}
    wanted = store.retrieval(scores=rows @ rows.T, query_labels=labels, **rules).cutoffs

    def outputs(rows):
        both = {"query_embeddings": rows, "gallery_embeddings": rows, "similarity": "dot"}
        return {"scores": rows @ rows.T} if source == "scores" else both

    shuffled = outputs(rows[ORDER])
    assert store.retrieval(**shuffled, **ids, **rules, query_labels=labels[ORDER]).cutoffs == wanted
    assert store.retrieval(**shuffled, **ids, dataset=add(store, query_labels=labels, **rules)).cutoffs == wanted
    with_ids = add(store, query_labels=labels[ORDER], **ids, **rules)
    assert store.retrieval(**shuffled, dataset=with_ids).cutoffs == wanted


def test_junk_rows_are_refused_where_ids_move_the_rows(store):
    job, junk = only(CODES, "query_c", "gallery_c"), {"junk": [[row] for row in range(30)]}
    for truth in (LABELS, {"dataset": add(store, **LABELS)}):
        with pytest.raises(InputError, match="`junk` counts rows"):
            store.retrieval(**SHUFFLED, **truth, **junk, gallery_ids=ORDER)
    stored = store.retrieval(**SHUFFLED, gallery_ids=ORDER, dataset=add(store, **LABELS, **junk))
    assert stored == store.retrieval(**job, **LABELS, **junk)


def test_a_data_set_keeps_both_directions_under_another_protocol(store):
    labels = only(RE_ID, "query_l", "gallery_l") | {"both_directions": True}
    job = {"scores": SCORES, "protocol": "image-text"}
    assert store.retrieval(**job, dataset=add(store, **labels)) == store.retrieval(**job, **labels)


def test_the_ids_in_a_file_match_its_rows_to_a_data_set(team_server, tmp_path):
    np.savez(tmp_path / "ids.npz", **SHUFFLED, gallery_ids=ORDER + 1000)
    np.savez(tmp_path / "rows.npz", **SHUFFLED, gallery_ids=ORDER)
    np.savez(tmp_path / "other.npz", **only(CODES, "query_c", "gallery_c"), gallery_ids=ORDER + 1000)
    with team_server.connect() as admin:
        named, bare = add(admin, **LABELS, gallery_ids=np.arange(1000, 1200), sealed=True), add(admin, **LABELS)
        wanted, where = admin.retrieval(**CODES).map, ["--server", team_server.address]
        member = {"SCOREWIRE_TOKEN": admin.tokens.add("member")}
    for file, name in (("ids", named), ("rows", bare), ("other", bare)):
        arguments = ["retrieval", "--json", "--query-codes", f"{tmp_path / file}.npz", "--dataset", name, *where]
        done = CliRunner().invoke(cli, arguments, env=member, catch_exceptions=False)
        assert json.loads(done.stdout)["map"] == pytest.approx(wanted, abs=5e-4), done.output
    with team_server.connect(token=member["SCOREWIRE_TOKEN"]) as client:
        for file, name in (("ids", named), ("rows", bare)):
            for settings in ({}, {"dataset": client.datasets.get(name)}):
                read = read_retrieval(query_codes=f"{tmp_path / file}.npz", **settings)
                assert client.retrieval(**read.arrays, dataset=name).map == pytest.approx(wanted, abs=5e-4)


def test_reverse_files_follow_their_own_ids(tmp_path):
    np.savez(tmp_path / "forward.npz", **CODES, gallery_ids=np.arange(200))
    np.savez(
        tmp_path / "reverse.npz",
        **CODES | SHUFFLED | {"gallery_labels": LABELS["gallery_labels"][ORDER]},
        gallery_ids=ORDER,
    )
    with scorewire.connect(data_dir=tmp_path / "store") as client:
        stored = ["--dataset", add(client, **LABELS), "--data-dir", str(tmp_path / "store")]
    arguments = ["retrieval", "--json", "--query-codes", f"{tmp_path}/forward.npz"]
    arguments += ["--reverse-query-codes", f"{tmp_path}/reverse.npz"]
    result = json.loads(CliRunner().invoke(cli, [*arguments, *stored], catch_exceptions=False).stdout)
    assert result["reverse"]["map"] == result["map"] > 0.6
    assert "list the items of both in one order" in str(CliRunner().invoke(cli, arguments).exception)
