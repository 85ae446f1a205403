"""The result of a retrieval.

For one query, R is its number of relevant items, h(i) the hits among its first i, and S(k) the sum of h(i)/i over the
relevant ranks i <= k. docs/retrieval.md defines every figure.
"""

from typing import Any

from scorewire.results import Definition, Interval, Result
from scorewire.views import Flags, Floats, Integers, Named, View


class RetrievalDefinition(Definition):
    """The rules behind a retrieval's figures. Most fields are the options of the same names, as they were settled."""

    top_k: int
    """The first cut-off."""
    whole_ranking: bool
    """Whether that is the whole ranking."""
    protocol: str
    """Empty if there is none."""
    overrides: list[str]
    """The options that differ from the protocol's."""
    similarity: str
    """What ranked the gallery: "hamming", "cosine", "dot", "l2", "scores" or "distances"."""
    ties: str | None
    ap_divisor: str | None
    ap_rule: str | None
    precision_rule: str | None
    skip: str | None
    average: str | None
    radius_average: str | None
    gain: str | None
    leave_one_out: bool
    removed: list[str]
    """What was taken out of the rankings: "same_camera", "junk_id", "equal_id" or "lists"."""
    min_grade: int | None
    """None without qrels."""
    ranks_asked: bool
    """Whether `pr_by_rank` is at ranks that the call listed."""
    direction: str
    """In a call that scored both directions, "forward" or "reverse"; otherwise empty."""


class RankCurve(View):
    """Means at the rising ranks `k`. All four arrays have one length."""

    k: Integers
    precision: Floats
    """h(k)/k."""
    recall: Floats
    """h(k)/R."""
    hit_rate: Floats
    """The share of queries with h(k) > 0: the CMC curve."""


class RadiusCurve(View):
    """Precision and recall among the items within each Hamming `radius`, from 0 to the code length."""

    radius: Integers
    precision: Floats
    recall: Floats
    empty_share: Floats
    """The share of queries that have no item within the radius."""


class DistanceShares(View):
    """The shares of the relevant and of the irrelevant pairs at each Hamming distance, if there are any."""

    relevant: Floats
    irrelevant: Floats


class ScoreShares(View):
    """The shares of the relevant and of the irrelevant pairs whose score or distance lies between each two `edges`."""

    edges: Floats
    relevant: Floats
    irrelevant: Floats


class QueryScores(View):
    """Each query's values at one cut-off, in row order, or in the order of the ids or of the data set."""

    _empty_is_none = True
    ap: Floats
    ap_tie_aware: Floats
    precision: Floats
    recall: Floats
    hit: Floats
    """1 if h(k) > 0."""
    reciprocal_rank: Floats
    ndcg: Floats | None
    acg: Floats | None
    wap: Floats | None
    relevant: Integers
    """R."""
    counted: Flags
    """Whether the query is part of mAP."""
    weight: Floats | None
    """Its weight in the means, with `average="class"`."""


class _Figures(View):
    """The figures that need a cut-off k."""

    map: float | None
    """Mean AP@k: S(k) over the `ap_divisor`. None if no query counts."""
    map_tie_aware: float | None
    """The same, averaged over all orders of the ties."""
    map_interval: Interval | None
    """With `bootstrap=True`."""
    precision_at_k: float | None
    """The mean of h(k)/k."""
    recall_at_k: float | None
    """The mean of h(k)/R. What metric learning and image-text work call "Recall@K" is `hit_rate`, and not this."""
    hit_rate: float | None
    """The share of queries with a hit among the first k: CMC, Rank-k, success, or "Recall@K"."""
    ndcg: float | None
    """With `graded=True` or `qrels`: DCG@k over that of the best order, with discount 1/log2(1 + i)."""
    acg: float | None
    """With `graded=True`: the mean grade of the first k items."""
    wap: float | None
    """With `graded=True`: the mean of ACG@i over the relevant ranks i <= k."""


class CutoffScores(_Figures):
    """The figures at the cut-off `top_k`."""

    top_k: int
    mrr: float | None
    """The mean of 1 over the first relevant rank, which counts as 0 if it is above k."""
    per_query: QueryScores | None
    """With `per_query=True`."""


class ClassScores(View):
    """The figures of the `queries` that have one class. `map` is that of the first cut-off."""

    name: str
    queries: int
    cutoffs: list[CutoffScores]
    map: float | None
    map_at_r: float | None
    r_precision: float | None
    mrr: float | None
    minp: float | None


