"""The one parser of text tables: separators, quotes, titles, headers and numbers as people save them."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import IMAGE_SUFFIXES, Entry, reading

NUMBER, PATH, WORD = "n", "p", "w"

_SUFFIXES = "|".join(suffix[1:] for suffix in (*IMAGE_SUFFIXES, ".avi", ".mp4", ".wav", ".npy"))
_NUMBER = re.compile(r"[-+\u2212]?(([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?|nan|inf(inity)?)|true|false", re.I)
_DECIMALS = re.compile(r"(?:-?[0-9]+(?:\.[0-9]+(?:e[-+][0-9]+)?)?(?:\t(?=.)|\Z))+")
_PATH = re.compile(rf".+\.({_SUFFIXES})|\S*[/\\]\S*([/\\]|[0-9])\S*", re.I)
_LEADING_PATH = re.compile(rf'[^"\t]+?\.({_SUFFIXES})(?=\s)', re.I)
_NO_VALUE = re.compile(r"#?n/?a|#[a-z/0]+[!?]|nan|null|none|nil|missing|lost|error|failed|unknown", re.I)
_ANY_SEPARATOR = re.compile(r"\s*,\s*|\s+")
_MOST_HEADINGS = 30
_PEEKED_ROWS = 20
_FILLER = ' \t\xa0,;|"'


@dataclass
class Table:
    """Rows of equal width. Each row is one string with tabs between its cells, so that no step loops over cells."""

    path: str
    header: list[str] | None
    rows: list[str]
    lines: Sequence[int]
    """The line number of each row."""
    kinds: str
    """NUMBER, PATH or WORD for each column, as most rows have it."""
    separator: str
    hollow_lines: list[int]
    """Lines among the rows that hold separators and nothing else."""
    headings: Sequence[int] = ()
    """The lines of the titles and the header."""

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def column(self, index: int) -> list[str]:
        return [row.split("\t", index + 1)[index].strip() for row in self.rows]

    def peek(self, index: int) -> list[str]:
        """The first few cells of a column."""
        return [row.split("\t", index + 1)[index].strip() for row in self.rows[:_PEEKED_ROWS]]

    def take_header(self) -> None:
        """Make the first row the header."""
        self.headings = [*self.headings, self.lines[0]]
        self.header, self.rows, self.lines = _cells(self.rows[0]), self.rows[1:], self.lines[1:]

    def starts_with_column_numbers(self) -> bool:
        """Whether the first row is 0, 1, 2..., which is what pandas calls columns that have no names."""
        counted = [str(index) for index in range(len(self.kinds))]
        return self.header is None and len(self.rows) > 1 and _cells(self.rows[0]) == counted

    def numbers(self, columns: Sequence[int] | None = None) -> NDArray[np.float64]:
        columns = range(len(self.kinds)) if columns is None else columns
        try:
            return _load(self.rows, columns)
        except ValueError:
            rows = self._respelled(columns)
        try:
            return _load(rows, range(len(columns)))
        except ValueError as error:
            for row, text in enumerate(rows):
                for column, cell in zip(columns, _cells(text), strict=False):
                    if "," in cell or not _NUMBER.fullmatch(cell):
                        found = _cells(self.rows[row])[column]
                        problem = f"is {found[:40]!r}, not a number" if found else "is empty"
                        raise self.error(row, f"column {column + 1} {problem}") from error
            raise InputError(f"{self.path}: {error}") from error

    def values(self, columns: Sequence[int]) -> NDArray[Any]:
        """The same as `numbers`, but as integers if all are whole."""
        return whole_if_exact(self.numbers(columns))

    def _respelled(self, columns: Sequence[int]) -> list[str]:
        """The columns with TRUE, FALSE, typeset minus signs and decimal commas in the spelling that NumPy reads."""
        rows = self.rows
        if list(columns) != list(range(len(self.kinds))):
            rows = ["\t".join(map(row.split("\t").__getitem__, columns)) for row in rows]
        text = "\n".join(rows).lower().replace("\u2212", "-").replace("\xa0", " ")
        if "true" in text or "false" in text:
            text = re.sub(r"\bfalse\b(?![.,])", "0", re.sub(r"\btrue\b(?![.,])", "1", text))
        if "," in text:
            # Where every comma could also group thousands, only semicolons between cells vouch for a decimal comma.
            decimal = self.separator == ";" or re.search(r",(?![0-9]{3}\b)|\b0,|[0-9]{4},", text)
            if "." in text or not decimal:
                row = text.count("\n", 0, text.index(","))
                cell = next(cell for cell in _cells(rows[row]) if "," in cell)
                raise self.error(row, f"the comma in {cell[:40]!r} is ambiguous; write numbers as in 1234.5")
            text = text.replace(",", ".")
        return text.split("\n")


def decode(path: str, data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text (a zero byte); save the file as UTF-8")
    return text


def read_json(file: Entry) -> Any:
    """A JSON file's value. JSON Lines, under any name, are the list of their values."""
    import json

    text = decode(file.path, file.read())
    with reading(file.path, "JSON"):
        if file.suffix == ".jsonl" or re.match(r"\{.*\}\s*\n\{", text):
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        return json.loads(text)


