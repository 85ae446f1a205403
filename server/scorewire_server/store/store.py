"""A data folder, opened and brought up to the current format."""

import sqlite3
from collections.abc import Callable
from functools import cache
from pathlib import Path

from scorewire_server.errors import NotConfigured
from scorewire_server.store.database import Database
from scorewire_server.store.datasets import Datasets, Stored
from scorewire_server.store.formats import FORMAT_VERSION, MIGRATIONS
from scorewire_server.store.records import Recorded, Step
from scorewire_server.store.runs import Runs
from scorewire_server.store.tokens import Tokens


class Store:
    def __init__(self, folder: Path, summarise: Callable[[Step, bytes, Stored | None], Recorded]) -> None:
        """`summarise` is for results of format 1, and gets the step's data set if that is still there."""
        database = Database(folder)
        self.datasets, self.runs, self.tokens = Datasets(database), Runs(database), Tokens(database)
        with database.reading() as connection:
            version = _readable_version(connection)
        database.use_write_ahead_log()
        if version < FORMAT_VERSION:
            with database.writing() as connection:  # one transaction, so a failure leaves the old format whole
                stored = cache(lambda digest: self.datasets.with_digest(connection, digest))
                for migrate in MIGRATIONS[_readable_version(connection) :]:  # another process may have come first
                    migrate(connection, lambda step, result: summarise(step, result, stored(step.dataset_digest)))
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def close(self) -> None:
        self.tokens.close()


def _readable_version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise NotConfigured(
            f"the data folder has format {version}, and this scorewire reads up to {FORMAT_VERSION}: upgrade it"
        )
    return version
