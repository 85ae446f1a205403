"""Arrays as immutable .npy files, each named by the SHA-256 of its bytes."""

import hashlib
import io
import os
import re
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.errors import DataLoss

_OURS = re.compile(r"([0-9a-f]{64})\.(npy|part)")


def serialise(array: NDArray[Any]) -> tuple[str, memoryview]:
    """The digest and the bytes of an array's file."""
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
    return hashlib.sha256(buffer.getbuffer()).hexdigest(), buffer.getbuffer()


class ArrayFiles:
    """Write and sweep only inside a write transaction, which keeps them apart."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "arrays"

    def write(self, digest: str, data: memoryview) -> None:
        self._folder.mkdir(exist_ok=True)
        partial = self._folder / f"{digest}.part"
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(partial.with_suffix(".npy"))
        for folder in (self._folder, self._folder.parent) if os.name == "posix" else ():
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def copy_from(self, source: ArrayFiles, digest: str) -> None:
        """Copy a file that is not here yet, and check it on the way."""
        if not (self._folder / f"{digest}.npy").exists():
            data = (source._folder / f"{digest}.npy").read_bytes()
            _check(hashlib.sha256(data).hexdigest(), digest)
            self.write(digest, memoryview(data))

    def read(self, digest: str) -> NDArray[Any]:
        try:
            with (self._folder / f"{digest}.npy").open("rb") as file:
                _check(hashlib.file_digest(file, "sha256").hexdigest(), digest)
                file.seek(0)
                return np.load(file, allow_pickle=False)
        except OSError as error:
            raise DataLoss(f"the store's file arrays/{digest}.npy cannot be read: {error.strerror}") from error

    def sweep(self, used: Container[str]) -> None:
        """Delete what a removed data set or an interrupted write left, and nothing that is not ours."""
        for path in self._folder.glob("*"):
            if (name := _OURS.fullmatch(path.name)) and (name[2] == "part" or name[1] not in used):
                path.unlink()


def _check(found: str, digest: str) -> None:
    if found != digest:
        raise DataLoss(f"the store's file arrays/{digest}.npy is damaged: restore a backup")
