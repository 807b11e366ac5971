"""Choosing the lines of an auction list, given what each call is worth with each hand."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bidforge.bidding.entry import Condition, Entry
from bidforge.bridge.calls import CALL_SLOTS, PASS, REDOUBLE, level_of, strain_of
from bidforge.bridge.cards import NOTRUMP
from bidforge.generate.auctions.valuing import POOR, Opinion, each_call
from bidforge.generate.auctions.vocabulary import FEATURES, LENGTHS, MOST_CONDITIONS, SUITS, Shown, vocabulary
from bidforge.generate.search.lists import ListSearch, Terms
from bidforge.generate.search.rules import IMP, MISSING, TOP_BIN, UNAVAILABLE, Rule

MOST_CALLS = 12  # that a list chooses among
SEARCHES, SWEEPS, TRIES_A_SWEEP = 2, 5, 16
USUALLY_NATURAL = 0.8  # of the hands with the length that a line asks for its suit
HIGH = 4  # from this level, a suit of one's own needs five cards, and above it six
SAFETY = 0.3  # how far the last line's call must suit every hand, and not only those seen to reach it
UNEXPLAINED = 0.05  # of the hands that meet a line's conditions may still be refused its call
_STATED = [*LENGTHS, *map(FEATURES.index, ("hcp", "partner_passed", "aces", *(f"{suit}.stoppers" for suit in SUITS)))]
_HAS_MAXIMUM = np.isin(_STATED, [*LENGTHS, *map(FEATURES.index, ("hcp", "partner_passed"))])


def _worthwhile(opinion: Opinion, values: np.ndarray) -> list[int]:
    """The calls that are best, or nearly, with the most hands."""
    near = (values > values.max(1, keepdims=True) - 0.3) & (values > POOR)
    counts = near.sum(0) + len(values) * (np.arange(CALL_SLOTS) == PASS) * (opinion.decisions["allowed"] & 1).any()
    return [
        call for call in np.argsort(-counts, kind="stable")[:MOST_CALLS].tolist() if counts[call] > len(values) / 1000
    ]


def _natural_length(call: int, decisions: np.ndarray, shown: Shown) -> tuple[int, int] | None:
    """The feature for a suit bid's length, and the fewest cards with which most hands could make it naturally."""
    if call <= REDOUBLE or strain_of(call) == NOTRUMP or (decisions["artificial"] >> call & 1).any():
        return None
    feature, allowed = int(LENGTHS[strain_of(call)]), decisions["allowed"] >> call & 1
    lengths, natural = decisions["bins"][:, feature], decisions["natural"] >> call & 1
    shares = np.bincount(lengths, natural) / np.maximum(np.bincount(lengths, allowed), 1)
    least = int(np.argmax(shares >= USUALLY_NATURAL * shares.max()))
    if level_of(call) >= HIGH and not (shown.partners >> strain_of(call) & 1 or shown.takeout):
        least = max(least, level_of(call) + 1 if level_of(call) == HIGH else 6)
    return (feature, least) if least else None


def _narrow(rule: Rule, feature: int, low: int = 0, high: int = TOP_BIN) -> None:
    rule.low[feature], rule.high[feature] = max(rule.low[feature], low), min(rule.high[feature], high)


