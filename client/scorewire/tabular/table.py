"""A table and its formats. In each of them a name stays text."""

from __future__ import annotations

import csv
import html
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Union

from scorewire.errors import InputError
from scorewire.printing import printable

Cell = Union[str, int, float, None]

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # these would be read as part of a \\ before them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    definitions: Sequence[str] = ()
    """Each row's, where they differ from the caption."""

    def render(self, format: str = "text") -> str:
        """As "text", "csv", "markdown" or "latex" (with booktabs). Only CSV has all digits."""
        formats = {
            "text": self._text,
            "csv": self._csv,
            "markdown": self._markdown,
            "latex": self._latex,
            "html": self._html,
        }
        if format not in formats:
            raise InputError(f"a table's format is one of {', '.join(formats)}, not {format!r}")
        return formats[format]()

    def __str__(self) -> str:
        return self._text()

    def _repr_markdown_(self) -> str:
        return self._markdown()

    def without_empty_columns(self) -> Table:
        kept = [column for column in range(len(self.header)) if any(row[column] is not None for row in self.rows)]
        header, *rows = ([row[column] for column in kept] for row in (self.header, *self.rows))
        return Table(self.caption, header, rows, self.definitions) if rows else self  # type: ignore[arg-type]

    def _cells(self, escape: Any = str) -> list[list[str]]:
        is_large = [any(isinstance(cell, float) and abs(cell) >= 10 for cell in column) for column in zip(*self.rows)]
        return [
            [
                escape(printable(cell)) if isinstance(cell, str) else _number(cell, is_large[at])
                for at, cell in enumerate(row)
            ]
            for row in (self.header, *self.rows)
        ]

    def _numeric(self) -> list[bool]:
        return [not any(isinstance(row[column], str) for row in self.rows) for column in range(len(self.header))]

    def _text(self) -> str:
        cells, numeric = self._cells(), self._numeric()
        widths = [max(map(_width, column)) for column in zip(*cells)]
        cells.insert(1, ["-" * width for width in widths])

        def padded(cell: str, width: int, right: bool) -> str:
            space = " " * (width - _width(cell))
            return space + cell if right else cell + space

        return "\n".join(
            [printable(self.caption), *("  ".join(map(padded, row, widths, numeric)).rstrip() for row in cells)]
        )

    def _csv(self) -> str:
        """A file has no place for a caption, so that is the last column."""

        def inert(cell: Cell) -> Cell:  # a spreadsheet would run these as formulas
            if not isinstance(cell, str):
                return cell
            return ("'" if cell.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(cell)

        output = io.StringIO()
        definitions = ["definition", *(self.definitions or [self.caption] * len(self.rows))]
        rows = [[*row, definition] for row, definition in zip((self.header, *self.rows), definitions)]
        csv.writer(output, lineterminator="\n").writerows([inert(cell) for cell in row] for row in rows)
        return output.getvalue().rstrip("\n")

    def _markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", text)

        cells = self._cells(escape)
        cells.insert(1, ["---:" if numeric else "---" for numeric in self._numeric()])
        return "\n".join([escape(printable(self.caption)), "", *(f"| {' | '.join(row)} |" for row in cells)])

    def _html(self) -> str:
        header, *rows = self._cells(html.escape)
        lines = [
            "".join(f"<{tag}>{cell}</{tag}>" for cell in row)
            for tag, row in [("th", header), *(("td", r) for r in rows)]
        ]
        return f"<table><caption>{html.escape(self.caption)}</caption><tr>{'</tr><tr>'.join(lines)}</tr></table>"

    def _latex(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"-(?=-)", "-{}", "".join(_LATEX.get(character, character) for character in text))

        header, *rows = (" & ".join(row) + r" \\" for row in self._cells(escape))
        columns = "".join("r" if numeric else "l" for numeric in self._numeric())
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([f"% {printable(self.caption)}", rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"])


def _number(cell: int | float | None, in_large_column: bool) -> str:
    if cell is None:
        return "-"
    return str(cell) if isinstance(cell, int) else f"{cell:.{2 if in_large_column else 4}f}"


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
