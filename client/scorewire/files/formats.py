"""Binary files of arrays. Each is known by its first bytes, whatever its name, and read by its own library."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from scorewire.errors import InputError, SetupError, require
from scorewire.files.entries import Entry, check_inflation, reading
from scorewire.files.lazy import BAND_BYTES, LazyMatrix, mapped
from scorewire.files.mat import from_hdf5, is_hdf5, read_mat

Loaders = dict[str, Callable[[], Any]]
"""By key, what reads each array of a file: as an array, a list, or a LazyMatrix if it is large."""

_SIGNATURES = {
    "a .npy file": rb"\x93NUMPY",
    "a PyTorch file": rb"PK\x03\x04.{26}[^\0]*/data\.pkl|\x80.{1,12}\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8",
    "a .npz file": rb"PK\x03\x04.{26}[^\0]*\.npy",
    "a MATLAB file": rb"MATLAB [57]\.[03] MAT",
    "an HDF5 file": rb"(.{512})?\x89HDF\r\n",
    "a Parquet file": rb"PAR1\x15",
    "a safetensors file": rb".{4}\0{4}\{",
    "a pickle": rb"\x80[\x02-\x05]",
    "JSON": rb'(\xef\xbb\xbf)?\s*((\[\s*)?\{\s*"|\[\[[^\]\n]*\], ?\[)',
}
_SUFFIXES = {  # For the files that have lost their signature, or never had one.
    "a .npy file": ".npy",
    "a PyTorch file": ".pt .pth",
    "a .npz file": ".npz",
    "a MATLAB file": ".mat",
    "an HDF5 file": ".h5 .hdf5",
    "a Parquet file": ".parquet",
    "a safetensors file": ".safetensors",
    "a pickle": ".pkl .pickle",
    "JSON": ".json .jsonl",
    "a spreadsheet": ".xls .xlsx .ods",
}
ARRAY_SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".parquet", ".safetensors", ".pt", ".pth")
_SMALL_NPZ = 2 << 30  # One-hot labels deflate by several hundred, so only a huge size is suspect.
_SAFE_TORCH = (2, 10)  # Before it, a file can run code despite weights_only: CVE-2025-32434 and CVE-2026-24747.


def form_of(file: Entry) -> str:
    """A key of `_SIGNATURES`, or "text"."""
    head = file.head(520)
    by_name = next((form for form, suffixes in _SUFFIXES.items() if file.suffix in suffixes.split()), "text")
    form = next((form for form, signature in _SIGNATURES.items() if re.match(signature, head, re.S)), by_name)
    if form == "a spreadsheet":
        raise InputError(f"{file.path}: spreadsheets are not read; save the sheet as CSV")
    if form == "text" and re.match(rb"\x1f\x8b|(?!\xff\xfe).*\0\0", head, re.S):
        raise InputError(
            f"{file.path}: is neither UTF-8 text nor a NumPy, MATLAB, HDF5, Parquet, safetensors or PyTorch file; "
            "if it is compressed, unpack it"
        )
    return form


def open_arrays(file: Entry, form: str) -> Loaders:
    """The arrays of a file that is not a table. What lies inside a struct, group or dict has the key `outer.inner`."""
    if form == "a pickle":
        raise InputError(f"{file.path}: a pickle can run code, so it is not read; save the array with numpy.save")
    with reading(file.path, form):
        return _OPENERS[form](file)


def loaders_of(value: Any) -> Loaders:
    """The same for values that are already in memory."""
    return {name: partial(lambda one: one, one) for name, one in _leaves(value)}


def read_plain_pickle(file: Entry) -> Any:
    """Lists, dicts, numbers and text. Nothing can run, since a pickle reaches code only by naming it."""
    import pickle

    class PlainUnpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            raise InputError(
                f"{file.path}: the pickle names {f'{module}.{name}'[:60]!r}, and a class can run code; "
                "save plain lists and dicts, or JSON"
            )

    with reading(file.path, "a pickle"), file.open() as stream:
        return PlainUnpickler(stream).load()


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for field, inner in value.items():
            yield from _leaves(inner, f"{name}.{field}" if name else str(field))
    elif not isinstance(value, (str, int, float, type(None))):
        yield name, value


def _open_npy(file: Entry) -> Loaders:
    def load() -> Any:
        with file.open() as stream:
            return _load_npy(file, stream, 0)

    return {"": load}


def _load_npy(file: Entry, stream: BinaryIO | Any, offset: int | None) -> Any:
    """`offset` is where the stream starts in the file, if it lies there uncompressed."""
    npy: Any = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(f"{file.path}: holds pickled objects, which are not read; save numbers or strings")
    if offset is not None and _is_large(shape, dtype.itemsize) and isinstance(file.source(), str):
        return mapped(os.path.abspath(file.path), offset + stream.tell(), shape, dtype, fortran_order)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def _is_large(shape: Any, itemsize: int) -> bool:
    return len(shape) == 2 and shape[0] * shape[1] * itemsize > BAND_BYTES


def _open_npz(file: Entry) -> Loaders:
    import zipfile

    def load(member: zipfile.ZipInfo) -> Any:
        check_inflation(file.path, member.file_size, member.compress_size, _SMALL_NPZ)
        with file.open() as raw, zipfile.ZipFile(raw) as archive, archive.open(member) as stream:
            # Opening a member leaves the file at the member's first byte.
            return _load_npy(file, stream, raw.tell() if member.compress_type == zipfile.ZIP_STORED else None)

    with zipfile.ZipFile(file.source()) as archive:
        return {member.filename.removesuffix(".npy"): partial(load, member) for member in archive.infolist()}


def _open_mat(file: Entry) -> Loaders:
    if is_hdf5(file):
        return _open_hdf5(file)
    loaders: Loaders = {}
    with file.open() as stream:
        variables = require("scipy.io", "reading a MATLAB file").whosmat(stream)
    for name, shape, kind in variables:
        if kind == "struct":
            loaders.update(loaders_of(read_mat(file, name)))
        elif not (name.startswith("__") or kind in ("function", "opaque") or (kind == "char" and shape == (1,))):
            loaders[name] = partial(lambda name: read_mat(file, name)[name], name)
    return loaders


def _open_hdf5(file: Entry) -> Loaders:
    h5py = require("h5py", "reading an HDF5 or MATLAB v7.3 file")

    def load(node: Any) -> Any:
        is_matlab = any(name.startswith("MATLAB") for name in node.attrs)
        if isinstance(node, h5py.Dataset) and node.dtype.kind == "f" and _is_large(node.shape, node.dtype.itemsize):
            matrix = LazyMatrix(file.path, node.shape, lambda rows, columns: node[rows, columns])
            return matrix.T if is_matlab else matrix
        if is_matlab:
            return from_hdf5(node)
        values = node.asstr("utf-8")[()] if h5py.check_string_dtype(node.dtype) else node[()]
        return values.tolist() if values.dtype.kind == "O" else values

    def walk(group: Any, prefix: str) -> Iterator[tuple[str, Callable[[], Any]]]:
        for name, node in group.items():
            if name.startswith("#") or node is None:  # MATLAB's own bookkeeping, or a broken link
                continue
            if isinstance(node, h5py.Group) and "MATLAB_sparse" not in node.attrs:
                yield from walk(node, f"{prefix}{name}.")
            elif getattr(node, "shape", True):
                is_one_string = node.attrs.get("MATLAB_class") in (b"char", "char") and node.shape[1:] == (1,)
                if not is_one_string:
                    yield prefix + name, partial(load, node)

    # h5py closes the file with the last of its nodes.
    return dict(walk(h5py.File(file.source(), "r"), ""))


def _open_safetensors(file: Entry) -> Loaders:
    safetensors = require("safetensors", "reading a safetensors file")
    source = file.source()

    def from_bytes(name: str, tensor: Any) -> Any:
        letters = {
            "BF16": "V2",
            "BOOL": "?",
            **{f"{k}{8 * n}": f"<{k.lower()}{n}" for k in "FIU" for n in (1, 2, 4, 8)},
        }
        if tensor["dtype"] not in letters:
            raise InputError(f"{file.path}: {name} holds {tensor['dtype']} values; save them with 16 bits or more")
        return np.frombuffer(tensor["data"], letters[tensor["dtype"]]).reshape(tensor["shape"])

    if not isinstance(source, str):
        return {name: partial(from_bytes, name, one) for name, one in safetensors.deserialize(source.read())}
    tensors = safetensors.safe_open(source, "numpy")

    def load(name: str) -> Any:
        part = tensors.get_slice(name)
        if not re.fullmatch(r"[FIU][0-9]+|BOOL", part.get_dtype()):  # Its NumPy side has no bfloat16.
            return from_bytes(name, dict(safetensors.deserialize(file.read()))[name])
        if _is_large(part.get_shape(), 4):
            return LazyMatrix(file.path, part.get_shape(), lambda rows, columns: part[rows, columns])
        return tensors.get_tensor(name)

    return {name: partial(load, name) for name in tensors.keys()}  # noqa: SIM118 (it is no dict)


def _open_torch(file: Entry) -> Loaders:
    import pickle

    torch = require("torch", "reading a PyTorch file")
    if file.head(2) != b"PK":
        raise InputError(
            f"{file.path}: is damaged, or has the format of PyTorch before 1.6, which cannot be read safely; "
            "if you trust it, load it with weights_only=False and save it again"
        )
    if tuple(map(int, re.findall("[0-9]+", torch.__version__)[:2])) < _SAFE_TORCH:
        raise SetupError(
            f"{file.path}: torch {torch.__version__} lets a file run code while it is read; "
            "run `pip install 'torch>=2.10'`, or save the arrays with numpy.savez or safetensors"
        )

    def plain(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            tensor = value.detach().to_dense()
            if tensor.dtype == torch.bfloat16:
                array = tensor.view(torch.int16).numpy().view("V2")
            else:
                array = (
                    tensor.float() if tensor.is_floating_point() and tensor.element_size() == 1 else tensor
                ).numpy()
            if _is_large(array.shape, array.itemsize):
                return LazyMatrix(file.path, array.shape, lambda rows, columns: array[rows, columns])
            return array.copy()
        if isinstance(value, (list, tuple)) and any(isinstance(one, torch.Tensor) and one.ndim for one in value):
            value = dict(enumerate(value))
        return {name: plain(one) for name, one in value.items()} if isinstance(value, Mapping) else value

    source = file.source()
    can_map = isinstance(source, str)
    try:
        return loaders_of(plain(torch.load(source, weights_only=True, map_location="cpu", mmap=can_map)))
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{file.path}: is damaged or holds more than tensors, which is not read; save NumPy arrays as tensors"
        ) from error


_OPENERS = {
    "a .npy file": _open_npy,
    "a .npz file": _open_npz,
    "a MATLAB file": _open_mat,
    "an HDF5 file": _open_hdf5,
    "a safetensors file": _open_safetensors,
    "a PyTorch file": _open_torch,
}
