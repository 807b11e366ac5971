"""Candidates, and the verdicts on them. Both are written once and never changed; the latest verdict stands."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, make_id, to_frame
from bidforge.bidding.index import changeable

ADD, CHANGE, DROP, LIST = "add", "change", "drop", "list"
GAINS, LEVEL, LOSES = "gains", "level", "loses"  # what a test showed. Level is: it loses nothing that matters.
ACCEPTED, REJECTED, WAITING = "accepted", "rejected", "waiting"
PERSON = "person"  # as an entry's origin, a candidate's method, and who gave a verdict
REVIEW = "review"  # stands for the run in what a person writes or merges, and is the source of a new entry


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """What is tested, accepted and counted: one entry to add, change or drop, or a whole list.

    A changed entry keeps its id. A LIST replaces the entries of one auction list or situation: those that runs may
    change, or all of them if a person wrote it.
    Its `entry` is only a heading: the list_id, scope and where, with the call and test hand of its worked example.
    """

    id: str
    run: str
    seed: int
    parent: int  # the version that it was proposed for
    method: str  # rollouts, classic, correction (of an authored entry) or person
    change: str  # ADD, CHANGE, DROP or LIST
    entry: Entry  # with its test hand, and its evidence on the boards that proposed it
    lines: tuple[Entry, ...] = ()  # of a LIST, in order
    runner_up: str = ""  # the next best call for the hands that it takes,
    runner_up_loss: float = 0.0  # and how much less that scores on each
    test_deal: str = ""  # the whole deal around the test hand; North deals
    optimum: str = ""  # the ten-deal optimum of that deal as a sentence, if it was worked out

    @property
    def is_auction_list(self) -> bool:
        return self.change == LIST and self.entry.scope == "list"

    @property
    def entries(self) -> tuple[Entry, ...]:
        """Those that it puts in the database."""
        return self.lines if self.change == LIST else () if self.change == DROP else (self.entry,)


def list_id(scope: str, where: str) -> str:
    return make_id("list", scope, where)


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
    shown: str = ""  # GAINS, LEVEL or LOSES, if the test showed any of them,
    tolerance: float = 0.0  # with this loss on each board as the most that LEVEL allows,
    rate: float = 0.0  # at this false discovery rate
    tried: int = 0  # among so many candidates
    boards: int = 0  # test boards on which it changes a call, or for an auction list, that reach its auction;
    frequency: float = 0.0  # how often such a board comes up;
    gain: float = 0.0  # its mean gain on those boards,
    margin: float = 0.0  # and the 95% margin of that, by deal


def replaced_by(entries: pl.DataFrame, candidates: Iterable[Candidate]) -> pl.Series:
    """Which of these entries the candidates change, drop or replace."""
    ids, lists = set[str](), dict[str, bool]()  # by place: whether a person wrote it
    for candidate in candidates:
        ids.update(entry.id for entry in (candidate.entry, *candidate.lines))
        if candidate.change == LIST:
            lists[f"{candidate.entry.scope} {candidate.entry.where}"] = candidate.method == PERSON
    named = entries["id"].is_in(list(ids))
    if not lists:
        return named
    rows = entries["where"].is_in([place.partition(" ")[2] for place in lists]).arg_true()
    near = entries.select("scope", "where", "order", "origin", "pinned")[rows]
    places = near["scope"] + " " + near["where"]
    whole = places.is_in([place for place, written in lists.items() if written])
    return named.scatter(rows.filter(whole | (places.is_in(list(lists)) & changeable(near))), True)


def concerning(candidate: Candidate) -> pl.Expr:
    """The entries of any version that a candidate is about: the one with its id, or those of its list."""
    entry = candidate.entry
    if candidate.change == LIST:
        return (pl.col("scope") == entry.scope) & (pl.col("where") == entry.where)
    return pl.col("id") == entry.id


def apply_candidates(database: Database, candidates: Iterable[Candidate]) -> Database:
    """The database as it would be with these changes."""
    latest = {candidate.entry.id: candidate for candidate in candidates}.values()
    kept = database.entries.filter(~replaced_by(database.entries, latest))
    put = to_frame(entry for candidate in latest for entry in candidate.entries)
    return replace(database, entries=pl.concat([kept, put]))
