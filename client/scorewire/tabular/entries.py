"""Results, runs and result files as entries for a paper's table: a summary, with the tags that can place it."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from scorewire import results, values
from scorewire.errors import InputError
from scorewire.results import Result, RunDetails, Scored, StoredRun
from scorewire.v1.common_pb2 import Summary

type Source = Scored | str | os.PathLike[str]
type Sources = Source | Iterable[Source] | Mapping[str, Source | Iterable[Source]]

_NAMING = ("name", "method", "tracker")


class Entry(NamedTuple):
    source: str
    """How a message names it."""
    summary: Summary
    tags: dict[str, str]
    author: str = ""
    """That of a run which goes by its own name."""


def entries_of(given: Sources) -> list[Entry]:
    groups = (
        {values.text("a name", key): given[key] for key in given}.items()
        if isinstance(given, Mapping)
        else [(None, given)]
    )
    named = [(name, item) for name, group in groups for item in values.listed(group)]
    found = [entry for number, (name, item) in enumerate(named, 1) for entry in _entries(item, name, number)]
    if not found:
        raise InputError("there are no results to put in a table")
    # A rule that only some have, such as the code length beside embeddings, is blank in the others.
    identities = [entry.summary.identity for entry in found]
    blank = dict.fromkeys((key for each in identities for key in (*each.rules, *each.division)), "")
    return [entry._replace(tags={**blank, **entry.tags}) for entry in _by_author(found)]


def _by_author(entries: list[Entry]) -> Iterator[Entry]:
    """Two teams' runs of one name are not seeds of one method, unless their tags or a dict say so."""
    authors = defaultdict(set)
    for entry in entries:
        if entry.author:
            authors[entry.tags["name"]].add(entry.author)
    for entry in entries:
        if entry.author and len(authors[entry.tags["name"]]) > 1:
            names = dict.fromkeys(_NAMING, f"{entry.author}/{entry.tags['name']}")
            entry = entry._replace(tags={**entry.tags, **names, **entry.summary.tags})
        yield entry


def _entries(item: Source, name: str | None, number: int) -> Iterator[Entry]:
    if isinstance(item, (str, os.PathLike)):
        summaries, source, known = _read(Path(item)), os.fspath(item), {"file": Path(item).stem}
    elif isinstance(results.listed(item)[0][1], Result):
        summaries, source, known = item.message.summaries, name or f"result {number}", {}
    else:
        assert isinstance(item, (RunDetails, StoredRun))
        yield from _of_run(item, name)
        return
    if not summaries:
        raise InputError(f"{source} has no summaries, as a running score or a result of version 0.1: score it again")
    for summary in summaries:
        yield _entry(source, summary, known, _name(name, summary, summaries) or known.get("file", ""), bool(name))


def _of_run(item: RunDetails | StoredRun, name: str | None) -> Iterator[Entry]:
    """The step that was fetched, or else the run's last on each data set."""
    run = item.message.run if isinstance(item, RunDetails) else item.message
    if isinstance(item, RunDetails):
        wanted = {item.step.dataset: item.step.step}
    else:
        wanted = {
            step.dataset: step.step for step in sorted(run.steps, key=lambda step: (not step.superseded, step.step))
        }
    for step in run.steps:
        if wanted.get(step.dataset) == step.step:
            known = {"run": run.name, "author": run.author, "dataset": step.dataset, "step": str(step.step)}
            own = step.summary.name if step.summary.name != "tracker" else ""
            entry = _entry(f"the run {run.author}/{run.name}", step.summary, known, name or own or run.name, bool(name))
            yield entry if name else entry._replace(author=run.author)


def _name(given: str | None, summary: Summary, siblings: Iterable[Summary]) -> str:
    if given is None:
        return summary.name
    return f"{given}/{summary.name}" if len({each.name for each in siblings}) > 1 else given


def _entry(source: str, summary: Summary, known: dict[str, str], name: str, is_key: bool) -> Entry:
    """A dict's key comes first, then the user's own tags, and last what the result says of itself."""
    identity = summary.identity
    names = dict.fromkeys(_NAMING, name)
    tags = {**identity.rules, **identity.division, "kind": identity.kind, **names, **known}
    filled = {key: value for key, value in tags.items() if value}
    return Entry(source, summary, {**filled, **summary.tags, **(names if is_key else {})})


def _read(path: Path) -> list[Summary]:
    from google.protobuf import json_format

    try:
        return [json_format.ParseDict(each, Summary(), True) for each in _summaries_in(json.loads(path.read_bytes()))]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, TypeError, RecursionError, json_format.ParseError) as error:
        raise InputError(f"{path} is not a result as --json or to_json() writes it: {error}") from error


def _summaries_in(document: Any) -> Iterator[Any]:
    """Those of a result, of several side by side, or of a run's step."""
    if isinstance(document, dict) and "summaries" in document:
        yield from document["summaries"]
    elif isinstance(document, (dict, list)):
        for part in document.values() if isinstance(document, dict) else document:
            yield from _summaries_in(part)
