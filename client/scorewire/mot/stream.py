"""Multi-object scores from frames as they come."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scorewire import errors, values
from scorewire.codec import tracks
from scorewire.datasets import Dataset
from scorewire.errors import InputError
from scorewire.mot import request, rows
from scorewire.mot.options import MotOptions, fill
from scorewire.mot.result import MotResult
from scorewire.running import RunningScores
from scorewire.streaming import BufferedStream
from scorewire.transport.base import Control, Transport
from scorewire.transport.replay import ReplayingStream
from scorewire.v1 import evaluation_pb2 as pb

REPLAY_BYTES = 256 << 20  # three million boxes with their truth

_BUFFERED_ROWS = 25_000


@dataclass
class _Run:
    """One tracker on one sequence."""

    reached: int | None = None
    columns: frozenset[str] = frozenset()
    unsent: list[tracks.Columns] = field(default_factory=list)


class MotStream(BufferedStream[MotResult]):
    """Scores frames of many objects as they come. `Client.mot_stream` makes it.

    In running scores, later frames can still change which boxes HOTA matches. At `finish`, true boxes after a
    sequence's last update are misses. Leaving its `with` block before `finish` abandons it, and records nothing.
    """

    def __init__(
        self, transport: Transport, control: Control, options: MotOptions, stored: Dataset | None, replay_bytes: int
    ) -> None:
        opening = pb.StreamMotRequest()
        fill(opening.options, options)
        self._options, self._is_stored = opening.options, stored is not None
        self._tracker = values.text("name", options.get("name", "tracker"))
        self._lengths: dict[str, int | None] = dict.fromkeys(stored.sequences if stored else ())
        self._parts = request.Parts(pb.StreamMotRequest, "frames", options, transport.is_remote)
        self._runs: dict[tuple[str, str], _Run] = {}
        self._waiting: dict[tuple[str, str], _Run] = {}
        self._finished: set[str] = set()
        link = ReplayingStream(transport, "StreamMot", control, replay_bytes)
        super().__init__(link, opening, _BUFFERED_ROWS, RunningScores(by_name=True))
        protocol = self._opened.protocol or (stored.protocol if stored else "")
        self._first_frame = 0 if protocol.startswith("kitti") else 1

    def add_sequence(self, sequence: str, truth: Any, *, length: int | None = None) -> None:
        """Send a sequence's truth, as rows, before its first update. With `length`, a later frame is refused."""
        name = values.text("sequence", sequence)
        described = request.as_truth(name, truth, length)
        with self._lock:
            self._link.check()
            if self._is_stored or name in self._lengths:
                raise InputError(f"the server already has the truth of {'the data set' if self._is_stored else name}")
            if fault := tracks.find_fault(described.columns, self._first_frame, described.length):
                raise InputError(f"the truth of {name}, row {fault[0]}: {fault[1]}")
            self._link.send([*self._parts.truth(name, described), *self._parts.flush()])
            self._lengths[name] = described.length

    def update(
        self,
        sequence: str,
        frame: int | None = None,
        ids: Any = None,
        boxes: Any = None,
        *,
        rows: Any = None,
        tracker: str | None = None,
    ) -> None:
        """Add one frame as `frame`, `ids` and `boxes` (ids x 4), or whole frames as `rows`. They are copied.

        Frames must rise within a sequence. One in which the tracker found nothing may be skipped, or sent with empty
        lists. Under the KITTI protocols, `ids` and `boxes` are all of the type that is scored. A repeated frame or id,
        or a bad box, is refused and changes nothing. `tracker` tells several trackers in one stream apart.
        """
        name = values.text("sequence", sequence)
        key = self._tracker if tracker is None else values.text("tracker", tracker), name
        columns, first, last = _frames_of(f"the update of {name}", frame, ids, boxes, rows)
        with self._lock:
            self._link.check()
            self._check_open(name)
            run = self._runs.get(key) or _Run()
            if last is not None:
                fault = tracks.find_fault(columns, self._first_frame, self._lengths[name])
                if problem := fault[1] if fault else tracks.frame_fault(last, self._first_frame, self._lengths[name]):
                    raise InputError(f"the update of {name}: {problem}")
                if run.reached is not None and first <= run.reached:
                    raise InputError(f"{name} has had frame {run.reached}, so frame {first} cannot follow")
            if len(columns["ids"]):
                if run.columns and run.columns != columns.keys():
                    raise InputError(f"the update of {name} has other columns than the earlier ones")
                run.columns = frozenset(columns)
            run.reached = run.reached if last is None else last
            run.unsent.append(columns)
            self._runs[key] = self._waiting[key] = run
            self._count(len(columns["ids"]) + 1)

    def finish_sequence(self, sequence: str) -> None:
        """Say that no tracker has more frames for a sequence, which lets the server free its boxes. It is optional."""
        with self._lock:
            self._link.check()
            self._check_open(values.text("sequence", sequence))
            self._check_results({name for name, _ in self._runs} or [self._tracker], [sequence])
            self._flush()
            self._parts.finish_sequence(sequence)
            self._finished.add(sequence)
            self._flush()

    def _commit(self) -> Any:
        return self._parts.commit

    def _check_complete(self) -> None:
        self._check_results({name for name, _ in self._runs}, self._options.sequences or self._lengths)

    def _check_open(self, name: str) -> None:
        if name not in self._lengths:
            advice = errors.nearest(name, self._lengths) if self._is_stored else ": call add_sequence first"
            raise InputError(f"the server has no truth for {name!r}{advice}")
        if self._options.sequences and name not in self._options.sequences:
            raise InputError(f"{name} is not one of the chosen `sequences`")
        if name in self._finished:
            raise InputError(f"{name} is finished")

    def _check_results(self, trackers: Iterable[str], sequences: Iterable[str]) -> None:
        for tracker in () if self._options.allow_incomplete else trackers:
            for name in sequences:
                if (tracker, name) not in self._runs:
                    raise InputError(
                        f"{tracker} has no result for {name}; if it found nothing there, update it with `rows=[]`"
                    )

    def _drain(self) -> Iterator[pb.StreamMotRequest]:
        waiting, self._waiting = self._waiting, {}
        for (tracker, sequence), run in waiting.items():
            unsent, run.unsent = rows.Tracks(tracks.joined(run.unsent)), []
            yield from self._parts.batches(tracker, sequence, unsent, run.reached)
        yield from self._parts.flush()


