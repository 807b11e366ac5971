"""Turning a draft into candidates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from bidforge.bidding.entry import Entry, from_frame, make_id
from bidforge.bidding.index import changeable
from bidforge.store.candidates import (
    ADD,
    CHANGE,
    LIST,
    PERSON,
    REJECTED,
    WAITING,
    Candidate,
    Verdict,
    list_id,
)
from bidforge.store.differences import entry_changes
from bidforge.store.ledger import row_candidate
from bidforge.store.workspace import Workspace
from bidforge.validate.refusals import are_twins


@dataclass(frozen=True)
class Proposer:
    run: str
    seed: int
    parent: int
    method: str
    round: int = 0

    def candidate(self, change: str, entry: Entry, **details: Any) -> Candidate:
        substance = [(one.id, one.call, one.conditions, one.order) for one in (entry, *details.get("lines", ()))]
        name = make_id(self.run, self.parent, self.round, change, substance)
        return Candidate(
            id=name,
            run=self.run,
            seed=self.seed,
            parent=self.parent,
            method=self.method,
            change=change,
            entry=entry,
            **details,
        )

    def whole_list(self, lines: Sequence[Entry], example: Entry, **details: Any) -> Candidate:
        heading = replace(example, id=list_id(example.scope, example.where))
        return self.candidate(LIST, heading, lines=tuple(lines), **details)

    def entry_changes(self, new: pl.DataFrame, old: pl.DataFrame, details: Mapping[str, Any]) -> list[Candidate]:
        """A candidate for each entry of `new` that `old` lacks, or has in another form."""
        known, changed = set(old["id"]), from_frame(_unlike(new, old).sort("where", "order", "id"))
        return [self.candidate(CHANGE if e.id in known else ADD, e, **details.get(e.id, {})) for e in changed]

    def situation_changes(self, new: pl.DataFrame, old: pl.DataFrame) -> list[Candidate]:
        """A candidate for each situation whose list differs."""
        new, old = (entries.filter(changeable(entries), scope="situation") for entries in (new, old))
        changed = pl.concat([_unlike(new, old), _unlike(old, new)]).unique("where", keep="first").sort("where")
        return [
            self.whole_list(from_frame(new.filter(where=example.where).sort("order")), example)
            for example in from_frame(changed)
        ]


def _unlike(entries: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """The entries that bid otherwise than the other of their id, or that have none."""
    return entries.filter(pl.col("id").is_in(entry_changes(entries, others)["id"].implode()))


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
