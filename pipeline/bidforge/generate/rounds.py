"""The three kinds of round. Each finds gaps, may compute optima, and synthesizes candidates."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import ClassVar

import polars as pl

from bidforge.bidding.entry import Entry, list_key
from bidforge.bidding.model import Model
from bidforge.bridge.calls import format_calls
from bidforge.generate import classic
from bidforge.generate.auctions.fitting import FitJob, fit_lists
from bidforge.generate.draft import Draft
from bidforge.generate.gaps import Gap, RankJob, SurveyJob, rank, survey
from bidforge.generate.optima import OptimumJob, work_example
from bidforge.generate.pace import Pace
from bidforge.generate.profile import Profile
from bidforge.generate.proposals import Proposer
from bidforge.generate.situations.jobs import MeasureJob
from bidforge.generate.situations.training import Trainer, Training
from bidforge.generate.summary import Summary
from bidforge.jobs.runner import Runner
from bidforge.jobs.sharing import spread
from bidforge.simulation.opponents import Lineup
from bidforge.simulation.sightings import as_boards
from bidforge.store.candidates import Candidate
from bidforge.store.scratch import Stored, load, write_entries
from bidforge.store.workspace import Workspace
from bidforge.validate.auction_lists import Plan
from bidforge.validate.refusals import Refusals
from bidforge.validate.test_cases import Case

WORST = 20  # gaps that a summary keeps


@dataclass
class Agenda:
    """What a run knows of auctions before it ranks them."""

    first: list[tuple[int, ...]]
    failures: Counter[int]  # by list_key: lists that came to nothing, in this run or earlier


@dataclass
class Round:
    workspace: Workspace
    profile: Profile
    runner: Runner
    pace: Pace
    draft: Draft
    summary: Summary
    seed: tuple[int, ...]
    other: Stored | None  # the database that joins the varied table
    # What it gives to validation:
    proposes: bool = True  # not so in the middle of a spell
    candidates: list[Candidate] = field(default_factory=list)
    plans: dict[str, Plan] = field(default_factory=dict)
    model: Model | None = None  # newly measured

    @property
    def proposer(self) -> Proposer:
        summary = self.summary
        return Proposer(summary.run, summary.seed, self.draft.base, self.profile.method, summary.rounds)

    @property
    def source(self) -> str:
        return f"seed {self.summary.seed}"

    def find_gaps(self) -> None:
        pass

    def optima(self) -> None:
        pass

    def synthesize(self) -> None:
        raise NotImplementedError

    def validated(self) -> None:
        pass

    def report(self, passed: int) -> str:
        return f"{passed:,} of {len(self.candidates):,} auction lists passed their tests"


@dataclass(kw_only=True)
class ListRound(Round):
    """Fits an auction list for each of the costliest gaps."""

    agenda: Agenda
    gaps: list[Gap] = field(default_factory=list)
    worked: dict[str, str] = field(default_factory=dict)  # ten-deal optima, by deal

    @property
    def lineup(self) -> Lineup:
        return Lineup(self.draft.stored, self.other)

    def _settled(self) -> set[int]:
        """The auctions whose lists people have rejected, pinned or written in."""
        entries = self.draft.stored.read_entries().filter(scope="list")
        held = entries.filter(entries["pinned"] | (entries["origin"] != "generated"))["key"]
        return {*held, *Refusals(self.workspace).auctions}

    def find_gaps(self) -> None:
        wanted, work, boards, shards = self.pace.list_round()
        jobs = [
            SurveyJob(self.lineup, boards // shards, (*self.seed, shard), self.draft.folder / f"survey-{shard}")
            for shard in range(shards)
        ]
        surveys, settled = self.runner.map("gaps", survey, jobs), self._settled()
        self.agenda.first = [calls for calls in self.agenda.first if list_key(calls) not in settled]
        first, failures = self.agenda.first[:wanted], dict(self.agenda.failures)
        job = RankJob(self.lineup, self.draft.critic, surveys, wanted, work, first, failures, settled, self.seed)
        (self.gaps,) = self.runner.map("ranking", rank, [job])
        taken = {gap.calls for gap in self.gaps}
        self.agenda.first = [calls for calls in self.agenda.first if calls not in taken]
        self.summary.boards += boards
        ranked = [*self.summary.worst_auctions, *((format_calls(g.calls), g.frequency, g.loss) for g in self.gaps)]
        self.summary.worst_auctions = sorted({gap[0]: gap for gap in ranked}.values(), key=lambda g: -g[1] * g[2])[
            :WORST
        ]

    def optima(self) -> None:
        costliest = sorted((gap for gap in self.gaps if gap.loss > 0), key=lambda gap: -gap.frequency * gap.loss)
        cases = [Case.after(gap.calls, as_boards(gap.starts[:1]), 0) for gap in costliest[: self.pace.examples()]]
        optima = self.runner.map("optima", work_example, [OptimumJob(case, self.workspace.optima) for case in cases])
        self.worked = {case.deal: optimum for case, optimum in zip(cases, optima, strict=True)}

    def synthesize(self) -> None:
        shares = spread(self.gaps, [gap.size for gap in self.gaps], self.runner.workers)
        jobs = [FitJob(self.lineup, self.draft.critic, share, self.source, self.seed) for share in shares]
        fits = [fitted for part in self.runner.map("synthesis", fit_lists, jobs) for fitted in part]
        for fitted in sorted(fits, key=lambda fitted: fitted.example.where):
            details = {"test_deal": fitted.deal, "optimum": self.worked.get(fitted.deal, "")}
            self.candidates.append(self.proposer.whole_list(fitted.lines, fitted.example, **details))
            self.plans[fitted.example.where] = fitted.plan

    def validated(self) -> None:
        """Every auction that was worked on waits longer for its next turn, whatever came of this one."""
        self.agenda.failures.update(list_key(gap.calls) for gap in self.gaps)
        self.pace.round_done([gap.size for gap in self.gaps])


@dataclass
class _SpellRound(Round):
    """Improves a working copy. After a spell of such rounds, what has changed in it becomes candidates."""

    changes: ClassVar[str] = "entries"

    @property
    def training(self) -> Training:
        self.draft.training = self.draft.training or Training.of(self.draft.stored)
        return self.draft.training

    def _spell_ends(self) -> bool:
        self.pace.round_done()
        self.proposes = self.pace.spell_over()
        return self.proposes

    def report(self, passed: int) -> str:
        if self.proposes:
            return f"{passed:,} of {len(self.candidates):,} changed {self.changes} passed their tests"
        count = len(self.training.stored.read_entries().filter(pl.col("scope") != "list", origin="generated"))
        return f"training {count:,} entries"


@dataclass
class SituationRound(_SpellRound):
    """Rolls out gaps in every situation, teaches the critic, and improves the situation lists and the model."""

    changes: ClassVar[str] = "situation lists"
    measuring: MeasureJob | None = None

    def _trainer(self) -> Trainer:
        refused: list[Entry] = [entry for entries in Refusals(self.workspace).entries.values() for entry in entries]
        most, automatic = self.profile.max_situation_entries, self.profile.merge == "auto"
        return Trainer(self.runner, self.draft.folder, self.source, self.seed, most, refused, automatic)

    def find_gaps(self) -> None:
        (boards, shards), draft = self.pace.situation_round(), self.draft
        draft.critic, self.measuring = self._trainer().play(self.training, draft.critic, self.other, boards, shards)
        self.summary.boards += boards
        self.summary.worst_gaps = self.training.ranked_gaps()[:WORST]

    def synthesize(self) -> None:
        assert self.measuring
        self._trainer().improve(self.training, self.draft.critic, self.measuring)
        if self._spell_ends():
            trained = load(self.training.stored)
            self.candidates = self.proposer.situation_changes(trained.entries, self.draft.database.entries)
            self.model = trained.model


@dataclass
class ClassicRound(_SpellRound):
    """BidBase's own method, in which finding the gaps and their optima is one job."""

    proposed: list[tuple[Entry, dict[str, str]]] = field(default_factory=list)

    def optima(self) -> None:
        count, optima = self.pace.classic_optima()
        jobs = [
            classic.ClassicJob(self.training.stored, self.workspace.path, (*self.seed, n), optima) for n in range(count)
        ]
        self.proposed = [pair for part in self.runner.map("optima", classic.propose, jobs) for pair in part]

    def synthesize(self) -> None:
        training = self.training
        entries = classic.widen(training.stored.read_entries(), [entry for entry, _ in self.proposed])
        training.stored = replace(training.stored, entries=write_entries(entries, self.draft.folder))
        training.details |= {entry.id: details for entry, details in self.proposed}
        if self._spell_ends():
            self.candidates = self.proposer.entry_changes(entries, self.draft.database.entries, training.details)
