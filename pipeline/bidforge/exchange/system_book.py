"""A database as one browsable page: the frequent auctions, then every entry, filed by auction and by situation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl
from jinja2 import Environment

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_frame
from bidforge.bidding.patterns import OPENING, parse_pattern
from bidforge.bidding.situations import POSITIONS, SITUATION_INDEX
from bidforge.bidding.wording import describe_where, instruction
from bidforge.bridge.calls import CALL_NAMES, PASS
from bidforge.exchange.frequent import Turn, in_book_order, meanings, merged_text
from bidforge.exchange.pages import symbols

MAX_EXACT_ENTRIES = 20_000  # a browser slows past this


@dataclass(frozen=True)
class Listing:
    """The entries of one auction or situation, in order."""

    heading: str
    entries: list[Entry]


def _auction(calls: Sequence[int]) -> str:
    names = (f"({CALL_NAMES[c]})" if (len(calls) - place) % 2 else CALL_NAMES[c] for place, c in enumerate(calls))
    return " - ".join(names) or "Opening bids"


def _anchor(calls: Iterable[int]) -> str:
    return "-".join(["after", *(CALL_NAMES[call] for call in calls)])


def _filing(entry: Entry) -> tuple[tuple, str]:
    """Where an entry's list sorts, and its chapter."""
    if entry.scope == "situation":
        title = POSITIONS[entry.where.partition("/")[0]].replace(", {},", "").replace(" {}", "")
        return (SITUATION_INDEX[entry.where],), title[0].upper() + title[1:]
    anchor, steps = parse_pattern(entry.where)
    lowest = [(calls & -calls).bit_length() - 1 for calls in steps]
    if anchor != OPENING:
        return (99, anchor, lowest), "Replies to named calls" if anchor.startswith("@") else "After any auction"
    opening = next((call for call in lowest if call != PASS), PASS)
    if opening == PASS:
        return (PASS, "", lowest), "Opening bids"
    if steps[lowest.index(opening)].bit_count() > 1:
        return (98, "", lowest), "After one of several openings"
    return (opening, "", lowest), f"After a {CALL_NAMES[opening]} opening"


def _chapters(frame: pl.DataFrame) -> dict[str, list[Listing]]:
    lists: dict[str, list[Entry]] = {}
    for entry in from_frame(frame.sort("tier", "order")):
        lists.setdefault(entry.where, []).append(entry)
    chapters: dict[str, list[Listing]] = {}
    for (_, title), where in sorted((_filing(entries[0]), where) for where, entries in lists.items()):
        chapters.setdefault(title, []).append(Listing(describe_where(lists[where][0]), lists[where]))
    return chapters


def system_book(database: Database, turns: Sequence[Turn], title: str, stamp: str) -> Iterator[str]:
    entries, scope = database.entries, pl.col("scope")
    exact = entries.filter(scope == "auction").sort(pl.col("where").str.count_matches(" "), "where", "order")
    parts = {
        "Agreements": _chapters(entries.filter(scope == "pattern")),
        "Exact auctions": _chapters(exact.head(MAX_EXACT_ENTRIES)),
        "Situations": _chapters(entries.filter(scope == "situation")),
    }
    replies: dict[str, Listing] = {}  # by tag, the first list that goes on from it
    for listing in chain.from_iterable(parts["Agreements"].values()):
        anchor, _ = parse_pattern(listing.entries[0].where)
        if anchor.startswith("@"):
            replies.setdefault(anchor[1:], listing)
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"symbols": symbols, "instruction": instruction, "auction": _auction, "anchor": _anchor}
    return environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8")).generate(
        title=title,
        stamp=stamp,
        turns=in_book_order(turns),
        covered={turn.calls for turn in turns},
        meaning=lambda turn, call: merged_text(meanings(database, turn, call)),
        names=CALL_NAMES,
        replies=replies,
        parts={name: chapters for name, chapters in parts.items() if chapters},
        conventions=sorted(filter(None, entries["convention"].unique())),
        left_out=max(len(exact) - MAX_EXACT_ENTRIES, 0),
    )
