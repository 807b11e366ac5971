"""Finished auctions with the meaning of each call, and the rules by which the trust checks judge them."""

from functools import cached_property

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import FORCING, ONE_ROUND, TAKEOUT, TO_GAME
from bidforge.bidding.evaluation import new_mind
from bidforge.bidding.features import NO_SUIT
from bidforge.bidding.index import NONE, Index
from bidforge.bidding.play import deal_in, hear_call, sit_down
from bidforge.bidding.promises import RANGES, STATED_SLOTS, promise
from bidforge.bidding.state import TABLE, their_suits
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import DOUBLE, GAME_LEVEL, LAST_BID, PASS, REDOUBLE, bid_of, level_of, strain_of
from bidforge.bridge.cards import HOLDING, NOTRUMP, RANKS, SUIT_BITS, partner_of, side_of
from bidforge.compiled import kernel

LEAST_FIT = 7  # trumps in the two hands; a cue bid that the book calls artificial needs one more
OWN_SUIT = 5  # cards with which a bid that has the form of a cue bid is natural
_TRICKS_TO_LEAVE_IN = np.array([0, 2, 1, 1, 0, 0, 0, 0])  # by level
_GAME_LEVEL = np.array(GAME_LEVEL)
_ACE = 1 << RANKS.index("A")
_ACES = sum(_ACE << SUIT_BITS * suit for suit in range(4))
_ACE_ASK = bid_of(4, NOTRUMP)
_HEARD = np.dtype(
    [
        ("definition", "i4"),  # the row that defines the call, or NONE
        ("broken", "i1"),  # a STATED range that the hand is outside, or NONE
        ("jump", "i1"),
        ("ours", "i1"),  # before the call: the suits that each side had shown, one bit each,
        ("theirs", "i1"),
        ("agreed", "i1"),  # and the one that ours had agreed
    ],
    align=True,
)


@kernel
def _listen(
    index: Index,
    tables: np.ndarray,
    minds: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray],
    boards: tuple[np.ndarray, np.ndarray],
    auctions: tuple[np.ndarray, np.ndarray],
    heard: np.ndarray,
) -> None:
    table, mind, ranges, makers = tables[0], minds[0], scratch[0][0], scratch[1]
    (hands, dealers), (calls, starts) = boards, auctions
    for board in range(len(hands)):
        deal_in(mind, hands[board], 0, False)
        sit_down(table, mind, dealers[board])
        for at in range(starts[board], starts[board + 1]):
            promise(index, table, mind, calls[at], ranges, makers)
            me, note = table["turn"], heard[at]
            note["broken"], note["agreed"] = NONE, table["agreed"][side_of(me)]
            note["ours"], note["theirs"] = table["suits"][me] | table["suits"][partner_of(me)], their_suits(table)
            for stated in range(len(STATED_SLOTS)):
                value = mind["values"][me, STATED_SLOTS[stated]]
                if not ranges["low"][stated] <= value <= ranges["high"][stated]:
                    note["broken"] = stated
            note["definition"] = hear_call(index, table, mind, calls[at])
            note["jump"] = table["jump"][me]


