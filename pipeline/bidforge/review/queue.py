"""The queue: candidates with their standing verdicts, filtered and ranked by expected gain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import polars as pl

from bidforge.bidding.explaining import entry_json
from bidforge.bidding.notes import format_conditions
from bidforge.bidding.position import Position
from bidforge.bidding.situations import SITUATIONS, describe_situation
from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.errors import AuctionError, BidforgeError, did_you_mean
from bidforge.review.desk import Desk
from bidforge.statistics import as_json
from bidforge.store.candidates import ACCEPTED, REJECTED, WAITING, Candidate, Verdict
from bidforge.store.ledger import row_candidate

ANY = "all"
VERDICTS = (WAITING, ACCEPTED, REJECTED, ANY)
_SHORTEST_ID = 4


@dataclass(frozen=True)
class Item:
    candidate: Candidate
    verdict: Verdict  # the one that stands

    @property
    def expected_gain(self) -> float:
        """On a board dealt at random."""
        return self.verdict.frequency * self.verdict.gain

    def to_json(self) -> dict[str, Any]:
        candidate, entry = self.candidate, self.candidate.entry
        names = ("scope", "where", "tier", "order", "explanation", "pinned", "test_hand", "test_auction", "test_vul")
        whole = entry_json(entry) | {name: getattr(entry, name) for name in names}
        return {
            **vars(candidate),
            "entry": whole | {"conditions": format_conditions(entry.conditions)},
            **verdict_json(self.verdict),
            "expected_gain": self.expected_gain,
        }


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    told = as_json(verdict) | {"time": verdict.time.isoformat(), "validated_against": verdict.parent}
    return {name: value for name, value in told.items() if name not in ("candidate", "parent")}


def row_item(row: dict[str, Any]) -> Item:
    """The item in a row of `Workspace.candidates()`."""
    if row["verdict"] is None:  # its run stopped between storing it and storing its verdict
        verdict = Verdict(candidate=row["id"], verdict=WAITING, reason="it has not been validated", parent=0)
    else:
        stored = row | {"candidate": row["id"], "parent": row["verdict_parent"]}
        verdict = Verdict(**{field.name: stored[field.name] for field in fields(Verdict)})
    return Item(row_candidate(row), verdict)


@dataclass(frozen=True)
class Filter:
    verdict: str = WAITING
    run: str = ""
    where: str = ""  # an auction, or words of a situation
    convention: str = ""

    def __post_init__(self) -> None:
        if self.verdict not in VERDICTS:
            raise BidforgeError(f"unknown verdict {self.verdict[:30]!r}{did_you_mean(self.verdict, VERDICTS)}")

    def changes(self) -> dict[str, Any]:
        """The fields that differ from those of the whole waiting queue."""
        return {name: value for name, value in vars(self).items() if value != getattr(Filter, name)}


def _at(desk: Desk, text: str) -> pl.Expr:
    """Entries for the next call of an auction or for what follows it; or those whose situation has all the words."""
    where = pl.col("where")
    try:
        calls = parse_calls(text)
    except AuctionError:
        words = text.lower().split()
        told = {name: f"{name} {describe_situation(name).lower()}" for name in SITUATIONS}
        named = [name for name in SITUATIONS if all(word in told[name] for word in words)]
        return where.is_in(named) | where.str.starts_with(text)
    position, written = Position(desk.database, calls), format_calls(calls)
    opened = re.sub(r"^(P\b ?)*", "", written)
    follows = (pl.col("scope") == "auction") & where.str.contains(rf"^(P )*{written}\b")
    pattern = (pl.col("scope") == "pattern") & where.str.contains(rf"^{opened}\b" if opened else "^$")
    if position.over:
        return follows | pattern
    applying = desk.database.entries["id"].gather(position.rows())
    return follows | pattern | (where == position.situation) | pl.col("entry_id").is_in(applying.implode())


def _ranked(desk: Desk, wanted: Filter, also: str = "") -> tuple[pl.DataFrame, pl.Series]:
    """All the candidates, and the rows of those that pass a filter or have the id `also`, best first."""
    tests = [pl.col("id").is_not_null()]
    if wanted.verdict != ANY:
        tests.append(pl.col("verdict").fill_null(WAITING) == wanted.verdict)
    if wanted.run:
        tests.append(pl.col("run") == wanted.run)
    if wanted.convention:
        tests.append(pl.col("convention") == "-".join(wanted.convention.lower().split()))
    if wanted.where.strip():
        tests.append(_at(desk, wanted.where.strip()))
    rows = desk.workspace.candidates().collect()
    passing = rows.lazy().with_row_index().filter(pl.all_horizontal(tests) | (pl.col("id") == also))
    best = passing.select("index", "expected_gain").sort("expected_gain", descending=True, maintain_order=True)
    return rows, best.collect()["index"]


def select(desk: Desk, wanted: Filter, start: int = 0, count: int | None = None) -> tuple[list[Item], int]:
    """Some of the candidates that pass a filter, best first, and how many do in all."""
    rows, best = _ranked(desk, wanted)
    return [row_item(row) for row in rows[best.slice(start, count)].iter_rows(named=True)], len(best)


def following(desk: Desk, wanted: Filter, item: Item) -> str | None:
    """The id of the candidate that comes after this one in the queue."""
    rows, best = _ranked(desk, wanted, item.candidate.id)
    ids = rows["id"].gather(best)
    return next(iter(ids.slice((ids.index_of(item.candidate.id) or 0) + 1, 1)), None)


def find(desk: Desk, ids: Sequence[str]) -> list[Item]:
    """Candidates by their ids, or by enough of the start of each, in the order asked for and without repeats."""
    rows, wanted = desk.workspace.candidates().collect(), list(dict.fromkeys(name.strip() for name in ids))
    found = {row["id"]: row for row in rows.filter(pl.col("id").is_in(wanted)).iter_rows(named=True)}
    for name in (name for name in wanted if name not in found):
        matches = rows.filter(pl.col("id").str.starts_with(name.lower()))
        if len(name) < _SHORTEST_ID or matches.is_empty():
            raise BidforgeError(f"there is no candidate {name[:60]!r} in {desk.workspace.path}")
        if len(matches) > 1:
            raise BidforgeError(f"{len(matches):,} candidates start with {name!r}: give more of the id")
        found[name] = matches.row(0, named=True)
    return list({found[name]["id"]: row_item(found[name]) for name in wanted}.values())


def history(desk: Desk, candidate: str) -> list[Verdict]:
    """Every verdict on a candidate, oldest first. An undo stores an earlier one again, which is given once."""
    return list(dict.fromkeys(desk.workspace.verdicts(candidate)))


def choices(desk: Desk, column: str) -> list[str]:
    """The runs or conventions that candidates have, in order."""
    return sorted(filter(None, desk.workspace.candidates().select(pl.col(column).unique()).collect()[column]))


def tally(desk: Desk) -> dict[str, dict[str, int]]:
    """For each run, how many of its candidates now have each verdict."""
    counts = desk.workspace.candidates().group_by("run", pl.col("verdict").fill_null(WAITING)).len().collect()
    runs: dict[str, dict[str, int]] = {}
    for run, verdict, count in counts.iter_rows():
        runs.setdefault(run, dict.fromkeys((ACCEPTED, REJECTED, WAITING), 0))[verdict] = count
    return runs
