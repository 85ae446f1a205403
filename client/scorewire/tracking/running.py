"""A stream's running scores. The server sends only the sequences that changed, and they are joined when asked for."""

from __future__ import annotations

import copy
from collections import defaultdict
from typing import Any, Callable

from scorewire.cached import cached_property
from scorewire.tracking.result import TrackingResult, TrackingScores
from scorewire.v1 import tracking_pb2 as pb
from scorewire.views import Named


class _History:
    """One tracker's sequences, in a log that only grows, so that a snapshot of them costs nothing."""

    def __init__(self) -> None:
        self._log: list[TrackingScores] = []
        self._names: set[str] = set()

    def add(self, changed: Any) -> Callable[[], Named[TrackingScores]]:
        """Returns what gives the sequences as they are now, whatever is added later."""
        if len(self._log) > 2 * len(self._names):
            self._log = list(_latest(self._log))
        self._log += [TrackingScores(copy.deepcopy(each)) for each in changed]  # copies free the rest of the answer
        self._names.update(each.name for each in changed)
        log, length = self._log, len(self._log)
        return lambda: _latest(log[:length])


def _latest(log: list[TrackingScores]) -> Named[TrackingScores]:
    return Named({sequence.name: sequence for sequence in log}.values())


class RunningScores:
    """Makes whole results of one stream's answers."""

    def __init__(self) -> None:
        self._histories: dict[tuple[str, str], _History] = defaultdict(_History)

    def result(self, answer: pb.TrackingResult) -> TrackingResult:
        trackers = [
            _RunningTracker(tracker, self._histories[answer.protocol, tracker.name].add(tracker.sequences))
            for tracker in answer.trackers
        ]
        return _RunningResult(answer, Named(trackers), [self.result(part) for part in answer.protocols])


class _RunningTracker(TrackingScores):
    def __init__(self, answer: pb.TrackingScores, sequences: Callable[[], Named[TrackingScores]]) -> None:
        self._answer, self._sequences = TrackingScores(answer), sequences

    @cached_property
    def message(self) -> Any:
        whole = copy.deepcopy(self._answer.message)
        whole.ClearField("sequences")
        whole.sequences.extend(sequence.message for sequence in self._sequences())
        return whole

    def _field(self, name: str) -> Any:
        return self.__dict__.setdefault(name, self._sequences()) if name == "sequences" else self._answer._field(name)

    def _numbers(self, prefix: str, suffix: str = "") -> dict[str, float]:
        return self._answer._numbers(prefix, suffix)


class _RunningResult(TrackingResult):
    def __init__(
        self, answer: pb.TrackingResult, trackers: Named[TrackingScores], protocols: list[TrackingResult]
    ) -> None:
        self._answer, self.trackers, self.protocols = TrackingResult(answer), trackers, protocols

    @cached_property
    def message(self) -> Any:
        whole = copy.deepcopy(self._answer.message)
        for name in ("trackers", "protocols"):
            whole.ClearField(name)
            getattr(whole, name).extend(each.message for each in getattr(self, name))
        return whole

    def _field(self, name: str) -> Any:
        is_own = name in pb.TrackingResult.DESCRIPTOR.fields_by_name
        return self._answer._field(name) if is_own else super()._field(name)

    def __repr__(self) -> str:
        return repr(self._answer)