def whole_if_exact(values: NDArray[np.float64]) -> NDArray[Any]:
    if not all(float(value).is_integer() for value in values.flat[:_PEEKED_ROWS]):
        return values
    largest = max(values.max(), -values.min())
    if not largest < 2**53:
        return values
    whole = values.astype(np.int8 if largest < 128 else np.int64)
    return whole if (whole == values).all() else values


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or what pandas or a spreadsheet writes for no value."""
    return bool(re.fullmatch(r"|nan|#?n/a|#[a-z/0]+[!?]", cell, re.I))


def is_comment(line: str) -> bool:
    """A spreadsheet's #N/A is a damaged cell, not a comment."""
    return line.startswith(("# ", "#\t", "##", "% ", "// ", "```")) or line == "#"


def parse_table(path: str, data: bytes, *, least_columns: int = 1, separators: str = ";\t|,") -> Table:
    """Split text into rows of cells. Rows with fewer than `least_columns` may mix commas, tabs and spaces."""
    everything = decode(path, data).splitlines()
    lines = [number for number, line in enumerate(everything, 1) if line.strip(_FILLER) and not is_comment(line)]
    if not lines:
        raise InputError(f"{path}: the file is empty")
    rows = [everything[number - 1] for number in lines]
    if rows[-1].lstrip().startswith(("[", "(")):  # Printed lists and tuples.
        rows = [row.strip().strip("[](),") for row in rows]
    separator = _choose_separator(_sample(rows), separators, least_columns)
    with reading(path, "a table"):
        rows = _with_tabs(rows, separator)
    if least_columns > 1 and separator != ";":
        rows = _split_short_rows(rows, least_columns)
    signatures = Counter(map(_kinds, _sample(rows)))
    kinds = max(signatures, key=lambda kinds: (signatures[kinds], kinds.count(NUMBER), -kinds.count(WORD), len(kinds)))

    first = _count_headings(rows, kinds, separator)
    above = _cells(rows[first - 1]) if first else []
    if not first and lines[0] > 1:  # numpy.savetxt writes its header as a comment.
        above = re.split(r"\s*[,;]\s*|\s+", everything[lines[0] - 2].strip("#%/ \t"))
    has_header = any(above) and (len(above) == len(kinds) or (len(above) > len(kinds) > 1 and separator != " "))
    header = above[: len(kinds)] if has_header else None

    start = lines[first - 1] if first and header else lines[first]
    skipped = set(range(start, lines[-1])).difference(lines) if lines[-1] - lines[0] >= len(lines) else ()
    hollow = sorted(n for n in skipped if everything[n - 1].strip() and not is_comment(everything[n - 1]))
    table = Table(path, header, rows[first:], lines[first:], kinds, separator, hollow, lines[:first])
    if set(map(str.count, table.rows, repeat("\t"))) != {len(kinds) - 1}:
        _fill_remarks(table, above if header and separator != " " else [])
    return table


