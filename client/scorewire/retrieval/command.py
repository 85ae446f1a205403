"""`scorewire retrieval`."""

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

_SOURCES = ("query_codes", "query_embeddings", "scores", "distances")
_TABLES = ("summary", "cutoffs", "ranks", "radius", "classes", "top", "worst", "comparison")


def _files(flag: str, text: str) -> click.Option:
    return option(flag, multiple=True, metavar="F", help=text)


def _one_of(flag: str, names: str, text: str) -> click.Option:
    return option(flag, type=choice(*names.split()), help=text)


_GALLERIES = (
    _files("--gallery-codes", "Items x bits: one for each method, or one for all."),
    _files("--gallery-embeddings", "Items x dims: one for each method, or one for all."),
)
_METHODS = (
    _files("--query-codes", "Queries x bits. Repeat it to compare methods."),
    _files("--query-embeddings", "Queries x dims. Repeat it to compare methods."),
    *_GALLERIES,
    _files("--scores", "Queries x gallery, the highest first. Repeat it to compare methods."),
    _files("--distances", "Queries x gallery, the lowest first."),
    _files("--reverse-query-codes", "The queries in the other modality, scored as the reverse direction."),
    _files("--reverse-gallery-codes", "The gallery that those search."),
    _files("--reverse-query-embeddings", "As --reverse-query-codes."),
    _files("--reverse-gallery-embeddings", "The gallery that those search."),
)
_TRUTH = (
    _files("--query-labels", "Classes, multi-hot rows or lists. Repeat it for shards, or for each method."),
    _files("--gallery-labels", "The same for the gallery."),
    _files("--qrels", "In place of labels: TREC's or BEIR's qrels, or revisitop's gnd."),
    _files("--query-cameras", "For a re-ID protocol."),
    _files("--gallery-cameras", "The same for the gallery."),
    _files("--query-ids", "Restore row order, drop repeats, and match qrels."),
    _files("--gallery-ids", "The same for the gallery."),
    _files("--query-names", "Names of the rows, such as their files."),
    _files("--gallery-names", "The same for the gallery."),
)
_RULES = (
    option("--protocol", metavar="NAME", help="A toolkit's rules, such as fast-reid. `scorewire info` lists them."),
    _one_of("--similarity", "cosine dot l2", "Of embeddings. [default: cosine]"),
    option("--top-k", multiple=True, metavar="K[,K...]", help="Cut-offs; the first gives mAP. [default: all]"),
    _one_of("--ties", "index expected best worst id-descending", "Order of ties. [default: index]"),
    _one_of("--ap-divisor", "found capped total", "Divisor of AP. [default: found]"),
    _one_of("--ap-rule", "steps trapezoid", "How AP sums precision. [default: steps]"),
    _one_of("--precision-rule", "plain clipped", "Whether P@k stops at the last relevant item. [default: plain]"),
    _one_of("--skip", "none no-relevant no-hit", "Queries to leave out. [default: none]"),
    _one_of("--average", "query class", "What has equal weight. [default: query]"),
    _one_of("--radius-average", "per-query pooled non-empty", "Of PR by radius. [default: per-query]"),
    option("--remove", multiple=True, metavar="A,B", help="Of same-camera, junk-id and equal-id; or none."),
    option("--min-grade", type=int, metavar="N", help="The lowest grade in --qrels that is relevant. [default: 1]"),
    option("--graded", is_flag=True, help="Also NDCG, ACG and WAP."),
    _one_of("--gain", "exponential linear", "Of NDCG. [default: exponential, or linear with --qrels]"),
    option("--leave-one-out", is_flag=True, help="The queries are the gallery."),
    option("--both-directions", is_flag=True, help="Also score the gallery against the queries."),
    _one_of("--negative-labels", "unlabelled class", "What a negative class id means."),
    option("--threshold", type=float, metavar="T", help="A bit is set above this value. [default: 0]"),
    _one_of("--packed", "msb lsb", "Codes are packed bytes: msb as numpy.packbits, lsb as faiss."),
    option("--bits", type=int, metavar="N", help="Length of packed codes that do not fill their last byte."),
)
_ITEMS = _one_of("--items", "rows columns", "How matrices lie, where their sizes cannot tell.")
DATASET_OPTIONS = (*_TRUTH, *_GALLERIES, *_RULES, _ITEMS)


