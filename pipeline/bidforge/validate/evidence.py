"""Evidence on changes: where two databases disagree on fresh deals, and a match between them on the gate's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.index import NONE
from bidforge.bridge.auction import CONTRACT, is_over
from bidforge.bridge.boards import Boards, Deals, boards_from, random_boards
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.compiled import kernel
from bidforge.jobs.runner import Runner
from bidforge.match.duplicate import match_after_self_play
from bidforge.simulation.estimator import likely_tables, played
from bidforge.simulation.trying import Seating, gains_on, own_call, roll_out, seat, start_board, tell_table
from bidforge.statistics import Estimate, by_deal
from bidforge.store.scratch import Stored, load

SHARDS = 4
MOST_A_JOB = 100_000  # boards
_DISAGREEMENT = np.dtype([("board", "i8"), ("caller", "i8"), ("rows", "i8", 2)])


@kernel
def _disagree(seating: Seating, other: Seating, boards: tuple, found: np.ndarray, contracts: np.ndarray) -> int:
    hands, dealers, vuls = boards
    count = 0
    for board in range(len(hands)):
        start_board(seating, hands[board], dealers[board], vuls[board])
        start_board(other, hands[board], dealers[board], vuls[board])
        while not is_over(seating.tables[0]):
            call, rival = own_call(seating), own_call(other)
            if call != rival and count < len(found):
                row = found[count]
                row["board"], row["caller"] = board, seating.tables[0]["turn"]
                row["rows"][0], row["rows"][1] = seating.minds[0]["row"], other.minds[0]["row"]
                roll_out(seating, call, contracts[0, count])
                roll_out(seating, rival, contracts[1, count])
                count += 1
            tell_table(seating, call)
            tell_table(other, call)
    return count


def estimated_gains(
    contracts: np.ndarray, boards: Boards, at: np.ndarray, callers: np.ndarray, form: int, rng: np.random.Generator
) -> np.ndarray:
    """What each of `contracts[0]` gains on `contracts[1]`, on board `at`. Tricks are estimated where they differ."""
    gains, differ = np.zeros(len(at)), np.flatnonzero(contracts[0] != contracts[1])
    needed, place = np.unique(at[differ], return_inverse=True)
    wanted = played(len(needed), place, contracts[:, differ])
    tables, vuls = likely_tables(boards.hands[needed], rng, wanted=wanted)[place], boards.vul[at[differ]]
    gains[differ] = gains_on(contracts[0, differ], contracts[1, differ], callers[differ], vuls, tables, form)
    return gains


def disagreements(database: Database, other: Database, boards: Boards, rng: np.random.Generator) -> pl.DataFrame:
    """Bid with `database`, and give each decision at which `other` would call differently.

    Columns: deal, the two entries' ids (null for none), and the first call's gain when `database` finishes both.
    """
    room = 8 * len(boards) + 100
    found, contracts = np.empty(room, _DISAGREEMENT), np.empty((2, room), CONTRACT)
    count = _disagree(seat(database), seat(other), (boards.hands, boards.dealer, boards.vul), found, contracts)
    found, form = found[:count], SCORING_FORMS.index(database.scoring)

    def ids(side: Database, rows: np.ndarray) -> pl.Series:
        return side.entries["id"].gather(pl.Series(np.array(rows)).replace(NONE, None))

    return pl.DataFrame(
        {
            "deal": boards.deal[found["board"]],
            "id": ids(database, found["rows"][:, 0]),
            "other_id": ids(other, found["rows"][:, 1]),
            "gain": estimated_gains(contracts[:, :count], boards, found["board"], found["caller"], form, rng),
        }
    )


@dataclass(frozen=True)
class FreshJob:
    database: Stored
    other: Stored
    first: int  # the number of its first deal
    boards: int
    seed: tuple[int, ...]


def compare_calls(job: FreshJob) -> pl.DataFrame:
    rng = np.random.default_rng(job.seed)
    boards = random_boards(job.boards, rng)
    boards.deal[:] += job.first
    return disagreements(load(job.database), load(job.other), boards, rng)


@dataclass(frozen=True)
class GateJob:
    database: Stored
    other: Stored
    deals: Deals
    each: int
    seed: tuple[int, ...]


def play_duplicate(job: GateJob) -> np.ndarray:
    """The mean swing on each deal."""
    players, boards = (load(job.database), load(job.other)), boards_from(job.deals, job.each, job.seed)
    match = match_after_self_play(players, [player.play(boards) for player in players], boards)
    return match.swings(SCORING_FORMS.index(job.database.scoring)).reshape(-1, job.each).mean(1)


def _cuts(count: int, most: int) -> Sequence[tuple[int, int]]:
    size = max(min(-(-count // SHARDS), most), 1)
    return [(first, min(size, count - first)) for first in range(0, count, size)]


@dataclass(frozen=True)
class Trial:
    """The means to test changes. Whatever chooses among them gets new deals, with estimated tricks.

    The exactly solved `deals` are the gate's: they serve `match` alone.
    """

    runner: Runner
    folder: Path
    deals: Deals
    each: int  # boards from each of those deals
    seed: int  # a new one gives new deals
    fresh: int = 0  # how many new boards; as many as the gate has if 0

    @property
    def boards(self) -> int:
        return self.fresh or len(self.deals) * self.each

    def stored(self, database: Database) -> Stored:
        return Stored.write(database, self.folder)

    def disagreements(self, database: Database, other: Database) -> pl.DataFrame:
        pair = self.stored(database), self.stored(other)
        jobs = [FreshJob(*pair, first, size, (self.seed, 0, first)) for first, size in _cuts(self.boards, MOST_A_JOB)]
        return pl.concat(self.runner.map("validation", compare_calls, jobs))

    def match(self, database: Database, other: Database) -> Estimate:
        """What the first wins a board in duplicate."""
        pair = self.stored(database), self.stored(other)
        jobs = [
            GateJob(*pair, self.deals[first : first + size], self.each, (self.seed, 1, first))
            for first, size in _cuts(len(self.deals), MOST_A_JOB // self.each)
        ]
        swings = np.concatenate(self.runner.map("match", play_duplicate, jobs))
        return by_deal(swings, np.arange(len(swings)))
