"""The arrays of a retrieval job, collected from their parts and checked against each other."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import arrays as codec
from scorewire.codec import bits, enums
from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval.limits import MAX_BITS, MAX_CLASSES, MAX_ROWS
from scorewire_server.service import checks
from scorewire_server.service.call import Call

SIDES = ("query", "gallery")

_COPIES = 3  # the parts, their join, and the kernel's layout
_PART_BYTES = 200  # what Python needs to hold an array at all


@dataclass
class Arrays:
    """By name, such as "query_codes". Codes and multi-hot labels are packed."""

    values: dict[str, NDArray[Any]] = field(default_factory=dict)
    widths: dict[str, int] = field(default_factory=dict)
    """Bits of codes, and classes of labels; 0 for class ids."""
    notes: list[str] = field(default_factory=list)

    def take(self, name: str, other: "Arrays", other_name: str) -> None:
        self.values[name], self.widths[name] = other.values[other_name], other.widths[other_name]

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.values:
                raise InvalidInput(f"{name} is missing or empty")

    def check_rows(self, first: str, second: str, source: str = "") -> None:
        rows = len(self.values[first]), len(self.values[second])
        if rows[0] != rows[1]:
            raise InvalidInput(f"{first} has {rows[0]} rows, but {source}{second} has {rows[1]}")

    def check_widths(self, kind: str) -> None:
        widths = [self.widths[f"{side}_{kind}"] for side in SIDES]
        if widths[0] != widths[1]:
            unit = "bits" if kind == "codes" else "multi-hot classes"
            query, gallery = (f"{width} {unit}" if width else "one class id a row" for width in widths)
            raise InvalidInput(f"query_{kind} has {query}, but gallery_{kind} has {gallery}")

    def settle_negative_labels(self, meaning: Any) -> None:
        """Afterwards a negative class id means no label."""
        meaning = enums.name_of(pb.NegativeLabels, meaning, "")
        names = [name for name in self.values if name.endswith("labels") and not self.widths[name]]
        negative = [name for name in names if self.values[name].min() < 0]
        if negative and not meaning:
            row = int((self.values[negative[0]] < 0).argmax())
            raise InvalidInput(
                f"{negative[0]} has the class id {self.values[negative[0]][row]} in row {row} (counting from 0): "
                "say what negative ids mean with `negative_labels='unlabelled'` or `negative_labels='class'`"
            )
        if negative and meaning == "class":
            classes = np.unique(np.concatenate([self.values[name] for name in names]))
            for name in names:
                self.values[name] = classes.searchsorted(self.values[name]).astype(np.int32)


class Upload:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._parts: dict[str, list[NDArray[Any]]] = {}
        self._rows: dict[str, int] = {}
        self._shapes: dict[str, tuple[int, float | None]] = {}
        self._packers: dict[str, bits.CodePacker] = {}

    def add(self, message: pb.RetrievalArrays) -> None:
        for descriptor, part in message.ListFields():
            name = descriptor.name
            before = self._rows.get(name, 0)
            limits.check(f"rows of {name}", before + part.rows, MAX_ROWS)
            values = self._read(name, part, before)
            if len(values):
                self._call.reserve(_COPIES * values.nbytes + _PART_BYTES)
                self._parts.setdefault(name, []).append(values)
                self._rows[name] = before + len(values)

    def _read(self, name: str, part: Any, before: int) -> NDArray[Any]:
        if name.endswith("ids"):
            return codec.read_ids(name, part)
        if name.endswith("labels"):
            limits.check(f"classes of {name}", part.classes, MAX_CLASSES)
            self._check_shape(name, part.classes, None)
            return codec.read_labels(name, part, before)
        limits.check(f"bits of {name}", part.bits, MAX_BITS)
        threshold = part.threshold if part.HasField("threshold") else None
        if name not in self._packers:
            self._packers[name] = bits.CodePacker(name, threshold)
        self._check_shape(name, part.bits, threshold)
        return codec.read_codes(name, part, self._packers[name], before)

    def _check_shape(self, name: str, width: int, threshold: float | None) -> None:
        if self._shapes.setdefault(name, (width, threshold)) != (width, threshold):
            raise InvalidInput(f"the parts of {name} differ in their width or threshold")

    def finish(self, commit: pb.RetrievalCommit | None) -> Arrays:
        """The whole arrays, in id order where there are ids. A unary call has no commit."""
        arrays = Arrays(notes=[note for packer in self._packers.values() for note in packer.finish()])
        for name in list(self._parts):
            parts = self._parts.pop(name)
            arrays.values[name] = parts[0] if len(parts) == 1 else np.concatenate(parts)
            arrays.widths[name] = self._shapes.get(name, (0, None))[0]
        for side in SIDES:
            names = [name for name in arrays.values if name.startswith(side)]
            for name in names[1:]:
                arrays.check_rows(names[0], name)
            if commit is not None:
                checks.total(f"{side} rows", getattr(commit, f"{side}_rows"), self._rows[names[0]] if names else 0)
            if f"{side}_ids" in names:
                _order_by_id(arrays, side)
        return arrays


def _order_by_id(arrays: Arrays, side: str) -> None:
    ids = arrays.values.pop(f"{side}_ids")
    _, kept, originals = np.unique(ids, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(kept[originals] != np.arange(len(ids)))
    if len(repeats):
        arrays.notes.append(f"{side}_ids: {len(repeats):,} repeated rows were dropped")
    for name in (f"{side}_labels", f"{side}_codes"):
        if (values := arrays.values.get(name)) is None:
            continue
        rows = values.reshape(len(values), -1)
        differing = repeats[(rows[repeats] != rows[kept[originals[repeats]]]).any(axis=1)]
        if len(differing) and name.endswith("labels"):
            raise InvalidInput(f"{side}_ids repeats the id {ids[differing[0]]} on rows whose labels differ")
        if len(differing):
            arrays.notes.append(
                f"{name}: {len(differing):,} repeated rows had another code than the first, which counts"
            )
        arrays.values[name] = values[kept]
