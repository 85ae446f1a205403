from scorewire.v1 import common_pb2 as _common_pb2
from scorewire.v1 import mot_pb2 as _mot_pb2
from scorewire.v1 import plots_pb2 as _plots_pb2
from scorewire.v1 import retrieval_pb2 as _retrieval_pb2
from scorewire.v1 import tracking_pb2 as _tracking_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class KindInfo(_message.Message):
    __slots__ = ("name", "protocols")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROTOCOLS_FIELD_NUMBER: _ClassVar[int]
    name: str
    protocols: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., protocols: _Optional[_Iterable[str]] = ...) -> None: ...

class GetInfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetInfoResponse(_message.Message):
    __slots__ = ("version", "limits", "protocols", "has_store", "threads", "caller", "kinds")
    class LimitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    PROTOCOLS_FIELD_NUMBER: _ClassVar[int]
    HAS_STORE_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    CALLER_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    version: str
    limits: _containers.ScalarMap[str, int]
    protocols: _containers.RepeatedScalarFieldContainer[str]
    has_store: bool
    threads: int
    caller: str
    kinds: _containers.RepeatedCompositeFieldContainer[KindInfo]
    def __init__(self, version: _Optional[str] = ..., limits: _Optional[_Mapping[str, int]] = ..., protocols: _Optional[_Iterable[str]] = ..., has_store: _Optional[bool] = ..., threads: _Optional[int] = ..., caller: _Optional[str] = ..., kinds: _Optional[_Iterable[_Union[KindInfo, _Mapping]]] = ...) -> None: ...

class EvaluateRetrievalRequest(_message.Message):
    __slots__ = ("options", "arrays")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    options: _retrieval_pb2.RetrievalOptions
    arrays: _retrieval_pb2.RetrievalArrays
    def __init__(self, options: _Optional[_Union[_retrieval_pb2.RetrievalOptions, _Mapping]] = ..., arrays: _Optional[_Union[_retrieval_pb2.RetrievalArrays, _Mapping]] = ...) -> None: ...

class EvaluateRetrievalResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: _retrieval_pb2.RetrievalResult
    def __init__(self, result: _Optional[_Union[_retrieval_pb2.RetrievalResult, _Mapping]] = ...) -> None: ...

