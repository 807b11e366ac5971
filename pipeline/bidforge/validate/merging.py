"""The gate on a merge: the accepted candidates together must not lose to their parent on exactly solved deals."""

import math
from dataclasses import dataclass, replace

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_frame, to_frame
from bidforge.bidding.index import changeable
from bidforge.match.gap_figures import usual_figures
from bidforge.statistics import Z_95, Estimate
from bidforge.store.candidates import ACCEPTED, LIST, REJECTED, REVIEW, Candidate, replaced_by
from bidforge.store.manifests import Note
from bidforge.store.workspace import Conflict, Workspace
from bidforge.validate.evidence import Trial
from bidforge.validate.refusals import Refusals
from bidforge.validate.test_cases import Case, find_test_cases, unreached
from bidforge.validate.validation import EVIDENCE, Validation, changes_only_words


@dataclass(frozen=True)
class Merge:
    """What to commit."""

    put: pl.DataFrame
    drop: list[str]
    gain: Estimate  # a board, in duplicate against the parent
    hidden: list[Entry]  # those that stay, though nothing reaches them any more

    @property
    def passes(self) -> bool:
        """A loss within one standard error is no evidence against what has passed its own tests."""
        return self.gain.mean >= -self.gain.margin / Z_95


def renew_test_hands(database: Database, trial: Trial, among: pl.Expr, handless: bool) -> tuple[list[Entry], list[str]]:
    """The entries that their test hands no longer reach, with new ones or none; and those that runs may drop.

    With `handless`, entries that were left with none get another chance.
    """
    stale = unreached(database, among)
    waiting = database.entries.filter(among, pl.col("origin") != "book", pl.lit(handless), test_hand="", optional=False)
    found = find_test_cases(trial, database, [*stale, *waiting["id"]])
    entries = database.entries.with_columns(free=changeable(database.entries))
    entries = entries.filter(pl.col("id").is_in([*stale, *found]))
    dead = entries.filter("free", ~pl.col("id").is_in(list(found)))["id"].to_list()
    return [found.get(entry.id, Case("", "", "none", "")).given_to(entry) for entry in from_frame(entries)], dead


def _with_evidence(candidate: Candidate, validation: Validation) -> Candidate:
    verdict = validation.verdicts[candidate.id]
    figures = {name: getattr(verdict, name) for name in EVIDENCE}
    lines = tuple(replace(line, **figures) for line in candidate.lines)
    return replace(candidate, entry=replace(candidate.entry, **figures), lines=lines) if verdict.boards else candidate


def prepare_merge(validation: Validation, trial: Trial, *, keep_shadowed: bool = False) -> Merge:
    """Put the accepted candidates together, each with its evidence, and play the result against the parent.

    Generated entries that nothing reaches any more are dropped, unless `keep_shadowed`.
    """
    parent, accepted = validation.parent, [_with_evidence(c, validation) for c in validation.having(ACCEPTED)]
    merged, same_model = validation.applied(accepted), validation.model is parent.model
    put = {entry.id: entry for candidate in accepted for entry in candidate.entries}
    # Only the book, an exact auction's entries and the model can take the test hands of another auction's list.
    local = same_model and all(candidate.entry.scope in ("list", "situation") for candidate in accepted)
    touched = pl.col("where").is_in([c.entry.where for c in accepted if not c.is_auction_list])
    among = (pl.col("scope") != "list") | touched | (not local)
    renewed, dead = renew_test_hands(merged, trial, among, keep_shadowed)
    for candidate in accepted:
        if candidate.change != LIST and candidate.entry.id in dead:
            validation.rule(candidate, REJECTED, "it is shadowed once the other accepted entries are in place")
    dead = [name for name in dead if name in put or not keep_shadowed]
    put = {name: entry for name, entry in (put | {entry.id: entry for entry in renewed}).items() if name not in dead}
    gain = Estimate(0.0, 0.0, 0)
    if not (same_model and all(changes_only_words(candidate, parent) for candidate in accepted)):
        gain = trial.match(replace(merged, entries=merged.entries.filter(~pl.col("id").is_in(dead))), parent)
    leaving = replaced_by(parent.entries, validation.having(ACCEPTED)) | parent.entries["id"].is_in(dead)
    drop = [name for name in parent.entries["id"].filter(leaving) if name not in put]
    hidden = [entry for entry in renewed if not entry.test_hand and entry.id in put]
    return Merge(to_frame(put.values()), drop, gain if math.isfinite(gain.margin) else Estimate(0.0, 0.0, 0), hidden)


def commit(workspace: Workspace, validation: Validation, merge: Merge, run: str, *, measured: bool = False) -> int:
    """Make the next version. Raises Conflict if the parent is no longer current, or a person has objected meanwhile.

    `measured` says that the model has been checked against the book as it now reads.
    """
    parent, accepted = validation.parent, validation.having(ACCEPTED)
    figures = usual_figures(validation.applied(accepted))
    note = Note(run=run, gain=merge.gain.mean, margin=merge.gain.margin, gaps=figures)
    note = replace(note, lists=sum(c.is_auction_list for c in accepted) or None, book="measured" if measured else None)
    if run != REVIEW and any(map(Refusals(workspace).cover, accepted)):
        raise Conflict("a person has just rejected an entry like one of these")
    model = None if validation.model is parent.model else validation.model
    return workspace.commit(parent.info["version"], merge.put, merge.drop, model, note)
