"""Finding the truth of each sequence in a file, folder or zip, and reading it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import Entry, folder_of, natural_key, some
from scorewire.tracking.files.boxes import BOX_SUFFIXES, start_reading
from scorewire.tracking.files.flags import ATTRIBUTES_BY_COUNT, read_attribute_names, read_flags, read_image_size
from scorewire.tracking.files.otb_results import read_mat_runs
from scorewire.tracking.sequences import Truth, sequence_key

FLAG_FOLDERS = ("att", "absent")
_GROUNDTRUTH = re.compile(r"ground_?truth(?:_rect)?(?:[._-]([0-9]+))?", re.I)
_TRACKINGNET_NAME = re.compile(r"[\w-]{11}_[0-9]+")  # A YouTube id and the number of a clip.
_DEEPEST = 4


@dataclass
class TruthFiles:
    """The files of one sequence."""

    name: str
    boxes: Entry
    flat_folder: str | None = None
    """The folder of `<seq>.txt` files that it lies in, if it has no folder of its own."""
    absent: list[Entry] = field(default_factory=list)
    absent_folder: Entry | None = None
    cover: Entry | None = None
    attribute_flags: Entry | None = None
    attribute_names: Entry | None = None
    meta_info: Entry | None = None


def find_truth(root: Entry) -> dict[str, TruthFiles]:
    """The sequences in natural order."""
    if root.is_folder:
        found = _search(root, _DEEPEST)
    elif _GROUNDTRUTH.fullmatch(root.stem):
        found = [_in_own_folder(folder_of(root), root)]
    else:
        found = _in_flat_folder(folder_of(root), [root])
    if not found:
        raise InputError(f"{root.path}: holds no truth; expected <sequence>.txt or <sequence>/groundtruth.txt")
    places = {files.flat_folder: files.flat_folder or files.boxes.path for files in found}
    if len(places) > 1:
        raise InputError(f"{root.path}: holds boxes in several places ({some(places.values())}); name the truth's")
    by_key: dict[str, TruthFiles] = {}
    for files in found:
        first = by_key.setdefault(sequence_key(files.name), files)
        if first is not files:
            raise InputError(f"{first.boxes.path} and {files.boxes.path} are both the truth of {first.name}")
    return {files.name: files for files in sorted(found, key=lambda files: natural_key(files.name))}


def read_truth(
    found: Sequence[TruthFiles], notes: list[str], number_type: Any, format_given: bool
) -> tuple[dict[str, Truth], list[str]]:
    """Also the names of the sequences whose file has empty lines among its boxes."""
    is_mat = found[0].boxes.suffix == ".mat"  # Only as a single file.
    pending: list[Any] = (
        [read_mat_runs(found[0].boxes)[0].boxes]
        if is_mat
        else start_reading([files.boxes for files in found], format_given)
    )
    attributes, flags = [_attributes(files) for files in found], [_flags(files) for files in found]
    lacking = [files.name for files, names in zip(found, attributes) if names is None]
    if lacking and any(files.attribute_flags or files.attribute_names for files in found):
        notes.append(f"No attributes for {some(lacking)}: their file is missing or has not 11, 12 or 14 flags.")
    all_boxes = [np.asarray(each, number_type) for each in pending]
    gapped = [files.name for files, each in zip(found, pending) if not is_mat and each.has_gaps()]
    truths = {
        files.name: Truth(
            boxes,
            _absent(files, own_flags, len(boxes)),
            names or (),
            read_image_size(files.meta_info) if files.meta_info else None,
        )
        for files, boxes, names, own_flags in zip(found, all_boxes, attributes, flags)
    }
    return truths, gapped


def likely_protocol(found: Sequence[TruthFiles]) -> str | None:
    first = found[0]
    if first.cover or first.meta_info or first.name.lower().startswith("got-10k"):
        return "got10k"
    flags = len(read_flags(first.attribute_flags)) if first.attribute_flags else 0
    if first.absent or flags == 14:
        return "lasot"
    if flags in (11, 12) or first.attribute_names or "groundtruth_rect" in first.boxes.name.lower():
        return "otb"
    return "trackingnet" if all(_TRACKINGNET_NAME.fullmatch(files.name) for files in found) else None


def _search(folder: Entry, depth: int) -> list[TruthFiles]:
    files = [entry for entry in folder.children() if entry.suffix in BOX_SUFFIXES]
    own = [file for file in files if _GROUNDTRUTH.fullmatch(file.stem)]
    if own:  # OTB's Human4 has an empty file for its first target.
        return [_in_own_folder(folder, file) for file in own if len(own) == 1 or file.read().strip()]
    folders = [entry for entry in folder.children() if entry.is_folder and entry.name.lower() not in FLAG_FOLDERS]
    below = [found for entry in folders if depth for found in _search(entry, depth - 1)]
    in_own_folders = [found for found in below if found.flat_folder is None]
    if files and len(files) <= len(in_own_folders):  # Beside sequence folders, text files are lists of names.
        return in_own_folders
    return _in_flat_folder(folder, files) if files else below


def _in_own_folder(folder: Entry, boxes: Entry) -> TruthFiles:
    target = re.search(r"[0-9]+$", boxes.stem)
    return TruthFiles(
        f"{folder.name}-{target[0]}" if target else folder.name,
        boxes,
        absent=[file for file in map(folder.child, ("full_occlusion.txt", "out_of_view.txt")) if file],
        cover=folder.child("cover.label"),
        attribute_names=folder.child("attrs.txt"),
        meta_info=folder.child("meta_info.ini"),
    )


def _in_flat_folder(folder: Entry, files: list[Entry]) -> list[TruthFiles]:
    att_folder, absent_folder = (
        entry if entry and entry.is_folder else None for entry in map(folder.child, FLAG_FOLDERS)
    )
    att, absent = (
        {sequence_key(file.stem): file for file in (entry.children() if entry else ()) if file.suffix in BOX_SUFFIXES}
        for entry in (att_folder, absent_folder)
    )
    return [
        TruthFiles(
            file.stem,
            file,
            os.path.normpath(folder.path),
            absent=[absent[key]] if key in absent else [],
            absent_folder=absent_folder,
            attribute_flags=att.get(key),
        )
        for file, key in ((file, sequence_key(file.stem)) for file in files)
    ]


def _attributes(files: TruthFiles) -> tuple[str, ...] | None:
    if files.attribute_flags:
        flags = read_flags(files.attribute_flags).tolist()
        return tuple(compress(ATTRIBUTES_BY_COUNT[len(flags)], flags)) if len(flags) in ATTRIBUTES_BY_COUNT else None
    return read_attribute_names(files.attribute_names) if files.attribute_names else None


def _flags(files: TruthFiles) -> list[tuple[Entry, NDArray[np.bool_]]]:
    if files.absent_folder and not files.absent:
        raise InputError(f"{files.absent_folder.path}: has no file for {files.name}")
    flags = [(file, read_flags(file)) for file in files.absent]
    if files.cover:
        flags.append((files.cover, ~read_flags(files.cover, levels=True)))
    return flags


def _absent(files: TruthFiles, flags: list[tuple[Entry, NDArray[np.bool_]]], frames: int) -> NDArray[np.bool_] | None:
    for file, values in flags:
        if len(values) != frames:
            raise InputError(f"{file.path}: {len(values)} flags for the {frames} boxes of {files.boxes.path}")
    return reduce(np.logical_or, (values for _, values in flags)) if flags else None
