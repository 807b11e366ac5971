"""The rows of BidBase's table as entries. Only what we count exactly as it does is taken.

A row may become several entries, since ours have no "or".
"""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

from bidforge.bidding.entry import BOOK, Condition, Entry
from bidforge.bridge.auction import is_legal, is_over, parse_auction, replay
from bidforge.bridge.calls import CALL_NAMES, PASS, format_calls, parse_call
from bidforge.bridge.cards import format_hand, parse_hand
from bidforge.errors import BidforgeError, EntryError
from bidforge.exchange.sheets import LeftOut, Row
from bidforge.exchange.spreadsheet import unguarded
from bidforge.systems.language import narrowed, parse_conditions

HEADINGS = ("priorbids", "bidordernumber", "bid")
SUITS = {"s": "spades", "h": "hearts", "d": "diamonds", "c": "clubs"}  # in the order in which it tries them
VULNERABILITY = {"N": "none", "U": "we", "F": "they", "B": "both"}
SHAPES = {"b": "balanced", "u": "not balanced", "e": "shortest 1-", "s": "shortest 1", "v": "shortest 0"}
MOST_ENTRIES = 200  # from one row
_OWN_COUNTS = {
    "winrs": "winners",
    "losers": "losers",
    "qts": "quick tricks",
    "stoppedsuits": "stoppers",
    "intermed": "intermediates",
}
_VUL_CONDITIONS = {
    "N": "not vulnerable, not they_vulnerable",
    "U": "vulnerable, not they_vulnerable",
    "F": "not vulnerable, they_vulnerable",
    "B": "vulnerable, they_vulnerable",
    "V": "vulnerable",
    "X": "not vulnerable",
}
_HONOURS = {"A": "ace", "K": "king", "Q": "queen", "a": "top3 2+"}
_RANGE = re.compile(r"<(=?)(\d+)|(\d+)(?:(\+)|-(\d+))?")
_UNIQUE_LENGTH = 7  # only one suit can be so long
Choices = list[tuple[Condition, ...]]  # of which any one must hold


def _unknown(what: str, text: str) -> EntryError:
    return EntryError(f"we cannot express its {what}: {text[:30]!r}")


def _range(name: str, text: str, what: str) -> Condition:
    if not (found := _RANGE.fullmatch(text)):
        raise _unknown(what, text)
    or_equal, below, first, or_more, last = found.groups()
    if below:
        return Condition(name, high=int(below) - (not or_equal))
    if last and int(last) < int(first):
        raise EntryError(f"a range runs backwards: {text[:30]!r}")
    return Condition(name, int(first), math.inf if or_more else int(last or first))


def _length(suit: str, text: str) -> tuple[Condition, ...]:
    if found := re.fullmatch(r"(<=|>=|<|>|=)([SHDC])", text):
        return parse_conditions(f"{suit} {found[1]} {SUITS[found[2].lower()]}")
    return (_range(f"{suit}.length", text, "length"),)


def _strength(suit: str, text: str) -> tuple[Condition, ...]:
    if text.lower().endswith("stop"):
        raise EntryError("it counts stoppers otherwise than we do")
    if found := re.fullmatch(r"(\d)/([35])", text):
        return (Condition(f"{suit}.top{found[2]}", int(found[1])),)
    if text in _HONOURS:
        return parse_conditions(f"{suit}.{_HONOURS[text]}")
    return (_range(f"{suit}.hcp", text, "suit quality"),) if text else ()


def _holding(suit: str, lengths: str, strengths: str) -> Choices:
    """Commas part the alternatives, which go in pairs."""
    each_length, each_strength = lengths.split(","), strengths.split(",")
    if not lengths and not strengths:
        return [()]
    if not all(each_length) or len(each_length) > 2 or len(each_strength) > 2 or "x" in lengths + strengths:
        raise _unknown("holding", f"{lengths} {strengths}".strip())
    if len(each_length) == 1:
        each_length *= len(each_strength)
    pairs = zip(each_length, [*each_strength, ""], strict=False)
    return [_length(suit, length) + _strength(suit, strength) for length, strength in pairs]


