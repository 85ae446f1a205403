"""Scores do not depend on how frames arrive."""

import gc
import pickle
import warnings

import numpy as np
import pytest
from pytest import approx

import scorewire
from scorewire import CancelledError, InputError, ScorewireWarning, Truth
from scorewire.readers import read_tracking
from scorewire_server.metrics.tracking import summary
from support import slow_tracking
from support.samples import messy_boxes

PROTOCOLS = ["plain", "otb", "lasot", "got10k", "trackingnet", "got10k-ope", "pysot", "pytracking", "pytracking-uav"]
BOX = [10, 10, 20, 20]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_any_batching_and_interleaving_gives_the_same_bits(client, protocol, seed):
    random = np.random.default_rng(seed)
    sequences = {name: messy_boxes(random, int(random.integers(2, 60))) for name in "abc"}
    if protocol.startswith("pytracking"):  # which refuses NaN and negative sizes, and repairs zeros
        sequences = {name: (np.nan_to_num(p).clip(0), t, a) for name, (p, t, a) in sequences.items()}
    whole = client.tracking(
        predicted={name: each[0] for name, each in sequences.items()},
        truth={name: Truth(each[1], each[2], image_size=(40, 40)) for name, each in sequences.items()},
        protocol=protocol,
        per_frame=True,
    )
    held = seed % 2
    with client.tracking_stream(protocol=protocol, per_frame=True) as stream:
        for name, (_, truth, absent) in sequences.items():
            stream.add_sequence(name, **({"truth": truth, "absent": absent} if held else {}), image_size=(40, 40))
        sent = dict.fromkeys(sequences, 0)
        while left := [name for name in sent if sent[name] < len(sequences[name][0])]:
            name = left[random.integers(len(left))]
            rows = slice(sent[name], sent[name] + int(random.integers(0, 2 if seed < 2 else 9)))
            predicted, truth, absent = (array[rows] for array in sequences[name])
            stream.update(name, predicted, **({} if held else {"truth": truth, "absent": absent}))
            stream.current()  # makes each update a batch of its own
            sent[name] = rows.stop
        assert stream.finish().to_json() == whole.to_json()


@pytest.mark.parametrize("seed", range(20))
def test_plain_equals_its_definition(embedded, seed):
    predicted, truth, absent = messy_boxes(np.random.default_rng(seed), 20_000 if seed == 0 else 40)
    result = embedded.tracking(predicted=predicted, truth=Truth(truth, absent))
    for name, value in slow_tracking.plain(predicted, truth, absent).items():
        found = getattr(result, name)
        assert getattr(found, "value", found) == approx(value, abs=1e-12), name


def test_a_long_sequence_is_repaired_across_parts(client):
    truth = np.tile(BOX, (50_000, 1))
    predicted = np.full(truth.shape, np.nan)
    predicted[0] = [10, 10, 20, 10]
    result = client.tracking(predicted=predicted, truth=Truth(truth, np.zeros(50_000)), protocol="lasot")
    assert result.mean_overlap == approx((1 + 0.5 * 49_999) / 50_000)
    assert {count.rule: count.frames for count in result.rules} == {
        "first_frame_replaced": 1,
        "prediction_copied": 49_999,
    }


def test_running_scores_and_copied_input(client):
    with client.tracking_stream() as stream:
        assert stream.current().success_auc is None
        box = np.array(BOX, float)
        stream.update("a", predicted=box, truth=BOX, seconds=0.5)
        box[3] = 10
        assert stream.current().success_auc == 1
        stream.update("a", predicted=box, truth=BOX, seconds=0.25)
        assert (stream.current().success_auc, stream.current().fps) == (0.75, 3)
        assert stream.finish().sequences["a"].frames == 2
        with pytest.raises(InputError, match="finished"):
            stream.update("a", predicted=BOX, truth=BOX)


def test_a_refused_update_loses_nothing(client):
    with client.tracking_stream() as stream:
        stream.update("a", BOX, BOX)
        for bad, message in (
            ({"predicted": [BOX, BOX], "truth": BOX}, "2 predicted boxes, but 1 of truth"),
            ({"predicted": [1, 2, 3], "truth": BOX}, "frames x 4"),
            ({"predicted": BOX}, "no truth"),
            ({"predicted": BOX, "truth": BOX, "absent": [0, 1]}, "absent has 2 values"),
        ):
            with pytest.raises(InputError, match=message):
                stream.update("a", **bad)
        with pytest.raises(InputError, match="already has"):
            stream.add_sequence("a", [BOX])
        assert stream.finish().frames == 1


def test_an_abandoned_stream_has_no_result(client):
    with client.tracking_stream() as stream:
        stream.update("a", BOX, BOX)
    with pytest.raises(CancelledError, match="no result"):
        stream.finish()


def test_what_a_stream_refuses_at_its_end(client):
    for updates, message in (
        ([], "no predicted boxes"),
        ([{"sequence": "a", "length": 2}], "declares 2 frames, but 1 came"),
        ([{"sequence": "a", "tracker": "x"}, {"sequence": "b", "tracker": "y"}], "x has no result for b"),
        ([{"sequence": "a", "tracker": name} for name in "xyy"], "x has 1, y has 2"),
    ):
        with client.tracking_stream() as stream:
            for update in updates:
                stream.update(predicted=BOX, truth=BOX, **update)
            with pytest.raises(InputError, match=message):
                stream.finish()
    with pytest.raises(InputError, match="there is no protocol 'vot'"):
        client.tracking_stream(protocol="vot")


