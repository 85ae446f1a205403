"""Exact, fast evaluation of rankings and of tracking. Start with `connect`."""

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
    ScorewireWarning,
    SetupError,
    UnavailableError,
)
from scorewire.version import __version__

if TYPE_CHECKING:
    from scorewire.aio import AsyncClient, connect_async
    from scorewire.client import Client, connect
    from scorewire.mot.result import MotResult
    from scorewire.mot.stream import MotStream
    from scorewire.retrieval.result import RetrievalResult
    from scorewire.tabular.pivot import table
    from scorewire.tracking.result import TrackingResult
    from scorewire.tracking.sequences import Run, Truth
    from scorewire.tracking.stream import TrackingStream

# Imported on first use, so that the command line's help needs neither NumPy nor protobuf.
_MODULES = {
    "AsyncClient": "aio",
    "connect_async": "aio",
    "Client": "client",
    "connect": "client",
    "MotResult": "mot.result",
    "MotStream": "mot.stream",
    "table": "tabular.pivot",
    "RetrievalResult": "retrieval.result",
    "TrackingResult": "tracking.result",
    "Run": "tracking.sequences",
    "Truth": "tracking.sequences",
    "TrackingStream": "tracking.stream",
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
    "MotResult",
    "MotStream",
    "NotFoundError",
    "RetrievalResult",
    "Run",
    "ScorewireError",
    "ScorewireWarning",
    "SetupError",
    "TrackingResult",
    "TrackingStream",
    "Truth",
    "UnavailableError",
    "__version__",
    "connect",
    "connect_async",
    "table",
]


if not TYPE_CHECKING:  # so that a type checker refuses a misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'scorewire' has no attribute {name!r}")
        return getattr(importlib.import_module(f"scorewire.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
