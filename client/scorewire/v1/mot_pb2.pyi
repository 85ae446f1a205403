from scorewire.v1 import arrays_pb2 as _arrays_pb2
from scorewire.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MotOptions(_message.Message):
    __slots__ = ("protocol", "dataset", "record", "notes", "tags", "request_id", "bootstrap", "compare", "sequences", "allow_incomplete", "timeline", "running_changes")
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
    BOOTSTRAP_FIELD_NUMBER: _ClassVar[int]
    COMPARE_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    ALLOW_INCOMPLETE_FIELD_NUMBER: _ClassVar[int]
    TIMELINE_FIELD_NUMBER: _ClassVar[int]
    RUNNING_CHANGES_FIELD_NUMBER: _ClassVar[int]
    protocol: str
    dataset: str
    record: _common_pb2.Record
    notes: _containers.RepeatedScalarFieldContainer[str]
    tags: _containers.ScalarMap[str, str]
    request_id: str
    bootstrap: _common_pb2.Bootstrap
    compare: bool
    sequences: _containers.RepeatedScalarFieldContainer[str]
    allow_incomplete: bool
    timeline: bool
    running_changes: bool
    def __init__(self, protocol: _Optional[str] = ..., dataset: _Optional[str] = ..., record: _Optional[_Union[_common_pb2.Record, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ..., tags: _Optional[_Mapping[str, str]] = ..., request_id: _Optional[str] = ..., bootstrap: _Optional[_Union[_common_pb2.Bootstrap, _Mapping]] = ..., compare: _Optional[bool] = ..., sequences: _Optional[_Iterable[str]] = ..., allow_incomplete: _Optional[bool] = ..., timeline: _Optional[bool] = ..., running_changes: _Optional[bool] = ...) -> None: ...

class MotColumn(_message.Message):
    __slots__ = ("data", "values")
    DATA_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    values: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, data: _Optional[bytes] = ..., values: _Optional[_Iterable[int]] = ...) -> None: ...

class MotRows(_message.Message):
    __slots__ = ("boxes", "frames", "ids", "flags", "confidences", "classes", "kitti_types", "truncation", "occlusion")
    BOXES_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCES_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    KITTI_TYPES_FIELD_NUMBER: _ClassVar[int]
    TRUNCATION_FIELD_NUMBER: _ClassVar[int]
    OCCLUSION_FIELD_NUMBER: _ClassVar[int]
    boxes: _arrays_pb2.Boxes
    frames: MotColumn
    ids: MotColumn
    flags: MotColumn
    confidences: MotColumn
    classes: MotColumn
    kitti_types: MotColumn
    truncation: MotColumn
    occlusion: MotColumn
    def __init__(self, boxes: _Optional[_Union[_arrays_pb2.Boxes, _Mapping]] = ..., frames: _Optional[_Union[MotColumn, _Mapping]] = ..., ids: _Optional[_Union[MotColumn, _Mapping]] = ..., flags: _Optional[_Union[MotColumn, _Mapping]] = ..., confidences: _Optional[_Union[MotColumn, _Mapping]] = ..., classes: _Optional[_Union[MotColumn, _Mapping]] = ..., kitti_types: _Optional[_Union[MotColumn, _Mapping]] = ..., truncation: _Optional[_Union[MotColumn, _Mapping]] = ..., occlusion: _Optional[_Union[MotColumn, _Mapping]] = ...) -> None: ...

class MotSequence(_message.Message):
    __slots__ = ("name", "rows", "length", "origin")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    name: str
    rows: MotRows
    length: int
    origin: str
    def __init__(self, name: _Optional[str] = ..., rows: _Optional[_Union[MotRows, _Mapping]] = ..., length: _Optional[int] = ..., origin: _Optional[str] = ...) -> None: ...

class MotBatch(_message.Message):
    __slots__ = ("tracker", "sequence", "rows", "last_frame", "origin")
    TRACKER_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    LAST_FRAME_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    tracker: str
    sequence: str
    rows: MotRows
    last_frame: int
    origin: str
    def __init__(self, tracker: _Optional[str] = ..., sequence: _Optional[str] = ..., rows: _Optional[_Union[MotRows, _Mapping]] = ..., last_frame: _Optional[int] = ..., origin: _Optional[str] = ...) -> None: ...

class MotFrames(_message.Message):
    __slots__ = ("sequences", "batches", "finished")
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    sequences: _containers.RepeatedCompositeFieldContainer[MotSequence]
    batches: _containers.RepeatedCompositeFieldContainer[MotBatch]
    finished: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, sequences: _Optional[_Iterable[_Union[MotSequence, _Mapping]]] = ..., batches: _Optional[_Iterable[_Union[MotBatch, _Mapping]]] = ..., finished: _Optional[_Iterable[str]] = ...) -> None: ...

