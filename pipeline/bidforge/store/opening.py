"""Open a database wherever it lives: a workspace, a snapshot, or the package."""

from os import PathLike
from pathlib import Path

from bidforge.bidding.database import Database
from bidforge.errors import BidforgeError
from bidforge.store.snapshots import read_snapshot, shipped_database
from bidforge.store.workspace import Workspace

__all__ = ["open_database", "shipped_database"]

_SNAPSHOT_SUFFIXES = (".parquet", ".sqlite", ".sqlite3", ".db")


def open_database(path: str | PathLike[str] | None = None, version: int | None = None) -> Database:
    """No path, and an empty or missing workspace, stand for the shipped SAYC database."""
    if path is None:
        if version:
            raise BidforgeError(f"version {version} needs a workspace")
        return shipped_database()
    path = Path(path).expanduser()
    if not path.exists() and path.suffix.lower() in _SNAPSHOT_SUFFIXES:
        raise BidforgeError(f"there is no snapshot {path}")
    if not path.is_file():
        return Workspace(path).database(version)
    database = read_snapshot(path)
    if version is not None and version != database.info.get("version"):
        raise BidforgeError(f"{path} is a snapshot of one version, and that is not version {version}")
    return database
