"""Testing an auction list on its own new boards: where it calls differently, play both calls out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import list_key
from bidforge.bidding.index import NONE, Index
from bidforge.bidding.matcher import choose
from bidforge.bridge.boards import Boards, random_boards
from bidforge.bridge.calls import CALL_SLOTS, parse_calls
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.compiled import as_int, kernel
from bidforge.jobs.sharing import spread
from bidforge.simulation.opponents import Lineup
from bidforge.simulation.reaching import Reach, final_contracts, padded, sit_through
from bidforge.simulation.sightings import found_starts, sight, walks
from bidforge.simulation.trying import UNITS, Seating, own_call, view_of
from bidforge.store.scratch import Stored, load
from bidforge.validate.evidence import Trial, estimated_gains
from bidforge.validate.significance import Evidence

# A list that replaces situation entries may lose this many IMPs a call: the most, and the least for a common auction.
MOST_TOLERATED, LEAST_TOLERATED = 0.12, 0.035
COMMON = 1e-4  # of boards: the tolerance falls with the cube root of the frequency from here
LAYOUTS = 6  # of the other three hands, for each hand whose call changes
HAND_TRIES, LAYOUT_TRIES = 12, 14  # swaps tried between those hands, and between those layouts
LEAST_BOARDS, MOST_BOARDS = 2500, 12_000  # for a list that comes with no plan


@dataclass(frozen=True)
class Plan:
    """How one list is to be tested. It is fixed before any test board is dealt."""

    starts: np.ndarray  # START, none of which the fit has used
    frequency: float
    boards: int
    tolerance: float = 0.0  # IMPs a call


def tolerated(frequency: float) -> float:
    return float(np.clip(MOST_TOLERATED * (COMMON / frequency) ** (1 / 3), LEAST_TOLERATED, MOST_TOLERATED))


@kernel
def _both_calls(seating: Seating, changed: Index, boards: tuple, auction: np.ndarray, calls: np.ndarray) -> None:
    """`changed` differs only in its auction lists, so it reads the table as the seated database does."""
    hands, dealers, vuls = boards
    for board in range(len(hands)):
        sit_through(seating, hands[board], dealers[board], vuls[board], auction)
        view, calls[1, board] = view_of(seating), own_call(seating)
        calls[0, board] = choose(changed, seating.tables[view], seating.minds[view], as_int(0), as_int(NONE))


def _gains(
    reach: Reach, changed: Database, boards: Boards, auction: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each board, the mean gain of the changed call on layouts that leave the caller's hand as it is."""
    calls, gains = np.empty((2, len(boards)), np.int64), np.zeros(len(boards))
    _both_calls(reach.seating, changed.index, (boards.hands, boards.dealer, boards.vul), auction, calls)
    differ = np.flatnonzero(calls[0] != calls[1])
    layouts = reach.walk(boards[differ], LAYOUTS, rng, held=reach.caller, settling=0, tries=LAYOUT_TRIES)
    at, made = np.arange(len(layouts)), calls[:, differ].repeat(LAYOUTS, 1)
    wanted = np.zeros((len(layouts), CALL_SLOTS), bool)
    wanted[at, made] = True
    contracts, form = final_contracts(reach.seating, layouts, auction, wanted), SCORING_FORMS.index(changed.scoring)
    swings = estimated_gains(contracts[at, made], layouts, at, np.full(len(at), reach.caller), form, rng)
    gains[differ] = swings.reshape(-1, LAYOUTS).mean(1)
    return gains


def measure_list(lineup: Lineup, changed: Database, where: str, plan: Plan, rng: np.random.Generator) -> Evidence:
    """What the call of `changed` gains at one auction, when the lineup finishes both."""
    calls, form = parse_calls(where), SCORING_FORMS.index(changed.scoring)
    gains, deals = [np.empty(0)], [np.empty(0, np.int64)]
    for reach, boards in walks(lineup, calls, plan.starts, plan.boards, rng, HAND_TRIES) if len(plan.starts) else ():
        gains.append(_gains(reach, changed, boards, padded(calls), rng))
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
    """For lists that come without one, such as those that a person accepts."""
    rng = np.random.default_rng([trial.seed, 2])
    seen, plans = sight(lineup, random_boards(trial.boards // 2 + 100, rng), rng, 1, 1000), {}
    for where in auctions:
        calls = parse_calls(where)
        starts, count = seen.starts_of(list_key(calls)), seen.auctions["count"][seen.auctions["key"] == list_key(calls)]
        starts = starts if len(starts) >= 8 else found_starts(lineup.database, calls, rng)
        frequency = float(max(count.sum(), 0.5) / seen.boards)
        plans[where] = Plan(starts, frequency, max(MOST_BOARDS // len(auctions), LEAST_BOARDS), tolerated(frequency))
    return plans


def list_evidence(lineup: Lineup, changed: Database, plans: Mapping[str, Plan], trial: Trial) -> dict[str, Evidence]:
    stored = trial.stored(changed)
    shares = spread(list(plans), [plan.boards for plan in plans.values()], trial.runner.workers)
    jobs = [ListJob(lineup, stored, {where: plans[where] for where in share}, trial.seed) for share in shares]
    return {where: one for part in trial.runner.map("validation", measure_lists, jobs) for where, one in part.items()}
