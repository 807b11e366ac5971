"""Deals that meet conditions, reach an auction or use a convention.

Every deal is drawn uniformly and then kept or thrown away whole, so the sample is unbiased.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Condition
from bidforge.bidding.features import feature
from bidforge.bidding.index import NONE
from bidforge.bidding.wording import describe_condition, merged
from bidforge.bridge.boards import Boards, Seed, random_hands
from bidforge.bridge.calls import CALL_NAMES, PASS, format_calls
from bidforge.bridge.cards import NORTH, STRAIN_NAMES, check_disjoint
from bidforge.errors import BidforgeError, did_you_mean
from bidforge.simulation.rollout import bid_on
from bidforge.simulation.sieve import Sieve

SEAT_NAMES = ("North", "East", "South", "West")
MAX_DEALS = 1_000_000
# Work is counted in deals tried rather than in seconds, so that a seed gives the same result on any machine.
RAREST, MOST_WORK = 1_000_000, 100_000_000  # the work for one deal, and for all
MAX_PATIENCE = 1000
BIDDING_WORK = 10  # a whole auction, in tries
_FIRST_BATCH, _LARGEST_BATCH = 1 << 10, 1 << 13
_LUCK = 3  # deals that a search may be short of by chance
_IN_THE_PACK = {"hcp": 40, "controls": 12, "aces": 4, "kings": 4, "queens": 4, "jacks": 4, "tens": 4} | {
    f"{suit}.{measure}": total
    for suit in STRAIN_NAMES[:4]
    for measure, total in (("length", 13), ("hcp", 10), ("ace", 1), ("king", 1), ("queen", 1))
}


class TooRare(BidforgeError):
    """What was asked for is impossible, or would take too long to find."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a deal must be like. Whatever is by seat starts with North."""

    fixed: Sequence[int] = (0, 0, 0, 0)  # hands; 0 is dealt at random
    conditions: Sequence[Sequence[Condition]] = ((), (), (), ())
    auction: Sequence[int] = ()  # the database must start with these calls; a fixed hand's are taken as made
    convention: str = ""  # must be used in the auction,
    callers: Sequence[int] = (0, 1, 2, 3)  # and first by one of these seats
    dealer: int | None = None  # None is random, or North if there is an auction
    vul: int | None = None  # None is random

    @property
    def first_caller(self) -> int:
        return NORTH if self.dealer is None else self.dealer


def convention_rows(database: Database, name: str) -> np.ndarray:
    """Which entries belong to a convention, whose name may be in any case and have spaces for dashes."""

    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", text.lower())

    column = database.entries["convention"]
    known = sorted(filter(None, column.unique()))
    matches = [convention for convention in known if plain(convention) == plain(name)]
    if not matches:
        hint = did_you_mean(name.lower(), known)
        raise BidforgeError(f"no convention {name!r} is switched on{hint}; this database has: {', '.join(known)}")
    return column.is_in(matches).to_numpy()


def _check_totals(conditions: Sequence[Sequence[Condition]]) -> None:
    """Refuse ranges that no hand, or no pack, can satisfy."""
    ranges = [{name: (low, high) for name, low, high in merged(wanted)} for wanted in conditions]

    def limits(seat: int, name: str) -> tuple[float, float]:
        known = feature(name)
        low, high = ranges[seat].get(name, (known.low, known.high))
        return max(low, known.low), min(high, known.high)

    for seat, seat_name in enumerate(SEAT_NAMES):
        for name in ranges[seat]:
            low, high = limits(seat, name)
            if low > high:
                raise TooRare(f"impossible: no value of {name} meets the conditions on {seat_name}")
    totals = [
        (f"{name} in the four hands", total, [limits(s, name) for s in range(4)])
        for name, total in _IN_THE_PACK.items()
    ]
    for seat, seat_name in enumerate(SEAT_NAMES):
        totals.append((f"{seat_name}'s cards", 13, [limits(seat, f"{suit}.length") for suit in STRAIN_NAMES[:4]]))
    for what, total, parts in totals:
        low, high = np.sum(parts, axis=0)
        if not low <= total <= high:
            asked = f"at least {low:g}" if low > total else f"at most {high:g}"
            raise TooRare(f"impossible: {what} must add up to {total}, but the conditions make {asked}")


