"""What the pages take from the application and from a request."""

from dataclasses import fields
from typing import Any, cast

from flask import current_app, request
from werkzeug.local import LocalProxy

from bidforge.review.desk import Desk

desk = cast(Desk, LocalProxy(lambda: current_app.extensions["desk"]))


def wants_json() -> bool:
    return request.accept_mimetypes.best == "application/json"


def given[T](kind: type[T]) -> T:
    """A dataclass of text fields, filled in from the query or the form."""
    names = [field.name for field in fields(cast(Any, kind))]
    return kind(**{name: request.values[name] for name in names if name in request.values})
