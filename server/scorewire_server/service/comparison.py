"""Intervals and paired comparisons, on results."""

from collections.abc import Sequence

import numpy as np

from scorewire.v1 import common_pb2, evaluation_pb2, retrieval_pb2, tracking_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.resampling import Floats, Resampling
from scorewire_server.service import checks
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources

_DEFAULT_RESAMPLES = 2000  # the ends of a 95% interval then rest on 50 resamples each
_DEFAULT_CONFIDENCE = 0.95
_RANKING_FIGURES = ("success_auc", "mean_overlap")


def resampling(message: common_pb2.Bootstrap, call: Call) -> Resampling:
    limits.check("resamples", message.resamples, limits.MAX_RESAMPLES)
    if not 0 <= message.confidence < 1:
        raise InvalidInput(f"confidence must lie between 0 and 1, such as 0.95, not {message.confidence}")
    confidence = message.confidence or _DEFAULT_CONFIDENCE
    return Resampling(message.resamples or _DEFAULT_RESAMPLES, message.seed, confidence, call.check)


def interval(ends: tuple[float, float], settings: Resampling) -> common_pb2.Interval:
    bootstrap = common_pb2.Bootstrap(resamples=settings.resamples, seed=settings.seed, confidence=settings.confidence)
    return common_pb2.Interval(low=ends[0], high=ends[1], bootstrap=bootstrap)


def map_definition(result: retrieval_pb2.RetrievalResult) -> str:
    """The part of a definition that decides mAP. Stored runs are grouped by it, so rewording it needs a migration."""
    return result.definition.text.partition(". ")[0].removesuffix(".")


def compare(resources: Resources, request: evaluation_pb2.CompareRequest, call: Call) -> evaluation_pb2.CompareResponse:
    if request.retrieval and request.tracking:
        raise InvalidInput("retrieval results cannot be compared with tracking results")
    settings = resampling(request.bootstrap, call)
    if request.tracking:
        return evaluation_pb2.CompareResponse(comparison=of_trackers(request.tracking, settings, call))
    return evaluation_pb2.CompareResponse(comparison=_of_methods(request.retrieval, settings, call))


def _of_methods(
    results: Sequence[retrieval_pb2.RetrievalResult], settings: Resampling, call: Call
) -> common_pb2.Comparison:
    _check_count(len(results))
    names = [checks.name("a method's name", each.name) or f"method {n}" for n, each in enumerate(results, 1)]
    samples = []
    for name, result in zip(names, results, strict=True):
        values = result.cutoffs[0].per_query if result.cutoffs else retrieval_pb2.QueryScores()
        if not 0 < len(values.ap) == len(values.counted):
            raise InvalidInput(f"{name} has no per-query values to compare: score it with per_query")
        if (result.labels_digest, result.queries) != (results[0].labels_digest, len(values.ap)):
            raise InvalidInput(f"{names[0]} and {name} were not scored on the same queries and gallery labels")
        if map_definition(result) != map_definition(results[0]):
            raise InvalidInput(
                f"{names[0]} and {name} have different definitions: "
                f"{map_definition(results[0])!r} and {map_definition(result)!r}"
            )
        samples.append((np.array(values.ap), np.array(values.counted, np.float64)))
    return _in_pairs("map", names, samples, settings, call)


def of_trackers(
    results: Sequence[tracking_pb2.TrackingResult], settings: Resampling, call: Call
) -> common_pb2.Comparison:
    limits.check("results to compare", len(results), limits.MAX_COMPARED)
    if len({(result.protocol, result.definition.pooled) for result in results}) > 1 or results[0].protocols:
        raise InvalidInput("trackers can be compared under one protocol only")
    _check_count(sum(len(result.trackers) for result in results))
    trackers = [tracker for result in results for tracker in result.trackers]
    names = [checks.name("a tracker's name", tracker.name) for tracker in trackers]
    covered = [coverage(tracker) for tracker in trackers]
    for name, own in zip(names, covered, strict=True):
        if own != covered[0]:
            raise InvalidInput(f"{names[0]} and {name} were not scored on the same sequences, frames and kind of run")
    definition = results[0].definition
    samples = [sequence_samples(tracker, definition) for tracker in trackers]
    return _in_pairs(definition.success_figure, names, samples, settings, call)


def coverage(tracker: tracking_pb2.TrackingScores) -> tuple[str, list[tuple[str, int]]]:
    """The kind of run, and each sequence's frames. Repeating a pass covers nothing more."""
    is_one_pass = tracker.evaluation == "OPE"
    frames = [(each.name, each.frames // (max(each.runs, 1) if is_one_pass else 1)) for each in tracker.sequences]
    return tracker.evaluation, sorted(frames)


def sequence_samples(
    tracker: tracking_pb2.TrackingScores, definition: tracking_pb2.TrackingDefinition
) -> tuple[Floats, Floats]:
    """Each sequence's ranking figure, and its weight in the tracker's."""
    if definition.success_figure not in _RANKING_FIGURES:
        raise InvalidInput(f"a result's success_figure must be {' or '.join(_RANKING_FIGURES)}")
    sequences = sorted(tracker.sequences, key=lambda sequence: sequence.name)
    frames = np.array([sequence.frames for sequence in sequences], np.float64)
    values = np.array([getattr(sequence, definition.success_figure) for sequence in sequences])
    return values, frames if definition.pooled else np.minimum(frames, 1)


def _check_count(count: int) -> None:
    limits.check("methods or trackers to compare", count, limits.MAX_COMPARED)
    if count < 2:
        raise InvalidInput(f"a comparison needs at least two methods or trackers, not {count}")


def _in_pairs(
    figure: str, names: list[str], samples: list[tuple[Floats, Floats]], settings: Resampling, call: Call
) -> common_pb2.Comparison:
    for name, (values, weights) in zip(names, samples, strict=True):
        if len(values) != len(samples[0][0]) or not weights.any() or not (np.abs(values) < 2).all():
            raise InvalidInput(f"{name} has no complete set of scores between 0 and 1 to compare")
    call.reserve(64 * len(names) * (settings.resamples + len(samples[0][0])))
    values, weights = np.array(samples).transpose(1, 0, 2)
    comparison = common_pb2.Comparison(figure=figure, samples=int(np.count_nonzero(weights.any(axis=0))))
    for pair in settings.pairs(values, weights):
        comparison.differences.add(
            first=names[pair.first],
            second=names[pair.second],
            first_score=pair.first_mean,
            second_score=pair.second_mean,
            difference=pair.first_mean - pair.second_mean,
            interval=interval(pair.interval, settings),
            p_value=pair.p_value,
        )
    return comparison
