"""Filters and constants for the templates."""

import re
from collections.abc import Sequence
from datetime import datetime
from difflib import SequenceMatcher
from typing import Any

from markupsafe import Markup

from bidforge.bidding import wording
from bidforge.bidding.entry import Entry
from bidforge.bidding.notes import format_conditions
from bidforge.bidding.situations import describe_situation
from bidforge.bridge.calls import CALL_NAMES, DOUBLE, PASS, REDOUBLE, format_calls, parse_calls
from bidforge.bridge.cards import (
    BIDDER_VULNERABILITY,
    BOARD_VULNERABILITY,
    SUIT_SYMBOLS,
    format_hand,
    format_holding,
    holding,
    parse_hand,
    seen_from,
)
from bidforge.exchange.system_book import symbols
from bidforge.match.units import in_units
from bidforge.review.decisions import hiding
from bidforge.review.table import contract_text, hand_values
from bidforge.simulation.dealing import SEAT_NAMES
from bidforge.store.candidates import Verdict
from bidforge.web.context import desk

_SPOKEN = {PASS: "Pass", DOUBLE: "Dbl", REDOUBLE: "Rdbl"}


def call(number: int) -> Markup:
    return symbols(_SPOKEN.get(number) or CALL_NAMES[number])


def strain(number: int) -> Markup:
    return Markup("NT") if number == 4 else Markup('<i class="{}">{}</i>').format("CDHS"[number], SUIT_SYMBOLS[number])


def cards(hand: int, suit: int) -> list[str]:
    return [rank.replace("T", "10") for rank in format_holding(holding(hand, suit))]


def signed(number: float, places: int = 0) -> str:
    return f"{number:+,.{places}f}".replace("-", "−") if round(number, places) else f"{0:.{places}f}"


def statement(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", "?", ")")))


def one_in(frequency: float) -> str:
    return f"1 in {float(f'{1 / frequency:.2g}'):,.0f}" if frequency > 0 else "none"


def margin(verdict: Verdict) -> str:
    """Boards that all gave one result say nothing about the spread."""
    shown = in_units(verdict.margin, desk.database.scoring)
    return "±?" if verdict.gain and not verdict.margin else f"±{shown:.2f}"


def moment(time: datetime | str) -> str:
    return f"{(datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone():%a %d %b, %H:%M}"


def origin(entry: Entry) -> str:
    return {"book": entry.convention or "book", "person": "yours"}.get(entry.origin, entry.origin)


def instruction(entry: Entry, other: Entry | None = None) -> Markup:
    """An entry's sentence, with the words marked that another version of it lacks."""
    if not other:
        return symbols(wording.instruction(entry))
    ours, theirs = (re.findall(r"[\w'+-]+(?:\.\d+\+?)?|.", wording.instruction(one)) for one in (entry, other))
    stretches = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return Markup().join(
        Markup("{}" if kind == "equal" else "<mark>{}</mark>").format(symbols("".join(ours[first:last])))
        for kind, first, last, _, _ in stretches
        if first < last
    )


def rounds(calls: Sequence[Any], dealer: int) -> list[list[tuple[int, Any] | None]]:
    """An auction as rows from West to South, each call with its place."""
    cells = [*[None] * ((dealer + 1) % 4), *enumerate(calls)]
    return [(cells[first : first + 4] + [None] * 3)[:4] for first in range(0, len(cells), 4)]


FILTERS = {
    **{
        function.__name__: function
        for function in (call, strain, cards, signed, one_in, margin, moment, origin, symbols)
    },
    "hcp": lambda hand: int(hand_values(hand)["hcp"]),
    "hand_text": format_hand,
    "as_hand": parse_hand,
    "calls_text": format_calls,
    "as_calls": parse_calls,
    "where": lambda entry: symbols(wording.describe_where(entry)),
    "contract": lambda calls, dealer: symbols(contract_text(calls, dealer)),
    "instruction": instruction,
    "action": lambda text: symbols(wording.describe_call(text)),
    "situation": describe_situation,
    "meant": wording.describe_meaning,
    "statement": statement,
    "conditions": lambda entry: format_conditions(entry.conditions) or "any",
    "hiding": lambda entries: symbols(hiding(entries)),
    "number": "{:,}".format,
    "percent": "{:.1%}".format,
}
GLOBALS = {
    "SEATS": SEAT_NAMES,
    "CALLS": CALL_NAMES,
    "OWN_VUL": BIDDER_VULNERABILITY,
    "BOARD_VUL": BOARD_VULNERABILITY,
    "VUL_WORDS": ("None", "N-S", "E-W", "Both"),
    "rounds": rounds,
    "in_units": in_units,
    "seen_from": seen_from,
}
