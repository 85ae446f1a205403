"""`scorewire serve`, `init`, `backup` and `info`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scorewire.cli import options
from scorewire.cli.output import Output, note, table_options

if TYPE_CHECKING:
    from scorewire import Client

_PATH = click.Path(path_type=Path)
_POSITIVE = click.FloatRange(0, 1e9, min_open=True)
_NETWORK = ("listen", "tls_cert", "tls_key", "behind_proxy", "metrics", "health", "http")


@click.command()
@click.option("--listen", default="127.0.0.1:50051", show_default=True, metavar="HOST:PORT")
@click.option("--http", metavar="HOST:PORT", help="Also serve web pages, and calls as JSON, here.")
@click.option("--data-dir", type=_PATH, metavar="DIR", help="Keep data sets, runs and tokens here.")
@click.option("--threads", type=click.IntRange(1), metavar="N", help="Cores to score on. [default: all]")
@click.option("--scheduler", metavar="ADDRESS", help="Run large retrieval jobs on this Dask cluster.")
@click.option(
    "--cluster-from",
    "cluster_from_seconds",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="A job is large from this estimated time on one thread. [default: 2]",
)
@click.option("--tls-cert", type=_PATH, metavar="FILE", help="[default: DIR/tls/cert.pem, if `init` made it]")
@click.option("--tls-key", type=_PATH, metavar="FILE")
@click.option("--behind-proxy", is_flag=True, help="A proxy ends TLS: serve without it, and ask for tokens.")
@click.option("--metrics", metavar="HOST:PORT", help="Serve Prometheus metrics here, without a token.")
@click.option("--health", metavar="HOST:PORT", envvar="SCOREWIRE_HEALTH", help="Also serve health here, without TLS.")
@click.option("--max-memory", type=_POSITIVE, metavar="GIB", help="For all calls together. [default: half of memory]")
@click.option("--max-calls", type=click.IntRange(1), metavar="N", help="Open at once. [default: 512]")
@click.option("--idle-timeout", "idle_seconds", type=_POSITIVE, metavar="SECONDS", help="Of streams. [default: 3600]")
def serve(max_memory: float | None, **settings: Any) -> None:
    """Run a server until SIGTERM or Ctrl-C.

    With a data folder, or beyond loopback, it asks for a token: one from `scorewire init` or `scorewire token add`,
    or SCOREWIRE_ADMIN_TOKEN. Beyond loopback it also needs TLS.
    """
    from scorewire.transport import embedded

    network = {name: settings.pop(name) for name in _NETWORK}
    network["admin_token"] = os.environ.get("SCOREWIRE_ADMIN_TOKEN")
    config = options.given(**settings, max_memory_bytes=max_memory and int(max_memory * 2**30))
    embedded.serve(config, network, lambda address: click.echo(f"scorewire is serving on {address}"))


@click.command()
@click.option("--data-dir", type=_PATH, required=True, metavar="DIR")
@click.option("--host", "hosts", multiple=True, metavar="NAME", help="A name or IP address of the server. Repeat it.")
def init(data_dir: Path, hosts: Sequence[str]) -> None:
    """Prepare a data folder: a first administrator's token and, given hosts, a TLS certificate for them."""
    from scorewire import connect
    from scorewire.transport import embedded

    with connect(data_dir=data_dir) as client:
        has_tokens = bool(client.tokens.list())
        if hosts:
            certificate = embedded.make_certificate(data_dir, hosts)
            note(f"wrote {certificate}: give clients a copy, and name it in SCOREWIRE_CA")
        if has_tokens:
            note("the folder has tokens already: make more with `scorewire token add`")
        else:
            click.echo(client.tokens.add("admin", "admin"))
            note("that is the token 'admin', for SCOREWIRE_TOKEN; it is not shown again")


@click.command()
@click.option("--data-dir", type=_PATH, required=True, envvar="SCOREWIRE_DATA_DIR", metavar="DIR")
@click.argument("target", type=_PATH)
def backup(data_dir: Path, target: Path) -> None:
    """Copy a data folder into the new folder TARGET, even while a server uses it. To restore, serve the copy."""
    from scorewire.transport import embedded

    embedded.back_up(data_dir.expanduser(), target.expanduser())
    note(f"wrote {target}, which holds the truth and the server's key: only you can read it")


@click.command()
@table_options
@options.connection
def info(client: Client, output: Output) -> None:
    """Show the service's version and limits."""
    from scorewire.tabular.table import Table

    about = client.info()
    caption = f"scorewire {about.version}, {about.threads} threads, {'with a' if about.has_store else 'no'} store"
    output.show(about, lambda: [Table(caption, ["limit", "value"], sorted(about.limits.items()))])
