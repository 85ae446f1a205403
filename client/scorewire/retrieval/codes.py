"""Codes as packed rows, and the signs that an array passed as codes is something else."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire import values
from scorewire.codec import bits
from scorewire.errors import InputError, warn
from scorewire.retrieval.options import CodeForms

_SAMPLE = 256  # rows
_FEWEST = 8  # rows or columns from which a pattern means anything


class Codes(NamedTuple):
    packed: bits.Packed
    length: int
    notes: list[str]
    warnings: list[str]


def prepare(name: str, value: Any, forms: CodeForms) -> Codes:
    codes = values.numbers(name, value)
    if not codes.size:
        raise InputError(f"{name} is empty: it has the shape {codes.shape}")
    if codes.ndim != 2 and not (forms.get("packed") and codes.ndim == 1):
        raise InputError(f"{name} must be items x bits, but has the shape {codes.shape}")
    if forms.get("packed"):
        return Codes(*_already_packed(name, codes.reshape(len(codes), -1), forms), [], [])
    if forms.get("bits") not in (None, codes.shape[1]):
        raise InputError(f"{name} has {codes.shape[1]} bits, not {forms.get('bits')}; `bits` is for packed codes")
    warnings = [] if forms.get("threshold") is not None else _suspicions(name, codes)
    for warning in warnings:  # now, since the call may well be refused for what such an array lacks
        warn(warning)
    packer = bits.CodePacker(name, forms.get("threshold"))
    return Codes(packer.pack(codes), codes.shape[1], packer.finish(), warnings)


def _suspicions(name: str, codes: NDArray[Any]) -> list[str]:
    sample = codes[:: -(-len(codes) // _SAMPLE)].astype(np.float64)
    sizes = np.abs(sample)
    if not np.isfinite(largest := sizes.max()) or ((sizes == largest) | (sizes == 0)).all():
        return []
    if sample.min() < 0 and (sample == np.rint(sample)).all() and _looks_packed(sizes):
        raise InputError(
            f"{name} holds whole numbers from {sample.min():.0f} to {sample.max():.0f}, which look like packed bits: "
            "say so with `packed='msb'` or `packed='lsb'`, or with `threshold=0` that each is one signed output"
        )
    if min(codes.shape) >= _FEWEST and len(codes) == codes.shape[1] and _looks_pairwise(codes, sample):
        return [f"{name} looks like a matrix of similarities, and is read as bits: pass it as `scores` or `distances`"]
    if codes.shape[1] >= _FEWEST and np.allclose(np.linalg.norm(sample, axis=1), 1, atol=0.01):
        return [
            f"{name} has rows of length 1, as embeddings do, and only their signs are scored: "
            f"pass them as `{name.replace('codes', 'embeddings')}`, or confirm with `threshold=0`"
        ]
    return []


def _looks_packed(sizes: NDArray[np.float64]) -> bool:
    """Words are huge, and signed bytes fill their range evenly, where a network's outputs gather at 0 or the ends."""
    largest, columns = sizes.max(), sizes.shape[1]
    if largest > 128:
        return bool(2**14 <= largest <= 2**63 or columns == 1)
    quarters = np.bincount(np.minimum(sizes, 127).astype(int).ravel() // 32, minlength=4) / sizes.size
    return bool(largest > 96 and (columns <= _FEWEST or quarters.min() > 0.05))


def _looks_pairwise(square: NDArray[Any], sample: NDArray[np.float64]) -> bool:
    """It is symmetric, or its diagonal stands out."""
    corner = square[:_SAMPLE, :_SAMPLE].astype(np.float64)
    gap = abs(corner.diagonal().mean() - sample.mean())
    return np.allclose(corner, corner.T, atol=1e-3 * sample.std()) or gap > 6 * sample.std() / len(corner) ** 0.5


def _already_packed(name: str, codes: NDArray[Any], forms: CodeForms) -> tuple[bits.Packed, int]:
    if forms.get("packed") not in ("msb", "lsb"):
        raise InputError(f"`packed` must be msb (as numpy.packbits) or lsb (as faiss), not {forms.get('packed')!r}")
    if forms.get("threshold") is not None:
        raise InputError("packed codes take no `threshold`")
    if _are_words(codes):
        order: Any = ">" if forms.get("packed") == "msb" else "<"
        packed = np.ascontiguousarray(codes, codes.dtype.newbyteorder(order)).view(np.uint8)
    else:  # bytes as text and MATLAB files keep them
        with np.errstate(invalid="ignore"):
            packed = codes.astype(np.uint8)
        if len(wrong := np.argwhere(packed != codes)):
            raise InputError(
                f"{name} has {codes[tuple(wrong[0])]} in row {wrong[0, 0]} (counting from 0): "
                "packed codes are bytes from 0 to 255, or words of an integer type that they fill"
            )
    most, given = 8 * packed.shape[1], forms.get("bits")
    length = most if given is None else values.whole(f"bits, for the packed {name},", given, most - 7, most)
    return bits.checked_packed(name, packed, length, forms.get("packed") == "lsb"), length


def _are_words(codes: NDArray[Any]) -> bool:
    """A signed type that the values do not fill may have been widened, which repeats the sign bit."""
    if codes.dtype.kind != "i" or codes.itemsize == 1:
        return codes.dtype.kind in "iu"
    return max(int(codes.max()), -int(codes.min())) >= 2 ** (8 * codes.itemsize - 4)
