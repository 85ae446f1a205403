"""Input that can be scored, but looks like a mistake."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.v1.mot_pb2 import MotScores
from scorewire_server.metrics.mot.layout import SCORED
from scorewire_server.metrics.mot.protocols import Protocol
from scorewire_server.metrics.mot.sequence import Boxes

_FEWEST_FRAMES = 10
_FEWEST_BOXES = 20
_PART_OF_SPAN = 0.6  # half a sequence, with a margin
_MANY_OUTSIDE = 0.1
_HARDLY_ANY = 0.05


def mismatch(truth: Boxes, results: Boxes, reached: int) -> str:
    """Words for results that belong to another part of the sequence than the truth does, if they do."""
    labelled, found = truth.columns["frames"], results.columns["frames"]
    scored = labelled[truth.roles == SCORED]
    if not len(scored) or not len(found):
        return ""
    if _lies_outside(scored, int(found[0]), reached):
        return (
            f"the results cover frames {found[0]} to {reached}, but the truth covers {scored[0]} to {scored[-1]}; "
            "results for half a sequence need the truth of that half"
        )
    if _lies_outside(found, int(labelled[0]), int(labelled[-1])):
        return (
            f"the results cover frames {found[0]} to {found[-1]}, but the truth only {labelled[0]} to {labelled[-1]}; "
            "the truth of half a sequence needs results for that half"
        )
    return ""


def _lies_outside(frames: NDArray[Any], first: int, last: int) -> bool:
    """Whether many of these rows lie outside a range of frames that covers only a part of theirs."""
    low, high = int(frames[0]), int(frames[-1])
    shared = min(high, last) - max(low, first) + 1
    if high - low + 1 < _FEWEST_FRAMES or shared > _PART_OF_SPAN * (high - low + 1):
        return False
    return bool(np.mean((frames < first) | (frames > last)) > _MANY_OUTSIDE)


def of_tracker(scores: MotScores, protocol: Protocol) -> Iterator[str]:
    if scores.truth_boxes and not scores.predicted_boxes:
        yield f"{scores.name} has no box left to score under {protocol.name}"
    fewer = min(scores.truth_boxes, scores.predicted_boxes)
    if fewer >= _FEWEST_BOXES and scores.true_positives < _HARDLY_ANY * fewer:
        yield (
            f"only {scores.true_positives:,} of the {scores.predicted_boxes:,} boxes of {scores.name} match the truth: "
            "check that they are in the truth's pixels, and use `box_format='xyxy'` if they are corners"
        )


def of_truth(names: Collection[str], scores: MotScores, protocol: Protocol) -> Iterator[str]:
    if not scores.truth_boxes:
        yield f"the truth has no box to score under {protocol.name}"
    if protocol.name == "mot17" and any(name.upper().startswith("MOT20") for name in names):
        yield "the sequences are named as MOT20's, whose published figures use `protocol='mot20'`"
