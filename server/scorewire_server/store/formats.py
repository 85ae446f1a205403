"""The database's tables, and the migrations that bring each released format up to the next."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable

from scorewire_server.store import runs
from scorewire_server.store.records import Recorded, Step

Summarise = Callable[[Step, bytes], Recorded]
"""Gives a result of format 1 its identity and summaries. Only the kinds of evaluation know how."""


def _create(connection: sqlite3.Connection, summarise: Summarise) -> None:
    for table in (
        "datasets (name TEXT PRIMARY KEY, digest TEXT, author TEXT, time TEXT, description TEXT, files TEXT)",
        "steps (author TEXT, run TEXT, step INTEGER, time TEXT, dataset TEXT, dataset_digest TEXT, kind TEXT, result)",
        "tokens (name TEXT PRIMARY KEY, hash TEXT UNIQUE, role TEXT, time TEXT)",
        "requests (author TEXT, id TEXT, action TEXT, PRIMARY KEY (author, id))",
    ):
        connection.execute(f"CREATE TABLE {table}")


def _to_format_2(connection: sqlite3.Connection, summarise: Summarise) -> None:
    """Steps get identities and may lie on several data sets, and data sets may be sealed."""
    for statement in (
        "ALTER TABLE datasets ADD COLUMN sealing TEXT",
        "ALTER TABLE steps RENAME TO format_1_steps",
        "CREATE TABLE steps (id INTEGER PRIMARY KEY, author TEXT, run TEXT, step INTEGER, time TEXT, kind TEXT,"
        " dataset TEXT, dataset_digest TEXT, sealed INTEGER, superseded INTEGER, UNIQUE (run, author, dataset, step))",
        "CREATE INDEX steps_by_dataset ON steps (dataset)",
        "CREATE TABLE results (step_id INTEGER PRIMARY KEY, result BLOB)",
        "CREATE TABLE scores (id INTEGER PRIMARY KEY, step_id INTEGER, identity TEXT, value REAL, summary BLOB)",
        "CREATE INDEX scores_by_step ON scores (step_id, identity, value)",
        "CREATE TRIGGER step_removed AFTER DELETE ON steps BEGIN"
        " DELETE FROM results WHERE step_id = old.id; DELETE FROM scores WHERE step_id = old.id; END",
        "CREATE TABLE submissions (dataset TEXT, author TEXT, time TEXT)",
        "CREATE INDEX submissions_by_author ON submissions (dataset, author, time)",
    ):
        connection.execute(statement)
    writes: Counter[tuple[str, str, int]] = Counter()
    for rowid, author, text in connection.execute("SELECT rowid, author, action FROM requests").fetchall():
        if (action := json.loads(text))[0] == "record":
            writes[author, action[1], action[2]] += 1
            # A client that lost its answer to the upgrade's restart will send the write again.
            again = runs.record_action(action[1], action[2], [action[3]])
            connection.execute("UPDATE requests SET action = ? WHERE rowid = ?", (again, rowid))
    columns = "author, run, step, time, kind, dataset, dataset_digest, 0, 0, result"
    reruns = []
    for row in connection.execute(f"SELECT {columns} FROM format_1_steps ORDER BY rowid"):
        step = Step._make(row[:-1])
        step_id = runs.insert(connection, step, summarise(step, row[-1]))
        if writes[step[:3]] > 1:
            reruns.append((step, step_id))
    # Rows lie in the order of their last write, so this finds what a rerun left behind.
    for step, step_id in reruns:
        runs.supersede_later(connection, step, step_id)
    connection.execute("DROP TABLE format_1_steps")


# Entry N turns format N into N + 1, and a new folder has format 0. A released entry never changes.
MIGRATIONS = (_create, _to_format_2)
FORMAT_VERSION = len(MIGRATIONS)
