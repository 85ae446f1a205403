"""Named access tokens, of which only a hash is kept."""

import hashlib
import secrets
import sqlite3
import threading

from scorewire_server.errors import AlreadyExists, NotFound
from scorewire_server.store.database import Database, explained
from scorewire_server.store.records import Token, now


def _hash(secret: str) -> str:
    # A secret is 256 random bits, so it needs neither salt nor a slow hash.
    return hashlib.sha256(secret.encode()).hexdigest()


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._lookups: sqlite3.Connection | None = None

    def add(self, name: str, role: str) -> str:
        secret = f"sw_{secrets.token_urlsafe(32)}"
        with self._database.writing() as connection:
            row = (name, _hash(secret), role, now())
            if not connection.execute("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)", row).rowcount:
                raise AlreadyExists(f"a token named {name!r} exists; revoke it first, or choose another name")
        return secret

    def find(self, secret: str) -> Token | None:
        """Every call asks, so this keeps a connection open. Nothing is cached: a revocation holds at once."""
        with self._lock, explained():
            self._lookups = self._lookups or self._database.connect()
            rows = self._lookups.execute("SELECT name, role, time FROM tokens WHERE hash = ?", (_hash(secret),))
            return next(map(Token._make, rows.fetchall()), None)

    def all(self) -> list[Token]:
        with self._database.reading() as connection:
            return [Token(*row) for row in connection.execute("SELECT name, role, time FROM tokens ORDER BY name")]

    def revoke(self, name: str) -> None:
        with self._database.writing() as connection:
            if not connection.execute("DELETE FROM tokens WHERE name = ?", (name,)).rowcount:
                raise NotFound(f"there is no token named {name!r}")

    def close(self) -> None:
        if self._lookups:
            self._lookups.close()
