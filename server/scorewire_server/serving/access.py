"""Who a call's token says that the caller is."""

import hmac

from scorewire_server.errors import NotConfigured, Unauthenticated
from scorewire_server.service.call import Caller
from scorewire_server.service.resources import Resources

_ANYONE = Caller("anonymous", is_admin=True)  # where no token is asked for, there is nothing to administer
_ADMIN = Caller("admin", is_admin=True)


class Gate:
    def __init__(self, resources: Resources, admin_token: str | None, exposed: bool) -> None:
        self._tokens = resources.store.tokens if resources.config.data_dir else None
        self._admin_token = (admin_token or "").strip().encode()
        self.asks_for_token = bool(exposed or self._tokens or self._admin_token)
        if self.asks_for_token and not (self._admin_token or (self._tokens and self._tokens.all())):
            raise NotConfigured(
                "a server that stores data or is reachable from other machines asks for a token, and it has none: "
                "set SCOREWIRE_ADMIN_TOKEN, or run `scorewire init --data-dir DIR` and serve with that folder"
            )

    def identify(self, authorization: str) -> Caller:
        if not self.asks_for_token:
            return _ANYONE
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer" or not secret:
            raise Unauthenticated(
                "this server needs a token: set SCOREWIRE_TOKEN, or send 'authorization: Bearer TOKEN'"
            )
        if not secret.isascii():
            raise Unauthenticated("the token has a character that no token has")
        if self._admin_token and hmac.compare_digest(secret.encode(), self._admin_token):
            return _ADMIN
        if self._tokens and (token := self._tokens.find(secret)):
            return Caller(token.name, token.role == "admin")
        raise Unauthenticated("the token is unknown or was revoked")
