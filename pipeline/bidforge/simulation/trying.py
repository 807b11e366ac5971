"""Trying a call: which calls a hand could make, and what one scores when the table finishes the auction."""

from typing import NamedTuple

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.database import Database
from bidforge.bidding.entry import FIXED
from bidforge.bidding.evaluation import new_mind, take_turn
from bidforge.bidding.index import GENERATED_MEANING, NONE, Index
from bidforge.bidding.matcher import admit, choose, definition_of, first_failure, reach
from bidforge.bidding.play import deal_in, finish, finish_apart, hear_call, sit_down
from bidforge.bidding.state import TABLE
from bidforge.bridge.auction import cheapest_level, is_game, is_legal, write_contract
from bidforge.bridge.calls import CALL_SLOTS, DOUBLE, PASS, REDOUBLE, level_of, strain_of
from bidforge.bridge.cards import side_of
from bidforge.bridge.scoring import board_score, swing
from bidforge.compiled import NO, YES, Record, as_int, inlined, kernel

PUNISHED_SHARE = 0.1  # of a value comes from the score with failing contracts doubled, or self-play overbids
UNITS = (1.0, 10.0, 1 / 40)  # by scoring form: the factor that gives its results about as much spread as IMPs have
_TRIAL = 2  # where the copies of the two tables are, on which a call is tried


class Seating(NamedTuple):
    """Who plays at a table, and their working memory. Each side has its own view, unless one database plays both."""

    sides: tuple[Index, Index]  # North-South, East-West
    views: int  # 1 or 2
    ours: int  # the sides that the database in question plays, one bit each
    matchpoints: bool
    tables: np.ndarray  # TABLE [view], then room to try a call
    minds: np.ndarray  # MIND [view]


def seat(database: Database, rival: Database | None = None, side: int = 0) -> Seating:
    """A database at all four seats, or on one side against a rival."""
    apart = rival is not None and rival is not database
    sides = (database.index, (rival or database).index)
    memory = np.zeros(2 * _TRIAL, TABLE), new_mind().repeat(2)
    return Seating(sides[::-1] if side else sides, 1 + apart, 1 << side if apart else 3, database.matchpoints, *memory)


@inlined
def view_of(seating: Seating) -> int:
    """That of the seat to call."""
    return side_of(as_int(seating.tables[0]["turn"])) & (seating.views - 1)


@inlined
def is_our_turn(seating: Seating) -> bool:
    return seating.ours >> side_of(as_int(seating.tables[0]["turn"])) & 1 == 1


@inlined
def start_board(seating: Seating, hands: np.ndarray, dealer: int, vul: int) -> None:
    for view in range(seating.views):
        deal_in(seating.minds[view], hands, vul, seating.matchpoints)
        sit_down(seating.tables[view], seating.minds[view], dealer)


@inlined
def own_call(seating: Seating) -> int:
    """The call of the seat on turn. Its view's mind has the row."""
    view = view_of(seating)
    return choose(seating.sides[view], seating.tables[view], seating.minds[view], as_int(0), as_int(NONE))


@inlined
def tell_table(seating: Seating, call: int) -> None:
    for view in range(seating.views):
        hear_call(seating.sides[view], seating.tables[view], seating.minds[view], call)


@kernel
def roll_out(seating: Seating, call: int, contract: Record) -> None:
    """Write the contract that follows if this call is made now. The table stays as it is."""
    tables, minds = seating.tables, seating.minds
    for view in range(seating.views):
        tables[_TRIAL + view] = tables[view]
        hear_call(seating.sides[view], tables[_TRIAL + view], minds[view], call)
    if seating.views == 1:
        finish(seating.sides[0], tables[_TRIAL], minds[0])
    else:
        finish_apart(seating.sides, tables[_TRIAL:], minds)
    write_contract(tables[_TRIAL], contract)
    for view in range(seating.views):
        take_turn(tables[view], minds[view])


@inlined
def _score(contract: Record, vul: int, tricks: np.ndarray, punish: bool) -> int:
    bid, doubled, declarer = as_int(contract["bid"]), as_int(contract["doubled"]), as_int(contract["declarer"])
    return board_score(bid, doubled, declarer, vul, tricks, punish)


