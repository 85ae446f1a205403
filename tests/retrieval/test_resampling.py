"""Intervals and paired comparisons, against SciPy's."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from scorewire import InputError, Truth, synthetic


def scored(client, flipped, queries=200, **options):
    return client.retrieval(**synthetic.retrieval(queries, 500, 16, flipped=flipped), per_query=True, **options)


def scipy_interval(values, confidence=0.95):
    found = stats.bootstrap(
        [values], np.mean, method="percentile", confidence_level=confidence, n_resamples=20_000, random_state=1
    )
    return approx(tuple(found.confidence_interval), abs=0.15 * found.standard_error)


def test_interval(client):
    result = scored(client, 0.2, resamples=20_000, confidence=0.9)
    assert (result.map_interval.low, result.map_interval.high) == scipy_interval(result.per_query.ap, 0.9)
    assert scored(client, 0.2).map_interval is None
    assert scored(client, 0.2, bootstrap=True, seed=1) == scored(client, 0.2, bootstrap=True, seed=1)
    assert (
        scored(client, 0.2, bootstrap=True, seed=1).map_interval.low
        != scored(client, 0.2, bootstrap=True).map_interval.low
    )


@pytest.mark.filterwarnings("ignore:mAP is at chance")
def test_interval_covers_only_the_queries_that_count(client):
    result = scored(client, 0.4, top_k=7, skip="no_hit", resamples=20_000)
    assert 0 < result.per_query.counted.sum() < 200
    assert (result.map_interval.low, result.map_interval.high) == scipy_interval(
        result.per_query.ap[result.per_query.counted]
    )


def test_comparison(client):
    first, second = scored(client, 0.2, queries=12), scored(client, 0.23, queries=12)
    pair, same, _ = client.compare({"a": first, "b": second, "a again": first}, resamples=50_000).differences
    differences = first.per_query.ap - second.per_query.ap
    exact = stats.permutation_test([differences], np.mean, permutation_type="samples", n_resamples=np.inf).pvalue
    assert (pair.first, pair.second, pair.difference) == ("a", "b", approx(first.map - second.map))
    assert 0.01 < exact < 0.9 and pair.p_value == approx(exact, abs=0.01)
    assert (pair.interval.low, pair.interval.high) == scipy_interval(differences)
    assert (same.difference, same.p_value, same.interval.low, same.interval.high) == (0, 1, 0, 0)


def test_what_cannot_be_compared(client):
    first = scored(client, 0.2)
    for other, message in (
        ([], "at least two"),
        ([scored(client, 0.2, top_k=5)], "different definitions"),
        ([scored(client, 0.2, queries=199)], "same labels"),
        ([client.retrieval(**synthetic.retrieval(200, 500, 16, seed=1), per_query=True)], "same labels"),
        ([client.retrieval(**synthetic.retrieval(200, 500, 16))], "per_query"),
        ([0.5], "not float"),
    ):
        with pytest.raises(InputError, match=message):
            client.compare([first, *other])


@pytest.mark.parametrize("protocol", ["otb", "got10k"])
def test_trackers_are_resampled_by_sequence(client, protocol):
    boxes = synthetic.truth(40, 50)
    trackers = {"a": synthetic.tracker(boxes, 0.1), "b": synthetic.tracker(boxes, 0.2)}
    truth = {name: Truth(each, image_size=(900, 900)) for name, each in boxes.items()}
    result = client.tracking(trackers=trackers, truth=truth, protocol=protocol, compare=True, resamples=20_000)
    a, b = (getattr(tracker, result.definition.success_figure) for tracker in result.trackers)
    (pair,) = result.comparison.differences
    assert (pair.difference, result.comparison.samples) == (approx(a - b), 40)
    assert pair.interval.low < a - b < pair.interval.high and pair.p_value < 0.001
    assert client.compare(result, resamples=20_000) == result.comparison
    if protocol == "otb":
        interval = result.trackers["a"].interval
        assert (interval.low, interval.high) == scipy_interval(
            [each.success_auc for each in result.trackers["a"].sequences]
        )
