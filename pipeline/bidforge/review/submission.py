"""Changes that a person makes: accepting candidates, and taking them out again."""

import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_frame
from bidforge.bidding.index import changeable
from bidforge.jobs.runner import InProcess
from bidforge.store.candidates import ACCEPTED, PERSON, REJECTED, REVIEW, WAITING, Candidate, Verdict, concerning
from bidforge.store.removed import NoRecord, entries_at
from bidforge.store.workspace import Conflict, Workspace
from bidforge.validate.evidence import Trial
from bidforge.validate.merging import Merge, commit, prepare_merge
from bidforge.validate.refusals import is_held
from bidforge.validate.validation import Validation, validate

REVIEW_BOARDS = 120_000  # a person waits for these
REVIEW_RATE = 0.05
_ALTHOUGH = "accepted although "
_SEEN = ("id", "call", "conditions", "explanation", "pinned", "artificial", "forcing")


@dataclass(frozen=True)
class Submission:
    candidates: list[Candidate]  # each with the test hand that validation found for it
    verdicts: list[Verdict]  # beside them
    faulty: set[str]  # the candidates that no override can let in
    version: int | None = None  # None if nothing was merged
    merge: Merge | None = None  # of those that were accepted; in an assessment, of all that are not faulty


def written(parent: int, change: str, entry: Entry, lines: Sequence[Entry] = ()) -> Candidate:
    """A person's own change to a version."""
    name = secrets.token_hex(6)
    return Candidate(
        id=name, run=REVIEW, seed=0, parent=parent, method=PERSON, change=change, entry=entry, lines=tuple(lines)
    )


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


def _has_changed(workspace: Workspace, candidate: Candidate, current: Database) -> bool:
    """Whether what a person's edit would replace is no longer what they saw."""
    if candidate.parent == current.info["version"]:
        return False
    try:
        seen = entries_at(workspace, candidate.parent, concerning(candidate))
    except NoRecord:
        return False
    return (
        not seen.select(_SEEN).sort("id").equals(current.entries.filter(concerning(candidate)).select(_SEEN).sort("id"))
    )


def _objection(workspace: Workspace, candidate: Candidate, parent: Database, old: Entry | None) -> str:
    if candidate.method == PERSON:
        stale = _has_changed(workspace, candidate, parent)
        return f"what it edits has changed since version {candidate.parent}: open that again" * stale
    held = old and is_held(old)
    if candidate.is_auction_list:
        held = not changeable(parent.entries.filter(concerning(candidate))).all()
    return "a person has since pinned or edited its entry" if held else ""


def _validate(workspace: Workspace, candidates: Sequence[Candidate], trial: Trial) -> Validation:
    parent = workspace.database()
    old = entries_by_id(parent, (candidate.entry.id for candidate in candidates))
    objections = {c.id: _objection(workspace, c, parent, old.get(c.entry.id)) for c in candidates}
    others = [_in_place(c, old.get(c.entry.id)) for c in candidates if not objections[c.id]]
    validation = validate(parent, parent.model, others, trial, REVIEW_RATE)
    for candidate in (candidate for candidate in candidates if objections[candidate.id]):
        validation.candidates.append(candidate)
        validation.rule(candidate, REJECTED, objections[candidate.id])
        validation.faulty.add(candidate.id)
    return validation


def _outcome(validation: Validation, asked: Sequence[Candidate], merge: Merge | None = None) -> Submission:
    validated = {candidate.id: candidate for candidate in validation.candidates}
    verdicts = [validation.verdicts[candidate.id] for candidate in asked]
    return Submission([validated[candidate.id] for candidate in asked], verdicts, validation.faulty, merge=merge)


def _through_gate(validation: Validation, trial: Trial, override: bool) -> Merge | None:
    """Merge what has passed, or with `override` all that is not faulty, and rule on it as a whole."""
    for candidate in validation.having(WAITING, REJECTED):
        if override and candidate.id not in validation.faulty:
            reason = _ALTHOUGH + validation.verdicts[candidate.id].reason
            validation.rule(candidate, ACCEPTED, reason, override=True)
    if not (unshadowed := validation.having(ACCEPTED)):
        return None
    merge = prepare_merge(validation, trial, keep_shadowed=True)
    validation.faulty |= {c.id for c in unshadowed if validation.verdicts[c.id].verdict == REJECTED}
    for candidate in [] if merge.passes else validation.having(ACCEPTED):
        reason = f"the whole database loses by it: {merge.gain:+.4f} a board"
        if not override:
            validation.rule(candidate, WAITING, reason)
        elif not validation.verdicts[candidate.id].override:
            validation.rule(candidate, ACCEPTED, _ALTHOUGH + reason, override=True)
    return merge


def assess(workspace: Workspace, candidate: Candidate) -> Submission:
    """What accepting would find now, to the last digit. Nothing is stored."""
    with _review_trial(workspace) as trial:
        validation = _validate(workspace, [candidate], trial)
        tested = validation.verdicts[candidate.id]
        merge = _through_gate(validation, trial, override=tested.verdict != ACCEPTED)
    if tested.verdict != ACCEPTED and not validation.faulty:
        validation.verdicts[candidate.id] = tested
    return _outcome(validation, [candidate], merge)


def _submit_once(
    workspace: Workspace, candidates: Sequence[Candidate], trial: Trial, override: bool, pin: bool
) -> Submission:
    validation = _validate(workspace, candidates, trial)
    merge, version = _through_gate(validation, trial, override), None
    if merge and (accepted := validation.having(ACCEPTED)):
        # Unless it is pinned, the next run would take out what went in against the evidence.
        pinned = [entry.id for c in accepted if pin or validation.verdicts[c.id].override for entry in c.entries]
        put = merge.put.with_columns(pl.col("pinned") | (pl.col("id").is_in(pinned) & (pl.col("origin") != PERSON)))
        version = commit(workspace, validation, replace(merge, put=put), REVIEW)
    return replace(_outcome(validation, candidates, merge), version=version)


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
            return commit(workspace, validation, prepare_merge(validation, trial, keep_shadowed=True), REVIEW)
