"""Arrays that the embedded service reads where they lie."""

import grpc
import numpy as np
import pytest

from scorewire import synthetic
from scorewire.codec import CodecError, loans
from scorewire.v1 import evaluation_pb2 as pb

TRUTH = synthetic.truth(40, 300)
PREDICTED = {name: np.round(boxes) for name, boxes in synthetic.tracker(TRUTH, 0.1).items()}


def unaligned(boxes):
    return np.frombuffer(b"\0" + boxes.tobytes(), offset=1).reshape(-1, 4)


@pytest.mark.parametrize(
    "stored",
    [
        np.asfortranarray,
        unaligned,
        lambda boxes: np.repeat(boxes, 2, axis=1)[:, ::2],
        lambda boxes: boxes[::-1].copy()[::-1],
        *(lambda boxes, kind=kind: boxes.astype(kind) for kind in (">f8", "f4", "i2", "i4", "i8")),
    ],
)
@pytest.mark.parametrize("box_format", ["xywh", "cxcywh"])
def test_boxes_give_the_same_figures_however_they_lie_in_memory(embedded, remote, stored, box_format):
    job = {"truth": TRUTH, "protocol": "otb", "box_format": box_format}
    given = {name: stored(boxes) for name, boxes in PREDICTED.items()}
    assert embedded.tracking(predicted=given, **job) == remote.tracking(predicted=PREDICTED, **job)
    assert all(np.array_equal(given[name], PREDICTED[name]) for name in given)


def test_a_submitted_call_and_a_stream_borrow_nothing(embedded):
    truth, predicted = (np.array(each[next(iter(TRUTH))]) for each in (TRUTH, PREDICTED))
    wanted = embedded.tracking(predicted=predicted, truth=truth).mean_overlap
    with embedded.tracking_stream() as stream:
        pending = embedded.submit_tracking(predicted=predicted, truth=truth)
        stream.add_sequence("a", truth)
        stream.update("a", predicted)
        truth[:] = predicted[:] = 1
        assert stream.finish().mean_overlap == pending.result().mean_overlap == wanted < 1


def test_a_loan_ends_with_its_lender_and_no_server_reads_one(server):
    lender = loans.Lender()
    key = lender.lend(np.ones((1, 4)))
    assert loans.borrow("boxes", key).shape == (1, 4)
    request = pb.EvaluateTrackingRequest(frames={"batches": [{"sequence": "a", "predicted": {"rows": 1, "loan": key}}]})
    with pytest.raises(grpc.RpcError, match="names a loan"):
        server.stub().EvaluateTracking(request)
    del lender
    with pytest.raises(CodecError, match="names a loan"):
        loans.borrow("boxes", key)
