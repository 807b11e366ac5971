"""Putting a system file's book in front of generated entries, without a run."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import to_frame
from bidforge.bidding.index import MATCHER_COLUMNS
from bidforge.bidding.model import unmeasured_model
from bidforge.store.differences import entry_changes
from bidforge.store.snapshots import shipped_database, shipped_systems
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system, system_path

FOR_ONE_AUCTION = (pl.col("origin") == "generated") & (pl.col("key") != 0)  # auction lists and exact auctions


def system_name(system: str | Path) -> str:
    """How a workspace remembers a system: a shipped one by its name, a user's by its full path."""
    path = system_path(system)
    shipped = path.stem in SHIPPED_SYSTEMS and path.resolve() == system_path(path.stem).resolve()
    return path.stem if shipped else str(path.resolve())


def has_system_file(name: str) -> bool:
    """Whether a remembered system is read from a file. A snapshot gives only the name that a user's file had."""
    return name in SHIPPED_SYSTEMS or Path(name).is_absolute()


def bid_alike(book: pl.DataFrame, other: pl.DataFrame) -> bool:
    return entry_changes(book, other, [name for name in MATCHER_COLUMNS if name != "id"]).is_empty()


def backed_system(system: str | Path, switches: Mapping[str, bool] = {}) -> Database:
    """A system's book, with the situation entries of the shipped system that it extends, or else of SAYC.

    What was fitted or measured for single auctions means something else under another book, and is left out.
    """
    loaded = load_system(system, switches)
    base = shipped_database(next((name for name in reversed(loaded.bases) if name in shipped_systems()), "sayc"))
    book, behind, model = to_frame(loaded.entries), base.entries.filter(origin="generated"), base.model
    if not bid_alike(book, base.entries.filter(origin="book")):
        behind, none = behind.filter(~FOR_ONE_AUCTION), unmeasured_model()
        model = replace(model, keys=none.keys, pictures=none.pictures, frequencies=none.frequencies)
    info = {"version": 0, "system": system_name(system), "switches": dict(switches)}
    return Database(pl.concat([book, behind]), model, base.scoring, info)
