"""One array from a file of any form, and the `file:key` and shard patterns that name it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError, require
from scorewire.files.entries import Entry, Path, check_inflation, natural_key, reading, some
from scorewire.files.item_text import Content, Shard, read_item_text, unpack_bit_strings
from scorewire.files.mat import read_mat

Spec = Union[Path, Sequence[Path]]

_KEYED = re.compile(r"(.+\.(?:npz|mat|pth?)):(.+)", re.I)
_SMALL_NPZ = 2 << 30  # One-hot labels deflate by several hundred, so only a huge size is suspect.
_REFUSED = {
    **dict.fromkeys((".pkl", ".pickle"), "a pickle can run code, so it is not read; save the array with numpy.save"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), "spreadsheets are not read; save the sheet as CSV"),
}


def read_array(spec: Spec) -> NDArray[Any]:
    """An array as it is stored. Shards are joined along their rows."""
    return join(read_shards(spec, "any"))


def read_shards(spec: Spec, content: Content) -> list[Shard]:
    specs = [spec] if isinstance(spec, (str, os.PathLike)) else spec
    places = [place for one in specs for place in _expand(os.fspath(one))]
    if not places:
        raise InputError("the list of files is empty")
    places.sort(key=lambda place: natural_key(place[0]))
    return [_read_shard(Entry(path), key, content) for path, key in places]


def join(shards: list[Shard], transposed: bool = False) -> NDArray[Any]:
    arrays = [shard.array.T if transposed else shard.array for shard in shards]
    if len(arrays) == 1:
        return arrays[0]
    forms = [f"{'names' if one.dtype.kind == 'U' else 'numbers'} in rows of shape {one.shape[1:]}" for one in arrays]
    for shard, form in zip(shards, forms):
        if form != forms[0]:
            raise InputError(f"{shard.file.path}: holds {form}, but the shard {shards[0].file.path} holds {forms[0]}")
    return np.concatenate(arrays)


def read_npy(file: Entry) -> NDArray[Any]:
    with reading(file.path, "a .npy file"), file.open() as stream:
        return _load_npy(file.path, stream)


def _expand(spec: str) -> list[tuple[str, str | None]]:
    keyed = None if os.path.exists(spec) else _KEYED.fullmatch(spec)
    path, key = (keyed[1], keyed[2]) if keyed else (spec, None)
    if os.path.exists(path) or not re.search(r"[*?[]", path):
        return [(path, key)]
    import glob

    matches = glob.glob(path)
    if not matches:
        raise InputError(f"{path}: no file matches")
    return [(match, key) for match in matches]


def _read_shard(file: Entry, key: str | None, content: Content) -> Shard:
    value: Any
    if file.suffix in _REFUSED:
        raise InputError(f"{file.path}: {_REFUSED[file.suffix]}")
    if file.suffix == ".npy":
        value = read_npy(file)
    elif file.suffix == ".npz":
        value = _read_npz(file, key)
    elif file.suffix == ".mat":
        value = _pick(file, read_mat(file, key and key.partition(".")[0]), key)
    elif file.suffix in (".pt", ".pth"):
        value = _pick(file, _read_torch(file), key)
    else:
        return read_item_text(file, content)
    with reading(file.path, "an array"):
        return Shard(file, _as_array(file, value, content))


def _load_npy(path: str, stream: Any) -> NDArray[Any]:
    try:
        return np.asarray(np.lib.format.read_array(stream, allow_pickle=False))
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise InputError(f"{path}: holds pickled objects, which are not read; save numbers or strings") from error


def _read_npz(file: Entry, key: str | None) -> NDArray[Any]:
    import zipfile

    with reading(file.path, "a .npz file"), zipfile.ZipFile(file.path) as archive:
        member = _pick(file, {one.filename.removesuffix(".npy"): one for one in archive.infolist()}, key)
        check_inflation(file.path, member.file_size, member.compress_size, _SMALL_NPZ)
        with archive.open(member) as stream:
            return _load_npy(file.path, stream)


def _read_torch(file: Entry) -> Any:
    import pickle

    with reading(file.path, "a PyTorch file"), file.open() as stream:
        torch = require("torch", "reading a .pt file")
        try:
            return _without_tensors(torch.load(stream, weights_only=True, map_location="cpu"), torch)
        except pickle.UnpicklingError as error:
            raise InputError(f"{file.path}: is damaged or holds more than tensors, which is not read") from error


def _without_tensors(value: Any, torch: Any) -> Any:
    if isinstance(value, torch.Tensor):
        tensor = value.detach() if value.layout == torch.strided else value.detach().to_dense()
        # NumPy has no bfloat16 or 8-bit floats.
        return (tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor).numpy()
    if isinstance(value, (list, tuple)) and any(isinstance(one, torch.Tensor) and one.ndim for one in value):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        return {str(name): _without_tensors(one, torch) for name, one in value.items()}
    return value


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _leaves(inner, f"{name}.{field}" if name else field)
    else:
        yield name, value


def _pick(file: Entry, stored: Any, key: str | None) -> Any:
    """The value under a key, where `a.b` reaches into a struct or dict."""
    values = dict(_leaves(stored))
    if key in values:
        return values[key]
    arrays = [name for name, value in values.items() if not isinstance(value, (str, int, float, type(None)))]
    if not arrays:
        raise InputError(f"{file.path}: holds no array of numbers or names")
    if key is not None:
        raise InputError(f"{file.path}: has no {key!r}; it holds {some(arrays, 20) or 'one array, with no key'}")
    if len(arrays) > 1:
        raise InputError(f"{file.path}: holds {some(arrays, 20)}; name one, as in {file.path}:{arrays[0]}")
    return values[arrays[0]]


def _as_array(file: Entry, value: Any, content: Content) -> NDArray[Any]:
    if isinstance(value, list):  # A cell array holds even a number as a matrix.
        value = [one.squeeze() if isinstance(one, np.ndarray) else one for one in value]
        if len({np.shape(one) for one in value}) > 1:
            raise InputError(f"{file.path}: its items differ in length; write several labels as 0/1 flags")
    array = np.atleast_1d(value)
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8")
    if array.dtype.kind not in "biufU":
        raise InputError(f"{file.path}: holds {array.dtype} values; save a matrix of numbers or a list of names")
    if content == "codes" and array.dtype.kind == "U" and array.ndim == 1:
        strings = array.tolist()
        if len(set(map(len, strings))) == 1 and not "".join(strings).strip("01+-"):
            return unpack_bit_strings(strings)
    return array
