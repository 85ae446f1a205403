"""A retrieval call, from its options and arrays to its result."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import matrices
from scorewire.v1 import retrieval_arrays_pb2
from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval import dataset, inputs, result, rules, summary
from scorewire_server.kinds.retrieval.arrays import Arrays
from scorewire_server.kinds.retrieval.direction import Direction, MatrixRows
from scorewire_server.kinds.retrieval.limits import MAX_RANKS, MAX_SHOW_TOP
from scorewire_server.kinds.retrieval.upload import MATRICES, VALUE_BYTES, Upload
from scorewire_server.service import checks, resampling
from scorewire_server.service.kinds import Context

_PART_BYTES = 200  # what Python needs to hold an array at all
_HELD_BYTES = 32 << 20  # of a matrix, before the job claims what scoring it needs


def warm() -> None:
    from scorewire_server.metrics.retrieval.blocks import Runner
    from scorewire_server.metrics.retrieval.dense import embeddings
    from scorewire_server.metrics.retrieval.hamming import ranker
    from scorewire_server.metrics.retrieval.settings import WHOLE, Settings
    from scorewire_server.metrics.retrieval.truth import Labels, Truth

    items = 64
    codes, rows = np.zeros((items, 1), np.uint8), np.eye(items, dtype=np.float32)
    # With many relevant items the product is in float64, and with few it is in float32.
    for labels in (np.zeros(items, np.int32), np.arange(items, dtype=np.int32)):
        job = Truth(items, items, Labels(labels, labels)), Settings([WHOLE], np.array([1]), curves=True), Runner()
        ranker.score(codes, codes, 1, *job)
        embeddings.score(rows, rows.copy(), "cosine", *job)


class Evaluation:
    def __init__(self, options: pb.RetrievalOptions, context: Context) -> None:
        self._options, self._context, self._call = options, context, context.call
        checks.name("the method's name", options.name)
        limits.check("ranks", len(options.ranks), MAX_RANKS)
        limits.check("`show_top`", options.show_top, MAX_SHOW_TOP)
        self._chosen = rules.given(options), dataset.stored_rules(context.dataset)
        self._rules = rules.settle(*self._chosen)
        has_bootstrap = options.HasField("bootstrap")
        self._resampling = resampling.settings_of(options.bootstrap, self._call) if has_bootstrap else None
        self._upload = Upload(self._call)
        self._directions: list[Direction] = []
        self._matrix_name = ""
        self._held: deque[tuple[str, NDArray[Any]]] = deque()
        self._held_bytes = self._matrix_rows = self._announced_rows = 0
        self._feeds: dict[str, MatrixRows] = {}

    def add(self, arrays: pb.RetrievalArrays) -> None:
        parts = {field.name: part for field, part in arrays.ListFields()}
        self._announced_rows = parts.pop("matrix_rows", self._announced_rows)
        for name, part in parts.items():
            if name not in MATRICES:
                if self._matrix_name:
                    raise InvalidInput(f"{name} must come before the rows of {self._matrix_name}")
                self._upload.add(name, part)
        for name in MATRICES:
            if name in parts:
                self._add_rows(name, parts[name])

    def finish(self, commit: pb.RetrievalCommit | None, message: pb.RetrievalResult) -> None:
        if not self._directions:
            self._start(self._matrix_rows)
        if self._feeds:
            scores = [feed.finish() for feed in self._feeds.values()]
        if commit is not None:
            self._upload.check_commit(commit, self._matrix_rows)
        if not self._feeds:
            scores = [direction.score() for direction in self._directions]
        for direction, each in zip(self._directions, scores, strict=True):
            filled = message.reverse if direction.is_reverse else message
            result.fill(filled, direction, each, self._options, self._context, self._resampling)
        if message.HasField("reverse"):
            result.join_directions(message, self._directions[0].rules)
        summary.add_both(message, self._options.tags)

    def trim(self, message: pb.RetrievalResult) -> None:
        if not self._options.per_query:
            result.remove_per_query(message)

    def _add_rows(self, name: str, part: retrieval_arrays_pb2.Matrix) -> None:
        if name == "transposed" and not (self._matrix_name and self._rules.both_directions):
            raise InvalidInput("transposed belongs to `both_directions=True`, and follows `scores` or `distances`")
        if name != "transposed" and self._matrix_name not in ("", name):
            raise InvalidInput("give `scores` or `distances`, not both")
        self._call.reserve(passing := VALUE_BYTES * len(part.values))
        rows = matrices.read(name, part)
        self._call.reserve(-passing)
        if not len(rows):
            return
        if name != "transposed":
            self._matrix_name, self._matrix_rows = name, self._matrix_rows + len(rows)
        if self._feeds:
            self._feeds[name].add(rows)
            return
        self._call.reserve(rows.nbytes + _PART_BYTES)
        self._held.append((name, rows))
        self._held_bytes += rows.nbytes + _PART_BYTES
        if self._held_bytes >= _HELD_BYTES:
            self._start(self._announced_rows)

    def _start(self, matrix_rows: int) -> None:
        """All arrays have come, but perhaps not all rows of a matrix: `matrix_rows` is 0 if nothing tells."""
        sent, notes = self._upload.finish()
        arrays = Arrays.of(sent, self._call.reserve)
        arrays.notes += notes
        if "query_run" in arrays:  # dividing by the hits found would reward a run for stopping early
            self._rules = rules.settle(*self._chosen, ap_divisor="total")
        shape = inputs.MatrixShape(self._matrix_name, self._held[0][1].shape[1], matrix_rows) if self._held else None
        each = [inputs.complete(arrays, self._rules, shape, self._context)]
        if self._options.similarity and each[0].source != "embeddings":
            raise InvalidInput(f"`similarity` compares embeddings, but the call has {each[0].source}")
        if each[0].rules.both_directions:
            each.append(each[0].reversed())
        self._directions = [Direction(one, self._options, self._context, one is not each[0]) for one in each]
        for direction in self._directions:
            direction.total = sum(one.truth.queries for one in self._directions)
            direction.done_before = self._directions[0].truth.queries * direction.is_reverse
        if shape:
            for name, direction, one in zip((shape.name, "transposed"), self._directions, each, strict=False):
                self._feeds[name] = MatrixRows(name, direction, one)
            while self._held:
                name, rows = self._held.popleft()
                self._feeds[name].add(rows)
            self._call.reserve(-self._held_bytes)
