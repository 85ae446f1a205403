"""A tracking call, from its options and frames to its result."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from scorewire.v1 import tracking_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.tracking import dataset, notes, summary
from scorewire_server.kinds.tracking.limits import MAX_THRESHOLDS
from scorewire_server.kinds.tracking.result import Report
from scorewire_server.kinds.tracking.upload import Upload
from scorewire_server.metrics.tracking import formats
from scorewire_server.metrics.tracking.engine import Engine, Settings
from scorewire_server.metrics.tracking.protocols import PROTOCOLS, Protocol, find_protocol
from scorewire_server.metrics.tracking.run import Run, RunInfo, Scorer
from scorewire_server.metrics.tracking.truth import NO_FLAGS, Truth
from scorewire_server.service import comparison, kinds, resampling
from scorewire_server.service.kinds import Context

_GRIDS = {"overlap_thresholds": "overlap_grid", "error_thresholds": "error_grid", "norm_error_thresholds": "norm_grid"}
_RUN_BYTES = 2000
_BIN_BYTES = 4
_KEPT_FRAME_BYTES = 24
_KEPT_BATCH_BYTES = 200
_FEW = 10


def warm() -> None:
    sequence, boxes = Truth("warm"), np.ones((1, 4))
    sequence.append(boxes, NO_FLAGS)
    Run(RunInfo("", ""), Scorer(PROTOCOLS["plain"]), sequence, False).score(boxes, boxes, NO_FLAGS)


class Evaluation:
    """One engine for each protocol asked for. Under "all", a protocol that refuses the input drops out."""

    def __init__(self, options: pb.TrackingOptions, context: Context) -> None:
        call = context.call
        self._options, self._call, self._dataset, self._is_sealed = options, call, context.dataset, context.is_sealed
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
        settings = Settings(options.per_frame, options.first_run, options.allow_incomplete, context.is_sealed)
        self._engines = [Engine(each, settings) for each in protocols]
        self._running: dict[Engine, Report] = {}
        self._run_bytes = sum(_RUN_BYTES + _BIN_BYTES * 3 * max(map(len, each.thresholds)) for each in protocols)
        stored = dataset.truth(self._dataset, options.sequences, call) if self._dataset else None
        self._upload = Upload(call, self._run_bytes, stored)

    def add(self, frames: pb.Frames) -> None:
        self._upload.describe(frames)
        for message in frames.batches:
            self._call.check()
            batch = self._upload.read_batch(message)
            if self._options.per_frame:
                self._call.reserve((_KEPT_FRAME_BYTES * len(batch.predicted) + _KEPT_BATCH_BYTES) * len(self._engines))
            self._on_each(lambda engine: engine.add(*batch))  # noqa: B023
        for name in frames.finished:
            self._close(name)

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
        if not self._engines[0].evaluations:
            raise InvalidInput("there are no predicted boxes to score")
        for name in self._upload.sequences:
            self._close(name)
        self._check_formats(result)
        self._on_each(lambda engine: engine.check_coverage(self._upload.sequences.values(), self._step))
        if (self._options.HasField("bootstrap") or self._options.compare) and len(self._upload.sequences) < _FEW:
            self._notes.append(f"intervals and p-values resample sequences, and mean little with fewer than {_FEW}")
        for engine, part in self._parts(result):
            Report(engine, self._upload.sequences, self._call).fill_final(part)
            if not self._upload.has_flags:
                notes.say_flags_are_missing(part, engine.protocol, may_warn=not self._is_all)
            summary.add(part, [self._truth_of(runs, engine.protocol) for runs in engine.runs.values()])
            if self._is_all:
                result.summaries.extend(part.summaries)
            self._resample(part)
        self._free()

    def running(self, result: pb.TrackingResult) -> None:
        for engine, part in self._parts(result):
            if engine not in self._running:
                self._running[engine] = Report(engine, self._upload.sequences, self._call)
            self._running[engine].fill_running(part, self._options.running_changes)

    def trim(self, result: pb.TrackingResult) -> None:
        """A recorded result holds nothing more than the caller's."""

    def _free(self) -> None:
        """One by one, since freeing all of a large job at once would keep other threads from the GIL."""
        held: list[dict[Any, Any]] = [by_sequence for engine in self._engines for by_sequence in engine.runs.values()]
        held += self._upload.runs, self._upload.sequences
        for mapping in held:
            while mapping:
                mapping.popitem()

    def _parts(self, result: pb.TrackingResult) -> Iterator[tuple[Engine, pb.TrackingResult]]:
        """Each engine, with the message for its figures."""
        result.protocol, result.benchmark = "all", self._upload.benchmark
        result.notes.extend(self._notes)
        for engine in self._engines:
            yield engine, result.protocols.add(benchmark=result.benchmark) if self._is_all else result

    def _check_formats(self, result: pb.TrackingResult) -> None:
        """The finding depends on the truth, so on a sealed data set it is a warning, which only administrators see."""
        for tracker, by_sequence in self._engines[0].runs.items():
            first_runs = [by_sequence[name][min(by_sequence[name])] for name in sorted(by_sequence)]
            if finding := formats.misreading(first_runs):
                if self._dataset:
                    finding += " (a data set's format is stated when it is added)"
                if not (self._is_sealed or self._options.trust_formats):
                    raise InvalidInput(f"{tracker}: {finding}; if the formats are right, give `trust_formats=True`")
                result.warnings.append(f"{tracker}: {finding}")

    def _truth_of(self, by_sequence: Mapping[str, Mapping[int, Run]], protocol: Protocol) -> summary.ScoredTruth:
        """Where batches bring their own truth, each tracker may have been scored on another."""
        first_runs = (runs[min(runs)].info for runs in by_sequence.values())
        digests = ((self._upload.sequences[info.sequence], self._upload.digest(info)) for info in first_runs)
        return summary.scored_truth(digests, protocol)

    def _resample(self, result: pb.TrackingResult) -> None:
        if self._options.HasField("bootstrap"):
            for tracker in result.trackers:
                ends = self._resampling.interval(summary.terms(tracker, result.definition))
                tracker.interval.CopyFrom(resampling.interval(ends, self._resampling))
        if self._options.compare:
            result.comparison.CopyFrom(
                comparison.in_pairs(kinds.find("tracking"), [result], self._resampling, self._call)
            )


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
