"""Requests and responses in protobuf's JSON, and errors, as in the Connect protocol's unary calls."""

import json
from collections.abc import Callable
from typing import Any

from google.protobuf import json_format

from scorewire_server import limits
from scorewire_server.errors import InvalidInput, ServiceError

MAX_VALUES = 1_000_000  # seconds of parsing, which cannot be interrupted; an array in base64 is one value

_HTTP_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_MESSAGE_CHARACTERS = 2000
_MAX_ANSWER_BYTES = 32 << 20
_ANSWER_COPIES = 30  # a number of 8 bytes becomes an object, a piece of text and the body


def http_status(refusal: ServiceError) -> int:
    return _HTTP_STATUSES.get(refusal.status, 500)


def error_body(refusal: ServiceError) -> bytes:
    code = refusal.status.lower().replace("cancelled", "canceled")
    return json.dumps({"code": code, "message": str(refusal)[:_MESSAGE_CHARACTERS]}).encode()


def parsing_bytes(data: bytes) -> int:
    """The most memory that parsing can take. Marks inside strings only make it larger."""
    containers, values = data.count(b"{") + data.count(b"["), data.count(b",")
    limits.check("values in a JSON request (send arrays as `data`, in base64)", containers + values, MAX_VALUES)
    return 8 * len(data) + 800 * containers + 150 * values


def parser(request_type: Any) -> Callable[[bytes], Any]:
    def parse(data: bytes) -> Any:
        try:
            # Calling back into Python for each number lets the event loop run; json alone would hold it up.
            numbers = {"parse_int": lambda text: int(text), "parse_float": lambda text: float(text)}
            document = json.loads(data or b"{}", object_pairs_hook=_without_repeats, **numbers)  # type: ignore[arg-type]
            if not isinstance(document, dict):
                raise ValueError("it is not a JSON object")
            return json_format.ParseDict(document, request_type())
        except (ValueError, TypeError, OverflowError, RecursionError, json_format.ParseError) as error:
            cause = " ".join(str(error)[:_MESSAGE_CHARACTERS].split())
            raise InvalidInput(f"the body is not a {request_type.__name__} in JSON: {cause}") from error

    return parse


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("an object has one key twice")
    return fields


def serialiser(reserve: Callable[[int], None]) -> Callable[[Any], bytes]:
    def serialise(response: Any) -> bytes:
        size = response.ByteSize()
        limits.check("bytes in an answer as JSON (use gRPC for more)", size, _MAX_ANSWER_BYTES)
        reserve(_ANSWER_COPIES * size)
        # Encoding piece by piece happens in Python, and so lets the event loop run.
        return "".join(json.JSONEncoder().iterencode(json_format.MessageToDict(response))).encode()

    return serialise
