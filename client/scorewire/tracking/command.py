"""`scorewire tracking`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast

import click

from scorewire.cli import options
from scorewire.cli.options import choice, option, split
from scorewire.cli.output import Output, progress, routine_notes, table_options
from scorewire.cli.plots import Plots, plot_options
from scorewire.codec.tracking_figures import LABELS
from scorewire.errors import InputError

if TYPE_CHECKING:
    from scorewire import Client
    from scorewire.datasets import Dataset
    from scorewire.tabular.table import Table
    from scorewire.tracking.result import TrackingResult

PROTOCOLS = "plain, otb, lasot, got10k, trackingnet, got10k-ope, pysot, pytracking, pytracking-uav"

_TABLES = ("summary", "sequences", "errors", "attributes", "worst", "rules", "frames", "comparison")
_GRIDS = ("overlap_thresholds", "error_thresholds", "norm_error_thresholds")
_FEW_SEQUENCES = 20
_FORMATS = choice("xywh", "xyxy", "cxcywh")
_ATTRIBUTE_NAMES: dict[str, Any] = {"multiple": True, "metavar": "A,B|FILE", "help": "Names for the attribute flags."}
_BENCHMARK: dict[str, Any] = {"metavar": "NAME", "help": "The benchmark's name for titles, if it is not recognised."}
DATASET_OPTIONS = (
    option("--truth", multiple=True, metavar="PATH", help="Tracking of one object or of many: a benchmark's truth."),
    option("--protocol", metavar="NAME", help="The rules that calls use, as for the command that scores them."),
    option("--sequences", multiple=True, metavar="A,B|FILE", help="Tracking of one object or many: keep only these."),
    option("--truth-format", type=_FORMATS, help="Tracking of one object: that of its boxes. [default: xywh]"),
    option("--attribute-names", **_ATTRIBUTE_NAMES),
    option("--benchmark", **_BENCHMARK),
)


@click.command("tracking")
@click.option("--truth", multiple=True, metavar="PATH", help="A box file, or a benchmark's folder or zip. Repeat it.")
@click.option("--results", multiple=True, required=True, metavar="PATH", help="A file, folder or zip. Repeat it.")
@click.option("--protocol", metavar="NAME", help=f"{PROTOCOLS}, or all. A folder of truth needs one.")
@click.option("--sequences", multiple=True, metavar="A,B|FILE", help="Score only these.")
@click.option("--trackers", multiple=True, metavar="A,B", help="Score only these.")
@click.option("--attribute-names", **_ATTRIBUTE_NAMES)
@click.option("--benchmark", **_BENCHMARK)
@click.option("--first-run", is_flag=True, help="Take the one-pass run of TRE results.")
@click.option("--allow-incomplete", is_flag=True, help="Score missing sequences and frames as failures.")
@click.option("--box-format", type=_FORMATS, help="Of the results. [default: xywh]")
@click.option("--truth-format", type=_FORMATS, help="Of the truth. [default: xywh]")
@click.option("--trust-formats", is_flag=True, help="Only warn if the first boxes look to be in another format.")
@click.option("--per-frame", is_flag=True, help="Put each frame's overlap and errors in the JSON.")
@click.option("--overlap-thresholds", metavar="T,T,...", help="The plain protocol's grid for success.")
@click.option("--error-thresholds", metavar="T,T,...", help="Its grid for precision.")
@click.option("--norm-error-thresholds", metavar="T,T,...", help="Its grid for normalised precision.")
@click.option("--bootstrap", is_flag=True, help="Also an interval over sequences.")
@click.option("--compare", is_flag=True, help="Also intervals, and the trackers compared in pairs.")
@options.resampling
@options.recording
@click.option("--table", "tables", multiple=True, type=choice(*_TABLES), help="Print this table. Repeat it.")
@click.option("--figure", type=choice(*LABELS), help="The figure in the tables of sequences, attributes and worst.")
@table_options
@plot_options
@options.late_connection
def command(
    connect: Callable[[], Client],
    output: Output,
    plots: Plots,
    truth: Sequence[str],
    results: Sequence[str],
    sequences: Sequence[str],
    trackers: Sequence[str],
    attribute_names: Sequence[str],
    tables: Sequence[str],
    figure: str | None,
    resampling: dict[str, Any],
    recording: dict[str, Any],
    **others: Any,
) -> None:
    """Score trackers against the truth: success, precision and more, under any toolkit's rules."""
    from scorewire.tracking.files.read import read_tracking
    from scorewire.tracking.sequences import Names

    if bool(truth) == ("dataset" in recording):
        raise InputError("give either --truth or --dataset")
    if not truth and (attribute_names or others["truth_format"] not in (None, "xywh")):
        raise InputError("--attribute-names and --truth-format describe --truth; give them to `dataset add`")
    output.tables(tables, ())
    settings = {**options.given(**others), **resampling, **recording}
    settings.update({grid: _thresholds(grid, settings[grid]) for grid in _GRIDS if grid in settings})
    settings["compare"] = others["compare"] or "comparison" in tables
    settings.setdefault("truth_format", "xywh")  # the library's default is the results' format
    stored = None if truth else connect().datasets.get(recording["dataset"])
    files = read_tracking(
        truth or None,
        results,
        sequences=_names(sequences),
        trackers=split(trackers),
        attribute_names=_names(attribute_names),
        truth_names=stored.sequences if stored else None,
        wait=False,
        meanwhile=lambda: connect().warm_up("tracking"),
        formats=(others["box_format"] or "xywh", others["truth_format"] or "xywh"),
    )
    if files.truth_is_folder and "protocol" not in settings:
        raise InputError(missing_protocol(files.likely_protocol))
    plotted = plots.sequences and Names(files.selected).choose(None if plots.sequences == ["all"] else plots.sequences)
    keeps_frames = others["per_frame"] or "frames" in tables
    plots_frames = plotted or (plots.folder and len(files.selected) == 1 and not (stored and stored.sealing))
    with progress("Scoring") as advance:
        result = connect().tracking(
            trackers=files.trackers,
            truth=files.truth if truth else None,
            sequences=files.selected,
            notes=files.notes,
            progress=advance,
            **{"benchmark": files.benchmark, **settings, "per_frame": bool(keeps_frames or plots_frames)},
        )
    shown = _without_frames(result) if plots_frames and output.as_json and not keeps_frames else result
    show(output, shown, tables, figure, by_sequence=bool(plotted))
    plots.draw(connect(), result, sequence=plotted)


