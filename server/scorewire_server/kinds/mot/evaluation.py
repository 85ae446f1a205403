"""A multi-object call, from its options and frames to its result.

Boxes are held until their sequence is finished, and scored in one go. So no batching can move a figure's last bit.
"""

import hashlib
import json
from dataclasses import dataclass, field

import numpy as np

from scorewire.v1 import mot_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.mot import dataset, runs, summary, suspicions, truth
from scorewire_server.kinds.mot import result as mot_result
from scorewire_server.kinds.mot.limits import MAX_MOT_SEQUENCES
from scorewire_server.kinds.mot.running import RunningScores
from scorewire_server.kinds.mot.runs import Run
from scorewire_server.kinds.mot.truth import Rows, Truth
from scorewire_server.metrics.mot import figures
from scorewire_server.metrics.mot import sequence as scoring
from scorewire_server.metrics.mot.protocols import PROTOCOLS, find_protocol
from scorewire_server.service import checks, kinds, resampling
from scorewire_server.service.kinds import Context

_RUN_BYTES = 3000  # its objects, its sums and its running scores
_RESULT_BYTES = 12_000  # a sequence's scores, as a message and as bytes
_ROWS_AT_ONCE = 2_000_000  # finished sequences wait until they have this many, so that every core has work
_FEW = 10


def warm() -> None:
    one = np.ones(1, np.int8)
    boxes = scoring.Boxes({"boxes": np.ones((1, 4)), "frames": one, "ids": one}, one)
    scoring.fingerprint(boxes.columns)
    scoring.score(boxes, boxes, PROTOCOLS["mot17"], 1, room=1, with_timeline=False, check=lambda: None)


@dataclass
class _Tracker:
    runs: dict[str, Run] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    running: RunningScores = field(default_factory=RunningScores)


