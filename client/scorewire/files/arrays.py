"""One array from a file of any form, and the `file:key` and shard patterns that name it."""

import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import Entry, Path, natural_key, reading, some
from scorewire.files.formats import Loaders, form_of, loaders_of, open_arrays
from scorewire.files.lazy import LazyMatrix, Matrix, stacked, widened
from scorewire.files.tables import LIST, TypedTable, from_records, read_parquet, read_text_table
from scorewire.files.text import NUMBER, Table, read_json

type Spec = Path | Sequence[Path]


def read_array(spec: Spec) -> NDArray[Any]:
    """Read one array as it is stored, with every row and column.

    `spec` is a file, a `file:key`, a pattern such as `part*.npy`, or a list of these. Shards are joined along their
    rows, in the order of their numbers. A table's header names its columns and is not among the values. A table that
    has both text and numbers gives an array of objects. docs/files.md lists the formats.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "a.csv").write_text("id,camera\\n1,3\\n2,3\\n3,5\\n")
    ...     read_array(f"{folder}/a.csv").tolist(), read_array(f"{folder}/a.csv:camera").tolist()
    ([[1, 3], [2, 3], [3, 5]], [3, 3, 5])
    """
    files = expand(spec)
    return np.asarray(join([file.path for file, _ in files], [_read_entry(file, key) for file, key in files]))


def _read_entry(file: Entry, key: str | None) -> NDArray[Any]:
    stored = open_file(file)
    if isinstance(stored, Table):
        return _whole_table(stored, range(len(stored.kinds)) if key is None else [column_named(stored, key)])
    return in_memory(as_array(file, load(file, stored, choose_key(file, stored, key))))


def expand(spec: Spec) -> list[tuple[Entry, str | None]]:
    """The files that a spec stands for, in the order of their numbers, each with its key."""
    specs = [spec] if isinstance(spec, (str, os.PathLike)) else spec
    places = [place for one in specs for place in _expand(os.fspath(one))]
    if not places:
        raise InputError("the list of files is empty")
    return [(Entry(path), key) for path, key in sorted(places, key=lambda place: natural_key(place[0]))]


def open_file(file: Entry) -> Table | Loaders:
    """A table if the file is text, Parquet or a list of JSON records. Otherwise its arrays, not yet read."""
    form = form_of(file)
    if form == "text":
        return read_text_table(file.path, file.read())
    if form == "a Parquet file":
        return read_parquet(file)
    return from_json(file, read_json(file)) if form == "JSON" else open_arrays(file, form)


def from_json(file: Entry, value: Any) -> Table | Loaders:
    if isinstance(value, list) and value and all(isinstance(one, dict) for one in value):
        return from_records(file.path, value)
    return loaders_of(value)


def choose_key(file: Entry, stored: Loaders, key: str | None) -> str:
    """A file with one array needs no key. HDF5's `/outer/inner` is the same as `outer.inner`."""
    if not stored:
        raise InputError(f"{file.path}: holds no array of numbers or names")
    if key is None:
        if len(stored) > 1:
            raise InputError(f"{file.path}: holds {some(stored, 20)}; name one, as in {file.path}:{next(iter(stored))}")
        return next(iter(stored))
    for spelling in (key, key.strip("/").replace("/", ".")):
        if spelling in stored:
            return spelling
    raise InputError(f"{file.path}: has no {key!r}; it holds {some(stored, 20) or 'one array, with no key'}")


def column_named(table: Table, key: str) -> int:
    if key not in (table.header or ()):
        raise InputError(f"{table.path}: has no column {key!r}; it has {some(table.header or (), 20) or 'no header'}")
    return (table.header or []).index(key)


def load(file: Entry, stored: Loaders, key: str) -> Any:
    with reading(file.path, "an array"):
        value = stored[key]()
    if isinstance(value, list):  # A cell array holds even a number as a matrix.
        return [one.squeeze() if isinstance(one, np.ndarray) else one for one in value]
    return value


def as_array(file: Entry, value: Any) -> Matrix:
    """Numbers or text, with at least one dimension."""
    if isinstance(value, LazyMatrix) and value.dtype.kind in "biuf":
        return value
    with reading(file.path, "an array"):
        if isinstance(value, list) and len({np.shape(one) for one in value}) > 1:
            raise InputError(f"{file.path}: its rows differ in length")
        array = widened(np.atleast_1d(value))
        if array.dtype.kind == "S":
            array = np.char.decode(array, "utf-8")
    if array.dtype.kind not in "biufU":
        raise InputError(f"{file.path}: holds {array.dtype} values; save a matrix of numbers or a list of names")
    return array


