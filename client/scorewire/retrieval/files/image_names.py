"""Ids and cameras from the names of re-identification images."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import IMAGE_SUFFIXES, Entry, reading
from scorewire.files.text import PATH, decode
from scorewire.retrieval.files.shard import TRUTH, Content, ItemNames, Shard

_NAMINGS = (
    # Market-1501 (0750_c3s2_069603_07.jpg), DukeMTMC-reID and VeRi
    re.compile(r"(?:.*[/\\])?(?P<labels>-1|[0-9]{1,9})_c(?P<cameras>[0-9]{1,9})(?:s[0-9]+)?_[^/\\]*", re.I),
    # MSMT17 (0000_000_01_0303morning_0015_0.jpg)
    re.compile(r"(?:.*[/\\])?(?P<labels>[0-9]{4})_[0-9]+_(?P<cameras>[0-9]{2})_[0-9]{4}[a-z]+_[^/\\]*", re.I),
)
_LISTED = re.compile(rb"(?!-?[0-9]+ |#)[^,;|\t\r\n\0]+\.(?i:jpe?g|png|bmp)[\r\n]")


def values_in(names: Sequence[str], content: Content) -> NDArray[Any] | None:
    """The labels or cameras, if every name follows one data set's scheme."""
    for naming in _NAMINGS:
        if naming.fullmatch(names[0]) and all(matches := [naming.fullmatch(name) for name in names]):
            return np.array([int(match[content]) for match in matches if match])
    return None


def parsed(shard: Shard, content: Content) -> Shard:
    """Where labels or cameras were asked for and the file lists images, take them from the images' names."""
    if content not in TRUTH or shard.array.dtype.kind != "U" or shard.array.ndim != 1:
        return shard
    if not _is_image(shard.array[0]) or not all(map(_is_image, names := shard.array.tolist())):
        return shard
    if (values := values_in(names, content)) is None:
        row, name = next((row, name) for row, name in enumerate(names) if values_in([names[0], name], content) is None)
        raise InputError(
            f"{shard.file.path}: {name[-40:]!r} (item {row + 1}) is an image with no {content[:-1]} after it, "
            "and is not named as in Market-1501 or MSMT17"
        )
    shard.array, shard.item_names = values, [ItemNames("", PATH, False, names), *shard.item_names]
    return shard


def from_folder(folder: Entry, content: Content) -> Shard:
    """The images in the order of torchvision's ImageFolder: by folder, then by name."""
    with reading(folder.path):
        names = [
            os.path.relpath(os.path.join(place, name), folder.path)
            for place, _, files in sorted(os.walk(folder.path, followlinks=True))
            for name in sorted(files)
            if _is_image(name) and not name.startswith(".")
        ]
    if not names:
        raise InputError(f"{folder.path}: is a folder with no images")
    note = f"{folder.path}: took its {len(names):,} images in the order of their names."
    return parsed(Shard(folder, np.array(names), notes=[note]), content)


def from_list(file: Entry, content: Content) -> Shard | None:
    """A file of nothing but images' paths, whose spaces then separate no cells."""
    if not _LISTED.match(file.head(1024).removeprefix(BOM_UTF8)):
        return None
    names = [name for line in decode(file.path, file.read()).splitlines() if (name := line.strip())]
    if all(map(_is_image, names)) and (content == "names" or values_in(names, content) is not None):
        return parsed(Shard(file, np.array(names)), content)
    return None


def _is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)
