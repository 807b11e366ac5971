"""The pages for exploring auctions and switching conventions."""

from collections.abc import Sequence
from dataclasses import dataclass

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bidforge.bidding.explaining import explain, why
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.calls import format_calls
from bidforge.bridge.cards import BOARD_VULNERABILITY, parse_hand, parse_vulnerability, seen_from
from bidforge.errors import BidforgeError
from bidforge.review import conventions, practice, undoing
from bidforge.review.table import legal_calls
from bidforge.web.context import desk

pages = Blueprint("exploring", __name__)
_SEATS = ("north", "east", "south", "west")


@dataclass(frozen=True)
class Setting:
    """What stays as it is while calls are made and taken back. North deals."""

    vul: int  # the board's
    hands: dict[str, str]  # as typed, by seat

    def at(self, calls: Sequence[int], page: str = ".explore", **changes: str) -> str:
        query = {"auction": format_calls(calls), "vul": BOARD_VULNERABILITY[self.vul] * bool(self.vul)}
        kept = {name: value for name, value in (query | self.hands | changes).items() if value}
        return url_for(page, **kept)  # type: ignore[arg-type]


def _setting(seat: int) -> Setting:
    """`hand`, and a vulnerability of `we` or `they`, are those of the seat to call."""
    word, hands = request.args.get("vul", "none"), {name: request.args.get(name, "").strip() for name in _SEATS}
    vul = BOARD_VULNERABILITY.index(word) if word in BOARD_VULNERABILITY else seen_from(seat, parse_vulnerability(word))
    if typed := request.args.get("hand", "").strip():
        hands = {name: hand for name, hand in hands.items() if hand != typed} | {_SEATS[seat]: typed}
    return Setting(vul, {name: hand for name, hand in hands.items() if hand})


@pages.get("/explore")
def explore() -> str:
    database, calls, problems, hands = desk.database, [], [], {}
    try:
        calls = parse_auction(auction := request.args.get("auction", ""))
        auction = format_calls(calls)
    except BidforgeError as error:
        problems.append(str(error))
    seat = len(calls) % 4
    setting, explained = _setting(seat), explain(database, calls)
    for name, typed in setting.hands.items():
        try:
            hands[_SEATS.index(name)] = parse_hand(typed)
        except BidforgeError as error:
            problems.append(str(error))
    can_call = seat in hands and not explained.over and auction == format_calls(calls)
    answer = why(database, calls, hands[seat], seen_from(seat, setting.vul)) if can_call else None
    return render_template(
        "explore.html",
        calls=calls,
        auction=auction,
        setting=setting,
        explained=explained,
        legal=legal_calls(calls),
        known={call for option in explained.options for call in option.calls},
        hands=hands,
        answer=answer,
        misses={miss.row: miss.reason for miss in answer.misses} if answer else {},
        problem="; ".join(problems),
    )


def _explorer() -> dict[str, str]:
    """Where the explorer was, to go back to."""
    return {name: request.args[name] for name in ("auction", "vul", *_SEATS) if name in request.args}


@pages.get("/conventions")
def switches() -> str:
    return render_template(
        "conventions.html",
        conventions=conventions.conventions(desk),
        practised=practice.topics(desk.database),
        explorer=_explorer(),
        undoable=undoing.undoable(desk),
    )


@pages.post("/conventions")
def switch() -> ResponseReturnValue:
    name = request.form.get("on") or request.form["off"]
    flash(conventions.switch(desk, name, "on" in request.form), "done")
    return redirect(url_for(".switches", _anchor=name, **_explorer()), 303)  # type: ignore[arg-type]


@pages.post("/conventions/undo")
def undo() -> ResponseReturnValue:
    flash(undoing.undo(desk, request.form.get("undoes", "")).summary, "done")
    return redirect(url_for(".switches", **_explorer()), 303)  # type: ignore[arg-type]
