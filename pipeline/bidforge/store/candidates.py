"""Candidates, and the verdicts on them. Both are written once and never changed; the latest verdict stands."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, to_frame

ADD, CHANGE, DROP = "add", "change", "drop"
ACCEPTED, REJECTED, WAITING = "accepted", "rejected", "waiting"


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One entry to add, change or drop. A changed entry keeps its id."""

    id: str
    run: str
    seed: int
    parent: int  # the version that it was proposed for
    method: str  # rollouts, classic, correction (of an authored entry) or person
    change: str  # ADD, CHANGE or DROP
    entry: Entry  # with its test hand, and its evidence on the boards that proposed it
    runner_up: str = ""  # the next best call for the hands that it takes,
    runner_up_loss: float = 0.0  # and how much less that scores on each
    test_deal: str = ""  # the whole deal around the test hand; North deals
    optimum: str = ""  # the ten-deal optimum of that deal as a sentence, if it was worked out


@dataclass(frozen=True, kw_only=True)
class Verdict:
    candidate: str
    verdict: str  # ACCEPTED, REJECTED or WAITING
    reason: str
    parent: int  # the version that it was validated against
    by: str = "run"  # or `person`
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    note: str = ""
    override: bool = False  # a person accepted it though the statistical test failed
    boards: int = 0  # validation boards on which it changes a call,
    frequency: float = 0.0  # as a share of all boards;
    gain: float = 0.0  # its mean gain on those boards,
    margin: float = 0.0  # and the 95% margin of that, by deal


def apply_candidates(database: Database, candidates: Iterable[Candidate]) -> Database:
    """The database as it would be with these changes."""
    latest = {candidate.entry.id: candidate for candidate in candidates}
    kept = database.entries.filter(~pl.col("id").is_in(list(latest)))
    put = to_frame(candidate.entry for candidate in latest.values() if candidate.change != DROP)
    return replace(database, entries=pl.concat([kept, put]))
