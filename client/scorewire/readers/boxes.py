"""Box files as N x 4 float64. Clean text is parsed many files at a time, the rest by the tolerant parser."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.readers.arrays import read_npy
from scorewire.readers.files import Entry
from scorewire.readers.text import NUMBER, Table, parse_table

Boxes = NDArray[np.float64]

BOX_SUFFIXES = (".txt", ".csv", ".tsv", ".npy")
_WORTH_PYARROW = 400_000  # Fewer bytes are parsed before pyarrow is imported.
_BATCH_BYTES = 32 << 20
_TO_COMMAS = bytes.maketrans(b"\t ", b",,")
_CLEAN_START = re.compile(rb"(?!0,1,2,3\s)( *[-+.0-9eNan]+,){3} *[-+.0-9eNan]+\r?\n")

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


def read_boxes(files: Sequence[Entry]) -> list[Boxes]:
    boxes: dict[int, Boxes] = {}
    for batch in _text_batches(files):
        boxes.update(_parse_clean(batch))
        boxes.update({index: _parse_tolerantly(files[index], batch[index]) for index in batch if index not in boxes})
    return [boxes[index] if index in boxes else as_boxes(file, read_npy(file)) for index, file in enumerate(files)]


def as_boxes(file: Entry, array: Any) -> Boxes:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iuf":
        raise InputError(f"{file.path}: the boxes are not a matrix of numbers")
    if array.shape[1:] != (4,) or not len(array):
        raise InputError(f"{file.path}: boxes are N x 4 (x, y, w, h), not {' x '.join(map(str, array.shape))}")
    return np.ascontiguousarray(array, np.float64)


def _text_batches(files: Sequence[Entry]) -> Iterator[dict[int, bytes]]:
    batch, size = {}, 0
    for index, file in enumerate(files):
        if file.suffix != ".npy":
            batch[index] = file.read()
            size += len(batch[index])
        if size > _BATCH_BYTES or index == len(files) - 1:
            yield batch
            batch, size = {}, 0


def _parse_clean(batch: dict[int, bytes]) -> dict[int, Boxes]:
    """The boxes of those files that are four numbers a line and nothing else."""
    if sum(map(len, batch.values())) < _WORTH_PYARROW:
        return {}
    try:
        import pyarrow.csv
    except ImportError:
        return {}
    clean = []
    for index, data in batch.items():
        if b"," not in data[:100]:
            data = data.translate(_TO_COMMAS)
        if not data.endswith(b"\n") or data.endswith((b"\n\n", b"\n\r\n")):
            data = data.rstrip() + b"\n"
        if _CLEAN_START.match(data):
            clean.append((index, data))
    return _parse_joined(clean, pyarrow) if clean else {}


def _parse_joined(files: list[tuple[int, bytes]], pyarrow: Any) -> dict[int, Boxes]:
    ends = np.cumsum([np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")) for _, data in files]).tolist()
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(b"".join([data for _, data in files])),
            pyarrow.csv.ReadOptions(column_names=list("xywh")),
            pyarrow.csv.ParseOptions(quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys("xywh", pyarrow.float64()), null_values=[]),
        )
    except pyarrow.ArrowInvalid:
        table = None
    if table is None or table.num_rows != ends[-1]:  # Halve the batch until the odd files stand alone.
        half = len(files) // 2
        return {**_parse_joined(files[:half], pyarrow), **_parse_joined(files[half:], pyarrow)} if half else {}
    boxes, start = np.empty((table.num_rows, 4)), 0
    for block in table.to_batches():
        for axis, column in enumerate(block.columns):  # From the buffer, because to_numpy imports pandas.
            values = np.frombuffer(column.buffers()[1], np.float64, len(column), 8 * column.offset)
            boxes[start : start + len(column), axis] = values
        start += block.num_rows
    return {index: boxes[start:end] for (index, _), start, end in zip(files, [0, *ends], ends)}


def _parse_tolerantly(file: Entry, data: bytes) -> Boxes:
    table = parse_table(file.path, data, least_columns=4)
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