class Choices:
    """The calls that one list may make, as the search wants them."""

    def __init__(self, opinion: Opinion, values: np.ndarray, shown: Shown, line_cost: float) -> None:
        """`line_cost` is the IMPs a call that a line must gain."""
        decisions, self.calls, self.line_cost = opinion.decisions, _worthwhile(opinion, values), line_cost
        self.bins = decisions["bins"]
        self.vocabulary = vocabulary(self.calls, int(np.bitwise_or.reduce(decisions["artificial"])), shown)
        self.floors = [_natural_length(call, decisions, shown) for call in self.calls]
        self.allowed = each_call(decisions["allowed"])[:, self.calls].T
        worth = np.rint(values[:, self.calls].T * IMP)
        self.anyhow = np.where(self.allowed, worth, UNAVAILABLE).astype(np.int16)
        self.values = self.anyhow.copy()
        for action, floor in enumerate(self.floors):
            if floor:
                self.values[action, self.bins[:, floor[0]] < floor[1]] = UNAVAILABLE
        self.always = np.flatnonzero(self.allowed.all(1))

    def _last_call(self, among: np.ndarray) -> int:
        """The action for hands that no other line takes: pass where that is allowed, and else the best for these."""
        if self.calls[self.always[0]] == PASS:
            return int(self.always[0])
        weights = among / max(among.sum(), 1) + SAFETY / len(among)
        return int(self.always[(self.anyhow[self.always] @ weights).argmax()])

    def _search(self, last: int, rng: np.random.Generator) -> ListSearch:
        terms = Terms(self.line_cost * len(self.bins), narrow=0.6, priced=True)
        search = ListSearch(self.vocabulary, self.bins, np.vstack([self.values, self.anyhow[last]]), [], terms)
        for _ in range(SWEEPS):
            search.grow(rng, TRIES_A_SWEEP)
            search.retune()
        return search

    def _meets(self, rule: Rule) -> np.ndarray:
        tested = np.flatnonzero(rule.high != MISSING)
        return ((rule.low[tested] <= self.bins[:, tested]) & (self.bins[:, tested] <= rule.high[tested])).all(1)

    def _stated(self, rule: Rule, reaching: np.ndarray) -> Rule:
        """A rule that says what its call asks of a hand, so that a reader need not know what the matcher refuses."""
        rule, floor, allowed = rule.copy(), self.floors[rule.action], self.allowed[rule.action]
        if floor and self.bins[:, floor[0]].min() < floor[1]:
            _narrow(rule, *floor)
        while True:
            meets = self._meets(rule)
            taken, refused = (self.bins[some][:, _STATED] for some in (meets & allowed, meets & reaching & ~allowed))
            if not len(taken) or len(refused) <= UNEXPLAINED * np.count_nonzero(meets & reaching):
                return rule
            low, high = taken.min(0), taken.max(0)
            room = (rule.high[_STATED] != MISSING) | (rule.size < MOST_CONDITIONS)
            below, above = (refused < low).sum(0) * room, (refused > high).sum(0) * room * _HAS_MAXIMUM
            if max(below.max(), above.max()) < len(refused) / 5:
                return rule
            if below.max() >= above.max():
                _narrow(rule, _STATED[below.argmax()], low=low[below.argmax()])
            else:
                _narrow(rule, _STATED[above.argmax()], high=high[above.argmax()])

    def best_list(self, rng: np.random.Generator) -> tuple[Sequence[Rule], np.ndarray]:
        """The rules, of which the last takes any hand, and the place of the one that takes each sample."""
        tried, last = [], self._last_call(np.ones(len(self.bins), bool))
        for _ in range(SEARCHES):
            tried.append((search := self._search(last, rng), last))
            last = self._last_call(search.pool.first == len(search.rules))
        search, last = max(tried, key=lambda pair: pair[0].net_worth())
        taken = search.pool.first
        rules = [self._stated(rule, taken >= place) for place, rule in enumerate(search.rules)]
        return [*rules, self.vocabulary.open(last)], taken

    def written(self, rule: Rule, blank: Entry) -> Entry:
        """With the length of the suit bid first, and a void as 0."""
        entry, call = self.vocabulary.written(rule, blank), self.calls[rule.action]
        own = FEATURES[LENGTHS[strain_of(call)]] if call > REDOUBLE and strain_of(call) != NOTRUMP else ""
        conditions = (Condition(name, 0.0 if high == 0 else low, high) for name, low, high in entry.conditions)
        return replace(entry, conditions=tuple(sorted(conditions, key=lambda condition: condition.feature != own)))
