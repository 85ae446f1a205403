"""Data sets, runs and leaderboards, embedded and on a server."""

import numpy as np
import pytest
from pytest import approx

import scorewire
from scorewire import AlreadyExistsError, InputError, NotFoundError, Run, SetupError, Truth, synthetic
from support.processes import refusal, run, run_json
from support.samples import WORKED, WORKED_MAP, long_job, messy_boxes, save

CODES = {name: value for name, value in WORKED.items() if name.endswith("codes")}
LABELS = {name: value for name, value in WORKED.items() if name.endswith("labels")}
BOX, HALF = [10, 10, 20, 20], [10, 10, 20, 10]


@pytest.fixture(params=["embedded", "remote"])
def keeper(request, tmp_path):
    is_remote = request.param == "remote"
    with (
        request.getfixturevalue("team_server").connect()
        if is_remote
        else scorewire.connect(data_dir=tmp_path / "store") as client
    ):
        yield client


def test_without_a_store_nothing_is_computed(client):
    for options in ({"record": "r"}, {"dataset": "d"}):
        with pytest.raises(SetupError, match="`data_dir`"):
            client.retrieval(**long_job(400_000), **options, timeout=10)
        with pytest.raises(SetupError, match="`data_dir`"):
            client.tracking_stream(**options)


def test_stored_arrays_give_the_same_figures(keeper):
    keeper.datasets.add_retrieval("labels", **LABELS)
    stored = keeper.datasets.add_retrieval("with codes", **LABELS, gallery_codes=WORKED["gallery_codes"])
    assert (stored.queries, stored.gallery, stored.bits, keeper.datasets.get("labels").bits) == (3, 7, 4, None)
    wanted = keeper.retrieval(**WORKED)
    assert keeper.retrieval(**CODES, dataset="labels") == wanted
    shuffled = {"query_codes": WORKED["query_codes"][[2, 0, 1, 2]], "query_ids": [2, 0, 1, 2]}
    assert keeper.retrieval(**shuffled, dataset="with codes").map == wanted.map
    for arguments, message in (
        (WORKED, "supplies gallery_labels, so the call must not"),
        ({"query_codes": WORKED["query_codes"]}, "gallery_codes is missing"),
        (CODES | {"query_codes": np.ones((2, 4))}, "query_codes has 2 rows, but the data set's query_labels has 3"),
    ):
        with pytest.raises(InputError, match=message):
            keeper.retrieval(**arguments, dataset="labels")

    sequences = {name: messy_boxes(np.random.default_rng(seed), 400) for seed, name in enumerate(["a-1", "b"])}
    truth = {name: Truth(boxes, absent, ["IV"], (30, 30)) for name, (_, boxes, absent) in sequences.items()}
    predicted = {"A_1": sequences["a-1"][0], "b": sequences["b"][0]}
    keeper.datasets.add_tracking("truth", truth=truth, protocol="lasot")
    for options in ({}, {"protocol": "got10k"}, {"sequences": ["a.1"]}):
        direct = keeper.tracking(predicted=predicted, truth=truth, **{"protocol": "lasot", **options})
        assert keeper.tracking(predicted=predicted, dataset="truth", **options) == direct
    with keeper.tracking_stream(dataset="truth", sequences=["A_1"]) as stream:
        stream.update("A_1", predicted["A_1"])
        assert stream.finish() == direct
    with pytest.raises(InputError, match="no result for b"):
        keeper.tracking(predicted={"a-1": predicted["A_1"]}, dataset="truth")
    with pytest.raises(InputError, match="is for tracking, not retrieval"):
        keeper.retrieval(**CODES, dataset="truth")


def test_names_are_never_overwritten_and_never_paths(keeper, tmp_path):
    for name in ("../../escape", "/etc/x", "a'; DROP TABLE steps; --", "数据"):
        keeper.datasets.add_retrieval(name, **LABELS)
        keeper.retrieval(**CODES, dataset=name, record=name)
        assert keeper.runs.get(name).step.dataset == name
        with pytest.raises(AlreadyExistsError):
            keeper.datasets.add_tracking(name, truth=BOX, protocol="otb")
    assert sorted({path.suffix.split("-")[0] for path in tmp_path.rglob("*") if path.is_file()}) == [".npy", ".sqlite"]
    for name in ("", " padded", "two\nlines"):
        with pytest.raises(InputError, match="must be printable"):
            keeper.retrieval(**WORKED, record=name)