def _fill_remarks(table: Table, header: list[str]) -> None:
    """Rows may differ in width only where the header's last columns are text that some rows leave empty."""
    usual, needed = len(table.kinds), max(1, len(table.kinds.rstrip(WORD)))
    for index, row in enumerate(table.rows):
        cells = _cells(row)
        if len(cells) != usual and (not needed <= len(cells) <= len(header) or NUMBER in map(kind_of, cells[usual:])):
            raise table.error(index, f"{len(cells)} cell(s) in {' '.join(cells)[:40]!r}; others have {usual}")
        table.rows[index] += "\t" * (len(header) - len(cells))
    table.header, table.kinds = header, table.kinds.ljust(len(header), WORD)


def _load(rows: list[str], columns: Sequence[int]) -> NDArray[np.float64]:
    if not all(rows):  # loadtxt would skip the row.
        raise ValueError("an empty cell")
    options: dict[str, Any] = {"delimiter": "\t", "comments": None, "usecols": list(columns), "ndmin": 2}
    return np.loadtxt(rows, np.float64, **options)


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.split("\t")]


def kind_of(cell: str) -> str:
    """NUMBER, PATH or WORD."""
    return NUMBER if _NUMBER.fullmatch(cell) else PATH if _PATH.fullmatch(cell[-255:]) else WORD


def _kinds(row: str) -> str:
    if _DECIMALS.fullmatch(row):  # One match for the row, since embeddings have thousands of columns.
        return NUMBER * (row.count("\t") + 1)
    return "".join(map(kind_of, _cells(row)))


