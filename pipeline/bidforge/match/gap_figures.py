"""Gaps: the decisions that no authored entry makes, and what they cost."""

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import LAST_RESORT
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.scoring import scores, swings
from bidforge.solving.solver import par_scores


def unmatched_calls(database: Database, auctions: Auctions) -> np.ndarray:
    """Beside each call, whether it fell through to a last resort or to pass."""
    return np.append(database.entries["tier"].to_numpy() == LAST_RESORT, True)[auctions.rows]


def against_par(boards: Boards, auctions: Auctions) -> np.ndarray:
    """North-South's IMPs against double-dummy par."""
    return swings(scores(auctions.contracts, boards.vul, boards.tricks) - par_scores(boards))


def gap_figures(database: Database, boards: Boards) -> dict[str, float]:
    """The share of decisions that are gaps, the share that no generated entry takes either, and IMPs from par."""
    auctions = database.play(boards)
    unmatched = unmatched_calls(database, auctions)
    generated = np.append((database.entries["origin"] == "generated").to_numpy(), False)[auctions.rows]
    return {
        "gaps": float((unmatched | generated).mean()),
        "unmatched": float(unmatched.mean()),
        "par": float(np.abs(against_par(boards, auctions)).mean()),
    }
