"""A sequence's description, the truth that is held for all its runs, and a truth's digest."""

from collections.abc import Sequence

import numpy as np

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.records import Boxes, Floats, Mask

# OTB's Tiger1 has five rows of truth before the frame on which trackers start. Some copies of it lack them.
TIGER1_ROWS, TIGER1_LEAD = 354, 5
NO_FLAGS: Mask = np.zeros(0, bool)

_add_digest = Kernel("scorewire_server.metrics.tracking.kernels", "add_digest")


def as_floats(boxes: Boxes) -> Floats:
    """Boxes as the kernels take them: one run of 64-bit floats."""
    return boxes.astype(np.float64, copy=False).ravel()


def joined(parts: Sequence[tuple[Boxes, Mask]]) -> tuple[Boxes, Mask]:
    """Parts of truth as one, with a flag for every frame."""
    flags = [absent if len(absent) else np.zeros(len(boxes), bool) for boxes, absent in parts]
    return np.concatenate([boxes for boxes, _ in parts]), np.concatenate(flags)


def is_tiger1(name: str) -> bool:
    return name.casefold() == "tiger1"


class Digest:
    """Tells truths apart, whatever their number type or batching. Tiger1 is the same with or without its lead."""

    def __init__(self, may_have_lead: bool) -> None:
        self._rows, self._sums = 0, np.zeros(2, np.uint64)
        self._without_lead = Digest(False) if may_have_lead else None

    def add(self, boxes: Boxes, absent: Mask) -> None:
        if self._without_lead:
            lead = max(0, TIGER1_LEAD - self._rows)
            self._without_lead.add(boxes[lead:], absent[lead:])
        _add_digest(as_floats(boxes), absent, self._rows, self._sums)
        self._rows += len(boxes)

    def value(self) -> tuple[int, int, int]:
        """The number of frames, a hash of their boxes, and one of their absent flags."""
        if self._without_lead and self._rows == TIGER1_ROWS:
            return self._without_lead.value()
        of_boxes, of_flags = self._sums.tolist()
        return self._rows, of_boxes, of_flags


class Truth:
    def __init__(
        self,
        name: str,
        attributes: tuple[str, ...] = (),
        image_size: tuple[float, float] = (0.0, 0.0),
        position: int = 0,
    ) -> None:
        """`position` is its place among the job's sequences."""
        self.name, self.attributes, self.image_size, self.position = name, attributes, image_size, position
        self.rows = 0
        """Rows of held truth; 0 where the batches carry their own."""
        self.box_format = "xywh"
        """The format in which the held truth came."""
        self.is_tiger1 = is_tiger1(name)
        self.digest = Digest(self.is_tiger1)
        self._parts: list[tuple[Boxes, Mask]] = []

    def append(self, boxes: Boxes, absent: Mask) -> None:
        self._parts.append((boxes, absent))
        self.digest.add(boxes, absent)
        self.rows += len(boxes)

    def frames(self, start: int = 0, stop: int | None = None) -> tuple[Boxes, Mask]:
        """Boxes and their absent flags, of which there may be none."""
        if len(self._parts) > 1:
            self._parts = [joined(self._parts)]
        held, absent = self._parts[0]
        return held[start:stop], absent[start:stop]

    def check_fits(self, protocol: Protocol) -> None:
        if protocol.clips and not min(self.image_size) > 0:
            raise InvalidInput(
                f"the {protocol.name} protocol clips boxes to the image, but {self.name} has no image size"
            )

    def release(self) -> None:
        self._parts = []
