"""The truth for a block of queries, as planes over the gallery in the order that breaks ties."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.retrieval.arrays import Bytes, Integers, aligned, owners_of
from scorewire_server.metrics.retrieval.blocks import Workspace
from scorewire_server.metrics.retrieval.hamming import layout
from scorewire_server.metrics.retrieval.hamming.layout import Marks
from scorewire_server.metrics.retrieval.truth import Labels, Qrels, Tally, Truth

_mark_labels = Kernel("scorewire_server.metrics.retrieval.hamming.kernels", "mark_labels")
_grade_labels = Kernel("scorewire_server.metrics.retrieval.hamming.kernels", "grade_labels")


def in_tie_order(rows: NDArray[Any], truth: Truth) -> NDArray[Any]:
    return rows if truth.gallery_order is None else rows[truth.gallery_order]


class ListMarker:
    """Marks any truth, one pair of a query and an item at a time."""

    def __init__(self, truth: Truth, graded: bool, words: int) -> None:
        self.truth, self.graded = truth, graded
        junk = truth.removal.junk
        self.live = layout.plane_of(np.ones(truth.gallery, bool) if junk is None else ~in_tie_order(junk, truth), words)
        self.nbytes = self.live.nbytes

    def most_hits(self) -> int:
        return int(self.truth.relevance.most_pairs().max())

    def plane_bytes(self) -> int:
        """The most that one query's marks take."""
        relevance = self.truth.relevance
        digits = int(relevance.grades.max(initial=1)).bit_length() if isinstance(relevance, Qrels) else 16
        return self.live.nbytes * (2 + digits * self.graded)

    def query_bytes(self) -> int:
        return self.plane_bytes() + 80 * self.most_hits()

    def mark(self, queries: Integers, workspace: Workspace) -> tuple[Marks, Tally]:
        _, (owners, items, grades), removed, tally = self.truth.judge(queries, self.graded)
        digits = int(grades.max(initial=1)).bit_length() if self.graded else 0
        planes = workspace.array("marks", np.int64, len(queries), 1 + digits, len(self.live))
        planes.fill(0)
        self._flip(planes, owners * (1 + digits), items)
        for digit in range(digits):
            is_set = grades >> digit & 1 == 1
            self._flip(planes, owners[is_set] * (1 + digits) + 1 + digit, items[is_set])
        return Marks(planes, self.live_without(len(queries), owners_of(removed.starts), removed.values)), tally

    def live_without(self, queries: int, owners: Integers, items: Integers) -> Integers:
        if not len(items):
            return self.live[None]
        live = np.tile(self.live, (queries, 1))
        self._flip(live, owners, items)
        live &= self.live
        return live

    def _flip(self, planes: Integers, rows: Integers, items: Integers) -> None:
        places = items if self.truth.gallery_order is None else self.truth.places[items]
        np.bitwise_xor.at(planes.ravel(), rows * len(self.live) + (places >> 6), 1 << (places & 63))


class LabelMarker(ListMarker):
    """Marks class ids or multi-hot labels from planes of the gallery's labels, 64 items at a time."""

    def __init__(self, truth: Truth, graded: bool, words: int, labels: Labels) -> None:
        super().__init__(truth, graded, words)
        self._is_multi_hot, self._query, gallery = labels.is_multi_hot, labels.query, labels.gallery
        if labels.is_multi_hot:
            width = 8 * gallery.shape[1]
        else:
            width = (max(int(labels.query.max()), int(gallery.max()), 0) + 2).bit_length()
            self._query, gallery = _id_bytes(labels.query, unlabelled=-1), _id_bytes(gallery, unlabelled=-2)
        self._columns = layout.columns(in_tie_order(gallery, truth), width, words)
        self.nbytes += self._columns.nbytes
        self._top_grade = 1
        if graded and labels.is_multi_hot:
            self._top_grade = int(np.bitwise_count(labels.query).sum(axis=1).max(initial=1))

    def most_hits(self) -> int:
        return self.truth.gallery

    def plane_bytes(self) -> int:
        return self.live.nbytes * (2 + self._top_grade.bit_length() * self.graded)

    def query_bytes(self) -> int:
        return self.plane_bytes() + len(self._columns)

    def mark(self, queries: Integers, workspace: Workspace) -> tuple[Marks, Tally]:
        rows, digits = len(queries), self._top_grade.bit_length() if self.graded else 0
        own = queries if self.truth.removal.leave_one_out else queries[:0]
        marks = Marks(
            workspace.array("marks", np.int64, rows, 1 + digits, len(self.live)),
            self.live_without(rows, np.arange(rows), own),
        )
        labels, relevant = layout.bits_of(self._query[queries]), np.empty(rows, np.int64)
        _mark_labels(self._columns, labels, self._is_multi_hot, marks, relevant)
        up_to_grade = np.zeros((rows, self._top_grade + 1), np.int64)
        if digits > 1:
            _grade_labels(self._columns, labels, marks, aligned(len(self.live)), up_to_grade)
        elif digits:
            marks.planes[:, 1], up_to_grade[:, 1] = marks.planes[:, 0], relevant
        return marks, Tally(relevant, np.diff(up_to_grade, axis=1, prepend=0) if digits else up_to_grade)


def marker_for(truth: Truth, graded: bool, words: int) -> ListMarker:
    if isinstance(truth.relevance, Labels) and truth.removal.is_uniform:
        return LabelMarker(truth, graded, words, truth.relevance)
    return ListMarker(truth, graded, words)


def _id_bytes(ids: NDArray[Any], unlabelled: int) -> Bytes:
    """Ids from 2 up, as little-endian bytes. Each side's unlabelled rows get an id that the other side never has."""
    return layout.as_bytes(np.where(ids < 0, unlabelled, ids).astype("<u4") + np.uint32(2))
