"""The keyword options of a retrieval."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from scorewire import values
from scorewire.codec.enums import number_of
from scorewire.errors import InputError
from scorewire.options import SharedOptions, fill_shared
from scorewire.transport.base import Progress
from scorewire.v1 import retrieval_pb2 as pb

Protocol = Literal[
    "torchreid",
    "fast-reid",
    "market-matlab",
    "metric-learning",
    "revisitop-easy",
    "revisitop-medium",
    "revisitop-hard",
    "image-text",
    "trec",
    "beir",
]
Removal = Literal["same_camera", "junk_id", "equal_id", "none"]

_LARGEST_RANK = 2**31 - 1
_CHOICES = {
    "ties": pb.Ties,
    "ap_divisor": pb.ApDivisor,
    "ap_rule": pb.ApRule,
    "precision_rule": pb.PrecisionRule,
    "average": pb.Average,
    "similarity": pb.Similarity,
    "skip": pb.Skip,
    "radius_average": pb.RadiusAverage,
    "gain": pb.Gain,
    "negative_labels": pb.NegativeLabels,
}


class CodeForms(TypedDict, total=False):
    """What the values of codes mean."""

    threshold: float | None
    """A bit is set where the value is above this; 0 by default. Sigmoid outputs need 0.5."""
    packed: Literal["msb", "lsb"] | None
    """The codes are packed bytes or words: "msb" as numpy.packbits writes them, "lsb" as faiss does."""
    bits: int | None
    """The length of packed codes that do not fill their last byte."""


class Rules(TypedDict, total=False):
    """How a ranking is made and scored. A call's rules override a data set's, and those override the protocol's."""

    protocol: Protocol | str | None
    """A toolkit's rules, cut-offs and headline figures, such as "fast-reid". docs/embeddings.md lists them."""
    similarity: Literal["cosine", "dot", "l2"] | None
    """How embeddings are compared; cosine by default."""
    top_k: int | Literal["all"] | Sequence[int | Literal["all"]] | None
    """The cut-offs, of which the first gives `map`. -1 or "all", the default, is the whole ranking."""
    ties: Literal["index", "expected", "best", "worst", "id_descending"] | None
    """The order of items with equal scores: gallery order by default, the mean or an extreme over all orders, or as
    trec_eval orders them."""
    ap_divisor: Literal["found", "capped", "total"] | None
    """AP@k is divided by the hits found (the default), by min(k, R), or by R, the number of relevant items."""
    ap_rule: Literal["steps", "trapezoid"] | None
    """AP sums the precision at each hit (the default), or its mean with the precision one rank before."""
    precision_rule: Literal["plain", "clipped"] | None
    """With "clipped", P@k stops at the last relevant item, as revisitop's does."""
    skip: Literal["none", "no_relevant", "no_hit"] | None
    """The queries to leave out: none by default, those with no relevant item, or also those with no hit by k."""
    average: Literal["query", "class"] | None
    """Every query has equal weight (the default), or every class of queries."""
    radius_average: Literal["per_query", "pooled", "non_empty"] | None
    """PR by Hamming radius is a mean over all queries (the default), a ratio of summed counts, or a mean over
    the queries whose ball is not empty."""
    remove: Removal | Sequence[Removal] | None
    """What to take out of each ranking, in place of the protocol's rules: items of the query's class and camera, items
    of class -1, or the item with the query's id."""
    min_grade: int | None
    """The lowest grade in `qrels` that is relevant; 1 by default."""
    graded: bool
    """Also give NDCG, ACG and WAP, from the number of shared labels. With `qrels` NDCG is always given."""
    gain: Literal["exponential", "linear"] | None
    """NDCG's gain for the grade g is 2^g - 1 (the default with labels) or g (the default with `qrels`)."""
    leave_one_out: bool
    """The queries are the gallery, and item i is removed from query i's ranking. The gallery may be omitted."""
    both_directions: bool
    """Also score the gallery as queries against the queries, into `result.reverse`."""
    negative_labels: Literal["unlabelled", "class"] | None
    """A negative class id means that the item has no label, or is a class like any other. By default it is refused."""