def _describe(step: np.void, sieve: Sieve, request: Request) -> str:
    seat = SEAT_NAMES[step["seat"]]
    if step["call"] == NONE:
        return f"{seat} with {describe_condition(sieve.conditions[step['rule']])}"
    before = format_calls(request.auction[: step["table"]])
    return f"{seat} calling {CALL_NAMES[step['call']]} {f'after {before}' if before else 'as dealer'}"


def _ordered_steps(sieve: Sieve, request: Request, boards: Boards) -> np.ndarray:
    """The steps seat by seat, choosiest seat first. The order changes the speed, never the result."""
    by_seat = []
    for seat, hand in enumerate(request.fixed):
        steps = sieve.steps[(sieve.steps["seat"] == seat) & ((sieve.steps["call"] == NONE) | (hand == 0))]
        passed = sieve.passed(steps, boards.hands, boards.vul)
        if hand and passed.max() < len(steps):
            raise TooRare(f"impossible: the hand given does not fit {_describe(steps[passed.max()], sieve, request)}")
        by_seat.append((np.count_nonzero(passed == len(steps)), seat, steps))
    return np.concatenate([steps for _, _, steps in sorted(by_seat)])


def _uses(database: Database, boards: Boards, request: Request, wanted: np.ndarray) -> np.ndarray:
    """The boards on which one of the callers starts the convention."""
    auctions = bid_on(database, boards, request.auction)
    places = np.flatnonzero((auctions.rows != NONE) & wanted[auctions.rows] & (auctions.calls != PASS))
    board, first = np.unique(auctions.board_of_call()[places], return_index=True)
    return board[np.isin((boards.dealer[board] + places[first] - auctions.starts[board]) % 4, request.callers)]


def _draw(request: Request, count: int, rng: np.random.Generator) -> Boards:
    any_dealer = request.dealer is None and not request.auction
    dealer = rng.integers(4, size=count) if any_dealer else np.full(count, request.first_caller)
    vul = rng.integers(4, size=count) if request.vul is None else np.full(count, request.vul)
    return Boards.unsolved(random_hands(count, rng, request.fixed), dealer, vul)


def deal_boards(database: Database, request: Request, count: int, seed: Seed, patience: float = 1) -> Boards:
    """`count` independent boards of the kind requested. `patience` multiplies the work that a search may take."""
    return search(database, request, count, seed, patience)[0]


def search(
    database: Database, request: Request, count: int, seed: Seed, patience: float, most_work: float = math.inf
) -> tuple[Boards, int]:
    """The boards, and the work that they took. `most_work` is a further limit, for each board."""
    if not 1 <= count <= MAX_DEALS:
        raise BidforgeError(f"the number of deals must be from 1 to {MAX_DEALS:,}")
    if not 0 < patience <= MAX_PATIENCE:
        raise BidforgeError(f"patience can be at most {MAX_PATIENCE:,}")
    check_disjoint(request.fixed)
    _check_totals(request.conditions)
    wanted = convention_rows(database, request.convention) if request.convention else None
    sieve = Sieve(database, request.conditions, request.auction, request.first_caller)
    rng = np.random.default_rng(seed)
    boards = _draw(request, _FIRST_BATCH, rng)
    steps = _ordered_steps(sieve, request, boards)

    kept, found, tried, work, furthest = [], 0, 0, 0, 0
    while True:
        passed = sieve.passed(steps, boards.hands, boards.vul)
        tried, work, furthest = tried + len(boards), work + len(boards), max(furthest, passed.max())
        boards = boards[passed == len(steps)]
        if wanted is not None:
            work += BIDDING_WORK * len(boards)
            boards = boards[_uses(database, boards, request, wanted)]
        kept.append(boards)
        found += len(boards)
        if found >= count:
            hands, dealer, vul = (
                np.concatenate(part)[:count] for part in zip(*((b.hands, b.dealer, b.vul) for b in kept), strict=True)
            )
            return Boards.unsolved(hands, dealer, vul), work
        if work / (found + _LUCK) > min(patience * RAREST, patience * MOST_WORK / count, most_work):
            break
        boards = _draw(request, min(tried, _LARGEST_BATCH), rng)

    if found:
        remedy = "ask for fewer deals" if work / found < patience * RAREST else "ask for less"
        raise TooRare(f"too rare: about 1 deal in {tried // found:,} fits; {remedy}, or raise --patience")
    missing = _describe(steps[furthest], sieve, request) if furthest < len(steps) else request.convention
    raise TooRare(
        f"impossible or too rare: {tried:,} deals gave none with {missing}{' as well as the rest' * bool(furthest)}; "
        "ask for less, or raise --patience"
    )
