"""Tables that are not split in Python: Parquet, JSON records, and large clean text, which pyarrow parses."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError, require
from scorewire.files.clean_text import has_pyarrow, parse_numbers
from scorewire.files.entries import Entry, reading
from scorewire.files.grid import Grid, Irregular
from scorewire.files.text import NUMBER, PATH, WORD, Table, kind_of, parse_table, whole_if_exact

LIST = "l"
"""The kind of a column whose cells are lists."""

_WORTH_PYARROW = 1 << 20  # Fewer bytes are parsed before pyarrow is imported.
_HEAD = re.compile(rb"(?:[^\n]*\n){60}")
_NOT_PLAIN = (b'"', b"#", b"%", b"`", b"\0")  # Quotes, comments and what is not text.


class TypedTable(Table):
    """Named columns whose values have types. A column is a NumPy array of numbers, or a list of anything."""

    def __init__(self, path: str, columns: dict[str, Any]) -> None:
        self.cells = list(columns.values())
        if not self.cells or not len(self.cells[0]):
            raise InputError(f"{path}: the table is empty")
        rows = range(1, len(self.cells[0]) + 1)
        super().__init__(path, list(columns), [], rows, "".join(map(_kind_of_column, self.cells)), "", [])

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, row {self.lines[row]}: {problem}")

    def column(self, index: int) -> list[str]:
        return _as_text(self.cells[index])

    def peek(self, index: int) -> list[str]:
        return _as_text(self.cells[index][:20])

    def numbers(self, columns: Sequence[int] | None = None) -> NDArray[np.float64]:
        return self.values(range(len(self.kinds)) if columns is None else columns).astype(np.float64)

    def values(self, columns: Sequence[int]) -> NDArray[Any]:
        """A column of equally long lists gives as many columns."""
        blocks = []
        for column in columns:
            cells = self.cells[column]
            for row, cell in enumerate(cells if isinstance(cells, list) else ()):
                if np.asarray(cell).dtype.kind not in "biuf" or np.shape(cell) != np.shape(cells[0]):
                    raise self.error(
                        row, f"column {column + 1} is {str(cell)[:40]!r}, not numbers like the first row's"
                    )
            blocks.append(np.asarray(cells).reshape(len(cells), -1))
        return np.concatenate(blocks, axis=1)


def read_parquet(file: Entry) -> TypedTable:
    parquet = require("pyarrow.parquet", "reading a Parquet file")
    with reading(file.path, "a Parquet file"):
        table = parquet.ParquetFile(file.source()).read()
        # pandas stores an index that has no name like this, where a CSV has an empty heading.
        names = [name.replace("__index_level_0__", "") for name in table.column_names]
        return TypedTable(
            file.path, {name: _from_arrow(one.combine_chunks()) for name, one in zip(names, table, strict=True)}
        )


def from_records(path: str, records: list[dict[str, Any]]) -> TypedTable:
    names = dict.fromkeys(name for record in records for name in record)
    return TypedTable(path, {name: [record.get(name) for record in records] for name in names})


def read_text_table(path: str, data: bytes) -> Table:
    """The same table as `parse_table` gives, but only the first rows of a large file are in its `rows`."""
    head = _HEAD.match(data) if len(data) > _WORTH_PYARROW else None
    if head:
        with suppress(InputError):  # The whole file's message may be another.
            table = parse_table(path, head[0])
            if NUMBER in table.kinds and (large := _LargeTable(table, head[0], data)).width:
                return large
    return parse_table(path, data)


class _LargeTable(Table):
    """Its first rows show the layout. If a later row departs from it, the tolerant parser takes over."""

    def __init__(self, first_rows: Table, head: bytes, data: bytes) -> None:
        super().__init__(**vars(first_rows))
        self._head, self._data = head.splitlines(keepends=True), data
        self._mark = (self.separator or "\t").encode()

    def error(self, row: int, problem: str) -> InputError:
        return self._whole.error(row, problem)

    def column(self, index: int) -> list[str]:
        with suppress(Irregular):
            return self._grid().words(index)
        return self._whole.column(index)

    def numbers(self, columns: Sequence[int] | None = None) -> NDArray[np.float64]:
        columns = range(len(self.kinds)) if columns is None else columns
        numbers = self._parse(columns)
        return self._whole.numbers(columns) if numbers is None else numbers

    def values(self, columns: Sequence[int]) -> NDArray[Any]:
        if all(re.fullmatch("-1|[0-9]", cell) for column in columns[:9] for cell in self.peek(column)):
            with suppress(Irregular):
                return self._grid().digits(columns)
        return whole_if_exact(self.numbers(columns))

    @cached_property
    def _whole(self) -> Table:
        table = parse_table(self.path, self._data)
        while table.lines[0] < self.lines[0]:
            table.take_header()
        if len(table.kinds) != len(self.kinds) or table.lines[0] != self.lines[0]:
            raise InputError(f"{self.path}, line {self.lines[0]}: the first rows are unlike the later ones")
        return table

    @cached_property
    def width(self) -> int:
        """The cells of a line, with the empty one after a closing separator. 0 if lines cannot simply be split."""
        skipped = self.lines[0] - 1
        cells = b"".join(self._head[skipped : skipped + 1]).removeprefix(BOM_UTF8).split(self._mark)
        if b"\t".join(cells).rstrip() != self.rows[0].encode() or len(cells) > len(self.kinds) + 1:
            return 0
        header = b"".join(self._head[:skipped]).rstrip().rpartition(b"\n")[2].rstrip(self._mark)
        if self.header and self.separator != " " and header.count(self._mark) >= len(self.kinds):
            return 0  # Later rows may fill the header's other columns.
        start = sum(map(len, self._head[:skipped]))
        has_slashes = self._data.find(b"/", start) >= 0  # One byte is found many times faster than three.
        is_plain = all(self._data.find(mark, start) < 0 for mark in (*_NOT_PLAIN, *[b"// "] * has_slashes))
        return len(cells) if is_plain else 0

    def _grid(self) -> Grid:
        start = sum(map(len, self._head[: self.lines[0] - 1])) or len(BOM_UTF8) * self._data.startswith(BOM_UTF8)
        return Grid(self._data, start, self._mark, self.width, self.width > len(self.kinds))

    def _parse(self, columns: Sequence[int]) -> NDArray[np.float64] | None:
        if not has_pyarrow():
            return None
        return parse_numbers(
            self._data,
            len(self.kinds),
            columns,
            separator=self._mark.decode(),
            skipped_lines=self.lines[0] - 1,
            ends_with_separator=self.width > len(self.kinds),
            use_threads=True,
        )


def _from_arrow(column: Any) -> Any:
    """Numbers come from the buffers, because `to_numpy` imports pandas."""
    from pyarrow import types

    kind = column.type
    if column.null_count or not len(column):
        return column.to_pylist()
    if types.is_integer(kind) or types.is_floating(kind):
        letter = "f" if types.is_floating(kind) else "i" if types.is_signed_integer(kind) else "u"
        dtype = np.dtype(f"{letter}{kind.bit_width // 8}")
        return np.frombuffer(column.buffers()[1], dtype, len(column), dtype.itemsize * column.offset)
    if types.is_boolean(kind):
        return _from_arrow(column.cast("int8"))
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        values, lengths = _from_arrow(column.flatten()), _from_arrow(column.value_lengths())
        if isinstance(values, np.ndarray) and lengths.min() == lengths.max():
            return values.reshape(len(column), -1)
    return column.to_pylist()


def _kind_of_column(cells: Any) -> str:
    first = next((cell for cell in cells if cell is not None), "")
    if isinstance(first, (list, np.ndarray)):
        return LIST
    return NUMBER if isinstance(first, (int, float, np.number)) else PATH if kind_of(str(first)) == PATH else WORD


def _as_text(cells: Any) -> list[str]:
    return ["" if cell is None else str(cell) for cell in (cells if isinstance(cells, list) else cells.tolist())]
