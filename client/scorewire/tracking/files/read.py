"""The truth and results of a tracking job, straight from benchmark folders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorewire.errors import InputError
from scorewire.files.entries import Entry, Path, natural_key, open_path, some
from scorewire.files.text import decode, is_comment, parse_table
from scorewire.tracking.files.boxes import start_reading, states_its_format
from scorewire.tracking.files.otb_results import read_mat_runs
from scorewire.tracking.files.results import ResultFile, ResultFinder, by_sequence, name_trackers
from scorewire.tracking.files.truth import find_truth, likely_protocol, read_truth
from scorewire.tracking.sequences import Run, Truth


@dataclass
class TrackingFiles:
    truth: dict[str, Truth]
    """The selected sequences; empty where the truth is stored elsewhere."""
    selected: list[str]
    """The sequences to score, as the truth spells them, in natural order."""
    trackers: dict[str, dict[str, list[Run]]]
    """By tracker, then by sequence. A tracker may lack some."""
    notes: list[str]
    truth_is_folder: bool
    """The truth is a folder or zip of several sequences."""
    likely_protocol: str | None
    """A guess from the layout of the truth."""


def read_tracking(
    truth: Path | None,
    results: Sequence[Path],
    *,
    sequences: Sequence[str] | None = None,
    trackers: Sequence[str] | None = None,
    truth_names: Sequence[str] | None = None,
    wait: bool = True,
    formats: tuple[str, str] = ("xywh", "xywh"),
) -> TrackingFiles:
    """Read truth and results from files, folders or zips. Without `truth`, `truth_names` lists the sequences.

    Without `wait`, a result's boxes are parsed while earlier ones are scored, and a fault in them is raised then;
    whole numbers may also stay int32. `formats` are those in which the caller will take the results and the truth.
    """
    truth_files = {} if truth is None else find_truth(open_path(truth))
    names = list(truth_files) or sorted(truth_names or (), key=natural_key)
    if not names:
        raise InputError("there is no truth: give its files or a stored data set")
    finder = ResultFinder(names, None if truth is None else os.fspath(truth))
    selected = names if sequences is None else _select_sequences(finder, names, sequences)

    roots = [open_path(path) for path in results]
    sole = selected[0] if len(selected) == 1 else None
    found = [one for root in roots for one in (finder.in_folder(root) if root.is_folder else finder.single(root, sole))]
    if roots and not found:
        raise InputError(f"{roots[0].path}: is named as a file of times, not of boxes")
    chosen = _select_trackers(name_trackers(found), trackers if roots else None)
    if roots and sequences is None and not any(root.is_folder for root in roots):
        named = {result.sequence for files in chosen.values() for result in files}
        selected = [name for name in names if name in named]

    notes = []
    if finder.unmatched and len(names) > 1:
        ignored = some((file.path for file in finder.unmatched), 3)
        notes.append(f"Ignored {len(finder.unmatched)} result file(s) with no truth: {ignored}.")
    wanted = set(selected)
    grouped = {name: by_sequence(name, [one for one in chosen[name] if one.sequence in wanted]) for name in chosen}
    idle = [name for name, files in grouped.items() if not files]
    if idle and (trackers or len(idle) == len(grouped)):
        raise InputError(f"{some(idle)}: no results for the selected sequences ({some(selected)})")
    if idle:
        notes.append(f"Left out {some(idle)}: no results for the selected sequences.")
    chosen_truth = [truth_files[name] for name in selected] if truth_files else []
    truths, gapped = (
        read_truth(chosen_truth, notes, np.float64 if wait else None, formats[1] != "xywh")
        if chosen_truth
        else ({}, [])
    )
    runs = _read_results(
        {name: files for name, files in grouped.items() if files}, selected, notes, wait, formats[0] != "xywh"
    )
    for name in gapped:
        _refuse_lost_row(
            truth_files[name].boxes,
            len(truths[name].boxes),
            [run for own in runs.values() for run in own.get(name, ())],
        )
    return TrackingFiles(
        truths,
        selected,
        runs,
        notes,
        truth_is_folder=len(truth_files) > 1,
        likely_protocol=likely_protocol(chosen_truth) if chosen_truth else None,
    )


def _refuse_lost_row(file: Entry, rows: int, runs: list[Run]) -> None:
    """Where truth with an empty line is shorter than a result, cutting the result would shift every later frame."""
    if (longest := max((len(np.asarray(run.boxes)) for run in runs), default=0)) > rows:
        lines = parse_table(file.path, file.read(), least_columns=4).lines
        gap = next(line + 1 for line, following in zip(lines, lines[1:]) if following > line + 1)
        raise InputError(
            f"{file.path}, line {gap}: holds no box, and a result has {longest} boxes to the file's {rows}; "
            "write NaN for a frame with no target"
        )


def read_names(spec: str) -> list[str]:
    """The names in `A,B`, or in a file that has one or more a line."""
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


def _select_sequences(finder: ResultFinder, names: list[str], asked: Sequence[str]) -> list[str]:
    unknown = [name for name in asked if finder.sequence(name) is None]
    if unknown or not asked:
        raise InputError(f"the truth has no sequence {some(map(repr, unknown or ['']))}; it has {some(names)}")
    wanted = set(map(finder.sequence, asked))
    return [name for name in names if name in wanted]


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
    trackers: dict[str, dict[str, list[ResultFile]]],
    selected: list[str],
    notes: list[str],
    wait: bool,
    format_given: bool,
) -> dict[str, dict[str, list[Run]]]:
    # Sequence by sequence, which is the order in which they are scored.
    wanted = [(tracker, name, files[name]) for name in selected for tracker, files in trackers.items() if name in files]
    files = [one.file for _, _, results in wanted for one in results]
    if format_given and (mat := next((file for file in files if file.suffix == ".mat"), None)):
        raise states_its_format(mat)
    pending = start_reading([file for file in files if file.suffix != ".mat"], format_given)
    boxes: Iterator[Any] = (np.asarray(each, np.float64) for each in pending) if wait else iter(pending)
    runs: dict[str, dict[str, list[Run]]] = {tracker: {} for tracker in trackers}
    mismatched: list[str] = []
    for tracker, name, results in wanted:
        own = runs[tracker][name] = []
        for result, seconds in zip(results, _read_seconds(results, mismatched)):
            own += read_mat_runs(result.file) if result.file.suffix == ".mat" else [Run(next(boxes), seconds)]
    if mismatched:
        notes.append(f"Ignored the times in {some(mismatched, 3)}: they have not one column for each repetition.")
    return runs


def _read_seconds(repetitions: list[ResultFile], mismatched: list[str]) -> list[Any]:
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
    mismatched.append(file.path)
    return [None] * len(repetitions)
