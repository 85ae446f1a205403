"""What a result says in words about the rules that touched its frames."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from scorewire.v1 import tracking_pb2 as pb
from scorewire_server.metrics.tracking.protocols import Protocol

# Rules that touch every run alike have no note.
_RULE_NOTES = {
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
_FLAGGED_BENCHMARKS = ("lasot", "tnl2k")
_MIXED_RUNS = "the trackers mix "


def of_tracker(tracker: pb.TrackingScores, protocol: Protocol, sequences: int, timed: int) -> Iterator[str]:
    """`sequences` is the number of the tracker's sequences, and `timed` that of those with a speed."""
    effects = zip(protocol.invalid_effects or (), _CURVES, strict=False)
    invalid = ", ".join(f"{effect} {curve}" for effect, curve in effects if effect != "scored")
    fates = {
        "invalid": invalid or ("are scored as given" if protocol.invalid_effects else "are left out"),
        "absent": "miss every threshold" if protocol.absent == "miss" else "are left out",
    }
    for count in tracker.rules:
        if template := _RULE_NOTES.get(count.rule):
            yield template.format(f"{count.frames:,}", **fates)
    if empty := sequences - tracker.sequence_count:
        yield f"{empty:,} sequences have no frame to score, and are left out of the means"
    if timed and timed < sequences:
        yield f"{sequences - timed:,} sequences have no times, and are left out of fps"


def add_of_trackers(result: pb.TrackingResult, notes: Sequence[Sequence[str]]) -> None:
    """Add each tracker's notes. One that is not true of all trackers starts with the names of those it is true of."""
    if len(kinds := sorted({tracker.evaluation for tracker in result.trackers})) > 1:
        result.notes.append(
            f"{_MIXED_RUNS}{' and '.join(kinds)} runs, whose figures cannot be compared; "
            "`first_run=True` takes the one-pass run of TRE results"
        )
    trackers_by_note = defaultdict(list)
    for tracker, own in zip(result.trackers, notes, strict=True):
        for note in own:
            trackers_by_note[note].append(tracker.name)
    for note, names in trackers_by_note.items():
        result.notes.append(note if len(names) == len(notes) else f"{', '.join(names)}: {note}")


def by_tracker(notes: Sequence[str], trackers: Sequence[str]) -> dict[str, list[str]]:
    """Each tracker's own notes, and those that name no tracker."""
    own: dict[str, list[str]] = {name: [] for name in trackers}
    for note in notes:
        names, _, text = note.partition(": ")
        if sole := next((name for name in own if note.startswith(f"{name}: ")), None):
            own[sole].append(note)
        elif all(name in own for name in names.split(", ")):
            for name in names.split(", "):
                own[name].append(f"{name}: {text}")
        elif not note.startswith(_MIXED_RUNS):
            for each in own.values():
                each.append(note)
    return own


def say_flags_are_missing(result: pb.TrackingResult, protocol: Protocol, may_warn: bool) -> None:
    """For a truth with no absent flags. A toolkit that serves many benchmarks reads flags only for some."""
    if protocol.needs_flags == "never":
        return
    result.definition.text += "; no absent flags were given"
    if may_warn and (protocol.needs_flags == "always" or result.benchmark.lower().startswith(_FLAGGED_BENCHMARKS)):
        result.warnings.append(
            f"the {protocol.name} protocol uses absent flags, but the truth has none, so the figures may differ from "
            "the toolkit's; keep the benchmark's flag files beside its boxes, or give each Truth its `absent`"
        )
