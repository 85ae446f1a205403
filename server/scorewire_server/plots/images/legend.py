"""Fits a legend and other texts to the page. Figures are made at 72 dpi, so that their pixels are points."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text

_SAMPLE_ROOM = 22  # left of an entry's text
_COLUMN_GAP = 9


def wrap(text: Text, room: float) -> None:
    """Breaks a text into rows that fit, even within a word. Nothing is cut, as names often differ in one place only."""
    paragraphs = rows = text.get_text().splitlines()
    while (length := max(map(len, rows), default=0)) > 1:
        box = text.get_window_extent()
        if (width := box.height if text.get_rotation() == 90 else box.width) <= room:
            return
        length = max(1, int(length * room / width))
        rows = [row for paragraph in paragraphs for row in textwrap.wrap(paragraph, length)]
        text.set_text("\n".join(rows))


def add_legend(figure: Figure, samples: Sequence[Line2D], heading: str, room: float, *, beside: bool) -> Legend:
    """A legend outside the axes, where it can hide no curve. Below them it has as many columns as `room` allows."""

    def made(labels: Sequence[str], **options: Any) -> Legend:
        legend = figure.legend(samples, ["?"] * len(samples), title=heading, **options)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)  # given to `legend`, one that starts with an underscore would be left out
            wrap(text, room - _SAMPLE_ROOM)
        legend.get_title().set_multialignment("center")
        wrap(legend.get_title(), room)
        return legend

    labels = [str(sample.get_label()) for sample in samples]
    if beside:
        return made(labels, loc="outside right upper")
    legend = made(labels, loc="outside lower center")
    # The number of columns ignores the order, so that the plots of a call come out equally high.
    widest = max((text.get_window_extent().width for text in legend.get_texts()), default=room)
    columns = min(len(samples), int((room + _COLUMN_GAP) / (_SAMPLE_ROOM + widest + _COLUMN_GAP)))
    if columns <= 1:
        return legend
    legend.remove()
    return made(labels, loc="outside lower center", ncols=columns)
