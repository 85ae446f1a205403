"""Reading from grpc.aio."""

import asyncio
from typing import Any


def read(context: Any) -> "asyncio.Future[Any]":
    """The next message or EOF. gRPC never frees a message that came for a cancelled read, so the read goes on."""
    return asyncio.shield(context.read())
