from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Chunk(_message.Message):
    __slots__ = ("data", "total_bytes")
    DATA_FIELD_NUMBER: _ClassVar[int]
    TOTAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    total_bytes: int
    def __init__(self, data: _Optional[bytes] = ..., total_bytes: _Optional[int] = ...) -> None: ...

class Bootstrap(_message.Message):
    __slots__ = ("resamples", "seed", "confidence")
    RESAMPLES_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    resamples: int
    seed: int
    confidence: float
    def __init__(self, resamples: _Optional[int] = ..., seed: _Optional[int] = ..., confidence: _Optional[float] = ...) -> None: ...

class Interval(_message.Message):
    __slots__ = ("low", "high", "bootstrap")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    BOOTSTRAP_FIELD_NUMBER: _ClassVar[int]
    low: float
    high: float
    bootstrap: Bootstrap
    def __init__(self, low: _Optional[float] = ..., high: _Optional[float] = ..., bootstrap: _Optional[_Union[Bootstrap, _Mapping]] = ...) -> None: ...

class Difference(_message.Message):
    __slots__ = ("first", "second", "first_score", "second_score", "difference", "interval", "p_value")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    FIRST_SCORE_FIELD_NUMBER: _ClassVar[int]
    SECOND_SCORE_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCE_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    first: str
    second: str
    first_score: float
    second_score: float
    difference: float
    interval: Interval
    p_value: float
    def __init__(self, first: _Optional[str] = ..., second: _Optional[str] = ..., first_score: _Optional[float] = ..., second_score: _Optional[float] = ..., difference: _Optional[float] = ..., interval: _Optional[_Union[Interval, _Mapping]] = ..., p_value: _Optional[float] = ...) -> None: ...

class Comparison(_message.Message):
    __slots__ = ("figure", "samples", "differences", "unit")
    FIGURE_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCES_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    figure: str
    samples: int
    differences: _containers.RepeatedCompositeFieldContainer[Difference]
    unit: str
    def __init__(self, figure: _Optional[str] = ..., samples: _Optional[int] = ..., differences: _Optional[_Iterable[_Union[Difference, _Mapping]]] = ..., unit: _Optional[str] = ...) -> None: ...

class Record(_message.Message):
    __slots__ = ("run", "step", "replace", "request_id")
    RUN_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    run: str
    step: int
    replace: bool
    request_id: str
    def __init__(self, run: _Optional[str] = ..., step: _Optional[int] = ..., replace: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class Identity(_message.Message):
    __slots__ = ("kind", "rules", "truth", "scope", "division")
    class RulesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class DivisionEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    KIND_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    TRUTH_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    DIVISION_FIELD_NUMBER: _ClassVar[int]
    kind: str
    rules: _containers.ScalarMap[str, str]
    truth: str
    scope: str
    division: _containers.ScalarMap[str, str]
    def __init__(self, kind: _Optional[str] = ..., rules: _Optional[_Mapping[str, str]] = ..., truth: _Optional[str] = ..., scope: _Optional[str] = ..., division: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Figure(_message.Message):
    __slots__ = ("name", "label", "value", "headline", "lower_is_better", "is_fraction")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    HEADLINE_FIELD_NUMBER: _ClassVar[int]
    LOWER_IS_BETTER_FIELD_NUMBER: _ClassVar[int]
    IS_FRACTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    label: str
    value: float
    headline: bool
    lower_is_better: bool
    is_fraction: bool
    def __init__(self, name: _Optional[str] = ..., label: _Optional[str] = ..., value: _Optional[float] = ..., headline: _Optional[bool] = ..., lower_is_better: _Optional[bool] = ..., is_fraction: _Optional[bool] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("name", "identity", "ranked_by", "figures", "definition", "coverage", "tags")
    class TagsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    RANKED_BY_FIELD_NUMBER: _ClassVar[int]
    FIGURES_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    name: str
    identity: Identity
    ranked_by: str
    figures: _containers.RepeatedCompositeFieldContainer[Figure]
    definition: str
    coverage: str
    tags: _containers.ScalarMap[str, str]
    def __init__(self, name: _Optional[str] = ..., identity: _Optional[_Union[Identity, _Mapping]] = ..., ranked_by: _Optional[str] = ..., figures: _Optional[_Iterable[_Union[Figure, _Mapping]]] = ..., definition: _Optional[str] = ..., coverage: _Optional[str] = ..., tags: _Optional[_Mapping[str, str]] = ...) -> None: ...
