"""The plain tracking protocol from its definition, one frame at a time."""

import math


def is_box(box):
    return all(map(math.isfinite, box)) and box[2] > 0 and box[3] > 0


def frame(predicted, truth):
    """Overlap, centre error and normalised error."""
    if not is_box(predicted):
        return 0.0, math.inf, math.inf
    (px, py, pw, ph), (tx, ty, tw, th) = map(float, predicted), map(float, truth)
    shared = max(0, min(px + pw, tx + tw) - max(px, tx)) * max(0, min(py + ph, ty + th) - max(py, ty))
    dx, dy = (px + pw / 2) - (tx + tw / 2), (py + ph / 2) - (ty + th / 2)
    overlap = min(1, shared / (pw * ph + tw * th - shared))
    return overlap, math.sqrt(dx * dx + dy * dy), math.sqrt((dx / tw) ** 2 + (dy / th) ** 2)


def plain(predicted, truth, absent=None):
    flags = [False] * len(truth) if absent is None else absent
    frames = [frame(p, t) for p, t, gone in zip(predicted, truth, flags, strict=True) if is_box(t) and not gone]
    overlaps, errors, norms = zip(*frames, strict=True)

    def mean(values):
        values = list(values)
        return sum(values) / len(values) if values else None

    return {
        "frames": len(frames),
        "mean_overlap": mean(overlaps),
        "mean_center_error": mean(error for error in errors if error < math.inf),
        "success_auc": mean(overlaps),
        "success_rate_50": mean(overlap > 0.5 for overlap in overlaps),
        "success_rate_75": mean(overlap > 0.75 for overlap in overlaps),
        "precision_at_20": mean(error <= 20 for error in errors),
        "precision_auc": mean(max(0, 50 - error) / 50 for error in errors),
        "norm_precision_at_20": mean(norm <= 0.2 for norm in norms),
        "norm_precision_auc": mean(max(0, 0.5 - norm) / 0.5 for norm in norms),
        "success_curve": [mean(overlap > step / 100 for overlap in overlaps) for step in range(101)],
        "precision_curve": [mean(error <= step for error in errors) for step in range(51)],
        "norm_precision_curve": [mean(norm <= step / 100 for norm in norms) for step in range(51)],
    }
