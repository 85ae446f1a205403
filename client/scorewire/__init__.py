"""Exact, fast evaluation of retrieval by binary codes and of single-object tracking. Start with `connect`."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from scorewire.errors import (
    AccessError,
    AlreadyExistsError,
    CancelledError,
    DeadlineError,
    InputError,
    LimitError,
    NotFoundError,
    ScorewireError,
    SetupError,
    UnavailableError,
)
from scorewire.version import __version__

if TYPE_CHECKING:
    from scorewire.aio import AsyncClient, connect_async
    from scorewire.client import Client, connect
    from scorewire.results import RetrievalResult, TrackingResult
    from scorewire.sequences import Run, Truth
    from scorewire.stream import TrackingStream

# Imported on first use, so that the command line's help needs neither NumPy nor protobuf.
_MODULES = {
    "AsyncClient": "aio",
    "connect_async": "aio",
    "Client": "client",
    "connect": "client",
    "RetrievalResult": "results",
    "TrackingResult": "results",
    "Run": "sequences",
    "Truth": "sequences",
    "TrackingStream": "stream",
}

__all__ = [
    "AccessError",
    "AlreadyExistsError",
    "AsyncClient",
    "CancelledError",
    "Client",
    "DeadlineError",
    "InputError",
    "LimitError",
    "NotFoundError",
    "RetrievalResult",
    "Run",
    "ScorewireError",
    "SetupError",
    "TrackingResult",
    "TrackingStream",
    "Truth",
    "UnavailableError",
    "__version__",
    "connect",
    "connect_async",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'scorewire' has no attribute {name!r}")
    return getattr(importlib.import_module(f"scorewire.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
