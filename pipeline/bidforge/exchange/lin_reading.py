"""Reading LIN: Bridge Base's saved hands, vugraph records and hand-viewer links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from urllib.parse import parse_qsl, unquote_plus

from bidforge.bridge.calls import PASS, parse_call
from bidforge.bridge.cards import NORTH, SEATS, SOUTH
from bidforge.errors import AuctionError, BidforgeError
from bidforge.exchange.records import (
    BoardRecord,
    RecordFault,
    read_hands,
    read_vulnerability,
    usual_dealer,
    without_spare_passes,
)

DEALERS = "3412"  # the digit before the hands, by seat from North
_WANTED = "(?:m[bd]|sv|qx|ah)"
_VALUE = r"[^|\n]*+(?:\n(?!\s*[a-z]{2}\|)[^|\n]*+)*+"  # a line may lack its last bar
_TOKEN = re.compile(
    rf"(?:(?!{_WANTED})\w\w\|{_VALUE}\|?|\s++|(?!\w\w\|)[^|\s]*+\|?)*+(?:(\w\w)\|({_VALUE})\|?|\Z)", re.I
)
_LINK = re.compile(r"^.*?[?&]lin=([^&\n]*).*|^\w\w%7C.*", re.I | re.M)
_SEATS_LINK = re.compile(r"^[^?\n]*+\?(?=(?:.*&(?:amp;)?)?[nesw]=[shdc])(.*)", re.I | re.M)
_ASIDE = re.compile(r"\{[^{}]*+\}|\([^()]*+\)")  # a comment, or a call's explanation
_SUITS = re.compile(r"S([^H]*+)H([^D]*+)D([^C]*+)C(.*)")
_CALL = re.compile(r"[1-7](?:NT|.)|PASS|DBL|RDBL|XX|[^\s!?*,\-]")


@dataclass
class _Game:
    tags: dict[str, tuple[str, int]] = field(default_factory=dict)  # a value and its offset; of `mb`, the first
    calls: list[str] = field(default_factory=list)


def _games(text: str) -> Iterator[_Game]:
    """A game starts at `qx`, or else at its deal; its heading and vulnerability may come before that."""
    game, ahead = _Game(), _Game()
    for token in _TOKEN.finditer(text):
        name, value = token.groups("")
        name, tags = name.lower(), game.tags
        if name == "mb":
            if not game.calls:
                tags[name] = (value, token.start(1))
            game.calls.append(value)
        elif name in ("qx", "") or (name == "md" and name in tags):
            yield game
            game, ahead = ahead, _Game()
            game.tags[name] = (value, token.start(1))
        else:
            is_next = "md" in tags and (name in tags or (game.calls and "\n" in text[tags["mb"][1] : token.start(1)]))
            (ahead if is_next else game).tags[name] = (value, token.start(1))


@lru_cache(maxsize=1024)
def _calls(value: str) -> list[int]:
    """Teaching files put several calls in one tag: `1Sp2Sppp`. A dash on its own is a pass; among calls, a blank."""
    return [PASS] if value.strip() == "-" else [parse_call(word) for word in _CALL.findall(value.upper())]


def _dotted(hand: str) -> str:
    if suits := _SUITS.fullmatch(hand):
        return ".".join(suits.groups())
    return hand if hand.upper().strip("SHDC ") else ""


def _seats_as_lin(link: re.Match[str]) -> str:
    """A link of the form `?n=…&e=…&s=…&d=n&v=-&b=1&a=1sp4sppp`, on its one line."""
    query = link[1].replace("&amp;", "&").partition('"')[0].strip().rstrip("]>'")
    given = {name.lower(): " ".join(value.replace("|", " ").split()) for name, value in parse_qsl(query)}
    dealer = dict(zip(SEATS, DEALERS, strict=True)).get(given.get("d", "")[:1].upper(), "9" if "d" in given else "0")
    hands = ",".join(given.get(seat, "").replace(",", "") for seat in "swne")
    tags = {"md": dealer + hands, "ah": given.get("b"), "sv": given.get("v"), "mb": _ASIDE.sub("", given.get("a", ""))}
    return "".join(f"{name}|{value}|" for name, value in tags.items() if value)


def read_lin(text: str) -> Iterator[BoardRecord | RecordFault]:
    """Each game that has a deal, or why it cannot be read."""
    if "?" in text and "=" in text:
        text = _SEATS_LINK.sub(_seats_as_lin, text)
    if "lin=" in text or "|" not in text:
        text = _LINK.sub(lambda link: unquote_plus(link[1] or link[0]).replace("\n", " "), text)
    line, counted = 1, 0
    dealt: dict[str, dict[str, tuple[str, int]]] = {}  # by board: the other room may leave out the deal
    for game in _games(text):
        tags = game.tags
        if "md" not in tags and not game.calls:
            continue
        offset = (tags.get("md") or tags["mb"])[1]
        line, counted = line + text.count("\n", counted, offset), offset
        room = tags.get("qx", ("",))[0].partition(",")[0].strip()
        label = room or tags.get("ah", ("",))[0].strip().removeprefix("Board").strip()
        if room and "md" in tags:
            dealt[room[1:]] = tags
        elif room:
            tags = dealt.get(room[1:], {}) | tags
        try:
            deal = tags.get("md", ("",))[0].replace("\n", "").strip()
            digit = deal[:1] if deal[:1].isdigit() else ""
            if not deal[len(digit) :].strip(", "):
                raise BidforgeError("it has no deal")
            if digit not in "01234":
                raise BidforgeError("its dealer is not a seat (in `md`, use 1 to 4 for South, West, North, East)")
            dealer = usual_dealer(label, NORTH) if digit in "0" else DEALERS.index(digit)
            hands = read_hands([_dotted(hand) for hand in deal[len(digit) :].rstrip(", ").split(",")], SOUTH)
            vul = read_vulnerability(tags["sv"][0] or "o" if "sv" in tags else "", label)
        except BidforgeError as error:
            yield RecordFault.left_out(line, label, error)
            continue
        try:
            calls = without_spare_passes(list(chain.from_iterable(map(_calls, game.calls))))
        except AuctionError as error:
            yield RecordFault.auction_left_out(line, label, error)
            calls = []
        yield BoardRecord(line, label, dealer, vul, hands, bytes(calls))
