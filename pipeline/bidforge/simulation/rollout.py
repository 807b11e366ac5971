"""Finishing auctions that start with given calls."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.evaluation import new_mind
from bidforge.bidding.index import NONE, Index
from bidforge.bidding.matcher import choose, definition_of
from bidforge.bidding.play import deal_in, make_call, sit_down
from bidforge.bidding.state import TABLE
from bidforge.bridge.auction import CONTRACT, NOBODY, is_over, replay, write_contract
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import MAX_CALLS, PASS
from bidforge.bridge.cards import other_side, side_of
from bidforge.compiled import kernel


@kernel
def _bid_on(
    index: Index,
    tables: np.ndarray,
    minds: np.ndarray,
    boards: tuple[np.ndarray, np.ndarray, np.ndarray],
    matchpoints: bool,
    imposed: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    out: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    hands, dealers, vuls = boards
    given, spans, silent, own = imposed
    calls, rows, starts, contracts = out
    table, mind, at = tables[0], minds[0], 0
    for board in range(len(hands)):
        deal_in(mind, hands[board], vuls[board], matchpoints)
        sit_down(table, mind, dealers[board])
        while not is_over(table):
            call = choose(index, table, mind, 0, NONE)
            row, meaning = mind["row"], mind["meaning"]
            place, due = spans[board, 0] + table["made"], PASS if side_of(table["turn"]) == silent[board] else call
            if place < spans[board, 1]:
                own[place], due = call, given[place]
            if call != due:
                call = due
                row = meaning = definition_of(index, table, mind, call)
            elif meaning != NONE and index.meanings[index.rules[meaning]["meaning"]]["optional"]:
                row = meaning
            calls[at], rows[at] = call, row
            at += 1
            make_call(index, table, mind, call, meaning)
        starts[board + 1] = at
        write_contract(table, contracts[board])


def _follow(
    database: Database, boards: Boards, given: np.ndarray, spans: np.ndarray, silent: np.ndarray | int = NOBODY
) -> tuple[Auctions, np.ndarray]:
    """Each board starts with its span of the given calls. Also gives the database's own choice beside each of those."""
    room = len(boards) * MAX_CALLS  # only the part that is written takes memory
    calls, rows, own = np.empty(room, np.uint8), np.empty(room, np.int32), np.empty(len(given), np.uint8)
    starts, contracts = np.zeros(len(boards) + 1, np.int64), np.zeros(len(boards), CONTRACT)
    dealt = (np.array(boards.hands, np.int64), np.array(boards.dealer, np.int64), np.array(boards.vul, np.int64))
    imposed = given.astype(np.int64), spans.astype(np.int64), np.full(len(boards), silent, np.int64), own
    out = calls, rows, starts, contracts
    _bid_on(database.index, np.zeros(1, TABLE), new_mind(), dealt, database.matchpoints, imposed, out)
    return Auctions(calls[: starts[-1]].copy(), rows[: starts[-1]].copy(), starts, contracts), own


def bid_on(database: Database, boards: Boards, calls: Sequence[int] = ()) -> Auctions:
    """Start each board with these calls, whatever the hands, and let the database bid on at all four seats.

    Where a call was imposed, or is an optional part of a convention, its row is that of the entry that defines it.
    """
    replay(calls)
    return _follow(database, boards, np.array(calls), np.tile((0, len(calls)), (len(boards), 1)))[0]


def bid_on_alone(
    database: Database, boards: Boards, starts: Sequence[Sequence[int]], sides: np.ndarray
) -> tuple[Auctions, np.ndarray]:
    """Start each board with its own legal calls. From there one side bids on, and the other passes.

    Also gives, beside each call, whether it was imposed.
    """
    lengths = np.array([len(start) for start in starts], np.int64)
    given, ends = np.fromiter(chain.from_iterable(starts), np.int64), np.cumsum(lengths)
    auctions = _follow(database, boards, given, np.column_stack([ends - lengths, ends]), other_side(sides))[0]
    board = auctions.board_of_call()
    place = np.arange(len(board)) - auctions.starts[board]
    return auctions, (place < lengths[board]) | (side_of(boards.dealer[board] + place) != sides[board])


def own_calls(database: Database, boards: Boards, auctions: Auctions) -> np.ndarray:
    """Beside each call of these legal auctions, what the database would have called in that seat."""
    return _follow(database, boards, auctions.calls, np.column_stack([auctions.starts[:-1], auctions.starts[1:]]))[1]
