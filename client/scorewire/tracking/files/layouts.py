"""Finding the files of each sequence's truth in the paths that the user gave."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

from scorewire.errors import InputError
from scorewire.files.entries import Entry, folder_of, natural_key, some
from scorewire.tracking.files.benchmarks import OTHER_ABSENT, OTHER_ATTRIBUTES, OTHER_TEXT, known
from scorewire.tracking.files.boxes import RARER_SUFFIXES, TEXT_SUFFIXES, USUAL_SUFFIXES, BoxReader
from scorewire.tracking.files.columns import MANY_OBJECTS
from scorewire.tracking.files.json_files import read_json_truth
from scorewire.tracking.files.names import SequenceNames, prefix_of, without_mark
from scorewire.tracking.files.notes import Notes
from scorewire.tracking.sequences import Truth

_USUAL_PLACES = [place for kind in ("absent", "cover", "image_size", "attributes") for place in known(kind)]
_FLAG_PLACES = list(dict.fromkeys([*_USUAL_PLACES, *OTHER_ABSENT, *OTHER_ATTRIBUTES]))
_SIDE_PLACES = {*_FLAG_PLACES, *OTHER_TEXT}
FLAG_FOLDERS = {place.partition("/")[0] for place in _SIDE_PLACES if "/" in place}
_SIDE_ENDINGS = tuple(place.removeprefix("{}") for place in _SIDE_PLACES if place.startswith("{}"))
_BOX_NAMES, _BOX_FOLDERS = (*known("boxes"), "gt"), known("box_folder")
_SECOND_TARGET = re.compile(r"(groundtruth(?:_rect)?)[._-]([0-9]+)")
_MANY_OBJECTS_MARKS = {"seqinfo.ini", "seqmaps", "label_02"}
_MOST_SIDE_FILES = 2  # Such as a description and a list of frames.
_DEEPEST = 4


@dataclass
class TruthFiles:
    """The files of one sequence."""

    name: str
    boxes: Entry
    folder: Entry
    parent: Entry
    """The folder above `folder`."""
    box_name: str = ""
    """Which of the benchmarks' names the box file has, if it has a folder of its own."""
    is_flat: bool = False
    """The sequence is named after its file, which may lie among others."""
    stored: Truth | None = None
    """What a JSON file holds, since that had to be read to learn the names."""
    flags: dict[str, Entry] = field(default_factory=dict)
    """The files beside the boxes, by their places in the table of benchmarks."""
    lacks: Entry | None = None
    """A folder of absent flags that has none for this sequence."""


def find_truth(roots: Sequence[Entry], notes: Notes) -> dict[str, TruthFiles]:
    """The sequences in natural order."""
    found = [files for root in roots for files in _in_root(root, notes)]
    found = _name_after_folders(list({os.path.abspath(files.boxes.path): files for files in found}.values()))
    by_name: dict[str, TruthFiles] = {}
    for files in chain.from_iterable(map(_open_json, found)):
        first = by_name.setdefault(files.name, files)
        if first is not files:
            raise InputError(
                f"{first.boxes.path} and {files.boxes.path} are both the truth of {first.name}; "
                "name one, or a pattern that matches one file for each sequence"
            )
    _find_flags(list(by_name.values()), notes)
    return {name: by_name[name] for name in sorted(by_name, key=natural_key)}


def _in_root(root: Entry, notes: Notes) -> list[TruthFiles]:
    folder = root if root.is_folder else folder_of(root)
    parent = folder_of(Entry(os.path.abspath(folder.path)))
    if not root.is_folder:
        is_own = _box_name(folder, root) not in ("", "gt")
        return [(_in_own_folder if is_own else _in_flat_folder)(root, folder, parent)]
    found = _name_after_folders(_search(root, parent, _DEEPEST, notes))
    if not found:
        raise InputError(
            f"{root.path}: holds no truth; expected boxes in <sequence>.txt or <sequence>/groundtruth.txt "
            "(masks are not supported)"
        )
    # Folders of one name are parts of one truth, as TrackingNet's TRAIN_0/anno and TRAIN_1/anno are.
    places = {files.is_flat and files.folder.name: (files.folder if files.is_flat else files.boxes) for files in found}
    if len(places) > 1:
        paths = some(place.path for place in places.values())
        raise InputError(
            f"{root.path}: holds boxes in several places ({paths}); name the truth's, or a pattern of its files"
        )
    return found


