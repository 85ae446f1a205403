"""The client's method for plots."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from scorewire import kinds, values
from scorewire import results as forms
from scorewire.calls import Connected
from scorewire.codec.enums import number_of
from scorewire.errors import InputError
from scorewire.options import checked
from scorewire.results import Results, RunDetails, StoredRun
from scorewire.v1 import plots_pb2
from scorewire.views import View

if TYPE_CHECKING:
    from typing_extensions import Unpack


class PlotOptions(TypedDict, total=False):
    """The options of `Client.plot`."""

    kinds: Sequence[str] | str | None
    format: Literal["png", "svg", "pdf"]
    sequence: str | None
    size: tuple[float, float] | None
    dpi: int | None
    styles: Mapping[str, Mapping[str, Any]] | None


class Image(View):
    file_name: str
    media_type: str
    data: bytes

    def save(self, folder: str | os.PathLike[str]) -> Path:
        path = Path(folder) / Path(self.file_name).name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.data)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error
        return path

    def _repr_png_(self) -> bytes | None:
        """Shows the plot in a notebook."""
        return self.data if self.media_type == "image/png" else None


class PlotCalls(Connected):
    @checked(PlotOptions)
    def plot(
        self, results: Results, folder: str | os.PathLike[str] | None = None, **options: Unpack[PlotOptions]
    ) -> list[Image]:
        """Draw one result or run, a list of them, or a dict of them by name, and save the plots if given a folder."""
        items, asked = forms.listed(results), values.listed(options.get("kinds"))
        runs = [(name, item.run if isinstance(item, RunDetails) else item) for name, item in items]
        requests = []
        if all(isinstance(run, StoredRun) for _, run in runs) and ("steps" in asked or not asked):
            requests.append(_request({**options, "kinds": "steps", "sequence": None}))
            for name, run in runs:
                requests[0].runs.append(run.message)
                requests[0].runs[-1].name = name or run.message.name
        others = [kind for kind in asked if kind != "steps" or not requests]
        if others or not (asked or isinstance(items[0][1], StoredRun)):
            requests.append(_request({**options, "kinds": others}))
            for result in forms.whole(results):
                getattr(requests[-1], kinds.of(result.message) or "").append(result.message)
        images = [Image(image) for each in requests for image in self._calls.unary("Plot", each, large=True).images]
        for image in images if folder is not None else ():
            image.save(folder)  # type: ignore[arg-type]
        return images


def _request(options: PlotOptions) -> plots_pb2.PlotRequest:
    request = plots_pb2.PlotRequest(
        kinds=[number_of(plots_pb2.PlotKind, kind, "a plot's kind") for kind in values.listed(options.get("kinds"))],
        format=number_of(plots_pb2.ImageFormat, options.get("format"), "format"),
        sequence=values.text("sequence", options.get("sequence") or ""),
        dpi=values.whole("dpi", options.get("dpi") or 0),
    )
    try:
        request.width, request.height = options.get("size") or (0, 0)
        for name, style in (options.get("styles") or {}).items():
            request.styles.add(name=name, **style)
    except (TypeError, ValueError) as error:
        raise InputError(f"size is (width, height), and a style has color, dash and width: {error}") from error
    return request
