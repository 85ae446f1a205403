"""Results as the input of a plot or a comparison."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from scorewire.codec.enums import number_of
from scorewire.errors import InputError
from scorewire.requests import values
from scorewire.v1 import plots_pb2

_FIELDS = {"RetrievalResult": "retrieval", "TrackingResult": "tracking", "Run": "runs"}


def add_results(request: Any, results: Any) -> None:
    """`results` is one result, a list of them, or a dict that gives each a name."""
    named = results.items() if isinstance(results, Mapping) else [(None, each) for each in values.listed(results)]
    for name, result in named:
        message = getattr(result, "message", None)
        field = _FIELDS.get(message.DESCRIPTOR.name, "") if message is not None else ""
        if not hasattr(request, field):
            raise InputError(f"expected the results of retrieval or tracking, not {type(result).__name__}")
        added = getattr(request, field).add()
        added.CopyFrom(message)
        if name is not None and field == "tracking":
            for tracker in added.trackers:
                tracker.name = values.text("a name", name) + (f"/{tracker.name}" if len(added.trackers) > 1 else "")
        elif name is not None:
            added.name = values.text("a name", name)


def plot_request(
    results: Any,
    kinds: Sequence[str] | str | None,
    image_format: str,
    sequence: str | None,
    size: tuple[float, float] | None,
    dpi: int | None,
    styles: Mapping[str, Mapping[str, Any]] | None,
) -> plots_pb2.PlotRequest:
    request = plots_pb2.PlotRequest(
        kinds=[number_of(plots_pb2.PlotKind, kind, "a plot's kind") for kind in values.listed(kinds)],
        format=number_of(plots_pb2.ImageFormat, image_format, "format"),
        sequence=values.text("sequence", sequence or ""),
        dpi=values.whole("dpi", dpi or 0),
    )
    try:
        request.width, request.height = size or (0, 0)
        for name, style in (styles or {}).items():
            request.styles.add(name=name, **style)
    except (TypeError, ValueError) as error:
        raise InputError(f"size is (width, height), and a style has color, dash and width: {error}") from error
    add_results(request, results)
    return request
