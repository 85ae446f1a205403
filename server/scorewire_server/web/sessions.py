"""Browsers that have signed in. The cookie is a random name for the token, which is checked again at every request."""

import secrets
import time
from typing import NamedTuple

LIFETIME_SECONDS = 14 * 24 * 3600

_MOST_FOR_A_TOKEN = 50  # a person's browsers; the oldest then make room


class _Session(NamedTuple):
    authorization: str
    ends: float


class Sessions:
    """They are kept in memory, so that no secret reaches the disk, and end when the server stops."""

    def __init__(self) -> None:
        self._by_cookie: dict[str, _Session] = {}

    def begin(self, authorization: str) -> str:
        now = time.time()
        own = [cookie for cookie, session in self._by_cookie.items() if session.authorization == authorization]
        ended = [cookie for cookie, session in self._by_cookie.items() if session.ends < now]
        for cookie in own[: 1 - _MOST_FOR_A_TOKEN] + ended:
            self.end(cookie)
        cookie = secrets.token_urlsafe(32)
        self._by_cookie[cookie] = _Session(authorization, now + LIFETIME_SECONDS)
        return cookie

    def authorization(self, cookie: str) -> str:
        """What stands in for the Authorization header; empty if the cookie names no session."""
        session = self._by_cookie.get(cookie)
        return session.authorization if session and session.ends > time.time() else ""

    def end(self, cookie: str) -> None:
        self._by_cookie.pop(cookie, None)
