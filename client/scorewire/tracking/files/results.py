"""Finding which tracker and sequence each result file belongs to. Nothing is parsed here."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scorewire.errors import InputError
from scorewire.files.entries import Entry, folder_of, some
from scorewire.tracking.files.boxes import RARER_SUFFIXES, USUAL_SUFFIXES
from scorewire.tracking.files.layouts import FLAG_FOLDERS, TruthFiles
from scorewire.tracking.files.names import SequenceNames, prefix_of
from scorewire.tracking.sequences import sequence_key

_NOT_TRACKERS = ("times", *FLAG_FOLDERS)
_NOT_A_SEQUENCE = re.compile(r"gt|truth|labels?|anno(tations?)?|boxes", re.I)
_REPETITION = re.compile(r"[0-9]{3}")
_OTHER_SEQUENCE = re.compile(r"([0-9]{1,2}|s)(_|$)")  # UAV123 has car1_1 and car1_s, OTB has Jogging_1.
_DEEPEST = 4


@dataclass
class ResultFile:
    file: Entry
    sequence: str
    origin: tuple[str, ...]
    """The folders above the tracker, then its name."""
    repetition: int | None = None
    times: Entry | None = None


class ResultFinder:
    """Matches file names against the truth's sequences."""

    def __init__(
        self, names: SequenceNames, prefix: str | None, truth: Sequence[TruthFiles], truth_roots: Iterable[Entry]
    ) -> None:
        """`prefix` is that of the truth's benchmark, or None where the benchmark is not known."""
        self._names, self.sequence, self._prefix, self._truth = names, names.find, prefix, truth
        self._truth_paths = {os.path.abspath(root.path) for root in truth_roots}
        self._folders: dict[str, Entry] = {}
        self._times: dict[str, dict[str, Entry]] = {}
        self.unmatched: list[Entry] = []

    def in_folder(self, root: Entry) -> list[ResultFile]:
        origin = _parts(root.path)
        found = self._search(root, (*origin[:-1], root.name), _DEEPEST)
        if not found:
            raise self._no_match(root)
        return found

    def single(self, file: Entry, sole_sequence: str | None) -> list[ResultFile]:
        """A file that the user named. Where there is only one sequence to score, it may be called anything."""
        if self._is_time_file(file):  # A shell pattern caught it along with the boxes.
            return []
        path = os.path.dirname(file.path)
        if path not in self._folders:
            self._folders[path] = folder_of(file)
        folder, origin = self._folders[path], _parts(path)
        found = self._identify(file, folder, origin, may_name_tracker=True)
        if found is None and sole_sequence is None:
            found = self._after_tracker(file, origin)
        sequence = sole_sequence or self.sequence(folder.name)
        if found is None and sequence is None:
            raise self._no_match(file)
        if found is None and sole_sequence and (other := self._other_sequence(file)):
            raise InputError(f"{file.path}: is named after the sequence {other}, but the truth is {sequence}'s")
        return [found or ResultFile(file, str(sequence), (*origin, file.stem))]

    def _other_sequence(self, file: Entry) -> str | None:
        """The sequence that a result is named after, among those that lie beside a single file of truth."""
        if len(self._truth) != 1 or os.path.abspath((truth := self._truth[0]).boxes.path) not in self._truth_paths:
            return None
        here = os.path.dirname(os.path.abspath(file.path))
        if not truth.is_flat:
            own = truth.boxes.name
            names = [one.name for one in truth.parent.children() if os.path.exists(os.path.join(one.path, own))]
        elif _NOT_A_SEQUENCE.fullmatch(truth.name) or os.path.abspath(truth.folder.path) == here:
            return None  # Its neighbours are results.
        else:
            names = [one.stem for one in truth.folder.children() if one.suffix == truth.boxes.suffix]
        others = set(names) - {truth.folder.name, *_parts(here)}
        return _split(file.stem, SequenceNames(others))[0]

    def _no_match(self, entry: Entry) -> InputError:
        what = "no file in it is" if entry.is_folder else "is not"
        return InputError(f"{entry.path}: {what} named after a sequence of the truth ({some(self._names.names, 3)})")

    def _search(self, folder: Entry, origin: tuple[str, ...], depth: int) -> list[ResultFile]:
        here = os.path.abspath(folder.path)
        children = [entry for entry in folder.children() if f"{here}{os.sep}{entry.name}" not in self._truth_paths]
        files = [file for file in children if not self._is_time_file(file)]
        candidates = [file for file in files if file.suffix in (*USUAL_SUFFIXES, ".mat")]
        found = self._among(candidates, folder, origin)
        if not found:
            rarer = [file for file in files if file.suffix in RARER_SUFFIXES]
            found = self._among(rarer, folder, origin)
            candidates += rarer if found else []
        matched = {result.file for result in found}
        self.unmatched += [file for file in candidates if file not in matched]
        for entry in children if depth else ():
            if entry.is_folder and entry.name.lower() not in _NOT_TRACKERS:
                found += self._search(entry, (*origin, entry.name), depth - 1)
        return found

    def _among(self, files: list[Entry], folder: Entry, origin: tuple[str, ...]) -> list[ResultFile]:
        # Beside <seq>.txt, a file <seq>_scores.txt is the tracker's by-product and not another tracker.
        has_plain_names = any(self.sequence(file.stem) for file in files)
        named = [self._identify(file, folder, origin, file.suffix == ".mat" or not has_plain_names) for file in files]
        found = list(filter(None, named))
        if not found:
            found = list(filter(None, (self._after_tracker(file, origin) for file in files)))
            # A tracker's name starts all of its files. Among others, red_car.txt is a sequence that the truth lacks.
            starts = tuple(f"{result.origin[-1]}_" for result in found)
            found = found if all(file.stem.startswith(starts) for file in files) else []
        # pytracking keeps a tracker's results on all benchmarks in one folder, as car4.txt and uav_car4.txt.
        if self._prefix is not None:
            found = [result for result in found if prefix_of(result.file.stem) == self._prefix] or found
        exact = {(result.sequence, result.file.suffix) for result in found if result.file.stem == result.sequence}
        return [
            result
            for result in found
            if (result.sequence, result.file.suffix) not in exact
            or result.file.stem == result.sequence
            or sequence_key(result.file.stem) != sequence_key(result.sequence)  # Otherwise it is a near twin's.
        ]

    def _after_tracker(self, file: Entry, origin: tuple[str, ...]) -> ResultFile | None:
        """`<tracker>_<seq>.txt`, as the toolkits for RGB and thermal video name results."""
        for underscore in re.finditer("(?<=.)_", file.stem):
            if sequence := self.sequence(file.stem[underscore.end() :]):
                return ResultFile(file, sequence, (*origin, file.stem[: underscore.start()]))
        return None

    def _identify(
        self, file: Entry, folder: Entry, origin: tuple[str, ...], may_name_tracker: bool
    ) -> ResultFile | None:
        sequence, rest = _split(file.stem, self._names)
        if sequence is None:
            return None
        if self.sequence(folder.name) == sequence and len(origin) > 1:
            origin = origin[:-1]
        if not rest or _REPETITION.fullmatch(rest):
            return ResultFile(file, sequence, origin, int(rest) if rest else None, self._times_in(folder).get(sequence))
        if may_name_tracker and not _OTHER_SEQUENCE.match(rest):
            return ResultFile(file, sequence, (*origin, rest))
        return None

    def _is_time_file(self, file: Entry) -> bool:
        return file.stem.lower().endswith(("_time", "_times")) and not self.sequence(file.stem)

    def _times_in(self, folder: Entry) -> dict[str, Entry]:
        if folder.path not in self._times:
            inner = folder.child("times")
            files = [file for file in folder.children() if self._is_time_file(file)]
            files += inner.children() if inner and inner.is_folder else []
            named = ((self.sequence(re.sub(r"(?i)_times?$", "", file.stem)), file) for file in files)
            self._times[folder.path] = {name: file for name, file in named if name and file.suffix in (".txt", ".csv")}
        return self._times[folder.path]


