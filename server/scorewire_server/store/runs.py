"""Recorded results, each under (author, run, step)."""

import json
import sqlite3
from collections.abc import Callable

from scorewire_server.errors import AlreadyExists, InvalidInput, NotFound
from scorewire_server.store.database import Database, mark_done, was_done, was_seen
from scorewire_server.store.records import Dataset, Request, Step

_COLUMNS = ", ".join(Step._fields)


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def check_free(self, run: str, step: int, request: Request) -> None:
        """Refuse a step that is taken, before anything is computed."""
        with self._database.reading() as connection:
            if not was_seen(connection, request):
                _check_free(connection, request.author, run, step)

    def record(self, step: Step, result: bytes, replace: bool, request: Request) -> None:
        # Rounded, since a repeat may be scored on another CPU.
        score = step.score and round(step.score, 9)
        action = json.dumps(["record", step.run, step.step, score, step.definition, step.coverage, step.dataset_digest])
        with self._database.writing() as connection:
            if was_done(connection, request, action):
                return
            if not replace:
                _check_free(connection, step.author, step.run, step.step)
            connection.execute(f"INSERT OR REPLACE INTO steps VALUES ({'?, ' * len(step)}?)", (*step, result))
            mark_done(connection, request, action)

    def last_steps(self, dataset: Dataset | None = None) -> list[tuple[Step, int]]:
        """Each run's last step and its number of steps, among those on a data set if one is given."""
        where, values = ("WHERE dataset = ? AND dataset_digest = ?", dataset[:2]) if dataset else ("", ())
        # With max(), SQLite takes the bare columns from the row that has the maximum.
        query = f"SELECT {_COLUMNS}, count(*), max(step) FROM steps {where} GROUP BY author, run ORDER BY author, run"
        with self._database.reading() as connection:
            return [(Step(*row[:-2]), row[-2]) for row in connection.execute(query, values)]

    def get(self, reference: str, caller: str, number: int | None) -> tuple[list[Step], Step, bytes]:
        """A run's steps, and one of them (by default the last) with its result."""
        with self._database.reading() as connection:
            run = _resolve(connection, reference, caller)
            rows = connection.execute(f"SELECT {_COLUMNS} FROM steps WHERE author = ? AND run = ? ORDER BY step", run)
            steps = {step.step: step for step in map(Step._make, rows)}
            step = steps.get(max(steps) if number is None else number)
            if step is None:
                raise NotFound(f"the run {reference!r} has no step {number}; its last is {max(steps)}")
            row = connection.execute("SELECT result FROM steps WHERE author = ? AND run = ? AND step = ?", step[:3])
            return list(steps.values()), step, row.fetchone()[0]

    def remove(self, reference: str, request: Request, may_remove: Callable[[str], None]) -> None:
        action = json.dumps(["remove run", reference])
        with self._database.writing() as connection:
            if was_done(connection, request, action):
                return
            author, run = _resolve(connection, reference, request.author)
            may_remove(author)
            if author != request.author and reference == run:
                raise InvalidInput(f"the run {run!r} is not yours: to remove it, name it as {author}/{run}")
            connection.execute("DELETE FROM steps WHERE author = ? AND run = ?", (author, run))
            mark_done(connection, request, action)


def _check_free(connection: sqlite3.Connection, author: str, run: str, step: int) -> None:
    query = "SELECT 1 FROM steps WHERE author = ? AND run = ? AND step = ?"
    if connection.execute(query, (author, run, step)).fetchone():
        raise AlreadyExists(f"the run {run!r} already has step {step}; to replace it, say so (--replace)")


def _resolve(connection: sqlite3.Connection, reference: str, caller: str) -> tuple[str, str]:
    """The author and name of the run that "name" or "author/name" means."""
    author, _, name = reference.partition("/")
    query = "SELECT DISTINCT author, run FROM steps WHERE run = ? OR (author = ? AND run = ?)"
    found = [(row["author"], row["run"]) for row in connection.execute(query, (reference, author, name))]
    found = [meant for meant in ((author, name), (caller, reference)) if meant in found] or found
    if not found:
        raise NotFound(f"there is no run named {reference!r}")
    if len(found) > 1:
        raise InvalidInput(f"{reference!r} could be {' or '.join(map('/'.join, found))}: name its author too")
    return found[0]
