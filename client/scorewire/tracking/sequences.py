"""What a tracking job is made of, and how the names of sequences are matched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Truth:
    """A sequence's truth, for where boxes alone are not enough."""

    boxes: Any
    """Frames x 4."""
    absent: Any = None
    """One flag a frame: the target is occluded or out of view (for GOT-10k, its cover is 0)."""
    attributes: Sequence[str] = ()
    image_size: tuple[float, float] | None = None
    """Width and height, which the got10k protocol needs."""


@dataclass(frozen=True)
class Run:
    """One run of a tracker on a sequence, for where boxes alone are not enough."""

    boxes: Any
    """Frames x 4."""
    seconds: Any = None
    """The time that each frame took."""
    fps: float | None = None
    """The tracker's own figure for its speed, used where there are no `seconds`."""
    kind: Literal["ope", "tre", "sre"] = "ope"
    start: int = 0
    """Rows of truth before the first box: OTB's startFrame - annoBegin."""
    converted: bool = False
    """The boxes came from an affine or corner form, which the otb protocol does not repair."""


def sequence_key(name: str) -> str:
    """The form in which names match: any case, `.`, `_` and `-` alike, and OTB's Human4 with or without its -2."""
    key = name.casefold().replace(".", "-").replace("_", "-")
    return "human4" if key == "human4-2" else key
