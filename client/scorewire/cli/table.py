"""`scorewire table`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

import click

from scorewire.cli import options
from scorewire.errors import InputError

if TYPE_CHECKING:
    from scorewire import Client
    from scorewire.tabular.table import Format


@click.command()
@click.argument("files", metavar="[RESULT.json]...", nargs=-1)
@click.option("--runs", "patterns", multiple=True, metavar="PATTERN", help="Recorded runs, such as 'csq-*'. Repeat it.")
@click.option("--dataset", multiple=True, metavar="A,B", help="Only the runs' steps on these data sets.")
@click.option("--rows", multiple=True, metavar="TAG[,TAG]", help="The tags that name the rows. [default: method]")
@click.option(
    "--columns", multiple=True, metavar="TAG[,TAG]", help="Those that name the columns, such as dataset,bits."
)
@click.option("--figures", multiple=True, metavar="NAME[,NAME]", help="[default: the one that ranks results]")
@click.option("--digits", type=int, metavar="N", help="Decimals. [default: 4, or 2 in per cent]")
@click.option("--percent", is_flag=True, help="Show fractions in per cent.")
@options.group("table_format", lambda table_format: table_format, options.FORMAT_OPTION)
@options.connection
def table(
    client: Client,
    files: Sequence[str],
    patterns: Sequence[str],
    dataset: Sequence[str],
    table_format: Format,
    digits: int | None,
    percent: bool,
    **lists: Sequence[str],
) -> None:
    """Lay out result files or recorded runs by their tags, as the table of a paper.

    A result file is what --json prints, and --tag gives results their tags. Results in one cell give their mean and
    standard deviation. The best of a column is bold, and the second underlined.
    """
    from scorewire.tabular import pivot

    if not files and not patterns:
        raise InputError("name result files, or recorded runs with --runs PATTERN")
    if dataset and not patterns:
        raise InputError("--dataset chooses among the steps of --runs")
    runs = _matching(client, patterns, options.split(dataset)) if patterns else []
    layout: dict[str, Any] = options.given(**{name: options.split(value) for name, value in lists.items()})
    click.echo(
        pivot.table([*dict.fromkeys(files), *runs], digits=digits, percent=percent, **layout).render(table_format)
    )


def _matching(client: Client, patterns: Sequence[str], datasets: list[str] | None) -> list[Any]:
    """In the order of the patterns, which is then that of the rows."""
    stored = [run for name in dict.fromkeys(datasets or [""]) for run in client.runs.list(name)]
    matching = {}
    for pattern in patterns:
        found = [
            run
            for run in stored
            if any(name == pattern or fnmatchcase(name, pattern) for name in (run.name, f"{run.author}/{run.name}"))
        ]
        if not found:
            raise InputError(f"no run matches {pattern!r}; `scorewire runs list` shows them")
        matching.update({id(run): run for run in found})
    return list(matching.values())
