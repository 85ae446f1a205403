"""Lengths, coverage, box formats and the other rules around the figures."""

import numpy as np
import pytest
from pytest import approx

from scorewire import InputError, Run, Truth, synthetic
from scorewire.tables import tracking_table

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
