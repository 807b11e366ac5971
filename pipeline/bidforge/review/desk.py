"""A workspace as a reviewer sees it, with what is slow to work out kept until the version changes."""

from functools import lru_cache

from bidforge.bidding.database import Database
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards, boards_from
from bidforge.match.units import unit, worded
from bidforge.statistics import Estimate
from bidforge.store.workspace import Workspace

SAMPLE_BOARDS = 20_000  # as many as can be bid while a page loads
WIDE_SAMPLE_BOARDS = 200_000


class Desk:
    """Threads may share it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.version = lru_cache(maxsize=3)(workspace.database)
        self.sample = lru_cache(maxsize=2)(self._sample)

    @property
    def database(self) -> Database:
        """The current version."""
        return self.version(self.workspace.current())

    @property
    def unit(self) -> str:
        return unit(self.database.scoring)

    def worded(self, gain: Estimate) -> str:
        return worded(gain.mean, gain.margin, self.database.scoring)

    def _sample(self, version: int, count: int) -> tuple[Boards, Auctions]:
        """About `count` solved boards that no entry was fitted on, and how a version bids them."""
        deals = self.workspace.bank.validation()
        boards = boards_from(deals, min(max(round(count / len(deals)), 1), 96), seed=0)
        return boards, self.version(version).play(boards)