def outcome(work):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ScorewireWarning)
        try:
            return work()
        except InputError as refusal:
            return str(refusal)


@pytest.mark.parametrize("protocol", ["plain", "otb", "pysot", "pytracking", "all"])
@pytest.mark.parametrize(("name", "rows"), [("Tiger1", 354), ("tiger1", 349), ("Tiger1", 20), ("Board", 354)])
def test_a_stream_and_a_call_agree_under_every_length_rule(embedded, protocol, name, rows):
    random = np.random.default_rng(rows)
    truth = random.integers(20, 60, (rows, 4)).astype(float)
    truth[-2:] = 0  # frames with no target, which a result may lack
    kinds = set()
    for length in {1, rows - 5, rows - 3, rows - 2, rows, rows + 1, rows + 5, rows * 3 // 2 - 1, rows * 2}:
        predicted = np.resize(truth[5 * (length == 349) :], (length, 4)) + random.integers(0, 3, (length, 4))
        seconds = random.random(length)
        options = {"protocol": protocol, "allow_incomplete": random.random() < 0.5, "per_frame": True}

        def call(predicted=predicted, seconds=seconds, options=options):
            return embedded.tracking(predicted=scorewire.Run(predicted, seconds), truth={name: truth}, **options)

        def streamed(predicted=predicted, seconds=seconds, options=options):
            with embedded.tracking_stream(**options) as stream:
                stream.add_sequence(name, truth)
                for part in np.split(np.arange(len(predicted)), np.sort(random.integers(0, len(predicted), 2))):
                    stream.update(name, predicted[part], seconds=seconds[part])
                    stream.current()
                return stream.finish()

        wanted = outcome(call)
        assert outcome(streamed) == wanted, length
        kinds.add(type(wanted))
    assert kinds == {str, scorewire.TrackingResult}


def test_tiger1_streamed_after_its_truth(client, data):
    folder = data / "tracking/otb100"
    truth = read_tracking(folder / "anno/tiger1.txt", []).truth["tiger1"].boxes
    predicted = np.loadtxt(folder / "results_txt/ATOM/tiger1.txt", delimiter=",")
    assert (len(truth), len(predicted)) == (354, 349)
    with client.tracking_stream(protocol="otb") as stream:
        stream.add_sequence("Tiger1", truth)
        stream.update("Tiger1", predicted[:100])
        first = client.tracking(predicted=predicted[:100], truth=truth[5:105], protocol="otb")
        assert stream.current().success_auc == first.success_auc
        stream.update("Tiger1", predicted[100:])
        assert stream.current().success_auc == stream.finish().success_auc == approx(0.5802, abs=5e-5)


@pytest.mark.parametrize("protocol", ["plain", "got10k", "all"])
def test_running_scores_are_whole_snapshots(client, protocol):
    random = np.random.default_rng(0)
    truth = {name: random.integers(20, 60, (12, 4)) for name in "abcd"}
    described = {"image_size": (99, 99), "absent": np.zeros(12)}
    snapshots = []
    with client.tracking_stream(protocol=protocol) as stream:
        for name in truth:
            stream.add_sequence(name, truth[name], attributes=["X"] * (name < "c"), **described)
        for end in range(3, 13, 3):
            for name in truth:
                stream.update(name, truth[name][end - 3 : end] + end)
                snapshots.append(stream.current())
        final = stream.finish()
    last, whole, second = ((each.protocols or [each])[0] for each in (snapshots[-1], final, snapshots[1]))
    assert snapshots[-1].scalars() == approx(final.scalars(), abs=1e-12)
    assert last.attributes["X"].success_auc == approx(whole.attributes["X"].success_auc, abs=1e-12)
    assert last.sequences == whole.sequences and last.rules == whole.rules
    assert [each.name for each in second.sequences] == ["a", "b"] and second.sequences["a"].frames <= 3
    assert pickle.loads(pickle.dumps(last)) == last and len(last.to_dict()["trackers"][0]["sequences"]) == 4


def test_running_scores_cost_only_what_changed(embedded, monkeypatch):
    built = []
    pooled_rows = summary.pooled_rows
    monkeypatch.setattr(summary, "pooled_rows", lambda *given: built.append(len(given[1])) or pooled_rows(*given))
    with embedded.tracking_stream() as stream:
        for number in range(50):
            stream.update(str(number), BOX, BOX)
            running = stream.current()
            assert running.sequence_count == number + 1 and running.scalars()["success_auc"] == 1
    assert built == [1] * 50 and "message" not in vars(running)


def test_a_recording_stream_left_without_finish_warns(tmp_path):
    with scorewire.connect(data_dir=tmp_path) as client:
        with pytest.warns(ScorewireWarning, match="'left' was not recorded"), client.tracking_stream(record="left"):
            pass
        with pytest.warns(ScorewireWarning, match="'lost' was not recorded"):
            client.tracking_stream(record="lost").update("a", BOX, BOX)
            gc.collect()
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            with client.tracking_stream(record="kept") as stream:
                stream.update("a", BOX, BOX)
                stream.finish()
            client.tracking_stream().close()
        assert [run.name for run in client.runs.list()] == ["kept"]
