"""Lengths, coverage, box formats and the other rules around the figures."""

import numpy as np
import pytest
from pytest import approx

from scorewire import InputError, Run, ScorewireWarning, Truth, synthetic
from scorewire.tables import tracking_table
from scorewire_server.kinds.tracking.limits import PROTOCOL_NAMES
from scorewire_server.metrics.tracking.protocols import PROTOCOLS

pytestmark = pytest.mark.filterwarnings("error::scorewire.ScorewireWarning")

BOX, HALF, NONE = [10, 10, 20, 20], [10, 10, 20, 10], [0, 0, 0, 0]


def test_box_formats(client):
    truth = synthetic.truth(1, 400)["sequence-1"]
    predicted = np.roll(truth, 5, axis=0)
    wanted = client.tracking(predicted=predicted, truth=truth)
    corners = [np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) for boxes in (predicted, truth)]
    assert client.tracking(predicted=corners[0], truth=corners[1], box_format="xyxy") == wanted
    centres = np.hstack([predicted[:, :2] + predicted[:, 2:] / 2, predicted[:, 2:]]).astype(np.float32)
    assert (
        client.tracking(predicted=centres, truth=truth.astype(np.uint16), box_format="cxcywh", truth_format="xywh")
        == wanted
    )


def test_whole_numbers_too_large_for_the_short_encoding(client):
    boxes = np.tile([70_000, 5, 10, 10], (300, 1))
    assert client.tracking(predicted=boxes, truth=boxes - [65_536, 0, 0, 0]).mean_center_error == 65_536


def test_tiger1(client):
    truth = np.arange(1, 354 * 4 + 1).reshape(354, 4)
    for held, run in (
        (truth, Run(truth[5:])),
        (truth, Run(truth[5:], start=5)),
        (truth[5:], Run(truth[5:], start=5)),
        (truth, Run(truth)),
    ):
        result = client.tracking(predicted={"TIGER1": run}, truth={"Tiger1": held}, protocol="otb")
        assert (result.mean_center_error, result.frames) == (0, len(run.boxes))
    assert "Tiger1" in client.tracking(predicted=truth[5:], truth={"tiger1": truth}).notes[0]
    with pytest.raises(InputError, match="lacks its first five rows"):
        client.tracking(predicted=truth, truth={"tiger1": truth[5:]}, protocol="otb")
    with pytest.raises(InputError, match="349 boxes, but the truth has 354"):
        client.tracking(predicted=truth[5:], truth={"tiger2": truth})


def test_a_result_may_lack_trailing_frames_with_no_target(client):
    result = client.tracking(predicted=[BOX], truth=[BOX, NONE], protocol="pytracking")
    assert (result.frames, result.success_rate_50, result.norm_precision_at_20) == (2, 0.5, 1)
    with pytest.raises(InputError, match="0 boxes"):
        client.tracking(predicted={"a": [BOX], "b": []}, truth={"a": [BOX], "b": [NONE]})


def test_coverage(client):
    truth = {"a": [BOX], "b": [BOX]}
    with pytest.raises(InputError, match="tracker has no result for b"):
        client.tracking(predicted={"a": [HALF]}, truth=truth)
    assert client.tracking(predicted={"a": [HALF]}, truth=truth, allow_incomplete=True).success_auc == 0.25
    chosen = client.tracking(predicted={"A": [HALF], "c": [BOX]}, truth=truth, sequences=["a"])
    assert chosen.success_auc == 0.5 and "1 results have no truth" in chosen.notes[0]
    with pytest.raises(InputError, match="both 'a' and 'A'"):
        client.tracking(predicted={"a": [BOX], "A": [HALF]}, truth=truth)


def test_otb_repairs_only_rectangles(client):
    for converted, overlap in ((False, 1), (True, 0.5)):
        run = Run([BOX, NONE], converted=converted)
        assert client.tracking(predicted=run, truth=[BOX, BOX], protocol="otb").mean_overlap == overlap


def test_copying_takes_frame_1_as_it_was_submitted(client):
    result = client.tracking(predicted=[HALF, NONE], truth=[BOX, BOX], protocol="otb", per_frame=True)
    assert result.sequences[0].per_frame[0].overlap.tolist() == [1, 0.5]


