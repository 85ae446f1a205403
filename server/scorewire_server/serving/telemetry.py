"""One log line for each call, and Prometheus metrics. Of a request they name only its caller and data set."""

import json
import logging
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import prometheus_client as prometheus

log = logging.getLogger("scorewire")

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300, 1800)


class JsonFormatter(logging.Formatter):
    """A record as one line of JSON, in which no text can start another line."""

    def format(self, record: logging.LogRecord) -> str:
        fields = {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))}
        fields.update(record.msg if isinstance(record.msg, dict) else {"message": record.getMessage()})
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return json.dumps(fields)


class Telemetry:
    def __init__(
        self, open_calls: Callable[[], int], waiting_calls: Callable[[], int], reserved_bytes: Callable[[], int]
    ) -> None:
        registry = self.registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        calls = prometheus.Counter("scorewire_calls", "Calls that ended.", ["method", "status"], registry=registry)
        seconds = prometheus.Histogram(
            "scorewire_call_seconds", "Length of calls.", ["method"], buckets=_BUCKETS, registry=registry
        )
        prometheus.Gauge("scorewire_open_calls", "Calls in progress.", registry=registry).set_function(open_calls)
        reserved = prometheus.Gauge("scorewire_reserved_bytes", "Memory that calls have claimed.", registry=registry)
        reserved.set_function(reserved_bytes)
        waiting = prometheus.Gauge("scorewire_waiting_calls", "Calls that wait for a place.", registry=registry)
        waiting.set_function(waiting_calls)
        self._series: Callable[[str, str], Any] = cache(
            lambda method, status: (calls.labels(method, status), seconds.labels(method))
        )

    def ended(self, method: str, caller: str, dataset: str, status: str, seconds: float, peer: str) -> None:
        calls, durations = self._series(method, status)
        calls.inc()
        durations.observe(seconds)
        line = {"method": method, "status": status, "ms": round(1000 * seconds, 2), "caller": caller, "peer": peer}
        log.info(line | ({"dataset": dataset} if dataset else {}))
