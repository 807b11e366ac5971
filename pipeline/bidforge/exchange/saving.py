"""Writing text to a path that the user chose."""

from collections.abc import Iterable
from pathlib import Path

from bidforge.errors import BidforgeError
from bidforge.shards import writing


def check_target(path: Path) -> None:
    """A finished file is renamed into place, which must not displace a folder, a pipe or a device."""
    if path.exists() and not path.is_file():
        raise BidforgeError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a file'}; name a file")


def save_text(path: Path, pieces: Iterable[str]) -> None:
    """Write UTF-8, whole or not at all."""
    check_target(path)
    with writing(path.resolve()) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