class MotCommit(_message.Message):
    __slots__ = ("predicted_rows", "truth_rows")
    PREDICTED_ROWS_FIELD_NUMBER: _ClassVar[int]
    TRUTH_ROWS_FIELD_NUMBER: _ClassVar[int]
    predicted_rows: int
    truth_rows: int
    def __init__(self, predicted_rows: _Optional[int] = ..., truth_rows: _Optional[int] = ...) -> None: ...

class MotCurves(_message.Message):
    __slots__ = ("alpha", "hota", "det_a", "ass_a", "det_re", "det_pr", "ass_re", "ass_pr", "loc_a", "owta", "true_positives", "false_negatives", "false_positives")
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    HOTA_FIELD_NUMBER: _ClassVar[int]
    DET_A_FIELD_NUMBER: _ClassVar[int]
    ASS_A_FIELD_NUMBER: _ClassVar[int]
    DET_RE_FIELD_NUMBER: _ClassVar[int]
    DET_PR_FIELD_NUMBER: _ClassVar[int]
    ASS_RE_FIELD_NUMBER: _ClassVar[int]
    ASS_PR_FIELD_NUMBER: _ClassVar[int]
    LOC_A_FIELD_NUMBER: _ClassVar[int]
    OWTA_FIELD_NUMBER: _ClassVar[int]
    TRUE_POSITIVES_FIELD_NUMBER: _ClassVar[int]
    FALSE_NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    FALSE_POSITIVES_FIELD_NUMBER: _ClassVar[int]
    alpha: _containers.RepeatedScalarFieldContainer[float]
    hota: _containers.RepeatedScalarFieldContainer[float]
    det_a: _containers.RepeatedScalarFieldContainer[float]
    ass_a: _containers.RepeatedScalarFieldContainer[float]
    det_re: _containers.RepeatedScalarFieldContainer[float]
    det_pr: _containers.RepeatedScalarFieldContainer[float]
    ass_re: _containers.RepeatedScalarFieldContainer[float]
    ass_pr: _containers.RepeatedScalarFieldContainer[float]
    loc_a: _containers.RepeatedScalarFieldContainer[float]
    owta: _containers.RepeatedScalarFieldContainer[float]
    true_positives: _containers.RepeatedScalarFieldContainer[int]
    false_negatives: _containers.RepeatedScalarFieldContainer[int]
    false_positives: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, alpha: _Optional[_Iterable[float]] = ..., hota: _Optional[_Iterable[float]] = ..., det_a: _Optional[_Iterable[float]] = ..., ass_a: _Optional[_Iterable[float]] = ..., det_re: _Optional[_Iterable[float]] = ..., det_pr: _Optional[_Iterable[float]] = ..., ass_re: _Optional[_Iterable[float]] = ..., ass_pr: _Optional[_Iterable[float]] = ..., loc_a: _Optional[_Iterable[float]] = ..., owta: _Optional[_Iterable[float]] = ..., true_positives: _Optional[_Iterable[int]] = ..., false_negatives: _Optional[_Iterable[int]] = ..., false_positives: _Optional[_Iterable[int]] = ...) -> None: ...

