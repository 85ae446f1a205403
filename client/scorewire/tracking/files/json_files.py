"""Truth and results in the JSON of pysot, Anti-UAV and OTB's Python toolkit."""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np

from scorewire.errors import InputError
from scorewire.files.entries import Entry, reading
from scorewire.files.text import decode, read_json
from scorewire.tracking.files.clean_boxes import Boxes
from scorewire.tracking.files.columns import as_boxes
from scorewire.tracking.files.otb_results import read_runs
from scorewire.tracking.sequences import Run, Truth

_JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*(\{|\[\s*\{|\[\[.*\], ?\[)")
_NO_BOX = [np.nan] * 4


def holds_json_runs(file: Entry, data: bytes) -> bool:
    """Whether it is JSON, other than a record for each frame. Anti-UAV's trackers write JSON into .txt files."""
    if re.match(rb"\s*\[\s*\{", data):
        return b'"res"' in data
    return file.suffix == ".json" or _JSON_START.match(data) is not None


def read_json_truth(file: Entry) -> dict[str | None, Truth]:
    """pysot's sequences by name, or under None the one sequence of a file that names none."""
    with reading(file.path, "JSON"):
        stored = read_json(file)
        if isinstance(stored, list) or "gt_rect" in stored:
            return {None: _truth(file, "", {"gt_rect": stored} if isinstance(stored, list) else stored)}
        if not stored or not all(isinstance(one, dict) and "gt_rect" in one for one in stored.values()):
            raise InputError(f"{file.path}: JSON truth holds `gt_rect`, at the top or under each sequence's name")
        return {name: _truth(file, f" of {name}", one) for name, one in stored.items()}


def read_json_runs(file: Entry, data: bytes) -> list[Run]:
    with reading(file.path, "JSON"):
        stored = json.loads(decode(file.path, data))
        is_list_of_runs = isinstance(stored, list) and stored and isinstance(stored[0], dict)
        runs = stored if is_list_of_runs else [stored if isinstance(stored, dict) else {"res": stored}]
        if not all("res" in run for run in runs):
            raise InputError(f"{file.path}: a JSON result is a list of boxes, or holds that list as `res`")
        first_frame = min(run.get("startFrame") or 1 for run in runs)
        return read_runs(file, [_as_struct(file, run, first_frame) for run in runs])


def _as_struct(file: Entry, run: dict[str, Any], first_frame: int) -> dict[str, Any]:
    """The Python toolkit does not say at which frame the truth begins, but its earliest run starts there."""
    form = run.get("resType") or run.get("type") or "rect"
    struct = {
        "type": form,
        "res": _boxes(file, run["res"]) if form == "rect" else np.array(run["res"], np.float64),
        "annoBegin": np.array(first_frame),
        **{key: np.array(run[key], np.float64) for key in ("startFrame", "fps", "tmplsize") if run.get(key)},
    }
    if run.get("shiftType") not in (None, "", "None"):
        struct["shiftType"] = run["shiftType"]
    return struct


def _truth(file: Entry, whose: str, stored: dict[str, Any]) -> Truth:
    boxes, absent = _boxes(file, stored["gt_rect"]), None
    for key in stored.keys() & {"exist", "absent"}:
        flags = np.array(stored[key], np.float64).ravel()
        if len(flags) != len(boxes) or not np.isin(flags, (0, 1)).all():
            raise InputError(f"{file.path}: `{key}`{whose} is not a 0 or 1 for each of the {len(boxes)} boxes")
        # Under `absent`, pysot writes 1 where the target is present and others write 0. It is present in frame 1.
        missing = flags != (1 if key == "exist" else flags[0])
        absent = missing if absent is None else absent | missing
    return Truth(boxes, absent, tuple(name for name in stored.get("attr") or () if isinstance(name, str)))


def _boxes(file: Entry, rows: list[Any]) -> Boxes:
    """Anti-UAV writes [] or [0] for a frame with no box."""
    width = max((len(row) for row in rows if isinstance(row, list)), default=4)
    filled = [(_NO_BOX * 2)[: max(width, 4)] if row in (None, [], [0]) else row for row in rows]
    for frame, row in enumerate(filled, 1):
        if not isinstance(row, list) or len(row) != len(filled[0]):
            raise InputError(f"{file.path}: frame {frame} of its JSON is {str(row)[:40]}, not a box like the others")
    return as_boxes(file, np.array(filled, np.float64))
