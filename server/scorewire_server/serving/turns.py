"""Which calls' threads may work now.

Few work at once, so that each token gets an equal share of the cores however many calls it makes, and so that the
event loop, which answers health checks, competes with only a few threads for Python's lock.
"""

import asyncio
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

_TURN_SECONDS = 0.02
_LOOP_TURN_SECONDS = 0.004  # a health check takes about ten turns of the event loop
_OVERDUE_SECONDS = 0.5  # a call that goes this long without a check may be waiting for a disk, so it makes room


@dataclass(eq=False)
class Worker:
    party: str
    seconds: float = 0
    """How long it has worked."""
    started: float = 0
    go: threading.Event = field(default_factory=threading.Event)


class Turns:
    def __init__(self, seats: int) -> None:
        self._seats = seats
        self._lock = threading.Lock()
        self._working: set[Worker] = set()
        self._waiting: list[Worker] = []
        self._last_served: dict[str, float] = {}

    def take(self, worker: Worker) -> None:
        with self._lock:
            if not self._waiting and len(self._working) < self._seats:
                return self._seat(worker)
            worker.go.clear()
            self._waiting.append(worker)
            self._fill_seats()
        worker.go.wait()
        return None

    def give_back(self, worker: Worker) -> None:
        with self._lock:
            self._unseat(worker)
            self._fill_seats()

    def offer(self, worker: Worker) -> None:
        """Let others have a turn, if this one has had its own."""
        if self._waiting and time.monotonic() - worker.started > _TURN_SECONDS:
            with self._lock:
                self._unseat(worker)
                worker.go.clear()
                self._waiting.append(worker)
                self._fill_seats()
            worker.go.wait()

    def patrol(self) -> None:
        with self._lock:
            self._fill_seats()

    def _fill_seats(self) -> None:
        """The token with the fewest seats goes first, and of its calls the one that has worked least."""
        recent = time.monotonic() - _OVERDUE_SECONDS
        while self._waiting and sum(each.started > recent for each in self._working) < self._seats:
            seated = Counter(each.party for each in self._working)
            chosen = min(
                self._waiting,
                key=lambda each: (seated[each.party], self._last_served.get(each.party, 0), each.seconds),
            )
            self._waiting.remove(chosen)
            self._seat(chosen)
            chosen.go.set()

    def _seat(self, worker: Worker) -> None:
        self._working.add(worker)
        worker.started = self._last_served[worker.party] = time.monotonic()

    def _unseat(self, worker: Worker) -> None:
        self._working.remove(worker)
        worker.seconds += time.monotonic() - worker.started


class LoopTurns:
    """Stops a working thread whenever the event loop has fallen behind, until it has had a turn.

    Python takes its lock from a thread only if that has held it without a break. One that lets go for microseconds, as
    around each small kernel call, has it back before the loop wakes, and could keep the loop out for most of a second.
    """

    def __init__(self) -> None:
        self._loop, self._asked = asyncio.get_running_loop(), time.monotonic()
        self._answered: threading.Event | None = None

    def offer(self) -> None:
        if time.monotonic() - self._asked > _LOOP_TURN_SECONDS:
            if self._answered:
                self._answered.wait(_OVERDUE_SECONDS)
            self._answered, self._asked = threading.Event(), time.monotonic()
            self._loop.call_soon_threadsafe(self._answered.set)
