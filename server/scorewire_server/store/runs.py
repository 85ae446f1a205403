"""Recorded results, each under (author, run, data set, step)."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from scorewire_server.errors import AlreadyExists, InvalidInput, NotFound
from scorewire_server.store import submissions
from scorewire_server.store.database import Database, mark_done, was_done, was_seen
from scorewire_server.store.records import Dataset, Recorded, Request, Sealing, Step

_COLUMNS = ", ".join(Step._fields)
_SAME_SERIES = "run = :run AND author = :author AND dataset = :dataset"


class Summarised(NamedTuple):
    """A step with one of its summaries."""

    step: Step
    summary: bytes


class Standing(NamedTuple):
    """The little of a score that ranking needs."""

    score_id: int
    author: str
    run: str
    step: int
    sealed: bool
    identity: str
    value: float | None


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def check_free(self, step: Step, request: Request) -> None:
        """Refuse a step that is taken, before anything is computed."""
        with self._database.reading() as connection:
            if not was_seen(connection, request):
                _check_free(connection, step)

    def check_quota(self, step: Step, sealing: Sealing, request: Request) -> None:
        """Refuse a submission before anything is computed. `submit` has the last word."""
        with self._database.reading() as connection:
            if not was_seen(connection, request):
                submissions.check(connection, step, sealing)

    def record(self, steps: Sequence[tuple[Step, Recorded]], replace: bool, request: Request) -> None:
        """Keep all of the steps, or none."""
        values = [score.value for _, recorded in steps for score in recorded.scores]
        action = record_action(steps[0][0].run, steps[0][0].step, values)
        with self._database.writing() as connection:
            if was_done(connection, request, action):
                return
            for step, recorded in steps:
                if not replace:
                    _check_free(connection, step)
                query = f"DELETE FROM steps WHERE {_SAME_SERIES} AND step = :step RETURNING superseded"
                replaced = connection.execute(query, step._asdict()).fetchall()
                step_id = insert(connection, step, recorded)
                # Replacing a step that was superseded only continues a rerun, whose steps may land out of order.
                if replaced and not replaced[0]["superseded"]:
                    supersede_later(connection, step, step_id)
            mark_done(connection, request, action)

    def submit(
        self, step: Step, numbered: bool, recorded: Recorded, sealing: Sealing, input_digest: str, request: Request
    ) -> int:
        """Keep a member's result on a sealed data set and count it, or neither. Returns the submissions left today.

        Unless it is `numbered`, the step follows the run's last. A repeat is known by its input: were it known by its
        score, a refusal would tell for free whether two inputs score alike.
        """
        action = json.dumps(["submit", step.dataset_digest, input_digest])
        with self._database.writing() as connection:
            if not was_done(connection, request, action):
                submissions.add(connection, step, sealing)
                if not numbered:
                    query = f"SELECT coalesce(max(step) + 1, 0) FROM steps WHERE {_SAME_SERIES}"
                    following = connection.execute(query, step._asdict()).fetchone()[0]
                    step = step._replace(step=min(following, 2**32 - 1))
                _check_free(connection, step)
                insert(connection, step, recorded)
                mark_done(connection, request, action)
            return submissions.left(connection, step, sealing)

    def last_steps(self) -> list[tuple[Summarised, int]]:
        """Each run's last step on each data set, with the number of its steps there, by author and run."""
        # With max(), SQLite takes the bare columns from the row that has the maximum.
        last = (
            "SELECT *, count(*) AS count, max(CASE WHEN superseded THEN -1 ELSE step END) FROM steps"
            " GROUP BY run, author, dataset"
        )
        query = (
            f"SELECT {_COLUMNS}, summary, count FROM ({last}) AS last JOIN scores ON step_id = last.id"
            " ORDER BY author, run, step DESC, last.id DESC, scores.id"
        )
        with self._database.reading() as connection:
            return [(_summarised(row[:-1]), row[-1]) for row in connection.execute(query)]

    def ranked(self, dataset: Dataset, choose: Callable[[list[Standing]], Iterable[int]]) -> dict[int, Summarised]:
        """The scores that `choose` picks, by id, from all that stand on a data set, by run and step."""
        source = "FROM steps JOIN scores ON step_id = steps.id"
        with self._database.reading() as connection:
            connection.row_factory = None
            rows = connection.execute(
                f"SELECT scores.id, author, run, step, sealed, identity, value {source}"
                " WHERE dataset = ? AND dataset_digest = ? AND NOT superseded ORDER BY author, run, step, scores.id",
                (dataset.name, dataset.digest),
            )
            chosen = json.dumps(list(choose(list(map(Standing._make, rows)))))
            query = (
                f"SELECT scores.id, {_COLUMNS}, summary {source} WHERE scores.id IN (SELECT value FROM json_each(?))"
            )
            return {row[0]: _summarised(row[1:]) for row in connection.execute(query, (chosen,))}

    def get(
        self, reference: str, caller: str, number: int | None, dataset: str | None
    ) -> tuple[list[Summarised], Summarised, bytes]:
        """A run's steps, and one of them (by default the last) with its result."""
        with self._database.reading() as connection:
            rows = connection.execute(
                f"SELECT steps.id, {_COLUMNS}, summary FROM steps JOIN scores ON step_id = steps.id"
                " WHERE author = ? AND run = ? ORDER BY step, steps.id, scores.id",
                _resolve(connection, reference, caller),
            )
            steps = [(row[0], _summarised(row[1:])) for row in rows]
            meant = [pair for pair in steps if dataset in (None, pair[1].step.dataset)]
            if not meant:
                raise NotFound(f"the run {reference!r} has no step on the data set {dataset!r}")
            step_id, chosen = max(meant, key=_lateness)
            if number is not None:
                if not (meant := [pair for pair in meant if pair[1].step.step == number]):
                    raise NotFound(f"the run {reference!r} has no step {number}; its last is {chosen.step.step}")
                step_id, chosen = max(meant, key=_lateness)
            result = connection.execute("SELECT result FROM results WHERE step_id = ?", (step_id,)).fetchone()[0]
            return [each for _, each in steps], chosen, result

    def remove(self, reference: str, request: Request, may_remove: Callable[[str, bool], None]) -> None:
        """`may_remove` gets the author, and whether a step is on a sealed data set, and raises to refuse."""
        action = json.dumps(["remove run", reference])
        with self._database.writing() as connection:
            if was_done(connection, request, action):
                return
            author, run = key = _resolve(connection, reference, request.author)
            sealed = connection.execute("SELECT max(sealed) FROM steps WHERE author = ? AND run = ?", key).fetchone()[0]
            may_remove(author, bool(sealed))
            if author != request.author and reference == run:
                raise InvalidInput(f"the run {run!r} is not yours: to remove it, name it as {author}/{run}")
            connection.execute("DELETE FROM steps WHERE author = ? AND run = ?", key)
            mark_done(connection, request, action)


