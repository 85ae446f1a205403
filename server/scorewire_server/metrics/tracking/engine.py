"""All trackers and sequences of a job under one protocol: which runs count, and the rules on length and coverage."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.records import Boxes, Floats, Mask
from scorewire_server.metrics.tracking.run import Run, RunInfo, Scorer
from scorewire_server.metrics.tracking.truth import TIGER1_LEAD, TIGER1_ROWS, Truth

_NAMES_SHOWN = 5
_TOO_LONG = 1.5  # times the truth's length, from which a result is of another video or frame rate, and is not cut
_TIGER1_TRIMMED = TIGER1_ROWS - TIGER1_LEAD

BeforeFilling = Callable[[int], None]
"""Told how many missing frames are about to be made up, and may raise to stop that."""


class Settings(NamedTuple):
    keep_frames: bool = False
    first_run: bool = False
    allow_incomplete: bool = False
    is_sealed: bool = False
    """Every run must cover its whole sequence, and no refusal may depend on the truth's boxes."""


class Engine:
    """The caller keeps each run's batches in order, and closes every sequence before `check_coverage`."""

    def __init__(self, protocol: Protocol, settings: Settings) -> None:
        self.protocol, self._settings = protocol, settings
        self.runs: dict[str, dict[str, dict[int, Run]]] = {}
        """By tracker, sequence and number."""
        self.changed: dict[str, set[str]] = defaultdict(set)
        """By tracker: the sequences whose totals have changed since the caller last emptied this."""
        self.ignored_frames: Counter[str] = Counter()
        """By tracker: those of runs after the first, where only that is scored."""
        self.evaluations: dict[str, str] = {}
        self._scorer = Scorer(protocol)
        self._by_sequence: dict[str, list[Run]] = defaultdict(list)
        self._tiger1_boxes: dict[Run, Boxes] = {}

    def add(
        self,
        info: RunInfo,
        sequence: Truth,
        predicted: Boxes,
        own_truth: tuple[Boxes, Mask] | None,
        seconds: Floats | None,
    ) -> None:
        run = self.runs.get(info.tracker, {}).get(info.sequence, {}).get(info.number)
        if run is None:
            only_first = self._settings.first_run or (info.kind == "TRE" and not self.protocol.takes_robustness_runs)
            self._check_kind(info, only_first)
            if only_first and info.number:
                self.ignored_frames[info.tracker] += len(predicted)
                return
            run = self._open(info, sequence)
        self.changed[info.tracker].add(info.sequence)
        run.received += len(predicted)
        if seconds is not None:
            run.add_seconds(seconds)
        if run in self._tiger1_boxes:
            self._add_to_tiger1(run, sequence, predicted)
        else:
            first = run.start + run.scored
            run.score(predicted, *(own_truth or sequence.frames(first, first + len(predicted))))

    def close(self, sequence: Truth, before_filling: BeforeFilling) -> None:
        """Apply the length rules to a sequence's runs."""
        for run in self._by_sequence.pop(sequence.name, ()):
            if sequence.rows:
                self.changed[run.info.tracker].add(sequence.name)
                self._close(run, sequence, before_filling)

    def check_coverage(self, sequences: Collection[Truth], before_filling: BeforeFilling) -> None:
        """Refuse to average over a subset of the sequences."""
        for tracker in self.evaluations:
            by_sequence = self.runs.setdefault(tracker, {})
            missing = [sequence for sequence in sequences if sequence.name not in by_sequence]
            if missing and not (self._settings.allow_incomplete and all(sequence.rows for sequence in missing)):
                names = ", ".join(sequence.name for sequence in missing[:_NAMES_SHOWN])
                more = f" and {len(missing) - _NAMES_SHOWN} more" if len(missing) > _NAMES_SHOWN else ""
                advice = "choose a subset with `sequences`, or score them as failures with `allow_incomplete=True`"
                if self._settings.is_sealed:
                    advice = "a sealed data set is scored whole"
                raise InvalidInput(f"{tracker} has no result for {names}{more}; {advice}")
            for sequence in missing:
                before_filling(sequence.rows)
                run = self._open(RunInfo(tracker, sequence.name), sequence)
                run.score(np.broadcast_to(0.0, (sequence.rows, 4)), *sequence.frames())
                run.count("sequence_missing", sequence.rows)
        for sequence in sequences:
            if not sequence.rows:
                self._check_same_frames(sequence)
        for tracker, by_sequence in self.runs.items():
            if not any(run.state.totals["frames"][0] for runs in by_sequence.values() for run in runs.values()):
                raise InvalidInput(f"{tracker} has no frame that the {self.protocol.name} protocol scores")

    def _check_same_frames(self, sequence: Truth) -> None:
        """Where batches bring their own truth, only the other trackers can show that one stopped early."""
        name = sequence.name
        lengths = {tracker: max(run.scored for run in runs[name].values()) for tracker, runs in self.runs.items()}
        if not max(lengths.values()):
            raise InvalidInput(f"the sequence {name} is empty")
        distinct = set(lengths.values())
        if len(distinct) > 1 and not (sequence.is_tiger1 and distinct == {TIGER1_ROWS, _TIGER1_TRIMMED}):
            counts = ", ".join(f"{tracker} has {frames}" for tracker, frames in lengths.items())
            raise InvalidInput(f"the trackers differ in their number of frames on {name}: {counts}")

    def _check_kind(self, info: RunInfo, only_first: bool) -> None:
        if info.kind == "SRE" and (only_first or not self.protocol.takes_robustness_runs):
            raise InvalidInput(
                f"{info} is an SRE result, whose runs all start from a shifted box: "
                "only the otb protocol scores it, and not with `first_run=True`"
            )
        kind = "OPE" if only_first else info.kind
        advice = "take the one-pass run of TRE results with `first_run=True`"
        if self._settings.is_sealed and kind != "OPE":
            raise InvalidInput(f"{info} is {kind}, but a sealed data set takes only one-pass results; {advice}")
        if (known := self.evaluations.setdefault(info.tracker, kind)) != kind:
            raise InvalidInput(f"{info} is {kind} but its other results are {known}; score them apart, or {advice}")

    def _open(self, info: RunInfo, sequence: Truth) -> Run:
        sequence.check_fits(self.protocol)
        run = Run(info, self._scorer, sequence, self._settings.keep_frames)
        if sequence.is_tiger1 and sequence.rows in (TIGER1_ROWS, _TIGER1_TRIMMED):
            self._tiger1_boxes[run] = np.zeros((0, 4))
        elif sequence.rows:
            self._check_start(run, sequence, usual_start=0)
        self.runs.setdefault(info.tracker, {}).setdefault(info.sequence, {})[info.number] = run
        self._by_sequence[info.sequence].append(run)
        return run

    def _check_start(self, run: Run, sequence: Truth, usual_start: int) -> None:
        info = run.info
        if run.start >= sequence.rows:
            raise InvalidInput(f"{info} starts {run.start} rows into a truth of {sequence.rows}")
        if run.start not in (0, usual_start) and (info.kind == "OPE" or not info.number):
            if self._settings.is_sealed:
                raise InvalidInput(f"{info} starts {run.start} rows late, but a sealed data set is scored whole")
            run.count("late_start", run.start)

    def _add_to_tiger1(self, run: Run, sequence: Truth, predicted: Boxes) -> None:
        """Only its length tells at which row a run of Tiger1 starts. Until that is known, running scores guess it."""
        held = self._tiger1_boxes[run]
        boxes = self._tiger1_boxes[run] = np.concatenate([held, predicted[: TIGER1_ROWS - len(held)]])
        starts_at_top = sequence.rows == TIGER1_ROWS and np.array_equal(boxes[:1], sequence.frames(0, 1)[0])
        likely = TIGER1_ROWS if starts_at_top and run.received != _TIGER1_TRIMMED else _TIGER1_TRIMMED
        self._align_tiger1(run, sequence, max(run.info.start + (run.info.length or run.received), likely))

    def _align_tiger1(self, run: Run, sequence: Truth, end: int) -> None:
        """Score a run afresh. `end` is its length plus its start, which counts from the truth with its lead."""
        shift = sequence.rows - end if end in (TIGER1_ROWS, _TIGER1_TRIMMED) else 0
        run.restart(max(0, run.info.start + shift))
        run.count("truth_trimmed", max(0, shift))
        boxes = self._tiger1_boxes[run]
        run.score(boxes, *sequence.frames(run.start, run.start + len(boxes)))

    def _close_tiger1(self, run: Run, sequence: Truth) -> None:
        end = run.info.start + run.received
        if (sequence.rows, end) == (_TIGER1_TRIMMED, TIGER1_ROWS) and run.info.start < TIGER1_LEAD:
            raise InvalidInput(  # cutting the end would pair every box with the wrong frame
                f"{run.info} has {run.received} boxes, but the truth has {sequence.rows} "
                "and so lacks its first five rows"
            )
        self._align_tiger1(run, sequence, end)
        self._check_start(run, sequence, usual_start=sequence.rows - _TIGER1_TRIMMED)
        del self._tiger1_boxes[run]

    def _close(self, run: Run, sequence: Truth, before_filling: BeforeFilling) -> None:
        if run in self._tiger1_boxes:
            self._close_tiger1(run, sequence)
        received, wanted = run.received, sequence.rows - run.start
        if received == wanted:
            return
        mismatch = f"{run.info} has {received} boxes, but the truth has {wanted}"
        if received > wanted:
            if run.start + received >= _TOO_LONG * sequence.rows:
                raise InvalidInput(f"{mismatch}; a result so much longer is of another video or frame rate")
            if not self.protocol.cuts_longer:
                raise InvalidInput(f"{mismatch}; the {self.protocol.name} protocol does not cut a longer result")
            run.count("result_cut", received - wanted)
        else:
            truth, absent = sequence.frames(run.start + received)
            has_no_target = np.isnan(truth).any(axis=1) | (truth[:, 2:] <= 0).any(axis=1)
            is_harmless = received and not self._settings.is_sealed and has_no_target.all()
            if not (is_harmless or self._settings.allow_incomplete):
                raise InvalidInput(mismatch)
            run.count("result_padded" if is_harmless else "result_short", len(truth))
            before_filling(len(truth))
            run.score(None, truth, absent)
