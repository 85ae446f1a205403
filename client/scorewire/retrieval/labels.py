"""Labels and ids in the forms that the wire carries."""

from __future__ import annotations

import bisect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire import values
from scorewire.codec import bits
from scorewire.errors import InputError

_INT32 = 2**31 - 1


def prepare(given: dict[str, Any], negative_labels: str | None) -> dict[str, tuple[NDArray[Any], int]]:
    """By name: packed multi-hot rows with their number of classes, or class ids with 0."""
    prepared, classes = {}, {}
    for name, value in given.items():
        labels = rows_of(name, values.array(name, value))
        if labels.ndim == 2:
            prepared[name] = bits.pack_multi_hot(name, values.numbers(name, labels)), labels.shape[1]
        else:
            classes[name] = labels if labels.dtype.kind == "U" else _whole_numbers(name, labels, "a class id")
    if any(labels.dtype.kind == "U" for labels in classes.values()):
        classes = _number_names({name: labels.astype(str) for name, labels in classes.items()}, negative_labels)
    elif any(labels.max() > _INT32 or labels.min() < -_INT32 for labels in classes.values()):
        exact = {
            name: labels.tolist() for name, labels in classes.items()
        }  # no NumPy type holds every int64 and uint64
        vocabulary = sorted(set().union(*exact.values()))
        negatives = bisect.bisect_left(vocabulary, 0)  # which stay negative
        classes = _numbered(exact, {label: number - negatives for number, label in enumerate(vocabulary)})
    return {**prepared, **{name: (labels, 0) for name, labels in classes.items()}}


def prepare_ids(name: str, value: Any) -> NDArray[np.int64]:
    """Text ids are numbered in their sorted order."""
    ids = rows_of(name, values.array(name, value))
    if ids.ndim != 1:
        raise InputError(f"{name} must have one id a row, but has the shape {ids.shape}")
    if ids.dtype.kind == "U":
        return np.unique(ids, return_inverse=True)[1].astype(np.int64)
    return _whole_numbers(name, ids, "an id").astype(np.int64)


def rows_of(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """A vector, or a matrix of several columns."""
    if array.ndim not in (1, 2):
        raise InputError(f"{name} must have one row an item, but has the shape {array.shape}")
    if not array.size:
        raise InputError(f"{name} is empty: it has the shape {array.shape}")
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def _whole_numbers(name: str, column: NDArray[Any], meaning: str) -> NDArray[Any]:
    if column.dtype.kind in "iu":
        return column
    with np.errstate(invalid="ignore"):
        whole = column.astype(np.int64)
    if len(wrong := np.flatnonzero(whole != column)):
        raise InputError(
            f"{name} has {column[wrong[0]]} in row {wrong[0]} (counting from 0): {meaning} is a whole number"
        )
    return whole


def _number_names(classes: dict[str, NDArray[Any]], negative_labels: str | None) -> dict[str, NDArray[Any]]:
    """Class names as ids from one vocabulary."""
    names = {side: labels.tolist() for side, labels in classes.items()}
    used = {side: set(labels) for side, labels in names.items()}
    _refuse_near_misses(used)
    ids = {name: number for number, name in enumerate(sorted(set().union(*used.values())))}
    for blank in ids.keys() & {"", "-1", "nan"}:
        if negative_labels is None:
            side = next(side for side in used if blank in used[side])
            raise InputError(
                f"{side} has the class {blank!r} in row {names[side].index(blank)} (counting from 0): "
                "say what it means with `negative_labels='unlabelled'` or `negative_labels='class'`"
            )
        ids[blank] = -1 - ids[blank]
    return _numbered(names, ids)


def _numbered(classes: dict[str, list[Any]], ids: dict[Any, int]) -> dict[str, NDArray[Any]]:
    return {side: np.array([ids[label] for label in labels], np.int32) for side, labels in classes.items()}


def _refuse_near_misses(used: dict[str, set[str]]) -> None:
    """Names that differ only in case are two classes, as in a set of letters, only if both sides use both."""
    everywhere = set.intersection(*used.values())
    spellings: dict[str, str] = {}
    for name in sorted(set().union(*used.values())):
        other = spellings.setdefault(name.strip().casefold(), name)
        if other != name and not {name, other} <= everywhere:
            raise InputError(
                f"the labels have the classes {other!r} and {name!r}: spell them alike if they are one class, "
                "or use numbers if they are two"
            )
