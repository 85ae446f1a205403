"""The SQLite file: its transactions, and writes that are stored once however often they are sent."""

import errno
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from scorewire_server.errors import DataLoss, InvalidInput, LimitExceeded, ServiceError, Unavailable
from scorewire_server.store.records import Request

FILE_NAME = "scorewire.sqlite"

_LOCK_WAIT_SECONDS = 60


class Database:
    """Each transaction has a connection of its own, so threads and processes need no care."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with explained():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def use_write_ahead_log(self) -> None:
        """Switching ignores SQLite's own wait for a lock, so processes that open a folder together try again."""
        give_up = time.monotonic() + _LOCK_WAIT_SECONDS
        with self._connection() as connection:
            while True:
                try:
                    connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                        raise
                time.sleep(0.01)

    def connect(self) -> sqlite3.Connection:
        path = self.folder / FILE_NAME
        connection = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        return connection

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """The only writer, across processes too. What it writes is on disk when the block ends, or not at all."""
        with self._connection() as connection:
            connection.execute("PRAGMA synchronous = FULL")
            # Some builds overwrite what is deleted, which needs as much room in the log as the removal would free.
            connection.execute("PRAGMA secure_delete = OFF")
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with _fork_guard.connected(), explained(), closing(self.connect()) as connection:
            yield connection


class _ForkGuard:
    """A fork waits until no connection is open, or the child would wait for locks that only its parent holds."""

    def __init__(self) -> None:
        self._changed, self._open = threading.Condition(), 0
        if hasattr(os, "register_at_fork"):
            release = self._changed.release
            os.register_at_fork(before=self._hold, after_in_parent=release, after_in_child=release)

    def _hold(self) -> None:
        self._changed.acquire()
        self._changed.wait_for(lambda: not self._open)

    def _count(self, change: int) -> None:
        with self._changed:
            self._open += change
            self._changed.notify_all()

    @contextmanager
    def connected(self) -> Iterator[None]:
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)


_fork_guard = _ForkGuard()


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        raise _explain(error) from error


def _explain(error: OSError | sqlite3.DatabaseError) -> ServiceError:
    if isinstance(error, OSError):
        full, reason = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG), error.strerror
    else:
        code = getattr(error, "sqlite_errorcode", 0)
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return DataLoss(f"the store's database is damaged ({error}): restore a backup")
        full, reason = (
            code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE),
            str(error),
        )
    if full:
        return LimitExceeded(f"the store's disk is full or cannot be written ({reason}); nothing was stored")
    return Unavailable(f"the data folder (`data_dir`) cannot be used: {reason}")


def files_in_use(connection: sqlite3.Connection) -> set[str]:
    """The digests of all data sets' arrays."""
    rows = connection.execute("SELECT files FROM datasets")
    return {digest for row in rows for digest in json.loads(row["files"]).values()}


def was_seen(connection: sqlite3.Connection, request: Request) -> bool:
    return connection.execute("SELECT 1 FROM requests WHERE author = ? AND id = ?", request).fetchone() is not None


def was_done(connection: sqlite3.Connection, request: Request, action: str) -> bool:
    """Whether this write is a repeat of one that was stored."""
    row = connection.execute("SELECT action FROM requests WHERE author = ? AND id = ?", request).fetchone()
    if row and row["action"] != action:
        raise InvalidInput(f"the request id {request.id!r} was used before, for another write")
    return row is not None


def mark_done(connection: sqlite3.Connection, request: Request, action: str) -> None:
    if request.id:
        connection.execute("INSERT INTO requests VALUES (?, ?, ?)", (*request, action))
