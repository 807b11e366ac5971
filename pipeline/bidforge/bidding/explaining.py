"""Explanations: what each call of an auction shows, which entries come next, and why a hand made its call."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import LAST_RESORT, Condition, Entry
from bidforge.bidding.index import NONE
from bidforge.bidding.matcher import definition_of
from bidforge.bidding.naming import PLAIN_NAMES, name_of
from bidforge.bidding.play import hear_call
from bidforge.bidding.position import Attempt, Picture, Position
from bidforge.bidding.promises import RANGES, could_make, last_rank, possible_calls, promise, stated_conditions
from bidforge.bidding.reasons import reason_for
from bidforge.bidding.wording import (
    FORCING_WORDS,
    bounds,
    describe_condition,
    describe_miss,
    instruction,
    listed,
    sentence,
)
from bidforge.bridge.auction import replay
from bidforge.bridge.calls import CALL_NAMES, PASS, Call
from bidforge.bridge.cards import NOTRUMP, STRAIN_NAMES

_SUITS = STRAIN_NAMES[:NOTRUMP]
_MOST_MAKERS = 256
_MOST_ALTERNATIVES = 3
_FIGURE = re.compile(r"\d(?![CDHSN])")  # but not the level of a bid


def _ranges_json(ranges: Iterable[Condition]) -> dict[str, list[float | None]]:
    return {name: [end if math.isfinite(end) else None for end in ends] for name, *ends in ranges}


@dataclass(frozen=True)
class Shows(Picture):
    """What a call shows. It follows from the auction alone, whichever entry made the call.

    `ranges` hold for every hand that makes the call. The inherited picture is an average over all the seat's calls.
    """

    call: Call
    name: str  # the kind of call, as in "single raise"; empty for a plain pass
    ranges: tuple[Condition, ...]
    book_ranges: tuple[Condition, ...]  # of the authored entries alone, if generated ones make the call too
    explanation: str  # the book's words
    convention: str
    artificial: bool
    alert: bool
    forcing: str  # one of FORCING
    in_system: bool  # False if the database never makes this call here
    measured: bool  # False if the auction is too rare for self-play, so that the picture is an estimate

    @property
    def average(self) -> str:
        lengths = ", ".join(f"{length:.1f} {suit}" for length, suit in zip(self.lengths[::-1], "SHDC", strict=True))
        return f"on average {self.hcp:.1f} ±{self.hcp_spread:.1f} HCP with {lengths}" + " (estimated)" * (
            not self.measured
        )

    @property
    def words(self) -> str:
        """The call's name and the book's words for it, as far as each adds to the other."""
        name, book = self.name, self.explanation.rstrip(".")
        label, colon, rest = book.partition(": ")
        is_named = name in book.lower() or name.partition(" ")[0] in book.lower()
        if not book:
            text = name
        elif name and label.lower() in name:  # "Negative: both majors"
            text = f"{name}{colon}{rest}"
        elif is_named or self.artificial or self.alert or name.startswith(PLAIN_NAMES):
            text = book
        else:
            text = f"{name}: {_continuing(book)}"
        return text[:1].upper() + text[1:]

    @property
    def meaning(self) -> str:
        """The agreement, without the averages. Only a pass can have none."""
        words = self.words
        forcing = "" if self.forcing == "takeout" and "takeout" in words.lower() else FORCING_WORDS[self.forcing]
        marks = ("alert" * self.alert, "artificial" * (self.artificial and bool(self.explanation)), forcing)
        promised, booked = (listed(list(map(describe_condition, r))) for r in (self.ranges, self.book_ranges))
        parts = (
            words,
            ", ".join(filter(None, marks)),
            promised and f"promises {promised}",
            booked and f"in the book, {booked}",
            "" if self.in_system else "no entry makes this call here",
        )
        return "; ".join(filter(None, parts))

    def __str__(self) -> str:
        return "; ".join(filter(None, (self.meaning, self.average)))

    def to_json(self) -> dict[str, Any]:
        """Open ends of ranges are null, and lengths go by the suit's name."""
        return {
            "call": str(self.call),
            "text": str(self),
            **{name: getattr(self, name) for name in ("name", "words", "explanation", "convention")},
            **{name: getattr(self, name) for name in ("artificial", "alert", "forcing", "in_system", "measured")},
            "ranges": _ranges_json(self.ranges),
            "book_ranges": _ranges_json(self.book_ranges),
            "average": {"hcp": round(self.hcp, 2)} | dict(zip(_SUITS, np.round(self.lengths, 2).tolist(), strict=True)),
            "spread": {"hcp": round(self.hcp_spread, 2)}
            | dict(zip(_SUITS, np.round(self.length_spreads, 2).tolist(), strict=True)),
        }


