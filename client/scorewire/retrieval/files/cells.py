"""What one column of text holds: classes, lists of classes, bit strings, or several numbers to a cell."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.arrays import unpack_bit_strings
from scorewire.files.text import Table, whole_if_exact

Error = Callable[[int, str], InputError]
"""Makes the error for a row and a problem."""

_NUMBER = r"[-+]?[0-9.]+(e[-+]?[0-9]+)?"
SEVERAL_NUMBERS = re.compile(rf"[\[({{]? *{_NUMBER}([ ,;|]+{_NUMBER})+ *[\])}}]?")
_BRACKETED = re.compile(r"\[.*\]|\{.*\}")
_THOUSANDS = re.compile(r"[0-9]{1,3}([ ,][0-9]{3})+|[0-9]+,[0-9]+")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_TYPESET = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212\u2018\u2019\u201c\u201d", "------''\"\"")


def class_names(cells: list[str], error: Error) -> NDArray[Any]:
    """One class a cell, or sets of classes where some cells are lists. Names that look alike are made equal."""
    spelt = {cell: _as_typed(cell) for cell in set(cells)}
    names = set(spelt.values())
    if any("|" in name or _BRACKETED.fullmatch(name) or _are_class_ids(name) for name in names):
        parts = {cell: _split(name) for cell, name in spelt.items()}
        return label_lists("", [parts[cell] for cell in cells])
    # `cat dog` would pass for one more class, but `sea lion` is one.
    lists = {name for name in names if len(words := re.split(r"[ ,;]+", name)) > 1 and names >= set(words)}
    numbers = set(filter(SEVERAL_NUMBERS.fullmatch, names))
    if numbers or len(lists) >= max(2, len(names) / 10):
        row = next(row for row, cell in enumerate(cells) if spelt[cell] in (numbers or lists))
        raise error(row, f"{cells[row][:40]!r} may be several classes in one cell; if so, put | between them")
    return np.array([spelt[cell] for cell in cells])


def label_lists(path: str, lists: Sequence[Sequence[Any]]) -> NDArray[Any]:
    """A set of classes for each item, or a matrix if the lists are rows of flags."""
    classes = {label for labels in lists for label in labels}
    if not all(isinstance(label, (str, int, float)) for label in classes):
        raise InputError(f"{path}: a list of labels holds something other than numbers and names")
    numbers = {label: float(label) for label in classes if re.fullmatch(r"-?[0-9]{1,15}(\.0*)?|True|False", str(label))}
    if len(numbers) < len(classes):
        spelt = {label: _as_typed(str(label)) for label in classes}
        return as_sets([{spelt[label] for label in labels} for labels in lists])
    if len(set(map(len, lists))) == 1 and len(lists[0]) > 1 and set(numbers.values()) <= {-1, 0, 1}:
        return np.array([[numbers[label] for label in labels] for labels in lists], np.int8)
    return as_sets([{int(numbers[label]) for label in labels} for labels in lists])


def as_sets(sets: list[set[Any]]) -> NDArray[Any]:
    array = np.empty(len(sets), object)
    array[:] = sets
    return array


def bit_strings(table: Table, cells: list[str]) -> NDArray[np.int8]:
    for row, cell in enumerate(cells):
        if len(cell) != len(cells[0]) or cell.strip("01+-"):
            raise table.error(row, f"{cell[:40]!r} is not {len(cells[0])} bits like the first; lost leading zeros?")
    return unpack_bit_strings(cells)


def vectors(table: Table, cells: list[str]) -> NDArray[Any]:
    """Cells such as `0.1 -0.3` or `[0.1, -0.3]`, as pandas writes a column of arrays."""
    rows = [re.sub(r"[\[\](){},;|\s]+", "\t", cell).strip() for cell in cells]
    width = rows[0].count("\t") + 1
    for row, text in enumerate(rows):
        if text.count("\t") + 1 != width or "..." in text:
            raise table.error(row, f"{cells[row][:40]!r} is not {width} numbers like the first; was it cut short?")
    lines = range(len(rows)) if len(table.lines) != len(rows) else table.lines
    return whole_if_exact(Table(table.path, None, rows, lines, "n" * width, "\t", []).numbers())


def _as_typed(name: str) -> str:
    """Undo what spreadsheets, word processors and input methods do to a name."""
    if not name.isascii():
        name = "".join(each for each in unicodedata.normalize("NFC", name) if unicodedata.category(each) != "Cf")
        if len(name) > 1 or name.isdecimal():  # Where the classes are characters, two dashes are two classes.
            name = name.translate(_FULL_WIDTH).translate(_TYPESET)
    return " ".join(name.split())


def _are_class_ids(name: str) -> bool:
    return bool(SEVERAL_NUMBERS.fullmatch(name)) and not _THOUSANDS.fullmatch(name)


def _split(name: str) -> list[str]:
    if SEVERAL_NUMBERS.fullmatch(name):
        return re.findall(r"[-+.0-9e]+", name)
    if _BRACKETED.fullmatch(name):  # As Python prints a list.
        return ["".join(groups).strip() for groups in re.findall(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""", name[1:-1])]
    return [part.strip() for part in name.split("|") if part.strip()]
