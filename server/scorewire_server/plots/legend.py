"""Arranges a legend in columns. Lengths are in points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scorewire_server.plots.chart import Line
from scorewire_server.plots.fonts import Font

SAMPLE_LENGTH = 15
TEXT_INDENT = SAMPLE_LENGTH + 4
_COLUMN_GAP = 8


@dataclass(frozen=True)
class Row:
    x: float
    y: float  # of its middle, down from the legend's top
    text: str
    sample: str | None = None  # the name whose pen is shown left of the text


@dataclass(frozen=True)
class Legend:
    rows: Sequence[Row]
    width: float
    height: float


def arrange_legend(title: str, lines: Sequence[Line], font: Font, room: float, *, one_column: bool = False) -> Legend:
    """A legend within the width `room`. It reads down each column in turn."""
    entries = [
        [(text, None if i else line.name) for i, text in enumerate(font.wrap(line.label, room - TEXT_INDENT))]
        for line in lines
    ]
    # The number of columns ignores the order, so that the plots of a call come out equally high.
    widest = TEXT_INDENT + max(font.width(text) for entry in entries for text, _ in entry) + _COLUMN_GAP
    count = 1 if one_column else max(1, int((room + _COLUMN_GAP) / widest))
    depth = math.ceil(len(entries) / count)
    columns = [[row for entry in entries[i : i + depth] for row in entry] for i in range(0, len(entries), depth)]
    widths = [TEXT_INDENT + max(font.width(text) for text, _ in column) + _COLUMN_GAP for column in columns]
    heading = font.wrap(title, room)
    body_width = sum(widths) - _COLUMN_GAP
    width = max([body_width, *map(font.width, heading)])
    rows = [Row((width - font.width(text)) / 2, (i + 0.5) * font.line_height, text) for i, text in enumerate(heading)]
    x = (width - body_width) / 2 + TEXT_INDENT
    for column, column_width in zip(columns, widths, strict=True):
        rows += [Row(x, (i + 0.5) * font.line_height, *row) for i, row in enumerate(column, len(heading))]
        x += column_width
    return Legend(rows, width, (len(heading) + max(map(len, columns))) * font.line_height)
