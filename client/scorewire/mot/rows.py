"""Rows as MOTChallenge's and KITTI's files have them, turned into named columns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire import values
from scorewire.codec.tracks import Columns
from scorewire.errors import InputError

MOT_WIDTHS = range(6, 11)
MOT_LAYOUT = "frame, id, x, y, w, h and up to four more"
KITTI_WIDTHS = (10, 17, 18)
KITTI_LAYOUT = (
    "frame, id, type, truncation, occlusion, angle, left, top, right, bottom, seven in 3D, and perhaps a score"
)
KITTI_TYPE_COLUMN = 2
KITTI_NUMBER_COLUMNS = (0, 1, 3, 4, 6, 7, 8, 9)

_KITTI_NAMES = ("car", "van", "truck", "pedestrian", "person", "cyclist", "tram", "misc", "dontcare")
_KITTI_TYPES = {**{name: number for number, name in enumerate(_KITTI_NAMES, 1)}, "car_2": 1}


@dataclass(frozen=True)
class Tracks:
    """One sequence's truth or results, as `read_mot` gives them. Calls take it in place of rows."""

    columns: Columns = field(repr=False)
    """`boxes` (boxes x 4), `frames` and `ids`, and those other columns of the file that a protocol reads."""
    length: int | None = None
    """The number of frames, if the truth states it."""
    origin: str = ""
    """Where it was read, for messages."""

    @property
    def is_kitti(self) -> bool:
        """Whether it has KITTI's layout, in which boxes are corners and frames count from 0."""
        return "kitti_types" in self.columns

    def __len__(self) -> int:
        return len(self.columns["ids"])


class RowFault(Exception):
    """Something wrong in one row, which the caller names by its line or its index."""

    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


def empty() -> Columns:
    return {"boxes": np.empty((0, 4)), "frames": np.empty(0, np.int8), "ids": np.empty(0, np.int8)}


def mot_columns(cells: Sequence[NDArray[Any]], is_truth: bool, boxes: NDArray[Any] | None = None) -> Columns:
    """From the columns of numbers in the file's order. `boxes` are columns 3 to 6, where they are at hand as one."""
    columns = {
        "frames": whole_numbers(cells[0], "frame"),
        "ids": whole_numbers(cells[1], "id"),
        "boxes": np.stack(cells[2:6], axis=1) if boxes is None else boxes,
    }
    if len(cells) > 6 and is_truth:
        columns["flags"] = _small(cells[6], "flag in column 7")
    elif len(cells) > 6:
        columns["confidences"] = np.where(cells[6] < -1, np.int8(-2), np.int8(0))  # all that a protocol asks of them
    if len(cells) > 7:
        with np.errstate(invalid="ignore"):
            classes = cells[7].astype(np.int16)
        classes[classes != cells[7]] = -1  # MOT15 has a world coordinate here
        columns["classes"] = classes
    return columns


def is_kitti_type(cell: str) -> bool:
    """A word, and not a number that is spelled in some odd way."""
    return cell.strip()[:1].isalpha()


def kitti_columns(cells: Sequence[NDArray[Any]], types: Sequence[Any], is_truth: bool) -> Columns:
    """From KITTI_NUMBER_COLUMNS and the names of the types."""
    numbers = {name: _KITTI_TYPES.get(str(name).strip().lower(), 0) for name in set(types)}
    columns = {
        "frames": whole_numbers(cells[0], "frame"),
        "ids": whole_numbers(cells[1], "id"),
        "boxes": np.stack(cells[4:], axis=1),
        "kitti_types": np.array([numbers[name] for name in types], np.int8),
    }
    if is_truth:
        columns.update(truncation=_small(cells[2], "truncation"), occlusion=_small(cells[3], "occlusion"))
    return columns


def whole_numbers(column: NDArray[Any], noun: str) -> NDArray[np.int64]:
    if column.dtype.kind != "f":
        return column.astype(np.int64)
    with np.errstate(invalid="ignore"):
        whole = column.astype(np.int64)
    if not (whole == column).all():
        row = int(np.argmax(whole != column))
        raise RowFault(row, f"the {noun} is {column[row]:g}, which is not a whole number of up to 64 bits")
    if len(whole) and max(float(whole.max()), -float(whole.min())) >= 2.0 ** (np.finfo(column.dtype).nmant + 1):
        problem = f"the {noun} is too large to be exact as a {column.dtype.name}: use integers"
        raise RowFault(int(np.abs(column).argmax()), problem)
    return whole


def _small(column: NDArray[Any], noun: str) -> NDArray[np.int8]:
    """Truncated, as the benchmarks' own code does."""
    if column.dtype.kind == "f" and np.isnan(column).any():
        raise RowFault(int(np.isnan(column).argmax()), f"the {noun} is not a number")
    return column.astype(np.float64, copy=False).clip(-100, 100).astype(np.int8)


def as_tracks(name: str, rows: Any, is_truth: bool) -> Tracks:
    """Rows x columns of either layout. Text in the third column marks KITTI's."""
    if isinstance(rows, Tracks):
        return rows
    if isinstance(rows, (str, os.PathLike)):
        raise InputError(f"{name} must be rows, not a path: read files with scorewire.readers.read_mot")
    table = values.array(name, rows)
    if not table.size:
        return Tracks(empty())
    table = table[None] if table.ndim == 1 else table
    is_text = table.dtype.kind == "U"
    if table.ndim != 2 or table.shape[1] not in (KITTI_WIDTHS if is_text else MOT_WIDTHS):
        raise InputError(
            f"{name} has the shape {table.shape}; expected rows of {MOT_LAYOUT}, or KITTI's rows with the type as text"
        )
    try:
        if is_text:
            return Tracks(_kitti_rows(name, table, is_truth))
        cells = list(table.T)
        if table.dtype == np.float64 and np.abs(cells[1]).max() >= 2**53 and np.ndim(rows) == 2:
            # Beside floats, such ids lost their last digits on the way into one array.
            cells[1] = values.array(name, rows.iloc[:, 1] if hasattr(rows, "iloc") else [row[1] for row in rows])
        return Tracks(mot_columns(cells, is_truth, table[:, 2:6]))
    except RowFault as fault:
        raise InputError(f"{name}, row {fault.row}: {fault.problem}") from None


def _kitti_rows(name: str, table: NDArray[Any], is_truth: bool) -> Columns:
    if not is_kitti_type(table[0, KITTI_TYPE_COLUMN]):
        raise InputError(f"{name} must hold numbers, not text")
    try:
        cells = table[:, KITTI_NUMBER_COLUMNS].astype(np.float64).T
    except ValueError as error:
        raise InputError(f"{name} has text where KITTI's rows have numbers ({error})") from None
    return kitti_columns(list(cells), table[:, KITTI_TYPE_COLUMN].tolist(), is_truth)
