"""The trust checks: the faults that players will not forgive a bidding program.

They are judged from the calls, the entries that define them and the real four hands. The matcher's own idea of
when a seat may pass plays no part, so a mistake there shows up here.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import FORCING, LAST_RESORT, ONE_ROUND, TO_GAME, Entry
from bidforge.bidding.evaluation import new_mind
from bidforge.bidding.explaining import missed
from bidforge.bidding.index import NONE, Index
from bidforge.bidding.play import deal_in, hear_call, sit_down
from bidforge.bidding.position import Position
from bidforge.bidding.promises import RANGES, STATED, STATED_SLOTS, promise
from bidforge.bidding.state import TABLE
from bidforge.bidding.wording import describe_condition
from bidforge.bridge.auction import format_contract
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import (
    CALL_NAMES,
    DOUBLE,
    GAME_LEVEL,
    PASS,
    REDOUBLE,
    format_calls,
    level_of,
    parse_calls,
    strain_of,
)
from bidforge.bridge.cards import (
    BOARD_VULNERABILITY,
    HOLDING,
    NOTRUMP,
    SEATS,
    SUIT_BITS,
    format_deal,
    parse_hand,
    parse_vulnerability,
)
from bidforge.check.probing import Spot, ask, deal_probes, tested_call
from bidforge.compiled import kernel
from bidforge.errors import BidforgeError

FORCING_PASSED, BELOW_GAME, ARTIFICIAL_PLAYED, CONTRADICTED = KINDS = (
    "forcing call passed",
    "game force stopped below game",
    "artificial call left to play",
    "stated range contradicted",
)
TEST_HAND = "test hand"
LEAST_FIT = 7  # trumps in the two hands
_GAME_LEVEL = np.array(GAME_LEVEL)


@dataclass(frozen=True)
class Fault:
    kind: str  # one of KINDS
    board: int
    place: int  # in the auction: the call that was passed, forced to game, left to play, or contradicted
    entry: Entry | None  # the one that defines that call
    detail: str
    auction: str
    deal: str
    dealer: str
    vul: str

    def __str__(self) -> str:
        source = f" [{self.entry.source}]" if self.entry else ""
        board = f"dealer {self.dealer}, vul {self.vul}, {self.deal}"
        return f"{self.kind}: {self.detail} in {self.auction}{source} ({board})"


@kernel
def _listen(
    index: Index,
    tables: np.ndarray,
    minds: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray],
    boards: tuple[np.ndarray, np.ndarray],
    auctions: tuple[np.ndarray, np.ndarray],
    definitions: np.ndarray,
    broken: np.ndarray,
) -> None:
    """Beside each call, write the row that defines it, and which STATED range the hand is outside; or NONE."""
    table, mind, ranges, makers = tables[0], minds[0], scratch[0][0], scratch[1]
    (hands, dealers), (calls, starts) = boards, auctions
    for board in range(len(hands)):
        deal_in(mind, hands[board], 0, False)
        sit_down(table, mind, dealers[board])
        for at in range(starts[board], starts[board + 1]):
            promise(index, table, mind, calls[at], ranges, makers)
            broken[at] = NONE
            for stated in range(len(STATED_SLOTS)):
                value = mind["values"][table["turn"], STATED_SLOTS[stated]]
                if not ranges["low"][stated] <= value <= ranges["high"][stated]:
                    broken[at] = stated
            definitions[at] = hear_call(index, table, mind, calls[at])


class _Hearing:
    """Finished auctions with the meaning of each call. Each check gives places in the flat array of calls."""

    def __init__(self, database: Database, boards: Boards, auctions: Auctions, imposed: np.ndarray | None) -> None:
        self.boards, self.auctions, calls = boards, auctions, auctions.calls
        self.chosen = np.ones(len(calls), bool) if imposed is None else ~imposed
        self.definitions, self.broken = np.empty(len(calls), np.int32), np.empty(len(calls), np.int8)
        scratch = np.zeros(1, RANGES), np.empty(1, np.int64)
        dealt = np.array(boards.hands, np.int64), np.array(boards.dealer, np.int64)
        heard = np.array(calls, np.int64), np.array(auctions.starts, np.int64)
        _listen(database.index, np.zeros(1, TABLE), new_mind(), scratch, dealt, heard, self.definitions, self.broken)
        # A last element stands for NONE: a call that no entry defines is natural and not forcing.
        forcing = database.entries["forcing"].cast(pl.Enum(FORCING)).to_physical().to_numpy()
        self.forcing = np.append(forcing, 0).astype(np.int8)[self.definitions]
        self.artificial = np.append(database.entries["artificial"].to_numpy(), False)[self.definitions]

    def board_of(self, places: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.auctions.starts, places, side="right") - 1

    def side_of(self, places: np.ndarray) -> np.ndarray:
        board = self.board_of(places)
        return (self.boards.dealer[board] + places - self.auctions.starts[board]) & 1

    def side_chose_to_stop(self, places: np.ndarray) -> np.ndarray:
        last = self.auctions.starts[self.board_of(places) + 1] - 1
        return self.chosen[last - ((last - places) & 1)]

    def forcing_passed(self) -> np.ndarray:
        calls = self.auctions.calls
        at = np.flatnonzero(self.forcing >= ONE_ROUND)
        at = at[at + 2 < self.auctions.starts[self.board_of(at) + 1]]
        arrived = (self.forcing[at] == TO_GAME) & ~self.artificial[at] & _is_game(calls[at])
        return at[(calls[at + 1] == PASS) & (calls[at + 2] == PASS) & self.chosen[at + 2] & ~arrived]

    def below_game(self) -> np.ndarray:
        at = np.flatnonzero(self.forcing == TO_GAME)
        at = at[np.sort(np.unique(2 * self.board_of(at) + self.side_of(at), return_index=True)[1])]
        contracts = self.auctions.contracts[self.board_of(at)]
        bid, doubled = contracts["bid"].astype(np.int64), contracts["doubled"]
        ours = contracts["declarer"] & 1 == self.side_of(at)
        doubled_into_game = (level_of(bid) << doubled) >= _GAME_LEVEL[strain_of(bid)]
        excused = np.where(ours, doubled_into_game, _is_game(bid) | (doubled >= DOUBLE))
        return at[~excused & self.side_chose_to_stop(at)]

    def trumps(self, board: np.ndarray) -> np.ndarray:
        """The declaring side's trumps. Notrump has none."""
        contracts = self.auctions.contracts[board]
        strain, side = strain_of(contracts["bid"].astype(np.int64)), contracts["declarer"] & 1
        cards = self.boards.hands[board, side] | self.boards.hands[board, side + 2]
        return np.bitwise_count(cards >> SUIT_BITS * (strain % 4) & HOLDING) * (strain != NOTRUMP)

    def artificial_played(self) -> np.ndarray:
        at = np.flatnonzero(self.artificial)
        calls, board = self.auctions.calls[at], self.board_of(at)
        final_bid = self.auctions.contracts["bid"][board]
        # Four calls from the end is the last that is not a pass.
        rescue = (calls == REDOUBLE) & (at + 4 == self.auctions.starts[board + 1]) & (strain_of(final_bid) != NOTRUMP)
        played = ((calls == final_bid) & (calls != PASS)) | rescue
        return at[played & (self.trumps(board) < LEAST_FIT) & self.side_chose_to_stop(at)]

    def contradicted(self) -> np.ndarray:
        return np.flatnonzero((self.broken != NONE) & self.chosen)


