"""Whether a tracker's first boxes show that they, or the truth's, are in another format than was stated.

A tracker is given the truth's first box, and nearly always returns it. If the two differ, but agree once one of them is
read in another format, the figures would be wrong.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from scorewire_server.metrics.tracking.records import Floats
from scorewire_server.metrics.tracking.run import Run

_TO_EDGES: dict[str, Floats] = {  # a row of four numbers times one of these is left, top, right and bottom
    name: np.kron(np.array(matrix), np.eye(2)).astype(np.float64)
    for name, matrix in {"xywh": [[1, 1], [0, 1]], "xyxy": [[1, 0], [0, 1]], "cxcywh": [[1, 1], [-0.5, 0.5]]}.items()
}
_PIXEL = 1.001  # conventions differ by one
_SAME, _NEAR = 0.05, 0.25  # of a box's shorter side
_ENOUGH_RUNS = 3  # for boxes that are only near the truth to be no accident
_WORKED_BY_HAND = 10  # frames, below which a square moved by half its side is likelier an example than a mistake


def misreading(runs: Sequence[Run]) -> str | None:
    """What the first boxes of a tracker's runs show to be wrong, if anything."""
    if all(run.first_boxes[:4] == run.first_boxes[4:] for run in runs):
        return None
    runs = [run for run in runs if run.received and run.first_boxes]
    with np.errstate(all="ignore"):
        for stated in sorted({run.info.formats for run in runs}):
            if finding := _misreading([run for run in runs if run.info.formats == stated], stated):
                return f"the first boxes {finding}"
    return None


def _misreading(runs: list[Run], stated: tuple[str, str]) -> str | None:
    boxes, truth = np.hsplit(np.array([run.first_boxes for run in runs], np.float64), 2)
    is_tiny = (boxes[:, 2:] > 0).all(axis=1) & (np.abs(boxes) < 1).all(axis=1) & (truth[:, 2:] > 4).all(axis=1)
    if 2 * is_tiny.sum() > len(runs):
        return "are fractions of the image, but the truth is in pixels: multiply them by the image's size"
    swapped_gap, plain_gap = (np.abs(each - truth).max(axis=1) for each in (boxes[:, [1, 0, 3, 2]], boxes))
    is_swapped = (swapped_gap <= _PIXEL) & (plain_gap > 3 * _PIXEL)
    if 2 * is_swapped.sum() > len(runs) and sum(run.received for run in runs) >= _WORKED_BY_HAND:
        return "have the truth's y for their x, and its h for their w: save the columns as x, y, w, h"
    edges = boxes @ _TO_EDGES["xywh"], truth @ _TO_EDGES["xywh"]
    given = [each @ np.linalg.inv(_TO_EDGES[name]) for each, name in zip(edges, stated, strict=True)]
    stated_gap, _ = _gap(*edges)
    can_tell = np.full(len(runs), sum(run.received for run in runs) >= _WORKED_BY_HAND)
    can_tell |= (boxes[:, 2] != boxes[:, 3]) | (truth[:, 2] != truth[:, 3]) | (given[0] == given[1]).all(axis=1)
    fitting: dict[tuple[str, str], int] = {}
    for formats in product(_TO_EDGES, _TO_EDGES):
        gap, side = _gap(given[0] @ _TO_EDGES[formats[0]], given[1] @ _TO_EDGES[formats[1]])
        is_better = can_tell & (side > 0) & (stated_gap > 3 * np.maximum(gap, _PIXEL))
        is_same, is_near = is_better & (gap <= np.minimum(_PIXEL, _SAME * side)), is_better & (gap <= _NEAR * side)
        if is_same.any() and 2 * (is_same | (stated_gap <= _PIXEL)).sum() > len(runs):
            fitting[formats] = int(is_same.argmax())
        elif is_near.sum() >= max(_ENOUGH_RUNS, len(runs) // 2 + 1):
            fitting[formats] = int(is_near.argmax())
    if not fitting:
        return None
    likeliest = [formats for formats in fitting if formats[0] == stated[0] or formats[1] == stated[1]] or list(fitting)
    sequence = runs[fitting[likeliest[0]]].info.sequence
    return (
        f"miss the truth's, as on {sequence}, with {_options(stated)}, "
        f"but lie on them with {', or with '.join(map(_options, likeliest))}"
    )


def _gap(edges: Floats, true_edges: Floats) -> tuple[Floats, Floats]:
    """The largest distance between like edges, and the truth's shorter side."""
    return np.abs(edges - true_edges).max(axis=1), (true_edges[:, 2:] - true_edges[:, :2]).min(axis=1)


def _options(formats: tuple[str, str]) -> str:
    return f"`box_format='{formats[0]}'` and `truth_format='{formats[1]}'`"
