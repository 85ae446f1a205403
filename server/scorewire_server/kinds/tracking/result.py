"""An engine's figures as a result message."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.v1 import tracking_pb2 as pb
from scorewire_server.kinds.tracking import notes
from scorewire_server.metrics.tracking import summary
from scorewire_server.metrics.tracking.engine import Engine
from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.records import COUNTED_RULES, Floats
from scorewire_server.metrics.tracking.run import Run
from scorewire_server.metrics.tracking.summary import Figures, Sums
from scorewire_server.metrics.tracking.truth import Truth
from scorewire_server.service.call import Call

_LEAST_COVERAGE = 0.5
_NUMBERS_AT_ONCE = 32_768  # few enough to stay in the cache, and to leave the GIL to other threads often
_SCORES_BYTES = 1000
_THRESHOLD_BYTES = 64  # a threshold and its value: in the result, on the wire, and in the pieces that are sent
_FRAME_BYTES = 100  # the same for a frame's three values


class Report:
    """Sums up an engine's runs. One report gives either the final result, or running scores any number of times."""

    def __init__(self, engine: Engine, sequences: Mapping[str, Truth], call: Call) -> None:
        self._engine, self._protocol, self._sequences, self._call = engine, engine.protocol, sequences, call
        self._sums: dict[str, Sums] = defaultdict(lambda: Sums(engine.protocol))
        self._summed: dict[str, dict[str, Floats]] = defaultdict(dict)
        """By tracker and sequence: the row that the running sums hold."""
        self._scores_bytes = _SCORES_BYTES + _THRESHOLD_BYTES * self._protocol.threshold_count
        self._reserved = 0

    def fill_final(self, result: pb.TrackingResult) -> None:
        self._reserve(sum(map(len, self._engine.runs.values())))
        for name, runs in self._engine.runs.items():
            tracker = result.trackers.add(name=name)
            for block, messages, rows in self._blocks(tracker, list(runs)):
                _fill_rows(messages, self._sums[name].add(block, rows), self._protocol)
                for sequence, message in zip(block, messages, strict=True):
                    self._add_frames(message, runs[sequence.name])
        self._fill_trackers(result)

    def fill_running(self, result: pb.TrackingResult, only_changes: bool) -> None:
        listed = {
            name: list(self._engine.changed.pop(name, ()) if only_changes else runs)
            for name, runs in self._engine.runs.items()
        }
        self._reserve(sum(map(len, listed.values())))
        for name, changed in listed.items():
            sums, summed = self._sums[name], self._summed[name]
            for block, messages, rows in self._blocks(result.trackers.add(name=name), changed):
                if again := [sequence for sequence in block if sequence.name in summed]:
                    sums.add(again, np.array([summed[sequence.name] for sequence in again]), sign=-1)
                self._call.reserve((len(block) - len(again)) * (rows[0].nbytes + 200))
                summed.update((sequence.name, row.copy()) for sequence, row in zip(block, rows, strict=True))
                _fill_rows(messages, sums.add(block, rows), self._protocol)
        self._fill_trackers(result)

    def _reserve(self, sequences: int) -> None:
        """Claim the memory of a result, in the place of that of the one before."""
        needed = self._scores_bytes * sequences
        self._call.reserve(needed - self._reserved)
        self._reserved = needed

    def _blocks(self, tracker: pb.TrackingScores, names: list[str]) -> Iterator[tuple[list[Truth], list[Any], Floats]]:
        """Add sequences to a tracker's message. Yields them in blocks, with their messages and `pooled_rows`."""
        runs = self._engine.runs[tracker.name]
        messages = {
            name: tracker.sequences.add(name=name, sequence_count=1, runs=len(runs[name]))
            for name in sorted(names, key=lambda name: self._sequences[name].position)
        }
        # Sorted, so that the order in which sequences arrived cannot reach the last bit of a sum.
        ordered, size = sorted(names), max(1, _NUMBERS_AT_ONCE // self._protocol.threshold_count)
        for start in range(0, len(ordered), size):
            self._call.check()
            block = ordered[start : start + size]
            rows = summary.pooled_rows(self._protocol, [runs[name] for name in block])
            yield [self._sequences[name] for name in block], [messages[name] for name in block], rows

    def _add_frames(self, sequence: pb.TrackingScores, runs: Mapping[int, Run]) -> None:
        for number in sorted(runs):
            if (run := runs[number]).frames:
                self._call.reserve(_FRAME_BYTES * run.scored)
                frames = sequence.per_frame.add(run=number, start=run.start)
                fields = frames.overlap, frames.center_error, frames.norm_center_error
                kept = np.concatenate(run.frames)
                for start in range(0, len(kept), _NUMBERS_AT_ONCE):
                    self._call.check()
                    part = kept[start : start + _NUMBERS_AT_ONCE]
                    for field, values in zip(fields[: max(2, len(self._protocol.grids))], part.T, strict=False):
                        field.extend(values.tolist())

    def _fill_trackers(self, result: pb.TrackingResult) -> None:
        protocol, definition = self._protocol, result.definition
        result.protocol, definition.text, definition.pooled = protocol.name, protocol.text, protocol.pooled
        definition.success_figure, definition.precision_figure, definition.norm_precision_figure = protocol.headlines
        notes.add_of_trackers(result, [self._fill_tracker(tracker) for tracker in result.trackers])

    def _fill_tracker(self, tracker: pb.TrackingScores) -> list[str]:
        """Returns its notes."""
        self._call.check()
        tracker.evaluation = self._engine.evaluations[tracker.name]
        attributes, figures, support = self._sums[tracker.name].combined()
        self._reserve(self._reserved // self._scores_bytes + 2 * (len(attributes) + 1))  # as sums, and as messages
        messages = [tracker, *(tracker.attributes.add(name=attribute) for attribute in attributes)]
        _fill_rows(messages, figures, self._protocol)
        for message, count in zip(messages, support.of("success_auc").tolist(), strict=True):
            message.sequence_count = int(count)
        counts = {rule: figures.totals[rule][0] for rule in COUNTED_RULES}
        for rule, frames in {**counts, "later_run_ignored": self._engine.ignored_frames[tracker.name]}.items():
            if frames:
                tracker.rules.add(rule=rule, frames=int(frames))
        sequences = len(self._engine.runs[tracker.name])
        return list(notes.of_tracker(tracker, self._protocol, sequences, timed=int(support.of("fps")[0])))


def _fill_rows(messages: Sequence[Any], figures: Figures, protocol: Protocol) -> None:
    """Setting hundreds of numbers one by one takes longer than scoring a sequence, so they are merged as bytes."""
    layout = tuple((name, columns.stop - columns.start) for name, columns in figures.columns.items())
    template, offsets = _template(protocol, layout)
    serialised = np.tile(template, (len(messages), 1))
    for offset, columns in zip(offsets, figures.columns.values(), strict=True):
        values = figures.values[:, columns]
        serialised[:, offset : offset + 8 * values.shape[1]].view("<f8")[:] = values
    for message, row, frames in zip(messages, serialised, figures.totals["frames"].tolist(), strict=True):
        message.MergeFromString(row.tobytes())
        message.frames = int(frames)
    for name in figures.columns:
        for row in np.isnan(figures.of(name)).nonzero()[0].tolist():
            messages[row].ClearField(name)
    for row in (figures.of("error_coverage") < _LEAST_COVERAGE).nonzero()[0].tolist():
        messages[row].error_is_sparse = True


@lru_cache(maxsize=16)
def _template(protocol: Protocol, layout: tuple[tuple[str, int], ...]) -> tuple[NDArray[np.uint8], list[int]]:
    """Serialised scores that have these figures and curves, and the offset of each one's values."""
    marks = [-np.pi * place for place in range(1, len(layout) + 1)]  # no threshold is negative
    scores, grids = pb.TrackingScores(), iter(protocol.grids)
    for (name, width), mark in zip(layout, marks, strict=True):
        if name.endswith("_curve"):
            getattr(scores, name).MergeFrom(pb.Curve(threshold=next(grids).tolist(), value=[mark] * width))
        else:
            setattr(scores, name, mark)
    data = scores.SerializeToString()
    return np.frombuffer(data, np.uint8), [data.index(np.array(mark, "<f8").tobytes()) for mark in marks]
