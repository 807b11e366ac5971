"""Explanations: what each call of an auction shows, which entries come next, and why a hand made its call."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Condition, Entry
from bidforge.bidding.index import NONE
from bidforge.bidding.play import hear_call
from bidforge.bidding.position import Attempt, Picture, Position
from bidforge.bidding.promises import RANGES, last_rank, possible_calls, promise, stated_conditions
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
from bidforge.bridge.calls import CALL_NAMES, Call
from bidforge.bridge.cards import NOTRUMP, STRAIN_NAMES

_SUITS = STRAIN_NAMES[:NOTRUMP]
_MOST_MAKERS = 32
_MOST_ALTERNATIVES = 3


@dataclass(frozen=True)
class Shows(Picture):
    """What a call shows. It follows from the auction alone, whichever entry made the call.

    `ranges` hold for every hand that makes the call. The inherited picture is an average over all the seat's calls.
    """

    call: Call
    ranges: tuple[Condition, ...]
    explanation: str
    convention: str
    artificial: bool
    alert: bool
    forcing: str  # one of FORCING
    in_system: bool  # False if the database never makes this call here

    @property
    def average(self) -> str:
        lengths = ", ".join(f"{length:.1f} {suit}" for length, suit in zip(self.lengths[::-1], "SHDC", strict=True))
        return f"on average {self.hcp:.1f} ±{self.hcp_spread:.1f} HCP with {lengths}"

    @property
    def meaning(self) -> str:
        """The agreement, without the averages. Empty if there is none."""
        marks = ("alert" if self.alert else "", "artificial" if self.artificial else "", FORCING_WORDS[self.forcing])
        promised = listed([describe_condition(condition) for condition in self.ranges])
        parts = (
            self.explanation.rstrip("."),
            ", ".join(filter(None, marks)),
            promised and f"promises {promised}",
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
            **{name: getattr(self, name) for name in ("explanation", "convention", "artificial", "alert", "forcing")},
            "in_system": self.in_system,
            "ranges": {name: [end if math.isfinite(end) else None for end in ends] for name, *ends in self.ranges},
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


def _explanation(definition: Entry | None, makers: Sequence[Entry | None]) -> str:
    """The book's words for a call. Figures in them are left out unless they cover every entry that could make it."""
    texts = list(dict.fromkeys(maker.explanation if maker else "" for maker in makers))
    if definition and (definition.optional or not makers):
        return definition.explanation
    if texts and all(texts) and len(texts) <= _MOST_ALTERNATIVES:
        return "; or ".join([texts[0].rstrip("."), *map(_continuing, texts[1:])])
    if definition and definition.artificial:
        return definition.convention if re.search(r"\d", definition.explanation) else definition.explanation
    return ""


def _within(picture: Picture, promised: Iterable[Condition]) -> Picture:
    """A rare auction's picture is only an estimate. Keep it inside the ranges that are certain."""
    ranges = {name: (low, high) for name, low, high in promised}
    means, spreads = [picture.hcp, *picture.lengths], [picture.hcp_spread, *picture.length_spreads]
    for place, name in enumerate(("hcp", *(f"{suit}.length" for suit in _SUITS))):
        low, high = ranges.get(name, (-math.inf, math.inf))
        means[place], spreads[place] = min(max(means[place], low), high), min(spreads[place], (high - low) / 2)
    return Picture(means[0], spreads[0], tuple(means[1:]), tuple(spreads[1:]))


def shows(database: Database, calls: Sequence[int], first: int = 0) -> list[Shows]:
    """What each call of a legal auction shows, from the one at place `first`."""
    replay(calls)
    position, index = Position(database, calls[:first]), database.index
    table, mind = position.tables[0], position.minds[0]
    ranges, makers = np.zeros(1, RANGES)[0], np.empty(_MOST_MAKERS, np.int64)
    found = []
    for place, call in enumerate(map(int, calls[first:]), first):
        count = promise(index, table, mind, call, ranges, makers)
        rows = makers[:count].tolist() + [NONE] * (count > _MOST_MAKERS)
        defined = int(hear_call(index, table, mind, call))
        definition = None if defined == NONE else database.entry(defined)
        promised = stated_conditions(ranges)
        found.append(
            Shows(
                **vars(_within(position.picture(place % 4), promised)),
                call=Call(call),
                ranges=_telling(promised),
                explanation=_explanation(definition, [None if row == NONE else database.entry(row) for row in rows]),
                convention=definition.convention if definition else "",
                artificial=bool(definition and definition.artificial),
                alert=bool(definition and definition.alert),
                forcing=definition.forcing if definition else "",
                in_system=bool(count),
            )
        )
    return found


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
    return Why(Call(call), row, entry, shows(database, [*calls, call], len(calls))[0], misses)
