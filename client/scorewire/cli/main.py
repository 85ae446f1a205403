"""The `scorewire` command: its subcommands, and how it ends."""

import atexit
import gc
import os
import sys
import warnings

import click

from scorewire import kinds
from scorewire.cli.commands import LazyGroup
from scorewire.cli.output import note, with_flags
from scorewire.errors import ScorewireError, ScorewireWarning
from scorewire.printing import printable
from scorewire.version import __version__


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="scorewire")
@click.pass_context
def cli(context: click.Context) -> None:
    """Exact, fast evaluation of rankings and of tracking.

    Without --server or SCOREWIRE_SERVER, a command runs on the embedded service.
    """
    if context.invoked_subcommand != "serve":
        gc.set_threshold(100_000)  # imports start many searches for garbage, and a short command leaves little


cli.paths = {
    **{kind: f"scorewire.{kind}.command:command" for kind in kinds.NAMES},
    "table": "scorewire.cli.table:table",
    "dataset": "scorewire.cli.datasets:dataset",
    **{name: f"scorewire.cli.runs:{name}" for name in ("runs", "leaderboard")},
    "token": "scorewire.cli.tokens:token",
    **{name: f"scorewire.cli.serve:{name}" for name in ("serve", "init", "backup", "info")},
    "demo": "scorewire.demo:demo",
}


def main() -> None:
    """The whole of a process, which ends when this returns."""
    atexit.register(_leave)  # first, so that it runs last
    try:
        _run()
    except BaseException:
        atexit.unregister(_leave)
        raise


def _leave() -> None:
    """Taking Python, pyarrow and LLVM apart would be a tenth of a short command."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(0)


def _run() -> None:
    # Products run on the service's own threads, and starting BLAS's is a large part of importing NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # failures reach the user as errors
    warnings.simplefilter("always", ScorewireWarning)
    warnings.showwarning = lambda message, *_, **__: note(f"warning: {with_flags(str(message))}")
    try:
        # On Windows click would expand a quoted pattern of shards into several arguments.
        cli.main(prog_name="scorewire", standalone_mode=False, windows_expand_args=False)
    except click.UsageError as error:
        message = error.format_message()
        if message.startswith("Usage:"):  # a group without a command shows its help
            click.echo(message, err=True)
            sys.exit(2)
        if "unexpected extra argument" in message:
            message = (
                f"{message[:200]}: each file needs its option; give a folder of results, or quote a pattern of shards"
            )
        _fail(" ".join(message.split()))
    except OSError as error:  # such as a full disk under standard output
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush would fail again
        _fail(str(error))
    except ScorewireError as error:
        _fail(with_flags(str(error)))
    except click.Abort:
        sys.exit(130)


def _fail(message: str) -> None:
    click.echo(f"error: {printable(message)}", err=True)
    sys.exit(2)
