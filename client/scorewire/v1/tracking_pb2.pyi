from scorewire.v1 import arrays_pb2 as _arrays_pb2
from scorewire.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RunKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RUN_KIND_UNSPECIFIED: _ClassVar[RunKind]
    RUN_KIND_TRE: _ClassVar[RunKind]
    RUN_KIND_SRE: _ClassVar[RunKind]
RUN_KIND_UNSPECIFIED: RunKind
RUN_KIND_TRE: RunKind
RUN_KIND_SRE: RunKind

class TrackingOptions(_message.Message):
    __slots__ = ("protocol", "per_frame", "first_run", "allow_incomplete", "overlap_thresholds", "error_thresholds", "norm_error_thresholds", "bootstrap", "dataset", "sequences", "record", "notes", "compare", "tags", "request_id", "running_changes", "trust_formats")
    class TagsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    PER_FRAME_FIELD_NUMBER: _ClassVar[int]
    FIRST_RUN_FIELD_NUMBER: _ClassVar[int]
    ALLOW_INCOMPLETE_FIELD_NUMBER: _ClassVar[int]
    OVERLAP_THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    ERROR_THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    NORM_ERROR_THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    BOOTSTRAP_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    COMPARE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    RUNNING_CHANGES_FIELD_NUMBER: _ClassVar[int]
    TRUST_FORMATS_FIELD_NUMBER: _ClassVar[int]
    protocol: str
    per_frame: bool
    first_run: bool
    allow_incomplete: bool
    overlap_thresholds: _containers.RepeatedScalarFieldContainer[float]
    error_thresholds: _containers.RepeatedScalarFieldContainer[float]
    norm_error_thresholds: _containers.RepeatedScalarFieldContainer[float]
    bootstrap: _common_pb2.Bootstrap
    dataset: str
    sequences: _containers.RepeatedScalarFieldContainer[str]
    record: _common_pb2.Record
    notes: _containers.RepeatedScalarFieldContainer[str]
    compare: bool
    tags: _containers.ScalarMap[str, str]
    request_id: str
    running_changes: bool
    trust_formats: bool
    def __init__(self, protocol: _Optional[str] = ..., per_frame: _Optional[bool] = ..., first_run: _Optional[bool] = ..., allow_incomplete: _Optional[bool] = ..., overlap_thresholds: _Optional[_Iterable[float]] = ..., error_thresholds: _Optional[_Iterable[float]] = ..., norm_error_thresholds: _Optional[_Iterable[float]] = ..., bootstrap: _Optional[_Union[_common_pb2.Bootstrap, _Mapping]] = ..., dataset: _Optional[str] = ..., sequences: _Optional[_Iterable[str]] = ..., record: _Optional[_Union[_common_pb2.Record, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ..., compare: _Optional[bool] = ..., tags: _Optional[_Mapping[str, str]] = ..., request_id: _Optional[str] = ..., running_changes: _Optional[bool] = ..., trust_formats: _Optional[bool] = ...) -> None: ...

class Sequence(_message.Message):
    __slots__ = ("name", "attributes", "image_width", "image_height", "first_frame", "truth", "absent", "has_flags")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    IMAGE_WIDTH_FIELD_NUMBER: _ClassVar[int]
    IMAGE_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    FIRST_FRAME_FIELD_NUMBER: _ClassVar[int]
    TRUTH_FIELD_NUMBER: _ClassVar[int]
    ABSENT_FIELD_NUMBER: _ClassVar[int]
    HAS_FLAGS_FIELD_NUMBER: _ClassVar[int]
    name: str
    attributes: _containers.RepeatedScalarFieldContainer[str]
    image_width: float
    image_height: float
    first_frame: int
    truth: _arrays_pb2.Boxes
    absent: _containers.RepeatedScalarFieldContainer[int]
    has_flags: bool
    def __init__(self, name: _Optional[str] = ..., attributes: _Optional[_Iterable[str]] = ..., image_width: _Optional[float] = ..., image_height: _Optional[float] = ..., first_frame: _Optional[int] = ..., truth: _Optional[_Union[_arrays_pb2.Boxes, _Mapping]] = ..., absent: _Optional[_Iterable[int]] = ..., has_flags: _Optional[bool] = ...) -> None: ...

class FrameBatch(_message.Message):
    __slots__ = ("tracker", "sequence", "run", "first_frame", "predicted", "truth", "absent", "seconds", "kind", "start", "length", "converted", "fps", "has_flags")
    TRACKER_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    FIRST_FRAME_FIELD_NUMBER: _ClassVar[int]
    PREDICTED_FIELD_NUMBER: _ClassVar[int]
    TRUTH_FIELD_NUMBER: _ClassVar[int]
    ABSENT_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    CONVERTED_FIELD_NUMBER: _ClassVar[int]
    FPS_FIELD_NUMBER: _ClassVar[int]
    HAS_FLAGS_FIELD_NUMBER: _ClassVar[int]
    tracker: str
    sequence: str
    run: int
    first_frame: int
    predicted: _arrays_pb2.Boxes
    truth: _arrays_pb2.Boxes
    absent: _containers.RepeatedScalarFieldContainer[int]
    seconds: bytes
    kind: RunKind
    start: int
    length: int
    converted: bool
    fps: float
    has_flags: bool
    def __init__(self, tracker: _Optional[str] = ..., sequence: _Optional[str] = ..., run: _Optional[int] = ..., first_frame: _Optional[int] = ..., predicted: _Optional[_Union[_arrays_pb2.Boxes, _Mapping]] = ..., truth: _Optional[_Union[_arrays_pb2.Boxes, _Mapping]] = ..., absent: _Optional[_Iterable[int]] = ..., seconds: _Optional[bytes] = ..., kind: _Optional[_Union[RunKind, str]] = ..., start: _Optional[int] = ..., length: _Optional[int] = ..., converted: _Optional[bool] = ..., fps: _Optional[float] = ..., has_flags: _Optional[bool] = ...) -> None: ...

class Frames(_message.Message):
    __slots__ = ("sequences", "batches", "finished", "benchmark")
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    BENCHMARK_FIELD_NUMBER: _ClassVar[int]
    sequences: _containers.RepeatedCompositeFieldContainer[Sequence]
    batches: _containers.RepeatedCompositeFieldContainer[FrameBatch]
    finished: _containers.RepeatedScalarFieldContainer[str]
    benchmark: str
    def __init__(self, sequences: _Optional[_Iterable[_Union[Sequence, _Mapping]]] = ..., batches: _Optional[_Iterable[_Union[FrameBatch, _Mapping]]] = ..., finished: _Optional[_Iterable[str]] = ..., benchmark: _Optional[str] = ...) -> None: ...

class TrackingCommit(_message.Message):
    __slots__ = ("predicted_rows", "held_truth_rows")
    PREDICTED_ROWS_FIELD_NUMBER: _ClassVar[int]
    HELD_TRUTH_ROWS_FIELD_NUMBER: _ClassVar[int]
    predicted_rows: int
    held_truth_rows: int
    def __init__(self, predicted_rows: _Optional[int] = ..., held_truth_rows: _Optional[int] = ...) -> None: ...

class Curve(_message.Message):
    __slots__ = ("threshold", "value")
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    threshold: _containers.RepeatedScalarFieldContainer[float]
    value: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, threshold: _Optional[_Iterable[float]] = ..., value: _Optional[_Iterable[float]] = ...) -> None: ...

class FrameScores(_message.Message):
    __slots__ = ("run", "start", "overlap", "center_error", "norm_center_error")
    RUN_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    OVERLAP_FIELD_NUMBER: _ClassVar[int]
    CENTER_ERROR_FIELD_NUMBER: _ClassVar[int]
    NORM_CENTER_ERROR_FIELD_NUMBER: _ClassVar[int]
    run: int
    start: int
    overlap: _containers.RepeatedScalarFieldContainer[float]
    center_error: _containers.RepeatedScalarFieldContainer[float]
    norm_center_error: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, run: _Optional[int] = ..., start: _Optional[int] = ..., overlap: _Optional[_Iterable[float]] = ..., center_error: _Optional[_Iterable[float]] = ..., norm_center_error: _Optional[_Iterable[float]] = ...) -> None: ...