def _any_suit(cell: dict[str, str], suits: Sequence[str]) -> list[tuple[str, tuple[Condition, ...]]]:
    """The ways to have the x suit. If the call names it, the longest that qualifies comes first."""
    lengths, strength = cell["xnum"].removesuffix("U"), cell["xhcp"]
    suits = suits[::-1] if cell["xnum"].endswith("U") else suits
    _, low, high = _range("", lengths, "x suit")
    if "x" not in cell["bid"] or low < 0:
        return [(suit, _length(suit, lengths) + _strength(suit, strength)) for suit in suits]
    spans = [(max(low, _UNIQUE_LENGTH), high)] * (high >= _UNIQUE_LENGTH)
    spans += [(cards, cards) for cards in range(int(min(high, _UNIQUE_LENGTH - 1)), int(low) - 1, -1)]
    return [
        (suit, (Condition(f"{suit}.length", *span), *_strength(suit, strength))) for span in spans for suit in suits
    ]


def _points(cell: dict[str, str]) -> Choices:
    """HCP, distribution, and with a T the two together."""
    hcp = (_range("hcp", cell["hcp"], "HCP"),) if cell["hcp"] else ()
    if not cell["distpts"].startswith("T"):
        return [hcp + ((_range("distribution", cell["distpts"], "distribution"),) if cell["distpts"] else ())]
    _, low, high = _range("", cell["distpts"][1:], "total points")
    return [
        (*hcp, Condition("hcp", low - n, high - n), Condition("distribution", n, n)) for n in range(10) if n <= high
    ]


def _custom_points(cell: dict[str, str]) -> tuple[Condition, ...]:
    if not (text := cell["custpts"]):
        return ()
    weights = [cell[f"{honour}cust"] or "0" for honour in "akqjt"]
    found = re.fullmatch(r"(<?)(\d+(?:\.\d+)?)\+?", text)
    if not found or not all(re.fullmatch(r"\d*\.?\d+", weight) for weight in weights):
        raise _unknown("custom points", text)
    counted = ",".join(f"{float(weight):g}" for weight in weights)
    return parse_conditions(f"points({counted}) {'<' if found[1] else '>='} {found[2]}")


def _position(code: str, calls: Sequence[int]) -> tuple[Condition, ...]:
    if code in ("1", "2", "3", "4"):
        return parse_conditions(f"seat {code}")
    if code not in ("Y", "N", "P", "U"):
        raise _unknown("position", code)
    name, back = ("passed_hand", 0) if code in "YN" else ("partner_passed", 2)
    if calls[(len(calls) + back) % 4 :][:1] == [PASS]:
        raise EntryError("its position asks about a first call that was a pass after the opening bid")
    return parse_conditions(name if code in "YP" else f"not {name}")


def _shared(cell: dict[str, str], calls: Sequence[int]) -> tuple[Condition, ...]:
    if counted := [name for column, name in _OWN_COUNTS.items() if cell[column]]:
        raise EntryError(f"it counts {counted[0]} otherwise than we do")
    if combined := cell["cmnum"] or cell["cmhcp"]:
        raise _unknown("combined suits", combined)
    shape, vul = cell["shape"].lower(), cell["vul"].upper()
    if (shape and shape not in SHAPES) or (vul and vul not in _VUL_CONDITIONS):
        raise _unknown("shape", shape) if shape and shape not in SHAPES else _unknown("vulnerability", vul)
    written = parse_conditions(f"{SHAPES.get(shape, '')},{_VUL_CONDITIONS.get(vul, '')}")
    return written + _custom_points(cell) + (_position(cell["pos"].upper(), calls) if cell["pos"] else ())


