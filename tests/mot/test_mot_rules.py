"""Hand-worked figures, what is refused or warned of, and the limits."""

import tracemalloc

import grpc
import numpy as np
import pandas
import pytest

import scorewire
from scorewire import InputError, LimitError, ScorewireWarning
from scorewire.mot.synthetic import mot_results, mot_truth
from scorewire.tables import mot_table
from scorewire.v1 import evaluation_pb2 as pb
from scorewire_server.kinds.mot import limits
from scorewire_server.service.call import Call, Caller
from scorewire_server.service.resources import Config
from scorewire_server.service.service import Service

pytestmark = pytest.mark.filterwarnings("error::scorewire.ScorewireWarning")


def squares(*rows):
    return [[frame, id, x, 0, 10, 10, 1, *(kind or [1])] for frame, id, x, *kind in rows]


# Object 1 is followed by 1, missed, and then followed by 2. Result 4 lies on a static person.
TRUTH = squares((1, 1, 0), (2, 1, 0), (3, 1, 0), (4, 1, 0), (1, 2, 50), (2, 2, 50), (1, 3, 100, 7))
PREDICTED = squares((1, 1, 0), (2, 1, 2), (4, 2, 0), (1, 3, 50), (2, 3, 55), (3, 3, 50), (1, 4, 100))
JOB = {"predicted": {"a": PREDICTED}, "truth": {"a": TRUTH}, "protocol": "mot17"}
WALKS = mot_truth(12, 40, 4)


def as_message(rows):
    frames, ids, *boxes, _, classes = zip(*rows, strict=True)
    columns = {"frames": frames, "ids": ids, "classes": classes}
    message = {name: {"values": column} for name, column in columns.items()}
    return {**message, "boxes": {"rows": len(rows), "values": np.transpose(boxes).ravel().tolist()}}


def test_a_worked_example(client):
    result = client.mot(**JOB, timeline=True)
    assert (result.hota, result.det_a, result.ass_a) == pytest.approx((0.439440, 0.515038, 0.375), abs=1e-6)
    assert (result.mota, result.motp, result.idf1) == pytest.approx((1 / 6, 11 / 12, 1 / 2))
    assert result.by_alpha.true_positives.tolist() == [5] * 6 + [4] * 7 + [3] * 6
    assert [note[:18] for note in result.notes] == ["1 of 7 true boxes ", "tracker: 1 of 7 bo"]
    assert mot_table(result, "switches").rows == [["tracker", "a", 4, 1, 1, 2]]
    spans = result.sequences["a"].timeline
    columns = (spans.truth_id, spans.first_frame, spans.last_frame, spans.matched, spans.predicted_id)
    assert np.transpose(columns).tolist() == [
        [1, 1, 2, 1, 1],
        [1, 3, 3, 0, 0],
        [1, 4, 4, 1, 2],
        [2, 1, 1, 1, 3],
        [2, 2, 2, 0, 0],
    ]
    assert result.scalars() == {figure.name: figure.value for figure in result.summaries[0].figures}


