"""What one file gives to a retrieval job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from scorewire.files.entries import Entry

Content = Literal["codes", "embeddings", "scores", "distances", "labels", "cameras", "ids", "names"]

SIDES = ("query", "gallery")
VECTORS: tuple[Content, ...] = ("codes", "embeddings")
MATRICES: tuple[Content, ...] = ("scores", "distances")
TRUTH: tuple[Content, ...] = ("labels", "cameras")
ONE_PER_ITEM: tuple[Content, ...] = ("cameras", "ids", "names")


@dataclass
class ItemNames:
    """A column of paths or ids that tells the items apart."""

    heading: str
    kind: str
    is_index: bool
    """Row numbers, which mean something only within the table that they came from."""
    cells: list[str]


@dataclass
class Shard:
    """The array of one file."""

    file: Entry
    array: Any
    """An array or a LazyMatrix. Lists of labels are an array of sets."""
    key: str = ""
    """Where in the file it was: a variable, or a table's column."""
    may_have_header: bool = False
    """The first row may be a header, which only a count of the items can settle."""
    items: Literal["rows", "columns", "either"] = "rows"
    """How a matrix of this origin lies when its sizes cannot tell."""
    columns: Sequence[int] = ()
    """Which columns of a table the array holds."""
    column_names: Sequence[str] = ()
    item_names: Sequence[ItemNames] = ()
    notes: list[str] = field(default_factory=list)
    beside: Callable[[str], Shard | None] = lambda argument: None
    """Reads what the same file holds for another argument, such as `query_labels`."""


Inputs = dict[str, list[Shard]]
"""By the name of the argument."""


def side_and_content(argument: str) -> tuple[str, Content]:
    """A matrix of scores counts with the queries, whose rows it has."""
    side, _, content = argument.rpartition("_")
    return side or "query", content  # type: ignore[return-value]