class MotSwitches(_message.Message):
    __slots__ = ("frame", "truth_id", "old_id", "new_id")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    TRUTH_ID_FIELD_NUMBER: _ClassVar[int]
    OLD_ID_FIELD_NUMBER: _ClassVar[int]
    NEW_ID_FIELD_NUMBER: _ClassVar[int]
    frame: _containers.RepeatedScalarFieldContainer[int]
    truth_id: _containers.RepeatedScalarFieldContainer[int]
    old_id: _containers.RepeatedScalarFieldContainer[int]
    new_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, frame: _Optional[_Iterable[int]] = ..., truth_id: _Optional[_Iterable[int]] = ..., old_id: _Optional[_Iterable[int]] = ..., new_id: _Optional[_Iterable[int]] = ...) -> None: ...

class MotTimeline(_message.Message):
    __slots__ = ("truth_id", "first_frame", "last_frame", "matched", "predicted_id")
    TRUTH_ID_FIELD_NUMBER: _ClassVar[int]
    FIRST_FRAME_FIELD_NUMBER: _ClassVar[int]
    LAST_FRAME_FIELD_NUMBER: _ClassVar[int]
    MATCHED_FIELD_NUMBER: _ClassVar[int]
    PREDICTED_ID_FIELD_NUMBER: _ClassVar[int]
    truth_id: _containers.RepeatedScalarFieldContainer[int]
    first_frame: _containers.RepeatedScalarFieldContainer[int]
    last_frame: _containers.RepeatedScalarFieldContainer[int]
    matched: _containers.RepeatedScalarFieldContainer[bool]
    predicted_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, truth_id: _Optional[_Iterable[int]] = ..., first_frame: _Optional[_Iterable[int]] = ..., last_frame: _Optional[_Iterable[int]] = ..., matched: _Optional[_Iterable[bool]] = ..., predicted_id: _Optional[_Iterable[int]] = ...) -> None: ...

