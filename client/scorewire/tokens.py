"""Access tokens: `client.tokens`."""

import builtins
from typing import Literal

from scorewire import values
from scorewire.calls import Connected
from scorewire.codec.enums import number_of
from scorewire.options import checked
from scorewire.v1 import tokens_pb2 as pb
from scorewire.views import View


class Token(View):
    """A token, without its secret. Its name is the author of the runs that it records."""

    name: str
    role: str
    time: str


class Tokens(Connected):
    """The tokens of a server with a data folder. Only an administrator may manage them."""

    @checked()
    def add(self, name: str, role: Literal["member", "admin"] = "member") -> str:
        """Make a token and return its secret, which is never shown again."""
        request = pb.AddTokenRequest(name=values.text("name", name), role=number_of(pb.Role, role, "role"))
        return str(self._calls.once("AddToken", request).secret)

    def list(self) -> builtins.list[Token]:
        """List the tokens, in the order of their names."""
        return [Token(each) for each in self._calls.unary("ListTokens", pb.ListTokensRequest()).tokens]

    def revoke(self, name: str) -> None:
        """Revoke a token and end its open calls. Its runs stay."""
        self._calls.once("RevokeToken", pb.RevokeTokenRequest(name=values.text("name", name)))