def _rules(**given: Any) -> dict[str, Any]:
    rules = options.given(**given)
    if "top_k" in rules:
        rules["top_k"] = _whole_numbers("--top-k", rules["top_k"])
    if "remove" in rules:
        rules["remove"] = split(rules["remove"])
    return rules


@click.command("retrieval")
@options.group("methods", options.given, *_METHODS)
@options.group("truth", options.given, *_TRUTH)
@click.option("--name", "names", multiple=True, metavar="NAME", help="One for each method.")
@options.group("rules", _rules, *_RULES)
@options.group("items", lambda items: items, _ITEMS)
@click.option("--ranks", multiple=True, metavar="1,5,10|all", help="Ranks for precision, recall and hit rate.")
@click.option("--no-curves", is_flag=True, help="Leave out the curves, which is faster.")
@click.option("--per-query", is_flag=True, help="Put each query's values in the JSON.")
@click.option("--by-class", is_flag=True, help="Also the figures of each class.")
@click.option("--show-top", type=int, metavar="N", help="Also each query's first N items, and the worst queries.")
@click.option("--bootstrap", is_flag=True, help="Also an interval for mAP.")
@options.resampling
@options.recording
@click.option("--table", "tables", multiple=True, type=choice(*_TABLES), help="The tables to print.")
@table_options
@plot_options
@options.connection
def command(
    client: Client,
    output: Output,
    plots: Plots,
    methods: dict[str, Sequence[str]],
    truth: dict[str, Sequence[str]],
    names: Sequence[str],
    rules: dict[str, Any],
    items: Any,
    ranks: Sequence[str],
    no_curves: bool,
    tables: Sequence[str],
    resampling: dict[str, Any],
    recording: dict[str, Any],
    **others: Any,
) -> None:
    """Score retrieval from codes, embeddings or a matrix: mAP, hit rates, PR curves and more.

    F is a .npy, .npz, .mat, .pt, HDF5 or text file, `file:key`, or a quoted pattern of shards.
    """
    each_method = _methods(methods, names)
    several = len(each_method) > 1
    if several and "record" in recording:
        raise InputError("a recorded result is of one method: record each in a command of its own")
    if "comparison" in tables and not several:
        raise InputError("a comparison needs several methods: repeat --query-codes, --query-embeddings or --scores")
    if no_curves and not ranks and plots.folder is not None:
        raise InputError("--plot draws the curves, which --no-curves leaves out")
    settings = {**options.given(**others), **rules, **resampling, **recording, "curves": not no_curves}
    if ranks:
        settings["ranks"] = "all" if ",".join(ranks).lower() == "all" else _whole_numbers("--ranks", ranks)
    if "classes" in tables:
        settings["by_class"] = True
    if "worst" in tables:
        settings.setdefault("show_top", 1)
    extras = {"ranks": ranks, "classes": others["by_class"], "top": others["show_top"], "worst": others["show_top"]}
    kinds = output.tables(tables, ["summary", *(kind for kind in extras if extras[kind]), *["comparison"] * several])
    reading = {"items": items, **_reading(rules)}
    if "dataset" in recording:
        reading["dataset"] = client.datasets.get(recording["dataset"])

    from scorewire.retrieval.files.read import read_retrieval

    results = []
    for number, (name, files) in enumerate(each_method.items()):
        own = {
            key: paths[number] if several and len(paths) == len(each_method) else paths for key, paths in truth.items()
        }
        read = read_retrieval(**{**files, **own, **reading}, mapped=True)
        with progress(f"Scoring {name}".strip()) as advance:
            asked = {**settings, "per_query": several or others["per_query"], "name": name, "notes": read.notes}
            results.append(client.retrieval(**{**read.arrays, **asked}, progress=advance))
    comparison = client.compare(results, **resampling) if several else None
    for result in results if not others["per_query"] else ():
        for cutoff in (*result.message.cutoffs, *result.message.reverse.cutoffs):
            cutoff.ClearField("per_query")
    show(output, results, comparison, kinds)
    plots.draw(client, results)


