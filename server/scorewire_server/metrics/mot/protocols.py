"""The protocols, and what each makes of a row of truth or of results."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.mot.layout import BYSTANDER, DISTRACTOR, DROPPED, REGION, SCORED, Roles, Rules

Columns = Mapping[str, NDArray[Any]]
"""`boxes`, `frames` and `ids`, and those other columns of the files that were given."""

TRUTH_DEFAULTS = {"flags": 1, "classes": 1, "kitti_types": 0, "truncation": 0, "occlusion": 0}
"""What a column that is absent stands for."""

_PEDESTRIAN, _LAST_CLASS = 1, 13
_KITTI_REGION = 9
_KITTI_MOST_OCCLUSION = 2


class Protocol(NamedTuple):
    name: str
    text: str
    removed_truth: str
    """What the true boxes are that it does not score, in words."""
    removed_results: str = ""
    distractors: tuple[int, ...] = ()
    """MOTChallenge's classes. Without any, the class is not read."""
    kitti_types: tuple[int, int] | None = None
    """The type that is scored, and its look-alike."""

    @property
    def is_kitti(self) -> bool:
        return self.kitti_types is not None

    @property
    def is_motmetrics(self) -> bool:
        return self.name == "motmetrics"

    @property
    def first_frame(self) -> int:
        return 0 if self.is_kitti else 1

    @property
    def ranked_by(self) -> str:
        return "mota" if self.is_motmetrics else "hota"

    @property
    def rules(self) -> Rules:
        return Rules(self.is_kitti, float(self.is_motmetrics), self.is_kitti, self.is_motmetrics)


_FIGURES = "TrackEval's HOTA (the mean over IoU thresholds 0.05 to 0.95), CLEAR and identity figures (at IoU 0.5)"


def _motchallenge(name: str, distractors: tuple[int, ...], words: str) -> Protocol:
    text = f"{_FIGURES} for pedestrians, pooled over sequences; boxes on {words} are removed"
    return Protocol(name, text, "are flagged 0 or are not pedestrians", "lie on distractors", distractors)


def _kitti(noun: str, types: tuple[int, int], look_alikes: str) -> Protocol:
    text = (
        f"{_FIGURES} for KITTI's {noun}s, pooled over sequences; boxes on {look_alikes} or on truncated or hidden "
        f"{noun}s are removed, as are unmatched boxes up to 25 pixels high or inside DontCare regions"
    )
    truth = "are of other types, truncated, hidden or DontCare regions"
    results = "are of other types, lie on ignored truth, or are unmatched and small or in DontCare regions"
    return Protocol(f"kitti-{noun}", text, truth, results, kitti_types=types)


_DISTRACTORS = "people on vehicles, static people, distractors"
PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("mot15", f"{_FIGURES}, pooled over sequences; no predicted box is removed", "are flagged 0"),
        _motchallenge("mot17", (2, 7, 8, 12), f"{_DISTRACTORS} and reflections"),
        _motchallenge("mot20", (2, 6, 7, 8, 12), f"{_DISTRACTORS}, reflections and non-motorised vehicles"),
        _kitti("car", (1, 2), "vans"),
        _kitti("pedestrian", (4, 5), "sitting people"),
        Protocol(
            "motmetrics",
            "py-motmetrics 1.4's CLEAR and identity figures at IoU 0.5, as its eval_motchallenge gives them, pooled "
            "over sequences; MOTP is the mean of 1 - IoU",
            "have a flag below 1",
            "have a confidence below -1",
        ),
    )
}


def find_protocol(name: str) -> Protocol:
    key = name.lower().replace("_", "-")
    if key in PROTOCOLS:
        return PROTOCOLS[key]
    problem = f"there is no multi-object protocol {name[:50]!r}" if name else "benchmarks are scored differently"
    raise InvalidInput(
        f"{problem}: choose a `protocol` from {', '.join(PROTOCOLS)}; mot17 is also for MOT16, DanceTrack and SportsMOT"
    )


def truth_roles(protocol: Protocol, truth: Columns, where: str) -> Roles:
    """`where` names the truth in a refusal."""
    rows = len(truth["ids"])
    if rows and protocol.is_kitti != ("kitti_types" in truth):
        layout = "MOTChallenge's" if protocol.is_kitti else "KITTI's"
        advice = "mot15, mot17 or mot20" if protocol.is_kitti else "kitti-car or kitti-pedestrian"
        raise InvalidInput(f"{where} has {layout} columns, which {protocol.name} cannot score: use {advice}")
    if rows and protocol.kitti_types:
        return _kitti_truth_roles(truth, *protocol.kitti_types)
    flags = truth.get("flags", np.ones(rows, np.int8))
    is_flagged = flags >= 1 if protocol.is_motmetrics else flags != 0
    if not rows or not protocol.distractors:
        return is_flagged.astype(np.int8)
    classes = truth.get("classes", np.ones(rows, np.int8))
    if classes.min() < 1 or classes.max() > _LAST_CLASS:
        frame = truth["frames"][np.argmax((classes < 1) | (classes > _LAST_CLASS))]
        raise InvalidInput(
            f"{where} has no class from 1 to {_LAST_CLASS} in column 8 of a row in frame {frame}, which "
            f"{protocol.name} needs; for truth without classes, use `protocol='mot15'`"
        )
    by_class = np.full(_LAST_CLASS + 1, BYSTANDER, np.int8)
    by_class[list(protocol.distractors)] = DISTRACTOR
    roles = by_class.take(classes)
    roles[is_flagged & (classes == _PEDESTRIAN)] = SCORED
    return roles


def _kitti_truth_roles(truth: Columns, scored: int, look_alike: int) -> Roles:
    types = truth["kitti_types"]
    is_hard = (truth.get("occlusion", 0) > _KITTI_MOST_OCCLUSION) | (truth.get("truncation", 0) > 0)
    cases = [types == _KITTI_REGION, truth["ids"] < 0, types == look_alike, types != scored, is_hard]
    return np.select(cases, [REGION, DROPPED, DISTRACTOR, DROPPED, DISTRACTOR], SCORED).astype(np.int8)


def check_results(protocol: Protocol, results: Columns, where: str) -> None:
    foreign = {"classes", "confidences"} if protocol.is_kitti else {"kitti_types"}
    if foreign & results.keys():
        layout = "MOTChallenge's" if protocol.is_kitti else "KITTI's"
        raise InvalidInput(f"{where} has {layout} columns, which {protocol.name} cannot score")
    if "classes" in results and not protocol.is_motmetrics and results["classes"].max() > _PEDESTRIAN:
        row = np.argmax(results["classes"] > _PEDESTRIAN)
        raise InvalidInput(
            f"{where} has the class {results['classes'][row]} in column 8 of a row in frame {results['frames'][row]}, "
            f"and {protocol.name} scores one class only: leave out the others, or write -1 there"
        )


def result_roles(protocol: Protocol, results: Columns) -> Roles:
    is_scored = np.ones(len(results["ids"]), bool)
    if protocol.kitti_types:
        is_scored = (results["ids"] >= 0) & (
            results.get("kitti_types", protocol.kitti_types[0]) == protocol.kitti_types[0]
        )
    elif protocol.is_motmetrics and "confidences" in results:
        is_scored = results["confidences"] >= -1
    return is_scored.astype(np.int8)
