"""The keyword options of calls. docs/library.md describes each."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from scorewire.codec.enums import number_of
from scorewire.errors import InputError
from scorewire.requests import values
from scorewire.v1 import arrays_pb2, common_pb2, retrieval_pb2, tracking_pb2

_LARGEST_RANK = 2**31 - 1
_CHOICES = {
    "ties": retrieval_pb2.Ties,
    "ap_divisor": retrieval_pb2.ApDivisor,
    "skip": retrieval_pb2.Skip,
    "radius_average": retrieval_pb2.RadiusAverage,
    "gain": retrieval_pb2.Gain,
    "negative_labels": retrieval_pb2.NegativeLabels,
}

BoxFormat = Literal["xywh", "xyxy", "cxcywh"]


@dataclass(eq=False, repr=False)
class Resampling:
    resamples: int | None = None
    seed: int = 0
    confidence: float | None = None

    def bootstrap_message(self) -> common_pb2.Bootstrap:
        if self.confidence is not None and not 0 < self.confidence < 1:
            raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {self.confidence}")
        return common_pb2.Bootstrap(
            resamples=None if self.resamples is None else values.whole("resamples", self.resamples, 1),
            seed=values.whole("seed", self.seed),
            confidence=self.confidence,
        )


@dataclass(eq=False, repr=False)
class _Shared(Resampling):
    bootstrap: bool = False
    dataset: str | None = None
    record: str | None = None
    step: int | None = None
    replace: bool = False
    notes: Sequence[str] = ()

    def _fill(self, message: Any) -> None:
        if self.bootstrap or self.resamples is not None:
            message.bootstrap.CopyFrom(self.bootstrap_message())
        if self.dataset is not None:
            message.dataset = values.text("dataset", self.dataset)
        if self.record is not None:
            message.record.run, message.record.replace = values.text("record", self.record), bool(self.replace)
            message.record.step, message.record.request_id = values.whole("step", self.step or 0), request_id()
        elif self.step is not None or self.replace:
            raise InputError("step and replace belong to a recorded run: name it with record")
        if self.notes:
            message.notes.extend(values.text("a note", note) for note in self.notes)


@dataclass(eq=False, repr=False)
class RetrievalOptions(_Shared):
    name: str = ""
    top_k: int | Sequence[int] | None = None
    ranks: Sequence[int] | Literal["all"] | None = None
    curves: bool = True
    ties: Literal["index", "expected", "best", "worst"] | None = None
    ap_divisor: Literal["found", "capped", "total"] | None = None
    skip: Literal["none", "no_relevant", "no_hit"] | None = None
    radius_average: Literal["per_query", "pooled"] | None = None
    graded: bool = False
    gain: Literal["exponential", "linear"] | None = None
    leave_one_out: bool = False
    per_query: bool = False
    negative_labels: Literal["unlabelled", "class"] | None = None
    threshold: float | None = None
    packed: Literal["msb", "lsb"] | None = None
    bits: int | None = None

    def fill(self, message: retrieval_pb2.RetrievalOptions) -> None:
        self._fill(message)
        if self.gain is not None and not self.graded:
            raise InputError("gain belongs to NDCG: ask for that with graded")
        message.name, message.no_curves = values.text("name", self.name), not self.curves
        for k in values.listed(self.top_k):
            whole = -1 if k is None or (isinstance(k, str) and k == "all") else values.whole("top_k", k, -1, 2**63)
            message.top_k.append(min(whole, _LARGEST_RANK))
        if isinstance(self.ranks, str) and self.ranks == "all":
            message.all_ranks = True
        elif self.ranks is not None:
            message.ranks.extend(values.whole("a rank", k, 1) for k in values.listed(self.ranks))
        for option, enum in _CHOICES.items():
            if (choice := getattr(self, option)) is not None:
                setattr(message, option, number_of(enum, choice, option))
        message.graded, message.per_query = bool(self.graded), bool(self.per_query)
        message.leave_one_out = bool(self.leave_one_out)


@dataclass(eq=False, repr=False)
class TrackingOptions(_Shared):
    name: str = "tracker"
    protocol: str | None = None
    sequences: Sequence[str] | None = None
    per_frame: bool = False
    first_run: bool = False
    allow_incomplete: bool = False
    compare: bool = False
    overlap_thresholds: Sequence[float] | None = None
    error_thresholds: Sequence[float] | None = None
    norm_error_thresholds: Sequence[float] | None = None
    box_format: BoxFormat = "xywh"
    truth_format: BoxFormat | None = None

    def fill(self, message: tracking_pb2.TrackingOptions) -> None:
        self._fill(message)
        message.protocol = values.text("protocol", self.protocol or "")
        for flag in ("per_frame", "first_run", "allow_incomplete", "compare"):
            setattr(message, flag, bool(getattr(self, flag)))
        if self.compare:  # the comparison takes its seed from here
            message.bootstrap.CopyFrom(self.bootstrap_message())
        for grid in ("overlap_thresholds", "error_thresholds", "norm_error_thresholds"):
            if (thresholds := getattr(self, grid)) is not None:
                getattr(message, grid).extend(values.numbers(grid, thresholds).astype(float).ravel().tolist())

    def formats(self) -> tuple[Any, Any]:
        """Of predictions and of truth."""
        predicted = number_of(arrays_pb2.BoxFormat, self.box_format, "box_format")
        return predicted, number_of(arrays_pb2.BoxFormat, self.truth_format, "truth_format") or predicted


def request_id() -> str:
    return os.urandom(16).hex()
