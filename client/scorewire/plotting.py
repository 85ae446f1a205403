"""The client's method for plots."""

import base64
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from scorewire import kinds, values
from scorewire import results as forms
from scorewire.calls import Connected
from scorewire.codec import plot_settings
from scorewire.codec.enums import number_of
from scorewire.errors import InputError, nearest
from scorewire.options import checked
from scorewire.results import Result, Results, RunDetails, StoredRun
from scorewire.v1 import plots_pb2, store_pb2
from scorewire.views import View

_SEQUENCES_A_CALL = 10  # keeps each call well within the server's limits
_STEPS, _BY_TAG = plots_pb2.PLOT_KIND_STEPS, plots_pb2.PLOT_KIND_BY_TAG


class Style(TypedDict, total=False):
    """The look of one method's, tracker's or run's lines."""

    color: str
    """A CSS colour name or "#rrggbb"."""
    dash: Literal["solid", "dashed", "dotted", "dashdot"]
    """The pattern of the line."""
    width: float
    """The line's width in points, from 0.2 to 8."""
    marker: Literal["circle", "square", "triangle", "diamond", "down", "plus", "cross", "star", "none"]
    """The mark on its points."""


class PlotOptions(TypedDict, total=False):
    """The options of `Client.plot`. docs/plots.md shows each plot."""

    kinds: Sequence[str] | str | None
    """The plots to draw, such as "success" or "pr_by_rank"; by default all that the results allow."""
    format: Literal["png", "svg", "pdf"]
    """The file format, "png" by default."""
    sequence: Sequence[str] | str | None
    """Draw this sequence, or each of these, in place of the benchmark. The files are named after them."""
    size: tuple[float, float] | None
    """Width and height in inches. By default a plot is 3.5 wide, and a height of 0 follows the legend."""
    dpi: int | None
    """Pixels to the inch of a PNG, 300 by default."""
    styles: Mapping[str, Style] | None
    """The looks of single lines, by name."""
    title: str | None
    """The title of every plot, or "" for none. By default each plot has its own."""
    legend_scores: bool
    """Whether legends give each line's score, as they do by default."""
    markers: bool | None
    """True gives each line a marker of its own, and False marks no points. By default only sparse plots have dots."""
    x_range: tuple[float | None, float | None] | None
    """The ends of the horizontal axis. None keeps that end as it was."""
    y_range: tuple[float | None, float | None] | None
    """The ends of the vertical axis, or of a radar's spokes."""
    top: int | None
    """Draw only this many of the best on each plot."""
    against: str | None
    """Draw figures against the tag of this key, or against "bits", in place of the curves."""
    figures: Sequence[str] | str | None
    """The figures to draw against the tag or the step, by their names in `scalars()`; by default the ranking one."""
    lines: str | None
    """With `against`, the tag whose values name the lines; by default "method", or else the result's name."""


