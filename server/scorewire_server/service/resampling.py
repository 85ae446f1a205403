"""Resampling's settings from their message, and its intervals as messages."""

from scorewire.v1 import common_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.metrics.resampling import Resampling
from scorewire_server.service.call import Call

_DEFAULT_RESAMPLES = 2000  # the ends of a 95% interval then rest on 50 resamples each
_DEFAULT_CONFIDENCE = 0.95


def settings_of(message: common_pb2.Bootstrap, call: Call) -> Resampling:
    limits.check("resamples", message.resamples, limits.MAX_RESAMPLES)
    if not 0 <= message.confidence < 1:
        raise InvalidInput(f"confidence must lie between 0 and 1, such as 0.95, not {message.confidence}")
    confidence = message.confidence or _DEFAULT_CONFIDENCE
    return Resampling(message.resamples or _DEFAULT_RESAMPLES, message.seed, confidence, call.check)


def interval(ends: tuple[float, float], settings: Resampling) -> common_pb2.Interval:
    bootstrap = common_pb2.Bootstrap(resamples=settings.resamples, seed=settings.seed, confidence=settings.confidence)
    return common_pb2.Interval(low=ends[0], high=ends[1], bootstrap=bootstrap)
