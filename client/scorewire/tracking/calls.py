"""The client's methods for single-target tracking."""

import itertools
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from typing import Any, Unpack

from scorewire import values
from scorewire.calls import Connected
from scorewire.codec.loans import Lender
from scorewire.datasets import Dataset, DatasetCalls, SealingOptions, describe
from scorewire.errors import InputError
from scorewire.options import checked
from scorewire.results import received
from scorewire.tracking import request
from scorewire.tracking.benchmark import Benchmark
from scorewire.tracking.options import BoxFormat, TrackingArguments, TrackingOptions
from scorewire.tracking.result import TrackingResult
from scorewire.tracking.sequences import Boxes, Truth
from scorewire.tracking.stream import REPLAY_BYTES, TrackingStream
from scorewire.transport.base import Control
from scorewire.v1 import evaluation_pb2 as pb
from scorewire.v1 import store_pb2

_UNARY_ROWS = 32  # batches and attributes together, so few that the result fits in one message


class TrackingCalls(Connected):
    @checked(TrackingArguments)
    def tracking(self, **options: Unpack[TrackingArguments]) -> TrackingResult:
        """Score one tracker's boxes (`predicted`), or several trackers' (`trackers`), against the truth.

        Boxes have the shape (frames, 4), as x, y, w, h. Several sequences are a dict by name. The truth is `truth`, or
        a stored `dataset`. Success at t is the share of frames whose overlap is above t, and precision at t the share
        whose centre error is at most t; `protocol` chooses the toolkit whose rules hold. docs/tracking.md has the
        rules, and `TrackingArguments` every option.

        Examples
        --------
        >>> import scorewire
        >>> truth = {"car": [[10, 10, 20, 20], [12, 10, 20, 20]]}
        >>> result = scorewire.connect().tracking(predicted={"car": [[10, 10, 20, 20], [12, 10, 20, 10]]}, truth=truth)
        >>> result.success_auc, result.mean_center_error
        (0.75, 2.5)
        """
        control, is_remote = self._calls.control(options.get("timeout")), self._calls.transport.is_remote
        benchmark, lender = self._benchmark(options), None if is_remote else Lender()
        messages = benchmark.messages(is_remote, options.get("progress"), lender)
        head = list(itertools.islice(messages, 3))
        if head[-1].HasField("commit") and _has_small_result(head[0].options, head[1].frames):
            whole = pb.EvaluateTrackingRequest(options=head[0].options, frames=head[1].frames)
            return received(self._calls.unary("EvaluateTracking", whole, control).result)
        tries = [itertools.chain(head, messages)]
        response = self._calls.upload(
            "StreamTracking", lambda: tries.pop() if tries else benchmark.messages(is_remote), control
        )
        return received(response.result)

    @checked(TrackingArguments)
    def submit_tracking(self, **options: Unpack[TrackingArguments]) -> Future[TrackingResult]:
        """Run `tracking` in the background, on a snapshot of the arrays. Cancelling the future stops the work.

        Examples
        --------
        >>> import scorewire
        >>> future = scorewire.connect().submit_tracking(predicted=[[0, 0, 10, 5]], truth=[[0, 0, 10, 10]])
        >>> future.result().mean_overlap
        0.5
        """
        control = self._calls.control(options.get("timeout"))
        requests = list(self._benchmark(options).messages(self._calls.transport.is_remote, options.get("progress")))
        return self._calls.submit_upload("StreamTracking", requests, control)

    @checked(TrackingOptions)
    def tracking_stream(
        self, *, replay_bytes: int = REPLAY_BYTES, **options: Unpack[TrackingOptions]
    ) -> TrackingStream:
        """Open a stream for frames as they come. `timeout` is for all of it, and by default there is none.

        It survives a server's restart by sending its frames again, as long as they are within `replay_bytes`.

        Examples
        --------
        >>> import scorewire
        >>> with scorewire.connect().tracking_stream() as stream:
        ...     stream.update("car", predicted=[0, 0, 10, 5], truth=[0, 0, 10, 10])
        ...     stream.finish().mean_overlap
        0.5
        """
        control = Control(options.get("timeout"))
        return TrackingStream(self._calls.transport, control, options, self._stored_names(options), replay_bytes)

    def _stored_names(self, options: TrackingOptions) -> list[str] | None:
        name = options.get("dataset")
        return None if name is None else describe(self._calls, name, "tracking").sequences

    def _benchmark(self, options: TrackingArguments) -> Benchmark:
        predicted, truth, trackers = options.get("predicted"), options.get("truth"), options.get("trackers")
        if (predicted is None) == (not trackers):
            raise InputError("give either one tracker's boxes as `predicted`, or several trackers' as `trackers`")
        if (truth is None) == (options.get("dataset") is None):
            raise InputError("give either `truth`, or the name of a stored `dataset`")
        by_tracker: Mapping[str, Any] = trackers or {options.get("name", "tracker"): predicted}
        return Benchmark(by_tracker, truth, self._stored_names(options), options)


class TrackingDatasets(DatasetCalls):
    @checked(SealingOptions)
    def add_tracking(
        self,
        name: str,
        *,
        truth: Boxes | Truth | Mapping[str, Boxes | Truth],
        protocol: str,
        box_format: BoxFormat = "xywh",
        benchmark: str | None = None,
        **sealing: Unpack[SealingOptions],
    ) -> Dataset:
        """Store a benchmark's truth, by sequence, with the protocol that calls use unless they name another.

        `truth`, `box_format` and `benchmark` are as for `Client.tracking`.

        Examples
        --------
        >>> import scorewire, tempfile
        >>> client = scorewire.connect(data_dir=tempfile.mkdtemp())
        >>> client.datasets.add_tracking("cars", truth={"car": [[0, 0, 10, 10]]}, protocol="plain").sequences
        ['car']
        >>> client.tracking(predicted={"car": [[0, 0, 10, 5]]}, dataset="cars").mean_overlap
        0.5
        """
        if not protocol:
            raise InputError("a tracking data set needs a protocol")
        sequences = request.by_sequence("truth", truth, "sequence")

        def requests() -> Iterator[store_pb2.AddDatasetRequest]:
            options: TrackingOptions = {"box_format": box_format, "benchmark": benchmark}
            parts = request.Parts(store_pb2.AddDatasetRequest, options, compact=True)
            for sequence, value in sequences.items():
                yield from parts.sequence(sequence, request.as_truth(value))
            yield from parts.flush()
            yield store_pb2.AddDatasetRequest(tracking_commit=parts.commit())

        header = store_pb2.DatasetHeader(kind="tracking", protocol=values.text("protocol", protocol))
        return self._add(name, header, sealing, requests)


def _has_small_result(options: Any, frames: Any) -> bool:
    grids = options.overlap_thresholds or options.error_thresholds or options.norm_error_thresholds
    if grids or options.per_frame or options.allow_incomplete or options.dataset or options.protocol.lower() == "all":
        return False
    return len(frames.batches) + sum(len(sequence.attributes) for sequence in frames.sequences) <= _UNARY_ROWS
