"""Stored data sets: adding and describing them, and supplying their arrays to calls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.v1 import store_pb2 as pb
from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.tracking.protocols import find_protocol
from scorewire_server.metrics.tracking.truth import Truth
from scorewire_server.service import checks, retrieval_upload, tracking_upload
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources
from scorewire_server.service.retrieval_upload import Arrays
from scorewire_server.store.records import Dataset

_Contents = tuple[dict[str, Any], dict[str, NDArray[Any]]]
"""A data set's description and arrays. Both are part of the stored format."""


class AddStream:
    def __init__(self, resources: Resources, call: Call) -> None:
        self.finished = False
        self._datasets, self._call = resources.store.datasets, call
        call.caller.require_admin("add a data set")
        self._header: pb.DatasetHeader | None = None
        self._arrays, self._frames = retrieval_upload.Upload(call), tracking_upload.Upload(call)

    def feed(self, request: pb.AddDatasetRequest) -> pb.AddDatasetResponse | None:
        part = checks.part_of(request, "header", self._header is not None)
        header = self._header = self._header or request.header
        write = self._call.write(header.request_id)
        if part == "header":
            self._datasets.check_free(checks.stored_name("a data set's name", header.name), write)
            if header.protocol:
                find_protocol(header.protocol)
        elif (part in ("frames", "tracking_commit")) != bool(header.protocol) or request.frames.batches:
            raise InvalidInput("a data set holds either truth with its protocol, or retrieval labels without one")
        elif part == "arrays":
            self._arrays.add(request.arrays)
        elif part == "frames":
            for sequence in request.frames.sequences:
                self._frames.add_sequence(sequence)
        else:
            contents = self._truth(header, request) if header.protocol else self._labels(header, request)
            self._call.check()
            dataset = self._datasets.add(header.name, *contents, write)
            self.finished = True
            return pb.AddDatasetResponse(dataset=_message(dataset))
        return None

    def _labels(self, header: pb.DatasetHeader, request: pb.AddDatasetRequest) -> _Contents:
        arrays = self._arrays.finish(request.retrieval_commit)
        arrays.require("query_labels", "gallery_labels")
        if "query_codes" in arrays.values:
            raise InvalidInput("a data set holds no query codes: each call brings its own")
        arrays.check_widths("labels")
        arrays.settle_negative_labels(header.negative_labels)
        rows = {name: len(values) for name, values in arrays.values.items()}
        return {"kind": "retrieval", "widths": arrays.widths, "rows": rows}, arrays.values

    def _truth(self, header: pb.DatasetHeader, request: pb.AddDatasetRequest) -> _Contents:
        self._frames.check_totals(request.tracking_commit)
        protocol, sequences = find_protocol(header.protocol), list(self._frames.sequences.values())
        if not sequences or not all(sequence.rows for sequence in sequences):
            raise InvalidInput("a tracking data set needs at least one sequence, and truth for each")
        for sequence in sequences:
            sequence.check_fits(protocol)
        self._call.reserve(tracking_upload.HELD_ROW_BYTES * request.tracking_commit.held_truth_rows)
        boxes, absent = zip(*(sequence.frames() for sequence in sequences), strict=True)
        entries = [
            {"name": each.name, "rows": each.rows, "attributes": each.attributes, "image_size": each.image_size}
            for each in sequences
        ]
        description = {"kind": "tracking", "protocol": protocol.name, "sequences": entries}
        return description, {"boxes": np.concatenate(boxes), "absent": np.concatenate(absent)}


def find(resources: Resources, name: str, kind: str) -> Dataset:
    dataset = resources.store.datasets.get(checks.name("a data set's name", name))
    if dataset.description["kind"] != kind:
        raise InvalidInput(f"the data set {name!r} is for {dataset.description['kind']}, not {kind}")
    return dataset


def supply_retrieval(resources: Resources, dataset: Dataset, arrays: Arrays, leave_one_out: bool, call: Call) -> None:
    """Add the labels, and the gallery codes where the call has none."""
    for name, width in dataset.description["widths"].items():
        if name.endswith("labels") and name in arrays.values:
            raise InvalidInput(f"the data set {dataset.name!r} supplies {name}, so the call must not")
        if name not in arrays.values and not (leave_one_out and name == "gallery_codes"):
            call.reserve(3 * dataset.description["rows"][name] * (width // 8 + 4))
            arrays.values[name], arrays.widths[name] = resources.store.datasets.array(dataset, name), width


def truth(resources: Resources, dataset: Dataset, chosen: Sequence[str], call: Call) -> list[Truth]:
    entries = dataset.description["sequences"]
    call.reserve(sum(33 * entry["rows"] + 1000 for entry in entries))
    boxes, absent = (resources.store.datasets.array(dataset, key) for key in ("boxes", "absent"))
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


def get(resources: Resources, request: pb.GetDatasetRequest, call: Call) -> pb.GetDatasetResponse:
    return pb.GetDatasetResponse(dataset=_message(resources.store.datasets.get(request.name)))


def list_all(resources: Resources, request: pb.ListDatasetsRequest, call: Call) -> pb.ListDatasetsResponse:
    return pb.ListDatasetsResponse(datasets=map(_message, resources.store.datasets.all()))


def remove(resources: Resources, request: pb.RemoveDatasetRequest, call: Call) -> pb.RemoveDatasetResponse:
    call.caller.require_admin("remove a data set")
    resources.store.datasets.remove(request.name, call.write(request.request_id))
    return pb.RemoveDatasetResponse()


def _message(dataset: Dataset) -> pb.Dataset:
    description = dataset.description
    message = pb.Dataset(
        name=dataset.name, kind=description["kind"], digest=dataset.digest, author=dataset.author, time=dataset.time
    )
    if message.kind == "tracking":
        message.protocol = description["protocol"]
        message.sequences.extend(entry["name"] for entry in description["sequences"])
        message.frames = sum(entry["rows"] for entry in description["sequences"])
    else:
        message.queries, message.gallery = description["rows"]["query_labels"], description["rows"]["gallery_labels"]
        if "gallery_codes" in description["widths"]:
            message.bits = description["widths"]["gallery_codes"]
    return message
