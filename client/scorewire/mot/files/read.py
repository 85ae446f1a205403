"""Multi-object truth and results, from files."""

import os
from collections import Counter, deque
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from scorewire import values
from scorewire.errors import InputError, nearest
from scorewire.files.clean_text import has_pyarrow
from scorewire.files.entries import Entry, Path, folder_of, open_path, some
from scorewire.mot.files import layouts, text
from scorewire.mot.options import BoxFormat
from scorewire.mot.rows import Tracks
from scorewire.options import checked

_WORTH_PYARROW = 2 << 20  # fewer bytes are parsed before pyarrow is imported
_MOST_PARSERS = 4
_LAST_CLASS = 13


@dataclass
class MotFiles:
    """What `read_mot` found. Its `truth`, `trackers` and `notes` suit the options of `Client.mot` of those names."""

    truth: dict[str, Tracks] = field(default_factory=dict)
    """By sequence. It is all of the truth, whichever sequences were chosen."""
    trackers: dict[str, dict[str, Tracks]] = field(default_factory=dict)
    """By tracker, then by sequence."""
    sequences: list[str] | None = None
    """The chosen sequences as the truth spells them, or None for all."""
    notes: list[str] = field(default_factory=list)
    """What was left out."""
    truth_is_folder: bool = False

    @property
    def likely_protocol(self) -> str:
        """The protocol that the truth's layout, classes and names suggest."""
        if any(each.is_kitti for each in self.truth.values()):
            return "kitti-car"
        classes = [each.columns.get("classes") for each in self.truth.values() if len(each)]
        if any(each is None or each.min() < 1 or each.max() > _LAST_CLASS for each in classes):
            return "mot15"
        return "mot20" if any(name.upper().startswith("MOT20") for name in self.truth) else "mot17"


@checked()
def read_mot(
    truth: Path | None,
    results: Path | Sequence[Path] = (),
    *,
    sequences: Sequence[str] | None = None,
    trackers: Sequence[str] | None = None,
    truth_names: Sequence[str] | None = None,
    box_format: BoxFormat = "xywh",
    truth_format: BoxFormat = "xywh",
) -> MotFiles:
    """Read multi-object truth and results in the layouts of MOTChallenge or KITTI, which docs/mot.md lists.

    Parameters
    ----------
    truth : path or None
        A file, or a benchmark's folder or zip.
    results : path or list of paths
        Each is a file, a tracker's folder or zip, or a folder of trackers.
    sequences, trackers : list of str, optional
        Read only the results of these.
    truth_names : list of str, optional
        In place of `truth`: the sequences of a stored data set.
    box_format, truth_format : {"xywh", "xyxy", "cxcywh"}
        What a header must agree with. The boxes are not converted, so give these to `Client.mot` too.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from scorewire.readers import read_mot
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "walk.txt")
    ...     _ = path.write_text("1,7,0,0,10,10,1,1,1")
    ...     read_mot(path).truth["walk"].columns["ids"].tolist()
    [7]
    """
    found = MotFiles()
    truth_files: dict[str, layouts.TruthFile] = {}
    listed: Collection[str] = ()
    asked = None if sequences is None else values.listed(sequences)
    if truth is not None:
        root = open_path(truth)
        found.truth_is_folder = root.is_folder
        truth_files, listed = layouts.find_truth(root, found.notes)
    elif truth_names is None:
        raise InputError("give either `truth`, or the sequences of a stored data set as `truth_names`")
    names = list(truth_files or truth_names or ())
    found.sequences = None if asked is None else _choose(asked, names, "sequence")
    paths = [results] if isinstance(results, (str, os.PathLike)) else list(results)
    truth_paths = {file.entry.path for file in truth_files.values()}
    result_files = _find_results([open_path(path) for path in paths], names, truth_paths, trackers, found)
    if listed and asked is None:
        _heed_seqmap(listed, names, result_files.values(), found)

    with _Parser(len(truth_files) + sum(map(len, result_files.values()))) as parser:
        true = {name: parser.start(*file, True, truth_format) for name, file in truth_files.items()}
        lengths = {name: file.length for name, file in truth_files.items()}
        predicted = {
            tracker: {name: parser.start(entry, lengths.get(name), False, box_format) for name, entry in files.items()}
            for tracker, files in result_files.items()
        }
        found.truth = {name: replace(true[name].result(), origin=truth_files[name].entry.path) for name in true}
        found.trackers = {key: {name: each.result() for name, each in own.items()} for key, own in predicted.items()}
    return found


