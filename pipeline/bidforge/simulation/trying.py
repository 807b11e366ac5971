"""Trying a call: which calls are worth it, and what one scores when the database finishes the auction."""

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.entry import FIXED
from bidforge.bidding.evaluation import take_turn
from bidforge.bidding.index import GENERATED_MEANING, Index
from bidforge.bidding.matcher import admit, reach
from bidforge.bidding.play import finish, hear_call
from bidforge.bridge.auction import cheapest_level, declarer, is_game, is_legal
from bidforge.bridge.calls import CALL_SLOTS, DOUBLE, REDOUBLE, level_of, strain_of
from bidforge.bridge.cards import side_of
from bidforge.bridge.scoring import board_score, swing
from bidforge.compiled import NO, YES, Record, as_int, inlined, kernel

PUNISHED_SHARE = 0.1  # of a value comes from the score with failing contracts doubled, or self-play overbids


@kernel
def roll_out(
    index: Index, tables: np.ndarray, mind: Record, call: int, vul: int, tricks: np.ndarray
) -> tuple[int, int]:
    """The caller's scores, as bid and punished, if `call` is made at tables[0]. tables[1] is scratch space."""
    tables[1] = tables[0]
    table, sign = tables[1], -1 if side_of(tables[0]["turn"]) else 1
    take_turn(table, mind)
    hear_call(index, table, mind, call)
    finish(index, table, mind)
    bid, doubled, seat = table["bid"], table["doubled"], declarer(table)
    take_turn(tables[0], mind)
    as_bid = board_score(bid, doubled, seat, vul, tricks, NO)
    return sign * as_bid, sign * board_score(bid, doubled, seat, vul, tricks, YES)


@inlined
def blend(ours: tuple[int, int], other: tuple[int, int], form: int) -> float:
    """What one pair of scores from roll_out gains on another."""
    return (1 - PUNISHED_SHARE) * swing(ours[0] - other[0], form) + PUNISHED_SHARE * swing(ours[1] - other[1], form)


@inlined
def is_plausible(table: Record, values: np.ndarray, call: int) -> bool:
    if call <= REDOUBLE:
        return call != DOUBLE or values[f.CONTRACT_MARGIN] < 0.5 or values[f.HCP] >= 5
    level, strain = level_of(call), strain_of(call)
    short = 6 + level - values[f.TRICKS + strain]
    if level >= 6:
        return short < (3.0 if values[f.WE_HOLD] == 0 and is_game(table["bid"]) else 1.8)
    return short < (4.0 if values[f.WE_HOLD] == 0 or level == cheapest_level(table, strain) else 2.8)


@kernel
def plausible_calls(index: Index, table: Record, mind: Record) -> int:
    """The calls, one bit each, that this hand could make without misleading anyone, and that are not hopeless."""
    reach(index, table, mind, as_int(f.JUDGED))
    calls = 0
    for call in range(CALL_SLOTS):
        if is_legal(table, call) and is_plausible(table, mind["values"][table["turn"]], call):
            calls |= as_int(admit(index, table, mind, as_int(FIXED), call, as_int(GENERATED_MEANING)) == call) << call
    return calls


@inlined
def any_of(calls: int) -> int:
    """One of these calls at random, by the compiler's own generator. There must be one."""
    while True:
        call = np.random.randint(CALL_SLOTS)
        if calls >> call & 1:
            return call
