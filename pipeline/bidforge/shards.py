"""Shards: Parquet files that are written once, and carry their checksum in their name."""

import hashlib
import io
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from bidforge.errors import BidforgeError
from bidforge.files import atomic

DAMAGED = "damaged"  # the folder, beside the shards' own, for those that fail their checksum
ROW_GROUP = 32_768  # rows that are decoded to read one
_DIGITS = 24
_NAME = re.compile(rf"\w[\w-]*-[0-9a-f]{{{_DIGITS}}}\.parquet")
log = logging.getLogger("bidforge")


class Damaged(BidforgeError):
    """A stored file that is missing, or is not what was written."""


@contextmanager
def writing(path: Path, *, replace: bool = True) -> Iterator[Path]:
    """`files.atomic`, with a message that names the file if, say, the disk is full."""
    try:
        with atomic(path, replace=replace) as temporary:
            yield temporary
    except OSError as error:
        if isinstance(error, FileExistsError) and not replace:
            raise
        raise BidforgeError(f"cannot write {path}: {error.strerror or error}; what was stored before is safe") from None


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGITS]


def parquet_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_parquet(buffer, statistics=False, row_group_size=ROW_GROUP)
    return buffer.getvalue()


def write_shard(frame: pl.DataFrame, folder: Path, label: str) -> str:
    """Store a table, and give the name of its file."""
    data = parquet_bytes(frame)
    name = f"{label}-{_checksum(data)}.parquet"
    with writing(folder / name) as temporary:
        temporary.write_bytes(data)
    return name


def shard_names(folder: Path) -> list[str]:
    return sorted(filter(_NAME.fullmatch, os.listdir(folder))) if folder.is_dir() else []  # noqa: PTH208


def aside(path: Path) -> Path:
    """Where a damaged file is kept."""
    return path.parent.parent / DAMAGED / path.parent.name / path.name


def set_aside(path: Path, why: str = "it fails its checksum") -> Damaged:
    """Move a damaged file out of the way if it can be moved, and give the error that names it."""
    with suppress(OSError):
        aside(path).parent.mkdir(parents=True, exist_ok=True)
        path.replace(aside(path))
    moved = "" if path.exists() else f", and is set aside in {aside(path).parent}"
    return Damaged(f"{path} is damaged ({why}){moved}")


def read_shard(path: Path) -> bytes:
    """The checked bytes of a shard."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise (set_aside(path) if aside(path).exists() else Damaged(f"{path} is missing")) from None
    if not path.stem.endswith(_checksum(data)):
        raise set_aside(path)
    return data


def read_or_skip(path: Path) -> bytes | None:
    """For shards that work can go on without: a damaged one is named in a warning."""
    try:
        return read_shard(path)
    except Damaged as error:
        log.warning("bidforge: %s; going on without it", error)
        return None
