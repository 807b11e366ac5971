"""A database in memory: its entries, and the model that belongs with them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from bidforge.bidding.entry import Entry, row_entry
from bidforge.bidding.evaluation import new_mind
from bidforge.bidding.index import Index, build_index
from bidforge.bidding.model import Model, unmeasured_model
from bidforge.bidding.play import bid_boards
from bidforge.bidding.state import TABLE
from bidforge.bridge.auction import CONTRACT
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import MAX_CALLS

_USUAL_CALLS = 14


@dataclass(frozen=True)
class Database:
    entries: pl.DataFrame  # ENTRY_SCHEMA, in any order; an entry's `row` is its place here
    model: Model = field(default_factory=unmeasured_model)
    scoring: str = "imps"  # one of SCORING_FORMS: what it bids for
    info: dict[str, Any] = field(default_factory=dict)  # where it came from: system, version

    @cached_property
    def index(self) -> Index:
        return build_index(self.entries, self.model)

    @cached_property
    def _read(self) -> dict[int, Entry]:
        return {}

    @property
    def matchpoints(self) -> bool:
        return self.scoring == "matchpoints"

    def entry(self, row: int) -> Entry:
        if row not in self._read:
            self._read[row] = row_entry(self.entries.row(row, named=True))
        return self._read[row]

    def book(self) -> Database:
        """The authored entries alone."""
        return replace(self, entries=self.entries.filter(pl.col("origin") != "generated"))

    def play(self, boards: Boards, east_west: Database | None = None) -> Auctions:
        """Bid the boards at all four seats, or against another database. Each call's row is in its own side's."""
        count = len(boards)
        rival, matchpoints = east_west.index if east_west else None, (self.matchpoints, (east_west or self).matchpoints)
        tables, minds = np.zeros(2, TABLE), new_mind().repeat(2)
        given = (np.array(boards.hands, np.int64), np.array(boards.dealer, np.int64), np.array(boards.vul, np.int64))
        calls, rows = np.empty(0, np.uint8), np.empty(0, np.int32)
        starts, contracts = np.zeros(count + 1, np.int64), np.zeros(count, CONTRACT)
        done = 0
        while done < count:
            room = _USUAL_CALLS * (count - done) + MAX_CALLS
            calls.resize(len(calls) + room, refcheck=False)
            rows.resize(len(calls), refcheck=False)
            out = (calls, rows, starts, contracts)
            done = bid_boards(self.index, rival, tables, minds, given, matchpoints, out, done)
        return Auctions(calls[: starts[-1]], rows[: starts[-1]], starts, contracts)
