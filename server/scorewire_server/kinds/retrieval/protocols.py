"""What each toolkit does, as one row of defaults for the rules."""

from typing import Any, NamedTuple

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.retrieval.settings import WHOLE

FigureAt = tuple[str, int | None]
"""A field of a cut-off with its k, or a field of the result with None."""


class Protocol(NamedTuple):
    rules: dict[str, Any]
    """By the names of the options."""
    headline: tuple[FigureAt, ...] = (("map", None),)
    ranked_by: FigureAt = ("map", None)
    relevant_lists: tuple[str, ...] = ()
    """Those of revisitop's lists that are relevant. The others are removed."""
    is_own_gallery: bool = False
    """Without a gallery, it leaves one out."""


def _at(field: str, *cutoffs: int) -> tuple[FigureAt, ...]:
    return tuple((field, k) for k in cutoffs)


def _whole(*fields: str) -> tuple[FigureAt, ...]:
    return tuple((field, None) for field in fields)


def _rules(similarity: str, skip: str, cutoffs: tuple[int, ...], **others: Any) -> dict[str, Any]:
    return {"similarity": similarity, "skip": skip, "top_k": [WHOLE, *cutoffs], "ap_divisor": "total", **others}


def _re_id(similarity: str, skip: str, ap_rule: str, *headline: str) -> Protocol:
    rules = _rules(similarity, skip, (1, 5, 10, 20), ap_rule=ap_rule, remove=["junk_id", "same_camera"])
    return Protocol(rules, (*_whole("map", *headline), *_at("hit_rate", 1, 5, 10)))


def _revisitop(*relevant_lists: str) -> Protocol:
    rules = _rules("dot", "no_relevant", (1, 5, 10), ap_rule="trapezoid", precision_rule="clipped")
    return Protocol(rules, (*_whole("map"), *_at("precision_at_k", 1, 5, 10)), relevant_lists=relevant_lists)


NONE = Protocol({})
ALL = {
    "torchreid": _re_id("l2", "no_relevant", "steps"),
    "fast-reid": _re_id("cosine", "no_relevant", "steps", "minp"),
    "market-matlab": _re_id("dot", "none", "trapezoid"),
    "metric-learning": Protocol(
        _rules("l2", "no_relevant", (1, 2, 4, 8)),
        (*_whole("map", "map_at_r", "r_precision"), *_at("hit_rate", 1, 2, 4, 8)),
        is_own_gallery=True,
    ),
    "revisitop-easy": _revisitop("easy"),
    "revisitop-medium": _revisitop("easy", "hard"),
    "revisitop-hard": _revisitop("hard"),
    "image-text": Protocol(
        _rules("cosine", "none", (1, 5, 10)),
        (*_at("hit_rate", 1, 5, 10), *_whole("rsum", "median_rank", "mean_rank", "map")),
        ranked_by=("hit_rate", 1),
    ),
    "trec": Protocol(
        _rules("cosine", "none", (1, 10, 100), ties="id_descending"),
        (*_whole("map", "mrr"), ("ndcg", 10), ("precision_at_k", 10), ("recall_at_k", 100)),
    ),
    "beir": Protocol(
        _rules("cosine", "none", (1, 10, 100), ties="id_descending", remove=["equal_id"]),
        (("ndcg", 10), ("recall_at_k", 100), ("mrr", 10), *_whole("map")),
        ranked_by=("ndcg", 10),
    ),
}


def canonical(name: str) -> str:
    """A protocol's name in any case, with `-` or `_`. Empty stays empty."""
    spelt = name[:50].lower().replace("_", "-")
    if spelt and spelt not in ALL:
        raise InvalidInput(f"there is no retrieval protocol {name[:50]!r}; choose one of {', '.join(ALL)}")
    return spelt
