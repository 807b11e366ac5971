"""Which entries differ between two tables of them."""

from collections.abc import Sequence

import polars as pl

from bidforge.bidding.entry import ENTRY_SCHEMA
from bidforge.bridge.auctions import NO_ENTRY

ADDED, CHANGED, DROPPED = "added", "changed", "dropped"
# Line numbers and order numbers shift whenever a line is inserted, and evidence and test hands are only a record.
_RECORDS = ("key", "order", "source", "boards", "gain", "margin", "test_hand", "test_auction", "test_vul")
EVERY_FIELD = tuple(name for name in ENTRY_SCHEMA if name != "id")
MEANING = (*(name for name in EVERY_FIELD if name not in _RECORDS), "place")


def _moved() -> pl.Expr:
    """Whether an entry has another place among those that stayed in its list."""
    lists = ("tier", "scope", "where")
    stayed = pl.all_horizontal(pl.col(name) == pl.col(f"{name}_right") for name in lists)
    now, before = (pl.when(stayed).then(order).rank("min").over(lists) for order in ("order", "order_right"))
    return now != before


def entry_changes(new: pl.DataFrame, old: pl.DataFrame, fields: Sequence[str] = MEANING) -> pl.DataFrame:
    """One row an entry that differs, by id: id, change, fields, and its row in `new` and `old` (NO_ENTRY if absent).

    `fields` are those compared. Among them `place` stands for the order within a list, whatever its numbers.
    """
    now, before = (entries.lazy().with_row_index(row) for entries, row in ((new, "new"), (old, "old")))
    both = pl.col("new").is_not_null() & pl.col("old").is_not_null()
    differs = {name: pl.col(name) != pl.col(f"{name}_right") for name in fields if name != "place"}
    differs |= {"order": _moved()} if "place" in fields else {}
    return (
        now.join(before, on="id", how="full", coalesce=True)
        .select("id", "new", "old", **differs)
        .filter(~both | pl.any_horizontal(list(differs)))
        .select(
            "id",
            pl.col("new", "old").cast(pl.Int64).fill_null(NO_ENTRY),
            change=pl.when(both)
            .then(pl.lit(CHANGED))
            .when(pl.col("old").is_null())
            .then(pl.lit(ADDED))
            .otherwise(pl.lit(DROPPED)),
            fields=pl.concat_list(pl.when(name).then(pl.lit(name)) for name in differs).list.drop_nulls(),
        )
        .sort("id")
        .collect()
    )
