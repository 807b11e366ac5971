"""Complete snapshots: one Parquet or SQLite file that bids exactly as its source. See docs/snapshots.md."""

import base64
import hashlib
import json
import mmap
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import ENTRY_SCHEMA
from bidforge.bidding.model import Model
from bidforge.errors import BidforgeError, did_you_mean
from bidforge.files import DATA
from bidforge.shards import ROW_GROUP, Damaged, parquet_bytes, writing
from bidforge.store.manifests import plain
from bidforge.store.parts import from_parts, parts_of, scan, split

FORMAT = 2  # 1 had no auction lists
SNAPSHOT_FORMATS = ("parquet", "sqlite")
SHIPPED_DATABASES = DATA / "databases"
_MAGIC = {b"PAR1": "parquet", b"SQLi": "sqlite"}
# A file's checksum stands inside it, after this label, and is taken with zeros in its own place.
_LABEL, _BLANK = b"bidforge-sha256:", b"0" * 64
_FOLDERS = r"(?s)^.*[/\\]"
_SOURCE = pl.col("source").str.replace(_FOLDERS, "")


def _checksum(data: Any, format: str) -> tuple[slice, bytes]:
    """Where the checksum stands, and what it should be. Users' text may hold the label too, but never beyond it."""
    label = data.rfind(_LABEL) if format == "parquet" else data.find(_LABEL)
    place = slice(label + len(_LABEL), label + len(_LABEL) + len(_BLANK))
    with memoryview(data) as view:
        digest = hashlib.sha256(view[: place.start])
        digest.update(_BLANK)
        digest.update(view[place.stop :])
    return place, digest.hexdigest().encode()


def _shareable(info: dict[str, Any]) -> dict[str, Any]:
    """A user's system by its file's name alone, as saved on any platform."""
    return info | ({"system": re.sub(_FOLDERS, "", str(info["system"]))} if "system" in info else {})


def shareable(database: Database) -> Database:
    """The database without the paths of this machine, for anything that leaves it."""
    return replace(database, entries=database.entries.with_columns(_SOURCE), info=_shareable(database.info))


def write_snapshot(database: Database, path: Path, format: str = "parquet") -> str:
    """Write the file, whole or not at all, and give its checksum."""
    if format not in SNAPSHOT_FORMATS:
        raise BidforgeError(f"{format!r} is not a snapshot format{did_you_mean(format, SNAPSHOT_FORMATS)}")
    parts, model = parts_of(database), database.model.to_frame()
    count = sum(part.size for part in parts)
    about = {"format": FORMAT, "scoring": database.scoring, "entries": count, "info": _shareable(database.info)}
    header = {"bidforge": json.dumps(about, default=plain), "checksum": (_LABEL + _BLANK).decode()}
    with writing(Path(path)) as temporary:
        if format == "parquet":
            metadata = {"model": base64.b64encode(parquet_bytes(model)).decode()} | header
            try:
                rows = scan(parts).select(*ENTRY_SCHEMA).with_columns(_SOURCE)
                rows.sink_parquet(temporary, metadata=metadata, statistics=False, row_group_size=ROW_GROUP)
            except pl.exceptions.ComputeError as error:  # how polars reports a full disk
                raise OSError(str(error)) from None
        else:
            from bidforge.store.sqlite import write_tables

            tables = (part.live().select(*ENTRY_SCHEMA).with_columns(_SOURCE).collect() for part in parts)
            write_tables(temporary, header, tables, model)
        with temporary.open("r+b") as file:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                place, checksum = _checksum(data, format)
            file.seek(place.start)
            file.write(checksum)
    return checksum.decode()


def is_snapshot(path: Path) -> bool:
    """Whether a file starts like one, or like what is left of one."""
    with path.open("rb") as file:
        start = file.read(4)
    return any(magic.startswith(start) for magic in _MAGIC)


def read_snapshot(path: Path) -> Database:
    data = path.read_bytes()
    format = _MAGIC.get(data[:4])
    if format is None:
        raise BidforgeError(f"{path} is not a Parquet or SQLite snapshot")
    place, checksum = _checksum(data, format)
    if data[place] != checksum:
        if data[: place.start].endswith(_LABEL) and re.fullmatch(rb"[0-9a-f]{64}", data[place]):
            raise Damaged(f"{path} is damaged or was altered (it fails its checksum): export it again")
        raise Damaged(f"{path} has no checksum: it is cut short, or is not a snapshot from `bidforge export`")
    if format == "parquet":
        header = pl.read_parquet_metadata(data)
        about = _about(path, header)
        rows, model = pl.scan_parquet(data), pl.read_parquet(base64.b64decode(header["model"]))
    else:
        from bidforge.store.sqlite import connect, read_header, read_tables

        with connect(data) as connection:
            about = _about(path, read_header(connection))
            entries, model = read_tables(connection)
        rows = entries.lazy()
    info = _shareable(about["info"])  # format 1 kept the path, which means nothing here
    return from_parts(split(rows, about["entries"]), Model.from_frame(model), about["scoring"], info)


def _about(path: Path, header: dict[str, str]) -> dict[str, Any]:
    about = json.loads(header["bidforge"])
    if about["format"] > FORMAT:
        raise BidforgeError(
            f"{path} has snapshot format {about['format']}, which is newer than this bidforge reads ({FORMAT}): "
            "upgrade bidforge"
        )
    return about


def shipped_systems() -> list[str]:
    """Those that ship with a generated database."""
    return sorted(path.stem for path in SHIPPED_DATABASES.glob("*.parquet"))


@cache
def shipped_database(system: str = "sayc") -> Database:
    """The generated database that ships for a system."""
    if system not in shipped_systems():
        raise BidforgeError(f"no database ships for the system {system!r}{did_you_mean(system, shipped_systems())}")
    database = read_snapshot(SHIPPED_DATABASES / f"{system}.parquet")
    database.info["version"] = 0
    return database
