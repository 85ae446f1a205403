"""The colour, dash and width of each name's line, the same on every plot of a call."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from matplotlib.colors import CSS4_COLORS

from scorewire.v1.plots_pb2 import LineStyle
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.names import listing, printable
from scorewire_server.plots.page import setting

# Okabe and Ito's colour-blind-safe set, with grey for its yellow, which is faint on white.
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8c8c")
Dash = Literal["solid", "dashed", "dotted", "dashdot"]
_DASHES: tuple[Dash, ...] = get_args(Dash)
_DEFAULT_WIDTH = 1.2
_WIDTHS = (0.2, 8)


@dataclass(frozen=True)
class Pen:
    color: str
    dash: Dash
    width: float


def choose_pens(names: Iterable[str], styles: Iterable[LineStyle]) -> dict[str, Pen]:
    pens = {
        name: Pen(_COLORS[i % len(_COLORS)], _DASHES[i // len(_COLORS) % len(_DASHES)], _DEFAULT_WIDTH)
        for i, name in enumerate(dict.fromkeys(names))
    }
    for style in styles:
        name = printable(style.name)
        meant = [name] if name in pens else [line for line in pens if line.casefold() == name.casefold()]
        if not meant:
            raise InvalidInput(f"there is a style for {name!r}, but the lines are {listing(pens)}")
        pens.update({line: _restyled(pens[line], style, f"the style of {name!r}") for line in meant})
    return pens


def _restyled(pen: Pen, style: LineStyle, what: str) -> Pen:
    color, dash = style.color.lower() or pen.color, style.dash or pen.dash
    if color not in CSS4_COLORS and not re.fullmatch("#[0-9a-f]{6}", color):
        raise InvalidInput(f"{what} has the colour {listing([style.color])}; expected a CSS colour name or '#rrggbb'")
    if dash not in _DASHES:
        raise InvalidInput(f"{what} has the dash {listing([dash])}; expected one of {listing(_DASHES)}")
    return Pen(color, dash, setting(style.width, f"the width in {what}", _WIDTHS) or pen.width)
