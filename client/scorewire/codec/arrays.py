"""The array messages. A declared shape is checked against the bytes before an array is made of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import CodecError, bits, enums, loans
from scorewire.v1 import arrays_pb2 as pb

_BOX_TYPES = {
    pb.BOX_ENCODING_FLOAT64: "<f8",
    pb.BOX_ENCODING_FLOAT32: "<f4",
    pb.BOX_ENCODING_INT16: "<i2",
    pb.BOX_ENCODING_INT32: "<i4",
}
_BOX_ENCODINGS = {np.dtype(dtype): encoding for encoding, dtype in _BOX_TYPES.items()}
_CODE_TYPES = {pb.CODE_ENCODING_INT8: "i1", pb.CODE_ENCODING_FLOAT32: "<f4"}
_PACKED_CODES = (pb.CODE_ENCODING_PACKED_MSB_FIRST, pb.CODE_ENCODING_PACKED_LSB_FIRST)
_WORTH_NARROWING = 256  # rows
_LENT_TIMES = 4  # a part can hold more of what is not copied, but not all, since its progress should show


def write_codes(message: pb.Codes, packed: bits.Packed, length: int) -> None:
    message.rows, message.bits = len(packed), length
    message.encoding, message.data = pb.CODE_ENCODING_PACKED_MSB_FIRST, packed.tobytes()


def read_codes(name: str, message: pb.Codes, packer: bits.CodePacker, first_row: int) -> bits.Packed:
    if not message.bits:
        raise CodecError(f"{name} must declare its bits")
    if message.encoding in _PACKED_CODES:
        packed = _read(name, message, bits.row_bytes(message.bits), "u1", None)
        lowest_first = message.encoding == pb.CODE_ENCODING_PACKED_LSB_FIRST
        return bits.checked_packed(name, packed, message.bits, lowest_first, first_row)
    return packer.pack(_read(name, message, message.bits, _CODE_TYPES.get(message.encoding), "f8"))


def write_labels(message: pb.Labels, labels: NDArray[Any], classes: int) -> None:
    """Packed multi-hot rows or, where `classes` is 0, int32 class ids."""
    message.rows, message.classes = len(labels), classes
    message.encoding = pb.LABEL_ENCODING_MULTI_HOT_PACKED if classes else pb.LABEL_ENCODING_CLASS_INT32
    message.data = labels.astype("u1" if classes else "<i4", copy=False).tobytes()


def read_labels(name: str, message: pb.Labels, first_row: int) -> NDArray[Any]:
    """Packed multi-hot rows, or a vector of class ids."""
    if message.encoding and (message.encoding == pb.LABEL_ENCODING_CLASS_INT32) == bool(message.classes):
        raise CodecError(f"{name} must declare its classes if it is multi-hot, and not if it holds class ids")
    if not message.classes:
        return _read(name, message, 1, "<i4" if message.encoding else None, "i4")[:, 0]
    if message.encoding == pb.LABEL_ENCODING_MULTI_HOT_PACKED:
        packed = _read(name, message, bits.row_bytes(message.classes), "u1", None)
        return bits.checked_packed(name, packed, message.classes, False, first_row)
    data_type = "u1" if message.encoding == pb.LABEL_ENCODING_MULTI_HOT_UINT8 else None
    return bits.pack_multi_hot(name, _read(name, message, message.classes, data_type, "i4"), first_row)


def write_ids(message: pb.Ids, ids: NDArray[np.int64]) -> None:
    message.rows, message.data = len(ids), ids.astype("<i8", copy=False).tobytes()


def read_ids(name: str, message: pb.Ids) -> NDArray[np.int64]:
    return _read(name, message, 1, "<i8", "i8")[:, 0]


def narrowed(boxes: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers, which most truth and many trackers have, in a quarter of the bytes."""
    if len(boxes) >= _WORTH_NARROWING and float(boxes[-1, 0]).is_integer():
        with np.errstate(invalid="ignore"):
            narrow = boxes.astype("<i2")
        if (narrow == boxes).all():
            return narrow
    return boxes


def write_boxes(message: pb.Boxes, boxes: NDArray[Any], box_format: Any, lender: loans.Lender | None = None) -> int:
    """Returns the number of bytes that they count for in a part."""
    if boxes.dtype not in _BOX_ENCODINGS:
        boxes = boxes.astype("<f8")
    message.rows, message.format = len(boxes), box_format
    if lender and boxes.flags.aligned:
        message.loan = lender.lend(boxes)
        return boxes.nbytes // _LENT_TIMES
    message.encoding, message.data = _BOX_ENCODINGS[boxes.dtype], boxes.tobytes()
    return boxes.nbytes


def read_boxes(name: str, message: pb.Boxes) -> NDArray[Any]:
    """Frames x 4 as x, y, w, h, in any type that converts to float64 exactly."""
    loan = message.loan
    boxes = loans.borrow(name, loan) if loan else _read(name, message, 4, _BOX_TYPES.get(message.encoding), "f8")
    if message.format not in (pb.BOX_FORMAT_UNSPECIFIED, pb.BOX_FORMAT_XYWH):
        box_format = enums.name_of(pb.BoxFormat, message.format)
        with np.errstate(all="ignore"):
            boxes = boxes.astype(np.float64)
            if box_format == "xyxy":
                boxes[:, 2:] -= boxes[:, :2]
            else:
                boxes[:, :2] -= boxes[:, 2:] / 2
    return boxes


def read_seconds(name: str, data: bytes) -> NDArray[np.float64]:
    if len(data) % 8:
        raise CodecError(f"{name} has {len(data)} bytes, which is not a whole number of 64-bit floats")
    return np.frombuffer(data, "<f8")


def _read(name: str, message: Any, width: int, data_type: str | None, value_type: str | None) -> NDArray[Any]:
    """Rows x width, from `data` or `values`. A type is None where the message's encoding does not allow that field."""
    data, values, size = message.data, message.values, message.rows * width
    if data and values:
        raise CodecError(f"{name} has both data and values")
    if data:
        if data_type is None:
            raise CodecError(f"{name} has data but no known encoding")
        wanted = size * np.dtype(data_type).itemsize
        if len(data) != wanted:
            raise CodecError(f"{name} has {len(data)} bytes, but its {message.rows} rows need {wanted}")
        return np.frombuffer(data, data_type).reshape(-1, width)
    if value_type is None and values:
        raise CodecError(f"{name} has a packed encoding, which is for data and not for values")
    if len(values) != size:
        raise CodecError(f"{name} has {len(values)} values, but its {message.rows} rows need {size}")
    return np.array(values, value_type or data_type).reshape(message.rows, width)
