"""What the kernels share with the rest of the engine: the flaws of a box, a protocol's rules, and a run's totals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Boxes = NDArray[Any]
"""Frames x 4, as x, y, w, h of any number type."""

BLOCK = 264
"""The frames that a kernel measures at once. Rows of a power of two would compete for the same cache lines."""
ERROR_RANGES = (50.0, 0.5)
"""The ranges of the plain protocol's exact precision areas, in pixels and normalised."""


class Flaw:
    """What can be wrong with a box. A rule names the flaws that it applies to, joined by `|`."""

    ANY_NAN = 1
    ALL_NAN = 2
    INFINITE = 4
    ZERO_SIZE = 8
    NEGATIVE_SIZE = 16
    CORNER_NOT_POSITIVE = 32

    EMPTY = ZERO_SIZE | NEGATIVE_SIZE
    NO_BOX = ANY_NAN | INFINITE | EMPTY
    NOT_ALL_POSITIVE = ANY_NAN | EMPTY | CORNER_NOT_POSITIVE


def _record(**kinds: tuple[str, ...]) -> np.dtype[Any]:
    return np.dtype([(name, kind) for kind, names in kinds.items() for name in names], align=True)


RULES = _record(
    float64=("union_epsilon", "center_inset", "norm_epsilon", "norm_floor"),
    int64=("refused_prediction", "copied_prediction", "missed_prediction", "invalid_truth"),
    bool=(
        *("counts_pixels", "norm_divides_offset", "rounds", "clips", "replaces_first_frame", "drops_first_frame"),
        *("hit_if_center_not_positive", "ignores_absent", "leaves_out_absent", "leaves_out_invalid", "has_exact_areas"),
    ),
)
"""The attributes of a `Protocol` that the kernels read."""

COUNTED_RULES = (
    *("first_frame_replaced", "first_frame_dropped", "rounded", "clipped", "prediction_copied", "prediction_missing"),
    *("invalid_truth", "absent", "center_not_positive", "truth_trimmed", "late_start", "result_cut", "result_padded"),
    *("result_short", "sequence_missing"),
)
TOTALS = _record(
    float64=(
        *("frames", "targets"),  # the curves' denominator, and the frames with a valid, present target
        *("overlap_sum", "error_sum", "error_area", "norm_area"),  # over the targets
        *("speed_sum", "speeds"),
        *COUNTED_RULES,  # the frames that each touched
    )
)
"""What remains of a run's frames. All fields are floats, so that totals can be added as plain rows."""
