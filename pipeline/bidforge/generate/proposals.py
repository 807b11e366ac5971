"""Turning a draft into candidates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from bidforge.bidding.entry import Entry, from_frame, make_id
from bidforge.store.candidates import (
    ADD,
    CHANGE,
    DROP,
    PERSON,
    REJECTED,
    WAITING,
    Candidate,
    Verdict,
)
from bidforge.store.ledger import row_candidate
from bidforge.store.workspace import Workspace
from bidforge.validate.refusals import are_twins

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