def test_steps(keeper):
    keeper.retrieval(**WORKED, record="r", step=10)
    assert keeper.retrieval(**WORKED, record="r", step=2, ties="best").per_query is None
    with pytest.raises(AlreadyExistsError, match="already has step 10"):
        keeper.retrieval(**long_job(400_000), record="r", step=10, timeout=10)
    assert keeper.runs.get("r").result.map == approx(WORKED_MAP)
    keeper.retrieval(**WORKED, record="r", step=10, ties="worst", replace=True)
    details = keeper.runs.get("r", step=2)
    assert [(step.step, round(step.score, 4)) for step in details.run.steps] == [(2, 0.6291), (10, 0.5412)]
    assert "(best)" in details.step.definition and len(details.result.per_query.ap) == 3
    keeper.tracking(trackers={"a": BOX, "b": HALF}, truth=BOX, record="t")
    assert [keeper.runs.get(f"t/{name}").result.mean_overlap for name in "ab"] == [1, 0.5]
    keeper.runs.remove("r")
    with pytest.raises(NotFoundError):
        keeper.runs.get("r")


def test_a_leaderboard_ranks_like_with_like_by_last_step(keeper):
    def record(name, step, bits=16, flipped=0.2, **options):
        job = synthetic.retrieval(30, 300, bits, flipped=flipped)
        keeper.retrieval(
            query_codes=job["query_codes"],
            gallery_codes=job["gallery_codes"],
            dataset="d",
            record=name,
            step=step,
            **options,
        )

    labels = {name: value for name, value in synthetic.retrieval(30, 300, 16).items() if name.endswith("labels")}
    keeper.datasets.add_retrieval("d", **labels)
    record("faded", 9, flipped=0.4)
    record("faded", 1, flipped=0)
    record("steady", 1, curves=False, graded=True)  # neither changes what mAP means
    record("longer", 1, bits=64)
    record("cut", 1, top_k=10)
    assert [[run.name for run in ranking.runs] for ranking in keeper.runs.leaderboard("d").rankings] == [
        ["steady", "faded"],
        ["cut"],
        ["longer"],
    ]

    keeper.datasets.add_tracking("t", truth={"a": [BOX], "b": [BOX]}, protocol="pysot")
    keeper.tracking(predicted={"a": HALF, "b": BOX}, dataset="t", record="all")
    for name in "ab":
        keeper.tracking(predicted={name: BOX}, dataset="t", record=f"only {name}", sequences=[name])
    keeper.tracking(predicted={"a": BOX}, dataset="t", record="partial", allow_incomplete=True)
    assert [len(ranking.runs) for ranking in keeper.runs.leaderboard("t").rankings] == [1, 1, 1, 1]

    keeper.datasets.remove("d")
    assert keeper.runs.get("steady").result.ndcg > 0
    keeper.datasets.add_retrieval("d", **LABELS)
    assert keeper.runs.leaderboard("d").rankings == []


def test_files_are_shared_and_swept(keeper, tmp_path):
    for name in "ab":
        keeper.datasets.add_retrieval(name, **LABELS)
    arrays = tmp_path / "store/arrays"
    (arrays / "notes.txt").write_text("not ours")
    keeper.datasets.remove("a")
    assert keeper.retrieval(**CODES, dataset="b").map == approx(WORKED_MAP)
    for path in arrays.glob("*.npy"):
        path.write_bytes(path.read_bytes()[:-1] + b"\xff")
    with pytest.raises(scorewire.ScorewireError, match="is damaged"):
        keeper.retrieval(**CODES, dataset="b")
    keeper.datasets.remove("b")
    assert [path.name for path in arrays.iterdir()] == ["notes.txt"]


def test_authors(team_server):
    admin = team_server.connect()
    first, second = (team_server.connect(token=admin.tokens.add(name)) for name in ("first", "second"))
    first.retrieval(**WORKED, record="r")
    with pytest.raises(InputError, match="name it as first/r"):
        admin.runs.remove("r")
    second.retrieval(**WORKED, record="r", ties="best")
    assert (first.runs.get("r").run.author, first.runs.get("second/r").result.definition.ties) == ("first", "best")
    with pytest.raises(InputError, match="could be first/r or second/r"):
        admin.runs.get("r")
    admin.runs.remove("first/r")
    assert [each.author for each in admin.runs.list()] == ["second"]


