"""The answers of one version of a database."""

from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any

from bidforge.bidding.database import Database
from bidforge.bidding.explaining import Shows, entry_json, options, shows, why
from bidforge.bidding.index import NONE
from bidforge.bidding.position import Position
from bidforge.bridge.calls import CALL_NAMES, format_calls
from bidforge.bridge.cards import format_hand, parse_hand
from bidforge.exchange.vectors import feature_values
from bidforge.store.snapshots import shareable

Json = dict[str, Any]
REMEMBERED = 20_000  # calls and entries in words, which cost ten times as much as the bidding


class Answers:
    """Threads may share it. Making one loads everything, so that its first answer is as quick as the rest."""

    def __init__(self, database: Database) -> None:
        database = shareable(database)
        self.database, self.version = database, database.info.get("version", 0)
        self.system, self.size = Path(database.info.get("system") or "system").stem, len(database.entries)
        self.shown = lru_cache(REMEMBERED)(self._shown)
        self._entry = lru_cache(REMEMBERED)(lambda row: None if row == NONE else entry_json(database.entry(row)))
        self.bid([], parse_hand("AK2.KQ2.A432.J32"), 0, details=True)
        self.explain([], details=True)

    def _shown(self, calls: tuple[int, ...]) -> tuple[Shows, Json]:
        """What the last of these calls shows."""
        last = shows(self.database, calls, len(calls) - 1)[0]
        return last, last.to_json()

    def position(self, calls: Sequence[int], scoring: str | None = None) -> Position:
        """`scoring` changes only what entries that test the form of scoring see."""
        database = self.database
        if scoring and scoring != database.scoring:
            database = copy(database)  # which shares the index
            vars(database)["scoring"] = scoring
        return Position(database, calls)

    def call(self, calls: Sequence[int], hand: int, vul: int) -> Json:
        return {"call": CALL_NAMES[self.position(calls).choose(hand, vul)[0]]}

    def bid(self, calls: Sequence[int], hand: int, vul: int, details: bool = False) -> Json:
        position = self.position(calls)
        call, row = position.choose(hand, vul)
        answer = {
            "call": CALL_NAMES[call],
            "hand": format_hand(hand),
            "entry": self._entry(row),
            "shows": self.shown((*calls, call))[1],
        }
        if not details:
            return answer
        working = why(self.database, calls, hand, vul)
        return answer | {
            "reason": working.reason,
            "why": [miss.to_json() for miss in working.misses],
            "situation": position.situation,
            "features": feature_values(position, hand, vul),
        }

    def explain(self, calls: Sequence[int], details: bool = False) -> Json:
        position = self.position(calls)
        answer = {
            "auction": format_calls(calls),
            "over": position.over,
            "forced": position.forced and not position.over,
            "calls": [self.shown(tuple(calls[: place + 1]))[1] for place in range(len(calls))],
        }
        if details:
            answer["entries"] = [] if position.over else [option.to_json() for option in options(position)]
        return answer