def _search(folder: Entry, parent: Entry, depth: int, notes: Notes) -> list[TruthFiles]:
    children = folder.children()
    folders = [entry for entry in children if entry.is_folder and not _is_side_folder(entry)]
    if any(entry.name.lower() in _MANY_OBJECTS_MARKS for entry in children):
        raise InputError(f"{folder.path}: is laid out as the truth of many objects, {MANY_OBJECTS}")
    for entry in folders:
        if entry.name.lower() in _BOX_FOLDERS:
            return _search(entry, folder, 0, notes)
    usual = [entry for entry in children if entry.suffix in USUAL_SUFFIXES]
    rarer = [entry for entry in children if entry.suffix in RARER_SUFFIXES]
    named = [(name, file) for file in usual + rarer if (name := _box_name(folder, file))]
    if named and _is_one_sequence(named, usual or rarer, is_root=depth == _DEEPEST):
        return [_in_own_folder(file, folder, parent) for file in _choose(named, notes)]
    below = [found for entry in folders if depth for found in _search(entry, folder, depth - 1, notes)]
    in_own_folders = [found for found in _name_after_folders(below) if not found.is_flat]
    files = _without_side_files(usual, is_root=depth == _DEEPEST) or ([] if below else rarer)
    if files and len(files) <= len(in_own_folders):  # Beside sequence folders, text files are lists of names.
        return in_own_folders
    return [_in_flat_folder(file, folder, parent) for file in files] or below


def _is_side_folder(folder: Entry) -> bool:
    """A sequence may happen to be called `language`, and then has its box file."""
    return folder.name.lower() in FLAG_FOLDERS and not any(_box_name(folder, file) for file in folder.children())


def _without_side_files(files: list[Entry], is_root: bool) -> list[Entry]:
    """Leave out `car_absent.txt` beside `car.txt`, and `absent.txt` beside the one box file of a sequence's folder."""
    names = {without_mark(file.stem).lower() for file in files}

    def follows_a_sequence(stem: str) -> bool:
        return any(stem.endswith(ending) and stem.removesuffix(ending) in names for ending in _SIDE_ENDINGS)

    files = [file for file in files if not follows_a_sequence(file.stem.lower())]
    boxes = [file for file in files if file.stem.lower() not in _SIDE_PLACES]
    return boxes if len(boxes) == 1 and not is_root else files


def _is_one_sequence(named: list[tuple[str, Entry]], files: list[Entry], is_root: bool) -> bool:
    """In a folder of many sequences, one may happen to be called `init`, or after the folder."""
    if any(name.startswith("groundtruth") or name.endswith("_label") for name, _ in named):
        return True
    if any("{}" in name for name, _ in named):
        return sum(without_mark(file.stem) != file.stem for file in files) == 1
    return len(files) - len(named) <= (0 if is_root else _MOST_SIDE_FILES)


def _box_name(folder: Entry, file: Entry) -> str:
    stem = file.stem.lower().replace("ground_truth", "groundtruth")
    if stem in _BOX_NAMES:
        return stem
    if target := _SECOND_TARGET.fullmatch(stem):
        return target[1]
    general = stem.replace(folder.name.lower().removeprefix(prefix_of(folder.name)), "{}", 1)
    return general if general in _BOX_NAMES else ""


def _choose(named: list[tuple[str, Entry]], notes: Notes) -> list[Entry]:
    """The box files of a sequence's folder: one, or one for each of OTB's targets."""
    main = [file for name, file in named if name in ("groundtruth_rect", "groundtruth")]
    main = main or [file for name, file in named if name == "init"] or [file for _, file in named]
    main = [file for file in main if file.suffix in USUAL_SUFFIXES] or main
    for _, file in named:
        if file not in main:
            notes.add(f"Ignored {file.name} beside the truth in", os.path.dirname(file.path))
    if main[0].name == "gt.txt":  # MOTChallenge's name. Reading the file refuses its rows, before its folder misleads.
        BoxReader(Notes(), "xywh", "").start(main[:1])
    # OTB's Human4 has an empty file for its first target.
    return [file for file in main if len(main) == 1 or file.read().strip()]