def _sample(rows: list[str]) -> list[str]:
    """A few rows from the second half, which is past any title."""
    half = rows[len(rows) // 2 :]
    return half[:: len(half) // 8 + 1]


def _choose_separator(sample: list[str], separators: str, least_columns: int) -> str:
    """The first separator that half of the rows have, or "" for a single column of names, which may hold spaces.

    csv.Sniffer gives up on the very files that need a choice: one column, a damaged row, or commas in paths.
    """
    rows = [re.sub(r'"[^"]*"', "a.jpg", row).strip() for row in sample]
    rows = ["a.jpg" + row[path.end() :] if (path := _LEADING_PATH.match(row)) else row for row in rows]
    if all(re.fullmatch(r"a\.jpg\s+[-+.0-9e]+ [-+.0-9e\s]+", row) for row in rows):
        return " "  # An image list may have a tab after the path, and spaces between the values.
    if all(re.match(rf"[^,;|\t]+\.({_SUFFIXES}),|[^,;|\t]+,[^0-9 ][^;\t]*\|", row, re.I) for row in rows):
        return ","  # What follows may be a list in one cell, as in `a.jpg,cat|dog`.
    for mark in separators:
        count = sum(mark in row and not (mark == "\t" and re.search(r",\s*\t", row)) for row in rows)
        if 2 * count >= len(rows) + (mark == "|"):
            return mark
    spaced = [cells for cells in map(str.split, rows) if len(cells) > 1]
    tabular = sum(least_columns > 1 or _are_cells(words) for words in spaced)
    return " " if 2 * tabular >= len(rows) else ""


def _are_cells(words: list[str]) -> bool:
    """Whether the words of a line are cells, and not one name such as `sea lion` or `3 toed sloth`."""
    starts_with_bits = re.fullmatch(r"[01]{4,}|[-+]{4,}", words[0])
    return bool(starts_with_bits) or NUMBER in map(kind_of, words[1:]) or PATH in map(kind_of, words)


def _with_tabs(rows: list[str], separator: str) -> list[str]:
    """Put one tab between cells, and drop quotes and the empty columns on either side."""
    text = "\n".join(rows)
    if separator == " " and '"' not in text:
        tabbed = text.replace(" ", "\t")
        if "\t\t" in tabbed or "\xa0" in text:
            tabbed = "\n".join(["\t".join(row.split()) for row in rows])
        split = [row.strip("\t") for row in tabbed.split("\n")]
        if len({row.count("\t") for row in split}) > 1 or _LEADING_PATH.match(rows[-1].split(None, 1)[-1] + " "):
            split = [_rejoin_path(row) for row in split]
        return split
    if separator != "\t":
        text = text.replace("\t", " ")
    if '"' in text:
        lines = [line.strip() if separator == " " else line for line in text.split("\n")]
        # One reader a line, so that a stray quote cannot swallow the rows below it.
        rows = ["\t".join(next(csv.reader([ln], delimiter=separator or "\t", skipinitialspace=True))) for ln in lines]
    else:
        rows = (text.replace(separator, "\t") if separator else text).split("\n")
    rows = [row.rstrip("\t \xa0") for row in rows]
    margin = min(len(row) - len(row.lstrip("\t")) for row in _sample(rows))
    return [row[margin:] if row.startswith("\t" * margin) else row for row in rows] if margin else rows


def _rejoin_path(row: str) -> str:
    """Undo the split of a leading path at its spaces."""
    path = _LEADING_PATH.match(row.replace("\t", " "))
    return path[0] + row[path.end() :] if path and kind_of(row.partition("\t")[0]) != NUMBER else row


def _split_short_rows(rows: list[str], least_columns: int) -> list[str]:
    short = [row.count("\t") < least_columns - 1 for row in rows]
    if not any(short) or any(
        re.search(r"[0-9],[0-9]", row) for row, is_short in zip(rows, short, strict=True) if not is_short
    ):
        return rows  # Among decimal commas, a short row has lost a cell.
    return [
        _ANY_SEPARATOR.sub("\t", row.strip(", ")) if is_short else row
        for row, is_short in zip(rows, short, strict=True)
    ]


def _count_headings(rows: list[str], kinds: str, separator: str) -> int:
    """How many leading rows are titles or the header. A row that could be damaged data is neither."""
    top = rows[:_MOST_HEADINGS]
    if set(kinds) == {WORD}:
        return next((index for index, row in enumerate(top) if row.count("\t") + 1 >= len(kinds)), 0)
    if _DECIMALS.fullmatch(top[0]):
        return 0
    for index, (cells, below) in enumerate(zip(map(_cells, top), map(_cells, top[1:]), strict=False)):
        if _is_header(cells, kinds):
            # Split at its spaces, or over a single column, a title can be as wide as the header below it.
            if not (_is_header(below, kinds) and (separator == " " or len(kinds) == 1)):
                return index + 1
        elif not _is_wording(cells, kinds) or (len(cells) == len(kinds) and not _is_header(below, kinds)):
            return index
    return len(top) - 1


def _is_header(cells: list[str], kinds: str) -> bool:
    if len(cells) != len(kinds):
        return False
    numbers = [cell for cell in cells if cell.isdecimal()]
    if 0 < len(numbers) < len(cells) and numbers == list(map(str, range(len(numbers)))):
        # pandas numbers the columns that have no names; an empty corner or a third number gives it away.
        others = [cell for cell in cells[not cells[0] :] if not cell.isdecimal()]
        if (not cells[0] or len(numbers) > 2) and all(_is_wording([cell], PATH) for cell in others):
            return True
    if len(cells) == 1:  # One cell is little to go by, so "about 3" is damaged data.
        return _is_wording(cells, kinds) and NUMBER not in map(kind_of, cells[0].split())
    is_data = any(kind != WORD and kind_of(cell) == kind for cell, kind in zip(cells, kinds, strict=False))
    return not is_data and len(set(cells)) > 1 and _is_wording(cells, kinds)


def _is_wording(cells: list[str], kinds: str) -> bool:
    """Whether a row is mostly words, other than those that stand for a missing value."""
    tokens = [token for token in re.split(r"[\s,;|]+", " ".join(cells)) if not _NO_VALUE.fullmatch(token)]
    numbers = sum(kind_of(token) == NUMBER for token in tokens)
    words = sum(token.lstrip("#_(['")[:1].isalpha() and kind_of(token) != NUMBER for token in tokens)
    return words >= max(numbers, 1) and not (PATH in kinds and kind_of(cells[0]) == PATH)
