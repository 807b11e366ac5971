"""What a user names with `--workspace` or `Bidder.open`: a workspace, a snapshot, a system file or a shipped system."""

import os
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import from_frame
from bidforge.errors import BidforgeError, did_you_mean
from bidforge.files import WORKSPACE_VARIABLE, default_workspace
from bidforge.shards import log
from bidforge.store.books import backed_system, has_system_file
from bidforge.store.snapshots import is_snapshot, read_snapshot, shipped_database, shipped_systems
from bidforge.store.workspace import MARKER, Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS, System, load_system, shipped_name
from bidforge.systems.reading import SUFFIX

if TYPE_CHECKING:
    from bidforge.solving.bank import Bank

__all__ = [
    "Place",
    "Single",
    "Store",
    "open_database",
    "open_store",
    "open_system",
    "open_workspace",
    "shipped_database",
    "system_files",
    "system_of",
]

Place = str | PathLike[str] | None
SHIPPED, SNAPSHOT, SYSTEM_FILE = "shipped system", "snapshot", "system file"
_SNAPSHOT_SUFFIXES = (".parquet", ".sqlite", ".sqlite3", ".db")


@dataclass(frozen=True)
class Single:
    """One database outside any workspace. It reads like a workspace that has no versions yet."""

    name: str  # a shipped system's, or a path
    kind: str  # SHIPPED, SNAPSHOT or SYSTEM_FILE

    @cached_property
    def _database(self) -> Database:
        if self.kind == SNAPSHOT:
            return read_snapshot(Path(self.name))
        return shipped_database(self.name) if self.name in shipped_systems() else backed_system(self.name)

    def __str__(self) -> str:
        return self.name

    def current(self) -> int:
        return 0

    def database(self, version: int | None = None) -> Database:
        if version and version != self._database.info.get("version"):
            raise BidforgeError(f"{self.name} is a {self.kind}, and not version {version}: name a workspace")
        return self._database

    @property
    def bank(self) -> Bank:
        from bidforge.solving.bank import shipped_bank  # a single bid does not need it

        return shipped_bank()


Store = Workspace | Single


def _missing(path: Path) -> BidforgeError:
    if path.suffix.lower() in _SNAPSHOT_SUFFIXES:
        return BidforgeError(f"there is no snapshot {path}")
    beside = os.listdir(path.parent) if os.access(path.parent, os.R_OK) and path.parent.is_dir() else []  # noqa: PTH208
    hint = did_you_mean(path.name, [*SHIPPED_SYSTEMS, *beside[:1000]])
    return BidforgeError(
        f"there is no workspace, file or shipped system {str(path)!r}{hint}; `bidforge generate` makes a workspace"
    )


def open_store(place: Place, must_exist: bool = False) -> Store:
    """A path that does not exist is an error, but the default workspace stands for shipped SAYC until it is made.

    `must_exist` is for a command that passes or fails: it does not let the environment name a missing one either.
    """
    if place is None:
        return Single("sayc", SHIPPED)
    if not os.fspath(place).strip() or "\0" in os.fspath(place):
        raise BidforgeError(f"{os.fspath(place)!r} does not name a workspace, a file or a shipped system")
    path = Path(place).expanduser()
    name = "sayc" if os.fspath(place) == "shipped" else shipped_name(os.fspath(place))
    if name and not (path / MARKER).exists() and not path.is_file():
        return Single(name, SHIPPED)
    if path.is_file():
        snapshot = path.suffix.lower() in _SNAPSHOT_SUFFIXES or (path.suffix.lower() != SUFFIX and is_snapshot(path))
        return Single(str(path.absolute()), SNAPSHOT if snapshot else SYSTEM_FILE)
    if not path.exists():
        moved = bool(os.environ.get(WORKSPACE_VARIABLE))
        if path != default_workspace() or (moved and must_exist):
            raise _missing(path)
        if moved:
            log.warning("bidforge: there is no workspace %s yet, so this is the shipped SAYC database", path)
    return Workspace(path)


def open_workspace(place: Place) -> Workspace:
    """For a command that changes a workspace, and does not create one."""
    store = open_store(place)
    if isinstance(store, Single):
        raise BidforgeError(f"{store.name} is a {store.kind}, and this command needs a workspace")
    return store


def open_database(place: Place = None, version: int | None = None) -> Database:
    return open_store(place).database(version)


def system_of(database: Database) -> System:
    """A database's system as its file now reads; or as the database holds it, if it came without the file."""
    name = str(database.info.get("system", "sayc"))
    if has_system_file(name):
        return load_system(name, database.info.get("switches") or {})
    book = database.entries.filter(pl.col("origin") == "book").sort("tier", "order")
    return System(Path(name).stem, from_frame(book), {})


def system_files(place: Place) -> list[Path]:
    """The user's file that a workspace follows, if it is one and does."""
    if place is None or not (Path(place).expanduser() / MARKER).is_file():
        return []
    return [Path(m.system) for m in Workspace(place).history()[-1:] if Path(m.system).is_absolute()]


def open_system(place: Place) -> System:
    store = open_store(place)
    if isinstance(store, Single) and store.kind != SNAPSHOT:
        return load_system(store.name)
    return system_of(store.database())
