"""A retrieval result in the form that all kinds share. It is drawn from the result's message alone."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from scorewire.codec import enums
from scorewire.v1 import retrieval_pb2 as pb
from scorewire.v1.common_pb2 import Figure
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval import digest, protocols
from scorewire_server.kinds.retrieval.protocols import FigureAt
from scorewire_server.metrics import resampling
from scorewire_server.metrics.retrieval.truth import Labels, Truth
from scorewire_server.service.kinds import Samples

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored

UNIT = "queries"

_AT_A_CUTOFF = {
    "map": "mAP",
    "map_tie_aware": "tie-aware mAP",
    "precision_at_k": "P",
    "recall_at_k": "recall",
    "hit_rate": "hit rate",
    "mrr": "MRR",
    "ndcg": "NDCG",
    "acg": "ACG",
    "wap": "WAP",
}
_OF_THE_WHOLE = {
    "map_at_r": "MAP@R",
    "r_precision": "R-precision",
    "mrr": "MRR",
    "minp": "mINP",
    "mean_rank": "mean rank",
    "median_rank": "median rank",
    "rsum": "rsum",
}
_NOT_FRACTIONS = ("acg", "wap", "mean_rank", "median_rank")
_PER_QUERY = {"map": "ap", "hit_rate": "hit", "ndcg": "ndcg"}
_RADIUS = 2


def add_both(result: pb.RetrievalResult, tags: Mapping[str, str]) -> None:
    """Each direction's identity holds its truth. The result lists both summaries."""
    _add(result, result.identity.truth)
    if result.HasField("reverse"):
        reverse = result.reverse
        _add(reverse, reverse.identity.truth)
        reverse.identity.CopyFrom(reverse.summaries[0].identity)
        for message in (reverse, reverse.summaries[0]):
            message.tags.update(tags)
        result.summaries.append(reverse.summaries[0])


def upgrade(result: pb.RetrievalResult, dataset: Stored | None) -> None:
    definition, truth = result.definition, result.labels_digest
    definition.similarity = definition.similarity or "hamming"
    definition.whole_ranking = definition.top_k == _length(result)
    if dataset:
        labels = Labels(dataset.array("query_labels"), dataset.array("gallery_labels"))
        truth = digest.of_truth(Truth(len(labels.query), len(labels.gallery), labels))
    _add(result, truth)


def split(result: pb.RetrievalResult) -> dict[str, pb.RetrievalResult]:
    return {result.name: result}


def samples(result: pb.RetrievalResult) -> list[Samples]:
    """Those of the result's own direction. The other's are in `result.reverse`."""
    field, k = _ranked_by(result)
    cutoff = next((each for each in result.cutoffs if k in (None, each.top_k)), pb.CutoffScores())
    values = getattr(cutoff.per_query, _PER_QUERY[field])
    weights = cutoff.per_query.weight or cutoff.per_query.counted
    if not 0 < len(values) == len(weights):
        raise InvalidInput(f"{result.name[:50] or 'a result'} has no per-query values: score it with `per_query=True`")
    terms = resampling.mean_terms(np.array(values), np.array(weights, np.float64))
    return [Samples(result.name, result.summaries[0], terms, resampling.mean, result.labels_digest)]


def _add(result: pb.RetrievalResult, truth: str) -> None:
    definition, ranked_by = result.definition, _ranked_by(result)
    figures = dict(_figures(result))
    toolkit = protocols.ALL.get(definition.protocol, protocols.NONE)
    # A cut-off that the protocol does not have was asked for, so it gets the figures that the others have.
    usual = (*toolkit.rules.get("top_k", ()), _length(result))
    asked = [each.top_k for each in result.cutoffs if each.top_k not in usual]
    added = [(field, k) for k in asked for field, at in toolkit.headline if at]
    headline = [key for key in dict.fromkeys([ranked_by, *toolkit.headline, *added]) if key in figures]
    for key in headline:
        figures[key].headline = True
    rules = _rules(definition)
    if ranked_by[1]:
        rules["ranked_by"] = "{}_{}".format(*ranked_by)
    if definition.similarity == "hamming":
        division, words = {"bits": str(result.bits)}, f"{result.bits} bits"
    else:
        words = "precomputed" if definition.similarity in ("scores", "distances") else definition.similarity
        division = {"similarity": words}
    by_name = {figures[key].name: figures[key] for key in headline}
    result.summaries.add(
        name=result.name,
        identity={"kind": "retrieval", "rules": rules, "truth": truth, "division": division},
        ranked_by=figures[ranked_by].name if ranked_by in figures else "map",
        figures=[
            *by_name.values(),
            *{each.name: each for each in figures.values() if each.name not in by_name}.values(),
        ],
        definition=definition.text.partition(". ")[0].removesuffix("."),
        coverage=f"{result.queries:,} queries x {result.gallery:,} items, {words}",
    )


