"""A result's rules, as fields and in words."""

from scorewire.codec import enums
from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server.kinds.retrieval import rules as rule_names
from scorewire_server.kinds.retrieval.direction import Direction

_RANKED_BY = {
    "hamming": "Hamming distance",
    "cosine": "cosine similarity",
    "dot": "dot product",
    "l2": "Euclidean distance",
    "scores": "the given scores",
    "distances": "the given distances",
}
_DIVISORS = {"found": "the hits found", "capped": "min(k, relevant items)", "total": "all relevant items"}
_TIES = {
    "index": "ties in gallery order",
    "expected": "the mean over all tie orders",
    "best": "the best tie order",
    "worst": "the worst tie order",
    "id_descending": "ties by falling id",
}
_SKIPS = {
    "none": "queries with no hit score 0",
    "no_relevant": "queries with no relevant item left out",
    "no_hit": "queries with no relevant item left out, and from mAP and WAP those with no hit",
}
_REMOVED = {
    "junk_id": "items of class -1",
    "same_camera": "items of the query's class and camera",
    "equal_id": "the item with the query's id",
    "lists": "each query's junk",
}
_RADIUS_AVERAGES = {
    "per_query": "averaged per query",
    "pooled": "from pooled counts",
    "non_empty": "averaged over the queries whose ball is not empty",
}


def fill(message: pb.RetrievalDefinition, direction: Direction, ranks_asked: bool) -> None:
    rules, settings = direction.rules, direction.settings
    for name in ("ties", "ap_divisor", "ap_rule", "precision_rule", "skip", "average", "radius_average"):
        setattr(message, name, enums.number_of(rule_names.CHOICES[name], getattr(rules, name), name))
    message.gain = enums.number_of(pb.Gain, settings.gain, "gain")
    message.top_k = settings.cutoffs[0]
    # Runs that were given one cut-off share their rules, whatever their depths.
    message.whole_ranking = rules.top_k[0] < 0 if direction.run else message.top_k == direction.truth.length
    message.protocol, message.similarity = rules.protocol, direction.similarity
    message.leave_one_out, message.ranks_asked = rules.leave_one_out, ranks_asked
    message.overrides.extend(
        name for name in rules.overrides() if name != "similarity" or direction.source == "embeddings"
    )
    message.removed.extend([*rules.remove, *["lists"] * (direction.whole_truth.removal.lists is not None)])
    if "qrels" in direction.arrays:
        message.min_grade = rules.min_grade
    if rules.both_directions:
        message.direction = "reverse" if direction.is_reverse else "forward"
    # The first sentence is mAP's alone.
    message.text = " ".join(f"{sentence}." for sentence in [_of_map(message, direction), *_of_others(direction)])


def _of_map(message: pb.RetrievalDefinition, direction: Direction) -> str:
    rules = direction.rules
    overrides = ", ".join(f"{name} {rule_names.spelt(getattr(rules, name))}" for name in message.overrides)
    lists, whole = rules.toolkit.relevant_lists, " (the whole ranking)" * message.whole_ranking
    parts = {
        f"Protocol {rules.protocol}{f', overridden by {overrides}' * bool(overrides)}": rules.protocol,
        f"mAP@{message.top_k}{whole} by {_RANKED_BY[message.similarity]}": True,
        "the reverse direction": direction.is_reverse,
        "AP by trapezoids": rules.ap_rule == "trapezoid",
        f"AP divided by {_DIVISORS[rules.ap_divisor]} ({rules.ap_divisor})": True,
        f"{_TIES[rules.ties]} ({rules.ties})": True,
        _SKIPS[rules.skip]: True,
        "each query removed from its own ranking": rules.leave_one_out,
        f"relevant from grade {rules.min_grade}": message.HasField("min_grade"),
        f"{' and '.join(lists)} items relevant, and the other listed ones removed": lists,
        f"{' and '.join(_REMOVED[rule] for rule in message.removed)} removed": message.removed and not lists,
        "every class of equal weight": rules.average == "class",
    }
    return "; ".join(part for part, applies in parts.items() if applies)


def _of_others(direction: Direction) -> list[str]:
    settings = direction.settings
    grade = "the grade g" if "qrels" in direction.arrays else "g shared labels"
    sentences = {
        f"NDCG gain {'g' if settings.gain == 'linear' else '2^g - 1'} for {grade}": settings.graded,
        "P@k stops at the last relevant item": settings.precision_rule == "clipped",
        f"PR by radius {_RADIUS_AVERAGES[settings.radius_average]}": settings.curves and direction.source == "codes",
    }
    return [sentence for sentence, applies in sentences.items() if applies]
