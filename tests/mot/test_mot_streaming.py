"""A stream, a whole call, a unary call and a stored data set give one result."""

import asyncio
import pickle
import warnings

import numpy as np
import pytest
from mot_support import scene

import scorewire
from scorewire import InputError, ScorewireWarning
from scorewire.mot import request
from scorewire.mot.synthetic import mot_results, mot_truth
from scorewire_server.kinds.mot import evaluation
from scorewire_server.metrics.mot import sequence
from support.processes import Server, wait_until

pytestmark = pytest.mark.filterwarnings("error::scorewire.ScorewireWarning")

TRUTH = mot_truth(3, 60, 6, lifetime=40)
PREDICTED = mot_results(TRUTH, switches=0.03)
JOB = {"predicted": PREDICTED, "truth": TRUTH, "protocol": "mot17"}


@pytest.fixture(scope="module")
def whole(embedded):
    return embedded.mot(**JOB)


@pytest.fixture
def store(tmp_path):
    with scorewire.connect(data_dir=tmp_path) as client:
        client.datasets.add_mot("walks", truth=TRUTH, protocol="mot17")
        yield client


def between(rows, first, last):
    return rows[(rows[:, 0] >= first) & (rows[:, 0] <= last)]


def send_frames(stream, first, last, names=TRUTH):
    for frame in range(first, last + 1):
        for name in names:
            rows = between(PREDICTED[name], frame, frame)
            stream.update(name, frame=frame, ids=rows[:, 1], boxes=rows[:, 2:6])


def opened(client, **options):
    stream = client.mot_stream(protocol="mot17", **options)
    for name, rows in TRUTH.items():
        stream.add_sequence(name, rows)
    return stream


@pytest.mark.parametrize("seed", range(3))
def test_any_batching_and_interleaving_gives_the_same_result(client, whole, seed):
    random, reached = np.random.default_rng(seed), dict.fromkeys(TRUTH, 0)
    with opened(client) as stream:
        while reached:
            name = str(random.choice(list(reached)))
            first, reached[name] = reached[name] + 1, reached[name] + random.integers(1, 15)
            stream.update(name, rows=between(PREDICTED[name], first, reached[name]))
            if random.random() < 0.3:
                stream.current()
            if reached[name] >= 60:
                del reached[name]
                if seed:
                    stream.finish_sequence(name)
        assert stream.finish() == whole == stream.current()


def test_small_parts_types_and_orders_change_nothing(client, whole, monkeypatch):
    monkeypatch.setattr(request, "_ROWS_AT_ONCE", 4)
    monkeypatch.setattr(request, "PART_BYTES", 5000)
    monkeypatch.setattr(evaluation, "_ROWS_AT_ONCE", 1)
    backwards = {
        name: rows[np.argsort(-rows[:, 0], kind="stable"), :6].astype(np.int32) for name, rows in TRUTH.items()
    }
    assert client.mot(**{**JOB, "truth": dict(reversed(backwards.items()))}) == whole
    assert client.submit_mot(**JOB).result() == whole
    moved = {**TRUTH, "walk-02": TRUTH["walk-02"].copy()}
    moved["walk-02"][100, 3] += 1
    assert client.mot(**{**JOB, "truth": moved}).identity.truth != whole.identity.truth


def test_running_scores_are_those_of_the_frames_so_far(client):
    with opened(client) as stream:
        assert stream.current().hota is None
        for first, last in ((1, 20), (21, 45)):
            send_frames(stream, first, last)
            cut = {
                side: {name: between(rows, 1, last) for name, rows in JOB[side].items()}
                for side in ("predicted", "truth")
            }
            assert stream.current().scalars() == client.mot(**cut, protocol="mot17").scalars()
        missed = stream.current().false_negatives
        stream.update("walk-01", frame=46, ids=[], boxes=[])
        assert stream.current().false_negatives == missed + 6


def test_running_scores_carry_only_what_changed_and_are_whole_all_the_same(client):
    with opened(client) as stream:
        send_frames(stream, 1, 60, ["walk-03", "walk-01"])
        earlier = stream.current()
        send_frames(stream, 1, 60, ["walk-02"])
        later = stream.current()
    with opened(client) as stream:
        send_frames(stream, 1, 60, ["walk-01", "walk-02", "walk-03"])
        at_once = stream.current()
    assert [each.name for each in later._answer.sequences] == ["walk-02"]
    assert [each.name for each in earlier.sequences] == ["walk-01", "walk-03"]
    assert later.sequences == at_once.sequences and later.scalars() == pytest.approx(at_once.scalars(), rel=1e-14)
    assert isinstance(later, scorewire.MotResult) and len(later.to_dict()["trackers"][0]["sequences"]) == 3
    assert pickle.loads(pickle.dumps(later)) == later and str(later.table()) == str(at_once.table())


def test_running_scores_rescore_only_the_sequence_that_moved(embedded, monkeypatch):
    scored, original = [], sequence.score
    monkeypatch.setattr(sequence, "score", lambda *given, **more: scored.append(1) or original(*given, **more))
    with opened(embedded) as stream:
        send_frames(stream, 1, 60, ["walk-01", "walk-02"])
        stream.current()
        for frame in (1, 2, 3):
            send_frames(stream, frame, frame, ["walk-03"])
            assert len(stream.current().sequences) == 3
    assert len(scored) == 2 + 3


