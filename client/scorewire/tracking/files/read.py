"""The truth and results of a tracking job, straight from benchmark folders."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorewire.errors import InputError
from scorewire.files.entries import Entry, Path, natural_key, open_path, some
from scorewire.files.text import decode, is_comment, parse_table
from scorewire.tracking.files.benchmarks import protocol_of_layout
from scorewire.tracking.files.boxes import BoxReader
from scorewire.tracking.files.layouts import TruthFiles, find_truth
from scorewire.tracking.files.names import SequenceNames
from scorewire.tracking.files.notes import Notes
from scorewire.tracking.files.results import ResultFile, ResultFinder, by_sequence, name_trackers
from scorewire.tracking.files.truth import identify, read_truth
from scorewire.tracking.sequences import Run, Truth


@dataclass
class TrackingFiles:
    """What `read_tracking` found. `truth`, `trackers` and `notes` are the arguments of `Client.tracking`."""

    truth: dict[str, Truth]
    """The selected sequences; empty where the truth is stored elsewhere."""
    selected: list[str]
    """The sequences to score, as the truth spells them, in natural order."""
    trackers: dict[str, dict[str, list[Run]]]
    """By tracker, then by sequence. A tracker may lack some."""
    notes: list[str]
    """The files, columns and rows that were left out."""
    truth_is_folder: bool
    """The truth has several sequences."""
    likely_protocol: str | None
    """The protocol of the benchmark, or of the one whose layout the truth copies."""
    benchmark: str | None = None
    """The benchmark's name, such as "UAV123", if the truth is recognised."""


def read_tracking(
    truth: Path | Sequence[Path] | None,
    results: Path | Sequence[Path],
    *,
    sequences: Sequence[str] | None = None,
    trackers: Sequence[str] | None = None,
    attribute_names: Sequence[str] | None = None,
    truth_names: Sequence[str] | None = None,
    wait: bool = True,
    formats: tuple[str, str] = ("xywh", "xywh"),
    meanwhile: Callable[[], object] | None = None,
) -> TrackingFiles:
    """Read the truth and the results of single-target tracking. docs/tracking-files.md lists the forms and layouts.

    Parameters
    ----------
    truth, results
        One path or several. Each is a file, a folder, a zip, or a pattern such as `test/*/visible.txt`.
    sequences, trackers
        Read only these.
    attribute_names
        A name for each of the truth's attribute flags. Without it they take the names of their benchmark, or are
        numbered.
    truth_names
        The sequences of a stored data set, for when `truth` is None.
    wait
        If False, a result's boxes are parsed while earlier ones are scored, and a fault in them is raised then.
        Whole numbers may also stay int32.
    formats
        The formats in which the caller will take the results and the truth. A file that says itself what its boxes
        are is returned as x, y, w, h, so it is refused under another format.
    meanwhile
        Called once while other threads parse the boxes, such as to run `Client.warm_up`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> folder = pathlib.Path(tempfile.mkdtemp())
    >>> _ = (folder / "car.txt").write_text("10,20,30,40\\n11,21,30,40\\n")
    >>> _ = (folder / "car_KCF.txt").write_text("10,20,30,40\\n12,20,30,41\\n")
    >>> files = read_tracking(folder / "car.txt", folder / "car_KCF.txt")
    >>> files.truth["car"].boxes.shape, list(files.trackers)
    ((2, 4), ['KCF'])
    """
    notes = Notes()
    truth_roots = _open(truth)
    truth_files = find_truth(truth_roots, notes)
    all_files = list(truth_files.values())
    names = list(truth_files) or sorted(truth_names or (), key=natural_key)
    if not names:
        raise InputError("there is no truth: give its files or a stored data set")
    benchmark = identify(names, all_files)
    known_names = SequenceNames(names, _camera_suffixes(all_files))
    selected = names if sequences is None else _select_sequences(known_names, sequences)

    finder = ResultFinder(known_names, benchmark.prefix if benchmark else None, all_files, truth_roots)
    roots = _open(results)
    sole = selected[0] if len(selected) == 1 else None
    found = [one for root in roots for one in (finder.in_folder(root) if root.is_folder else finder.single(root, sole))]
    if roots and not found:
        raise InputError(f"{roots[0].path}: is named as a file of times, not of boxes")
    chosen = _select_trackers(name_trackers(found), trackers if roots else None)
    if roots and sequences is None and not any(root.is_folder for root in roots):
        named = {result.sequence for files in chosen.values() for result in files}
        selected = [name for name in names if name in named]
    for file in finder.unmatched if len(names) > 1 else ():
        notes.add(f"Ignored {len(finder.unmatched)} result file(s) with no truth:", file.path)
    grouped = _group(chosen, selected, bool(trackers), notes)

    reader = BoxReader(notes, formats[1], "truth_format")
    chosen_truth = [truth_files[name] for name in selected if truth_files]
    # All else is read while another thread parses the truth's boxes.
    contents = reader.start([files.boxes for files in chosen_truth if files.stored is None])
    runs = _read_results(grouped, selected, BoxReader(notes, formats[0], "box_format"), notes, wait)
    if meanwhile:
        meanwhile()
    truths = read_truth(chosen_truth, contents, benchmark, attribute_names, reader, notes, np.float64 if wait else None)
    for files in chosen_truth:
        if gap := reader.gaps.get(files.boxes.path):
            own = [run for by_name in runs.values() for run in by_name.get(files.name, ())]
            _refuse_lost_row(files.boxes, gap, len(truths[files.name].boxes), own)
    places = {place for files in chosen_truth for place in (files.box_name, *files.flags)}
    return TrackingFiles(
        truths,
        selected,
        runs,
        notes.sentences(),
        truth_is_folder=len(truth_files) > 1,
        likely_protocol=benchmark.protocol if benchmark else protocol_of_layout(places),
        benchmark=benchmark.name if benchmark else None,
    )


