"""A benchmark's stored truth."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scorewire.v1 import store_pb2, tracking_pb2
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.tracking.upload import HELD_ROW_BYTES, Upload
from scorewire_server.metrics.tracking.protocols import find_protocol
from scorewire_server.metrics.tracking.truth import Truth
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
        for sequence in frames.sequences:
            self._upload.add_sequence(sequence)

    def finish(self, commit: tracking_pb2.TrackingCommit) -> Contents:
        self._upload.check_totals(commit)
        sequences = list(self._upload.sequences.values())
        if not sequences or not all(sequence.rows for sequence in sequences):
            raise InvalidInput("a tracking data set needs at least one sequence, and truth for each")
        for sequence in sequences:
            sequence.check_fits(self._protocol)
        self._call.reserve(HELD_ROW_BYTES * commit.held_truth_rows)
        boxes, absent = zip(*(sequence.frames() for sequence in sequences), strict=True)
        entries = [
            {"name": each.name, "rows": each.rows, "attributes": each.attributes, "image_size": each.image_size}
            for each in sequences
        ]
        description = {"protocol": self._protocol.name, "sequences": entries}
        return description, {"boxes": np.concatenate(boxes), "absent": np.concatenate(absent)}


def describe(description: dict[str, Any], message: store_pb2.Dataset) -> None:
    message.protocol = description["protocol"]
    message.sequences.extend(entry["name"] for entry in description["sequences"])
    message.frames = sum(entry["rows"] for entry in description["sequences"])
    message.contents = f"{len(message.sequences):,} sequences, {message.frames:,} frames, protocol {message.protocol}"


def truth(dataset: "Stored", chosen: Sequence[str], call: Call) -> list[Truth]:
    entries = dataset.description["sequences"]
    call.reserve(sum(33 * entry["rows"] + 1000 for entry in entries))
    boxes, absent = dataset.array("boxes"), dataset.array("absent")
    sequences, start = {}, 0
    for entry in entries:
        sequence = sequences[entry["name"]] = Truth(
            entry["name"], tuple(entry["attributes"]), tuple(entry["image_size"])
        )
        sequence.append(boxes[start : start + entry["rows"]], absent[start : start + entry["rows"]])
        start += entry["rows"]
    for name in chosen:
        if checks.name("a sequence's name", name) not in sequences:
            raise InvalidInput(f"the data set {dataset.name!r} has no sequence {name!r}")
    return [sequences[name] for name in dict.fromkeys(chosen or sequences)]
