"""The entry: "after this auction, with a hand like this, make this call". One type, one table schema."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import dropwhile
from typing import Any, NamedTuple

import polars as pl

from bidforge.bidding.features import ROLE_INDEX
from bidforge.bridge.calls import CALL_NAMES, PASS, parse_call, parse_calls
from bidforge.errors import AuctionError, EntryError, did_you_mean

# Entries are tried by tier, and within a tier by `order`.
CONVENTION, BOOK, EXACT, SITUATION, LAST_RESORT = range(5)
SCOPES = ("pattern", "auction", "list", "situation")
LIST_ORDER = 100_000.0  # auction lists share a tier with exact auctions, and their orders start here, behind those
GENERAL_ORDER = 1_000_000.0  # and those of general rules here: any line may override one, so none need be reachable
ORIGINS = ("book", "generated", "person")
NOT_FORCING, TAKEOUT, ONE_ROUND, TO_GAME = range(4)
FORCING = ("", "takeout", "round", "game")

FIXED = -1  # the role of a call such as `2C`, which names no suit role
CHEAPEST, JUMP, DOUBLE_JUMP, GAME = 0, -1, -2, -3  # other heights are levels
HEIGHTS = {"cheapest": CHEAPEST, "jump": JUMP, "double-jump": DOUBLE_JUMP, "game": GAME, "slam": 6, "grand": 7} | {
    str(level): level for level in range(1, 6)
}

EMPTY_AUCTION_KEY, EMPTY_LIST_KEY = 1, 64  # further apart than any two calls, so the two kinds never meet
KEY_MULTIPLIER = 0x5851F42D4C957F2D
KEY_MASK = (1 << 63) - 1


class Condition(NamedTuple):
    """A feature and the range that it must lie in, both ends included."""

    feature: str
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True, kw_only=True)
class Entry:
    id: str
    tier: int
    order: float
    scope: str  # one of SCOPES
    where: str  # by scope: a pattern, calls from the dealer's first, calls from the opening bid, or a situation
    call: str  # `2C`, or a height and a suit role: `game fit`, `cheapest new`
    conditions: tuple[Condition, ...] = ()
    share: float = 1.0  # of the hands that qualify, chosen by a hash of the hand

    # What the call means. The first authored entry for a call whose public conditions hold defines that,
    # whichever entry then makes the call.
    artificial: bool = False  # says nothing about the strain named, and must not be left to play
    forcing: str = ""  # one of FORCING
    shows: str = ""  # the suits that it shows besides its own, as public roles separated by spaces
    agrees: str = ""  # the trump suit that it sets, as a public role
    tag: str = ""  # patterns that start with `@tag` go on from this call
    optional: bool = False  # never made by this entry; generated entries may make it when its conditions hold
    alert: bool = False
    convention: str = ""
    explanation: str = ""

    test_hand: str = ""
    test_auction: str = ""
    test_vul: str = "none"
    origin: str = "book"  # one of ORIGINS
    source: str = ""  # `file:line`, or the run that proposed it
    pinned: bool = False  # runs leave it, and the entries ahead of it in its list, alone
    boards: int = 0  # the evidence on which it, or the list that it came in, was accepted: the boards tested,
    gain: float = 0.0  # the mean gain on those,
    margin: float = 0.0  # and the 95% margin of that mean


_CONDITIONS = pl.List(pl.Struct({"feature": pl.Categorical, "low": pl.Float64, "high": pl.Float64}))
_TYPES: dict[Any, Any] = {str: pl.String, int: pl.Int64, float: pl.Float64, bool: pl.Boolean}
# `key` is derived: see place_key.
ENTRY_SCHEMA = pl.Schema(
    {name: _TYPES.get(kind, _CONDITIONS) for name, kind in Entry.__annotations__.items()} | {"key": pl.Int64}
)


def auction_key(calls: Iterable[int], key: int = EMPTY_AUCTION_KEY) -> int:
    """A 63-bit hash of an auction from the dealer's first call."""
    for call in calls:
        key = (key + int(call) + 1) * KEY_MULTIPLIER & KEY_MASK
    return key


def from_opening(calls: Iterable[int]) -> list[int]:
    """An auction without its opening passes: the `where` of its auction list."""
    return list(dropwhile(lambda call: call == PASS, map(int, calls)))


def list_key(calls: Iterable[int]) -> int:
    """A 63-bit hash of an auction from the opening bid."""
    return auction_key(from_opening(calls), EMPTY_LIST_KEY)


@lru_cache(maxsize=64)
def place_key(scope: str, where: str) -> int:
    """The key under which the matcher finds an exact auction's entries, or an auction list. 0 for other scopes."""
    if scope not in ("auction", "list"):
        return 0
    return (auction_key if scope == "auction" else list_key)(parse_calls(where))


def make_id(*parts: object) -> str:
    """A stable id from whatever identifies an entry."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@cache
def parse_entry_call(text: str) -> tuple[int, int]:
    """(FIXED, call) for a fixed call, and (role, height) for a relative one."""
    words = text.lower().split()
    if len(words) != 2:
        try:
            return FIXED, parse_call(text)
        except AuctionError as error:
            raise EntryError(f"{error}, or a relative one such as 'game fit'") from None
    for word, known, kind in ((words[0], HEIGHTS, "height"), (words[1], ROLE_INDEX, "suit")):
        if word not in known:
            raise EntryError(f"unknown {kind} {word!r} in the call {text!r}{did_you_mean(word, known)}")
    return ROLE_INDEX[words[1]], HEIGHTS[words[0]]


def normal_call(text: str) -> str:
    """An entry's call in its stored spelling."""
    role, value = parse_entry_call(text)
    return CALL_NAMES[value] if role == FIXED else " ".join(text.lower().split())


def entry_row(entry: Entry) -> dict[str, Any]:
    """An entry as a row of ENTRY_SCHEMA."""
    return vars(entry) | {
        "conditions": [
            {"feature": name, "low": float(low), "high": float(high)} for name, low, high in entry.conditions
        ],
        "key": place_key(entry.scope, entry.where),
    }


def row_entry(row: dict[str, Any]) -> Entry:
    """The entry in a row that has at least the columns of ENTRY_SCHEMA."""
    fields = {name: row[name] for name in Entry.__annotations__}
    fields["conditions"] = tuple(Condition(**condition) for condition in row["conditions"])
    return Entry(**fields)


def to_frame(entries: Iterable[Entry]) -> pl.DataFrame:
    return pl.DataFrame([entry_row(entry) for entry in entries], schema=ENTRY_SCHEMA)


def from_frame(frame: pl.DataFrame) -> list[Entry]:
    return [row_entry(row) for row in frame.iter_rows(named=True)]
