"""The Flask application: its pages, and what their templates can use."""

import secrets
from collections.abc import Collection

from flask import Flask, Response, jsonify, render_template
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from bidforge.errors import BidforgeError
from bidforge.review.desk import Desk
from bidforge.web import candidates, editing, exploring, practising, showing
from bidforge.web.context import wants_json
from bidforge.web.guards import guard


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
    )
    guard(app, names)
    app.register_error_handler(BidforgeError, _explain)
    app.register_error_handler(HTTPException, _explain)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(showing.FILTERS)
    app.jinja_env.globals.update(showing.GLOBALS, desk=desk)
    for module in (candidates, editing, exploring, practising):
        app.register_blueprint(module.pages)
    return app
