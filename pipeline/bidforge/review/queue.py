"""The queue: candidates with their standing verdicts, filtered, grouped by opening bid and ranked by expected gain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import polars as pl

from bidforge.bidding.entry import from_opening
from bidforge.bidding.explaining import entry_json
from bidforge.bidding.notes import format_conditions
from bidforge.bidding.situations import SITUATIONS, describe_situation
from bidforge.bidding.wording import instruction
from bidforge.bridge.auction import replay
from bidforge.bridge.calls import CALL_NAMES, FIRST_BID, format_calls, parse_calls
from bidforge.errors import AuctionError, BidforgeError, did_you_mean
from bidforge.review.desk import Desk
from bidforge.statistics import as_json
from bidforge.store.candidates import ACCEPTED, DROP, LIST, REJECTED, WAITING, Candidate, Verdict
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

    @property
    def opening(self) -> str:
        """The opening bid of its auction. Empty for an opening itself, and for a situation."""
        entry = self.candidate.entry
        auction = {"auction": entry.where, "list": entry.where, "pattern": entry.test_auction}.get(entry.scope, "")
        return next((call for call in auction.split() if call != "P"), "")

    def to_json(self) -> dict[str, Any]:
        candidate, entry = self.candidate, self.candidate.entry
        names = ("scope", "where", "tier", "order", "explanation", "pinned", "test_hand", "test_auction", "test_vul")
        whole = entry_json(entry) | {name: getattr(entry, name) for name in names}
        return {
            **vars(candidate),
            "entry": whole | {"conditions": format_conditions(entry.conditions)},
            "lines": [
                {"id": e.id, "call": e.call, "conditions": format_conditions(e.conditions)} for e in candidate.lines
            ],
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


def title(candidate: Candidate) -> str:
    """A candidate in a few words."""
    entry = candidate.entry
    if candidate.is_auction_list:
        return f"the list after {entry.where}"
    if candidate.change == LIST:
        return f"the list for “{describe_situation(entry.where).removesuffix('.')}”"
    return f"the {'removal of' if candidate.change == DROP else 'entry'} “{instruction(entry).removesuffix('.')}”"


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


# A candidate's own auction, from the opening bid. One that is for many has the auction of its test hand.
_AUCTION = (
    pl.when(pl.col("scope").is_in(["auction", "list"]))
    .then("where")
    .otherwise("test_auction")
    .str.replace(r"^(P\b ?)*", "")
)
_OPENING = pl.when(pl.col("scope") != "situation").then(_AUCTION.str.extract(r"^(\S+)"))
_OPENINGS = pl.Enum([name for call, name in CALL_NAMES.items() if call >= FIRST_BID])


def _at(text: str) -> pl.Expr:
    """Candidates whose auction begins with these calls; or those of the situations in which these words stand."""
    try:
        calls = parse_calls(text)
    except AuctionError:
        phrase = re.compile(rf"(?<!\w){re.escape(' '.join(text.lower().split()))}(?!\w)")
        named = [name for name in SITUATIONS if phrase.search(f"{name} | {describe_situation(name).lower()}")]
        return pl.col("where").is_in(named)
    replay(calls)
    return (pl.col("scope") != "situation") & _AUCTION.str.contains(rf"^{format_calls(from_opening(calls))}\b")


def _ranked(desk: Desk, wanted: Filter, also: str = "") -> tuple[pl.DataFrame, pl.Series]:
    """All the candidates, and in the order of the queue, the rows that pass a filter or have the id `also`."""
    tests = [pl.col("id").is_not_null()]
    if wanted.verdict != ANY:
        tests.append(pl.col("verdict").fill_null(WAITING) == wanted.verdict)
    if wanted.run:
        tests.append(pl.col("run") == wanted.run)
    if wanted.convention:
        tests.append(pl.col("convention") == "-".join(wanted.convention.lower().split()))
    if wanted.where.strip():
        tests.append(_at(wanted.where.strip()))
    rows = desk.workspace.candidates().collect()
    passing = rows.lazy().with_row_index().filter(pl.all_horizontal(tests) | (pl.col("id") == also))
    best = passing.select("index", "expected_gain", opening=_OPENING.cast(_OPENINGS, strict=False))
    best = best.sort("opening", "expected_gain", descending=[False, True], nulls_last=True, maintain_order=True)
    return rows, best.collect()["index"]


def select(desk: Desk, wanted: Filter, start: int = 0, count: int | None = None) -> tuple[list[Item], int]:
    """Some of the candidates that pass a filter, in the order of the queue, and how many do in all."""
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
