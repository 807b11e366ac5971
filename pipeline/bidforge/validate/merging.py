"""Putting accepted candidates together, and making the next version of them."""

import math
from dataclasses import dataclass, replace

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_frame, to_frame
from bidforge.bidding.index import changeable
from bidforge.bridge.boards import boards_from
from bidforge.match.gap_figures import gap_figures
from bidforge.statistics import Estimate
from bidforge.store.candidates import (
    ACCEPTED,
    ADD,
    DROP,
    REJECTED,
    REVIEW,
)
from bidforge.store.manifests import Note
from bidforge.store.workspace import Conflict, Workspace
from bidforge.validate.evidence import Trial
from bidforge.validate.refusals import Refusals
from bidforge.validate.test_cases import TestCase, unreached
from bidforge.validate.validation import _EVIDENCE, Validation, _ids, _test_cases


@dataclass(frozen=True)
class Merge:
    """What to commit."""

    put: pl.DataFrame
    drop: list[str]
    gain: Estimate  # a board, in duplicate against the parent


def renew_test_hands(database: Database, trial: Trial) -> tuple[list[Entry], list[str]]:
    """New test hands for entries that theirs no longer reach, and the generated entries that nothing reaches."""
    stale = unreached(database)
    found = _test_cases(trial, database, stale)
    entries = database.entries.with_columns(free=changeable(database.entries)).filter(pl.col("id").is_in(stale))
    dead = entries.filter("free", ~pl.col("id").is_in(list(found)))["id"].to_list()
    kept = from_frame(entries.filter(~pl.col("id").is_in(dead)))
    return [found.get(entry.id, TestCase("", "", "none", "")).given_to(entry) for entry in kept], dead


def prepare_merge(validation: Validation, trial: Trial) -> Merge:
    """Put the accepted candidates together, each with its evidence, and play the result against the parent."""
    accepted = [
        replace(c, entry=replace(c.entry, **{name: getattr(validation.verdicts[c.id], name) for name in _EVIDENCE}))
        for c in validation.having(ACCEPTED)
    ]
    merged = validation.applied(accepted)
    renewed, dead = renew_test_hands(merged, trial)
    for candidate in accepted:
        if candidate.entry.id in dead:
            validation.rule(candidate, REJECTED, "it is shadowed once the other accepted entries are in place")
    put = {c.entry.id: c.entry for c in accepted if c.change != DROP and c.entry.id not in dead}
    gain = trial.match(replace(merged, entries=merged.entries.filter(~pl.col("id").is_in(dead))), validation.parent)
    added = set(_ids([c for c in accepted if c.change == ADD]))
    return Merge(
        to_frame((put | {entry.id: entry for entry in renewed}).values()),
        [*_ids([c for c in accepted if c.change == DROP]), *(name for name in dead if name not in added)],
        gain if math.isfinite(gain.margin) else Estimate(0.0, 0.0, 0),
    )


def commit(workspace: Workspace, validation: Validation, merge: Merge, trial: Trial, run: str) -> int:
    """Make the next version. Raises Conflict if the parent is no longer current, or a person has objected meanwhile."""
    parent, accepted = validation.parent, validation.having(ACCEPTED)
    figures = gap_figures(validation.applied(accepted), boards_from(trial.deals, 1, 0))
    note = Note(run=run, gain=merge.gain.mean, margin=merge.gain.margin, gaps=figures)
    if run == REVIEW:  # for an undo to put back
        note = replace(note, shadowed=sorted(set(merge.drop) - {candidate.entry.id for candidate in accepted}))
    elif any(map(Refusals(workspace).cover, accepted)):
        raise Conflict("a person has just rejected an entry like one of these")
    model = None if validation.model is parent.model else validation.model
    return workspace.commit(parent.info["version"], merge.put, merge.drop, model, note)