def test_sequences_weigh_the_same_and_attributes_combine_theirs(client):
    truth = {"a": Truth([BOX] * 9, attributes=["IV", "SV"]), "b": Truth([BOX], attributes=["SV"]), "c": [NONE]}
    predicted = {"a": Run([BOX] * 9, fps=10), "b": Run([HALF], seconds=[0.05]), "c": [BOX]}
    result = client.tracking(predicted=predicted, truth=truth)
    assert (result.success_auc, result.fps, result.sequence_count, result.sequences["c"].success_auc) == (
        0.75,
        15,
        2,
        None,
    )
    assert [(each.name, each.success_auc) for each in result.attributes] == [("IV", 1), ("SV", 0.75)]
    assert "1 sequences have no frame to score, and are left out of the means" in result.notes
    assert tracking_table(result, "worst").rows[0] == ["tracker", "b", 0.5]


def test_own_grids(client):
    result = client.tracking(
        predicted=[HALF, BOX], truth=[BOX, BOX], overlap_thresholds=[0.1, 0.9], error_thresholds=[2.5]
    )
    assert (result.success_curve.value.tolist(), result.precision_curve.value.tolist()) == ([1, 0.5], [0.5])
    assert (result.success_rate_50, result.precision_at_20, result.precision_auc) == (0.5, 1, approx(0.95))


def test_all_protocols_count_their_rules(client):
    result = client.tracking(predicted=[BOX, NONE, BOX], truth=Truth([BOX] * 3, [0, 0, 1]), protocol="all")
    table = tracking_table(result, "rules")
    counts = {row[1]: dict(zip(table.header[2:], row[2:], strict=True)) for row in table.rows}
    assert [name for name, frames in counts["prediction_copied"].items() if frames] == [
        "otb",
        "lasot",
        "pytracking",
        "pytracking-uav",
    ]
    assert (counts["absent"]["otb"], counts["absent"]["lasot"]) == (0, 1)
    assert result.notes[0].startswith("got10k does not apply") and result.scalars()["lasot/success_rate_50"] == approx(
        2 / 3
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"predicted": [BOX] * 2}, "2 boxes, but the truth has 1"),
        ({"truth": np.empty((0, 4))}, "the truth of sequence is empty"),
        ({"truth": {}}, "truth is missing or empty"),
        ({"truth": None}, "give either `truth`"),
        ({"truth": [NONE]}, "no frame that the plain protocol scores"),
        ({"predicted": np.ones((4, 5))}, r"the prediction of tracker on sequence must be frames x 4"),
        ({"truth": {"a": [BOX], "b": [BOX]}}, "must be a dict by sequence"),
        ({"protocol": "got10k"}, "has no image size"),
        ({"protocol": "otb", "overlap_thresholds": [0.5]}, "for the plain protocol"),
        ({"error_thresholds": [2, 1]}, "rising"),
        ({"box_format": "ltrb"}, "box_format must be one of xywh, xyxy, cxcywh"),
        ({"predicted": Run([BOX], start=1)}, "starts 1 rows into a truth of 1"),
    ],
)
def test_bad_input_is_named(client, arguments, message):
    with pytest.raises(InputError, match=message):
        client.tracking(**{"predicted": [BOX], "truth": [BOX], **arguments})


def test_an_empty_result_earns_nothing(client):
    assert client.tracking(predicted=[], truth=[BOX] * 4, protocol="otb", allow_incomplete=True).success_auc == 0


def test_mixed_kinds_of_run_are_pointed_out(client):
    result = client.tracking(trackers={"a": [BOX], "b": Run([BOX], kind="tre")}, truth=[BOX], protocol="otb")
    assert "mix OPE and TRE" in result.notes[0]
    assert b"b (TRE)" in client.plot(result, kinds="success", format="svg")[0].data


def test_a_small_request_with_a_large_answer(remote):
    truth = Truth([BOX], attributes=list("abcdefghijklmn"))
    result = remote.tracking(trackers={str(name): [BOX] for name in range(16)}, truth=truth, protocol="all")
    assert result.message.ByteSize() > 4 << 20 and len(result.protocols[0].trackers) == 16


def test_near_twins_are_two_sequences(client):
    truth = {"a_04-Done": [BOX], "a_04_done": [HALF], "b": [BOX]}
    result = client.tracking(predicted={"a_04_done": [BOX], "a_04-Done": [BOX], "B": [BOX]}, truth=truth)
    assert [each.mean_overlap for each in result.sequences] == [1, 0.5, 1]
    with client.tracking_stream() as stream:
        for name in truth:
            stream.add_sequence(name, truth[name])
        with pytest.raises(InputError, match="could be the sequence 'a_04-Done' or 'a_04_done'"):
            stream.update("A_04_DONE", BOX)
        for name in truth:
            stream.update(name, BOX)
        assert stream.finish() == result


