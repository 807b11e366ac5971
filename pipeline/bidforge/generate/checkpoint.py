"""A run's checkpoint: the draft's changes become candidates, are validated, and are merged if they beat the master."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from bidforge.bidding.database import Database
from bidforge.generate.corrections import find_corrections
from bidforge.generate.draft import Draft
from bidforge.generate.profile import Profile
from bidforge.generate.proposals import Proposer, superseded
from bidforge.generate.solving import OptimumJob, work_example
from bidforge.generate.summary import Summary
from bidforge.statistics import Estimate
from bidforge.store.candidates import ACCEPTED, CHANGE, REJECTED, WAITING, Candidate, apply_candidates
from bidforge.store.scratch import Stored
from bidforge.store.workspace import Conflict, Workspace
from bidforge.validate.evidence import Trial
from bidforge.validate.merging import commit, prepare_merge
from bidforge.validate.refusals import allowed
from bidforge.validate.validation import Validation, validate

ONE_SIDED = 0.84  # of a two-sided 95% margin is a one-sided one
WORTH_A_LOOK = 1.0  # of its margin: of thousands of candidates, hundreds would gain half as much by luck


@dataclass(frozen=True)
class Checkpoint:
    workspace: Workspace
    profile: Profile
    summary: Summary
    trial: Trial

    def _proposer(self, parent: Database, method: str) -> Proposer:
        return Proposer(self.summary.run, self.summary.seed, parent.info["version"], method)

    def _validate(self, draft: Draft) -> Validation:
        parent, base, proposed = self.workspace.database(), self.workspace.database(draft.base), draft.database
        candidates = self._proposer(parent, self.profile.method).differences(
            proposed.entries, base.entries, draft.details
        )
        candidates = allowed(candidates, self.workspace, parent, proposed)
        keeps_model = self.profile.merge == "review" or self.profile.method == "classic"
        model = parent.model if keeps_model else proposed.model
        return validate(parent, model, candidates, self.trial, self.profile.false_discovery_rate)

    def _merge(self, validation: Validation) -> tuple[int, Estimate] | None:
        if not validation.having(ACCEPTED):
            return None
        if self.profile.merge == "review":
            held = "the profile holds everything for review"
        else:
            merge = prepare_merge(validation, self.trial)
            if merge.gain.mean > ONE_SIDED * merge.gain.margin and validation.having(ACCEPTED):
                return commit(self.workspace, validation, merge, self.trial, self.summary.run), merge.gain
            held = f"the accepted candidates together do not beat their parent: {merge.gain:+.3f} a board"
        for candidate in validation.having(ACCEPTED):
            validation.rule(candidate, WAITING, f"{validation.verdicts[candidate.id].reason}, but {held}")
        return None

    def _store(self, validation: Validation, candidates: list[Candidate], examples: int) -> None:
        """Store candidates with their verdicts, then work examples for those at the worst gaps."""
        verdicts = validation.verdicts
        standing = [candidate for candidate in candidates if verdicts[candidate.id].verdict != REJECTED]
        self.workspace.add_candidates(candidates)
        self.workspace.add_verdicts(verdicts[candidate.id] for candidate in candidates)
        self.workspace.add_verdicts(superseded(self.workspace, standing))
        for candidate in candidates:
            self.summary.verdicts[verdicts[candidate.id].verdict] += 1
        wanting = [candidate for candidate in standing if candidate.test_deal and not candidate.optimum]
        wanting.sort(key=lambda c: (verdicts[c.id].verdict != WAITING, -verdicts[c.id].frequency * verdicts[c.id].gain))
        jobs = [OptimumJob(candidate, self.workspace.optima) for candidate in wanting[:examples]]
        optima = self.trial.runner.map("optima", work_example, jobs)
        self.workspace.add_candidates(replace(job.candidate, optimum=o) for job, o in zip(jobs, optima, strict=True))

    def settle(self, draft: Draft, last: bool, examples: Callable[[], int]) -> tuple[int, Estimate] | None:
        """Validate and merge, and move the draft onto the master. Returns the new version and its gain, if any.

        Until the last checkpoint, a change that is neither accepted nor rejected stays in the draft.
        """
        while True:
            with suppress(Conflict):  # another run or a reviewer merged meanwhile: validate against theirs
                validation = self._validate(draft)
                merged = self._merge(validation)
                break
        self.summary.tried += len(validation.candidates)
        undecided = [] if last else validation.having(WAITING)
        if last:
            _thin_queue(validation)
        decided = validation.having(ACCEPTED, REJECTED, *([WAITING] if last else []))
        self._store(validation, decided, examples() if decided else 0)
        master = self.workspace.database()
        ahead = apply_candidates(replace(master, model=validation.model), undecided)
        draft.stored, draft.base = Stored.write(ahead, self.trial.folder), master.info["version"]
        return merged

    def correct_book(self, fitting: Trial) -> None:
        """Propose corrections to authored entries. They always wait for a person."""
        parent = self.workspace.database()
        proposer = self._proposer(parent, "correction")
        candidates = [proposer.candidate(CHANGE, entry) for entry in find_corrections(parent, fitting)]
        waiting = self.workspace.candidates().filter(method="correction", verdict=WAITING).select("entry_id").collect()
        candidates = [
            c for c in allowed(candidates, self.workspace, parent, parent) if c.entry.id not in waiting["entry_id"]
        ]
        validation = validate(parent, parent.model, candidates, self.trial, self.profile.false_discovery_rate)
        _thin_queue(validation)
        for candidate in validation.having(ACCEPTED):
            reason = f"{validation.verdicts[candidate.id].reason}, but only a person may change an authored entry"
            validation.rule(candidate, WAITING, reason)
        self._store(validation, validation.candidates, 0)


def _thin_queue(validation: Validation) -> None:
    for candidate in validation.having(WAITING):
        verdict = validation.verdicts[candidate.id]
        if candidate.id not in validation.significant and verdict.gain <= WORTH_A_LOOK * verdict.margin:
            validation.rule(candidate, REJECTED, verdict.reason)
