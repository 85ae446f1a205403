from scorewire.v1 import arrays_pb2 as _arrays_pb2
from scorewire.v1 import common_pb2 as _common_pb2
from scorewire.v1 import retrieval_arrays_pb2 as _retrieval_arrays_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Ties(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TIES_UNSPECIFIED: _ClassVar[Ties]
    TIES_INDEX: _ClassVar[Ties]
    TIES_EXPECTED: _ClassVar[Ties]
    TIES_BEST: _ClassVar[Ties]
    TIES_WORST: _ClassVar[Ties]
    TIES_ID_DESCENDING: _ClassVar[Ties]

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
    RADIUS_AVERAGE_NON_EMPTY: _ClassVar[RadiusAverage]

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

class Similarity(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SIMILARITY_UNSPECIFIED: _ClassVar[Similarity]
    SIMILARITY_COSINE: _ClassVar[Similarity]
    SIMILARITY_DOT: _ClassVar[Similarity]
    SIMILARITY_L2: _ClassVar[Similarity]

class ApRule(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    AP_RULE_UNSPECIFIED: _ClassVar[ApRule]
    AP_RULE_STEPS: _ClassVar[ApRule]
    AP_RULE_TRAPEZOID: _ClassVar[ApRule]

class PrecisionRule(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PRECISION_RULE_UNSPECIFIED: _ClassVar[PrecisionRule]
    PRECISION_RULE_PLAIN: _ClassVar[PrecisionRule]
    PRECISION_RULE_CLIPPED: _ClassVar[PrecisionRule]

class Average(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    AVERAGE_UNSPECIFIED: _ClassVar[Average]
    AVERAGE_QUERY: _ClassVar[Average]
    AVERAGE_CLASS: _ClassVar[Average]

class Removal(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REMOVAL_UNSPECIFIED: _ClassVar[Removal]
    REMOVAL_NONE: _ClassVar[Removal]
    REMOVAL_SAME_CAMERA: _ClassVar[Removal]
    REMOVAL_JUNK_ID: _ClassVar[Removal]
    REMOVAL_EQUAL_ID: _ClassVar[Removal]
TIES_UNSPECIFIED: Ties
TIES_INDEX: Ties
TIES_EXPECTED: Ties
TIES_BEST: Ties
TIES_WORST: Ties
TIES_ID_DESCENDING: Ties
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
RADIUS_AVERAGE_NON_EMPTY: RadiusAverage
GAIN_UNSPECIFIED: Gain
GAIN_EXPONENTIAL: Gain
GAIN_LINEAR: Gain
NEGATIVE_LABELS_UNSPECIFIED: NegativeLabels
NEGATIVE_LABELS_UNLABELLED: NegativeLabels
NEGATIVE_LABELS_CLASS: NegativeLabels
SIMILARITY_UNSPECIFIED: Similarity
SIMILARITY_COSINE: Similarity
SIMILARITY_DOT: Similarity
SIMILARITY_L2: Similarity
AP_RULE_UNSPECIFIED: ApRule
AP_RULE_STEPS: ApRule
AP_RULE_TRAPEZOID: ApRule
PRECISION_RULE_UNSPECIFIED: PrecisionRule
PRECISION_RULE_PLAIN: PrecisionRule
PRECISION_RULE_CLIPPED: PrecisionRule
AVERAGE_UNSPECIFIED: Average
AVERAGE_QUERY: Average
AVERAGE_CLASS: Average
REMOVAL_UNSPECIFIED: Removal
REMOVAL_NONE: Removal
REMOVAL_SAME_CAMERA: Removal
REMOVAL_JUNK_ID: Removal
REMOVAL_EQUAL_ID: Removal

class RetrievalOptions(_message.Message):
    __slots__ = ("name", "top_k", "ranks", "all_ranks", "no_curves", "ties", "ap_divisor", "skip", "radius_average", "graded", "gain", "leave_one_out", "negative_labels", "per_query", "bootstrap", "dataset", "record", "notes", "tags", "request_id", "protocol", "similarity", "ap_rule", "precision_rule", "average", "remove", "min_grade", "both_directions", "show_top", "by_class")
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
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    AP_RULE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_RULE_FIELD_NUMBER: _ClassVar[int]
    AVERAGE_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    MIN_GRADE_FIELD_NUMBER: _ClassVar[int]
    BOTH_DIRECTIONS_FIELD_NUMBER: _ClassVar[int]
    SHOW_TOP_FIELD_NUMBER: _ClassVar[int]
    BY_CLASS_FIELD_NUMBER: _ClassVar[int]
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
    protocol: str
    similarity: Similarity
    ap_rule: ApRule
    precision_rule: PrecisionRule
    average: Average
    remove: _containers.RepeatedScalarFieldContainer[Removal]
    min_grade: int
    both_directions: bool
    show_top: int
    by_class: bool
    def __init__(self, name: _Optional[str] = ..., top_k: _Optional[_Iterable[int]] = ..., ranks: _Optional[_Iterable[int]] = ..., all_ranks: _Optional[bool] = ..., no_curves: _Optional[bool] = ..., ties: _Optional[_Union[Ties, str]] = ..., ap_divisor: _Optional[_Union[ApDivisor, str]] = ..., skip: _Optional[_Union[Skip, str]] = ..., radius_average: _Optional[_Union[RadiusAverage, str]] = ..., graded: _Optional[bool] = ..., gain: _Optional[_Union[Gain, str]] = ..., leave_one_out: _Optional[bool] = ..., negative_labels: _Optional[_Union[NegativeLabels, str]] = ..., per_query: _Optional[bool] = ..., bootstrap: _Optional[_Union[_common_pb2.Bootstrap, _Mapping]] = ..., dataset: _Optional[str] = ..., record: _Optional[_Union[_common_pb2.Record, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ..., tags: _Optional[_Mapping[str, str]] = ..., request_id: _Optional[str] = ..., protocol: _Optional[str] = ..., similarity: _Optional[_Union[Similarity, str]] = ..., ap_rule: _Optional[_Union[ApRule, str]] = ..., precision_rule: _Optional[_Union[PrecisionRule, str]] = ..., average: _Optional[_Union[Average, str]] = ..., remove: _Optional[_Iterable[_Union[Removal, str]]] = ..., min_grade: _Optional[int] = ..., both_directions: _Optional[bool] = ..., show_top: _Optional[int] = ..., by_class: _Optional[bool] = ...) -> None: ...

class RetrievalArrays(_message.Message):
    __slots__ = ("query_codes", "gallery_codes", "query_labels", "gallery_labels", "query_ids", "gallery_ids", "query_embeddings", "gallery_embeddings", "scores", "distances", "transposed", "reverse_query_codes", "reverse_gallery_codes", "reverse_query_embeddings", "reverse_gallery_embeddings", "query_label_lists", "gallery_label_lists", "class_names", "query_cameras", "gallery_cameras", "query_text_ids", "gallery_text_ids", "query_names", "gallery_names", "qrels", "easy", "hard", "junk", "query_run", "matrix_rows")
    QUERY_CODES_FIELD_NUMBER: _ClassVar[int]
    GALLERY_CODES_FIELD_NUMBER: _ClassVar[int]
    QUERY_LABELS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_LABELS_FIELD_NUMBER: _ClassVar[int]
    QUERY_IDS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_IDS_FIELD_NUMBER: _ClassVar[int]
    QUERY_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    DISTANCES_FIELD_NUMBER: _ClassVar[int]
    TRANSPOSED_FIELD_NUMBER: _ClassVar[int]
    REVERSE_QUERY_CODES_FIELD_NUMBER: _ClassVar[int]
    REVERSE_GALLERY_CODES_FIELD_NUMBER: _ClassVar[int]
    REVERSE_QUERY_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    REVERSE_GALLERY_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    QUERY_LABEL_LISTS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_LABEL_LISTS_FIELD_NUMBER: _ClassVar[int]
    CLASS_NAMES_FIELD_NUMBER: _ClassVar[int]
    QUERY_CAMERAS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_CAMERAS_FIELD_NUMBER: _ClassVar[int]
    QUERY_TEXT_IDS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_TEXT_IDS_FIELD_NUMBER: _ClassVar[int]
    QUERY_NAMES_FIELD_NUMBER: _ClassVar[int]
    GALLERY_NAMES_FIELD_NUMBER: _ClassVar[int]
    QRELS_FIELD_NUMBER: _ClassVar[int]
    EASY_FIELD_NUMBER: _ClassVar[int]
    HARD_FIELD_NUMBER: _ClassVar[int]
    JUNK_FIELD_NUMBER: _ClassVar[int]
    QUERY_RUN_FIELD_NUMBER: _ClassVar[int]
    MATRIX_ROWS_FIELD_NUMBER: _ClassVar[int]
    query_codes: _arrays_pb2.Codes
    gallery_codes: _arrays_pb2.Codes
    query_labels: _arrays_pb2.Labels
    gallery_labels: _arrays_pb2.Labels
    query_ids: _arrays_pb2.Ids
    gallery_ids: _arrays_pb2.Ids
    query_embeddings: _retrieval_arrays_pb2.Matrix
    gallery_embeddings: _retrieval_arrays_pb2.Matrix
    scores: _retrieval_arrays_pb2.Matrix
    distances: _retrieval_arrays_pb2.Matrix
    transposed: _retrieval_arrays_pb2.Matrix
    reverse_query_codes: _arrays_pb2.Codes
    reverse_gallery_codes: _arrays_pb2.Codes
    reverse_query_embeddings: _retrieval_arrays_pb2.Matrix
    reverse_gallery_embeddings: _retrieval_arrays_pb2.Matrix
    query_label_lists: _retrieval_arrays_pb2.Lists
    gallery_label_lists: _retrieval_arrays_pb2.Lists
    class_names: _retrieval_arrays_pb2.Texts
    query_cameras: _arrays_pb2.Labels
    gallery_cameras: _arrays_pb2.Labels
    query_text_ids: _retrieval_arrays_pb2.Texts
    gallery_text_ids: _retrieval_arrays_pb2.Texts
    query_names: _retrieval_arrays_pb2.Texts
    gallery_names: _retrieval_arrays_pb2.Texts
    qrels: _retrieval_arrays_pb2.Qrels
    easy: _retrieval_arrays_pb2.Lists
    hard: _retrieval_arrays_pb2.Lists
    junk: _retrieval_arrays_pb2.Lists
    query_run: _retrieval_arrays_pb2.RankedLists
    matrix_rows: int
    def __init__(self, query_codes: _Optional[_Union[_arrays_pb2.Codes, _Mapping]] = ..., gallery_codes: _Optional[_Union[_arrays_pb2.Codes, _Mapping]] = ..., query_labels: _Optional[_Union[_arrays_pb2.Labels, _Mapping]] = ..., gallery_labels: _Optional[_Union[_arrays_pb2.Labels, _Mapping]] = ..., query_ids: _Optional[_Union[_arrays_pb2.Ids, _Mapping]] = ..., gallery_ids: _Optional[_Union[_arrays_pb2.Ids, _Mapping]] = ..., query_embeddings: _Optional[_Union[_retrieval_arrays_pb2.Matrix, _Mapping]] = ..., gallery_embeddings: _Optional[_Union[_retrieval_arrays_pb2.Matrix, _Mapping]] = ..., scores: _Optional[_Union[_retrieval_arrays_pb2.Matrix, _Mapping]] = ..., distances: _Optional[_Union[_retrieval_arrays_pb2.Matrix, _Mapping]] = ..., transposed: _Optional[_Union[_retrieval_arrays_pb2.Matrix, _Mapping]] = ..., reverse_query_codes: _Optional[_Union[_arrays_pb2.Codes, _Mapping]] = ..., reverse_gallery_codes: _Optional[_Union[_arrays_pb2.Codes, _Mapping]] = ..., reverse_query_embeddings: _Optional[_Union[_retrieval_arrays_pb2.Matrix, _Mapping]] = ..., reverse_gallery_embeddings: _Optional[_Union[_retrieval_arrays_pb2.Matrix, _Mapping]] = ..., query_label_lists: _Optional[_Union[_retrieval_arrays_pb2.Lists, _Mapping]] = ..., gallery_label_lists: _Optional[_Union[_retrieval_arrays_pb2.Lists, _Mapping]] = ..., class_names: _Optional[_Union[_retrieval_arrays_pb2.Texts, _Mapping]] = ..., query_cameras: _Optional[_Union[_arrays_pb2.Labels, _Mapping]] = ..., gallery_cameras: _Optional[_Union[_arrays_pb2.Labels, _Mapping]] = ..., query_text_ids: _Optional[_Union[_retrieval_arrays_pb2.Texts, _Mapping]] = ..., gallery_text_ids: _Optional[_Union[_retrieval_arrays_pb2.Texts, _Mapping]] = ..., query_names: _Optional[_Union[_retrieval_arrays_pb2.Texts, _Mapping]] = ..., gallery_names: _Optional[_Union[_retrieval_arrays_pb2.Texts, _Mapping]] = ..., qrels: _Optional[_Union[_retrieval_arrays_pb2.Qrels, _Mapping]] = ..., easy: _Optional[_Union[_retrieval_arrays_pb2.Lists, _Mapping]] = ..., hard: _Optional[_Union[_retrieval_arrays_pb2.Lists, _Mapping]] = ..., junk: _Optional[_Union[_retrieval_arrays_pb2.Lists, _Mapping]] = ..., query_run: _Optional[_Union[_retrieval_arrays_pb2.RankedLists, _Mapping]] = ..., matrix_rows: _Optional[int] = ...) -> None: ...

class RetrievalCommit(_message.Message):
    __slots__ = ("query_rows", "gallery_rows", "judgements")
    QUERY_ROWS_FIELD_NUMBER: _ClassVar[int]
    GALLERY_ROWS_FIELD_NUMBER: _ClassVar[int]
    JUDGEMENTS_FIELD_NUMBER: _ClassVar[int]
    query_rows: int
    gallery_rows: int
    judgements: int
    def __init__(self, query_rows: _Optional[int] = ..., gallery_rows: _Optional[int] = ..., judgements: _Optional[int] = ...) -> None: ...

class RetrievalDefinition(_message.Message):
    __slots__ = ("text", "top_k", "ties", "ap_divisor", "skip", "radius_average", "gain", "leave_one_out", "protocol", "overrides", "similarity", "ap_rule", "precision_rule", "average", "removed", "min_grade", "whole_ranking", "ranks_asked", "direction")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    TIES_FIELD_NUMBER: _ClassVar[int]
    AP_DIVISOR_FIELD_NUMBER: _ClassVar[int]
    SKIP_FIELD_NUMBER: _ClassVar[int]
    RADIUS_AVERAGE_FIELD_NUMBER: _ClassVar[int]
    GAIN_FIELD_NUMBER: _ClassVar[int]
    LEAVE_ONE_OUT_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    OVERRIDES_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    AP_RULE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_RULE_FIELD_NUMBER: _ClassVar[int]
    AVERAGE_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    MIN_GRADE_FIELD_NUMBER: _ClassVar[int]
    WHOLE_RANKING_FIELD_NUMBER: _ClassVar[int]
    RANKS_ASKED_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    text: str
    top_k: int
    ties: Ties
    ap_divisor: ApDivisor
    skip: Skip
    radius_average: RadiusAverage
    gain: Gain
    leave_one_out: bool
    protocol: str
    overrides: _containers.RepeatedScalarFieldContainer[str]
    similarity: str
    ap_rule: ApRule
    precision_rule: PrecisionRule
    average: Average
    removed: _containers.RepeatedScalarFieldContainer[str]
    min_grade: int
    whole_ranking: bool
    ranks_asked: bool
    direction: str
    def __init__(self, text: _Optional[str] = ..., top_k: _Optional[int] = ..., ties: _Optional[_Union[Ties, str]] = ..., ap_divisor: _Optional[_Union[ApDivisor, str]] = ..., skip: _Optional[_Union[Skip, str]] = ..., radius_average: _Optional[_Union[RadiusAverage, str]] = ..., gain: _Optional[_Union[Gain, str]] = ..., leave_one_out: _Optional[bool] = ..., protocol: _Optional[str] = ..., overrides: _Optional[_Iterable[str]] = ..., similarity: _Optional[str] = ..., ap_rule: _Optional[_Union[ApRule, str]] = ..., precision_rule: _Optional[_Union[PrecisionRule, str]] = ..., average: _Optional[_Union[Average, str]] = ..., removed: _Optional[_Iterable[str]] = ..., min_grade: _Optional[int] = ..., whole_ranking: _Optional[bool] = ..., ranks_asked: _Optional[bool] = ..., direction: _Optional[str] = ...) -> None: ...

class RankCurve(_message.Message):
    __slots__ = ("k", "precision", "recall", "hit_rate")
    K_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    HIT_RATE_FIELD_NUMBER: _ClassVar[int]
    k: _containers.RepeatedScalarFieldContainer[int]
    precision: _containers.RepeatedScalarFieldContainer[float]
    recall: _containers.RepeatedScalarFieldContainer[float]
    hit_rate: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, k: _Optional[_Iterable[int]] = ..., precision: _Optional[_Iterable[float]] = ..., recall: _Optional[_Iterable[float]] = ..., hit_rate: _Optional[_Iterable[float]] = ...) -> None: ...

class RadiusCurve(_message.Message):
    __slots__ = ("radius", "precision", "recall", "empty_share")
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    EMPTY_SHARE_FIELD_NUMBER: _ClassVar[int]
    radius: _containers.RepeatedScalarFieldContainer[int]
    precision: _containers.RepeatedScalarFieldContainer[float]
    recall: _containers.RepeatedScalarFieldContainer[float]
    empty_share: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, radius: _Optional[_Iterable[int]] = ..., precision: _Optional[_Iterable[float]] = ..., recall: _Optional[_Iterable[float]] = ..., empty_share: _Optional[_Iterable[float]] = ...) -> None: ...

class DistanceShares(_message.Message):
    __slots__ = ("relevant", "irrelevant")
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    IRRELEVANT_FIELD_NUMBER: _ClassVar[int]
    relevant: _containers.RepeatedScalarFieldContainer[float]
    irrelevant: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, relevant: _Optional[_Iterable[float]] = ..., irrelevant: _Optional[_Iterable[float]] = ...) -> None: ...

class ScoreShares(_message.Message):
    __slots__ = ("edges", "relevant", "irrelevant")
    EDGES_FIELD_NUMBER: _ClassVar[int]
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    IRRELEVANT_FIELD_NUMBER: _ClassVar[int]
    edges: _containers.RepeatedScalarFieldContainer[float]
    relevant: _containers.RepeatedScalarFieldContainer[float]
    irrelevant: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, edges: _Optional[_Iterable[float]] = ..., relevant: _Optional[_Iterable[float]] = ..., irrelevant: _Optional[_Iterable[float]] = ...) -> None: ...

class TopItems(_message.Message):
    __slots__ = ("query", "ap", "relevant_items", "first_rank", "items", "scores", "relevant")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    AP_FIELD_NUMBER: _ClassVar[int]
    RELEVANT_ITEMS_FIELD_NUMBER: _ClassVar[int]
    FIRST_RANK_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    query: str
    ap: float
    relevant_items: int
    first_rank: float
    items: _containers.RepeatedScalarFieldContainer[str]
    scores: _containers.RepeatedScalarFieldContainer[float]
    relevant: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, query: _Optional[str] = ..., ap: _Optional[float] = ..., relevant_items: _Optional[int] = ..., first_rank: _Optional[float] = ..., items: _Optional[_Iterable[str]] = ..., scores: _Optional[_Iterable[float]] = ..., relevant: _Optional[_Iterable[bool]] = ...) -> None: ...

class ClassScores(_message.Message):
    __slots__ = ("name", "queries", "cutoffs", "map", "map_at_r", "r_precision", "mrr", "minp")
    NAME_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    CUTOFFS_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    MAP_AT_R_FIELD_NUMBER: _ClassVar[int]
    R_PRECISION_FIELD_NUMBER: _ClassVar[int]
    MRR_FIELD_NUMBER: _ClassVar[int]
    MINP_FIELD_NUMBER: _ClassVar[int]
    name: str
    queries: int
    cutoffs: _containers.RepeatedCompositeFieldContainer[CutoffScores]
    map: float
    map_at_r: float
    r_precision: float
    mrr: float
    minp: float
    def __init__(self, name: _Optional[str] = ..., queries: _Optional[int] = ..., cutoffs: _Optional[_Iterable[_Union[CutoffScores, _Mapping]]] = ..., map: _Optional[float] = ..., map_at_r: _Optional[float] = ..., r_precision: _Optional[float] = ..., mrr: _Optional[float] = ..., minp: _Optional[float] = ...) -> None: ...

class QueryScores(_message.Message):
    __slots__ = ("ap", "ap_tie_aware", "precision", "recall", "ndcg", "acg", "wap", "relevant", "counted", "hit", "reciprocal_rank", "weight")
    AP_FIELD_NUMBER: _ClassVar[int]
    AP_TIE_AWARE_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    NDCG_FIELD_NUMBER: _ClassVar[int]
    ACG_FIELD_NUMBER: _ClassVar[int]
    WAP_FIELD_NUMBER: _ClassVar[int]
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    COUNTED_FIELD_NUMBER: _ClassVar[int]
    HIT_FIELD_NUMBER: _ClassVar[int]
    RECIPROCAL_RANK_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    ap: _containers.RepeatedScalarFieldContainer[float]
    ap_tie_aware: _containers.RepeatedScalarFieldContainer[float]
    precision: _containers.RepeatedScalarFieldContainer[float]
    recall: _containers.RepeatedScalarFieldContainer[float]
    ndcg: _containers.RepeatedScalarFieldContainer[float]
    acg: _containers.RepeatedScalarFieldContainer[float]
    wap: _containers.RepeatedScalarFieldContainer[float]
    relevant: _containers.RepeatedScalarFieldContainer[int]
    counted: _containers.RepeatedScalarFieldContainer[bool]
    hit: _containers.RepeatedScalarFieldContainer[float]
    reciprocal_rank: _containers.RepeatedScalarFieldContainer[float]
    weight: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, ap: _Optional[_Iterable[float]] = ..., ap_tie_aware: _Optional[_Iterable[float]] = ..., precision: _Optional[_Iterable[float]] = ..., recall: _Optional[_Iterable[float]] = ..., ndcg: _Optional[_Iterable[float]] = ..., acg: _Optional[_Iterable[float]] = ..., wap: _Optional[_Iterable[float]] = ..., relevant: _Optional[_Iterable[int]] = ..., counted: _Optional[_Iterable[bool]] = ..., hit: _Optional[_Iterable[float]] = ..., reciprocal_rank: _Optional[_Iterable[float]] = ..., weight: _Optional[_Iterable[float]] = ...) -> None: ...

class CutoffScores(_message.Message):
    __slots__ = ("top_k", "map", "map_tie_aware", "precision_at_k", "recall_at_k", "ndcg", "acg", "wap", "map_interval", "per_query", "hit_rate", "mrr")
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
    HIT_RATE_FIELD_NUMBER: _ClassVar[int]
    MRR_FIELD_NUMBER: _ClassVar[int]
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
    hit_rate: float
    mrr: float
    def __init__(self, top_k: _Optional[int] = ..., map: _Optional[float] = ..., map_tie_aware: _Optional[float] = ..., precision_at_k: _Optional[float] = ..., recall_at_k: _Optional[float] = ..., ndcg: _Optional[float] = ..., acg: _Optional[float] = ..., wap: _Optional[float] = ..., map_interval: _Optional[_Union[_common_pb2.Interval, _Mapping]] = ..., per_query: _Optional[_Union[QueryScores, _Mapping]] = ..., hit_rate: _Optional[float] = ..., mrr: _Optional[float] = ...) -> None: ...

class RetrievalResult(_message.Message):
    __slots__ = ("name", "map", "map_tie_aware", "precision_at_k", "recall_at_k", "ndcg", "acg", "wap", "map_interval", "cutoffs", "pr_by_rank", "pr_by_radius", "distances", "definition", "notes", "queries", "gallery", "bits", "labels_digest", "identity", "summaries", "tags", "warnings", "map_at_r", "r_precision", "mrr", "minp", "mean_rank", "median_rank", "hit_rate", "rsum", "reverse", "score_shares", "top", "classes", "dims", "counted_queries")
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
    MAP_AT_R_FIELD_NUMBER: _ClassVar[int]
    R_PRECISION_FIELD_NUMBER: _ClassVar[int]
    MRR_FIELD_NUMBER: _ClassVar[int]
    MINP_FIELD_NUMBER: _ClassVar[int]
    MEAN_RANK_FIELD_NUMBER: _ClassVar[int]
    MEDIAN_RANK_FIELD_NUMBER: _ClassVar[int]
    HIT_RATE_FIELD_NUMBER: _ClassVar[int]
    RSUM_FIELD_NUMBER: _ClassVar[int]
    REVERSE_FIELD_NUMBER: _ClassVar[int]
    SCORE_SHARES_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    DIMS_FIELD_NUMBER: _ClassVar[int]
    COUNTED_QUERIES_FIELD_NUMBER: _ClassVar[int]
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
    map_at_r: float
    r_precision: float
    mrr: float
    minp: float
    mean_rank: float
    median_rank: float
    hit_rate: float
    rsum: float
    reverse: RetrievalResult
    score_shares: ScoreShares
    top: _containers.RepeatedCompositeFieldContainer[TopItems]
    classes: _containers.RepeatedCompositeFieldContainer[ClassScores]
    dims: int
    counted_queries: int
    def __init__(self, name: _Optional[str] = ..., map: _Optional[float] = ..., map_tie_aware: _Optional[float] = ..., precision_at_k: _Optional[float] = ..., recall_at_k: _Optional[float] = ..., ndcg: _Optional[float] = ..., acg: _Optional[float] = ..., wap: _Optional[float] = ..., map_interval: _Optional[_Union[_common_pb2.Interval, _Mapping]] = ..., cutoffs: _Optional[_Iterable[_Union[CutoffScores, _Mapping]]] = ..., pr_by_rank: _Optional[_Union[RankCurve, _Mapping]] = ..., pr_by_radius: _Optional[_Union[RadiusCurve, _Mapping]] = ..., distances: _Optional[_Union[DistanceShares, _Mapping]] = ..., definition: _Optional[_Union[RetrievalDefinition, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ..., queries: _Optional[int] = ..., gallery: _Optional[int] = ..., bits: _Optional[int] = ..., labels_digest: _Optional[str] = ..., identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., summaries: _Optional[_Iterable[_Union[_common_pb2.Summary, _Mapping]]] = ..., tags: _Optional[_Mapping[str, str]] = ..., warnings: _Optional[_Iterable[str]] = ..., map_at_r: _Optional[float] = ..., r_precision: _Optional[float] = ..., mrr: _Optional[float] = ..., minp: _Optional[float] = ..., mean_rank: _Optional[float] = ..., median_rank: _Optional[float] = ..., hit_rate: _Optional[float] = ..., rsum: _Optional[float] = ..., reverse: _Optional[_Union[RetrievalResult, _Mapping]] = ..., score_shares: _Optional[_Union[ScoreShares, _Mapping]] = ..., top: _Optional[_Iterable[_Union[TopItems, _Mapping]]] = ..., classes: _Optional[_Iterable[_Union[ClassScores, _Mapping]]] = ..., dims: _Optional[int] = ..., counted_queries: _Optional[int] = ...) -> None: ...

class RetrievalReport(_message.Message):
    __slots__ = ("results", "comparison")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[RetrievalResult]
    comparison: _common_pb2.Comparison
    def __init__(self, results: _Optional[_Iterable[_Union[RetrievalResult, _Mapping]]] = ..., comparison: _Optional[_Union[_common_pb2.Comparison, _Mapping]] = ...) -> None: ...

class RetrievalContents(_message.Message):
    __slots__ = ("arrays", "dims", "rules")
    class RulesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    DIMS_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    arrays: _containers.RepeatedScalarFieldContainer[str]
    dims: int
    rules: _containers.ScalarMap[str, str]
    def __init__(self, arrays: _Optional[_Iterable[str]] = ..., dims: _Optional[int] = ..., rules: _Optional[_Mapping[str, str]] = ...) -> None: ...
