"""The public face of a database."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry
from bidforge.bidding.explaining import Shows, shows
from bidforge.bidding.index import NONE
from bidforge.bidding.position import Position
from bidforge.bridge.auctions import board_frame
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import Call, parse_calls
from bidforge.bridge.cards import parse_hand, parse_vulnerability
from bidforge.errors import BidforgeError

MAX_BOARDS = 50_000_000  # about 250 bytes each


@dataclass(frozen=True)
class Choice:
    """A call, and the entry that made it: None for a pass because no entry matched."""

    call: Call
    _row: int = field(repr=False)
    _position: Position = field(repr=False, compare=False)

    @property
    def entry(self) -> Entry | None:
        return None if self._row == NONE else self._position.database.entry(self._row)

    @cached_property
    def shows(self) -> Shows:
        """What the call shows, from the auction alone."""
        calls = self._position.calls
        return shows(self._position.database, [*calls, int(self.call)], len(calls))[0]

    def __str__(self) -> str:
        return f"{self.call}: {self.shows}"


class Bidder:
    """Bids from one database. It keeps no state between calls, so threads can share it."""

    def __init__(self, database: Database) -> None:
        self.database = database

    @classmethod
    def open(cls, path: str | PathLike[str] | None = None) -> Bidder:
        """A workspace's current version, a snapshot, a system file or a shipped system; by default, SAYC."""
        from bidforge.store.opening import open_database  # the store is built on this package

        return cls(open_database(path))

    def bid(self, hand: str, auction: str = "", vul: str = "none") -> Choice:
        """The call for a hand after an auction that starts with the dealer's first call."""
        position = Position(self.database, parse_calls(auction))
        call, row = position.choose(parse_hand(hand), parse_vulnerability(vul))
        return Choice(Call(call), row, position)

    def bid_random(self, count: int, seed: int = 0) -> pl.DataFrame:
        """Deal random boards and bid them at all four seats: dealer, vul, deal, auction, contract, declarer."""
        if not 0 <= count <= MAX_BOARDS or seed < 0:
            raise BidforgeError(f"the number of boards must be from 0 to {MAX_BOARDS:,}, and the seed 0 or more")
        boards = random_boards(count, seed)
        return board_frame(boards, self.database.play(boards))
