"""Faults in an authored book: entries that never make their call, and forcing calls that go unanswered.

An entry that its test hand reaches is legal, possible and not shadowed. Only the others need a diagnosis,
so a sound entry is never accused.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import (
    FIXED,
    FORCING,
    GENERAL_ORDER,
    LAST_RESORT,
    ONE_ROUND,
    Condition,
    Entry,
    from_frame,
    parse_entry_call,
    to_frame,
)
from bidforge.bidding.features import feature
from bidforge.bidding.index import NONE
from bidforge.bidding.patterns import ANYWHERE, OPENING, parse_pattern
from bidforge.bidding.position import Position
from bidforge.bidding.wording import describe_conditions, merged
from bidforge.bridge.auction import add_call, is_legal, is_over, replay
from bidforge.bridge.calls import CALL_NAMES, DOUBLE, FIRST_BID, PASS, format_calls
from bidforge.bridge.cards import NOTRUMP, STRAIN_NAMES, format_hand, parse_vulnerability
from bidforge.check import trust
from bidforge.check.examples import find_hands
from bidforge.check.probing import Calls, HandSieve, Spot, ask, conventional_calls, could_face, varied_hands
from bidforge.check.trust import EntryFault
from bidforge.errors import BidforgeError
from bidforge.systems.loading import System

ILLEGAL, IMPOSSIBLE, SHADOWED, UNREACHED, UNANSWERED = "illegal", "impossible", "shadowed", "unreached", "unanswered"
POOL_SIZE = 8_000  # hands that try to answer each forcing call
_MOST_SUSPECTS = 100
SEARCH_SIZE = 100_000  # hands that try to reach an entry under suspicion,
SEARCH_BUDGET = 2_000_000  # unless that would come to more tries than this in all


def _legal_auctions(entry: Entry) -> list[Calls]:
    """Legal auctions that an entry's pattern matches: one for each state in which the laws can be left."""
    anchor, steps = parse_pattern(entry.where)
    # An open start may follow no bid, or the lowest bid by either side, doubled or not.
    lowest = [(FIRST_BID, *rest) for rest in ((), (PASS,), (DOUBLE,), (DOUBLE, PASS))]
    auctions: list[Calls] = [()] if anchor == OPENING else [(), *lowest]
    for allowed in steps:
        states: dict[tuple, Calls] = {}
        for calls in auctions:
            before = np.array([replay(calls)])
            for call in CALL_NAMES:
                if allowed >> call & 1 and is_legal(before[0], call):
                    after = before.copy()[0]
                    add_call(after, call)
                    if not is_over(after):
                        state = after["bid"], after["doubled"], after["passes"], after["bidder"] & 1, len(calls) & 1
                        states.setdefault(state, (*calls, call))
        auctions = list(states.values())
    return auctions


def _illegality(entry: Entry) -> str:
    auctions = _legal_auctions(entry)
    if not auctions:
        return f"no legal, unfinished auction matches {entry.where!r}"
    role, call = parse_entry_call(entry.call)
    if role == FIXED and not any(is_legal(replay(calls), call) for calls in auctions):
        return f"{entry.call} cannot follow {entry.where!r}" if entry.where else f"{entry.call} cannot open the bidding"
    return ""


def _contradiction(entry: Entry) -> str:
    """Conditions that plainly cannot hold together."""
    ranges = {condition.feature: condition for condition in merged(entry.conditions)}
    for name, low, high in ranges.values():
        known = feature(name)
        if max(low, known.low) > min(high, known.high):
            return f"no {name} from {known.low:g} to {known.high:g} meets all its conditions"
    lengths = [ranges.get(f"{suit}.length", Condition("")) for suit in STRAIN_NAMES[:NOTRUMP]]
    if sum(max(length.low, 0) for length in lengths) > 13 or sum(length.high for length in lengths) < 13:
        return "the suit lengths cannot add up to 13"
    return ""


