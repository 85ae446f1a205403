"""`scorewire runs` and `leaderboard`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from scorewire.cli import options
from scorewire.cli.output import Output, table_options
from scorewire.cli.plots import PLOT_OPTIONS, Plots, plot_options
from scorewire.tabular.comparison import comparison_table, ranking_label
from scorewire.tabular.runs import ranking_table, runs_table, steps_table

if TYPE_CHECKING:
    from scorewire import Client

_which_step = options.group(
    "which",
    options.given,
    options.option("--step", type=int, metavar="N", help="[default: the last]"),
    options.option("--dataset", metavar="NAME", help="For runs on several data sets, the one that is meant."),
)


@click.group()
def runs() -> None:
    """Read and remove recorded runs. RUN is NAME or AUTHOR/NAME."""


@runs.command("list")
@click.option("--dataset", metavar="NAME", help="Only the runs on this data set.")
@table_options
@options.connection
def list_runs(client: Client, output: Output, dataset: str | None) -> None:
    """List the runs, each with its last step on each data set."""
    from scorewire.v1.store_pb2 import ListRunsResponse
    from scorewire.views import View

    listing = ListRunsResponse(runs=[run.message for run in client.runs.list(dataset)])
    output.show(View(listing), lambda: [runs_table(listing.runs)])


@runs.command("show")
@click.argument("run")
@_which_step
@table_options
@plot_options
@options.connection
def show_run(client: Client, output: Output, plots: Plots, run: str, which: dict[str, Any]) -> None:
    """Show a run's steps, and the result of one."""
    details = client.runs.get(run, **which)
    tables = {"steps": steps_table(details.run.message), "result": details.result.table()}
    output.show(details, lambda: map(tables.__getitem__, output.tables((), list(tables))), details.result.notes)
    plots.draw(client, details)


@runs.command("compare")
@click.argument("names", metavar="RUN RUN...", nargs=-1, required=True)
@_which_step
@options.resampling
@table_options
@plot_options
@options.connection
def compare_runs(
    client: Client,
    output: Output,
    plots: Plots,
    names: Sequence[str],
    which: dict[str, Any],
    resampling: dict[str, Any],
) -> None:
    """Compare runs in pairs, on the same queries or sequences."""
    found = [client.runs.get(name, **which) for name in names]
    comparison = client.compare(found, **resampling)
    output.show(comparison, lambda: [comparison_table(comparison, ranking_label(found[0].step.summary))])
    plots.draw(client, found)


def _here_by_default(plot_folder: str | None, **others: Any) -> Plots:
    return Plots(plot_folder=plot_folder or ".", **others)


@runs.command("plot")
@click.argument("names", metavar="RUN...", nargs=-1, required=True)
@_which_step
@options.group("plots", _here_by_default, *PLOT_OPTIONS)
@options.connection
def plot_runs(client: Client, plots: Plots, names: Sequence[str], which: dict[str, Any]) -> None:
    """Plot runs over their steps, and the curves of one step. By default into the current folder."""
    plots.draw(client, [client.runs.get(name, **which) for name in names])


@runs.command("remove")
@click.argument("run")
@options.connection
def remove_run(client: Client, run: str) -> None:
    """Remove a run with all its steps."""
    client.runs.remove(run)


@click.command()
@click.argument("dataset")
@click.option("--best", is_flag=True, help="Rank each run by its best step, and not by its last.")
@table_options
@options.connection
def leaderboard(client: Client, output: Output, dataset: str, best: bool) -> None:
    """Rank the runs on a data set. Only runs of one identity share a ranking."""
    board = client.runs.leaderboard(dataset, best=best)
    notes = [] if board.rankings else [f"no run is recorded on {dataset}"]
    output.show(board, lambda: map(ranking_table, board.message.rankings), notes)
