"""The library's entry point. Embedded and remote clients send the same messages to the same service."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from scorewire import stored
from scorewire.calls import Calls
from scorewire.codec.chunks import PART_BYTES
from scorewire.errors import InputError
from scorewire.requests import reports, retrieval, values
from scorewire.requests.benchmark import Benchmark
from scorewire.requests.options import Resampling, RetrievalOptions, TrackingOptions
from scorewire.results import Image, RetrievalResult, TrackingResult, View, view
from scorewire.stream import REPLAY_BYTES, TrackingStream
from scorewire.transport.base import Control, Progress, Transport
from scorewire.v1 import evaluation_pb2 as pb

_UNARY_ROWS = 32  # batches and attributes together, so few that the result fits in one message


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    ca: str | os.PathLike[str] | None = None,
    plaintext: bool = False,
    timeout: float | None = None,
    retry_seconds: float | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    threads: int | None = None,
) -> Client:
    """A client of the server at "HOST:PORT" (or in SCOREWIRE_SERVER), or else of the service embedded in this process.

    `token` and `ca`, a certificate to trust, default to SCOREWIRE_TOKEN and SCOREWIRE_CA. Beyond loopback a client
    uses TLS unless `plaintext` says not to. `timeout` is each call's default, in seconds. While a server is
    unreachable, calls are retried for `retry_seconds`: by default 120 if it has answered this process, and 5 if not.
    `data_dir` (or SCOREWIRE_DATA_DIR) and `threads` are for the embedded service.
    """
    if address and data_dir:
        raise InputError("a data folder is for the embedded service; a server has its own")
    setting = os.environ.get
    address = address or (None if data_dir else setting("SCOREWIRE_SERVER"))
    transport: Transport
    if address:
        from scorewire.transport.remote import Endpoint, Remote

        token = setting("SCOREWIRE_TOKEN") if token is None else token
        trusted = os.fspath(ca) if ca else setting("SCOREWIRE_CA")
        transport = Remote(Endpoint(address, token, trusted, plaintext, retry_seconds))
    else:
        from scorewire.transport.embedded import Embedded

        folder = data_dir or setting("SCOREWIRE_DATA_DIR")
        threads = None if threads is None else values.whole("threads", threads, 1, 4096)
        transport = Embedded(Path(folder).expanduser().absolute() if folder else None, threads)
    return Client(Calls(transport, timeout))


class Client:
    """Safe to share between threads, and to use after a fork."""

    def __init__(self, calls: Calls) -> None:
        self._calls, self._is_remote = calls, calls.transport.is_remote
        self.datasets, self.runs, self.tokens = stored.Datasets(calls), stored.Runs(calls), stored.Tokens(calls)

    def retrieval(
        self,
        *,
        query_codes: Any,
        gallery_codes: Any = None,
        query_labels: Any = None,
        gallery_labels: Any = None,
        query_ids: Any = None,
        gallery_ids: Any = None,
        timeout: float | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> RetrievalResult:
        """Rank the gallery by Hamming distance for each query, and score the rankings.

        Codes are items x bits; labels are items x classes, or one class an item. `options` are the fields of
        `RetrievalOptions`, such as top_k=5000, curves=False or ties="expected". `progress` gets (done, total).
        """
        arrays = (query_codes, gallery_codes, query_labels, gallery_labels, query_ids, gallery_ids)
        upload, opening = _retrieval_input(dict(zip(retrieval.NAMES, arrays)), options)
        control, asked = self._calls.control(timeout, progress), opening.options
        if upload.bytes > PART_BYTES or progress or asked.per_query or asked.all_ranks or len(asked.ranks) > 10_000:
            requests = _retrieval_stream(upload, opening)
            return RetrievalResult(self._calls.upload("StreamRetrieval", lambda: requests, control).result)
        request = pb.EvaluateRetrievalRequest(options=asked)
        upload.fill(request.arrays)
        return RetrievalResult(self._calls.unary("EvaluateRetrieval", request, control).result)

    def submit_retrieval(
        self, *, timeout: float | None = None, progress: Progress | None = None, **arguments: Any
    ) -> Future[RetrievalResult]:
        """`retrieval` in the background, on a snapshot of the arrays. Cancelling the future stops the work."""
        arrays = {name: arguments.pop(name, None) for name in retrieval.NAMES}
        requests = _retrieval_stream(*_retrieval_input(arrays, arguments))
        return self._submit("StreamRetrieval", requests, self._calls.control(timeout, progress))

    def tracking(
        self,
        *,
        predicted: Any = None,
        truth: Any = None,
        trackers: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> TrackingResult:
        """Score one tracker's boxes (`predicted`), or several trackers' (`trackers`, by name), against the truth.

        Boxes are frames x 4, or dicts of those by sequence; `Truth` and `Run` carry more than boxes. `options` are
        the fields of `TrackingOptions`, such as protocol="otb".
        """
        control = self._calls.control(timeout)
        benchmark = self._benchmark(predicted, truth, trackers, options)
        messages = benchmark.messages(self._is_remote, progress)
        head = list(itertools.islice(messages, 3))
        if head[-1].HasField("commit") and _has_small_result(head[0].options, head[1].frames):
            request = pb.EvaluateTrackingRequest(options=head[0].options, frames=head[1].frames)
            return TrackingResult(self._calls.unary("EvaluateTracking", request, control).result)
        tries = [itertools.chain(head, messages)]
        response = self._calls.upload(
            "StreamTracking", lambda: tries.pop() if tries else benchmark.messages(self._is_remote), control
        )
        return TrackingResult(response.result)

    def submit_tracking(
        self,
        *,
        predicted: Any = None,
        truth: Any = None,
        trackers: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        **options: Any,
    ) -> Future[TrackingResult]:
        """`tracking` in the background, on a snapshot of the arrays. Cancelling the future stops the work."""
        control = self._calls.control(timeout)
        requests = list(self._benchmark(predicted, truth, trackers, options).messages(self._is_remote))
        return self._submit("StreamTracking", requests, control)

    def tracking_stream(
        self, *, timeout: float | None = None, replay_bytes: int = REPLAY_BYTES, **options: Any
    ) -> TrackingStream:
        """Open a stream for frames as they come. `timeout` is for all of it, and by default there is none.

        It survives a server's restart by sending its frames again, as long as they are within `replay_bytes`.
        """
        chosen = TrackingOptions(**options)
        return TrackingStream(self._calls.transport, Control(timeout), chosen, self._stored_names(chosen), replay_bytes)

    def compare(self, results: Any, **resampling: Any) -> View:
        """Compare results in pairs: retrieval results scored with per_query=True, or tracking results.

        `results` is a list, or a dict by name. `resampling` may set resamples, seed and confidence.
        """
        request = pb.CompareRequest(bootstrap=Resampling(**resampling).bootstrap_message())
        reports.add_results(request, results)
        return View(self._calls.unary("Compare", request, large=True).comparison)

    def plot(
        self,
        results: Any,
        folder: str | os.PathLike[str] | None = None,
        *,
        kinds: Sequence[str] | str | None = None,
        format: str = "png",
        sequence: str | None = None,
        size: tuple[float, float] | None = None,
        dpi: int | None = None,
        styles: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> list[Image]:
        """Draw one result or run, a list of them, or a dict of them by name, and save the plots if given a folder.

        `size` is in inches. `styles` gives a name its "color", "dash" and "width".
        """
        request = reports.plot_request(results, kinds, format, sequence, size, dpi, styles)
        images = [Image(image) for image in self._calls.unary("Plot", request, large=True).images]
        for image in images if folder is not None else ():
            image.save(folder)  # type: ignore[arg-type]
        return images

    def info(self) -> View:
        """The service's version, limits and protocols."""
        return View(self._calls.unary("GetInfo", pb.GetInfoRequest()))

    def close(self) -> None:
        """Waits for submitted calls."""
        self._calls.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(self, method: str, requests: list[Any], control: Control) -> Future[Any]:
        def work() -> Any:
            return view(self._calls.upload(method, lambda: requests, control).result)

        return self._calls.submit(work, control, records=requests[0].options.record.run)

    def _stored_names(self, options: TrackingOptions) -> list[str] | None:
        if options.dataset is None:
            return None
        dataset = self.datasets.get(options.dataset)
        if dataset.kind != "tracking":
            raise InputError(f"the data set {dataset.name!r} is for {dataset.kind}, not tracking")
        return dataset.sequences

    def _benchmark(self, predicted: Any, truth: Any, trackers: Any, options: dict[str, Any]) -> Benchmark:
        chosen = TrackingOptions(**options)
        if (predicted is None) == (not trackers):
            raise InputError("give either one tracker's boxes as `predicted`, or several trackers' as `trackers`")
        if (truth is None) == (chosen.dataset is None):
            raise InputError("give either `truth`, or the name of a stored `dataset`")
        return Benchmark(trackers or {chosen.name: predicted}, truth, self._stored_names(chosen), chosen)


def _retrieval_input(
    arrays: dict[str, Any], options: dict[str, Any]
) -> tuple[retrieval.Upload, pb.StreamRetrievalRequest]:
    chosen, opening = RetrievalOptions(**options), pb.StreamRetrievalRequest()
    chosen.fill(opening.options)
    upload = retrieval.Upload(arrays, chosen)
    opening.options.notes.extend(upload.notes)
    return upload, opening


def _retrieval_stream(upload: retrieval.Upload, opening: pb.StreamRetrievalRequest) -> list[pb.StreamRetrievalRequest]:
    return [opening, *upload.parts(pb.StreamRetrievalRequest), pb.StreamRetrievalRequest(commit=upload.commit())]


def _has_small_result(options: Any, frames: Any) -> bool:
    grids = options.overlap_thresholds or options.error_thresholds or options.norm_error_thresholds
    if grids or options.per_frame or options.allow_incomplete or options.dataset or options.protocol.lower() == "all":
        return False
    return len(frames.batches) + sum(len(sequence.attributes) for sequence in frames.sequences) <= _UNARY_ROWS
