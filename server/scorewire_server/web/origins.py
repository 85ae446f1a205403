"""Keeps other sites' pages out. A browser sends their requests from inside the network, and with the user's cookie."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from scorewire.codec import addresses
from scorewire_server.errors import PermissionDenied

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self'; style-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
SVG_POLICY = "default-src 'none'; style-src 'unsafe-inline'; sandbox"


def check(method: str, headers: Mapping[str, str], any_host: bool) -> None:
    """With `any_host`, a certificate already ties the server to its names."""
    host = headers.get("Host", "").lower()
    # A site can point its own name at this machine, and its pages would then count as ours.
    if not any_host and ("," in host or host.startswith("unix") or not addresses.is_local(host)):
        raise PermissionDenied("this server answers only to localhost or a loopback address; see --behind-proxy")
    origin = headers.get("Origin")
    is_foreign = origin is not None and _without_default_port(_netloc(origin)) != _without_default_port(host)
    follows_a_link = method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    if is_foreign or (headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not follows_a_link):
        raise PermissionDenied("a page of another site may not use this server; a proxy must pass on the Host header")


def _netloc(origin: str) -> str:
    try:
        return urlsplit(origin).netloc.lower() or "null"
    except ValueError:
        return "null"


def _without_default_port(host: str) -> str:
    return host.removesuffix(":443")
