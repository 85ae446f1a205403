"""Makes calls on a transport, with their timeouts and retries, in the foreground or the background."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, InvalidStateError
from typing import Any, NoReturn

from scorewire.results import received
from scorewire.transport.base import Control, Progress, Transport
from scorewire.v1.evaluation_pb2 import GetInfoRequest


class Calls:
    def __init__(self, transport: Transport, timeout: float | None) -> None:
        self.transport, self._timeout = transport, timeout
        self._background: set[threading.Thread] = set()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a scorewire client cannot be pickled, which would put its token in a checkpoint: "
            "call scorewire.connect() in the process that needs it"
        )

    def control(self, timeout: float | None = None, progress: Progress | None = None) -> Control:
        return Control(self._timeout if timeout is None else timeout, progress)

    def unary(self, method: str, request: Any, control: Control | None = None, large: bool = False) -> Any:
        """For calls that are safe to repeat."""
        chosen = control or self.control()
        return self.transport.retrying(lambda: self.transport.unary(method, request, chosen, large), chosen)

    def once(self, method: str, request: Any) -> Any:
        """For calls that are not safe to repeat: wait until the server answers, then try once."""
        control = self.control()
        self.unary("GetInfo", GetInfoRequest(), control)
        return self.transport.unary(method, request, control)

    def upload(self, method: str, requests: Callable[[], Iterable[Any]], control: Control) -> Any:
        """`requests` is called again for each try."""
        return self.transport.retrying(lambda: self.transport.upload(method, requests(), control), control)

    def submit[T](self, work: Callable[[], T], control: Control, records: str) -> Future[T]:
        """The future stays pending until the work ends, so that cancelling it can stop work that has begun.

        `records` names the run that the work records, if any. That may never be collected, so a failure is logged too.
        """
        future: Future[T] = Future()

        def run() -> None:
            with contextlib.suppress(InvalidStateError):  # it was cancelled
                try:
                    result = work()
                except Exception as error:
                    future.set_exception(error)
                    if records:
                        logging.getLogger("scorewire").error("the run %r was not recorded: %s", records, error)
                else:
                    future.set_result(result)
            self._background.discard(thread)

        def notice_cancellation(done: Future[T]) -> None:
            if done.cancelled():
                control.cancel()
                done.set_running_or_notify_cancel()  # wakes concurrent.futures.wait

        future.add_done_callback(notice_cancellation)
        thread = threading.Thread(target=run, name="scorewire-job")
        self._background.add(thread)
        thread.start()
        return future

    def submit_upload(self, method: str, requests: list[Any], control: Control) -> Future[Any]:
        """A whole streamed evaluation, in the background."""

        def work() -> Any:
            return received(self.upload(method, lambda: requests, control).result)

        return self.submit(work, control, records=requests[0].options.record.run)

    def close(self) -> None:
        """Waits for submitted calls, which may be recording."""
        for thread in list(self._background):
            if thread is not threading.current_thread():
                thread.join()
        self.transport.close()


class Connected:
    """The base of the classes whose methods make calls."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
