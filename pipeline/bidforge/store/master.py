"""The entries of a version as shards: a base that is never rewritten, and the changes since.

A shard of changes has the entries' columns and `dropped`. Of the rows with one id, the last stands.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from bidforge.bidding.entry import ENTRY_SCHEMA
from bidforge.bidding.model import Model
from bidforge.errors import EntryError
from bidforge.shards import read_shard, write_shard
from bidforge.store.manifests import Manifest

BASE_ROWS = 500_000  # in a shard
MAX_FOLDED = 200_000  # rows of earlier changes that one merge may rewrite
_CHANGES = pl.Schema(ENTRY_SCHEMA | {"dropped": pl.Boolean})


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
    return [write_shard(part, folder, f"base-{len(part)}") for part in checked_entries(entries).iter_slices(BASE_ROWS)]


def write_model(folder: Path, model: Model) -> str:
    return write_shard(model.to_frame(), folder, "model")


def read_model(folder: Path, manifest: Manifest) -> Model:
    return Model.from_frame(pl.read_parquet(read_shard(folder / manifest.model)))


def _rows(name: str) -> int:
    return int(name.split("-")[1])


def _scan(folder: Path, names: Sequence[str], schema: pl.Schema) -> pl.LazyFrame:
    return pl.scan_parquet([read_shard(folder / name) for name in names]) if names else pl.LazyFrame(schema=schema)


def _latest(changes: pl.LazyFrame) -> pl.DataFrame:
    return changes.collect().filter(pl.col("id").is_last_distinct())


def scan_entries(folder: Path, manifest: Manifest) -> pl.LazyFrame:
    """Entries that were never changed, then the others by when they last were. The shards are checked at once."""
    base = _scan(folder, manifest.base, ENTRY_SCHEMA)
    if not manifest.changes:
        return base
    changes = _latest(_scan(folder, manifest.changes, _CHANGES))
    put = changes.filter(~pl.col("dropped")).drop("dropped")
    return pl.concat([base.filter(~pl.col("id").is_in(changes["id"].implode())), put.lazy()])


def write_changes(folder: Path, parent: Manifest, put: pl.DataFrame, drop: Sequence[str]) -> Manifest:
    """The parent with a shard of changes added. An id that is both dropped and put is put.

    The shard takes in the newest earlier ones while they are not much larger, so their number grows only with the
    logarithm of the number of versions.
    """
    put = checked_entries(put) if len(put) else pl.DataFrame(schema=ENTRY_SCHEMA)
    touched = pl.concat([put["id"], pl.Series(list(drop), dtype=pl.String)]).implode()
    present = scan_entries(folder, parent).select("id").filter(pl.col("id").is_in(touched)).collect()
    gone = present.filter(~pl.col("id").is_in(put["id"].implode())).with_columns(dropped=True)
    new = pl.concat([put.with_columns(pl.repeat(False, len(put)).alias("dropped")), gone], how="diagonal")
    kept, size = list(parent.changes), len(new)
    while kept and _rows(kept[-1]) <= 2 * size and size - len(new) + _rows(kept[-1]) <= MAX_FOLDED:
        size += _rows(kept.pop())
    if size:
        folded = _latest(pl.concat([_scan(folder, parent.changes[len(kept) :], _CHANGES), new.lazy()]))
        kept.append(write_shard(folded, folder, f"changes-{len(folded)}"))
    entries = parent.entries + len(put) - len(present)
    return replace(parent, changes=kept, entries=entries, put=len(put), dropped=len(gone))
