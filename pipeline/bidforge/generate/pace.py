"""How much work a run does at each step: as much as the clock allows, or a fixed amount."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from bidforge.generate.optima import OPTIMUM_SECONDS
from bidforge.generate.profile import Profile, Work
from bidforge.jobs.runner import Runner

FIRST_BOARDS, MOST_BOARDS = 20_000, 300_000  # a round for the situation lists, on one worker
LONGEST_ROUND = 35.0  # seconds, for the situation lists or of solving: a stopped run loses about this much
ROUNDS_SO_FAR = 14  # such a round takes the time worked so far divided by this, so rounds grow as gains get smaller
SHORTEST_SPELL, LONGEST_SPELL = 90.0, 900.0  # seconds of such rounds before their lists are validated
TESTING_SHARE = 0.12  # of a spell's time goes on that
LIST_ROUNDS = (40.0, 120.0)  # seconds: the shortest and the longest round for auction lists
LIST_SECONDS = 0.35  # about what a list of size 1 takes, until that is known
BOARDS_A_LIST, LEAST_SURVEY = 3000, 200_000  # bid to find gaps
FIRST_MERGE, LONGEST_UNMERGED = 240.0, 1800.0  # seconds
FIXED_SHARD, FIXED_SPELL = 20_000, 20  # boards; rounds
MOST_GATE_BOARDS = 480_000


def _timed[Job, Returned](function: Callable[[Job], Returned], job: Job) -> tuple[Returned, float]:
    started = time.process_time()
    return function(job), time.process_time() - started


@dataclass
class Metered:
    """A runner that adds up the CPU time of its jobs."""

    inner: Runner
    workers: int
    seconds: float = 0.0

    def map[Job, Returned](
        self, stage: str, function: Callable[[Job], Returned], jobs: Sequence[Job]
    ) -> list[Returned]:
        timed: list[tuple[Returned, float]] = self.inner.map(stage, partial(_timed, function), jobs) if jobs else []
        self.seconds += sum(seconds for _, seconds in timed)
        return [result for result, _ in timed]


@dataclass
class FixedPace:
    """The same jobs on any number of workers."""

    work: Work
    situation_share: float
    rounds: int = 0

    def more(self) -> bool:
        return self.rounds < self.work.rounds

    def situations_due(self, needed: bool) -> bool:
        """Whether to begin a spell on the situation lists. They are `needed` if they are young, or the book is new."""
        return self.situation_share == 1 or (needed and self.situation_share > 0)

    def spell_over(self) -> bool:
        return self.rounds % FIXED_SPELL == 0 or not self.more()

    def situation_round(self) -> tuple[int, int]:
        """Boards, and the number of shards to cut them into."""
        return self.work.boards, max(math.ceil(self.work.boards / FIXED_SHARD), 2)

    def list_round(self) -> tuple[int, float, int, int]:
        """The most auction lists to fit, and their sizes together; and to find their gaps, boards and shards."""
        return self.work.lists, math.inf, self.work.boards, max(math.ceil(self.work.boards / (10 * FIXED_SHARD)), 2)

    def round_done(self, sizes: Sequence[float] = ()) -> None:
        self.rounds += 1

    def solving(self, last: bool) -> tuple[int, int, float]:
        """Jobs, deals for each, and the seconds that each may take."""
        jobs = 0 if last else min(self.work.deals, 4)
        return jobs, math.ceil(self.work.deals / 4), math.inf

    def classic_optima(self) -> tuple[int, int]:
        """Jobs, and optima for each."""
        return max(self.work.optima, 1), 1

    def examples(self) -> int:
        return self.work.optima

    def merge_due(self) -> bool:
        return self.rounds % FIXED_SPELL == 0

    def test_boards(self) -> int:
        return min(self.work.boards * min(self.work.rounds, FIXED_SPELL) + 500, 2_000_000)

    def gate_boards(self) -> int:
        return min(self.work.boards * self.work.rounds // 2 + 500, MOST_GATE_BOARDS)

    def merge_done(self, seconds: float) -> None:
        pass


@dataclass
class ClockPace:
    profile: Profile
    started: float
    workers: int
    began: float = field(default_factory=lambda: time.monotonic())  # once everything was compiled and loaded
    merged: float = field(default_factory=lambda: time.monotonic())
    round_began: float = 0.0
    spell_began: float = 0.0  # 0 outside a spell
    spell_length: float = 0.0
    situation_seconds: float = 0.0
    board_seconds: float = 0.0  # that a situation round takes for each board; 0 until it is known
    list_seconds: float = 0.0  # and a round of auction lists for each list of size 1
    list_size: float = 1.0  # the mean in the last such round
    boards: int = 0  # in the situation round in hand
    rounds: int = 0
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
        """What is left after the last validation and merge."""
        testing = TESTING_SHARE * min(self.spell_length, self._worked + self._left) if self.spell_began else 0.0
        ending = 3 + self.gate_boards() / (25_000 * self.workers)
        return self._left - testing - max(ending, 1.5 * self.merge_seconds)

    def more(self) -> bool:
        return not self.rounds or self._spare > max(2.0 if self.spell_began else 8.0, self._worked / 100)

    def situations_due(self, needed: bool) -> bool:
        share = self.profile.situation_share
        length = min(max(self._worked / (2 if share == 1 else 8), SHORTEST_SPELL), LONGEST_SPELL)
        length = 2 * SHORTEST_SPELL if needed or (share == 1 and not self.rounds) else length
        owed = share * (self._worked + length) >= self.situation_seconds + length and self._spare > length
        if due := share == 1 or (share > 0 and (needed or owed)):
            self.spell_began, self.spell_length = time.monotonic(), length
        return due

    def spell_over(self) -> bool:
        spent = time.monotonic() - self.spell_began
        if over := not self.more() or (spent > self.spell_length and self._spare > SHORTEST_SPELL / 2):
            self.situation_seconds += spent * (1 + TESTING_SHARE)
            self.spell_began, self.spell_length = 0.0, spent
        return over

    def _round_seconds(self, usual: float) -> float:
        self.round_began = time.monotonic()
        return usual if self._spare > 1.5 * usual else self._spare

    def situation_round(self) -> tuple[int, int]:
        soonest = 2.0 if self.profile.from_scratch else 8.0
        seconds = self._round_seconds(min(max(self._worked / ROUNDS_SO_FAR, soonest), LONGEST_ROUND))
        wanted = seconds / self.board_seconds if self.board_seconds else FIRST_BOARDS
        self.boards = int(min(max(wanted, FIRST_BOARDS), MOST_BOARDS * self.workers))
        return self.boards, self.workers * (1 + self.boards // (100_000 * self.workers))

    def list_round(self) -> tuple[int, float, int, int]:
        seconds = self._round_seconds(min(max(self._worked / 4, LIST_ROUNDS[0]), LIST_ROUNDS[1]))
        work = max(0.9 * seconds / (self.list_seconds or 2 * LIST_SECONDS / self.workers), 2)
        lists = math.ceil(min(work, 1.5 * work / self.list_size))
        boards = max(BOARDS_A_LIST * int(work), int(LEAST_SURVEY * self.workers * min(seconds / 20, 1)), 20_000)
        return lists, work, boards, self.workers * (1 + boards // (400_000 * self.workers))

    def round_done(self, sizes: Sequence[float] = ()) -> None:
        seconds = time.monotonic() - self.round_began
        if sizes:
            self.list_seconds, self.list_size = seconds / sum(sizes), sum(sizes) / len(sizes)
        self.board_seconds = seconds / self.boards if self.boards else self.board_seconds
        self.rounds, self.boards = self.rounds + 1, 0

    def solving(self, last: bool) -> tuple[int, int, float]:
        """Between rounds, the share owed. At the end, whatever time is left."""
        owed = min(self.profile.solve_share * self._worked - self.solved_seconds, self._spare - 8)
        seconds = min((self._left - 1.5) * bool(self.profile.solve_share) if last else owed, LONGEST_ROUND)
        if seconds < (1 if last else 3):
            return 0, 0, 0
        self.solved_seconds += seconds
        return self.workers, int(30 * seconds), seconds - 0.3

    def classic_optima(self) -> tuple[int, int]:
        return self.workers, max(int(min(self._spare, 20) / OPTIMUM_SECONDS), 1)

    def examples(self) -> int:
        """The costliest gaps come first, so the share is drawn a round ahead."""
        ahead = min(LIST_ROUNDS[1], self._left)
        each = max(
            int((self.profile.optimum_share * (self._worked + ahead) - self.example_seconds) / OPTIMUM_SECONDS), 0
        )
        self.example_seconds += each * OPTIMUM_SECONDS
        self.round_began += each * OPTIMUM_SECONDS
        return each * self.workers

    def merge_due(self) -> bool:
        """Each merge waits about as long as all before it together, because gains get harder to show."""
        since = time.monotonic() - self.merged
        due = min(max(0.8 * (self.merged - self.began), FIRST_MERGE), LONGEST_UNMERGED)
        return since > due and self._spare > 0.6 * since

    def test_boards(self) -> int:
        seconds = TESTING_SHARE * min(self.spell_length or SHORTEST_SPELL, self._worked + 30)
        return int(max(25_000 * self.workers * seconds, 4000))

    def gate_boards(self) -> int:
        return int(min(max(1000 * self.workers * (self._worked + max(self._left, 0)), 4000), MOST_GATE_BOARDS))

    def merge_done(self, seconds: float) -> None:
        self.merged, self.merge_seconds = time.monotonic(), seconds


Pace = FixedPace | ClockPace
