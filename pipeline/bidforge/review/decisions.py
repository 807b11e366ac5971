"""Accepting and rejecting. The verdicts of one decision share their time."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import polars as pl

from bidforge.bidding.entry import Entry
from bidforge.bidding.wording import instruction
from bidforge.errors import BidforgeError
from bidforge.review.desk import Desk
from bidforge.review.queue import Item, row_item, title, verdict_json
from bidforge.review.reversing import reversal
from bidforge.review.submission import Submission, assess, impose, submit
from bidforge.store.candidates import ACCEPTED, PERSON, REJECTED, WAITING, Candidate, Verdict
from bidforge.store.workspace import file_lock

MAX_DECIDED = 20_000
MAX_NOTE = 2000
WITHDRAWN = "a person took it out of the database"


@dataclass(frozen=True)
class Decision:
    """What came of a request: a verdict on each candidate, which for a refusal says why."""

    summary: str
    verdicts: list[Verdict]
    version: int | None = None  # the one that it made
    overridable: set[str] = field(default_factory=set)  # candidates that only a statistical test held back

    def to_json(self) -> dict[str, object]:
        told = [
            {"id": v.candidate, **verdict_json(v), "overridable": v.candidate in self.overridable}
            for v in self.verdicts
        ]
        return {"summary": self.summary, "version": self.version, "candidates": told}


def one_at_a_time(desk: Desk) -> AbstractContextManager:
    return file_lock(desk.workspace.folder() / ".review.lock")


def _check(count: int, note: str) -> None:
    if not 0 < count <= MAX_DECIDED:
        raise BidforgeError(f"choose from 1 to {MAX_DECIDED:,} candidates, not {count:,}")
    if len(note) > MAX_NOTE:
        raise BidforgeError(f"a note can have at most {MAX_NOTE:,} characters")


def _standing(desk: Desk, candidates: Sequence[Candidate], seen: Mapping[str, str] = {}) -> dict[str, Item]:
    """`seen` has the verdicts that the person had before them, by id. Nobody may overturn a decision unseen."""
    rows = desk.workspace.candidates().filter(pl.col("id").is_in([c.id for c in candidates])).collect()
    items = {row["id"]: row_item(row) for row in rows.iter_rows(named=True)}
    for name, item in items.items():
        verdict = item.verdict
        if seen.get(name, verdict.verdict) != verdict.verdict and (verdict.verdict == ACCEPTED or verdict.by == PERSON):
            raise BidforgeError(f"{title(item.candidate)} has been {verdict.verdict} since this page was loaded")
    return items


def counted(number: int) -> str:
    return f"{number:,} candidate{'s' * (number != 1)}"


def now_at(version: int | None) -> str:
    return f" The database is now version {version}." if version else ""


def hiding(entries: Sequence[Entry]) -> str:
    if not entries:
        return ""
    named = " ".join(f"“{instruction(entry)}”" for entry in entries[:3])
    others = f"{len(entries):,} other {'entries' if entries[1:] else 'entry'}"
    return f" No hand then reaches {others}, which will come back if this is taken out: {named}"


def _rejection(item: Item, reason: str, note: str, parent: int, time: datetime) -> Verdict:
    changes = {"verdict": REJECTED, "reason": reason, "by": PERSON, "note": note, "parent": parent, "time": time}
    return replace(item.verdict, override=False, **changes)  # type: ignore[arg-type]


def _acceptance_summary(desk: Desk, outcome: Submission, asked: int) -> str:
    merged = sum(verdict.verdict == ACCEPTED for verdict in outcome.verdicts)
    if not merged:
        return f"Not accepted: {outcome.verdicts[0].reason}." if asked == 1 else f"None of {asked:,} passed validation."
    assert outcome.merge
    left = f" {asked - merged:,} did not pass." if merged < asked else ""
    told = f"Accepted {counted(merged)}: {desk.worded(outcome.merge.gain)} for the whole database."
    return f"{told}{left}{hiding(outcome.merge.hidden)}{now_at(outcome.version)}"


def accept(
    desk: Desk,
    candidates: Sequence[Candidate],
    *,
    override: bool = False,
    pin: bool = False,
    note: str = "",
    instead_of: Candidate | None = None,
    seen: Mapping[str, str] = {},
) -> Decision:
    """Validate against the current version, and merge what passes. `instead_of` is the candidate that was edited."""
    _check(len(candidates), note)
    with one_at_a_time(desk):
        standing = _standing(desk, [*candidates, *([instead_of] if instead_of else [])], seen)
        done = {name: item.verdict for name, item in standing.items() if item.verdict.verdict == ACCEPTED}
        fresh: dict[str, Candidate] = {}
        others = [done[candidate.id] for candidate in candidates if candidate.id in done]
        for candidate in (candidate for candidate in candidates if candidate.id not in done):
            first = fresh.setdefault(candidate.entry.id, candidate)
            if first is not candidate:
                others.append(replace(standing[candidate.id].verdict, reason=f"{first.id} changes the same entry"))
        if not fresh:
            return Decision("Already accepted." + " To pin its entry, edit it." * pin, others)
        outcome = submit(desk.workspace, list(fresh.values()), override=override, pin=pin, note=note)
        if outcome.version and instead_of and standing[instead_of.id].verdict.verdict == WAITING:
            new = outcome.verdicts[0]
            reason = f"a person edited it into {new.candidate}"
            desk.workspace.add_verdicts([_rejection(standing[instead_of.id], reason, note, new.parent, new.time)])
    refused = {verdict.candidate for verdict in outcome.verdicts if verdict.verdict != ACCEPTED}
    summary = _acceptance_summary(desk, outcome, len(fresh) + sum(v.candidate not in done for v in others))
    return Decision(summary, [*outcome.verdicts, *others], outcome.version, refused - outcome.faulty)


def hold(desk: Desk, candidate: Candidate, note: str = "") -> Decision:
    """Validate a candidate against the current version, and leave it in the queue unless it fails."""
    _check(1, note)
    with one_at_a_time(desk):
        item = _standing(desk, [candidate]).get(candidate.id)
        if item and (item.verdict.verdict == ACCEPTED or item.verdict.by == PERSON):
            raise BidforgeError(f"{candidate.id} is already {item.verdict.verdict}")
        desk.workspace.ensure()
        outcome = assess(desk.workspace, candidate)
        verdict = replace(outcome.verdicts[0], verdict=REJECTED if outcome.faulty else WAITING, note=note)
        desk.workspace.add_candidates([] if item else outcome.candidates)
        desk.workspace.add_verdicts([verdict])
    return Decision(f"Against version {verdict.parent}, {verdict.reason}.", [verdict])


def reject(desk: Desk, candidates: Sequence[Candidate], note: str = "", seen: Mapping[str, str] = {}) -> Decision:
    """Turn candidates down for good. One that is in the database is taken out, as a new version."""
    _check(len(candidates), note)
    with one_at_a_time(desk):
        items, parent = list(_standing(desk, candidates, seen).values()), desk.workspace.current()
        merged = [item for item in items if item.verdict.verdict == ACCEPTED]
        version = impose(desk.workspace, lambda current: reversal(desk, merged, current)) if merged else None
        time, verdicts = datetime.now(UTC), []
        for item in items:
            withdrawn = version and item.verdict.verdict == ACCEPTED
            reason = WITHDRAWN if withdrawn else "a person rejected it"
            verdicts.append(_rejection(item, reason, note, version - 1 if version else parent, time))
        desk.workspace.add_verdicts(verdicts)
    return Decision(f"Rejected {counted(len(items))}.{now_at(version)}", verdicts, version)
