"""The audit: hold a hand, deal layouts that fit the auction, and see what another call would have gained.

The other call is chosen on one half of the layouts and scored on the other, so luck does not pass for a loss.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_opening
from bidforge.bidding.index import NONE
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_SLOTS, PASS, REDOUBLE
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.check.audit_tables import Table
from bidforge.simulation.estimator import likely_tables
from bidforge.simulation.reaching import Reach, final_contracts, from_north, padded, sit_through
from bidforge.simulation.trying import gains_on, own_call, plausible_calls, view_of
from bidforge.statistics import Estimate, by_deal

DECISIONS, LAYOUTS = 1000, 800
WALKS = 16  # for each half; layouts from one walk resemble each other
_SETTLING, _TRIES = 400, 30  # swaps tried before a walk's first layout, to forget the real one, and between layouts


@dataclass(frozen=True)
class Turn:
    """One seat's turn to call on a real board."""

    board: Boards  # just the one
    before: tuple[int, ...]  # the calls so far, from the dealer's first
    made: int  # the call that came next
    rival: Database | None = None

    @property
    def seat(self) -> int:
        return (int(self.board.dealer[0]) + len(self.before)) % 4

    @property
    def contested(self) -> bool:
        return any(call != PASS for call in self.before[::-2])


@dataclass(frozen=True)
class Finding:
    turn: Turn
    call: int  # the one audited
    entry: Entry | None  # the one that makes it with this hand
    better: int  # the best on the first half of the layouts, which may be the same call
    loss: Estimate  # what that gains on the second half, as a swing in the database's scoring


@dataclass(frozen=True)
class Method:
    layouts: int = LAYOUTS
    recorded: bool = False  # audit the calls that were made, and not the database's own
    redoubles: bool = True  # try them too


def draw_turns(tables: Sequence[Table], count: int, rng: np.random.Generator) -> list[Turn]:
    """So many of the judged turns at random, or all of them if there are fewer."""
    places = [np.flatnonzero(table.judged) for table in tables]
    which = np.repeat(np.arange(len(tables)), [len(some) for some in places])
    drawn, turns = np.sort(rng.choice(len(which), min(count, len(which)), replace=False)), []
    for number, at in zip(which[drawn].tolist(), np.concatenate(places)[drawn].tolist(), strict=True):
        table = tables[number]
        board = int(np.searchsorted(table.auctions.starts, at, side="right")) - 1
        *before, made = table.auctions.calls[table.auctions.starts[board] : at + 1].tolist()
        turns.append(Turn(table.boards[board : board + 1], tuple(before), made, table.rival))
    return turns


def audit_turn(database: Database, turn: Turn, method: Method, rng: np.random.Generator) -> Finding:
    calls = from_opening(turn.before)
    reach = Reach(database, calls, turn.rival)
    start, auction = from_north(turn.board, (turn.seat - len(calls)) % 4), padded(calls)
    seating, form = reach.seating, SCORING_FORMS.index(database.scoring)
    sit_through(seating, start.hands[0], start.dealer[0], start.vul[0], auction)
    own, view = int(own_call(seating)), view_of(seating)
    call, row = turn.made if method.recorded else own, int(seating.minds[view]["row"])
    entry = database.entry(row) if call == own and row != NONE else None
    plausible = plausible_calls(database.index, seating.tables[view], seating.minds[view])
    plausible &= ~((not method.redoubles) << REDOUBLE)
    others = [other for other in range(CALL_SLOTS) if other != call and (plausible >> other & 1 or other == own)]

    def gains(tried: list[int]) -> list[Estimate]:
        """On fresh layouts, for half of the budget."""
        starts, each = start[np.zeros(WALKS, int)], -(-method.layouts // (2 * WALKS))
        layouts = reach.walk(starts, each, rng, held=reach.caller, settling=_SETTLING, tries=_TRIES)
        wanted = np.tile(np.isin(np.arange(CALL_SLOTS), [call, *tried]), (len(layouts), 1))
        ends, tricks = final_contracts(seating, layouts, auction, wanted), likely_tables(layouts.hands, rng)
        callers = np.full(len(layouts), reach.caller)
        swings = (gains_on(ends[:, other], ends[:, call], callers, layouts.vul, tricks, form) for other in tried)
        return [by_deal(swing, layouts.deal) for swing in swings]

    means = [gain.mean for gain in gains(others)] if others else []
    if max(means, default=0) <= 0:
        return Finding(turn, call, entry, call, Estimate(0.0, 0.0, 0))
    better = others[int(np.argmax(means))]
    return Finding(turn, call, entry, better, gains([better])[0])


def audit(database: Database, turns: Sequence[Turn], method: Method, seed: int) -> Iterator[Finding]:
    """One finding for each turn."""
    for number, turn in enumerate(turns):
        yield audit_turn(database, turn, method, np.random.default_rng([seed, number]))
