from scorewire.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MotOptions(_message.Message):
    __slots__ = ("protocol", "dataset", "record", "notes", "tags", "request_id")
    class TagsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    protocol: str
    dataset: str
    record: _common_pb2.Record
    notes: _containers.RepeatedScalarFieldContainer[str]
    tags: _containers.ScalarMap[str, str]
    request_id: str
    def __init__(self, protocol: _Optional[str] = ..., dataset: _Optional[str] = ..., record: _Optional[_Union[_common_pb2.Record, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ..., tags: _Optional[_Mapping[str, str]] = ..., request_id: _Optional[str] = ...) -> None: ...

class MotFrames(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class MotCommit(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class MotResult(_message.Message):
    __slots__ = ("notes", "identity", "summaries", "tags", "warnings")
    class TagsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NOTES_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    SUMMARIES_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    notes: _containers.RepeatedScalarFieldContainer[str]
    identity: _common_pb2.Identity
    summaries: _containers.RepeatedCompositeFieldContainer[_common_pb2.Summary]
    tags: _containers.ScalarMap[str, str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, notes: _Optional[_Iterable[str]] = ..., identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., summaries: _Optional[_Iterable[_Union[_common_pb2.Summary, _Mapping]]] = ..., tags: _Optional[_Mapping[str, str]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...
