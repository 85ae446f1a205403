"""Box files as N x 4 float64. Clean text is parsed many files at a time, the rest by the tolerant parser."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scorewire.errors import InputError
from scorewire.files.arrays import read_npy
from scorewire.files.entries import Entry
from scorewire.files.text import NUMBER, Table, parse_table
from scorewire.tracking.files.clean_boxes import Boxes, start_parsing

BOX_SUFFIXES = (".txt", ".csv", ".tsv", ".npy")
_BATCH_BYTES = 1 << 20

# What headers call the columns of each axis.
_X_NAMES = {
    "start": "x x0 x1 xmin minx left l xleft xtl tlx topleftx xtopleft",
    "end": "x2 xmax maxx right r xright xbr brx bottomrightx xbottomright",
    "centre": "cx xc xcenter xcentre centerx centrex",
    "size": "w width",
}
_Y_NAMES = {
    "start": "y y0 y1 ymin miny top t ytop ytl tly toplefty ytopleft",
    "end": "y2 ymax maxy bottom b ybottom ybr bry bottomrighty ybottomright",
    "centre": "cy yc ycenter ycentre centery centrey",
    "size": "h height",
}
_FRAME_NAME = re.compile(r"frame(id|no|num|number|index|idx)?|index|idx|unnamed0|")


class PendingBoxes:
    """A file's boxes, which another thread may still be parsing. `np.asarray` waits for them."""

    def __init__(self, file: Entry, batch: _Batch | None, index: int) -> None:
        self._file, self._batch, self._index = file, batch, index

    def __array__(self, dtype: Any = None, copy: Any = None) -> Boxes:
        boxes = (
            self._batch.boxes(self._index, self._file) if self._batch else as_boxes(self._file, read_npy(self._file))
        )
        return np.array(boxes, dtype) if copy else np.asarray(boxes, dtype)

    def has_gaps(self) -> bool:
        """Whether lines were skipped among the boxes. Known once they are parsed."""
        return self._batch is not None and self._index in self._batch.gapped


class _Batch:
    def __init__(self, texts: dict[int, bytes], format_given: bool) -> None:
        self._texts, self._clean, self._format_given = texts, start_parsing(texts), format_given
        self.gapped: set[int] = set()

    def boxes(self, index: int, file: Entry) -> Boxes:
        parsed = self._clean()
        if index in parsed:
            self._texts.pop(index, None)
            return parsed[index]
        table = parse_table(file.path, self._texts[index], least_columns=4)
        if table.lines[-1] - table.lines[0] >= len(table.lines):
            self.gapped.add(index)
        return _table_boxes(file, table, self._format_given)


def start_reading(files: Sequence[Entry], format_given: bool = False) -> list[PendingBoxes]:
    """With `format_given`, the caller will convert the boxes, so a file that would be converted here is refused."""
    batches: dict[int, _Batch] = {}
    for texts in _text_batches(files):
        batches.update(dict.fromkeys(texts, _Batch(texts, format_given)))
    return [PendingBoxes(file, batches.get(index), index) for index, file in enumerate(files)]


def states_its_format(file: Entry) -> InputError:
    return InputError(f"{file.path}: says itself what its boxes are, so give no --box-format or --truth-format for it")


def as_boxes(file: Entry, array: Any) -> Boxes:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iuf":
        raise InputError(f"{file.path}: the boxes are not a matrix of numbers")
    if array.shape[1:] != (4,) or not len(array):
        raise InputError(f"{file.path}: boxes are N x 4 (x, y, w, h), not {' x '.join(map(str, array.shape))}")
    return np.ascontiguousarray(array, np.float64)


def _text_batches(files: Sequence[Entry]) -> Iterator[dict[int, bytes]]:
    """A batch is held back until the next is full, so that a short last one can join it."""
    full: dict[int, bytes] = {}
    batch, size = {}, 0
    for index, file in enumerate(files):
        if file.suffix != ".npy":
            batch[index] = file.read()
            size += len(batch[index])
        if size > _BATCH_BYTES:
            yield full
            full, batch, size = batch, {}, 0
    yield {**full, **batch}


def _table_boxes(file: Entry, table: Table, format_given: bool) -> Boxes:
    if table.hollow_lines:  # pandas writes a box of NaN like this, and a spreadsheet writes a gap like this.
        line = table.hollow_lines[0]
        raise InputError(f"{file.path}, line {line}: the cells are empty; write NaN for no box, or delete the line")
    if file.suffix == ".csv" and table.starts_with_column_numbers():
        table.take_header()
    names = [_column_name(name) for name in table.header or ()]
    columns = list(range(len(table.kinds)))
    for column, name in enumerate(names):
        if _FRAME_NAME.fullmatch(name) and (name or column == 0):
            _check_frames(table, column)
            columns.remove(column)
    axes = [_roles(names, _X_NAMES, "x"), _roles(names, _Y_NAMES, "y")]
    if all(len(roles) >= 2 for roles in axes):
        if format_given:
            raise states_its_format(file)
        (x, w), (y, h) = (_start_and_size(table, roles) for roles in axes)
        return np.stack([x, y, w, h], axis=1)
    if any(len(names[column]) > 1 and role != "start" for roles in axes for role, column in roles.items()):
        raise InputError(f"{file.path}: cannot tell the box from the columns {', '.join(names)}; name them x, y, w, h")
    if len(columns) != 4:
        raise table.error(0, f"{len(columns)} columns where a box has 4; keep x, y, w, h, or name them in a header")
    return table.numbers(columns)


def _column_name(cell: str) -> str:
    """`BBox_Width (px)` becomes `width`."""
    name = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.lower())
    return re.sub(r"^(bbox|box|bb|gt|pred)(?=.)|(?<=.)(px|pixels)$", "", name)


def _roles(names: list[str], spellings: dict[str, str], axis: str) -> dict[str, int]:
    """The column of each quantity that the header names on one axis."""
    if f"{axis}0" in names and f"{axis}1" in names:
        return {"start": names.index(f"{axis}0"), "end": names.index(f"{axis}1")}
    if f"{axis}3" in names:  # The corners of a polygon.
        return {}
    found = {role: [at for at, name in enumerate(names) if name in known.split()] for role, known in spellings.items()}
    return {role: columns[0] for role, columns in found.items() if len(columns) == 1}


def _start_and_size(table: Table, roles: dict[str, int]) -> tuple[Boxes, Boxes]:
    values = dict(zip(roles, table.numbers(list(roles.values())).T))
    with np.errstate(invalid="ignore", over="ignore"):
        if "size" in values:
            size = values["size"]
        elif "start" in values and "end" in values:
            size = values["end"] - values["start"]
        else:
            raise InputError(f"{table.path}: the header names neither a box's size nor both of its corners")
        if "start" in values:
            return values["start"], size
        return (values["centre"] - size / 2 if "centre" in values else values["end"] - size), size


def _check_frames(table: Table, column: int) -> None:
    if table.kinds[column] == NUMBER:
        frames = table.numbers([column])[:, 0]
        for row in np.flatnonzero(frames[1:] != frames[:-1] + 1)[:1]:
            raise table.error(row + 1, f"frame {frames[row + 1]:g} follows {frames[row]:g}; give each frame, in order")
