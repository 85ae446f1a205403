"""A table as text, CSV, Markdown, LaTeX or HTML. In each of them a name stays text."""

import csv
import html
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from scorewire.printing import printable
from scorewire.tabular.table import Cell, Estimate, Table

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATH = {  # pdflatex stops at these, and ablations are often named with them
    **dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)),
    "≤": "leq",
    "≥": "geq",
    "≈": "approx",
    "∞": "infty",
    "ℓ": "ell",  # noqa: RUF001
    "↔": "leftrightarrow",
}
_LATEX_ESCAPES = {
    **{character: f"$\\{name}$" for character, name in _MATH.items()},
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # these would be read as part of a \\ before them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


class _Style(NamedTuple):
    escape: Callable[[str], str]
    places: Mapping[Any, str]
    """How an estimate is set, by its place."""
    plus_minus: str = " ± "
    missing: str = "-"


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", text)


def _escape_latex(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", "".join(_LATEX_ESCAPES.get(character, character) for character in text))


_TEXT = _Style(str, {None: "{}"})
_MARKED_TEXT = _Style(str, {1: "{} *", 2: "{} +", None: "{}  "})
_MARKDOWN = _Style(_escape_markdown, {1: "**{}**", 2: "<u>{}</u>", None: "{}"})
_LATEX = _Style(_escape_latex, {1: r"\textbf{{{}}}", 2: r"\underline{{{}}}", None: "{}"}, r" $\pm$ ")
_HTML = _Style(html.escape, {1: "<b>{}</b>", 2: "<u>{}</u>", None: "{}"})


def cell_texts(table: Table, style: _Style = _TEXT) -> list[list[str]]:
    """The header and the rows. A column with a value of 10 or more gets two decimals."""
    is_large = [
        any(isinstance(cell, float) and abs(cell) >= 10 for cell in column) for column in zip(*table.rows, strict=False)
    ]

    def text(column: int, cell: Cell) -> str:
        if isinstance(cell, str):
            return style.escape(printable(cell))
        if isinstance(cell, Estimate):
            numbers = (f"{number:.{cell.digits}f}" for number in (cell.mean, cell.deviation) if number is not None)
            return style.places[cell.place].format(style.plus_minus.join(numbers))
        if isinstance(cell, float):
            return f"{cell:.{2 if is_large[column] else table.decimals}f}"
        return style.missing if cell is None else str(cell)

    return [list(itertools.starmap(text, enumerate(row))) for row in (table.header, *table.rows)]


def numeric_columns(table: Table) -> list[bool]:
    return [not any(isinstance(row[column], str) for row in table.rows) for column in range(len(table.header))]


def _text(table: Table) -> str:
    has_places = any(isinstance(cell, Estimate) and cell.place for row in table.rows for cell in row)
    cells, numeric = cell_texts(table, _MARKED_TEXT if has_places else _TEXT), numeric_columns(table)
    widths = [max(map(_width, column)) for column in zip(*cells, strict=False)]
    cells.insert(1, ["-" * width for width in widths])

    def padded(cell: str, width: int, right: bool) -> str:
        space = " " * (width - _width(cell))
        return space + cell if right else cell + space

    lines = [
        printable(table.caption),
        *("  ".join(map(padded, row, widths, numeric, strict=False)).rstrip() for row in cells),
    ]
    return "\n".join(lines + ["* best, + second"] * has_places)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def _csv(table: Table) -> str:
    """A file has no place for a caption, so that is the last column."""

    def inert(cell: Cell) -> Cell:  # a spreadsheet would run these as formulas
        if not isinstance(cell, str):
            return cell
        return ("'" if cell.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(cell)

    table, output = table.flat(), io.StringIO()
    definitions = ["definition", *(table.definitions or [table.caption] * len(table.rows))]
    rows = ([*row, definition] for row, definition in zip((table.header, *table.rows), definitions, strict=False))
    csv.writer(output, lineterminator="\n").writerows(map(inert, row) for row in rows)
    return output.getvalue().rstrip("\n")


def _markdown(table: Table) -> str:
    cells = cell_texts(table, _MARKDOWN)
    cells.insert(1, ["---:" if numeric else "---" for numeric in numeric_columns(table)])
    return "\n".join([_escape_markdown(printable(table.caption)), "", *(f"| {' | '.join(row)} |" for row in cells)])


def _html(table: Table) -> str:
    header, *rows = cell_texts(table, _HTML)
    head = "".join(f"<th>{cell}</th>" for cell in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    caption = html.escape(printable(table.caption))
    return f"<table><caption>{caption}</caption><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _latex(table: Table) -> str:
    rows = [" & ".join(row) + r" \\" for row in cell_texts(table, _LATEX)[1:]]
    columns = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    body = [r"\toprule", *_latex_header(table), r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([f"% {printable(table.caption)}", rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"])


def _latex_header(table: Table) -> Iterator[str]:
    paths = [tuple(table.levels.get(header, [header])) for header in table.header]
    depth = max(map(len, paths))
    paths = [("",) * (depth - len(path)) + tuple(_escape_latex(printable(part)) for part in path) for path in paths]
    for level in range(1, depth):
        cells, rules, first = [], [], 1
        for above, group in itertools.groupby(path[:level] for path in paths):
            count = len(list(group))
            cells.append(rf"\multicolumn{{{count}}}{{c}}{{{above[-1]}}}")
            rules += [rf"\cmidrule(lr){{{first}-{first + count - 1}}}"] if above[-1] else []
            first += count
        yield " & ".join(cells) + r" \\"
        yield " ".join(rules)
    yield " & ".join(path[-1] for path in paths) + r" \\"


FORMATS = {"text": _text, "csv": _csv, "markdown": _markdown, "latex": _latex, "html": _html}