class Evaluation:
    def __init__(self, options: pb.MotOptions, context: Context) -> None:
        self._options, self._context, self._call = options, context, context.call
        stored = context.dataset
        self._protocol = find_protocol(options.protocol or (stored.description["protocol"] if stored else ""))
        self._resampling = resampling.settings_of(options.bootstrap, self._call)
        limits.check("sequences", len(options.sequences), MAX_MOT_SEQUENCES)
        self._chosen = {checks.name("a sequence's name", name) for name in options.sequences}
        self._truth: dict[str, Truth] = {}
        if stored:
            self._truth = dataset.truth(stored, self._protocol, self._chosen, self._call)
            self._check_chosen()
        self._trackers: dict[str, _Tracker] = {}
        self._changed: dict[tuple[str, str], Run] = {}
        """The runs whose tallies are out of date."""
        self._runs = self._predicted_rows = self._truth_rows = self._waiting_rows = 0
        self._is_past_limit = False

    def add(self, frames: pb.MotFrames) -> None:
        if frames.sequences and self._context.dataset:
            raise InvalidInput("a call that names a data set takes its truth from there, and sends no sequences")
        for part in frames.sequences:
            self._truth_rows += truth.add_part(self._truth, part, self._protocol, self._call)
        for batch in frames.batches:
            tracker = checks.name("a tracker's name", batch.tracker) or "tracker"
            sequence = self._find(batch.sequence)
            if sequence.is_finished:
                raise InvalidInput(f"{tracker} has a batch for {sequence.name} after that was declared finished")
            self._add_batch(tracker, sequence, batch)
        for name in frames.finished:
            self._finish_sequence(self._find(name))
        if self._waiting_rows >= _ROWS_AT_ONCE:
            self._score([run for run in self._changed.values() if run.truth.is_finished])

    def _find(self, name: str) -> Truth:
        if checks.name("a sequence's name", name) not in self._truth:
            known = mot_result.some(list(self._truth)) or "none so far"
            raise InvalidInput(f"the truth has no sequence {name!r}; it has {known}")
        if self._chosen and name not in self._chosen:
            raise InvalidInput(f"{name} is not one of the chosen `sequences`")
        self._truth[name].complete(self._protocol, self._call)
        return self._truth[name]

    def _check_chosen(self) -> None:
        if unknown := sorted(self._chosen - self._truth.keys()):
            raise InvalidInput(f"`sequences` names {mot_result.some(unknown)}, which the truth does not have")

    def _add_batch(self, tracker: str, sequence: Truth, batch: pb.MotBatch) -> None:
        own = self._trackers.setdefault(tracker, _Tracker()).runs
        if sequence.name not in own:
            self._runs += 1
            limits.check("sequences of all trackers", self._runs, MAX_MOT_SEQUENCES)
            self._call.reserve(_RUN_BYTES)
            own[sequence.name] = Run(tracker, sequence, Rows(self._call), f"{tracker} on {sequence.name}")
        run = self._changed[tracker, sequence.name] = own[sequence.name]
        self._predicted_rows += run.add(batch, self._protocol, self._call)

    def _finish_sequence(self, sequence: Truth) -> None:
        if sequence.is_finished:
            return
        sequence.is_finished = True
        for name, tracker in self._trackers.items():
            if run := tracker.runs.get(sequence.name):
                self._changed[name, sequence.name] = run
                self._waiting_rows += run.rows.count + (sequence.rows.count if sequence.rows else 0)

    def _score(self, changed: list[Run]) -> None:
        try:
            if not self._is_past_limit:
                runs.score(changed, self._protocol, self._options.timeline, self._context)
        except runs.TooManyPairs:
            if not self._context.is_sealed:
                raise
            self._is_past_limit = True  # a refusal would tell of the truth without being counted
        self._waiting_rows = 0
        for run in changed:
            del self._changed[run.tracker, run.truth.name]
            if run.tally:
                self._trackers[run.tracker].running.changed[run.truth.name] = run.tally
            if run.truth.is_finished and not self._options.allow_incomplete:  # which may need the truth at the end
                run.truth.release()

    def running(self, result: pb.MotResult) -> None:
        self._score(list(self._changed.values()))
        for tracker, scores in self._parts(result):
            tracker.running.fill(scores, self._protocol, self._options.running_changes, self._call.check)

    def finish(self, commit: pb.MotCommit | None, result: pb.MotResult) -> None:
        if commit is not None:
            checks.total("predicted rows", commit.predicted_rows, self._predicted_rows)
            checks.total("rows of truth", commit.truth_rows, self._truth_rows)
        if not self._trackers:
            raise InvalidInput("there are no results to score")
        self._check_chosen()
        names = sorted(self._chosen or self._truth)
        for sequence in self._truth.values():
            sequence.complete(self._protocol, self._call)
        self._add_missing(names)
        for name in names:
            self._finish_sequence(self._truth[name])
        self._score(list(self._changed.values()))
        self._call.reserve(_RESULT_BYTES * self._runs)
        for tracker, scores in self._parts(result):
            self._fill_final(tracker, scores)
        self._summarise(result, names)
        if not self._is_past_limit:
            result.notes.extend(mot_result.notes(result.trackers, self._protocol))
            self._warn(result, names)
            self._resample(result, len(names))

    def trim(self, result: pb.MotResult) -> None:
        """A recorded result holds nothing more than the caller's."""

    def _add_missing(self, names: list[str]) -> None:
        for name, tracker in self._trackers.items():
            tracker.missing = [each for each in names if each not in tracker.runs]
            if tracker.missing and not self._options.allow_incomplete:
                advice = "; choose the others with `sequences`, or score them as empty with `allow_incomplete=True`"
                raise InvalidInput(
                    f"{name} has no result for {mot_result.some(tracker.missing)}"
                    + ("" if self._context.is_sealed else advice)
                )
            for each in tracker.missing:
                self._add_batch(name, self._truth[each], pb.MotBatch())

    def _parts(self, result: pb.MotResult) -> list[tuple[_Tracker, pb.MotScores]]:
        """Each tracker that has figures, with the message for them."""
        protocol = self._protocol
        result.protocol, result.definition.text = protocol.name, protocol.text
        result.definition.ranked_by = protocol.ranked_by
        parts = [(tracker, result.trackers.add(name=name)) for name, tracker in self._trackers.items()]
        return [] if self._is_past_limit else parts

    def _fill_final(self, tracker: _Tracker, scores: pb.MotScores) -> None:
        sums = np.zeros(figures.SIZE)
        for sequence, run in sorted(tracker.runs.items()):
            assert run.tally
            self._call.check()
            sums += run.tally.sums
            scores.sequences.append(mot_result.sequence_scores(sequence, run.tally, self._protocol, is_final=True))
        mot_result.fill_pooled(scores, sums, self._protocol, all(each.true_positives for each in scores.sequences))

    def _summarise(self, result: pb.MotResult, names: list[str]) -> None:
        digest, is_whole = truth.digest(self._truth.values()), len(names) == len(self._truth)
        part = f"{len(names):,} sequences" if is_whole else f"{len(names):,} of {len(self._truth):,} sequences"
        for scores, tracker in zip(result.trackers, self._trackers.values(), strict=True):
            scope = ""
            if tracker.missing or not is_whole:
                scope = hashlib.sha256(json.dumps([names, bool(tracker.missing)]).encode()).hexdigest()[:12]
            summary.add(result, scores, digest, scope, part + (", incomplete" if tracker.missing else ""))

    def _warn(self, result: pb.MotResult, names: list[str]) -> None:
        result.warnings.extend(suspicions.of_truth(names, result.trackers[0], self._protocol))
        for scores, tracker in zip(result.trackers, self._trackers.values(), strict=True):
            if odd := [run for _, run in sorted(tracker.runs.items()) if run.mismatch]:
                others = mot_result.some([run.truth.name for run in odd[1:]])
                result.warnings.append(f"{odd[0].where}: {odd[0].mismatch}" + (others and f"; likewise in {others}"))
            result.warnings.extend(suspicions.of_tracker(scores, self._protocol))

    def _resample(self, result: pb.MotResult, sequences: int) -> None:
        if (self._options.HasField("bootstrap") or self._options.compare) and sequences < _FEW:
            result.notes.append(f"intervals and p-values resample sequences, and mean little with fewer than {_FEW}")
        if self._options.HasField("bootstrap"):
            self._call.reserve(1000 * (self._resampling.resamples + sequences))
            for tracker, samples in zip(result.trackers, summary.samples(result), strict=True):
                if samples.terms.any():
                    ends = self._resampling.interval(samples.terms, samples.statistic)
                    tracker.interval.CopyFrom(resampling.interval(ends, self._resampling))
        if self._options.compare:
            from scorewire_server.service.comparison import in_pairs

            result.comparison.CopyFrom(in_pairs(kinds.find("mot"), [result], self._resampling, self._call))
