"""A multi-object benchmark's stored truth: each column as one array, by sequence and then by frame."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from scorewire.codec import arrays, tracks
from scorewire.v1 import mot_pb2, store_pb2
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.mot.truth import WORKING_ROW_BYTES, Truth, add_part
from scorewire_server.metrics.mot.protocols import TRUTH_DEFAULTS, Protocol, find_protocol
from scorewire_server.service import checks
from scorewire_server.service.call import Call
from scorewire_server.service.kinds import Contents

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored

PARTS = ("mot_frames", "mot_commit")


class Builder:
    def __init__(self, header: store_pb2.DatasetHeader, call: Call) -> None:
        self._protocol, self._call, self._rows = find_protocol(header.protocol), call, 0
        self._sequences: dict[str, Truth] = {}

    def add(self, frames: mot_pb2.MotFrames) -> None:
        if frames.batches:
            raise InvalidInput("a data set holds truth, and no tracker's batches")
        for message in frames.sequences:
            self._rows += add_part(self._sequences, message, self._protocol, self._call)

    def finish(self, commit: mot_pb2.MotCommit) -> Contents:
        checks.total("rows of truth", commit.truth_rows, self._rows)
        if not self._rows:
            raise InvalidInput("a multi-object data set needs at least one true box")
        self._call.reserve(WORKING_ROW_BYTES * self._rows)
        own = ("kitti_types", "truncation", "occlusion") if self._protocol.is_kitti else ("flags", "classes")
        entries, parts = [], []
        for name, truth in sorted(self._sequences.items()):
            self._call.check()
            truth.complete(self._protocol, self._call)
            assert truth.boxes
            columns, rows = truth.boxes.columns, len(truth.boxes.roles)
            filled = {column: np.full(rows, TRUTH_DEFAULTS[column], np.int8) for column in own}
            parts.append({column: (filled | dict(columns))[column] for column in ("boxes", "frames", "ids", *own)})
            seen = int(columns["frames"][-1]) + 1 - self._protocol.first_frame if rows else 0
            entry = {"name": name, "rows": rows, "length": truth.length, "frames": truth.length or seen}
            entries.append({**entry, "fingerprint": truth.fingerprint})
        whole = tracks.joined(parts)
        stored = {name: tracks.smallest(column) for name, column in whole.items() if name != "boxes"}
        stored["boxes"] = arrays.narrowed(whole["boxes"].astype(np.float64))
        description = {"protocol": self._protocol.name, "sequences": entries, "columns": sorted(stored)}
        return {**description, "bytes": sum(column.nbytes for column in stored.values())}, stored


def describe(description: dict[str, Any], message: store_pb2.Dataset) -> None:
    message.protocol = description["protocol"]
    message.sequences.extend(entry["name"] for entry in description["sequences"])
    message.frames = sum(entry["frames"] for entry in description["sequences"])
    message.contents = f"{len(message.sequences):,} sequences, {message.frames:,} frames, protocol {message.protocol}"


def truth(dataset: Stored, protocol: Protocol, chosen: Collection[str], call: Call) -> dict[str, Truth]:
    """Every sequence, with boxes for those that are chosen, or for all if none is."""
    entries = dataset.description["sequences"]
    call.reserve(dataset.description["bytes"] + sum(entry["rows"] + 2000 for entry in entries))
    whole = {name: dataset.array(name) for name in dataset.description["columns"]}
    sequences, start = {}, 0
    for entry in entries:
        name, end = entry["name"], start + entry["rows"]
        where = f"the truth of {name} in the data set {dataset.name!r}"
        sequences[name] = Truth(name, entry["length"], where=where, fingerprint=entry["fingerprint"])
        if not chosen or name in chosen:
            sequences[name].take({key: column[start:end] for key, column in whole.items()}, protocol)
        start = end
    return sequences
