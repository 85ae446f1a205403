"""Paired comparisons of results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scorewire.codec.sealed import is_sealed
from scorewire.v1 import common_pb2, evaluation_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.resampling import Resampling
from scorewire_server.service import checks, kinds, resampling, summaries, upgrading
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources


def compare(resources: Resources, request: evaluation_pb2.CompareRequest, call: Call) -> evaluation_pb2.CompareResponse:
    carried = kinds.carried(request)
    if len(carried) > 1:
        raise InvalidInput(f"{carried[0].name} results cannot be compared with {carried[1].name} results")
    results = getattr(request, carried[0].name) if carried else []
    _check_count(len(results), fewest=1)
    for result in results:
        upgrading.complete(carried[0], result)
    settings = resampling.settings_of(request.bootstrap, call)
    return evaluation_pb2.CompareResponse(comparison=in_pairs(carried[0], results, settings, call))


def in_pairs(kind: kinds.Kind, results: Sequence[Any], settings: Resampling, call: Call) -> common_pb2.Comparison:
    """Every pair of the methods or trackers in results that have their summaries."""
    _check_count(sum(len(result.summaries) for result in results), fewest=1)
    if any(map(is_sealed, results)):
        raise InvalidInput("a result on a sealed data set has no values by query or sequence, so it cannot be compared")
    methods = [samples for result in results for samples in kind.summary.samples(result)]
    _check_count(len(methods), fewest=2)
    names = [checks.name("a name", each.name) or f"method {number}" for number, each in enumerate(methods, 1)]
    first = methods[0]
    for name, each in zip(names, methods, strict=True):
        if each.stored_digest and each.stored_digest == first.stored_digest:
            each.summary.identity.truth = first.summary.identity.truth
        summaries.check_comparable((names[0], name), first.summary.identity, each.summary.identity)
        if each.terms.shape != first.terms.shape or not each.terms.any() or not (np.abs(each.terms) < 1e15).all():
            raise InvalidInput(f"{name} has no complete set of scores to compare")
    call.reserve(32 * len(names) * len(first.terms) * (settings.resamples + first.terms.shape[1]))
    terms = np.stack([each.terms for each in methods], axis=1)
    comparison = common_pb2.Comparison(
        figure=first.summary.ranked_by, samples=int(np.count_nonzero(terms.any(axis=(0, 1)))), unit=kind.summary.UNIT
    )
    for pair in settings.pairs(terms, first.statistic):
        comparison.differences.add(
            first=names[pair.first],
            second=names[pair.second],
            first_score=pair.first_figure,
            second_score=pair.second_figure,
            difference=pair.first_figure - pair.second_figure,
            interval=resampling.interval(pair.interval, settings),
            p_value=pair.p_value,
        )
    return comparison


def _check_count(count: int, fewest: int) -> None:
    limits.check("methods or trackers to compare", count, limits.MAX_COMPARED)
    if count < fewest:
        raise InvalidInput(f"a comparison needs at least two methods or trackers, not {count}")
