"""What the HTTP port answers: calls, pages, signing in and out, and the few static files."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from functools import partial
from importlib import resources
from urllib.parse import parse_qs

from aiohttp import web

from scorewire.codec.services import METHODS
from scorewire.errors import InputError
from scorewire_server.errors import InvalidInput, LimitExceeded, NotFound, ServiceError, Unauthenticated
from scorewire_server.service.service import UNARY
from scorewire_server.serving.core import Core
from scorewire_server.serving.exchange import Exchange
from scorewire_server.web import json_calls, origins, pages, sessions
from scorewire_server.web.connections import Lobby
from scorewire_server.web.visit import Reply, Visit, whole_number

_CALLS = {METHODS[name].path: name for name in UNARY}
_STATIC = {"/style.css": "text/css", "/icon.svg": "image/svg+xml"}
_FORM_BYTES, _FORM_SECONDS = 16 << 10, 10
_PAGE_SECONDS = 120
_CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"
_HEADINGS = {400: "That cannot be shown", 403: "Not allowed", 404: "Not found", 429: "The server is busy"}


class Site:
    def __init__(self, core: Core, lobby: Lobby, is_secure: bool) -> None:
        """With `is_secure`, browsers reach the server over TLS, its own or a proxy's."""
        self._core, self._lobby, self._is_secure = core, lobby, is_secure
        self._sessions = sessions.Sessions()
        # The prefix has a browser refuse a cookie of this name from a neighbouring domain.
        self._cookie = "__Host-scorewire" if is_secure else "scorewire"

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        is_call = request.path.startswith("/scorewire.")
        try:
            origins.check(request.method, request.headers, any_host=self._is_secure)
            return await (self._call(request) if is_call else self._browse(request))
        except ServiceError as refusal:
            refusal.let_go()
            if request.writer.output_size > len(_CONTINUE):  # part of an answer has gone out
                raise asyncio.CancelledError from refusal
            status = json_calls.http_status(refusal)
            if is_call:
                return _response(Reply(json_calls.error_body(refusal), "application/json"), status)
            if isinstance(refusal, Unauthenticated):
                return self._sign_in_page(request.path_qs if request.method == "GET" else "/")
            heading = _HEADINGS.get(status, "The server could not answer")
            return _response(Visit(request.path).page("refusal", heading=heading, message=str(refusal)), status)

    async def _call(self, request: web.BaseRequest) -> web.StreamResponse:
        if (method := _CALLS.get(request.path)) is None:
            raise NotFound("there is no such unary call; those that stream need gRPC")
        if request.method != "POST":
            return _wrong_method("POST")
        if (
            request.content_type != "application/json"
            or request.headers.get("Content-Encoding", "identity") != "identity"
        ):
            hint = InvalidInput("send the request uncompressed, with the header 'Content-Type: application/json'")
            return _response(Reply(json_calls.error_body(hint), "application/json"), 415)
        timeout = request.headers.get("Connect-Timeout-Ms")
        seconds = None if timeout is None else whole_number("Connect-Timeout-Ms", timeout) / 1000
        async with self._admitted(request, method, request.headers.get("Authorization", ""), seconds) as exchange:
            read = partial(_read, request, self._core.message_bytes)
            data = await exchange.receive(read, request.content_length)
            # The call may have written to the store by now, so its answer cannot wait for memory.
            serialise = json_calls.serialiser(lambda size: exchange.hold(exchange.account.held + size))
            parse = json_calls.parser(METHODS[method].request)
            body = await exchange.unary(method, data, parse, serialise, json_calls.parsing_bytes)
            return await _send(request, exchange, Reply(body, "application/json"))

    async def _browse(self, request: web.BaseRequest) -> web.StreamResponse:
        path, cookie = request.path, request.cookies.get(self._cookie, "")
        if request.method == "POST" and path in ("/sign-in", "/sign-out"):
            self._sessions.end(cookie)
            return await self._sign_in(request) if path == "/sign-in" else self._redirect("/", "")
        if request.method not in ("GET", "HEAD"):
            return _wrong_method("GET, HEAD")
        if path in _STATIC:
            return _response(Reply(resources.files(__package__).joinpath(f"static{path}").read_bytes(), _STATIC[path]))
        if path == "/sign-in":
            return self._sign_in_page("/", status=200)
        if path not in pages.BY_PATH:
            raise NotFound("there is no such page")
        session = self._sessions.authorization(cookie)
        authorization = request.headers.get("Authorization", session)
        async with self._admitted(request, f"page {path}", authorization, _PAGE_SECONDS) as exchange:
            name = exchange.call.caller.name if session else ""
            visit = Visit(path, list(request.query.items()), name, exchange.call_method)
            reply = await exchange.run(partial(_build, visit))
            exchange.hold(2 * len(reply.body))
            return await _send(request, exchange, reply)

    @contextlib.asynccontextmanager
    async def _admitted(
        self, request: web.BaseRequest, name: str, authorization: str, seconds: float | None
    ) -> AsyncIterator[Exchange]:
        with self._lobby.admitted(request):
            async with self._core.admit(name, authorization, request.remote or "", seconds) as exchange:
                yield exchange

    async def _sign_in(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            async with asyncio.timeout(_FORM_SECONDS):
                form = parse_qs((await _read(request, _FORM_BYTES)).decode(errors="replace"))
        except TimeoutError:
            raise InvalidInput("the form did not arrive") from None
        authorization, following = f"Bearer {form.get('token', [''])[0].strip()}", form.get("next", ["/"])[0]
        # Anything else could lead to another site.
        following = following if re.fullmatch(r"/[a-z]*(\?[!-~]*)?", following) else "/"
        try:
            async with self._admitted(request, "page /sign-in", authorization, _FORM_SECONDS):
                return self._redirect(
                    following, self._sessions.begin(authorization) if self._core.asks_for_token else ""
                )
        except Unauthenticated:
            return self._sign_in_page(following, "That token is unknown, or was revoked.")

    def _sign_in_page(self, following: str, problem: str = "", status: int = 401) -> web.Response:
        return _response(Visit("/sign-in").page("sign_in", next=following, problem=problem), status)

    def _redirect(self, location: str, cookie: str) -> web.Response:
        """An empty cookie removes the one that is there."""
        response = web.Response(status=303, headers={**origins.HEADERS, "Location": location})
        seconds = sessions.LIFETIME_SECONDS if cookie else 0
        response.set_cookie(
            self._cookie, cookie, max_age=seconds, httponly=True, samesite="Lax", secure=self._is_secure
        )
        return response


def _build(visit: Visit) -> Reply:
    try:
        return pages.BY_PATH[visit.path](visit)
    except InputError as error:  # from the tables, which the pages share with the library
        raise InvalidInput(str(error)) from error


async def _read(request: web.BaseRequest, most: int) -> bytes:
    data = bytearray()
    if (request.content_length or 0) <= most:
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(_CONTINUE)
        try:
            while len(data) <= most and (piece := await request.content.readany()):
                data += piece
        except (web.RequestPayloadError, ConnectionError) as error:
            raise InvalidInput("the request's body is cut or malformed") from error
    if max(len(data), request.content_length or 0) > most:
        raise LimitExceeded(f"the request is above the limit of {most:,} bytes; a larger job needs a gRPC stream")
    return bytes(data)


async def _send(request: web.BaseRequest, exchange: Exchange, reply: Reply) -> web.Response:
    """Write the answer inside its call, so that its memory counts until a slow reader has taken it."""
    response = _response(reply)

    async def write() -> None:
        with contextlib.suppress(ConnectionError):
            await response.prepare(request)
            await response.write_eof()

    try:
        await exchange.send(write(), len(reply.body))
    except asyncio.CancelledError:
        if request.transport:
            request.transport.abort()
        raise
    return response


def _response(reply: Reply, status: int = 200) -> web.Response:
    headers = dict(origins.HEADERS)
    if reply.media_type == "image/svg+xml":
        headers["Content-Security-Policy"] = origins.SVG_POLICY
    if reply.file_name:
        headers["Content-Disposition"] = f'attachment; filename="{reply.file_name}"'
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    charset = "utf-8" if reply.media_type.startswith("text/") else None
    return web.Response(body=reply.body, status=status, headers=headers, content_type=reply.media_type, charset=charset)


def _wrong_method(allowed: str) -> web.Response:
    return web.Response(status=405, text=f"This takes {allowed}.\n", headers={**origins.HEADERS, "Allow": allowed})
