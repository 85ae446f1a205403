"""How each line looks. Its colour follows from its name alone, and so is the same in every call."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.typing import LineStyleType
from numpy.typing import NDArray

from scorewire.codec.plot_settings import DASHES, MARKERS
from scorewire.v1.plots_pb2 import LineStyle, PlotRequest
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Chart, Line
from scorewire_server.plots.names import listing, printable

# Okabe and Ito's colour-blind-safe set without its faint yellow, and six more. Their number is a prime, so that names
# which differ only in a number, such as 16, 32, 48, 64 and 128 bits, differ in colour.
COLORS = (
    *("#7b2fbe", "#8c8c8c", "#e69f00", "#000000", "#f020c0", "#7a4a14", "#cc79a7"),
    *("#a3123a", "#d55e00", "#009e73", "#8fbc00", "#56b4e9", "#0072b2"),
)
_DASHES: tuple[LineStyleType, ...] = (*DASHES, (0, (8, 2)), (0, (4, 1.2, 1, 1.2, 1, 1.2)))  # type: ignore[assignment]
_SHAPES = dict(zip(MARKERS, ("o", "s", "^", "D", "v", "P", "X", "*", ""), strict=True))
_SHAPE_COUNT = len(MARKERS) - 1  # the last is "none"
_SEED = 1893  # under which "ours", common baselines and the parts of HOTA differ. Changing it recolours users' figures
_DEFAULT_WIDTH = 1.2
_MOST_DOTS = 130  # the radii of a 128-bit code; more would merge into a thick line
_MOST_SHAPES = 21  # on one line


@dataclass(frozen=True)
class Pen:
    color: str
    dash: LineStyleType
    width: float
    marker: str
    marker_size: float
    marked: list[int]
    """The points that get the marker."""
    marker_in_legend: bool


def choose_pens(charts: Sequence[Chart], known: Iterable[str], request: PlotRequest) -> list[list[Pen]]:
    """A pen for each line of each chart. Lines of one colour get different dashes, and then different markers."""
    company: dict[str, set[str]] = defaultdict(set)  # the names that share a chart with each
    for names in {frozenset(line.name for line in chart.lines) for chart in charts}:
        for name in names:
            company[name] |= names
    styles = _styles(list(dict.fromkeys([*known, *sorted(company)])), request.styles)
    usual: dict[str, tuple[str, int]] = {}
    shapes = {name: styles[name].marker for name in company if styles[name].marker}
    for name in sorted(company, key=lambda name: (not styles[name].dash, name)):
        style = styles[name]
        shapes[name] = style.marker or _least_used_shape(name, [shapes.get(other, "") for other in company[name]])
        color = to_hex(style.color.lower()) if style.color else COLORS[_number(name) % len(COLORS)]
        taken = {usual[other] for other in company[name] if other in usual}
        usual[name] = (color, DASHES.index(style.dash)) if style.dash else _unused(color, taken)
    markers = request.markers if request.HasField("markers") else None
    pens = []
    for chart in charts:
        looks = [usual[line.name] for line in chart.lines]
        for index, line in enumerate(chart.lines):
            if any(other.name == line.name for other in chart.lines[:index]):
                looks[index] = _unused(looks[index][0], set(looks))
        pairs = zip(chart.lines, looks, strict=True)
        pens.append([_pen(chart, line, styles[line.name], shapes[line.name], *look, markers) for line, look in pairs])
    return pens


def _number(name: str) -> int:
    """The same for "KCF", "kcf" and "ana/KCF", and one more for "seed 2" than for "seed 1"."""
    own = name.rpartition("/")[2].casefold()
    numbers = re.findall("[0-9]+", own)
    return zlib.crc32(re.sub("[0-9]+", "", own).encode(), _SEED) + sum(
        int(each) * 3**i for i, each in enumerate(numbers)
    )


def _unused(color: str, taken: set[tuple[str, int]]) -> tuple[str, int]:
    return next((color, variant) for variant in count() if (color, variant) not in taken)


def _least_used_shape(name: str, taken: Sequence[str]) -> str:
    first = _number(name) % _SHAPE_COUNT
    return min(MARKERS[first:_SHAPE_COUNT] + MARKERS[:first], key=taken.count)


def _styles(names: Sequence[str], given: Iterable[LineStyle]) -> dict[str, LineStyle]:
    styles = {name: LineStyle() for name in names}
    for style in given:
        name = printable(style.name)
        meant = [name] if name in styles else [line for line in styles if _is_same(line, name)]
        if not meant:
            raise InvalidInput(f"there is a style for {name!r}, but the lines are {listing(styles)}")
        for line in meant:
            styles[line].MergeFrom(style)
    return styles


def _is_same(first: str, second: str) -> bool:
    """In any letter case, and with or without a run's author."""
    short, long = sorted((f"/{first.casefold()}", f"/{second.casefold()}"), key=len)
    return long.endswith(short)


def _pen(
    chart: Chart, line: Line, style: LineStyle, marker: str, color: str, variant: int, markers: bool | None
) -> Pen:
    width, dash = style.width or _DEFAULT_WIDTH, _DASHES[variant % len(_DASHES)]
    shape = _SHAPES[marker]
    shown = np.flatnonzero(~np.isnan(line.y))
    size = (2 + 1.5 * width) * (1.4 if marker == "star" else 1)
    if not line.joined:
        if chart.spans:
            return Pen(style.color.lower() or "black", "none", width, "|", 5, shown.tolist(), marker_in_legend=True)
        return Pen(color, "none", width, shape or "o", 1.6 * size, shown.tolist(), marker_in_legend=True)
    # A stroke would not show a point that has no neighbour.
    alone = shown[(np.diff(shown, prepend=-2) > 1) & (np.diff(shown, append=len(line.y) + 1) > 1)]
    if shape and (markers or style.marker or (markers is None and variant >= len(_DASHES))):
        spaced = shown if len(shown) <= _MOST_SHAPES else _spaced(chart, line, shown)
        return Pen(color, dash, width, shape, size, np.union1d(spaced, alone).tolist(), marker_in_legend=True)
    is_dotted = shape and markers is None and chart.markers and len(shown) <= _MOST_DOTS
    dots = (shown if is_dotted else alone).tolist()
    dot = _SHAPES[MARKERS[variant % _SHAPE_COUNT]]  # a lone point has no dash to tell it from another of its colour
    return Pen(color, dash, width, dot, (3 if variant else 2.4) * width, dots, marker_in_legend=len(dots) == len(shown))


def _spaced(chart: Chart, line: Line, shown: NDArray[np.intp]) -> NDArray[np.intp]:
    """A dozen of the points, evenly along the horizontal axis."""
    _, firsts = np.unique(np.floor(chart.x.shares(line.x[shown]) * 12), return_index=True)
    return shown[firsts]
