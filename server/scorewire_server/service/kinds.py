"""The kinds of evaluation, and what each must answer. Shared code reaches a kind only through here.

A kind NAME is the folder `kinds/NAME` with the modules below, each imported when it is first needed. On the wire it has
the calls EvaluateName and StreamName, and a field NAME in CompareRequest, PlotRequest and GetRunResponse.
"""

import importlib
from collections.abc import Callable, Collection, Sequence
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from scorewire.v1 import common_pb2, store_pb2
from scorewire_server.errors import InvalidInput
from scorewire_server.service.call import Call

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from scorewire.v1 import plots_pb2
    from scorewire_server.metrics.resampling import Floats, Statistic
    from scorewire_server.plots.chart import Source
    from scorewire_server.service.resources import Resources
    from scorewire_server.store.datasets import Stored

NAMES = ("retrieval", "tracking", "mot")

Contents = tuple[dict[str, Any], dict[str, "NDArray[Any]"]]
"""A data set's description, which must suit JSON, and its arrays. Both are part of the stored format."""


class Context(NamedTuple):
    """What the pipeline gives an evaluation."""

    resources: Resources
    call: Call
    dataset: Stored | None
    is_recorded: bool
    """The result will be kept, and must hold what a later comparison needs."""
    is_sealed: bool
    """The caller may learn nothing of the truth but its names and lengths. So nothing else of it may decide whether
    the call is refused, or appear in the words of a refusal: a refused call is not counted against the quota."""


class Evaluation(Protocol):
    """One job, unary or streamed alike. It is made before any array is read, and refuses wrong options then."""

    def add(self, part: Any) -> None:
        """Take the next message of data."""

    def running(self, result: Any) -> None:
        """Fill in the scores so far. It is called only if the kind's stream can ask for them."""

    def finish(self, commit: Any, result: Any) -> None:
        """Fill in the result, with its `summaries` and `warnings`. A unary call has None for a commit."""

    def trim(self, result: Any) -> None:
        """Remove what the result holds only because it was to be recorded."""


class EvaluationModule(Protocol):
    Evaluation: Callable[[Any, Context], Evaluation]
    warm: Callable[[], None]
    """Loads or compiles the kernels, so that a server's first caller need not wait."""


class Builder(Protocol):
    """A data set being uploaded."""

    def add(self, part: Any) -> None: ...

    def finish(self, commit: Any) -> Contents: ...


class DatasetModule(Protocol):
    PARTS: tuple[str, str]
    """The fields of AddDatasetRequest that carry its data and its commit."""
    Builder: Callable[[store_pb2.DatasetHeader, Call], Builder]
    describe: Callable[[dict[str, Any], store_pb2.Dataset], None]
    """Fills in a data set's message, `contents` included, from its description."""


class Samples(NamedTuple):
    """One method's or tracker's values by query or sequence, in an order that its identity fixes."""

    name: str
    summary: common_pb2.Summary
    terms: Floats
    """Terms x samples. The figure that ranks it follows from each term's sum."""
    statistic: Statistic
    stored_digest: str = ""
    """The digest by which runs of format 1 know this truth, where their identity could not be given today's."""


class SummaryModule(Protocol):
    UNIT: str
    """What samples are, such as "queries"."""
    samples: Callable[[Any], Sequence[Samples]]
    """Those of each method or tracker in a result, which a client sent and so may be malformed."""
    split: Callable[[Any], dict[str, Any]]
    """A result as the results of its single methods or trackers, by name."""
    upgrade: Callable[[Any, Stored | None], None]
    """Adds the summaries to a result from before there were any. It gets the data set if that is known."""


class ChartsModule(Protocol):
    sources: Callable[[Sequence[Any], plots_pb2.PlotRequest], list[Source]]


class SealedModule(Protocol):
    """What a member may give and see on a sealed data set, besides what `sealing` allows for every kind.

    Where the headline figures depend on the protocol, it also has `add_headlines(result)`, which copies them into
    their fields from the summaries. It gets only what the member will see, so it can leak nothing.
    """

    OPTIONS: Collection[str]
    RESULT_FIELDS: Collection[str]
    """Paths such as "trackers.name". A path never names a whole message, or its later fields would show."""
    DATASET_FIELDS: Collection[str]


class Kind:
    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def evaluation(self) -> EvaluationModule:
        return self._module("evaluation")

    @property
    def dataset(self) -> DatasetModule:
        return self._module("dataset")

    @property
    def summary(self) -> SummaryModule:
        return self._module("summary")

    @property
    def charts(self) -> ChartsModule:
        return self._module("charts")

    @property
    def sealed(self) -> SealedModule:
        return self._module("sealed")

    @property
    def limits(self) -> ModuleType:
        """Its constants MAX_... and its PROTOCOL_NAMES, which GetInfo lists. It imports nothing heavy."""
        return self._module("limits")

    def new_result(self) -> Any:
        return getattr(store_pb2.GetRunResponse(), self.name).__class__()

    def _module(self, name: str) -> Any:
        return _imported(f"scorewire_server.kinds.{self.name}.{name}")


_imported = cache(importlib.import_module)
ALL = {name: Kind(name) for name in NAMES}


def find(name: str) -> Kind:
    if name not in ALL:
        raise InvalidInput(f"there is no kind of evaluation {name[:50]!r}; choose one of {', '.join(ALL)}")
    return ALL[name]


def unnamed(header: store_pb2.DatasetHeader) -> str:
    """The kind of a data set whose header names none."""
    return "tracking" if header.protocol else "retrieval"


def carried(request: Any) -> list[Kind]:
    """The kinds whose results a request to compare or plot holds."""
    return [kind for name, kind in ALL.items() if getattr(request, name)]