def _open(paths: Path | Sequence[Path] | None) -> list[Entry]:
    entries: list[Entry] = []
    for given in [paths] if isinstance(paths, (str, os.PathLike)) else paths or ():
        path = os.fspath(given)
        matches = [] if os.path.exists(path) else sorted(glob.glob(path))
        entries += map(open_path, matches or [path])
    return entries


def _camera_suffixes(truth: Sequence[TruthFiles]) -> set[str]:
    """Results for the truth `<seq>/IR_label.json` are called `<seq>_IR.txt`."""
    return {f"_{files.box_name.removesuffix('_label')}" for files in truth if files.box_name.endswith("_label")}


def _group(
    chosen: dict[str, list[ResultFile]], selected: list[str], were_named: bool, notes: Notes
) -> dict[str, dict[str, list[ResultFile]]]:
    """The files of each tracker by sequence, without the trackers that have none."""
    wanted = set(selected)
    grouped = {name: by_sequence(name, [one for one in chosen[name] if one.sequence in wanted]) for name in chosen}
    idle = [name for name, files in grouped.items() if not files]
    if idle and (were_named or len(idle) == len(grouped)):
        raise InputError(f"{some(idle)}: no results for the selected sequences ({some(selected)})")
    for name in idle:
        notes.add("Left out, with no results for the selected sequences:", name)
    return {name: files for name, files in grouped.items() if files}


def _refuse_lost_row(file: Entry, gap: int, rows: int, runs: list[Run]) -> None:
    """Where truth with an empty line is shorter than a result, cutting the result would shift every later frame."""
    if (longest := max((len(np.asarray(run.boxes)) for run in runs), default=0)) > rows:
        raise InputError(
            f"{file.path}, line {gap}: holds no box, and a result has {longest} boxes to the file's {rows}; "
            "write NaN for a frame with no target"
        )


def read_names(spec: str) -> list[str]:
    """The names in `A,B`, or in a file that has one or more a line.

    >>> read_names("Car2, Bird1")
    ['Car2', 'Bird1']
    """
    text = spec
    if os.path.exists(spec) and not os.path.isdir(spec):
        text = decode(spec, Entry(spec).read())
    elif "," not in spec and (os.sep in spec or spec.lower().endswith((".txt", ".csv"))):
        raise InputError(f"{spec}: no such file of names")
    lines = [line for line in text.splitlines() if not is_comment(line)]
    names = [name for line in lines for cell in re.split(r"[,;\t]", line) if (name := cell.strip(" \xa0\"'"))]
    if text is not spec and names and re.fullmatch(r"(sequence|video|name)s?|sequence.name", names[0], re.I):
        del names[0]
    if not names:
        raise InputError(f"{spec or 'the list'}: holds no names")
    return list(dict.fromkeys(names))


def _select_sequences(names: SequenceNames, asked: Sequence[str]) -> list[str]:
    unknown = [name for name in asked if names.find(name) is None]
    if unknown or not asked:
        raise InputError(f"the truth has no sequence {some(map(repr, unknown or ['']))}; it has {some(names.names)}")
    wanted = set(map(names.find, asked))
    return [name for name in names.names if name in wanted]


def _select_trackers(found: dict[str, list[ResultFile]], asked: Sequence[str] | None) -> dict[str, list[ResultFile]]:
    if asked is None:
        return found
    chosen = {}
    for name in asked or [""]:
        similar = [one for one in found if name.casefold() in (one.casefold(), one.rpartition("/")[2].casefold())]
        if not similar:
            raise InputError(f"the results have no tracker {name!r}; they have {some(found, 30)}")
        chosen.update({one: found[one] for one in ([name] if name in found else similar)})
    return chosen


def _read_results(
    trackers: dict[str, dict[str, list[ResultFile]]], selected: list[str], reader: BoxReader, notes: Notes, wait: bool
) -> dict[str, dict[str, list[Run]]]:
    # Sequence by sequence, which is the order in which they are scored.
    wanted = [(tracker, name, files[name]) for name in selected for tracker, files in trackers.items() if name in files]
    contents = iter(reader.start([one.file for _, _, results in wanted for one in results]))
    runs: dict[str, dict[str, list[Run]]] = {tracker: {} for tracker in trackers}
    for tracker, name, results in wanted:
        own = runs[tracker][name] = []
        for result, seconds, (stored, absent) in zip(results, _read_seconds(results, notes), contents, strict=False):
            for run in stored:
                boxes = np.asarray(run.boxes, np.float64) if wait else run.boxes
                if absent is not None and absent.any():
                    notes.add("Frames marked absent count as frames with no box in", result.file.path)
                    boxes = np.where(absent[:, None], np.nan, boxes)
                own.append(replace(run, boxes=boxes, seconds=seconds if len(stored) == 1 else None))
    return runs


def _read_seconds(repetitions: list[ResultFile], notes: Notes) -> list[Any]:
    """The frame times of each repetition, or None."""
    file = repetitions[0].times
    if file is None or not (data := file.read()).strip():
        return [None] * len(repetitions)
    columns = np.ascontiguousarray(parse_table(file.path, data).numbers().T)
    numbers = [result.repetition or 1 for result in repetitions]
    if len(columns) == len(repetitions):
        return list(columns)
    if repetitions[0].repetition and len(columns) >= max(numbers):
        return [columns[number - 1] for number in numbers]
    if len(columns) == 1:  # The tracker kept the times of one repetition only.
        return [columns[0], *[None] * (len(repetitions) - 1)]
    notes.add("Ignored times that have not one column for each repetition, in", file.path)
    return [None] * len(repetitions)
