"""Folders that released versions wrote. The fixtures were written by those versions, and are never regenerated."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from pytest import approx

import scorewire
from scorewire.v1 import tracking_pb2
from scorewire_server.store.formats import FORMAT_VERSION
from support.processes import COMMAND
from support.samples import WORKED, WORKED_MAP

pytestmark = pytest.mark.lowest


def restore(name, folder):
    source = Path(__file__).with_name(name)
    shutil.copytree(source / "arrays", folder / "arrays")
    with closing(sqlite3.connect(folder / "scorewire.sqlite")) as database:
        database.executescript((source / "scorewire.sql").read_text())
    return folder


def query(folder, statement):
    with closing(sqlite3.connect(folder / "scorewire.sqlite")) as database:
        return database.execute(statement).fetchall()


def test_format_1_opens_whole(tmp_path):
    with scorewire.connect(data_dir=restore("format_1", tmp_path)) as client:
        assert client.retrieval(query_codes=WORKED["query_codes"], dataset="labels", record="new").map == approx(
            WORKED_MAP
        )
        assert client.runs.get("author/ranking").result.map == approx(WORKED_MAP)
        assert {run.name for run in client.runs.leaderboard("labels").rankings[0].runs} == {"new", "ranking"}
        again = client.tracking(predicted={"a": [[1, 1, 4, 2]] * 3}, dataset="truth", record="again")
        old = client.runs.get("author/tracked").result
        assert (again.attributes["IV"].frames, again.identity) == (old.attributes["IV"].frames, old.identity)
        assert {run.name for run in client.runs.leaderboard("truth").rankings[0].runs} == {"again", "tracked"}
        assert [(token.name, token.role) for token in client.tokens.list()] == [("author", "member")]


def test_every_step_of_format_1_keeps_its_result(tmp_path):
    restore("format_1_reruns", tmp_path)
    before = query(tmp_path, "SELECT run, step, time, score, dataset, result FROM steps WHERE kind = 'tracking'")
    assert len(before) == 10
    with scorewire.connect(data_dir=tmp_path) as client:
        for run, number, time, score, dataset, data in before:
            details = client.runs.get(run, number)
            assert (details.step.time, details.step.score, details.step.dataset) == (time, score, dataset)
            old = tracking_pb2.TrackingResult.FromString(data).trackers[0]
            assert details.result.message.trackers[0].success_curve == old.success_curve
        (ranking,) = client.runs.leaderboard("kept").rankings
        assert [(run.name, run.steps[0].step) for run in ranking.runs] == [("rerun", 1), ("late", 5)]

        def difference(*names):
            return client.compare([client.runs.get(name) for name in names]).differences[0].difference

        assert (difference("orphan", "other orphan"), difference("inline", "other inline")) == approx((0.1, -0.1))
        with pytest.raises(scorewire.InputError, match="same labels or truth"):
            difference("orphan", "late")
        codes = {"query_codes": [[1, 1], [0, 1]], "gallery_codes": [[1, 1], [0, 0], [0, 1]]}
        client.retrieval(**codes, query_labels=[7, 3], gallery_labels=[3, 7, 3], record="new codes")
        assert difference("codes", "new codes") == 0


def test_a_migration_that_fails_leaves_format_1_whole(tmp_path, monkeypatch):
    restore("format_1_reruns", tmp_path)
    before = query(tmp_path, "SELECT * FROM steps"), query(tmp_path, "SELECT * FROM requests")
    monkeypatch.setattr("scorewire_server.store.runs.supersede_later", lambda *_: open(tmp_path / "missing"))  # noqa: SIM115
    with pytest.raises(scorewire.UnavailableError):
        scorewire.connect(data_dir=tmp_path).runs.list()
    assert query(tmp_path, "PRAGMA user_version") == [(1,)]
    assert (query(tmp_path, "SELECT * FROM steps"), query(tmp_path, "SELECT * FROM requests")) == before


@pytest.mark.parametrize("fixture", [None, "format_1"])
def test_processes_may_open_a_folder_together(tmp_path, fixture):
    if fixture:
        restore(fixture, tmp_path)
    script = "from sys import argv\nfrom scorewire import connect\n"
    script += "client = connect(data_dir=argv[1])\ninput(0)\nclient.tokens.add(argv[2])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([COMMAND[0], "-u", "-c", script, tmp_path, name], **pipes) for name in "abcdef"]
    for process in processes:
        process.stdout.read(1)
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.flush()
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0] * 6
    assert query(tmp_path, "PRAGMA journal_mode") + query(tmp_path, "PRAGMA user_version") == [
        ("wal",),
        (FORMAT_VERSION,),
    ]


def test_a_write_repeated_across_the_upgrade_is_stored_once(tmp_path):
    restore("format_1_reruns", tmp_path)
    (request_id,) = [
        id for id, action in query(tmp_path, "SELECT id, action FROM requests") if json.loads(action)[1] == "inline"
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("scorewire.options.request_id", lambda: request_id)
        patch.setattr("getpass.getuser", lambda: "author")
        with scorewire.connect(data_dir=tmp_path) as client:
            client.tracking(predicted=[[0, 0, 100, 60]], truth=[[0, 0, 100, 100]], record="inline")
            assert client.runs.get("inline").run.step_count == 1


def test_a_newer_format_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "scorewire.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    before = (tmp_path / "scorewire.sqlite").read_bytes()
    with pytest.raises(scorewire.SetupError, match="has format 99"):
        scorewire.connect(data_dir=tmp_path).runs.list()
    assert (tmp_path / "scorewire.sqlite").read_bytes() == before
