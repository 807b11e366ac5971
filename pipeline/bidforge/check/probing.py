"""Hands that fit an auction, and boards dealt to reach each forcing or artificial call of a book."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import FIXED, GENERAL_ORDER, Entry, parse_entry_call
from bidforge.bidding.evaluation import pick_up, take_turn
from bidforge.bidding.index import NONE, Index
from bidforge.bidding.judgement import judge
from bidforge.bidding.matcher import choose, first_failure, resolve
from bidforge.bidding.play import hear_call
from bidforge.bidding.position import Position
from bidforge.bridge.auction import is_legal, is_over, replay
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import DOUBLE, FIRST_BID, PASS, parse_calls, strain_of
from bidforge.bridge.cards import NOTRUMP, SUIT_BITS, parse_hand, parse_vulnerability, seen_from, side_of
from bidforge.compiled import kernel
from bidforge.errors import BidforgeError
from bidforge.simulation.rollout import bid_on_alone

Calls = tuple[int, ...]
_CARDS = np.array([1 << SUIT_BITS * suit + rank for suit in range(4) for rank in range(13)])
_CARD_HCP = np.tile(np.arange(-8, 5).clip(0), 4)
_MOST_PAIRED = 400  # hands a seat, among which to look for two that share no card


@kernel
def _ask(
    index: Index,
    tables: np.ndarray,
    minds: np.ndarray,
    hands: np.ndarray,
    vul: int,
    matchpoints: bool,
    row: int,
    out: np.ndarray,
) -> None:
    table, mind = tables[0], minds[0]
    for place in range(len(hands)):
        pick_up(mind, table["turn"], hands[place], vul, matchpoints)
        take_turn(table, mind)
        if row == NONE:
            out[0, place] = choose(index, table, mind, 0, NONE)
            out[1, place] = mind["row"]
        else:
            out[0, place] = first_failure(index, table, mind, index.rules[row], False)


def varied_hands(count: int, rng: np.random.Generator) -> np.ndarray:
    """Random hands, of which half lean to freak shapes and extreme strength: where books have their holes."""
    wild = rng.integers(2, size=(count, 1))
    lean = rng.normal(0, 0.9, (count, 4)).repeat(13, axis=1) + rng.normal(0.15, 0.3, (count, 1)) * _CARD_HCP
    return _CARDS[np.argpartition(rng.gumbel(size=(count, 52)) + wild * lean, 39)[:, 39:]].sum(axis=1)


def could_face(hands: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """For each hand, whether the pack has the points and suit lengths for it and one of the partners."""
    counted = np.column_stack([np.eye(4, dtype=int).repeat(13, axis=0), _CARD_HCP])
    mine, theirs = ((some[:, None] & _CARDS != 0) @ counted for some in (hands, partners[:_MOST_PAIRED]))
    return np.asarray((mine[:, None] + theirs <= counted.sum(axis=0)).all(axis=2).any(axis=1))


@dataclass(frozen=True)
class Spot:
    """Where an entry is tested. The dealer is North."""

    calls: Calls
    vul: int  # the board's

    @staticmethod
    def of(entry: Entry) -> Spot:
        calls = tuple(parse_calls(entry.test_auction))
        return Spot(calls, seen_from(len(calls), parse_vulnerability(entry.test_vul)))

    def then(self, *calls: int) -> Spot:
        return Spot((*self.calls, *calls), self.vul)


def ask(database: Database, spot: Spot, hands: np.ndarray, row: int = NONE) -> np.ndarray:
    """Each hand's call, then each hand's entry. Given an entry's row, its first failing condition comes first."""
    position, out = Position(database, spot.calls), np.empty((2, len(hands)), np.int64)
    _ask(database.index, position.tables, position.minds, hands, spot.vul, database.matchpoints, row, out)
    return out


