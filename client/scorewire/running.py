"""A stream's running scores. The server sends only the sequences that changed, and they are joined when asked for."""

import copy
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from scorewire.views import Named, View, view


class _History:
    """One tracker's sequences, in a log that only grows, so that a snapshot of them costs nothing."""

    def __init__(self) -> None:
        self._log: list[Any] = []
        self._names: set[str] = set()

    def add(self, changed: Any, by_name: bool) -> Callable[[], Named[Any]]:
        """Returns what gives the sequences as they are now, whatever is added later."""
        if len(self._log) > 2 * len(self._names):
            self._log = list(_latest(self._log, by_name))
        self._log += [view(copy.deepcopy(each)) for each in changed]  # copies free the rest of the answer
        self._names.update(each.name for each in changed)
        log, length = self._log, len(self._log)
        return lambda: _latest(log[:length], by_name)


def _latest(log: list[Any], by_name: bool) -> Named[Any]:
    latest = {sequence.name: sequence for sequence in log}
    return Named(latest[name] for name in (sorted(latest) if by_name else latest))


class RunningScores:
    """Makes whole results of one stream's answers. Sequences are listed as they came, or else `by_name`."""

    def __init__(self, by_name: bool) -> None:
        self._by_name = by_name
        self._histories: dict[tuple[str, str], _History] = defaultdict(_History)

    def result(self, answer: Any) -> Any:
        trackers = Named(
            _joined(_Tracker, each, self._histories[answer.protocol, each.name].add(each.sequences, self._by_name))
            for each in answer.trackers
        )
        lists: dict[str, list[Any]] = {"trackers": trackers}
        if hasattr(answer, "protocols"):
            lists["protocols"] = [self.result(part) for part in answer.protocols]
        return _joined(_Result, answer, lists)


def _joined(mixin: type, message: Any, rest: Any) -> Any:
    """An instance of the message's usual class, which takes what the message lacks from `rest`."""
    answer = view(message)
    usual: type = type(answer)
    return _subclass(mixin, usual)(answer, rest)


@cache
def _subclass(mixin: type, usual: type) -> type:
    return type(f"Running{usual.__name__}", (mixin, usual), {})


class _Tracker(View):
    def __init__(self, answer: View, sequences: Callable[[], Named[Any]]) -> None:
        self._answer, self._sequences = answer, sequences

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


class _Result(View):
    def __init__(self, answer: View, lists: dict[str, list[Any]]) -> None:
        self._answer, self._lists = answer, lists
        self.__dict__.update(lists)

    @cached_property
    def message(self) -> Any:
        whole = copy.deepcopy(self._answer.message)
        for name, parts in self._lists.items():
            whole.ClearField(name)
            getattr(whole, name).extend(each.message for each in parts)
        return whole

    def _field(self, name: str) -> Any:
        is_own = name in self._answer.message.DESCRIPTOR.fields_by_name
        return self._answer._field(name) if is_own else super()._field(name)

    def __repr__(self) -> str:
        return repr(self._answer)
