"""Judgements by query and item: qrels of TREC and BEIR, TREC runs, and revisitop's ground truth."""

import re
from typing import Any, NamedTuple

import numpy as np

from scorewire.errors import InputError
from scorewire.files import arrays
from scorewire.files.entries import Entry, some
from scorewire.files.formats import form_of, read_plain_pickle
from scorewire.files.text import NUMBER, Table, kind_of, read_json
from scorewire.retrieval.files.columns import plain

Judgements = dict[str, dict[str, Any]]
"""{query: {item: grade or score}}"""

_HEADINGS = (
    re.compile(r"(query|q|topic)(id)?"),
    re.compile(r"(corpus|doc|document|d|p|passage|item|image|gallery)(id|no)?"),
    re.compile(r"score|grade|rel|relevance|label|judge?ment"),
)
_COLUMNS_BY_WIDTH = {3: (0, 1, 2), 4: (0, 2, 3)}
_RUN_COLUMNS = (0, 2, 4)
_GND_LISTS = ("easy", "hard", "ok", "junk")


class Qrels(NamedTuple):
    judged: Judgements | list[dict[str, list[int]]]
    names: dict[str, list[str]]
    """By side, if the file lists the images."""


def read_qrels(spec: arrays.Spec) -> Qrels:
    judged: Judgements = {}
    files = arrays.expand(spec)
    for file, key in files:
        form = form_of(file)
        if form not in ("text", "a Parquet file", "JSON", "a pickle") or key is not None:
            raise InputError(f"{file.path}: qrels are a whole file of text, Parquet or JSON, or revisitop's pickle")
        value = {"JSON": read_json, "a pickle": read_plain_pickle}.get(form, arrays.open_file)(file)
        if len(files) == 1 and (gnd := _revisitop(file, value)):
            return gnd
        value = arrays.from_json(file, value) if isinstance(value, list) else value
        if isinstance(value, Table):
            _add_rows(judged, value, _qrels_columns(value), whole=True)
        else:
            _add_dict(judged, file, value, whole=True)
    return Qrels(judged, {})


def read_run(spec: arrays.Spec) -> Judgements | None:
    """The scores of a TREC run, or of the same as a JSON dict. None if the files are something else."""
    run: Judgements = {}
    for file, key in arrays.expand(spec):
        form = form_of(file) if key is None else None
        if form == "text" and re.search(rb"(?m)^[^\n]*?[\s,;]\"?Q0\"?[\s,;]", file.head(1024), re.I):
            table = arrays.open_file(file)
            if not isinstance(table, Table) or len(table.kinds) not in (5, 6) or table.peek(1)[0].upper() != "Q0":
                return None
            _add_rows(run, table, _RUN_COLUMNS, whole=False)
        elif form == "JSON" and re.match(rb'[^{\[]*\{\s*"[^"]*"\s*:\s*\{', file.head(1024)):
            _add_dict(run, file, read_json(file), whole=False)
        else:
            return None
    return run


def _qrels_columns(table: Table) -> tuple[int, ...]:
    names = [plain(name) for name in table.header or ()]
    found = [[column for column, name in enumerate(names) if heading.fullmatch(name)] for heading in _HEADINGS]
    if all(len(columns) == 1 for columns in found):
        return tuple(columns[0] for columns in found)
    if len(table.kinds) not in _COLUMNS_BY_WIDTH:
        raise table.error(0, f"{len(table.kinds)} columns, where qrels are `query 0 item grade` or `query item grade`")
    columns = _COLUMNS_BY_WIDTH[len(table.kinds)]
    # By position, any four columns would pass for TREC's, whose second is the same throughout, or counts rounds.
    if len(table.kinds) == 4 and not all(re.fullmatch(r"Q?[0-9.]+", cell, re.I) for cell in table.peek(1)):
        raise table.error(0, "the second of four columns is not TREC's 0; name the columns query, doc and grade")
    return columns


def _add_rows(judged: Judgements, table: Table, columns: tuple[int, ...], whole: bool) -> None:
    values = table.numbers(columns[2:])[:, 0]
    for row in np.flatnonzero(~np.isfinite(values) | (values != np.round(values)) if whole else np.isnan(values))[:1]:
        raise table.error(row, f"{values[row]:g} is not {'a grade, which is a whole number' if whole else 'a score'}")
    rows = list(
        zip(
            table.column(columns[0]),
            table.column(columns[1]),
            values.astype(int if whole else float).tolist(),
            strict=True,
        )
    )
    if table.header and kind_of(table.header[columns[2]]) == NUMBER:  # `q1 0 1 2` looks like pandas' header.
        query, item, value = (table.header[column] for column in columns)
        judged.setdefault(query, {})[item] = int(value)
    for row, (query, item, value) in enumerate(rows):
        if not (query and item):
            raise table.error(row, "the query or the item has no id")
        if (earlier := judged.setdefault(query, {}).setdefault(item, value)) != value:
            raise table.error(row, f"the query {query!r} and the item {item!r} have {value} here and {earlier} above")


def _add_dict(judged: Judgements, file: Entry, value: Any, whole: bool) -> None:
    if not value or not isinstance(value, dict) or not all(isinstance(one, (dict, list)) for one in value.values()):
        raise InputError(f"{file.path}: is neither {{query: {{item: number}}}} nor revisitop's gnd")
    for query, items in value.items():
        if isinstance(items, list) and not all(isinstance(item, (str, int)) for item in items):
            raise InputError(f"{file.path}: the query {query!r} lists something other than the ids of relevant items")
        known = judged.setdefault(str(query), {})
        for item, number in (items if isinstance(items, dict) else dict.fromkeys(items, 1)).items():
            if not isinstance(number, (int, float)) or number != number or (whole and number % 1):
                problem = "a grade, which is a whole number" if whole else "a score"
                raise InputError(f"{file.path}: {str(number)[:30]!r}, for {query!r} and {item!r}, is not {problem}")
            if known.setdefault(str(item), int(number) if whole else number) != number:
                raise InputError(f"{file.path}: another file has another value for {query!r} and {item!r}")


def _revisitop(file: Entry, value: Any) -> Qrels | None:
    gnd = value.get("gnd") if isinstance(value, dict) else value
    if not (isinstance(gnd, list) and gnd and isinstance(gnd[0], dict) and gnd[0].keys() & set(_GND_LISTS)):
        return None
    present = [name for name in _GND_LISTS if name in gnd[0]]
    for number, entry in enumerate(gnd):
        lists = [entry.get(name) if isinstance(entry, dict) else None for name in present]
        if not all(isinstance(rows, list) and all(type(row) is int and row >= 0 for row in rows) for rows in lists):
            raise InputError(f"{file.path}: entry {number} of gnd needs {some(present)} as lists of rows from 0")
    listed = {"query": "qimlist", "gallery": "imlist"} if isinstance(value, dict) else {}
    names = {side: list(map(str, value[key])) for side, key in listed.items() if isinstance(value.get(key), list)}
    return Qrels([{name: entry[name] for name in present} for entry in gnd], names)
