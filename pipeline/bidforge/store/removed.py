"""The entries of versions that gc has removed, so that a decision can be taken back however old it is.

For each such version one small shard stays. It holds, as they were, the entries that the next version changed or
dropped, and the ids of those that it added.
"""

import polars as pl

from bidforge.bidding.entry import ENTRY_SCHEMA
from bidforge.errors import BidforgeError
from bidforge.shards import read_shard, shard_names, write_shard
from bidforge.store import master
from bidforge.store.differences import ADDED, EVERY_FIELD, entry_changes
from bidforge.store.parts import scan
from bidforge.store.workspace import MASTER, REMOVED, Workspace


class NoRecord(BidforgeError):
    """Release 0.1.0 removed the version, or it was damaged by then."""


def _rows(workspace: Workspace, version: int) -> pl.LazyFrame:
    return scan(master.read_parts(workspace.path / MASTER, workspace.manifest(version)))


def entries_at(workspace: Workspace, version: int, among: pl.Expr) -> pl.DataFrame:
    """The entries of a version that pass a filter, even if gc has removed it."""
    if not version:
        return workspace.database(0).entries.filter(among)
    workspace.manifest(version)
    kept = min((number for number in workspace.kept() if number >= version), default=workspace.current())
    folder = workspace.path / REMOVED
    names = {int(name.split("-")[0]): name for name in shard_names(folder)}
    if not all(number in names for number in range(version, kept)):
        raise NoRecord(f"version {version} of {workspace.path} was removed by gc, with no record of its entries")
    steps = [pl.read_parquet(read_shard(folder / names[number])) for number in range(version, kept)]
    rows = _rows(workspace, kept)
    if steps:
        then = pl.concat(steps).filter(pl.col("id").is_first_distinct())
        since = pl.col("id").is_in(then["id"].implode())
        rows = pl.concat([rows.filter(~since), then.lazy().filter("existed").select(*ENTRY_SCHEMA)])
    return rows.filter(among).collect()


def keep_entries(workspace: Workspace, version: int) -> None:
    """Store what `entries_at` will need once this version's shards are gone."""
    touched = master.touched_between(workspace.path / MASTER, *map(workspace.manifest, (version, version + 1)))
    old, new = (entries_at(workspace, number, touched) for number in (version, version + 1))
    changes = entry_changes(new, old, EVERY_FIELD)
    before = old[changes.filter(pl.col("change") != ADDED)["old"]].with_columns(existed=True)
    added = changes.filter(change=ADDED).select("id", existed=False)
    write_shard(pl.concat([before, added], how="diagonal"), workspace.folder(REMOVED), f"{version:08d}")