class Image(View):
    """One plot: the bytes of a file, with its name and media type. A notebook shows a PNG or an SVG inline."""

    file_name: str
    media_type: str
    data: bytes

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the file into a folder, which is made if need be, and return its path."""
        path = Path(folder) / Path(self.file_name).name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.data)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error
        return path

    def __repr__(self) -> str:
        return f"Image({self.file_name!r}, {len(self.data):,} bytes)"

    def _repr_png_(self) -> bytes | None:
        return self.data if self.media_type == "image/png" else None

    def _repr_svg_(self) -> str | None:
        return self.data.decode() if self.media_type == "image/svg+xml" else None

    def _repr_html_(self) -> str:
        import html

        name, address = html.escape(self.file_name), html.escape(f"data:{self.media_type};base64,")
        address += base64.b64encode(self.data).decode()
        if self.media_type.startswith("image/"):
            return f'<img src="{address}" alt="{name}" width="460" style="display:inline-block;vertical-align:top">'
        return f'<a href="{address}" download="{name}">{name}</a>'


class Images(list[Image]):
    """A list of plots, which a notebook shows inline."""

    def _repr_html_(self) -> str:
        return "\n".join(image._repr_html_() for image in self)


class PlotCalls(Connected):
    runs: Any

    @checked(PlotOptions)
    def plot(
        self, results: Results, folder: str | os.PathLike[str] | None = None, **options: Unpack[PlotOptions]
    ) -> Images:
        """Draw results or runs, with a line for each method, tracker or run.

        A name has the same colour in every call. Lines that differ in their rules or truth are marked as not
        comparable. A stored run gives its figure over the steps, and whatever curves its step has.

        Parameters
        ----------
        results : result, stored run, list or dict
            Results or runs of one kind. A dict's keys name the lines.
        folder : path, optional
            Where to save the plots.
        **options
            See `PlotOptions`.

        Returns
        -------
        list of Image

        Examples
        --------
        >>> import scorewire
        >>> client = scorewire.connect()
        >>> result = client.tracking(predicted=[[0, 0, 10, 5]], truth=[[0, 0, 10, 10]])
        >>> [image.file_name for image in client.plot({"ours": result}, kinds="success", format="pdf", title="")]
        ['success.pdf']
        """
        images = Images()
        for request in self._plot_requests(forms.listed(results), request_for(options)):
            images.extend(map(Image, self._calls.unary("Plot", request, large=True).images))
        if folder is not None:
            for image in images:
                image.save(folder)
        return images

    def _plot_requests(
        self, items: Sequence[tuple[str | None, forms.Scored]], blank: plots_pb2.PlotRequest
    ) -> Iterator[plots_pb2.PlotRequest]:
        asked, sequences = list(blank.kinds) or [_BY_TAG] * bool(blank.against), list(blank.sequences)
        named = list(zip(_names(items), (item for _, item in items), strict=True))
        if _BY_TAG in asked:  # apart, since a run must count once, and not also as its result
            request = _copy(blank, kinds=[_BY_TAG], sequences=[])
            for name, item in named:
                if isinstance(item, Result):
                    _add_result(request, name, item)
                else:
                    _add_run(request, name, item, up_to_its_step=True)
            yield request
            asked = [kind for kind in asked if kind != _BY_TAG]
            if not asked:
                return
        request = _copy(blank, kinds=asked, sequences=[], against="", lines="")
        for name, item in named:
            if isinstance(item, StoredRun):
                item = self.runs._connected(item).details()
            if isinstance(item, RunDetails) and (_STEPS in asked or not (asked or sequences)):
                _add_run(request, name, item)
            if isinstance(item, Result):
                _add_result(request, name, item)
            elif set(asked) != {_STEPS}:
                is_repeated = sum(name == other for other, _ in named) > 1
                _add_result(request, f"{name}, step {item.step.step}" if is_repeated else name, item.result)
        if blank.against and not request.runs:
            request.ClearField("figures")
        if not sequences:
            yield request
        for start in range(0, len(sequences), _SEQUENCES_A_CALL):
            request.sequence, *request.sequences[:] = sequences[start : start + _SEQUENCES_A_CALL]
            yield request


def request_for(options: PlotOptions) -> plots_pb2.PlotRequest:
    """A checked request that lacks only the results."""

    def texts(name: str) -> list[str]:
        return [values.text(f"`{name}`", each) for each in values.listed(options.get(name) or None)]

    title, top, dpi, markers = options.get("title"), options.get("top"), options.get("dpi"), options.get("markers")
    request = plots_pb2.PlotRequest(
        kinds=[number_of(plots_pb2.PlotKind, kind, "a plot's kind") for kind in texts("kinds")],
        format=number_of(plots_pb2.ImageFormat, options.get("format"), "`format`"),
        sequences=dict.fromkeys(texts("sequence")),
        dpi=None if dpi is None else values.whole("`dpi`", dpi, *plot_settings.DPI),
        title=None if title is None else values.text("`title`", title),
        no_scores=not options.get("legend_scores", True),
        top=None if top is None else values.whole("the number of top lines", top, 1),
        against=values.text("`against`", options.get("against") or ""),
        figures=texts("figures"),
        lines=values.text("`lines`", options.get("lines") or ""),
    )
    if markers is not None:
        request.markers = bool(markers)
    width, height = _pair("size", options.get("size"))
    request.width, request.height = width or 0, height or 0
    for name in ("x_range", "y_range"):
        low, high = _pair(name, options.get(name))
        if (low, high) != (None, None):
            getattr(request, name).CopyFrom(plots_pb2.AxisRange(low=low, high=high))
    try:
        for name, style in (options.get("styles") or {}).items():
            for key in style.keys() - Style.__annotations__.keys():
                raise InputError(f"a style has no part {key!r}{nearest(key, Style.__annotations__)}")
            request.styles.add(name=name, **style)
    except (TypeError, AttributeError) as error:
        raise InputError(f"`styles` maps names to dicts with color, dash, width and marker: {error}") from error
    plot_settings.check(request)
    return request


def _pair(name: str, given: Any) -> tuple[float | None, float | None]:
    try:
        first, second = (
            (None, None) if given is None else (None if each is None else float(each) for each in values.listed(given))
        )
    except TypeError, ValueError:
        raise InputError(f"`{name}` must be a pair of numbers, not {given!r}") from None
    return first, second


def _copy(request: plots_pb2.PlotRequest, **changes: Any) -> plots_pb2.PlotRequest:
    fields = {field.name: value for field, value in request.ListFields()}
    return plots_pb2.PlotRequest(**{**fields, **changes})


def _run_of(item: RunDetails | StoredRun) -> store_pb2.Run:
    return (item.run if isinstance(item, RunDetails) else item).message


def _names(items: Sequence[tuple[str | None, forms.Scored]]) -> list[str | None]:
    """A dict's key, or else a run's name, with its author where there are several."""
    runs = [None if isinstance(item, Result) else _run_of(item) for _, item in items]
    several_authors = len({run.author for run in runs if run}) > 1
    own = [None if run is None else f"{run.author}/" * several_authors + run.name for run in runs]
    return [name if key is None else values.text("a name", key) for (key, _), name in zip(items, own, strict=True)]


def _add_result(request: plots_pb2.PlotRequest, name: str | None, result: Result) -> None:
    getattr(request, kinds.of(result.message) or "").append((result if name is None else result.renamed(name)).message)


def _add_run(
    request: plots_pb2.PlotRequest, name: str | None, item: RunDetails | StoredRun, *, up_to_its_step: bool = False
) -> None:
    steps = list(_run_of(item).steps)
    if up_to_its_step and isinstance(item, RunDetails):
        steps = [step for step in steps if step.dataset != item.step.dataset or step.step <= item.step.step]
    if (run := store_pb2.Run(name=name, steps=steps)) not in request.runs:
        request.runs.append(run)
