"""Results as Python objects. Their attributes are the fields of the messages in protos/, under the same names."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from scorewire.codec import enums
from scorewire.errors import InputError


class View:
    """A message in which a figure that was not computed is None, numbers are NumPy arrays and enums are short names."""

    def __init__(self, message: Any) -> None:
        self.message = message

    def __getattr__(self, name: str) -> Any:
        field = None if name == "message" else self.message.DESCRIPTOR.fields_by_name.get(name)
        if field is None:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        value = self.__dict__[name] = _converted(self.message, field)
        return value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.message.DESCRIPTOR.fields_by_name]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self.message == other.message

    def __reduce__(self) -> tuple[Any, ...]:
        return view, (self.message,)

    def __repr__(self) -> str:
        shown = (
            f"{field.name}={getattr(self, field.name)!r}"
            if isinstance(value, (str, int, float))
            else f"{field.name}=..."
            for field, value in self.message.ListFields()
        )
        return f"{self.message.DESCRIPTOR.name}({', '.join(shown)})"

    def to_dict(self) -> dict[str, Any]:
        """protobuf's JSON mapping, with the proto field names and with zeros."""
        from google.protobuf import __version__, json_format

        zeros = (
            "including_default_value_fields" if __version__.startswith("4.") else "always_print_fields_with_no_presence"
        )
        return json_format.MessageToDict(self.message, preserving_proto_field_name=True, **{zeros: True})  # type: ignore[arg-type]

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def _numbers(self, prefix: str, suffix: str = "") -> dict[str, float]:
        fields = self.message.ListFields()
        return {f"{prefix}{field.name}{suffix}": value for field, value in fields if isinstance(value, float)}


class Named(list[Any]):
    """A list whose items can also be had by name."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        for item in self:
            if item.name == key:
                return item
        raise KeyError(key)


class Definition(View):
    def __str__(self) -> str:
        return str(self.text)


class RetrievalResult(View):
    map: float | None
    map_tie_aware: float
    precision_at_k: float
    recall_at_k: float
    ndcg: float | None
    acg: float | None
    wap: float | None
    map_interval: View | None
    cutoffs: list[View]
    pr_by_rank: Any
    pr_by_radius: Any
    definition: Definition
    notes: list[str]

    @property
    def per_query(self) -> View | None:
        """That of the first cut-off."""
        return self.cutoffs[0].per_query

    def scalars(self, prefix: str = "") -> dict[str, float]:
        """The figures as a flat dict for TensorBoard, W&B or MLflow. Those of several cut-offs end in _K."""
        scalars = self._numbers(prefix)
        for cutoff in self.cutoffs if len(self.cutoffs) > 1 else ():
            scalars.update(cutoff._numbers(prefix, f"_{cutoff.top_k}"))
        if self.map_interval:
            scalars.update(self.map_interval._numbers(f"{prefix}map_"))
        return scalars


class TrackingResult(View):
    """With one tracker, it also has that tracker's attributes, such as `success_auc` and `sequences`."""

    protocol: str
    trackers: Named
    protocols: list[TrackingResult]
    definition: Definition
    notes: list[str]

    def __getattr__(self, name: str) -> Any:
        if (
            name == "message"
            or name not in self.message.DESCRIPTOR.fields_by_name["trackers"].message_type.fields_by_name
        ):
            return super().__getattr__(name)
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


class Image(View):
    file_name: str
    media_type: str
    data: bytes

    def save(self, folder: str | os.PathLike[str]) -> Path:
        path = Path(folder) / Path(self.file_name).name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.data)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error
        return path

    def _repr_png_(self) -> bytes | None:
        """Shows the plot in a notebook."""
        return self.data if self.media_type == "image/png" else None


_VIEWS = {
    "RetrievalResult": RetrievalResult,
    "TrackingResult": TrackingResult,
    "RetrievalDefinition": Definition,
    "TrackingDefinition": Definition,
    "Image": Image,
}


def view(message: Any) -> Any:
    return _VIEWS.get(message.DESCRIPTOR.name, View)(message)


def _converted(message: Any, field: Any) -> Any:
    value = getattr(message, field.name)
    if field.has_presence and not message.HasField(field.name):
        return None
    if field.enum_type:
        return enums.short_names(field.enum_type).get(value)
    if isinstance(value, (str, bytes, int, float)):
        return value
    if field.has_presence:
        return view(value)
    if field.message_type:
        return dict(value) if field.message_type.GetOptions().map_entry else Named(map(view, value))
    if field.type == field.TYPE_STRING:
        return list(value)
    if not value and message.DESCRIPTOR.name in ("QueryScores", "FrameScores"):
        return None
    return np.array(value, {field.TYPE_DOUBLE: np.float64, field.TYPE_BOOL: bool}.get(field.type, np.int64))