@dataclass(frozen=True)
class Option:
    """An entry that may make the next call."""

    row: int
    entry: Entry
    calls: tuple[Call, ...]  # several if the call depends on the hand's suits

    def to_json(self) -> dict[str, Any]:
        return entry_json(self.entry) | {"calls": list(map(str, self.calls))}


@dataclass(frozen=True)
class Explanation:
    calls: list[Shows]  # from the dealer's first
    over: bool
    forced: bool  # the next seat is not free to pass
    options: list[Option]  # in the order in which they are tried


@dataclass(frozen=True)
class Miss:
    """An entry that was tried and made no call."""

    row: int
    entry: Entry
    condition: Condition | None  # the first that failed; None if all held
    reason: str

    def to_json(self) -> dict[str, Any]:
        return entry_json(self.entry) | {"feature": self.condition and self.condition.feature, "reason": self.reason}


@dataclass(frozen=True)
class Why:
    call: Call
    row: int
    entry: Entry | None  # None for a pass because no entry matched
    reason: str  # in terms of this hand
    shows: Shows
    misses: list[Miss]  # every earlier entry, in order


def entry_json(entry: Entry) -> dict[str, Any]:
    """An entry in brief."""
    brief = {name: getattr(entry, name) for name in ("id", "call", "origin", "source", "convention")}
    return brief | {"sentence": sentence(entry), "instruction": instruction(entry)}


