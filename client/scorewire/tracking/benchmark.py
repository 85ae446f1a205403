"""Whole trackers against whole truth: which result belongs to which sequence, and the order in which they are sent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from scorewire import values
from scorewire.codec.loans import Lender
from scorewire.errors import InputError
from scorewire.tracking import request as tracking
from scorewire.tracking.options import TrackingOptions, fill
from scorewire.tracking.sequences import Names
from scorewire.v1 import evaluation_pb2 as pb


class Benchmark:
    def __init__(
        self, trackers: Mapping[str, Any], truth: Any, stored_names: Sequence[str] | None, options: TrackingOptions
    ) -> None:
        """There is either `truth`, or the names of a stored data set's sequences."""
        self._options = options
        self._truth = {} if truth is None else tracking.by_sequence("truth", truth, "sequence")
        names = Names(self._truth if stored_names is None else stored_names)
        self._chosen = names.choose(options.get("sequences"))
        if not self._chosen:
            raise InputError("truth is missing or empty")
        self._opening = pb.StreamTrackingRequest()
        fill(self._opening.options, options)
        if stored_names is not None and len(self._chosen) < len(stored_names):
            self._opening.options.sequences.extend(self._chosen)
        self._results = {
            values.text("a tracker's name", tracker): self._match(tracker, results, names)
            for tracker, results in trackers.items()
        }

    def _match(self, tracker: str, results: Any, names: Names) -> dict[str, Any]:
        if not isinstance(results, Mapping) and len(self._chosen) > 1:
            raise InputError(f"the truth has several sequences, so the boxes of {tracker} must be a dict by sequence")
        given = tracking.by_sequence(f"the boxes of {tracker}", results, self._chosen[0])
        spellings: dict[str, str] = {}
        ignored = []
        for name in given:
            if (found := names.find(name)) is None:
                ignored.append(name)
            elif (other := spellings.setdefault(found, name)) != name:
                raise InputError(f"{tracker} has both {other!r} and {name!r}, which are one sequence's name")
        matched = {found: given[name] for found, name in spellings.items()}
        if not matched.keys() & set(self._chosen):
            raise InputError(f"{tracker} has no result for any of the truth's sequences, such as {self._chosen[0]}")
        if ignored:
            note = f"{tracker}: {len(ignored):,} results have no truth and were ignored, such as {ignored[0]}"
            self._opening.options.notes.append(note)
        return matched

    def messages(
        self, compact: bool, progress: Callable[[int, int], None] | None = None, lender: Lender | None = None
    ) -> Iterator[pb.StreamTrackingRequest]:
        """Sequence by sequence, so that the truth travels once and the server need not keep it."""
        yield self._opening
        parts = tracking.Parts(pb.StreamTrackingRequest, self._options, compact, lender)
        for done, name in enumerate(self._chosen, 1):
            if name in self._truth:
                yield from parts.sequence(name, tracking.as_truth(self._truth[name]))
            for tracker, results in self._results.items():
                if name in results:
                    yield from parts.runs(tracker, name, tracking.as_runs(results[name]))
            parts.finish_sequence(name)
            if progress:
                progress(done, len(self._chosen))
        yield from parts.flush()
        yield pb.StreamTrackingRequest(commit=parts.commit())
