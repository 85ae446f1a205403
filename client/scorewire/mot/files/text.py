"""One file of tracks. Its columns are where MOTChallenge or KITTI puts them, and none is guessed or moved."""

import io
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import tracks
from scorewire.errors import InputError
from scorewire.files.clean_text import parse_numbers
from scorewire.files.text import NUMBER, Table, parse_table
from scorewire.mot import rows
from scorewire.mot.rows import RowFault, Tracks

_READ_COLUMNS = 8
_CLEAN_START = re.compile(rb"(?!0,1,2,3,)(?:[-+.0-9e]+,){5,9}[-+.0-9e]+\r?\n")
_NO_ROWS = re.compile(rb"(\xef\xbb\xbf)?[\s,;]*(?:#?[ A-Za-z_][^\r\n0-9]*[\s,;]*)?")  # nothing, or a header alone
_FRAME_NAME, _ID_NAME = re.compile(r"fr|f$|im|t$|time"), re.compile(r".*id|track|obj|target")
_BOX_NAMES = re.compile(r"(.*(x|left)\w*),(.*(y|top)\w*),(.*w(idth)?),(.*h(eight)?)")
_CENTRE_NAMES = re.compile(r"cent|\bc[xy]\b|\b[xy]_?c\b")


def parse(
    path: str, data: bytes, is_truth: bool, length: int | None, box_format: str, use_pyarrow: bool = False
) -> Tracks:
    """With pyarrow, a clean file is parsed several times faster, and without the GIL."""
    if _NO_ROWS.fullmatch(data) and (b"fr" in data.lower() or not re.search(rb"[A-Za-z]", data)):
        return Tracks(rows.empty(), length, path)
    lines: Sequence[int]
    columns = _parse_clean(data, is_truth, length, use_pyarrow)
    if columns is not None:
        lines = range(1, len(columns["ids"]) + 1)
    else:  # the general parser, which also finds the line of any fault
        table = parse_table(path, data, least_columns=rows.MOT_WIDTHS[0])
        try:
            columns, lines = _columns_of(table, is_truth, box_format), table.lines
        except RowFault as fault:
            raise table.error(fault.row, fault.problem) from None
        if found := tracks.find_fault(columns, 0 if "kitti_types" in columns else 1, length):
            raise table.error(*found)
    origin = path if is_truth else f"{path}, last frame on line {lines[int(columns['frames'].argmax())]}"
    return Tracks(tracks.by_frame(columns), length, origin)  # sorted here, where several files are at once


def _parse_clean(data: bytes, is_truth: bool, length: int | None, use_pyarrow: bool) -> tracks.Columns | None:
    """None unless every line is a sound row of MOTChallenge's, with commas."""
    start = _CLEAN_START.match(data)
    if start is None:
        return None
    width = start[0].count(b",") + 1
    try:
        table = _numbers(data, width, use_pyarrow)
        if table is None or len(table) != data.rstrip().count(b"\n") + 1:  # blank lines would shift the line numbers
            return None
        columns = rows.mot_columns(list(table.T[:_READ_COLUMNS]), is_truth)
    except ValueError, RowFault:
        return None
    return None if tracks.find_fault(columns, 1, length) else columns


def _numbers(data: bytes, width: int, use_pyarrow: bool) -> NDArray[Any] | None:
    if use_pyarrow:
        return parse_numbers(data, width, range(min(width, _READ_COLUMNS)))
    return np.loadtxt(io.BytesIO(data), delimiter=",", comments=None, ndmin=2)


def _columns_of(table: Table, is_truth: bool, box_format: str) -> tracks.Columns:
    width = len(table.kinds)
    if table.starts_with_column_numbers():
        table.take_header()
    is_kitti = table.kinds[:3] == "nnw" and rows.is_kitti_type(table.column(rows.KITTI_TYPE_COLUMN)[0])
    if width not in (rows.KITTI_WIDTHS if is_kitti else rows.MOT_WIDTHS):
        layout = f"KITTI's rows have {rows.KITTI_LAYOUT}" if is_kitti else f"MOTChallenge's rows have {rows.MOT_LAYOUT}"
        other = "; one box a frame is for `scorewire tracking`" if table.kinds == NUMBER * 4 else ""
        raise table.error(0, f"{width} columns, but {layout}{other}")
    _check_header(table, is_kitti, box_format)
    cells = list(table.numbers(rows.KITTI_NUMBER_COLUMNS if is_kitti else range(min(width, _READ_COLUMNS))).T)
    if np.isfinite(cells[1]).all() and 2**53 <= np.abs(cells[1]).max() < 2**63:  # a float would merge such ids
        cells[1] = np.array([int(Decimal(text)) for text in table.column(1)], np.int64)
    if is_kitti:
        return rows.kitti_columns(cells, table.column(rows.KITTI_TYPE_COLUMN), is_truth)
    return rows.mot_columns(cells, is_truth)


def _check_header(table: Table, is_kitti: bool, box_format: str) -> None:
    """A header moves no column, so one that names another order is refused."""
    names = [name.strip("<> ").lower() for name in table.header or ()]
    if not names or all(re.fullmatch(r"(col(umn)?|c|v|var|field)?[ _]?[0-9]+", name) for name in names):
        return
    box = ",".join(names[2:6])
    is_xywh = _BOX_NAMES.fullmatch(box) and not _CENTRE_NAMES.search(box)
    if not (_FRAME_NAME.match(names[0]) and _ID_NAME.match(names[1]) and (is_kitti or is_xywh or box_format != "xywh")):
        raise InputError(
            f"{table.path}: the header has {', '.join(names[:6])[:200]}, but the columns must start with frame, id, x, "
            "y, w, h; for corners or centres, give `box_format` or `truth_format`"
        )
