"""The result of single-target tracking."""

from __future__ import annotations

from typing import Any

from scorewire.results import Comparison, Definition, Result
from scorewire.views import Named, View


class TrackingDefinition(Definition):
    """The rules behind a tracking result's figures."""

    success_figure: str
    precision_figure: str
    norm_precision_figure: str
    pooled: bool


class FrameScores(View):
    """Each frame's values in one run."""

    _empty_is_none = True


class TrackingResult(Result):
    """With one tracker, it also has that tracker's attributes, such as `success_auc` and `sequences`."""

    protocol: str
    trackers: Named[Any]
    protocols: list[TrackingResult]
    definition: TrackingDefinition
    comparison: Comparison | None

    def _field(self, name: str) -> Any:
        if (
            name == "message"
            or name not in self.message.DESCRIPTOR.fields_by_name["trackers"].message_type.fields_by_name
        ):
            return super()._field(name)
        if len(self.trackers) > 1 or self.protocols:
            raise AttributeError(f"{name} belongs to one tracker under one protocol: use .trackers[NAME] or .protocols")
        return getattr(self.trackers[0] if self.trackers else View(type(self.message)().trackers.add()), name)

    def scalars(self, prefix: str = "") -> dict[str, float]:
        """The figures as a flat dict for TensorBoard, W&B or MLflow. With several trackers, keys are TRACKER/FIGURE."""
        scalars: dict[str, float] = {}
        for part in self.protocols:
            scalars.update(part.scalars(f"{prefix}{part.protocol}/"))
        for tracker in self.trackers:
            start = prefix if len(self.trackers) == 1 else f"{prefix}{tracker.name}/"
            scalars.update(tracker._numbers(start))
            if tracker.interval:
                scalars.update(tracker.interval._numbers(f"{start}{self.definition.success_figure}_"))
        return scalars

    def _rename(self, message: Any, name: str) -> None:
        for named in (*message.trackers, *message.summaries):
            named.name = f"{name}/{named.name}" if len(message.trackers) > 1 else name
