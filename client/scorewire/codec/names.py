"""The one rule by which items are matched by name: between files on the client, and with a data set on the server."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def positions(names: Sequence[str], reference: Sequence[str]) -> NDArray[np.int64] | None:
    """The row of `reference` that each name stands for, or -1. None if `reference` repeats a name.

    Names are compared as they are. Where that leaves some unmatched, they are also compared as paths, without the
    folder that all the paths of a list share, since one list often has absolute paths and the other relative ones.
    Numbers that count from 0 in one list and from 1 in the other are the same items.

    >>> positions(["/data/im/b.jpg", "/data/im/a.jpg"], ["im/a.jpg", "im/b.jpg"]).tolist()
    [1, 0]
    """
    if len(set(reference)) < len(reference):
        return None
    rows = _look_up(names, reference)
    if (rows < 0).any():
        others = (_look_up(spell(names), spell(reference)) for spell in (_without_shared_folder, _from_zero))
        rows = min([rows, *others], key=lambda found: np.count_nonzero(found < 0))
    return rows


def are_shuffled_rows(names: Sequence[str]) -> bool:
    """Whether the names are the row numbers, from 0 or 1, in another order. Unnamed rows could follow either order."""
    from_zero, in_order = list(_from_zero(names)), list(map(str, range(len(names))))
    return from_zero != in_order and set(from_zero) == set(in_order)


def _look_up(names: Sequence[str], reference: Sequence[str]) -> NDArray[np.int64]:
    rows = {name: row for row, name in enumerate(reference)}
    return np.array([rows.get(name, -1) for name in names], np.int64)


def _without_shared_folder(names: Sequence[str]) -> list[str]:
    paths = [name.replace("\\", "/") for name in names]
    shared = os.path.commonprefix(paths).rfind("/") + 1  # noqa: RUF071 (cut back to a whole folder)
    return [path[shared:] for path in paths]


def _from_zero(names: Sequence[str]) -> Sequence[str]:
    distinct = set(names)
    counts_from_one = distinct == set(map(str, range(1, len(distinct) + 1)))
    return [str(int(name) - 1) for name in names] if counts_from_one else names
