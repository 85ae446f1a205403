"""Codes, labels and ids from text: which columns hold the values, and which only name the items."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, Literal

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import IMAGE_SUFFIXES, Entry
from scorewire.files.text import NUMBER, PATH, WORD, Table, parse_table

Content = Literal["codes", "labels", "ids", "any"]

_ITEM_NAME = re.compile(r"(image|img|item|file|sample|row)?(id|index|idx|no|name|path|filename)?|unnamed0")
_INDEX_NAME = re.compile(r"(row)?(index|idx|no)?|unnamed0")
_LABEL_NAME = re.compile(r"(label|class|category)(s|es|id|name|index|idx)?")
_CODE_NAME = re.compile(r"(hash|binary)?(codes?|bits)?")
_NO_CLASS = re.compile(r"|nan|#?n/a|#[a-z/0]+[!?]", re.I)
_SEVERAL_NUMBERS = re.compile(r"\[?[0-9.]+([ ,;|]+[0-9.]+)+\]?")
_TITLE_ROWS = 5
_FEWEST_BITS = 8


@dataclass
class ItemNames:
    """A column of paths or ids. It is split off only when it is needed, which is rare."""

    heading: str
    kind: str
    is_index: bool
    """Row numbers, which mean something only within the table that they came from."""
    cells: Callable[[], list[str]]


@dataclass
class Shard:
    """The array of one file."""

    file: Entry
    array: NDArray[Any]
    may_have_header: bool = False
    """The first row may be a header, which only a count of the items can settle."""
    column_names: Sequence[str] = ()
    item_names: Sequence[ItemNames] = ()


def read_item_text(file: Entry, content: Content) -> Shard:
    table = parse_table(file.path, file.read())
    cell = table.rows[-1].partition("\t")[0].strip()
    if any(word.lower().endswith(IMAGE_SUFFIXES) for word in cell.split()[:-1]):  # A list saved from a spreadsheet.
        raise table.error(-1, f"{cell[:40]!r} is a path and its values in one cell; use one separator and no quotes")
    numbered = table.starts_with_column_numbers()
    if numbered and len(table.kinds) > 2:
        table.take_header()
    if set(table.kinds) == {WORD}:
        _find_named_header(table)
    columns = _value_columns(table, content)
    item_names = _item_names(table, columns)
    # pandas' header over one or two columns, 0 or 0,1, is also a good row.
    doubtful = table.header is None and numbered and file.suffix == ".csv"
    if len(columns) > 1:
        last = columns[0] + len(columns) == len(table.kinds) == columns[-1] + 1
        digits = table.last_digits(len(columns)) if last else None
        array = _whole_if_exact(table.numbers(columns)) if digits is None else digits
        if content == "codes":
            _refuse_stray_column(table, array, columns)
        names = [table.header[column] for column in columns] if table.header else []
        return Shard(file, array, doubtful, names, item_names)
    return Shard(file, *_single_column(table, columns[0], content, doubtful), item_names=item_names)


def _item_names(table: Table, value_columns: list[int]) -> list[ItemNames]:
    """The columns that may tell the items apart."""
    found = []
    for column, (name, kind) in enumerate(zip(table.header or [""] * len(table.kinds), table.kinds)):
        if column not in value_columns and (kind == PATH or _ITEM_NAME.fullmatch(_plain(name))):
            is_index = kind == NUMBER and bool(_INDEX_NAME.fullmatch(_plain(name)))
            # An index that counts up says nothing: pandas numbers the rows of every new table.
            if not (is_index and _counts_up(table.column(column))):
                found.append(ItemNames(_plain(name), kind, is_index, partial(table.column, column)))
    return found


def _refuse_stray_column(table: Table, codes: NDArray[Any], columns: list[int]) -> None:
    """A class or an id beside the bits would pass for one more bit."""
    if codes.dtype.kind == "i" and len(columns) > _FEWEST_BITS and codes.max() > 1:
        stray = np.flatnonzero(codes.max(axis=0) > 1)
        if len(stray) <= 2:
            raise InputError(
                f"{table.path}: column {columns[stray[0]] + 1} holds other numbers than the bits beside it; "
                "remove it, or name it label or id in a header"
            )


def _refuse_lists_of_classes(table: Table, cells: list[str]) -> None:
    """`cat|dog` and `cat dog` would each pass for one more class."""
    names = set(cells)
    lists = [
        name for name in names if len(parts := re.split(r"[ ,;|]+", name)) > 1 and ("|" in name or names >= set(parts))
    ]
    if lists and ("|" in "".join(lists) or len(lists) >= max(2, len(names) / 10)):
        row = min(map(cells.index, lists[:100]))
        raise table.error(row, f"{cells[row][:40]!r} is several classes in one cell; give each class a 0/1 column")


def _single_column(table: Table, column: int, content: Content, doubtful: bool) -> tuple[NDArray[Any], bool]:
    cells = table.column(column)
    if content == "codes" and table.starts_with_column_numbers() and len(cells[1]) > 1:
        table.take_header()
        cells, doubtful = cells[1:], False
    if _are_bit_strings(cells, content):
        for row, cell in enumerate(cells):
            if len(cell) != len(cells[0]) or cell.strip("01+-"):
                raise table.error(row, f"{cell[:40]!r} is not {len(cells[0])} bits like the first; lost leading zeros?")
        return unpack_bit_strings(cells), False
    if table.kinds[column] == NUMBER or content == "codes":
        values = table.numbers([column])
        if np.abs(values).max() >= 2**53 and all(cell.isdecimal() and int(cell) < 2**63 for cell in cells):
            return np.array([int(cell) for cell in cells], np.int64), doubtful  # Too long for a float to hold.
        return _whole_if_exact(values if content == "codes" else values[:, 0]), doubtful
    if content == "labels" and all(cell.lower().endswith(IMAGE_SUFFIXES) for cell in cells):
        raise table.error(0, f"{cells[0][-40:]!r} is an image, with no label after it")
    for row, cell in enumerate(cells):
        if _NO_CLASS.fullmatch(cell):
            raise table.error(row, f"column {column + 1} has no value")
        if _SEVERAL_NUMBERS.fullmatch(cell):
            raise table.error(row, f"{cell[:40]!r} is several numbers in one cell; give each 0/1 flag its own")
    if content == "labels":
        _refuse_lists_of_classes(table, cells)
    return np.array(cells), table.header is None and set(table.kinds) == {WORD} and cells[0] not in cells[1:]


def unpack_bit_strings(strings: Sequence[str]) -> NDArray[np.int8]:
    """Rows of 0 and 1 from equally long strings like 0110 or -++-."""
    characters = np.frombuffer("".join(strings).encode(), np.uint8).reshape(len(strings), -1)
    return np.isin(characters, list(b"1+")).astype(np.int8)


def _are_bit_strings(cells: list[str], content: Content) -> bool:
    bit_like = [cell for cell in cells if len(cell) > 1 and not (cell.strip("01") and cell.strip("+-"))]
    if content == "codes":
        return 2 * len(bit_like) > len(cells)
    # Class ids such as 10, 11 and 100, or a padded 000 and 001, stay numbers.
    if content == "ids" or len(bit_like) < len(cells) or len(set(map(len, cells))) > 1 or len(cells[0]) < 3:
        return False
    return any(cell[0] == "0" for cell in cells) and any("1" in cell[:-1] for cell in cells)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _find_named_header(table: Table) -> None:
    """Among rows of words, a header stands out only by what it says."""
    last = table.column(len(table.kinds) - 1)
    for row, cell in enumerate(last[:_TITLE_ROWS]):
        name = _plain(cell)
        if name and (_LABEL_NAME.fullmatch(name) or _CODE_NAME.fullmatch(name)) and last.count(cell) == 1:
            if row + 1 == len(last):
                raise table.error(row, "a header with no rows below it")
            for _ in range(row + 1):
                table.take_header()
            return


def _value_columns(table: Table, content: Content) -> list[int]:
    columns = list(range(len(table.kinds)))
    names = [_plain(name) for name in table.header or ()]
    labelled = [column for column, name in enumerate(names) if _LABEL_NAME.fullmatch(name)]
    may_be_title = table.separator == " " and table.kinds.count(NUMBER) > 1  # "Test set labels" over three flags.
    if len(labelled) == 1 and not may_be_title and sum(name.startswith(names[labelled[0]]) for name in names) == 1:
        if content == "labels":
            return labelled
        if content == "codes" and len(columns) > 1:
            columns.remove(labelled[0])
    for column in columns[:]:
        if len(columns) > 1 and _names_items(table, column, names[column] if names else None, content):
            columns.remove(column)
    words = [column for column in columns if table.kinds[column] != NUMBER]
    if len(columns) == 2 and table.separator == " " and words == [0] and content != "codes":
        table.rows, table.kinds = [row.replace("\t", " ") for row in table.rows], WORD  # A name like "class 3".
        return [0]
    if len(columns) > 1 and len(words) == len(columns):
        raise InputError(f"{table.path}: {len(words)} columns of text; keep one, or write several labels as 0/1 flags")
    return columns


def _names_items(table: Table, column: int, name: str | None, content: Content) -> bool:
    """Whether a column holds paths, names or row numbers."""
    kind = table.kinds[column]
    if kind == PATH or (name == "" and column == 0):
        return True
    is_named = bool(name and _ITEM_NAME.fullmatch(name))
    if (column > 0 and not is_named) or (content == "ids" and kind == NUMBER and is_named):
        return False
    cells = table.column(column)
    if kind == WORD:
        return is_named or table.kinds.count(NUMBER) > 1 or len(set(cells)) == len(cells)
    if is_named:
        return len(set(cells)) == len(cells)
    return len(cells) >= 3 and _counts_up(cells)


def _counts_up(cells: list[str]) -> bool:
    return cells[0].isdecimal() and all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))


def _whole_if_exact(values: NDArray[np.float64]) -> NDArray[Any]:
    if not float(values.flat[0]).is_integer():
        return values
    largest = max(values.max(), -values.min())
    if not largest < 2**53:
        return values
    whole = values.astype(np.int8 if largest < 128 else np.int64)
    return whole if (whole == values).all() else values
