"""A table, and the choice of its columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from scorewire.errors import InputError, nearest, require

if TYPE_CHECKING:
    import pandas

Format = Literal["text", "csv", "markdown", "latex", "html"]


class Estimate(NamedTuple):
    """A cell that stands for one or more results."""

    mean: float
    deviation: float | None
    """The sample standard deviation; None for a single result."""
    results: int
    digits: int
    place: int | None = None
    """1 for the best of its column, and 2 for the second."""


type Cell = str | int | float | Estimate | None


@dataclass(frozen=True)
class Table:
    """Rows under a header, which can be printed, shown in a notebook, or turned into a DataFrame.

    Examples
    --------
    >>> from scorewire.tables import Table
    >>> table = Table("Scores", ["method", "mAP", "P@10"], [["ours", 0.81234, 0.9]])
    >>> print(table.select("mAP"))
    Scores
    method     mAP
    ------  ------
    ours    0.8123
    """

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    definitions: Sequence[str] = ()
    """Each row's, where they differ from the caption."""
    optional: Sequence[str] = ()
    """The headers of the columns that are shown only if `select` names them."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """By header, the result's name for a column, which `select` takes too."""
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By header, the parts that it is joined from. LaTeX sets them in rows, each over the columns that share it."""
    decimals: int = 4
    """Those of a column of numbers below 10. Any other gets two."""

    def render(self, format: Format = "text") -> str:
        """Return the table as "text", "csv", "markdown", "latex" (with booktabs) or "html". Only CSV has all digits."""
        from scorewire.tabular.formats import FORMATS

        if format not in FORMATS:
            raise InputError(f"a table's format is one of {', '.join(FORMATS)}, not {format!r}")
        return FORMATS[format](self.shown())

    def select(self, *columns: str) -> Table:
        """Return these columns, after as many of the first ones as it takes to tell the rows apart.

        A column is named by its header or by its field in the result, in any case. "all" gives every column.
        """
        if [_key(name) for name in columns] == ["all"]:
            return replace(self, optional=())
        chosen = []
        for name in columns:
            if (column := self.find(name)) is None:
                raise InputError(f"the table has no column {name!r}{nearest(name, self.column_names())}")
            chosen.append(column)
        naming = 0
        while naming < len(self.header) and not any(isinstance(row[naming], (float, Estimate)) for row in self.rows):
            naming += 1
            if len({tuple(row[:naming]) for row in self.rows}) == len(self.rows):
                break
        return replace(self._with(dict.fromkeys([*range(naming), *chosen])), optional=())

    def find(self, name: str) -> int | None:
        """Return the position of the column that `select` would take for this name, or None."""
        if name in self.header:
            return self.header.index(name)
        spellings = [(_key(header), _key(self.fields.get(header, header))) for header in self.header]
        return next((column for column, keys in enumerate(spellings) if _key(name) in keys), None)

    def column_names(self) -> list[str]:
        """Return a name for each column, optional ones included."""
        return [self.fields.get(header, header) for header in self.header]

    def shown(self) -> Table:
        """Return the table without its optional columns."""
        return self._with(column for column, header in enumerate(self.header) if header not in self.optional)

    def without_empty_columns(self) -> Table:
        """Return the table without the columns that no row fills."""
        filled = (column for column in range(len(self.header)) if any(row[column] is not None for row in self.rows))
        return self._with(filled) if self.rows else self

    def flat(self) -> Table:
        """Return the table with plain numbers: the deviation and count behind a mean get columns of their own."""
        header: list[str] = []
        columns: list[list[Any]] = []
        for name, cells in zip(self.header, zip(*self.rows, strict=False), strict=False):
            header.append(name)
            columns.append([cell.mean if isinstance(cell, Estimate) else cell for cell in cells])
            if any(isinstance(cell, Estimate) and cell.results > 1 for cell in cells):
                header += [f"{name} std", f"{name} n"]
                columns += [[getattr(cell, part, None) for cell in cells] for part in ("deviation", "results")]
        return replace(self, header=header, rows=list(zip(*columns, strict=False))) if self.rows else self

    def to_pandas(self) -> "pandas.DataFrame":  # noqa: UP037 (so that its signature can be read without pandas)
        """Return the columns that are shown as a DataFrame, with the caption in its `attrs`. It needs pandas."""
        table = self.shown().flat()
        frame = require("pandas", "a DataFrame").DataFrame(list(table.rows), columns=list(table.header))
        frame.attrs["caption"] = self.caption
        return frame

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")

    def _with(self, columns: Iterable[int]) -> Table:
        kept = list(columns)
        if kept == list(range(len(self.header))):
            return self
        rows = [[row[column] for column in kept] for row in self.rows]
        return replace(self, header=[self.header[column] for column in kept], rows=rows)


def stacked(tables: Sequence[Table]) -> Table:
    """Return the rows of several tables under one header, which has the columns of them all."""
    if len(tables) == 1:
        return tables[0]
    parts = [table.shown().flat() for table in tables]
    header = list(dict.fromkeys(name for part in parts for name in part.header))
    named = [dict(zip(part.header, row, strict=False)) for part in parts for row in part.rows]
    definitions = [text for part in parts for text in part.definitions or [part.caption] * len(part.rows)]
    return Table("", header, [[row.get(name) for name in header] for row in named], definitions)


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())
