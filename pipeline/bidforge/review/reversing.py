"""The changes that take a decision out of the database again, and leave later work alone."""

from collections.abc import Sequence

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_frame
from bidforge.review.desk import Desk
from bidforge.review.queue import Item
from bidforge.review.submission import entries_by_id, written
from bidforge.store.candidates import ADD, CHANGE, DROP, LIST, Candidate, concerning
from bidforge.store.removed import entries_at
from bidforge.validate.refusals import is_held


def _is_as(entry: Entry | None, made: Entry) -> bool:
    return bool(entry) and all(
        getattr(entry, name) == getattr(made, name) for name in ("call", "conditions", "explanation")
    )


def in_force(items: Sequence[Item], current: Database) -> list[Item]:
    """Those whose entries are still what they made of them. A run's tuning of a new entry counts."""
    now = entries_by_id(current, (item.candidate.entry.id for item in items))

    def holds(candidate: Candidate) -> bool:
        entry = now.get(candidate.entry.id)
        if candidate.change == LIST:  # a merge leaves out any line that nothing reaches
            lines = {line.id: line for line in candidate.lines}
            listed = from_frame(current.entries.filter(concerning(candidate)))
            own = [_is_as(other, lines[other.id]) for other in listed if other.id in lines]
            newer = any(other.id not in lines and not is_held(other) for other in listed)
            return all(own) and bool(own or not lines) and not newer
        if candidate.change == DROP or entry is None:
            return candidate.change == DROP and entry is None
        return _is_as(entry, candidate.entry) or (candidate.change == ADD and not is_held(entry))

    return [item for item in items if holds(item.candidate)]


def among(items: Sequence[Item]) -> pl.Expr:
    """The entries that these are about."""
    single = pl.col("id").is_in([item.candidate.entry.id for item in items])
    lists = [
        f"{item.candidate.entry.scope} {item.candidate.entry.where}" for item in items if item.candidate.change == LIST
    ]
    return single | pl.concat_str("scope", "where", separator=" ").is_in(lists)


def as_in(desk: Desk, version: int, which: pl.Expr, current: Database) -> list[Candidate]:
    """The changes that put some entries back as they were in a version."""
    then, now = (
        {entry.id: entry for entry in from_frame(entries)}
        for entries in (entries_at(desk.workspace, version, which), current.entries.filter(which))
    )
    kinds = {name: DROP if name not in then else CHANGE if name in now else ADD for name in now | then}
    changed = [name for name in kinds if then.get(name) != now.get(name)]
    return [written(current.info["version"], kinds[name], then.get(name) or now[name]) for name in changed]


def reversal(desk: Desk, items: Sequence[Item], current: Database) -> list[Candidate]:
    """The changes that take accepted candidates out again."""
    live = in_force(items, current)
    added = entries_by_id(current, (item.candidate.entry.id for item in live if item.candidate.change == ADD))
    changes = [written(current.info["version"], DROP, entry) for entry in added.values()]
    for parent in sorted({item.verdict.parent for item in live}, reverse=True):
        changed = [item for item in live if item.verdict.parent == parent and item.candidate.change != ADD]
        shadowed = desk.workspace.manifest(parent + 1).note.shadowed or []
        lost = sorted(set(shadowed) - entries_by_id(current, shadowed).keys())
        if changed or lost:
            changes += as_in(desk, parent, among(changed) | pl.col("id").is_in(lost), current)
    return list({change.entry.id: change for change in changes}.values())
