"""The client's methods for retrieval."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING

from scorewire.calls import Connected
from scorewire.codec.chunks import PART_BYTES
from scorewire.codec.enums import number_of
from scorewire.datasets import Dataset, DatasetCalls, SealingOptions
from scorewire.options import checked
from scorewire.results import received
from scorewire.retrieval.options import RetrievalOptions, StoredArrays, fill
from scorewire.retrieval.request import Upload
from scorewire.retrieval.result import RetrievalResult
from scorewire.v1 import evaluation_pb2 as pb
from scorewire.v1 import retrieval_pb2, store_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class RetrievalCalls(Connected):
    @checked(RetrievalOptions)
    def retrieval(self, **options: Unpack[RetrievalOptions]) -> RetrievalResult:
        """Rank the gallery for each query, and score the rankings."""
        upload, opening = _input(options)
        control, asked = self._calls.control(options.get("timeout"), options.get("progress")), opening.options
        large_result = asked.per_query or asked.all_ranks or len(asked.ranks) > 10_000
        if upload.bytes > PART_BYTES or control.progress or large_result:
            requests = _stream(upload, opening)
            return received(self._calls.upload("StreamRetrieval", lambda: requests, control).result)
        request = pb.EvaluateRetrievalRequest(options=asked)
        upload.fill(request.arrays)
        return received(self._calls.unary("EvaluateRetrieval", request, control).result)

    @checked(RetrievalOptions)
    def submit_retrieval(self, **options: Unpack[RetrievalOptions]) -> Future[RetrievalResult]:
        """Run `retrieval` in the background, on a snapshot of the arrays. Cancelling the future stops the work."""
        control = self._calls.control(options.get("timeout"), options.get("progress"))
        return self._calls.submit_upload("StreamRetrieval", _stream(*_input(options)), control)


class RetrievalDatasetOptions(StoredArrays, SealingOptions, total=False):
    """The arrays and options of `Datasets.add_retrieval`."""


class RetrievalDatasets(DatasetCalls):
    @checked(RetrievalDatasetOptions)
    def add_retrieval(self, name: str, **options: Unpack[RetrievalDatasetOptions]) -> Dataset:
        """Store labels and, optionally, gallery codes."""
        upload = Upload(options)
        meaning = number_of(retrieval_pb2.NegativeLabels, options.get("negative_labels"), "negative_labels")

        def requests() -> Iterator[store_pb2.AddDatasetRequest]:
            yield from upload.parts(store_pb2.AddDatasetRequest)
            yield store_pb2.AddDatasetRequest(retrieval_commit=upload.commit())

        return self._add(name, store_pb2.DatasetHeader(kind="retrieval", negative_labels=meaning), options, requests)


def _input(options: RetrievalOptions) -> tuple[Upload, pb.StreamRetrievalRequest]:
    opening = pb.StreamRetrievalRequest()
    fill(opening.options, options)
    upload = Upload(options)
    opening.options.notes.extend(upload.notes)
    return upload, opening


def _stream(upload: Upload, opening: pb.StreamRetrievalRequest) -> list[pb.StreamRetrievalRequest]:
    return [opening, *upload.parts(pb.StreamRetrievalRequest), pb.StreamRetrievalRequest(commit=upload.commit())]
