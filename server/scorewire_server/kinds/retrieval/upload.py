"""The arrays of a retrieval job as they arrive. Until it is scored, they take about the room of their messages."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import arrays as codec
from scorewire.codec import bits, matrices, texts
from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval.limits import MAX_BITS, MAX_CLASSES, MAX_DIMS, MAX_ROWS
from scorewire_server.service import checks
from scorewire_server.service.call import Call

SIDES = ("query", "gallery")
MATRICES = ("scores", "distances", "transposed")

VALUE_BYTES = 64  # a number or a text on its way from a repeated field to an array


class Sent(NamedTuple):
    """Flat arrays, as a data set stores them too. An input in several pieces has keys such as "junk.values"."""

    arrays: dict[str, NDArray[Any]]
    rows: dict[str, int]
    """By the input's name, such as "query_codes"."""
    widths: dict[str, int]
    """Bits of codes, dims of embeddings and classes of multi-hot labels; otherwise 0."""


def side_of(name: str) -> str:
    """ "query" or "gallery" for an input that has a row for each of those."""
    return name.removeprefix("reverse_").partition("_")[0]


def plain_name(name: str) -> str:
    """An input's name in Python, whichever field of the message carried it."""
    return name.replace("text_ids", "ids").replace("label_lists", "labels")


class Upload:
    """Takes every input but the rows of a matrix."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._pieces: dict[str, _Growing] = {}
        self._packers: dict[str, bits.CodePacker] = {}
        self._shapes: dict[str, tuple[int, object]] = {}
        self.rows: dict[str, int] = {}

    def add(self, name: str, part: Any) -> None:
        passing = VALUE_BYTES * _repeated_values(part)
        self._call.reserve(passing)
        before = self.rows.get(name, 0)
        rows, pieces = self._read(name, part, before)
        limits.check(f"rows of {name}", before + rows, MAX_ROWS)
        if rows:
            self.rows[name] = before + rows
            for suffix, piece in pieces.items():
                self._call.reserve(piece.nbytes)
                if (growing := self._pieces.get(name + suffix)) is None:
                    self._pieces[name + suffix] = _Growing(piece)
                else:
                    growing.append(piece)
        self._call.reserve(-passing)

    def check_commit(self, commit: pb.RetrievalCommit, matrix_rows: int) -> None:
        for side in SIDES:
            rows = next((rows for name, rows in self.rows.items() if side_of(name) == side), 0)
            checks.total(f"{side} rows", getattr(commit, f"{side}_rows"), rows or matrix_rows * (side == "query"))
        checks.total("judgements", commit.judgements, self.rows.get("qrels", 0))

    def finish(self) -> tuple[Sent, list[str]]:
        """The whole arrays, and notes on them."""
        notes = [note for packer in self._packers.values() for note in packer.finish()]
        arrays = {key: self._pieces.pop(key).whole() for key in list(self._pieces)}
        return Sent(arrays, self.rows, {name: self._shapes.get(name, (0,))[0] for name in self.rows}), notes

    def _read(self, name: str, part: Any, before: int) -> tuple[int, dict[str, NDArray[Any]]]:
        match part.DESCRIPTOR.name:
            case "Texts":
                return part.rows, {"": _text_bytes(name, part)}
            case "Lists":
                return len(part.lengths), _read_lists(name, part)
            case "Qrels":
                if not part.queries.rows == part.items.rows == len(part.grades):
                    raise InvalidInput("qrels must have as many queries and items as grades")
                named = {".queries": _text_bytes(name, part.queries), ".items": _text_bytes(name, part.items)}
                return len(part.grades), {**named, ".grades": np.array(part.grades, np.int32)}
            case "RankedLists":
                if not sum(part.lengths) == part.items.rows == len(part.scores):
                    raise InvalidInput(f"{name} must have as many items and scores as its lengths add up to")
                lengths, scores = np.array(part.lengths, np.uint32), np.array(part.scores, np.float64)
                return len(lengths), {".lengths": lengths, ".scores": scores, ".items": _text_bytes(name, part.items)}
        rows = self._read_array(name, part, before)
        return len(rows), {"": rows}

    def _read_array(self, name: str, part: Any, before: int) -> NDArray[Any]:
        limits.check(f"rows of {name}", before + part.rows, MAX_ROWS)
        if name.endswith("ids"):
            return codec.read_ids(name, part)
        if name.endswith("embeddings"):
            limits.check(f"dims of {name}", part.columns, MAX_DIMS)
            self._check_shape(name, part.columns, part.encoding)
            return matrices.read(name, part)
        if name.endswith("codes"):
            limits.check(f"bits of {name}", part.bits, MAX_BITS)
            threshold = part.threshold if part.HasField("threshold") else None
            if name not in self._packers:
                self._packers[name] = bits.CodePacker(name, threshold)
            self._check_shape(name, part.bits, threshold)
            return codec.read_codes(name, part, self._packers[name], before)
        if name.endswith("cameras") and part.classes:
            raise InvalidInput(f"{name} must have one camera a row, and no classes")
        limits.check(f"classes of {name}", part.classes, MAX_CLASSES)
        self._check_shape(name, part.classes, None)
        return codec.read_labels(name, part, before)

    def _check_shape(self, name: str, width: int, meaning: object) -> None:
        if self._shapes.setdefault(name, (width, meaning)) != (width, meaning):
            raise InvalidInput(f"the parts of {name} differ in their width, encoding or threshold")


class _Growing:
    """An array that gains rows in place, so that it is never held twice. A single part is not copied at all."""

    def __init__(self, first: NDArray[Any]) -> None:
        self._first, self._bytes = first, bytearray()

    def append(self, rows: NDArray[Any]) -> None:
        for piece in (self._first, rows.astype(self._first.dtype, copy=False)):
            self._bytes += np.ascontiguousarray(piece).ravel().view(np.uint8).data
        self._first = self._first[:0].copy()

    def whole(self) -> NDArray[Any]:
        if not self._bytes:
            return self._first
        return np.frombuffer(self._bytes, self._first.dtype).reshape(-1, *self._first.shape[1:])


def _repeated_values(part: Any) -> int:
    if part.DESCRIPTOR.name == "Qrels":
        return len(part.grades) + len(part.queries.values) + len(part.items.values)
    if part.DESCRIPTOR.name == "RankedLists":
        return len(part.lengths) + len(part.scores) + len(part.items.values)
    return len(part.values) + len(getattr(part, "lengths", ()))


def _text_bytes(name: str, part: Any) -> NDArray[np.uint8]:
    return np.frombuffer(texts.read(name, part), np.uint8)


def _read_lists(name: str, part: Any) -> dict[str, NDArray[Any]]:
    lengths, values = np.array(part.lengths, np.uint32), np.array(part.values, np.int32)
    if (total := int(lengths.sum(dtype=np.uint64))) != len(values):
        raise InvalidInput(f"{name} has {len(values)} values, but its lengths add up to {total}")
    if len(values) and values.min() < 0:
        raise InvalidInput(f"{name} has the value {values.min()}: its numbers count from 0")
    return {".lengths": lengths, ".values": values}
