"""Tallies as a result message, with its notes."""

from collections.abc import Iterator, Sequence

import numpy as np

from scorewire.v1 import mot_pb2 as pb
from scorewire_server.kinds.mot.limits import MAX_LISTED_SWITCHES
from scorewire_server.metrics.mot import figures
from scorewire_server.metrics.mot.layout import ALPHAS, Floats
from scorewire_server.metrics.mot.protocols import Protocol
from scorewire_server.metrics.mot.sequence import Lists, Tally

_LISTED_AT_ONCE = 1 << 18


def fill_scores(scores: pb.MotScores, sums: Floats, protocol: Protocol, is_pooled: bool, with_curves: bool) -> None:
    numbers = figures.clear_and_identity(sums, protocol.is_motmetrics, is_pooled)
    if not protocol.is_motmetrics:
        curves = figures.curves(sums)
        numbers |= figures.hota_figures(curves)
        if with_curves:
            _fill_lists(scores.by_alpha, {"alpha": np.round(ALPHAS, 2), **curves})
    for name, value in numbers.items():
        setattr(scores, name, value)


def fill_pooled(scores: pb.MotScores, sums: Floats, protocol: Protocol, all_have_matches: bool) -> None:
    fill_scores(scores, sums, protocol, is_pooled=True, with_curves=True)
    if protocol.is_motmetrics and not all_have_matches:
        scores.ClearField("motp")


def sequence_scores(name: str, tally: Tally, protocol: Protocol, is_final: bool) -> pb.MotScores:
    scores = pb.MotScores(name=name)
    fill_scores(scores, tally.sums, protocol, is_pooled=False, with_curves=is_final)
    if is_final:
        _fill_lists(scores.switches, tally.switches)
    if is_final and tally.timeline:
        _fill_lists(scores.timeline, tally.timeline)
    return scores


def _fill_lists(message: pb.MotCurves | pb.MotSwitches | pb.MotTimeline, lists: Lists) -> None:
    message.SetInParent()
    for name, column in lists.items():
        for start in range(0, len(column), _LISTED_AT_ONCE):
            getattr(message, name).extend(column[start : start + _LISTED_AT_ONCE].tolist())


def notes(trackers: Sequence[pb.MotScores], protocol: Protocol) -> Iterator[str]:
    if removed := trackers[0].removed_truth_boxes:
        total = removed + trackers[0].truth_boxes
        yield f"{removed:,} of {total:,} true boxes are not scored: they {protocol.removed_truth}"
    if bare := [each.name for each in trackers[0].sequences if not each.truth_boxes]:
        yield f"the truth has no box to score in {some(bare)}"
    for tracker in trackers:
        if removed := tracker.removed_predicted_boxes:
            total = removed + tracker.predicted_boxes
            yield f"{tracker.name}: {removed:,} of {total:,} boxes were removed: they {protocol.removed_results}"
        if empty := [each.name for each in tracker.sequences if each.truth_boxes and not each.predicted_boxes]:
            yield f"{tracker.name} has no box to score in {some(empty)}"
        if cut := [each.name for each in tracker.sequences if each.id_switches > len(each.switches.frame)]:
            yield (
                f"{tracker.name}: all switches are counted, but only the first {MAX_LISTED_SWITCHES:,} are listed in "
                f"{some(cut)}; `timeline=True` lists them all"
            )
        if protocol.is_motmetrics and not tracker.HasField("motp"):
            yield f"{tracker.name} has no pooled MOTP, since py-motmetrics gives none if a sequence has no match"


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
