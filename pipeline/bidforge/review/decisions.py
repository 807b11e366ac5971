"""Accepting, rejecting and undoing.

The verdicts of one decision share their time. An undo stores a mark and then each earlier verdict again, with its old
time, so the newest standing verdict by a person is always the next to undo.
"""

import secrets
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry
from bidforge.errors import BidforgeError
from bidforge.review.desk import Desk
from bidforge.review.queue import Item, row_item, verdict_json
from bidforge.review.submission import Submission, assess, entries_by_id, impose, submit
from bidforge.store.candidates import ACCEPTED, ADD, CHANGE, DROP, PERSON, REJECTED, REVIEW, WAITING, Candidate, Verdict
from bidforge.store.ledger import ledger
from bidforge.store.workspace import file_lock
from bidforge.validate.refusals import is_held

MAX_DECIDED = 20_000
MAX_NOTE = 2000
UNDO = "undo"  # who gives the verdict that marks one
_WITHDRAWN = "a person took it out of the database"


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


def _one_at_a_time(desk: Desk) -> AbstractContextManager:
    return file_lock(desk.workspace.folder() / ".review.lock")


def _check(count: int, note: str) -> None:
    if not 0 < count <= MAX_DECIDED:
        raise BidforgeError(f"choose from 1 to {MAX_DECIDED:,} candidates, not {count:,}")
    if len(note) > MAX_NOTE:
        raise BidforgeError(f"a note can have at most {MAX_NOTE:,} characters")


def _standing(desk: Desk, candidates: Sequence[Candidate]) -> dict[str, Item]:
    rows = desk.workspace.candidates().filter(pl.col("id").is_in([c.id for c in candidates])).collect()
    return {row["id"]: row_item(row) for row in rows.iter_rows(named=True)}


def _count(number: int) -> str:
    return f"{number:,} candidate{'s' * (number != 1)}"


def _now_at(version: int | None) -> str:
    return f" The database is now version {version}." if version else ""


def written(desk: Desk, change: str, entry: Entry) -> Candidate:
    """A person's own change to the current version."""
    parent = desk.workspace.current()
    return Candidate(
        id=secrets.token_hex(6), run=REVIEW, seed=0, parent=parent, method=PERSON, change=change, entry=entry
    )


def _rejection(item: Item, reason: str, note: str, parent: int, time: datetime) -> Verdict:
    changes = {"verdict": REJECTED, "reason": reason, "by": PERSON, "note": note, "parent": parent, "time": time}
    return replace(item.verdict, override=False, **changes)  # type: ignore[arg-type]


def _acceptance_summary(desk: Desk, outcome: Submission, asked: int) -> str:
    merged = sum(verdict.verdict == ACCEPTED for verdict in outcome.verdicts)
    if not merged:
        return f"Not accepted: {outcome.verdicts[0].reason}." if asked == 1 else f"None of {asked:,} passed validation."
    gain = f"{outcome.gain:+.4f} ±{outcome.margin:.4f} {desk.unit} a board"
    left = f" {asked - merged:,} did not pass." if merged < asked else ""
    return f"Accepted {_count(merged)}: {gain}.{left}{_now_at(outcome.version)}"


def accept(
    desk: Desk,
    candidates: Sequence[Candidate],
    *,
    override: bool = False,
    pin: bool = False,
    note: str = "",
    instead_of: Candidate | None = None,
) -> Decision:
    """Validate against the current version, and merge what passes. `instead_of` is the candidate that was edited."""
    _check(len(candidates), note)
    with _one_at_a_time(desk):
        standing = _standing(desk, [*candidates, *([instead_of] if instead_of else [])])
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
    with _one_at_a_time(desk):
        item = _standing(desk, [candidate]).get(candidate.id)
        if item and (item.verdict.verdict == ACCEPTED or item.verdict.by == PERSON):
            raise BidforgeError(f"{candidate.id} is already {item.verdict.verdict}")
        desk.workspace.ensure()
        outcome = assess(desk.workspace, [candidate])
        verdict = replace(outcome.verdicts[0], verdict=REJECTED if outcome.faulty else WAITING, note=note)
        desk.workspace.add_candidates([] if item else outcome.candidates)
        desk.workspace.add_verdicts([verdict])
    return Decision(f"Against version {verdict.parent}, {verdict.reason}.", [verdict])


def _is_in_force(candidate: Candidate, entry: Entry | None) -> bool:
    """Whether the database's entry is still what a candidate made of it. A run's tuning of a new one counts."""
    if candidate.change == DROP or entry is None:
        return candidate.change == DROP and entry is None
    same = all(getattr(entry, name) == getattr(candidate.entry, name) for name in ("call", "conditions", "explanation"))
    return same or (candidate.change == ADD and not is_held(entry))


