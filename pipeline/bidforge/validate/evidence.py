"""Evidence from exactly solved deals: where two databases disagree, and which of them was right."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.evaluation import new_mind
from bidforge.bidding.index import NONE, Index
from bidforge.bidding.matcher import choose
from bidforge.bidding.play import deal_in, hear_call, sit_down
from bidforge.bidding.state import TABLE
from bidforge.bridge.auction import is_over
from bidforge.bridge.boards import Boards, Deals, boards_from
from bidforge.bridge.scoring import MATCHPOINTS, SCORING_FORMS
from bidforge.compiled import as_int, kernel
from bidforge.jobs.runner import Runner
from bidforge.match.duplicate import duplicate
from bidforge.simulation.trying import blend, roll_out
from bidforge.statistics import Estimate, by_deal
from bidforge.store.scratch import Stored, load

SHARDS = 4
_DISAGREEMENT = np.dtype([("board", "i8"), ("row", "i8"), ("other_row", "i8"), ("gain", "f8")])


@kernel
def _disagree(
    index: Index,
    other: Index,
    tables: np.ndarray,
    minds: np.ndarray,
    boards: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    form: int,
    found: np.ndarray,
) -> int:
    hands, dealers, vuls, tricks = boards
    table, mind, other_table, other_mind = tables[0], minds[0], tables[2], minds[1]
    count = 0
    for board in range(len(hands)):
        for side in range(2):
            deal_in(minds[side], hands[board], vuls[board], form == MATCHPOINTS)
            sit_down(tables[2 * side], minds[side], dealers[board])
        while not is_over(table):
            call = choose(index, table, mind, as_int(0), as_int(NONE))
            rival = choose(other, other_table, other_mind, as_int(0), as_int(NONE))
            if call != rival and count < len(found):
                row = found[count]
                count += 1
                row["board"], row["row"], row["other_row"] = board, mind["row"], other_mind["row"]
                ours = roll_out(index, tables, mind, call, vuls[board], tricks[board])
                row["gain"] = blend(ours, roll_out(index, tables, mind, rival, vuls[board], tricks[board]), form)
            hear_call(index, table, mind, call)
            hear_call(other, other_table, other_mind, call)
    return count


def disagreements(database: Database, other: Database, boards: Boards) -> pl.DataFrame:
    """Bid with `database`, and give each decision at which `other` would call differently.

    Columns: deal, the two entries' ids (null for none), and the first call's gain when `database` finishes both.
    """
    found = np.empty(8 * len(boards) + 100, _DISAGREEMENT)
    given, form = (boards.hands, boards.dealer, boards.vul, boards.tricks), SCORING_FORMS.index(database.scoring)
    found = found[
        : _disagree(database.index, other.index, np.zeros(3, TABLE), new_mind().repeat(2), given, form, found)
    ]

    def ids(side: Database, rows: np.ndarray) -> pl.Series:
        return side.entries["id"].gather(pl.Series(np.array(rows)).replace(NONE, None))

    return pl.DataFrame(
        {
            "deal": boards.deal[found["board"]],
            "id": ids(database, found["row"]),
            "other_id": ids(other, found["other_row"]),
            "gain": np.array(found["gain"]),
        }
    )


@dataclass(frozen=True)
class TrialJob:
    database: Stored
    other: Stored
    deals: Deals
    first: int  # the number of its first deal
    each: int
    seed: tuple[int, ...]

    def boards(self) -> Boards:
        boards = boards_from(self.deals, self.each, self.seed)
        boards.deal[:] += self.first
        return boards


def compare_calls(job: TrialJob) -> pl.DataFrame:
    return disagreements(load(job.database), load(job.other), job.boards())


def play_duplicate(job: TrialJob) -> np.ndarray:
    """The mean swing on each deal."""
    swings = duplicate(load(job.database), load(job.other), job.boards(), SCORING_FORMS.index(job.database.scoring))
    return swings.reshape(-1, job.each).mean(1)


@dataclass(frozen=True)
class Trial:
    """Solved deals, and the means to bid them."""

    runner: Runner
    folder: Path
    deals: Deals
    each: int  # boards a deal
    seed: int

    @property
    def boards(self) -> int:
        return len(self.deals) * self.each

    def _jobs(self, database: Database, other: Database, each: int, stream: int) -> list[TrialJob]:
        pair = Stored.write(database, self.folder), Stored.write(other, self.folder)
        size = -(-len(self.deals) // SHARDS)
        return [
            TrialJob(*pair, self.deals[first : first + size], first, each, (self.seed, stream, first))
            for first in range(0, len(self.deals), size)
        ]

    def disagreements(self, database: Database, other: Database) -> pl.DataFrame:
        return pl.concat(self.runner.map("validation", compare_calls, self._jobs(database, other, self.each, 0)))

    def match(self, database: Database, other: Database) -> Estimate:
        """What the first wins a board in duplicate."""
        jobs = self._jobs(database, other, max(self.each // 2, 1), 1)
        swings = np.concatenate(self.runner.map("match", play_duplicate, jobs))
        return by_deal(swings, np.arange(len(swings)))
