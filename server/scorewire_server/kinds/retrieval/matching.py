"""Which row is which item: ids put rows in order and drop repeats, and ids or names match them to a data set's."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire.codec.names import are_shuffled_rows, positions
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval.arrays import LISTS, Arrays, Reserve, are_equal, as_text, taken
from scorewire_server.kinds.retrieval.upload import SIDES
from scorewire_server.metrics.retrieval.arrays import Integers, Lists

_ROW_BYTES = 48  # the arrays that sorting ids needs
_KEY_BYTES = 300  # an id or a name, in the lists and dictionaries that match it
_SAME_EMBEDDING = 0.02  # of its length; another device or batch moves an embedding far less


class Repeats(NamedTuple):
    """The rows that stand for an item that came before, and the rows where it first came."""

    source: str
    """The ids or names that say so."""
    rows: Integers
    originals: Integers
    items: int

    def check(self, name: str, values: NDArray[Any]) -> list[str]:
        """Refuse ids that cannot be ids. Returns a note if only some repeats differ."""
        again, first = values[self.rows], values[self.originals]
        if values.dtype.kind == "f":
            with np.errstate(all="ignore"):
                differs = np.linalg.norm(again - first, axis=1) > _SAME_EMBEDDING * np.linalg.norm(first, axis=1)
        else:
            differs = (again != first).any(axis=1)
        differing = int(np.count_nonzero(differs))
        if len(self.rows) >= self.items and differing > max(1, len(self.rows) // 10):
            raise self.refusal(f", and {differing:,} of the repeats differ in {name}")
        if not differing:
            return []
        unit = "code" if name.endswith("codes") else "value"
        return [f"{name}: {differing:,} repeated rows had another {unit} than the first, which counts"]

    def refusal(self, evidence: str = "") -> InvalidInput:
        return InvalidInput(
            f"`{self.source}` has only {self.items:,} different values in {self.items + len(self.rows):,} rows"
            f"{evidence}: these look like class labels, but an id must belong to one item"
        )


def arrange(own: Arrays, stored: Arrays | None, leave_one_out: bool, reserve: Reserve) -> dict[str, Repeats | None]:
    """Leave one row for each query and item, in the order of the ids or the data set, with the stored inputs added."""
    if leave_one_out:
        _share_keys(own)
        if stored:
            if own.size("gallery") and stored.size("query"):
                _copy_queries_to_the_gallery(stored)
            _share_keys(stored)
    repeats = {side: _arrange(side, own, stored, reserve) for side in SIDES}
    if "junk" in own and "easy" not in own and (own.has_moved or (stored and stored.has_moved)):
        raise InvalidInput(
            "`junk` counts rows, but ids or names put the rows in another order, so either could be meant: "
            "sort the rows first"
        )
    return repeats


def _share_keys(arrays: Arrays) -> None:
    """Both sides are the same items, so whatever moves the rows of one must move those of the other."""
    if arrays.size("query") == arrays.size("gallery"):
        for (side, other), key in product((SIDES, SIDES[::-1]), ("ids", "names")):
            if f"{side}_{key}" in arrays and f"{other}_{key}" not in arrays:
                arrays.alias(f"{other}_{key}", arrays, f"{side}_{key}")


def _arrange(side: str, own: Arrays, stored: Arrays | None, reserve: Reserve) -> Repeats | None:
    has_qrels = "qrels" in own or (stored is not None and "qrels" in stored)
    if stored is None or not stored.size(side):
        has_lists = any(name in own or name in (stored or ()) for name in LISTS)
        return _order_by_id(side, own, has_qrels, reserve, has_lists)
    ids = f"{side}_ids"
    is_keyed = any(name in each for name in (ids, f"{side}_names") for each in (own, stored))
    reserve(passing := _KEY_BYTES * is_keyed * (own.size(side) + stored.size(side)))
    stored_rows = _order(stored[ids], has_qrels)[0] if ids in stored else np.arange(stored.size(side))
    source, rows = _stored_rows(side, own, stored, stored_rows)
    reserve(-passing)
    repeats = None
    if rows is not None:
        _, first, originals = np.unique(rows, return_index=True, return_inverse=True)
        repeats = _drop_repeats(source, own, first, originals, reserve)
    elif own.size(side):
        own.keep(side, stored_rows, reserve)
    stored.keep(side, stored_rows, reserve)
    own.values.pop(ids, None)
    for name in stored.names(side):
        if name not in own or name.endswith("names"):
            own.alias(name, stored, name)
    return repeats


def make_queries_the_gallery(arrays: Arrays) -> None:
    """The codes or embeddings may differ, as in cross-modal retrieval; the labels may not."""
    _copy_queries_to_the_gallery(arrays)
    if "query_labels" in arrays:
        arrays.check_widths("labels")
        if not are_equal(*(arrays[f"{side}_labels"] for side in SIDES)):
            raise InvalidInput(
                "with leave-one-out the queries are the gallery, but query_labels and gallery_labels differ"
            )
    if arrays.size("query") < 2:
        raise InvalidInput("leave-one-out needs at least two queries")


def _copy_queries_to_the_gallery(arrays: Arrays) -> None:
    for query in arrays.names("query"):
        if (gallery := query.replace("query", "gallery")) not in arrays:
            arrays.alias(gallery, arrays, query)
        arrays.check_rows(query, gallery, "with leave-one-out they are the same items, and ")


def _order_by_id(side: str, arrays: Arrays, has_qrels: bool, reserve: Reserve, has_lists: bool) -> Repeats | None:
    if (name := f"{side}_ids") not in arrays:
        return None
    ids = arrays[name]
    reserve(passing := len(ids) * (_KEY_BYTES if ids.dtype == object else _ROW_BYTES))
    first, originals = _order(ids, has_qrels)
    reserve(-passing)
    if has_lists and _as_row_numbers(ids, len(first)) is None:
        raise InvalidInput(f"a gnd or `junk` counts rows, so `{name}` must be row numbers; others go in `{side}_names`")
    return _drop_repeats(name, arrays, first, originals, reserve)


def _order(ids: NDArray[Any], has_qrels: bool) -> tuple[Integers, Integers]:
    """The first row of each id in rising order, and each row's place in that order."""
    if ids.dtype == object:
        texts = ids.tolist()
        # Qrels spell every id as text, so there "9" is still a number, and comes before "10".
        are_numbers = has_qrels and all(map(str.isdecimal, texts))
        rising = sorted(set(texts), key=(lambda text: (len(text), text)) if are_numbers else None)
        places = {text: place for place, text in enumerate(rising)}
        ids = np.array([places[text] for text in texts])
    return np.unique(ids, return_index=True, return_inverse=True)[1:]


