"""Whatever users pass, as NumPy arrays and plain numbers."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError


def array(name: str, value: Any) -> NDArray[Any]:
    """Arrays, lists, and tensors of PyTorch, JAX and others, known by their methods so that none is imported."""
    if type(value) is not np.ndarray:
        try:
            value = np.asarray(_on_host(value))
        except InputError:
            raise
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"{name} cannot be read as one rectangular array: {error}") from error
    if value.dtype.kind in "biufU":
        return value
    if "float" in value.dtype.name and value.dtype.kind == "V":  # bfloat16 and the 8-bit floats
        return value.astype(np.float32)
    if value.dtype.kind == "S":
        return np.char.decode(value, "utf-8", "surrogateescape")
    if value.dtype.kind in "OT" and value.ndim:
        items = value.tolist()
        if all(isinstance(item, (str, int, float, list, np.ndarray, np.number)) for item in value.flat):
            return array(name, items)
    raise InputError(f"{name} must hold numbers or text, not {value.dtype}")


def _on_host(value: Any) -> Any:
    if hasattr(value, "detach"):
        tensor = value.detach().cpu().to_dense()
        return (tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor).numpy()
    if hasattr(value, "toarray"):  # SciPy's sparse matrices
        return value.toarray()
    if hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):
        return value.get()
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):
        return value.astype(np.float64).filled(np.nan)  # type: ignore[attr-defined]
    if isinstance(value, (list, tuple)) and value and hasattr(value[0], "detach"):
        return [_on_host(item) for item in value]
    return value


def numbers(name: str, value: Any) -> NDArray[Any]:
    values = array(name, value)
    if values.dtype.kind == "U":
        raise InputError(f"{name} must hold numbers, not text")
    return values


def whole(name: str, value: Any, lowest: int = 0, highest: int = 2**32 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if not lowest <= number <= highest:
        raise InputError(f"{name} must lie between {lowest} and {highest}, unlike {number}")
    return number


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {value!r}")
    # A file name that is not UTF-8 arrives with surrogates, which no message can carry.
    return value.encode(errors="backslashreplace").decode()


def listed(value: Any) -> list[Any]:
    """None, one value, or several."""
    if value is None:
        return []
    return [value] if isinstance(value, str) or not np.iterable(value) else list(value)
