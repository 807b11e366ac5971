"""One run: solve new deals, improve a draft round by round, and validate and merge it as it goes."""

import secrets
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import SITUATION, Entry, make_id, to_frame
from bidforge.bidding.position import Position
from bidforge.bidding.situations import SITUATIONS
from bidforge.bridge.boards import Deals, boards_from
from bidforge.errors import BidforgeError
from bidforge.exchange.reading import read_boards
from bidforge.generate import classic
from bidforge.generate.checkpoint import Checkpoint
from bidforge.generate.critic import Critic
from bidforge.generate.draft import MATURE_ROUNDS, Draft, Rounds
from bidforge.generate.lists import ListSearch, Terms
from bidforge.generate.measuring import observe
from bidforge.generate.pace import ClockPace, FixedPace, Metered, Pace
from bidforge.generate.preparing import keep_critic, needs_measuring, prepare_workspace, revalidate, starting_critic
from bidforge.generate.profile import Profile
from bidforge.generate.proposals import Proposer
from bidforge.generate.rollouts import sample_gaps
from bidforge.generate.solving import SolveJob, solve_deals
from bidforge.generate.summary import Summary
from bidforge.jobs.runner import Runner
from bidforge.match.duplicate import duplicate
from bidforge.match.gap_figures import gap_figures
from bidforge.solving.bank import shipped_bank
from bidforge.store.scratch import Stored, write_entries
from bidforge.store.workspace import Workspace
from bidforge.validate.evidence import Trial, disagreements
from bidforge.validate.refusals import Refusals
from bidforge.validate.test_cases import wander

Progress = Callable[[str], None]
BOARDS_AN_ENTRY = 300  # about how many pooled boards it takes to find each generated entry
MEASURING_ROUNDS = 2  # after the book changes


