"""Rollouts for the situation lists: bid boards, and at some of their gaps try every plausible call."""

from dataclasses import dataclass

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.index import GENERATED_EXACT, NONE, is_gap
from bidforge.bidding.situations import SITUATIONS
from bidforge.bidding.state import situation_of
from bidforge.bridge.auction import CONTRACT, is_over
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_SLOTS, PASS
from bidforge.bridge.cards import partner_of
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.compiled import Record, as_int, inlined, kernel
from bidforge.generate.measuring import TRICK_ROW, write_trick_rows
from bidforge.generate.samples import ACTION_COST, OPTIONS, SAMPLE, describe
from bidforge.generate.search.rules import IMP
from bidforge.simulation.trying import (
    UNITS,
    Seating,
    any_of,
    gain_on,
    is_our_turn,
    own_call,
    roll_out,
    seat,
    start_board,
    stray_call,
    tell_table,
    view_of,
)

LISTED_RATE = 0.1  # of the decisions that auction lists take are sampled, for the critic alone
TRICK_ROWS_EVERY = 6  # samples
_OWN, _TRIED = range(2)  # the two contracts in hand
_WORK = np.dtype([("values", "i2", CALL_SLOTS), ("samples", "i8"), ("trick_rows", "i8")])


@dataclass(frozen=True)
class Rollouts:
    samples: np.ndarray  # SAMPLE
    gaps: np.ndarray  # by situation: the gaps met that no auction list takes, sampled or not
    trick_rows: np.ndarray  # TRICK_ROW


@inlined
def _value_options(
    seating: Seating, sample: Record, own: int, board: tuple, form: int, contracts: np.ndarray, work: Record
) -> int:
    """Roll out each call of a sample that is worth it, once. Returns those calls, one bit each."""
    vul, tricks = board
    caller, tried = as_int(seating.tables[0]["turn"]), 1 << own
    work["values"][own] = -ACTION_COST * (own != PASS)
    for option in range(OPTIONS):
        call = as_int(sample["calls"][option])
        if call != own and sample["values"][option] != 0:
            continue
        if not tried >> call & 1:
            tried |= 1 << call
            roll_out(seating, call, contracts[_TRIED])
            gain = gain_on(contracts[_TRIED], contracts[_OWN], caller, vul, tricks, form) * UNITS[form] * IMP
            work["values"][call] = 2 * int(np.rint(gain / 2)) - ACTION_COST * (call != PASS)
        sample["values"][option] = work["values"][call]
    return tried


@kernel
def _sample_board(
    seating: Seating, board: tuple, odds: tuple, form: int, contracts: np.ndarray, work: Record, out: tuple
) -> None:
    rates, explore, stray = odds
    samples, gaps, trick_rows = out
    finished = False  # contracts[_OWN] is where the table will end if everybody goes on as usual
    usual = seating.views == 1  # and so far everybody has
    while not is_over(seating.tables[0]):
        view, call = view_of(seating), own_call(seating)
        index, table, mind = seating.sides[view], seating.tables[view], seating.minds[view]
        own, row, rate = call, mind["row"], 0.0
        listed = row != NONE and index.rules[row]["group"] == GENERATED_EXACT
        if is_our_turn(seating) and is_gap(index, row):
            gaps[situation_of(table)] += not listed
            rate = LISTED_RATE if listed else rates[situation_of(table)]
        if work["samples"] < len(samples) and np.random.random() < rate:
            sample = samples[work["samples"]]
            work["samples"] += 1
            describe(index, table, mind, sample)
            sample["listed"] = listed
            we_act = own != PASS or table["actions"][partner_of(table["turn"])]
            if usual and we_act and work["samples"] % TRICK_ROWS_EVERY == 0:
                work["trick_rows"] = write_trick_rows(table, mind, board[1][0], trick_rows, work["trick_rows"])
            if not finished:
                roll_out(seating, own, contracts[_OWN])
            finished, tried = True, _value_options(seating, sample, own, board, form, contracts, work)
            call = any_of(tried) if np.random.random() < explore else own
        elif np.random.random() < stray:
            call = stray_call(index, table, mind, own)
        finished, usual = finished and call == own, usual and call == own
        tell_table(seating, call)


@kernel
def _sample_boards(
    seating: Seating, boards: tuple, odds: tuple, form: int, seed: int, scratch: tuple, out: tuple
) -> None:
    hands, dealers, vuls, tricks = boards
    contracts, works = scratch
    np.random.seed(seed)
    for board in range(len(hands)):
        start_board(seating, hands[board], dealers[board], vuls[board])
        _sample_board(seating, (vuls[board], tricks[board]), odds, form, contracts, works[0], out)


def sample_gaps(
    database: Database,
    boards: Boards,
    tricks: np.ndarray,
    rates: np.ndarray,
    seed: int,
    *,
    explore: float = 0.0,
    rival: Database | None = None,
    stray: float = 0.0,
) -> Rollouts:
    """Bid boards with their `likely_tables`, and roll out the share of each situation's gaps that `rates` gives.

    At a share `explore` of those the auction goes on with any call that was tried, to meet more situations.
    """
    samples, trick_rows = np.empty(12 * len(boards), SAMPLE), np.empty(6 * len(boards), TRICK_ROW)
    gaps, work = np.zeros(len(SITUATIONS), np.int64), np.zeros(1, _WORK)
    dealt, form = (boards.hands, boards.dealer, boards.vul, tricks), SCORING_FORMS.index(database.scoring)
    scratch, out = (np.zeros(2, CONTRACT), work), (samples, gaps, trick_rows)
    _sample_boards(seat(database, rival), dealt, (rates, float(explore), float(stray)), form, seed, scratch, out)
    return Rollouts(samples[: work["samples"][0]], gaps, trick_rows[: work["trick_rows"][0]])
