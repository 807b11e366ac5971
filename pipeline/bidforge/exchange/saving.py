"""Writing to a path that the user chose, which must never cost them an input, a system or stored data."""

from collections.abc import Iterable
from pathlib import Path

from bidforge.errors import BidforgeError
from bidforge.files import DATA
from bidforge.shards import writing
from bidforge.store.workspace import MARKER, NIGHTS, STORED
from bidforge.systems.hands import HANDS_SUFFIX
from bidforge.systems.reading import SUFFIX

_SHIPPED = ("bank", "critic", "databases", "systems")


def _workspace_part(path: Path) -> str:
    """The file or folder of a workspace's own that a resolved path lies in, if any."""
    for inner in (path, *path.parents):
        if (inner.name in STORED or inner.name.endswith(".lock")) and (inner.parent / MARKER).is_file():
            return inner.name
    return ""


def _objection(path: Path, replaces_system: bool) -> str:
    real = path.resolve()
    if path.exists() and not path.is_file():  # a finished file is renamed into place
        return f"it is {'a folder' if path.is_dir() else 'not a file'}; name a file"
    if _workspace_part(real) not in ("", NIGHTS):  # a night saves its own reports
        return "that is where a workspace keeps its data; name another place"
    if any(real.is_relative_to((DATA / name).resolve()) for name in _SHIPPED):
        return "that is where bidforge keeps its shipped data; name another place"
    if path.exists() and real.suffix.lower() in (SUFFIX, HANDS_SUFFIX) and not replaces_system:
        return "it is a file of a system; name another file"
    return ""


def check_target(path: Path, replaces_system: bool = False) -> None:
    """Refuse what no output may replace, whatever the command."""
    if objection := _objection(path, replaces_system):
        raise BidforgeError(f"cannot write {path}: {objection}")


def _same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def check_targets(outputs: Iterable[Path], inputs: Iterable[Path], replaces_system: bool = False) -> None:
    """Refuse a command's outputs before it does any work."""
    taken = dict.fromkeys(inputs, "reads")
    for path in outputs:
        check_target(path, replaces_system)
        if _workspace_part(path.resolve()):
            raise BidforgeError(f"cannot write {path}: that is where a workspace keeps its nights; name another place")
        for other, use in taken.items():
            if _same(path, other):
                raise BidforgeError(f"cannot write {path}: this command also {use} it; name another file")
        taken[path] = "writes"


def save_bytes(path: Path, pieces: Iterable[bytes], replaces_system: bool = False) -> None:
    """Write a file, whole or not at all."""
    check_target(path, replaces_system)
    with writing(path.resolve()) as temporary, temporary.open("wb") as file:
        file.writelines(pieces)


def save_text(path: Path, pieces: Iterable[str], replaces_system: bool = False) -> None:
    """Write UTF-8. A name that the system gave us undecoded gets a question mark."""
    save_bytes(path, (piece.encode(errors="replace") for piece in pieces), replaces_system)