@dataclass
class _Run:
    workspace: Workspace
    profile: Profile
    runner: Metered
    progress: Progress
    started: float
    summary: Summary
    pace: Pace
    scratch: Path
    seed: int  # the user's, stirred so that the same one deals new boards on a later night

    def say(self, line: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
        self.progress(f"[{minutes}:{seconds:02}] {line}")

    def trial(self, share: float = 1.0, fitting: bool = False) -> Trial:
        bank, boards = self.workspace.bank, int(share * self.pace.validation_boards()) + 4
        deals = bank.sample(boards // 2, self.seed) if fitting else bank.validation(boards // 2)
        seed = self.seed + self.summary.rounds
        return Trial(self.runner, self.scratch, deals, min(boards // len(deals), 96), seed)

    def figures(self, database: Database) -> dict[str, float]:
        return gap_figures(database, boards_from(shipped_bank().sample(10_000, 0), 1, 0))

    def rounds(self) -> Rounds:
        own = None
        if self.profile.boards_file:
            file = read_boards(Path(self.profile.boards_file))
            for problem in file.problems:
                self.progress(problem)
            if not len(file.boards):
                raise BidforgeError(f"{self.profile.boards_file} has no boards to find gaps in")
            np.save(own := self.scratch / "own-deals.npy", file.boards.hands)
        return Rounds(
            self.runner,
            self.workspace.path,
            self.scratch,
            f"seed {self.summary.seed}",
            self.seed,
            self.profile.max_situation_entries,
            len(self.workspace.bank),
            own,
            [entry for entries in Refusals(self.workspace).entries.values() for entry in entries],
        )

    def new_draft(self) -> Draft:
        master = self.workspace.database()
        generated = int((master.entries["origin"] == "generated").sum())
        start = MATURE_ROUNDS if generated else 0
        stored, critic = Stored.write(master, self.scratch), starting_critic(self.workspace).write(self.scratch)
        return Draft(stored, critic, master.info["version"], generated * BOARDS_AN_ENTRY, start)

    def measure_changed_book(self, rounds: Rounds) -> None:
        draft = self.new_draft()
        boards, shards = self.pace.round_size()
        for _ in range(MEASURING_ROUNDS):
            rounds.improve(draft, boards, shards, fit=False)
        proposer = Proposer(self.summary.run, self.summary.seed, draft.base, self.profile.method)
        dropped = revalidate(self.workspace, draft.database, self.trial(0.5), proposer, self.profile)
        self.say(f"Measured what the book's calls show; {dropped:,} generated entries failed revalidation")

    def resumed_draft(self) -> Draft | None:
        """The newest draft that a stopped run left for the current book. Their other files are removed."""
        draft = None
        with self.workspace.lock():
            for name in reversed(self.workspace.abandoned_runs()):
                left = self.workspace.scratch(name)
                if draft is None and (found := Draft.adopt(left, self.scratch)):
                    since = [old for old in self.workspace.history() if old.version >= found.base]
                    if since and not since[0].removed and all(old.note.gain is not None for old in since[1:]):
                        draft = found
                        draft.save()
                        self.say(f"Resuming from run {name}")
                shutil.rmtree(left, ignore_errors=True)
        return draft

    def solve(self, last: bool) -> bool:
        count, deals, seconds = self.pace.solving(last)
        bank = self.workspace.bank
        jobs = [SolveJob((self.seed, len(bank), shard), deals, seconds) for shard in range(count)]
        if jobs:
            self.summary.solved += bank.add(Deals.concat(self.runner.map("solving", solve_deals, jobs)))
        return bool(jobs)

    def classic_round(self, draft: Draft) -> None:
        count, optima = self.pace.classic_optima()
        seeds = [(self.seed, draft.round, shard) for shard in range(count)]
        jobs = [classic.ClassicJob(draft.stored, self.workspace.path, seed, optima) for seed in seeds]
        proposed = [pair for part in self.runner.map("optima", classic.propose, jobs) for pair in part]
        entries = classic.widen(draft.stored.read_entries(), [entry for entry, _ in proposed])
        draft.stored = replace(draft.stored, entries=write_entries(entries, self.scratch))
        draft.details |= {entry.id: dict(details) for entry, details in proposed}
        draft.round += 1

    def round(self, rounds: Rounds, draft: Draft) -> None:
        began = time.monotonic()
        if self.profile.method == "classic":
            self.classic_round(draft)
        else:
            boards, shards = self.pace.round_size()
            rounds.improve(draft, boards, shards)
            self.summary.boards += boards
        draft.save()
        self.pace.round_done(time.monotonic() - began)
        self.summary.rounds += 1
        entries = (draft.stored.read_entries()["origin"] == "generated").sum()
        self.say(f"Round {self.summary.rounds}: the draft has {entries:,} generated entries")

    def checkpoint(self, draft: Draft, last: bool) -> None:
        began, summary = time.monotonic(), self.summary
        self.say("Validating")
        merged = Checkpoint(self.workspace, self.profile, summary, self.trial()).settle(draft, last, self.pace.examples)
        draft.save()
        if self.profile.method == "rollouts":
            keep_critic(self.workspace, Critic.load(draft.critic))
        self.pace.merge_done(time.monotonic() - began)
        summary.worst_gaps = draft.ranked_gaps()[:20]
        if merged:
            summary.version, gain = merged
            summary.gain, summary.margin = gain.mean, gain.margin
            clock = {"seconds": time.monotonic() - self.started, "task_seconds": self.runner.seconds}
            summary.merges.append({"version": summary.version, **clock, "gain": gain.mean, "margin": gain.margin})
            self.say(f"Merged version {summary.version}: {gain:+.3f} a board")
        self.record()

    def record(self) -> None:
        self.summary.seconds, self.summary.task_seconds = time.monotonic() - self.started, self.runner.seconds
        self.summary.gaps_after = self.figures(self.workspace.database())
        self.workspace.save_run(self.summary.run, asdict(self.summary))

    def go(self) -> None:
        summary, rounds = self.summary, self.rounds()
        summary.gaps_before = self.figures(self.workspace.database())
        if needs_measuring(self.workspace):
            self.measure_changed_book(rounds)
            summary.parent = self.workspace.current()
        draft = self.resumed_draft() or self.new_draft()
        rounds = replace(rounds, measuring=self.profile.merge == "auto")
        while self.pace.more():
            self.round(rounds, draft)
            self.solve(last=False)
            if self.profile.merge == "auto" and self.pace.merge_due():
                self.checkpoint(draft, last=False)
        self.checkpoint(draft, last=True)
        if len(summary.merges) > 1:
            gain = self.trial(0.3).match(
                self.workspace.database(summary.version), self.workspace.database(summary.parent)
            )
            summary.gain, summary.margin = gain.mean, gain.margin
        if self.profile.method == "rollouts":
            Checkpoint(self.workspace, self.profile, summary, self.trial(0.3)).correct_book(
                self.trial(0.2, fitting=True)
            )
        while self.solve(last=True):
            pass
        self.record()


def generate(workspace: Workspace, profile: Profile, runner: Runner, progress: Progress, started: float) -> Summary:
    """Do one run. `started` is the reading of `time.monotonic` from which the profile's minutes count."""
    seed = secrets.randbelow(10**9) if profile.seed is None else profile.seed
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    prepare_workspace(workspace, profile)
    with workspace.running(name):
        manifest, scratch = workspace.manifest(), workspace.scratch(name)
        summary = Summary(name, seed, profile.method, manifest.scoring, manifest.version)
        pace = FixedPace(profile.work) if profile.work else ClockPace(profile, started, runner.workers)
        stirred = int(make_id(seed, manifest.version, len(workspace.bank)), 16)
        _Run(
            workspace, profile, Metered(runner, runner.workers), progress, started, summary, pace, scratch, stirred
        ).go()
        shutil.rmtree(scratch)
    return summary


def warm_up() -> None:
    """Compile the kernels of a run, or load them from the cache, by doing a little of each job."""
    database, boards = Database(to_frame([])), boards_from(shipped_bank().validation(20), 1, 0)
    samples = sample_gaps(database, boards, np.ones(len(SITUATIONS)), 0.5, 0).samples
    passing = Entry(id="", tier=SITUATION, order=0, scope="situation", where="", call="P")
    critic = Critic.untaught(samples)
    critic.study(samples, 1, np.random.default_rng(0))
    search = ListSearch(samples["bins"], critic.values(samples), [passing], Terms("rho-bid"))
    search.retune()
    search.grow(np.random.default_rng(0), 5)
    observe(database, boards)
    disagreements(database, database, boards)
    duplicate(database, replace(database), boards)
    gap_figures(database, boards)
    wander(database, [], 1, np.random.default_rng(0))
    Position(database, []).attempts(int(boards.hands[0, 0]), 0)
