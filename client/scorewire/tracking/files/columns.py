"""Which columns of a table hold the box: by its header, or else by the forms that benchmarks publish."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import Entry
from scorewire.files.tables import TypedTable
from scorewire.files.text import NUMBER, Table
from scorewire.tracking.files.clean_boxes import Boxes
from scorewire.tracking.files.notes import Notes

# What headers call the columns of each axis.
_X_NAMES = {
    "start": "x x0 x1 xmin minx left l xleft xtl tlx topleftx xtopleft",
    "end": "x2 xmax maxx right r xright xbr brx bottomrightx xbottomright",
    "centre": "cx xc xmid xcenter xcentre centerx centrex",
    "size": "w width",
}
_Y_NAMES = {
    "start": "y y0 y1 ymin miny top t ytop ytl tly toplefty ytopleft",
    "end": "y2 ymax maxy bottom b ybottom ybr bry bottomrighty ybottomright",
    "centre": "cy yc ymid ycenter ycentre centery centrey",
    "size": "h height",
}
_FRAME_NAME = re.compile(r"frame(id|no|num|number|index|idx)?|index|idx|unnamed0|")
_ABSENT_NAME = re.compile(r"(target|object)?(is)?(absent|absence|outofview|fullocclusion)(flag|label)?")
_PRESENT_NAME = re.compile(r"(target|object)?(is)?(present|presence|exists?|visible)(flag|label)?")
_ANGLE_NAME = re.compile(r"(angle|theta|(rot|rotation|orientation)(angle)?)(deg|degrees|rad|radians)?")
_TARGET_NAME = re.compile(r"(track|object|obj|target)?id")
_CORNER_NAMES = [[f"{axis}{first + corner}" for corner in range(4) for axis in "xy"] for first in (0, 1)]
_NFS_HEADER = ["id", "xmin", "ymin", "xmax", "ymax", "source frame", "lost", "occluded", "generated", "class"]

UNSUPPORTED = "rotated boxes, polygons and masks are not supported; give upright boxes"
MANY_OBJECTS = "which `scorewire mot` scores; `scorewire tracking` follows a single target"


class Frames(NamedTuple):
    boxes: Any
    absent: NDArray[np.bool_] | None = None
    states_format: bool = False
    """The file itself shows what its numbers are, and `boxes` is x, y, w, h whatever they were."""


def as_boxes(file: Entry, array: Any) -> Boxes:
    """The boxes in an array of N x 4, or of four upright corners a row."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iuf":
        raise InputError(f"{file.path}: the boxes are not a matrix of numbers")
    if array.size and (array.ndim == 2 or array.shape[1:] == (4, 2)):
        table = TypedTable(file.path, {str(at): one for at, one in enumerate(array.reshape(len(array), -1).T)})
        if len(table.kinds) in (4, 8) or _has_many_objects(table):
            return _unnamed_boxes(table, list(range(len(table.kinds))))
    problem = f"boxes are N x 4 (x, y, w, h), not {' x '.join(map(str, array.shape))}"
    raise InputError(f"{file.path}: {problem}" + f"; {UNSUPPORTED}" * (array.ndim > 2))


def read_columns(table: Table, notes: Notes) -> Frames:
    header = table.header or (_NFS_HEADER if _is_nfs(table) else [])
    names = [_column_name(name) for name in header]
    _refuse_several_ids(table, names)
    absent = read_frame_facts(table, header)
    facts = [column for column, name in enumerate(header) if is_frame_fact(name) and (names[column] or column == 0)]
    rest = [column for column in range(len(table.kinds)) if column not in facts]

    boxes, used = _named_boxes(table, names)
    if boxes is None:
        boxes = _unnamed_boxes(table, rest)
        if header:
            notes.add(f"Took the columns in their order, and skipped the header {', '.join(header)}, in", table.path)
        return Frames(boxes, absent, states_format=len(rest) != 4)
    if ignored := [header[column] or str(column + 1) for column in rest if column not in used]:
        notes.add(f"Ignored the column{'s' * (len(ignored) > 1)} {', '.join(ignored)} in", table.path)
    return Frames(boxes, absent, states_format=True)


def _refuse_several_ids(table: Table, names: list[str]) -> None:
    for column, name in enumerate(names):
        if _TARGET_NAME.fullmatch(name) and table.kinds[column] == NUMBER:
            steps = np.diff(table.numbers([column])[:, 0])
            if steps.any() and (steps != 1).any():  # Ids that count up by one only number the rows.
                raise InputError(f"{table.path}: holds several objects, {MANY_OBJECTS}")


def _is_nfs(table: Table) -> bool:
    """NFS keeps the rows of its annotation tool: nine numbers and a class."""
    return table.kinds[:-1] == 9 * NUMBER and table.kinds[-1] != NUMBER


def _named_boxes(table: Table, names: list[str]) -> tuple[Boxes | None, list[int]]:
    """The boxes, if the header names them, and the columns that they come from."""
    if "x5" in names or "y5" in names:
        raise InputError(f"{table.path}: {UNSUPPORTED}")
    for corners in _CORNER_NAMES:
        if set(corners) <= set(names):
            used = [names.index(name) for name in corners]
            return _upright(table, used), used
    axes = [_roles(names, _X_NAMES, "x"), _roles(names, _Y_NAMES, "y")]
    if all(len(roles) >= 2 for roles in axes):
        (x, w), (y, h) = (_start_and_size(table, roles) for roles in axes)
        return np.stack([x, y, w, h], axis=1), [column for roles in axes for column in roles.values()]
    has_height_first = axes[1].get("size", len(names)) < axes[0].get("size", 0)
    if has_height_first or any(len(names[at]) > 1 and role != "start" for roles in axes for role, at in roles.items()):
        raise InputError(f"{table.path}: cannot tell the box from the columns {', '.join(names)}; name them x, y, w, h")
    return None, []