def _is_game(calls: np.ndarray) -> np.ndarray:
    return level_of(calls) >= _GAME_LEVEL[strain_of(calls)]


def trust_faults(
    database: Database, boards: Boards, auctions: Auctions, imposed: np.ndarray | None = None
) -> list[Fault]:
    """Every breach of trust in finished auctions that a database bid against itself.

    `imposed` marks the calls that it did not choose, for which it is not blamed.
    """
    heard, faults = _Hearing(database, boards, auctions, imposed), []
    found = heard.forcing_passed(), heard.below_game(), heard.artificial_played(), heard.contradicted()
    for kind, places in zip(KINDS, found, strict=True):
        for at, board in zip(places.tolist(), heard.board_of(places).tolist(), strict=True):
            call, row = CALL_NAMES[auctions.calls[at]], int(heard.definitions[at])
            contract = format_contract(*auctions.contracts[board].item()[:2])
            detail = {
                FORCING_PASSED: f"{call} is passed",
                BELOW_GAME: f"{call} ends in {contract}",
                ARTIFICIAL_PLAYED: f"{contract} has no fit",
                CONTRADICTED: f"{call} misstates {STATED[heard.broken[at]]}",
            }[kind]
            faults.append(
                Fault(
                    kind,
                    board,
                    at - int(auctions.starts[board]),
                    None if row == NONE else database.entry(row),
                    detail,
                    format_calls(auctions.calls_of(board)),
                    format_deal(boards.hands[board]),
                    SEATS[boards.dealer[board]],
                    BOARD_VULNERABILITY[boards.vul[board]],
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


def _how_it_misses(database: Database, row: int) -> str:
    """Why an entry's test hand does not reach it; empty if it does."""
    entry = database.entry(row)
    if entry.optional:
        return _how_offer_misses(database, row)
    position = Position(database, parse_calls(entry.test_auction))
    hand, vul = parse_hand(entry.test_hand), parse_vulnerability(entry.test_vul)
    call, chosen = position.choose(hand, vul)
    if chosen == row:
        return ""
    attempt = next((attempt for attempt in position.attempts(hand, vul) if attempt.row == row), None)
    if attempt is None:
        return "the entry does not apply to that auction"
    if attempt.call is None:
        return attempt.refusal or f"the entry {missed(database, attempt).reason}"
    other = database.entry(chosen)
    if entry.tier == LAST_RESORT and other.origin == "generated":
        return ""
    return f"it calls {CALL_NAMES[call]} by {other.source or other.id} first"


def test_hand_faults(database: Database) -> list[EntryFault]:
    """The entries that their own test hands do not reach. Every authored entry must have one."""
    tested = database.entries.select(((pl.col("test_hand") != "") | (pl.col("origin") == "book")).arg_true())
    problems = []
    for row in tested.to_series().to_list():
        entry = database.entry(row)
        try:
            cause = _how_it_misses(database, row) if entry.test_hand else "there is none (`bidforge hands` finds one)"
        except BidforgeError as error:
            cause = str(error)
        if cause:
            hand = f"{entry.test_hand} after {entry.test_auction!r}: " if entry.test_hand else ""
            problems.append(EntryFault(TEST_HAND, entry, hand + cause))
    return problems
