"""All trackers and sequences of a job under one protocol: which runs count, and the rules on length and coverage."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.tracking import geometry
from scorewire_server.metrics.tracking.frames import Aside, FrameQueue
from scorewire_server.metrics.tracking.geometry import Floats, Mask
from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.run import FRAMES, Boxes, Run, RunInfo
from scorewire_server.metrics.tracking.truth import Truth

# OTB's Tiger1 has five rows of truth before the frame on which trackers start.
_TIGER1_ROWS, _TIGER1_LEAD = 354, 5
_NAMES_SHOWN = 5

BeforeFilling = Callable[[int], None]
"""Told how many missing frames are about to be made up, and may raise to stop that."""


class Engine:
    """The caller keeps each run's batches in order, and closes every sequence before `check_coverage`."""

    def __init__(
        self,
        protocol: Protocol,
        aside: Aside,
        *,
        keep_frames: bool = False,
        first_run: bool = False,
        allow_incomplete: bool = False,
    ) -> None:
        self.protocol = protocol
        self.runs: dict[str, dict[str, dict[int, Run]]] = {}
        """By tracker, sequence and number."""
        self.rules: dict[str, Counter[str]] = defaultdict(Counter)
        """By tracker: the frames that each rule touched."""
        self.evaluations: dict[str, str] = {}
        self._keep_frames, self._first_run, self._allow_incomplete = keep_frames, first_run, allow_incomplete
        self._queue = FrameQueue(protocol, aside)
        self._by_sequence: dict[str, list[Run]] = defaultdict(list)

    def add(
        self,
        info: RunInfo,
        sequence: Truth,
        predicted: Boxes,
        own_truth: tuple[Boxes, Mask | None] | None,
        seconds: Floats | None,
    ) -> None:
        only_first = self._first_run or (info.kind == "TRE" and not self.protocol.takes_robustness_runs)
        run = self.runs.get(info.tracker, {}).get(info.sequence, {}).get(info.number)
        if run is None:
            self._check_kind(info, only_first)
            if only_first and info.number:
                self.rules[info.tracker]["later_run_ignored"] += len(predicted)
                return
            run = self._open(info, sequence)
        run.received += len(predicted)
        if seconds is not None:
            run.add_seconds(seconds)
        first = run.info.start + run.scored
        truth, absent = own_truth or sequence.frames(first, first + len(predicted))
        self._queue.add(run, predicted, truth, absent)

    def flush(self) -> None:
        """Score the frames that are queued. Totals are up to date only after this."""
        self._queue.flush()

    def close(self, sequence: Truth, before_filling: BeforeFilling) -> None:
        """Apply the length rules to a sequence's runs."""
        for run in self._by_sequence.pop(sequence.name, ()):
            if sequence.rows:
                self._close(run, sequence, before_filling)

    def check_coverage(self, sequences: list[Truth], before_filling: BeforeFilling) -> None:
        """Refuse to average over a subset of the sequences."""
        for tracker in self.rules:
            by_sequence = self.runs.setdefault(tracker, {})
            missing = [sequence for sequence in sequences if sequence.name not in by_sequence]
            if missing and not (self._allow_incomplete and all(sequence.rows for sequence in missing)):
                names = ", ".join(sequence.name for sequence in missing[:_NAMES_SHOWN])
                more = f" and {len(missing) - _NAMES_SHOWN} more" if len(missing) > _NAMES_SHOWN else ""
                raise InvalidInput(
                    f"{tracker} has no result for {names}{more}; choose a subset with `sequences`, "
                    "or score what is missing as failure with `allow_incomplete=True`"
                )
            for sequence in missing:
                before_filling(sequence.rows)
                run = self._open(RunInfo(tracker, sequence.name), sequence)
                self._queue.add(run, np.broadcast_to(0.0, (sequence.rows, 4)), *sequence.frames())
                self.rules[tracker]["sequence_missing"] += sequence.rows
        self.flush()
        for sequence in sequences:
            if not sequence.rows:
                self._check_same_frames(sequence.name)
        for tracker, by_sequence in self.runs.items():
            if not any(run.totals[FRAMES] for runs in by_sequence.values() for run in runs.values()):
                raise InvalidInput(f"{tracker} has no frame that the {self.protocol.name} protocol scores")

    def _check_same_frames(self, sequence: str) -> None:
        """Where batches bring their own truth, only the other trackers can show that one stopped early."""
        lengths = {tracker: max(run.scored for run in runs[sequence].values()) for tracker, runs in self.runs.items()}
        if not max(lengths.values()):
            raise InvalidInput(f"the sequence {sequence} is empty")
        if len(set(lengths.values())) > 1:
            counts = ", ".join(f"{tracker} has {frames}" for tracker, frames in lengths.items())
            raise InvalidInput(f"the trackers differ in their number of frames on {sequence}: {counts}")

    def _check_kind(self, info: RunInfo, only_first: bool) -> None:
        if info.kind == "SRE" and (only_first or not self.protocol.takes_robustness_runs):
            raise InvalidInput(
                f"{info} is an SRE result, whose runs all start from a shifted box: "
                "only the otb protocol scores it, and not with `first_run=True`"
            )
        kind = "OPE" if only_first else info.kind
        known = self.evaluations.setdefault(info.tracker, kind)
        if known != kind:
            raise InvalidInput(
                f"{info} is {kind} but its other results are {known}; score them apart, "
                "or take the one-pass run of TRE results with `first_run=True`"
            )

    def _open(self, info: RunInfo, sequence: Truth) -> Run:
        sequence.check_fits(self.protocol)
        if sequence.rows and (start := self._start(info, sequence)) != info.start:
            info = info._replace(start=start)
        run = Run(info, self.protocol, sequence.image_size, self.rules[info.tracker], self._keep_frames)
        self.runs.setdefault(info.tracker, {}).setdefault(info.sequence, {})[info.number] = run
        self._by_sequence[info.sequence].append(run)
        return run

    def _start(self, info: RunInfo, sequence: Truth) -> int:
        """The row of held truth that belongs to the run's first box."""
        if sequence.name.casefold() == "tiger1" and info.length is not None:
            lengths, trimmed = (sequence.rows, info.start + info.length), _TIGER1_ROWS - _TIGER1_LEAD
            if lengths == (_TIGER1_ROWS, trimmed):
                self.rules[info.tracker]["truth_trimmed"] += _TIGER1_LEAD
                return info.start + _TIGER1_LEAD
            if lengths == (trimmed, _TIGER1_ROWS):
                if info.start < _TIGER1_LEAD:  # cutting the end would pair every box with the wrong frame
                    raise InvalidInput(
                        f"{info} has {info.length} boxes, but the truth has {trimmed} and so lacks its first five rows"
                    )
                return info.start - _TIGER1_LEAD
        if info.start >= sequence.rows:
            raise InvalidInput(f"{info} starts {info.start} rows into a truth of {sequence.rows}")
        is_tiger1_lead = sequence.name.casefold() == "tiger1" and info.start == _TIGER1_LEAD
        if info.start and not is_tiger1_lead and (info.kind == "OPE" or not info.number):
            self.rules[info.tracker]["late_start"] += info.start
        return info.start

    def _close(self, run: Run, sequence: Truth, before_filling: BeforeFilling) -> None:
        received, wanted = run.received, sequence.rows - run.info.start
        rules = self.rules[run.info.tracker]
        if received == wanted:
            return
        mismatch = f"{run.info} has {received} boxes, but the truth has {wanted}"
        if received > wanted:
            if not self.protocol.cuts_longer:
                raise InvalidInput(f"{mismatch}; the {self.protocol.name} protocol does not cut a longer result")
            rules["result_cut"] += received - wanted
        else:
            truth, absent = sequence.frames(run.info.start + received)
            harmless = received and geometry.has_nan_or_is_empty(truth.T).all()
            if not (harmless or self._allow_incomplete):
                raise InvalidInput(mismatch)
            rules["result_padded" if harmless else "result_short"] += len(truth)
            before_filling(len(truth))
            self._queue.add(run, None, truth, absent)
