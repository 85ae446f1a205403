"""Groups of options that several commands share. Each group reaches its command as one value."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any, Callable

import click

from scorewire.errors import InputError

if TYPE_CHECKING:
    from scorewire.client import Client

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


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
    from scorewire.client import connect

    context = click.get_current_context()
    folder = settings["data_dir"] or (
        not (server or os.environ.get("SCOREWIRE_SERVER")) and os.environ.get("SCOREWIRE_DATA_DIR")
    )
    may_create = context.command.name in ("add", "retrieval", "tracking", "demo", "info")
    if folder and not may_create and not os.path.exists(os.path.join(os.path.expanduser(folder), "scorewire.sqlite")):
        raise InputError(f"there is no store in {folder}")  # rather than make an empty one for a mistyped name
    return context.with_resource(connect(server, **settings))


def _option(*declarations: str, **attributes: Any) -> click.Option:
    return click.Option(declarations, **attributes)


def given(**values: Any) -> dict[str, Any]:
    """The options that were set, so that the library's defaults hold for the others."""
    return {name: value for name, value in values.items() if value is not None and value is not False and value != ()}


connection = group(
    "client",
    _connect,
    _option("--server", metavar="HOST:PORT", help="A shared server. [env: SCOREWIRE_SERVER, SCOREWIRE_TOKEN]"),
    _option("--ca", metavar="FILE", help="A certificate to trust. [env: SCOREWIRE_CA]"),
    _option("--plaintext", is_flag=True, envvar="SCOREWIRE_PLAINTEXT", help="Send everything, token too, without TLS."),
    _option("--timeout", type=float, metavar="SECONDS", help="Give up on a call after this long."),
    _option("--retry-seconds", type=float, metavar="SECONDS", help="How long to wait for an unreachable server."),
    _option("--data-dir", metavar="DIR", help="Without a server: the store to use. [env: SCOREWIRE_DATA_DIR]"),
)
resampling = group(
    "resampling",
    given,
    _option("--resamples", type=int, metavar="N", help="Resamples for intervals and tests. [default: 2000]"),
    _option("--seed", type=int, metavar="N", help="Their seed. [default: 0]"),
    _option("--confidence", type=float, metavar="P", help="Coverage of intervals. [default: 0.95]"),
)
recording = group(
    "recording",
    given,
    _option("--dataset", metavar="NAME", help="A stored data set that supplies the labels or truth."),
    _option("--record", metavar="RUN", help="Keep the result as a step of this run."),
    _option("--step", type=int, metavar="N", help="The step to record. [default: 0]"),
    _option("--replace", is_flag=True, help="Replace that step if it exists."),
)
array_forms = group(
    "forms",
    given,
    _option("--threshold", type=float, metavar="T", help="A bit is set above this value. [default: 0]"),
    _option("--packed", type=choice("msb", "lsb"), help="Codes are packed bytes: msb as numpy.packbits, lsb as faiss."),
    _option("--bits", type=int, metavar="N", help="Length of packed codes that do not fill their last byte."),
    _option("--negative-labels", type=choice("unlabelled", "class"), help="What a negative class id means."),
)
items = click.option("--items", type=choice("rows", "columns"), help="How matrices lie, where their sizes cannot tell.")

TABLE_OPTIONS = (
    _option("--json", "as_json", is_flag=True, help="Print JSON instead of tables."),
    _option(
        "--format", "table_format", type=choice("text", "csv", "markdown", "latex"), default="text", help="Of tables."
    ),
)
PLOT_OPTIONS = (
    _option("--plot", "plot_folder", metavar="DIR", help="Write plots into this folder."),
    _option("--plot-format", type=choice("png", "svg", "pdf"), default="png", show_default=True),
    _option("--plot-kinds", metavar="A,B", help="Only these plots, such as success,precision or pr_by_rank."),
    _option("--plot-size", metavar="WxH", help="In inches, such as 3.5x3."),
    _option("--dpi", type=int, metavar="N", help="Of PNG plots. [default: 300]"),
    _option("--style", "styles", multiple=True, metavar="NAME=STYLE", help="A line's look, such as KCF=red,dashed,2."),
)
