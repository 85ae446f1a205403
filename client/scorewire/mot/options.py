"""The keyword options of multi-object tracking."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from scorewire import values
from scorewire.errors import InputError
from scorewire.options import SharedOptions, bootstrap_message, fill_shared
from scorewire.v1 import mot_pb2

BoxFormat = Literal["xywh", "xyxy", "cxcywh"]
MotProtocol = Literal["mot15", "mot17", "mot20", "kitti-car", "kitti-pedestrian", "motmetrics"]


class MotOptions(SharedOptions, total=False):
    """The options of `Client.mot_stream`, which `Client.mot` takes too."""

    protocol: MotProtocol | None
    """The benchmark's rules; by default the data set's. "mot17" is also for MOT16, DanceTrack and SportsMOT."""
    name: str
    """The tracker's name in tables and plots; "tracker" by default."""
    sequences: Sequence[str] | None
    """Score only these sequences of the truth."""
    allow_incomplete: bool
    """Score a sequence that has no results as one in which the tracker found nothing, instead of refusing it."""
    timeline: bool
    """Also give each sequence's `timeline`, which the timeline plot needs, and list its switches without a limit."""
    compare: bool
    """Also give intervals, and compare the trackers in pairs."""
    box_format: BoxFormat
    """What the four numbers of a predicted box mean; "xywh" by default. KITTI's rows always hold corners."""
    truth_format: BoxFormat
    """The same for the truth; "xywh" by default, whatever `box_format` is."""


class MotArguments(MotOptions, total=False):
    """The boxes and options of `Client.mot`."""

    predicted: Any
    """One tracker's rows, in a dict by sequence or for one sequence alone. See `Client.mot` for the columns."""
    trackers: Mapping[str, Any] | None
    """In place of `predicted`: several trackers' rows, by the tracker's name."""
    truth: Any
    """The true rows, in the same form as `predicted`, unless `dataset` supplies them."""
    lengths: Mapping[str, int] | None
    """The number of frames in each sequence of the truth. Without it a sequence ends with its last box."""


def fill(message: mot_pb2.MotOptions, options: MotOptions) -> None:
    fill_shared(message, options)
    message.protocol = values.text("protocol", options.get("protocol") or "")
    for flag in ("allow_incomplete", "timeline", "compare"):
        setattr(message, flag, bool(options.get(flag)))
    if message.compare:  # the comparison takes its seed from here
        message.bootstrap.CopyFrom(bootstrap_message(options))
    if options.get("sequences") is not None:
        message.sequences.extend(values.text("a sequence's name", name) for name in values.listed(options["sequences"]))
        if not message.sequences:
            raise InputError("`sequences` is empty: leave it out to score them all")
