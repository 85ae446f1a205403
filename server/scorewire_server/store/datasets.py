"""Named data sets: a description in the database, and arrays in files."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

from scorewire_server.errors import AlreadyExists, DataLoss, NotFound
from scorewire_server.store import array_files
from scorewire_server.store.database import Database, files_in_use, mark_done, was_done, was_seen
from scorewire_server.store.records import Dataset, Request, Sealing, now


class Stored(NamedTuple):
    """A data set as a kind of evaluation sees it."""

    name: str
    digest: str
    description: dict[str, Any]
    array: Callable[[str], NDArray[Any]]
    """Reads one of its arrays, by the key that it was stored under."""


class Datasets:
    def __init__(self, database: Database) -> None:
        self._database, self._files = database, array_files.ArrayFiles(database.folder)

    def check_free(self, name: str, request: Request) -> None:
        """Refuse a name that is taken, before anything is uploaded."""
        with self._database.reading() as connection:
            if not was_seen(connection, request):
                _check_free(connection, name)

    def add(
        self,
        name: str,
        description: dict[str, Any],
        arrays: Mapping[str, NDArray[Any]],
        sealing: Sealing | None,
        request: Request,
    ) -> Dataset:
        contents = {key: array_files.serialise(array) for key, array in arrays.items()}
        texts = [
            json.dumps(part, sort_keys=True)
            for part in (description, {key: digest for key, (digest, _) in contents.items()})
        ]
        digest = hashlib.sha256("\n".join(texts).encode()).hexdigest()
        action = json.dumps(["add dataset", name, digest])
        try:
            with self._database.writing() as connection:
                if not was_done(connection, request, action):
                    _check_free(connection, name)
                    for file in contents.values():
                        self._files.write(*file)
                    row = (name, digest, request.author, now(), *texts, sealing and json.dumps(sealing))
                    connection.execute("INSERT INTO datasets VALUES (?, ?, ?, ?, ?, ?, ?)", row)
                    mark_done(connection, request, action)
        except Exception:
            self.sweep()
            raise
        return self.get(name)

    def get(self, name: str) -> Dataset:
        with self._database.reading() as connection:
            return _dataset(_row(connection, name))

    def all(self) -> list[Dataset]:
        with self._database.reading() as connection:
            return [_dataset(row) for row in connection.execute("SELECT * FROM datasets ORDER BY name")]

    def open(self, dataset: Dataset) -> Stored:
        return Stored(dataset.name, dataset.digest, dataset.description, partial(self._array, dataset))

    def with_digest(self, connection: sqlite3.Connection, digest: str) -> Stored | None:
        row = connection.execute("SELECT * FROM datasets WHERE digest = ?", (digest,)).fetchone()
        return None if row is None else self.open(_dataset(row))

    def _array(self, dataset: Dataset, key: str) -> NDArray[Any]:
        try:
            return self._files.read(dataset.files[key])
        except DataLoss:
            # It may just have been removed. Not `get`, which cannot read the older rows that a migration meets.
            with self._database.reading() as connection:
                _row(connection, dataset.name)
            raise

    def remove(self, name: str, request: Request) -> None:
        action = json.dumps(["remove dataset", name])
        with self._database.writing() as connection:
            if not was_done(connection, request, action):
                if not connection.execute("DELETE FROM datasets WHERE name = ?", (name,)).rowcount:
                    raise NotFound(f"there is no data set named {name!r}")
                mark_done(connection, request, action)
        self.sweep()

    def sweep(self) -> None:
        with self._database.writing() as connection:
            self._files.sweep(files_in_use(connection))


def _check_free(connection: sqlite3.Connection, name: str) -> None:
    if connection.execute("SELECT 1 FROM datasets WHERE name = ?", (name,)).fetchone():
        raise AlreadyExists(f"a data set named {name!r} exists; remove it first, or choose another name")


def _dataset(row: sqlite3.Row) -> Dataset:
    sealing = Sealing(*json.loads(row["sealing"])) if row["sealing"] else None
    description, files = json.loads(row["description"]), json.loads(row["files"])
    return Dataset(row["name"], row["digest"], row["author"], row["time"], description, files, sealing)


def _row(connection: sqlite3.Connection, name: str) -> sqlite3.Row:
    row: sqlite3.Row | None = connection.execute("SELECT * FROM datasets WHERE name = ?", (name,)).fetchone()
    if row is None:
        raise NotFound(f"there is no data set named {name!r}")
    return row