def in_memory(matrix: Matrix) -> NDArray[Any]:
    """An array that no longer depends on its file."""
    array = np.asarray(matrix)
    return np.array(array) if isinstance(matrix, LazyMatrix) and not array.flags.owndata else array


def join(paths: Sequence[str], arrays: Sequence[Matrix]) -> Matrix:
    """Shards, each below the last."""
    if len(arrays) == 1:
        return arrays[0]
    forms = [f"{'names' if one.dtype.kind == 'U' else 'numbers'} in rows of shape {one.shape[1:]}" for one in arrays]
    for path, form in zip(paths, forms, strict=True):
        if form != forms[0]:
            raise InputError(f"{path}: holds {form}, but the shard {paths[0]} holds {forms[0]}")
    if any(isinstance(one, LazyMatrix) for one in arrays):
        return stacked(some(paths, 2), arrays)
    return np.concatenate(arrays)


def column_values(table: Table, column: int) -> NDArray[Any]:
    """One column, as numbers or as text. Whole numbers that are too long for a float keep every digit."""
    if table.kinds[column] == LIST:
        return table.values([column])
    if table.kinds[column] != NUMBER:
        return np.array(table.column(column))
    values = table.values([column])[:, 0]
    if values.dtype.kind == "f" and np.abs(values).max() >= 2**53:
        cells = table.column(column)
        if all(cell.isdecimal() for cell in cells):
            return np.array(cells) if max(map(int, cells)) >= 2**63 else np.array(list(map(int, cells)), np.int64)
    return values


def are_bit_strings(cells: Sequence[str], shortest: int = 2) -> bool:
    """Whether all the cells are equally long strings like 0110 or -++-."""
    text = "".join(cells)
    return len(set(map(len, cells))) == 1 and len(cells[0]) >= shortest and not (text.strip("01") and text.strip("+-"))


def are_flag_strings(cells: Sequence[str]) -> bool:
    """Bit strings that cannot be numbers such as 10, 11 and 100, or a padded 000 and 001."""
    return are_bit_strings(cells, 3) and any(one[0] == "0" for one in cells) and any("1" in one[:-1] for one in cells)


def unpack_bit_strings(strings: Sequence[str]) -> NDArray[np.int8]:
    characters = np.frombuffer("".join(strings).encode(), np.uint8).reshape(len(strings), -1)
    return ((characters == ord("1")) | (characters == ord("+"))).view(np.int8)


def _whole_table(table: Table, columns: Sequence[int]) -> NDArray[Any]:
    def is_text(column: int) -> bool:
        padded = not isinstance(table, TypedTable) and are_flag_strings(table.peek(column))
        return padded or table.kinds[column] not in (NUMBER, LIST)

    if len(columns) == 1:
        if are_bit_strings(table.peek(columns[0])) and are_flag_strings(cells := table.column(columns[0])):
            return unpack_bit_strings(cells)
        return column_values(table, columns[0])
    numeric = [column for column in columns if not is_text(column)]
    if len(numeric) == len(columns):
        return table.values(columns)
    if LIST in table.kinds:
        raise InputError(f"{table.path}: name one of its columns, {some(table.header or (), 20)}, as in FILE:COLUMN")
    texts = {column: table.column(column) for column in columns if column not in numeric}
    if not numeric:
        return np.array(list(texts.values())).T
    numbers = table.values(numeric)
    mixed = np.empty((len(numbers), len(columns)), object)
    mixed[:, numeric] = numbers
    for column, cells in texts.items():
        mixed[:, column] = cells
    return mixed


def _expand(spec: str) -> list[tuple[str, str | None]]:
    # A file's name may hold a colon or a star, so the whole spec is tried first, and patterns last.
    splits: list[tuple[str, str | None]] = [(spec, None)]
    splits += [(spec[: colon.start()], spec[colon.end() :]) for colon in re.finditer(r"(?<=.):(?=[^\\])", spec)]
    for path, key in splits:
        if os.path.exists(path):
            return [(path, key)]
    if not re.search(r"[*?[]", spec):
        return splits[-1:] if len(splits[-1][0]) > 1 else splits[:1]  # One letter may be a drive.
    import glob

    for path, key in splits:
        if matches := glob.glob(path):
            return [(match, key) for match in matches]
    raise InputError(f"{splits[-1][0]}: no file matches")
