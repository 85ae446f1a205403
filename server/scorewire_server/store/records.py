"""What the store takes and gives."""

from datetime import UTC, datetime
from typing import Any, NamedTuple


class Request(NamedTuple):
    """Who writes, and the id that they gave the write, which may be empty."""

    author: str
    id: str


class Sealing(NamedTuple):
    submissions_per_day: int
    closes: str
    """In the form of `now`, or empty."""


class Dataset(NamedTuple):
    name: str
    digest: str
    author: str
    time: str
    description: dict[str, Any]
    files: dict[str, str]
    """Each array's digest."""
    sealing: Sealing | None = None


class Score(NamedTuple):
    """What one ranking needs of a step."""

    identity: str
    """Equal for steps that may be ranked together."""
    value: float | None
    summary: bytes


class Recorded(NamedTuple):
    """A result as it is kept."""

    result: bytes
    scores: list[Score]


class Step(NamedTuple):
    author: str
    run: str
    step: int
    time: str
    kind: str
    dataset: str
    dataset_digest: str
    sealed: bool
    superseded: bool = False


class Token(NamedTuple):
    name: str
    role: str
    time: str


def now() -> str:
    return stamp(datetime.now(UTC))


def stamp(moment: datetime) -> str:
    """RFC 3339 in UTC, which sorts as text."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"
