"""The count of members' scored calls on sealed data sets. Nothing is ever taken out of it."""

import sqlite3

from scorewire_server.errors import LimitExceeded, PermissionDenied
from scorewire_server.store.records import Sealing, Step


def left(connection: sqlite3.Connection, step: Step, sealing: Sealing) -> int:
    """The submissions that the step's author may still make on its day, in UTC."""
    query = "SELECT count(*) FROM submissions WHERE dataset = ? AND author = ? AND time >= ?"
    made: int = connection.execute(query, (step.dataset, step.author, step.time.partition("T")[0])).fetchone()[0]
    return max(0, sealing.submissions_per_day - made)


def check(connection: sqlite3.Connection, step: Step, sealing: Sealing) -> None:
    if sealing.closes and step.time >= sealing.closes:
        raise PermissionDenied(f"the data set {step.dataset!r} closed at {sealing.closes}")
    if not left(connection, step, sealing):
        raise LimitExceeded(
            f"the daily quota of the sealed data set {step.dataset!r} is {sealing.submissions_per_day} submissions, "
            f"and {step.author!r} has used it: it renews at midnight UTC"
        )


def add(connection: sqlite3.Connection, step: Step, sealing: Sealing) -> None:
    """Call it in the write transaction that keeps the step, so that concurrent calls are counted one by one."""
    check(connection, step, sealing)
    connection.execute("INSERT INTO submissions VALUES (?, ?, ?)", (step.dataset, step.author, step.time))
