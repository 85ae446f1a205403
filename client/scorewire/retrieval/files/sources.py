"""One argument's shards, from files of any form. Where a file holds several arrays, their keys say which is which."""

import os
import re
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from scorewire.errors import InputError
from scorewire.files import arrays
from scorewire.files.entries import Entry
from scorewire.files.formats import Loaders, form_of
from scorewire.files.text import PATH, Table, kind_of, parse_table, read_json
from scorewire.retrieval.files import cells, image_names
from scorewire.retrieval.files.columns import HEADINGS, from_table, plain
from scorewire.retrieval.files.shard import (
    MATRICES,
    ONE_PER_ITEM,
    TRUTH,
    VECTORS,
    Content,
    ItemNames,
    Shard,
    side_and_content,
)

_SIDE_KEYS = {"query": "query|queries|probe|q", "gallery": "gallery|database|db|corpus|g"}
_CONTENT_KEYS = {
    "codes": "(hash|binary)?codes?|hash|b",
    "embeddings": "f|feats?|features?|embs?|embeds?|embeddings?|vecs?|vectors?|descriptors?",
    "labels": "labels?|pids?|targets?|class(es)?|l",
    "cameras": "cams?|cameras?|cam(era)?ids?",
    "ids": "ids?",
    "names": "(img|image|file)?(names?|paths?)",
    "scores": "scores?|sims?|similarity|similarities",
    "distances": "dists?|distances?|distmat",
}
_REVISITOP = {"query": "Q", "gallery": "X"}
_LAYUMI = ("query_f", "gallery_f")


class Sources:
    """Opens each file of arrays once, however many arguments it serves."""

    def __init__(self) -> None:
        self._opened: dict[str, Loaders] = {}

    def read(self, spec: arrays.Spec, argument: str) -> list[Shard]:
        return [self._shard(file, key, argument) for file, key in arrays.expand(spec)]

    def _shard(self, file: Entry, key: str | None, argument: str) -> Shard:
        side, content = side_and_content(argument)
        if content in (*TRUTH, "names") and os.path.isdir(file.path):
            return image_names.from_folder(file, content)
        if content in (*TRUTH, "names") and key is None and (listed := image_names.from_list(file, content)):
            return listed
        stored = self._opened.get(file.path) or _open(file, content)
        if isinstance(stored, Table):
            return from_table(file, stored, key, side, content)
        self._opened[file.path] = stored
        if key is None and content in TRUTH and form_of(file) == "JSON" and (named := _by_name(file, content)):
            return named
        if key is None and len(stored) > 1:
            key = _key_for(stored, side, content) or _key_for(stored, "", content)
        elif key is None and content in MATRICES:
            _refuse_the_opposite(file, stored, content)
        return _from_key(file, stored, arrays.choose_key(file, stored, key), argument)


def _open(file: Entry, content: Content) -> Table | Loaders:
    try:
        return arrays.open_file(file)
    except InputError:
        if content == "labels" and file.head(1) and form_of(file) == "text" and _has_lists(data := file.read()):
            return parse_table(file.path, data, separators=";\t,")
        raise


def _refuse_the_opposite(file: Entry, stored: Loaders, content: Content) -> None:
    """Distances that are taken for scores would be ranked backwards."""
    (opposite,) = (other for other in MATRICES if other != content)
    if key := _key_for(stored, "", opposite):
        raise InputError(f"{file.path}: holds {key}; give it as `{opposite}`, or insist with {file.path}:{key}")


def _has_lists(data: bytes) -> bool:
    """Whether uneven rows such as `cat|dog` are lists of classes, and not a damaged table with | between cells."""
    rows = [re.split(r"\s*\|\s*", line) for line in data.decode(errors="replace").splitlines() if line.strip()]
    parts = {part for row in rows if len(row) > 1 for part in row}
    if parts <= {"0", "1"} or any(kind_of(part) == PATH or HEADINGS["labels"].fullmatch(plain(part)) for part in parts):
        return False
    return max(Counter(map(len, rows)).values()) < 0.9 * len(rows)


def _by_name(file: Entry, content: Content) -> Shard | None:
    """JSON of the form {"a.jpg": "cat"} or {"a.jpg": ["cat", "dog"]}."""
    mapping = read_json(file)
    if not isinstance(mapping, dict) or not mapping:
        return None
    are_paths = all(kind_of(name) == PATH for name in mapping)
    if not (are_paths or all(isinstance(value, (str, int)) for value in mapping.values())):
        return None
    names = ItemNames("", PATH if are_paths else kind_of(next(iter(mapping))), False, list(mapping))
    return Shard(file, _as_content(file, list(mapping.values()), content), item_names=[names])


def _key_for(stored: Loaders, side: str, content: Content) -> str | None:
    """The one key that spells this content of this side, as `query_cam` or `g_pids` does. No side is ""."""
    side_key, content_key = f"({_SIDE_KEYS.get(side, '')})", f"({_CONTENT_KEYS[content]})"
    spellings = [side_key + content_key, content_key + side_key, *[side_key] * bool(side and content in VECTORS)]
    keys = [key for key in stored if any(re.fullmatch(spelling, plain(key)) for spelling in spellings)]
    if not keys and content == "embeddings" and set(_REVISITOP.values()) <= stored.keys():
        return _REVISITOP.get(side)
    return keys[0] if len(keys) == 1 else None


def _from_key(file: Entry, stored: Loaders, key: str, argument: str) -> Shard:
    content = side_and_content(argument)[1]
    shard = Shard(file, _as_content(file, arrays.load(file, stored, key), content), key)
    if form_of(file) == "a MATLAB file" or file.suffix == ".mat":
        is_revisitop = content == "embeddings" and key in _REVISITOP.values() and {"Q", "X"} <= stored.keys()
        shard.items = "columns" if is_revisitop else "rows" if key in _LAYUMI else "either"
    shard.beside = partial(_beside, file, stored, key, argument)
    return image_names.parsed(shard, content)


def _beside(file: Entry, stored: Loaders, own_key: str, own_argument: str, argument: str) -> Shard | None:
    (own_side, own_content), (side, content) = side_and_content(own_argument), side_and_content(argument)
    if own_content in MATRICES:
        key = _key_for(stored, side, content)
    else:  # The key's own side counts, so that `f.mat:gallery_f` as the queries takes the gallery's labels.
        spelt = next((one for one in (*_SIDE_KEYS, "") if _key_for(stored, one, own_content) == own_key), None)
        if spelt is None or (side != own_side and spelt != own_side):
            return None
        key = _key_for(stored, spelt if side == own_side else side, content)
    return None if key is None else _from_key(file, stored, key, argument)


def _as_content(file: Entry, value: Any, content: Content) -> Any:
    if content == "labels" and isinstance(value, list) and any(np.ndim(one) for one in value):
        return cells.label_lists(file.path, [np.ravel(one).tolist() for one in value])
    array = arrays.as_array(file, value)
    if not array.shape[0] or 0 in array.shape:
        raise InputError(f"{file.path}: the array is empty")
    if content not in (*VECTORS, *MATRICES):
        array = arrays.in_memory(array)
    if content in ONE_PER_ITEM or array.dtype.kind == "U":
        array = np.asarray(array).ravel() if array.ndim == 2 and 1 in array.shape else array
    if array.dtype.kind == "U" and array.ndim == 1:
        strings = np.asarray(array).tolist()
        if content == "codes" and arrays.are_bit_strings(strings):
            return arrays.unpack_bit_strings(strings)
        if content == "labels":
            return cells.class_names(strings, lambda row, problem: InputError(f"{file.path}, row {row + 1}: {problem}"))
    return array
