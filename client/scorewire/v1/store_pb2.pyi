from scorewire.v1 import common_pb2 as _common_pb2
from scorewire.v1 import mot_pb2 as _mot_pb2
from scorewire.v1 import retrieval_pb2 as _retrieval_pb2
from scorewire.v1 import tracking_pb2 as _tracking_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Sealing(_message.Message):
    __slots__ = ("submissions_per_day", "closes")
    SUBMISSIONS_PER_DAY_FIELD_NUMBER: _ClassVar[int]
    CLOSES_FIELD_NUMBER: _ClassVar[int]
    submissions_per_day: int
    closes: str
    def __init__(self, submissions_per_day: _Optional[int] = ..., closes: _Optional[str] = ...) -> None: ...

class Dataset(_message.Message):
    __slots__ = ("name", "kind", "digest", "author", "time", "queries", "gallery", "bits", "protocol", "sequences", "frames", "sealing", "contents", "retrieval")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    BITS_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    SEALING_FIELD_NUMBER: _ClassVar[int]
    CONTENTS_FIELD_NUMBER: _ClassVar[int]
    RETRIEVAL_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: str
    digest: str
    author: str
    time: str
    queries: int
    gallery: int
    bits: int
    protocol: str
    sequences: _containers.RepeatedScalarFieldContainer[str]
    frames: int
    sealing: Sealing
    contents: str
    retrieval: _retrieval_pb2.RetrievalContents
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[str] = ..., digest: _Optional[str] = ..., author: _Optional[str] = ..., time: _Optional[str] = ..., queries: _Optional[int] = ..., gallery: _Optional[int] = ..., bits: _Optional[int] = ..., protocol: _Optional[str] = ..., sequences: _Optional[_Iterable[str]] = ..., frames: _Optional[int] = ..., sealing: _Optional[_Union[Sealing, _Mapping]] = ..., contents: _Optional[str] = ..., retrieval: _Optional[_Union[_retrieval_pb2.RetrievalContents, _Mapping]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("step", "time", "figure", "score", "definition", "coverage", "dataset", "dataset_digest", "summary", "superseded", "sealed")
    STEP_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    FIGURE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    DATASET_DIGEST_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_FIELD_NUMBER: _ClassVar[int]
    SEALED_FIELD_NUMBER: _ClassVar[int]
    step: int
    time: str
    figure: str
    score: float
    definition: str
    coverage: str
    dataset: str
    dataset_digest: str
    summary: _common_pb2.Summary
    superseded: bool
    sealed: bool
    def __init__(self, step: _Optional[int] = ..., time: _Optional[str] = ..., figure: _Optional[str] = ..., score: _Optional[float] = ..., definition: _Optional[str] = ..., coverage: _Optional[str] = ..., dataset: _Optional[str] = ..., dataset_digest: _Optional[str] = ..., summary: _Optional[_Union[_common_pb2.Summary, _Mapping]] = ..., superseded: _Optional[bool] = ..., sealed: _Optional[bool] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("author", "name", "steps", "step_count", "trend")
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    STEP_COUNT_FIELD_NUMBER: _ClassVar[int]
    TREND_FIELD_NUMBER: _ClassVar[int]
    author: str
    name: str
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    step_count: int
    trend: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, author: _Optional[str] = ..., name: _Optional[str] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., step_count: _Optional[int] = ..., trend: _Optional[_Iterable[float]] = ...) -> None: ...

class DatasetHeader(_message.Message):
    __slots__ = ("name", "protocol", "negative_labels", "request_id", "kind", "sealing", "retrieval")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    NEGATIVE_LABELS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SEALING_FIELD_NUMBER: _ClassVar[int]
    RETRIEVAL_FIELD_NUMBER: _ClassVar[int]
    name: str
    protocol: str
    negative_labels: _retrieval_pb2.NegativeLabels
    request_id: str
    kind: str
    sealing: Sealing
    retrieval: _retrieval_pb2.RetrievalOptions
    def __init__(self, name: _Optional[str] = ..., protocol: _Optional[str] = ..., negative_labels: _Optional[_Union[_retrieval_pb2.NegativeLabels, str]] = ..., request_id: _Optional[str] = ..., kind: _Optional[str] = ..., sealing: _Optional[_Union[Sealing, _Mapping]] = ..., retrieval: _Optional[_Union[_retrieval_pb2.RetrievalOptions, _Mapping]] = ...) -> None: ...

class AddDatasetRequest(_message.Message):
    __slots__ = ("header", "arrays", "frames", "retrieval_commit", "tracking_commit", "mot_frames", "mot_commit")
    HEADER_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    RETRIEVAL_COMMIT_FIELD_NUMBER: _ClassVar[int]
    TRACKING_COMMIT_FIELD_NUMBER: _ClassVar[int]
    MOT_FRAMES_FIELD_NUMBER: _ClassVar[int]
    MOT_COMMIT_FIELD_NUMBER: _ClassVar[int]
    header: DatasetHeader
    arrays: _retrieval_pb2.RetrievalArrays
    frames: _tracking_pb2.Frames
    retrieval_commit: _retrieval_pb2.RetrievalCommit
    tracking_commit: _tracking_pb2.TrackingCommit
    mot_frames: _mot_pb2.MotFrames
    mot_commit: _mot_pb2.MotCommit
    def __init__(self, header: _Optional[_Union[DatasetHeader, _Mapping]] = ..., arrays: _Optional[_Union[_retrieval_pb2.RetrievalArrays, _Mapping]] = ..., frames: _Optional[_Union[_tracking_pb2.Frames, _Mapping]] = ..., retrieval_commit: _Optional[_Union[_retrieval_pb2.RetrievalCommit, _Mapping]] = ..., tracking_commit: _Optional[_Union[_tracking_pb2.TrackingCommit, _Mapping]] = ..., mot_frames: _Optional[_Union[_mot_pb2.MotFrames, _Mapping]] = ..., mot_commit: _Optional[_Union[_mot_pb2.MotCommit, _Mapping]] = ...) -> None: ...

class AddDatasetResponse(_message.Message):
    __slots__ = ("dataset",)
    DATASET_FIELD_NUMBER: _ClassVar[int]
    dataset: Dataset
    def __init__(self, dataset: _Optional[_Union[Dataset, _Mapping]] = ...) -> None: ...

class GetDatasetRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class GetDatasetResponse(_message.Message):
    __slots__ = ("dataset",)
    DATASET_FIELD_NUMBER: _ClassVar[int]
    dataset: Dataset
    def __init__(self, dataset: _Optional[_Union[Dataset, _Mapping]] = ...) -> None: ...

class ListDatasetsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListDatasetsResponse(_message.Message):
    __slots__ = ("datasets",)
    DATASETS_FIELD_NUMBER: _ClassVar[int]
    datasets: _containers.RepeatedCompositeFieldContainer[Dataset]
    def __init__(self, datasets: _Optional[_Iterable[_Union[Dataset, _Mapping]]] = ...) -> None: ...

class RemoveDatasetRequest(_message.Message):
    __slots__ = ("name", "request_id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    request_id: str
    def __init__(self, name: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class RemoveDatasetResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListRunsRequest(_message.Message):
    __slots__ = ("dataset",)
    DATASET_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    def __init__(self, dataset: _Optional[str] = ...) -> None: ...

class ListRunsResponse(_message.Message):
    __slots__ = ("runs",)
    RUNS_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    def __init__(self, runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ...) -> None: ...

class GetRunRequest(_message.Message):
    __slots__ = ("run", "step", "dataset")
    RUN_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    run: str
    step: int
    dataset: str
    def __init__(self, run: _Optional[str] = ..., step: _Optional[int] = ..., dataset: _Optional[str] = ...) -> None: ...

class GetRunResponse(_message.Message):
    __slots__ = ("run", "step", "retrieval", "tracking", "mot")
    RUN_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    RETRIEVAL_FIELD_NUMBER: _ClassVar[int]
    TRACKING_FIELD_NUMBER: _ClassVar[int]
    MOT_FIELD_NUMBER: _ClassVar[int]
    run: Run
    step: Step
    retrieval: _retrieval_pb2.RetrievalResult
    tracking: _tracking_pb2.TrackingResult
    mot: _mot_pb2.MotResult
    def __init__(self, run: _Optional[_Union[Run, _Mapping]] = ..., step: _Optional[_Union[Step, _Mapping]] = ..., retrieval: _Optional[_Union[_retrieval_pb2.RetrievalResult, _Mapping]] = ..., tracking: _Optional[_Union[_tracking_pb2.TrackingResult, _Mapping]] = ..., mot: _Optional[_Union[_mot_pb2.MotResult, _Mapping]] = ...) -> None: ...

class RemoveRunRequest(_message.Message):
    __slots__ = ("run", "request_id")
    RUN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    run: str
    request_id: str
    def __init__(self, run: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class RemoveRunResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetLeaderboardRequest(_message.Message):
    __slots__ = ("dataset", "best")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    best: bool
    def __init__(self, dataset: _Optional[str] = ..., best: _Optional[bool] = ...) -> None: ...

class Ranking(_message.Message):
    __slots__ = ("definition", "coverage", "runs", "identity")
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    definition: str
    coverage: str
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    identity: _common_pb2.Identity
    def __init__(self, definition: _Optional[str] = ..., coverage: _Optional[str] = ..., runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ..., identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ...) -> None: ...

class GetLeaderboardResponse(_message.Message):
    __slots__ = ("rankings",)
    RANKINGS_FIELD_NUMBER: _ClassVar[int]
    rankings: _containers.RepeatedCompositeFieldContainer[Ranking]
    def __init__(self, rankings: _Optional[_Iterable[_Union[Ranking, _Mapping]]] = ...) -> None: ...
