"""Practice: a person bids South's hand, and the database bids the other three."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.explaining import Why, why
from bidforge.bidding.position import Position
from bidforge.bridge.boards import Seed
from bidforge.bridge.calls import PASS
from bidforge.bridge.cards import NORTH, SOUTH, seen_from
from bidforge.bridge.scoring import imps
from bidforge.review.table import Board, BoardResult, result_of
from bidforge.simulation.dealing import Request, TooRare, convention_rows, deal_boards
from bidforge.solving.optimum import SideOptimum, best_contract
from bidforge.solving.solver import par_scores, solve


def topics(database: Database) -> list[str]:
    """The conventions that have entries of their own to deal for."""
    return sorted(filter(None, database.entries["convention"].unique()))


def _south_takes_part(database: Database, board: Board, convention: str) -> bool:
    """Whether South starts the convention, or does more than pass at the first turn after North does."""
    auctions = database.play(board.as_boards())
    used = np.append(convention_rows(database, convention), False)[auctions.rows] & (auctions.calls != PASS)
    start = int(used.argmax())
    south = start + (SOUTH - board.dealer - start) % 4
    return bool(used.any() and south < len(used) and auctions.calls[south] != PASS)


def deal(database: Database, convention: str, seed: Seed) -> Board:
    """A random board; with a convention, one on which the database would give South a part in it."""
    rng = np.random.default_rng(seed)

    def started_by(*callers: int) -> Board:
        return Board.of(deal_boards(database, Request(convention=convention, callers=callers), 1, rng), 0)

    try:
        board = started_by(NORTH, SOUTH)
        return started_by(SOUTH) if convention and not _south_takes_part(database, board, convention) else board
    except TooRare:
        raise TooRare(f"{convention} is too rare to deal for just now: try again, or choose another") from None


def _cards(board: Board, made: int) -> tuple[int, int]:
    """The hand to call, and its own vulnerability."""
    seat = (board.dealer + made) % 4
    return board.hands[seat], seen_from(seat, board.vul)


def until_south(database: Database, board: Board, calls: Sequence[int]) -> list[int]:
    """The auction once the others have called, up to South's turn or the end."""
    calls = list(calls)
    while not (position := Position(database, calls)).over and (board.dealer + len(calls)) % 4 != SOUTH:
        calls.append(position.choose(*_cards(board, len(calls)))[0])
    return calls


def advice(database: Database, board: Board, calls: Sequence[int]) -> Why:
    """What the database would call next, and why."""
    return why(database, calls, *_cards(board, len(calls)))


@dataclass(frozen=True)
class Debrief:
    board: Board  # solved
    yours: BoardResult
    databases: BoardResult  # with the database in South's seat too
    gain: int  # IMPs, of the first on the second
    best: SideOptimum  # for North-South, on this layout and without interference
    par: int  # North-South's score

    @property
    def can_make_something(self) -> bool:
        return self.best.bid != PASS


def debrief(database: Database, board: Board, calls: Sequence[int]) -> Debrief:
    tables = solve(np.array(board.hands)).tricks
    boards = replace(board.as_boards(), tricks=tables)
    yours, its = (result_of(board, made, tables[0]) for made in (calls, database.play(boards).calls_of(0)))
    best, par = best_contract(tables, NORTH, board.vul), int(par_scores(boards)[0])
    return Debrief(replace(board, tricks=tables[0]), yours, its, int(imps(yours.score - its.score)), best, par)
