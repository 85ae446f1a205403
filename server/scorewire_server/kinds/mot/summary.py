"""A multi-object result in the form that all kinds share."""

from typing import TYPE_CHECKING

import numpy as np

from scorewire.codec.mot_figures import LABELS
from scorewire.v1 import common_pb2
from scorewire.v1 import mot_pb2 as pb
from scorewire_server.errors import InvalidInput
from scorewire_server.metrics import resampling
from scorewire_server.metrics.mot import figures
from scorewire_server.metrics.mot.layout import ALPHAS
from scorewire_server.service.kinds import Samples

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored

UNIT = "sequences"

_HEADLINES = ("hota", "det_a", "ass_a", "mota", "idf1", "id_switches")
_ERRORS = {
    *("false_negatives", "false_positives", "id_switches", "fragmentations", "mostly_lost", "mostly_lost_ratio"),
    *("false_positives_per_frame", "id_false_negatives", "id_false_positives"),
}


def add(result: pb.MotResult, tracker: pb.MotScores, truth_digest: str, scope: str, coverage: str) -> None:
    summary = result.summaries.add(
        name=tracker.name,
        identity={"kind": "mot", "rules": {"protocol": result.protocol}, "truth": truth_digest, "scope": scope},
        ranked_by=result.definition.ranked_by,
        definition=f"{result.protocol}: {result.definition.text}",
        coverage=coverage,
    )
    for name in dict.fromkeys([*_HEADLINES, *LABELS]):
        if tracker.HasField(name):
            value = getattr(tracker, name)
            summary.figures.add(
                name=name,
                label=LABELS[name],
                value=value,
                headline=name in _HEADLINES,
                lower_is_better=name in _ERRORS or (name, result.protocol) == ("motp", "motmetrics"),
                is_fraction=isinstance(value, float) and name not in ("motp_sum", "false_positives_per_frame"),
            )


def upgrade(result: pb.MotResult, dataset: Stored | None) -> None:
    """Every finished multi-object result has had its summaries."""


def split(result: pb.MotResult) -> dict[str, pb.MotResult]:
    if len(result.trackers) == 1:
        return {result.trackers[0].name: result}
    shared = {"notes": result.notes, "protocol": result.protocol, "definition": result.definition}
    return {
        tracker.name: pb.MotResult(trackers=[tracker], summaries=[summary], **shared)  # type: ignore[arg-type]
        for tracker, summary in zip(result.trackers, result.summaries, strict=True)
    }


def samples(result: pb.MotResult) -> list[Samples]:
    if len(result.summaries) != len(result.trackers):
        raise InvalidInput("only finished results can be compared, and not running scores")
    return [_samples(tracker, summary) for tracker, summary in zip(result.trackers, result.summaries, strict=True)]


def _samples(tracker: pb.MotScores, summary: common_pb2.Summary) -> Samples:
    sequences = sorted(tracker.sequences, key=lambda sequence: sequence.name)
    if summary.ranked_by == "mota":
        rows = [(each.true_positives - each.false_positives - each.id_switches, each.truth_boxes) for each in sequences]
        return Samples(tracker.name, summary, np.array(rows, np.float64).reshape(-1, 2).T, resampling.mean)
    curves = [each.by_alpha for each in sequences]
    if not curves or any(len(each.ass_a) != len(ALPHAS) or len(each.true_positives) != len(ALPHAS) for each in curves):
        raise InvalidInput(f"{tracker.name[:200]} has no complete set of scores to compare")
    terms = figures.hota_terms(
        np.array([each.truth_boxes + each.predicted_boxes for each in sequences], np.float64),
        np.array([each.true_positives for each in curves], np.float64).T,
        np.array([each.ass_a for each in curves]).T,
    )
    return Samples(tracker.name, summary, terms, figures.pooled_hota)