def test_the_command_line(team_server, tmp_path):
    settings = {"SCOREWIRE_SERVER": team_server.address, "SCOREWIRE_TOKEN": team_server.token}
    assert "3 queries, 7 gallery items" in run("dataset", "add", "toy", *save(tmp_path, LABELS), **settings).stdout
    for name, step, sign in (("good", 1, -1), ("good", 2, 1), ("bad", 2, -1)):
        codes = save(tmp_path, CODES | {"query_codes": sign * WORKED["query_codes"]})
        run("retrieval", "--dataset", "toy", *codes, "--record", name, "--step", step, **settings)
    assert "--replace" in refusal("retrieval", "--dataset", "toy", *codes, "--record", "bad", "--step", 2, **settings)
    assert [each["step_count"] for each in run_json("runs", "list", **settings)["runs"]] == [1, 2]
    assert run_json("runs", "show", "good", **settings)["retrieval"]["map"] == approx(WORKED_MAP)
    assert "0.6026" in run("runs", "show", "good", **settings).stdout
    (pair,) = run_json("runs", "compare", "good", "bad", "--plot", tmp_path / "plots", "--dpi", 40, **settings)[
        "differences"
    ]
    assert (pair["first"], pair["first_score"]) == ("admin/good", approx(WORKED_MAP))
    assert {"steps.png", "pr_by_rank.png"} <= {path.name for path in (tmp_path / "plots").iterdir()}
    run("runs", "plot", "good", "--plot-kinds", "steps", "--plot-format", "svg", cwd=tmp_path, **settings)
    assert ">good" in (tmp_path / "steps.svg").read_text()
    assert "0.6026" in run("leaderboard", "toy", **settings).stdout
    run("runs", "remove", "bad", **settings)
    run("dataset", "remove", "toy", **settings)
    assert run_json("dataset", "list", **settings) == {"datasets": []}
    assert "no data set named 'toy'" in refusal("leaderboard", "toy", **settings)


def test_a_stored_benchmark(data, tmp_path):
    otb = data / "tracking/otb100"
    run("dataset", "add", "otb100", "--truth", otb / "anno", "--protocol", "otb", "--data-dir", tmp_path)
    results = ["tracking", "--results", otb / "results_mat", "--trackers", "MDNet"]
    stored = run_json(*results, "--dataset", "otb100", "--record", "mdnet", SCOREWIRE_DATA_DIR=tmp_path)
    assert stored == run_json(*results, "--truth", otb / "anno", "--protocol", "otb")
    assert "0.6776" in run("leaderboard", "otb100", "--data-dir", tmp_path).stdout


def test_a_run_on_part_of_a_sequence_is_not_ranked_or_compared_with_whole_ones(keeper):
    keeper.datasets.add_tracking("t", truth={"a": [BOX] * 4}, protocol="otb")
    whole = keeper.tracking(predicted=[HALF] * 4, dataset="t", record="whole")
    repeated = keeper.tracking(predicted=[Run([HALF] * 4)] * 3, dataset="t", record="repeated")
    late = keeper.tracking(predicted=Run([HALF], start=3), dataset="t", record="late")
    assert [{run.name for run in each.runs} for each in keeper.runs.leaderboard("t").rankings] == [
        {"whole", "repeated"},
        {"late"},
    ]
    assert "3 leading rows of truth are not scored" in late.notes[0]
    assert keeper.compare([whole, repeated]).differences[0].difference == 0
    with pytest.raises(InputError, match="same sequences, frames"):
        keeper.compare([whole, late])


def test_a_slash_in_a_name_never_removes_another_authors_run(team_server):
    admin = team_server.connect()
    team_server.connect(token=admin.tokens.add("first")).retrieval(**WORKED, record="r")
    admin.retrieval(**WORKED, record="first/r")
    with pytest.raises(InputError, match="could be first/r or admin/first/r"):
        admin.runs.remove("first/r")
    admin.runs.remove("admin/first/r")
    assert [each.author for each in admin.runs.list()] == ["first"]
    with pytest.raises(InputError, match="for an administrator's token"):
        admin.tokens.add("admin")


def test_steps_of_different_definitions(keeper, tmp_path):
    for step, k in enumerate((2, 5)):
        keeper.retrieval(**WORKED, record="r", step=step, top_k=k)
    images = keeper.plot(keeper.runs.get("r").run, kinds="steps", dpi=40)
    assert [image.file_name for image in images] == ["steps_top_k_2.png", "steps_top_k_5.png"]
    assert "mAP@2 " in run("runs", "show", "r", "--data-dir", tmp_path / "store").stdout
    assert "there is no store in" in refusal("runs", "list", "--data-dir", tmp_path / "stroe")
