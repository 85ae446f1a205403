"""Truth and results in the JSON of pysot, Anti-UAV and OTB's Python toolkit."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import Entry, reading
from scorewire.files.text import decode, read_json
from scorewire.tracking.files.array_files import BOX_KEYS, read_keyed
from scorewire.tracking.files.columns import Frames, as_boxes
from scorewire.tracking.files.notes import Notes
from scorewire.tracking.files.otb_results import read_runs
from scorewire.tracking.sequences import Run, Truth

_NO_BOX = [np.nan] * 4


def is_table(file: Entry, data: bytes) -> bool:
    """Whether JSON is a record for each frame, and not the list of runs that OTB's toolkit writes."""
    return file.suffix == ".jsonl" or (re.match(rb"\s*\[\s*\{", data) is not None and b'"res"' not in data)


def read_json_truth(file: Entry) -> dict[str | None, Truth]:
    """pysot's sequences by name, or under None its one sequence. Empty for JSON that is a box file like any other."""
    with reading(file.path, "JSON"):
        stored = read_json(file)
        if not isinstance(stored, dict) or ("gt_rect" not in stored and stored.keys() & set(BOX_KEYS)):
            return {}
        if "gt_rect" in stored:
            return {None: _truth(file, stored)}
        sequences = {name: {"gt_rect": one} if isinstance(one, list) else one for name, one in stored.items()}
        if not all(isinstance(one, dict) and "gt_rect" in one for one in sequences.values()):
            raise InputError(f"{file.path}: JSON truth holds `gt_rect`, at the top or under each sequence's name")
        return {name: _truth(Entry(f"{file.path} ({name})"), one) for name, one in sequences.items()}


def read_json_boxes(file: Entry, data: bytes, notes: Notes) -> Frames | list[Run]:
    """Runs, where the file is a toolkit's and holds them as `res`."""
    with reading(file.path, "JSON"):
        stored = json.loads(decode(file.path, data))
        if isinstance(stored, list) and not (stored and isinstance(stored[0], dict)):
            stored = {"boxes": stored}
        if isinstance(stored, dict) and "res" not in stored and stored.keys() & set(BOX_KEYS):
            return _frames(file, stored, notes)
        runs = stored if isinstance(stored, list) else [stored]
        if not all(isinstance(run, dict) and "res" in run for run in runs):
            raise InputError(f"{file.path}: its JSON is no list of boxes, and has none as boxes, gt_rect or res")
        first_frame = min(run.get("startFrame") or 1 for run in runs)
        return read_runs(file, [_as_struct(file, run, first_frame) for run in runs])


def _as_struct(file: Entry, run: dict[str, Any], first_frame: int) -> dict[str, Any]:
    """The Python toolkit does not say at which frame the truth begins, but its earliest run starts there."""
    form = run.get("resType") or run.get("type") or "rect"
    struct = {
        "type": form,
        "res": as_boxes(file, _matrix(file, run["res"])) if form == "rect" else np.array(run["res"], np.float64),
        "annoBegin": np.array(first_frame),
        **{key: np.array(run[key], np.float64) for key in ("startFrame", "fps", "tmplsize") if run.get(key)},
    }
    if run.get("shiftType") not in (None, "", "None"):
        struct["shiftType"] = run["shiftType"]
    return struct


def _truth(file: Entry, stored: dict[str, Any]) -> Truth:
    frames = _frames(file, stored, Notes())  # What else it holds, such as the images' names, is no column.
    return Truth(frames.boxes, frames.absent, tuple(name for name in stored.get("attr") or () if isinstance(name, str)))


def _frames(file: Entry, stored: dict[str, Any], notes: Notes) -> Frames:
    def load(key: str) -> NDArray[Any]:
        values = _matrix(file, stored[key]) if key in BOX_KEYS else np.array(stored[key], np.float64)
        # Under `absent`, pysot writes 1 where the target is present and others write 0. It is present in frame 1.
        return 1 - values if key == "absent" and "gt_rect" in stored and values.flat[0] == 1 else values

    return read_keyed(file, list(stored), load, notes)


def _matrix(file: Entry, rows: list[Any]) -> NDArray[np.float64]:
    """Anti-UAV writes [] or [0] for a frame with no box."""
    width = max((len(row) for row in rows if isinstance(row, list)), default=4)
    filled = [(_NO_BOX * 2)[: max(width, 4)] if row in (None, [], [0]) else row for row in rows]
    for frame, row in enumerate(filled, 1):
        if not isinstance(row, list) or len(row) != len(filled[0]):
            raise InputError(f"{file.path}: frame {frame} of its JSON is {str(row)[:40]}, not a box like the others")
    return np.array(filled, np.float64)
