"""The trust checks: the faults that players will not forgive a bidding program.

They are judged from the calls, the entries that define them and the real four hands. The matcher's own idea of
when a seat may pass plays no part, so a mistake there shows up here.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import GENERAL_ORDER, Entry
from bidforge.bidding.index import NONE
from bidforge.bidding.position import Position
from bidforge.bidding.promises import STATED
from bidforge.bidding.wording import describe_condition
from bidforge.bridge.auction import format_contract
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import (
    CALL_NAMES,
    format_calls,
)
from bidforge.bridge.cards import (
    BOARD_VULNERABILITY,
    SEATS,
    format_deal,
    parse_hand,
)
from bidforge.check.hearing import Hearing
from bidforge.check.probing import Spot, ask, deal_probes, tested_call
from bidforge.errors import BidforgeError
from bidforge.validate.unreached import why_missed

FORCING_PASSED = "forcing call passed"
BELOW_GAME = "game force stopped below game"
ARTIFICIAL_PLAYED = "artificial call left to play"
CONTRADICTED = "stated range contradicted"
CUE_PLAYED = "cue bid, control bid or splinter left to play"
TAKEOUT_LEFT_IN = "takeout double left in"
GRAND_OFF_AN_ACE = "grand slam off an ace"
ACE_UNDOUBLED = "ace not doubled against 7NT"
# For each kind: the calls that show it, what to say of one, and the call that is to blame for it.
_CHECKS = {
    FORCING_PASSED: (Hearing.forcing_passed, "{call} is passed", lambda heard, at: at + 2),
    BELOW_GAME: (Hearing.below_game, "{call} ends in {contract}", Hearing.last_pass),
    ARTIFICIAL_PLAYED: (Hearing.artificial_played, "{contract} has no fit", Hearing.last_pass),
    CONTRADICTED: (Hearing.contradicted, "{call} misstates {range}", lambda heard, at: at),
    CUE_PLAYED: (Hearing.cue_played, "{contract} has no fit", Hearing.last_pass),
    TAKEOUT_LEFT_IN: (Hearing.takeout_left_in, "too few trump tricks against {contract}", Hearing.last_pass),
    GRAND_OFF_AN_ACE: (Hearing.grand_off_an_ace, "there was room to ask before {call}", lambda heard, at: at),
    ACE_UNDOUBLED: (Hearing.ace_undoubled, "a defender passes with one", lambda heard, at: at),
}
KINDS = tuple(_CHECKS)
TEST_HAND = "test hand"


@dataclass(frozen=True)
class Fault:
    kind: str  # one of KINDS
    board: int
    place: int  # in the auction: the call that was passed, forced to game, left to play, or was itself wrong
    entry: Entry | None  # the one that defines that call
    detail: str
    auction: str
    deal: str
    dealer: str
    vul: str
    blamed: Entry | None = None  # the one that made the wrong call

    def __str__(self) -> str:
        source = f" [{self.entry.source}]" if self.entry else ""
        board = f"dealer {self.dealer}, vul {self.vul}, {self.deal}"
        return f"{self.kind}: {self.detail} in {self.auction}{source} ({board})"


def trust_faults(
    database: Database, boards: Boards, auctions: Auctions, imposed: np.ndarray | None = None
) -> list[Fault]:
    """Every breach of trust in finished auctions that a database bid.

    `imposed` marks the calls that it did not choose, for which it is not blamed.
    """
    heard, faults = Hearing(database, boards, auctions, imposed), []

    def entry(row: int) -> Entry | None:
        return None if row == NONE else database.entry(int(row))

    for kind, (find, wording, blame) in _CHECKS.items():
        places = find(heard)
        for at, board, blamed in np.column_stack([places, heard.board_of(places), blame(heard, places)]).tolist():
            contract = format_contract(*auctions.contracts[board].item()[:2])
            faults.append(
                Fault(
                    kind,
                    board,
                    at - int(auctions.starts[board]),
                    entry(heard.definitions[at]),
                    wording.format(
                        call=CALL_NAMES[auctions.calls[at]], contract=contract, range=STATED[heard.broken[at]]
                    ),
                    format_calls(auctions.calls_of(board)),
                    format_deal(boards.hands[board]),
                    SEATS[boards.dealer[board]],
                    BOARD_VULNERABILITY[boards.vul[board]],
                    entry(auctions.rows[blamed]),
                )
            )
    return faults


def convention_faults(database: Database, each: int = 10, seed: int = 0) -> list[Fault]:
    """The same checks on hands dealt for each forcing or artificial call: undisturbed, doubled and overcalled."""
    probes = deal_probes(database, each, seed)
    return trust_faults(database, probes.boards, probes.auctions, probes.imposed)


@dataclass(frozen=True)
class EntryFault:
    """Something wrong with one entry."""

    kind: str
    entry: Entry
    message: str

    def __str__(self) -> str:
        return f"{self.entry.source or self.entry.id}: {self.kind}: {self.message}"

    def to_json(self) -> dict[str, Any]:
        file, _, line = self.entry.source.rpartition(":")
        place = {"file": file, "line": int(line)} if line.isdigit() else {"file": None, "line": None}
        return place | {"kind": self.kind, "entry": self.entry.id, "message": self.message}


def _how_offer_misses(database: Database, row: int) -> str:
    """An optional entry makes no call itself. Its hand must meet its conditions, and it must define its call."""
    entry = database.entry(row)
    spot = Spot.of(entry)
    failure = ask(database, spot, np.array([parse_hand(entry.test_hand)]), row)[0, 0]
    if failure != NONE:
        return f"the entry needs {describe_condition(entry.conditions[failure])}"
    call = tested_call(database, entry)
    other = None if call is None else Position(database, spot.then(call).calls).definition(len(spot.calls))
    if other is None:
        return "the entry does not apply to that auction"
    return "" if other is entry else f"its call is defined first by {other.source}"


def test_hand_faults(database: Database, general: bool = False) -> list[EntryFault]:
    """The entries that their own test hands do not reach. Every authored entry must have one.

    General rules, which a system may override, are left out unless `general` is set.
    """
    wanted = (pl.col("test_hand") != "") | (pl.col("origin") == "book")
    excused = (pl.col("origin") == "book") & (pl.col("order") >= GENERAL_ORDER) & (not general)
    tested = database.entries.select((wanted & ~excused).arg_true())
    problems = []
    for row in tested.to_series().to_list():
        entry = database.entry(row)
        try:
            cause = why_missed(database, row) or (_how_offer_misses(database, row) if entry.optional else "")
        except BidforgeError as error:
            cause = str(error)
        if cause:
            hand = f"{entry.test_hand} after {entry.test_auction!r}: " if entry.test_hand else ""
            problems.append(EntryFault(TEST_HAND, entry, hand + cause))
    return problems
