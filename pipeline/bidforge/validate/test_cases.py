"""Test hands: a real board on which an entry makes the call."""

from collections.abc import Collection, Sequence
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
from bidforge.bridge.boards import Boards, random_boards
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
from bidforge.simulation.reaching import Reach, opening_passes
from bidforge.simulation.trying import any_of, plausible_calls
from bidforge.store.scratch import Stored, load
from bidforge.validate.evidence import Trial

STRAY = 0.1  # of gaps get a random plausible call in the second half of a search, to reach rare situations
BATCH, MOST_SEARCHED = 20_000, 300_000  # boards; the second is for each of two jobs
_LONGEST = 48
_FOUND = np.dtype([("board", "i8"), ("made", "i8"), ("calls", "u1", _LONGEST)])


@dataclass(frozen=True)
class Case:
    hand: str
    auction: str
    vul: str
    deal: str  # North deals

    @staticmethod
    def of(hands: np.ndarray, calls: Sequence[int], vul: int) -> Case:
        """For the next call on a board that North deals."""
        seen = BIDDER_VULNERABILITY[seen_from(len(calls), vul)]
        return Case(format_hand(hands[len(calls) % 4]), format_calls(calls), seen, format_deal(hands.tolist()))

    @staticmethod
    def after(calls: Sequence[int], boards: Boards, board: int) -> Case:
        """For the next call on a board that North opens."""
        dealer = int(boards.dealer[board])
        hands, vul = np.roll(boards.hands[board], -dealer), seen_from(dealer, int(boards.vul[board]))
        return Case.of(hands, [*opening_passes(dealer), *calls], vul)

    def given_to(self, entry: Entry) -> Entry:
        return replace(entry, test_hand=self.hand, test_auction=self.auction, test_vul=self.vul)


def chosen_row(database: Database, hand: str, auction: str, vul: str) -> int:
    """The row of the entry that bids this hand, or NONE."""
    return Position(database, parse_calls(auction)).choose(parse_hand(hand), parse_vulnerability(vul))[1]


def unreached(database: Database, among: pl.Expr | None = None) -> list[str]:
    """The entries outside the book that their test hand no longer reaches."""
    tests = database.entries.with_row_index().filter(pl.col("origin") != "book", pl.col("test_hand") != "")
    tests = (tests if among is None else tests.filter(among)).select(
        "index", "id", "test_hand", "test_auction", "test_vul"
    )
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


def wander(database: Database, ids: list[str], most: int, rng: np.random.Generator) -> dict[str, Case]:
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
            name = database.entries["id"][int(rows[place])]
            cases[name] = Case.of(boards.hands[board], calls[:made].tolist(), boards.vul[board])
        if len(cases) == len(rows):
            break
    return cases


def search(job: SearchJob) -> dict[str, Case]:
    return wander(load(job.database), job.ids, job.boards, np.random.default_rng(job.seed))


def _line_cases(database: Database, lines: pl.DataFrame, rng: np.random.Generator) -> dict[str, Case]:
    """Random boards seldom reach the auction of a list, so these are dealt for it."""
    cases = {}
    for where, ids in lines.group_by("where").agg("id").sort("where").iter_rows():
        calls = parse_calls(where)
        reach = Reach(database, calls, at_gap=True)
        starts = reach.find(100, rng, sifted=1000)
        boards = reach.walk(starts, 30, rng) if len(starts) else starts
        for board in range(len(boards)):
            case = Case.after(calls, boards, board)
            row = chosen_row(database, case.hand, case.auction, case.vul)
            if row != NONE and (name := database.entry(row).id) in ids:
                cases[name] = case
                if cases.keys() >= set(ids):
                    break
    return cases


def find_test_cases(trial: Trial, database: Database, ids: Collection[str]) -> dict[str, Case]:
    """A case for each of these entries that a search finds making its call."""
    wanted, cases = database.entries.filter(pl.col("id").is_in(list(ids))), {}
    if others := wanted.filter(pl.col("scope") != "list")["id"].sort().to_list():
        stored, boards = trial.stored(database), min(trial.boards, MOST_SEARCHED)
        jobs = [SearchJob(stored, others, boards, (trial.seed, shard)) for shard in range(2)]
        cases = {name: case for part in trial.runner.map("test hands", search, jobs) for name, case in part.items()}
    return cases | _line_cases(database, wanted.filter(scope="list"), np.random.default_rng(trial.seed))
