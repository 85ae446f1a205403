"""Box files of every form. Clean text is parsed many files at a time, and the rest one by one."""

import itertools
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire.errors import InputError
from scorewire.files.entries import Entry, some
from scorewire.files.formats import ARRAY_SUFFIXES, form_of
from scorewire.files.text import NUMBER, decode, is_comment, parse_table
from scorewire.tracking.files.array_files import read_array_file
from scorewire.tracking.files.clean_boxes import Boxes, start_parsing, with_commas
from scorewire.tracking.files.columns import UNSUPPORTED, Frames, read_columns
from scorewire.tracking.files.json_files import is_table, read_json_boxes
from scorewire.tracking.files.notes import Notes
from scorewire.tracking.files.otb_results import read_mat_runs
from scorewire.tracking.sequences import Run

TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
USUAL_SUFFIXES = (*TEXT_SUFFIXES, ".npy")
RARER_SUFFIXES = (".json", ".jsonl", *(suffix for suffix in ARRAY_SUFFIXES if suffix not in USUAL_SUFFIXES))
"""Settings and weights have these too, so in a folder they count only where it has no boxes of the usual kinds."""

_BATCH_BYTES = 1 << 20
_VOT_MASK = re.compile(rb"^m[0-9]+,[0-9]+,", re.M)


class BoxFile(NamedTuple):
    runs: list[Run]
    """Only the results of OTB's toolkits hold more than one."""
    absent: NDArray[np.bool_] | None = None


class _Text(NamedTuple):
    file: Entry
    data: bytes
    with_commas: bytes


class PendingBoxes:
    """A file's boxes, which another thread may still be parsing. `np.asarray` waits for them."""

    def __init__(self, wait: Callable[[], Boxes]) -> None:
        self._wait = wait

    def __array__(self, dtype: Any = None, copy: Any = None) -> Boxes:
        return np.array(self._wait(), dtype) if copy else np.asarray(self._wait(), dtype)


class BoxReader:
    """Reads the truth's files, or the results."""

    def __init__(self, notes: Notes, box_format: str, option: str) -> None:
        """`box_format` is that in which the caller will take the boxes, and `option` is where the user chose it."""
        self._notes, self._box_format, self._option = notes, box_format, option
        self.gaps: dict[str, int] = {}
        """By path, the first line that was skipped among a file's boxes. Known once the boxes are parsed."""

    def start(self, files: Sequence[Entry]) -> list[BoxFile]:
        read: dict[int, BoxFile] = {}
        batches: list[dict[int, _Text]] = [{}]
        size = 0
        for index, file in enumerate(files):
            is_text = file.suffix not in (".mat", *ARRAY_SUFFIXES)
            data = file.read() if is_text else b""
            if (text := with_commas(data)) is None:
                read[index] = self._read_now(file, data)
                continue
            batches[-1][index] = _Text(file, data, text)
            size += len(text)
            if size > _BATCH_BYTES:  # A full batch waits until the next is full, so that a short last one can join it.
                if len(batches) > 1:
                    read.update(self._start_batch(batches.pop(0)))
                batches.append({})
                size = 0
        read.update(self._start_batch({index: text for batch in batches for index, text in batch.items()}))
        return [read[index] for index in range(len(files))]

    def refuse_a_format(self, file: Entry) -> None:
        """For a file that has been converted already."""
        if self._box_format != "xywh":
            raise InputError(f"{file.path}: says itself what its boxes are, so give no `{self._option}` for it")

    def _start_batch(self, texts: dict[int, _Text]) -> dict[int, BoxFile]:
        parsed = start_parsing({index: text.with_commas for index, text in texts.items()})

        def wait(index: int) -> Boxes:
            if (boxes := parsed().get(index)) is not None:
                texts.pop(index, None)  # To free its memory.
                return boxes
            return np.asarray(self._parse(texts[index].file, texts[index].data).boxes)

        return {index: BoxFile([Run(PendingBoxes(partial(wait, index)))]) for index in texts}

    def _read_now(self, file: Entry, data: bytes) -> BoxFile:
        form = form_of(file)
        read: Frames | list[Run]
        if form == "a MATLAB file":
            read = read_mat_runs(file)
        elif form == "JSON" and not is_table(file, data):
            read = read_json_boxes(file, data, self._notes)
        elif form == "text":
            read = self._parse(file, data)
        else:
            read = read_array_file(file, self._notes)
        if isinstance(read, list) or read.states_format:
            self.refuse_a_format(file)
        return BoxFile(read) if isinstance(read, list) else BoxFile([Run(read.boxes)], read.absent)

    def _parse(self, file: Entry, data: bytes) -> Frames:
        if _VOT_MASK.search(data, 0, 1000):
            raise InputError(f"{file.path}: holds masks: {UNSUPPORTED}")
        table = parse_table(file.path, data, least_columns=4)
        if len(table.lines) == 1 and NUMBER not in table.kinds:
            raise table.error(0, "the file holds a heading and no boxes")
        if table.hollow_lines:  # pandas writes a box of NaN like this, and a spreadsheet writes a gap like this.
            line = table.hollow_lines[0]
            raise InputError(f"{file.path}, line {line}: the cells are empty; write NaN for no box, or delete the line")
        if file.suffix == ".csv" and table.starts_with_column_numbers():
            table.take_header()
        lines = table.lines
        if lines[-1] - lines[0] >= len(lines):
            self.gaps[file.path] = next(
                line + 1 for line, following in itertools.pairwise(lines) if following > line + 1
            )
        if lines[0] > 1:
            above = [line.strip() for line in decode(file.path, data).splitlines()[: lines[0] - 1] if line.strip()]
            titles = [line for line in above[: -1 if table.header else None] if not is_comment(line)]
            if titles:
                self._notes.add(f"Skipped {some((repr(line[:40]) for line in titles), 2)} at the top of", file.path)
        return read_columns(table, self._notes)