def _heed_seqmap(
    listed: Collection[str], names: list[str], results: Collection[Collection[str]], found: MotFiles
) -> None:
    """A seqmap excuses the sequences that it omits. It hides no results, since it is often left from another run."""
    if missing := [name for name in listed if name not in names]:
        found.notes.append(f"the seqmap lists {some(missing)}, which the truth does not have")
    if omitted := [name for name in names if name not in listed]:
        if results and not any(name in own for name in omitted for own in results):
            found.sequences = [name for name in names if name in listed]
            found.notes.append(f"{some(omitted)} are left out: they have no results, and the seqmap omits them")
        else:
            found.notes.append(
                f"all {len(names)} sequences are taken, though the seqmap lists {len(names) - len(omitted)}; "
                "to take only those, give them as `sequences`"
            )


def _choose(asked: Sequence[str], known: Collection[str], noun: str) -> list[str]:
    """The names as `known` spells them."""
    spellings = {**{name.casefold(): name for name in known}, **{name: name for name in known}}
    for name in asked:
        if values.text(f"a {noun}'s name", name) not in spellings and name.casefold() not in spellings:
            raise InputError(f"there is no {noun} {name!r}{nearest(name, known)}")
    return list(dict.fromkeys(spellings.get(name) or spellings[name.casefold()] for name in asked))


def _find_results(
    roots: list[Entry], names: list[str], truth_paths: Collection[str], asked: Sequence[str] | None, found: MotFiles
) -> dict[str, dict[str, Entry]]:
    """By tracker, then by sequence."""
    scored = found.sequences or names
    places: dict[str, tuple[str, dict[str, Entry]]] = {}  # by path: the tracker's name, and its files by their stems
    for root in roots:
        if root.is_folder:
            folders = layouts.find_trackers(root, names, truth_paths, found.notes)
            if not folders:
                raise InputError(f"{root.path}: found no results named after the sequences, such as {scored[0]}.txt")
            places.update(
                {os.path.normpath(folder.path): (name, layouts.tracks_in(folder)) for name, folder in folders}
            )
        elif root.stem.casefold() in {name.casefold() for name in names}:
            folder = folder_of(root)
            places.setdefault(os.path.normpath(folder.path), (layouts.tracker_name((folder,)), {}))[1][root.stem] = root
        elif len(scored) == 1:
            places[root.path] = root.stem, {scored[0]: root}
        else:
            raise InputError(f"{root.path} is not named after a sequence: say which it is with `sequences`")
    counts = Counter(name for name, _ in places.values())
    by_name = {name if counts[name] == 1 else path: (path, files) for path, (name, files) in places.items()}
    chosen = {}
    for tracker in by_name if asked is None else _choose(values.listed(asked), by_name, "tracker"):
        path, files = by_name[tracker]
        by_case = {**{stem.casefold(): entry for stem, entry in files.items()}, **files}
        own = {name: entry for name in names if (entry := by_case.get(name) or by_case.get(name.casefold()))}
        chosen[tracker] = {name: own[name] for name in scored if name in own}
        used = {entry.path for entry in own.values()}
        if other := [each.name for each in files.values() if each.path not in used and not _is_report(each)]:
            found.notes.append(f"{path}: the truth has no sequence for {some(other)}, which are left out")
    return chosen


def _is_report(entry: Entry) -> bool:
    """TrackEval writes these beside the results."""
    return entry.stem.endswith(("_summary", "_detailed"))


class _Parser:
    """Parses files on several threads while the caller reads the next ones."""

    def __init__(self, files: int) -> None:
        self._pool = ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MOST_PARSERS), "scorewire-parser")
        self._files, self._use_pyarrow = files, False
        self._queued: deque[Future[Tracks]] = deque()
        self._latest: tuple[tuple[bytes, int | None], Future[Tracks]] | None = None

    def start(self, entry: Entry, length: int | None, is_truth: bool, box_format: str) -> Future[Tracks]:
        data = entry.read()
        if is_truth and self._latest and self._latest[0] == (data, length):  # MOT17 has each truth three times
            return self._latest[1]
        if len(data) * self._files >= _WORTH_PYARROW and not self._use_pyarrow:  # as if all were of this size
            self._use_pyarrow = has_pyarrow()
        parsed = self._pool.submit(text.parse, entry.path, data, is_truth, length, box_format, self._use_pyarrow)
        self._latest = (data, length), parsed
        self._queued.append(parsed)
        if len(self._queued) > 2 * _MOST_PARSERS:  # so that the bytes of only a few files are held
            self._queued.popleft().result()
        return parsed

    def __enter__(self) -> _Parser:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
