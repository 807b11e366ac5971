"""Turning a draft into candidates, without going against anything that a person has decided."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Condition, Entry, from_frame, make_id
from bidforge.bidding.features import feature
from bidforge.bidding.index import NONE, changeable
from bidforge.bidding.wording import bounds
from bidforge.generate.witnesses import chosen_row
from bidforge.store.candidates import (
    ACCEPTED,
    ADD,
    CHANGE,
    DROP,
    REJECTED,
    WAITING,
    Candidate,
    Verdict,
    apply_candidates,
)
from bidforge.store.ledger import row_candidate
from bidforge.store.workspace import Workspace

PERSON = "person"  # as an entry's origin, a candidate's method, and who gave a verdict
_SUBSTANCE = ("id", "call", "conditions", "order")


@dataclass(frozen=True)
class Proposer:
    run: str
    seed: int
    parent: int
    method: str

    def candidate(self, change: str, entry: Entry, **details: Any) -> Candidate:
        name = make_id(self.run, self.parent, change, entry.id, entry.call, entry.conditions, entry.order)
        return Candidate(id=name, change=change, entry=entry, **vars(self), **details)

    def differences(
        self, draft: pl.DataFrame, base: pl.DataFrame, details: Mapping[str, Mapping[str, Any]]
    ) -> list[Candidate]:
        """The changes to generated entries that turn `base` into `draft`."""
        new, old = draft.filter(origin="generated"), base.filter(origin="generated")
        paired = new.select(_SUBSTANCE).join(old.select(_SUBSTANCE), on="id", suffix="_old")
        same = pl.all_horizontal(pl.col(name) == pl.col(f"{name}_old") for name in _SUBSTANCE[1:])
        parts = {
            ADD: new.join(old, on="id", how="anti"),
            CHANGE: new.join(paired.filter(~same), on="id", how="semi"),
            DROP: old.join(new, on="id", how="anti"),
        }
        return [
            self.candidate(change, entry, **details.get(entry.id, {}))
            for change, part in parts.items()
            for entry in from_frame(part.sort("where", "order", "id"))
        ]


def _alike(one: Condition, other: Condition) -> bool:
    known = feature(one.feature)
    near = min(max(2 * known.step, 0.5), (known.high - known.low) / 4)
    return all(a == b or abs(a - b) <= near for a, b in zip(bounds(one), bounds(other), strict=True))


def are_twins(one: Entry, other: Entry) -> bool:
    """The same call in the same place, with at least half of their conditions within a few steps of each other."""
    if (one.scope, one.where, one.call) != (other.scope, other.where, other.call):
        return False
    ours, theirs = ({condition.feature: condition for condition in entry.conditions} for entry in (one, other))
    return 2 * sum(_alike(ours[name], theirs[name]) for name in ours.keys() & theirs) >= max(len(ours), len(theirs))


def superseded(workspace: Workspace, newer: Sequence[Candidate]) -> list[Verdict]:
    """Verdicts that close what earlier runs left waiting, where a newer candidate is for the same entry or a twin."""
    changed, placed = {candidate.entry.id: candidate for candidate in newer}, defaultdict(list)
    for candidate in newer:
        placed[candidate.entry.where, candidate.entry.call, candidate.change].append(candidate)
    earlier = (pl.col("method") != PERSON) & ~pl.col("run").is_in([*{candidate.run for candidate in newer}])
    rows = workspace.candidates().filter(earlier, pl.col("where").is_in([key[0] for key in placed]))
    verdicts = []
    for row in rows.filter(verdict=WAITING, by="run").collect().iter_rows(named=True):
        old = row_candidate(row)
        twins = (c for c in placed[old.entry.where, old.entry.call, old.change] if are_twins(c.entry, old.entry))
        if new := changed.get(old.entry.id) or next(twins, None):
            reason = f"candidate {new.id} of a later run takes its place"
            verdicts.append(Verdict(candidate=old.id, verdict=REJECTED, reason=reason, parent=new.parent))
    undecided = set(workspace.candidates().filter(verdict=WAITING, by="run").select("id").collect()["id"])
    return [verdict for verdict in verdicts if verdict.candidate in undecided]  # a person may have got there first


def is_held(entry: Entry) -> bool:
    """Whether only a person may change it from now on."""
    return entry.pinned or entry.origin == PERSON


class Refusals:
    """What people have turned down: entries that they rejected or removed, and removals that they rejected."""

    def __init__(self, workspace: Workspace) -> None:
        self.entries: dict[tuple[str, str], list[Entry]] = defaultdict(list)  # by place and call
        self.kept: set[str] = set()
        self.newcomers: list[Entry] = []  # of `entries`, those that were not changes to another
        against = (pl.col("verdict") == REJECTED) | (pl.col("change") == DROP)
        for row in workspace.candidates().filter(against, by=PERSON).collect().iter_rows(named=True):
            entry = row_candidate(row).entry
            if (row["change"], row["verdict"]) == (DROP, REJECTED):
                self.kept.add(entry.id)
            else:
                self.entries[entry.where, entry.call].append(entry)
                self.newcomers += [entry] * (row["change"] != CHANGE)

    def cover(self, candidate: Candidate) -> bool:
        entry = candidate.entry
        if candidate.change == DROP:
            return entry.id in self.kept
        return any(are_twins(refused, entry) for refused in self.entries.get((entry.where, entry.call), ()))


def _taker(database: Database, entry: Entry) -> Entry | None:
    """The entry that bids another's test hand."""
    row = chosen_row(database, entry.test_hand, entry.test_auction, entry.test_vul) if entry.test_hand else NONE
    return None if row == NONE else database.entry(row)


def _intruders(current: Database, changed: Database, held: Sequence[Entry], refused: Sequence[Entry]) -> set[str]:
    """Entries that newly take the test hand of a held entry, or make a refused entry's call on its test hand."""
    found = set()
    for entry, is_refused in [*((entry, False) for entry in held), *((entry, True) for entry in refused)]:
        taker = _taker(changed, entry)
        if taker and (taker.call == entry.call if is_refused else taker.id != entry.id):
            before = _taker(current, entry)
            if not before or (before.id, before.call) != (taker.id, taker.call):
                found.add(taker.id)
    return found


def allowed(
    candidates: Sequence[Candidate], workspace: Workspace, current: Database, proposed: Database
) -> list[Candidate]:
    """Leave out whatever would undo a person's decision, even one made while the draft was being worked on.

    A near twin reads nearly the same as a rejected entry, or makes the rejected call on its test hand.
    """
    entries, refusals = current.entries, Refusals(workspace)
    fixed = set(entries.filter(~changeable(entries), (pl.col("origin") != "book") | pl.col("pinned"))["id"])
    unseen = pl.col("verdict_parent") >= min(workspace.live_runs().values(), default=workspace.current())
    fixed.update(workspace.candidates().filter(unseen, verdict=ACCEPTED, by=PERSON).collect()["entry_id"])
    held = from_frame(entries.filter(pl.col("pinned") | (pl.col("origin") == PERSON)))
    kept = [candidate for candidate in candidates if candidate.entry.id not in fixed and not refusals.cover(candidate)]
    while held or refusals.newcomers:  # leaving one out can uncover another
        changed = apply_candidates(replace(current, model=proposed.model), kept)
        ahead = changed.entries.filter(~changeable(changed.entries), origin="generated")["id"]
        barred = _intruders(current, changed, held, refusals.newcomers).union(ahead)
        left = [candidate for candidate in kept if candidate.entry.id not in barred]
        if len(left) == len(kept):
            break
        kept = left
    return kept
