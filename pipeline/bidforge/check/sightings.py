"""Auctions to which each entry applies, found by bidding boards and often straying from the book."""

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import FIXED
from bidforge.bidding.evaluation import new_mind
from bidforge.bidding.index import GENERATED_MEANING, NONE, Index
from bidforge.bidding.matcher import admit, choose, definition_of, first_failure
from bidforge.bidding.play import deal_in, hear_call, sit_down
from bidforge.bidding.state import TABLE
from bidforge.bridge.auction import is_legal, is_over
from bidforge.bridge.boards import random_hands
from bidforge.bridge.calls import CALL_SLOTS, DOUBLE, FIRST_BID, PASS
from bidforge.compiled import NO, YES, Record, as_int, kernel

BOARDS = 40_000
LONGEST = 20  # calls in an auction
KEPT = 64  # auctions for each entry
STRAYING, STRAYING_IN_GAPS = 0.15, 0.6  # how often a seat makes another call than the book's, or than no entry's
REACH = 14  # how many of the next bids it may stray to
SIGHTING = np.dtype([("board", "i4"), ("length", "i4")])


@kernel
def _note(seen: np.ndarray, row: int, table: Record, board: int) -> None:
    """Each auction has one of an entry's places, and the shorter auction keeps it."""
    sighting = seen[row, (table["key"] >> 40) % KEPT]
    if table["made"] < sighting["length"]:
        sighting["board"], sighting["length"] = board, table["made"]


@kernel
def _look(index: Index, table: Record, mind: Record, seen: np.ndarray, board: int) -> None:
    """Note the entries in the mind's lists whose public conditions hold, and those that define a call."""
    for place in range(mind["list_count"]):
        listed = mind["lists"][place]
        for member in range(index.list_starts[listed], index.list_starts[listed + 1]):
            row = as_int(index.members[member])
            if first_failure(index, table, mind, index.rules[row], YES) == NONE:
                _note(seen, row, table, board)
    for call in range(CALL_SLOTS):
        row = definition_of(index, table, mind, call) if is_legal(table, call) else NONE
        if row != NONE and index.meanings[index.rules[row]["meaning"]]["optional"]:
            _note(seen, row, table, board)


@kernel
def _stray(index: Index, table: Record, mind: Record, luck: float, otherwise: int) -> int:
    """One of the lower calls that a generated entry could make with this hand."""
    calls = count = 0
    for call in range(DOUBLE, min(max(table["bid"], FIRST_BID) + REACH + 1, CALL_SLOTS)):
        if admit(index, table, mind, as_int(FIXED), call, as_int(GENERATED_MEANING)) == call:
            calls, count = calls | 1 << call, count + 1
    skipped = int(luck * luck * count)
    for call in range(CALL_SLOTS):
        skipped -= calls >> call & 1
        if skipped < 0:
            return call
    return otherwise


@kernel
def _wander(
    index: Index, tables: np.ndarray, minds: np.ndarray, hands: np.ndarray, luck: np.ndarray, out: tuple
) -> None:
    table, mind, (calls, seen) = tables[0], minds[0], out
    for board in range(len(hands)):
        deal_in(mind, hands[board], 0, NO)
        sit_down(table, mind, 0)
        while not is_over(table) and table["made"] < LONGEST:
            call, chance = choose(index, table, mind, as_int(0), as_int(NONE)), luck[board, table["made"]]
            straying = STRAYING_IN_GAPS if mind["row"] == NONE else STRAYING * (table["bid"] != PASS)
            _look(index, table, mind, seen, board)
            if chance < straying:
                call = _stray(index, table, mind, chance / straying, call)
            calls[board, table["made"]] = call
            hear_call(index, table, mind, call)


class Sightings:
    """For each entry, some of the shortest auctions in which it was seen to apply. The dealer is North."""

    def __init__(self, database: Database) -> None:
        self._calls = np.zeros((BOARDS, LONGEST), np.int8)
        self._seen = np.zeros((len(database.entries), KEPT), SIGHTING)
        self._seen["length"] = LONGEST
        hands, luck = np.array(random_hands(BOARDS, 0), np.int64), np.random.default_rng(0).random(self._calls.shape)
        _wander(database.index, np.zeros(1, TABLE), new_mind(), hands, luck, (self._calls, self._seen))

    def of(self, row: int) -> list[tuple[int, ...]]:
        seen = self._seen[row].tolist()
        return [tuple(self._calls[board, :length].tolist()) for board, length in seen if length < LONGEST]
