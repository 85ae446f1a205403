"""`scorewire token`."""

from typing import TYPE_CHECKING

import click

from scorewire.cli import options
from scorewire.cli.output import Output, table_options
from scorewire.tabular.table import Table

if TYPE_CHECKING:
    from scorewire import Client


@click.group()
def token() -> None:
    """Manage access tokens: through a server as an administrator, or with --data-dir on its machine."""


@token.command("add")
@click.argument("name")
@click.option("--admin", is_flag=True, help="It may also manage data sets, tokens and everyone's runs.")
@options.connection
def add_token(client: Client, name: str, admin: bool) -> None:
    """Make a token and print its secret, once."""
    click.echo(client.tokens.add(name, "admin" if admin else "member"))


@token.command("list")
@table_options
@options.connection
def list_tokens(client: Client, output: Output) -> None:
    """List the tokens."""
    from scorewire.v1.tokens_pb2 import ListTokensResponse
    from scorewire.views import View

    found = client.tokens.list()
    listing = ListTokensResponse(tokens=[each.message for each in found])
    rows = [[each.name, each.role, each.time] for each in found]
    output.show(View(listing), lambda: [Table("Tokens", ["name", "role", "time"], rows)])


@token.command("revoke")
@click.argument("name")
@options.connection
def revoke_token(client: Client, name: str) -> None:
    """Revoke a token. Its runs stay."""
    client.tokens.revoke(name)
