"""The options and the output of commands that draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from scorewire.cli import options
from scorewire.cli.options import choice, option, split
from scorewire.cli.output import note
from scorewire.errors import InputError

if TYPE_CHECKING:
    from scorewire import Client

_DASHES = {"-": "solid", "--": "dashed", ":": "dotted", "-.": "dashdot"}

PLOT_OPTIONS = (
    option("--plot", "plot_folder", metavar="DIR", help="Write plots into this folder."),
    option("--plot-format", type=choice("png", "svg", "pdf"), default="png", show_default=True),
    option("--plot-kinds", metavar="A,B", help="Only these plots, such as success,precision or pr_by_rank."),
    option("--plot-size", metavar="WxH", help="In inches, such as 3.5x3."),
    option("--dpi", type=int, metavar="N", help="Of PNG plots. [default: 300]"),
    option("--style", "styles", multiple=True, metavar="NAME=STYLE", help="A line's look, such as KCF=red,dashed,2."),
)


class Plots:
    """What a command was asked to draw. Without a `folder` it draws nothing."""

    def __init__(
        self,
        plot_folder: str | None = None,
        plot_format: str = "png",
        plot_kinds: str | None = None,
        plot_size: str | None = None,
        dpi: int | None = None,
        styles: Sequence[str] = (),
    ) -> None:
        self.folder = plot_folder
        if plot_folder is None and (plot_kinds or plot_size or dpi or styles):
            raise InputError("--plot-kinds, --plot-size, --dpi and --style need --plot DIR, the folder for the plots")
        self.kinds = split(plot_kinds)
        self._plot_options: dict[str, Any] = {
            "format": plot_format,
            "kinds": self.kinds,
            "size": _size(plot_size) if plot_size else None,
            "dpi": dpi,
            "styles": dict(map(_style, styles)),
        }

    def draw(self, client: Client, results: Any, **options: Any) -> None:
        if self.folder is not None:
            images = client.plot(results, self.folder, **{**self._plot_options, **options})
            note(f"wrote {', '.join(image.file_name for image in images)} in {self.folder}")


plot_options = options.group("plots", Plots, *PLOT_OPTIONS)


def _size(text: str) -> tuple[float, float]:
    try:
        width, height = map(float, text.lower().split("x"))
    except ValueError:
        raise InputError(f"--plot-size is WIDTHxHEIGHT in inches, such as 3.5x3, not {text!r}") from None
    return width, height


def _style(text: str) -> tuple[str, dict[str, Any]]:
    name, equals, parts = text.rpartition("=")
    if not equals:
        raise InputError(f"--style is NAME=STYLE, such as KCF=red,dashed,2, not {text!r}")
    style: dict[str, Any] = {}
    for part in split(parts.lower()) or ():
        if part in _DASHES or part in _DASHES.values():
            style["dash"] = _DASHES.get(part, part)
        elif part.replace(".", "", 1).isdecimal():
            style["width"] = float(part)
        else:
            style["color"] = part
    return name, style
