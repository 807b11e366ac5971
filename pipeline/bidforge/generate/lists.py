"""Improving one ordered list of entries on the values of its samples, an entry at a time: retune, move, drop, add."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bidforge.bidding.entry import Entry
from bidforge.generate.conditions import (
    MAX_RULES,
    Demands,
    Samples,
    count_failures,
    insert_rule,
    peel,
    remove_rule,
    tune,
)
from bidforge.generate.rollouts import BASE, IMP, UNAVAILABLE
from bidforge.generate.vocabulary import ACTION_COUNT, ACTIONS, FEATURE_COUNT, MAX_CONDITIONS, Rule, testable
from bidforge.validate.refusals import are_twins

# Standard errors of gain, here and in `demands`. A pair is for no caution and for full caution.
NEW_ENTRY, PER_CONDITION, NEW_CALL = 1.3, 0.1, 1.5
ADD_BOUND, MOVE_BOUND, KEEP_BOUND, MOVE_RULE = (1.2, 3.0), (0.4, 2.0), (0.5, -1.6), (0.7, 3.0)
KEEP_ENTRY = (0.3, -2.0)
NARROW = 0.9  # of searches keep to the samples of one rule,
INHERIT = 0.3  # and this share of those start from its conditions
PROMISING = 0.3  # a corner that is worth tuning
CLEARLY_IDLE = 20  # samples on which a rule changes nothing
CONDITION_COST = 0.5  # of an entry's cost


@dataclass(frozen=True)
class Fit:
    """An entry with what the samples say of it."""

    entry: Entry
    worth: float  # IMPs over all the samples, against the list without it
    runner_up: str
    runner_up_loss: float


@dataclass(frozen=True)
class Terms:
    """What the entries of one list must meet."""

    position: str  # one of POSITIONS
    cost: float = 0.0  # IMPs that an entry must gain over all the samples to be worth reading
    caution: float = 0.0  # from 0 to 1: how far the list is trusted over these samples, having been fitted on more
    refused: Sequence[Entry] = ()  # by people: no near twin is added


class ListSearch:
    def __init__(self, bins: np.ndarray, values: np.ndarray, entries: Sequence[Entry], terms: Terms) -> None:
        """`bins` are by sample and feature, and `values` by option and sample."""
        count, bins = len(bins), np.ascontiguousarray(bins)
        self.pool = Samples(
            bins,
            np.ascontiguousarray(bins.T),
            np.ascontiguousarray(values[:BASE]),
            values[BASE].copy(),
            np.zeros(count, np.int64),
            np.zeros(count, np.int8),
            values[BASE].copy(),
            np.zeros(count, np.uint8),
            testable(terms.position),
        )
        self.cost, self.refused = terms.cost * IMP, terms.refused
        self.keep, *errors = (
            np.interp(terms.caution, (0, 1), pair)
            for pair in (KEEP_ENTRY, ADD_BOUND, MOVE_BOUND, KEEP_BOUND, MOVE_RULE)
        )
        self.demands = Demands(*errors, condition=self.cost * CONDITION_COST)  # type: ignore[misc]
        self.first_demands = Demands(ADD_BOUND[0], MOVE_BOUND[0], KEEP_BOUND[0], MOVE_RULE[0], self.demands.condition)
        self.rules: list[Rule] = []
        self.results: dict[int, tuple[float, float]] = {}  # by id of a rule: gain, and sum of squared gains
        for rule in filter(None, map(Rule.of, entries)):
            count_failures(self.pool, rule.action, rule.low, rule.high)
            self._insert(len(self.rules), rule)

    def _insert(self, place: int, rule: Rule) -> None:
        insert_rule(self.pool, place, rule.action)
        self.rules.insert(place, rule)

    def _offer(self, rule: Rule, place: int, new: bool) -> None:
        """Tune a rule, and put it in the list if it pays."""
        demands, moves = (self.first_demands, 10) if new else (self.demands, 2)
        rule.keep_to(self.pool.testable[rule.action])
        found, gain, squares, taken = tune(
            self.pool, rule.action, rule.low, rule.high, place, len(self.rules), demands, moves
        )
        errors = NEW_ENTRY + PER_CONDITION * rule.size if new else self.keep
        seen = errors > 0 or squares > 0 or taken >= CLEARLY_IDLE  # a trusted rule may just have met no samples
        if gain < errors * math.sqrt(squares) + self.cost * seen or rule.size > MAX_CONDITIONS:
            return
        if new and any(are_twins(entry, rule.written_over(entry)) for entry in self.refused):
            return
        rule.moved |= found != place
        self.results[id(rule)] = gain, squares
        self._insert(found, rule)

    def _rivals(self, place: int) -> tuple[np.ndarray, np.ndarray]:
        """What each action would gain on the samples that a rule takes, and the noise in that."""
        taken = np.flatnonzero(self.pool.first == place)
        taken = taken[:: 1 + len(taken) // 3000]
        values = self.pool.values[:, taken]
        gains = np.where(values == UNAVAILABLE, self.pool.base[taken], values) - self.pool.current[taken].astype(float)
        return gains.sum(1) / max(len(taken), 1), np.sqrt((gains * gains).sum(1)) / max(len(taken), 1)

    def retune(self) -> None:
        for rule in self.rules[::-1]:
            place = next(place for place, other in enumerate(self.rules) if other is rule)
            gains, noise = self._rivals(place)
            if (gains - NEW_CALL * noise).max() > 0:
                rule.action = int((gains - NEW_CALL * noise).argmax())
            del self.rules[place]
            remove_rule(self.pool, place, np.array([other.action for other in self.rules], np.int64))
            self._offer(rule, place, new=False)

    def grow(self, rng: np.random.Generator, tries: int) -> None:
        """Look for new rules around samples that the list gets wrong: among those of the same rule, or anywhere."""
        pool, everything = self.pool, np.arange(len(self.pool.first), dtype=np.int32)
        best = pool.values.max(0)
        regrets = np.cumsum((best - pool.current).clip(0))
        for sample in np.searchsorted(regrets, rng.random(tries) * regrets[-1]):
            if len(self.rules) == MAX_RULES:
                return
            if pool.current[sample] >= best[sample]:
                continue
            action = rng.choice(np.flatnonzero(pool.values[:, sample] == best[sample]))
            rule, place, among = Rule.open(int(action)), 0, everything
            if rng.random() < NARROW:
                place = int(pool.first[sample])
                among = np.flatnonzero(pool.first == place).astype(np.int32)
                if place < len(self.rules) and rng.random() < INHERIT:
                    rule.low, rule.high = self.rules[place].low.copy(), self.rules[place].high.copy()
            features = np.flatnonzero(pool.testable[action] & (rng.random(FEATURE_COUNT) < 0.8))
            if peel(pool, among, rule.action, features, rule.low, rule.high) > PROMISING:
                self._offer(rule, place, new=True)

    def fits(self, blank: Callable[[int], Entry], floor: float) -> list[Fit]:
        """The list as entries. `blank` gives a new entry for a place; orders stay above `floor`."""
        fixed = [math.nan if rule.entry is None or rule.moved else rule.entry.order for rule in self.rules]
        fits, order = [], floor
        for place, rule in enumerate(self.rules):
            if fixed[place] > order:
                order = fixed[place]
            else:
                order = (order + next((later for later in fixed[place:] if later > order), order + 2048)) / 2
            gains, noise = self._rivals(place)
            rival = max(range(ACTION_COUNT), key=lambda other: (noise[other] > noise.max() / 4, gains[other]))
            entry = replace(rule.written_over(rule.entry or blank(place)), order=order)
            fits.append(Fit(entry, self.results[id(rule)][0] / IMP, ACTIONS[rival], float(-gains[rival] / IMP)))
        return fits
