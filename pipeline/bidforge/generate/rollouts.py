"""Rollouts: at a gap, try every plausible call, let the database finish the auction, and score the result."""

from dataclasses import dataclass

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.database import Database
from bidforge.bidding.evaluation import new_mind
from bidforge.bidding.index import (
    GENERATED_EXACT,
    GENERATED_MEANING,
    GENERATED_SITUATION,
    NONE,
    Index,
    is_gap,
)
from bidforge.bidding.judgement import judge
from bidforge.bidding.matcher import admit, choose
from bidforge.bidding.play import deal_in, hear_call, make_call, sit_down
from bidforge.bidding.situations import SITUATIONS
from bidforge.bidding.state import TABLE, situation_of
from bidforge.bridge.auction import is_over
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_SLOTS, PASS
from bidforge.bridge.cards import partner_of, side_of
from bidforge.bridge.scoring import MATCHPOINTS, SCORING_FORMS
from bidforge.compiled import Record, as_int, inlined, kernel
from bidforge.generate.measuring import TRICK_ROW, write_trick_rows
from bidforge.generate.vocabulary import ACTION_COUNT, CALLS, FEATURE_COUNT, GRID, MISSING, TOP_BIN
from bidforge.simulation.trying import blend, is_plausible, roll_out

IMP = 100  # values are whole numbers of this unit
UNITS = (1.0 * IMP, 10.0 * IMP, IMP / 40)  # by scoring form: about as much spread as IMPs have
ACTION_COST = 2  # for any call but pass
HOPELESS = -6 * IMP - 1  # the value of a call that is not worth a rollout. Those of the others are even.
UNAVAILABLE = -(1 << 15)
BASE = ACTION_COUNT  # the option after the actions: the call that is made if no generated entry matches
OPTIONS = BASE + 1
GENERATED = GENERATED_EXACT | GENERATED_SITUATION

SAMPLE = np.dtype(
    [
        ("key", "i8"),
        ("auction", "u1", 10),  # its first calls, to name an exact auction by
        ("made", "i2"),
        ("situation", "i2"),
        ("values", "i2", OPTIONS),  # against what the database's own call achieves
        ("calls", "i1", OPTIONS),  # negative for an action that cannot be made
        ("bins", "u1", FEATURE_COUNT),
    ]
)
WORK = np.dtype(
    [
        ("calls", "i8", ACTION_COUNT),
        ("values", "i8", CALL_SLOTS),
        ("plausible", "i8", CALL_SLOTS),
        ("options", "i8"),  # how many of `plausible` are filled
        ("auction", "u1", 10),
    ]
)


@dataclass(frozen=True)
class Rollouts:
    samples: np.ndarray  # SAMPLE
    gaps: np.ndarray  # by situation: the gaps met, sampled or not
    trick_rows: np.ndarray  # TRICK_ROW


@kernel
def find_calls(index: Index, table: Record, mind: Record, work: Record) -> None:
    """Find the call that each action stands for, and which of those calls are plausible."""
    if mind["stage"] < f.JUDGED:
        judge(table, mind, index.trick_weights)
    for call in range(CALL_SLOTS):
        work["values"][call] = UNAVAILABLE
    work["options"] = 0
    for action in range(ACTION_COUNT):
        call = admit(index, table, mind, CALLS[action]["role"], CALLS[action]["height"], as_int(GENERATED_MEANING))
        work["calls"][action] = call
        if call >= PASS and work["values"][call] == UNAVAILABLE:
            work["values"][call] = HOPELESS
            if is_plausible(table, mind["values"][table["turn"]], call):
                work["plausible"][work["options"]] = call
                work["options"] += 1


@inlined
def _describe(table: Record, mind: Record, sample: Record, work: Record) -> None:
    values = mind["values"][table["turn"]]
    sample["key"], sample["made"], sample["situation"] = table["key"], table["made"], situation_of(table)
    for place in range(len(work["auction"])):
        sample["auction"][place] = work["auction"][place]
    for place in range(FEATURE_COUNT):
        grid = GRID[place]
        steps = (values[grid["slot"] + mind["roles"][grid["role"]]] - grid["low"]) / grid["step"] + 0.5
        sample["bins"][place] = MISSING if np.isnan(steps) else int(min(max(steps, 0), TOP_BIN))