class RuleCount(_message.Message):
    __slots__ = ("rule", "frames")
    RULE_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    rule: str
    frames: int
    def __init__(self, rule: _Optional[str] = ..., frames: _Optional[int] = ...) -> None: ...

class TrackingScores(_message.Message):
    __slots__ = ("name", "frames", "mean_overlap", "mean_center_error", "success_auc", "success_rate_50", "success_rate_75", "precision_at_20", "precision_auc", "norm_precision_at_20", "norm_precision_auc", "fps", "success_curve", "precision_curve", "norm_precision_curve", "sequence_count", "sequences", "attributes", "rules", "interval", "evaluation", "per_frame", "runs", "error_coverage", "error_is_sparse")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    MEAN_OVERLAP_FIELD_NUMBER: _ClassVar[int]
    MEAN_CENTER_ERROR_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_AUC_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_RATE_50_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_RATE_75_FIELD_NUMBER: _ClassVar[int]
    PRECISION_AT_20_FIELD_NUMBER: _ClassVar[int]
    PRECISION_AUC_FIELD_NUMBER: _ClassVar[int]
    NORM_PRECISION_AT_20_FIELD_NUMBER: _ClassVar[int]
    NORM_PRECISION_AUC_FIELD_NUMBER: _ClassVar[int]
    FPS_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_CURVE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_CURVE_FIELD_NUMBER: _ClassVar[int]
    NORM_PRECISION_CURVE_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_FIELD_NUMBER: _ClassVar[int]
    EVALUATION_FIELD_NUMBER: _ClassVar[int]
    PER_FRAME_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    ERROR_COVERAGE_FIELD_NUMBER: _ClassVar[int]
    ERROR_IS_SPARSE_FIELD_NUMBER: _ClassVar[int]
    name: str
    frames: int
    mean_overlap: float
    mean_center_error: float
    success_auc: float
    success_rate_50: float
    success_rate_75: float
    precision_at_20: float
    precision_auc: float
    norm_precision_at_20: float
    norm_precision_auc: float
    fps: float
    success_curve: Curve
    precision_curve: Curve
    norm_precision_curve: Curve
    sequence_count: int
    sequences: _containers.RepeatedCompositeFieldContainer[TrackingScores]
    attributes: _containers.RepeatedCompositeFieldContainer[TrackingScores]
    rules: _containers.RepeatedCompositeFieldContainer[RuleCount]
    interval: _common_pb2.Interval
    evaluation: str
    per_frame: _containers.RepeatedCompositeFieldContainer[FrameScores]
    runs: int
    error_coverage: float
    error_is_sparse: bool
    def __init__(self, name: _Optional[str] = ..., frames: _Optional[int] = ..., mean_overlap: _Optional[float] = ..., mean_center_error: _Optional[float] = ..., success_auc: _Optional[float] = ..., success_rate_50: _Optional[float] = ..., success_rate_75: _Optional[float] = ..., precision_at_20: _Optional[float] = ..., precision_auc: _Optional[float] = ..., norm_precision_at_20: _Optional[float] = ..., norm_precision_auc: _Optional[float] = ..., fps: _Optional[float] = ..., success_curve: _Optional[_Union[Curve, _Mapping]] = ..., precision_curve: _Optional[_Union[Curve, _Mapping]] = ..., norm_precision_curve: _Optional[_Union[Curve, _Mapping]] = ..., sequence_count: _Optional[int] = ..., sequences: _Optional[_Iterable[_Union[TrackingScores, _Mapping]]] = ..., attributes: _Optional[_Iterable[_Union[TrackingScores, _Mapping]]] = ..., rules: _Optional[_Iterable[_Union[RuleCount, _Mapping]]] = ..., interval: _Optional[_Union[_common_pb2.Interval, _Mapping]] = ..., evaluation: _Optional[str] = ..., per_frame: _Optional[_Iterable[_Union[FrameScores, _Mapping]]] = ..., runs: _Optional[int] = ..., error_coverage: _Optional[float] = ..., error_is_sparse: _Optional[bool] = ...) -> None: ...

