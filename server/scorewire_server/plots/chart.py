"""A plain description of a plot, which knows neither the result messages nor matplotlib."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scorewire.v1.plots_pb2 import PlotKind
from scorewire_server.errors import InvalidInput

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Line:
    name: str  # picks the pen
    x: Floats
    y: Floats  # NaN leaves a gap
    score: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} [{self.score}]" if self.score else self.name


@dataclass(frozen=True)
class Axis:
    """An end that is None follows the data."""

    label: str
    low: float | None = None
    high: float | None = None
    whole: bool = False  # ticks only at whole numbers
    log: bool = False
    mirrored: bool = False  # values grow both ways from 0


@dataclass(frozen=True)
class Chart:
    name: str  # of the file, before it is made safe
    x: Axis
    y: Axis
    lines: Sequence[Line]  # in the legend's order
    title: str = ""
    legend_title: str = ""
    markers: bool = False


Builder = Callable[[], Iterable[Chart]]


class MissingData(InvalidInput):
    """The results lack the data for a plot, which is an error only if that plot was asked for."""


@dataclass(frozen=True)
class Source:
    """The charts that a set of results offers."""

    names: Sequence[str]
    builders: Mapping[PlotKind, Builder]
    default_kinds: Sequence[PlotKind]
    required_kinds: Sequence[PlotKind] = ()  # sound results always have the data for these
    prefix: str = ""  # of the charts' names
