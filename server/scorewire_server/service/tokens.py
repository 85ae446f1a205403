"""The calls that manage tokens."""

from scorewire.codec import enums
from scorewire.v1 import tokens_pb2 as pb
from scorewire_server.errors import InvalidInput
from scorewire_server.service import checks
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources


def add(resources: Resources, request: pb.AddTokenRequest, call: Call) -> pb.AddTokenResponse:
    call.caller.require_admin("add a token")
    if "/" in checks.stored_name("a token's name", request.name):
        raise InvalidInput("a token's name cannot hold a /, which separates a run's author from its name")
    role = enums.name_of(pb.Role, request.role)
    if request.name == "admin" and role != "admin":  # it would own the runs recorded with SCOREWIRE_ADMIN_TOKEN
        raise InvalidInput("the name 'admin' is for an administrator's token")
    return pb.AddTokenResponse(secret=resources.store.tokens.add(request.name, role))


def list_all(resources: Resources, request: pb.ListTokensRequest, call: Call) -> pb.ListTokensResponse:
    call.caller.require_admin("list tokens")
    response = pb.ListTokensResponse()
    for token in resources.store.tokens.all():
        response.tokens.add(name=token.name, role=enums.number_of(pb.Role, token.role, "role"), time=token.time)
    return response


def revoke(resources: Resources, request: pb.RevokeTokenRequest, call: Call) -> pb.RevokeTokenResponse:
    call.caller.require_admin("revoke a token")
    resources.store.tokens.revoke(request.name)
    return pb.RevokeTokenResponse()
