"""Text that is rows of numbers and nothing else, parsed by pyarrow: several times faster, and without the GIL."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def has_pyarrow() -> bool:
    """The light client may have none."""
    try:
        import pyarrow.csv  # noqa: F401
    except ImportError:
        return False
    return True


def parse_numbers(
    text: bytes | memoryview,
    width: int,
    columns: Sequence[int],
    number_type: Any = np.float64,
    *,
    separator: str = ",",
    skipped_lines: int = 0,
    ends_with_separator: bool = False,
    use_threads: bool = False,
) -> NDArray[Any] | None:
    """These columns of rows of `width` cells, or None if any row is different. Empty lines are skipped."""
    import pyarrow.csv

    types = {str(column): pyarrow.from_numpy_dtype(number_type) for column in columns}
    if ends_with_separator:
        types[str(width)] = pyarrow.null()
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=[str(column) for column in range(width + ends_with_separator)],
                skip_rows=skipped_lines,
                use_threads=use_threads,
                block_size=max(1 << 20, 4096 * width),  # Each block costs a little for each column.
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=[""] * ends_with_separator
            ),
            None if use_threads else pyarrow.system_memory_pool(),
        ).select(range(len(columns)))
    except pyarrow.ArrowInvalid:
        return None
    if any(column.null_count for column in table):
        return None
    numbers, start = np.empty(table.shape, number_type), 0
    for batch in filter(len, table.to_batches()):  # By way of a tensor, because `to_numpy` imports pandas.
        numbers[start : start + len(batch)] = batch.to_tensor(row_major=False)
        start += len(batch)
    return numbers
