"""Files and folders, on disk or inside a zip, behind one interface."""

import io
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO

from scorewire.errors import InputError, ScorewireError

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

type Path = str | os.PathLike[str]

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
_IMAGE_FOLDERS = {"img", "imgs", "image", "images", "frames", "color", "data_seq", "jpegimages"}
_CLUTTER = re.compile(r"[.~]|__macosx$|list\.txt$|(readme|licen[cs]e)(\.|$)")
_MOST_IMAGES = 50_000  # No sequence keeps more frames than this beside its annotations.
_PLAUSIBLE_RATIO = 100  # Real boxes deflate by 3 to 10. Only small files of one repeated row do much better.
_SMALL_MEMBER = 16 << 20
_SMALL_ZIP = 256 << 20


@contextmanager
def reading(path: str, form: str = "") -> Iterator[None]:
    """Report any failure as an InputError that names the file. Parsers raise nearly every type on damaged bytes."""
    try:
        yield
    except ScorewireError:
        raise
    except Exception as error:
        if isinstance(error, (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError)):
            raise InputError(f"{path}: {error.strerror}") from error
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise InputError(f"{path}: cannot be read{form and ' as ' + form} ({cause})") from error


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts part2 before part10, in any letter case."""
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"([0-9]+)", name.casefold()))], name


def some(names: Iterable[str], most: int = 5) -> str:
    """A list short enough for a message."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def check_inflation(path: str, inflated: int, stored: int, allowance: int) -> None:
    if inflated > max(allowance, _PLAUSIBLE_RATIO * stored):
        raise InputError(f"{path}: {stored:,} zipped bytes would inflate to {inflated:,}; if that is right, unzip it")


class Entry:
    """A file or folder on disk."""

    def __init__(self, path: str, name: str | None = None, is_folder: bool = False) -> None:
        self.path = path
        self.name = os.path.basename(path) if name is None else name
        self.is_folder = is_folder
        stem, dot, suffix = self.name.rpartition(".")
        self.stem, self.suffix = (stem, dot + suffix.lower()) if stem and not is_folder else (self.name, "")
        self._children: list[Entry] | None = None

    def read(self) -> bytes:
        with reading(self.path), io.FileIO(self.path) as stream:
            return stream.readall()

    def open(self) -> BinaryIO:
        return open(self.path, "rb")

    def head(self, size: int) -> bytes:
        """The first bytes. A pipe gives none, since it can be read only once."""
        with reading(self.path):
            if stat.S_ISFIFO(os.stat(self.path).st_mode):
                return b""
            with self.open() as stream:
                return stream.read(size)

    def source(self) -> str | BinaryIO:
        """What a library should open: the path where there is one, which it may map into memory."""
        return self.path

    def children(self) -> list[Entry]:
        """What a folder holds, less images and the clutter that systems and data sets leave."""
        if self._children is None:
            self._children = sorted(self._list(), key=lambda entry: entry.name)
        return self._children

    def child(self, name: str) -> Entry | None:
        """The entry with this lower-case name, in any case."""
        return next((entry for entry in self.children() if entry.name.lower() == name), None)

    def _list(self) -> list[Entry]:
        entries: list[Entry] = []
        images = 0
        with reading(self.path), os.scandir(self.path) as listing:
            for found in listing:
                if found.name.lower().endswith(IMAGE_SUFFIXES):
                    images += 1
                    if images > _MOST_IMAGES and not entries:
                        break
                elif _is_wanted(found.name):
                    entries.append(Entry(found.path, found.name, found.is_dir()))
        return entries


class _Archive:
    """An open zip, which closes with the last of its entries, and a count of what it has inflated to."""

    def __init__(self, path: str, archive: ZipFile) -> None:
        self.path, self.archive, self.stored, self.inflated = path, archive, os.path.getsize(path), 0

    def read(self, path: str, member: ZipInfo) -> bytes:
        self.inflated += member.file_size
        check_inflation(path, member.file_size, member.compress_size, _SMALL_MEMBER)
        check_inflation(self.path, self.inflated, self.stored, _SMALL_ZIP)
        with reading(path), self.archive.open(member) as stream:
            return stream.read(member.file_size + 1)  # With a size, a member that lies about its own stops there.


class _Member(Entry):
    """A file or folder in a zip."""

    def __init__(self, path: str, name: str, archive: _Archive, member: ZipInfo | None = None) -> None:
        super().__init__(path, name, is_folder=member is None)
        self._archive, self._member = archive, member
        self._inside: dict[str, _Member] = {}

    def read(self) -> bytes:
        if self._member is None:
            raise InputError(f"{self.path}: Is a directory")
        return self._archive.read(self.path, self._member)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.read())

    def head(self, size: int) -> bytes:
        return self.read()[:size]

    def source(self) -> str | BinaryIO:
        return self.open()

    def add(self, parts: list[str], member: ZipInfo) -> None:
        name, *below = parts
        if name not in self._inside:
            self._inside[name] = _Member(f"{self.path}/{name}", name, self._archive, None if below else member)
        elif not below:
            raise InputError(f"{self.path}/{name}: the zip holds two files of this name")
        if below:
            self._inside[name].add(below, member)

    def _list(self) -> list[Entry]:
        return list(self._inside.values())


def open_path(path: Path) -> Entry:
    """The entry for a path that the user gave. A zip counts as a folder named after its stem."""
    path = os.fspath(path)
    with reading(path):
        is_folder = stat.S_ISDIR(os.stat(path).st_mode)
    entry = Entry(path, os.path.basename(os.path.abspath(path)), is_folder)
    if entry.suffix != ".zip":
        return entry
    import zipfile

    with reading(path, "a zip"):
        archive = zipfile.ZipFile(path)
        root = _Member(path, entry.stem, _Archive(path, archive))
        for member in archive.infolist():
            parts = [part for part in re.split(r"[/\\]", member.filename) if part not in ("", ".")]
            if parts and not member.filename.endswith(("/", "\\")) and all(map(_is_wanted, parts)):
                root.add(parts, member)
    return root


def folder_of(entry: Entry) -> Entry:
    """The folder around an entry on disk. It looks empty where it cannot be listed, since the user did not name it."""
    path = os.path.dirname(entry.path) or os.curdir
    folder = Entry(path, os.path.basename(os.path.abspath(path)), is_folder=True)
    try:
        folder.children()
    except InputError:
        folder._children = []
    return folder


def _is_wanted(name: str) -> bool:
    name = name.lower()
    return not (name in _IMAGE_FOLDERS or name.endswith(IMAGE_SUFFIXES) or _CLUTTER.match(name))
