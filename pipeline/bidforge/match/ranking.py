"""Ranking three or more players. Every two of them meet in both directions, and each board is compared across all."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from bidforge.bridge.boards import Boards
from bidforge.bridge.scoring import IMPS, MATCHPOINTS, swings
from bidforge.match.duplicate import Player, play_table, side_scores
from bidforge.match.units import in_units

RANKINGS = {
    "cross-imps": "cross-IMPs a board",
    "butler": "Butler IMPs a board",
    "total-points": "points a board",
    "matchpoints": "percent",
}


def seatings(players: int) -> np.ndarray:
    """Who sits where, as [side, table]."""
    return np.array(list(permutations(range(players), 2))).T


def play_field(players: Sequence[Player], boards: Boards, non_scorer: str = "negative") -> np.ndarray:
    """Scores as [as bid or punished, side, table, board], with the tables in the order of `seatings`."""
    tables = (play_table(players[one], players[other], boards) for one, other in seatings(len(players)).T)
    scored = [[side_scores(boards, table, punish, non_scorer) for punish in (False, True)] for table in tables]
    return np.moveaxis(np.array(scored), 0, 2)


def datum(scores: np.ndarray) -> np.ndarray:
    """Butler's yardstick for [table, board]: the mean without the top and the bottom, to the nearest ten."""
    return (10 * np.round(np.sort(scores, axis=0)[1:-1].mean(axis=0) / 10)).astype(np.int64)


def standings(scores: np.ndarray, seats: np.ndarray, ranking: str) -> np.ndarray:
    """Each player's mean result on each board, from scores as [side, table, board]."""
    results = np.zeros((seats.max() + 1, scores.shape[-1]))
    for held, sitting in zip(scores, seats, strict=True):
        yardstick = datum(held) if ranking == "butler" else 0
        for score, player in zip(held, sitting, strict=True):
            rivals = held[sitting != player]  # nobody is compared with itself
            if ranking == "cross-imps":
                results[player] += np.mean([swings(score - rival, IMPS) for rival in rivals], axis=0)
            elif ranking == "matchpoints":
                won = np.mean([swings(score - rival, MATCHPOINTS) for rival in rivals], axis=0)
                results[player] += 50 + in_units(won, ranking)
            else:
                results[player] += swings(score - yardstick, IMPS) if ranking == "butler" else score
    return results / np.bincount(seats.ravel())[:, None]
