"""A tracking result in the form that all kinds share: what it scored, and its figures."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scorewire.codec.tracking_figures import LABELS, headlines, label
from scorewire.v1 import tracking_pb2 as pb
from scorewire.v1.common_pb2 import Summary
from scorewire_server.errors import DataLoss, InvalidInput
from scorewire_server.kinds.tracking import dataset as stored
from scorewire_server.kinds.tracking import notes
from scorewire_server.metrics import resampling
from scorewire_server.metrics.tracking.protocols import PROTOCOLS, Protocol
from scorewire_server.metrics.tracking.truth import Digest, Truth, is_tiger1
from scorewire_server.service.kinds import Samples

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored

UNIT = "sequences"

_RANKING_FIGURES = ("success_auc", "mean_overlap")


class ScoredTruth(NamedTuple):
    digest: str
    frames: int


_UNKNOWN = ScoredTruth("", 0)
_upgraded: dict[tuple[str, str, tuple[str, ...]], ScoredTruth] = {}  # a folder's thousands of steps share a few truths


def scored_truth(sequences: Iterable[tuple[Truth, Digest]], protocol: Protocol) -> ScoredTruth:
    """Its digest covers the sequences' names and boxes, and their flags and image sizes if the protocol reads them."""
    lines, total = [], 0
    for sequence, digest in sequences:
        frames, of_boxes, of_flags = digest.value()
        image_size = sequence.image_size if protocol.clips else ""
        lines.append(f"{sequence.name}\0{frames} {of_boxes} {0 if protocol.ignores_absent else of_flags} {image_size}")
        total += frames
    return ScoredTruth(hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest(), total)


def add(result: pb.TrackingResult, truths: Sequence[ScoredTruth]) -> None:
    """Give each tracker its summary."""
    for tracker, truth in zip(result.trackers, truths, strict=True):
        rules = {"protocol": result.protocol, "evaluation": tracker.evaluation}
        summary = result.summaries.add(
            name=tracker.name,
            identity={"kind": "tracking", "rules": rules, "truth": truth.digest},
            ranked_by=result.definition.success_figure,
            definition=f"{result.protocol}: {result.definition.text}",
        )
        _add_coverage(summary, tracker, truth)
        first = headlines(result.definition)
        unranked = ["mean_center_error"] * tracker.error_is_sparse
        for name in dict.fromkeys([*first, *LABELS]):
            if name in LABELS and tracker.HasField(name) and name not in unranked:
                summary.figures.add(
                    name=name,
                    label=label(name, result.definition),
                    value=getattr(tracker, name),
                    headline=name in first,
                    lower_is_better=name == "mean_center_error",
                    is_fraction=name not in ("mean_center_error", "fps"),
                )


def _add_coverage(summary: Summary, tracker: pb.TrackingScores, truth: ScoredTruth) -> None:
    """One-pass runs from the first frame cover the whole truth, however often they are repeated."""
    touched = {count.rule: count.frames for count in tracker.rules}
    is_one_pass, starts_late = tracker.evaluation == "OPE", "late_start" in touched
    summary.coverage = f"{tracker.evaluation} on {len(tracker.sequences):,} sequences"
    if truth.frames:
        summary.coverage += f" of {truth.frames:,} frames"
    if starts_late or not is_one_pass or truth == _UNKNOWN:  # without a digest, only the lengths tell truths apart
        extents = {
            each.name: (each.frames // (max(each.runs, 1) if is_one_pass else 1), 1 if is_one_pass else each.runs)
            for each in tracker.sequences
            if starts_late or not is_tiger1(each.name)
        }
        summary.identity.scope = _short_digest(extents)
        if starts_late:
            summary.coverage += f", started late: only {sum(frames for frames, _ in extents.values()):,} are scored"
    if touched.keys() & {"result_short", "sequence_missing"}:
        summary.identity.division["results"] = "incomplete"
        summary.coverage += ", incomplete: what is missing counts as failure"


def _short_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def upgrade(result: pb.TrackingResult, dataset: Stored | None) -> None:
    for part in result.protocols:
        upgrade(part, dataset)
        result.summaries.extend(part.summaries)
    add(result, [_stored_truth(tracker, result.protocol, dataset) for tracker in result.trackers])


def _stored_truth(tracker: pb.TrackingScores, protocol: str, dataset: Stored | None) -> ScoredTruth:
    if dataset is None:
        return _UNKNOWN
    names = tuple(sequence.name for sequence in tracker.sequences)
    if (key := (dataset.digest, protocol, names)) not in _upgraded:
        try:
            sequences = stored.truth(dataset, names).sequences
        except DataLoss:  # one damaged data set must not keep the whole folder from opening
            return _UNKNOWN
        _upgraded[key] = scored_truth(((sequence, sequence.digest) for sequence in sequences), PROTOCOLS[protocol])
    return _upgraded[key]


def split(result: pb.TrackingResult) -> dict[str, pb.TrackingResult]:
    if len(result.trackers) == 1:
        return {result.trackers[0].name: result}
    names = [tracker.name for tracker in result.trackers]
    own_notes, own_warnings = notes.by_tracker(result.notes, names), notes.by_tracker(result.warnings, names)
    return {
        tracker.name: pb.TrackingResult(
            trackers=[tracker],
            summaries=[summary],
            notes=own_notes[tracker.name],
            warnings=own_warnings[tracker.name],
            protocol=result.protocol,
            benchmark=result.benchmark,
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
