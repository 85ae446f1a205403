from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MatrixEncoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MATRIX_ENCODING_UNSPECIFIED: _ClassVar[MatrixEncoding]
    MATRIX_ENCODING_FLOAT32: _ClassVar[MatrixEncoding]
    MATRIX_ENCODING_FLOAT64: _ClassVar[MatrixEncoding]
    MATRIX_ENCODING_FLOAT16: _ClassVar[MatrixEncoding]
    MATRIX_ENCODING_BFLOAT16: _ClassVar[MatrixEncoding]
MATRIX_ENCODING_UNSPECIFIED: MatrixEncoding
MATRIX_ENCODING_FLOAT32: MatrixEncoding
MATRIX_ENCODING_FLOAT64: MatrixEncoding
MATRIX_ENCODING_FLOAT16: MatrixEncoding
MATRIX_ENCODING_BFLOAT16: MatrixEncoding

class Matrix(_message.Message):
    __slots__ = ("rows", "columns", "encoding", "data", "values", "loan")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    LOAN_FIELD_NUMBER: _ClassVar[int]
    rows: int
    columns: int
    encoding: MatrixEncoding
    data: bytes
    values: _containers.RepeatedScalarFieldContainer[float]
    loan: str
    def __init__(self, rows: _Optional[int] = ..., columns: _Optional[int] = ..., encoding: _Optional[_Union[MatrixEncoding, str]] = ..., data: _Optional[bytes] = ..., values: _Optional[_Iterable[float]] = ..., loan: _Optional[str] = ...) -> None: ...

class Texts(_message.Message):
    __slots__ = ("rows", "data", "values")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    rows: int
    data: bytes
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, rows: _Optional[int] = ..., data: _Optional[bytes] = ..., values: _Optional[_Iterable[str]] = ...) -> None: ...

class Lists(_message.Message):
    __slots__ = ("lengths", "values")
    LENGTHS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    lengths: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, lengths: _Optional[_Iterable[int]] = ..., values: _Optional[_Iterable[int]] = ...) -> None: ...

class Qrels(_message.Message):
    __slots__ = ("queries", "items", "grades")
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    GRADES_FIELD_NUMBER: _ClassVar[int]
    queries: Texts
    items: Texts
    grades: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, queries: _Optional[_Union[Texts, _Mapping]] = ..., items: _Optional[_Union[Texts, _Mapping]] = ..., grades: _Optional[_Iterable[int]] = ...) -> None: ...

class RankedLists(_message.Message):
    __slots__ = ("lengths", "items", "scores")
    LENGTHS_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    lengths: _containers.RepeatedScalarFieldContainer[int]
    items: Texts
    scores: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, lengths: _Optional[_Iterable[int]] = ..., items: _Optional[_Union[Texts, _Mapping]] = ..., scores: _Optional[_Iterable[float]] = ...) -> None: ...
