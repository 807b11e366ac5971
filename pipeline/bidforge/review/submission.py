"""Changes that a person makes: accepting candidates, and taking them out again."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_frame
from bidforge.jobs.runner import InProcess
from bidforge.store.candidates import ACCEPTED, PERSON, REJECTED, REVIEW, WAITING, Candidate, Verdict
from bidforge.store.workspace import Conflict, Workspace
from bidforge.validate.evidence import Trial
from bidforge.validate.merging import commit, prepare_merge
from bidforge.validate.refusals import is_held
from bidforge.validate.validation import Validation, validate

REVIEW_BOARDS = 120_000  # a person waits for these
REVIEW_RATE = 0.05


@dataclass(frozen=True)
class Submission:
    candidates: list[Candidate]  # each with the test hand that validation found for it
    verdicts: list[Verdict]  # beside them
    faulty: set[str]  # the candidates that no override can let in
    version: int | None = None  # None if nothing was merged
    gain: float = 0.0
    margin: float = 0.0


def entries_by_id(database: Database, ids: Iterable[str]) -> dict[str, Entry]:
    return {entry.id: entry for entry in from_frame(database.entries.filter(pl.col("id").is_in(list(ids))))}


@contextmanager
def _review_trial(workspace: Workspace) -> Iterator[Trial]:
    deals = workspace.bank.validation()
    with tempfile.TemporaryDirectory() as folder:
        yield Trial(InProcess(), Path(folder), deals, min(REVIEW_BOARDS // len(deals), 96), seed=0)


def _in_place(candidate: Candidate, old: Entry | None) -> Candidate:
    """The book's entries are numbered afresh when it changes. One that a person has moved has a fractional order."""
    entry = candidate.entry
    if old and entry.scope == "pattern" and entry.order % 1 == 0 == old.order % 1:
        return replace(candidate, entry=replace(entry, order=old.order))
    return candidate


def _validate(workspace: Workspace, candidates: Sequence[Candidate], trial: Trial) -> Validation:
    parent = workspace.database()
    old = entries_by_id(parent, (candidate.entry.id for candidate in candidates))
    held = {name for name, entry in old.items() if is_held(entry)}
    overtaken = {c.id: c for c in candidates if c.method != PERSON and c.entry.id in held}
    others = [_in_place(c, old.get(c.entry.id)) for c in candidates if c.id not in overtaken]
    validation = validate(parent, parent.model, others, trial, REVIEW_RATE)
    for candidate in overtaken.values():
        validation.candidates.append(candidate)
        validation.rule(candidate, REJECTED, "a person has since pinned or edited its entry")
        validation.faulty.add(candidate.id)
    return validation


def _outcome(validation: Validation, asked: Sequence[Candidate]) -> Submission:
    validated = {candidate.id: candidate for candidate in validation.candidates}
    return Submission([validated[c.id] for c in asked], [validation.verdicts[c.id] for c in asked], validation.faulty)


def assess(workspace: Workspace, candidates: Sequence[Candidate]) -> Submission:
    """Validate against the current version, and store nothing. WAITING means that the gain is not significant."""
    with _review_trial(workspace) as trial:
        return _outcome(_validate(workspace, candidates, trial), candidates)


def _submit_once(
    workspace: Workspace, candidates: Sequence[Candidate], trial: Trial, override: bool, pin: bool
) -> Submission:
    validation = _validate(workspace, candidates, trial)
    for candidate in validation.having(WAITING, REJECTED):
        if override and candidate.id not in validation.faulty:
            reason = f"accepted although {validation.verdicts[candidate.id].reason}"
            validation.rule(candidate, ACCEPTED, reason, override=True)
    if not validation.having(ACCEPTED):
        return _outcome(validation, candidates)
    unshadowed = validation.having(ACCEPTED)
    merge = prepare_merge(validation, trial)
    validation.faulty |= {c.id for c in unshadowed if validation.verdicts[c.id].verdict == REJECTED}
    for candidate in validation.having(ACCEPTED) if not merge.passes else []:
        reason = f"the whole does not beat its parent: {merge.gain:+.4f} a board"
        if not override:
            validation.rule(candidate, WAITING, reason)
        elif not validation.verdicts[candidate.id].override:
            validation.rule(candidate, ACCEPTED, f"accepted although {reason}", override=True)
    version = None
    if accepted := validation.having(ACCEPTED):
        # Unless it is pinned, the next run would take out what went in against the evidence.
        pinned = [c.entry.id for c in accepted if pin or validation.verdicts[c.id].override]
        put = merge.put.with_columns(pl.col("pinned") | (pl.col("id").is_in(pinned) & (pl.col("origin") != PERSON)))
        version = commit(workspace, validation, replace(merge, put=put), trial, REVIEW)
    return replace(_outcome(validation, candidates), version=version, gain=merge.gain.mean, margin=merge.gain.margin)


def submit(
    workspace: Workspace, candidates: Sequence[Candidate], *, override: bool = False, pin: bool = False, note: str = ""
) -> Submission:
    """Accept candidates by the same validation and merge as a run. `override` passes over failed statistical tests."""
    workspace.ensure()
    outcome = None
    with _review_trial(workspace) as trial:
        while outcome is None:
            with suppress(Conflict):  # a run merged meanwhile
                outcome = _submit_once(workspace, candidates, trial, override, pin)
    stored = workspace.candidates().filter(pl.col("id").is_in([c.id for c in candidates])).select("id", "by")
    judges = dict(stored.collect().iter_rows())
    workspace.add_candidates(candidate for candidate in outcome.candidates if candidate.id not in judges)
    # A refusal is validation's doing, so it neither stops an entry being proposed again nor lifts a person's rejection.
    time = datetime.now(UTC)
    verdicts = [
        replace(v, by=PERSON if v.verdict == ACCEPTED else "run", note=note, time=time) for v in outcome.verdicts
    ]
    workspace.add_verdicts(v for v in verdicts if v.by == PERSON or judges.get(v.candidate) != PERSON)
    return replace(outcome, verdicts=verdicts)


def impose(workspace: Workspace, plan: Callable[[Database], list[Candidate]]) -> int | None:
    """Merge, untested, the changes that `plan` gives for the current version: for taking a decision back."""
    while True:
        parent = workspace.database()
        if not (changes := plan(parent)):
            return None
        old = entries_by_id(parent, (change.entry.id for change in changes))
        validation = Validation(parent, parent.model, [_in_place(c, old.get(c.entry.id)) for c in changes])
        for change in validation.candidates:
            entry = change.entry
            validation.rule(change, ACCEPTED, "", boards=entry.boards, gain=entry.gain, margin=entry.margin)
        with _review_trial(workspace) as trial, suppress(Conflict):
            return commit(workspace, validation, prepare_merge(validation, trial), trial, REVIEW)
