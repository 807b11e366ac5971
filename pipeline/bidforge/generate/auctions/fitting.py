"""Fitting one auction list: deal boards that reach the auction, value the calls, and search for the lines."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import EXACT, LIST_ORDER, Entry, list_key, make_id
from bidforge.bidding.position import Position
from bidforge.bidding.state import A_DOUBLE
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import format_calls, parse_call, parse_calls
from bidforge.bridge.cards import lho_of, partner_of, rho_of
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.generate.auctions import valuing
from bidforge.generate.auctions.choosing import Choices
from bidforge.generate.auctions.valuing import Opinion, Tried
from bidforge.generate.auctions.vocabulary import Shown
from bidforge.generate.critic import Critic
from bidforge.generate.gaps import Gap
from bidforge.simulation.opponents import Lineup
from bidforge.simulation.reaching import Reach, final_contracts, padded
from bidforge.simulation.sightings import as_boards, found_starts, walks
from bidforge.validate.auction_lists import Plan, tolerated
from bidforge.validate.test_cases import Case

LINE_COST = 0.003  # IMPs a call that a line must gain, or less in a common auction. A condition costs half that again.
USUAL_BOARDS, MOST_BOARDS = 2400, 24_000  # for a fit
TRIES = 16  # between those boards
LEAST_TEST, MOST_TEST = 400, 20_000  # hands
POWER = 3.2  # standard errors by which a test should clear its bar if the list gains what is expected
SPREAD = 2.6  # IMPs, of the mean over the layouts of a hand whose call changes
HOPED = 0.3  # of the gain that the fit sees is expected in the test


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
    tried = Tried.of(opinion, np.concatenate(contracts), boards, len(gap.calls) % 4, form, rng)
    return boards, opinion, valuing.corrected(opinion, tried)


def _shown(position: Position) -> Shown:
    table = position.tables[0]
    me, suits, actions = int(table["turn"]), table["suits"].tolist(), table["actions"]
    theirs = suits[lho_of(me)] | suits[rho_of(me)]
    contested = bool(actions[lho_of(me)] + actions[rho_of(me)])
    return Shown(suits[partner_of(me)], theirs, contested, table["kind"][partner_of(me)] == A_DOUBLE)


def _meaning(database: Database, line: Entry) -> str:
    """The book's words for a line's call, if that is not a natural one."""
    calls = [*parse_calls(line.test_auction), parse_call(line.call)]
    defined = Position(database, calls).definition(len(calls) - 1)
    return defined.explanation if defined and defined.artificial else ""


def _plan(gap: Gap, starts: np.ndarray, gains: np.ndarray, changed: float, plain_gain: bool) -> Plan:
    tolerance = tolerated(gap.frequency) if plain_gain else 0.0
    clear = max(HOPED * float(gains.mean()), 0) + tolerance
    boards = gap.effort * changed * (POWER * SPREAD / max(clear, 1e-3)) ** 2
    most = min(1.5 * USUAL_BOARDS * gap.size, MOST_TEST)
    return Plan(starts, gap.frequency, int(np.clip(boards, LEAST_TEST, most)), tolerance)


def fit_list(lineup: Lineup, critic: Critic, gap: Gap, source: str, rng: np.random.Generator) -> Fitted | None:
    """None if the book takes every hand, or if a list would only say what is done already."""
    starts = gap.starts if len(gap.starts) else found_starts(lineup.database, gap.calls, rng)
    if len(starts) < 2:
        return None
    boards, opinion, values = _valued(lineup, critic, gap, starts[0::2], rng)
    line_cost = LINE_COST / gap.commonness
    choices = Choices(opinion, values, _shown(Position(lineup.database, gap.calls)), line_cost)
    if not len(choices.always):
        return None
    rules, taken = choices.best_list(rng)

    where, own = format_calls(gap.calls), opinion.decisions["own"]
    blank = Entry(id="", tier=EXACT, order=0, scope="list", where=where, call="P", origin="generated", source=source)
    lines: list[Entry] = []
    for place, rule in enumerate(rules):
        if len(hands := np.flatnonzero(taken == place)):
            line = Case.after(gap.calls, boards, int(rng.choice(hands))).given_to(choices.written(rule, blank))
            line = replace(line, explanation=_meaning(lineup.database, line))
            lines.append(replace(line, id=make_id(where, line.call, line.conditions), order=LIST_ORDER + len(lines)))
    calls, every = np.array([choices.calls[rule.action] for rule in rules])[taken], np.arange(len(boards))
    only_passes = all(line.call == "P" for line in lines)
    gains, changed = values[every, calls] - values[every, own], float((calls != own).mean())
    if (gap.listed or only_passes) and gains.mean() < line_cost * len(lines):
        return None
    worst = Case.after(gap.calls, boards, 0)
    example = worst.given_to(choices.written(rules[taken[0]], blank))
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
