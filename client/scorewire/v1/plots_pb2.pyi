from scorewire.v1 import mot_pb2 as _mot_pb2
from scorewire.v1 import retrieval_pb2 as _retrieval_pb2
from scorewire.v1 import store_pb2 as _store_pb2
from scorewire.v1 import tracking_pb2 as _tracking_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PlotKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PLOT_KIND_UNSPECIFIED: _ClassVar[PlotKind]
    PLOT_KIND_PR_BY_RANK: _ClassVar[PlotKind]
    PLOT_KIND_PR_BY_RADIUS: _ClassVar[PlotKind]
    PLOT_KIND_PRECISION_AT_K: _ClassVar[PlotKind]
    PLOT_KIND_DISTANCES: _ClassVar[PlotKind]
    PLOT_KIND_SUCCESS: _ClassVar[PlotKind]
    PLOT_KIND_PRECISION: _ClassVar[PlotKind]
    PLOT_KIND_NORM_PRECISION: _ClassVar[PlotKind]
    PLOT_KIND_OVERLAP_BY_FRAME: _ClassVar[PlotKind]
    PLOT_KIND_ERROR_BY_FRAME: _ClassVar[PlotKind]
    PLOT_KIND_ATTRIBUTES: _ClassVar[PlotKind]
    PLOT_KIND_STEPS: _ClassVar[PlotKind]
    PLOT_KIND_HOTA_BY_ALPHA: _ClassVar[PlotKind]
    PLOT_KIND_DETECTION_ASSOCIATION: _ClassVar[PlotKind]
    PLOT_KIND_TIMELINE: _ClassVar[PlotKind]
    PLOT_KIND_CMC: _ClassVar[PlotKind]
    PLOT_KIND_SCORES: _ClassVar[PlotKind]
    PLOT_KIND_RADAR: _ClassVar[PlotKind]
    PLOT_KIND_BY_TAG: _ClassVar[PlotKind]

class ImageFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    IMAGE_FORMAT_UNSPECIFIED: _ClassVar[ImageFormat]
    IMAGE_FORMAT_PNG: _ClassVar[ImageFormat]
    IMAGE_FORMAT_SVG: _ClassVar[ImageFormat]
    IMAGE_FORMAT_PDF: _ClassVar[ImageFormat]
PLOT_KIND_UNSPECIFIED: PlotKind
PLOT_KIND_PR_BY_RANK: PlotKind
PLOT_KIND_PR_BY_RADIUS: PlotKind
PLOT_KIND_PRECISION_AT_K: PlotKind
PLOT_KIND_DISTANCES: PlotKind
PLOT_KIND_SUCCESS: PlotKind
PLOT_KIND_PRECISION: PlotKind
PLOT_KIND_NORM_PRECISION: PlotKind
PLOT_KIND_OVERLAP_BY_FRAME: PlotKind
PLOT_KIND_ERROR_BY_FRAME: PlotKind
PLOT_KIND_ATTRIBUTES: PlotKind
PLOT_KIND_STEPS: PlotKind
PLOT_KIND_HOTA_BY_ALPHA: PlotKind
PLOT_KIND_DETECTION_ASSOCIATION: PlotKind
PLOT_KIND_TIMELINE: PlotKind
PLOT_KIND_CMC: PlotKind
PLOT_KIND_SCORES: PlotKind
PLOT_KIND_RADAR: PlotKind
PLOT_KIND_BY_TAG: PlotKind
IMAGE_FORMAT_UNSPECIFIED: ImageFormat
IMAGE_FORMAT_PNG: ImageFormat
IMAGE_FORMAT_SVG: ImageFormat
IMAGE_FORMAT_PDF: ImageFormat

class LineStyle(_message.Message):
    __slots__ = ("name", "color", "dash", "width", "marker")
    NAME_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    DASH_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    MARKER_FIELD_NUMBER: _ClassVar[int]
    name: str
    color: str
    dash: str
    width: float
    marker: str
    def __init__(self, name: _Optional[str] = ..., color: _Optional[str] = ..., dash: _Optional[str] = ..., width: _Optional[float] = ..., marker: _Optional[str] = ...) -> None: ...

