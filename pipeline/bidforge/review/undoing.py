"""Undo, of decisions on candidates and of switches.

An undo stores a mark and then each earlier verdict again, with its old time, so the newest standing verdict by a person
is always the next to undo.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import polars as pl

from bidforge.bidding.database import Database
from bidforge.errors import BidforgeError
from bidforge.review.conventions import last_switch, switch_back
from bidforge.review.decisions import WITHDRAWN, Decision, counted, now_at, one_at_a_time
from bidforge.review.desk import Desk
from bidforge.review.queue import Item, row_item, title
from bidforge.review.reversing import among, as_in, in_force, reversal
from bidforge.review.submission import impose
from bidforge.store.candidates import ACCEPTED, PERSON, WAITING, Candidate, Verdict
from bidforge.store.ledger import ledger
from bidforge.store.manifests import Manifest

UNDO = "undo"  # who gives the verdict that marks one


@dataclass(frozen=True)
class Undoable:
    """The latest decision that stands."""

    words: str
    time: datetime
    rows: pl.DataFrame | None = None  # of its candidates,
    switch: Manifest | None = None  # or the version that its switch made

    @property
    def stamp(self) -> str:
        return self.time.isoformat()


def undoable(desk: Desk) -> Undoable | None:
    decided, switch = desk.workspace.candidates().filter(by=PERSON), last_switch(desk)
    latest = decided.select(pl.col("time").max()).collect().item()
    if switch and not (latest and latest > switch.time):
        return Undoable(f"switching {switch.note.switched}", switch.time, switch=switch)
    if not latest:
        return None
    rows = decided.filter(time=latest).collect()
    accepted = rows.filter(verdict=ACCEPTED)
    verb, named = ("accepting", accepted) if len(accepted) else ("rejecting", rows)
    what = title(row_item(named.row(0, named=True)).candidate) if len(named) == 1 else counted(len(named))
    return Undoable(f"{verb} {what}", latest, rows)


def _earlier_verdicts(desk: Desk, items: Sequence[Item]) -> list[Verdict]:
    """The verdict that stood on each before its present one was first stored."""
    rows = ledger(desk.workspace.path).verdicts().filter(pl.col("candidate").is_in([i.candidate.id for i in items]))
    rows = rows.filter((pl.col("time") == items[0].verdict.time).cum_sum().over("candidate") == 0)
    earlier = {row["candidate"]: Verdict(**row) for row in rows.iter_rows(named=True)}
    waiting = {"verdict": WAITING, "by": "run", "reason": "it waits for review", "note": "", "override": False}
    return [earlier.get(i.candidate.id) or replace(i.verdict, **waiting) for i in items]  # type: ignore[arg-type]


def _take_back(desk: Desk, words: str, items: Sequence[Item]) -> Decision:
    merged = [item for item in items if item.verdict.verdict == ACCEPTED]
    withdrawn = [item for item in items if item.verdict.reason == WITHDRAWN]

    def plan(current: Database) -> list[Candidate]:
        back = as_in(desk, items[0].verdict.parent, among(withdrawn), current) if withdrawn else []
        return reversal(desk, merged, current) + back

    overtaken = len(merged) - len(in_force(merged, desk.database))
    earlier, time = _earlier_verdicts(desk, items), datetime.now(UTC)
    version = impose(desk.workspace, plan) if merged or withdrawn else None
    marks = [replace(v, by=UNDO, reason="a person took the decision back", note="", time=time) for v in earlier]
    desk.workspace.add_verdicts([*marks, *earlier])
    later = f" A later change had replaced {counted(overtaken)}, and it stays." * bool(overtaken)
    return Decision(f"Undid {words}.{later}{now_at(version)}", earlier, version)


def undo(desk: Desk, stamp: str | None = None) -> Decision:
    """Take back the latest decision that stands. If that changed the database, a new version changes it back.

    `stamp` is that of the decision which the person means.
    """
    nothing = BidforgeError("there is no decision to undo")
    if not undoable(desk):  # so that looking makes no workspace
        raise nothing
    with one_at_a_time(desk):
        if not (last := undoable(desk)):
            raise nothing
        if stamp not in (None, last.stamp):
            raise BidforgeError(f"the latest decision is now {last.words}: load this page again to undo that")
        if last.rows is not None:
            return _take_back(desk, last.words, [row_item(row) for row in last.rows.iter_rows(named=True)])
        assert last.switch
        version = switch_back(desk, last.switch)
    return Decision(f"Undid {last.words}.{now_at(version)}", [], version)