def _telling(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The ranges that say something which the others do not."""
    open_range = (-math.inf, math.inf)
    ranges = {condition.feature: bounds(condition) for condition in conditions}
    hcp, points = ranges.get("hcp", open_range), ranges.get("points", open_range)
    implied = {"points": (hcp[0], math.inf), "hcp": (-math.inf, points[1])}
    if ranges.get("balanced") == (1, 1):
        implied |= {name: (2, 5) for name in ranges if name.endswith(".length")}
    return tuple(Condition(name, *ends) for name, ends in ranges.items() if ends not in (open_range, implied.get(name)))


def _continuing(text: str) -> str:
    """An explanation to follow "or". A call such as 1NT keeps its capitals."""
    return (text if text[1:2].isupper() else text[0].lower() + text[1:]).rstrip(".")


def _explanation(call: int, definition: Entry | None, makers: Sequence[Entry | None]) -> str:
    """The authors' words for a call. Where other entries make it too, figures are left out, and a pass has none."""
    if definition and definition.explanation and (definition.optional or not makers):
        return definition.explanation
    worded = [maker for maker in makers if maker and maker.explanation]
    worded = [maker for maker in worded if maker.tier != LAST_RESORT] or worded * (len(worded) == len(makers))
    texts = list(dict.fromkeys(maker.explanation.rstrip(".") for maker in worded))
    texts = [text for text in texts if not any(text.startswith(f"{other},") for other in texts)]
    is_stretched = any(not maker or (maker not in worded and maker.origin != "person") for maker in makers)
    if len(worded) < len(makers):
        texts = [] if call == PASS and is_stretched else [text for text in texts if not _FIGURE.search(text)]
    if 0 < len(texts) <= _MOST_ALTERNATIVES:
        return "; or ".join([texts[0], *map(_continuing, texts[1:])])
    if definition and (definition.artificial or definition.alert):
        return definition.convention if _FIGURE.search(definition.explanation) else definition.explanation
    return ""


def _booked(position: Position, call: int, rows: Sequence[int]) -> tuple[Condition, ...]:
    """The hull of some entries that could make the next call."""
    index, table, mind = position.database.index, position.tables[0], position.minds[0]
    defined, each = definition_of(index, table, mind, call), np.zeros(len(rows), RANGES)
    for row, ranges in zip(rows, each, strict=True):
        could_make(index, table, mind, row, call, defined, ranges)
    each[0]["low"], each[0]["high"] = each["entry_low"].min(0), each["entry_high"].max(0)
    return _telling(stated_conditions(each[0]))


def _within(picture: Picture, promised: Iterable[Condition]) -> Picture:
    """A rare auction's picture is only an estimate. Keep it inside the ranges that are certain."""
    ranges = {name: (low, high) for name, low, high in promised}
    means, spreads = [picture.hcp, *picture.lengths], [picture.hcp_spread, *picture.length_spreads]
    for place, name in enumerate(("hcp", *(f"{suit}.length" for suit in _SUITS))):
        low, high = ranges.get(name, (-math.inf, math.inf))
        means[place], spreads[place] = min(max(means[place], low), high), min(spreads[place], (high - low) / 2)
    return Picture(means[0], spreads[0], tuple(means[1:]), tuple(spreads[1:]))


def _hear(position: Position, call: int) -> Shows:
    """Make a legal call at a position's table, and say what it shows."""
    database, index, table, mind = position.database, position.database.index, position.tables[0], position.minds[0]
    ranges, found, seat = np.zeros(1, RANGES)[0], np.empty(_MOST_MAKERS, np.int64), int(table["turn"])
    count = promise(index, table, mind, call, ranges, found)
    rows = found[:count].tolist() + [NONE] * (count > _MOST_MAKERS)
    makers = [None if row == NONE else database.entry(row) for row in rows]
    promised = stated_conditions(ranges)
    authored = [
        row for row, e in zip(rows, makers, strict=True) if e and e.origin != "generated" and e.tier != LAST_RESORT
    ]
    booked = _booked(position, call, authored) if call != PASS and 0 < len(authored) < len(rows) else ()

    before, picture = position.tables.copy()[0], position.picture(seat)
    defined = int(hear_call(index, table, mind, call))
    definition = None if defined == NONE else database.entry(defined)
    measured = not table["unmeasured"]
    if measured or not position.over:  # the estimates of a format 1 model were never fitted to a last pass
        picture = position.picture(seat)
    picture = _within(picture, promised)
    return Shows(
        **vars(picture),
        call=Call(call),
        name=name_of(before, table, call, picture),
        ranges=_telling(promised),
        book_ranges=() if booked == _telling(promised) else booked,
        explanation=_explanation(call, definition, makers),
        convention=definition.convention if definition else "",
        artificial=bool(definition and definition.artificial),
        alert=bool(definition and definition.alert),
        forcing=definition.forcing if definition else "",
        in_system=bool(count),
        measured=measured,
    )


def shows(database: Database, calls: Sequence[int], first: int = 0) -> list[Shows]:
    """What each call of a legal auction shows, from the one at place `first`."""
    replay(calls)
    position = Position(database, calls[:first])
    return [_hear(position, int(call)) for call in calls[first:]]


def options(position: Position) -> list[Option]:
    """The entries that might make the next call for some hand, in order."""
    database, table, mind = position.database, position.tables[0], position.minds[0]
    index, ranges = database.index, np.zeros(1, RANGES)[0]
    last, found = last_rank(index, table, mind), []
    for row in position.rows():
        if index.rules[row]["rank"] <= last and (calls := int(possible_calls(index, table, mind, row, ranges))):
            found.append(Option(row, database.entry(row), tuple(Call(c) for c in CALL_NAMES if calls >> c & 1)))
    return found


def explain(database: Database, calls: Sequence[int]) -> Explanation:
    position = Position(database, calls)
    over = position.over
    return Explanation(shows(database, calls), over, position.forced and not over, [] if over else options(position))


def missed(database: Database, attempt: Attempt) -> Miss:
    """Put a failed attempt into words."""
    entry = database.entry(attempt.row)
    if attempt.condition is None:
        return Miss(attempt.row, entry, None, attempt.refusal)
    condition = entry.conditions[attempt.condition]
    return Miss(attempt.row, entry, condition, describe_miss(condition, attempt.value))


def why(database: Database, calls: Sequence[int], hand: int, vul: int) -> Why:
    """The call for a hand, and how each earlier entry failed. `vul` is the bidder's own."""
    position = Position(database, calls)
    call, row = position.choose(hand, vul)
    misses = []
    for attempt in position.attempts(hand, vul):
        if attempt.row == row:
            break
        misses.append(missed(database, attempt))
    entry = None if row == NONE else database.entry(row)
    reason = reason_for(position, hand, vul)
    return Why(Call(call), row, entry, reason, shows(database, [*calls, call], len(calls))[0], misses)