def record_action(run: str, step: int, values: Iterable[float | None]) -> str:
    """What a repeat of a write must match. The scores are rounded, since it may be scored on another CPU."""
    return json.dumps(["record", run, step, [value and round(value, 9) for value in values]])


def insert(connection: sqlite3.Connection, step: Step, recorded: Recorded) -> int:
    """Returns the step's id, which is above those of all steps before it."""
    query = f"INSERT INTO steps ({_COLUMNS}) VALUES ({', '.join('?' * len(step))}) RETURNING id"
    step_id: int = connection.execute(query, step).fetchall()[0][0]
    connection.execute("INSERT INTO results VALUES (?, ?)", (step_id, recorded.result))
    connection.executemany("INSERT INTO scores VALUES (NULL, ?, ?, ?, ?)", [(step_id, *s) for s in recorded.scores])
    return step_id


def supersede_later(connection: sqlite3.Connection, step: Step, step_id: int) -> None:
    """Mark the later steps that were recorded before this one."""
    query = f"UPDATE steps SET superseded = 1 WHERE {_SAME_SERIES} AND step > :step AND id < :id"
    connection.execute(query, step._asdict() | {"id": step_id})


def _summarised(row: Sequence[object]) -> Summarised:
    return Summarised._make((Step._make(row[:-1]), row[-1]))


def _lateness(pair: tuple[int, Summarised]) -> tuple[bool, int, int]:
    step_id, (step, _) = pair
    return not step.superseded, step.step, step_id


def _check_free(connection: sqlite3.Connection, step: Step) -> None:
    if connection.execute(f"SELECT 1 FROM steps WHERE {_SAME_SERIES} AND step = :step", step._asdict()).fetchone():
        remedy = "choose another `step`" if step.sealed else "to replace it, say so with `replace=True`"
        raise AlreadyExists(f"the run {step.run!r} already has step {step.step}; {remedy}")


def _resolve(connection: sqlite3.Connection, reference: str, caller: str) -> tuple[str, str]:
    """The author and name of the run that "name" or "author/name" means."""
    author, _, name = reference.partition("/")
    query = "SELECT DISTINCT author, run FROM steps WHERE run = ? OR (author = ? AND run = ?)"
    found = [(row["author"], row["run"]) for row in connection.execute(query, (reference, author, name))]
    found = [meant for meant in ((author, name), (caller, reference)) if meant in found] or found
    if not found:
        query = "SELECT run FROM steps WHERE run > :name || '/' AND run < :name || '0'"  # "0" follows "/"
        part = connection.execute(query, {"name": reference}).fetchone()
        hint = f"; a call with several trackers gives each a run of its own, such as {part[0]!r}" if part else ""
        raise NotFound(f"there is no run named {reference!r}{hint}")
    if len(found) > 1:
        raise InvalidInput(f"{reference!r} could be {' or '.join(map('/'.join, found))}: name its author too")
    return found[0]
