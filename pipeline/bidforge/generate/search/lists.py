"""Improving one ordered list of entries on the values of its samples, an entry at a time: retune, move, drop, add."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from bidforge.generate.search.conditions import (
    MAX_RULES,
    Demands,
    Samples,
    count_failures,
    insert_rule,
    peel,
    remove_rule,
    tune,
)
from bidforge.generate.search.rules import BARRED, IMP, UNAVAILABLE, Rule, Vocabulary

# Standard errors of gain, here and in `demands`. A pair is for no caution and for full caution.
NEW_ENTRY, PER_CONDITION, NEW_CALL = 1.3, 0.1, 1.5
ADD_BOUND, MOVE_BOUND, KEEP_BOUND, MOVE_RULE = (1.2, 3.0), (0.4, 2.0), (0.5, -1.6), (0.7, 3.0)
KEEP_ENTRY = (0.3, -2.0)
INHERIT = 0.3  # of the searches among one rule's samples start from its conditions
PROMISING = 0.3  # a corner that is worth tuning
CLEARLY_IDLE = 20  # samples on which a rule changes nothing
CONDITION_COST = 0.5  # of an entry's cost


@dataclass(frozen=True)
class Terms:
    """What the entries of one list must meet."""

    cost: float = 0.0  # IMPs that an entry must gain over all the samples to be worth reading
    caution: float = 0.0  # from 0 to 1: how far the list is trusted over these samples, having been fitted on more
    narrow: float = 0.9  # the share of searches that keep to the samples of one rule
    priced: bool = False  # an entry must pay for its conditions too, and not only each condition for itself
    refuses: Callable[[Rule], bool] = lambda rule: False  # such as the near twin of what a person rejected


class ListSearch:
    def __init__(
        self, vocabulary: Vocabulary, bins: np.ndarray, values: np.ndarray, rules: Iterable[Rule], terms: Terms
    ) -> None:
        """`bins` are by sample and feature, and `values` by action and sample, with a last row for matching no rule."""
        count, bins = len(bins), np.ascontiguousarray(bins)
        self.vocabulary, self.terms = vocabulary, terms
        self.pool = Samples(
            bins,
            np.ascontiguousarray(bins.T),
            np.ascontiguousarray(values[:-1]),
            values[-1].copy(),
            np.zeros(count, np.int64),
            np.zeros(count, np.int8),
            values[-1].copy(),
            np.zeros(count, np.uint8),
            vocabulary.prices,
            vocabulary.families,
            vocabulary.narrowest,
            vocabulary.room,
        )
        self.cost = terms.cost * IMP
        self.keep, *errors = (
            np.interp(terms.caution, (0, 1), pair)
            for pair in (KEEP_ENTRY, ADD_BOUND, MOVE_BOUND, KEEP_BOUND, MOVE_RULE)
        )
        self.demands = Demands(*errors, condition=self.cost * CONDITION_COST)  # type: ignore[misc]
        self.first_demands = Demands(ADD_BOUND[0], MOVE_BOUND[0], KEEP_BOUND[0], MOVE_RULE[0], self.demands.condition)
        self.rules: list[Rule] = []
        self.worth: dict[int, float] = {}  # by id of a rule: the IMPs that it gains over all the samples
        for rule in rules:
            count_failures(self.pool, rule.action, rule.low, rule.high)
            self._insert(len(self.rules), rule)

    def _insert(self, place: int, rule: Rule) -> None:
        insert_rule(self.pool, place, rule.action)
        self.rules.insert(place, rule)

    def _reading_cost(self, rule: Rule) -> float:
        return self.cost * (1 + self.terms.priced * CONDITION_COST * self.vocabulary.price(rule))

    def net_worth(self) -> float:
        """The IMPs that the list scores over all the samples, less what it costs to read."""
        return (float(self.pool.current.sum(dtype=np.int64)) - sum(map(self._reading_cost, self.rules))) / IMP

    def _offer(self, rule: Rule, place: int, new: bool) -> None:
        """Tune a rule, and put it in the list if it pays."""
        demands, moves = (self.first_demands, 10) if new else (self.demands, 2)
        self.vocabulary.trim(rule)
        found, gain, squares, taken = tune(
            self.pool, rule.action, rule.low, rule.high, place, len(self.rules), demands, moves
        )
        errors = NEW_ENTRY + PER_CONDITION * rule.size if new else self.keep
        seen = errors > 0 or squares > 0 or taken >= CLEARLY_IDLE  # a trusted rule may just have met no samples
        if gain < errors * math.sqrt(squares) + self._reading_cost(rule) * seen:
            return
        if rule.size > self.vocabulary.room[rule.action] or (new and self.terms.refuses(rule)):
            return
        rule.moved |= found != place
        self.worth[id(rule)] = gain / IMP
        self._insert(found, rule)

    def rivals(self, place: int) -> tuple[np.ndarray, np.ndarray]:
        """What each action would gain on the samples that a rule takes, and the noise in that."""
        taken = np.flatnonzero(self.pool.first == place)
        taken = taken[:: 1 + len(taken) // 3000]
        values = self.pool.values[:, taken]
        gains = np.where(values == UNAVAILABLE, self.pool.base[taken], values) - self.pool.current[taken].astype(float)
        return gains.sum(1) / max(len(taken), 1), np.sqrt((gains * gains).sum(1)) / max(len(taken), 1)

    def retune(self) -> None:
        for rule in self.rules[::-1]:
            place = next(place for place, other in enumerate(self.rules) if other is rule)
            gains, noise = self.rivals(place)
            if (gains - NEW_CALL * noise).max() > 0:
                rule.action = int((gains - NEW_CALL * noise).argmax())
            del self.rules[place]
            remove_rule(self.pool, place, np.array([other.action for other in self.rules], np.int64))
            self._offer(rule, place, new=False)

    def grow(self, rng: np.random.Generator, tries: int) -> None:
        """Look for new rules around samples that the list gets wrong: among those of the same rule, or anywhere."""
        pool, everything = self.pool, np.arange(len(self.pool.first), dtype=np.int32)
        best, testable = pool.values.max(0), pool.prices.min(2) < BARRED
        regrets = np.cumsum((best - pool.current).clip(0))
        for sample in np.searchsorted(regrets, rng.random(tries) * regrets[-1]):
            if len(self.rules) == MAX_RULES:
                return
            if pool.current[sample] >= best[sample]:
                continue
            action = int(rng.choice(np.flatnonzero(pool.values[:, sample] == best[sample])))
            rule, place, among = self.vocabulary.open(action), 0, everything
            if rng.random() < self.terms.narrow:
                place = int(pool.first[sample])
                among = np.flatnonzero(pool.first == place).astype(np.int32)
                if place < len(self.rules) and rng.random() < INHERIT:
                    rule.low, rule.high = self.rules[place].low.copy(), self.rules[place].high.copy()
            features = np.flatnonzero(testable[action] & (rng.random(testable.shape[1]) < 0.8))
            if peel(pool, among, rule.action, features, rule.low, rule.high) > PROMISING:
                self._offer(rule, place, new=True)
