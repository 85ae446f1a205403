"""A table of runs as a page shows it: sorted, cut into pages, and with each run's link and trend."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from scorewire.tabular.table import Table
from scorewire_server.web.visit import Visit, link

PAGE_ROWS = 50

_TREND_WIDTH, _TREND_HEIGHT = 72, 18


class Row(NamedTuple):
    run: Any
    step: Any

    @property
    def href(self) -> str:
        step = self.step
        return link("/run", run=f"{self.run.author}/{self.run.name}", dataset=step.dataset, step=step.step)

    @property
    def pick(self) -> str:
        """How the form for a comparison names it. A line break is in no stored name, but a form would rewrite it."""
        return f"{self.step.step}\t{self.step.dataset}\t{self.run.author}/{self.run.name}"

    @property
    def change(self) -> float | None:
        """Of the score, since the step before."""
        trend = self.run.trend
        return trend[-1] - trend[-2] if len(trend) > 1 else None

    @property
    def trend_points(self) -> str:
        """The latest scores as the points of an SVG line."""
        trend = list(self.run.trend)
        low, spread = min(trend), max(trend) - min(trend)
        heights = ((score - low) / spread if spread else 0.5 for score in trend)
        across = _TREND_WIDTH / (len(trend) - 1)
        return " ".join(f"{at * across:.1f},{(1 - height) * _TREND_HEIGHT:.1f}" for at, height in enumerate(heights))


class Listing(NamedTuple):
    key: str
    """Tells it from the page's other tables, in links."""
    table: Table
    """Only the rows of this page."""
    rows: list[Row]
    sorted_by: int | None
    descending: bool
    page: int
    pages: int
    total: int


def arrange(visit: Visit, key: str, table: Table, rows: Sequence[Row]) -> Listing:
    """`rows` lie in the table's order."""
    is_meant = visit.text("in") in (None, key)
    order, column, descending = list(range(len(rows))), None, visit.text("order") == "down"
    if wanted := (visit.text("find") or "").strip().casefold():
        order = [
            at for at in order if any(wanted in cell.casefold() for cell in table.rows[at] if isinstance(cell, str))
        ]
    if is_meant and (name := visit.text("sort")) in table.header:
        column = table.header.index(name)
        given = (row[column] for row in table.rows)
        cells: list[Any] = [cell.casefold() if isinstance(cell, str) else cell for cell in given]
        filled = sorted((at for at in order if cells[at] is not None), key=cells.__getitem__, reverse=descending)
        order = filled + [at for at in order if cells[at] is None]
    pages = max(1, math.ceil(len(order) / PAGE_ROWS))
    page = min((visit.number("page") if is_meant else 1) or 1, pages)
    shown = order[(page - 1) * PAGE_ROWS : page * PAGE_ROWS]
    cut = replace(table, rows=[table.rows[at] for at in shown])
    return Listing(key, cut, [rows[at] for at in shown], column, descending, page, pages, len(order))
