"""The services of the contract, and the message classes of each call."""

from typing import Any, NamedTuple

from google.protobuf.message_factory import GetMessageClass

from scorewire.v1 import evaluation_pb2, store_pb2, tokens_pb2


class Method(NamedTuple):
    path: str
    request: Any
    response: Any


SERVICES = [
    each for file in (evaluation_pb2, store_pb2, tokens_pb2) for each in file.DESCRIPTOR.services_by_name.values()
]
METHODS = {
    method.name: Method(
        f"/{service.full_name}/{method.name}", GetMessageClass(method.input_type), GetMessageClass(method.output_type)
    )
    for service in SERVICES
    for method in service.methods
}