class TopItems(View):
    """One query's first items. Queries and items go by their names, or else their ids, or else their row numbers."""

    query: str
    ap: float | None
    """At the first cut-off. None if the query is left out of mAP."""
    relevant_items: int
    """R."""
    first_rank: float | None
    """The rank of its first relevant item."""
    items: list[str]
    scores: Floats
    """The items' scores or distances."""
    relevant: Flags


class RetrievalResult(_Figures, Result):
    """The figures of one method. `map`, `hit_rate` and the others that need a k repeat those of the first cut-off.

    `map_at_r` to `median_rank` need the whole ranking, so they are None for codes with a cut-off and `curves=False`.

    >>> import scorewire
    >>> result = scorewire.connect().retrieval(scores=[[3, 2, 1]], query_labels=[7], gallery_labels=[0, 7, 7])
    >>> result.mrr, result.r_precision, round(result.minp, 4), result.pr_by_rank.hit_rate.tolist()
    (0.5, 0.5, 0.6667, [0.0, 1.0, 1.0])
    """

    name: str
    cutoffs: list[CutoffScores]
    """The figures at each of `top_k`, in its order."""
    map_at_r: float | None
    """MAP@R: the mean of S(R)/R."""
    r_precision: float | None
    """The mean of h(R)/R."""
    mrr: float | None
    """The mean of 1 over the first relevant rank."""
    minp: float | None
    """The mean of R over the last relevant rank."""
    mean_rank: float | None
    """The mean first relevant rank, from 1, of the queries that have one."""
    median_rank: float | None
    """Its median."""
    rsum: float | None
    """The sum of both directions' hit rates at 1, 5 and 10, from 0 to 6, if those are among the cut-offs."""
    reverse: RetrievalResult | None
    """The other direction, with `both_directions=True`."""
    pr_by_rank: RankCurve | None
    pr_by_radius: RadiusCurve | None
    """For codes."""
    distances: DistanceShares | None
    """For codes."""
    score_shares: ScoreShares | None
    """For embeddings and matrices."""
    classes: Named[ClassScores]
    """With `by_class=True`."""
    top: list[TopItems]
    """One for each query, with `show_top`."""
    definition: RetrievalDefinition
    queries: int
    counted_queries: int
    """The queries that are in the means."""
    gallery: int
    """The number of items; for a run, the length of its longest list."""
    bits: int
    """The code length; 0 without codes."""
    dims: int
    """The embeddings' width; 0 without embeddings."""
    labels_digest: str
    """With `per_query=True`: the digest by which results from before `identity` know their labels."""

    @property
    def per_query(self) -> QueryScores | None:
        """Each query's values at the first cut-off, with `per_query=True`."""
        return self.cutoffs[0].per_query

    def scalars(self, prefix: str = "") -> dict[str, float]:
        """Return the figures as a flat dict for TensorBoard, W&B or MLflow.

        With several cut-offs each one's figures end in _K. Those of the other direction start with reverse_.

        >>> import scorewire
        >>> job = {"scores": [[3, 2, 1]], "query_labels": [7], "gallery_labels": [0, 7, 7]}
        >>> scorewire.connect().retrieval(**job, top_k=[1, 2]).scalars("val/")["val/hit_rate_2"]
        1.0
        """
        scalars = self._numbers(prefix)
        for cutoff in self.cutoffs if len(self.cutoffs) > 1 else ():
            scalars.update(cutoff._numbers(prefix, f"_{cutoff.top_k}"))
        for summary in self.message.summaries[:1]:
            scalars.update({prefix + figure.name: figure.value for figure in summary.figures})
        if self.map_interval:
            scalars.update(self.map_interval._numbers(f"{prefix}map_"))
        if self.reverse:
            scalars.update(self.reverse.scalars(f"{prefix}reverse_"))
            for summary in self.message.summaries[1:]:  # all that a sealed data set leaves
                scalars.update({f"{prefix}reverse_{figure.name}": figure.value for figure in summary.figures})
        return scalars

    def _rename(self, message: Any, name: str) -> None:
        for named in (message, *message.summaries):
            named.name = name
        if message.HasField("reverse"):
            self._rename(message.reverse, name)


class RetrievalContents(View):
    """What a stored retrieval data set holds: its `arrays`, the `dims` of its gallery embeddings, and its `rules`."""

    arrays: list[str]
    dims: int
    rules: dict[str, str]
