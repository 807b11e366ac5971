"""Sets of boards whose numbers have the standard dealer and vulnerability."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bridge.boards import Boards
from bidforge.exchange.records import standard_board
from bidforge.simulation.dealing import Request, TooRare, search

_RARER = 100  # how many times the usual work one dealer and vulnerability may take, before they count as impossible


def dealer_may_move(request: Request) -> bool:
    """An auction and a seat together say who makes which call, and that fixes the dealer."""
    names_a_seat = any(request.fixed) or any(request.conditions) or len(set(request.callers)) < 4
    return request.dealer is None and not (request.auction and names_a_seat)


def deal_numbered(
    database: Database, request: Request, count: int, seed: int, patience: float, dealers: bool, vuls: bool
) -> tuple[Boards, int]:
    """Boards with the standard `dealers`, `vuls` or both, and how many had to keep others to meet the request.

    Each board is uniform among those that meet the request with its own dealer and vulnerability.
    """
    rng = np.random.default_rng(seed)
    sample, work = search(database, request, count, rng, patience)
    dealer, vul = standard_board(np.arange(1, count + 1))
    wanted, found = 4 * dealer * dealers + vul * vuls, 4 * sample.dealer * dealers + sample.vul * vuls
    boards = Boards.unsolved(np.zeros_like(sample.hands), np.zeros_like(dealer), np.zeros_like(vul))
    spare = np.ones(count, bool)

    def put(places: np.ndarray, source: Boards) -> None:
        boards.hands[places], boards.dealer[places], boards.vul[places] = source.hands, source.dealer, source.vul

    for kind in np.unique(wanted).tolist():
        places = np.flatnonzero(wanted == kind)
        fitting = np.flatnonzero(found == kind)[: len(places)]
        put(places[: len(fitting)], sample[fitting])
        spare[fitting] = False
        if len(rest := places[len(fitting) :]):
            narrower = replace(
                request, dealer=kind // 4 if dealers else request.dealer, vul=kind % 4 if vuls else request.vul
            )
            with suppress(TooRare):
                put(rest, search(database, narrower, len(rest), rng, patience, _RARER * work / count)[0])
    irregular = np.flatnonzero(boards.hands[:, 0] == 0)
    put(irregular, sample[np.flatnonzero(spare)[: len(irregular)]])
    return boards, len(irregular)
