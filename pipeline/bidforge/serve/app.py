"""The Flask application: reading requests, one question or many, and reporting faults as JSON."""

import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import parse_hand, parse_vulnerability
from bidforge.errors import BidforgeError, did_you_mean
from bidforge.serve import ben
from bidforge.serve.answers import Answers, Json
from bidforge.web.guards import MAX_REQUEST, guard

MAX_BATCH = 10_000  # hands to bid, or calls to explain
_SWITCHES = {"": False, "false": False, "0": False, "true": True, "1": True}
_CROSS_ORIGIN = {"Access-Control-Allow-Headers": "Content-Type", "Access-Control-Max-Age": "600"}


def _reply(content: object, status: int = 200) -> Response:
    return Response(json.dumps(content, separators=(",", ":")), status, mimetype="application/json")


def _fault(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _reply({"error": error.description}, error.code or 400)
    return _reply({"error": str(error)}, 400)


def _checked(question: object, names: Collection[str]) -> Mapping[str, str]:
    """A misspelt name would silently ask something else."""
    if not isinstance(question, Mapping):
        raise BidforgeError(f"a question is a JSON object with {', '.join(names)}")
    for name, value in question.items():
        if name not in names:
            raise BidforgeError(f"unknown parameter {name[:40]!r}{did_you_mean(name[:40], names)}")
        if not isinstance(value, str):
            raise BidforgeError(f'{name!r} must be text, as in "auction": "P 1S P"')
    return question


def _switch(given: dict[str, str], name: str) -> bool:
    word = given.pop(name, "").lower()
    if word not in _SWITCHES:
        raise BidforgeError(f"{name!r} is true or false, not {word[:20]!r}")
    return _SWITCHES[word]


def _body(rest: Mapping[str, str]) -> Any:
    if rest:
        raise BidforgeError(
            f"a POST has its questions in its body, so {next(iter(rest))[:40]!r} cannot be in the address"
        )
    try:
        return json.loads(request.get_data())
    except (ValueError, RecursionError) as error:
        raise BidforgeError(f"the body is not JSON: {error}") from None


def _answered(answers: Answers, asked: object, answer: Callable[[object], Json], details: bool) -> Response:
    """In a batch, a bad question gets its `error` in its own place and spoils no other."""

    def result(question: object) -> Json:
        try:
            return answer(question)
        except BidforgeError as error:
            return {"error": str(error)}

    if not isinstance(asked, list):
        return _reply(answer(asked) | {"version": answers.version})
    if len(asked) > MAX_BATCH:
        raise BidforgeError(f"a batch can have at most {MAX_BATCH:,} questions, not {len(asked):,}")
    if details:
        raise BidforgeError("'details' are given for one question at a time")
    return _reply({"results": list(map(result, asked)), "version": answers.version})


def _bid(answers: Answers) -> Response:
    given = request.args.to_dict()
    details, brief = _switch(given, "details"), _switch(given, "brief")
    if ben.is_request(given):
        return _reply(ben.bid(answers, given, details))

    def answer(asked: object) -> Json:
        question = _checked(asked, ("hand", "auction", "vul"))
        if "hand" not in question:
            raise BidforgeError("'hand' is missing, as in hand=AK2.KQ2.A432.J32")
        calls, hand = parse_calls(question.get("auction", "")), parse_hand(question["hand"])
        vul = parse_vulnerability(question.get("vul") or "none")
        return answers.call(calls, hand, vul) if brief else answers.bid(calls, hand, vul, details)

    return _answered(answers, _body(given) if request.method == "POST" else given, answer, details)


def _explain(answers: Answers) -> Response:
    given = request.args.to_dict()
    details, room = _switch(given, "details"), MAX_BATCH
    if ben.is_request(given):
        return _reply(ben.explain(answers, given))

    def answer(asked: object) -> Json:
        nonlocal room
        calls = parse_calls(_checked(asked, ("auction",)).get("auction", ""))
        if (room := room - len(calls)) < 0:
            raise BidforgeError(f"one request can explain at most {MAX_BATCH:,} calls")
        return answers.explain(calls, details)

    return _answered(answers, _body(given) if request.method == "POST" else given, answer, details)


def _about(answers: Answers) -> Response:
    about = {"name": "bidforge", "system": answers.system, "version": answers.version, "entries": answers.size}
    limits = {"scoring": answers.database.scoring, "limits": {"batch": MAX_BATCH, "bytes": MAX_REQUEST}}
    return _reply(about | limits | ben.capabilities(answers))


def create_app(current: Callable[[], Answers], names: Collection[str] = (), origins: Collection[str] = ()) -> Flask:
    """Each request is answered wholly from the version that `current` gives. Pages of the `origins` may call it."""

    def share(response: Response) -> Response:
        if (origin := request.headers.get("Origin", "")) in origins:
            response.headers.update(_CROSS_ORIGIN | {"Access-Control-Allow-Origin": origin, "Vary": "Origin"})
        return response

    app = Flask(__name__, static_folder=None)
    guard(app, names, origins)
    if origins:
        app.after_request(share)
    app.register_error_handler(BidforgeError, _fault)
    app.register_error_handler(HTTPException, _fault)
    app.add_url_rule("/", "about", lambda: _about(current()))
    app.add_url_rule("/bid", "bid", lambda: _bid(current()), methods=["GET", "POST"])
    app.add_url_rule("/explain", "explain", lambda: _explain(current()), methods=["GET", "POST"])
    return app
