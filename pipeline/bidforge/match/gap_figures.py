"""Gaps: the decisions that no authored entry makes, and what they cost."""

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import LAST_RESORT
from bidforge.bidding.index import Index, is_gap
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards, boards_from
from bidforge.bridge.calls import PASS
from bidforge.bridge.scoring import scores, swings
from bidforge.compiled import as_int, kernel
from bidforge.solving.bank import shipped_bank
from bidforge.solving.solver import par_scores


def against_par(boards: Boards, auctions: Auctions) -> np.ndarray:
    """North-South's IMPs against double-dummy par."""
    return swings(scores(auctions.contracts, boards.vul, boards.tricks) - par_scores(boards))


def unmatched_calls(database: Database, auctions: Auctions) -> np.ndarray:
    """Beside each call, whether it fell through to a last resort or to pass."""
    return np.append(database.entries["tier"].to_numpy() == LAST_RESORT, True)[auctions.rows]


@kernel
def _mark_gaps(index: Index, rows: np.ndarray, gaps: np.ndarray) -> None:
    for at in range(len(rows)):
        gaps[at] = is_gap(index, as_int(rows[at]))


def gap_calls(database: Database, auctions: Auctions) -> np.ndarray:
    """Beside each call, whether the book left it open."""
    gaps = np.empty(len(auctions.rows), bool)
    _mark_gaps(database.index, auctions.rows, gaps)
    return gaps


def gap_figures(database: Database, boards: Boards) -> dict[str, float]:
    """`gaps` and `unmatched` are shares of all decisions: those that the book leaves open, and that no generated entry
    takes either. `plain` is the share of the bids and doubles at gaps that auction lists make. `par` is IMPs from par.
    """
    auctions = database.play(boards)
    gaps, listed = gap_calls(database, auctions), np.append((database.entries["scope"] == "list").to_numpy(), False)
    active = auctions.rows[gaps & (auctions.calls != PASS)]
    return {
        "gaps": float(gaps.mean()),
        "unmatched": float(unmatched_calls(database, auctions).mean()),
        "plain": float(listed[active].sum() / max(len(active), 1)),
        "par": float(np.abs(against_par(boards, auctions)).mean()),
    }


def usual_figures(database: Database) -> dict[str, float]:
    """On the same boards for every version, so that two which bid alike get the same figures."""
    return gap_figures(database, boards_from(shipped_bank().sample(10_000, 0), 4, 0))