def _split(stem: str, names: SequenceNames) -> tuple[str | None, str]:
    """The longest prefix before an underscore that names a sequence, and what follows it."""
    end = len(stem)
    while end > 0:
        sequence = names.find(stem[:end])
        if sequence:
            return sequence, stem[end + 1 :]
        end = stem.rfind("_", 0, end)
    return None, ""


def name_trackers(found: Iterable[ResultFile]) -> dict[str, list[ResultFile]]:
    """Group files by tracker. Namesakes that share a sequence are told apart by the folders above them."""
    namesakes: dict[str, list[ResultFile]] = defaultdict(list)
    for result in {os.path.abspath(result.file.path): result for result in found}.values():
        namesakes[result.origin[-1]].append(result)
    trackers: dict[str, list[ResultFile]] = defaultdict(list)
    for results in namesakes.values():
        origins = {result.origin for result in results}
        length = 1
        if len({(result.origin, result.sequence) for result in results}) > len({result.sequence for result in results}):
            while len({origin[-length:] for origin in origins}) < len(origins):
                length += 1
        for result in results:
            trackers["/".join(result.origin[-length:])].append(result)
    return dict(trackers)


def by_sequence(tracker: str, results: Sequence[ResultFile]) -> dict[str, list[ResultFile]]:
    """A tracker's files for each sequence: one, or its numbered repetitions in order."""
    grouped: dict[str, list[ResultFile]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.repetition or 0):
        earlier = grouped[result.sequence]
        if earlier and earlier[-1].repetition in (None, result.repetition or 0):
            paths = f"{earlier[-1].file.path} and {result.file.path}"
            raise InputError(f"{paths} are both the result of {tracker} on {result.sequence}; rename or move one")
        earlier.append(result)
    return grouped


def _parts(path: str) -> tuple[str, ...]:
    return tuple(filter(None, os.path.abspath(path).split(os.sep))) or ("results",)
