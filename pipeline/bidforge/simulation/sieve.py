"""Testing random deals against conditions and an auction, with the matcher's own code."""

from collections.abc import Sequence

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import BOOK, Condition, Entry, to_frame
from bidforge.bidding.evaluation import new_mind, pick_up, take_turn
from bidforge.bidding.index import NONE, Index, build_index
from bidforge.bidding.matcher import choose, first_failure
from bidforge.bidding.position import Position
from bidforge.compiled import kernel

# One test of one hand: that it makes `call` at `table`, or with no call, that it meets the condition in `rule`.
STEP = np.dtype([("seat", "i8"), ("table", "i8"), ("call", "i8"), ("rule", "i8")])


@kernel
def _sift(
    index: Index,
    asked: Index,
    tables: np.ndarray,
    minds: np.ndarray,
    steps: np.ndarray,
    deals: tuple[np.ndarray, np.ndarray],
    matchpoints: bool,
    passed: np.ndarray,
) -> None:
    """Count the steps that each deal passes. A hand is not looked at until every earlier one has passed."""
    hands, vuls = deals
    mind = minds[0]
    for deal in range(len(hands)):
        seat = NONE
        for step in steps:
            table = tables[step["table"]]
            if step["seat"] != seat:
                seat = step["seat"]
                pick_up(mind, table["turn"], hands[deal, seat], vuls[deal], matchpoints)
            take_turn(table, mind)
            if step["call"] == NONE:
                if first_failure(asked, table, mind, asked.rules[step["rule"]], False) != NONE:
                    break
            elif choose(index, table, mind, 0, NONE) != step["call"]:
                break
            passed[deal] += 1


class Sieve:
    """The tests for one request. What the table knows follows from the calls alone, so it is worked out once."""

    def __init__(
        self, database: Database, conditions: Sequence[Sequence[Condition]], calls: Sequence[int], dealer: int
    ) -> None:
        self._database, self._dealer = database, dealer
        before = [Position(database, calls[:place]).tables for place in range(len(calls) + 1)]
        # Conditions are judged after the last call, as if it were that seat's turn. A Position's dealer is seat 0.
        self._tables = np.concatenate(before[:-1] + before[-1:] * 4)
        self._tables["turn"][len(calls) :] = (np.arange(4) - dealer) % 4
        seated = [(seat, condition) for seat in range(4) for condition in conditions[seat]]
        self.conditions = [condition for _, condition in seated]
        entries = (
            Entry(id="", tier=BOOK, order=0, scope="pattern", where="", call="P", conditions=(condition,))
            for condition in self.conditions
        )
        self._asked = build_index(to_frame(entries), database.model) if seated else database.index
        steps = [(seat, len(calls) + seat, NONE, rule) for rule, (seat, _) in enumerate(seated)]
        steps += [((dealer + place) % 4, place, call, NONE) for place, call in enumerate(calls)]
        self.steps = np.array(steps, STEP)

    def passed(self, steps: np.ndarray, hands: np.ndarray, vul: np.ndarray) -> np.ndarray:
        """How many of these steps each deal passes before one fails."""
        passed, database = np.zeros(len(hands), np.int64), self._database
        deals = (hands, np.array([0, 2, 1, 3])[vul] if self._dealer % 2 else vul)
        if len(steps):
            _sift(database.index, self._asked, self._tables, new_mind(), steps, deals, database.matchpoints, passed)
        return passed
