"""Labels, cameras, ids and names in the forms that the wire carries."""

import bisect
import re
import unicodedata
from collections.abc import Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire import values
from scorewire.codec import bits
from scorewire.errors import InputError

_INT32 = 2**31 - 1
_BLANKS = {"": -2, "nan": -3}
# Quotes, invisible marks, and separators. Those between digits stay, since 1_11 is not 11_1, and so does a sign.
_UNSPOKEN = re.compile(r"['\"\u00ad\u200b-\u200f\u2060\ufeff]|(?<!\d)[\s_]|[\s_](?!\d)|(?<=[^\W\d])-(?=[^\W\d])")


class Labels(NamedTuple):
    arrays: dict[str, tuple[NDArray[Any], int]]
    """Packed multi-hot rows with their number of classes, or class ids with 0."""
    lists: dict[str, list[list[int]]]
    class_names: list[str]
    """By id, where the ids were made here."""


def prepare(given: dict[str, Any], negative_labels: str | None) -> Labels:
    if any(_is_lists(value) for value in given.values()):
        return _numbered_lists(given)
    prepared, classes = {}, {}
    for name, value in given.items():
        labels = rows_of(name, values.array(name, value))
        if len(labels) == 1 and labels.dtype.kind != "U" and labels.max() > 1:  # class ids as MATLAB files keep them
            labels = labels.ravel()
        if labels.ndim == 2:
            prepared[name] = bits.pack_multi_hot(name, values.numbers(name, labels)), labels.shape[1]
        else:
            classes[name] = labels
    classes, class_names = _class_ids(classes, "a class id", negative_labels)
    return Labels({**prepared, **{name: (labels, 0) for name, labels in classes.items()}}, {}, class_names)


def prepare_cameras(given: dict[str, Any]) -> dict[str, NDArray[Any]]:
    columns = {name: _column(name, value, "camera") for name, value in given.items()}
    are_numbers = {column.dtype.kind != "U" or np.char.isdecimal(column).any() for column in columns.values()}
    if len(are_numbers) > 1:
        raise InputError("one of query_cameras and gallery_cameras has names and the other numbers: spell them alike")
    return _class_ids(columns, "a camera", "class")[0]


def prepare_ids(name: str, value: Any) -> NDArray[np.int64] | list[str]:
    ids = _column(name, value, "id")
    return ids.tolist() if ids.dtype.kind == "U" else _whole_numbers(name, ids, "an id").astype(np.int64)


def prepare_names(name: str, value: Any) -> list[str]:
    if isinstance(value, (list, tuple)) and value:  # also of paths
        return [str(each) for each in value]
    return _column(name, value, "name").astype(str, copy=False).tolist()


