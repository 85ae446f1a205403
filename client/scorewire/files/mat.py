"""MATLAB files, v5 and v7.3, as plain Python.

A matrix is an array in MATLAB's shape, text a str, a struct a dict, and a cell or struct array a list.
What has no such form (objects, function handles) is None.
"""

from typing import Any

import numpy as np

from scorewire.errors import require
from scorewire.files.entries import Entry, reading


def is_hdf5(file: Entry) -> bool:
    """v7.3 is HDF5 after a header of 512 bytes."""
    head = file.head(516)
    return b"\x89HDF" in (head[:4], head[512:])


def read_mat(file: Entry, only: str | None = None) -> dict[str, Any]:
    """The variable named `only` if there is one, since the others may be large; otherwise all."""
    with reading(file.path, "a MATLAB file"), file.open() as stream:
        if is_hdf5(file):
            with require("h5py", "reading a MATLAB v7.3 file").File(stream, "r") as root:
                names = [name for name in root if not name.startswith("#")]
                return {name: from_hdf5(root[name]) for name in ([only] if only and only in names else names)}
        scipy_io = require("scipy.io", "reading a MATLAB file")
        variables = scipy_io.loadmat(stream, variable_names=only and [only], spmatrix=False)
        if only and only not in variables:
            stream.seek(0)
            variables = scipy_io.loadmat(stream, spmatrix=False)
        return {name: _from_v5(value) for name, value in variables.items() if not name.startswith("__")}


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def _from_v5(value: Any) -> Any:
    if hasattr(value, "toarray"):
        return value.toarray()
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        return _one_or_all([{name: _from_v5(one[name]) for name in value.dtype.names} for one in value.ravel("F")])
    if value.dtype.kind == "O":
        return [_from_v5(cell) for cell in value.ravel("F")]
    if value.dtype.kind == "U":
        return _one_or_all([str(row).rstrip() for row in value.ravel()] or [""])
    return value


def from_hdf5(node: Any) -> Any:
    """A variable of a v7.3 file, from its h5py group or data set."""
    kind = node.attrs.get("MATLAB_class", "")
    kind = kind.decode() if isinstance(kind, bytes) else kind
    if "MATLAB_object_decode" in node.attrs:
        return None
    if "MATLAB_sparse" in node.attrs:
        starts = node["jc"][()].astype(np.int64)
        dense = np.zeros((int(node.attrs["MATLAB_sparse"]), len(starts) - 1))
        if "data" in node:
            dense[node["ir"][()], np.repeat(np.arange(len(starts) - 1), np.diff(starts))] = node["data"][()]
        return dense
    if hasattr(node, "keys"):
        fields = {name: from_hdf5(node[name]) for name in node}
        # A struct array keeps each field as references that have no class of their own.
        if fields and all(isinstance(fields[name], list) and "MATLAB_class" not in node[name].attrs for name in node):
            return _one_or_all(
                [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=False)]
            )
        return fields
    if node.attrs.get("MATLAB_empty"):
        return "" if kind == "char" else np.empty((0, 0))
    stored = np.asarray(node[()])
    if stored.dtype.kind == "O":
        return [from_hdf5(node.file[reference]) for reference in stored.ravel()]
    if kind == "char":
        return _one_or_all(
            [row.astype("<u2").tobytes().decode("utf-16-le").rstrip() for row in np.atleast_2d(stored.T)]
        )
    return stored.T
