"""Reading the truth of the sequences that were found: boxes, absent flags, attributes and image sizes."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import Entry
from scorewire.tracking.files.benchmarks import OTHER_ABSENT, OTHER_ATTRIBUTES, Benchmark, known, recognise
from scorewire.tracking.files.boxes import BoxFile, BoxReader
from scorewire.tracking.files.flags import read_attributes, read_flags, read_image_size
from scorewire.tracking.files.layouts import TruthFiles
from scorewire.tracking.files.names import without_mark
from scorewire.tracking.files.notes import Notes
from scorewire.tracking.sequences import Truth

_ABSENT, _COVER, _IMAGE_SIZE = map(known, ("absent", "cover", "image_size"))
_ATTRIBUTES = (*known("attributes"), *OTHER_ATTRIBUTES)
_NFS_STEP = 8  # 240 frames a second against 30.


def identify(names: Sequence[str], found: Sequence[TruthFiles]) -> Benchmark | None:
    """The benchmark of a truth, by its sequences' names and the number of its attribute flags."""
    first = next(filter(None, (_file_in(files, _ATTRIBUTES) for files in found)), None)
    flags = read_attributes(first) if first else None
    if first and len(found) == 1 and found[0].is_flat:  # One name says little, but its neighbours say more.
        names = [without_mark(one.stem) for one in found[0].folder.children() if one.suffix == found[0].boxes.suffix]
    return recognise(names, len(flags) if isinstance(flags, list) else 0)


def read_truth(
    found: Sequence[TruthFiles],
    box_files: Sequence[BoxFile],
    benchmark: Benchmark | None,
    attribute_names: Sequence[str] | None,
    reader: BoxReader,
    notes: Notes,
    number_type: Any,
) -> dict[str, Truth]:
    """`box_files` are those that `reader` has started, one for each sequence that is not `stored`."""
    contents = iter(box_files)
    attributes = _attributes(found, benchmark, attribute_names, notes)
    flags = [_absent_flags(files, notes) for files in found]
    truths = {}
    for files, names, own_flags in zip(found, attributes, flags, strict=True):
        if files.stored:
            reader.refuse_a_format(files.boxes)
            boxes, marked, names = files.stored.boxes, files.stored.absent, files.stored.attributes or names
        else:
            runs, marked = next(contents)
            boxes = np.asarray(runs[0].boxes, number_type)
        absent = [_fit(file, values, files, len(boxes), notes) for file, values in own_flags]
        absent += [] if marked is None else [marked]
        meta_info = _file_in(files, _IMAGE_SIZE)
        truths[files.name] = Truth(
            boxes if absent else _at_30_fps(files, boxes, notes),
            reduce(np.logical_or, absent) if absent else None,
            names,
            read_image_size(meta_info) if meta_info else None,
        )
    return truths


def _file_in(files: TruthFiles, places: Sequence[str]) -> Entry | None:
    return next((files.flags[place] for place in places if place in files.flags), None)


def _attributes(
    found: Sequence[TruthFiles], benchmark: Benchmark | None, given: Sequence[str] | None, notes: Notes
) -> list[Sequence[str]]:
    stored = [read_attributes(file) if (file := _file_in(files, _ATTRIBUTES)) else None for files in found]
    counts = Counter(len(flags) for flags in stored if isinstance(flags, list))
    count = max(counts, key=counts.__getitem__, default=0)
    if given is not None and not len(given) == len(set(given)) == count:
        raise InputError(
            f"`attribute_names` has {len(set(given))} different names, but the truth has {count} attribute flags"
        )
    names = given or (benchmark.attribute_names.split() if benchmark else [])
    if count and len(names) != count:
        names = [f"att{number}" for number in range(1, count + 1)]
        notes.add("The attributes are numbered, as the benchmark is not known. Name them with", "`attribute_names`")
    attributes: list[Sequence[str]] = []
    has_some = any(own is not None for own in stored)
    for files, own in zip(found, stored, strict=True):
        if isinstance(own, list) or (count and not own):
            own = tuple(compress(names, own)) if own and len(own) == count else None
        if own is None and has_some:
            notes.add("There are no attributes (the file is missing or has another number of flags) for", files.name)
        attributes.append(own or ())
    return attributes


def _absent_flags(files: TruthFiles, notes: Notes) -> list[tuple[Entry, NDArray[np.bool_]]]:
    if files.lacks:
        raise InputError(f"{files.lacks.path}: has no file for {files.name}")
    usual = [
        (file, read_flags(file) if place in _ABSENT else ~read_flags(file, levels=True))
        for place, file in files.flags.items()
        if place in _ABSENT or place in _COVER
    ]
    return usual or [(file, _either_way(file, notes)) for place, file in files.flags.items() if place in OTHER_ABSENT]


def _either_way(file: Entry, notes: Notes) -> NDArray[np.bool_]:
    """No toolkit says what a 1 means in these files, and some write it where the target is present."""
    flags = read_flags(file)
    if not flags[0] or flags.mean() <= 0.5:
        return flags
    notes.add("Took 1 for present, as the first frame and most others have it, in", file.path)
    return ~flags


def _fit(file: Entry, flags: NDArray[np.bool_], files: TruthFiles, frames: int, notes: Notes) -> NDArray[np.bool_]:
    """Toolkits look only at the flags that are set, and TNL2K has a file with one 0 too many."""
    if len(flags) < frames or flags[frames:].any():
        raise InputError(f"{file.path}: {len(flags)} flags for the {frames} boxes of {files.boxes.path}")
    if len(flags) > frames:
        notes.add("Ignored flags past the last box, none of them absent, in", file.path)
    return flags[:frames]


def _at_30_fps(files: TruthFiles, boxes: NDArray[Any], notes: Notes) -> NDArray[Any]:
    """NFS's `<seq>/30/<seq>.txt` may hold the rows of all 240 frames a second. The images beside it tell."""
    folder = os.path.splitext(files.boxes.path)[0]
    if files.folder.name != "30" or not os.path.isdir(folder):
        return boxes
    images = sum(name.lower().endswith(".jpg") for name in os.listdir(folder))
    if not images or abs(len(boxes) / images - _NFS_STEP) >= 1:
        return boxes
    notes.add("Took every eighth row, one for each image at 30 frames a second, of", files.boxes.path)
    return np.ascontiguousarray(boxes[::_NFS_STEP][:images])
