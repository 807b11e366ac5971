"""Databases in parts. A large one is indexed straight from its files, and its table is read only if asked for."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, row_entry
from bidforge.bidding.index import Index, Part, build_index
from bidforge.bidding.model import Model
from bidforge.shards import ROW_GROUP

LARGE = 50_000  # entries
PART_ROWS = 8 * ROW_GROUP


def scan(parts: Sequence[Part]) -> pl.LazyFrame:
    return pl.concat(part.live() for part in parts)


class _LargeDatabase(Database):
    parts: Sequence[Part] = ()  # none in a copy made by `dataclasses.replace`, which is given its entries

    @cached_property
    def entries(self) -> pl.DataFrame:  # type: ignore[override]
        return scan(self.parts).collect().rechunk()

    @cached_property
    def index(self) -> Index:
        return build_index(self.parts or self.entries, self.model)

    def entry(self, row: int) -> Entry:
        if row in self._read or "entries" in vars(self):
            return super().entry(row)
        place = row
        for part in self.parts:
            if 0 <= place < part.size:
                place += int(np.searchsorted(part.dead - np.arange(len(part.dead)), place, side="right"))
                return self._read.setdefault(row, row_entry(part.rows.slice(place, 1).collect().row(0, named=True)))
            place -= part.size
        raise IndexError(f"there is no entry in row {row}")


def from_parts(parts: Sequence[Part], model: Model, scoring: str, info: dict[str, Any]) -> Database:
    if sum(part.size for part in parts) <= LARGE:
        return Database(scan(parts).collect().rechunk(), model, scoring, info)
    database = object.__new__(_LargeDatabase)
    vars(database).update(parts=parts, model=model, scoring=scoring, info=info)
    return database


def split(rows: pl.LazyFrame, count: int) -> list[Part]:
    return [
        Part(rows.slice(start, PART_ROWS), min(PART_ROWS, count - start)) for start in range(0, count or 1, PART_ROWS)
    ]


def parts_of(database: Database) -> Sequence[Part]:
    return getattr(database, "parts", ()) or split(database.entries.lazy(), len(database.entries))