def test_a_unary_call_of_plain_numbers_agrees_and_malformed_ones_are_refused(server, embedded):
    def call(*batches, **more):
        frames = {"sequences": [{"name": "a", "rows": as_message(TRUTH)}], "batches": batches, **more}
        return server.stub().EvaluateMot(pb.EvaluateMotRequest(options={"protocol": "mot17"}, frames=frames)).result

    rows = as_message(PREDICTED)
    batch = {"sequence": "a", "rows": rows}
    assert call(batch) == embedded.mot(**JOB).message
    for batches, message in [
        ([], "no results"),
        ([batch, batch], "frame 1 comes after frame 4"),
        ([{**batch, "sequence": "b"}], "no sequence 'b'"),
        ([{**batch, "rows": {**rows, "ids": {"values": [1]}}}], "1 values, but there are 7"),
        ([{**batch, "rows": {**rows, "ids": {"data": bytes(21)}}}], "21 bytes"),
        ([{**batch, "rows": {**rows, "boxes": {"rows": 4_000_000_000}}}], "0 values"),
        ([{**batch, "last_frame": 2**32 - 1}], "out of range"),
    ]:
        with pytest.raises(grpc.RpcError, match=message) as refusal:
            call(*batches)
        assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"protocol": None}, "choose a `protocol`"),
        ({"protocol": "mot16"}, "mot17 is also for MOT16"),
        ({"protocol": "kitti-car"}, "MOTChallenge's columns"),
        ({"predicted": [*PREDICTED, PREDICTED[1]]}, "id 1 occurs twice in frame 2"),
        ({"predicted": squares((1, -1, 0), (1, -1, 50))}, "detections and not tracks"),
        ({"predicted": squares((1, -1, 0), (2, -1, 0))}, "detections and not tracks"),
        ({"predicted": np.float32(squares((1, 2**24, 0), (2, 2**24 + 1, 0)))}, "exact as a float32"),
        ({"predicted": np.float16(squares((2049, 1, 0)))}, "frame is too large to be exact as a float16"),
        ({"predicted": "results/a.txt"}, "read_mot"),
        ({"predicted": squares((0, 1, 0))}, "frames count from 1"),
        ({"predicted": squares((1, 1, 0, 3))}, "class 3"),
        ({"predicted": [[0.5, 0.5, 10, 10, 1, 1]]}, "row 0: the frame is 0.5"),
        ({"predicted": [[0, 0, 10, 10]]}, "shape"),
        ({"predicted": {"A": PREDICTED}}, "no sequence 'A'"),
        ({"truth": {"a": squares((1, 1, 0, -1))}}, "protocol='mot15'"),
        ({"truth": {"a": TRUTH, "b": TRUTH}}, "no result for b"),
        ({"lengths": {"a": 3}}, "ends at frame 3"),
        ({"sequences": ["a", "c"]}, "names c"),
    ],
)
def test_refusals(embedded, changes, message):
    with pytest.raises(InputError, match=message):
        embedded.mot(**{**JOB, **changes})


def test_a_missing_sequence_can_count_as_empty_and_then_ranks_apart(embedded):
    job = {**JOB, "truth": {"a": TRUTH, "b": TRUTH}}
    missing, empty = (
        embedded.mot(**job, allow_incomplete=True),
        embedded.mot(**{**job, "predicted": {"a": PREDICTED, "b": []}}),
    )
    assert missing.trackers == empty.trackers and missing.false_negatives == 2 + 6
    assert missing.identity.scope and not empty.identity.scope and "incomplete" in str(missing.table())


def test_likely_mistakes_warn(embedded):
    truth = WALKS["walk-01"]
    found = mot_results({"a": truth})["a"]
    corners = found.copy()
    corners[:, 4:6] += corners[:, 2:4]
    for predicted, true, message in [
        (found[found[:, 0] > 20], truth, "cover frames 21 to 40, but the truth covers 1 to 40"),
        (found[found[:, 0] <= 20], truth, "cover frames 1 to 20"),
        (found, truth[truth[:, 0] <= 20], "the truth only 1 to 20"),
        (corners, truth, "box_format='xyxy'"),
        ([], truth, "no box left"),
    ]:
        with pytest.warns(ScorewireWarning, match=message):
            embedded.mot(predicted=predicted, truth=true, protocol="mot17")
    plain = embedded.mot(predicted=found, truth=truth, protocol="mot17")
    assert embedded.mot(predicted=corners, truth=truth, protocol="mot17", box_format="xyxy").hota == pytest.approx(
        plain.hota
    )


def test_huge_ids_and_frames_cost_nothing(embedded):
    truth = np.array([[frame, -(2**62), 0, 0, 10, 10] for frame in (1, 2**31 - 1)])
    predicted = truth.copy()
    predicted[:, 1] = 2**62, 2**62 + 1
    switches = embedded.mot(predicted=predicted, truth=truth, protocol="mot15").sequences[0].switches
    assert (switches.frame[0], switches.old_id[0], switches.new_id[0]) == (2**31 - 1, 2**62, 2**62 + 1)


@pytest.mark.parametrize("container", [list, pandas.DataFrame])
def test_huge_ids_stay_exact_beside_boxes_of_floats(embedded, container):
    predicted = container([[frame, 2**60 + frame, 0.5, 0, 10, 10] for frame in (1, 2)])
    switches = embedded.mot(**{**JOB, "predicted": predicted}).sequences[0].switches
    assert (switches.old_id.tolist(), switches.new_id.tolist()) == ([2**60 + 1], [2**60 + 2])


