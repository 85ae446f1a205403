"""Charts of retrieval results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scorewire.v1 import plots_pb2
from scorewire.v1.retrieval_pb2 import RetrievalResult
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Axis, Builder, Chart, Floats, Line, MissingData, Source
from scorewire_server.plots.names import line_names, printable
from scorewire_server.plots.values import ANY, RANK, SHARE, check_lengths, checked, curve, score_text

_Points = Callable[[RetrievalResult, str], tuple[Floats, Floats]]
_Score = Callable[[RetrievalResult], tuple[str, float] | None]
_Frame = Callable[[Sequence[RetrievalResult], Sequence[Line]], Chart]

_NEARLY_ALL = 0.9  # of the balls at a radius. Where more are empty, precision says little about the codes
_MANY, _NO_RECALL = 0.1, 0.01  # empty balls count as 0, so such points would hang straight down the precision axis
_LAST_CMC_RANK = 50
_MOST_LABELLED_RANKS = 200
_SCORE_NAMES = {
    "cosine": "Cosine similarity",
    "dot": "Dot product",
    "l2": "Euclidean distance",
    "distances": "Distance",
}
_RECALL, _PRECISION = Axis("Recall", 0), Axis("Precision", 0, 1)
_PAIRS = Axis("Share of pairs\n← irrelevant | relevant →  ", mirrored=True)


def sources(results: Sequence[RetrievalResult], request: plots_pb2.PlotRequest) -> list[Source]:
    if request.sequence:
        raise InvalidInput("a sequence can be plotted only from tracking results, not from retrieval")
    directions: dict[bool, dict[str, RetrievalResult]] = {}
    for name, result in zip(line_names([result.name for result in results], "method"), results, strict=True):
        directions.setdefault(result.definition.direction == "reverse", {})[name] = result
        if result.HasField("reverse"):
            directions.setdefault(True, {})[name] = result.reverse
    return [
        _source(methods, ("reverse" if is_reverse else "forward") if True in directions else "", request)
        for is_reverse, methods in sorted(directions.items())
    ]


def _source(methods: Mapping[str, RetrievalResult], direction: str, request: plots_pb2.PlotRequest) -> Source:
    builders: dict[plots_pb2.PlotKind, Builder] = {
        kind: partial(_charts, methods, direction, *plot, needs_all=bool(request.kinds))
        for kind, plot in _PLOTS.items()
    }
    # Papers on hashing draw no CMC curve.
    has_codes = all(result.definition.similarity in ("", "hamming") for result in methods.values())
    defaults = [kind for kind in _PLOTS if not (has_codes and kind == plots_pb2.PLOT_KIND_CMC)]
    summaries = {name: result.summaries[0] for name, result in methods.items() if result.summaries}
    return Source(list(methods), builders, defaults, "reverse_" if direction == "reverse" else "", summaries=summaries)


def _charts(
    methods: Mapping[str, RetrievalResult],
    direction: str,
    points: _Points,
    score_of: _Score,
    frame: _Frame,
    *,
    needs_all: bool,
) -> list[Chart]:
    """A line for each method that has the data. A chart that was asked for by name needs it of all."""
    curves, lacking = {}, []
    for name, result in methods.items():
        try:
            curves[name] = points(result, name)
        except MissingData as reason:
            lacking.append(reason)
    if lacking and (needs_all or not curves):
        raise lacking[0]
    scores = {name: score for name in curves if (score := score_of(methods[name]))}
    labels = {label for label, _ in scores.values()}
    lines = []
    for name, (x, y) in curves.items():
        label, value = scores.get(name, ("", None))
        text = "" if value is None else score_text(value, f"{label} of {name!r}")
        lines.append(Line(name, x, y, f"{label} {text}".strip() if len(labels) > 1 else text, merit=value))
    chart = frame([methods[name] for name in curves], lines)
    if len(labels) == 1:
        chart = replace(chart, legend_title="Method", legend_figure=min(labels))
    return [replace(chart, title=f"{chart.title}, {direction}" if direction else chart.title)]


def _ranking_figure(result: RetrievalResult) -> tuple[str, float] | None:
    for summary in result.summaries[:1]:
        for figure in summary.figures:
            if figure.name == summary.ranked_by != "map":
                return printable(figure.label), figure.value
    if not result.HasField("map"):
        return None
    cutoff = "all" if result.definition.whole_ranking else result.definition.top_k
    return f"mAP@{cutoff}" if cutoff else "mAP", result.map


def _first_hit_rate(result: RetrievalResult) -> tuple[str, float] | None:
    ranks, rates = _hit_rates(result, result.name)
    return f"hit rate at {ranks[0]:.0f}", float(rates[0])


def _pr_by_rank(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    return curve(result.pr_by_rank.recall, result.pr_by_rank.precision, f"pr_by_rank of {name!r}", SHARE)


def _pr_by_radius(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    balls, what = result.pr_by_radius, f"pr_by_radius of {name!r}"
    recall, precision = curve(balls.recall, balls.precision, what, SHARE)
    if balls.empty_share:
        check_lengths(balls.empty_share, balls.recall, what)
        empty = checked(balls.empty_share, what, SHARE)
        shown = (empty <= _MANY) | ((empty <= _NEARLY_ALL) & (recall >= _NO_RECALL))
    else:
        shown = (recall > 0) | (precision > 0)
    return (recall[shown], precision[shown]) if shown.any() else (recall, precision)


def _precision_at_k(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    return curve(result.pr_by_rank.k, result.pr_by_rank.precision, f"pr_by_rank of {name!r}", RANK)


def _hit_rates(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    by_rank = result.pr_by_rank
    return curve(by_rank.k if by_rank.hit_rate else (), by_rank.hit_rate, f"the hit rate by rank of {name!r}", RANK)


def _distances(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    shares = result.distances
    return _mirrored(
        shares.relevant, shares.irrelevant, f"distances of {name!r}", lambda half: (np.arange(float(len(half))), half)
    )


def _scores(result: RetrievalResult, name: str) -> tuple[Floats, Floats]:
    """Densities, so that methods whose bins differ in width can be compared."""
    shares, what = result.score_shares, f"score_shares of {name!r}"

    def density(half: Floats) -> tuple[Floats, Floats]:
        edges = checked(shares.edges, what, ANY)
        if len(edges) != len(half) + 1 or not (np.diff(edges) >= 0).all():
            raise InvalidInput(f"{what} needs rising edges, one more than it has shares")
        widths = np.diff(edges)
        heights = half / np.where(widths > 1 / ANY[1], widths, 1)
        return np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1)

    return _mirrored(shares.relevant, shares.irrelevant, what, density)


def _mirrored(
    relevant: Sequence[float],
    irrelevant: Sequence[float],
    what: str,
    outline: Callable[[Floats], tuple[Floats, Floats]],
) -> tuple[Floats, Floats]:
    """Relevant pairs above the axis and irrelevant ones below, so that a method needs only one pen."""
    xs, ys = [], []
    for sign, shares in ((1, relevant), (-1, irrelevant)):
        if shares:
            x, y = outline(checked(shares, what, SHARE))
            xs.append(np.append(x, x[-1]))
            ys.append(np.append(sign * y, np.nan))
    if not xs:
        raise MissingData(f"there are no {what}")
    return np.concatenate(xs, dtype=np.float64), np.concatenate(ys)


def _plain(blank: Chart) -> _Frame:
    return lambda _, lines: replace(blank, lines=lines)


def _asked_ranks(label: str, results: Sequence[RetrievalResult], lines: Sequence[Line]) -> Axis | None:
    """An axis that labels the ranks, if the calls listed them. It is linear unless they spread as powers do."""
    if not all(result.definition.ranks_asked for result in results):
        return None
    ranks = np.unique(np.concatenate([line.x for line in lines]))
    is_log = len(ranks) > 2 and np.diff(np.log(ranks)).min() / np.ptp(np.log(ranks)) > np.diff(ranks).min() / np.ptp(
        ranks
    )
    ticks = {rank: f"{rank:.0f}" for rank in ranks.tolist()} if len(ranks) <= _MOST_LABELLED_RANKS else {}
    return Axis(label, log=bool(is_log), whole=True, ticks=ticks)


def _precision_frame(results: Sequence[RetrievalResult], lines: Sequence[Line]) -> Chart:
    label = "Items retrieved, k"
    asked = _asked_ranks(label, results, lines)
    return Chart(
        "precision_at_k", asked or Axis(label, log=True), _PRECISION, lines, "Precision at k", markers=bool(asked)
    )


def _cmc_frame(results: Sequence[RetrievalResult], lines: Sequence[Line]) -> Chart:
    asked = _asked_ranks("Rank", results, lines)
    last = max(2, min(_LAST_CMC_RANK, max(line.x.max() for line in lines)))
    x = asked or Axis("Rank", 1, last, whole=True)
    return Chart("cmc", x, Axis("Hit rate", high=1), lines, "Cumulative matching characteristic", markers=bool(asked))


def _scores_frame(results: Sequence[RetrievalResult], lines: Sequence[Line]) -> Chart:
    label = " / ".join(dict.fromkeys(_SCORE_NAMES.get(result.definition.similarity, "Score") for result in results))
    y = replace(_PAIRS, label=_PAIRS.label.replace("Share", "Density"))
    return Chart("scores", Axis(label), y, lines, "Scores of query-item pairs")


_PLOTS: dict[plots_pb2.PlotKind, tuple[_Points, _Score, _Frame]] = {
    plots_pb2.PLOT_KIND_PR_BY_RANK: (
        _pr_by_rank,
        _ranking_figure,
        _plain(Chart("pr_by_rank", _RECALL, _PRECISION, (), "Precision and recall by rank")),
    ),
    plots_pb2.PLOT_KIND_PR_BY_RADIUS: (
        _pr_by_radius,
        _ranking_figure,
        _plain(Chart("pr_by_radius", _RECALL, _PRECISION, (), "Precision and recall by Hamming radius", markers=True)),
    ),
    plots_pb2.PLOT_KIND_PRECISION_AT_K: (_precision_at_k, _ranking_figure, _precision_frame),
    plots_pb2.PLOT_KIND_DISTANCES: (
        _distances,
        _ranking_figure,
        _plain(
            Chart("distances", Axis("Hamming distance", 0, whole=True), _PAIRS, (), "Distances of query-item pairs")
        ),
    ),
    plots_pb2.PLOT_KIND_CMC: (_hit_rates, _first_hit_rate, _cmc_frame),
    plots_pb2.PLOT_KIND_SCORES: (_scores, _ranking_figure, _scores_frame),
}
