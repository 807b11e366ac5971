"""Candidates and verdicts as numbered shards, and the two joined as one table."""

import threading
from collections.abc import Iterable
from dataclasses import fields
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from bidforge.bidding.entry import ENTRY_SCHEMA, entry_row, row_entry
from bidforge.shards import read_or_skip, shard_names, write_shard
from bidforge.store.candidates import Candidate, Verdict

CANDIDATES, VERDICTS = "candidates", "verdicts"
_TYPES: dict[Any, Any] = {
    str: pl.String,
    int: pl.Int64,
    float: pl.Float64,
    bool: pl.Boolean,
    datetime: pl.Datetime("us", "UTC"),
}
# An entry's columns keep their names in a candidate's row, except those that the candidate or its verdict needs.
_ENTRY_COLUMNS = {
    name: f"entry_{name}" if name in ("id", "boards", "gain", "margin") else name for name in ENTRY_SCHEMA
}
_OWN = {field.name: _TYPES[field.type] for field in fields(Candidate) if field.name not in ("entry", "lines")}
_LINES = {"lines": pl.List(pl.Struct(ENTRY_SCHEMA))}
SCHEMAS = {
    CANDIDATES: pl.Schema(_OWN | {_ENTRY_COLUMNS[name]: kind for name, kind in ENTRY_SCHEMA.items()} | _LINES),
    VERDICTS: pl.Schema({field.name: _TYPES[field.type] for field in fields(Verdict)}),
}
_ADDED: dict[str, Any] = {"lines": [], "shown": "", "tolerance": 0, "rate": 0, "tried": 0}  # since format 1


def candidate_row(candidate: Candidate) -> dict[str, Any]:
    entry = {_ENTRY_COLUMNS[name]: value for name, value in entry_row(candidate.entry).items()}
    return {name: getattr(candidate, name) for name in _OWN} | entry | {"lines": list(map(entry_row, candidate.lines))}


def row_candidate(row: dict[str, Any]) -> Candidate:
    """The candidate in a row of `Workspace.candidates()`."""
    entry = row_entry({name: row[column] for name, column in _ENTRY_COLUMNS.items()})
    return Candidate(entry=entry, lines=tuple(map(row_entry, row["lines"])), **{name: row[name] for name in _OWN})


def append(folder: Path, rows: Iterable[dict[str, Any]]) -> None:
    """Add a shard after the others. Two writers at once may take one number, but not one name."""
    frame = pl.DataFrame(list(rows), schema=SCHEMAS[folder.name])
    if len(frame):
        last = max(shard_names(folder), default="0-")
        write_shard(frame, folder, f"{int(last.split('-')[0]) + 1:08d}")


class _Shards:
    """The rows of one folder, in the order written. Shards never change, so only new ones are read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names: list[str] = []
        self.rows = pl.DataFrame(schema=SCHEMAS[folder.name])

    def _read(self, data: bytes) -> pl.DataFrame:
        rows, schema = pl.read_parquet(data), SCHEMAS[self.folder.name]
        if rows.width < len(schema):  # format 1
            lacking = {name: pl.lit(_ADDED[name], schema[name]) for name in schema if name not in rows.columns}
            rows = rows.with_columns(**lacking).select(*schema)
        return rows

    def refresh(self) -> bool:
        names = shard_names(self.folder)
        if names == self.names:
            return False
        known = len(self.names) if names[: len(self.names)] == self.names else 0
        new = {name: data for name in names[known:] if (data := read_or_skip(self.folder / name))}
        parts = [self.rows if known else self.rows.clear(), *map(self._read, new.values())]
        self.rows, self.names = pl.concat(parts, rechunk=True), [*names[:known], *new]
        return True


class Ledger:
    def __init__(self, root: Path) -> None:
        self._lock = threading.Lock()
        self._candidates, self._verdicts = _Shards(root / CANDIDATES), _Shards(root / VERDICTS)
        self._latest = self._candidates.rows
        self._joined: pl.DataFrame | None = None

    def verdicts(self) -> pl.DataFrame:
        with self._lock:
            if self._verdicts.refresh():
                self._joined = None
            return self._verdicts.rows

    def joined(self) -> pl.DataFrame:
        self.verdicts()
        with self._lock:
            if self._candidates.refresh():
                self._latest, self._joined = self._candidates.rows.filter(pl.col("id").is_last_distinct()), None
            if self._joined is None:
                verdicts = self._verdicts.rows.filter(pl.col("candidate").is_last_distinct())
                verdicts = verdicts.rename({"candidate": "id", "parent": "verdict_parent"})
                found = self._latest.select("id").join(verdicts, on="id", how="left", maintain_order="left")
                found = found.drop("id").with_columns(
                    pl.col("reason", "by", "note", "shown").fill_null(""),
                    pl.col("boards", "frequency", "gain", "margin", "tolerance", "rate", "tried").fill_null(0),
                    pl.col("override").fill_null(False),
                    expected_gain=(pl.col("frequency") * pl.col("gain")).fill_null(0),
                )
                self._joined = self._latest.hstack(found)
            return self._joined


@lru_cache(maxsize=4)
def ledger(root: Path) -> Ledger:
    """One for each workspace in a process, so that a server reads a shard once."""
    return Ledger(root)
