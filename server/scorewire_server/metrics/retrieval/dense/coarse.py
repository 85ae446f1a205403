"""A product of rows that are rounded to 16-bit integers, which x86 CPUs multiply twice as fast as float32."""

import math
import platform
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.retrieval.arrays import Floats
from scorewire_server.metrics.retrieval.blocks import Workspace
from scorewire_server.metrics.retrieval.dense.space import GROUP, PANEL

Singles = NDArray[np.float32]

_LENGTH = 32_000  # of a rounded row, so that neither an entry nor a sum of products overflows
_FEWEST_DIMS, _MOST_DIMS = 64, 1 << 16
_MOST_DOUBT = 0.13  # a share of the gallery

_multiply = Kernel("scorewire_server.metrics.retrieval.dense.kernels", "multiply_coarsely")


class Side(NamedTuple):
    rows: Singles
    units: Singles
    """For each row, the value of 1 after rounding."""
    offsets: Singles
    """For each dimension, what is added before rounding down."""
    rounded: NDArray[np.int16]
    """Room for all the queries, or for a panel of items. The items' padding is 0, which cancels the queries'."""


def error(width: int) -> float:
    """How far a product may be off, as a share of |q| |g|.

    Random offsets make the rounding errors independent, whatever the rows hold. By Hoeffding's inequality their sum
    then passes this bound with a chance below 1e-10; it is seven or more standard deviations.
    """
    return 5 / _LENGTH + width / _LENGTH**2


def pays(width: int, relevant: float) -> bool:
    """Whether few items will need an exact score, even if a query's relevant items lie where scores are densest."""
    doubt = relevant * 2 * error(width) * math.sqrt(width / (2 * math.pi))
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and _FEWEST_DIMS <= width <= _MOST_DIMS and doubt < _MOST_DOUBT


@lru_cache(1)
def _offsets(width: int) -> Singles:
    return np.random.default_rng(0).random((2, width), np.float32)


def product(
    rows: Singles, row_lengths: Floats, columns: Singles, column_lengths: Floats, tile: Singles, workspace: Workspace
) -> None:
    """Write the dot product of each of `rows` with each of `columns`, to within `error`."""
    offsets, padded = _offsets(rows.shape[1]), -(-rows.shape[1] // 32) * 32
    units = [(lengths / _LENGTH).astype(np.float32) for lengths in (row_lengths, column_lengths)]
    queries = Side(rows, units[0], offsets[0], workspace.array("rounded", np.int16, len(rows) + GROUP, padded))
    items = Side(columns, units[1], offsets[1], np.zeros((PANEL, padded), np.int16))
    panel = workspace.array("panel", np.int32, padded // 2, PANEL)
    pairs = queries.rounded.view(np.int32), items.rounded.view(np.int32)
    _multiply(queries, items, *pairs, panel, np.empty((GROUP, PANEL), np.int32), tile)
