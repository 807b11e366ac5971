"""Which entries differ between two databases, and how many boards each of them touches."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.wording import sentence
from bidforge.bridge.auctions import NO_ENTRY, Auctions
from bidforge.bridge.boards import Boards
from bidforge.match.duplicate import first_differences
from bidforge.store.differences import ADDED, CHANGED, DROPPED, entry_changes

_NO_EFFECT = ["explanation", "alert", "pinned"]  # on any call


def responsible(changes: pl.DataFrame, rows: np.ndarray) -> np.ndarray:
    """For calls that differ, made by `rows` as [new or old, call]: which of the changes did it, or NO_ENTRY.

    A new or changed entry that makes the call answers for it; otherwise the one that made it before.
    """
    found, matters = (
        [],
        (pl.col("change") != CHANGED) | (pl.col("fields").list.set_difference(_NO_EFFECT).list.len() > 0),
    )
    for side, made in zip(("new", "old"), rows, strict=True):
        listed = changes.with_row_index().filter(matters, pl.col(side) != NO_ENTRY)
        numbers = pl.Series(made, dtype=pl.Int64).replace_strict(listed[side], listed["index"], default=NO_ENTRY)
        found.append(numbers.cast(pl.Int64).to_numpy())
    return np.where(found[0] == NO_ENTRY, found[1], found[0])


@dataclass(frozen=True)
class Change:
    id: str
    change: str  # ADDED, CHANGED or DROPPED
    fields: list[str]  # of a changed entry
    before: str  # the entry as a sentence; empty if it did not exist
    after: str
    touches: int  # boards on which it makes a call, before or after
    alters: int  # boards whose auction first differs because of it


@dataclass(frozen=True)
class Difference:
    boards: int
    altered: int  # boards whose auction differs
    indirectly: int  # of those, the ones where unchanged entries read an earlier call in another way
    counts: dict[str, int]  # of all the entries that differ, by kind of change
    changes: list[Change]  # those that alter most boards first

    def lines(self) -> list[str]:
        counts = ", ".join(f"{count:,} {change}" for change, count in self.counts.items())
        lines = [f"Entries: {counts}. The auction differs on {self.altered:,} of {self.boards:,} random boards."]
        if self.indirectly:
            lines.append(f"On {self.indirectly:,} of them no changed entry calls: what earlier calls show has changed.")
        if self.changes:
            lines += ["", f"{'Touches':>8}{'Alters':>8}"]
        for change in self.changes:
            fields = f" ({', '.join(change.fields)})" if change.fields else ""
            lines.append(f"{change.touches:8,}{change.alters:8,}  {change.change} {change.id}{fields}")
            texts = {change.before: "-", change.after: " " if change.before == change.after else "+"}
            lines += [f"{sign:>19} {text}" for text, sign in texts.items() if text]
        if hidden := sum(self.counts.values()) - len(self.changes):
            lines.append(f"and {hidden:,} more")
        return lines


def _touches(changes: pl.DataFrame, new: Auctions, old: Auctions) -> np.ndarray:
    used = pl.concat(
        pl.DataFrame({side: table.rows.astype(np.int64), "board": table.board_of_call()})
        .join(changes.with_row_index().filter(pl.col(side) != NO_ENTRY), on=side)
        .select("index", "board")
        for side, table in (("new", new), ("old", old))
    )
    return np.bincount(used.unique()["index"].to_numpy(), minlength=len(changes))


def difference(new: Database, old: Database, boards: Boards, limit: int | None = None) -> Difference:
    """Compare the entries, and the auctions that each database has with itself. Lists at most `limit` entries."""
    changes, tables = entry_changes(new.entries, old.entries), (new.play(boards), old.play(boards))
    altered, place = first_differences(*tables)
    causes = responsible(changes, np.stack([table.rows[table.starts[altered] + place] for table in tables]))
    counted = changes.with_columns(
        touches=_touches(changes, *tables), alters=np.bincount(causes[causes != NO_ENTRY], minlength=len(changes))
    ).sort("alters", "touches", descending=True, maintain_order=True)
    listed = []
    for row in counted[:limit].iter_rows(named=True):
        before, after = (
            "" if number == NO_ENTRY else sentence(database.entry(number))
            for database, number in ((old, row.pop("old")), (new, row.pop("new")))
        )
        listed.append(Change(before=before, after=after, **row))
    counts = {change: int((changes["change"] == change).sum()) for change in (ADDED, CHANGED, DROPPED)}
    return Difference(len(boards), len(altered), int((causes == NO_ENTRY).sum()), counts, listed)
