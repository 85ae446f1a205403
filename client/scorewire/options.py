"""The keyword options that every kind of evaluation takes, and the check on the names of all options."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict, cast

from scorewire import values
from scorewire.errors import InputError, nearest
from scorewire.v1 import common_pb2


class ResamplingOptions(TypedDict, total=False):
    """How intervals and paired tests resample. The same settings and input give the same figures."""

    resamples: int | None
    """The number of resamples, 2,000 by default."""
    seed: int
    """The seed of the random generator, 0 by default."""
    confidence: float | None
    """The coverage of an interval, 0.95 by default."""


class SharedOptions(ResamplingOptions, total=False):
    """The options of every evaluation."""

    bootstrap: bool
    """Also give a percentile interval for the ranking figure, by resampling queries or sequences."""
    dataset: str | None
    """The name of a stored data set that supplies the labels or the truth."""
    record: str | None
    """Keep the result as a step of the run of this name. Several trackers are kept as RUN/TRACKER."""
    step: int | None
    """The step to record, such as the epoch; 0 by default."""
    replace: bool
    """Replace that step if it exists. Later steps stay stored, and count as superseded until they are replaced too."""
    tags: Mapping[str, str | int | float] | None
    """Your own labels for the result, such as {"method": "CSQ", "seed": 1}, by which `table` lays results out."""
    notes: Sequence[str]
    """Texts to repeat in the result's notes, such as those of a file reader."""
    timeout: float | None
    """Seconds for the whole call, retries included."""


def checked[Function: Callable[..., Any]](declared: Any = None) -> Callable[[Function], Function]:
    """Refuse a keyword that is neither a parameter of the function nor a key of the TypedDict `declared`."""

    def decorate(function: Function) -> Function:
        code = function.__code__
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        known = {*parameters, *(declared.__optional_keys__ | declared.__required_keys__ if declared else ())} - {"self"}

        @functools.wraps(function)
        def with_check(*arguments: Any, **keywords: Any) -> Any:
            for name in keywords.keys() - known:
                raise InputError(f"{function.__name__} has no option {name!r}{nearest(name, known)}")
            return function(*arguments, **keywords)

        return cast(Function, with_check)

    return decorate


def bootstrap_message(options: ResamplingOptions) -> common_pb2.Bootstrap:
    resamples, confidence = options.get("resamples"), options.get("confidence")
    if confidence is not None and not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence}")
    return common_pb2.Bootstrap(
        resamples=None if resamples is None else values.whole("resamples", resamples, 1),
        seed=values.whole("seed", options.get("seed", 0)),
        confidence=confidence,
    )


def fill_shared(message: Any, options: SharedOptions) -> None:
    """Set the fields that every kind's options message has."""
    if options.get("bootstrap") or options.get("resamples") is not None:
        message.bootstrap.CopyFrom(bootstrap_message(options))
    if (dataset := options.get("dataset")) is not None:
        message.dataset = values.text("dataset", dataset)
    if (run := options.get("record")) is not None:
        message.record.run, message.record.replace = values.text("record", run), bool(options.get("replace"))
        message.record.step, message.record.request_id = values.whole("step", options.get("step") or 0), request_id()
    elif options.get("step") is not None or options.get("replace"):
        raise InputError("`step` and `replace` belong to a recorded run: name it with `record`")
    elif dataset is not None:
        message.request_id = request_id()
    if notes := options.get("notes"):
        message.notes.extend(values.text("a note", note) for note in values.listed(notes))
    if tags := options.get("tags"):
        if not isinstance(tags, Mapping):
            raise InputError(f"`tags` must be a dict, not {type(tags).__name__}")
        message.tags.update({values.text("a tag's key", key): values.text("a tag", str(tags[key])) for key in tags})


def request_id() -> str:
    return os.urandom(16).hex()