class AxisRange(_message.Message):
    __slots__ = ("low", "high")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    low: float
    high: float
    def __init__(self, low: _Optional[float] = ..., high: _Optional[float] = ...) -> None: ...

class PlotRequest(_message.Message):
    __slots__ = ("retrieval", "tracking", "runs", "kinds", "sequence", "format", "width", "height", "dpi", "styles", "mot", "sequences", "title", "no_scores", "markers", "x_range", "y_range", "top", "against", "figures", "lines")
    RETRIEVAL_FIELD_NUMBER: _ClassVar[int]
    TRACKING_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    DPI_FIELD_NUMBER: _ClassVar[int]
    STYLES_FIELD_NUMBER: _ClassVar[int]
    MOT_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    NO_SCORES_FIELD_NUMBER: _ClassVar[int]
    MARKERS_FIELD_NUMBER: _ClassVar[int]
    X_RANGE_FIELD_NUMBER: _ClassVar[int]
    Y_RANGE_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    AGAINST_FIELD_NUMBER: _ClassVar[int]
    FIGURES_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    retrieval: _containers.RepeatedCompositeFieldContainer[_retrieval_pb2.RetrievalResult]
    tracking: _containers.RepeatedCompositeFieldContainer[_tracking_pb2.TrackingResult]
    runs: _containers.RepeatedCompositeFieldContainer[_store_pb2.Run]
    kinds: _containers.RepeatedScalarFieldContainer[PlotKind]
    sequence: str
    format: ImageFormat
    width: float
    height: float
    dpi: int
    styles: _containers.RepeatedCompositeFieldContainer[LineStyle]
    mot: _containers.RepeatedCompositeFieldContainer[_mot_pb2.MotResult]
    sequences: _containers.RepeatedScalarFieldContainer[str]
    title: str
    no_scores: bool
    markers: bool
    x_range: AxisRange
    y_range: AxisRange
    top: int
    against: str
    figures: _containers.RepeatedScalarFieldContainer[str]
    lines: str
    def __init__(self, retrieval: _Optional[_Iterable[_Union[_retrieval_pb2.RetrievalResult, _Mapping]]] = ..., tracking: _Optional[_Iterable[_Union[_tracking_pb2.TrackingResult, _Mapping]]] = ..., runs: _Optional[_Iterable[_Union[_store_pb2.Run, _Mapping]]] = ..., kinds: _Optional[_Iterable[_Union[PlotKind, str]]] = ..., sequence: _Optional[str] = ..., format: _Optional[_Union[ImageFormat, str]] = ..., width: _Optional[float] = ..., height: _Optional[float] = ..., dpi: _Optional[int] = ..., styles: _Optional[_Iterable[_Union[LineStyle, _Mapping]]] = ..., mot: _Optional[_Iterable[_Union[_mot_pb2.MotResult, _Mapping]]] = ..., sequences: _Optional[_Iterable[str]] = ..., title: _Optional[str] = ..., no_scores: _Optional[bool] = ..., markers: _Optional[bool] = ..., x_range: _Optional[_Union[AxisRange, _Mapping]] = ..., y_range: _Optional[_Union[AxisRange, _Mapping]] = ..., top: _Optional[int] = ..., against: _Optional[str] = ..., figures: _Optional[_Iterable[str]] = ..., lines: _Optional[str] = ...) -> None: ...

class Image(_message.Message):
    __slots__ = ("file_name", "media_type", "data")
    FILE_NAME_FIELD_NUMBER: _ClassVar[int]
    MEDIA_TYPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    file_name: str
    media_type: str
    data: bytes
    def __init__(self, file_name: _Optional[str] = ..., media_type: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...

class PlotResponse(_message.Message):
    __slots__ = ("images",)
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    images: _containers.RepeatedCompositeFieldContainer[Image]
    def __init__(self, images: _Optional[_Iterable[_Union[Image, _Mapping]]] = ...) -> None: ...
