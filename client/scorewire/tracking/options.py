"""The keyword options of single-target tracking."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from scorewire import values
from scorewire.codec.enums import number_of
from scorewire.options import SharedOptions, bootstrap_message, fill_shared
from scorewire.transport.base import Progress
from scorewire.v1 import arrays_pb2, tracking_pb2

BoxFormat = Literal["xywh", "xyxy", "cxcywh"]


class TrackingOptions(SharedOptions, total=False):
    """The options of `Client.tracking_stream`, which `Client.tracking` takes too."""

    name: str
    protocol: str | None
    sequences: Sequence[str] | None
    per_frame: bool
    first_run: bool
    allow_incomplete: bool
    compare: bool
    overlap_thresholds: Sequence[float] | None
    error_thresholds: Sequence[float] | None
    norm_error_thresholds: Sequence[float] | None
    box_format: BoxFormat
    truth_format: BoxFormat | None


class TrackingArguments(TrackingOptions, total=False):
    """The boxes and options of `Client.tracking`."""

    predicted: Any
    truth: Any
    trackers: Mapping[str, Any] | None
    progress: Progress | None


def fill(message: tracking_pb2.TrackingOptions, options: TrackingOptions) -> None:
    fill_shared(message, options)
    message.protocol = values.text("protocol", options.get("protocol") or "")
    for flag in ("per_frame", "first_run", "allow_incomplete", "compare"):
        setattr(message, flag, bool(options.get(flag)))
    if message.compare:  # the comparison takes its seed from here
        message.bootstrap.CopyFrom(bootstrap_message(options))
    for grid in ("overlap_thresholds", "error_thresholds", "norm_error_thresholds"):
        if (thresholds := options.get(grid)) is not None:
            getattr(message, grid).extend(values.numbers(grid, thresholds).astype(float).ravel().tolist())


def formats(options: TrackingOptions) -> tuple[Any, Any]:
    """Of predictions and of truth."""
    predicted = number_of(arrays_pb2.BoxFormat, options.get("box_format", "xywh"), "box_format")
    return predicted, number_of(arrays_pb2.BoxFormat, options.get("truth_format"), "truth_format") or predicted
