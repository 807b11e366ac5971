"""The varied table: opponents who bid unlike us, and players who sometimes make another call that fits their hand."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import CONVENTION, EXACT, Condition, Entry, make_id, to_frame
from bidforge.bidding.index import NONE
from bidforge.bidding.situations import SITUATIONS
from bidforge.bridge.auction import CONTRACT, is_over, write_contract
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import MAX_CALLS
from bidforge.compiled import kernel
from bidforge.simulation.trying import Seating, own_call, seat, start_board, stray_call, tell_table, view_of
from bidforge.store.scratch import Stored, load

VARIED = 0.25  # of the boards that a run learns from are bid at the varied table
PUSHY = 0.4  # of their chances are taken by opponents with every habit
STRAY = 0.02  # of the calls at a varied table are any that fits the hand
_LOW = ("level-1", "level-2")
_THEY_HOLD = ("rho-bid", "lho-bid")
# A habit takes over from the generated entries where they hold a low contract: its call, and what it asks of the hand.
_COMPETING = {
    "double": ("X", (Condition("hcp", 9), Condition("contract.length", high=2))),
    "compete": ("cheapest fit", (Condition("fit.fit", 7.5), Condition("combined_hcp", 16))),
    "preempt": (
        "jump longest",
        (Condition("hcp", 3, 10), Condition("longest.length", 6), Condition("my_actions", 0, 0)),
    ),
}
HABITS = ("redouble", *_COMPETING)


def _habit_entries(habit: str) -> list[Entry]:
    if habit == "redouble":  # as a pattern, so that it is also what their redouble means
        entry = Entry(id="", tier=CONVENTION, order=-1, scope="pattern", where="", call="XX", origin="person")
        entry = replace(entry, conditions=(Condition("hcp", 8),))
        places = ["* 1C..2NT X", "* 1C..2NT P P X", "* 1C..2NT X P P"]
    else:
        call, conditions = _COMPETING[habit]
        entry = Entry(id="", tier=EXACT, order=-1, scope="situation", where="", call=call, conditions=conditions)
        entry = replace(entry, origin="generated")
        places = [name for name in SITUATIONS if name.split("/")[0] in _THEY_HOLD and name.split("/")[1] in _LOW]
    return [replace(entry, id=make_id("habit", habit, where), where=where) for where in places]


def with_habits(database: Database, habits: Iterable[str] = HABITS, share: float = 1.0) -> Database:
    """A copy that indulges some of HABITS with this share of the hands that qualify."""
    added = [replace(entry, share=share) for habit in habits for entry in _habit_entries(habit)]
    return replace(database, entries=pl.concat([database.entries, to_frame(added)]))


@dataclass(frozen=True)
class Lineup:
    """A database and those whom it meets: itself, and with an `other`, a pushy copy of itself and that one too."""

    stored: Stored
    other: Stored | None = None

    @property
    def database(self) -> Database:
        return load(self.stored)

    def rival(self, number: int) -> Database | None:
        """None for itself, which is number 0."""
        if number == 0 or self.other is None:
            return None
        return _pushy(self.stored) if number == 1 else load(self.other)

    def shares(self, boards: int) -> list[int]:
        """How many of so many boards each rival plays."""
        varied = [int(boards * VARIED / 2)] * 2 if self.other else []
        return [boards - sum(varied), *varied]


@lru_cache(maxsize=1)
def _pushy(stored: Stored) -> Database:
    return with_habits(load(stored), share=PUSHY)


@kernel
def _bid_varied(
    seating: Seating,
    boards: tuple[np.ndarray, np.ndarray, np.ndarray],
    stray: float,
    seed: int,
    out: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    hands, dealers, vuls = boards
    calls, rows, strayed, starts, contracts = out
    at = 0
    np.random.seed(seed)
    for board in range(len(hands)):
        start_board(seating, hands[board], dealers[board], vuls[board])
        while not is_over(seating.tables[0]):
            view = view_of(seating)
            call = own = own_call(seating)
            row = seating.minds[view]["row"]
            if np.random.random() < stray:
                call = stray_call(seating.sides[view], seating.tables[view], seating.minds[view], own)
            calls[at], rows[at], strayed[at] = call, row if call == own else NONE, call != own
            at += 1
            tell_table(seating, call)
        starts[board + 1] = at
        write_contract(seating.tables[0], contracts[board])


def bid_varied(
    database: Database, rival: Database | None, boards: Boards, seed: int, stray: float = STRAY
) -> tuple[Auctions, np.ndarray]:
    """Bid with `database` North-South and the rival, if any, East-West. Also says which calls were strays.

    Each call's row is in its own side's database, and a stray has none.
    """
    room = len(boards) * MAX_CALLS  # only the part that is written takes memory
    calls, rows, strayed = np.empty(room, np.uint8), np.empty(room, np.int32), np.empty(room, bool)
    starts, contracts = np.zeros(len(boards) + 1, np.int64), np.zeros(len(boards), CONTRACT)
    dealt = (np.array(boards.hands, np.int64), np.array(boards.dealer, np.int64), np.array(boards.vul, np.int64))
    _bid_varied(seat(database, rival), dealt, stray, seed, (calls, rows, strayed, starts, contracts))
    made = slice(starts[-1])
    return Auctions(calls[made].copy(), rows[made].copy(), starts, contracts), strayed[made].copy()
