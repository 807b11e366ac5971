"""The Flask application: who may talk to it, and what its templates can use."""

import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from bidforge.errors import BidforgeError
from bidforge.review.desk import Desk
from bidforge.web import candidates, editing, exploring, showing
from bidforge.web.context import wants_json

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


def _check_sender(names: Collection[str]) -> None:
    """The Host test stops a site that points its own name at this machine. The others stop a site's pages."""
    headers = request.headers
    if urlsplit(f"//{request.host}").hostname not in names:
        abort(403, "these pages do not answer to that host name: see --allow-host")
    followed_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    foreign = headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none") and not followed_link
    if foreign or headers.get("Origin", request.host_url).rstrip("/") != request.host_url.rstrip("/"):
        abort(403, "these pages refuse requests from other origins")


def _secure(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    message, status = (error.description, error.code) if isinstance(error, HTTPException) else (str(error), 400)
    if wants_json():
        return jsonify(error=message), status or 400
    if status == 403:  # tell a stranger nothing about the workspace
        return Response(message, 403, mimetype="text/plain")
    return render_template("error.html", message=message), status or 400


def create_app(desk: Desk, names: Collection[str] = ()) -> Flask:
    """`names` are host names to answer to besides those of loopback."""
    app = Flask(__name__)
    app.extensions["desk"] = desk
    app.config.update(
        SECRET_KEY=secrets.token_bytes(),  # for the cookie that carries a message to the next page
        SESSION_COOKIE_NAME="bidforge-review",
        SESSION_COOKIE_SAMESITE="Strict",
        MAX_CONTENT_LENGTH=MAX_REQUEST,
    )
    known = {name.lower().strip("[]") for name in (*LOOPBACK, *names)}
    app.before_request(lambda: _check_sender(known))
    app.after_request(_secure)
    app.register_error_handler(BidforgeError, _explain)
    app.register_error_handler(HTTPException, _explain)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(showing.FILTERS)
    app.jinja_env.globals.update(showing.GLOBALS, desk=desk)
    for module in (candidates, editing, exploring):
        app.register_blueprint(module.pages)
    return app
