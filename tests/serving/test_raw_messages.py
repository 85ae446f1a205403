"""The wire as a client in another language uses it, and misuses it."""

import math
import random

import grpc
import numpy as np
import pytest
from google.protobuf import message_factory
from pytest import approx

from scorewire.codec.services import SERVICES
from scorewire.v1 import evaluation_pb2 as pb
from support.processes import ADMIN_TOKEN, wait_until
from support.samples import WORKED, WORKED_MAP

BOX = {"rows": 1, "values": [1, 1, 4, 4]}
LABELS = {
    name: {"rows": len(WORKED[name]), "classes": 3, "values": WORKED[name].ravel()}
    for name in ("query_labels", "gallery_labels")
}
ARRAYS = LABELS | {
    name: {"rows": len(WORKED[name]), "bits": 4, "values": WORKED[name].ravel()}
    for name in ("query_codes", "gallery_codes")
}
BATCH = {"sequence": "a", "predicted": BOX, "truth": BOX}


def refused(call):
    with pytest.raises(grpc.RpcError) as failure:
        list(call())
    return failure.value.code().name, failure.value.details()


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [
        ("CODE_ENCODING_PACKED_MSB_FIRST", lambda codes: np.packbits(codes > 0, axis=1)),
        ("CODE_ENCODING_PACKED_LSB_FIRST", lambda codes: np.packbits(codes > 0, axis=1, bitorder="little")),
        ("CODE_ENCODING_INT8", lambda codes: codes.astype("i1")),
        ("CODE_ENCODING_FLOAT32", lambda codes: (0.3 * codes).astype("<f4")),
    ],
)
def test_encodings_mix_and_stream_row_by_row(server, encoding, encode):
    rows = (
        {
            "gallery_codes": {"rows": 1, "bits": 4, "encoding": encoding, "data": code.tobytes()},
            "gallery_labels": {
                "rows": 1,
                "classes": 3,
                "encoding": "LABEL_ENCODING_MULTI_HOT_UINT8",
                "data": label.tobytes(),
            },
        }
        for code, label in zip(encode(WORKED["gallery_codes"]), WORKED["gallery_labels"].astype("u1"), strict=True)
    )
    queries = {name: ARRAYS[name] for name in ("query_codes", "query_labels")}
    parts = [
        {"options": {}},
        {"arrays": queries},
        *({"arrays": row} for row in rows),
        {"commit": {"query_rows": 3, "gallery_rows": 7}},
    ]
    *_, last = server.stub().StreamRetrieval(pb.StreamRetrievalRequest(**part) for part in parts)
    assert last.result.map == approx(WORKED_MAP)


@pytest.mark.parametrize(
    ("parts", "status", "message"),
    [
        ([{"options": {}}, {"arrays": ARRAYS}], "ABORTED", "before its commit"),
        ([], "ABORTED", "before its commit"),
        ([{"arrays": ARRAYS}], "INVALID_ARGUMENT", "must start with its options"),
        (
            [{"options": {}}, {"arrays": ARRAYS}, {"commit": {"query_rows": 3, "gallery_rows": 8}}],
            "INVALID_ARGUMENT",
            "declares 8 gallery rows, but 7 came",
        ),
        (
            [{"options": {}}, {"arrays": {"query_codes": {"rows": 10**9, "bits": 64, "encoding": 1, "data": b"x"}}}],
            "INVALID_ARGUMENT",
            "query_codes has 1 bytes",
        ),
        (
            [{"options": {}}, {"arrays": ARRAYS}, {"arrays": {"query_codes": {"rows": 1, "bits": 1, "values": [1]}}}],
            "INVALID_ARGUMENT",
            "parts of query_codes differ",
        ),
    ],
)
def test_broken_retrieval_streams(server, parts, status, message):
    code, details = refused(lambda: server.stub().StreamRetrieval(pb.StreamRetrievalRequest(**part) for part in parts))
    assert code == status and message in details


