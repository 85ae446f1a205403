"""What the store takes and gives."""

from datetime import UTC, datetime
from typing import Any, NamedTuple


class Request(NamedTuple):
    """Who writes, and the id that they gave the write, which may be empty."""

    author: str
    id: str


class Dataset(NamedTuple):
    name: str
    digest: str
    author: str
    time: str
    description: dict[str, Any]
    files: dict[str, str]
    """Each array's digest."""


class Step(NamedTuple):
    author: str
    run: str
    step: int
    time: str
    figure: str
    score: float | None
    definition: str
    coverage: str
    dataset: str
    dataset_digest: str
    kind: str


class Token(NamedTuple):
    name: str
    role: str
    time: str


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