class StreamRetrievalRequest(_message.Message):
    __slots__ = ("options", "arrays", "commit")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    options: _retrieval_pb2.RetrievalOptions
    arrays: _retrieval_pb2.RetrievalArrays
    commit: _retrieval_pb2.RetrievalCommit
    def __init__(self, options: _Optional[_Union[_retrieval_pb2.RetrievalOptions, _Mapping]] = ..., arrays: _Optional[_Union[_retrieval_pb2.RetrievalArrays, _Mapping]] = ..., commit: _Optional[_Union[_retrieval_pb2.RetrievalCommit, _Mapping]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("done", "total")
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    done: int
    total: int
    def __init__(self, done: _Optional[int] = ..., total: _Optional[int] = ...) -> None: ...

class StreamRetrievalResponse(_message.Message):
    __slots__ = ("progress", "result", "chunk")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    result: _retrieval_pb2.RetrievalResult
    chunk: _common_pb2.Chunk
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., result: _Optional[_Union[_retrieval_pb2.RetrievalResult, _Mapping]] = ..., chunk: _Optional[_Union[_common_pb2.Chunk, _Mapping]] = ...) -> None: ...

class EvaluateTrackingRequest(_message.Message):
    __slots__ = ("options", "frames")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    options: _tracking_pb2.TrackingOptions
    frames: _tracking_pb2.Frames
    def __init__(self, options: _Optional[_Union[_tracking_pb2.TrackingOptions, _Mapping]] = ..., frames: _Optional[_Union[_tracking_pb2.Frames, _Mapping]] = ...) -> None: ...

class EvaluateTrackingResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: _tracking_pb2.TrackingResult
    def __init__(self, result: _Optional[_Union[_tracking_pb2.TrackingResult, _Mapping]] = ...) -> None: ...

class RunningScoresRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class StreamTrackingRequest(_message.Message):
    __slots__ = ("options", "frames", "running", "commit")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    options: _tracking_pb2.TrackingOptions
    frames: _tracking_pb2.Frames
    running: RunningScoresRequest
    commit: _tracking_pb2.TrackingCommit
    def __init__(self, options: _Optional[_Union[_tracking_pb2.TrackingOptions, _Mapping]] = ..., frames: _Optional[_Union[_tracking_pb2.Frames, _Mapping]] = ..., running: _Optional[_Union[RunningScoresRequest, _Mapping]] = ..., commit: _Optional[_Union[_tracking_pb2.TrackingCommit, _Mapping]] = ...) -> None: ...

class StreamTrackingResponse(_message.Message):
    __slots__ = ("running", "result", "chunk")
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    running: _tracking_pb2.TrackingResult
    result: _tracking_pb2.TrackingResult
    chunk: _common_pb2.Chunk
    def __init__(self, running: _Optional[_Union[_tracking_pb2.TrackingResult, _Mapping]] = ..., result: _Optional[_Union[_tracking_pb2.TrackingResult, _Mapping]] = ..., chunk: _Optional[_Union[_common_pb2.Chunk, _Mapping]] = ...) -> None: ...

class EvaluateMotRequest(_message.Message):
    __slots__ = ("options", "frames")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    options: _mot_pb2.MotOptions
    frames: _mot_pb2.MotFrames
    def __init__(self, options: _Optional[_Union[_mot_pb2.MotOptions, _Mapping]] = ..., frames: _Optional[_Union[_mot_pb2.MotFrames, _Mapping]] = ...) -> None: ...

class EvaluateMotResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: _mot_pb2.MotResult
    def __init__(self, result: _Optional[_Union[_mot_pb2.MotResult, _Mapping]] = ...) -> None: ...

class StreamMotRequest(_message.Message):
    __slots__ = ("options", "frames", "running", "commit")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    options: _mot_pb2.MotOptions
    frames: _mot_pb2.MotFrames
    running: RunningScoresRequest
    commit: _mot_pb2.MotCommit
    def __init__(self, options: _Optional[_Union[_mot_pb2.MotOptions, _Mapping]] = ..., frames: _Optional[_Union[_mot_pb2.MotFrames, _Mapping]] = ..., running: _Optional[_Union[RunningScoresRequest, _Mapping]] = ..., commit: _Optional[_Union[_mot_pb2.MotCommit, _Mapping]] = ...) -> None: ...

class StreamMotResponse(_message.Message):
    __slots__ = ("running", "result", "chunk")
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    running: _mot_pb2.MotResult
    result: _mot_pb2.MotResult
    chunk: _common_pb2.Chunk
    def __init__(self, running: _Optional[_Union[_mot_pb2.MotResult, _Mapping]] = ..., result: _Optional[_Union[_mot_pb2.MotResult, _Mapping]] = ..., chunk: _Optional[_Union[_common_pb2.Chunk, _Mapping]] = ...) -> None: ...

class CompareRequest(_message.Message):
    __slots__ = ("retrieval", "tracking", "bootstrap", "mot")
    RETRIEVAL_FIELD_NUMBER: _ClassVar[int]
    TRACKING_FIELD_NUMBER: _ClassVar[int]
    BOOTSTRAP_FIELD_NUMBER: _ClassVar[int]
    MOT_FIELD_NUMBER: _ClassVar[int]
    retrieval: _containers.RepeatedCompositeFieldContainer[_retrieval_pb2.RetrievalResult]
    tracking: _containers.RepeatedCompositeFieldContainer[_tracking_pb2.TrackingResult]
    bootstrap: _common_pb2.Bootstrap
    mot: _containers.RepeatedCompositeFieldContainer[_mot_pb2.MotResult]
    def __init__(self, retrieval: _Optional[_Iterable[_Union[_retrieval_pb2.RetrievalResult, _Mapping]]] = ..., tracking: _Optional[_Iterable[_Union[_tracking_pb2.TrackingResult, _Mapping]]] = ..., bootstrap: _Optional[_Union[_common_pb2.Bootstrap, _Mapping]] = ..., mot: _Optional[_Iterable[_Union[_mot_pb2.MotResult, _Mapping]]] = ...) -> None: ...

class CompareResponse(_message.Message):
    __slots__ = ("comparison",)
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    comparison: _common_pb2.Comparison
    def __init__(self, comparison: _Optional[_Union[_common_pb2.Comparison, _Mapping]] = ...) -> None: ...

class CallInChunksRequest(_message.Message):
    __slots__ = ("method", "chunk")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    method: str
    chunk: _common_pb2.Chunk
    def __init__(self, method: _Optional[str] = ..., chunk: _Optional[_Union[_common_pb2.Chunk, _Mapping]] = ...) -> None: ...

class CallInChunksResponse(_message.Message):
    __slots__ = ("chunk",)
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    chunk: _common_pb2.Chunk
    def __init__(self, chunk: _Optional[_Union[_common_pb2.Chunk, _Mapping]] = ...) -> None: ...