@kernel
def _sample_boards(
    index: Index,
    tables: np.ndarray,
    minds: np.ndarray,
    works: np.ndarray,
    boards: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    rates: np.ndarray,
    explore: float,
    form: int,
    seed: int,
    out: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> tuple[int, int]:
    hands, dealers, vuls, tricks = boards
    samples, gaps, trick_rows = out
    table, mind, work = tables[0], minds[0], works[0]
    count = rows = 0
    np.random.seed(seed)
    for board in range(len(hands)):
        deal_in(mind, hands[board], vuls[board], form == MATCHPOINTS)
        sit_down(table, mind, dealers[board])
        scored, honest, north_south = False, True, (0, 0)
        while not is_over(table):
            call = choose(index, table, mind, as_int(0), as_int(NONE))
            meaning, situation, gap = mind["meaning"], situation_of(table), is_gap(index, mind["row"])
            gaps[situation] += gap
            if gap and count < len(samples) and np.random.random() < rates[situation]:
                sample, sign = samples[count], -1 if side_of(table["turn"]) else 1
                base = choose(index, table, mind, as_int(GENERATED), as_int(NONE))
                if is_gap(index, mind["row"]):  # not so if a pinned entry waits behind an exact one
                    count += 1
                find_calls(index, table, mind, work)
                _describe(table, mind, sample, work)
                if honest and count % 6 == 0 and (call != PASS or table["actions"][partner_of(table["turn"])]):
                    rows = write_trick_rows(table, mind, tricks[board], trick_rows, rows)
                if not scored:
                    own = roll_out(index, tables, mind, call, vuls[board], tricks[board])
                    scored, north_south = True, (sign * own[0], sign * own[1])
                own = (sign * north_south[0], sign * north_south[1])
                work["plausible"][work["options"]] = base
                work["values"][call] = -ACTION_COST * (call != PASS)
                for option in range(work["options"] + 1):
                    other = work["plausible"][option]
                    if other != call and (other != base or option == work["options"]):
                        gain = blend(roll_out(index, tables, mind, other, vuls[board], tricks[board]), own, form)
                        work["values"][other] = 2 * int(np.rint(gain * UNITS[form] / 2)) - ACTION_COST * (other != PASS)
                sample["calls"][BASE], sample["values"][BASE] = base, work["values"][base]
                for action in range(ACTION_COUNT):
                    other = sample["calls"][action] = work["calls"][action]
                    sample["values"][action] = work["values"][other] if other >= PASS else UNAVAILABLE
                if work["options"] and np.random.random() < explore:
                    scored = honest = False
                    call, meaning = work["plausible"][np.random.randint(work["options"])], NONE - 1
            if table["made"] < len(work["auction"]):
                work["auction"][table["made"]] = call
            if meaning < NONE:
                hear_call(index, table, mind, call)
            else:
                make_call(index, table, mind, call, meaning)
    return count, rows


def sample_gaps(database: Database, boards: Boards, rates: np.ndarray, explore: float, seed: int) -> Rollouts:
    """Bid solved boards, and roll out the share of each situation's gaps that `rates` gives.

    At a share `explore` of those, the auction goes on with a random plausible call, to meet more situations.
    """
    samples, trick_rows = np.empty(12 * len(boards), SAMPLE), np.empty(6 * len(boards), TRICK_ROW)
    gaps = np.zeros(len(SITUATIONS), np.int64)
    count, rows = _sample_boards(
        database.index,
        np.zeros(2, TABLE),
        new_mind(),
        np.zeros(1, WORK),
        (boards.hands, boards.dealer, boards.vul, boards.tricks),
        rates,
        explore,
        SCORING_FORMS.index(database.scoring),
        seed,
        (samples, gaps, trick_rows),
    )
    return Rollouts(samples[:count], gaps, trick_rows[:rows])
