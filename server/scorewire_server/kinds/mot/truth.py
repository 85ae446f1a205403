"""The truth of a multi-object job, from messages or from a data set."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from scorewire.codec import tracks
from scorewire.v1 import mot_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.mot.limits import MAX_BOXES_PER_FRAME, MAX_BOXES_PER_SEQUENCE, MAX_MOT_SEQUENCES
from scorewire_server.metrics.mot import sequence as scoring
from scorewire_server.metrics.mot.protocols import Protocol, truth_roles
from scorewire_server.service import checks
from scorewire_server.service.call import Call

_PART_BYTES = 1500  # what Python needs to hold a part's arrays at all
_ORIGIN_LENGTH = 500
WORKING_ROW_BYTES = 150  # while rows are joined, sorted and checked


class Rows:
    """One side of a sequence as it arrives, with the memory that it holds."""

    def __init__(self, call: Call) -> None:
        self.count = 0
        self._call, self._bytes = call, 0
        self._parts: list[tracks.Columns] = []

    def add(self, columns: tracks.Columns, where: str) -> None:
        rows = len(columns["ids"])
        if self._parts and not rows:
            return
        if self.count and columns.keys() != self._parts[-1].keys():
            raise InvalidInput(f"{where} has other columns than it had in earlier frames")
        self.count += rows
        limits.check(f"boxes in {where}", self.count, MAX_BOXES_PER_SEQUENCE)
        self._parts.append(columns)
        self._hold(self._bytes + _size(columns))

    def whole(self) -> tracks.Columns:
        """All rows, by frame."""
        self._call.reserve(2 * self._bytes + 40 * self.count)
        self._parts = [tracks.by_frame(tracks.joined(self._parts))]
        self._call.reserve(-2 * self._bytes - 40 * self.count)
        self._hold(_size(self._parts[0]))
        return self._parts[0]

    def release(self) -> None:
        self._parts = []
        self._hold(0)

    def _hold(self, size: int) -> None:
        self._call.reserve(size - self._bytes)
        self._bytes = size


@dataclass
class Truth:
    """One sequence's. It is complete once it has its `fingerprint`."""

    name: str
    length: int | None
    """As it was declared."""
    rows: Rows | None = None
    """None for a data set's."""
    where: str = ""
    fingerprint: str = ""
    boxes: scoring.Boxes | None = field(default=None, repr=False)
    busiest: int = 0
    is_finished: bool = False

    def take(self, columns: tracks.Columns, protocol: Protocol) -> None:
        self.boxes = scoring.Boxes(columns, truth_roles(protocol, columns, self.where))
        self.busiest = check_crowding(columns, self.where)

    def complete(self, protocol: Protocol, call: Call) -> None:
        if self.fingerprint or self.rows is None:
            return
        columns = self.rows.whole()
        call.reserve(WORKING_ROW_BYTES * self.rows.count)
        refuse_faults(columns, protocol, self.length, self.where)
        self.take(columns, protocol)
        self.fingerprint = f"{self.rows.count}:{scoring.fingerprint(columns):x}"
        call.reserve(-WORKING_ROW_BYTES * self.rows.count)

    def release(self) -> None:
        self.boxes = None
        if self.rows:
            self.rows.release()


def add_part(sequences: dict[str, Truth], message: pb.MotSequence, protocol: Protocol, call: Call) -> int:
    """Returns the number of its rows."""
    name = checks.name("a sequence's name", message.name)
    if name not in sequences:
        limits.check("sequences", len(sequences) + 1, MAX_MOT_SEQUENCES)
        length = message.length if message.HasField("length") else None
        sequences[name] = Truth(name, length, Rows(call), located(f"the truth of {name}", message.origin))
    truth = sequences[name]
    if truth.fingerprint or truth.rows is None:
        raise InvalidInput(f"all the truth of {name} must come before its first batch")
    call.check()
    columns = tracks.read(truth.where, message.rows, as_corners=protocol.is_kitti)
    truth_roles(protocol, columns, truth.where)  # so that a wrong protocol shows before the tracker has run
    truth.rows.add(columns, truth.where)
    return len(columns["ids"])


def refuse_faults(columns: tracks.Columns, protocol: Protocol, length: int | None, where: str) -> None:
    if fault := tracks.find_fault(columns, protocol.first_frame, length):
        raise InvalidInput(f"{where}: {fault[1]}")


def check_crowding(columns: tracks.Columns, where: str) -> int:
    """The boxes in the busiest frame, of rows by frame."""
    busiest = scoring.busiest_frame(columns["frames"])
    limits.check(f"boxes in one frame of {where}", busiest, MAX_BOXES_PER_FRAME)
    return busiest


def located(what: str, origin: str) -> str:
    return f"{what} ({origin[:_ORIGIN_LENGTH]})" if origin else what


def digest(sequences: Iterable[Truth]) -> str:
    return hashlib.sha256(json.dumps(sorted((each.name, each.fingerprint) for each in sequences)).encode()).hexdigest()


def _size(columns: tracks.Columns) -> int:
    return _PART_BYTES + len(columns["ids"]) + sum(column.nbytes for column in columns.values())  # with a row's role
