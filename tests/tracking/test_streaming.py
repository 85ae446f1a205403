"""Scores do not depend on how frames arrive."""

import threading

import numpy as np
import pytest
from pytest import approx

import scorewire
from scorewire import CancelledError, InputError, Run, Truth, synthetic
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
    result = client.tracking(predicted=predicted, truth=truth, protocol="lasot")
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


@pytest.mark.parametrize("protocol", ["plain", "lasot", "all"])
def test_figures_do_not_depend_on_threads(protocol):
    """Long jobs count their hits on a second thread."""
    truth = synthetic.truth(3, 60_000)
    timed = {
        name: Run(boxes, seconds=np.linspace(0.01, 0.02, len(boxes)))
        for name, boxes in synthetic.tracker(truth, 0.1).items()
    }
    with scorewire.connect(threads=1) as one, scorewire.connect(threads=3) as three:
        results = [client.tracking(predicted=timed, truth=truth, protocol=protocol) for client in (one, three)]
    assert results[0] == results[1]


def test_threads_that_fail_to_start_change_nothing():
    truth = synthetic.truth(6, 40_000)
    job = {"predicted": synthetic.tracker(truth, 0.1), "truth": truth, "protocol": "otb"}
    with scorewire.connect(threads=1) as one, scorewire.connect(threads=2) as two:
        try:
            threading.stack_size(1 << 46)  # no thread starts, until half of the sequences are done
            result = two.tracking(**job, progress=lambda done, total: done == 3 and threading.stack_size(0))
        finally:
            threading.stack_size(0)
        assert result == one.tracking(**job)
