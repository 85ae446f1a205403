"""Everything that the library raises. Each class stands for the gRPC status codes listed beside it.

A message names an option in backticks, as Python spells it: `top_k`, `replace=True`, `packed='msb'`. The command line
turns those into its flags.
"""

import importlib
import sys
import warnings
from collections.abc import Iterable
from types import ModuleType


class ScorewireError(Exception):
    """The base of all errors. The message is one line and enough on its own."""


class InputError(ScorewireError, ValueError):
    """An array, file or option is wrong (INVALID_ARGUMENT)."""


class NotFoundError(ScorewireError):
    """No data set, run or token has that name (NOT_FOUND)."""


class AlreadyExistsError(ScorewireError):
    """The name or step is taken (ALREADY_EXISTS)."""


class AccessError(ScorewireError):
    """The token is missing, unknown or not allowed to do this (UNAUTHENTICATED, PERMISSION_DENIED)."""


class SetupError(ScorewireError):
    """A package, a store or a server setting is missing (FAILED_PRECONDITION)."""


class LimitError(ScorewireError):
    """The job is past a limit, or the server is full (RESOURCE_EXHAUSTED)."""


class UnavailableError(ScorewireError):
    """The server or its cluster cannot be reached, or a stream was cut (UNAVAILABLE, ABORTED)."""


class DeadlineError(ScorewireError):
    """The call ran past its timeout (DEADLINE_EXCEEDED)."""


class CancelledError(ScorewireError):
    """The call was cancelled (CANCELLED)."""


class ScorewireWarning(UserWarning):
    """The figures were computed, but the input looks like a mistake. It is raised through `warnings`."""


def warn(message: str) -> None:
    """Raise a ScorewireWarning at the line that called the library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("scorewire."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScorewireWarning, stacklevel=level)


_BY_STATUS = {
    "INVALID_ARGUMENT": InputError,
    "NOT_FOUND": NotFoundError,
    "ALREADY_EXISTS": AlreadyExistsError,
    "UNAUTHENTICATED": AccessError,
    "PERMISSION_DENIED": AccessError,
    "FAILED_PRECONDITION": SetupError,
    "RESOURCE_EXHAUSTED": LimitError,
    "UNAVAILABLE": UnavailableError,
    "ABORTED": UnavailableError,
    "DEADLINE_EXCEEDED": DeadlineError,
    "CANCELLED": CancelledError,
}


def from_status(status: str, message: str) -> ScorewireError:
    """The error for the name of a gRPC status code."""
    return _BY_STATUS.get(status, ScorewireError)(message)


def nearest(name: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    import difflib

    spellings = {each.lower(): each for each in sorted(known)}
    found = difflib.get_close_matches(name.lower(), spellings, 1, 0)
    return f"; the nearest is {spellings[found[0]]!r}" if found else ""


def require(module: str, purpose: str) -> ModuleType:
    """Import an optional package, or say what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise SetupError(f"{purpose} needs {package}: run `pip install {package}`") from error
