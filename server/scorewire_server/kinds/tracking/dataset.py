"""A benchmark's stored truth."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from scorewire.v1 import store_pb2, tracking_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.tracking.limits import MAX_SEQUENCES
from scorewire_server.kinds.tracking.upload import HELD_ROW_BYTES, SEQUENCE_BYTES, StoredTruth, Upload
from scorewire_server.metrics.tracking.protocols import find_protocol
from scorewire_server.metrics.tracking.truth import Truth, joined
from scorewire_server.service import checks
from scorewire_server.service.call import Call
from scorewire_server.service.kinds import Contents

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored

PARTS = ("frames", "tracking_commit")


class Builder:
    def __init__(self, header: store_pb2.DatasetHeader, call: Call) -> None:
        self._protocol, self._upload, self._call = find_protocol(header.protocol), Upload(call), call

    def add(self, frames: tracking_pb2.Frames) -> None:
        if frames.batches:
            raise InvalidInput("a data set holds truth, and no tracker's batches")
        self._upload.describe(frames)

    def finish(self, commit: tracking_pb2.TrackingCommit) -> Contents:
        self._upload.check_totals(commit)
        sequences = list(self._upload.sequences.values())
        if not sequences or not all(sequence.rows for sequence in sequences):
            raise InvalidInput("a tracking data set needs at least one sequence, and truth for each")
        for sequence in sequences:
            sequence.check_fits(self._protocol)
        self._call.reserve(HELD_ROW_BYTES * commit.held_truth_rows)
        boxes, absent = joined([sequence.frames() for sequence in sequences])
        entries = [
            {"name": each.name, "rows": each.rows, "attributes": each.attributes, "image_size": each.image_size}
            for each in sequences
        ]
        description: dict[str, Any] = {"protocol": self._protocol.name, "sequences": entries}
        if self._upload.benchmark:
            description["benchmark"] = self._upload.benchmark
        if self._upload.has_flags and not absent.any():
            description["has_flags"] = True  # which the array cannot show
        return description, {"boxes": boxes, "absent": absent}


def describe(description: dict[str, Any], message: store_pb2.Dataset) -> None:
    message.protocol = description["protocol"]
    message.sequences.extend(entry["name"] for entry in description["sequences"])
    message.frames = sum(entry["rows"] for entry in description["sequences"])
    message.contents = f"{len(message.sequences):,} sequences, {message.frames:,} frames, protocol {message.protocol}"


def truth(dataset: Stored, chosen: Sequence[str], call: Call | None = None) -> StoredTruth:
    """The chosen sequences, or all if none is. Without a call, nothing is charged for them."""
    entries = {entry["name"]: entry for entry in dataset.description["sequences"]}
    limits.check("chosen sequences", len(chosen), MAX_SEQUENCES)
    for name in chosen:
        if checks.name("a sequence's name", name) not in entries:
            raise InvalidInput(f"the data set {dataset.name!r} has no sequence {name!r}")
    if call:
        call.reserve(sum(HELD_ROW_BYTES * entry["rows"] + SEQUENCE_BYTES for entry in entries.values()))
    boxes, absent = dataset.array("boxes"), dataset.array("absent")
    ends = dict(zip(entries, accumulate(entry["rows"] for entry in entries.values()), strict=True))
    sequences = []
    for position, name in enumerate(dict.fromkeys(chosen or entries)):
        if call:
            call.check()
        entry, (width, height) = entries[name], entries[name]["image_size"]
        sequences.append(Truth(name, tuple(entry["attributes"]), (float(width), float(height)), position))
        rows = slice(ends[name] - entry["rows"], ends[name])
        sequences[-1].append(boxes[rows], absent[rows])
    has_flags = dataset.description.get("has_flags", False) or bool(absent.any())
    return StoredTruth(sequences, dataset.description.get("benchmark", ""), has_flags)
