"""Tracking scores from frames as they come."""

from __future__ import annotations

import os
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scorewire import values
from scorewire.errors import CancelledError, InputError, warn
from scorewire.results import received
from scorewire.tracking import request as tracking
from scorewire.tracking.options import TrackingOptions, fill
from scorewire.tracking.result import TrackingResult
from scorewire.tracking.running import RunningScores
from scorewire.tracking.sequences import Boxes, Names, Truth
from scorewire.transport.base import Control, Transport
from scorewire.transport.replay import ReplayingStream
from scorewire.v1 import evaluation_pb2 as pb

REPLAY_BYTES = 128 << 20  # two million frames with their truth

_BUFFERED_FRAMES = 16_384
_BUFFERED_SECONDS = 2  # so that a slow tracker's stream is not idle, and its errors show soon


@dataclass
class _Buffer:
    """The frames of one run that have not been sent."""

    header: dict[str, Any]
    has_held_truth: bool
    has_flags: bool = False
    sent: int = 0
    predicted: bytearray = field(default_factory=bytearray)
    truth: bytearray = field(default_factory=bytearray)
    absent: bytearray = field(default_factory=bytearray)
    seconds: bytearray = field(default_factory=bytearray)


class TrackingStream:
    """Scores frames as they come, and gives the result that one call would. `Client.tracking_stream` makes it.

    Leaving its `with` block before `finish` abandons it. Nothing is then recorded, and if it was to be, that warns.

    Examples
    --------
    >>> import scorewire
    >>> with scorewire.connect().tracking_stream() as stream:
    ...     stream.add_sequence("car", truth=[[0, 0, 10, 10]] * 2)
    ...     for box in [0, 0, 10, 10], [0, 0, 10, 5]:
    ...         stream.update("car", box)
    ...         print(stream.current().mean_overlap)
    ...     result = stream.finish()
    1.0
    0.75
    """

    def __init__(
        self,
        transport: Transport,
        control: Control,
        options: TrackingOptions,
        stored_names: Sequence[str] | None,
        replay_bytes: int,
    ) -> None:
        opening = pb.StreamTrackingRequest()
        fill(opening.options, options)
        opening.options.running_changes = True
        if options.get("sequences") is not None:
            if stored_names is None:
                raise InputError("`sequences` chooses from a stored data set, and the stream names none")
            if len(chosen := Names(stored_names).choose(options.get("sequences"))) < len(stored_names):
                opening.options.sequences.extend(chosen)
        self._tracker = values.text("name", options.get("name", "tracker"))
        self._held = Names(stored_names or ())
        self._parts = tracking.Parts(pb.StreamTrackingRequest, options, transport.is_remote)
        self._buffers: dict[tuple[str | None, str, int], _Buffer] = {}
        self._runs: dict[tuple[Any, ...], _Buffer] = {}
        self._updated: set[str] = set()
        self._waiting: list[_Buffer] = []
        self._frames, self._flushed = 0, time.monotonic()
        self._lock = threading.Lock()
        self._result: TrackingResult | None = None
        self._running = RunningScores()
        self._link = ReplayingStream(transport, "StreamTracking", control, replay_bytes)
        self._link.send([opening])
        self.current()  # a wrong option or address shows now, not after the tracker has run
        self._abandon = weakref.finalize(self, _warn_unrecorded, opening.options.record.run, os.getpid())

    def add_sequence(
        self,
        sequence: str,
        truth: Boxes | Truth | None = None,
        *,
        absent: Any = None,
        attributes: Sequence[str] = (),
        image_size: tuple[float, float] | None = None,
    ) -> None:
        """Describe a sequence before its first update.

        With `truth`, the server holds it for all trackers, updates need only predictions, and the protocol's rules
        for short and long results apply. The other arguments are the fields of a `Truth`.
        """
        name = values.text("sequence", sequence)
        with self._lock:
            self._link.check()
            described = truth if isinstance(truth, Truth) else Truth(truth, absent, attributes, image_size)
            if name in self._held or name in self._updated:
                raise InputError(f"the sequence {name} already has its truth or an update")
            self._link.send(list(self._parts.sequence(name, described)))
            if described.boxes is not None:
                self._held.add(name)

    def update(
        self,
        sequence: str,
        predicted: Boxes,
        truth: Boxes | None = None,
        *,
        absent: Any = None,
        seconds: Any = None,
        tracker: str | None = None,
        run: int = 0,
        length: int | None = None,
    ) -> None:
        """Add the next frames, one box or frames x 4. They are copied. Bad input is refused and changes nothing.

        Parameters
        ----------
        truth, absent
            The same frames' true boxes and absent flags, unless the server holds the sequence's truth.
        seconds
            The time that each frame took.
        tracker, run
            Which tracker's boxes these are, and the number of its repetition, where there are several.
        length
            On a run's first update, the number of frames that it will have, which `finish` checks.
        """
        boxes = tracking.boxes("predicted", predicted)
        frames = len(boxes)
        if truth is not None:
            truth = tracking.boxes("truth", truth)
            if len(truth) != frames:
                raise InputError(f"the update of {sequence} has {frames} predicted boxes, but {len(truth)} of truth")
        flags = bytes(frames) if absent is None else tracking.per_frame("absent", absent, frames).astype(bool).tobytes()
        times = b"" if seconds is None else _float_bytes(tracking.per_frame("seconds", seconds, frames))
        with self._lock:
            self._link.check()
            buffer = self._buffers.get((tracker, sequence, run))
            held = None if buffer else self._held_name(values.text("sequence", sequence), truth is not None)
            is_held = buffer.has_held_truth if buffer else held is not None
            if is_held and (truth is not None or absent is not None):
                raise InputError(f"the server holds the truth of {sequence}, so its updates bring only predictions")
            if not is_held and truth is None:
                raise InputError(f"the update of {sequence} has no truth, and the server holds none")
            buffer = buffer or self._new_buffer(tracker, sequence, held, run, length)
            if frames and not buffer.predicted:
                self._waiting.append(buffer)
                self._updated.add(sequence)
            buffer.predicted += _float_bytes(boxes)
            buffer.seconds += times
            if truth is not None:
                buffer.truth += _float_bytes(truth)
                buffer.absent += flags
                buffer.has_flags |= absent is not None
            self._frames += frames
            if self._frames >= _BUFFERED_FRAMES or time.monotonic() - self._flushed > _BUFFERED_SECONDS:
                self._flush()

    def current(self) -> TrackingResult:
        """Return the scores of the frames so far. It takes time only for the sequences that changed."""
        with self._lock:
            if self._result is not None:
                return self._result
            self._flush()
            return self._running.result(self._link.ask(pb.StreamTrackingRequest(running={}), last=False).running)

    def finish(self) -> TrackingResult:
        """Commit the stream, and return its final scores."""
        with self._lock:
            if self._result is None:
                self._abandon.detach()  # from here on, whatever keeps it from being recorded is raised
                self._flush()
                commit = pb.StreamTrackingRequest(commit=self._parts.commit())
                answer = self._link.ask(commit, last=True).result
                self._link.close(InputError("the stream is finished"))
                self._result = TrackingResult(answer)  # kept even if a warning is raised as an error
                received(answer)
            return self._result

    def close(self) -> None:
        """Abandon the stream, unless it is finished."""
        self._link.close(CancelledError("the stream was closed before it was finished, so it has no result"))
        self._abandon()

    def __enter__(self) -> TrackingStream:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is not None:  # the error says enough
            self._abandon.detach()
        self.close()

    def _held_name(self, sequence: str, brings_truth: bool) -> str | None:
        """An update that brings its truth is no other spelling of a held sequence, but may be its near twin."""
        return None if brings_truth and sequence not in self._held else self._held.find(sequence)

    def _new_buffer(
        self, tracker: str | None, sequence: str, held: str | None, run: int, length: int | None
    ) -> _Buffer:
        header = {
            "tracker": self._tracker if tracker is None else values.text("tracker", tracker),
            "sequence": held or values.text("sequence", sequence),
            "run": values.whole("run", run),
            "length": None if length is None else values.whole("length", length),
        }
        # Two spellings of one run share its buffer.
        buffer = self._runs.setdefault((header["tracker"], header["sequence"], run), _Buffer(header, held is not None))
        self._buffers[tracker, sequence, run] = buffer
        return buffer

    def _flush(self) -> None:
        self._link.send(self._drain())
        self._frames, self._flushed = 0, time.monotonic()

    def _drain(self) -> Iterator[pb.StreamTrackingRequest]:
        waiting, self._waiting = self._waiting, []
        for buffer in waiting:
            predicted, truth, seconds = map(np.frombuffer, (buffer.predicted, buffer.truth, buffer.seconds))
            yield from self._parts.batches(
                buffer.header,
                buffer.sent,
                predicted.reshape(-1, 4),
                None if buffer.has_held_truth else truth.reshape(-1, 4),
                np.frombuffer(buffer.absent, bool) if buffer.has_flags else None,
                seconds,
            )
            buffer.sent += len(predicted) // 4
            buffer.predicted, buffer.truth, buffer.absent, buffer.seconds = (bytearray() for _ in range(4))
        yield from self._parts.flush()


def _warn_unrecorded(run: str, opener: int) -> None:
    if run and opener == os.getpid():
        warn(f"the run {run!r} was not recorded, because its stream was left without finish()")


def _float_bytes(array: Any) -> bytes:
    return array.astype(np.float64, copy=False).tobytes()