def _as_in(desk: Desk, version: int, ids: Sequence[str], current: Database) -> list[Candidate]:
    """The changes that put entries back as they were in a version."""
    then, now = entries_by_id(desk.version(version), ids) if ids else {}, entries_by_id(current, ids)
    return [
        written(desk, DROP, now[name])
        if name not in then
        else written(desk, CHANGE if name in now else ADD, then[name])
        for name in ids
        if then.get(name) != now.get(name)
    ]


def reversal(desk: Desk, items: Sequence[Item], current: Database) -> list[Candidate]:
    """The changes that take accepted candidates out again, and bring back the entries that they had shadowed."""
    now = entries_by_id(current, (item.candidate.entry.id for item in items))
    live = [item for item in items if _is_in_force(item.candidate, now.get(item.candidate.entry.id))]
    changes = [written(desk, DROP, now[item.candidate.entry.id]) for item in live if item.candidate.change == ADD]
    for parent in sorted({item.verdict.parent for item in live}, reverse=True):
        changed = [i.candidate.entry.id for i in live if i.verdict.parent == parent and i.candidate.change != ADD]
        shadowed = desk.workspace.manifest(parent + 1).note.shadowed or []
        changes += _as_in(desk, parent, [*changed, *set(shadowed) - entries_by_id(current, shadowed).keys()], current)
    return list({change.entry.id: change for change in changes}.values())


def reject(desk: Desk, candidates: Sequence[Candidate], note: str = "") -> Decision:
    """Turn candidates down for good. One that is in the database is taken out, as a new version."""
    _check(len(candidates), note)
    with _one_at_a_time(desk):
        items, parent = list(_standing(desk, candidates).values()), desk.workspace.current()
        merged = [item for item in items if item.verdict.verdict == ACCEPTED]
        version = impose(desk.workspace, lambda current: reversal(desk, merged, current)) if merged else None
        time, verdicts = datetime.now(UTC), []
        for item in items:
            withdrawn = version and item.verdict.verdict == ACCEPTED
            reason = _WITHDRAWN if withdrawn else "a person rejected it"
            verdicts.append(_rejection(item, reason, note, version - 1 if version else parent, time))
        desk.workspace.add_verdicts(verdicts)
    return Decision(f"Rejected {_count(len(items))}.{_now_at(version)}", verdicts, version)


def _last_decision(desk: Desk) -> pl.DataFrame:
    decided = desk.workspace.candidates().filter(by=PERSON)
    latest = decided.select(pl.col("time").max()).collect().item()
    return (decided.filter(time=latest) if latest else decided).collect()


def undoable(desk: Desk) -> str:
    """The decision that an undo would take back, in words. Empty if there is none."""
    verdicts = _last_decision(desk)["verdict"].to_list()
    if ACCEPTED in verdicts:
        return f"accepting {_count(verdicts.count(ACCEPTED))}"
    return f"rejecting {_count(len(verdicts))}" if verdicts else ""


def _earlier_verdicts(desk: Desk, items: Sequence[Item]) -> list[Verdict]:
    """The verdict that stood on each before its present one was first stored."""
    rows = ledger(desk.workspace.path).verdicts().filter(pl.col("candidate").is_in([i.candidate.id for i in items]))
    rows = rows.filter((pl.col("time") == items[0].verdict.time).cum_sum().over("candidate") == 0)
    earlier = {row["candidate"]: Verdict(**row) for row in rows.iter_rows(named=True)}
    waiting = {"verdict": WAITING, "by": "run", "reason": "it waits for review", "note": "", "override": False}
    return [earlier.get(i.candidate.id) or replace(i.verdict, **waiting) for i in items]  # type: ignore[arg-type]


def undo(desk: Desk) -> Decision:
    """Take back the latest decision that stands. If that changed the database, a new version changes it back."""
    if not undoable(desk):
        raise BidforgeError("there is no decision to undo")
    with _one_at_a_time(desk):
        what, items = undoable(desk), [row_item(row) for row in _last_decision(desk).iter_rows(named=True)]
        merged = [item for item in items if item.verdict.verdict == ACCEPTED]
        withdrawn = [item.candidate.entry.id for item in items if item.verdict.reason == _WITHDRAWN]

        def plan(current: Database) -> list[Candidate]:
            return reversal(desk, merged, current) + _as_in(desk, items[0].verdict.parent, withdrawn, current)

        earlier, time = _earlier_verdicts(desk, items), datetime.now(UTC)
        version = impose(desk.workspace, plan) if merged or withdrawn else None
        marks = [replace(v, by=UNDO, reason="a person took the decision back", note="", time=time) for v in earlier]
        desk.workspace.add_verdicts([*marks, *earlier])
    return Decision(f"Undid {what}.{_now_at(version)}", earlier, version)
