"""A run, which scores only some items for each query. As in trec_eval, the others are never found.

It is scored as a matrix of queries x the longest list, in which each query's columns are its own items.
"""

from dataclasses import replace

import numpy as np

from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval.arrays import LISTS, TEXT_BYTES, Arrays, Reserve, grouped
from scorewire_server.kinds.retrieval.rules import Rules
from scorewire_server.metrics.retrieval.arrays import Lists, spans, starts_of
from scorewire_server.metrics.retrieval.blocks import Runner
from scorewire_server.metrics.retrieval.scores import Scores
from scorewire_server.metrics.retrieval.settings import Settings
from scorewire_server.metrics.retrieval.truth import OUTSIDE, Qrels, Removal, Truth

_CELL_BYTES = 60  # a score, and its place in the lists of items or of unused columns


def complete(arrays: Arrays, rules: Rules) -> None:
    """Without a stored gallery, the judged items stand for it, so that all runs of the same queries have one truth."""
    if "qrels" not in arrays or any(name in arrays for name in LISTS):
        raise InvalidInput(
            "a run in `scores` names its items, so it needs `qrels` by id, and takes no labels or `junk`"
        )
    if rules.leave_one_out or rules.both_directions:
        raise InvalidInput("`leave_one_out=True` and `both_directions=True` need a whole matrix of `scores`, not a run")
    if not arrays.size("gallery"):
        arrays.values["gallery_ids"] = np.array(sorted(set(arrays["qrels"].items)), object)


class Run:
    def __init__(self, arrays: Arrays, rules: Rules, truth: Truth, reserve: Reserve) -> None:
        rows, qrels = arrays["query_run"], arrays["qrels"]
        queries = arrays.keys("query", "ids", "names") or list(map(str, range(len(rows))))
        lengths = np.array(list(map(len, rows)))
        depth, self._starts = int(lengths.max()), starts_of(lengths)
        if not depth:
            raise InvalidInput("the run in `scores` lists no item")
        reserve(_CELL_BYTES * len(rows) * depth + TEXT_BYTES * (depth + len(qrels.grades)))
        judged: dict[str, dict[str, int]] = {}
        for query, item, grade in zip(qrels.queries, qrels.items, qrels.grades.tolist(), strict=True):
            judged.setdefault(query, {})[item] = grade
        self.items: list[str] = []
        """Every query's items, one list after the other."""
        self._scores, own, pairs = np.zeros((len(rows), depth)), np.full(len(rows), -1), []
        for row, (query, scores) in enumerate(zip(queries, rows, strict=True)):
            items = sorted(scores, reverse=True) if rules.ties == "id_descending" else list(scores)
            self.items += items
            self._scores[row, : len(items)] = [scores[item] for item in items]
            columns = {item: column for column, item in enumerate(items)}
            own[row] = columns.get(query, -1)
            pairs += [(row, columns.get(item, OUTSIDE), grade) for item, grade in judged.get(query, {}).items()]
        owners, found, grades = np.array(pairs).T
        self.is_judged = bool((found != OUTSIDE).any())
        """Whether the qrels name any of its items."""
        relevance = Qrels(grouped(owners, found, len(rows)), grades.astype(np.int32), rules.min_grade)
        unused = Lists(starts_of(depth - lengths), spans(lengths, np.full(len(rows), depth))[1])
        removal = Removal(lists=unused, equal_ids=own if "equal_id" in rules.remove else None)
        self.truth = replace(truth, gallery=depth, relevance=relevance, removal=removal, gallery_order=None)

    def score(self, settings: Settings, runner: Runner) -> Scores:
        """The items of its `top` are places in `items`."""
        from scorewire_server.metrics.retrieval.dense.matrix import Matrix

        matrix = Matrix(self.truth, settings, runner, is_distance=False)
        matrix.add(self._scores)
        scores = matrix.finish()
        if top := scores.top:
            top.items[:] = np.where(top.items < 0, -1, top.items + self._starts[:-1, None])
        return scores