@pytest.mark.parametrize(
    ("batches", "commit", "status", "message"),
    [
        ([BATCH], None, "ABORTED", "before its commit"),
        ([BATCH], 2, "INVALID_ARGUMENT", "declares 2 predicted rows, but 1 came"),
        ([BATCH, BATCH], 2, "INVALID_ARGUMENT", "repeats frames"),
        ([BATCH, BATCH | {"first_frame": 2}], 2, "INVALID_ARGUMENT", "leaves a gap"),
        ([BATCH | {"absent": [1]}], 1, "INVALID_ARGUMENT", "flags row 1 as absent"),
    ],
)
def test_broken_tracking_streams(server, batches, commit, status, message):
    parts = [
        {"options": {}},
        {"frames": {"batches": batches}},
        *([{"commit": {"predicted_rows": commit}}] if commit else []),
    ]
    code, details = refused(lambda: server.stub().StreamTracking(pb.StreamTrackingRequest(**part) for part in parts))
    assert code == status and message in details


NUMBERS = [0, 1, 2, 3, 4, 7, 64, 255, 65_536, 2**31 - 1, 2**32 - 1, -1, -(2**31)]
FLOATS = [0, 0.5, 1, -1, 1e-320, 1e308, -1e308, math.inf, -math.inf, math.nan]
TEXTS = [
    "",
    "a",
    "b",
    "all",
    "otb",
    "got10k",
    "trackingnet",
    "pytracking",
    "tiger1",
    "labels",
    "truth",
    "../x",
    "\0\n",
    "é" * 3000,
]


def damage(message, chance):
    """Change one field, at any depth, to a value of its type."""
    present = [field for field, _ in message.ListFields()]
    if not message.DESCRIPTOR.fields:
        return None
    field = chance.choice(present if present and chance.random() < 0.7 else message.DESCRIPTOR.fields)
    value = getattr(message, field.name)
    repeated = hasattr(value, "extend")
    if chance.random() < 0.1:
        return message.ClearField(field.name)
    if hasattr(value, "keys"):
        return value.update({chance.choice(["", "protocol", "\0"]): chance.choice(["", "é" * 3000])})
    if field.message_type:
        if repeated and value and chance.random() < 0.2:
            return value.append(chance.choice(value))
        return damage((chance.choice(value) if value else value.add()) if repeated else value, chance)
    choices = {
        field.TYPE_STRING: TEXTS,
        field.TYPE_BYTES: [chance.randbytes(size) for size in (0, 1, 3, 7, 8, 12, 16, 32)],
        field.TYPE_DOUBLE: FLOATS,
        field.TYPE_BOOL: [False, True],
    }.get(field.type, NUMBERS)
    try:
        if not repeated:
            setattr(message, field.name, chance.choice(choices))
        elif value and chance.random() < 0.6:
            value[chance.randrange(len(value))] = chance.choice(choices)
        else:
            value.append(chance.choice(choices))
    except ValueError:  # out of the type's range
        pass
    return None


