"""Where the truth and the results lie in a folder or a zip."""

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from scorewire.errors import InputError
from scorewire.files.entries import Entry, folder_of, open_path, some
from scorewire.files.text import decode

_SUFFIXES = (".txt", ".csv", ".tsv")
_DEEPEST = 6
_KITTI_FOLDER = "label_02"
_NOT_TRACKS = ("seqmaps", "det", "calib", "oxts", "image_02", "image_03", "img1", "velodyne")
_LENGTH = re.compile(r"^\s*seqLength\s*[=:]\s*(.*?)\s*$", re.I | re.M)
_UNNAMED_FOLDERS = ("data", "track_results")

Trail = tuple[Entry, ...]
"""A folder, after those that lead to it."""


class TruthFile(NamedTuple):
    entry: Entry
    length: int | None


def find_truth(root: Entry, notes: list[str]) -> tuple[dict[str, TruthFile], Collection[str]]:
    """The files by sequence, and the sequences that a seqmap beside them lists, if there is one."""
    if not root.is_folder:
        return _single_file(root), ()
    if root.name.lower() == "gt" and (inner := root.child("gt.txt")):
        return _single_file(inner), ()
    if own := _own_truth(root):
        return {root.name: TruthFile(own, _stated_length(root))}, ()
    trail = _benchmark(root)
    folder, parent = trail[-1], _above(trail)[-2]
    files = {each.name: TruthFile(own, _stated_length(each)) for each in folder.children() if (own := _own_truth(each))}
    others = [each for each in folder.children() if each.is_folder and each.name not in files]
    if bare := [each.name for each in others if each.child("seqinfo.ini") or each.child("gt")]:
        notes.append(f"{folder.path}: there is no gt/gt.txt in {some(bare)}, which are left out")
    listed: Collection[str] = _seqmap(folder, parent)
    if not files:
        listed = lengths = _kitti_lengths(parent) if folder.name.lower() == _KITTI_FOLDER else {}
        files = {name: TruthFile(entry, lengths.get(name)) for name, entry in tracks_in(folder).items()}
    return files, listed


def _single_file(entry: Entry) -> dict[str, TruthFile]:
    """A gt.txt takes the name and the length of the sequence whose folder it is in."""
    folder = folder_of(entry)
    if folder.name.lower() == "gt" and entry.stem.lower().startswith("gt"):
        folder = _above((folder,))[-2]
    elif entry.stem.lower() != "gt":
        lengths = _kitti_lengths(_above((folder,))[-2]) if folder.name.lower() == _KITTI_FOLDER else {}
        return {entry.stem: TruthFile(entry, lengths.get(entry.stem))}
    return {folder.name: TruthFile(entry, _stated_length(folder))}


def is_benchmark(path: str) -> bool:
    """Whether a path has the folders of MOTChallenge's or KITTI's truth."""
    root = open_path(path)
    return root.is_folder and (bool(_own_truth(root)) or any(_holds_truth(trail[-1]) for trail in _folders((root,))))


def _benchmark(root: Entry) -> Trail:
    """The one folder that holds the sequences."""
    trails = list(_folders((root,)))
    found = [trail for trail in trails if _holds_truth(trail[-1])]
    found = found or ([(root,)] if tracks_in(root) else [trail for trail in trails if tracks_in(trail[-1])])
    if not found:
        raise InputError(f"{root.path}: found no truth, as SEQUENCE/gt/gt.txt, label_02/SEQUENCE.txt or SEQUENCE.txt")
    if len(found) > 1:
        raise InputError(f"{root.path} holds several sets of truth: give one of {some(t[-1].path for t in found)}")
    return found[0]


def _holds_truth(folder: Entry) -> bool:
    return folder.name.lower() == _KITTI_FOLDER or any(map(_own_truth, folder.children()))


def _own_truth(sequence: Entry) -> Entry | None:
    if not sequence.is_folder or sequence.name.lower() in _NOT_TRACKS:
        return None
    inner = sequence.child("gt")
    if inner and inner.is_folder and (own := inner.child("gt.txt")):
        return own
    return None if sequence.name.lower() == "gt" else sequence.child("gt.txt")


