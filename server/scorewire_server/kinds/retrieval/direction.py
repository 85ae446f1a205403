"""One direction of a job: its truth, its settings, and the ranker that scores it."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.executors.work import Work
from scorewire_server.kinds.retrieval import relevance
from scorewire_server.kinds.retrieval.inputs import Inputs
from scorewire_server.kinds.retrieval.limits import MAX_RANKS, MAX_SHOWN_ITEMS
from scorewire_server.kinds.retrieval.run import Run
from scorewire_server.metrics.retrieval.arrays import Integers
from scorewire_server.metrics.retrieval.blocks import Batch, Runner
from scorewire_server.metrics.retrieval.scores import Scores
from scorewire_server.metrics.retrieval.settings import Settings, default_ranks
from scorewire_server.service.kinds import Context

_RANK_BYTES = 200  # four numbers, each in an array, in a list, in a message and on the wire
_DEEPEST_BEYOND_THE_END = 10_000
_SIGNATURE = 8  # the scores by which a repeated row or column is told from another


class Direction:
    def __init__(self, inputs: Inputs, options: pb.RetrievalOptions, context: Context, is_reverse: bool) -> None:
        self.arrays, self.rules, self.source = inputs.arrays, inputs.rules, inputs.source
        self.is_reverse, self._context = is_reverse, context
        self.whole_truth = relevance.judge(self.arrays, self.rules, context.call.reserve)
        """What identifies the result. It differs from `truth` only for a run, which ranks a part of the gallery."""
        self.run = (
            Run(self.arrays, self.rules, self.whole_truth, context.call.reserve) if self.source == "run" else None
        )
        self.truth = self.run.truth if self.run else self.whole_truth
        if self.run and not self.run.is_judged and not context.is_sealed:
            raise InvalidInput(
                f"`qrels` match no id: they judge no item of the run, such as {self.run.items[0][:50]!r}"
            )
        if options.by_class and "query_labels" not in self.arrays:
            raise InvalidInput("`by_class=True` needs labels, and `qrels` have no classes")
        self.settings = self._settings(options)
        self.done_before, self.total = 0, self.truth.queries
        """The queries of the whole call, for its progress."""
        self.corner: NDArray[Any] | None = None
        """The first rows and columns of a square matrix, once it is scored."""

    @property
    def runner(self) -> Runner:
        """It is not kept, since that would make a cycle that holds the arrays after the call."""
        return Runner(self._execute, self._context.call.reserve, self._report)

    @property
    def similarity(self) -> str:
        return {"codes": "hamming", "embeddings": self.rules.similarity, "run": "scores"}.get(self.source, self.source)

    def score(self) -> Scores:
        if self.run:
            return self.run.score(self.settings, self.runner)
        query, gallery = self.arrays[f"query_{self.source}"], self.arrays[f"gallery_{self.source}"]
        job = self.truth, self.settings, self.runner
        if self.source == "codes":
            from scorewire_server.metrics.retrieval.hamming import ranker

            return ranker.score(query, gallery, self.arrays.widths["query_codes"], *job)
        from scorewire_server.metrics.retrieval.dense import embeddings

        return embeddings.score(query, gallery, self.rules.similarity, *job)

    def _settings(self, options: pb.RetrievalOptions) -> Settings:
        rules, length, has_qrels = self.rules, self.truth.length, "qrels" in self.arrays
        # Toolkits divide P@k by k even where fewer items remain. Without a protocol, a larger k means all of them.
        deepest = max(length, _DEEPEST_BEYOND_THE_END) if rules.protocol or self.run else length
        shown = min(options.show_top, length)
        limits.check("queries x `show_top`", self.truth.queries * shown, MAX_SHOWN_ITEMS)
        return Settings(
            cutoffs=[length if k < 0 else min(k, deepest) for k in rules.top_k],
            ranks=self._ranks(options, length),
            curves=not options.no_curves,
            ties="index" if rules.ties == "id_descending" else rules.ties,
            ap_divisor=rules.ap_divisor,
            ap_rule=rules.ap_rule,
            precision_rule=rules.precision_rule,
            skip=rules.skip,
            radius_average=rules.radius_average,
            graded=rules.graded or has_qrels,
            gain=rules.gain or ("linear" if has_qrels else "exponential"),
            show_top=shown,
        )

    def _ranks(self, options: pb.RetrievalOptions, length: int) -> Integers:
        reserve = self._context.call.reserve
        if options.all_ranks:
            limits.check("ranks", length, MAX_RANKS)
            reserve(length * _RANK_BYTES)
            return np.arange(1, length + 1)
        if not options.ranks:
            return np.empty(0, np.int64) if options.no_curves else default_ranks(length)
        reserve(40 * len(options.ranks) + min(len(options.ranks), length) * _RANK_BYTES)
        ranks = np.fromiter((rank for rank in options.ranks), np.int64, len(options.ranks))  # lets other threads run
        if not ranks.all():
            raise InvalidInput("ranks count from 1, so 0 is not one")
        if beyond := np.count_nonzero(ranks > length):
            self.arrays.notes.append(f"{beyond:,} of the ranks lie beyond the last, and were taken as {length:,}")
        return np.unique(np.minimum(ranks, length))

    def _execute(self, batch: Batch) -> Generator[Any]:
        """What the executor claims for a batch is given back after it."""
        call, claimed = self._context.call, []

        def reserve(size: int) -> None:
            call.reserve(size)
            claimed.append(size)

        with closing(self._context.resources.run(Work(*batch), replace(call, reserve=reserve))) as outputs:
            yield from outputs
        call.reserve(-sum(claimed))

    def _report(self, done: int, _: int) -> None:
        self._context.call.report(self.done_before + done, self.total)


class MatrixRows:
    """Scores the rows of a matrix as they come, in the order of the ids and without their repeats."""

    def __init__(self, name: str, direction: Direction, inputs: Inputs) -> None:
        from scorewire_server.metrics.retrieval.dense.matrix import Matrix

        self._name, self._direction, self._inputs, self.received = name, direction, inputs, 0
        self._shape = inputs.sent["query"], inputs.sent["gallery"]
        self._queries = np.full(self._shape[0], -1)
        self._queries[inputs.arrays["query_rows"]] = np.arange(direction.truth.queries)
        columns = inputs.arrays["gallery_rows"]
        self._columns = None if np.array_equal(columns, np.arange(self._shape[1])) else columns
        self._signatures: list[NDArray[Any]] = []
        self._matrix = Matrix(direction.truth, direction.settings, direction.runner, direction.source == "distances")

    def add(self, rows: NDArray[Any]) -> None:
        first, self.received = self.received, self.received + len(rows)
        if self.received > self._shape[0] or rows.shape[1] != self._shape[1]:
            raise self._misfit(f"more than {first} rows of {rows.shape[1]} columns")
        if (repeats := self._inputs.repeats["gallery"]) and not first:
            repeats.check(self._name, rows[:1].T)
        if self._inputs.repeats["query"] or first < _SIGNATURE:
            self._signatures.append(rows[:, :_SIGNATURE].copy())
        queries = self._queries[first : self.received]
        if (queries < 0).any():
            rows, queries = rows[queries >= 0], queries[queries >= 0]
        if len(rows):
            self._matrix.add(rows if self._columns is None else rows.take(self._columns, axis=1), queries)

    def finish(self) -> Scores:
        if self.received != self._shape[0]:
            raise self._misfit(f"{self.received} rows")
        signatures = np.concatenate(self._signatures)
        if repeats := self._inputs.repeats["query"]:
            self._inputs.arrays.notes += repeats.check(self._name, signatures)
        if self._shape[0] == self._shape[1] >= _SIGNATURE:
            self._direction.corner = signatures[:_SIGNATURE]
        return self._matrix.finish()

    def _misfit(self, found: str) -> InvalidInput:
        sides = "gallery x queries" if self._name == "transposed" else "queries x gallery"
        return InvalidInput(f"{self._name} has {found}, but must be {sides}: {self._shape[0]} x {self._shape[1]}")