def _unreached(pool: HandSieve, hands: np.ndarray, row: int) -> tuple[str, str] | None:
    """What keeps every hand from an entry at its test auction, or None if some hand gets there."""
    database, entry = pool.database, pool.database.entry(row)
    anchor, _ = parse_pattern(entry.where)
    if anchor.startswith("@") and anchor[1:] not in database.entries["tag"]:
        return IMPOSSIBLE, f"no entry has the tag {anchor[1:]!r}"
    spot = Spot.of(entry)
    if not (entry.test_hand or entry.test_auction):
        if anchor != OPENING:
            return None
        spot = Spot(_legal_auctions(entry)[0], spot.vul)
    position = Position(database, spot.calls)
    if row not in position.rows():
        return None
    where = f"after {format_calls(spot.calls)!r}" if spot.calls else "as dealer"
    meeting = pool.meeting(spot, hands, row)
    if not len(meeting):
        if entry.test_hand:
            return None
        return IMPOSSIBLE, f"none of {len(hands):,} varied hands fits {where}: {describe_conditions(entry.conditions)}"
    takers = Counter(ask(database, spot, meeting)[1].tolist())
    if row in takers:
        return None
    attempts = position.attempts(int(meeting[0]), parse_vulnerability(entry.test_vul))
    attempt = next(attempt for attempt in attempts if attempt.row == row)
    if attempt.call is None:
        return SHADOWED, f"{entry.call} is never made {where}: {attempt.refusal}"
    sources = dict.fromkeys(database.entry(taker).source for taker, _ in takers.most_common(3) if taker != NONE)
    return SHADOWED, f"every hand that fits {entry.call} {where} is taken first by {', '.join(sources)}"


def _dead_entries(pool: HandSieve) -> Iterator[EntryFault]:
    missing = trust.test_hand_faults(pool.database)
    hands = varied_hands(min(SEARCH_SIZE, SEARCH_BUDGET // len(missing)) if missing else 0, pool.rng)
    for problem in missing:
        entry = problem.entry
        if entry.scope == "pattern" and (cause := _illegality(entry)):
            yield EntryFault(ILLEGAL, entry, cause)
        elif cause := _contradiction(entry):
            yield EntryFault(IMPOSSIBLE, entry, cause)
        else:
            try:
                found = _unreached(pool, hands, pool.database.entries["id"].index_of(entry.id) or 0)
            except BidforgeError:  # its test auction is illegal, which the problem already says
                found = None
            if found:
                yield EntryFault(found[0], entry, found[1])
            elif entry.test_hand:
                yield replace(problem, message=f"{problem.message} (`bidforge hands` renews a hand that it found)")
            else:
                yield EntryFault(
                    UNREACHED, entry, "no hand was found that reaches it: if one does, give it as a test hand"
                )


def _unanswered(pool: HandSieve) -> Iterator[EntryFault]:
    """Forcing calls that some hand passes; and questions whose listed replies leave some hand out."""
    database = pool.database
    general = (pl.col("tier") == LAST_RESORT) & (pl.col("where") == ANYWHERE)
    last_resorts = np.append(database.entries.select(general).to_series().to_numpy(), True)
    for (spot, call), entry in conventional_calls(database).items():
        asked = spot.then(call, PASS)
        if FORCING.index(entry.forcing) < ONE_ROUND or call == PASS:
            continue
        hands, calls, rows = pool.answers(asked)
        stuck, cause = calls == PASS, "passes"
        # The answers to a general rule's call take the plain hands, and are not meant to take them all.
        is_question = entry.artificial and entry.order < GENERAL_ORDER
        if not stuck.any() and is_question and not last_resorts[rows].all():
            stuck, cause = last_resorts[rows], "fits none of the replies to"
        hands = hands[stuck][:_MOST_SUSPECTS]
        if len(hands) and len(hands := hands[could_face(hands, pool.making(spot, call))]):
            hand, auction = format_hand(hands[0]), format_calls(asked.calls)
            yield EntryFault(UNANSWERED, entry, f"{hand} {cause} the forcing {CALL_NAMES[call]} in {auction!r}")


def _place(problem: EntryFault) -> tuple[str, float]:
    place = problem.to_json()
    return place["file"] or "", place["line"] or math.inf


def _with_test_hands(book: Database) -> Database:
    """Search for a test hand for each entry that was written without one."""
    if ((book.entries["test_hand"] != "") | (book.entries["order"] >= GENERAL_ORDER)).all():
        return book
    entries = from_frame(book.entries)
    examples, _ = find_hands(System("", entries, {}), (), {entry.id for entry in entries if entry.test_hand})
    found: dict[str, Any] = {
        row.id: {"test_hand": row.hand, "test_auction": row.auction, "test_vul": row.vul} for row in examples
    }
    return replace(book, entries=to_frame(replace(entry, **found.get(entry.id, {})) for entry in entries))


def lint(database: Database) -> list[EntryFault]:
    """The faults of a database's authored entries, by file and line. A line is reported once for each kind."""
    pool = HandSieve(_with_test_hands(database.book()), POOL_SIZE, seed=0)
    once: dict[tuple[str, str], EntryFault] = {}
    for problem in (*_dead_entries(pool), *_unanswered(pool)):
        once.setdefault((problem.entry.source or problem.entry.id, problem.kind), problem)
    return sorted(once.values(), key=_place)
