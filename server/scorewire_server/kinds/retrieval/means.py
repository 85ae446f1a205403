"""Figures under their fields' names, as means over queries, over classes, or within each class."""

import numpy as np
from numpy.typing import NDArray

from scorewire_server.kinds.retrieval.direction import Direction
from scorewire_server.metrics.retrieval.scores import Cutoff, Figures, Scores

CUTOFF_FIELDS = {
    "ap": "map",
    "ap_tie_aware": "map_tie_aware",
    "precision": "precision_at_k",
    "recall": "recall_at_k",
    "hit_rate": "hit_rate",
    "rr": "mrr",
    "ndcg": "ndcg",
    "acg": "acg",
    "wap": "wap",
}
WHOLE_FIELDS = {
    "ap_at_r": "map_at_r",
    "r_precision": "r_precision",
    "rr": "mrr",
    "inp": "minp",
    "first_rank": "mean_rank",
    "median_rank": "median_rank",
}


class Means:
    def __init__(self, direction: Direction, scores: Scores) -> None:
        self.scores, self.is_by_class = scores, direction.rules.average == "class"
        self._unasked = () if direction.rules.graded else ("acg", "wap")
        if self.is_by_class:
            self._classes = np.unique(direction.arrays["query_labels"], return_inverse=True)[1]

    def names(self, figures: Cutoff | Figures, fields: dict[str, str]) -> list[str]:
        """Those that have a value for each query."""
        return [name for name in figures.per_query if name in fields and name not in self._unasked]

    def of(self, figures: Cutoff | Figures, fields: dict[str, str]) -> dict[str, float]:
        means = {name: mean for name, mean in figures.means.items() if name in fields and name not in self._unasked}
        for name in means.keys() & figures.per_query.keys() if self.is_by_class else ():
            means[name] = float(np.average(figures.per_query[name], weights=self.weights(self.counts(figures, name))))
        return {fields[name]: mean for name, mean in means.items()}

    def counts(self, figures: Cutoff | Figures, name: str) -> NDArray[np.bool_]:
        """The queries in a figure's mean."""
        if name == "first_rank":
            return figures.per_query[name] > 0
        return figures.in_map if isinstance(figures, Cutoff) and name in ("ap", "wap") else self.scores.counted

    def weights(self, counted: NDArray[np.bool_]) -> NDArray[np.float64]:
        """0 for a query that does not count, and otherwise at least 1."""
        if not self.is_by_class:
            return counted.astype(np.float64)
        sizes = np.bincount(self._classes, counted)
        return counted * sizes.max() / np.maximum(sizes, 1)[self._classes]
