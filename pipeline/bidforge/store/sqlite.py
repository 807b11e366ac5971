"""The tables of a SQLite snapshot."""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bidforge.bidding.entry import ENTRY_SCHEMA
from bidforge.bidding.model import MODEL_SCHEMA

_BATCH = 50_000
_FLAT = {name: kind for name, kind in ENTRY_SCHEMA.items() if name != "conditions"}
_CONDITIONS = {"row": pl.Int64, "feature": pl.String, "low": pl.Float64, "high": pl.Float64}
_SQL_TYPES = {pl.String: "TEXT", pl.Int64: "INTEGER", pl.Boolean: "INTEGER", pl.Float64: "REAL"}
_COLUMNS = ", ".join(f'"{name}" {_SQL_TYPES[kind.base_type()]}' for name, kind in _FLAT.items())
# `snapshot` comes first, so that its checksum stands before any user's text.
_TABLES = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE snapshot (name TEXT, value TEXT);
CREATE TABLE entries (row INTEGER PRIMARY KEY, {_COLUMNS});
CREATE TABLE conditions (
    row INTEGER REFERENCES entries, number INTEGER, feature TEXT, low REAL, high REAL, PRIMARY KEY (row, number)
) WITHOUT ROWID;
CREATE TABLE model (part TEXT, key INTEGER, numbers BLOB);
"""


def _insert(connection: sqlite3.Connection, table: str, frame: pl.DataFrame) -> None:
    connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * frame.width)})", frame.iter_rows())


def write_tables(path: Path, header: dict[str, str], parts: Iterable[pl.DataFrame], model: pl.DataFrame) -> None:
    try:
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.executescript(_TABLES)
            connection.executemany("INSERT INTO snapshot VALUES (?, ?)", sorted(header.items(), reverse=True))
            start = 0
            for entries in parts:
                part, start = entries.with_row_index("row", start), start + len(entries)
                _insert(connection, "entries", part.drop("conditions"))
                count = pl.col("conditions").list.len()
                conditions = part.filter(count > 0).select("row", pl.int_ranges(count).alias("number"), "conditions")
                _insert(connection, "conditions", conditions.explode("number", "conditions").unnest("conditions"))
            rows = ((part, key, np.array(numbers, "<f4").tobytes()) for part, key, numbers in model.iter_rows())
            connection.executemany("INSERT INTO model VALUES (?, ?, ?)", rows)
    except sqlite3.OperationalError as error:  # such as a full disk
        raise OSError(str(error)) from None


@contextmanager
def connect(data: bytes) -> Iterator[sqlite3.Connection]:
    """Read from the very bytes whose checksum was taken."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(data)
        yield connection


def read_header(connection: sqlite3.Connection) -> dict[str, str]:
    return dict(connection.execute("SELECT name, value FROM snapshot"))


def _select(connection: sqlite3.Connection, schema: dict[str, Any], source: str) -> pl.DataFrame:
    names = ", ".join(f'"{name}"' for name in schema)
    cursor = connection.execute(f"SELECT {names} FROM {source}")
    parts = [pl.DataFrame(schema=schema)]
    while rows := cursor.fetchmany(_BATCH):
        parts.append(pl.DataFrame(rows, schema=schema, orient="row"))
    return pl.concat(parts, rechunk=True).with_columns(pl.col(pl.Float64).fill_null(math.nan))  # SQLite has no NaN


def read_tables(connection: sqlite3.Connection) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The entries and the model."""
    entries = _select(connection, {"row": pl.Int64} | _FLAT, "entries ORDER BY row")
    conditions = _select(connection, _CONDITIONS, "conditions ORDER BY row, number").cast({"feature": pl.Categorical})
    lists = conditions.group_by("row").agg(conditions=pl.struct("feature", "low", "high"))
    entries = entries.join(lists, on="row", how="left", maintain_order="left")
    entries = entries.with_columns(pl.col("conditions").fill_null(pl.lit([], ENTRY_SCHEMA["conditions"])))
    parts, keys, blobs = zip(*connection.execute("SELECT part, key, numbers FROM model"), strict=True)
    model = pl.DataFrame(
        [parts, keys, [np.frombuffer(blob, "<f4").tolist() for blob in blobs]], MODEL_SCHEMA, orient="col"
    )
    return entries.select(*ENTRY_SCHEMA), model
