"""Testing an auction list on its own new boards: where it calls differently, play both calls out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import list_key
from bidforge.bidding.index import NONE, Index
from bidforge.bidding.matcher import choose
from bidforge.bridge.auction import CONTRACT
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.compiled import as_int, kernel
from bidforge.jobs.sharing import spread
from bidforge.simulation.opponents import Lineup
from bidforge.simulation.reaching import padded, sit_through
from bidforge.simulation.sightings import found_starts, sight, walks
from bidforge.simulation.trying import UNITS, Seating, own_call, roll_out, view_of
from bidforge.store.scratch import Stored, load
from bidforge.validate.evidence import Trial, estimated_gains
from bidforge.validate.significance import Evidence

# A list that replaces situation entries may lose this many IMPs a call: the most, and the least for a common auction.
MOST_TOLERATED, LEAST_TOLERATED = 0.06, 0.015
COMMON = 1e-4  # of boards: the tolerance falls with the root of the frequency from here
TRIES = 20  # between the boards of a test
USUAL_BOARDS = 8000


@dataclass(frozen=True)
class Plan:
    """How one list is to be tested. It is fixed before any test board is dealt."""

    starts: np.ndarray  # START, none of which the fit has used
    frequency: float
    boards: int = USUAL_BOARDS
    tolerance: float = 0.0  # IMPs a call


def tolerated(frequency: float) -> float:
    return float(np.clip(MOST_TOLERATED * (COMMON / frequency) ** 0.5, LEAST_TOLERATED, MOST_TOLERATED))


@kernel
def _compare(seating: Seating, changed: Index, boards: tuple, auction: np.ndarray, contracts: np.ndarray) -> None:
    """`changed` differs only in its auction lists, so it reads the table as the seated database does."""
    hands, dealers, vuls = boards
    for board in range(len(hands)):
        sit_through(seating, hands[board], dealers[board], vuls[board], auction)
        view, before = view_of(seating), own_call(seating)
        after = choose(changed, seating.tables[view], seating.minds[view], as_int(0), as_int(NONE))
        if after != before:
            roll_out(seating, after, contracts[0, board])
            roll_out(seating, before, contracts[1, board])


def measure_list(lineup: Lineup, changed: Database, where: str, plan: Plan, rng: np.random.Generator) -> Evidence:
    """What the call of `changed` gains at one auction, when the lineup finishes both."""
    calls, form = parse_calls(where), SCORING_FORMS.index(changed.scoring)
    gains, deals = [np.empty(0)], [np.empty(0, np.int64)]
    for reach, boards in walks(lineup, calls, plan.starts, plan.boards, rng, TRIES) if len(plan.starts) else ():
        contracts, at = np.zeros((2, len(boards)), CONTRACT), np.arange(len(boards))
        _compare(reach.seating, changed.index, (boards.hands, boards.dealer, boards.vul), padded(calls), contracts)
        gains.append(estimated_gains(contracts, boards, at, np.full(len(at), reach.caller), form, rng))
        deals.append(boards.deal)
    evidence = Evidence.of(np.concatenate(gains), np.concatenate(deals), plan.frequency, 1 / UNITS[form])
    return replace(evidence, tolerance=plan.tolerance / UNITS[form])


@dataclass(frozen=True)
class ListJob:
    lineup: Lineup
    changed: Stored
    plans: dict[str, Plan]  # by auction
    seed: int


def measure_lists(job: ListJob) -> dict[str, Evidence]:
    return {
        where: measure_list(
            job.lineup, load(job.changed), where, plan, np.random.default_rng([job.seed, list_key(parse_calls(where))])
        )
        for where, plan in job.plans.items()
    }


def usual_plans(lineup: Lineup, auctions: Sequence[str], trial: Trial) -> dict[str, Plan]:
    """For lists that come without one, such as a person's: only a gain passes."""
    rng = np.random.default_rng([trial.seed, 2])
    seen, plans = sight(lineup, random_boards(trial.boards // 2 + 100, rng), rng, 1, 1000), {}
    for where in auctions:
        calls = parse_calls(where)
        starts, count = seen.starts_of(list_key(calls)), seen.auctions["count"][seen.auctions["key"] == list_key(calls)]
        starts = starts if len(starts) >= 8 else found_starts(lineup.database, calls, rng)
        plans[where] = Plan(starts, float(count.sum() / seen.boards))
    return plans


def list_evidence(lineup: Lineup, changed: Database, plans: Mapping[str, Plan], trial: Trial) -> dict[str, Evidence]:
    stored = trial.stored(changed)
    shares = spread(list(plans), [plan.boards for plan in plans.values()], trial.runner.workers)
    jobs = [ListJob(lineup, stored, {where: plans[where] for where in share}, trial.seed) for share in shares]
    return {where: one for part in trial.runner.map("validation", measure_lists, jobs) for where, one in part.items()}
