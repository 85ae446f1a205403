"""What a server keeps: `client.datasets`, `client.runs` and `client.tokens`."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from typing import Any

from scorewire.calls import Calls
from scorewire.codec.enums import number_of
from scorewire.errors import InputError
from scorewire.requests import retrieval, tracking, values
from scorewire.requests.benchmark import Names
from scorewire.requests.options import BoxFormat, RetrievalOptions, TrackingOptions, request_id
from scorewire.results import View, view
from scorewire.v1 import retrieval_pb2, tokens_pb2
from scorewire.v1 import store_pb2 as pb


class Datasets:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def add_retrieval(
        self, name: str, *, query_labels: Any, gallery_labels: Any, gallery_codes: Any = None, **options: Any
    ) -> View:
        """Store labels and, optionally, gallery codes. The options are negative_labels, threshold, packed and bits."""
        if unknown := options.keys() - {"negative_labels", "threshold", "packed", "bits"}:
            raise TypeError(f"a data set has no option {unknown.pop()!r}")
        chosen = RetrievalOptions(**options)
        given = {"query_labels": query_labels, "gallery_labels": gallery_labels, "gallery_codes": gallery_codes}
        upload = retrieval.Upload(given, chosen)
        header = self._header(name)
        header.negative_labels = number_of(retrieval_pb2.NegativeLabels, chosen.negative_labels, "negative_labels")

        def requests() -> Iterator[pb.AddDatasetRequest]:
            yield pb.AddDatasetRequest(header=header)
            yield from upload.parts(pb.AddDatasetRequest)
            yield pb.AddDatasetRequest(retrieval_commit=upload.commit())

        return View(self._calls.upload("AddDataset", requests, self._calls.control()).dataset)

    def add_tracking(self, name: str, *, truth: Any, protocol: str, box_format: BoxFormat = "xywh") -> View:
        """Store a benchmark's truth, by sequence, with the protocol that calls use unless they name another."""
        header = self._header(name)
        header.protocol = values.text("protocol", protocol)
        if not protocol:
            raise InputError("a tracking data set needs a protocol")
        sequences = tracking.by_sequence("truth", truth, "sequence")
        Names(sequences, "the truth")

        def requests() -> Iterator[pb.AddDatasetRequest]:
            yield pb.AddDatasetRequest(header=header)
            parts = tracking.Parts(pb.AddDatasetRequest, TrackingOptions(box_format=box_format).formats(), compact=True)
            for sequence, value in sequences.items():
                yield from parts.sequence(sequence, tracking.as_truth(value))
            yield from parts.flush()
            yield pb.AddDatasetRequest(tracking_commit=parts.commit())

        return View(self._calls.upload("AddDataset", requests, self._calls.control()).dataset)

    def get(self, name: str) -> View:
        request = pb.GetDatasetRequest(name=values.text("dataset", name))
        return View(self._calls.unary("GetDataset", request, large=True).dataset)

    def list(self) -> builtins.list[View]:
        return View(self._calls.unary("ListDatasets", pb.ListDatasetsRequest(), large=True)).datasets

    def remove(self, name: str) -> None:
        """Its runs stay readable."""
        self._calls.unary(
            "RemoveDataset", pb.RemoveDatasetRequest(name=values.text("name", name), request_id=request_id())
        )

    def _header(self, name: str) -> pb.DatasetHeader:
        return pb.DatasetHeader(name=values.text("a data set's name", name), request_id=request_id())


class RunDetails(View):
    """`run` with all its steps, and one `step` with its `result`."""

    @property
    def result(self) -> Any:
        return view(getattr(self.message, self.message.WhichOneof("result")))


class Runs:
    """A run is named "name" or "author/name"."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def list(self, dataset: str | None = None) -> builtins.list[View]:
        """Each run with its last step."""
        request = pb.ListRunsRequest(dataset=values.text("dataset", dataset or ""))
        return View(self._calls.unary("ListRuns", request, large=True)).runs

    def get(self, run: str, step: int | None = None) -> RunDetails:
        """The run, with the result of one step: by default the last."""
        request = pb.GetRunRequest(
            run=values.text("run", run), step=None if step is None else values.whole("step", step)
        )
        return RunDetails(self._calls.unary("GetRun", request, large=True))

    def remove(self, run: str) -> None:
        self._calls.unary("RemoveRun", pb.RemoveRunRequest(run=values.text("run", run), request_id=request_id()))

    def leaderboard(self, dataset: str) -> View:
        """Its `rankings` each hold runs that can be compared, best first."""
        request = pb.GetLeaderboardRequest(dataset=values.text("dataset", dataset))
        return View(self._calls.unary("GetLeaderboard", request, large=True))


class Tokens:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def add(self, name: str, role: str = "member") -> str:
        """Returns the secret, which is never shown again."""
        request = tokens_pb2.AddTokenRequest(
            name=values.text("name", name), role=number_of(tokens_pb2.Role, role, "role")
        )
        return str(self._calls.once("AddToken", request).secret)

    def list(self) -> builtins.list[View]:
        return View(self._calls.unary("ListTokens", tokens_pb2.ListTokensRequest())).tokens

    def revoke(self, name: str) -> None:
        self._calls.once("RevokeToken", tokens_pb2.RevokeTokenRequest(name=values.text("name", name)))
