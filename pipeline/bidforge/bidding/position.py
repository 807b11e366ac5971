"""One auction as a database reads it: what each seat has shown, which entries apply, and what a hand calls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bidforge.bidding import matcher
from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry
from bidforge.bidding.evaluation import new_mind, pick_up, take_turn
from bidforge.bidding.index import NONE, Index
from bidforge.bidding.matcher import attempt, choose, gather_lists, value_of
from bidforge.bidding.play import hear_auction
from bidforge.bidding.situations import SITUATIONS
from bidforge.bidding.state import FREE, PICTURE_HCP, TABLE, situation_of
from bidforge.bridge.auction import illegal_call, is_over
from bidforge.bridge.cards import seen_from
from bidforge.compiled import kernel
from bidforge.errors import AuctionError

_BLANK_MIND = new_mind().view(np.uint8)
_MIND = new_mind().dtype
_OVER = -1
_REFUSALS = {
    matcher.ILLEGAL: "its call is not possible here",
    matcher.NO_PASS: "this hand may not pass here",
    matcher.UNNATURAL: "its call would not be natural with this hand",
    matcher.RESERVED: "its call has another meaning here",
    matcher.RASH: "this hand would have to ask for aces first",
    matcher.NOT_ITS_SHARE: "this hand is not in its share",
}


@dataclass(frozen=True)
class Picture:
    """What a seat's calls show on average, measured from self-play."""

    hcp: float
    hcp_spread: float  # one standard deviation
    lengths: tuple[float, ...]  # clubs first
    length_spreads: tuple[float, ...]


@dataclass(frozen=True)
class Attempt:
    """What happened when one entry was tried."""

    row: int
    call: int | None  # None if it did not match
    condition: int | None = None  # which of its conditions failed first,
    value: float = 0.0  # and the hand's value for that feature; NaN if the suit does not exist
    refusal: str = ""  # or why it was refused though its conditions held


@kernel
def _choose(index: Index, tables: np.ndarray, minds: np.ndarray, hand: int, vul: int, matchpoints: bool) -> tuple:
    table, mind = tables[0], minds[0]
    if is_over(table):
        return _OVER, NONE
    pick_up(mind, table["turn"], hand, vul, matchpoints)
    take_turn(table, mind)
    return choose(index, table, mind, 0, NONE), mind["row"]


@kernel
def _attempt(index: Index, tables: np.ndarray, minds: np.ndarray, row: int) -> tuple:
    rule = index.rules[row]
    result = attempt(index, tables[0], minds[0], rule)
    if result > matcher.FAILED:
        return result, 0.0
    failed = index.conditions[np.int64(rule["first"]) + matcher.FAILED - result]
    return result, value_of(index, tables[0], minds[0], failed)


class Position:
    """The table after some legal calls. The dealer is seat 0."""

    def __init__(self, database: Database, calls: Sequence[int]) -> None:
        self.database, self.calls = database, calls
        self.tables, self.minds = np.empty(1, TABLE), _BLANK_MIND.copy().view(_MIND)
        self._definitions = np.empty(len(calls), np.int64)
        made = hear_auction(database.index, self.tables, self.minds, np.array(calls, np.int64), self._definitions)
        if made < len(calls):
            raise illegal_call(calls, made)

    @property
    def over(self) -> bool:
        return bool(is_over(self.tables[0]))

    @property
    def situation(self) -> str:
        return SITUATIONS[situation_of(self.tables[0])]

    @property
    def forced(self) -> bool:
        """Whether a forcing, takeout or artificial call limits the next seat's right to pass."""
        return bool(self.tables[0]["duty"] != FREE)

    def definition(self, place: int) -> Entry | None:
        """The authored entry that says what the call at this place means, if any does."""
        row = int(self._definitions[place])
        return None if row == NONE else self.database.entry(row)

    def picture(self, seat: int) -> Picture:
        mean, spread = self.tables[0]["mean"][seat].tolist(), np.sqrt(self.tables[0]["variance"][seat]).tolist()
        return Picture(mean[PICTURE_HCP], spread[PICTURE_HCP], tuple(mean[:4]), tuple(spread[:4]))

    def rows(self) -> list[int]:
        """The rows of the entries that apply to the next call, in the order in which they are tried."""
        index, mind = self.database.index, self.minds[0]
        gather_lists(index, self.tables[0], mind)
        lists = mind["lists"][: mind["list_count"]]
        rows = np.concatenate([index.members[index.list_starts[n] : index.list_starts[n + 1]] for n in lists])
        return rows[np.argsort(index.rules["rank"][rows], kind="stable")].tolist()

    def choose(self, hand: int, vul: int) -> tuple[int, int]:
        """The call, and the row of the entry that made it or NONE. `vul` is the bidder's own."""
        board_vul = seen_from(len(self.calls), vul)
        call, row = _choose(self.database.index, self.tables, self.minds, hand, board_vul, self.database.matchpoints)
        if call == _OVER:
            raise AuctionError("illegal auction: it is already over, so there is no call to make")
        return int(call), int(row)

    def _tried(self, row: int) -> Attempt:
        result, value = _attempt(self.database.index, self.tables, self.minds, row)
        if result <= matcher.FAILED:
            return Attempt(row, None, int(matcher.FAILED - result), float(value))
        return Attempt(row, int(result) if result >= 0 else None, refusal=_REFUSALS.get(result, ""))

    def attempt(self, hand: int, vul: int, row: int) -> Attempt:
        """Try one entry, whether or not an earlier one would take the hand."""
        self.choose(hand, vul)
        return self._tried(row)

    def attempts(self, hand: int, vul: int) -> list[Attempt]:
        """Try every entry that applies, in order. The first with a call is the one that `choose` finds."""
        self.choose(hand, vul)
        return list(map(self._tried, self.rows()))