class TrackingDefinition(_message.Message):
    __slots__ = ("text", "success_figure", "precision_figure", "norm_precision_figure", "pooled")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_FIGURE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIGURE_FIELD_NUMBER: _ClassVar[int]
    NORM_PRECISION_FIGURE_FIELD_NUMBER: _ClassVar[int]
    POOLED_FIELD_NUMBER: _ClassVar[int]
    text: str
    success_figure: str
    precision_figure: str
    norm_precision_figure: str
    pooled: bool
    def __init__(self, text: _Optional[str] = ..., success_figure: _Optional[str] = ..., precision_figure: _Optional[str] = ..., norm_precision_figure: _Optional[str] = ..., pooled: _Optional[bool] = ...) -> None: ...

class TrackingResult(_message.Message):
    __slots__ = ("protocol", "notes", "trackers", "definition", "protocols", "comparison", "identity", "summaries", "tags", "warnings", "benchmark")
    class TagsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    TRACKERS_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    PROTOCOLS_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    SUMMARIES_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    BENCHMARK_FIELD_NUMBER: _ClassVar[int]
    protocol: str
    notes: _containers.RepeatedScalarFieldContainer[str]
    trackers: _containers.RepeatedCompositeFieldContainer[TrackingScores]
    definition: TrackingDefinition
    protocols: _containers.RepeatedCompositeFieldContainer[TrackingResult]
    comparison: _common_pb2.Comparison
    identity: _common_pb2.Identity
    summaries: _containers.RepeatedCompositeFieldContainer[_common_pb2.Summary]
    tags: _containers.ScalarMap[str, str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    benchmark: str
    def __init__(self, protocol: _Optional[str] = ..., notes: _Optional[_Iterable[str]] = ..., trackers: _Optional[_Iterable[_Union[TrackingScores, _Mapping]]] = ..., definition: _Optional[_Union[TrackingDefinition, _Mapping]] = ..., protocols: _Optional[_Iterable[_Union[TrackingResult, _Mapping]]] = ..., comparison: _Optional[_Union[_common_pb2.Comparison, _Mapping]] = ..., identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., summaries: _Optional[_Iterable[_Union[_common_pb2.Summary, _Mapping]]] = ..., tags: _Optional[_Mapping[str, str]] = ..., warnings: _Optional[_Iterable[str]] = ..., benchmark: _Optional[str] = ...) -> None: ...