def _folders(trail: Trail) -> Iterator[Trail]:
    """This folder and those below it, without the folders of single sequences of truth."""
    yield trail
    for child in trail[-1].children() if len(trail) <= _DEEPEST else ():
        if child.name.lower() == "data.zip" and os.path.isfile(child.path):  # TrackEval's zip mode
            yield from _folders((*trail, open_path(child.path)))
        elif child.is_folder and child.name.lower() not in _NOT_TRACKS and not _own_truth(child):
            yield from _folders((*trail, child))


def _above(trail: Trail) -> Trail:
    """The trail with at least the folder around its last one."""
    if len(trail) > 1:
        return trail
    return folder_of(Entry(os.path.abspath(trail[0].path))), trail[0]


def tracks_in(folder: Entry) -> dict[str, Entry]:
    """The text files, by their stems. A .txt goes before a spreadsheet's copy of it."""
    files = [entry for entry in folder.children() if entry.suffix in _SUFFIXES and "seqmap" not in entry.name.lower()]
    return {entry.stem: entry for entry in sorted(files, key=lambda entry: entry.suffix == ".txt")}


def _stated_length(sequence: Entry) -> int | None:
    info = sequence.child("seqinfo.ini")
    stated = info and _LENGTH.search(decode(info.path, info.read()))
    if not info or not stated:
        return None
    return _frame_count(stated[1], f"{info.path}: seqLength")


def _frame_count(text: str, what: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise InputError(f"{what} is {text[:40]!r}, not a number of frames")
    return int(text)


def _seqmap(folder: Entry, parent: Entry) -> list[str]:
    seqmaps = parent.child("seqmaps")
    entry = seqmaps.child(f"{folder.name.lower()}.txt") if seqmaps and seqmaps.is_folder else None
    return names_in(entry) if entry else []


def names_in(seqmap: Entry) -> list[str]:
    """The sequences that a seqmap of either benchmark lists, or a plain list."""
    lines = [re.sub(r"\s+empty\s.*", "", line) for line in decode(seqmap.path, seqmap.read()).splitlines()]
    names = [name for line in lines for part in line.split(",") if (name := part.strip(' \t";'))]
    return names[1:] if names and names[0].lower() == "name" else names


def _kitti_lengths(parent: Entry) -> dict[str, int]:
    """From the seqmap beside label_02: that of the training set, or else the only one."""
    seqmaps = [entry for entry in parent.children() if entry.name.lower().startswith("evaluate_tracking.seqmap")]
    entry = parent.child("evaluate_tracking.seqmap.training") or (seqmaps[0] if len(seqmaps) == 1 else None)
    if entry is None:
        return {}
    lines = enumerate(map(str.split, decode(entry.path, entry.read()).splitlines()), 1)
    return {cells[0]: _frame_count(cells[-1], f"{entry.path}, line {at}: the length") for at, cells in lines if cells}


def find_trackers(
    root: Entry, sequences: Collection[str], truth_paths: Collection[str], notes: list[str]
) -> list[tuple[str, Entry]]:
    """Each folder with a file that is named after a sequence, under the name of its tracker."""
    wanted = {name.casefold() for name in sequences}
    found: list[Trail] = []
    others: list[Trail] = []
    for trail in _folders((root,)):
        files = tracks_in(trail[-1])
        is_truth = trail[-1].name.lower() == _KITTI_FOLDER or any(entry.path in truth_paths for entry in files.values())
        if files and not (is_truth and len(trail) > 1):
            (found if any(name.casefold() in wanted for name in files) else others).append(trail)
    homes = set(map(_home, found))
    if beside := [trail[-1].path for trail in others if _home(trail) in homes]:
        notes.append(f"no file is named after a sequence in {some(beside)}, which are left out")
    return [(tracker_name(trail), trail[-1]) for trail in found]


def _home(trail: Trail) -> Trail:
    """The folders around a tracker's own."""
    return trail[: -2 if trail[-1].name.lower() in _UNNAMED_FOLDERS else -1]


def tracker_name(trail: Trail) -> str:
    return _above(trail)[-2].name if trail[-1].name.lower() in _UNNAMED_FOLDERS else trail[-1].name
