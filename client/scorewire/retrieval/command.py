"""`scorewire retrieval`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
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
    from scorewire.retrieval.result import RetrievalResult
    from scorewire.tabular.table import Table
    from scorewire.views import View

_FORMS = (
    option("--threshold", type=float, metavar="T", help="A bit is set above this value. [default: 0]"),
    option("--packed", type=choice("msb", "lsb"), help="Codes are packed bytes: msb as numpy.packbits, lsb as faiss."),
    option("--bits", type=int, metavar="N", help="Length of packed codes that do not fill their last byte."),
    option("--negative-labels", type=choice("unlabelled", "class"), help="What a negative class id means."),
)
_ITEMS = option("--items", type=choice("rows", "columns"), help="How matrices lie, where their sizes cannot tell.")
DATASET_OPTIONS = (
    option("--query-labels", multiple=True, metavar="F", help="Retrieval."),
    option("--gallery-labels", multiple=True, metavar="F", help="Retrieval."),
    option("--gallery-codes", multiple=True, metavar="F", help="Retrieval, if they do not change."),
    *_FORMS,
    _ITEMS,
)


@click.command("retrieval")
@click.option("--query-codes", multiple=True, required=True, metavar="F", help="Repeat it to compare methods.")
@click.option("--gallery-codes", multiple=True, metavar="F", help="One for each --query-codes, or one for all.")
@click.option("--query-labels", multiple=True, metavar="F", help="Repeat it for shards, or for each method.")
@click.option("--gallery-labels", multiple=True, metavar="F", help="Repeat it for shards, or for each method.")
@click.option("--query-ids", multiple=True, metavar="F", help="Restore row order and drop repeats.")
@click.option("--gallery-ids", multiple=True, metavar="F", help="The same for the gallery.")
@click.option("--name", "names", multiple=True, metavar="NAME", help="One for each --query-codes.")
@click.option("--top-k", multiple=True, metavar="K[,K...]", help="Cut-offs. [default: all]")
@click.option("--ranks", metavar="1,5,10|all", help="Ranks for P@k and R@k.")
@click.option("--no-curves", is_flag=True, help="Leave out the PR curves, which need the whole ranking.")
@click.option("--ties", type=choice("index", "expected", "best", "worst"), help="Order of ties. [default: index]")
@click.option("--ap-divisor", type=choice("found", "capped", "total"), help="Divisor of AP. [default: found]")
@click.option("--skip", type=choice("none", "no-relevant", "no-hit"), help="Queries to leave out. [default: none]")
@click.option("--radius-average", type=choice("per-query", "pooled"), help="Of PR by radius. [default: per-query]")
@click.option("--graded", is_flag=True, help="Also NDCG, ACG and WAP.")
@click.option("--gain", type=choice("exponential", "linear"), help="Of NDCG. [default: exponential]")
@click.option("--leave-one-out", is_flag=True, help="The queries are the gallery.")
@click.option("--per-query", is_flag=True, help="Put each query's values in the JSON.")
@click.option("--bootstrap", is_flag=True, help="Also an interval for mAP.")
@options.resampling
@options.group("forms", options.given, *_FORMS)
@options.group("items", lambda items: items, _ITEMS)
@options.recording
@click.option("--table", "tables", multiple=True, type=choice("summary", "ranks", "radius", "comparison"))
@table_options
@plot_options
@options.connection
def command(
    client: Client,
    output: Output,
    plots: Plots,
    query_codes: Sequence[str],
    gallery_codes: Sequence[str],
    names: Sequence[str],
    top_k: Sequence[str],
    ranks: str | None,
    no_curves: bool,
    items: Any,
    tables: Sequence[str],
    forms: dict[str, Any],
    resampling: dict[str, Any],
    recording: dict[str, Any],
    **others: Any,
) -> None:
    """Score retrieval by Hamming distance: mAP, PR curves and more.

    F is a .npy, .npz, .mat, .pt or text file, `file:key`, or a quoted pattern of shards.
    """
    from scorewire.retrieval.files.read import read_retrieval

    methods = _methods(query_codes, gallery_codes, names)
    several = len(methods) > 1
    if several and "record" in recording:
        raise InputError("a recorded result is of one method: give --query-codes once")
    if "comparison" in tables and not several:
        raise InputError("a comparison needs several methods: repeat --query-codes")
    if no_curves and not ranks and plots.folder is not None:
        raise InputError("--plot draws the curves, which --no-curves leaves out")
    kinds = output.tables(tables, ["summary", *["ranks"] * bool(ranks), *["comparison"] * several])
    files = {name: others.pop(name) or None for name in ("query_labels", "gallery_labels", "query_ids", "gallery_ids")}
    settings = {**options.given(**others), **forms, **resampling, **recording, "curves": not no_curves}
    settings["top_k"] = _whole_numbers("--top-k", ",".join(top_k))
    settings["ranks"] = ranks and ("all" if ranks.lower() == "all" else _whole_numbers("--ranks", ranks))
    known_rows = None
    if "dataset" in recording:
        stored = client.datasets.get(recording["dataset"])
        known_rows = stored.queries, stored.gallery

    results = []
    for number, (name, queries, gallery) in enumerate(methods):
        own = {
            key: paths[number] if several and paths and len(paths) == len(methods) else paths
            for key, paths in files.items()
        }
        read = read_retrieval(query_codes=queries, gallery_codes=gallery, items=items, known_rows=known_rows, **own)
        with progress(f"Scoring {name}".strip()) as advance:
            asked = {**settings, "per_query": several or others["per_query"], "name": name, "notes": read.notes}
            results.append(client.retrieval(**{**read.arrays, **asked}, progress=advance))
    comparison = client.compare(results, **resampling) if several else None
    for result in results if not others["per_query"] else ():
        for cutoff in result.message.cutoffs:
            cutoff.ClearField("per_query")
    show(output, results, comparison, kinds)
    plots.draw(client, results)


def claims_dataset(given: dict[str, Any]) -> bool:
    return "query_labels" in given and "gallery_labels" in given


def add_dataset(client: Client, name: str, given: dict[str, Any], sealing: dict[str, Any]) -> tuple[Dataset, list[str]]:
    from scorewire.retrieval.files.read import read_retrieval

    forms = {str(each.name): given.pop(str(each.name), None) for each in _FORMS}
    read = read_retrieval(**given)
    return client.datasets.add_retrieval(name, **{**read.arrays, **forms, **sealing}), read.notes


def show(output: Output, results: list[RetrievalResult], comparison: View | None, kinds: Sequence[str]) -> None:
    from scorewire.retrieval.tables import retrieval_table
    from scorewire.tabular.comparison import comparison_table
    from scorewire.v1.retrieval_pb2 import RetrievalReport
    from scorewire.views import View

    figure = f"mAP@{results[0].definition.top_k}"

    def tables() -> Iterator[Table]:
        for kind in kinds:
            yield comparison_table(comparison, figure) if kind == "comparison" else retrieval_table(results, kind)

    if comparison is None:
        output.show(results[0], tables, routine_notes(results[0]))
    else:
        report = RetrievalReport(results=[result.message for result in results], comparison=comparison.message)
        output.show(
            View(report), tables, (f"{result.name}: {note}" for result in results for note in routine_notes(result))
        )


def _methods(queries: Sequence[str], galleries: Sequence[str], names: Sequence[str]) -> list[tuple[str, str, Any]]:
    if len(galleries) not in (0, 1, len(queries)) or len(names) not in (0, len(queries)):
        raise InputError(
            f"there are {len(queries)} --query-codes, {len(galleries)} --gallery-codes and {len(names)} --name: "
            "give one of each for every method, and shards as one quoted pattern"
        )
    if len(set(names)) < len(names):
        raise InputError("two methods have the same --name")
    each_gallery = galleries if len(galleries) > 1 else [galleries[0] if galleries else None] * len(queries)
    return list(zip(names or _names_from_paths(queries), queries, each_gallery))


def _names_from_paths(paths: Sequence[str]) -> list[str]:
    """The first of stem, folder and whole path that tells the methods apart."""
    if len(paths) == 1:
        return [""]
    candidates = [[PurePath(path).stem for path in paths], [PurePath(path).parent.name for path in paths], list(paths)]
    numbered = [f"method {number}" for number in range(1, len(paths) + 1)]
    return next((names for names in candidates if len(set(names) - {""}) == len(paths)), numbered)


def _whole_numbers(option: str, text: str) -> list[int]:
    parts = split(text.lower()) or []
    # Read as a list, 5,000 would quietly be the cut-offs 5 and 0, and 1,050 would be 1 and 50.
    if not all(re.fullmatch(r"all|0|-?[1-9][0-9]{0,17}", part) for part in parts):
        raise InputError(f"{option} takes whole numbers between commas, such as 100,5000, not {text!r}")
    return [-1 if part == "all" else int(part) for part in parts]
