"""`scorewire dataset`."""

from typing import TYPE_CHECKING, Any

import click

from scorewire import kinds
from scorewire.cli import options
from scorewire.cli.output import Output, note, table_options, with_flags
from scorewire.errors import InputError
from scorewire.tabular.table import Table

if TYPE_CHECKING:
    from scorewire import Client

_KINDS = [kinds.module(kind, "command") for kind in kinds.NAMES]
_OPTIONS = {each.name: each for kind in reversed(_KINDS) for each in reversed(kind.DATASET_OPTIONS)}


@click.group()
def dataset() -> None:
    """Keep labels or truth on the server, to name in calls."""


@dataset.command("add")
@click.argument("name")
@options.group("contents", options.given, *reversed(_OPTIONS.values()))
@options.group(
    "sealing",
    options.given,
    options.option("--sealed", is_flag=True, help="A challenge: members get only the rounded headline figures."),
    options.option("--submissions-per-day", type=int, metavar="N", help="Each member's quota. [default: 5]"),
    options.option("--closes", metavar="TIME", help="When the challenge ends, such as 2030-06-30T23:59Z."),
)
@options.connection
def add_dataset(client: Client, name: str, contents: dict[str, Any], sealing: dict[str, Any]) -> None:
    """Store a benchmark's truth with its protocol, or what tells which items are relevant to which queries."""
    # The most particular kind comes last, and is asked first.
    kind = next((kind for kind in reversed(_KINDS) if kind.claims_dataset(contents)), None)
    if kind is None:
        raise InputError("give either --truth and --protocol, or --query-labels and --gallery-labels, or --qrels")
    for foreign in contents.keys() - {each.name for each in kind.DATASET_OPTIONS}:
        raise InputError(f"{_OPTIONS[foreign].opts[0]} does not belong to a {kind.command.name} data set")
    added, notes = kind.add_dataset(client, name, contents, sealing)
    for text in notes:
        note(f"note: {with_flags(text)}")
    click.echo(f"added {added.name}: {added.contents}" + (f"; sealed, {_terms(added)}" if added.sealing else ""))


@dataset.command("list")
@table_options
@options.connection
def list_datasets(client: Client, output: Output) -> None:
    """List the data sets."""
    from scorewire.v1.store_pb2 import ListDatasetsResponse
    from scorewire.views import View

    found = client.datasets.list()
    rows = [
        [each.name, each.kind, each.contents, _terms(each), each.author, each.time, each.digest[:12]] for each in found
    ]
    table = Table("Data sets", ["name", "kind", "contents", "sealed", "author", "time", "digest"], rows)
    listing = ListDatasetsResponse(datasets=[each.message for each in found])
    output.show(View(listing), lambda: [table.without_empty_columns()])


@dataset.command("remove")
@click.argument("name")
@options.connection
def remove_dataset(client: Client, name: str) -> None:
    """Remove a data set. Its runs stay readable."""
    client.datasets.remove(name)


def _terms(stored: Any) -> str | None:
    if stored.sealing is None:
        return None
    closes = f", closes {stored.sealing.closes}" if stored.sealing.closes else ""
    return f"{stored.sealing.submissions_per_day} submissions a day{closes}"
