"""A copy of a data folder that is whole even while a server writes to it."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from scorewire_server.errors import AlreadyExists, NotFound
from scorewire_server.store.array_files import ArrayFiles
from scorewire_server.store.database import FILE_NAME, Database, explained, files_in_use

_TRIES = 20


def copy(folder: Path, target: Path) -> None:
    """The target appears complete or not at all, and only its owner can read it. The source's format is kept."""
    if not (folder / FILE_NAME).exists():
        raise NotFound(f"there is no store in {folder}")
    with explained():
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise AlreadyExists(f"{target} exists and is not empty: name a new folder for the backup")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".scorewire-backup-") as scratch:
            partial = Path(scratch, "store")
            partial.mkdir(mode=0o700)
            _fill(folder, partial)
            for path in partial.rglob("*"):
                path.chmod(0o700 if path.is_dir() else 0o600)
            if target.exists():
                target.rmdir()
            partial.rename(target)


def _fill(folder: Path, target: Path) -> None:
    """Holding off writers while gigabytes are copied would fail their calls, so a removal means another try."""
    source, copied = ArrayFiles(folder), ArrayFiles(target)
    for tries_left in reversed(range(_TRIES)):
        with Database(folder).reading() as connection, closing(sqlite3.connect(target / FILE_NAME)) as snapshot:
            used = files_in_use(connection)
            connection.backup(snapshot)
        try:
            for digest in used:
                copied.copy_from(source, digest)
            break
        except FileNotFoundError:
            if not tries_left:
                raise
    copied.sweep(used)
    if (folder / "tls").is_dir():
        shutil.copytree(folder / "tls", target / "tls")