class Hearing:
    """Finished auctions with the meaning of each call. Each check gives places in the flat array of calls."""

    def __init__(self, database: Database, boards: Boards, auctions: Auctions, imposed: np.ndarray | None) -> None:
        self.boards, self.auctions, calls = boards, auctions, auctions.calls
        self.chosen = np.ones(len(calls), bool) if imposed is None else ~imposed
        self.heard = np.empty(len(calls), _HEARD)
        scratch = np.zeros(1, RANGES), np.empty(1, np.int64)
        dealt = np.array(boards.hands, np.int64), np.array(boards.dealer, np.int64)
        made = np.array(calls, np.int64), np.array(auctions.starts, np.int64)
        _listen(database.index, np.zeros(1, TABLE), new_mind(), scratch, dealt, made, self.heard)
        self.definitions, self.broken = self.heard["definition"], self.heard["broken"]
        self.can_ask = not database.entries.filter(call="4NT", artificial=True).is_empty()
        # A last element stands for NONE: a call that no entry defines is natural and not forcing.
        forcing = database.entries["forcing"].cast(pl.Enum(FORCING)).to_physical().to_numpy()
        self.forcing = np.append(forcing, 0).astype(np.int8)[self.definitions]
        self.artificial = np.append(database.entries["artificial"].to_numpy(), False)[self.definitions]

    def board_of(self, places: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.auctions.starts, places, side="right") - 1

    def seat_of(self, places: np.ndarray) -> np.ndarray:
        board = self.board_of(places)
        return np.asarray((self.boards.dealer[board] + places - self.auctions.starts[board]) % 4)

    def side_of(self, places: np.ndarray) -> np.ndarray:
        return side_of(self.seat_of(places))

    def hand_of(self, places: np.ndarray, partners: bool = False) -> np.ndarray:
        seat = self.seat_of(places)
        return self.boards.hands[self.board_of(places), partner_of(seat) if partners else seat]

    def last_pass(self, places: np.ndarray) -> np.ndarray:
        """That of the side that made each call."""
        last = self.auctions.starts[self.board_of(places) + 1] - 1
        return last - (last - places) % 2

    def side_chose_to_stop(self, places: np.ndarray) -> np.ndarray:
        return self.chosen[self.last_pass(places)]

    def first_where(self, wanted: np.ndarray) -> np.ndarray:
        """By board, the first place that is wanted, or NONE."""
        first, at = np.full(len(self.boards), NONE), np.flatnonzero(wanted)
        boards, firsts = np.unique(self.board_of(at), return_index=True)
        first[boards] = at[firsts]
        return first

    @cached_property
    def final_bids(self) -> np.ndarray:
        calls = self.auctions.calls
        return np.flatnonzero(
            (calls > REDOUBLE) & (calls == self.auctions.contracts["bid"][self.auctions.board_of_call()])
        )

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
        ours = side_of(contracts["declarer"]) == self.side_of(at)
        doubled_into_game = (level_of(bid) << doubled) >= _GAME_LEVEL[strain_of(bid)]
        excused = np.where(ours, doubled_into_game, _is_game(bid) | (doubled >= DOUBLE))
        return at[~excused & self.side_chose_to_stop(at)]

    def trumps(self, board: np.ndarray) -> np.ndarray:
        """The declaring side's trumps. Notrump has none."""
        contracts = self.auctions.contracts[board]
        strain, side = strain_of(contracts["bid"].astype(np.int64)), side_of(contracts["declarer"])
        cards = self.boards.hands[board, side] | self.boards.hands[board, partner_of(side)]
        return np.bitwise_count(_holdings(cards, strain))

    def artificial_played(self) -> np.ndarray:
        at = np.flatnonzero(self.artificial)
        calls, board = self.auctions.calls[at], self.board_of(at)
        final_bid = self.auctions.contracts["bid"][board]
        # Four calls from the end is the last that is not a pass.
        rescue = (calls == REDOUBLE) & (at + 4 == self.auctions.starts[board + 1]) & (strain_of(final_bid) != NOTRUMP)
        played = ((calls == final_bid) & (calls != PASS)) | rescue
        at = at[played & (self.trumps(board) < LEAST_FIT) & self.side_chose_to_stop(at)]
        return np.setdiff1d(at, self.cue_played())

    def contradicted(self) -> np.ndarray:
        return np.flatnonzero((self.broken != NONE) & self.chosen)

    def cue_played(self) -> np.ndarray:
        """These bids are known by their form, so that one which the book forgot to define is found too."""
        at = self.final_bids
        bid, heard = self.auctions.calls[at].astype(np.int64), self.heard[at]
        strain, trumps = strain_of(bid), self.trumps(self.board_of(at))
        new_suit = (strain != NOTRUMP) & (heard["ours"] >> strain & 1 == 0) & (strain != heard["agreed"])
        length = np.bitwise_count(_holdings(self.hand_of(at), strain))
        control = (heard["agreed"] != NO_SUIT) & np.isin(level_of(bid), (4, 5))
        form = (heard["theirs"] >> strain & 1 == 1) | control | ((heard["jump"] >= 2) & (length <= 1))
        no_fit = np.where(self.artificial[at], trumps <= LEAST_FIT, (length < OWN_SUIT) & (trumps < LEAST_FIT))
        return at[new_suit & form & no_fit & self.side_chose_to_stop(at)]

    def takeout_left_in(self) -> np.ndarray:
        at = np.flatnonzero((self.forcing == TAKEOUT) & (self.auctions.calls == DOUBLE))
        last_bid = np.zeros(len(self.boards), np.int64)
        last_bid[self.board_of(self.final_bids)] = self.final_bids
        at = at[at > last_bid[self.board_of(at)]]
        contracts = self.auctions.contracts[self.board_of(at)]
        bid = contracts["bid"].astype(np.int64)
        partners, own = (trump_tricks(_holdings(self.hand_of(at, other), strain_of(bid))) for other in (True, False))
        # After a redouble the doubler has a turn too, and may stand it on his own trumps.
        tricks = np.maximum(partners, own * (contracts["doubled"] == REDOUBLE))
        needed = _TRICKS_TO_LEAVE_IN[level_of(bid)] * (strain_of(bid) != NOTRUMP)
        return at[(tricks < needed) & self.side_chose_to_stop(at)]

    def grand_off_an_ace(self) -> np.ndarray:
        """The first bid of seven on a board. A sacrifice is excused, and so is a side that they left no room to ask."""
        calls, at = self.auctions.calls, self.final_bids[level_of(self.auctions.calls[self.final_bids]) == 7]
        board, strain = self.board_of(at), strain_of(calls[at].astype(np.int64))
        mine, partners = self.hand_of(at), self.hand_of(at, partners=True)
        off = np.zeros(len(at), bool)
        for suit in range(4):
            one, other = _holdings(mine, suit), _holdings(partners, suit)
            ruffed = ((one == 0) | (other == 0)) & (strain != NOTRUMP) & (strain != suit)
            off |= ((one | other) < _ACE) & ~ruffed
        hcp = sum(points * np.bitwise_count((mine | partners) & _ACES >> 4 - points) for points in range(1, 5))
        ours = np.full(len(self.boards), NONE)
        ours[board] = self.side_of(at)
        slams = np.flatnonzero(level_of(calls) >= 6)
        their_slams = self.board_of(slams[self.side_of(slams) != ours[self.board_of(slams)]])
        had_room = self.side_of(self.first_where(calls >= _ACE_ASK)[board]) == ours[board]
        first = self.first_where(level_of(calls) == 7)[board]
        return first[self.can_ask & off & had_room & (hcp > 20) & ~np.isin(board, their_slams) & self.chosen[first]]

    def ace_undoubled(self) -> np.ndarray:
        """The first pass by a defender who holds an ace."""
        at = self.final_bids[self.auctions.calls[self.final_bids] == LAST_BID]
        at = at[self.auctions.contracts["doubled"][self.board_of(at)] == PASS]
        left, right = ((self.hand_of(at + after) & _ACES != 0) & self.chosen[at + after] for after in (1, 3))
        return np.where(left, at + 1, at + 3)[left | right]


def trump_tricks(holdings: np.ndarray) -> np.ndarray:
    """One for each honour that is guarded as well as A, Kx, Qxx or Jxxx, and one for each card past the fourth."""
    length = np.bitwise_count(holdings).astype(np.int64)
    honours = sum((holdings & _ACE >> above != 0) & (length > above) for above in range(4))
    return honours + (length - 4).clip(0)


def _holdings(hands: np.ndarray, strain: np.ndarray | int) -> np.ndarray:
    """Each hand's cards in a strain. Notrump has none."""
    return (hands >> SUIT_BITS * (strain % NOTRUMP) & HOLDING) * (strain != NOTRUMP)


def _is_game(calls: np.ndarray) -> np.ndarray:
    return level_of(calls) >= _GAME_LEVEL[strain_of(calls)]
