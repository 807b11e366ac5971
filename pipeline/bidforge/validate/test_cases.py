"""Test hands: a real board on which an entry makes the call."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry
from bidforge.bidding.evaluation import new_mind
from bidforge.bidding.index import NONE, Index, is_gap
from bidforge.bidding.matcher import choose
from bidforge.bidding.play import deal_in, hear_call, sit_down
from bidforge.bidding.position import Position
from bidforge.bidding.state import TABLE
from bidforge.bridge.auction import is_over
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.bridge.cards import (
    BIDDER_VULNERABILITY,
    format_deal,
    format_hand,
    parse_hand,
    parse_vulnerability,
    seen_from,
)
from bidforge.compiled import as_int, kernel
from bidforge.jobs.runner import Runner
from bidforge.simulation.trying import any_of, plausible_calls
from bidforge.store.scratch import Stored, load

STRAY = 0.1  # of gaps get a random plausible call in the second half of a search, to reach rare situations
BATCH = 20_000
_LONGEST = 48
_FOUND = np.dtype([("board", "i8"), ("made", "i8"), ("calls", "u1", _LONGEST)])


@dataclass(frozen=True)
class TestCase:
    hand: str
    auction: str
    vul: str
    deal: str  # North deals

    def given_to(self, entry: Entry) -> Entry:
        return replace(entry, test_hand=self.hand, test_auction=self.auction, test_vul=self.vul)


def chosen_row(database: Database, hand: str, auction: str, vul: str) -> int:
    """The row of the entry that bids this hand, or NONE."""
    return Position(database, parse_calls(auction)).choose(parse_hand(hand), parse_vulnerability(vul))[1]


def unreached(database: Database) -> list[str]:
    """The entries outside the book that their test hand no longer reaches."""
    tests = database.entries.select("id", "test_hand", "test_auction", "test_vul", "origin").with_row_index()
    tests = tests.filter(pl.col("origin") != "book", pl.col("test_hand") != "").drop("origin")
    return [name for row, name, *test in tests.iter_rows() if chosen_row(database, *test) != row]


@kernel
def _wander(
    index: Index,
    tables: np.ndarray,
    minds: np.ndarray,
    boards: tuple[np.ndarray, np.ndarray],
    matchpoints: bool,
    stray: float,
    seed: int,
    places: np.ndarray,
    found: np.ndarray,
) -> None:
    """`places` gives each wanted row's place in `found`."""
    hands, vuls = boards
    table, mind = tables[0], minds[0]
    np.random.seed(seed)
    for board in range(len(hands)):
        deal_in(mind, hands[board], vuls[board], matchpoints)
        sit_down(table, mind, as_int(0))
        while not is_over(table) and table["made"] < _LONGEST:
            call = choose(index, table, mind, as_int(0), as_int(NONE))
            if mind["row"] != NONE and places[mind["row"]] != NONE:
                case = found[places[mind["row"]]]
                places[mind["row"]] = NONE
                case["board"], case["made"] = board, table["made"]
                for place in range(table["made"]):
                    case["calls"][place] = mind["calls"][place]
            if is_gap(index, mind["row"]) and np.random.random() < stray:
                call = any_of(plausible_calls(index, table, mind) | 1 << call)
            mind["calls"][table["made"]] = call
            hear_call(index, table, mind, call)


@dataclass(frozen=True)
class SearchJob:
    database: Stored
    ids: list[str]
    boards: int
    seed: tuple[int, ...]


def wander(database: Database, ids: list[str], most: int, rng: np.random.Generator) -> dict[str, TestCase]:
    rows = database.entries.select(pl.col("id").is_in(ids).arg_true()).to_series().to_numpy()
    places, cases = np.full(len(database.entries), NONE, np.int32), {}
    places[rows] = np.arange(len(rows))
    for done in range(0, most, BATCH):
        boards, found = random_boards(min(BATCH, most), rng), np.zeros(len(rows), _FOUND)
        found["board"] = NONE
        scratch = np.zeros(1, TABLE), new_mind()
        stray, seed = STRAY * (2 * done >= most), int(rng.integers(1 << 31))
        _wander(database.index, *scratch, (boards.hands, boards.vul), database.matchpoints, stray, seed, places, found)
        for place in np.flatnonzero(found["board"] != NONE):
            board, made, calls = found[place]
            cases[database.entries["id"][int(rows[place])]] = TestCase(
                format_hand(boards.hands[board, made % 4]),
                format_calls(calls[:made].tolist()),
                BIDDER_VULNERABILITY[seen_from(made, boards.vul[board])],
                format_deal(boards.hands[board]),
            )
        if len(cases) == len(rows):
            break
    return cases


def search(job: SearchJob) -> dict[str, TestCase]:
    return wander(load(job.database), job.ids, job.boards, np.random.default_rng(job.seed))


def find_test_cases(
    runner: Runner, database: Stored, ids: Collection[str], boards: int, seed: int
) -> dict[str, TestCase]:
    """A case for each of these entries that makes a call within so many random boards."""
    jobs = [SearchJob(database, sorted(ids), boards // 2, (seed, shard)) for shard in range(2) if ids]
    return {name: case for part in runner.map("test hands", search, jobs) for name, case in part.items()}
