"""Results from before they knew what they scored: those in a folder of format 1, or from a client of that time."""

from typing import TYPE_CHECKING, Any

from scorewire_server.service import kinds, summaries
from scorewire_server.store.records import Recorded, Step

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored


def complete(kind: kinds.Kind, result: Any, dataset: Stored | None = None) -> None:
    """Give a result its summaries and identity, unless it has them."""
    if not result.summaries:
        kind.summary.upgrade(result, dataset)
        summaries.label(result, {})


def summarised(step: Step, data: bytes, dataset: Stored | None) -> Recorded:
    kind = kinds.find(step.kind)
    result = kind.new_result()
    result.MergeFromString(data)
    kind.summary.upgrade(result, dataset)
    for summary in result.summaries:
        summary.identity.truth = summary.identity.truth or step.dataset_digest  # of a data set that was removed
    summaries.label(result, {})
    return summaries.for_the_store(result)
