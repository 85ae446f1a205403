"""An engine's figures as a result message, with their definition and notes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from scorewire.v1 import tracking_pb2 as pb
from scorewire_server.metrics.tracking.engine import Engine
from scorewire_server.metrics.tracking.protocols import Protocol
from scorewire_server.metrics.tracking.run import Run
from scorewire_server.metrics.tracking.summary import Figures, Summary
from scorewire_server.metrics.tracking.truth import Truth

# Every rule that a result counts. Those that touch every run alike have no note.
_RULES = {
    "first_frame_replaced": "",
    "first_frame_dropped": "",
    "rounded": "",
    "clipped": "",
    "prediction_copied": "{} lost boxes were replaced by the box before",
    "prediction_missing": "{} frames have no usable prediction, and are left out of mean_center_error",
    "invalid_truth": "{} frames have no valid truth, and {invalid}",
    "absent": "{} frames are flagged absent, and {absent}",
    "center_not_positive": "{} frames have a truth centre that is not positive, and count as precision hits",
    "truth_trimmed": "{} leading rows of Tiger1's truth were dropped, to match results that start at its sixth",
    "late_start": "{} leading rows of truth are not scored, because one-pass runs start after them",
    "result_cut": "{} boxes beyond the end of the truth were cut",
    "result_padded": "{} trailing frames with no target have no box",
    "result_short": "{} frames are missing from short results, and miss every threshold",
    "sequence_missing": "{} frames of sequences with no result were scored as all-zero boxes",
    "later_run_ignored": "{} frames of runs after the first were ignored",
}
_CURVES = ("success", "precision", "normalised precision")


def fill(result: pb.TrackingResult, engine: Engine, sequences: Mapping[str, Truth], with_frames: bool) -> None:
    protocol = engine.protocol
    result.protocol = protocol.name
    definition = result.definition
    definition.text, definition.pooled = protocol.text, protocol.pooled
    definition.success_figure, definition.precision_figure, definition.norm_precision_figure = protocol.headlines
    order = {name: position for position, name in enumerate(sequences)}
    trackers_by_note = defaultdict(list)
    for name, runs in engine.runs.items():
        tracker = result.trackers.add(name=name, evaluation=engine.evaluations.get(name, "OPE"))
        _fill_tracker(tracker, Summary(protocol, runs), protocol, order, sequences)
        for sequence in tracker.sequences:
            own = runs[sequence.name]
            sequence.runs = len(own)
            if with_frames:
                _add_frames(sequence, own, protocol)
        for rule in _RULES:
            if frames := engine.rules[name][rule]:
                tracker.rules.add(rule=rule, frames=frames)
        for note in _notes(tracker, protocol):
            trackers_by_note[note].append(name)
    if len(kinds := sorted(set(engine.evaluations.values()))) > 1:
        result.notes.append(
            f"the trackers mix {' and '.join(kinds)} runs, whose figures cannot be compared; "
            "`first_run=True` takes the one-pass run of TRE results"
        )
    for note, names in trackers_by_note.items():
        result.notes.append(note if len(names) == len(engine.runs) else f"{', '.join(names)}: {note}")


def _fill_tracker(
    tracker: pb.TrackingScores,
    summary: Summary,
    protocol: Protocol,
    order: Mapping[str, int],
    sequences: Mapping[str, Truth],
) -> None:
    carriers = defaultdict(list)
    for row, name in enumerate(summary.names):
        for attribute in sequences[name].attributes:
            carriers[attribute].append(row)
    attributes = sorted(carriers)
    subsets = [range(len(summary.names)), *(carriers[attribute] for attribute in attributes)]
    combined = [tracker, *(tracker.attributes.add(name=attribute) for attribute in attributes)]
    _fill_rows(combined, summary.combine(subsets), protocol)
    for message, subset in zip(combined, subsets, strict=True):
        message.sequence_count = int(np.count_nonzero(summary.sequences.frames.take(subset)))
    added = {
        name: tracker.sequences.add(name=name, sequence_count=1)
        for name in sorted(summary.names, key=order.__getitem__)
    }
    _fill_rows([added[name] for name in summary.names], summary.sequences, protocol)


def _fill_rows(messages: Sequence[Any], figures: Figures, protocol: Protocol) -> None:
    thresholds = _thresholds(protocol, tuple(figures.curves))
    for message, frames in zip(messages, figures.frames.tolist(), strict=True):
        if frames:
            message.MergeFromString(thresholds)
            message.frames = int(frames)
    for name, values in figures.numbers.items():
        for message, value in zip(messages, values.tolist(), strict=True):
            if value == value:  # NaN stays absent
                setattr(message, name, value)
    for name, rows in figures.curves.items():
        for message, row in zip(messages, rows.tolist(), strict=True):
            if message.frames:
                getattr(message, name).value.extend(row)


@lru_cache(maxsize=16)
def _thresholds(protocol: Protocol, curves: tuple[str, ...]) -> bytes:
    """Scores that hold only the curves' thresholds, which merge faster than they are filled in."""
    grids: dict[str, Any] = {
        name: {"threshold": grid.tolist()} for name, grid in zip(curves, protocol.grids, strict=True)
    }
    return pb.TrackingScores(**grids).SerializeToString()


def _add_frames(sequence: pb.TrackingScores, runs: Mapping[int, Run], protocol: Protocol) -> None:
    for number, run in sorted(runs.items()):
        if run.frames:
            overlap, error, norm_error = np.concatenate(run.frames, axis=1).tolist()
            frames = sequence.per_frame.add(run=number, start=run.info.start, overlap=overlap, center_error=error)
            if len(protocol.grids) > 1:
                frames.norm_center_error.extend(norm_error)


def _notes(tracker: pb.TrackingScores, protocol: Protocol) -> Iterator[str]:
    effects = zip(protocol.invalid_effects or (), _CURVES, strict=False)
    invalid = ", ".join(f"{effect} {curve}" for effect, curve in effects if effect != "scored")
    fates = {
        "invalid": invalid or ("are scored as given" if protocol.invalid_effects else "are left out"),
        "absent": "miss every threshold" if protocol.absent == "miss" else "are left out",
    }
    for count in tracker.rules:
        if template := _RULES[count.rule]:
            yield template.format(f"{count.frames:,}", **fates)
    if empty := len(tracker.sequences) - tracker.sequence_count:
        yield f"{empty:,} sequences have no frame to score, and are left out of the means"
    if untimed := tracker.HasField("fps") and sum(not sequence.HasField("fps") for sequence in tracker.sequences):
        yield f"{untimed:,} sequences have no times, and are left out of fps"
