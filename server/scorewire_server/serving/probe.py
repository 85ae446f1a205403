"""Ask the server on this machine whether it is healthy: `python -m scorewire_server.serving.probe [PORT]`.

The one call is written as HTTP/2 frames, because grpcio cannot connect without verifying the certificate, and a
container's health check knows neither its names nor its issuer. No token is sent and only loopback is called.
"""

import argparse
import os
import socket
import ssl
import struct
import sys
import time

_HOST = "127.0.0.1"
_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_FRAME_HEAD = struct.Struct(">3sBBI")  # length, kind, flags, stream
_DATA, _HEADERS, _RST_STREAM, _SETTINGS = 0, 1, 3, 4
_END_STREAM, _ACK, _END_HEADERS = 1, 1, 4
_CALL = 1  # a client's first stream
# A gRPC message is a compression flag, a 32-bit length and the protobuf bytes.
_REQUEST = b"\0\0\0\0\0"  # HealthCheckRequest(service=""), the server as a whole
_SERVING = b"\0\0\0\0\x02\x08\x01"  # HealthCheckResponse(status=SERVING)


def is_serving(port: int, seconds: float) -> bool:
    """Call grpc.health.v1.Health/Check, with TLS if the server has it. Raises OSError if no answer comes."""
    deadline = time.monotonic() + seconds
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    try:
        secure = context.wrap_socket(socket.create_connection((_HOST, port), seconds))
    except (ssl.SSLError, ConnectionResetError):
        with socket.create_connection((_HOST, port), _left(deadline)) as plain:
            return _check(plain, "http", deadline) == _SERVING
    with secure:
        return _check(secure, "https", deadline) == _SERVING


def _check(connection: socket.socket, scheme: str, deadline: float) -> bytes:
    """The body of the response, which is empty if the call fails."""
    headers = {
        ":method": "POST",
        ":scheme": scheme,
        ":path": "/grpc.health.v1.Health/Check",
        ":authority": _HOST,
        "content-type": "application/grpc",
        "te": "trailers",
    }
    # HPACK's plainest form: a zero, then the name and the value, each after its length.
    block = "".join(f"\0{len(name):c}{name}{len(value):c}{value}" for name, value in headers.items()).encode()
    connection.sendall(
        _PREFACE
        + _frame(_SETTINGS, 0, 0)
        + _frame(_HEADERS, _END_HEADERS, _CALL, block)
        + _frame(_DATA, _END_STREAM, _CALL, _REQUEST)
    )
    body = b""
    while True:
        length, kind, flags, stream = _FRAME_HEAD.unpack(_read(connection, _FRAME_HEAD.size, deadline))
        payload = _read(connection, int.from_bytes(length), deadline)
        if kind == _SETTINGS and not flags & _ACK:
            connection.sendall(_frame(_SETTINGS, _ACK, 0))
        elif stream == _CALL and kind == _DATA:
            body += payload
        elif stream == _CALL and (kind == _RST_STREAM or (kind == _HEADERS and flags & _END_STREAM)):
            return body


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return _FRAME_HEAD.pack(len(payload).to_bytes(3), kind, flags, stream) + payload


def _read(connection: socket.socket, size: int, deadline: float) -> bytes:
    received = b""
    while len(received) < size:
        connection.settimeout(_left(deadline))
        if not (part := connection.recv(size - len(received))):
            raise ConnectionError("the connection closed without a gRPC answer")
        received += part
    return received


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description="Exit 0 if the server on this machine is healthy, and 1 if not.")
    default = os.environ.get("SCOREWIRE_PROBE_PORT") or "50051"
    parser.add_argument("port", nargs="?", type=int, default=default, help="default: SCOREWIRE_PROBE_PORT, or 50051")
    parser.add_argument("--timeout", type=float, default=5, metavar="SECONDS", help="default: 5")
    given = parser.parse_args()
    if not (0 < given.port < 2**16 and 0 < given.timeout <= 3600):
        parser.error("the port is from 1 to 65535, and the timeout above 0 and at most 3600")
    try:
        if not is_serving(given.port, given.timeout):
            sys.exit(f"{_HOST}:{given.port} is not healthy: it answers, but not with SERVING")
    except OSError as error:
        sys.exit(f"{_HOST}:{given.port} is not healthy: {error}")


if __name__ == "__main__":
    main()