def rows_of(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """A vector, or a matrix of several columns."""
    if array.ndim not in (1, 2):
        raise InputError(f"{name} must have one row an item, but has the shape {array.shape}")
    if not array.size:
        raise InputError(f"{name} is empty: it has the shape {array.shape}")
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def _column(name: str, value: Any, what: str) -> NDArray[Any]:
    array = rows_of(name, values.array(name, value))
    if array.ndim == 2 and len(array) > 1:
        raise InputError(f"{name} must have one {what} a row, but has the shape {array.shape}")
    return array.ravel()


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


def _class_ids(
    columns: dict[str, NDArray[Any]], meaning: str, negative_labels: str | None
) -> tuple[dict[str, NDArray[Any]], list[str]]:
    """32-bit ids from one vocabulary. -1 stays -1, and other negative ids stay negative."""
    columns = {
        name: column if column.dtype.kind == "U" else _whole_numbers(name, column, meaning)
        for name, column in columns.items()
    }
    if any(column.dtype.kind == "U" for column in columns.values()):
        exact = {name: column.astype(str, copy=False).tolist() for name, column in columns.items()}
        ids = _name_ids(exact, negative_labels)
    elif any(column.max() > _INT32 or column.min() < -_INT32 for column in columns.values()):
        exact = {name: column.tolist() for name, column in columns.items()}  # no NumPy type holds int64 and uint64
        vocabulary = sorted({-1}.union(*exact.values()))
        negatives = bisect.bisect_left(vocabulary, 0)
        ids = {label: number - negatives for number, label in enumerate(vocabulary)}
    else:
        return columns, []
    numbered = {name: np.array([ids[label] for label in labels], np.int32) for name, labels in exact.items()}
    return numbered, _names_of(ids)


def _name_ids(names: dict[str, list[str]], negative_labels: str | None) -> dict[Any, int]:
    used = {side: set(labels) for side, labels in names.items()}
    for side, blank in ((side, blank) for side in used for blank in _BLANKS if blank in used[side]):
        if negative_labels is None:
            raise InputError(
                f"{side} has the class {blank!r} in row {names[side].index(blank)} (counting from 0): "
                "say what it means with `negative_labels='unlabelled'` or `negative_labels='class'`"
            )
    minus_ones = {name: -1 for each in used.values() for name in each if re.fullmatch("-0*1", name)}
    return _vocabulary(used, {**minus_ones, **_BLANKS})


def _vocabulary(used: dict[str, set[str]], fixed: dict[str, int]) -> dict[Any, int]:
    """An id for each name. A no-break space, as spreadsheets write them, is a space."""
    plain = {name: name.replace("\xa0", " ") for name in set().union(*used.values())}
    _refuse_near_misses({side: {plain[name] for name in names} for side, names in used.items()})
    ids = {name: number for number, name in enumerate(sorted(set(plain.values()) - fixed.keys()))}
    return {name: fixed[name] if name in fixed else ids[spelt] for name, spelt in plain.items()}


def _names_of(ids: dict[Any, int]) -> list[str]:
    names = {number: str(label).replace("\xa0", " ") for label, number in ids.items() if number >= 0}
    return [names[number] for number in range(len(names))]


def _is_lists(value: Any) -> bool:
    """Sets, or lists that cannot be multi-hot rows or one column: of unequal lengths, of names, or of other numbers."""
    if getattr(value, "dtype", None) == np.dtype(object) and value.ndim == 1:
        value = list(value)
    if not isinstance(value, (list, tuple)) or not value:
        return False
    if not all(isinstance(row, (Set, list, tuple)) or getattr(row, "ndim", 0) == 1 for row in value):
        return False
    if isinstance(value[0], Set) or len({len(row) for row in value}) > 1:
        return True
    # A multi-hot row of three or more repeats a value, which a list of classes does not.
    distinct = len(value[0]) > 1 and all(len({*map(str, _plain(row))}) == len(row) for row in value)
    return distinct and not all(label in (0, 1, -1) for row in value for label in _plain(row))


def _numbered_lists(given: dict[str, Any]) -> Labels:
    rows = {name: [_labels_of(name, row) for row in values.listed(_plain(value))] for name, value in given.items()}
    used = {name: set().union(*each) for name, each in rows.items()}
    for name in (name for name in used if used[name] & {"-1", *_BLANKS}):
        raise InputError(f"{name} has a blank or -1 in a list of labels: an item with no label has an empty list")
    ids = _vocabulary(used, {})
    lists = {
        name.replace("labels", "label_lists"): [sorted({ids[label] for label in row}) for row in each]
        for name, each in rows.items()
    }
    return Labels({}, lists, _names_of(ids))


def _labels_of(name: str, row: Any) -> set[str]:
    labels = [_plain(label) for label in values.listed(_plain(row))]
    if any(not isinstance(label, str) and not (isinstance(label, (int, float)) and label % 1 == 0) for label in labels):
        raise InputError(f"{name} has the labels {str(labels)[:50]}: a label is a name or a whole number")
    names = {label if isinstance(label, str) else str(int(label)) for label in labels}
    if len(labels) > 2 and names <= {"0", "1"}:
        raise InputError(f"{name} has multi-hot rows, but their lengths differ or the other side has lists of labels")
    return names


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _refuse_near_misses(used: dict[str, set[str]]) -> None:
    """Names that differ only in case, spacing or leading zeros are two classes only if both sides use both."""
    everywhere = set.intersection(*used.values())
    spellings: dict[str, str] = {}
    for name in sorted(set().union(*used.values())):
        spoken = _UNSPOKEN.sub("", unicodedata.normalize("NFKC", name).casefold()) or name
        other = spellings.setdefault(spoken.lstrip("0") if spoken.isdecimal() else spoken, name)
        if other != name and not {name, other} <= everywhere:
            raise InputError(
                f"the labels have the classes {other!r} and {name!r}: spell them alike if they are one class, "
                "or use numbers if they are two"
            )
