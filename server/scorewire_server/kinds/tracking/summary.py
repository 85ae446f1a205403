"""A tracking result in the form that all kinds share."""

import hashlib
import json
from typing import TYPE_CHECKING

import numpy as np

from scorewire.v1 import tracking_pb2 as pb
from scorewire_server.errors import InvalidInput
from scorewire_server.metrics import resampling
from scorewire_server.service.kinds import Samples

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored

UNIT = "sequences"

_RANKING_FIGURES = ("success_auc", "mean_overlap")


def add(result: pb.TrackingResult, truth_digest: str) -> None:
    definition = result.definition
    headlines = (definition.success_figure, definition.precision_figure, definition.norm_precision_figure)
    for tracker in result.trackers:
        is_one_pass = tracker.evaluation == "OPE"  # repeating a pass covers nothing more
        frames = [(each.name, each.frames // (max(each.runs, 1) if is_one_pass else 1)) for each in tracker.sequences]
        incomplete = any(count.rule in ("result_short", "sequence_missing") for count in tracker.rules)
        scope = hashlib.sha256(json.dumps([sorted(frames), incomplete]).encode()).hexdigest()[:12]
        rules = {"protocol": result.protocol, "evaluation": tracker.evaluation}
        summary = result.summaries.add(
            name=tracker.name,
            identity={"kind": "tracking", "rules": rules, "truth": truth_digest, "scope": scope},
            ranked_by=definition.success_figure,
            definition=f"{result.protocol}: {definition.text}",
            coverage=f"{tracker.evaluation} on {len(frames):,} sequences{', incomplete' if incomplete else ''}",
        )
        figures = {field.name: value for field, value in tracker.ListFields() if isinstance(value, float)}
        for name in sorted(figures, key=lambda name: name not in headlines):
            summary.figures.add(
                name=name,
                label=name.replace("_", " "),
                value=figures[name],
                headline=name in headlines,
                lower_is_better=name == "mean_center_error",
                is_fraction=name not in ("mean_center_error", "fps"),
            )


def upgrade(result: pb.TrackingResult, dataset: "Stored | None") -> None:
    add(result, "")


def split(result: pb.TrackingResult) -> dict[str, pb.TrackingResult]:
    if len(result.trackers) == 1:
        return {result.trackers[0].name: result}
    return {
        tracker.name: pb.TrackingResult(
            trackers=[tracker],
            summaries=[summary],
            notes=result.notes,
            protocol=result.protocol,
            definition=result.definition,
        )
        for tracker, summary in zip(result.trackers, result.summaries, strict=True)
    }


def samples(result: pb.TrackingResult) -> list[Samples]:
    if result.protocols or len(result.summaries) != len(result.trackers):
        raise InvalidInput("trackers can be compared under one protocol only")
    return [
        Samples(tracker.name, summary, terms(tracker, result.definition), resampling.mean)
        for tracker, summary in zip(result.trackers, result.summaries, strict=True)
    ]


def terms(tracker: pb.TrackingScores, definition: pb.TrackingDefinition) -> resampling.Floats:
    """Each sequence's part in the tracker's ranking figure."""
    if definition.success_figure not in _RANKING_FIGURES:
        raise InvalidInput(f"a result's success_figure must be {' or '.join(_RANKING_FIGURES)}")
    sequences = sorted(tracker.sequences, key=lambda sequence: sequence.name)
    frames = np.array([sequence.frames for sequence in sequences], np.float64)
    values = np.array([getattr(sequence, definition.success_figure) for sequence in sequences])
    return resampling.mean_terms(values, frames if definition.pooled else np.minimum(frames, 1))