def _names(given: Sequence[str]) -> list[str] | None:
    """Those of every occurrence of an option that takes a list or a file."""
    from scorewire.tracking.files.read import read_names

    return [name for each in given for name in read_names(each)] if given else None


def claims_dataset(given: dict[str, Any]) -> bool:
    return "truth" in given


def add_dataset(client: Client, name: str, given: dict[str, Any], sealing: dict[str, Any]) -> tuple[Dataset, list[str]]:
    from scorewire.tracking.files.read import read_tracking

    box_format = given.get("truth_format", "xywh")
    read = read_tracking(
        given["truth"],
        [],
        sequences=_names(given.get("sequences", ())),
        attribute_names=_names(given.get("attribute_names", ())),
        formats=("xywh", box_format),
    )
    if "protocol" not in given:
        raise InputError(missing_protocol(read.likely_protocol))
    contents = {"truth": read.truth, "protocol": given["protocol"], "benchmark": given.get("benchmark", read.benchmark)}
    return client.datasets.add_tracking(name, box_format=box_format, **contents, **sealing), read.notes


def missing_protocol(likely: str | None) -> str:
    suggestion = (
        f"--protocol {likely}, which this layout suggests" if likely else f"one of {PROTOCOLS.partition(' ')[2]}"
    )
    return (
        f"toolkits score a benchmark differently, so name one: for figures like the published ones, {suggestion}; "
        "for the boxes as they are, --protocol plain"
    )


def show(
    output: Output,
    result: TrackingResult,
    asked: Sequence[str] = (),
    figure: str | None = None,
    by_sequence: bool = False,
) -> None:
    from scorewire.tabular.comparison import comparison_table
    from scorewire.tracking.tables import tracking_table

    parts = result.protocols or [result]

    def tables() -> Iterator[Table]:
        for kind in output.tables(asked, _usual_tables(result, by_sequence, figure)):
            if kind == "comparison":
                yield from (
                    comparison_table(part.comparison, f"{part.definition.success_figure} under {part.protocol}")
                    for part in parts
                )
            else:
                yield tracking_table(result, cast(Any, kind), figure)

    output.show(result, tables, routine_notes(result))


def _usual_tables(result: TrackingResult, by_sequence: bool, figure: str | None) -> list[str]:
    first = (result.protocols or [result])[0]
    kinds = ["summary", *["comparison"] * bool(first.comparison)]
    if result.protocols:
        return [*kinds, "rules"]
    tracker = result.message.trackers[0]
    if not tracker.sequences:  # the data set is sealed
        return kinds
    if figure:
        return [*kinds, "sequences"]
    if by_sequence or result.protocol == "plain" or 1 < len(tracker.sequences) <= _FEW_SEQUENCES:
        return [*kinds, "sequences", "errors"]
    return [*kinds, *["attributes"] * (len(tracker.attributes) > 0 and len(tracker.sequences) > 1)]


def _without_frames(result: TrackingResult) -> TrackingResult:
    import copy

    message = copy.deepcopy(result.message)
    for tracker in (tracker for part in message.protocols or [message] for tracker in part.trackers):
        for sequence in tracker.sequences:
            sequence.ClearField("per_frame")
    return type(result)(message)


def _thresholds(name: str, text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--{name.replace('_', '-')} takes numbers between commas, not {text!r}") from None
