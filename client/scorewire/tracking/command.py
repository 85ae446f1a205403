"""`scorewire tracking`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from scorewire.cli import options
from scorewire.cli.options import choice, option, split
from scorewire.cli.output import Output, progress, routine_notes, table_options
from scorewire.cli.plots import Plots, plot_options
from scorewire.errors import InputError

if TYPE_CHECKING:
    from scorewire import Client
    from scorewire.datasets import Dataset
    from scorewire.tabular.table import Table
    from scorewire.tracking.result import TrackingResult

PROTOCOLS = "plain, otb, lasot, got10k, trackingnet, got10k-ope, pysot, pytracking, pytracking-uav"

_TABLES = ("summary", "sequences", "errors", "attributes", "worst", "rules", "comparison")
_GRIDS = ("overlap_thresholds", "error_thresholds", "norm_error_thresholds")
_FEW_SEQUENCES = 20
DATASET_OPTIONS = (
    option("--truth", metavar="PATH", help="Tracking of one object or of many: a benchmark's truth."),
    option("--protocol", metavar="NAME", help="The rules that calls use, as for the command that scores them."),
    option("--sequences", metavar="A,B|FILE", help="Tracking of one object or of many: keep only these."),
)


@click.command("tracking")
@click.option("--truth", metavar="PATH", help="A box file, or a benchmark's folder or zip.")
@click.option("--results", multiple=True, required=True, metavar="PATH", help="A file, folder or zip. Repeat it.")
@click.option("--protocol", metavar="NAME", help=f"{PROTOCOLS}, or all. A folder of truth needs one.")
@click.option("--sequences", metavar="A,B|FILE", help="Score only these.")
@click.option("--trackers", metavar="A,B", help="Score only these.")
@click.option("--first-run", is_flag=True, help="Take the one-pass run of TRE results.")
@click.option("--allow-incomplete", is_flag=True, help="Score missing sequences and frames as failures.")
@click.option("--box-format", type=choice("xywh", "xyxy", "cxcywh"), help="Of the results. [default: xywh]")
@click.option("--truth-format", type=choice("xywh", "xyxy", "cxcywh"), default="xywh", show_default=True)
@click.option("--per-frame", is_flag=True, help="Put each frame's overlap and errors in the JSON.")
@click.option("--overlap-thresholds", metavar="T,T,...", help="The plain protocol's grid for success.")
@click.option("--error-thresholds", metavar="T,T,...", help="Its grid for precision.")
@click.option("--norm-error-thresholds", metavar="T,T,...", help="Its grid for normalised precision.")
@click.option("--bootstrap", is_flag=True, help="Also an interval over sequences.")
@click.option("--compare", is_flag=True, help="Also intervals, and the trackers compared in pairs.")
@options.resampling
@options.recording
@click.option("--table", "tables", multiple=True, type=choice(*_TABLES))
@table_options
@plot_options
@options.connection
def command(
    client: Client,
    output: Output,
    plots: Plots,
    truth: str | None,
    results: Sequence[str],
    sequences: str | None,
    trackers: str | None,
    tables: Sequence[str],
    resampling: dict[str, Any],
    recording: dict[str, Any],
    **others: Any,
) -> None:
    """Score trackers against the truth: success, precision and more, under any toolkit's rules."""
    from scorewire.tracking.files.read import read_names, read_tracking

    if (truth is None) != ("dataset" in recording):
        raise InputError("give either --truth or --dataset")
    output.tables(tables, ())
    settings = {**options.given(**others), **resampling, **recording}
    settings.update({grid: _thresholds(grid, settings[grid]) for grid in _GRIDS if grid in settings})
    settings["compare"] = others["compare"] or "comparison" in tables
    files = read_tracking(
        truth,
        results,
        sequences=None if sequences is None else read_names(sequences),
        trackers=split(trackers),
        truth_names=None if truth else client.datasets.get(recording["dataset"]).sequences,
        wait=False,
        formats=(others["box_format"] or "xywh", others["truth_format"]),
    )
    if files.truth_is_folder and "protocol" not in settings:
        raise InputError(missing_protocol(files.likely_protocol))
    for_plots = plots.folder is not None and len(files.selected) == 1 and not others["per_frame"]
    with progress("Scoring") as advance:
        result = client.tracking(
            trackers=files.trackers,
            truth=files.truth if truth else None,
            sequences=files.selected,
            notes=files.notes,
            progress=advance,
            **{**settings, "per_frame": others["per_frame"] or for_plots},
        )
    show(output, _without_frames(result) if for_plots else result, tables)
    plots.draw(client, result)


def claims_dataset(given: dict[str, Any]) -> bool:
    return "truth" in given


def add_dataset(client: Client, name: str, given: dict[str, Any], sealing: dict[str, Any]) -> tuple[Dataset, list[str]]:
    from scorewire.tracking.files.read import read_names, read_tracking

    read = read_tracking(given["truth"], [], sequences=read_names(given["sequences"]) if "sequences" in given else None)
    if "protocol" not in given:
        raise InputError(missing_protocol(read.likely_protocol))
    return client.datasets.add_tracking(name, truth=read.truth, protocol=given["protocol"], **sealing), read.notes


def missing_protocol(likely: str | None) -> str:
    suggestion = (
        f"--protocol {likely}, which this layout suggests" if likely else f"one of {PROTOCOLS.partition(' ')[2]}"
    )
    return (
        f"toolkits score a benchmark differently, so name one: for figures like the published ones, {suggestion}; "
        "for the boxes as they are, --protocol plain"
    )


def show(output: Output, result: TrackingResult, asked: Sequence[str] = ()) -> None:
    from scorewire.tabular.comparison import comparison_table
    from scorewire.tracking.tables import tracking_table

    parts = result.protocols or [result]

    def tables() -> Iterator[Table]:
        for kind in output.tables(asked, _usual_tables(result)):
            if kind == "comparison":
                yield from (
                    comparison_table(part.comparison, f"{part.definition.success_figure} under {part.protocol}")
                    for part in parts
                )
            else:
                yield tracking_table(result, kind)

    output.show(result, tables, routine_notes(result))


def _usual_tables(result: TrackingResult) -> list[str]:
    first = (result.protocols or [result])[0]
    kinds = ["summary", *["comparison"] * bool(first.comparison)]
    if result.protocols:
        return [*kinds, "rules"]
    tracker = result.message.trackers[0]
    if result.protocol == "plain" or 1 < len(tracker.sequences) <= _FEW_SEQUENCES:
        return [*kinds, "sequences", "errors"]
    return [*kinds, *["attributes"] * (len(tracker.attributes) > 0 and len(tracker.sequences) > 1)]


def _without_frames(result: TrackingResult) -> TrackingResult:
    import copy

    message = copy.deepcopy(result.message)
    for tracker in (tracker for part in message.protocols or [message] for tracker in part.trackers):
        tracker.sequences[0].ClearField("per_frame")
    return type(result)(message)


def _thresholds(name: str, text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--{name.replace('_', '-')} takes numbers between commas, not {text!r}") from None
