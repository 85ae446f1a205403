"""Boxes as the parts of an upload."""

from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from scorewire import values
from scorewire.codec import arrays as codec
from scorewire.codec.chunks import PART_BYTES
from scorewire.codec.enums import number_of
from scorewire.codec.loans import Lender
from scorewire.errors import InputError
from scorewire.tracking.options import TrackingOptions, formats
from scorewire.tracking.sequences import Run, Truth
from scorewire.v1 import tracking_pb2 as pb

_FRAMES_AT_ONCE = PART_BYTES // 64
_BATCH_BYTES = 100  # besides the boxes


def boxes(name: str, value: Any) -> NDArray[Any]:
    """Frames x 4. One box may come as a vector."""
    array = values.numbers(name, value)
    if array.ndim == 2 and array.shape[1] == 4:
        return array
    if array.shape not in ((4,), (0,)):
        raise InputError(f"{name} must be frames x 4, but has the shape {array.shape}")
    return array.reshape(-1, 4)


def per_frame(name: str, value: Any, frames: int) -> NDArray[Any]:
    array = values.numbers(name, value).ravel()
    if len(array) != frames:
        raise InputError(f"{name} has {len(array)} values, but there are {frames} frames")
    return array


class Parts:
    """Fills messages that have a `frames` field, and yields each when it reaches the size of a part."""

    def __init__(
        self, request_type: Any, options: TrackingOptions, compact: bool, lender: Lender | None = None
    ) -> None:
        """`compact` spends time to save bytes, which pays on a network or a disk. A `lender` saves copying."""
        self._request_type, (self._predicted_format, self._truth_format) = request_type, formats(options)
        self._compact, self._lender = compact, lender
        self._start_part()
        self.predicted_rows = self.held_rows = 0
        if benchmark := options.get("benchmark"):
            self._frames.benchmark = values.text("benchmark", benchmark)

    def sequence(self, name: str, truth: Truth) -> Iterator[Any]:
        """A description, and the truth for the server to hold if there are boxes."""
        rows = None if truth.boxes is None else boxes(f"the truth of {name}", truth.boxes)
        if rows is not None and not len(rows):
            raise InputError(f"the truth of {name} is empty")
        absent = None
        if truth.absent is not None:
            if rows is None:
                raise InputError(f"`absent` of {name} needs its truth; without that, give it to each update")
            absent = per_frame(f"`absent` of {name}", truth.absent, len(rows))
        description = _description(name, truth)
        for start in range(0, 1 if rows is None else len(rows), _FRAMES_AT_ONCE):
            message = self._frames.sequences.add(name=name, **({"first_frame": start} if start else description))
            self._bytes += _BATCH_BYTES
            if rows is not None:
                self.held_rows += self._write_truth(message, rows, absent, start)
            if self._bytes >= PART_BYTES:
                yield from self.flush()

    def batches(
        self,
        header: dict[str, Any],
        first_frame: int,
        predicted: NDArray[Any],
        truth: NDArray[Any] | None = None,
        absent: NDArray[Any] | None = None,
        seconds: NDArray[Any] | None = None,
    ) -> Iterator[Any]:
        """`header` holds the fields of FrameBatch that describe the run."""
        longest = max(1, len(predicted), 0 if seconds is None else len(seconds))
        for start in range(0, longest, _FRAMES_AT_ONCE):
            message = self._frames.batches.add(first_frame=first_frame + min(start, len(predicted)), **header)
            self._bytes += _BATCH_BYTES
            self.predicted_rows += self._write(message.predicted, predicted, self._predicted_format, start)
            if truth is not None:
                self._write_truth(message, truth, absent, start)
            if seconds is not None:
                times = seconds[start : start + _FRAMES_AT_ONCE].astype("<f8")
                message.seconds = times.tobytes()
                self._bytes += times.nbytes
            if self._bytes >= PART_BYTES:
                yield from self.flush()

    def runs(self, tracker: str, sequence: str, runs: list[Run]) -> Iterator[Any]:
        name = f"{tracker} on {sequence}"
        for number, run in enumerate(runs):
            predicted = boxes(f"the prediction of {name}", run.boxes)
            header = {"tracker": tracker, "sequence": sequence, "run": number, "length": len(predicted)}
            if run.start or run.converted or run.fps is not None:
                start = values.whole(f"the start of {name}", run.start)
                header.update(start=start, converted=bool(run.converted), fps=run.fps)
            if run.kind != "ope":
                header["kind"] = number_of(pb.RunKind, run.kind, "a run's kind, unless ope,")
            seconds = None if run.seconds is None else values.numbers(f"seconds of {name}", run.seconds).ravel()
            yield from self.batches(header, 0, predicted, seconds=seconds)

    def finish_sequence(self, name: str) -> None:
        self._frames.finished.append(name)

    def flush(self) -> Iterator[Any]:
        request = self._request
        if request.HasField("frames"):
            self._start_part()
            yield request

    def commit(self) -> pb.TrackingCommit:
        return pb.TrackingCommit(predicted_rows=self.predicted_rows, held_truth_rows=self.held_rows)

    def _start_part(self) -> None:
        self._request, self._bytes = self._request_type(), 0
        self._frames = self._request.frames

    def _write(self, message: Any, rows: NDArray[Any], box_format: Any, start: int) -> int:
        rows = rows[start : start + _FRAMES_AT_ONCE]
        self._bytes += codec.write_boxes(
            message, codec.narrowed(rows) if self._compact else rows, box_format, self._lender
        )
        return len(rows)

    def _write_truth(self, message: Any, truth: NDArray[Any], absent: NDArray[Any] | None, start: int) -> int:
        if absent is not None:
            message.has_flags = True
            message.absent.extend(absent[start : start + _FRAMES_AT_ONCE].nonzero()[0].tolist())
        return self._write(message.truth, truth, self._truth_format, start)


def _description(name: str, truth: Truth) -> dict[str, Any]:
    description: dict[str, Any] = {}
    if len(truth.attributes):
        description["attributes"] = [values.text("an attribute", each) for each in values.listed(truth.attributes)]
    if truth.image_size is not None:
        size = values.numbers("image_size", truth.image_size).ravel().tolist()
        if len(size) != 2:
            raise InputError(f"image_size of {name} must be a width and a height")
        description["image_width"], description["image_height"] = size
    return description


def as_truth(value: Any) -> Truth:
    return value if isinstance(value, Truth) else Truth(value)


def as_runs(value: Any) -> list[Run]:
    """Boxes, a Run, or a list of Runs."""
    if isinstance(value, (list, tuple)) and value and isinstance(value[0], Run):
        return list(value)
    return [value if isinstance(value, Run) else Run(value)]


def by_sequence(name: str, value: Any, sole_name: str) -> dict[str, Any]:
    """A mapping of sequences, or one sequence's value."""
    if not isinstance(value, Mapping):
        return {sole_name: value}
    return {values.text(f"a sequence's name in {name}", key): item for key, item in value.items()}
