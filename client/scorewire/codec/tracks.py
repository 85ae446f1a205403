"""Boxes with ids as columns: their message, and the faults that the client and the server both refuse."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import CodecError, arrays
from scorewire.v1 import arrays_pb2, mot_pb2

Columns = dict[str, NDArray[Any]]
"""Arrays by their names in MotRows. `boxes` is rows x 4, and the others are whole numbers."""

WHOLE_COLUMNS = ("frames", "ids", "flags", "confidences", "classes", "kitti_types", "truncation", "occlusion")
LAST_FRAME = 2**31 - 1
_KITTI_REGION = 9
DETECTIONS = "every id is -1, so these are detections and not tracks: link them with a tracker first"


def smallest(column: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers in the smallest signed type that holds them."""
    low, high = (int(column.min()), int(column.max())) if len(column) else (0, 0)
    return column.astype(np.min_scalar_type(min(low, -high - 1)).newbyteorder("<"), copy=False)


def write(message: mot_pb2.MotRows, columns: Columns, box_format: Any) -> int:
    """Returns the number of bytes."""
    size = arrays.write_boxes(message.boxes, columns["boxes"], box_format)
    for name in columns.keys() - {"boxes"}:
        data = getattr(message, name).data = smallest(columns[name]).tobytes()
        size += len(data)
    return size


def read(name: str, message: mot_pb2.MotRows, as_corners: bool) -> Columns:
    """The boxes become x, y, w, h, or else their corners. Corners that came as such keep their last bits."""
    if as_corners and message.boxes.format == arrays_pb2.BOX_FORMAT_XYXY:
        unconverted = arrays_pb2.Boxes()
        unconverted.CopyFrom(message.boxes)
        unconverted.ClearField("format")
        boxes = arrays.read_boxes(name, unconverted)
    else:
        boxes = arrays.read_boxes(name, message.boxes)
        if as_corners:
            boxes = boxes.astype(np.float64)
            with np.errstate(all="ignore"):
                boxes[:, 2:] += boxes[:, :2]
    columns = {"boxes": boxes}
    for column in WHOLE_COLUMNS:
        if column in ("frames", "ids") or (len(boxes) and message.HasField(column)):
            columns[column] = _read_column(f"{column} of {name}", getattr(message, column), len(boxes))
    return columns


def _read_column(name: str, message: mot_pb2.MotColumn, rows: int) -> NDArray[Any]:
    data, values = message.data, message.values
    if data and values:
        raise CodecError(f"the {name} have both data and values")
    if not data:
        if len(values) != rows:
            raise CodecError(f"the {name} have {len(values)} values, but there are {rows} boxes")
        return smallest(np.array(values, np.int64))
    if len(data) not in (rows, 2 * rows, 4 * rows, 8 * rows):
        raise CodecError(f"the {name} have {len(data)} bytes, which is not 1, 2, 4 or 8 for each of {rows} boxes")
    return np.frombuffer(data, f"<i{len(data) // rows}")


def joined(parts: list[Columns]) -> Columns:
    """One or more parts as one. Those that have boxes must have the same columns."""
    parts = [part for part in parts if len(part["boxes"])] or parts[:1]
    return parts[0] if len(parts) == 1 else {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def taken(columns: Columns, rows: NDArray[Any]) -> Columns:
    return {name: column.take(rows, axis=0) for name, column in columns.items()}


def by_frame(columns: Columns) -> Columns:
    """The rows in the order of their frames. Those of one frame keep their order, on which ties depend."""
    frames = columns["frames"]
    if (frames[1:] >= frames[:-1]).all():
        return columns
    return taken(columns, np.argsort(smallest(frames), kind="stable"))  # 16-bit numbers sort several times faster


def frame_fault(frame: int, first_frame: int, length: int | None) -> str | None:
    last = LAST_FRAME if length is None else min(first_frame + length - 1, LAST_FRAME)
    if frame < first_frame:
        return f"frame {frame} is out of range, since frames count from {first_frame}"
    return f"frame {frame} is out of range, since the sequence ends at frame {last}" if frame > last else None


def find_fault(columns: Columns, first_frame: int, length: int | None) -> tuple[int, str] | None:
    """A row that cannot be scored, and what is wrong with it."""
    frames, boxes = columns["frames"], columns["boxes"]
    if not len(frames):
        return None
    for row in (int(frames.argmin()), int(frames.argmax())):
        if fault := frame_fault(int(frames[row]), first_frame, length):
            return row, fault
    if boxes.dtype.kind == "f" and not np.isfinite(boxes).all():
        row = int(np.isfinite(boxes).all(axis=1).argmin())
        return row, f"a box in frame {frames[row]} has a number that is not finite"
    repeat = _repeated_id(columns)
    if repeat is None:
        return None
    if are_detections(columns):
        return repeat, DETECTIONS
    return repeat, f"the id {columns['ids'][repeat]} occurs twice in frame {frames[repeat]}"


def are_detections(columns: Columns) -> bool:
    """Whether several boxes all have the id -1. KITTI's regions have it too, and are no detections."""
    ids = columns["ids"]
    return len(ids) > 1 and bool((ids == -1).all() and np.any(columns.get("kitti_types", 0) != _KITTI_REGION))


def _repeated_id(columns: Columns) -> int | None:
    ids, groups = columns["ids"].astype(np.int64), columns["frames"].astype(np.int64)
    rows = None
    if "kitti_types" in columns:  # each type has ids of its own, and a negative id marks a row that is no track
        rows = np.flatnonzero(ids >= 0)
        ids, groups = ids[rows], (groups * 16 + columns["kitti_types"].clip(0, 15))[rows]
    if len(ids) < 2:
        return None
    # Equal pairs have equal keys. Unequal ones can too, if ids are huge, which the exact search below tells apart.
    keys = np.sort((ids << 32) + groups)
    if (keys[1:] != keys[:-1]).all():
        return None
    order = np.lexsort((ids, groups))
    repeats = order[1:][(np.diff(ids[order]) == 0) & (np.diff(groups[order]) == 0)]
    if not len(repeats):
        return None
    return int(repeats.min() if rows is None else rows[repeats.min()])
