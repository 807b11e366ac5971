"""The pages for practice."""

import re

import numpy as np
from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bidforge.bidding.explaining import shows
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.calls import format_calls
from bidforge.bridge.cards import NORTH, SOUTH
from bidforge.errors import BidforgeError
from bidforge.review import practice
from bidforge.review.table import Board, legal_calls
from bidforge.solving.optimum import side_optimum
from bidforge.solving.solver import whole_deals
from bidforge.web.context import desk

pages = Blueprint("practising", __name__)
_BOARD = re.compile(r"([0-3])([0-3])((?:-[01]?[0-9a-f]{1,15}){4})")


def _code(board: Board) -> str:
    """A board for the address bar, where it must not give the cards away."""
    return f"{board.dealer}{board.vul}" + "".join(f"-{hand:x}" for hand in board.hands)


def _board() -> Board:
    written = _BOARD.fullmatch(request.args["board"])
    hands = tuple(int(hand, 16) for hand in written[3].split("-")[1:]) if written else (0,) * 4
    if not written or not whole_deals(np.array([hands]))[0]:
        raise BidforgeError("this link does not hold a whole board: start a new deal")
    return Board(hands, int(written[1]), int(written[2]))


@pages.get("/practice")
def play() -> ResponseReturnValue:
    database, convention = desk.database, request.args.get("convention") or None
    if "board" not in request.args:
        board = practice.deal(database, convention or "", np.random.default_rng())
        return redirect(url_for(".play", board=_code(board), convention=convention))
    board = _board()
    calls = practice.until_south(database, board, parse_auction(request.args.get("auction", "")))
    legal, own = legal_calls(calls), range((SOUTH - board.dealer) % 4, len(calls), 4)
    return render_template(
        "practice.html",
        board=board,
        here={"board": _code(board), "convention": convention},
        conventions=practice.topics(database),
        calls=calls,
        shown=shows(database, calls),
        legal=legal,
        hint=practice.advice(database, board, calls) if legal else None,
        advised={
            place: practice.advice(database, board, calls[:place]) for place in (own if legal else range(len(calls)))
        },
        back=format_calls(calls[: own[-1]]) if own else None,
    )


@pages.get("/practice/result")
def result() -> str:
    board, calls = _board(), parse_auction(request.args.get("auction", ""))
    return render_template("debrief.html", debrief=practice.debrief(desk.database, board, calls), code=_code(board))


@pages.get("/practice/optimum")
def optimum() -> str:
    board = _board()
    return render_template("optimum.html", optimum=str(side_optimum(board.hands, NORTH, board.vul)))
