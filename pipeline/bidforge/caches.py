"""Where to keep what can be made again, even when the home folder cannot be written."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def _roots(preferred: str | None) -> Iterator[Path]:
    """Best first. A cache can hold code, so a folder in a shared place counts only if it is ours alone."""
    yield Path(preferred) if preferred else user_cache_path("bidforge")
    with suppress(OSError, AttributeError):  # Windows has no getuid
        spare = Path(tempfile.gettempdir()) / f"bidforge-cache-{os.getuid()}"
        spare.mkdir(0o700, exist_ok=True)
        if (found := spare.lstat()).st_uid == os.getuid() and not found.st_mode & 0o077:
            yield spare


@cache
def cache_folder(name: str, preferred: str | None = None) -> Path | None:
    """A folder that can be written, like the folders in it: in the user's cache, or else among temporary files."""
    for root in _roots(preferred):
        with suppress(OSError):
            (root / name).mkdir(parents=True, exist_ok=True)
            for folder in (root / name, *(root / name).glob("*/")):
                tempfile.TemporaryFile(dir=folder).close()
            return root / name
    return None