class HandSieve:
    """One set of hands, sieved call by call down to those that would have bid as a seat did."""

    def __init__(self, database: Database, size: int, seed: int) -> None:
        self.database, self.rng = database, np.random.default_rng(seed)
        self.hands = varied_hands(size, self.rng)
        self._answers: dict[Spot, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def meeting(self, spot: Spot, hands: np.ndarray, row: int) -> np.ndarray:
        """Those of the hands that meet an entry's conditions."""
        return hands[ask(self.database, spot, hands, row)[0] == NONE]

    def answers(self, spot: Spot) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The hands that the seat to call can hold, with the call and the entry's row for each."""
        if spot not in self._answers:
            hands = self.holders(spot)
            calls, rows = ask(self.database, spot, hands)
            self._answers[spot] = hands, calls.astype(np.int8), rows.astype(np.int32)
        return self._answers[spot]

    def holders(self, spot: Spot) -> np.ndarray:
        """The hands that the seat to call can hold."""
        return self.hands if len(spot.calls) < 4 else self.making(Spot(spot.calls[:-4], spot.vul), spot.calls[-4])

    def making(self, spot: Spot, call: int) -> np.ndarray:
        """The hands that make a call. If the book only offers it to generated entries, those that are offered it."""
        hands, calls, _ = self.answers(spot)
        if (calls == call).any():
            return hands[calls == call]
        position = Position(self.database, spot.calls)
        row = int(hear_call(self.database.index, position.tables[0], position.minds[0], call))
        return self.meeting(spot, hands, row) if row != NONE and self.database.entry(row).optional else hands[:0]


def tested_call(database: Database, entry: Entry) -> int | None:
    """The call that an entry stands for at its test auction; None if it makes none there."""
    try:
        position = Position(database, Spot.of(entry).calls)
        position.choose(parse_hand(entry.test_hand), parse_vulnerability(entry.test_vul))
    except BidforgeError:
        return None
    role, height = parse_entry_call(entry.call)
    if role != FIXED:
        judge(position.tables[0], position.minds[0], database.index.trick_weights)
    call = int(resolve(position.tables[0], position.minds[0], role, height))
    return call if call >= PASS else None


def conventional_calls(database: Database) -> dict[tuple[Spot, int], Entry]:
    """Each forcing or artificial call of the book at its test auction, with the entry that defines it there."""
    marked = database.entries.select((pl.col("artificial") | pl.col("forcing").is_in(["round", "game"])).arg_true())
    found = {}
    for entry in map(database.entry, marked.to_series().to_list()):
        if (call := tested_call(database, entry)) is not None:
            spot = Spot.of(entry)
            definition = Position(database, spot.then(call).calls).definition(len(spot.calls))
            if entry.order < GENERAL_ORDER or definition is entry:
                found[spot, call] = definition or entry
    return found


@dataclass(frozen=True)
class Probes:
    boards: Boards
    auctions: Auctions
    imposed: np.ndarray  # bool beside each call: the database did not choose it
    reached: int  # forcing or artificial calls for which hands were found,
    wanted: int  # out of this many


def _partnerships(pool: HandSieve, spot: Spot, call: int, count: int) -> np.ndarray:
    """Up to `count` deals, with hands that fit the auction for the caller and partner."""
    rng, seat = pool.rng, len(spot.calls) % 4
    mine, partners = (
        rng.choice(hands, min(len(hands), _MOST_PAIRED), replace=False)
        for hands in (pool.making(spot, call), pool.holders(spot.then(call, PASS)))
    )
    pairs = np.argwhere(mine[:, None] & partners == 0)
    pairs = pairs[rng.choice(len(pairs), min(len(pairs), count), replace=False)]
    ours = mine[pairs[:, 0]], partners[pairs[:, 1]]
    taken = (ours[0] | ours[1])[:, None] & _CARDS != 0
    rest = _CARDS[np.argsort(rng.random(taken.shape) + taken)]
    deals = np.column_stack([ours[0], rest[:, :13].sum(axis=1), ours[1], rest[:, 13:26].sum(axis=1)])
    return np.roll(deals, seat, axis=1)


def _interventions(calls: Calls) -> list[int]:
    """Pass, double, and the cheapest overcall in a suit: those of them that are legal."""
    auction = replay(calls)
    overcall = max(int(auction["bid"]) + 1, FIRST_BID)
    overcall += strain_of(overcall) == NOTRUMP
    return [call for call in (PASS, DOUBLE, overcall) if is_legal(auction, call) and not is_over(auction)]


def deal_probes(database: Database, each: int = 10, seed: int = 0, pool_size: int = 20_000) -> Probes:
    """Up to `each` deals for every forcing or artificial call, each bid on after a pass, a double and an overcall.

    The opponents pass from then on, so that nothing rescues the side on trial.
    """
    pool, wanted, reached = HandSieve(database, pool_size, seed), conventional_calls(database), 0
    hands, vuls, starts, sides = [], [], [], []
    for spot, call in wanted:
        deals = _partnerships(pool, spot, call, each)
        reached += len(deals) > 0
        for reply in _interventions(spot.then(call).calls):
            hands += deals.tolist()
            vuls += [spot.vul] * len(deals)
            starts += [spot.then(call, reply).calls] * len(deals)
            sides += [side_of(len(spot.calls))] * len(deals)
    dealt = np.array(hands, np.int64).reshape(-1, 4)
    boards = Boards.unsolved(dealt, np.zeros(len(dealt), np.int64), np.array(vuls, np.int64))
    return Probes(boards, *bid_on_alone(database, boards, starts, np.array(sides, np.int64)), reached, len(wanted))
