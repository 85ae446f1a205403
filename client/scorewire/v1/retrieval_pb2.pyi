from scorewire.v1 import arrays_pb2 as _arrays_pb2
from scorewire.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Ties(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TIES_UNSPECIFIED: _ClassVar[Ties]
    TIES_INDEX: _ClassVar[Ties]
    TIES_EXPECTED: _ClassVar[Ties]
    TIES_BEST: _ClassVar[Ties]
    TIES_WORST: _ClassVar[Ties]

class ApDivisor(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    AP_DIVISOR_UNSPECIFIED: _ClassVar[ApDivisor]
    AP_DIVISOR_FOUND: _ClassVar[ApDivisor]
    AP_DIVISOR_CAPPED: _ClassVar[ApDivisor]
    AP_DIVISOR_TOTAL: _ClassVar[ApDivisor]

class Skip(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SKIP_UNSPECIFIED: _ClassVar[Skip]
    SKIP_NONE: _ClassVar[Skip]
    SKIP_NO_RELEVANT: _ClassVar[Skip]
    SKIP_NO_HIT: _ClassVar[Skip]

class RadiusAverage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RADIUS_AVERAGE_UNSPECIFIED: _ClassVar[RadiusAverage]
    RADIUS_AVERAGE_PER_QUERY: _ClassVar[RadiusAverage]
    RADIUS_AVERAGE_POOLED: _ClassVar[RadiusAverage]

class Gain(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GAIN_UNSPECIFIED: _ClassVar[Gain]
    GAIN_EXPONENTIAL: _ClassVar[Gain]
    GAIN_LINEAR: _ClassVar[Gain]

class NegativeLabels(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NEGATIVE_LABELS_UNSPECIFIED: _ClassVar[NegativeLabels]
    NEGATIVE_LABELS_UNLABELLED: _ClassVar[NegativeLabels]
    NEGATIVE_LABELS_CLASS: _ClassVar[NegativeLabels]
TIES_UNSPECIFIED: Ties
TIES_INDEX: Ties
TIES_EXPECTED: Ties
TIES_BEST: Ties
TIES_WORST: Ties
AP_DIVISOR_UNSPECIFIED: ApDivisor
AP_DIVISOR_FOUND: ApDivisor
AP_DIVISOR_CAPPED: ApDivisor
AP_DIVISOR_TOTAL: ApDivisor
SKIP_UNSPECIFIED: Skip
SKIP_NONE: Skip
SKIP_NO_RELEVANT: Skip
SKIP_NO_HIT: Skip
RADIUS_AVERAGE_UNSPECIFIED: RadiusAverage
RADIUS_AVERAGE_PER_QUERY: RadiusAverage
RADIUS_AVERAGE_POOLED: RadiusAverage
GAIN_UNSPECIFIED: Gain
GAIN_EXPONENTIAL: Gain
GAIN_LINEAR: Gain
NEGATIVE_LABELS_UNSPECIFIED: NegativeLabels
NEGATIVE_LABELS_UNLABELLED: NegativeLabels
NEGATIVE_LABELS_CLASS: NegativeLabels

class RetrievalOptions(_message.Message):
    __slots__ = ("name", "top_k", "ranks", "all_ranks", "no_curves", "ties", "ap_divisor", "skip", "radius_average", "graded", "gain", "leave_one_out", "negative_labels", "per_query", "bootstrap", "dataset", "record", "notes", "tags", "request_id")
    class TagsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    RANKS_FIELD_NUMBER: _ClassVar[int]
    ALL_RANKS_FIELD_NUMBER: _ClassVar[int]
    NO_CURVES_FIELD_NUMBER: _ClassVar[int]
    TIES_FIELD_NUMBER: _ClassVar[int]
    AP_DIVISOR_FIELD_NUMBER: _ClassVar[int]
    SKIP_FIELD_NUMBER: _ClassVar[int]
    RADIUS_AVERAGE_FIELD_NUMBER: _ClassVar[int]
    GRADED_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    LEAVE_ONE_OUT_FIELD_NUMBER: _ClassVar[int]
    NEGATIVE_LABELS_FIELD_NUMBER: _ClassVar[int]
    PER_QUERY_FIELD_NUMBER: _ClassVar[int]
    BOOTSTRAP_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    top_k: _containers.RepeatedScalarFieldContainer[int]
    ranks: _containers.RepeatedScalarFieldContainer[int]
    all_ranks: bool
    no_curves: bool
    ties: Ties
    ap_divisor: ApDivisor
    skip: Skip
    radius_average: RadiusAverage
    graded: bool
    gain: Gain
    leave_one_out: bool
    negative_labels: NegativeLabels
    per_query: bool
    bootstrap: _common_pb2.Bootstrap
    dataset: str
    record: _common_pb2.Record
    notes: _containers.RepeatedScalarFieldContainer[str]
    tags: _containers.ScalarMap[str, str]
    request_id: str
    def __init__(self, name: _Optional[str] = ..., top_k: _Optional[_Iterable[int]] = ..., ranks: _Optional[_Iterable[int]] = ..., all_ranks: bool = ..., no_curves: bool = ..., ties: _Optional[_Union[Ties, str]] = ..., ap_divisor: _Optional[_Union[ApDivisor, str]] = ..., skip: _Optional[_Union[Skip, str]] = ..., radius_average: _Optional[_Union[RadiusAverage, str]] = ..., graded: bool = ..., gain: _Optional[_Union[Gain, str]] = ..., leave_one_out: bool = ..., negative_labels: _Optional[_Union[NegativeLabels, str]] = ..., per_query: bool = ..., bootstrap: _Optional[_Union[_common_pb2.Bootstrap, _Mapping]] = ..., dataset: _Optional[str] = ..., record: _Optional[_Union[_common_pb2.Record, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ..., tags: _Optional[_Mapping[str, str]] = ..., request_id: _Optional[str] = ...) -> None: ...

class RetrievalArrays(_message.Message):
    __slots__ = ("query_codes", "gallery_codes", "query_labels", "gallery_labels", "query_ids", "gallery_ids")
    QUERY_CODES_FIELD_NUMBER: _ClassVar[int]
    GALLERY_CODES_FIELD_NUMBER: _ClassVar[int]
    QUERY_LABELS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_LABELS_FIELD_NUMBER: _ClassVar[int]
    QUERY_IDS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_IDS_FIELD_NUMBER: _ClassVar[int]
    query_codes: _arrays_pb2.Codes
    gallery_codes: _arrays_pb2.Codes
    query_labels: _arrays_pb2.Labels
    gallery_labels: _arrays_pb2.Labels
    query_ids: _arrays_pb2.Ids
    gallery_ids: _arrays_pb2.Ids
    def __init__(self, query_codes: _Optional[_Union[_arrays_pb2.Codes, _Mapping]] = ..., gallery_codes: _Optional[_Union[_arrays_pb2.Codes, _Mapping]] = ..., query_labels: _Optional[_Union[_arrays_pb2.Labels, _Mapping]] = ..., gallery_labels: _Optional[_Union[_arrays_pb2.Labels, _Mapping]] = ..., query_ids: _Optional[_Union[_arrays_pb2.Ids, _Mapping]] = ..., gallery_ids: _Optional[_Union[_arrays_pb2.Ids, _Mapping]] = ...) -> None: ...

class RetrievalCommit(_message.Message):
    __slots__ = ("query_rows", "gallery_rows")
    QUERY_ROWS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_ROWS_FIELD_NUMBER: _ClassVar[int]
    query_rows: int
    gallery_rows: int
    def __init__(self, query_rows: _Optional[int] = ..., gallery_rows: _Optional[int] = ...) -> None: ...

class RetrievalDefinition(_message.Message):
    __slots__ = ("text", "top_k", "ties", "ap_divisor", "skip", "radius_average", "gain", "leave_one_out")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    TIES_FIELD_NUMBER: _ClassVar[int]
    AP_DIVISOR_FIELD_NUMBER: _ClassVar[int]
    SKIP_FIELD_NUMBER: _ClassVar[int]
    RADIUS_AVERAGE_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    LEAVE_ONE_OUT_FIELD_NUMBER: _ClassVar[int]
    text: str
    top_k: int
    ties: Ties
    ap_divisor: ApDivisor
    skip: Skip
    radius_average: RadiusAverage
    gain: Gain
    leave_one_out: bool
    def __init__(self, text: _Optional[str] = ..., top_k: _Optional[int] = ..., ties: _Optional[_Union[Ties, str]] = ..., ap_divisor: _Optional[_Union[ApDivisor, str]] = ..., skip: _Optional[_Union[Skip, str]] = ..., radius_average: _Optional[_Union[RadiusAverage, str]] = ..., gain: _Optional[_Union[Gain, str]] = ..., leave_one_out: bool = ...) -> None: ...

class RankCurve(_message.Message):
    __slots__ = ("k", "precision", "recall")
    K_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    k: _containers.RepeatedScalarFieldContainer[int]
    precision: _containers.RepeatedScalarFieldContainer[float]
    recall: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, k: _Optional[_Iterable[int]] = ..., precision: _Optional[_Iterable[float]] = ..., recall: _Optional[_Iterable[float]] = ...) -> None: ...

class RadiusCurve(_message.Message):
    __slots__ = ("radius", "precision", "recall")
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    radius: _containers.RepeatedScalarFieldContainer[int]
    precision: _containers.RepeatedScalarFieldContainer[float]
    recall: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, radius: _Optional[_Iterable[int]] = ..., precision: _Optional[_Iterable[float]] = ..., recall: _Optional[_Iterable[float]] = ...) -> None: ...

class DistanceShares(_message.Message):
    __slots__ = ("relevant", "irrelevant")
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    IRRELEVANT_FIELD_NUMBER: _ClassVar[int]
    relevant: _containers.RepeatedScalarFieldContainer[float]
    irrelevant: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, relevant: _Optional[_Iterable[float]] = ..., irrelevant: _Optional[_Iterable[float]] = ...) -> None: ...

class QueryScores(_message.Message):
    __slots__ = ("ap", "ap_tie_aware", "precision", "recall", "ndcg", "acg", "wap", "relevant", "counted")
    AP_FIELD_NUMBER: _ClassVar[int]
    AP_TIE_AWARE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    NDCG_FIELD_NUMBER: _ClassVar[int]
    ACG_FIELD_NUMBER: _ClassVar[int]
    WAP_FIELD_NUMBER: _ClassVar[int]
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    COUNTED_FIELD_NUMBER: _ClassVar[int]
    ap: _containers.RepeatedScalarFieldContainer[float]
    ap_tie_aware: _containers.RepeatedScalarFieldContainer[float]
    precision: _containers.RepeatedScalarFieldContainer[float]
    recall: _containers.RepeatedScalarFieldContainer[float]
    ndcg: _containers.RepeatedScalarFieldContainer[float]
    acg: _containers.RepeatedScalarFieldContainer[float]
    wap: _containers.RepeatedScalarFieldContainer[float]
    relevant: _containers.RepeatedScalarFieldContainer[int]
    counted: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, ap: _Optional[_Iterable[float]] = ..., ap_tie_aware: _Optional[_Iterable[float]] = ..., precision: _Optional[_Iterable[float]] = ..., recall: _Optional[_Iterable[float]] = ..., ndcg: _Optional[_Iterable[float]] = ..., acg: _Optional[_Iterable[float]] = ..., wap: _Optional[_Iterable[float]] = ..., relevant: _Optional[_Iterable[int]] = ..., counted: _Optional[_Iterable[bool]] = ...) -> None: ...

class CutoffScores(_message.Message):
    __slots__ = ("top_k", "map", "map_tie_aware", "precision_at_k", "recall_at_k", "ndcg", "acg", "wap", "map_interval", "per_query")
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    MAP_TIE_AWARE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_AT_K_FIELD_NUMBER: _ClassVar[int]
    RECALL_AT_K_FIELD_NUMBER: _ClassVar[int]
    NDCG_FIELD_NUMBER: _ClassVar[int]
    ACG_FIELD_NUMBER: _ClassVar[int]
    WAP_FIELD_NUMBER: _ClassVar[int]
    MAP_INTERVAL_FIELD_NUMBER: _ClassVar[int]
    PER_QUERY_FIELD_NUMBER: _ClassVar[int]
    top_k: int
    map: float
    map_tie_aware: float
    precision_at_k: float
    recall_at_k: float
    ndcg: float
    acg: float
    wap: float
    map_interval: _common_pb2.Interval
    per_query: QueryScores
    def __init__(self, top_k: _Optional[int] = ..., map: _Optional[float] = ..., map_tie_aware: _Optional[float] = ..., precision_at_k: _Optional[float] = ..., recall_at_k: _Optional[float] = ..., ndcg: _Optional[float] = ..., acg: _Optional[float] = ..., wap: _Optional[float] = ..., map_interval: _Optional[_Union[_common_pb2.Interval, _Mapping]] = ..., per_query: _Optional[_Union[QueryScores, _Mapping]] = ...) -> None: ...

class RetrievalResult(_message.Message):
    __slots__ = ("name", "map", "map_tie_aware", "precision_at_k", "recall_at_k", "ndcg", "acg", "wap", "map_interval", "cutoffs", "pr_by_rank", "pr_by_radius", "distances", "definition", "notes", "queries", "gallery", "bits", "labels_digest", "identity", "summaries", "tags", "warnings")
    class TagsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    MAP_TIE_AWARE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_AT_K_FIELD_NUMBER: _ClassVar[int]
    RECALL_AT_K_FIELD_NUMBER: _ClassVar[int]
    NDCG_FIELD_NUMBER: _ClassVar[int]
    ACG_FIELD_NUMBER: _ClassVar[int]
    WAP_FIELD_NUMBER: _ClassVar[int]
    MAP_INTERVAL_FIELD_NUMBER: _ClassVar[int]
    CUTOFFS_FIELD_NUMBER: _ClassVar[int]
    PR_BY_RANK_FIELD_NUMBER: _ClassVar[int]
    PR_BY_RADIUS_FIELD_NUMBER: _ClassVar[int]
    DISTANCES_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    GALLERY_FIELD_NUMBER: _ClassVar[int]
    BITS_FIELD_NUMBER: _ClassVar[int]
    LABELS_DIGEST_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    SUMMARIES_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    name: str
    map: float
    map_tie_aware: float
    precision_at_k: float
    recall_at_k: float
    ndcg: float
    acg: float
    wap: float
    map_interval: _common_pb2.Interval
    cutoffs: _containers.RepeatedCompositeFieldContainer[CutoffScores]
    pr_by_rank: RankCurve
    pr_by_radius: RadiusCurve
    distances: DistanceShares
    definition: RetrievalDefinition
    notes: _containers.RepeatedScalarFieldContainer[str]
    queries: int
    gallery: int
    bits: int
    labels_digest: str
    identity: _common_pb2.Identity
    summaries: _containers.RepeatedCompositeFieldContainer[_common_pb2.Summary]
    tags: _containers.ScalarMap[str, str]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., map: _Optional[float] = ..., map_tie_aware: _Optional[float] = ..., precision_at_k: _Optional[float] = ..., recall_at_k: _Optional[float] = ..., ndcg: _Optional[float] = ..., acg: _Optional[float] = ..., wap: _Optional[float] = ..., map_interval: _Optional[_Union[_common_pb2.Interval, _Mapping]] = ..., cutoffs: _Optional[_Iterable[_Union[CutoffScores, _Mapping]]] = ..., pr_by_rank: _Optional[_Union[RankCurve, _Mapping]] = ..., pr_by_radius: _Optional[_Union[RadiusCurve, _Mapping]] = ..., distances: _Optional[_Union[DistanceShares, _Mapping]] = ..., definition: _Optional[_Union[RetrievalDefinition, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ..., queries: _Optional[int] = ..., gallery: _Optional[int] = ..., bits: _Optional[int] = ..., labels_digest: _Optional[str] = ..., identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., summaries: _Optional[_Iterable[_Union[_common_pb2.Summary, _Mapping]]] = ..., tags: _Optional[_Mapping[str, str]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class RetrievalReport(_message.Message):
    __slots__ = ("results", "comparison")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[RetrievalResult]
    comparison: _common_pb2.Comparison
    def __init__(self, results: _Optional[_Iterable[_Union[RetrievalResult, _Mapping]]] = ..., comparison: _Optional[_Union[_common_pb2.Comparison, _Mapping]] = ...) -> None: ...

class RetrievalContents(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
