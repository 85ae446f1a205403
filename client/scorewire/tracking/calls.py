"""The client's methods for single-target tracking."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from scorewire import values
from scorewire.calls import Connected
from scorewire.datasets import Dataset, DatasetCalls, SealingOptions, describe
from scorewire.errors import InputError
from scorewire.options import checked
from scorewire.results import received
from scorewire.tracking import request
from scorewire.tracking.benchmark import Benchmark
from scorewire.tracking.options import BoxFormat, TrackingArguments, TrackingOptions, formats
from scorewire.tracking.result import TrackingResult
from scorewire.tracking.stream import REPLAY_BYTES, TrackingStream
from scorewire.transport.base import Control
from scorewire.v1 import evaluation_pb2 as pb
from scorewire.v1 import store_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack

_UNARY_ROWS = 32  # batches and attributes together, so few that the result fits in one message


class TrackingCalls(Connected):
    @checked(TrackingArguments)
    def tracking(self, **options: Unpack[TrackingArguments]) -> TrackingResult:
        """Score one tracker's boxes (`predicted`), or several trackers' (`trackers`, by name), against the truth."""
        control, is_remote = self._calls.control(options.get("timeout")), self._calls.transport.is_remote
        benchmark = self._benchmark(options)
        messages = benchmark.messages(is_remote, options.get("progress"))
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
        """Run `tracking` in the background, on a snapshot of the arrays. Cancelling the future stops the work."""
        control = self._calls.control(options.get("timeout"))
        requests = list(self._benchmark(options).messages(self._calls.transport.is_remote, options.get("progress")))
        return self._calls.submit_upload("StreamTracking", requests, control)

    @checked(TrackingOptions)
    def tracking_stream(
        self, *, replay_bytes: int = REPLAY_BYTES, **options: Unpack[TrackingOptions]
    ) -> TrackingStream:
        """Open a stream for frames as they come. `timeout` is for all of it, and by default there is none.

        It survives a server's restart by sending its frames again, as long as they are within `replay_bytes`.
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
        trackers = trackers or {options.get("name", "tracker"): predicted}
        return Benchmark(trackers, truth, self._stored_names(options), options)


class TrackingDatasets(DatasetCalls):
    @checked(SealingOptions)
    def add_tracking(
        self, name: str, *, truth: Any, protocol: str, box_format: BoxFormat = "xywh", **sealing: Unpack[SealingOptions]
    ) -> Dataset:
        """Store a benchmark's truth, by sequence, with the protocol that calls use unless they name another."""
        if not protocol:
            raise InputError("a tracking data set needs a protocol")
        sequences = request.by_sequence("truth", truth, "sequence")

        def requests() -> Iterator[store_pb2.AddDatasetRequest]:
            parts = request.Parts(store_pb2.AddDatasetRequest, formats({"box_format": box_format}), compact=True)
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