def test_a_result_is_cut_only_below_one_and_a_half_times_its_truth(embedded):
    assert embedded.tracking(predicted=[BOX] * 29, truth=[BOX] * 20, protocol="otb").frames == 20
    with pytest.raises(InputError, match=r"30 boxes, but the truth has 20; .* frame rate"):
        embedded.tracking(predicted=[BOX] * 30, truth=[BOX] * 20, protocol="otb")


def written_as(box_format, boxes):
    start, size = boxes[:, :2], boxes[:, 2:]
    return np.hstack(
        {"xywh": [start, size], "xyxy": [start, start + size], "cxcywh": [start + size / 2, size]}[box_format]
    )


@pytest.mark.parametrize("noise", [0, 0.04])
@pytest.mark.parametrize("truth_format", ["xywh", "xyxy", "cxcywh"])
@pytest.mark.parametrize("box_format", ["xywh", "xyxy", "cxcywh"])
def test_a_format_that_is_not_stated_is_named(embedded, box_format, truth_format, noise):
    random = np.random.default_rng(0)
    truth = {name: random.integers(40, 90, (12, 4)).astype(float) for name in "abcde"[: 5 if noise else 1]}
    job = {
        "predicted": {
            name: written_as(box_format, own * random.normal(1, noise, own.shape)) for name, own in truth.items()
        },
        "truth": {name: written_as(truth_format, own) for name, own in truth.items()},
    }
    right = {"box_format": box_format, "truth_format": truth_format}
    assert embedded.tracking(**job, **right).mean_overlap > 0.8
    for option in right:
        for wrong in {"xywh", "xyxy", "cxcywh"} - {right[option]}:
            with pytest.raises(InputError, match=f"on them with .*='{box_format}'` and `truth_format='{truth_format}'"):
                embedded.tracking(**job, **{**right, option: wrong})
            with pytest.warns(ScorewireWarning, match="first boxes"):
                embedded.tracking(**job, **{**right, option: wrong}, protocol="otb", trust_formats=True)


def test_what_else_first_boxes_show(embedded):
    truth = synthetic.truth(6, 20)
    odd = {**truth, "sequence-4": written_as("xyxy", truth["sequence-4"])}
    with pytest.raises(InputError, match="as on sequence-4"):
        embedded.tracking(predicted=odd, truth=truth)
    with pytest.raises(InputError, match="fractions of the image"):
        embedded.tracking(predicted={name: boxes / 2000 for name, boxes in truth.items()}, truth=truth)
    with pytest.raises(InputError, match="y for their x"):
        embedded.tracking(predicted={name: boxes[:, [1, 0, 3, 2]] for name, boxes in truth.items()}, truth=truth)
    assert embedded.tracking(predicted=[5, 5, 10, 10], truth=[0, 0, 10, 10]).mean_overlap == 1 / 7


def test_missing_absent_flags_are_pointed_out(client):
    job = {"predicted": [BOX] * 2, "truth": [BOX] * 2}
    for options in {"protocol": "lasot"}, {"protocol": "pytracking", "benchmark": "LaSOT"}:
        with pytest.warns(ScorewireWarning, match="uses absent flags, but the truth has none"):
            assert str(client.tracking(**job, **options).definition).endswith("no absent flags were given")
    assert "no absent flags" in str(client.tracking(**job, protocol="pysot").definition)
    flagged = client.tracking(predicted=[BOX] * 2, truth=Truth([BOX] * 2, [0, 0]), protocol="lasot")
    assert "no absent flags" not in str(flagged.definition)


def test_an_error_over_few_frames_shows_its_coverage_and_is_not_ranked(embedded):
    result = embedded.tracking(trackers={"lost": [BOX] + [NONE] * 3, "steady": [HALF] * 4}, truth={"a": [BOX] * 4})
    lost = result.trackers["lost"]
    assert (lost.mean_center_error, lost.error_coverage, lost.sequences["a"].error_is_sparse) == (0, 0.25, True)
    has_error = ["mean_center_error" in [figure.name for figure in each.figures] for each in result.summaries]
    assert has_error == [False, True]
    errors = tracking_table(result, "errors")
    assert (errors.header[2:], errors.rows[0][2:]) == (["steady", "lost", "lost coverage"], [5, 0, 0.25])
    assert "error coverage" in str(result.table())


def test_the_listed_protocols_are_the_engines():
    assert tuple(PROTOCOLS) == PROTOCOL_NAMES
