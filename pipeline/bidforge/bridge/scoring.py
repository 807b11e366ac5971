"""Duplicate scores, and what a difference between two scores is worth."""

import numpy as np

from bidforge.bridge.calls import DOUBLE, PASS, level_of, strain_of
from bidforge.bridge.cards import HEARTS, NOTRUMP, side_of
from bidforge.compiled import inlined, kernel

IMPS, MATCHPOINTS, TOTAL_POINTS = range(3)
SCORING_FORMS = ("imps", "matchpoints", "total-points")

_IMP_STEPS = (20, 50, 90, 130, 170, 220, 270, 320, 370, 430, 500, 600, 750, 900)
_IMP_STEPS_ABOVE = (1100, 1300, 1500, 1750, 2000, 2250, 2500, 3000, 3500, 4000)
_IMPS_BY_TENS = np.searchsorted(_IMP_STEPS + _IMP_STEPS_ABOVE, np.arange(401) * 10, side="right")


@kernel
def contract_score(bid: int, doubled: int, vulnerable: bool, tricks: int) -> int:
    """The declaring side's score."""
    if bid == PASS:
        return 0
    level, strain = level_of(bid), strain_of(bid)
    over = tricks - 6 - level
    if over < 0:
        if not doubled:
            return over * (100 if vulnerable else 50)
        return doubled * (300 * over + 100 if vulnerable else min(200 * over + 100, 300 * over + 400))
    per_trick = 30 if strain >= HEARTS else 20
    score = (per_trick * level + (10 if strain == NOTRUMP else 0)) << doubled
    score += 50 if score < 100 else 500 if vulnerable else 300
    if level >= 6:
        score += (level - 5) * (750 if vulnerable else 500)
    return score + (doubled * (50 + over * (200 if vulnerable else 100)) if doubled else over * per_trick)


@inlined
def board_score(bid: int, doubled: int, declarer: int, vul: int, tricks: np.ndarray, punish: bool) -> int:
    """North-South's score from a table of tricks by strain and declarer. `punish` doubles a contract that fails."""
    taken = np.int64(tricks[strain_of(bid), declarer])
    if punish and taken < 6 + level_of(bid):
        doubled = max(doubled, DOUBLE)
    score = contract_score(bid, doubled, vul >> side_of(declarer) & 1 == 1, taken)  # type: ignore[arg-type]
    return -score if side_of(declarer) else score


@inlined
def imps(difference: int) -> int:
    won = _IMPS_BY_TENS[min(abs(difference) // 10, 400)]
    return won if difference >= 0 else -won


@inlined
def swing(difference: int, form: int) -> float:
    """What a difference in score is worth: IMPs, half a board won or lost at matchpoints, or points."""
    if form == IMPS:
        return float(imps(difference))
    return 0.5 * ((difference > 0) - (difference < 0)) if form == MATCHPOINTS else float(difference)


@kernel
def _fill_scores(contracts: np.ndarray, vul: np.ndarray, tricks: np.ndarray, punish: bool, out: np.ndarray) -> None:
    for board in range(len(out)):
        bid, doubled, declarer = contracts[board]["bid"], contracts[board]["doubled"], contracts[board]["declarer"]
        out[board] = board_score(int(bid), int(doubled), int(declarer), vul[board], tricks[board], punish)


@kernel
def _fill_swings(differences: np.ndarray, form: int, out: np.ndarray) -> None:
    for board in range(len(out)):
        out[board] = swing(differences[board], form)


def scores(contracts: np.ndarray, vul: np.ndarray, tricks: np.ndarray, punish: bool = False) -> np.ndarray:
    """North-South's score on each board, for an array of CONTRACT records."""
    out = np.empty(len(contracts), np.int64)
    _fill_scores(contracts, vul, tricks, punish, out)
    return out


def swings(differences: np.ndarray, form: int = IMPS) -> np.ndarray:
    out = np.empty(len(differences))
    _fill_swings(differences.astype(np.int64), form, out)
    return out