def _reading(rules: dict[str, Any]) -> dict[str, Any]:
    """What the rules say about the arrays to look for in a file that holds several."""
    protocol = rules.get("protocol", "").lower().replace("_", "-")
    is_re_id = protocol in ("torchreid", "fast-reid", "market-matlab") or "same-camera" in rules.get("remove", ())
    return {"leave_one_out": "leave_one_out" in rules, "find_cameras": is_re_id or (False if protocol else None)}


def claims_dataset(given: dict[str, Any]) -> bool:
    return bool(given.keys() & {"query_labels", "qrels"})


def add_dataset(client: Client, name: str, given: dict[str, Any], sealing: dict[str, Any]) -> tuple[Dataset, list[str]]:
    from scorewire.retrieval.files.read import read_retrieval

    rules = _rules(**{str(each.name): given.pop(str(each.name), None) for each in _RULES})
    read = read_retrieval(**given, **_reading(rules))
    return client.datasets.add_retrieval(name, **{**read.arrays, **rules, **sealing}), read.notes


def show(output: Output, results: list[RetrievalResult], comparison: View | None, kinds: Sequence[str]) -> None:
    from scorewire.retrieval.tables import retrieval_table
    from scorewire.tabular.comparison import comparison_table, ranking_label
    from scorewire.v1.retrieval_pb2 import RetrievalReport
    from scorewire.views import View

    figure = ranking_label(results[0].summaries[0])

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


def _methods(given: dict[str, Sequence[str]], names: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each method's files, by its name. A gallery that is given once serves all."""
    sources = [key for key in _SOURCES if key in given]
    if len(sources) != 1:
        raise InputError("give one of --query-codes, --query-embeddings, --scores and --distances")
    count = len(given[sources[0]])
    for key, values in {**given, "name": names}.items():
        if len(values) not in (0, count) and not ("gallery" in key and len(values) == 1):
            first, other = (f"--{each.replace('_', '-')}" for each in (sources[0], key))
            raise InputError(
                f"there are {count} {first} and {len(values)} {other}: "
                "give one of each for every method, and shards as one quoted pattern"
            )
    if len(set(names)) < len(names):
        raise InputError("two methods have the same --name")
    return {
        name: {key: paths[number % len(paths)] for key, paths in given.items()}
        for number, name in enumerate(names or _names_from_paths(given[sources[0]]))
    }


def _names_from_paths(paths: Sequence[str]) -> list[str]:
    """The first of stem, folder and whole path that tells the methods apart."""
    if len(paths) == 1:
        return [""]
    candidates = [[PurePath(path).stem for path in paths], [PurePath(path).parent.name for path in paths], list(paths)]
    numbered = [f"method {number}" for number in range(1, len(paths) + 1)]
    return next((names for names in candidates if len(set(names) - {""}) == len(paths)), numbered)


def _whole_numbers(option: str, texts: Sequence[str]) -> list[int]:
    text = ",".join(texts)
    parts = split(text.lower()) or []
    # Read as a list, 5,000 would quietly be the cut-offs 5 and 0, and 1,050 would be 1 and 50.
    if not all(re.fullmatch(r"all|0|-?[1-9][0-9]{0,17}", part) for part in parts):
        raise InputError(f"{option} takes whole numbers between commas, such as 100,5000, not {text!r}")
    return [-1 if part == "all" else int(part) for part in parts]