def _frames_of(what: str, frame: Any, ids: Any, boxes: Any, given_rows: Any) -> tuple[tracks.Columns, int, int | None]:
    """An update's own copy of its columns, and its first and last frame. Without any frame, the last is None."""
    missing = sum(part is None for part in (frame, ids, boxes))
    if missing != (0 if given_rows is None else 3):
        raise InputError(f"{what} takes either `frame`, `ids` and `boxes`, or `rows`")
    if given_rows is not None:
        columns = {name: column.copy() for name, column in rows.as_tracks(what, given_rows, False).columns.items()}
        frames = columns["frames"]
        return (columns, int(frames.min()), int(frames.max())) if len(frames) else (columns, 0, None)
    frame, ids, boxes = values.whole("frame", frame), values.numbers("ids", ids).ravel(), values.numbers("boxes", boxes)
    if boxes.shape != (len(ids), 4) and not (len(ids) <= 1 and boxes.size == 4 * len(ids)):
        raise InputError(
            f"{what} has {len(ids)} ids, so `boxes` must have the shape ({len(ids)}, 4), not {boxes.shape}"
        )
    try:
        columns = {"frames": np.full(len(ids), frame), "ids": rows.whole_numbers(ids, "id")}
    except rows.RowFault as fault:
        raise InputError(f"{what}: {fault.problem}") from None
    return {**columns, "boxes": boxes.astype(np.float64).reshape(-1, 4)}, frame, frame
