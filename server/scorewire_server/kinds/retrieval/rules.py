"""The rules of a job: a call's options over its data set's, over the protocol's, over the defaults."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scorewire.codec import enums
from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval import protocols
from scorewire_server.kinds.retrieval.limits import MAX_CUTOFFS
from scorewire_server.metrics.retrieval.settings import WHOLE

CHOICES = {
    "similarity": pb.Similarity,
    "ties": pb.Ties,
    "ap_divisor": pb.ApDivisor,
    "ap_rule": pb.ApRule,
    "precision_rule": pb.PrecisionRule,
    "skip": pb.Skip,
    "average": pb.Average,
    "radius_average": pb.RadiusAverage,
    "gain": pb.Gain,
    "negative_labels": pb.NegativeLabels,
}
_FLAGS = ("graded", "leave_one_out", "both_directions")
OPTIONS = ("protocol", "top_k", "remove", "min_grade", *CHOICES, *_FLAGS)
_OF_THE_DATA = ("negative_labels", "leave_one_out", "both_directions")  # a data set keeps these under any protocol

# The others add figures, or say what the input means.
_OVERRIDABLE = (
    "similarity",
    "ties",
    "ap_divisor",
    "ap_rule",
    "precision_rule",
    "skip",
    "average",
    "remove",
    "min_grade",
)


@dataclass(frozen=True)
class Rules:
    protocol: str = ""
    similarity: str = "cosine"
    top_k: Sequence[int] = (WHOLE,)
    ties: str = "index"
    ap_divisor: str = "found"
    ap_rule: str = "steps"
    precision_rule: str = "plain"
    skip: str = "none"
    average: str = "query"
    radius_average: str = "per_query"
    gain: str = ""
    """Empty for the one that suits labels or qrels."""
    negative_labels: str = ""
    remove: Sequence[str] = ()
    min_grade: int = 1
    graded: bool = False
    leave_one_out: bool = False
    both_directions: bool = False

    @property
    def toolkit(self) -> protocols.Protocol:
        return protocols.ALL.get(self.protocol, protocols.NONE)

    def overrides(self) -> list[str]:
        """The options that differ from the protocol's."""
        usual = Rules(**self.toolkit.rules)
        differing = [name for name in _OVERRIDABLE if (getattr(self, name) or 0) != (getattr(usual, name) or 0)]
        return differing if self.protocol else []


def given(options: pb.RetrievalOptions) -> dict[str, Any]:
    """The rules that a message sets, in the form in which a data set stores them."""
    limits.check("cut-offs", len(options.top_k), MAX_CUTOFFS)
    limits.check("rules in `remove`", len(options.remove), 2 * len(pb.Removal.keys()))
    for k in options.top_k:
        if k == 0 or k < WHOLE:
            raise InvalidInput(f"top_k must be positive, or -1 for the whole gallery, not {k}")
    rules = {
        "protocol": protocols.canonical(options.protocol),
        "top_k": list(options.top_k),
        **{name: enums.name_of(enum, getattr(options, name), "") for name, enum in CHOICES.items()},
        **{name: getattr(options, name) for name in _FLAGS},
    }
    chosen: dict[str, Any] = {name: value for name, value in rules.items() if value}
    if options.HasField("min_grade"):
        chosen["min_grade"] = options.min_grade
    if removed := {enums.name_of(pb.Removal, rule, "") for rule in options.remove}:
        if "" in removed or ("none" in removed and len(removed) > 1):
            raise InvalidInput("`remove` takes any of same_camera, junk_id and equal_id, or none alone")
        chosen["remove"] = sorted(removed - {"none"})
    return chosen


def settle(asked: dict[str, Any], stored: dict[str, Any], **defaults: Any) -> Rules:
    """A call that names another protocol than its data set's leaves that set's rules behind."""
    meaning = {name: stored[name] for name in _OF_THE_DATA if name in stored}
    is_same = asked.get("protocol") in (None, stored.get("protocol"))
    chosen = stored | asked | meaning if is_same else asked | meaning
    toolkit = protocols.ALL.get(chosen.get("protocol", ""), protocols.NONE)
    rules = Rules(**(defaults | toolkit.rules | chosen))
    if rules.skip == "no_hit" and rules.ties not in ("index", "id_descending"):
        raise InvalidInput("leaving out queries with no hit is defined for index ties only")
    return rules


def spelt(value: Any) -> str:
    """An option's value as the command line takes it."""
    return (",".join(map(str, value)) or "none") if isinstance(value, (list, tuple)) else str(value)