def _in_own_folder(boxes: Entry, folder: Entry, parent: Entry) -> TruthFiles:
    target = _SECOND_TARGET.fullmatch(boxes.stem.lower().replace("ground_truth", "groundtruth"))
    name = f"{folder.name}-{target[2]}" if target else folder.name
    return TruthFiles(name, boxes, folder, parent, _box_name(folder, boxes))


def _in_flat_folder(boxes: Entry, folder: Entry, parent: Entry) -> TruthFiles:
    return TruthFiles(without_mark(boxes.stem), boxes, folder, parent, is_flat=True)


def _name_after_folders(found: list[TruthFiles]) -> list[TruthFiles]:
    """Folders that each give one file are sequences, if the files have one name or those of their folders."""
    if len(found) < 2 or len({files.folder.name for files in found if files.is_flat}) < len(found):
        return found
    is_alike = len({files.boxes.name for files in found}) == 1 and found[0].boxes.stem != found[0].parent.name
    if not is_alike and not all(files.name.lower() == files.folder.name.lower() for files in found):
        return found
    return [TruthFiles(files.folder.name, files.boxes, files.folder, files.parent) for files in found]


def _open_json(files: TruthFiles) -> list[TruthFiles]:
    if files.boxes.suffix != ".json" or not (stored := read_json_truth(files.boxes)):
        return [files]
    return [replace(files, name=name or files.name, stored=truth, flags={}) for name, truth in stored.items()]


def _find_flags(found: list[TruthFiles], notes: Notes) -> None:
    names = SequenceNames(files.name for files in found)

    @cache
    def by_name(folder: Entry) -> dict[str, Entry]:
        return {(one.stem if one.suffix in TEXT_SUFFIXES else one.name).lower(): one for one in folder.children()}

    @cache
    def by_sequence(folder: Entry, ending: str) -> dict[str, Entry]:
        matched: dict[str, Entry] = {}
        for file in folder.children():
            if file.suffix in TEXT_SUFFIXES and file.stem.lower().endswith(ending):
                stem = file.stem[: len(file.stem) - len(ending)]
                if (name := names.find(stem)) and (name == stem or name not in matched):
                    matched[name] = file
        return matched

    @cache
    def flag_folders(folder: Entry, parent: Entry) -> dict[str, Entry]:
        near = {name: by_name(folder).get(name) or by_name(parent).get(name) for name in sorted(FLAG_FOLDERS)}
        return {name: entry for name, entry in near.items() if entry and entry.is_folder}

    @cache
    def is_of_this_truth(folder: Entry) -> bool:
        endings = (ending for _, name, ending in places if name == folder.name.lower())
        return any(by_sequence(folder, ending) for ending in endings)

    places = [(place, *place.split("/{}")) for place in _FLAG_PLACES if "/" in place]
    beside = [place for place in _FLAG_PLACES if "/" not in place]
    for files in found:
        own_name = files.name.removeprefix(prefix_of(files.name)).lower()
        for place in beside:
            file = by_name(files.folder).get(place.replace("{}", own_name))
            if file and not file.is_folder and file is not files.boxes and ("{}" in place or not files.is_flat):
                files.flags[place] = file
        for folder_name, folder in flag_folders(files.folder, files.parent).items():
            inside = {
                place: file
                for place, name, ending in places
                if name == folder_name and (file := by_sequence(folder, ending).get(files.name))
            }
            files.flags.update(inside)
            if not inside and folder_name in OTHER_ABSENT:
                if folder_name in by_name(files.folder) or is_of_this_truth(folder):
                    files.lacks = folder
                else:
                    notes.add("Found no file that is named after a sequence of the truth in", folder.path)