class MotScores(_message.Message):
    __slots__ = ("name", "hota", "det_a", "ass_a", "det_re", "det_pr", "ass_re", "ass_pr", "loc_a", "owta", "hota_0", "loc_a_0", "hota_loc_a_0", "mota", "motp", "moda", "smota", "motal", "recall", "precision", "f1", "mostly_tracked_ratio", "partly_tracked_ratio", "mostly_lost_ratio", "false_positives_per_frame", "motp_sum", "true_positives", "false_negatives", "false_positives", "id_switches", "fragmentations", "mostly_tracked", "partly_tracked", "mostly_lost", "clear_frames", "idf1", "idr", "idp", "id_true_positives", "id_false_negatives", "id_false_positives", "predicted_boxes", "truth_boxes", "predicted_ids", "truth_ids", "frames", "removed_predicted_boxes", "removed_truth_boxes", "by_alpha", "sequences", "interval", "switches", "timeline")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HOTA_FIELD_NUMBER: _ClassVar[int]
    DET_A_FIELD_NUMBER: _ClassVar[int]
    ASS_A_FIELD_NUMBER: _ClassVar[int]
    DET_RE_FIELD_NUMBER: _ClassVar[int]
    DET_PR_FIELD_NUMBER: _ClassVar[int]
    ASS_RE_FIELD_NUMBER: _ClassVar[int]
    ASS_PR_FIELD_NUMBER: _ClassVar[int]
    LOC_A_FIELD_NUMBER: _ClassVar[int]
    OWTA_FIELD_NUMBER: _ClassVar[int]
    HOTA_0_FIELD_NUMBER: _ClassVar[int]
    LOC_A_0_FIELD_NUMBER: _ClassVar[int]
    HOTA_LOC_A_0_FIELD_NUMBER: _ClassVar[int]
    MOTA_FIELD_NUMBER: _ClassVar[int]
    MOTP_FIELD_NUMBER: _ClassVar[int]
    MODA_FIELD_NUMBER: _ClassVar[int]
    SMOTA_FIELD_NUMBER: _ClassVar[int]
    MOTAL_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    F1_FIELD_NUMBER: _ClassVar[int]
    MOSTLY_TRACKED_RATIO_FIELD_NUMBER: _ClassVar[int]
    PARTLY_TRACKED_RATIO_FIELD_NUMBER: _ClassVar[int]
    MOSTLY_LOST_RATIO_FIELD_NUMBER: _ClassVar[int]
    FALSE_POSITIVES_PER_FRAME_FIELD_NUMBER: _ClassVar[int]
    MOTP_SUM_FIELD_NUMBER: _ClassVar[int]
    TRUE_POSITIVES_FIELD_NUMBER: _ClassVar[int]
    FALSE_NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    FALSE_POSITIVES_FIELD_NUMBER: _ClassVar[int]
    ID_SWITCHES_FIELD_NUMBER: _ClassVar[int]
    FRAGMENTATIONS_FIELD_NUMBER: _ClassVar[int]
    MOSTLY_TRACKED_FIELD_NUMBER: _ClassVar[int]
    PARTLY_TRACKED_FIELD_NUMBER: _ClassVar[int]
    MOSTLY_LOST_FIELD_NUMBER: _ClassVar[int]
    CLEAR_FRAMES_FIELD_NUMBER: _ClassVar[int]
    IDF1_FIELD_NUMBER: _ClassVar[int]
    IDR_FIELD_NUMBER: _ClassVar[int]
    IDP_FIELD_NUMBER: _ClassVar[int]
    ID_TRUE_POSITIVES_FIELD_NUMBER: _ClassVar[int]
    ID_FALSE_NEGATIVES_FIELD_NUMBER: _ClassVar[int]
    ID_FALSE_POSITIVES_FIELD_NUMBER: _ClassVar[int]
    PREDICTED_BOXES_FIELD_NUMBER: _ClassVar[int]
    TRUTH_BOXES_FIELD_NUMBER: _ClassVar[int]
    PREDICTED_IDS_FIELD_NUMBER: _ClassVar[int]
    TRUTH_IDS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_PREDICTED_BOXES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_TRUTH_BOXES_FIELD_NUMBER: _ClassVar[int]
    BY_ALPHA_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_FIELD_NUMBER: _ClassVar[int]
    SWITCHES_FIELD_NUMBER: _ClassVar[int]
    TIMELINE_FIELD_NUMBER: _ClassVar[int]
    name: str
    hota: float
    det_a: float
    ass_a: float
    det_re: float
    det_pr: float
    ass_re: float
    ass_pr: float
    loc_a: float
    owta: float
    hota_0: float
    loc_a_0: float
    hota_loc_a_0: float
    mota: float
    motp: float
    moda: float
    smota: float
    motal: float
    recall: float
    precision: float
    f1: float
    mostly_tracked_ratio: float
    partly_tracked_ratio: float
    mostly_lost_ratio: float
    false_positives_per_frame: float
    motp_sum: float
    true_positives: int
    false_negatives: int
    false_positives: int
    id_switches: int
    fragmentations: int
    mostly_tracked: int
    partly_tracked: int
    mostly_lost: int
    clear_frames: int
    idf1: float
    idr: float
    idp: float
    id_true_positives: int
    id_false_negatives: int
    id_false_positives: int
    predicted_boxes: int
    truth_boxes: int
    predicted_ids: int
    truth_ids: int
    frames: int
    removed_predicted_boxes: int
    removed_truth_boxes: int
    by_alpha: MotCurves
    sequences: _containers.RepeatedCompositeFieldContainer[MotScores]
    interval: _common_pb2.Interval
    switches: MotSwitches
    timeline: MotTimeline
    def __init__(self, name: _Optional[str] = ..., hota: _Optional[float] = ..., det_a: _Optional[float] = ..., ass_a: _Optional[float] = ..., det_re: _Optional[float] = ..., det_pr: _Optional[float] = ..., ass_re: _Optional[float] = ..., ass_pr: _Optional[float] = ..., loc_a: _Optional[float] = ..., owta: _Optional[float] = ..., hota_0: _Optional[float] = ..., loc_a_0: _Optional[float] = ..., hota_loc_a_0: _Optional[float] = ..., mota: _Optional[float] = ..., motp: _Optional[float] = ..., moda: _Optional[float] = ..., smota: _Optional[float] = ..., motal: _Optional[float] = ..., recall: _Optional[float] = ..., precision: _Optional[float] = ..., f1: _Optional[float] = ..., mostly_tracked_ratio: _Optional[float] = ..., partly_tracked_ratio: _Optional[float] = ..., mostly_lost_ratio: _Optional[float] = ..., false_positives_per_frame: _Optional[float] = ..., motp_sum: _Optional[float] = ..., true_positives: _Optional[int] = ..., false_negatives: _Optional[int] = ..., false_positives: _Optional[int] = ..., id_switches: _Optional[int] = ..., fragmentations: _Optional[int] = ..., mostly_tracked: _Optional[int] = ..., partly_tracked: _Optional[int] = ..., mostly_lost: _Optional[int] = ..., clear_frames: _Optional[int] = ..., idf1: _Optional[float] = ..., idr: _Optional[float] = ..., idp: _Optional[float] = ..., id_true_positives: _Optional[int] = ..., id_false_negatives: _Optional[int] = ..., id_false_positives: _Optional[int] = ..., predicted_boxes: _Optional[int] = ..., truth_boxes: _Optional[int] = ..., predicted_ids: _Optional[int] = ..., truth_ids: _Optional[int] = ..., frames: _Optional[int] = ..., removed_predicted_boxes: _Optional[int] = ..., removed_truth_boxes: _Optional[int] = ..., by_alpha: _Optional[_Union[MotCurves, _Mapping]] = ..., sequences: _Optional[_Iterable[_Union[MotScores, _Mapping]]] = ..., interval: _Optional[_Union[_common_pb2.Interval, _Mapping]] = ..., switches: _Optional[_Union[MotSwitches, _Mapping]] = ..., timeline: _Optional[_Union[MotTimeline, _Mapping]] = ...) -> None: ...

