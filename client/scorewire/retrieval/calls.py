"""The client's methods for retrieval."""

from collections.abc import Iterator
from concurrent.futures import Future
from typing import Unpack

from scorewire.calls import Connected
from scorewire.datasets import Dataset, DatasetCalls, SealingOptions, describe
from scorewire.options import checked
from scorewire.results import received
from scorewire.retrieval.options import RetrievalOptions, StoredArrays, fill, fill_rules
from scorewire.retrieval.request import Upload
from scorewire.retrieval.result import RetrievalResult
from scorewire.transport.base import Control
from scorewire.v1 import evaluation_pb2 as pb
from scorewire.v1 import retrieval_pb2, store_pb2


class RetrievalCalls(Connected):
    @checked(RetrievalOptions)
    def retrieval(self, **options: Unpack[RetrievalOptions]) -> RetrievalResult:
        """Rank the gallery for each query, and score the rankings.

        What ranks is one of `query_codes` with `gallery_codes` (items x bits), `query_embeddings` with
        `gallery_embeddings` (items x dims), or `scores` or `distances` (queries x gallery). What is relevant comes from
        `query_labels` with `gallery_labels`, from `qrels`, or from a stored `dataset`. `RetrievalOptions` describes
        each option; docs/retrieval.md has the formulas, and docs/embeddings.md the toolkits' protocols.

        Returns a `RetrievalResult`. Input that cannot be scored raises `InputError`, and input that looks like a
        mistake a `ScorewireWarning`.

        >>> import scorewire
        >>> result = scorewire.connect().retrieval(
        ...     scores=[[0.9, 0.8, 0.7]], query_labels=["cat"], gallery_labels=["cat", "dog", "cat"], top_k=[-1, 1]
        ... )
        >>> round(result.map, 4), result.cutoffs[1].hit_rate, result.cutoffs[1].recall_at_k
        (0.8333, 1.0, 0.5)
        """
        control = self._calls.control(options.get("timeout"), options.get("progress"))
        return self._retrieve(*_input(options), control, may_be_unary=not control.progress)

    @checked(RetrievalOptions)
    def submit_retrieval(self, **options: Unpack[RetrievalOptions]) -> Future[RetrievalResult]:
        """Run `retrieval` in the background, on a copy of the arrays, and return a `concurrent.futures.Future`.

        Cancelling the future stops the work, and closing the client waits for it.

        >>> import scorewire
        >>> from scorewire import synthetic
        >>> pending = scorewire.connect().submit_retrieval(**synthetic.retrieval(20, 500, bits=32), top_k=100)
        >>> pending.result().definition.top_k
        100
        """
        control = self._calls.control(options.get("timeout"), options.get("progress"))
        upload, asked = _input(options)
        upload.keep_a_copy()
        return self._calls.submit(lambda: self._retrieve(upload, asked, control, False), control, asked.record.run)

    def _retrieve(
        self, upload: Upload, asked: retrieval_pb2.RetrievalOptions, control: Control, may_be_unary: bool
    ) -> RetrievalResult:
        both_directions = asked.both_directions
        if upload.has_matrix and asked.dataset and not both_directions:
            stored = describe(self._calls, asked.dataset, "retrieval").message.retrieval
            both_directions = "both_directions" in stored.rules

        def requests() -> Iterator[pb.StreamRetrievalRequest]:
            yield pb.StreamRetrievalRequest(options=asked)
            yield from upload.parts(pb.StreamRetrievalRequest, not self._calls.transport.is_remote, both_directions)
            yield pb.StreamRetrievalRequest(commit=upload.commit())

        is_long = asked.per_query or asked.all_ranks or len(asked.ranks) > 10_000 or asked.show_top or asked.by_class
        if may_be_unary and upload.is_small and not is_long:
            request = pb.EvaluateRetrievalRequest(options=asked)
            upload.fill(request.arrays, both_directions)
            message = self._calls.unary("EvaluateRetrieval", request, control).result
        else:
            message = self._calls.upload("StreamRetrieval", requests, control).result
        result: RetrievalResult = received(message)
        message.warnings.extend(upload.warnings)  # which were raised when the arrays were read
        return result


class RetrievalDatasetOptions(StoredArrays, SealingOptions, total=False):
    """The arrays and options of `Datasets.add_retrieval`."""


class RetrievalDatasets(DatasetCalls):
    @checked(RetrievalDatasetOptions)
    def add_retrieval(self, name: str, **options: Unpack[RetrievalDatasetOptions]) -> Dataset:
        """Store what is relevant to each query, so that calls need only `dataset=name` and their own arrays.

        A data set holds labels or `qrels` and, optionally, cameras, ids, names, the gallery's codes or embeddings, and
        the `protocol` and other rules that calls use unless they give their own. Only an administrator may add one.

        >>> import scorewire, tempfile
        >>> with tempfile.TemporaryDirectory() as folder, scorewire.connect(data_dir=folder) as client:
        ...     added = client.datasets.add_retrieval("pets", query_labels=["cat"], gallery_labels=["dog", "cat"])
        ...     client.retrieval(scores=[[0.9, 0.1]], dataset="pets").map
        0.5
        """
        upload, header = Upload(options), store_pb2.DatasetHeader(kind="retrieval")
        fill_rules(header.retrieval, options)
        header.protocol, header.negative_labels = header.retrieval.protocol, header.retrieval.negative_labels

        def requests() -> Iterator[store_pb2.AddDatasetRequest]:
            yield from upload.parts(store_pb2.AddDatasetRequest, lend=not self._calls.transport.is_remote)
            yield store_pb2.AddDatasetRequest(retrieval_commit=upload.commit())

        return self._add(name, header, options, requests)


def _input(options: RetrievalOptions) -> tuple[Upload, retrieval_pb2.RetrievalOptions]:
    asked = retrieval_pb2.RetrievalOptions()
    fill(asked, options)
    upload = Upload(options)
    asked.notes.extend([*upload.notes, *upload.warnings])
    return upload, asked
