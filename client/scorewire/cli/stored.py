"""`scorewire dataset`, `runs`, `leaderboard` and `token`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from scorewire.cli import options, tracking
from scorewire.cli.output import Output, note, tables_and_plots, tables_only
from scorewire.errors import InputError

if TYPE_CHECKING:
    from scorewire.client import Client

_STEP_HELP = "[default: the last]"


@click.group()
def dataset() -> None:
    """Keep labels or truth on the server, to name in calls."""


@dataset.command("add")
@click.argument("name")
@click.option("--truth", metavar="PATH", help="Tracking: a benchmark's truth.")
@click.option("--protocol", metavar="NAME", help=f"Tracking: {tracking.PROTOCOLS}.")
@click.option("--sequences", metavar="A,B|FILE", help="Tracking: keep only these.")
@click.option("--query-labels", multiple=True, metavar="F", help="Retrieval.")
@click.option("--gallery-labels", multiple=True, metavar="F", help="Retrieval.")
@click.option("--gallery-codes", multiple=True, metavar="F", help="Retrieval, if they do not change.")
@options.array_forms
@options.items
@options.connection
def add_dataset(
    client: Client,
    name: str,
    truth: str | None,
    protocol: str | None,
    sequences: str | None,
    forms: dict[str, Any],
    items: Any,
    **files: Sequence[str],
) -> None:
    """Store a benchmark's truth with its protocol, or query and gallery labels."""
    from scorewire import readers

    if truth and not any(files.values()):
        read = readers.read_tracking(truth, [], sequences=None if sequences is None else readers.read_names(sequences))
        if not protocol:
            raise InputError(tracking.missing_protocol(read.likely_protocol))
        added, notes = client.datasets.add_tracking(name, truth=read.truth, protocol=protocol), read.notes
    elif files["query_labels"] and files["gallery_labels"] and not (truth or protocol or sequences):
        arrays = readers.read_retrieval(**options.given(**files), items=items)
        added, notes = client.datasets.add_retrieval(name, **arrays.arrays, **forms), arrays.notes
    else:
        raise InputError("give either --truth and --protocol, or --query-labels and --gallery-labels")
    for text in notes:
        note(f"note: {text}")
    click.echo(f"added {added.name}: {_contents(added)}")


@dataset.command("list")
@tables_only
@options.connection
def list_datasets(client: Client, output: Output) -> None:
    """List the data sets."""
    from scorewire.v1.store_pb2 import ListDatasetsResponse

    found = client.datasets.list()
    rows = [[each.name, each.kind, _contents(each), each.author, each.time, each.digest[:12]] for each in found]
    listing = ListDatasetsResponse(datasets=[each.message for each in found])
    _show(output, listing, "Data sets", ["name", "kind", "contents", "author", "time", "digest"], rows)


@dataset.command("remove")
@click.argument("name")
@options.connection
def remove_dataset(client: Client, name: str) -> None:
    """Remove a data set. Its runs stay readable."""
    client.datasets.remove(name)


@click.group()
def runs() -> None:
    """Read and remove recorded runs. RUN is NAME or AUTHOR/NAME."""


@runs.command("list")
@click.option("--dataset", metavar="NAME", help="Only the runs on this data set.")
@tables_only
@options.connection
def list_runs(client: Client, output: Output, dataset: str | None) -> None:
    """List the runs, each with its last step."""
    from scorewire.v1.store_pb2 import ListRunsResponse

    found = client.runs.list(dataset)
    rows = [[run.author, run.name, run.step_count, *_step_cells(run.steps[0])] for run in found]
    listing = ListRunsResponse(runs=[run.message for run in found])
    _show(output, listing, "Runs, each with its last step", ["author", "run", "steps", *_STEP_HEADER], rows)


@runs.command("show")
@click.argument("run")
@click.option("--step", type=int, metavar="N", help=_STEP_HELP)
@tables_and_plots
@options.connection
def show_run(client: Client, output: Output, run: str, step: int | None) -> None:
    """Show a run's steps, and the result of one."""
    from scorewire.tables import Table, retrieval_table, tracking_table

    details = client.runs.get(run, step)
    result = details.result
    definitions = [each.definition for each in details.run.steps]
    differ = len(set(definitions)) > 1
    rows = [[*_step_cells(each), each.definition if differ else None] for each in details.run.steps]
    caption = f"Steps of {details.run.author}/{details.run.name}"
    steps = Table(caption, [*_STEP_HEADER, "measured as"], rows, definitions).without_empty_columns()
    tables = {"steps": steps, "result": (retrieval_table if details.retrieval else tracking_table)(result)}
    output.show(details, lambda: map(tables.__getitem__, output.tables((), list(tables))), result.notes)
    _plot(client, output, [details])


