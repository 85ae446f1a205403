"""The small files beside the boxes: absent flags, attributes and the image size."""

import re

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import Entry
from scorewire.files.text import decode, parse_table
from scorewire.tracking.files.benchmarks import OTB

_OTB_ATTRIBUTES = OTB.attribute_names.split()
_ENDS_WITH_FLAG = re.compile(rb"(?i)(?:^|[\s,;|\"])(?:[0-9][0-9.e+]*|true|false)[\s,;|\"]*\Z")


def read_flags(file: Entry, *, levels: bool = False) -> NDArray[np.bool_]:
    """One row or one column of 0 and 1. With `levels`, any number above 0 counts as 1."""
    return _parse_flags(file, file.read(), levels)


def _parse_flags(file: Entry, data: bytes, levels: bool) -> NDArray[np.bool_]:
    clean = (data.replace(b"\r\n", b"\n") if b"\r" in data else data).strip()
    digits, gaps = clean[::2], clean[1::2]
    evenly_spaced = gaps[:1] in b",\n\t " and gaps == gaps[:1] * len(gaps)
    if digits and evenly_spaced and not digits.translate(None, b"0123456789" if levels else b"01"):
        return np.frombuffer(digits, np.uint8) > ord("0")
    table = parse_table(file.path, data)
    values = table.numbers()
    if 1 not in values.shape:
        raise table.error(0, f"flags are one row or one column, not {len(values)} x {values.shape[1]}")
    valid = values >= 0 if levels else (values == 0) | (values == 1)
    for row, column in np.argwhere(~valid)[:1]:
        raise table.error(row, f"{values[row, column]:g} is not {'a level from 0 up' if levels else '0 or 1'}")
    return values.ravel() > 0


def read_attributes(file: Entry) -> list[bool] | tuple[str, ...]:
    """A list of flags, or the names that the file gives, those of OTB in its order."""
    data = file.read()
    if _ENDS_WITH_FLAG.search(data):
        return list(_parse_flags(file, data, levels=False).tolist())
    cells = (cell.strip(" \xa0\"'") for cell in re.split(r"[,;\t\r\n]", decode(file.path, data)))
    names: list[str] = []
    for cell in filter(None, cells):
        words = cell.upper().split()
        names += words if set(words) <= set(_OTB_ATTRIBUTES) else [cell]
    return tuple(dict.fromkeys([*(name for name in _OTB_ATTRIBUTES if name in names), *names]))


def read_image_size(file: Entry) -> tuple[float, float] | None:
    """The `resolution: (W, H)` of a meta_info.ini."""
    for number, line in enumerate(decode(file.path, file.read()).splitlines(), 1):
        setting = re.match(r"\s*resolution\s*[:=](.*)", line, re.I)
        if setting:
            size = re.fullmatch(r"""[\s("'\[]*([0-9]+)\s*[,x]\s*([0-9]+)[\s)"'\]]*([#;].*)?""", setting[1])
            if not size:
                raise InputError(f"{file.path}, line {number}: expected `resolution: (width, height)`")
            return float(size[1]), float(size[2])
    return None
