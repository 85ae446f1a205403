"""A tracking call, from its options and frames to its result."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scorewire.v1 import tracking_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.tracking import dataset, summary
from scorewire_server.kinds.tracking import result as tracking_result
from scorewire_server.kinds.tracking.limits import MAX_THRESHOLDS
from scorewire_server.kinds.tracking.upload import Upload
from scorewire_server.metrics.tracking.engine import Engine
from scorewire_server.metrics.tracking.protocols import PROTOCOLS, Protocol, find_protocol
from scorewire_server.service import comparison, kinds, resampling
from scorewire_server.service.kinds import Context

PROTOCOL_NAMES = tuple(PROTOCOLS)

_GRIDS = {"overlap_thresholds": "overlap_grid", "error_thresholds": "error_grid", "norm_error_thresholds": "norm_grid"}
_RUN_BYTES = 1500
_THRESHOLD_BYTES = 64  # a run's count, and its threshold and value in the result and on the wire
_KEPT_FRAME_BYTES = 100
_FEW = 10


def warm() -> None:
    """The engine has no kernel to load."""


class Evaluation:
    """One engine for each protocol asked for. Under "all", a protocol that refuses the input drops out."""

    def __init__(self, options: pb.TrackingOptions, context: Context) -> None:
        resources, call = context.resources, context.call
        self._options, self._call, self._dataset = options, call, context.dataset
        self._notes: list[str] = []
        self._resampling = resampling.settings_of(options.bootstrap, call)
        if options.sequences and not self._dataset:
            raise InvalidInput("`sequences` chooses from a stored data set, and the call names none")
        name = options.protocol or (self._dataset.description["protocol"] if self._dataset else "plain")
        self._is_all = name.lower() == "all"
        if self._is_all and context.is_recorded:
            raise InvalidInput("a recorded result is of one protocol, not of all")
        protocols = list(PROTOCOLS.values()) if self._is_all else [_with_grids(find_protocol(name), options)]
        if self._is_all:
            protocols[0] = _with_grids(protocols[0], options)
        rules = {"first_run": options.first_run, "allow_incomplete": options.allow_incomplete}
        self._engines = [
            Engine(each, resources.count_aside, keep_frames=options.per_frame, **rules) for each in protocols
        ]
        self._run_bytes = sum(_RUN_BYTES + _THRESHOLD_BYTES * each.threshold_count for each in protocols)
        stored = dataset.truth(self._dataset, options.sequences, call) if self._dataset else None
        self._upload = Upload(call, self._run_bytes, stored)
        self._trackers: set[str] = set()

    def add(self, frames: pb.Frames) -> None:
        for sequence in frames.sequences:
            self._upload.add_sequence(sequence)
        for message in frames.batches:
            self._call.check()
            batch = self._upload.read_batch(message)
            self._trackers.add(batch.info.tracker)
            self._reserve_frames(len(batch.predicted))
            self._on_each(lambda engine: engine.add(*batch))  # noqa: B023
        for name in frames.finished:
            self._close(name)

    def _reserve_frames(self, frames: int) -> None:
        if self._options.per_frame:
            self._call.reserve(_KEPT_FRAME_BYTES * (frames + 2) * len(self._engines))

    def _close(self, name: str) -> None:
        self._call.check()
        if sequence := self._upload.finish_sequence(name):
            self._on_each(lambda engine: engine.close(sequence, self._step))
            if not self._options.allow_incomplete:  # which scores a missing result against the truth at the end
                self._upload.release(sequence)

    def _step(self, frames: int) -> None:
        """Account for frames that an engine is about to make up."""
        self._call.check()
        self._call.reserve(self._run_bytes // len(self._engines) + _KEPT_FRAME_BYTES * frames * self._options.per_frame)

    def _on_each(self, action: Callable[[Engine], None]) -> None:
        for engine in list(self._engines):
            try:
                action(engine)
            except InvalidInput as refusal:
                if len(self._engines) == 1:
                    raise
                self._engines.remove(engine)
                self._notes.append(f"{engine.protocol.name} does not apply: {refusal}")

    def finish(self, commit: pb.TrackingCommit | None, result: pb.TrackingResult) -> None:
        self._upload.check_totals(commit)
        if not self._trackers:
            raise InvalidInput("there are no predicted boxes to score")
        for name in self._upload.sequences:
            self._close(name)
        sequences = list(self._upload.sequences.values())
        self._on_each(lambda engine: engine.check_coverage(sequences, self._step))
        self._fill(result, final=True)

    def running(self, result: pb.TrackingResult) -> None:
        self._fill(result, final=False)

    def trim(self, result: pb.TrackingResult) -> None:
        """A recorded result holds nothing more than the caller's."""

    def _fill(self, result: pb.TrackingResult, final: bool) -> None:
        self._on_each(Engine.flush)
        attributes = len({name for sequence in self._upload.sequences.values() for name in sequence.attributes})
        room = self._run_bytes * len(self._trackers) * (attributes + 1)
        self._call.reserve(room)
        result.protocol = "all"
        result.notes.extend(self._notes)
        if (self._options.HasField("bootstrap") or self._options.compare) and len(self._upload.sequences) < _FEW:
            result.notes.append(f"intervals and p-values resample sequences, and mean little with fewer than {_FEW}")
        for engine in self._engines:
            self._call.check()
            part = result.protocols.add() if self._is_all else result
            tracking_result.fill(part, engine, self._upload.sequences, with_frames=final)
            if final:
                summary.add(part, self._dataset.digest if self._dataset else "")
                if self._is_all:
                    result.summaries.extend(part.summaries)
            if final and self._options.HasField("bootstrap"):
                for tracker in part.trackers:
                    ends = self._resampling.interval(summary.terms(tracker, part.definition))
                    tracker.interval.CopyFrom(resampling.interval(ends, self._resampling))
            if final and self._options.compare:
                part.comparison.CopyFrom(
                    comparison.in_pairs(kinds.find("tracking"), [part], self._resampling, self._call)
                )
        self._call.reserve(-room)


def _with_grids(protocol: Protocol, options: pb.TrackingOptions) -> Protocol:
    for option, grid in _GRIDS.items():
        if given := getattr(options, option):
            if protocol.area != "exact":
                raise InvalidInput(f"{option} is for the plain protocol; {protocol.name} has its own thresholds")
            limits.check(option, len(given), MAX_THRESHOLDS)
            thresholds = np.array(given)
            if not (np.isfinite(thresholds).all() and thresholds[0] >= 0 and (thresholds[1:] > thresholds[:-1]).all()):
                raise InvalidInput(f"{option} must be finite, not negative, and rising")
            protocol = replace(protocol, **{grid: thresholds})  # type: ignore[arg-type]
    return protocol