def _drop_repeats(source: str, arrays: Arrays, first: Integers, places: Integers, reserve: Reserve) -> Repeats | None:
    side = source.partition("_")[0]
    rows = np.flatnonzero(first[places] != np.arange(len(places)))
    repeats = Repeats(source, rows, first[places[rows]], len(first))
    if len(rows):
        arrays.notes.append(f"{source}: {len(rows):,} repeated rows were dropped")
        for name in sorted(arrays.names(side), key=lambda name: not name.endswith(("labels", "cameras"))):
            if name.endswith(("codes", "embeddings")):
                reserve(passing := 4 * len(rows) * arrays[name][0].nbytes)
                arrays.notes += repeats.check(name, arrays[name])
                reserve(-passing)
            elif name.endswith(("labels", "cameras")) and (row := _first_difference(arrays[name], repeats)) is not None:
                raise InvalidInput(
                    f"{source} repeats the id {str(arrays[source][row])[:200]} on rows whose "
                    f"{name.rpartition('_')[2]} differ: an id belongs to one item, and classes go in `{side}_labels`"
                )
    arrays.keep(side, first, reserve)
    return repeats if len(rows) else None


def _first_difference(labels: Any, repeats: Repeats) -> int | None:
    again, first = taken(labels, repeats.rows), taken(labels, repeats.originals)
    if not isinstance(labels, Lists):
        differing = np.flatnonzero((again != first).reshape(len(again), -1).any(axis=1))
    elif not len(differing := np.flatnonzero(np.diff(again.starts) != np.diff(first.starts))):
        differing = again.starts.searchsorted(np.flatnonzero(again.values != first.values), "right") - 1
    return int(repeats.rows[differing[0]]) if len(differing) else None


