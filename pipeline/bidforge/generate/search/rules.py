"""Entries as the search sees them: a feature's value is one byte, and a call's value a whole number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bidforge.bidding.entry import Condition, Entry
from bidforge.bidding.features import feature
from bidforge.compiled import Record, inlined

IMP = 100  # values are whole numbers of this unit
UNAVAILABLE = -(1 << 15)  # the value of a call that the matcher would refuse, so that the hand goes on down the list
TOP_BIN, MISSING = 254, 255  # a bin is the number of steps above a feature's lowest value
BARRED = math.inf  # the price of a bound that may not be used
LOWER, UPPER = range(2)
GRID = np.dtype([("slot", "i8"), ("role", "i8"), ("low", "f8"), ("step", "f8")])


@cache
def grid_of(features: tuple[str, ...]) -> np.ndarray:
    return np.array([(known.slot, known.role, known.low, known.step) for known in map(feature, features)], GRID)


@inlined
def write_bins(mind: Record, seat: int, grid: np.ndarray, bins: np.ndarray) -> None:
    for place in range(len(grid)):
        value = mind["values"][seat, grid[place]["slot"] + mind["roles"][grid[place]["role"]]]
        steps = (value - grid[place]["low"]) / grid[place]["step"] + 0.5
        bins[place] = MISSING if np.isnan(steps) else int(min(max(steps, 0), TOP_BIN))


@dataclass
class Rule:
    """A feature with no condition has the bounds 0 and MISSING."""

    action: int
    low: np.ndarray  # uint8 [feature]
    high: np.ndarray
    entry: Entry | None = None  # what it was before the search
    moved: bool = False

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.high != MISSING))

    def copy(self) -> Rule:
        return replace(self, low=self.low.copy(), high=self.high.copy())


@dataclass(frozen=True)
class Vocabulary:
    """What the entries of one list may say."""

    actions: Sequence[str]
    features: tuple[str, ...]
    prices: np.ndarray  # float64 [action, feature, LOWER or UPPER]: how hard a bound is to read, with 1 as usual
    families: np.ndarray  # int64 [feature]: an entry tests at most one feature of each
    room: np.ndarray  # int64 [action]: the most conditions

    @property
    def narrowest(self) -> np.ndarray:
        """In steps: a range of a few tenths would mean nothing to a player."""
        return np.where(grid_of(self.features)["step"] < 0.5, 5, 0)

    def open(self, action: int) -> Rule:
        return Rule(action, np.zeros(len(self.features), np.uint8), np.full(len(self.features), MISSING, np.uint8))

    def rule(self, entry: Entry) -> Rule | None:
        """None for an entry that is written in other words than these."""
        if entry.call not in self.actions or any(name not in self.features for name, _, _ in entry.conditions):
            return None
        rule, grid = self.open(self.actions.index(entry.call)), grid_of(self.features)
        for name, low, high in entry.conditions:
            place = self.features.index(name)
            steps = (np.array([low, high]) - grid[place]["low"]) / grid[place]["step"]
            rule.low[place], rule.high[place] = steps.clip(0, TOP_BIN).round()
        rule.entry = entry
        return rule

    def trim(self, rule: Rule) -> None:
        """Drop the bounds that the rule's call may not have."""
        barred = self.prices[rule.action] == BARRED
        rule.low[barred[:, LOWER]] = 0
        rule.high[barred[:, UPPER] & (rule.high != MISSING)] = TOP_BIN
        rule.high[barred.any(1) & (rule.low == 0) & (rule.high == TOP_BIN)] = MISSING

    def price(self, rule: Rule) -> float:
        prices = self.prices[rule.action]
        return float(prices[rule.low > 0, LOWER].sum() + prices[rule.high < TOP_BIN, UPPER].sum())

    def written(self, rule: Rule, entry: Entry) -> Entry:
        """The entry with the rule's call and conditions."""
        grid = grid_of(self.features)

        def bound(place: int, steps: int, none: float) -> float:
            unbounded = steps == (0 if none < 0 else TOP_BIN)
            return none if unbounded else round(float(grid[place]["low"] + steps * grid[place]["step"]), 1)

        conditions = tuple(
            Condition(self.features[at], bound(at, rule.low[at], -math.inf), bound(at, rule.high[at], math.inf))
            for at in np.flatnonzero(rule.high != MISSING).tolist()
        )
        return replace(entry, call=self.actions[rule.action], conditions=conditions)
