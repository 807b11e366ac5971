"""The jobs of a run that need the double-dummy solver."""

import time
from dataclasses import dataclass
from pathlib import Path

from bidforge.bridge.boards import Deals, random_hands
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import parse_deal, parse_vulnerability, seen_from
from bidforge.solving.optimum import side_optimum
from bidforge.solving.solver import solve
from bidforge.validate.test_cases import Case

OPTIMUM_SECONDS = 3.0  # about what one side's ten-deal optimum takes


@dataclass(frozen=True)
class SolveJob:
    seed: tuple[int, ...]
    deals: int
    seconds: float  # after which it starts no more


def solve_deals(job: SolveJob) -> Deals:
    deadline, solved = time.monotonic() + job.seconds, []
    for hands in random_hands(job.deals, job.seed):
        solved.append(solve(hands))
        if time.monotonic() > deadline:
            break
    return Deals.concat(solved)


@dataclass(frozen=True)
class OptimumJob:
    case: Case
    cache: Path


def work_example(job: OptimumJob) -> str:
    """The ten-deal optimum for the side that holds a case's hand."""
    seat = len(parse_calls(job.case.auction)) % 4
    vul = seen_from(seat, parse_vulnerability(job.case.vul))
    return str(side_optimum(parse_deal(job.case.deal), seat % 2, vul, cache=job.cache))
