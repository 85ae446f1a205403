"""Groups of options that several commands share. Each group reaches its command as one value."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from scorewire import kinds
from scorewire.errors import InputError

if TYPE_CHECKING:
    from scorewire import Client

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FLAGS: set[str] = {"--data-dir"}
"""Those of the command that is running, for its messages."""


def choice(*names: str) -> Any:
    return click.Choice(names, case_sensitive=False)


def group(name: str, build: Callable[..., Any], *options: click.Option) -> Decorator:
    """Add the options to a command, which gets `build(**their values)` as its argument `name`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_group(**arguments: Any) -> Any:
            value = build(**{str(option.name): arguments.pop(str(option.name)) for option in options})
            return command(**arguments, **{name: value})

        with_group.__dict__["__click_params__"] = [*getattr(command, "__click_params__", ()), *reversed(options)]
        return with_group

    return decorate


def _connect(server: str | None, **settings: Any) -> Client:
    from scorewire import connect

    context = click.get_current_context()
    folder = settings["data_dir"] or (
        not (server or os.environ.get("SCOREWIRE_SERVER")) and os.environ.get("SCOREWIRE_DATA_DIR")
    )
    may_create = context.command.name in ("add", "demo", "info", *kinds.NAMES)
    if folder and not may_create and not os.path.exists(os.path.join(os.path.expanduser(folder), "scorewire.sqlite")):
        raise InputError(f"there is no store in {folder}")  # rather than make an empty one for a mistyped name
    return context.with_resource(connect(server, **settings))


def option(*declarations: str, **attributes: Any) -> click.Option:
    return click.Option(declarations, **attributes)


def given(**values: Any) -> dict[str, Any]:
    """The options that were set, so that the library's defaults hold for the others."""
    return {name: value for name, value in values.items() if value is not None and value is not False and value != ()}


_CONNECTION_OPTIONS = (
    option("--server", metavar="HOST:PORT", help="A shared server. [env: SCOREWIRE_SERVER, SCOREWIRE_TOKEN]"),
    option("--ca", metavar="FILE", help="A certificate to trust. [env: SCOREWIRE_CA]"),
    option("--plaintext", is_flag=True, envvar="SCOREWIRE_PLAINTEXT", help="Send everything, token too, without TLS."),
    option("--timeout", type=float, metavar="SECONDS", help="Give up on a call after this long."),
    option("--retry-seconds", type=float, metavar="SECONDS", help="How long to wait for an unreachable server."),
    option("--data-dir", metavar="DIR", help="Without a server: the store to use. [env: SCOREWIRE_DATA_DIR]"),
)
connection = group("client", _connect, *_CONNECTION_OPTIONS)
late_connection = group(
    "connect", lambda **settings: functools.cache(lambda: _connect(**settings)), *_CONNECTION_OPTIONS
)
"""Gives a function that returns the client, so that files can be parsed while the client's modules are imported."""
resampling = group(
    "resampling",
    given,
    option("--resamples", type=int, metavar="N", help="Resamples for intervals and tests. [default: 2000]"),
    option("--seed", type=int, metavar="N", help="Their seed. [default: 0]"),
    option("--confidence", type=float, metavar="P", help="Coverage of intervals. [default: 0.95]"),
)


def _recording(tags: Sequence[str], **others: Any) -> dict[str, Any]:
    pairs: dict[str, str] = {}
    for tag in tags:
        key, equals, value = (part.strip() for part in tag.partition("="))
        if not equals or pairs.setdefault(key, value) != value:
            raise InputError(f"--tag takes KEY=VALUE, once for each key, unlike {tag!r}")
    return given(tags=pairs or None, **others)


recording = group(
    "recording",
    _recording,
    option("--dataset", metavar="NAME", help="A stored data set that supplies the labels or truth."),
    option("--record", metavar="RUN", help="Keep the result as a step of this run."),
    option("--step", type=int, metavar="N", help="The step to record. [default: 0]"),
    option("--replace", is_flag=True, help="Replace that step if it exists."),
    option("--tag", "tags", multiple=True, metavar="KEY=VALUE", help="A label for `scorewire table`. Repeat it."),
)

FORMAT_OPTION = option(
    "--format", "table_format", type=choice("text", "csv", "markdown", "latex"), default="text", help="Of tables."
)
TABLE_OPTIONS = (
    option("--json", "as_json", is_flag=True, help="Print JSON instead of tables."),
    FORMAT_OPTION,
    option("--columns", multiple=True, metavar="A,B|all", help="The tables' columns, by header or by JSON field."),
)


def split(names: str | Sequence[str] | None) -> list[str] | None:
    """The names between the commas of an option, which may have been given several times. None if it was not given."""
    if names is None or names == ():
        return None
    text = names if isinstance(names, str) else ",".join(names)
    return [name.strip() for name in text.split(",") if name.strip()]