@kernel
def gain_on(contract: Record, other: Record, caller: int, vul: int, tables: np.ndarray, form: int) -> float:
    """What one contract gains on another for the caller's side, on average over tricks [table, strain, declarer]."""
    total = 0.0
    for table in range(len(tables)):
        tricks = tables[table]
        as_bid = swing(_score(contract, vul, tricks, NO) - _score(other, vul, tricks, NO), form)
        punished = swing(_score(contract, vul, tricks, YES) - _score(other, vul, tricks, YES), form)
        total += (1 - PUNISHED_SHARE) * as_bid + PUNISHED_SHARE * punished
    return (-total if side_of(caller) else total) / len(tables)


@kernel
def _fill_gains(given: tuple, form: int, out: np.ndarray) -> None:
    contracts, others, callers, vuls, tables = given
    for at in range(len(out)):
        out[at] = gain_on(contracts[at], others[at], callers[at], vuls[at], tables[at], form)


def gains_on(
    contracts: np.ndarray, others: np.ndarray, callers: np.ndarray, vuls: np.ndarray, tables: np.ndarray, form: int
) -> np.ndarray:
    """`gain_on` for arrays that run side by side."""
    out = np.empty(len(contracts))
    given = (contracts, others, callers.astype(np.int64), vuls.astype(np.int64), tables)
    _fill_gains(tuple(map(np.ascontiguousarray, given)), form, out)
    return out


@inlined
def is_plausible(table: Record, values: np.ndarray, call: int) -> bool:
    """Whether a call is worth a rollout, given the judged features of the hand."""
    if call <= REDOUBLE:
        return call != DOUBLE or values[f.CONTRACT_MARGIN] < 0.5 or values[f.HCP] >= 5
    level, strain = level_of(call), strain_of(call)
    short = 6 + level - values[f.TRICKS + strain]
    if level >= 6:
        return short < (3.0 if values[f.WE_HOLD] == 0 and is_game(table["bid"]) else 1.8)
    return short < (4.0 if values[f.WE_HOLD] == 0 or level == cheapest_level(table, strain) else 2.8)


@kernel
def admitted(index: Index, table: Record, mind: Record, role: int, height: int, meaning: int) -> int:
    """The matcher's `admit`, compiled once for all the callers here."""
    return admit(index, table, mind, role, height, meaning)


@kernel
def is_worth_trying(index: Index, table: Record, mind: Record, call: int) -> bool:
    """Whether a legal call is not hopeless. A convention's call says nothing of the tricks in its strain."""
    reach(index, table, mind, as_int(f.JUDGED))
    if is_plausible(table, mind["values"][table["turn"]], call):
        return True
    row = definition_of(index, table, mind, call)
    return row != NONE and index.meanings[index.rules[row]["meaning"]]["artificial"]


@kernel
def plausible_calls(index: Index, table: Record, mind: Record) -> int:
    """The calls, one bit each, that a generated entry could make with this hand, and that are worth trying."""
    calls = 0
    for call in range(CALL_SLOTS):
        if is_legal(table, call) and is_worth_trying(index, table, mind, call):
            calls |= (
                as_int(admitted(index, table, mind, as_int(FIXED), call, as_int(GENERATED_MEANING)) == call) << call
            )
    return calls


@kernel
def fits_call(index: Index, table: Record, mind: Record, call: int) -> bool:
    """Whether a person might make a legal call with this hand: it is what the book says, or else it is natural."""
    row = definition_of(index, table, mind, call)
    if row == NONE or call == PASS:
        fits = admitted(index, table, mind, as_int(FIXED), call, as_int(GENERATED_MEANING)) == call
    else:
        fits = first_failure(index, table, mind, index.rules[row], NO) == NONE
    return fits and is_worth_trying(index, table, mind, call)


@inlined
def any_of(calls: int) -> int:
    """One of these calls at random, by the compiler's own generator. There must be one."""
    while True:
        call = np.random.randint(CALL_SLOTS)
        if calls >> call & 1:
            return call


@kernel
def stray_call(index: Index, table: Record, mind: Record, own: int) -> int:
    """Any call that fits the hand, or `own` if none does."""
    calls = 0
    for call in range(CALL_SLOTS):
        calls |= as_int(is_legal(table, call) and fits_call(index, table, mind, call)) << call
    return any_of(calls) if calls else own
