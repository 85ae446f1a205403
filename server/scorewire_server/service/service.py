"""Every call by its name. The gRPC adapter and the embedded client both go through here."""

import importlib
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from scorewire.codec import CodecError
from scorewire.v1 import evaluation_pb2
from scorewire.version import __version__
from scorewire_server import limits
from scorewire_server.errors import InvalidInput, LimitExceeded
from scorewire_server.service import kinds
from scorewire_server.service.call import Call, Session
from scorewire_server.service.resources import Config, Resources

# Each is MODULE.HANDLER or MODULE.HANDLER.KIND, and is imported on first use: a short command needs few of them.
UNARY = {
    "GetInfo": "service.info",
    **{f"Evaluate{name.title()}": f"pipeline.evaluate.{name}" for name in kinds.NAMES},
    "Compare": "comparison.compare",
    "Plot": "plotting.plot",
    "GetDataset": "datasets.get",
    "ListDatasets": "datasets.list_all",
    "RemoveDataset": "datasets.remove",
    "ListRuns": "runs.list_all",
    "GetRun": "runs.get",
    "RemoveRun": "runs.remove",
    "GetLeaderboard": "runs.leaderboard",
    "AddToken": "tokens.add",
    "ListTokens": "tokens.list_all",
    "RevokeToken": "tokens.revoke",
}
STREAMING = {
    **{f"Stream{name.title()}": f"pipeline.Stream.{name}" for name in kinds.NAMES},
    "AddDataset": "datasets.AddStream",
}


@cache
def handler(method: str) -> Any:
    module, name, *kind = (UNARY | STREAMING)[method].split(".")
    return partial(getattr(importlib.import_module(f"{__package__}.{module}"), name), *map(kinds.find, kind))


class Service:
    """Raises only ServiceError for anything that a caller can cause."""

    def __init__(self, config: Config) -> None:
        self.resources = Resources(config)

    def unary(self, method: str, request: Any, call: Call) -> Any:
        return _guarded(handler(method), self.resources, request, call)

    def open(self, method: str, call: Call) -> Session:
        session: Session = handler(method)(self.resources, call)
        return session

    def feed(self, session: Session, request: Any) -> Any:
        return _guarded(session.feed, request)

    def close(self) -> None:
        self.resources.close()


def _guarded(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except CodecError as error:
        raise InvalidInput(str(error)) from error
    except MemoryError as error:
        raise LimitExceeded("the job does not fit in the machine's memory") from error


def info(resources: Resources, request: evaluation_pb2.GetInfoRequest, call: Call) -> evaluation_pb2.GetInfoResponse:
    protocols = {name: kind.limits.PROTOCOL_NAMES for name, kind in kinds.ALL.items()}
    return evaluation_pb2.GetInfoResponse(
        version=__version__,
        limits=limits.by_name(*(kind.limits for kind in kinds.ALL.values())) | resources.config.stated_limits(),
        protocols=protocols["tracking"],
        kinds=[{"name": name, "protocols": names} for name, names in protocols.items()],
        has_store=resources.config.data_dir is not None,
        threads=resources.threads,
        caller=call.caller.name,
    )
