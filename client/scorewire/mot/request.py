"""Tracks as the parts of an upload."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from scorewire import values
from scorewire.codec import arrays, tracks
from scorewire.codec.chunks import PART_BYTES
from scorewire.codec.enums import number_of
from scorewire.errors import InputError
from scorewire.mot.options import MotOptions
from scorewire.mot.rows import Tracks, as_tracks
from scorewire.v1 import arrays_pb2, mot_pb2

_ROWS_AT_ONCE = PART_BYTES // 40
_HEADER_BYTES = 200


class Parts:
    """Fills messages, and yields each when it reaches the size of a part."""

    def __init__(self, request_type: Any, field: str, options: MotOptions, compact: bool) -> None:
        """`field` is the requests' MotFrames. `compact` spends time to save bytes, which pays on a network."""
        self._request_type, self._field, self._compact = request_type, field, compact
        self._box_format = number_of(arrays_pb2.BoxFormat, options.get("box_format"), "box_format")
        self._truth_format = number_of(arrays_pb2.BoxFormat, options.get("truth_format"), "truth_format")
        self.commit = mot_pb2.MotCommit()
        self._start_part()

    def truth(self, name: str, truth: Tracks) -> Iterator[Any]:
        for start in range(0, max(len(truth), 1), _ROWS_AT_ONCE):
            message = self._frames.sequences.add(name=name, length=truth.length, origin=truth.origin)
            self.commit.truth_rows += self._write(message.rows, truth, start, start + _ROWS_AT_ONCE, self._truth_format)
            yield from self._full_part()

    def batches(self, tracker: str, sequence: str, results: Tracks, last_frame: int | None = None) -> Iterator[Any]:
        """A frame is never cut in two."""
        results = replace(results, columns=tracks.by_frame(results.columns))
        frames = results.columns["frames"]
        starts = sorted({0, *np.searchsorted(frames, frames[::_ROWS_AT_ONCE]).tolist()})
        for start, end in zip(starts, [*starts[1:], len(frames)], strict=True):
            message = self._frames.batches.add(tracker=tracker, sequence=sequence, origin=results.origin)
            if end == len(frames) and last_frame is not None:
                message.last_frame = last_frame
            self.commit.predicted_rows += self._write(message.rows, results, start, end, self._box_format)
            yield from self._full_part()

    def finish_sequence(self, name: str) -> None:
        self._frames.finished.append(name)

    def flush(self) -> Iterator[Any]:
        request = self._request
        if request.HasField(self._field):
            self._start_part()
            yield request

    def _full_part(self) -> Iterator[Any]:
        if self._bytes >= PART_BYTES:
            yield from self.flush()

    def _start_part(self) -> None:
        self._request, self._bytes = self._request_type(), 0
        self._frames = getattr(self._request, self._field)

    def _write(self, message: mot_pb2.MotRows, source: Tracks, start: int, end: int, box_format: Any) -> int:
        columns = {name: column[start:end] for name, column in source.columns.items()}
        if self._compact:
            columns["boxes"] = arrays.narrowed(columns["boxes"])
        box_format = arrays_pb2.BOX_FORMAT_XYXY if source.is_kitti else box_format
        self._bytes += _HEADER_BYTES + tracks.write(message, columns, box_format)
        return len(columns["ids"])


def by_sequence(what: str, value: Any, sole_name: str = "sequence") -> dict[str, Any]:
    """A mapping of sequences, or one sequence's rows."""
    if not isinstance(value, Mapping):
        return {sole_name: value}
    return {values.text(f"a sequence's name in {what}", name): rows for name, rows in value.items()}


def as_truth(name: str, rows: Any, length: int | None) -> Tracks:
    truth = as_tracks(f"the truth of {name}", rows, is_truth=True)
    return truth if length is None else replace(truth, length=values.whole(f"the length of {name}", length))


def lengths_of(truth: Mapping[str, Any], lengths: Mapping[str, int] | None) -> Mapping[str, int]:
    if lengths is not None and not (isinstance(lengths, Mapping) and lengths.keys() <= truth.keys()):
        raise InputError("`lengths` must be a dict whose keys are sequences of `truth`")
    return lengths or {}
