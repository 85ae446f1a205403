"""`scorewire mot`."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from scorewire.cli import options
from scorewire.cli.options import choice, option, split
from scorewire.cli.output import Output, routine_notes, table_options
from scorewire.cli.plots import Plots, plot_options
from scorewire.errors import InputError

if TYPE_CHECKING:
    from scorewire import Client
    from scorewire.datasets import Dataset
    from scorewire.mot.files.read import MotFiles
    from scorewire.mot.result import MotResult
    from scorewire.tabular.table import Table

PROTOCOLS = ("mot15", "mot17", "mot20", "kitti-car", "kitti-pedestrian", "motmetrics")

_TABLES = ("summary", "sequences", "alphas", "switches", "comparison")
_FORMATS = choice("xywh", "xyxy", "cxcywh")
_FEW_SEQUENCES = 50
DATASET_OPTIONS = (
    option("--truth", multiple=True, metavar="PATH", help="A benchmark's truth."),
    option("--protocol", metavar="NAME", help="The rules that calls use."),
    option("--sequences", multiple=True, metavar="A,B|FILE", help="Keep only these."),
    option("--truth-format", type=_FORMATS, help="That of its boxes. [default: xywh]"),
)


@click.command("mot")
@click.option("--truth", metavar="PATH", help="A gt.txt, or a benchmark's folder or zip.")
@click.option("--results", multiple=True, required=True, metavar="PATH", help="A file, folder or zip. Repeat it.")
@click.option("--protocol", metavar="NAME", help=f"{', '.join(PROTOCOLS)}. A folder of truth needs one.")
@click.option("--sequences", multiple=True, metavar="A,B|FILE", help="Score only these. The file may be a seqmap.")
@click.option("--trackers", multiple=True, metavar="A,B", help="Score only these.")
@click.option("--allow-incomplete", is_flag=True, help="Score a missing sequence as one with no boxes.")
@click.option("--box-format", type=_FORMATS, help="Of results in MOTChallenge's layout. [default: xywh]")
@click.option("--truth-format", type=_FORMATS, help="Of truth in that layout. [default: xywh]")
@click.option("--timeline", is_flag=True, help="Put each sequence's timeline in the JSON and the recorded run.")
@click.option("--bootstrap", is_flag=True, help="Also an interval over sequences.")
@click.option("--compare", is_flag=True, help="Also intervals, and the trackers compared in pairs.")
@options.resampling
@options.recording
@click.option("--table", "tables", multiple=True, type=choice(*_TABLES), help="Print this table. Repeat it.")
@table_options
@plot_options
@options.connection
def command(
    client: Client,
    output: Output,
    plots: Plots,
    truth: str | None,
    results: Sequence[str],
    sequences: Sequence[str],
    trackers: Sequence[str],
    tables: Sequence[str],
    resampling: dict[str, Any],
    recording: dict[str, Any],
    **others: Any,
) -> None:
    """Score trackers of many objects: HOTA, MOTA, IDF1 and more, as TrackEval gives them."""
    from scorewire.datasets import describe
    from scorewire.mot.files.read import read_mot

    if (truth is None) != ("dataset" in recording):
        raise InputError("give either --truth or --dataset")
    output.tables(tables, ())
    settings = {**options.given(**others), **resampling, **recording}
    stored = None if truth else describe(client._calls, recording["dataset"], "mot")
    files = read_mot(
        truth,
        results,
        sequences=_names(sequences),
        trackers=split(trackers),
        truth_names=stored.sequences if stored else None,
        **options.given(box_format=others["box_format"], truth_format=others["truth_format"]),
    )
    if truth and "protocol" not in settings:
        if files.truth_is_folder or files.likely_protocol.startswith("kitti"):
            raise InputError(_missing_protocol(files))
        settings["protocol"] = files.likely_protocol
        files.notes.append(f"no protocol was named, and the truth suggests {files.likely_protocol}")
    has_one_sequence = len(files.sequences or files.truth or (stored.sequences if stored else ())) == 1
    draws_timeline = plots.folder is not None and bool(plots.sequences or has_one_sequence)
    if draws_timeline and not (stored and stored.sealing):
        settings["timeline"] = True
    settings["compare"] = others["compare"] or "comparison" in tables
    given_truth = files.truth if truth else None
    result = client.mot(
        trackers=files.trackers, truth=given_truth, sequences=files.sequences, notes=files.notes, **settings
    )
    show(output, result, tables)
    plots.draw(client, result)


def claims_dataset(given: dict[str, Any]) -> bool:
    from scorewire.mot.files.layouts import is_benchmark

    protocol = given.get("protocol", "").lower().replace("_", "-")
    if "truth" not in given:
        return False
    return protocol.startswith(("mot", "kitti")) if protocol else is_benchmark(given["truth"][0])


def add_dataset(client: Client, name: str, given: dict[str, Any], sealing: dict[str, Any]) -> tuple[Dataset, list[str]]:
    from scorewire.mot.files.read import read_mot

    if len(given["truth"]) > 1:
        raise InputError("a multi-object data set takes one --truth: give the folder that holds its sequences")
    box_format = options.given(truth_format=given.get("truth_format"))
    files = read_mot(given["truth"][0], sequences=_names(given.get("sequences", ())), **box_format)
    if "protocol" not in given:
        raise InputError(_missing_protocol(files))
    truth = {sequence: files.truth[sequence] for sequence in files.sequences or files.truth}
    added = client.datasets.add_mot(name, truth=truth, protocol=given["protocol"], **box_format, **sealing)
    return added, files.notes


def show(output: Output, result: MotResult, asked: Sequence[str] = ()) -> None:
    from scorewire.mot.tables import mot_table
    from scorewire.tabular.comparison import comparison_table

    is_short = len(result.trackers) == 1 and 1 < len(result.trackers[0].sequences) <= _FEW_SEQUENCES
    usual = ["summary", *["comparison"] * bool(result.comparison), *["sequences"] * is_short]

    def tables() -> Iterator[Table]:
        kind: Any
        for kind in output.tables(asked, usual):
            yield (
                comparison_table(result.comparison)
                if result.comparison and kind == "comparison"
                else mot_table(result, kind)
            )

    output.show(result, tables, routine_notes(result))


def _names(specs: Sequence[str]) -> list[str] | None:
    from scorewire.files.entries import Entry
    from scorewire.mot.files.layouts import names_in

    lists = [names_in(Entry(spec)) if os.path.isfile(spec) else split(spec) or [] for spec in specs]
    return [name for names in lists for name in names] if specs else None


def _missing_protocol(files: MotFiles) -> str:
    likely = files.likely_protocol + " or kitti-pedestrian" * files.likely_protocol.startswith("kitti")
    return f"benchmarks are scored differently, so name the rules: this truth suggests --protocol {likely}"
