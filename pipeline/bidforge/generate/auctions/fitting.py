"""Fitting one auction list: deal boards that reach the auction, value the calls, and search for the lines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bidforge.bidding.entry import EXACT, LIST_ORDER, Entry, list_key, make_id
from bidforge.bidding.position import Position
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_SLOTS, PASS, REDOUBLE, format_calls, strain_of
from bidforge.bridge.cards import NOTRUMP, lho_of, partner_of, rho_of
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.generate.auctions import valuing
from bidforge.generate.auctions.valuing import POOR, Opinion, Tried, each_call
from bidforge.generate.auctions.vocabulary import LENGTHS, Shown, vocabulary
from bidforge.generate.critic import Critic
from bidforge.generate.gaps import Gap
from bidforge.generate.search.lists import ListSearch, Terms
from bidforge.generate.search.rules import IMP, TOP_BIN, UNAVAILABLE, Rule, Vocabulary
from bidforge.simulation.estimator import likely_tables
from bidforge.simulation.opponents import Lineup
from bidforge.simulation.reaching import Reach, final_contracts, padded
from bidforge.simulation.sightings import as_boards, found_starts, walks
from bidforge.validate.auction_lists import Plan, tolerated
from bidforge.validate.test_cases import Case

LINE_COST = 0.003  # IMPs a call that a line must gain. A usual condition costs half as much again.
USUAL_BOARDS, MOST_BOARDS = 2000, 24_000  # for a fit
TRIES = 20  # between those boards
MOST_CALLS = 12  # that a list chooses among
SEARCHES, SWEEPS, TRIES_A_SWEEP = 2, 3, 12
LEAST_TEST, MOST_TEST = 1200, 60_000  # boards
POWER = 2.7  # standard errors by which a test should clear its bar if the list gains what is expected
SPREAD = 4.2  # IMPs on a board where the call changes, allowing for boards that resemble each other
HOPED = 0.6  # of the gain that the fit sees is expected in the test


@dataclass(frozen=True)
class Fitted:
    lines: tuple[Entry, ...]
    example: Entry  # the line that takes the gap's worst hand, with that as its test hand
    deal: str  # around that hand
    plan: Plan


def _valued(
    lineup: Lineup, critic: Critic, gap: Gap, starts: np.ndarray, rng: np.random.Generator
) -> tuple[Boards, Opinion, np.ndarray]:
    """Boards, with the first start itself first; the critic's opinion of them; and the corrected values."""
    count = int(min(USUAL_BOARDS * gap.size, MOST_BOARDS))
    worst = Reach(lineup.database, gap.calls, lineup.rival(int(starts["rival"][0]))), as_boards(starts[:1])
    groups, auction = [worst, *walks(lineup, gap.calls, starts, count, rng, TRIES)], padded(gap.calls)
    opinions, contracts = [], []
    for reach, part in groups:
        opinions.append(valuing.consult(critic, reach.seating, part, np.tile(auction, (len(part), 1))))
        contracts.append(final_contracts(reach.seating, part, auction, valuing.contenders(opinions[-1])))
    boards = Boards.unsolved(*(np.concatenate([getattr(b, n) for _, b in groups]) for n in ("hands", "dealer", "vul")))
    opinion, form = Opinion.concat(opinions), SCORING_FORMS.index(lineup.stored.scoring)
    tables = likely_tables(boards.hands[valuing.contenders(opinion).any(1)], rng)
    tried = Tried.of(opinion, np.concatenate(contracts), len(gap.calls) % 4, boards.vul, tables, form)
    return boards, opinion, valuing.corrected(opinion, tried)


def _shown(position: Position) -> Shown:
    table = position.tables[0]
    me, suits, actions = int(table["turn"]), table["suits"].tolist(), table["actions"]
    theirs = suits[lho_of(me)] | suits[rho_of(me)]
    return Shown(suits[partner_of(me)], theirs, bool(actions[lho_of(me)] + actions[rho_of(me)]))


def _worthwhile(opinion: Opinion, values: np.ndarray) -> list[int]:
    """The calls that are best, or nearly, with the most hands."""
    near = (values > values.max(1, keepdims=True) - 0.3) & (values > POOR)
    counts = near.sum(0) + len(values) * (np.arange(CALL_SLOTS) == PASS) * (opinion.decisions["allowed"] & 1).any()
    return [
        call for call in np.argsort(-counts, kind="stable")[:MOST_CALLS].tolist() if counts[call] > len(values) / 1000
    ]


def _natural_length(call: int, decisions: np.ndarray) -> tuple[int, int] | None:
    """The feature for a suit bid's length, and the fewest cards with which most hands could make it naturally."""
    if call <= REDOUBLE or strain_of(call) == NOTRUMP or (decisions["artificial"] >> call & 1).any():
        return None
    feature = int(LENGTHS[strain_of(call)])
    lengths, natural = decisions["bins"][:, feature], decisions["natural"] >> call & 1
    shares = np.bincount(lengths, natural) / np.maximum(np.bincount(lengths), 1)
    least = int(np.argmax(shares >= min(0.3, shares.max())))
    return (feature, least) if least else None


