"""The entries of a version as shards: a base that is never rewritten, and the changes since.

A shard of changes has the entries' columns, `dropped`, and `replaces`: the row of the base with the same id, if any.
Of the changes to one id, the last stands.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.entry import ENTRY_SCHEMA
from bidforge.bidding.index import Part
from bidforge.bidding.model import Model
from bidforge.errors import EntryError
from bidforge.shards import read_shard, write_shard
from bidforge.store.manifests import Manifest
from bidforge.store.parts import LARGE, PART_ROWS, scan

MAX_FOLDED = 200_000  # rows of earlier changes that one merge may rewrite
_CHANGES = pl.Schema(ENTRY_SCHEMA | {"dropped": pl.Boolean, "replaces": pl.Int64})


def checked_entries(entries: pl.DataFrame) -> pl.DataFrame:
    """Refuse a table that would make a stored version unusable."""
    if missing := [name for name in ENTRY_SCHEMA if name not in entries.columns]:
        raise EntryError(f"the entries have no column {missing[0]!r}")
    entries = entries.select(*ENTRY_SCHEMA).cast(ENTRY_SCHEMA)
    if empty := [column.name for column in entries if column.has_nulls()]:
        raise EntryError(f"an entry has no {empty[0]}")
    if entries["id"].n_unique() < len(entries):
        raise EntryError(f"two entries have the id {entries['id'].filter(entries['id'].is_duplicated())[0]!r}")
    return entries


def write_base(folder: Path, entries: pl.DataFrame) -> list[str]:
    """A large base is stored list by list, which makes it smaller and quicker to index. Ties keep their order."""
    entries = checked_entries(entries).rechunk()
    rows = np.arange(len(entries))
    if len(entries) > LARGE:
        lists = entries.select("key", "tier", "order", row=rows)
        rows = lists.sort(lists.columns)["row"].to_numpy()
    shards = (entries[rows[start : start + PART_ROWS]] for start in range(0, len(rows), PART_ROWS))
    return [write_shard(shard, folder, f"base-{len(shard)}") for shard in shards]


def write_model(folder: Path, model: Model) -> str:
    return write_shard(model.to_frame(), folder, "model")


def read_model(folder: Path, manifest: Manifest) -> Model:
    return Model.from_frame(pl.read_parquet(read_shard(folder / manifest.model)))


def _rows(name: str) -> int:
    return int(name.split("-")[1])


def _scans(folder: Path, names: Sequence[str]) -> list[pl.LazyFrame]:
    """The shards are checked now, and held in memory as they are stored."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return [pl.scan_parquet(data) for data in pool.map(read_shard, [folder / name for name in names])]


def _latest(changes: Sequence[pl.LazyFrame]) -> pl.DataFrame:
    return pl.concat([pl.LazyFrame(schema=_CHANGES), *changes]).collect().filter(pl.col("id").is_last_distinct())


def read_parts(folder: Path, manifest: Manifest) -> list[Part]:
    """The entries that were never changed, then the others by when they last were."""
    changes = _latest(_scans(folder, manifest.changes))
    dead = changes["replaces"].drop_nulls().sort().to_numpy()
    parts, start = [], 0
    for name, rows in zip(manifest.base, _scans(folder, manifest.base), strict=True):
        end = start + _rows(name)
        parts.append(Part(rows, _rows(name), dead[slice(*np.searchsorted(dead, [start, end]))] - start))
        start = end
    put = changes.filter(~pl.col("dropped")).select(*ENTRY_SCHEMA)
    return [*parts, Part(put.lazy(), len(put))]


def touched_between(folder: Path, one: Manifest, other: Manifest) -> pl.Expr:
    """A filter that passes every entry that differs between two versions, and few others if they share their base."""
    differing = sorted(set(one.changes) ^ set(other.changes))
    if one.base != other.base or not all((folder / name).exists() for name in differing):
        return pl.lit(True)
    return pl.col("id").is_in(_latest(_scans(folder, differing))["id"].implode())


def write_changes(folder: Path, parent: Manifest, put: pl.DataFrame, drop: Sequence[str]) -> Manifest:
    """The parent with a shard of changes added. An id that is both dropped and put is put.

    The shard takes in the newest earlier ones while they are not much larger, so their number grows only with the
    logarithm of the number of versions.
    """
    put = checked_entries(put) if len(put) else pl.DataFrame(schema=ENTRY_SCHEMA)
    dropped = pl.DataFrame({"id": list(drop)}, {"id": pl.String}).unique(maintain_order=True)
    dropped = dropped.filter(~pl.col("id").is_in(put["id"].implode()))
    touched = pl.col("id").is_in(pl.concat([put["id"], dropped["id"]]).implode())

    base = pl.concat([pl.LazyFrame(schema=ENTRY_SCHEMA), *_scans(folder, parent.base)]).select("id")
    in_base = base.with_row_index("replaces").filter(touched).cast({"replaces": pl.Int64}).collect()
    earlier = _scans(folder, parent.changes)
    states = [in_base.lazy().select("id", dropped=False), *(rows.select("id", "dropped") for rows in earlier)]
    present = pl.concat(states).filter(touched).collect().filter(pl.col("id").is_last_distinct(), ~pl.col("dropped"))
    dropped = dropped.filter(pl.col("id").is_in(present["id"].implode()))
    changed = replace(parent, entries=parent.entries + len(put) - len(present), put=len(put), dropped=len(dropped))

    if len(put) > max(MAX_FOLDED, parent.entries // 2):  # most of the database is new
        entries = pl.concat([scan(read_parts(folder, parent)).filter(~touched).collect(), put])
        return replace(changed, base=write_base(folder, entries), changes=[])
    new = pl.concat([put, dropped], how="diagonal").with_columns(dropped=pl.int_range(pl.len()) >= len(put))
    new = new.join(in_base, on="id", how="left", maintain_order="left")
    kept, size = list(parent.changes), len(new)
    while kept and _rows(kept[-1]) <= 2 * size and size - len(new) + _rows(kept[-1]) <= MAX_FOLDED:
        size += _rows(kept.pop())
    folded = _latest([*earlier[len(kept) :], new.lazy()])
    if not kept:  # then nothing is left to drop but rows of the base
        folded = folded.filter(~pl.col("dropped") | pl.col("replaces").is_not_null())
    if len(folded):
        kept.append(write_shard(folded, folder, f"changes-{len(folded)}"))
    return replace(changed, changes=kept)
