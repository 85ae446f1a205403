"""Stored labels, with optional gallery codes."""

from typing import TYPE_CHECKING, Any

from scorewire.v1 import retrieval_pb2, store_pb2
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval.upload import Arrays, Upload
from scorewire_server.service.call import Call
from scorewire_server.service.kinds import Contents

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored

PARTS = ("arrays", "retrieval_commit")


class Builder:
    def __init__(self, header: store_pb2.DatasetHeader, call: Call) -> None:
        self._header, self._upload = header, Upload(call)

    def add(self, arrays: retrieval_pb2.RetrievalArrays) -> None:
        self._upload.add(arrays)

    def finish(self, commit: retrieval_pb2.RetrievalCommit) -> Contents:
        arrays = self._upload.finish(commit)
        arrays.require("query_labels", "gallery_labels")
        if "query_codes" in arrays.values:
            raise InvalidInput("a data set holds no query codes: each call brings its own")
        arrays.check_widths("labels")
        arrays.settle_negative_labels(self._header.negative_labels)
        rows = {name: len(values) for name, values in arrays.values.items()}
        return {"widths": arrays.widths, "rows": rows}, arrays.values


def describe(description: dict[str, Any], message: store_pb2.Dataset) -> None:
    message.queries, message.gallery = description["rows"]["query_labels"], description["rows"]["gallery_labels"]
    message.contents = f"{message.queries:,} queries, {message.gallery:,} gallery items"
    if "gallery_codes" in description["widths"]:
        message.bits = description["widths"]["gallery_codes"]
        message.contents += f", {message.bits}-bit gallery codes"


def supply(dataset: "Stored", arrays: Arrays, leave_one_out: bool, call: Call) -> None:
    """Add the labels, and the gallery codes where the call has none."""
    for name, width in dataset.description["widths"].items():
        if name.endswith("labels") and name in arrays.values:
            raise InvalidInput(f"the data set {dataset.name!r} supplies {name}, so the call must not")
        if name not in arrays.values and not (leave_one_out and name == "gallery_codes"):
            call.reserve(3 * dataset.description["rows"][name] * (width // 8 + 4))
            arrays.values[name], arrays.widths[name] = dataset.array(name), width