class _Choices:
    """The calls that one list may make, as the search wants them."""

    def __init__(self, opinion: Opinion, values: np.ndarray, shown: Shown) -> None:
        decisions, self.calls = opinion.decisions, _worthwhile(opinion, values)
        self.bins = decisions["bins"]
        self.vocabulary = vocabulary(self.calls, int(np.bitwise_or.reduce(decisions["artificial"])), shown)
        self.floors = [_natural_length(call, decisions) for call in self.calls]
        allowed = each_call(decisions["allowed"])[:, self.calls].T
        self.anyhow = np.where(allowed, np.rint(values[:, self.calls].T * IMP), UNAVAILABLE).astype(np.int16)
        self.values = self.anyhow.copy()
        for action, floor in enumerate(self.floors):
            if floor:
                self.values[action, self.bins[:, floor[0]] < floor[1]] = UNAVAILABLE
        self.always = np.flatnonzero(allowed.all(1))

    def last_call(self, among: np.ndarray) -> int:
        """The action for hands that no other line takes: pass where that is allowed, and else the best for these."""
        if self.calls[self.always[0]] == PASS:
            return int(self.always[0])
        return int(self.always[self.anyhow[self.always][:, among].sum(1, dtype=np.int64).argmax()])

    def search(self, last: int, rules: Sequence[Rule], rng: np.random.Generator) -> ListSearch:
        terms = Terms(LINE_COST * len(self.bins), narrow=0.6, priced=True)
        search = ListSearch(self.vocabulary, self.bins, np.vstack([self.values, self.anyhow[last]]), rules, terms)
        for _ in range(SWEEPS):
            search.grow(rng, TRIES_A_SWEEP)
            search.retune()
        return search

    def stated(self, rule: Rule) -> Rule:
        """A rule with the length that makes its call natural, unless every hand here has it."""
        rule, floor = rule.copy(), self.floors[rule.action]
        if floor and self.bins[:, floor[0]].min() < floor[1]:
            rule.low[floor[0]], rule.high[floor[0]] = max(rule.low[floor[0]], floor[1]), TOP_BIN
        return rule


def _best_list(choices: _Choices, rng: np.random.Generator) -> tuple[list[Rule], np.ndarray]:
    """The rules, of which the last takes any hand, and the place of the one that takes each sample."""
    best, last = None, choices.last_call(np.ones(len(choices.bins), bool))
    for _ in range(SEARCHES):
        search = choices.search(last, [], rng)
        if best is None or search.net_worth() > best[0].net_worth():
            best = search, last
        last = choices.last_call(search.pool.first == len(search.rules))
    assert best
    search, last = best
    return [*map(choices.stated, search.rules), choices.vocabulary.open(last)], search.pool.first


def _written(words: Vocabulary, rule: Rule, blank: Entry) -> Entry:
    """With the length of the suit bid first, and yes-or-no conditions as the books write them."""
    entry = words.written(rule, blank)
    call = words.actions[rule.action]
    own = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}.get(call[-1], "") + ".length"
    conditions = sorted(entry.conditions, key=lambda condition: condition.feature != own)
    return replace(entry, conditions=tuple(conditions))


def _plan(gap: Gap, starts: np.ndarray, gains: np.ndarray, changed: float, plain_gain: bool) -> Plan:
    tolerance = tolerated(gap.frequency) if plain_gain else 0.0
    clear = max(HOPED * float(gains.mean()), 0) + tolerance
    boards = gap.effort * changed * (POWER * SPREAD / max(clear, 1e-3)) ** 2
    most = min(4 * USUAL_BOARDS * gap.size, MOST_TEST)
    return Plan(starts, gap.frequency, int(np.clip(boards, LEAST_TEST, most)), tolerance)


def fit_list(lineup: Lineup, critic: Critic, gap: Gap, source: str, rng: np.random.Generator) -> Fitted | None:
    """None if the book takes every hand, or if a list would only say what is done already."""
    starts = gap.starts if len(gap.starts) else found_starts(lineup.database, gap.calls, rng)
    if len(starts) < 2:
        return None
    boards, opinion, values = _valued(lineup, critic, gap, starts[0::2], rng)
    choices = _Choices(opinion, values, _shown(Position(lineup.database, gap.calls)))
    if not len(choices.always):
        return None
    rules, taken = _best_list(choices, rng)

    where, own = format_calls(gap.calls), opinion.decisions["own"]
    blank = Entry(id="", tier=EXACT, order=0, scope="list", where=where, call="P", origin="generated", source=source)
    lines: list[Entry] = []
    for place, rule in enumerate(rules):
        if len(hands := np.flatnonzero(taken == place)):
            line = Case.after(gap.calls, boards, int(rng.choice(hands))).given_to(
                _written(choices.vocabulary, rule, blank)
            )
            lines.append(replace(line, id=make_id(where, line.call, line.conditions), order=LIST_ORDER + len(lines)))
    calls, every = np.array([choices.calls[rule.action] for rule in rules])[taken], np.arange(len(boards))
    only_passes = all(line.call == "P" for line in lines)
    gains, changed = values[every, calls] - values[every, own], float((calls != own).mean())
    if (gap.listed or only_passes) and gains.mean() < LINE_COST * len(lines):
        return None
    worst = Case.after(gap.calls, boards, 0)
    example = worst.given_to(_written(choices.vocabulary, rules[taken[0]], blank))
    plan = _plan(gap, starts[1::2], gains, changed, not (gap.listed or only_passes))
    return Fitted(tuple(lines), example, worst.deal, plan)


@dataclass(frozen=True)
class FitJob:
    lineup: Lineup
    critic: Path
    gaps: list[Gap]
    source: str
    seed: tuple[int, ...]


def fit_lists(job: FitJob) -> list[Fitted]:
    critic = Critic.load(job.critic)
    fits = (
        fit_list(job.lineup, critic, gap, job.source, np.random.default_rng([*job.seed, list_key(gap.calls)]))
        for gap in job.gaps
    )
    return list(filter(None, fits))