class StoredArrays(CodeForms, Rules, total=False):
    """The arrays that a data set can hold, and its rules."""

    gallery_codes: Any
    """Items x bits: -1/+1, 0/1, booleans or a network's signed outputs."""
    gallery_embeddings: Any
    """Items x dims, in float16, bfloat16, float32 or float64."""
    query_labels: Any
    """One class a query (numbers or names), multi-hot rows, or a set of classes for each query."""
    gallery_labels: Any
    """The same for the gallery. An item is relevant to a query if they share a label."""
    qrels: Any
    """In place of labels: {query: {item: grade}} by ids, names or row numbers, or revisitop's gnd."""
    junk: Any
    """For each query, a list of gallery rows to remove from its ranking."""
    query_cameras: Any
    """One camera a query, for a re-ID protocol."""
    gallery_cameras: Any
    """One camera an item."""
    query_ids: Any
    """One number or text a query. Rows are put in id order and repeats dropped, which undoes a DistributedSampler."""
    gallery_ids: Any
    """The same for the gallery."""
    query_names: Any
    """One name a query, such as its file. Names match rows to a data set's, and appear in `result.top`."""
    gallery_names: Any
    """The same for the gallery."""


class RetrievalOptions(SharedOptions, StoredArrays, total=False):
    """The arrays and options of `Client.retrieval`."""

    query_codes: Any
    """Queries x bits, ranked against `gallery_codes` by Hamming distance."""
    query_embeddings: Any
    """Queries x dims, ranked against `gallery_embeddings` by `similarity`."""
    scores: Any
    """Queries x gallery, the highest first: an array, a tensor, a memory map or an iterator of blocks of rows. With
    `qrels` it may be a run, {query: {item: score}}, which lists only each query's first items."""
    distances: Any
    """Queries x gallery, the lowest first."""
    reverse_query_codes: Any
    """For cross-modal hashing: the queries in the other modality, scored under the same labels into `reverse`."""
    reverse_gallery_codes: Any
    """The gallery that `reverse_query_codes` search."""
    reverse_query_embeddings: Any
    """As `reverse_query_codes`, for embeddings."""
    reverse_gallery_embeddings: Any
    """The gallery that `reverse_query_embeddings` search."""
    name: str
    """The method's name in tables and legends."""
    ranks: Sequence[int] | Literal["all"] | None
    """The ranks of `pr_by_rank`. By default all of a gallery up to 1,000 items, and about 200 of a larger one."""
    curves: bool
    """False leaves out the curves and distributions, which is faster."""
    per_query: bool
    """Also give each query's values, which `compare` needs."""
    by_class: bool
    """Also give the figures of each class of queries, in `result.classes`."""
    show_top: int | None
    """Also list this many of each query's first items, in `result.top`."""
    progress: Progress | None
    """A function that is called now and then with the queries done and their total."""


def fill_rules(message: pb.RetrievalOptions, options: Rules) -> None:
    message.protocol = values.text("protocol", options.get("protocol") or "")
    for k in values.listed(options.get("top_k")):
        whole = -1 if k is None or (isinstance(k, str) and k == "all") else values.whole("top_k", k, -1, 2**63)
        message.top_k.append(min(whole, _LARGEST_RANK))
    for option, enum in _CHOICES.items():
        if (choice := options.get(option)) is not None:
            setattr(message, option, number_of(enum, str(choice), option))
    if (removed := options.get("remove")) is not None:
        message.remove.extend(number_of(pb.Removal, rule, "remove") for rule in values.listed(removed) or ["none"])
    if (grade := options.get("min_grade")) is not None:
        message.min_grade = values.whole("min_grade", grade, -_LARGEST_RANK, _LARGEST_RANK)
    for flag in ("graded", "leave_one_out", "both_directions"):
        setattr(message, flag, bool(options.get(flag)))


def fill(message: pb.RetrievalOptions, options: RetrievalOptions) -> None:
    fill_shared(message, options)
    fill_rules(message, options)
    if message.gain and not (message.graded or message.dataset or options.get("qrels") is not None):
        raise InputError("`gain` belongs to NDCG: ask for that with `graded=True`")
    message.name, message.no_curves = values.text("name", options.get("name", "")), not options.get("curves", True)
    ranks = options.get("ranks")
    if isinstance(ranks, str) and ranks == "all":
        message.all_ranks = True
    elif ranks is not None:
        message.ranks.extend(values.whole("a rank", k, 1) for k in values.listed(ranks))
    message.per_query, message.by_class = bool(options.get("per_query")), bool(options.get("by_class"))
    message.show_top = values.whole("show_top", options.get("show_top") or 0)
