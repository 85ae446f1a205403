"""Boxes in NumPy, HDF5, safetensors, PyTorch and Parquet files, and in JSON that has a record for each frame."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files import arrays
from scorewire.files.entries import Entry, some
from scorewire.files.tables import LIST
from scorewire.files.text import Table
from scorewire.tracking.files.columns import Frames, Matrix, absent_flags, as_boxes, read_columns
from scorewire.tracking.files.notes import Notes

_BOX_KEYS = ("boxes", "box", "bboxes", "bbox", "gt_rect", "res")
_FLAG_KEYS = ("absent", "exist")


def read_array_file(file: Entry, notes: Notes) -> Frames:
    stored = arrays.open_file(file)
    if isinstance(stored, Table) and LIST not in stored.kinds:
        return read_columns(stored, notes)
    keys = list(stored.header or () if isinstance(stored, Table) else stored)

    def load(key: str) -> NDArray[Any]:
        if isinstance(stored, Table):
            return arrays.column_values(stored, keys.index(key))
        return arrays.in_memory(arrays.as_array(file, arrays.load(file, stored, key)))

    box_keys = keys if len(keys) == 1 else [key for key in keys if key.lower() in _BOX_KEYS]
    if len(box_keys) != 1:
        raise InputError(f"{file.path}: holds {some(keys, 20) or 'no array'}; save the boxes alone, or as `boxes`")
    array = load(box_keys[0])
    boxes = as_boxes(file, array)
    flag_keys = [key for key in keys if key.lower() in _FLAG_KEYS]
    absent = None
    if flag_keys:
        columns = [load(key).ravel() for key in flag_keys]
        if any(len(column) != len(boxes) or column.dtype.kind == "U" for column in columns):
            raise InputError(f"{file.path}: {some(flag_keys)} is not one flag for each of the {len(boxes)} boxes")
        absent = absent_flags(Matrix(file.path, np.stack(columns, axis=1)), [key.lower() for key in flag_keys])
    if ignored := [key for key in keys if key not in (*box_keys, *flag_keys)]:
        notes.add(f"Ignored {some(ignored)} in", file.path)
    return Frames(boxes, absent, states_format=array.shape[1:] != (4,))