def _blank(cell: dict[str, str], calls: list[int]) -> Entry:
    """All but the call and the conditions."""
    if cell["pctused"]:
        raise EntryError(
            "it is switched off" if cell["pctused"] == "0" else f"it is used only in part: {cell['pctused'][:9]!r}"
        )
    entry = Entry(id="", tier=BOOK, order=0, scope="pattern", where=format_calls(calls), call="P")
    forcing = {"1": "round", "G": "game"}.get(cell["asks"], "")
    entry = replace(entry, artificial=bool(cell["artificial"]), alert=bool(cell["alert"]), forcing=forcing)
    code, passes = cell["pos"].upper(), 0
    if code:
        seat = int(code) - 1 if code.isdecimal() else len(calls) + (3 if code in "YP" else 0)
        passes = (seat - len(calls)) % 4
    try:
        hand = format_hand(parse_hand(cell["testhand"].replace("-", ".")))
    except BidforgeError:
        hand = ""
    test = {"test_hand": hand, "test_auction": format_calls([*[PASS] * passes, *calls])}
    vul = VULNERABILITY.get(cell["vul"].upper().replace("V", "B"), "none")
    return replace(entry, explanation=unguarded(cell["explanation"]).strip("[]"), test_vul=vul, **test)  # type: ignore[arg-type]


def row_entries(cells: dict[str, str]) -> list[Entry]:
    cell = _Cells(
        {name: text if name == "explanation" else unguarded(text).replace(" ", "") for name, text in cells.items()}
    )
    if re.search("[@M]", cell["priorbids"]):
        raise _unknown("auction", cell["priorbids"])
    calls = parse_auction(cell["priorbids"])
    if calls[:1] == [PASS] or is_over(auction := replay(calls)):
        raise EntryError("BidBase never looks its auction up")
    blank, shared, bid = _blank(cell, calls), _shared(cell, calls), cell["bid"].partition("@")[0]
    open_suits = [suit for letter, suit in SUITS.items() if cell[f"{letter}num"] == "x"]
    fixed = [_holding(suit, cell[f"{s}num"], cell[f"{s}hcp"]) for s, suit in SUITS.items() if suit not in open_suits]
    if (cell["xnum"] or cell["xhcp"] or "x" in bid) and not open_suits:
        raise EntryError("it has an x suit, but no suit that may be it")
    entries = []
    for suit, held in _any_suit(cell, open_suits) if open_suits else [("", ())]:
        call = parse_call(bid.replace("x", suit[:1].upper()))
        for choice in product(_points(cell), *fixed) if is_legal(auction, call) else ():
            conditions = narrowed([*held, *(condition for part in choice for condition in part), *shared])
            if len({condition.feature for condition in conditions}) == len(conditions):  # or two ranges clash
                entries.append(replace(blank, call=CALL_NAMES[call], conditions=conditions))
    if not 0 < len(entries) <= MOST_ENTRIES:
        raise EntryError("it has too many alternatives" if entries else "its call is illegal, or no hand can meet it")
    return entries


class _Cells(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return ""


def switched_off(names: Sequence[Row]) -> set[str]:
    """The conventions that the table BidNames does not select for both sides."""
    return {cells["idnum"] for _, cells in names if cells.get("selected") or cells.get("subcatselected")}


def read_entries(rows: Sequence[Row], off: Collection[str] = ()) -> tuple[list[Entry], list[LeftOut]]:
    """In the order in which BidBase tries them. Of a row's several entries, only a single one keeps its test hand."""
    entries, left = list[Entry](), []
    for line, cells in sorted(rows, key=lambda row: _place(row.cells)):
        if not cells.get("bid"):  # it marks the end of an auction's rows
            continue
        try:
            if cells.get("convid") in off:
                raise EntryError("its convention is switched off in BidNames")
            made = row_entries(cells)
        except BidforgeError as error:
            left.append(LeftOut(f"line {line}", str(error)))
        else:
            entries += made if len(made) == 1 else [replace(entry, test_hand="") for entry in made]
    return entries, sorted(left, key=lambda out: int(out.place.split()[1]))


def _place(cells: dict[str, str]) -> tuple[str, str]:
    """Order numbers are text, from which a spreadsheet may have taken the leading zeros."""
    number = unguarded(cells.get("bidordernumber", ""))
    return cells.get("priorbids", ""), number.zfill(6) if number.isdecimal() else number.upper()
