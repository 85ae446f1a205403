from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CodeEncoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CODE_ENCODING_UNSPECIFIED: _ClassVar[CodeEncoding]
    CODE_ENCODING_PACKED_MSB_FIRST: _ClassVar[CodeEncoding]
    CODE_ENCODING_PACKED_LSB_FIRST: _ClassVar[CodeEncoding]
    CODE_ENCODING_INT8: _ClassVar[CodeEncoding]
    CODE_ENCODING_FLOAT32: _ClassVar[CodeEncoding]

class LabelEncoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LABEL_ENCODING_UNSPECIFIED: _ClassVar[LabelEncoding]
    LABEL_ENCODING_MULTI_HOT_PACKED: _ClassVar[LabelEncoding]
    LABEL_ENCODING_MULTI_HOT_UINT8: _ClassVar[LabelEncoding]
    LABEL_ENCODING_CLASS_INT32: _ClassVar[LabelEncoding]

class BoxEncoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    BOX_ENCODING_UNSPECIFIED: _ClassVar[BoxEncoding]
    BOX_ENCODING_FLOAT64: _ClassVar[BoxEncoding]
    BOX_ENCODING_FLOAT32: _ClassVar[BoxEncoding]
    BOX_ENCODING_INT16: _ClassVar[BoxEncoding]
    BOX_ENCODING_INT32: _ClassVar[BoxEncoding]

class BoxFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    BOX_FORMAT_UNSPECIFIED: _ClassVar[BoxFormat]
    BOX_FORMAT_XYWH: _ClassVar[BoxFormat]
    BOX_FORMAT_XYXY: _ClassVar[BoxFormat]
    BOX_FORMAT_CXCYWH: _ClassVar[BoxFormat]
CODE_ENCODING_UNSPECIFIED: CodeEncoding
CODE_ENCODING_PACKED_MSB_FIRST: CodeEncoding
CODE_ENCODING_PACKED_LSB_FIRST: CodeEncoding
CODE_ENCODING_INT8: CodeEncoding
CODE_ENCODING_FLOAT32: CodeEncoding
LABEL_ENCODING_UNSPECIFIED: LabelEncoding
LABEL_ENCODING_MULTI_HOT_PACKED: LabelEncoding
LABEL_ENCODING_MULTI_HOT_UINT8: LabelEncoding
LABEL_ENCODING_CLASS_INT32: LabelEncoding
BOX_ENCODING_UNSPECIFIED: BoxEncoding
BOX_ENCODING_FLOAT64: BoxEncoding
BOX_ENCODING_FLOAT32: BoxEncoding
BOX_ENCODING_INT16: BoxEncoding
BOX_ENCODING_INT32: BoxEncoding
BOX_FORMAT_UNSPECIFIED: BoxFormat
BOX_FORMAT_XYWH: BoxFormat
BOX_FORMAT_XYXY: BoxFormat
BOX_FORMAT_CXCYWH: BoxFormat

class Codes(_message.Message):
    __slots__ = ("rows", "bits", "encoding", "data", "values", "threshold")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    BITS_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    rows: int
    bits: int
    encoding: CodeEncoding
    data: bytes
    values: _containers.RepeatedScalarFieldContainer[float]
    threshold: float
    def __init__(self, rows: _Optional[int] = ..., bits: _Optional[int] = ..., encoding: _Optional[_Union[CodeEncoding, str]] = ..., data: _Optional[bytes] = ..., values: _Optional[_Iterable[float]] = ..., threshold: _Optional[float] = ...) -> None: ...

class Labels(_message.Message):
    __slots__ = ("rows", "classes", "encoding", "data", "values")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    rows: int
    classes: int
    encoding: LabelEncoding
    data: bytes
    values: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, rows: _Optional[int] = ..., classes: _Optional[int] = ..., encoding: _Optional[_Union[LabelEncoding, str]] = ..., data: _Optional[bytes] = ..., values: _Optional[_Iterable[int]] = ...) -> None: ...

class Ids(_message.Message):
    __slots__ = ("rows", "data", "values")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    rows: int
    data: bytes
    values: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, rows: _Optional[int] = ..., data: _Optional[bytes] = ..., values: _Optional[_Iterable[int]] = ...) -> None: ...

class Boxes(_message.Message):
    __slots__ = ("rows", "format", "encoding", "data", "values", "loan")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    LOAN_FIELD_NUMBER: _ClassVar[int]
    rows: int
    format: BoxFormat
    encoding: BoxEncoding
    data: bytes
    values: _containers.RepeatedScalarFieldContainer[float]
    loan: str
    def __init__(self, rows: _Optional[int] = ..., format: _Optional[_Union[BoxFormat, str]] = ..., encoding: _Optional[_Union[BoxEncoding, str]] = ..., data: _Optional[bytes] = ..., values: _Optional[_Iterable[float]] = ..., loan: _Optional[str] = ...) -> None: ...
