"""One run: rounds that each deal, find gaps, compute optima, synthesize, write shards, validate and merge."""

import math
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from bidforge.bidding.database import Database
from bidforge.bidding.entry import list_key, make_id
from bidforge.bridge.boards import Deals
from bidforge.bridge.calls import parse_calls
from bidforge.generate.checkpoint import Checkpoint, reject_undecided
from bidforge.generate.critic import Critic
from bidforge.generate.draft import Draft
from bidforge.generate.mending import better_model, mend_pictures
from bidforge.generate.optima import SolveJob, solve_deals
from bidforge.generate.pace import ClockPace, FixedPace, Metered, Pace
from bidforge.generate.preparing import (
    failed_auctions,
    first_auctions,
    keep_critic,
    named_auctions,
    needs_measuring,
    prepare_workspace,
    starting_critic,
)
from bidforge.generate.profile import Profile
from bidforge.generate.rounds import Agenda, ClassicRound, ListRound, Round, SituationRound
from bidforge.generate.summary import Summary
from bidforge.jobs.runner import Runner
from bidforge.match.gap_figures import usual_figures
from bidforge.store.candidates import ACCEPTED, REVIEW, apply_candidates
from bidforge.store.scratch import Stored
from bidforge.store.snapshots import SHIPPED_DATABASES, shipped_database
from bidforge.store.workspace import Workspace
from bidforge.validate.evidence import Trial
from bidforge.validate.validation import validate

Progress = Callable[[str], None]
TAUGHT = 3e6  # samples that the critic must have seen before auction lists can be fitted to its opinion
NEW_SYSTEM = 1.0  # wrong pictures met a board, from which the situation lists are fitted again before anything else
MENDING_BOARDS, CORRECTING_BOARDS = 240_000, 90_000


