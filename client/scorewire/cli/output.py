"""What commands show: results on standard output; notes, progress and the paths of plots on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from scorewire.cli import options
from scorewire.errors import InputError, nearest
from scorewire.printing import printable

if TYPE_CHECKING:
    from scorewire.results import Result
    from scorewire.tabular.table import Format, Table
    from scorewire.views import View

_BAR_AFTER_SECONDS = 0.5


class Output:
    def __init__(self, as_json: bool = False, table_format: Format = "text", columns: Sequence[str] = ()) -> None:
        self.as_json, self._format, self._columns = as_json, table_format, options.split(columns)
        if as_json and columns:
            raise InputError("--columns chooses from tables, and --json prints every field")

    def tables(self, asked: Sequence[str], usual: Sequence[str]) -> Sequence[str]:
        """The kinds of table to print. A CSV file holds one."""
        if self._format == "csv" and len(asked) > 1:
            raise InputError("CSV holds one table: give --table once")
        return asked or usual[: 1 if self._format == "csv" else None]

    def show(self, result: View, tables: Callable[[], Iterable[Table]], notes: Iterable[str] = ()) -> None:
        if self.as_json:
            click.echo(result.to_json())
        elif self._format == "csv":
            from scorewire.tabular.table import stacked

            if chosen := list(self._chosen(tables())):
                click.echo(stacked(chosen).render("csv"))
        else:
            click.echo("\n\n".join(table.render(self._format) for table in self._chosen(tables())))
        for text in notes:
            note(f"note: {with_flags(text)}")

    def _chosen(self, tables: Iterable[Table]) -> Iterable[Table]:
        """Each table with those of the columns asked for that it has. One that has none of them stays whole."""
        if not self._columns:
            return tables
        tables = list(tables)
        if [name.lower() for name in self._columns] == ["all"]:
            return [table.select("all") for table in tables]
        for name in self._columns:
            if tables and all(table.find(name) is None for table in tables):
                known = tables[0].column_names()
                raise InputError(f"there is no column {name!r}{nearest(name, known)}. The table has {', '.join(known)}")
        own = [[name for name in self._columns if table.find(name) is not None] for table in tables]
        return [table.select(*names) if names else table for table, names in zip(tables, own, strict=True)]


table_options = options.group("output", Output, *options.TABLE_OPTIONS)


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def routine_notes(result: Result) -> list[str]:
    """The notes that were not printed as warnings when the result came."""
    return [text for text in result.notes if text not in result.warnings]


def with_flags(message: str) -> str:
    """The message with the library's options, such as `top_k` or `packed='msb'`, spelt as flags."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1].replace("_", "-"), match[2]
        spelt = {None: f"--{name}", "True": f"--{name}", "False": f"--no-{name}"}.get(value)
        spelt = spelt or f"--{name} " + value.strip("'\"")
        return spelt if spelt.split()[0] in options.FLAGS else match[0]

    return re.sub(r"`([a-z_]+)(?:=([^`]+))?`", flag, message)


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