@runs.command("compare")
@click.argument("names", metavar="RUN RUN...", nargs=-1, required=True)
@click.option("--step", type=int, metavar="N", help=_STEP_HELP)
@options.resampling
@tables_and_plots
@options.connection
def compare_runs(
    client: Client, output: Output, names: Sequence[str], step: int | None, resampling: dict[str, Any]
) -> None:
    """Compare runs in pairs, on the same queries or sequences."""
    from scorewire.tables.comparison import comparison_table

    found = [client.runs.get(name, step) for name in names]
    if len({details.step.dataset_digest for details in found if details.tracking}) > 1:
        raise InputError("the runs were scored against different truth")
    comparison = client.compare(_by_label(found), **resampling)
    output.show(comparison, lambda: [comparison_table(comparison, found[0].step.definition)])
    _plot(client, output, found)


def _here_by_default(plot_folder: str | None, **plot_options: Any) -> Output:
    return Output(plot_folder=plot_folder or ".", **plot_options)


@runs.command("plot")
@click.argument("names", metavar="RUN...", nargs=-1, required=True)
@click.option("--step", type=int, metavar="N", help=_STEP_HELP)
@options.group("output", _here_by_default, *options.PLOT_OPTIONS)
@options.connection
def plot_runs(client: Client, output: Output, names: Sequence[str], step: int | None) -> None:
    """Plot runs over their steps, and the curves of one step. By default into the current folder."""
    _plot(client, output, [client.runs.get(name, step) for name in names])


@runs.command("remove")
@click.argument("run")
@options.connection
def remove_run(client: Client, run: str) -> None:
    """Remove a run with all its steps."""
    client.runs.remove(run)


@click.command()
@click.argument("dataset")
@tables_only
@options.connection
def leaderboard(client: Client, output: Output, dataset: str) -> None:
    """Rank the runs on a data set by their last step. Only runs that can be compared share a ranking."""
    from scorewire.tables import Table

    board = client.runs.leaderboard(dataset)
    tables = []
    for ranking in board.rankings:
        scores = [run.steps[0].score for run in ranking.runs]
        rows = [
            [scores.index(score) + 1, run.author, run.name, run.steps[0].step, score, run.steps[0].time]
            for run, score in zip(ranking.runs, scores)
        ]
        header = ["rank", "author", "run", "step", "score", "time"]
        tables.append(
            Table(f"{ranking.runs[0].steps[0].figure} on {ranking.coverage}; {ranking.definition}", header, rows)
        )
    output.show(board, lambda: tables, [] if tables else [f"no run is recorded on {dataset}"])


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
@tables_only
@options.connection
def list_tokens(client: Client, output: Output) -> None:
    """List the tokens."""
    from scorewire.v1.tokens_pb2 import ListTokensResponse

    found = client.tokens.list()
    listing = ListTokensResponse(tokens=[each.message for each in found])
    _show(output, listing, "Tokens", ["name", "role", "time"], [[each.name, each.role, each.time] for each in found])


@token.command("revoke")
@click.argument("name")
@options.connection
def revoke_token(client: Client, name: str) -> None:
    """Revoke a token. Its runs stay."""
    client.tokens.revoke(name)


_STEP_HEADER = ["step", "figure", "score", "data set", "time"]


def _step_cells(step: Any) -> list[Any]:
    return [step.step, step.figure, step.score, step.dataset, step.time]


def _contents(stored: Any) -> str:
    if stored.kind == "tracking":
        return f"{len(stored.sequences):,} sequences, {stored.frames:,} frames, protocol {stored.protocol}"
    codes = f", {stored.bits}-bit gallery codes" if stored.bits else ""
    return f"{stored.queries:,} queries, {stored.gallery:,} gallery items{codes}"


def _show(output: Output, message: Any, caption: str, header: list[str], rows: list[list[Any]]) -> None:
    from scorewire.results import View
    from scorewire.tables import Table

    output.show(View(message), lambda: [Table(caption, header, rows)])


def _by_label(found: list[Any]) -> dict[str, Any]:
    return {f"{details.run.author}/{details.run.name}": details.result for details in found}


def _plot(client: Client, output: Output, found: list[Any]) -> None:
    """The score over steps, and whatever curves the chosen steps have."""
    asked = output.plot_kinds
    if asked is None or "steps" in asked:
        output.plot(client, [details.run for details in found], kinds=None)
    others = asked and [kind for kind in asked if kind != "steps"]
    if others or (asked is None and all(details.tracking or details.retrieval.pr_by_rank for details in found)):
        output.plot(client, _by_label(found), kinds=others)