def sound_calls(client):
    ranking = client.retrieval(**WORKED, per_query=True, record="r").message
    tracking = client.tracking(trackers={"x": [1, 1, 4, 4], "y": [2, 1, 4, 4]}, truth=[1, 1, 4, 4]).message
    client.datasets.add_retrieval(
        "labels", query_labels=WORKED["query_labels"], gallery_labels=WORKED["gallery_labels"]
    )
    client.datasets.add_tracking("truth", truth={"a": [1, 1, 4, 4]}, protocol="otb")
    options = {
        "graded": True,
        "per_query": True,
        "top_k": [3],
        "bootstrap": {"resamples": 5},
        "record": {"run": "r", "replace": True},
    }
    sequence = {"name": "a", "truth": BOX, "image_width": 9, "image_height": 9, "attributes": ["IV"]}
    batches = [{"tracker": name, "sequence": "a", "predicted": BOX} for name in "xy"]
    frames = {"sequences": [sequence], "batches": batches, "finished": ["a"]}
    tracked = {
        "protocol": "all",
        "per_frame": True,
        "compare": True,
        "allow_incomplete": True,
        "bootstrap": {"resamples": 5},
    }
    commit = {"query_rows": 3, "gallery_rows": 7}
    return [
        (
            "EvaluateRetrieval",
            [{"options": options, "arrays": ARRAYS | {"query_ids": {"rows": 3, "values": [2, 0, 1]}}}],
        ),
        (
            "EvaluateRetrieval",
            [{"options": {"dataset": "labels"}, "arrays": {k: v for k, v in ARRAYS.items() if "codes" in k}}],
        ),
        ("StreamRetrieval", [{"options": {"ties": "TIES_WORST"}}, {"arrays": ARRAYS}, {"commit": commit}]),
        ("EvaluateTracking", [{"options": tracked, "frames": frames}]),
        (
            "EvaluateTracking",
            [
                {
                    "options": {"dataset": "truth", "record": {"run": "t", "replace": True}},
                    "frames": {"batches": batches[:1]},
                }
            ],
        ),
        (
            "StreamTracking",
            [{"options": {}}, {"frames": {"batches": [BATCH]}}, {"running": {}}, {"commit": {"predicted_rows": 1}}],
        ),
        ("Compare", [{"retrieval": [ranking, ranking], "bootstrap": {"resamples": 5}}]),
        ("Compare", [{"tracking": [tracking], "bootstrap": {"resamples": 5}}]),
        ("CallInChunks", [{"method": "GetRun", "chunk": {"data": b"\n\x01r", "total_bytes": 3}}]),
        (
            "AddDataset",
            [{"header": {"name": "n", "request_id": "1"}}, {"arrays": LABELS}, {"retrieval_commit": commit}],
        ),
        (
            "AddDataset",
            [
                {"header": {"name": "m", "protocol": "got10k", "request_id": "2"}},
                {"frames": {"sequences": [sequence]}},
                {"tracking_commit": {"held_truth_rows": 1}},
            ],
        ),
        ("GetRun", [{"run": "r", "step": 0}]),
        ("GetLeaderboard", [{"dataset": "labels"}]),
        ("AddToken", [{"name": "t"}]),
    ]


def test_malformed_messages_get_a_refusal_and_never_a_crash(team_server):
    methods = {method.name: method for service in SERVICES for method in service.methods}
    channel, chance, statuses = team_server.channel(), random.Random(0), set()

    def status_of(name, payloads):
        path = f"/{methods[name].containing_service.full_name}/{name}"
        answers = channel.stream_stream(path)(
            iter(payloads), metadata=[("authorization", f"Bearer {ADMIN_TOKEN}")], timeout=60
        )
        try:
            list(answers)
        except grpc.RpcError as failure:
            assert failure.details()
        return answers.code().name

    with team_server.connect() as client:
        calls = sound_calls(client)
        for name, parts in calls:
            request_type = message_factory.GetMessageClass(methods[name].input_type)
            assert status_of(name, [request_type(**part).SerializeToString() for part in parts]) == "OK", name
            for trial in range(100):
                messages = [request_type(**part) for part in parts]
                for _ in range(chance.randint(1, 3)):
                    damage(chance.choice(messages), chance)
                payloads = [message.SerializeToString() for message in messages]
                if trial % 10 == 0:
                    at = chance.randrange(len(payloads[-1]) + 1)
                    payloads[-1] = payloads[-1][:at] + chance.randbytes(2) + payloads[-1][at + 2 :]
                status = status_of(name, payloads)
                assert status not in ("UNKNOWN", "INTERNAL", "UNAVAILABLE", "DEADLINE_EXCEEDED"), (
                    messages,
                    team_server.log()[-2000:],
                )
                statuses.add(status)
        assert {"OK", "INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "NOT_FOUND"} <= statuses
        assert client.retrieval(**WORKED).map == approx(WORKED_MAP)
    wait_until(team_server.is_idle)
    assert "Warning" not in team_server.log()
