"""The options and the output of commands that draw."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from scorewire.cli import options
from scorewire.cli.options import choice, option, split
from scorewire.cli.output import note
from scorewire.errors import InputError

if TYPE_CHECKING:
    from scorewire import Client

_DASHES = {"-": "solid", "--": "dashed", ":": "dotted", "-.": "dashdot"}
_LISTED_FILES = 30

PLOT_OPTIONS = (
    option("--plot", "plot_folder", metavar="DIR", help="Write plots into this folder."),
    option("--plot-format", type=choice("png", "svg", "pdf"), help="[default: png]"),
    option("--plot-kinds", multiple=True, metavar="A,B", help="Only these plots, such as success or pr_by_rank."),
    option("--plot-sequences", multiple=True, metavar="A,B", help="Tracking: the plots of each of these sequences."),
    option("--plot-top", type=int, metavar="N", help="Only the N best lines on each plot."),
    option("--plot-size", metavar="WxH", help="In inches, such as 3.5x3."),
    option("--dpi", type=int, metavar="N", help="Of PNG plots. [default: 300]"),
    option("--style", "styles", multiple=True, metavar="NAME=STYLE", help="A line's look, such as KCF=red,dashed,2."),
    option("--title", metavar="TEXT", help="The title of every plot."),
    option("--no-title", is_flag=True, help="Leave the titles out."),
    option("--no-legend-scores", is_flag=True, help="Leave the scores out of the legends."),
    option("--markers", is_flag=True, help="Give each line a marker of its own."),
    option("--no-markers", is_flag=True, help="Mark no points."),
    option("--x-range", metavar="LOW,HIGH", help="The ends of the horizontal axis. Either may be empty."),
    option("--y-range", metavar="LOW,HIGH", help="The ends of the vertical axis."),
    option("--against", metavar="TAG", help="Plot figures against a tag, or against bits."),
    option("--plot-figures", multiple=True, metavar="A,B", help="The figures to plot against the tag or the step."),
    option("--plot-lines", metavar="TAG", help="With --against, the tag that names the lines. [default: method]"),
)


class Plots:
    """What a command was asked to draw, checked before anything is scored. Without a `folder` it draws nothing."""

    def __init__(self, plot_folder: str | None = None, **flags: Any) -> None:
        given = options.given(**flags)
        self.folder = plot_folder
        self.kinds, self.sequences = split(given.get("plot_kinds")), split(given.get("plot_sequences"))
        if plot_folder is None:
            if given:
                names = ", ".join(each.opts[0] for each in PLOT_OPTIONS if each.name in given)
                raise InputError(f"the options for plots ({names}) need --plot DIR, the folder for the plots")
            return
        if os.path.exists(plot_folder) and not os.path.isdir(plot_folder):
            raise InputError(f"--plot names the folder for the plots, but {plot_folder} is a file")
        for name in ("title", "markers"):
            if name in given and f"no_{name}" in given:
                raise InputError(f"give --{name} or --no-{name}, not both")
        settings: Any = {
            "format": given.get("plot_format"),
            "kinds": self.kinds,
            "sequence": self.sequences,
            "size": _pair(given, "plot_size", "x", "WIDTHxHEIGHT in inches, such as 3.5x3"),
            "dpi": given.get("dpi"),
            "styles": _styles(given.get("styles", ())),
            "title": "" if "no_title" in given else given.get("title"),
            "legend_scores": "no_legend_scores" not in given,
            "markers": False if "no_markers" in given else given.get("markers"),
            "x_range": _pair(given, "x_range", ",", "LOW,HIGH, such as 0,0.5"),
            "y_range": _pair(given, "y_range", ",", "LOW,HIGH, such as 0.5,1"),
            "top": given.get("plot_top"),
            "against": given.get("against"),
            "figures": split(given.get("plot_figures")),
            "lines": given.get("plot_lines"),
        }
        from scorewire.plotting import request_for

        request_for(settings)
        self._plot_options = settings

    def draw(self, client: Client, results: Any, **options: Any) -> None:
        if self.folder is not None:
            images = client.plot(results, self.folder, **{**self._plot_options, **options})
            names = [image.file_name for image in images]
            note(f"wrote {', '.join(names) if len(names) <= _LISTED_FILES else f'{len(names)} plots'} in {self.folder}")


plot_options = options.group("plots", Plots, *PLOT_OPTIONS)


def _pair(given: dict[str, Any], name: str, separator: str, form: str) -> tuple[float | None, float | None] | None:
    if name not in given:
        return None
    try:
        first, second = (float(part) if part.strip() else None for part in given[name].lower().split(separator))
    except ValueError:
        raise InputError(f"--{name.replace('_', '-')} is {form}, not {given[name]!r}") from None
    return first, second


def _styles(texts: Sequence[str]) -> dict[str, dict[str, Any]]:
    from scorewire.codec.plot_settings import DASHES, MARKERS

    styles: dict[str, dict[str, Any]] = {}
    for text in texts:
        name, equals, parts = text.rpartition("=")
        if not equals:
            raise InputError(f"--style is NAME=STYLE, such as KCF=red,dashed,2, not {text!r}")
        style = styles.setdefault(name, {})
        for part in (_DASHES.get(part, part) for part in split(parts.lower()) or ()):
            is_width = part.replace(".", "", 1).isdecimal()
            key = "dash" if part in DASHES else "marker" if part in MARKERS else "width" if is_width else "color"
            if key in style:
                raise InputError(
                    f"--style {text!r} gives two values for the {key}, {style[key]!r} and {part!r}; "
                    f"dashes are {', '.join(DASHES)}, and markers are {', '.join(MARKERS)}"
                )
            style[key] = float(part) if is_width else part
    return styles
