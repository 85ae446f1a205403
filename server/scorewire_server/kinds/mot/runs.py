"""One tracker's results for one sequence, and their scoring on the server's cores."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from scorewire.codec import tracks
from scorewire.v1 import mot_pb2 as pb
from scorewire_server.errors import InvalidInput, LimitExceeded
from scorewire_server.executors.work import Work
from scorewire_server.kinds.mot import limits, suspicions, truth
from scorewire_server.kinds.mot.truth import Rows, Truth
from scorewire_server.metrics.mot import sequence as scoring
from scorewire_server.metrics.mot.protocols import Protocol, check_results, result_roles
from scorewire_server.service.call import Call
from scorewire_server.service.kinds import Context

_PAIRS_PER_ROW = 3  # of truth and results together, which is enough for a crowd
_SHORT_CELLS = 500_000_000  # about a second's work; a longer job stays where it can be cancelled
_SHORT_SECONDS = 1  # of a thread; a job that looked short and is not starts again there
_LISTED_ROW_BYTES = 200  # a switch or a span as arrays, as Python's numbers and in the message


class TooManyPairs(LimitExceeded):
    """The one refusal that depends on how the results lie on the truth."""


class _TooLong(Exception):
    pass


@dataclass
class Run:
    tracker: str
    truth: Truth
    rows: Rows
    where: str
    reached: int = -1
    """The last frame that the tracker has been through."""
    busiest: int = 0
    tally: scoring.Tally | None = None
    mismatch: str = ""
    """Set once it is finished, if its frames do not look like the truth's."""

    def add(self, message: pb.MotBatch, protocol: Protocol, call: Call) -> int:
        """Returns the number of its rows."""
        if message.origin:
            self.where = truth.located(f"{self.tracker} on {self.truth.name}", message.origin)
        call.check()
        columns = tracks.read(self.where, message.rows, as_corners=protocol.is_kitti)
        call.reserve(truth.WORKING_ROW_BYTES * len(columns["ids"]))
        columns = tracks.by_frame(columns)
        check_results(protocol, columns, self.where)
        truth.refuse_faults(columns, protocol, self.truth.length, self.where)
        if len(frames := columns["frames"]):
            if int(frames[0]) <= self.reached:
                raise InvalidInput(
                    f"{self.where}: frame {frames[0]} comes after frame {self.reached}; frames must be whole and rise"
                )
            self.reached = int(frames[-1])
        if message.HasField("last_frame"):
            if fault := tracks.frame_fault(message.last_frame, protocol.first_frame, self.truth.length):
                raise InvalidInput(f"{self.where}: {fault}")
            self.reached = max(self.reached, message.last_frame)
        self.busiest = max(self.busiest, truth.check_crowding(columns, self.where))
        self.rows.add(columns, self.where)
        call.reserve(-truth.WORKING_ROW_BYTES * len(frames))
        return len(frames)


class _Job(NamedTuple):
    truth: scoring.Boxes
    results: scoring.Boxes
    length: int
    room: int
    with_timeline: bool
    frame_cells: int
    cells: int
    """At most."""

    @property
    def scratch_bytes(self) -> int:
        rows = len(self.truth.roles) + len(self.results.roles)
        return scoring.ROW_BYTES * rows + scoring.PAIR_BYTES * self.room + scoring.CELL_BYTES * self.frame_cells


def score(runs: Sequence[Run], protocol: Protocol, with_timeline: bool, context: Context) -> None:
    """Give each run its tally: of the whole sequence if that is finished, and otherwise of its frames so far."""
    jobs = [_job(run, protocol, with_timeline) for run in runs]
    short = sorted((at for at, job in enumerate(jobs) if job.cells <= _SHORT_CELLS), key=lambda at: -jobs[at].room)
    tallies: dict[int, scoring.Tally | None] = {}
    if short:
        # Claimed here and not by the executor, since a stream scores many times and must give it back.
        scratch = sum(sorted(jobs[at].scratch_bytes for at in short)[-context.resources.threads :])
        context.call.reserve(scratch)
        work = Work(_attempt_briefly, [jobs[at] for at in short], protocol, 0, 0, 0, 0)
        with closing(context.resources.run(work, context.call)) as outputs:
            tallies.update(zip(short, outputs, strict=True))
        context.call.reserve(-scratch)
    for at, (run, job) in enumerate(zip(runs, jobs, strict=True)):
        run.tally = tally = tallies.get(at) or _persist(job, protocol, run.where, context.call)
        if not job.with_timeline:
            listed = limits.MAX_LISTED_SWITCHES if run.truth.is_finished else 0
            tally.switches = {name: column[:listed].copy() for name, column in tally.switches.items()}
        if run.truth.is_finished:
            run.mismatch = suspicions.mismatch(job.truth, job.results, run.reached)
            run.rows.release()
            listed = len(tally.switches["frame"]) + len(tally.timeline["matched"] if tally.timeline else ())
            context.call.reserve(_LISTED_ROW_BYTES * listed)


def _job(run: Run, protocol: Protocol, with_timeline: bool) -> _Job:
    true, columns = run.truth.boxes, run.rows.whole()
    assert true
    if run.truth.is_finished and tracks.are_detections(columns):
        raise InvalidInput(f"{run.where}: {tracks.DETECTIONS}")
    length = max(run.reached + 1 - protocol.first_frame, 0)
    if not run.truth.is_finished:
        true = true.through(run.reached)
    elif run.truth.length is not None:
        length = run.truth.length
    elif len(true.roles):
        length = max(length, int(true.columns["frames"][-1]) + 1 - protocol.first_frame)
    cells = len(true.roles) * run.busiest
    room = min(_PAIRS_PER_ROW * (len(true.roles) + run.rows.count), cells, limits.MAX_KEPT_PAIRS)
    results = scoring.Boxes(columns, result_roles(protocol, columns))
    with_timeline = with_timeline and run.truth.is_finished
    return _Job(true, results, length, room, with_timeline, run.truth.busiest * run.busiest, cells)


def _attempt(job: _Job, protocol: Protocol, check: Callable[[], None]) -> scoring.Tally | None:
    try:
        return scoring.score(
            job.truth, job.results, protocol, job.length, room=job.room, with_timeline=job.with_timeline, check=check
        )
    except scoring.NoRoom:
        return None


def _attempt_briefly(job: _Job, protocol: Protocol) -> scoring.Tally | None:
    """For the shared threads, on which nothing can be cancelled."""
    deadline = time.thread_time() + _SHORT_SECONDS

    def check() -> None:
        if time.thread_time() > deadline:
            raise _TooLong

    try:
        return _attempt(job, protocol, check)
    except _TooLong:
        return None


def _persist(job: _Job, protocol: Protocol, where: str, call: Call) -> scoring.Tally:
    """Score on the call's own thread, with more room for pairs each time that it runs out."""
    was_tried = False
    while True:
        if was_tried and job.room >= limits.MAX_KEPT_PAIRS:
            raise TooManyPairs(f"overlapping pairs of boxes in {where}: above the limit of {limits.MAX_KEPT_PAIRS:,}")
        if was_tried:
            job = job._replace(room=min(4 * job.room, job.cells, limits.MAX_KEPT_PAIRS))
        try:
            call.reserve(job.scratch_bytes)
        except LimitExceeded as refusal:
            if was_tried:
                raise TooManyPairs(f"the boxes of {where} overlap in many pairs: {refusal}") from None
            raise
        tally, was_tried = _attempt(job, protocol, call.check), True
        call.reserve(-job.scratch_bytes)
        if tally:
            return tally
