"""Auctions for the audit and the trust checks to judge: from self-play, the varied table, or a user's file."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.cards import side_of
from bidforge.exchange.reading import BoardFile
from bidforge.simulation.opponents import PUSHY, bid_varied, with_habits
from bidforge.store.snapshots import shipped_database

_OTHER_SYSTEMS = ("goren", "sayc")


@dataclass(frozen=True)
class Table:
    """Boards with their auctions. The database plays North-South against the rival, or all four seats without one."""

    boards: Boards
    auctions: Auctions
    judged: np.ndarray  # bool beside each call: the database answers for this turn
    rival: Database | None = None

    @property
    def full_boards(self) -> float:
        """How many boards' worth of turns the database has had, counting four seats as one board."""
        return len(self.boards) / (2 if self.rival else 1)


def self_play(database: Database, boards: Boards) -> Table:
    auctions = database.play(boards)
    return Table(boards, auctions, np.ones(len(auctions.calls), bool))


def varied_rivals(database: Database) -> list[Database]:
    """The database itself, a copy with every habit, and a shipped system that is not its own."""
    other = next(name for name in _OTHER_SYSTEMS if name != database.info.get("system"))
    return [database, with_habits(database, share=PUSHY), shipped_database(other)]


def varied_tables(database: Database, rivals: list[Database], boards: Boards, seed: int) -> Iterator[Table]:
    """Each rival plays an equal share of the boards. At every seat, some calls are strays, which are not judged."""
    for number, rival in enumerate(rivals):
        share = boards[number :: len(rivals)]
        auctions, strayed = bid_varied(database, rival, share, (seed + number) % (1 << 31))
        board = auctions.board_of_call()
        seats = share.dealer[board] + np.arange(len(board)) - auctions.starts[board]
        yield Table(share, auctions, ~strayed & (side_of(seats) == 0), rival)


def recorded_tables(database: Database, file: BoardFile, bid_the_rest: bool) -> list[Table]:
    """The file's auctions as far as they go, and then, if asked, the database's own on the boards that have none."""
    has_calls = np.diff(file.recorded.starts) > 0
    made = file.recorded
    kept = Auctions(made.calls, made.rows, np.unique(made.starts), made.contracts[has_calls])
    recorded = Table(file.boards[has_calls], kept, np.ones(len(made.calls), bool))
    return [recorded, self_play(database, file.boards[~has_calls])] if bid_the_rest else [recorded]
