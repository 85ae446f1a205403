"""What commands show: results on standard output; notes, progress and the paths of plots on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Callable

import click

from scorewire.cli import options
from scorewire.errors import InputError
from scorewire.printing import printable

if TYPE_CHECKING:
    from scorewire.client import Client
    from scorewire.results import View
    from scorewire.tables import Table

_DASHES = {"-": "solid", "--": "dashed", ":": "dotted", "-.": "dashdot"}
_BAR_AFTER_SECONDS = 0.5


class Output:
    def __init__(
        self,
        as_json: bool = False,
        table_format: str = "text",
        plot_folder: str | None = None,
        plot_format: str = "png",
        plot_kinds: str | None = None,
        plot_size: str | None = None,
        dpi: int | None = None,
        styles: Sequence[str] = (),
    ) -> None:
        self.as_json, self._format, self.plot_folder = as_json, table_format, plot_folder
        if plot_folder is None and (plot_kinds or plot_size or dpi or styles):
            raise InputError("--plot-kinds, --plot-size, --dpi and --style need --plot DIR, the folder for the plots")
        self.plot_kinds = split(plot_kinds)
        self._plot_options: dict[str, Any] = {
            "format": plot_format,
            "kinds": self.plot_kinds,
            "size": _size(plot_size) if plot_size else None,
            "dpi": dpi,
            "styles": dict(map(_style, styles)),
        }

    def tables(self, asked: Sequence[str], usual: Sequence[str]) -> Sequence[str]:
        """The kinds of table to print. A CSV file holds one."""
        if self._format == "csv" and len(asked) > 1:
            raise InputError("CSV holds one table: give --table once")
        return asked or usual[: 1 if self._format == "csv" else None]

    def show(self, result: View, tables: Callable[[], Iterable[Table]], notes: Iterable[str] = ()) -> None:
        if self.as_json:
            click.echo(result.to_json())
        elif self._format == "csv":  # several tables are then of one kind, and share a header
            texts = [table.render("csv").splitlines() for table in tables()]
            click.echo("\n".join(line for number, lines in enumerate(texts) for line in lines[bool(number) :]))
        else:
            click.echo("\n\n".join(table.render(self._format) for table in tables()))
        for text in notes:
            note(f"note: {text}")

    def plot(self, client: Client, results: Any, **options: Any) -> None:
        if self.plot_folder is not None:
            images = client.plot(results, self.plot_folder, **{**self._plot_options, **options})
            note(f"wrote {', '.join(image.file_name for image in images)} in {self.plot_folder}")


tables_only = options.group("output", Output, *options.TABLE_OPTIONS)
tables_and_plots = options.group("output", Output, *options.TABLE_OPTIONS, *options.PLOT_OPTIONS)


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def split(names: str | None) -> list[str] | None:
    return None if names is None else [name.strip() for name in names.split(",") if name.strip()]


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """A bar that appears once work has taken a while, at a terminal only."""
    if not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    bars: list[Any] = []
    with ExitStack() as stack:

        def advance(done: int, total: int) -> None:
            if not bars and time.monotonic() - started > _BAR_AFTER_SECONDS and done < total:
                bars.append(
                    stack.enter_context(click.progressbar(length=total, label=printable(label), file=sys.stderr))
                )
            for bar in bars:
                bar.update(done - bar.pos)

        yield advance
        for bar in bars:
            advance(bar.length or 0, 0)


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
