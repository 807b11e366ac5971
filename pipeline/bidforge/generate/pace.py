"""How much work a run does at each step: as much as the clock allows, or a fixed amount."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from bidforge.generate.profile import Profile, Work
from bidforge.generate.solving import OPTIMUM_SECONDS
from bidforge.jobs.runner import Job, Returned, Runner

FIRST_BOARDS, MOST_BOARDS = 20_000, 300_000  # a round, on one worker
LONGEST_ROUND = 35.0  # seconds: a stopped run loses about this much
ROUNDS_SO_FAR = 14  # a round takes the time worked so far divided by this, so rounds grow as gains get smaller
FIRST_MERGE, LONGEST_UNMERGED = 150.0, 1800.0  # seconds
FIXED_SHARD = 20_000  # boards


def _timed(function: Callable[[Job], Returned], job: Job) -> tuple[Returned, float]:
    started = time.process_time()
    return function(job), time.process_time() - started


@dataclass
class Metered:
    """A runner that adds up the CPU time of its jobs."""

    inner: Runner
    workers: int
    seconds: float = 0.0

    def map(self, stage: str, function: Callable[[Job], Returned], jobs: Sequence[Job]) -> list[Returned]:
        timed: list[tuple[Returned, float]] = self.inner.map(stage, partial(_timed, function), jobs) if jobs else []
        self.seconds += sum(seconds for _, seconds in timed)
        return [result for result, _ in timed]


@dataclass
class FixedPace:
    """The same jobs on any number of workers."""

    work: Work
    rounds: int = 0

    def more(self) -> bool:
        return self.rounds < self.work.rounds

    def round_size(self) -> tuple[int, int]:
        """Boards, and the number of shards to cut them into."""
        return self.work.boards, max(math.ceil(self.work.boards / FIXED_SHARD), 2)

    def round_done(self, seconds: float) -> None:
        self.rounds += 1

    def solving(self, last: bool) -> tuple[int, int, float]:
        """Jobs, deals for each, and the seconds that each may take."""
        jobs = 0 if last else min(self.work.deals, 4)
        return jobs, math.ceil(self.work.deals / 4), math.inf

    def classic_optima(self) -> tuple[int, int]:
        """Jobs, and optima for each."""
        return max(self.work.optima, 1), 1

    def examples(self) -> int:
        return self.work.optima * self.work.rounds

    def merge_due(self) -> bool:
        return self.rounds % 20 == 0 and self.more()

    def validation_boards(self) -> int:
        return min(self.work.boards * self.work.rounds // 2 + 500, 400_000)

    def merge_done(self, seconds: float) -> None:
        pass


@dataclass
class ClockPace:
    profile: Profile
    started: float
    workers: int
    began: float = field(default_factory=time.monotonic)  # once everything was compiled and loaded
    merged: float = field(default_factory=time.monotonic)
    rate: float = 0.0  # boards a second, over a whole round
    boards: int = 0
    solved_seconds: float = 0.0
    example_seconds: float = 0.0
    merge_seconds: float = 0.0

    @property
    def _worked(self) -> float:
        return time.monotonic() - self.began

    @property
    def _left(self) -> float:
        return self.started + 60 * self.profile.minutes - time.monotonic()

    @property
    def _spare(self) -> float:
        """What is left after the last validation, which takes about as long as a round of half its boards."""
        validation = 2.5 + 0.5 * self.validation_boards() / (self.rate or 8000 * self.workers)
        examples = self.profile.optimum_share * (self._worked + self._left) - self.example_seconds
        return self._left - max(validation, 1.2 * self.merge_seconds) - examples

    def _round_seconds(self) -> float:
        usual = min(max(self._worked / ROUNDS_SO_FAR, 2.0), LONGEST_ROUND)
        return usual if self._spare > 1.5 * usual else self._spare

    def more(self) -> bool:
        return not self.boards or self._spare > max(2.0, self._worked / 60)

    def round_size(self) -> tuple[int, int]:
        wanted = self.rate * self._round_seconds() if self.rate else FIRST_BOARDS
        self.boards = int(min(max(wanted, FIRST_BOARDS), MOST_BOARDS * self.workers))
        return self.boards, self.workers * (1 + self.boards // (100_000 * self.workers))

    def round_done(self, seconds: float) -> None:
        self.boards = self.boards or 1
        self.rate = self.boards / seconds if self.profile.method == "rollouts" else 0.0

    def solving(self, last: bool) -> tuple[int, int, float]:
        """Between rounds, the share owed. At the end, whatever time is left."""
        owed = min(self.profile.solve_share * self._worked - self.solved_seconds, self._spare)
        seconds = min((self._left - 1.5) * bool(self.profile.solve_share) if last else owed, LONGEST_ROUND)
        if seconds < (1 if last else 3):
            return 0, 0, 0
        self.solved_seconds += seconds
        return self.workers, int(30 * seconds), seconds - 0.3

    def classic_optima(self) -> tuple[int, int]:
        return self.workers, max(int(min(self._spare, 20) / OPTIMUM_SECONDS), 1)

    def examples(self) -> int:
        owed = min(self.profile.optimum_share * self._worked - self.example_seconds, self._left, LONGEST_ROUND)
        each = max(round(owed / OPTIMUM_SECONDS), 0)
        self.example_seconds += each * OPTIMUM_SECONDS
        return each * self.workers

    def merge_due(self) -> bool:
        """Each merge waits about as long as all before it together, because gains get harder to show."""
        since = time.monotonic() - self.merged
        due = min(max(0.8 * (self.merged - self.began), FIRST_MERGE), LONGEST_UNMERGED)
        return since > due and self._spare > 0.6 * since

    def validation_boards(self) -> int:
        seconds = self._worked + max(self._left, 0)
        return int(min(max(500 * self.workers * min(seconds, 3 * self._worked + 200), 4000), 480_000))

    def merge_done(self, seconds: float) -> None:
        self.merged, self.merge_seconds = time.monotonic(), seconds


Pace = FixedPace | ClockPace
