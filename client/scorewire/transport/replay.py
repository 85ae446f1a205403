"""A long-lived stream that outlasts its connection."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from scorewire.errors import CancelledError, InputError, ScorewireError, UnavailableError
from scorewire.transport.base import Control, Stream, Transport


class ReplayingStream:
    """Keeps what it sent, up to a cap, and sends that again on a new connection. After any other failure it is dead."""

    def __init__(self, transport: Transport, method: str, control: Control, replay_bytes: int) -> None:
        self._transport, self._method, self._control, self._replay_bytes = transport, method, control, replay_bytes
        self._stream: Stream | None = None
        self._sent: list[Any] | None = []
        self._sent_bytes = 0
        self._end: ScorewireError | None = None
        self._pid = os.getpid()

    def check(self) -> None:
        if self._end:
            raise self._end
        if self._pid != os.getpid():
            raise InputError("a stream belongs to the process that opened it: open another in this one")

    def send(self, requests: Iterable[Any]) -> None:
        self.check()
        for request in requests:
            self._on_stream(lambda stream: stream.send(request))  # noqa: B023
            if self._sent is not None and self._transport.is_remote:
                self._sent.append(request)
                self._sent_bytes += request.ByteSize()
                if self._sent_bytes > self._replay_bytes:
                    self._sent = None

    def ask(self, request: Any, last: bool) -> Any:
        def exchange(stream: Stream) -> Any:
            stream.send(request)
            return stream.receive(last)

        return self._on_stream(exchange)

    def close(self, reason: ScorewireError) -> None:
        self._end, self._sent = self._end or reason, None
        if self._pid == os.getpid():
            self._drop()

    def _on_stream[T](self, action: Callable[[Stream], T]) -> T:
        def attempt() -> T:
            try:
                return action(self._stream or self._reopen())
            except ScorewireError:
                self._drop()
                raise

        self.check()
        try:
            return self._transport.retrying(attempt, self._control)
        except BaseException as error:  # even an interrupt leaves unknown what the server has
            self.close(error if isinstance(error, ScorewireError) else CancelledError("the stream was interrupted"))
            raise

    def _reopen(self) -> Stream:
        if self._sent is None:
            raise UnavailableError(
                f"the connection was lost, and the stream has sent more than the {self._replay_bytes:,} bytes "
                "that it keeps to send again (replay_bytes)"
            )
        self._stream = self._transport.open(self._method, self._control)
        for request in self._sent:
            self._stream.send(request)
        return self._stream

    def _drop(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            stream.close()
