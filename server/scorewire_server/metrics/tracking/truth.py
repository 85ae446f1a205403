"""A sequence's description, the truth that is held for all its runs, and a truth's digest."""

from dataclasses import dataclass, field

import numpy as np

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.records import Boxes, Mask

# OTB's Tiger1 has five rows of truth before the frame on which trackers start. Some copies of it lack them.
TIGER1_ROWS, TIGER1_LEAD = 354, 5
NO_FLAGS: Mask = np.zeros(0, bool)
FRAMES_AT_ONCE = 16_384
"""The most that are converted to 64-bit floats together."""

_add_digest = Kernel("scorewire_server.metrics.tracking.kernels", "add_digest")


def is_tiger1(name: str) -> bool:
    return name.casefold() == "tiger1"


class Digest:
    """Tells truths apart, whatever their number type or batching. Tiger1 is the same with or without its lead."""

    def __init__(self, name: str) -> None:
        self._rows = 0
        self._sums_by_lead = {lead: np.zeros(2, np.uint64) for lead in ((0, TIGER1_LEAD) if is_tiger1(name) else (0,))}

    def add(self, boxes: Boxes, absent: Mask) -> None:
        for lead, sums in self._sums_by_lead.items():
            for start in range(max(0, lead - self._rows), len(boxes), FRAMES_AT_ONCE):
                rows = slice(start, start + FRAMES_AT_ONCE)
                _add_digest(np.asarray(boxes[rows], np.float64).ravel(), absent[rows], self._rows + start - lead, sums)
        self._rows += len(boxes)

    def value(self) -> tuple[int, int, int]:
        """The number of frames, a hash of their boxes, and one of their absent flags."""
        lead = max(self._sums_by_lead) if self._rows == TIGER1_ROWS else 0
        of_boxes, of_flags = self._sums_by_lead[lead].tolist()
        return self._rows - lead, of_boxes, of_flags


@dataclass
class Truth:
    name: str
    attributes: tuple[str, ...] = ()
    image_size: tuple[float, float] = (0.0, 0.0)
    position: int = 0
    """Its place among the job's sequences."""
    rows: int = 0
    """Rows of held truth; 0 where the batches carry their own."""
    box_format: str = "xywh"
    """The format in which the held truth came."""
    _parts: list[tuple[Boxes, Mask]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.digest = Digest(self.name)

    def append(self, boxes: Boxes, absent: Mask) -> None:
        self._parts.append((boxes, absent if len(absent) else np.zeros(len(boxes), bool)))
        self.digest.add(boxes, absent)
        self.rows += len(boxes)

    def frames(self, start: int = 0, stop: int | None = None) -> tuple[Boxes, Mask]:
        if len(self._parts) > 1:
            boxes, flags = zip(*self._parts, strict=True)
            self._parts = [(np.concatenate(boxes), np.concatenate(flags))]
        held, absent = self._parts[0]
        return held[start:stop], absent[start:stop]

    def check_fits(self, protocol: Protocol) -> None:
        if protocol.clips and not min(self.image_size) > 0:
            raise InvalidInput(
                f"the {protocol.name} protocol clips boxes to the image, but {self.name} has no image size"
            )

    def release(self) -> None:
        self._parts = []
