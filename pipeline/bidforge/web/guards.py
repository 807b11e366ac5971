"""Who may talk to a server on this machine."""

from collections.abc import Collection
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

LOOPBACK = ("localhost", "127.0.0.1", "::1")
MAX_REQUEST = 1 << 20  # bytes
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with none at all, a form would send `Origin: null`
    "X-Content-Type-Options": "nosniff",
}


def _check_sender(names: Collection[str], origins: Collection[str]) -> None:
    """The Host test stops a site that points its own name at this machine. The others stop a site's pages."""
    headers = request.headers
    if urlsplit(f"//{request.host}").hostname not in names:
        abort(403, "this server does not answer to that host name: see --allow-host")
    if headers.get("Origin") in origins:
        return
    followed_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    foreign = headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none") and not followed_link
    if foreign or headers.get("Origin", request.host_url).rstrip("/") != request.host_url.rstrip("/"):
        abort(403, "this server refuses requests from other origins")


def _secure(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def guard(app: Flask, names: Collection[str] = (), origins: Collection[str] = ()) -> None:
    """Answer only to loopback and these host names, and only to the server's own pages and those of these origins."""
    known, allowed = {name.lower().strip("[]") for name in (*LOOPBACK, *names)}, frozenset(origins)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST
    app.before_request(lambda: _check_sender(known, allowed))
    app.after_request(_secure)
