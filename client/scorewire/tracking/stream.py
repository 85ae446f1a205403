"""Tracking scores from frames as they come."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scorewire import values
from scorewire.errors import InputError
from scorewire.running import RunningScores
from scorewire.streaming import BufferedStream
from scorewire.tracking import request as tracking
from scorewire.tracking.options import TrackingOptions, fill
from scorewire.tracking.result import TrackingResult
from scorewire.tracking.sequences import Boxes, Names, Truth
from scorewire.transport.base import Control, Transport
from scorewire.transport.replay import ReplayingStream
from scorewire.v1 import evaluation_pb2 as pb

REPLAY_BYTES = 128 << 20  # two million frames with their truth

_BUFFERED_FRAMES = 16_384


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


class TrackingStream(BufferedStream[TrackingResult]):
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
        link = ReplayingStream(transport, "StreamTracking", control, replay_bytes)
        super().__init__(link, opening, _BUFFERED_FRAMES, RunningScores(by_name=False))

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
            self._count(frames)

    def _commit(self) -> Any:
        return self._parts.commit()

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


def _float_bytes(array: Any) -> bytes:
    return array.astype(np.float64, copy=False).tobytes()
