"""What a tracking job is made of, and how the names of sequences are matched."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from scorewire import values
from scorewire.errors import InputError


class _Array(Protocol):
    """A NumPy array, or a tensor of any framework."""

    def __array__(self) -> Any: ...


type Boxes = _Array | Sequence[float] | Sequence[Sequence[float]] | Sequence[_Array]
"""An array, tensor or list of the shape (frames, 4). One box may be a vector."""


@dataclass(frozen=True)
class Truth:
    """A sequence's truth, for where boxes alone are not enough.

    Examples
    --------
    >>> import scorewire
    >>> boxes = [[10, 10, 20, 20]] * 3
    >>> truth = scorewire.Truth(boxes, absent=[0, 0, 1], attributes=["OCC"])
    >>> scorewire.connect().tracking(predicted=boxes, truth=truth).attributes["OCC"].frames
    2
    """

    boxes: Any
    """Frames x 4."""
    absent: Any = None
    """One flag a frame: the target is occluded or out of view (for GOT-10k, its cover is 0)."""
    attributes: Sequence[str] = ()
    """The names of the attributes that the sequence carries, such as "OCC"."""
    image_size: tuple[float, float] | None = None
    """Width and height, which the got10k protocol needs."""


@dataclass(frozen=True)
class Run:
    """One run of a tracker on a sequence, for where boxes alone are not enough. A list of runs is pooled.

    Examples
    --------
    >>> import scorewire
    >>> boxes = [[10, 10, 20, 20]] * 2
    >>> scorewire.connect().tracking(predicted=scorewire.Run(boxes, seconds=[0.02, 0.02]), truth=boxes).fps
    50.0
    """

    boxes: Any
    """Frames x 4."""
    seconds: Any = None
    """The time that each frame took."""
    fps: float | None = None
    """The tracker's own figure for its speed, used where there are no `seconds`."""
    kind: Literal["ope", "tre", "sre"] = "ope"
    """One pass, or a run of OTB's temporal or spatial robustness evaluation."""
    start: int = 0
    """Rows of truth before the first box: OTB's startFrame - annoBegin."""
    converted: bool = False
    """The boxes came from an affine or corner form, which the otb protocol does not repair."""


def sequence_key(name: str) -> str:
    """The form in which names match: any case, `.`, `_` and `-` alike, and OTB's Human4 with or without its -2."""
    key = name.casefold().replace(".", "-").replace("_", "-")
    return "human4" if key == "human4-2" else key


class Names:
    """The truth's sequences. A name finds the one that it spells exactly, or else the only one with its key."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._exact: dict[str, None] = {}
        self._by_key: dict[str, list[str]] = {}
        for name in names:
            self.add(name)

    def __contains__(self, name: str) -> bool:
        return name in self._exact

    def add(self, name: str) -> None:
        self._exact[name] = None
        self._by_key.setdefault(sequence_key(name), []).append(name)

    def find(self, name: str) -> str | None:
        if name in self._exact:
            return name
        found = self._by_key.get(sequence_key(name), ())
        if len(found) > 1:
            raise InputError(f"{name!r} could be the sequence {found[0]!r} or {found[1]!r}: spell it as the truth does")
        return found[0] if found else None

    def choose(self, wanted: Sequence[str] | None) -> list[str]:
        if wanted is None:
            return list(self._exact)
        chosen: dict[str, None] = {}
        for name in values.listed(wanted):
            if (found := self.find(values.text("a sequence's name", name))) is None:
                raise InputError(f"the truth has no sequence {name!r}")
            chosen[found] = None
        if not chosen:
            raise InputError("`sequences` is empty")
        return list(chosen)
