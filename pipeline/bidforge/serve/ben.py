"""Requests and answers in the form of BEN's API, for its clients."""

import re
from collections.abc import Mapping

from bidforge.bridge.calls import CALL_NAMES, DOUBLE, PASS, REDOUBLE, parse_call, parse_calls
from bidforge.bridge.cards import parse_hand, parse_seat, seen_from
from bidforge.errors import AuctionError, BidforgeError
from bidforge.exchange.records import read_vulnerability
from bidforge.serve.answers import Answers, Json

_NAMES = {call: name[:2] for call, name in CALL_NAMES.items()} | {PASS: "PASS"}
_CODES = {"--": PASS, "PA": PASS, "DB": DOUBLE, "RD": REDOUBLE}
_PAIRS = re.compile(r"(?:--|PA|DB|RD|XX|[1-7][CDHSN])+")
_RELATIVE = re.compile(r"(?:@[vVnN])*")  # lower case is our side; `n` is not vulnerable
_MATCHPOINTS = ("mp", "matchpoint", "matchpoints", "pairs")
_SYSTEMS = {"2over1": "21GF"}


def is_request(given: Mapping[str, str]) -> bool:
    return "ctx" in given


def capabilities(answers: Answers) -> Json:
    name = _SYSTEMS.get(answers.system, answers.system.upper())
    return {"playsSystems": [name], "readsSystems": [name], "defaults": {"ourSystem": name, "theirSystem": name}}


def _calls(answers: Answers, given: Mapping[str, str]) -> list[int]:
    if "auction" in given:
        raise BidforgeError("give the calls as 'auction' or as 'ctx', not both")
    for side, name in capabilities(answers)["defaults"].items():
        if given.get(side, "").upper() not in ("", name, answers.system.upper()):
            raise BidforgeError(f"{side} {given[side][:40]!r} is not known: this server plays and reads {name}")
    text = given["ctx"].strip().upper()
    if _PAIRS.fullmatch(text):
        pairs = re.findall("..", text)
        return [_CODES[pair] if pair in _CODES else parse_call(pair) for pair in pairs]
    if "--" in text:  # which parse_calls would take for a separator
        raise AuctionError(f"cannot read ctx {text[:60]!r}: write two characters a call, as in 1C--1NDb")
    return parse_calls(text)


def _seat(given: Mapping[str, str], name: str) -> int:
    if not given.get(name):
        raise BidforgeError(f"{name!r} is missing: with 'ctx', give 'seat' and 'dealer' as N, E, S or W")
    return parse_seat(given[name])


def _vulnerability(text: str, seat: int) -> int:
    if _RELATIVE.fullmatch(text):
        return ("@v" in text) + 2 * ("@V" in text)
    return seen_from(seat, read_vulnerability(text, ""))


def bid(answers: Answers, given: Mapping[str, str], details: bool) -> Json:
    calls, seat, dealer = _calls(answers, given), _seat(given, "seat"), _seat(given, "dealer")
    form = given.get("matchtype") or given.get("tournament") or given.get("scoring")
    position = answers.position(calls, form and ("matchpoints" if form.lower() in _MATCHPOINTS else "imps"))
    if position.over:
        return {"message": "Bidding is over"}
    if (dealer + len(calls)) % 4 != seat:
        raise AuctionError(f"it is not {given['seat']}'s turn: {given['dealer']} deals, and ctx has {len(calls)} calls")
    hand = parse_hand(given.get("hand", "").replace("_", "."))
    call, _ = position.choose(hand, _vulnerability(given.get("vul", "").strip(), seat))
    shown, _ = answers.shown((*calls, call))
    answer: Json = {"bid": _NAMES[call], "call": CALL_NAMES[call], "who": "bidforge"}
    answer |= {"explanation": shown.meaning, "alert": str(shown.alert)}
    if details:
        others = [position.picture((len(calls) + step) % 4) for step in (1, 2, 3)]
        answer["candidates"] = [{"call": _NAMES[call], "insta_score": 1.0}]
        answer["hcp"] = [round(picture.hcp, 1) for picture in others]
        answer["shape"] = [round(length, 1) for picture in others for length in picture.lengths[::-1]]
    return answer


def explain(answers: Answers, given: Mapping[str, str]) -> Json:
    calls = _calls(answers, given)
    if not calls:
        raise AuctionError("ctx has no call to explain")
    shown, _ = answers.shown(tuple(calls))
    return {"explanation": shown.meaning, "Alert": shown.alert}
