"""Boxes in NumPy, HDF5, safetensors, PyTorch and Parquet files, and in JSON that has a record for each frame."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files import arrays
from scorewire.files.entries import Entry, some
from scorewire.files.tables import LIST, TypedTable
from scorewire.files.text import Table
from scorewire.tracking.files.columns import Frames, as_boxes, is_frame_fact, read_columns, read_frame_facts
from scorewire.tracking.files.notes import Notes

BOX_KEYS = ("boxes", "box", "bboxes", "bbox", "gt_rect", "res")


def read_array_file(file: Entry, notes: Notes) -> Frames:
    stored = arrays.open_file(file)
    if isinstance(stored, Table) and LIST not in stored.kinds:
        return read_columns(stored, notes)
    keys = list(stored.header or () if isinstance(stored, Table) else stored)

    def load(key: str) -> NDArray[Any]:
        if isinstance(stored, Table):
            return arrays.column_values(stored, keys.index(key))
        return arrays.in_memory(arrays.as_array(file, arrays.load(file, stored, key)))

    return read_keyed(file, keys, load, notes)


def read_keyed(file: Entry, keys: Sequence[str], load: Callable[[str], NDArray[Any]], notes: Notes) -> Frames:
    """One array is the boxes. The others' keys mean what they do in a header."""
    box_keys = keys if len(keys) == 1 else [key for key in keys if key.lower() in BOX_KEYS]
    if len(box_keys) != 1:
        raise InputError(f"{file.path}: holds {some(keys, 20) or 'no array'}; save the boxes alone, or as `boxes`")
    array = load(box_keys[0])
    boxes = as_boxes(file, array)
    facts = {key: load(key).ravel() for key in keys if key not in box_keys and is_frame_fact(key)}
    for key, values in facts.items():
        if len(values) != len(boxes) or values.dtype.kind not in "biuf":
            raise InputError(f"{file.path}: {key} is not one number for each of the {len(boxes)} boxes")
    absent = read_frame_facts(TypedTable(file.path, facts), list(facts)) if facts else None
    if ignored := [key for key in keys if key not in (*box_keys, *facts)]:
        notes.add(f"Ignored {some(ignored)} in", file.path)
    return Frames(boxes, absent, states_format=array.shape[1:] != (4,))
