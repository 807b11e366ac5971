"""Snapshots of a database in every format, each with its version and a checksum."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from bidforge.bidding.database import Database
from bidforge.errors import BidforgeError, did_you_mean
from bidforge.exchange.alerts import bboalert, bml
from bidforge.exchange.bidbase_writing import bidbase_table
from bidforge.exchange.dealer import dealer_script
from bidforge.exchange.frequent import frequent_turns
from bidforge.exchange.importing import save_left_out
from bidforge.exchange.saving import check_target, save_text
from bidforge.exchange.sheets import LeftOut
from bidforge.exchange.spreadsheet import csv_text
from bidforge.exchange.system_book import system_book
from bidforge.exchange.vectors import vector_lines
from bidforge.store.snapshots import SNAPSHOT_FORMATS, shareable, write_snapshot

_BY_AUCTION = {"html": system_book, "bml": bml, "bboalert": bboalert, "dealer": dealer_script}
FORMATS = (*SNAPSHOT_FORMATS, "csv", *_BY_AUCTION, "bidbase", "vectors")
USUAL_AUCTIONS = 300


@dataclass(frozen=True)
class Export:
    path: Path
    format: str
    system: str
    version: int  # 0 is the shipped database
    entries: int
    checksum: str  # SHA-256: inside a Parquet or SQLite file, and beside any other in `PATH.sha256`
    left_out: list[LeftOut]  # entries that the format cannot express


def export(database: Database, path: Path, format: str, auctions: int = USUAL_AUCTIONS) -> Export:
    """Write a file, whole or not at all. The formats that go by auction cover this many of the most frequent."""
    if format not in FORMATS:
        raise BidforgeError(f"{format!r} is not an export format{did_you_mean(format, FORMATS)}")
    check_target(path)
    left_out: list[LeftOut] = []
    system, version = Path(database.info.get("system") or "system").stem, database.info.get("version", 0)
    if format in SNAPSHOT_FORMATS:
        checksum = write_snapshot(database, path.resolve(), format)
    else:
        stamp = f"bidforge database version {version}; {len(database.entries)} entries; scoring {database.scoring}"
        database = shareable(database)
        if format == "csv":
            save_text(path, csv_text(database))
        elif format == "vectors":
            save_text(path, vector_lines(database, auctions))
        elif format == "bidbase":
            table = bidbase_table(database, frequent_turns(database, auctions))
            save_text(path, table.text())
            save_left_out(path, left_out := table.left_out)
        else:
            turns = frequent_turns(database, auctions)
            save_text(path, _BY_AUCTION[format](database, turns, f"System book: {system}", stamp))
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        save_text(path.with_name(f"{path.name}.sha256"), [f"{checksum}  {path.name}\n"])
    return Export(path, format, system, version, len(database.entries), checksum, left_out)