def test_a_bad_update_changes_nothing(embedded, whole):
    box = [[0, 0, 5, 5]]
    with opened(embedded) as stream:
        send_frames(stream, 1, 30, ["walk-01", "walk-02"])
        for update, message in [
            ({"frame": 30, "ids": [1], "boxes": box}, "has had frame 30"),
            ({"frame": 31, "ids": [4, 4], "boxes": box * 2}, "id 4 occurs twice in frame 31"),
            ({"frame": 31, "ids": [1, 2], "boxes": box}, r"shape \(2, 4\)"),
            ({"frame": 31, "ids": [1.5], "boxes": box}, "not a whole number"),
            ({"frame": 31, "ids": [1], "boxes": [[0, np.nan, 5, 5]]}, "not finite"),
            ({"frame": 31, "ids": [1]}, "either"),
            ({"sequence": "walk-03", "frame": 0, "ids": [], "boxes": []}, "frames count from 1"),
            ({"sequence": "walk-9", "frame": 1, "ids": [], "boxes": []}, "add_sequence first"),
        ]:
            with pytest.raises(InputError, match=message):
                stream.update(**{"sequence": "walk-01", **update})
        with pytest.raises(InputError, match="no result for walk-03"):
            stream.finish()
        send_frames(stream, 31, 60, ["walk-01", "walk-02"])
        send_frames(stream, 1, 60, ["walk-03"])
        assert stream.finish() == whole


def test_a_stream_survives_a_restart_and_leaves_no_memory_claimed(whole):
    with Server() as server, server.connect() as client, opened(client) as stream:
        send_frames(stream, 1, 30)
        before = stream.current()
        server.kill()
        server.start()
        assert stream.current() == before
        send_frames(stream, 31, 60)
        assert stream.finish() == whole
        wait_until(server.is_idle)


def test_stored_truth_gives_the_same_result(store, whole):
    assert store.mot(predicted=PREDICTED, dataset="walks") == whole
    with store.mot_stream(dataset="walks") as stream:
        send_frames(stream, 1, 60)
        assert stream.finish() == whole
    part = store.mot(predicted=PREDICTED["walk-02"], dataset="walks", sequences=["walk-02"])
    assert part == store.mot(**JOB, sequences=["walk-02"])
    assert part.identity.scope and not whole.identity.scope and part.hota == whole.sequences["walk-02"].hota
    assert store.datasets.get("walks").contents == "3 sequences, 180 frames, protocol mot17"


@pytest.mark.filterwarnings("ignore::scorewire.ScorewireWarning")
def test_kittis_truth_is_stored_for_both_types_and_streams_take_plain_boxes(store):
    truth, predicted = scene(5, is_kitti=True)
    store.datasets.add_mot("kitti", truth={"0000": truth}, protocol="kitti-pedestrian")
    inline = store.mot(predicted={"0000": predicted}, truth={"0000": truth}, protocol="kitti-car")
    assert inline.true_positives and store.mot(predicted=predicted, dataset="kitti", protocol="kitti-car") == inline
    with store.mot_stream(dataset="kitti", protocol="kitti-car", box_format="xyxy") as stream:
        for frame in sorted({row[0] for row in predicted}):
            cars = [row for row in predicted if row[0] == frame and row[2] == "car"]
            stream.update("0000", frame=frame, ids=[row[1] for row in cars], boxes=[row[6:] for row in cars])
        assert stream.finish().by_alpha == inline.by_alpha
    with pytest.raises(InputError, match="KITTI's columns"):
        store.mot(predicted=predicted, dataset="kitti", protocol="mot17")


def test_runs_rank_and_compare(store):
    trackers = {"rough": mot_results(TRUTH, noise=0.12), "fine": PREDICTED}
    result = store.mot(trackers=trackers, dataset="walks", record="try", compare=True)
    runs = [store.runs.get(f"try/{name}") for name in trackers]
    assert [run.step.score for run in runs] == [tracker.hota for tracker in result.trackers]
    assert runs[1].result.trackers[0] == result.trackers["fine"]
    board = store.runs.leaderboard("walks").to_json()
    assert board.index("try/fine") < board.index("try/rough")
    assert store.compare(runs).differences[0].difference == result.comparison.differences[0].difference < 0


def test_a_recording_stream_warns_if_it_is_left_unfinished(store):
    with pytest.warns(ScorewireWarning, match="not recorded"), store.mot_stream(dataset="walks", record="r") as stream:
        send_frames(stream, 1, 5)
    with warnings.catch_warnings(action="error"), store.mot_stream(dataset="walks") as stream:
        send_frames(stream, 1, 5)
    assert store.runs.list() == []


def test_asyncio(whole):
    async def both():
        async with scorewire.connect_async() as client, client.mot_stream(protocol="mot17") as stream:
            for name in TRUTH:
                await stream.add_sequence(name, TRUTH[name])
                await stream.update(name, rows=PREDICTED[name])
            return await stream.finish(), await client.mot(**JOB)

    assert asyncio.run(both()) == (whole, whole)
