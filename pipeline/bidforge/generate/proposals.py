"""Turning a draft into candidates, without going against anything that a person has decided."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_frame, make_id
from bidforge.bidding.features import feature
from bidforge.bidding.index import changeable
from bidforge.generate.witnesses import chosen_row
from bidforge.store.candidates import ADD, CHANGE, DROP, REJECTED, Candidate
from bidforge.store.ledger import row_candidate
from bidforge.store.workspace import Workspace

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


def are_twins(one: Entry, other: Entry) -> bool:
    """The same call in the same place, with at least half of their conditions within a few steps of each other."""
    if (one.scope, one.where, one.call) != (other.scope, other.where, other.call):
        return False
    ours, theirs = ({name: bounds for name, *bounds in entry.conditions} for entry in (one, other))
    alike = sum(
        all(a == b or abs(a - b) <= max(2 * feature(name).step, 0.5) for a, b in zip(bounds, theirs[name], strict=True))
        for name, bounds in ours.items()
        if name in theirs
    )
    return 2 * alike >= max(len(ours), len(theirs))


def allowed(
    candidates: Sequence[Candidate], workspace: Workspace, current: Database, proposed: Database
) -> list[Candidate]:
    """Leave out changes to entries that a person holds, and anything like what a person has rejected.

    A near twin reads nearly the same, or makes the rejected call on the rejected entry's test hand.
    """
    held = set(current.entries.filter(~changeable(current.entries), pl.col("origin") != "book")["id"])
    rows = workspace.candidates().filter(verdict=REJECTED, by="person").collect()
    refused: dict[tuple[str, bool], list[Entry]] = defaultdict(list)
    for rejected in map(row_candidate, rows.iter_rows(named=True)):
        entry = rejected.entry
        refused[entry.where, rejected.change == DROP].append(entry)
        if rejected.change == ADD and entry.test_hand:
            row = chosen_row(proposed, entry.test_hand, entry.test_auction, entry.test_vul)
            if row >= 0 and proposed.entry(row).call == entry.call:
                held.add(proposed.entry(row).id)
    return [
        candidate
        for candidate in candidates
        if candidate.entry.id not in held
        and not any(
            entry.id == candidate.entry.id if candidate.change == DROP else are_twins(entry, candidate.entry)
            for entry in refused[candidate.entry.where, candidate.change == DROP]
        )
    ]
