"""A call's inputs, completed by its data set and checked against each other."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval import dataset, matching, run
from scorewire_server.kinds.retrieval.arrays import LISTS, Arrays, count
from scorewire_server.kinds.retrieval.matching import Repeats
from scorewire_server.kinds.retrieval.rules import Rules
from scorewire_server.kinds.retrieval.upload import SIDES
from scorewire_server.service.kinds import Context

_RELEVANCE = ("query_labels", "gallery_labels", "qrels", "easy", "hard")
_REMOVAL = ("query_cameras", "gallery_cameras", "junk")


class MatrixShape(NamedTuple):
    name: str
    columns: int
    rows: int
    """0 if that is not yet known."""


class Inputs(NamedTuple):
    arrays: Arrays
    """With a matrix, "query_rows" and "gallery_rows" say which of its rows and columns each query and item is."""
    rules: Rules
    source: str
    """What ranks the gallery: "codes", "embeddings", "scores", "distances" or "run"."""
    sent: dict[str, int]
    """The rows of each side before repeats were dropped."""
    repeats: dict[str, Repeats | None]

    def reversed(self) -> Inputs:
        sent = {"query": self.sent["gallery"], "gallery": self.sent["query"]}
        return self._replace(arrays=self.arrays.reversed(), sent=sent, repeats=dict.fromkeys(SIDES))


def complete(arrays: Arrays, rules: Rules, matrix: MatrixShape | None, context: Context) -> Inputs:
    source, reserve = _source(arrays, matrix), context.call.reserve
    rules = _with_directions(arrays, rules, source, context)
    gallery, stored = f"gallery_{source}", None
    if context.dataset:
        _refuse_what_is_stored(arrays, context)
        wanted = () if gallery in arrays or rules.leave_one_out else (gallery,)
        stored = dataset.load(context.dataset, wanted, reserve)
    has_gallery = any(("gallery_labels" if matrix else gallery) in each for each in (arrays, stored or ()))
    if rules.toolkit.is_own_gallery and not has_gallery:
        rules = replace(rules, leave_one_out=True)
    if matrix:
        _number_rows(arrays, stored or Arrays(), matrix, rules.leave_one_out, context)
    sent = {side: arrays.size(side) for side in SIDES}
    if stored:
        _allow_distractors(arrays, stored, context)
    repeats = matching.arrange(arrays, stored, rules.leave_one_out, reserve)
    if stored:
        for name in stored.values.keys() - {*stored.names("query"), *stored.names("gallery")}:
            arrays.alias(name, stored, name)
    if source == "run":
        run.complete(arrays, rules)
    if rules.leave_one_out:
        sent["gallery"] = sent["gallery"] or sent["query"]
        matching.make_queries_the_gallery(arrays)
    if source in ("codes", "embeddings"):
        arrays.check_widths(source)
        if f"reverse_query_{source}" in arrays:
            arrays.check_widths(source, "reverse_")
    return Inputs(arrays, rules, source, sent, repeats)


def _source(arrays: Arrays, matrix: MatrixShape | None) -> str:
    given = [name for name in arrays.values if name.endswith(("codes", "embeddings", "run"))]
    sources = {name.rpartition("_")[2]: name for name in given} | ({matrix.name: matrix.name} if matrix else {})
    if len(sources) > 1:
        first, second, *_ = sources.values()
        raise InvalidInput(f"`{first}` and `{second}` cannot both rank the gallery: give one kind")
    if not sources:
        raise InvalidInput("query_codes is missing or empty: give it, or `query_embeddings`, `scores` or `distances`")
    (source,) = sources
    if not matrix and f"query_{source}" not in arrays:
        raise InvalidInput(f"query_{source} is missing or empty")
    return source


def _with_directions(arrays: Arrays, rules: Rules, source: str, context: Context) -> Rules:
    if not any(name.startswith("reverse_") for name in arrays.values):
        return rules
    if f"reverse_query_{source}" not in arrays:
        raise InvalidInput(f"`reverse_gallery_{source}` needs `reverse_query_{source}`")
    if context.is_sealed and not rules.both_directions:
        raise InvalidInput(f"the sealed data set is scored in one direction: leave out `reverse_query_{source}`")
    return replace(rules, both_directions=True)


def _refuse_what_is_stored(arrays: Arrays, context: Context) -> None:
    assert context.dataset
    stored = context.dataset.description["rows"]
    fixed = (*_RELEVANCE, *(name for name in _REMOVAL if name in stored or context.is_sealed))
    if given := [name for name in arrays.values if name in fixed]:
        what = "qrels" if given[-1] in ("easy", "hard") else given[-1]
        supplied = what if what in stored else "the truth"
        raise InvalidInput(
            f"the data set {context.dataset.name!r} supplies {supplied}, so the call must not give {what}"
        )


def _number_rows(arrays: Arrays, stored: Arrays, matrix: MatrixShape, leave_one_out: bool, context: Context) -> None:
    lists = (count(each[name]) for each in (arrays, stored) for name in LISTS if name in each)
    queries = arrays.size("query") or stored.size("query") or next(lists, matrix.rows)
    if not queries:
        raise InvalidInput(f"`{matrix.name}` needs `query_labels`, or `qrels` with `query_ids`, before its rows")
    advice = "; it must be queries x gallery, so transpose it" if matrix.columns == queries else ""
    if matrix.rows not in (0, queries):
        raise InvalidInput(f"{matrix.name} has {matrix.rows} rows, but there are {queries} queries{advice}")
    is_own_gallery = leave_one_out and not arrays.size("gallery")
    items = queries if is_own_gallery else arrays.size("gallery") or ("easy" not in stored and stored.size("gallery"))
    if items and items != matrix.columns:
        raise InvalidInput(f"{matrix.name} has {matrix.columns} columns, but the gallery has {items} items{advice}")
    context.call.reserve(24 * (queries + matrix.columns))
    arrays.values["query_rows"] = np.arange(queries)
    if not is_own_gallery:
        arrays.values["gallery_rows"] = np.arange(matrix.columns)


def _allow_distractors(arrays: Arrays, stored: Arrays, context: Context) -> None:
    """A gnd names only its own images, and any number of others may follow them."""
    known, size = stored.size("gallery"), arrays.size("gallery")
    is_bare = stored.names("gallery") == ["gallery_names"] and arrays.keys("gallery", "ids", "names") is None
    if "easy" in stored and is_bare and size > known and not context.is_sealed:
        context.call.reserve(80 * size)
        numbers = np.array(list(map(str, range(known, size))), object)
        stored.values["gallery_names"] = np.concatenate([stored["gallery_names"], numbers])
