"""The result of a retrieval."""

from __future__ import annotations

from typing import Any

from scorewire.results import Definition, Interval, Result
from scorewire.views import Flags, Floats, Integers, View


class RetrievalDefinition(Definition):
    """The rules behind a retrieval's figures."""

    top_k: int


class RankCurve(View):
    """Precision and recall among the first k items."""

    k: Integers
    precision: Floats
    recall: Floats


class RadiusCurve(View):
    """Precision and recall among the items within each Hamming radius."""

    radius: Integers
    precision: Floats
    recall: Floats


class QueryScores(View):
    """Each query's values at one cut-off."""

    _empty_is_none = True
    ap: Floats
    counted: Flags


class CutoffScores(View):
    """The figures at one cut-off."""

    top_k: int
    map: float | None
    map_interval: Interval | None
    per_query: QueryScores | None


class RetrievalResult(Result):
    """The figures of one method."""

    name: str
    bits: int
    map: float | None
    map_interval: Interval | None
    cutoffs: list[CutoffScores]
    pr_by_rank: RankCurve | None
    pr_by_radius: RadiusCurve | None
    definition: RetrievalDefinition

    @property
    def per_query(self) -> QueryScores | None:
        """That of the first cut-off."""
        return self.cutoffs[0].per_query

    def scalars(self, prefix: str = "") -> dict[str, float]:
        """The figures as a flat dict for TensorBoard, W&B or MLflow. Those of several cut-offs end in _K."""
        scalars = self._numbers(prefix)
        for cutoff in self.cutoffs if len(self.cutoffs) > 1 else ():
            scalars.update(cutoff._numbers(prefix, f"_{cutoff.top_k}"))
        if self.map_interval:
            scalars.update(self.map_interval._numbers(f"{prefix}map_"))
        return scalars

    def _rename(self, message: Any, name: str) -> None:
        for named in (message, *message.summaries):
            named.name = name
