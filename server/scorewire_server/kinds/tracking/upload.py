"""The frames of a tracking job as arrays, checked for gaps, repeats and limits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scorewire.codec import arrays as codec
from scorewire.codec import enums
from scorewire.v1 import arrays_pb2
from scorewire.v1 import tracking_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.tracking.limits import MAX_ATTRIBUTES, MAX_FRAMES, MAX_RUNS, MAX_SEQUENCES
from scorewire_server.metrics.tracking.records import Boxes, Floats, Mask
from scorewire_server.metrics.tracking.run import RunInfo
from scorewire_server.metrics.tracking.truth import NO_FLAGS, Digest, Truth
from scorewire_server.service import checks
from scorewire_server.service.call import Call

SEQUENCE_BYTES = 1500  # what Python needs to hold a sequence, or a part of its truth, at all
HELD_ROW_BYTES = 66  # a box and a flag, in their parts and joined
_TIGER1_RUNS = 4  # Tiger1's boxes are kept until its end, and weigh as much as this many more runs
_UNPACKED_TIMES = 6  # the bytes of 16-bit boxes, as they are read and converted to 64-bit floats
_FEW_ROWS = 16_384  # too few to claim memory for unpacking them
_FORMATS = enums.short_names(arrays_pb2.BoxFormat.DESCRIPTOR)


class Batch(NamedTuple):
    info: RunInfo
    sequence: Truth
    predicted: Boxes
    own_truth: tuple[Boxes, Mask] | None
    seconds: Floats | None


@dataclass
class _Progress:
    info: RunInfo
    digest: Digest
    """That of its truth, held or its own."""
    frames: int = 0


class StoredTruth(NamedTuple):
    sequences: Sequence[Truth]
    benchmark: str
    has_flags: bool


class Upload:
    def __init__(self, call: Call, run_bytes: int = 0, stored: StoredTruth | None = None) -> None:
        """`run_bytes` is the memory that each run will take, and `stored` a data set's truth."""
        sequences, self.benchmark, self.has_flags = stored or StoredTruth((), "", False)
        self.sequences = {sequence.name: sequence for sequence in sequences}
        self._call, self._run_bytes, self._is_stored = call, run_bytes, stored is not None
        self.runs: dict[tuple[str, str, int], _Progress] = {}
        self._started: set[str] = set()
        self._finished: set[str] = set()
        self._attributes: set[str] = set()
        self._predicted_rows = self._held_rows = self._unpacking_bytes = 0

    def describe(self, frames: pb.Frames) -> None:
        """Take all of a message but its batches, and the sequences that it finishes."""
        self.benchmark = checks.name("a benchmark's name", frames.benchmark) or self.benchmark
        for sequence in frames.sequences:
            self._call.check()
            self._add_sequence(sequence)

    def digest(self, info: RunInfo) -> Digest:
        run = self.runs.get((info.tracker, info.sequence, info.number))
        return run.digest if run else self.sequences[info.sequence].digest

    def _add_sequence(self, message: pb.Sequence) -> None:
        name = message.name
        if self._is_stored:
            raise InvalidInput("a call that names a data set takes its truth from there, and sends no sequences")
        if name in self._started or name in self._finished:
            raise InvalidInput(f"the sequence {name} must be described, with any truth, before its first batch")
        sequence = self.sequences.get(name) or self._describe(message)
        if message.first_frame != sequence.rows:
            raise _out_of_order(f"the truth of {name}", message.first_frame, sequence.rows)
        if message.HasField("truth"):
            boxes, absent = self._read_truth(f"the truth of {name}", message)
            if not len(boxes):
                raise InvalidInput(f"the truth of {name} is empty")
            self._held_rows += len(boxes)
            limits.check("rows of truth", self._held_rows, MAX_FRAMES)
            self._call.reserve(HELD_ROW_BYTES * len(boxes) + SEQUENCE_BYTES * bool(sequence.rows))
            sequence.box_format = _format(message.truth)
            sequence.append(boxes, absent)

    def _describe(self, message: pb.Sequence) -> Truth:
        limits.check("sequences", len(self.sequences) + 1, MAX_SEQUENCES)
        name = checks.name("a sequence's name", message.name)
        attributes = self._read_attributes(given) if (given := message.attributes) else ()
        width, height = message.image_width, message.image_height
        if not (0 <= width < math.inf and 0 <= height < math.inf):
            raise InvalidInput(f"the image size of {name} must be finite and not negative, unlike {width} x {height}")
        self._call.reserve(SEQUENCE_BYTES + 300 * len(attributes))
        self.sequences[name] = Truth(name, attributes, (width, height), len(self.sequences))
        return self.sequences[name]

    def _read_attributes(self, given: Sequence[str]) -> tuple[str, ...]:
        limits.check("attributes", len(given), MAX_ATTRIBUTES)
        attributes = tuple(dict.fromkeys(given[:]))
        if not self._attributes.issuperset(attributes):
            self._attributes.update(checks.name("an attribute's name", attribute) for attribute in attributes)
            limits.check("attributes", len(self._attributes), MAX_ATTRIBUTES)
        return attributes

    def read_batch(self, message: pb.FrameBatch) -> Batch:
        progress = self.runs.get((message.tracker or "tracker", message.sequence, message.run)) or self._open(message)
        info, sequence = progress.info, self.sequences[message.sequence]
        if sequence.name in self._finished:
            raise InvalidInput(f"{info} has a batch after the sequence was declared finished")
        if message.first_frame != progress.frames:
            raise _out_of_order(f"a batch of {info}", message.first_frame, progress.frames)
        predicted = self._read_boxes(f"the prediction of {info}", message.predicted)
        own_truth = None
        if sequence.rows and (message.HasField("truth") or message.absent):
            raise InvalidInput(f"a batch of {info} brings truth, but the server holds that sequence's")
        if not sequence.rows:
            own_truth = self._read_truth(f"the truth of {sequence.name}", message)
            if len(own_truth[0]) != len(predicted):
                raise InvalidInput(
                    f"a batch of {info} has {len(predicted)} boxes, but its truth has {len(own_truth[0])}"
                )
            progress.digest.add(*own_truth)
        progress.frames += len(predicted)
        self._predicted_rows += len(predicted)
        limits.check("frames", self._predicted_rows + self._held_rows, MAX_FRAMES)
        seconds = codec.read_seconds(f"seconds of {info}", data) if (data := message.seconds) else None
        return Batch(info, sequence, predicted, own_truth, seconds)

    def _open(self, message: pb.FrameBatch) -> _Progress:
        limits.check("runs", len(self.runs) + 1, MAX_RUNS)
        tracker, name = checks.name("a tracker's name", message.tracker) or "tracker", message.sequence
        if name not in self.sequences and self._is_stored:
            checks.name("a sequence's name", name)
            raise InvalidInput(f"{tracker} on {name}: that is not one of the data set's chosen sequences")
        sequence = self.sequences.get(name) or self._describe(pb.Sequence(name=name))
        info = RunInfo(
            tracker,
            sequence.name,
            message.run,
            enums.name_of(pb.RunKind, message.kind).upper() if message.kind else "OPE",
            message.start,
            message.length if message.HasField("length") else None,
            message.converted,
            message.fps if message.HasField("fps") else None,
            (_format(message.predicted), sequence.box_format if sequence.rows else _format(message.truth)),
        )
        self._call.reserve(self._run_bytes * (1 + _TIGER1_RUNS * sequence.is_tiger1))
        self._started.add(sequence.name)
        progress = _Progress(info, sequence.digest if sequence.rows else Digest(sequence.is_tiger1))
        return self.runs.setdefault((tracker, sequence.name, info.number), progress)

    def _read_boxes(self, name: str, message: arrays_pb2.Boxes) -> Boxes:
        if message.rows > _FEW_ROWS and (needed := _UNPACKED_TIMES * message.ByteSize()) > self._unpacking_bytes:
            self._call.reserve(2 * (needed - self._unpacking_bytes))  # for a batch's boxes, and for its truth
            self._unpacking_bytes = needed
        return codec.read_boxes(name, message)

    def _read_truth(self, name: str, message: pb.Sequence | pb.FrameBatch) -> tuple[Boxes, Mask]:
        boxes = self._read_boxes(name, message.truth)
        if not message.absent:
            self.has_flags |= message.has_flags
            return boxes, NO_FLAGS
        self.has_flags = True
        if len(message.absent) > len(boxes):
            raise InvalidInput(f"{name} flags {len(message.absent)} rows as absent, but has {len(boxes)} rows")
        rows = np.fromiter(message.absent, np.int64, len(message.absent))
        if rows.max() >= len(boxes):
            raise InvalidInput(f"{name} flags row {rows.max()} as absent, but has {len(boxes)} rows")
        absent = np.zeros(len(boxes), bool)
        absent[rows] = True
        return boxes, absent

    def finish_sequence(self, name: str) -> Truth | None:
        """The sequence, unless it was finished before."""
        if name not in self.sequences:
            raise InvalidInput(f"the sequence {name[: limits.MAX_NAME_LENGTH]} is declared finished, but never came")
        if name in self._finished:
            return None
        self._finished.add(name)
        return self.sequences[name]

    def release(self, sequence: Truth) -> None:
        sequence.release()
        if not self._is_stored:
            self._call.reserve(-HELD_ROW_BYTES * sequence.rows)

    def check_totals(self, commit: pb.TrackingCommit | None) -> None:
        """A unary call has no commit."""
        if commit is not None:
            checks.total("predicted rows", commit.predicted_rows, self._predicted_rows)
            checks.total("rows of held truth", commit.held_truth_rows, self._held_rows)
        for run in self.runs.values():
            if run.info.length not in (None, run.frames):
                raise InvalidInput(f"{run.info} declares {run.info.length} frames, but {run.frames} came")


def _format(message: arrays_pb2.Boxes) -> str:
    return _FORMATS.get(message.format, "xywh")  # one that is unknown is refused when the boxes are read


def _out_of_order(what: str, first_frame: int, expected: int) -> InvalidInput:
    fault = "leaves a gap" if first_frame > expected else "repeats frames"
    return InvalidInput(f"{what} {fault}: it starts at frame {first_frame}, and the next is {expected}")