def _length(result: pb.RetrievalResult) -> int:
    return result.gallery - result.definition.leave_one_out


def _ranked_by(result: pb.RetrievalResult) -> FigureAt:
    """The protocol's figure if the result has it, and otherwise mAP."""
    field, k = protocols.ALL.get(result.definition.protocol, protocols.NONE).ranked_by
    return (field, k) if any(each.top_k == k and each.HasField(field) for each in result.cutoffs) else ("map", None)


def _rules(definition: pb.RetrievalDefinition) -> dict[str, str]:
    """Those that came later are left out at their defaults, so that old and new runs have one identity."""
    rules = {
        "top_k": "all" if definition.whole_ranking else str(definition.top_k),
        "ties": enums.name_of(pb.Ties, definition.ties),
        "ap_divisor": enums.name_of(pb.ApDivisor, definition.ap_divisor),
        "skip": enums.name_of(pb.Skip, definition.skip),
        "direction": definition.direction or "forward",
        "protocol": definition.protocol,
        "leave_one_out": "yes" * definition.leave_one_out,
        "ap_rule": "trapezoid" * (definition.ap_rule == pb.AP_RULE_TRAPEZOID),
        "precision_rule": "clipped" * (definition.precision_rule == pb.PRECISION_RULE_CLIPPED),
        "average": "class" * (definition.average == pb.AVERAGE_CLASS),
        "remove": ",".join(definition.removed),
        "min_grade": str(definition.min_grade) * definition.HasField("min_grade") * (definition.min_grade != 1),
    }
    return {name: value for name, value in rules.items() if value}


def _figures(result: pb.RetrievalResult) -> Iterator[tuple[FigureAt, Figure]]:
    """The first cut-off's figures have plain names. With several cut-offs each also has its own, ending in _K."""
    definition = result.definition
    length, is_linear = _length(result), definition.gain == pb.GAIN_LINEAR
    usual = protocols.ALL.get(definition.protocol, protocols.NONE).rules.get("top_k", ())
    for number, cutoff in enumerate(result.cutoffs):
        is_whole = cutoff.top_k == length and length not in usual if number else definition.whole_ranking
        at = f"@{'all' if is_whole else cutoff.top_k}"
        for field, label, value in _present(cutoff, _AT_A_CUTOFF):
            name, label = (f"{field}_linear", f"linear {label}") if field == "ndcg" and is_linear else (field, label)
            is_plain = number == 0 and field != "mrr"  # plain `mrr` is that of the whole ranking
            if is_plain:
                yield (field, None), _figure(name, label + at, value, field)
            suffix = f"_{cutoff.top_k}" if len(result.cutoffs) > 1 or not is_plain else ""
            if suffix != f"_{length}" or len(result.cutoffs) > 1:
                yield (field, cutoff.top_k), _figure(name + suffix, label + at, value, field)
    for field, label, value in _present(result, _OF_THE_WHOLE):
        yield (field, None), _figure(field, label, value, field)
    if precision := result.pr_by_radius.precision:
        average = enums.name_of(pb.RadiusAverage, definition.radius_average).removeprefix("per_query")
        name = f"precision_at_radius_{_RADIUS}_{average}".rstrip("_")
        label = f"P@H<={_RADIUS} {average.replace('_', '-')}".rstrip()
        yield (name, None), _figure(name, label, precision[min(_RADIUS, len(precision) - 1)], name)


def _present(message: Any, labels: dict[str, str]) -> Iterator[tuple[str, str, float]]:
    return ((field, label, getattr(message, field)) for field, label in labels.items() if message.HasField(field))


def _figure(name: str, label: str, value: float, field: str) -> Figure:
    is_fraction = field not in _NOT_FRACTIONS
    return Figure(name=name, label=label, value=value, is_fraction=is_fraction, lower_is_better=field.endswith("rank"))
