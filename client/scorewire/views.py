"""Messages as Python objects. A class declares the fields of its message in protos/, and a test holds the two equal."""

import json
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from scorewire import kinds
from scorewire.codec import enums

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_CLASSES: dict[str, type[View]] = {}


class View:
    """A message in which a figure that was not computed is None, numbers are NumPy arrays and enums are short names.

    It can be compared and pickled. `message` is the protobuf message itself.
    """

    _empty_is_none = False
    """Whether a list of numbers that is empty was not computed."""

    def __init__(self, message: Any) -> None:
        self.message = message

    def __init_subclass__(cls, message: str | None = None) -> None:
        _CLASSES[message or cls.__name__] = cls

    if not TYPE_CHECKING:  # so that a type checker knows only the declared fields

        def __getattr__(self, name: str) -> Any:
            return self._field(name)

    def _field(self, name: str) -> Any:
        field = None if name == "message" else self.message.DESCRIPTOR.fields_by_name.get(name)
        if field is None:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        value = self.__dict__[name] = self._converted(field)
        return value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.message.DESCRIPTOR.fields_by_name]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self.message == other.message

    def __reduce__(self) -> tuple[Any, ...]:
        return view, (self.message,)

    def __repr__(self) -> str:
        shown = (
            f"{field.name}={self._field(field.name)!r}"
            if isinstance(value, (str, int, float)) or field.name == "notes" or _is_map(field)
            else f"{field.name}=..."
            for field, value in self.message.ListFields()
        )
        return f"{self.message.DESCRIPTOR.name}({', '.join(shown)})"

    def to_dict(self) -> dict[str, Any]:
        """Return protobuf's JSON mapping of the message, with the proto field names and with zeros."""
        from google.protobuf import json_format

        fields = json_format.MessageToDict(
            self.message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
        )
        _sort_maps(fields, self.message.DESCRIPTOR)
        return fields

    def to_json(self) -> str:
        """Return `to_dict` as the text that the command line's --json prints."""
        return json.dumps(self.to_dict())

    def _numbers(self, prefix: str, suffix: str = "") -> dict[str, float]:
        fields = self.message.ListFields()
        return {f"{prefix}{field.name}{suffix}": value for field, value in fields if isinstance(value, float)}

    def _converted(self, field: Any) -> Any:
        value = getattr(self.message, field.name)
        if field.has_presence and not self.message.HasField(field.name):
            return None
        if field.enum_type:
            return enums.short_names(field.enum_type).get(value)
        if isinstance(value, (str, bytes, int, float)):
            return value
        if field.has_presence:
            return view(value)
        if field.message_type:
            return dict(sorted(value.items())) if _is_map(field) else Named(map(view, value))
        if field.type == field.TYPE_STRING:
            return list(value)
        if not value and self._empty_is_none:
            return None
        types = {field.TYPE_DOUBLE: np.float64, field.TYPE_FLOAT: np.float64, field.TYPE_BOOL: bool}
        return np.array(value, types.get(field.type, np.int64))


class Named[Item](list[Item]):
    """A list whose items can also be had by name, as in `result.trackers["KCF"]`."""

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> Item: ...

    @overload
    def __getitem__(self, key: slice) -> list[Item]: ...

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        for item in self:
            if getattr(item, "name", None) == key:
                return item
        raise KeyError(key)


def view(message: Any) -> Any:
    """The object for a message, of the class that declares its fields."""
    name = message.DESCRIPTOR.name
    if name not in _CLASSES and (kind := kinds.of(message)):
        kinds.module(kind, "result")
    return _CLASSES.get(name, View)(message)


def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _sort_maps(fields: dict[str, Any], descriptor: Any) -> None:
    """protobuf orders a map anew in each process, and equal results should print alike."""
    for name, value in fields.items():
        field = descriptor.fields_by_name[name]
        if _is_map(field):
            fields[name] = dict(sorted(value.items()))
        elif field.message_type:
            for item in value if isinstance(value, list) else [value]:
                _sort_maps(item, field.message_type)
