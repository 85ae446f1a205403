"""A plain description of a plot, which knows neither the result messages nor matplotlib."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from scorewire.v1.common_pb2 import Summary
from scorewire.v1.plots_pb2 import PlotKind
from scorewire_server.errors import InvalidInput

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Line:
    name: str  # of the method, tracker or run; it picks the pen
    x: Floats
    y: Floats  # NaN leaves a gap
    score: str = ""  # for the legend
    merit: float | None = None  # higher is better; `top` keeps the best
    detail: str = ""  # tells apart several lines of one name, which share a colour
    joined: bool = True  # otherwise only its points are marked
    spread: Floats | None = None  # the reach of each point's error bar, up and down

    @property
    def label(self) -> str:
        return self.name + (f" ({self.detail})" if self.detail else "") + (f" [{self.score}]" if self.score else "")


@dataclass(frozen=True)
class Spans:
    """Horizontal bars. Bars of one group share a colour, and neighbours in a row differ if their groups do."""

    y: Floats
    start: Floats
    end: Floats
    group: NDArray[np.int64]  # a negative one is pale grey, and lies beneath the others


@dataclass(frozen=True)
class Axis:
    """An end that is None follows the data."""

    label: str
    low: float | None = None
    high: float | None = None
    whole: bool = False  # ticks only at whole numbers
    log: bool = False
    mirrored: bool = False  # values grow both ways from 0
    ticks: Mapping[float, str] = field(default_factory=dict)  # in place of the usual ones, as many as have room

    @property
    def ends(self) -> tuple[float, float]:
        assert self.low is not None and self.high is not None, "`chosen` sets both"
        return self.low, self.high

    def shares(self, values: Floats) -> Floats:
        """How far along the axis each value lies, from 0 to 1."""
        low, high = self.ends
        values = np.clip(values, low, high)
        return np.log(values / low) / np.log(high / low) if self.log else (values - low) / (high - low)


@dataclass(frozen=True)
class Chart:
    name: str  # of the file, before it is made safe
    x: Axis
    y: Axis
    lines: Sequence[Line]  # in the legend's order
    title: str = ""
    legend_title: str = ""
    legend_figure: str = ""  # what the lines' scores are
    markers: bool = False
    spans: Spans | None = None
    guides: Sequence[Line] = ()  # faint lines behind the others, each named where it leaves the axes
    radar: bool = False  # the ticks of x, which are 0, 1, 2 and so on, become spokes
    caveat: str = ""  # stands above the legend whatever the options

    @property
    def legend_heading(self) -> str:
        heading = f"{self.legend_title} [{self.legend_figure}]" if self.legend_figure else self.legend_title
        return f"{self.caveat}\n{heading.strip()}".strip()


Builder = Callable[[], Iterable[Chart]]


class MissingData(InvalidInput):
    """The results lack the data for a plot, which is an error only if that plot was asked for."""


@dataclass(frozen=True)
class Source:
    """The charts that a set of results offers."""

    names: Sequence[str]
    builders: Mapping[PlotKind, Builder]
    default_kinds: Sequence[PlotKind]
    prefix: str = ""  # of the charts' names
    suffix: str = ""
    summaries: Mapping[str, Summary] = field(default_factory=dict)  # by name, to mark lines that are not comparable
