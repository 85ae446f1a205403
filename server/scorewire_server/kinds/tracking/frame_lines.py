"""Lines from the per-frame values of one sequence."""

import numpy as np

from scorewire.v1.tracking_pb2 import FrameScores, TrackingScores
from scorewire_server.plots.chart import Floats, MissingData
from scorewire_server.plots.values import DISTANCE, SHARE, check_lengths, checked


def by_frame(scores: TrackingScores, field: str, name: str) -> tuple[Floats, Floats]:
    """Run 0's values against frame numbers, which start from 1."""
    run = next((run for run in scores.per_frame if run.run == 0), None)
    if run is None:
        raise MissingData(f"{name!r} has no per-frame values of run 0; score it with `per_frame=True`")
    values = _values(run, field, name)
    return np.arange(len(values), dtype=np.float64) + run.start + 1, values


def exact_steps(scores: TrackingScores, field: str, name: str, end: float) -> tuple[Floats, Floats]:
    """The corners, over 0..end, of the share of frames with an overlap above, or an error up to, each threshold."""
    pooled = np.concatenate([_values(run, field, name) for run in scores.per_frame])
    overlap = pooled
    if field != "overlap":
        overlap = np.concatenate([_values(run, "overlap", name) for run in scores.per_frame])
    values = np.sort(pooled[~np.isnan(overlap)])  # a NaN error sorts last, so it misses every threshold
    if not len(values):
        raise MissingData(f"{name!r} has no frame with a target")
    thresholds = np.unique(np.concatenate([[0, end], values[(values > 0) & (values < end)]]))
    within = np.searchsorted(values, thresholds, side="right") / len(values)
    shares = 1 - within if field == "overlap" else within
    return np.repeat(thresholds, 2)[1:], np.repeat(shares, 2)[:-1]


def _values(run: FrameScores, field: str, name: str) -> Floats:
    what = f"per-frame {field} of {name!r}"
    values = checked(getattr(run, field), what, SHARE if field == "overlap" else DISTANCE, gaps=True)
    check_lengths(run.overlap, getattr(run, field), f"per_frame of {name!r}")
    return values
