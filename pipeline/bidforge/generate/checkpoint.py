"""A run's checkpoint: what has passed its test goes through the gate together, and every verdict is stored."""

from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import to_frame
from bidforge.generate.corrections import find_corrections
from bidforge.generate.draft import Draft
from bidforge.generate.profile import Profile
from bidforge.generate.proposals import Proposer, superseded
from bidforge.generate.summary import Summary
from bidforge.statistics import Estimate
from bidforge.store.candidates import ACCEPTED, CHANGE, GAINS, REJECTED, WAITING
from bidforge.store.resting import resting_lists
from bidforge.store.workspace import Conflict, Workspace
from bidforge.validate.evidence import Trial
from bidforge.validate.merging import commit, prepare_merge
from bidforge.validate.refusals import allowed
from bidforge.validate.validation import Validation, validate


def _authored(database: Database) -> pl.DataFrame:
    return database.entries.filter(pl.col("origin") != "generated", scope="pattern")


@dataclass(frozen=True)
class Checkpoint:
    workspace: Workspace
    profile: Profile
    summary: Summary
    trial: Trial

    def _gathered(self, draft: Draft) -> Validation:
        """The draft's candidates as changes to the current version, which a person or another run may have moved on."""
        parent, base = self.workspace.database(), self.workspace.database(draft.base)
        same_book = _authored(parent).sort("id").equals(_authored(base).sort("id"))
        new_model = same_book and draft.stored.model != self.trial.stored(base).model
        validation = Validation(parent, draft.database.model if new_model else parent.model, *draft.judged())
        passed = validation.having(ACCEPTED)
        latest = {candidate.entry.id: candidate for candidate in passed}
        permitted = {c.id for c in allowed(list(latest.values()), self.workspace, parent, draft.database)}
        lines = to_frame(line for c in passed if c.is_auction_list and not same_book for line in c.lines)
        outdated = set(resting_lists(lines, _authored(base), _authored(parent)))
        for candidate in passed:
            if latest[candidate.entry.id] is not candidate:
                validation.rule(candidate, REJECTED, f"candidate {latest[candidate.entry.id].id} takes its place")
            elif candidate.id not in permitted:
                validation.rule(candidate, REJECTED, "it would undo what a person has decided")
            elif candidate.is_auction_list and candidate.entry.where in outdated:
                validation.rule(candidate, REJECTED, "the book on which it rests has changed")
        return validation

    def _merge(self, validation: Validation, draft: Draft) -> tuple[int, Estimate] | None:
        if not validation.having(ACCEPTED) and validation.model is validation.parent.model:
            return None
        if self.profile.merge == "review":
            held = "the profile holds everything for review"
        else:
            merge = prepare_merge(validation, self.trial)
            if merge.passes:
                run = self.summary.run
                return commit(self.workspace, validation, merge, run, measured=draft.measured), merge.gain
            held = f"all that passed, taken together, lost {merge.gain:+.4f} a board on exactly solved deals"
            self.summary.refused.append({"gain": merge.gain.mean, "margin": merge.gain.margin})
        for candidate in validation.having(ACCEPTED):
            verdict = validation.verdicts[candidate.id]
            waits = self.profile.merge == "review" or verdict.shown == GAINS
            validation.rule(candidate, WAITING if waits else REJECTED, f"{verdict.reason}, but {held}")
        return None

    def _store(self, validation: Validation) -> None:
        verdicts = [validation.verdicts[candidate.id] for candidate in validation.candidates]
        self.workspace.add_candidates(validation.candidates)
        self.workspace.add_verdicts(verdicts)
        self.workspace.add_verdicts(superseded(self.workspace, validation.having(ACCEPTED, WAITING)))
        self.summary.count(validation)

    def settle(self, draft: Draft) -> tuple[int, Estimate] | None:
        """Merge, and move the draft onto the master. Returns the new version and its gain, if there is one."""
        while True:
            with suppress(Conflict):  # another run or a reviewer merged meanwhile: pass the gate against theirs
                validation = self._gathered(draft)
                merged = self._merge(validation, draft)
                break
        self._store(validation)
        master = self.workspace.database()
        if master.info["version"] != draft.base + bool(merged):
            draft.training = None
        draft.stored, draft.base = self.trial.stored(master), master.info["version"]
        draft.candidates, draft.verdicts, draft.measured = [], [], draft.measured and not merged
        return merged

    def correct_book(self) -> None:
        """Propose corrections to authored entries. Those that gain wait for a person."""
        parent = self.workspace.database()
        proposer = Proposer(self.summary.run, self.summary.seed, parent.info["version"], "correction")
        found = find_corrections(
            parent, replace(self.trial, seed=self.trial.seed + 1, fresh=self.trial.boards // 3 + 1)
        )
        waiting = self.workspace.candidates().filter(method="correction", verdict=WAITING).select("entry_id").collect()
        candidates = [proposer.candidate(CHANGE, entry) for entry in found if entry.id not in waiting["entry_id"]]
        candidates = allowed(candidates, self.workspace, parent, parent)
        validation = validate(parent, parent.model, candidates, self.trial, self.profile.false_discovery_rate)
        reject_undecided(validation)
        for candidate in validation.having(ACCEPTED):
            reason = f"{validation.verdicts[candidate.id].reason}, but only a person may change an authored entry"
            validation.rule(candidate, WAITING, reason)
        self._store(validation)


def reject_undecided(validation: Validation) -> None:
    """A person could not tell those that were unlucky from those that were lucky, so none of them is queued."""
    for candidate in validation.having(WAITING):
        validation.rule(candidate, REJECTED, validation.verdicts[candidate.id].reason)