@dataclass
class Run:
    """Its stages are called in the order in which they stand here, from `deal` to `merge` once for each round."""

    workspace: Workspace
    profile: Profile
    runner: Metered
    progress: Progress
    started: float
    summary: Summary
    pace: Pace
    scratch: Path
    seed: int  # the user's, stirred so that the same one deals new boards on a later night
    round: int = 0
    passed: int = 0  # auction lists
    new_system: bool = False
    draft: Draft = field(init=False)
    agenda: Agenda = field(init=False)
    work: Round = field(init=False)

    @property
    def status(self) -> str:
        return f"{self.passed:,} auction lists" if self.passed else ""

    def say(self, line: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
        self.progress(f"[{minutes}:{seconds:02}] {line}")

    def _trial(self, purpose: str, fresh: int = 0) -> Trial:
        boards = self.pace.gate_boards()
        deals, seed = self.workspace.bank.validation(boards // 2), int(make_id(self.seed, self.round, purpose), 16)
        return Trial(self.runner, self.scratch, deals, min(boards // len(deals), 96), seed, fresh)

    def _resumed_draft(self) -> Draft | None:
        """The newest draft that a stopped run left for the current book. Their other files are removed."""
        draft = None
        with self.workspace.lock():
            for name in reversed(self.workspace.abandoned_runs()):
                left = self.workspace.scratch(name)
                if draft is None and (found := Draft.adopt(left, self.scratch)):
                    since = [old for old in self.workspace.history() if old.version >= found.base]
                    # If the stopped run merged and got no further, its draft is in the database already.
                    if since and not since[0].removed and all(old.note.run == REVIEW for old in since[1:]):
                        draft = found
                        draft.save()
                        self.say(f"Resuming from run {name}")
                shutil.rmtree(left, ignore_errors=True)
        return draft

    def begin(self) -> None:
        workspace, master = self.workspace, self.workspace.database()
        failed = {list_key(parse_calls(where)): count for where, count in failed_auctions(workspace).items()}
        self.agenda = Agenda(first_auctions(workspace, self.profile, self.progress), Counter(failed))
        self.summary.gaps_before = usual_figures(master)
        self.draft = self._resumed_draft() or Draft(
            Stored.write(master, self.scratch), starting_critic(workspace).write(self.scratch), master.info["version"]
        )
        if needs_measuring(workspace) and self.profile.merge == "auto" and not self.draft.measured:
            self._mend()

    def _mend(self) -> None:
        database, self.draft.measured = self.draft.database, True
        if self.profile.method == "rollouts" and self._is_young():  # its rounds measure everything
            return
        boards = min(MENDING_BOARDS, 2 * self.pace.gate_boards())
        mended, wrong = mend_pictures(database, self._trial("mending", boards))
        model = better_model(database, mended.model, self._trial("mended", boards // 2))
        self.draft.stored, self.new_system = (
            Stored.write(replace(database, model=model), self.scratch),
            wrong > NEW_SYSTEM,
        )
        self.say("Checked what calls show against the changed book")

    def _is_young(self) -> bool:
        return Critic.load(self.draft.critic).seen < TAUGHT

    def _other(self) -> Stored:
        """In turn, the version that the run began with and each other shipped system."""
        own = self.workspace.manifest().system
        names = sorted(path.stem for path in SHIPPED_DATABASES.glob("*.parquet") if path.stem != own)
        name = [*names, None][self.round % (len(names) + 1)]
        other: Database = shipped_database(name) if name else self.workspace.database(self.summary.parent)
        return Stored.write(replace(other, scoring=self.summary.scoring), self.scratch)

    def more(self) -> bool:
        """Whether there is to be another round. If so, it is begun."""
        in_spell = self._in_spell
        if not (in_spell or self.pace.more()):
            return False
        self.round += 1
        young, classic = self._is_young(), self.profile.method == "classic"
        in_spell = in_spell or self.pace.situations_due(young or classic or self.new_system)
        shared = (
            self.workspace,
            self.profile,
            self.runner,
            self.pace,
            self.draft,
            self.summary,
            (self.seed, self.round),
        )
        if classic:
            self.work = ClassicRound(*shared, None)
        elif in_spell:
            self.work, self.new_system = SituationRound(*shared, None if young else self._other()), False
        else:
            self.work, self.draft.training = ListRound(*shared, self._other(), agenda=self.agenda), None
        return True

    @property
    def _in_spell(self) -> bool:
        return self.round > 0 and not self.work.proposes

    def _solve(self, last: bool) -> bool:
        count, deals, seconds = self.pace.solving(last)
        bank = self.workspace.bank
        jobs = [SolveJob((self.seed, len(bank), shard), deals, seconds) for shard in range(count)]
        if jobs:
            self.summary.solved += bank.add(Deals.concat(self.runner.map("solving", solve_deals, jobs)))
        return bool(jobs)

    def deal(self) -> None:
        """Deal and solve new deals, which renew the gate's."""
        self._solve(last=False)

    def find_gaps(self) -> None:
        self.work.find_gaps()

    def optima(self) -> None:
        self.work.optima()

    def synthesize(self) -> None:
        self.work.synthesize()

    def write_shards(self) -> None:
        if self.work.candidates:
            self.draft.add_candidates(self.work.candidates)

    def validate(self) -> None:
        """Test the round's candidates. Those that pass join the draft."""
        work, draft, accepted = self.work, self.draft, []
        if work.proposes:
            parent = replace(draft.database, info={"version": draft.base})
            trial, rate = self._trial("test", self.pace.test_boards()), self.profile.false_discovery_rate
            validation = validate(
                parent, work.model or parent.model, work.candidates, trial, rate, work.plans, work.other
            )
            reject_undecided(validation)
            if validation.candidates != work.candidates:  # it has found them test hands
                draft.add_candidates(validation.candidates)
            draft.add_verdicts(validation.verdicts.values())
            accepted = validation.having(ACCEPTED)
            ahead = apply_candidates(parent, accepted)
            model = better_model(ahead, work.model or ahead.model, self._trial("model", trial.boards // 4 + 1))
            draft.stored = Stored.write(replace(ahead, model=model), self.scratch)
            self.passed += sum(candidate.is_auction_list for candidate in accepted)
        work.validated()
        draft.save()
        self.summary.rounds = self.round
        self.say(f"Round {self.round}: {work.report(len(accepted))}")

    def merge(self) -> None:
        """Merge if that is due. The last merge is part of `finish`."""
        if self.profile.merge == "auto" and not self._in_spell and self.pace.more() and self.pace.merge_due():
            self._checkpoint()

    def _checkpoint(self) -> None:
        began, summary = time.monotonic(), self.summary
        merged = Checkpoint(self.workspace, self.profile, summary, self._trial("gate")).settle(self.draft)
        self.draft.save()
        if self.profile.method == "rollouts":
            keep_critic(self.workspace, Critic.load(self.draft.critic))
        summary.gaps_after = usual_figures(self.draft.database)
        summary.lists = self.draft.database.entries.filter(scope="list")["key"].n_unique()
        if merged:
            summary.version, gain = merged
            summary.gain, summary.margin = summary.gain + gain.mean, math.hypot(summary.margin, gain.margin)
            clock = {"seconds": time.monotonic() - self.started, "task_seconds": self.runner.seconds}
            figures = {
                "gain": gain.mean,
                "margin": gain.margin,
                "lists": summary.lists,
                "plain": summary.gaps_after["plain"],
            }
            summary.merges.append({"version": summary.version, **clock, **figures})
            self.say(f"Merged version {summary.version}: {summary.worded(gain.mean, gain.margin)}")
        self._record()
        self.pace.merge_done(time.monotonic() - began)

    def _record(self) -> None:
        self.summary.seconds, self.summary.task_seconds = time.monotonic() - self.started, self.runner.seconds
        self.workspace.save_run(self.summary.run, asdict(self.summary))

    def finish(self) -> None:
        summary, workspace = self.summary, self.workspace
        self._checkpoint()
        if len(summary.merges) > 1:
            gain = self._trial("whole").match(workspace.database(summary.version), workspace.database(summary.parent))
            summary.gain, summary.margin = gain.mean, gain.margin
        if self.profile.method == "rollouts":
            boards = min(CORRECTING_BOARDS, self.pace.gate_boards() // 4 + 1)
            Checkpoint(workspace, self.profile, summary, self._trial("corrections", boards)).correct_book()
        while self._solve(last=True):
            pass
        self._record()


@contextmanager
def open_run(
    workspace: Workspace, profile: Profile, runner: Runner, progress: Progress, started: float
) -> Iterator[Run]:
    """`started` is the reading of `time.monotonic` from which the profile's minutes count."""
    seed = secrets.randbelow(10**9) if profile.seed is None else profile.seed
    name, found = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}", workspace.current()
    named_auctions(profile)  # so that a mistake changes nothing
    prepare_workspace(workspace, profile)
    with workspace.running(name):
        manifest, scratch = workspace.manifest(), workspace.scratch(name)
        summary = Summary(name, seed, profile.method, manifest.scoring, manifest.version)
        for version in range(found + 1, manifest.version + 1):
            summary.note_prepared(workspace.manifest(version))
        share = 1.0 if profile.method == "classic" else profile.situation_share
        timed = profile.model_copy(update={"situation_share": share})
        pace = FixedPace(profile.work, share) if profile.work else ClockPace(timed, started, runner.workers)
        stirred = int(make_id(seed, manifest.version, len(workspace.bank), len(workspace.runs()) * bool(found)), 16)
        yield Run(
            workspace, profile, Metered(runner, runner.workers), progress, started, summary, pace, scratch, stirred
        )
        shutil.rmtree(scratch)


def generate(workspace: Workspace, profile: Profile, runner: Runner, progress: Progress, started: float) -> Summary:
    with open_run(workspace, profile, runner, progress, started) as run:
        run.begin()
        while run.more():
            run.deal()
            run.find_gaps()
            run.optima()
            run.synthesize()
            run.write_shards()
            run.validate()
            run.merge()
        run.finish()
    return run.summary