def _stored_rows(side: str, own: Arrays, stored: Arrays, order: Integers) -> tuple[str, Integers | None]:
    """Each row's place in `order`, and the input that tells it. None if rows pair up by position.

    A refusal quotes only what the call sent, since stored names may tell a sealed data set's labels.
    """
    ids, names = f"{side}_ids", f"{side}_names"
    partial = None
    for mine, theirs in ((ids, ids), (names, names), (ids, names), (names, ids)):
        if mine in own and theirs in stored and (rows := _look_up(own[mine], stored[theirs][order])) is not None:
            if rows.min() >= 0 and len(np.unique(rows)) == len(order):
                return mine, rows
            # Names that agree wherever they match leave the rows as they are.
            in_place = len(rows) == stored.size(side) and (order[rows] == np.arange(len(rows)))[rows >= 0].all()
            if rows.max() >= 0 and not (mine == names and in_place):
                partial = partial or (mine, rows)
    may_be_numbers = ids in own and len(order) == stored.size(side) and not (partial and partial[0] == names)
    if may_be_numbers and (numbers := _as_row_numbers(own[ids], len(order))) is not None:
        return ids, np.argsort(order)[numbers]
    if partial:
        raise _mismatch(partial[0], own[partial[0]], partial[1], len(order))
    if ids in own:
        raise InvalidInput(
            f"`{ids}` match no ids or names that the data set stores, and are not its row numbers from 0 to "
            f"{len(order) - 1}: pass those, or add the data set with its `{ids}`"
        )
    _check_by_position(side, own, stored)
    return "", None


def _mismatch(source: str, keys: NDArray[Any], rows: Integers, items: int) -> InvalidInput:
    if rows.min() < 0:
        example = str(keys[rows.argmin()])[:200]
        return InvalidInput(f"`{source}` has {np.sum(rows < 0):,} that the data set lacks, such as {example!r}")
    return InvalidInput(f"`{source}` covers only {len(np.unique(rows)):,} of the data set's {items:,} items")


def _check_by_position(side: str, own: Arrays, stored: Arrays) -> None:
    if own.size(side) not in (0, stored.size(side)):
        raise InvalidInput(
            f"{own.names(side)[0]} has {own.size(side)} rows, "
            f"but the data set's {stored.names(side)[0]} has {stored.size(side)}"
        )
    named = [each[f"{side}_names"] for each in (own, stored) if f"{side}_names" in each]
    if len(named) == 1 and own.size(side) and are_shuffled_rows(named[0].tolist()):
        raise InvalidInput(
            f"the {side}'s row numbers are shuffled, and only one of the call and the data set has them, so either "
            f"order could be meant: sort the rows by them, or pass them as `{side}_ids`"
        )
    if len(named) == 2 and not np.array_equal(*named):
        own.notes.append(f"{side}_names differ from the data set's, so the rows pair up by position")


def _look_up(keys: NDArray[Any], reference: NDArray[Any]) -> Integers | None:
    if object in (keys.dtype, reference.dtype):
        return positions(as_text(keys), as_text(reference))
    rows = np.minimum(reference.searchsorted(keys), len(reference) - 1)  # stored ids are rising
    return np.where(reference[rows] == keys, rows, -1)


def _as_row_numbers(ids: NDArray[Any], size: int) -> Integers | None:
    """From 0, if the ids are all the numbers of so many rows, counted from 0 or from 1."""
    if ids.dtype == object or len(distinct := np.unique(ids)) != size:
        return None
    return ids - distinct[0] if distinct[0] in (0, 1) and distinct[-1] == distinct[0] + size - 1 else None
