"""The keyword options of a retrieval."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from scorewire import values
from scorewire.codec.enums import number_of
from scorewire.errors import InputError
from scorewire.options import SharedOptions, fill_shared
from scorewire.transport.base import Progress
from scorewire.v1 import retrieval_pb2 as pb

_LARGEST_RANK = 2**31 - 1
_CHOICES = {
    "ties": pb.Ties,
    "ap_divisor": pb.ApDivisor,
    "skip": pb.Skip,
    "radius_average": pb.RadiusAverage,
    "gain": pb.Gain,
    "negative_labels": pb.NegativeLabels,
}


class StoredArrays(TypedDict, total=False):
    """The arrays that a data set can hold, and what their values mean."""

    gallery_codes: Any
    query_labels: Any
    gallery_labels: Any
    negative_labels: Literal["unlabelled", "class"] | None
    threshold: float | None
    packed: Literal["msb", "lsb"] | None
    bits: int | None


class RetrievalOptions(SharedOptions, StoredArrays, total=False):
    """The arrays and options of `Client.retrieval`."""

    query_codes: Any
    query_ids: Any
    gallery_ids: Any
    name: str
    top_k: int | Sequence[int] | None
    ranks: Sequence[int] | Literal["all"] | None
    curves: bool
    ties: Literal["index", "expected", "best", "worst"] | None
    ap_divisor: Literal["found", "capped", "total"] | None
    skip: Literal["none", "no_relevant", "no_hit"] | None
    radius_average: Literal["per_query", "pooled"] | None
    graded: bool
    gain: Literal["exponential", "linear"] | None
    leave_one_out: bool
    per_query: bool
    progress: Progress | None


def fill(message: pb.RetrievalOptions, options: RetrievalOptions) -> None:
    fill_shared(message, options)
    if options.get("gain") is not None and not options.get("graded"):
        raise InputError("`gain` belongs to NDCG: ask for that with `graded=True`")
    message.name, message.no_curves = values.text("name", options.get("name", "")), not options.get("curves", True)
    for k in values.listed(options.get("top_k")):
        whole = -1 if k is None or (isinstance(k, str) and k == "all") else values.whole("top_k", k, -1, 2**63)
        message.top_k.append(min(whole, _LARGEST_RANK))
    ranks = options.get("ranks")
    if isinstance(ranks, str) and ranks == "all":
        message.all_ranks = True
    elif ranks is not None:
        message.ranks.extend(values.whole("a rank", k, 1) for k in values.listed(ranks))
    for option, enum in _CHOICES.items():
        if (choice := options.get(option)) is not None:
            setattr(message, option, number_of(enum, str(choice), option))
    for flag in ("graded", "per_query", "leave_one_out"):
        setattr(message, flag, bool(options.get(flag)))
