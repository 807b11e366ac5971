"""What people have decided, which no run may undo."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Condition, Entry, from_frame
from bidforge.bidding.features import feature
from bidforge.bidding.index import NONE, changeable
from bidforge.bidding.wording import bounds
from bidforge.store.candidates import (
    ACCEPTED,
    CHANGE,
    DROP,
    LIST,
    PERSON,
    REJECTED,
    Candidate,
    apply_candidates,
    replaced_by,
)
from bidforge.store.ledger import row_candidate
from bidforge.store.workspace import Workspace
from bidforge.validate.test_cases import chosen_row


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


def is_held(entry: Entry) -> bool:
    """Whether only a person may change it from now on."""
    return entry.pinned or entry.origin == PERSON


class Refusals:
    """What people have turned down: entries that they rejected or removed, and removals that they rejected."""

    def __init__(self, workspace: Workspace) -> None:
        self.entries: dict[tuple[str, str], list[Entry]] = defaultdict(list)  # by place and call
        self.kept: set[str] = set()
        self.newcomers: list[Entry] = []  # of `entries`, those that were not changes to another
        self.lists: set[str] = set()  # the list_id of each whole list,
        self.auctions: set[int] = set()  # and the key of each that was an auction list
        against = (pl.col("verdict") == REJECTED) | (pl.col("change") == DROP)
        for row in workspace.candidates().filter(against, by=PERSON).collect().iter_rows(named=True):
            entry = row_candidate(row).entry
            if row["change"] == LIST:
                self.lists.add(entry.id)
                self.auctions |= {row["key"]} - {0}
            elif (row["change"], row["verdict"]) == (DROP, REJECTED):
                self.kept.add(entry.id)
            else:
                self.entries[entry.where, entry.call].append(entry)
                self.newcomers += [entry] * (row["change"] != CHANGE)

    def cover(self, candidate: Candidate) -> bool:
        if candidate.change == DROP:
            return candidate.entry.id in self.kept
        return candidate.entry.id in self.lists or any(
            are_twins(refused, entry)
            for entry in candidate.entries
            for refused in self.entries.get((entry.where, entry.call), ())
        )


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
    guarded = entries.filter(pl.col("id").is_in(list(fixed | refusals.kept)))

    def undoes(candidate: Candidate) -> bool:
        if candidate.change != LIST:
            return candidate.entry.id in fixed
        staying = {line.id for line in candidate.lines}
        lost = set(guarded["id"].filter(replaced_by(guarded, [candidate]))) if len(guarded) else set()
        return candidate.entry.id in fixed or bool(lost & fixed or lost - staying)

    kept = [candidate for candidate in candidates if not undoes(candidate) and not refusals.cover(candidate)]
    while held or refusals.newcomers:  # leaving one out can uncover another
        changed = apply_candidates(replace(current, model=proposed.model), kept)
        ahead = changed.entries.filter(~changeable(changed.entries), origin="generated")["id"]
        barred = _intruders(current, changed, held, refusals.newcomers).union(ahead)
        left = [candidate for candidate in kept if barred.isdisjoint(entry.id for entry in candidate.entries)]
        if len(left) == len(kept):
            break
        kept = left
    return kept