def _unnamed_boxes(table: Table, columns: list[int]) -> Boxes:
    if len(columns) == 4:
        return table.numbers(columns)
    advice = f"{len(columns)} columns where a box has 4; keep x, y, w, h, or name them in a header"
    try:
        if len(columns) == 8:
            return _upright(table, columns)
    except InputError:
        if not _has_many_objects(table):
            raise
    if _has_many_objects(table):
        raise table.error(0, f"these look like the rows of many objects, {MANY_OBJECTS} ({advice})")
    raise table.error(0, advice + f" ({UNSUPPORTED})" * (len(columns) > 4))


def _has_many_objects(table: Table) -> bool:
    """Rows that start with a frame and an id, as MOTChallenge's and KITTI's do."""
    width = len(table.kinds)
    if width < 6 or table.kinds[:2] != 2 * NUMBER or (table.numbers([0, 1]) % 1).any():
        return False
    if width % 2 or width == 6 or set(table.kinds) != {NUMBER}:
        return True
    # A polygon has an even number of values too, but these two are a confidence and a class, or -1.
    seventh, eighth = np.abs(table.numbers([6, 7])).T
    return bool((seventh <= 1).all() or (eighth == 1).all())


def _upright(table: Table, columns: list[int]) -> Boxes:
    """Boxes from the x and y of four corners, as toolkits for RGB and thermal video write them."""
    corners = table.numbers(columns).reshape(-1, 4, 2)
    low, high = corners.min(axis=1), corners.max(axis=1)
    box = np.stack([low, high, np.c_[low[:, 0], high[:, 1]], np.c_[high[:, 0], low[:, 1]]], axis=1)
    with np.errstate(invalid="ignore"):
        # How far each corner of the box around them is from the nearest corner in the file.
        gaps = np.abs(box[:, :, None] - corners[:, None]).max(axis=3).min(axis=2)
        for row in np.flatnonzero((gaps > 1e-3).any(axis=1))[:1]:
            raise table.error(row, f"the 8 values are not the corners of an upright box: {UNSUPPORTED}")
        return np.concatenate([low, high - low], axis=1)


def is_frame_fact(heading: str) -> bool:
    """Whether a column or an array says something of each frame that bears on the figures."""
    facts = (_FRAME_NAME, _ANGLE_NAME, _ABSENT_NAME, _PRESENT_NAME)
    return any(fact.fullmatch(_column_name(heading)) for fact in facts)


def read_frame_facts(table: Table, header: Sequence[str]) -> NDArray[np.bool_] | None:
    """Check frame numbers and angles. Returns the frames that any column marks as having no target, if one does."""
    marks = []
    for column, name in enumerate(map(_column_name, header)):
        if _FRAME_NAME.fullmatch(name) and (name or column == 0):
            _check_frames(table, column)
        elif _ANGLE_NAME.fullmatch(name):
            for row in np.flatnonzero(np.nan_to_num(table.numbers([column])))[:1]:
                raise table.error(row, f"{header[column]} is not 0: {UNSUPPORTED}")
        elif _PRESENT_NAME.fullmatch(name):
            marks.append(~(table.numbers([column])[:, 0] > 0))
        elif _ABSENT_NAME.fullmatch(name):
            values = table.numbers([column])[:, 0]
            for row in np.flatnonzero((values != 0) & (values != 1))[:1]:
                raise table.error(row, f"the absent flag is {values[row]:g}, not 0 or 1")
            marks.append(values > 0)
    return np.logical_or.reduce(marks) if marks else None


def _column_name(cell: str) -> str:
    """`BBox_Width (px)` becomes `width`."""
    name = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.lower())
    return re.sub(r"^(bbox|box|bb|gt|pred)(?=.)|(?<=.)(px|pixels)$", "", name)


def _roles(names: list[str], spellings: dict[str, str], axis: str) -> dict[str, int]:
    """The column of each quantity that the header names on one axis."""
    if f"{axis}0" in names and f"{axis}1" in names:
        return {"start": names.index(f"{axis}0"), "end": names.index(f"{axis}1")}
    found = {role: [at for at, name in enumerate(names) if name in known.split()] for role, known in spellings.items()}
    return {role: columns[0] for role, columns in found.items() if len(columns) == 1}


def _start_and_size(table: Table, roles: dict[str, int]) -> tuple[Boxes, Boxes]:
    values = dict(zip(roles, table.numbers(list(roles.values())).T, strict=True))
    with np.errstate(invalid="ignore", over="ignore"):
        if "size" in values:
            size = values["size"]
        elif "start" in values and "end" in values:
            size = values["end"] - values["start"]
        else:
            raise InputError(f"{table.path}: the header names neither a box's size nor both of its corners")
        if "start" in values:
            return values["start"], size
        return (values["centre"] - size / 2 if "centre" in values else values["end"] - size), size


def _check_frames(table: Table, column: int) -> None:
    if table.kinds[column] == NUMBER:
        frames = table.numbers([column])[:, 0]
        for row in np.flatnonzero(frames[1:] != frames[:-1] + 1)[:1]:
            advice = f"several boxes in a frame are many objects, {MANY_OBJECTS}"
            advice = advice if frames[row + 1] == frames[row] else "give each frame, in order"
            raise table.error(row + 1, f"frame {frames[row + 1]:g} follows {frames[row]:g}; {advice}")
