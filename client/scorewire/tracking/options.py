"""The keyword options of single-target tracking."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from scorewire import values
from scorewire.codec.enums import number_of
from scorewire.options import SharedOptions, bootstrap_message, fill_shared
from scorewire.tracking.sequences import Boxes, Run, Truth
from scorewire.transport.base import Progress
from scorewire.v1 import arrays_pb2, tracking_pb2

BoxFormat = Literal["xywh", "xyxy", "cxcywh"]
type Predicted = Boxes | Run | Sequence[Run]


class TrackingOptions(SharedOptions, total=False):
    """The options of `Client.tracking_stream`, which `Client.tracking` takes too."""

    name: str
    """The name of a sole tracker, "tracker" by default."""
    protocol: str | None
    """The toolkit whose rules to follow, such as "otb", or "all". By default it is the data set's, or else "plain"."""
    benchmark: str | None
    """The benchmark's name, for titles and captions. By default it is the data set's. It moves no figure."""
    sequences: Sequence[str] | None
    """Score only these sequences of the truth or the data set."""
    per_frame: bool
    """Also return each frame's overlap and errors, in each sequence's `per_frame`."""
    first_run: bool
    """Score only each sequence's first run, which is the one-pass run of TRE results."""
    allow_incomplete: bool
    """Score missing sequences and frames as failures, rather than refuse them."""
    compare: bool
    """Also give intervals, and compare the trackers in pairs."""
    overlap_thresholds: Sequence[float] | None
    """Rising thresholds for the plain protocol's success curve."""
    error_thresholds: Sequence[float] | None
    """The same in pixels, for its precision curve."""
    norm_error_thresholds: Sequence[float] | None
    """The same for its normalised precision curve."""
    box_format: BoxFormat
    """What a box's four numbers are: left, top, width and height by default; two corners; or centre and size."""
    truth_format: BoxFormat | None
    """The truth's format, if it is not `box_format`."""
    trust_formats: bool
    """Only warn, and do not refuse, where a tracker's first boxes fit the truth's better in another format."""


class TrackingArguments(TrackingOptions, total=False):
    """The boxes and options of `Client.tracking`."""

    predicted: Predicted | Mapping[str, Predicted] | None
    """One tracker's boxes of the shape (frames, 4), a `Run` or a list of them; or a dict of those by sequence."""
    truth: Boxes | Truth | Mapping[str, Boxes | Truth] | None
    """Boxes of the shape (frames, 4) or a `Truth`, or a dict of those by sequence."""
    trackers: Mapping[str, Predicted | Mapping[str, Predicted]] | None
    """In the place of `predicted`: several trackers' boxes, by name."""
    progress: Progress | None
    """Called with the number of sequences sent, and their total."""


def fill(message: tracking_pb2.TrackingOptions, options: TrackingOptions) -> None:
    fill_shared(message, options)
    message.protocol = values.text("protocol", options.get("protocol") or "")
    for flag in ("per_frame", "first_run", "allow_incomplete", "compare", "trust_formats"):
        setattr(message, flag, bool(options.get(flag)))
    if message.compare:  # the comparison takes its seed from here
        message.bootstrap.CopyFrom(bootstrap_message(options))
    for grid in ("overlap_thresholds", "error_thresholds", "norm_error_thresholds"):
        if (thresholds := options.get(grid)) is not None:
            getattr(message, grid).extend(values.numbers(grid, thresholds).astype(float).ravel().tolist())


def formats(options: TrackingOptions) -> tuple[Any, Any]:
    """Of predictions and of truth."""
    predicted = number_of(arrays_pb2.BoxFormat, options.get("box_format") or "xywh", "box_format")
    return predicted, number_of(arrays_pb2.BoxFormat, options.get("truth_format"), "truth_format") or predicted