def test_a_stream_does_not_finish_a_sequence_that_it_would_then_miss(embedded):
    with embedded.mot_stream(protocol="mot17") as stream:
        stream.add_sequence("a", TRUTH)
        with pytest.raises(InputError, match="no result for a"):
            stream.finish_sequence("a")
        stream.update("a", rows=PREDICTED)
        stream.finish_sequence("a")
        assert stream.finish() == embedded.mot(**JOB)


@pytest.mark.parametrize("protocol", ["mot17", "motmetrics"])
def test_the_interval_is_that_of_the_pooled_figure(embedded, protocol):
    predicted = mot_results(WALKS, switches=0.05)
    result = embedded.mot(predicted=predicted, truth=WALKS, protocol=protocol, resamples=1, seed=3)
    drawn = [sorted(WALKS)[at] for at in np.random.default_rng(3).integers(12, size=12)]
    truth, found = ({str(at): rows[name] for at, name in enumerate(drawn)} for rows in (WALKS, predicted))
    again = embedded.mot(predicted=found, truth=truth, protocol=protocol)
    assert result.interval.low == pytest.approx(getattr(again, result.definition.ranked_by), abs=1e-12)


def test_limits(embedded, tmp_path, monkeypatch):
    crowd = squares(*((1, id, 20 * id) for id in range(limits.MAX_BOXES_PER_FRAME + 1)))
    assert embedded.mot(predicted=crowd[1:], truth=crowd[1:], protocol="mot17").hota == 1
    with pytest.raises(LimitError, match="boxes in one frame"):
        embedded.mot(**{**JOB, "predicted": crowd})
    monkeypatch.setattr(limits, "MAX_KEPT_PAIRS", 4)
    with pytest.raises(LimitError, match="overlapping pairs"):
        embedded.mot(**JOB)


def test_on_a_sealed_data_set_the_limit_on_pairs_tells_nothing_uncounted(tmp_path, monkeypatch):
    with scorewire.connect(data_dir=tmp_path) as admin:
        admin.datasets.add_mot("hidden", truth={"a": TRUTH}, protocol="mot17", sealed=True)
    monkeypatch.setattr(limits, "MAX_KEPT_PAIRS", 4)
    service, call = Service(Config(tmp_path)), Call(Caller("member", False), lambda: None, lambda *_: None)
    frames = {"batches": [{"sequence": "a", "rows": as_message(PREDICTED)}]}
    result = service.unary(
        "EvaluateMot", pb.EvaluateMotRequest(options={"dataset": "hidden"}, frames=frames), call
    ).result
    service.close()
    assert not result.trackers[0].HasField("hota") and "submissions left today: 4" in result.notes


def test_a_new_id_for_every_box_needs_no_table_of_ids_and_stays_within_its_claim():
    truth = mot_truth(1, 1000, 50, lifetime=10)["walk-01"][:, :8].astype(int)
    predicted = truth.copy()
    predicted[:, 1] = 3 * np.arange(len(truth))
    frames = {
        "sequences": [{"name": "a", "rows": as_message(truth.tolist())}],
        "batches": [{"sequence": "a", "rows": as_message(predicted.tolist())}],
    }
    request, changes = pb.EvaluateMotRequest(options={"protocol": "mot17"}, frames=frames), []
    service, call = Service(Config()), Call(Caller("", True), lambda: None, lambda *_: None, changes.append)
    service.unary("EvaluateMot", request, call)  # loads the kernels
    changes.clear()
    tracemalloc.start()
    result = service.unary("EvaluateMot", request, call).result
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    scores = result.trackers[0]
    assert peak < np.cumsum(changes).max() < 50e6 < scores.truth_ids * scores.predicted_ids
    assert (scores.id_switches, scores.id_true_positives) == (len(truth) - scores.truth_ids, scores.truth_ids)
    assert len(scores.sequences[0].switches.frame) == limits.MAX_LISTED_SWITCHES and "first 10,000" in result.notes[-1]
