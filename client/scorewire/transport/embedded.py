"""The service in this process, with no port and no gRPC. No other module of the client imports the server."""

import getpass
import importlib.util
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorewire import errors
from scorewire.transport.base import Control, Stream, Transport

if TYPE_CHECKING:
    from scorewire_server.service.call import Call
    from scorewire_server.service.service import Service


def _require_server() -> None:
    spec = importlib.util.find_spec("scorewire_server")
    if spec is None or spec.origin is None:  # the folder of cached kernels outlives an uninstall
        raise errors.SetupError(
            "this is the client-only install: name a server with --server or SCOREWIRE_SERVER, "
            "or install everything with `pip install .` at the top of the clone"
        )


@contextmanager
def _translated() -> Iterator[None]:
    from scorewire_server.errors import ServiceError

    try:
        yield
    except ServiceError as refusal:
        raise errors.from_status(refusal.status, str(refusal)) from None


class Embedded(Transport):
    def __init__(self, data_dir: Path | None, threads: int | None) -> None:
        _require_server()
        from scorewire_server.service.call import Caller
        from scorewire_server.service.resources import Config

        self._config = Config(data_dir, threads)
        # Whoever can open the data folder can do anything to it.
        self._caller = Caller(_user_name() if data_dir else "", is_admin=True)
        self._pid = 0
        self._service()

    def _service(self) -> Service:
        if self._pid != os.getpid():  # threads and locks do not survive a fork
            from scorewire_server.service.service import Service

            self._running, self._pid = Service(self._config), os.getpid()
        return self._running

    def _call(self, control: Control) -> Call:
        from scorewire_server.service.call import Call

        control.check()
        return Call(self._caller, control.check, control.progress or _ignore)

    def unary(self, method: str, request: Any, control: Control, large: bool = False) -> Any:
        with _translated():
            return self._service().unary(method, request, self._call(control))

    def open(self, method: str, control: Control) -> Stream:
        with _translated():
            return _EmbeddedStream(self._service(), method, self._call(control))

    def warm_up(self, kind: str) -> None:
        from scorewire_server.service import kinds

        with _translated():
            kinds.find(kind).evaluation.warm()

    def close(self) -> None:
        if self._pid == os.getpid():
            self._running.close()
        self._pid = 0


class _EmbeddedStream:
    def __init__(self, service: Service, method: str, call: Call) -> None:
        self._service, self._session, self._call = service, service.open(method, call), call
        self._answer = None

    def send(self, request: Any) -> None:
        self._call.check()
        with _translated():
            self._answer = self._service.feed(self._session, request)

    def receive(self, last: bool) -> Any:
        return self._answer

    def close(self) -> None:
        """The session holds only memory."""


def _ignore(done: int, total: int) -> None:
    pass


def _user_name() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have no name
        return "local"


def serve(config: dict[str, Any], network: dict[str, Any], ready: Callable[[str], None]) -> None:
    _require_server()
    from scorewire_server.service.resources import Config
    from scorewire_server.serving import server

    with _translated():
        server.serve(Config(**config), server.Network(**network), ready)


def make_certificate(data_dir: Path, hosts: Sequence[str]) -> Path:
    _require_server()
    from scorewire_server.serving import certificates

    with _translated():
        return certificates.create(data_dir, hosts)


def back_up(data_dir: Path, target: Path) -> None:
    _require_server()
    from scorewire_server.store import backup

    with _translated():
        backup.copy(data_dir, target)
