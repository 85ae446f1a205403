"""`scorewire backup`, and a store on a disk that is nearly full."""

import resource
import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest

import scorewire
from scorewire_server.store import array_files, backup
from support.processes import refusal, run


def truth_for(number, frames=2000):
    return {"a": np.random.default_rng(number).random((frames, 4)) + 1}


def test_a_backup_of_a_running_server_is_whole_and_private(team_server, tmp_path):
    team_server.connect().datasets.add_tracking("d", truth=truth_for(0), protocol="plain")
    team_server.connect().tracking(predicted=truth_for(1), dataset="d", record="r")
    target = tmp_path / "backups/monday"
    run("backup", "--data-dir", tmp_path / "store", target)
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (target, *target.rglob("*")))
    assert [path.name for path in target.parent.iterdir()] == ["monday"]
    with scorewire.connect(data_dir=target) as restored:
        assert restored.tracking(predicted=truth_for(0), dataset="d").mean_center_error == 0
        assert restored.runs.get("r") == team_server.connect().runs.get("r")
    assert "is not empty" in refusal("backup", "--data-dir", tmp_path / "store", target)
    assert "there is no store" in refusal("backup", "--data-dir", tmp_path / "stroe", tmp_path / "other")


def test_a_removal_during_a_backup_leaves_it_whole(tmp_path, monkeypatch):
    client = scorewire.connect(data_dir=tmp_path / "store")
    for number in range(2):
        client.datasets.add_tracking(str(number), truth=truth_for(number), protocol="plain")
    copy_from, removals = array_files.ArrayFiles.copy_from, ["0"]

    def remove_first(*arguments):
        while removals:
            client.datasets.remove(removals.pop())
        copy_from(*arguments)

    monkeypatch.setattr(array_files.ArrayFiles, "copy_from", remove_first)
    backup.copy(tmp_path / "store", tmp_path / "copy")
    with scorewire.connect(data_dir=tmp_path / "copy") as restored:
        assert [each.name for each in restored.datasets.list()] == ["1"]
        assert restored.tracking(predicted=truth_for(1), dataset="1").mean_center_error == 0


def test_a_damaged_store_gives_no_backup(tmp_path):
    scorewire.connect(data_dir=tmp_path / "store").datasets.add_tracking("d", truth=truth_for(0), protocol="plain")
    next((tmp_path / "store/arrays").iterdir()).write_bytes(b"damaged")
    assert "is damaged" in refusal("backup", "--data-dir", tmp_path / "store", tmp_path / "copy")
    assert [path.name for path in tmp_path.iterdir()] == ["store"]


def test_a_copy_made_by_sqlite_gets_its_log_back(tmp_path):
    scorewire.connect(data_dir=tmp_path / "store").tokens.add("first")
    (tmp_path / "copy").mkdir()
    with closing(sqlite3.connect(tmp_path / "store/scorewire.sqlite")) as database:
        database.execute("VACUUM INTO ?", [str(tmp_path / "copy/scorewire.sqlite")])
    assert len(scorewire.connect(data_dir=tmp_path / "copy").tokens.list()) == 1
    with closing(sqlite3.connect(tmp_path / "copy/scorewire.sqlite")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_large_run_can_be_removed_with_little_room_left(team_server, tmp_path):
    with team_server.connect() as client:
        large = truth_for(1, 400_000)
        client.tracking(predicted=large, truth=large, per_frame=True, record="large")
        with closing(sqlite3.connect(tmp_path / "store/scorewire.sqlite")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        resource.prlimit(team_server.process.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        with pytest.raises(scorewire.LimitError, match="disk is full"):
            client.tracking(predicted=large, truth=large, per_frame=True, record="second")
        with closing(sqlite3.connect(tmp_path / "store/scorewire.sqlite")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        client.runs.remove("large")
        assert client.runs.list() == []
