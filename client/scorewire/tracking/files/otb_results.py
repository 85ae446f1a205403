"""The runs in a result file of the OTB toolkit, with its affine and corner forms turned into rectangles."""

from typing import Any, Literal

import numpy as np

from scorewire.errors import InputError
from scorewire.files.entries import Entry, reading, some
from scorewire.files.mat import read_mat
from scorewire.tracking.files.clean_boxes import Boxes
from scorewire.tracking.files.columns import as_boxes
from scorewire.tracking.sequences import Run

# The shape of one frame in `res`, by lower-case type.
_FRAME_SHAPES = {
    "ivtaff": (1, 6),
    "l1aff": (1, 6),
    "lk_aff": (2, 3),
    "4corner": (2, 4),
    "affine": (2, 4),
    "similarity": (1, 4),
}
_SRE_RUNS = 12


def read_mat_runs(file: Entry) -> list[Run]:
    variables = read_mat(file, "results")
    names: list[str] = [name for name in ("results", "result", "res") if name in variables] or list(variables)
    if len(names) != 1:
        raise InputError(f"{file.path}: has no variable `results`; it holds {some(variables) or 'nothing'}")
    stored = variables[names[0]]
    runs = [
        run if isinstance(run, dict) else {"res": run} for run in (stored if isinstance(stored, list) else [stored])
    ]
    if not runs:
        raise InputError(f"{file.path}: `{names[0]}` is empty")
    return read_runs(file, runs)


def read_runs(file: Entry, runs: list[dict[str, Any]]) -> list[Run]:
    """Each run has the fields of the MATLAB toolkit's struct."""
    with reading(file.path, "OTB results"), np.errstate(invalid="ignore", over="ignore"):
        starts = [_start(file, run) for run in runs]
        kind: Literal["ope", "tre", "sre"] = "tre" if len(set(starts)) > 1 else "ope"
        if any("shiftType" in run for run in runs) or (kind == "ope" and len(runs) == _SRE_RUNS):
            kind = "sre"
        return [_run(file, run, kind, start) for run, start in zip(runs, starts, strict=False)]


def _number(run: dict[str, Any], field: str) -> float | None:
    value = run.get(field)
    return float(value.item()) if isinstance(value, np.ndarray) and value.size == 1 else None


def _start(file: Entry, run: dict[str, Any]) -> int:
    first, annotated = _number(run, "startFrame"), _number(run, "annoBegin")
    if first is None or annotated is None:
        return 0
    if first < annotated:
        raise InputError(f"{file.path}: startFrame {first:g} lies before annoBegin {annotated:g}")
    return int(first - annotated)


def _run(file: Entry, run: dict[str, Any], kind: Literal["ope", "tre", "sre"], start: int) -> Run:
    res = run.get("res")
    if not isinstance(res, np.ndarray):
        raise InputError(f"{file.path}: a run has no matrix `res`")
    if "type" not in run and "transformType" in run:
        res = res.T
    form = str(run.get("type", run.get("transformType", "rect")))
    converted = form.lower() != "rect"
    boxes = as_boxes(file, _rectangles(file, form, res.astype(np.float64), run.get("tmplsize")) if converted else res)
    fps = _number(run, "fps")
    return Run(boxes, fps=fps if fps and 0 < fps < np.inf else None, kind=kind, start=start, converted=converted)


def _rectangles(file: Entry, name: str, res: Boxes, template: Any) -> Boxes:
    form = name.lower()
    if form not in _FRAME_SHAPES:
        raise InputError(f"{file.path}: unknown type of result {name!r}")
    rows, columns = _FRAME_SHAPES[form]
    if res.shape[1:] != (columns,) or len(res) % rows:
        raise InputError(f"{file.path}: type {name} has {rows} x {columns} values a frame, but `res` is {res.shape}")
    if form in ("4corner", "affine"):
        return _hull(res[0::2], res[1::2])
    if np.size(template) != 2:
        raise InputError(f"{file.path}: type {name} needs the two numbers of `tmplsize`")
    s1, s2 = np.ravel(template).astype(np.float64)
    p = res.reshape(-1, rows * columns).T[..., None]  # Each parameter is a column, to broadcast over corners.
    if form == "ivtaff":
        u, v = np.array([[-s1, s1], [-s2, s2]]) / 2
        return _between(np.floor(p[0] + p[2] * u + p[3] * v), np.floor(p[1] + p[4] * u + p[5] * v), 0)
    if form == "l1aff":
        r, c = np.array([[1, s1], [1, s2]])
        return _between(_round(p[2] * r + p[3] * c + p[5]), _round(p[0] * r + p[1] * c + p[4]), 1)
    u, v = np.array([[1, 1, s2, s2], [1, s1, s1, 1]])
    if form == "lk_aff":
        return _hull((p[0] + 1) * u + p[1] * v + p[2], p[3] * u + (p[4] + 1) * v + p[5])
    cos, sin = np.cos(p[1]), np.sin(p[1])
    return _hull(p[0] * (u * cos - v * sin) + p[2], p[0] * (u * sin + v * cos) + p[3])


def _between(x: Boxes, y: Boxes, extra: int) -> Boxes:
    return np.stack([x[:, 0], y[:, 0], x[:, 1] - x[:, 0] + extra, y[:, 1] - y[:, 0] + extra], axis=1)


def _hull(x: Boxes, y: Boxes) -> Boxes:
    x, y = (np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1) for corners in (x, y))
    return _round(_between(x, y, 1))


def _round(values: Boxes) -> Boxes:
    """Half away from zero, as MATLAB rounds."""
    whole = np.trunc(values)
    return np.asarray(whole + np.sign(values) * (np.abs(values - whole) >= 0.5))
