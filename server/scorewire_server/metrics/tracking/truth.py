"""A sequence's description, and the truth that is held for all its runs."""

from dataclasses import dataclass, field

import numpy as np

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.tracking.geometry import Mask
from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.run import Boxes


@dataclass
class Truth:
    name: str
    attributes: tuple[str, ...] = ()
    image_size: tuple[float, float] = (0, 0)
    rows: int = 0
    """Rows of held truth; 0 where the batches carry their own."""
    _parts: list[tuple[Boxes, Mask]] = field(default_factory=list)

    def append(self, boxes: Boxes, absent: Mask | None) -> None:
        self._parts.append((boxes, np.zeros(len(boxes), bool) if absent is None else absent))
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