class MotDefinition(_message.Message):
    __slots__ = ("text", "ranked_by")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    RANKED_BY_FIELD_NUMBER: _ClassVar[int]
    text: str
    ranked_by: str
    def __init__(self, text: _Optional[str] = ..., ranked_by: _Optional[str] = ...) -> None: ...

class MotResult(_message.Message):
    __slots__ = ("notes", "identity", "summaries", "tags", "warnings", "protocol", "definition", "trackers", "comparison")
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
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    TRACKERS_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    notes: _containers.RepeatedScalarFieldContainer[str]
    identity: _common_pb2.Identity
    summaries: _containers.RepeatedCompositeFieldContainer[_common_pb2.Summary]
    tags: _containers.ScalarMap[str, str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    protocol: str
    definition: MotDefinition
    trackers: _containers.RepeatedCompositeFieldContainer[MotScores]
    comparison: _common_pb2.Comparison
    def __init__(self, notes: _Optional[_Iterable[str]] = ..., identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., summaries: _Optional[_Iterable[_Union[_common_pb2.Summary, _Mapping]]] = ..., tags: _Optional[_Mapping[str, str]] = ..., warnings: _Optional[_Iterable[str]] = ..., protocol: _Optional[str] = ..., definition: _Optional[_Union[MotDefinition, _Mapping]] = ..., trackers: _Optional[_Iterable[_Union[MotScores, _Mapping]]] = ..., comparison: _Optional[_Union[_common_pb2.Comparison, _Mapping]] = ...) -> None: ...
