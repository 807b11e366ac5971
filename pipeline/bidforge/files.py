"""Where the shipped data lives, reading users' text, and writing files that are whole or absent."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path

from bidforge.errors import BidforgeError

_PACKAGE = Path(__file__).parent
_INSTALLED = (_PACKAGE / "data").is_dir()  # a wheel carries the data inside the package
DATA = _PACKAGE / "data" if _INSTALLED else _PACKAGE.parent.parent / "data"
TEMPORARY_SUFFIX = ".partial"
WORKSPACE_VARIABLE = "BIDFORGE_WORKSPACE"


def default_workspace() -> Path:
    root = user_data_path("bidforge") if _INSTALLED else DATA
    return Path(os.environ.get(WORKSPACE_VARIABLE) or root / "workspace").expanduser()


def read_text(path: Path, max_megabytes: int) -> str:
    """A file that a user saved, with every line ending as a newline."""
    from ftfy import guess_bytes  # a single bid does not need it

    with path.open("rb") as file:
        data = file.read((max_megabytes << 20) + 1)
    if len(data) > max_megabytes << 20:
        raise BidforgeError(f"{path} is larger than the limit of {max_megabytes} MB")
    try:
        text, _ = guess_bytes(data)
    except UnicodeDecodeError:
        raise BidforgeError(f"{path} is cut short, or is not text: save it as UTF-8") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def atomic(path: Path, *, replace: bool = True) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` once the block succeeds and the data is on disk.

    Without `replace`, an existing file raises FileExistsError, so of two writers exactly one wins.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{TEMPORARY_SUFFIX}")
    try:
        yield temporary
        _sync(temporary, os.O_RDWR)
        (os.replace if replace else os.link)(temporary, path)
        if os.name == "posix":
            _sync(path.parent, os.O_RDONLY)
    finally:
        temporary.unlink(missing_ok=True)
