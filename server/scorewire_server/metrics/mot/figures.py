"""Figures from sums. A sequence's sums are a vector, and those of several sequences simply add up."""

from typing import NamedTuple

import numpy as np

from scorewire_server.metrics.mot.layout import ALPHAS, Floats


class Counts(NamedTuple):
    """The start of the vector. HOTA's five sums for each alpha follow."""

    truth_boxes: float
    predicted_boxes: float
    truth_ids: float
    predicted_ids: float
    frames: float
    removed_truth_boxes: float
    removed_predicted_boxes: float
    true_positives: float
    motp_sum: float
    id_switches: float
    fragmentations: float
    mostly_tracked: float
    mostly_lost: float
    clear_frames: float
    id_true_positives: float


SIZE = len(Counts._fields) + 5 * len(ALPHAS)


def counts_of(sums: Floats) -> Counts:
    return Counts(*sums[: len(Counts._fields)].tolist())


def curves(sums: Floats) -> dict[str, Floats]:
    """HOTA and its parts for each alpha."""
    counts = counts_of(sums)
    matches, association, recall, precision, overlap = sums[len(counts) :].reshape(5, -1)
    divisor = np.maximum(matches, 1)
    det_a = matches / np.maximum(counts.truth_boxes + counts.predicted_boxes - matches, 1)
    det_re, ass_a = matches / max(counts.truth_boxes, 1), association / divisor
    return {
        "hota": np.sqrt(det_a * ass_a),
        "det_a": det_a,
        "ass_a": ass_a,
        "det_re": det_re,
        "det_pr": matches / max(counts.predicted_boxes, 1),
        "ass_re": recall / divisor,
        "ass_pr": precision / divisor,
        "loc_a": np.where(matches > 0, overlap / divisor, 1),
        "owta": np.sqrt(det_re * ass_a),
        "true_positives": matches.astype(np.int64),
        "false_negatives": (counts.truth_boxes - matches).astype(np.int64),
        "false_positives": (counts.predicted_boxes - matches).astype(np.int64),
    }


def hota_figures(by_alpha: dict[str, Floats]) -> dict[str, float]:
    means = {name: float(curve.sum()) / len(curve) for name, curve in by_alpha.items() if curve.dtype.kind == "f"}
    hota, loc_a = float(by_alpha["hota"][0]), float(by_alpha["loc_a"][0])
    return {**means, "hota_0": hota, "loc_a_0": loc_a, "hota_loc_a_0": hota * loc_a}


def clear_and_identity(sums: Floats, is_motmetrics: bool, is_pooled: bool) -> dict[str, float]:
    """The counts, as ints, and the ratios. py-motmetrics has no ratio whose divisor is 0, where TrackEval takes 1."""
    counts = counts_of(sums)
    truth, predicted, matches = counts.truth_boxes, counts.predicted_boxes, counts.true_positives
    false, switches, id_matches = predicted - matches, counts.id_switches, counts.id_true_positives
    partly_tracked = counts.truth_ids - counts.mostly_tracked - counts.mostly_lost
    whole = {
        **counts._asdict(),
        "false_negatives": truth - matches,
        "false_positives": false,
        "partly_tracked": partly_tracked,
        "id_false_negatives": truth - id_matches,
        "id_false_positives": predicted - id_matches,
    }
    fractions = {
        "mota": (matches - false - switches, truth),
        "motp": (matches - counts.motp_sum if is_motmetrics else counts.motp_sum, matches),
        "moda": (matches - false, truth),
        "smota": (counts.motp_sum - false - switches, truth),
        "motal": (matches - false - float(np.log10(max(switches, 1))), truth),
        "recall": (matches, truth),
        "precision": (matches, predicted),
        "f1": (matches, (truth + predicted) / 2),
        "mostly_tracked_ratio": (counts.mostly_tracked, counts.truth_ids),
        "partly_tracked_ratio": (partly_tracked, counts.truth_ids),
        "mostly_lost_ratio": (counts.mostly_lost, counts.truth_ids),
        "false_positives_per_frame": (false, counts.clear_frames),
        "idf1": (id_matches, (truth + predicted) / 2),
        "idr": (id_matches, truth),
        "idp": (id_matches, predicted),
    }
    if is_motmetrics:
        ratios = {name: part / divisor for name, (part, divisor) in fractions.items() if divisor}
    elif is_pooled or (truth and predicted):
        ratios = {name: part / max(divisor, 1) for name, (part, divisor) in fractions.items()}
    else:  # TrackEval's rule for an empty sequence
        ratios = {**dict.fromkeys(fractions, 0.0), "mostly_lost_ratio": 1.0}
    return {**{name: int(value) for name, value in whole.items()}, "motp_sum": counts.motp_sum, **ratios}


def hota_terms(boxes: Floats, matches: Floats, ass_a: Floats) -> Floats:
    """The terms of `pooled_hota` by sequence, from true plus predicted boxes and two arrays of alphas x sequences."""
    return np.concatenate([matches * ass_a, boxes - matches])


def pooled_hota(sums: Floats) -> Floats:
    """DetA x AssA is the sum of association over the union of boxes, since the number of matches cancels."""
    association, union = np.split(sums, 2)
    return np.sqrt(np.maximum(association, 0) / np.maximum(union, 1)).mean(axis=0)
