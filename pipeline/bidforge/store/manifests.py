"""Manifests: one small numbered file a version, which names its shards. Creating the file is the merge."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from bidforge.errors import BidforgeError
from bidforge.shards import Damaged, writing

_NAME = re.compile(r"(\d{8})(\.removed)?\.json")


class Conflict(BidforgeError):
    """Another writer made a version first. Nothing was changed: validate against the new version and try again."""


@dataclass(frozen=True, kw_only=True)
class Note:
    """Why a version was made. What does not apply is None, and is not stored."""

    run: str | None = None  # that merged it, or `review`
    gain: float | None = None  # a board against its parent, on the gate's deals,
    margin: float | None = None  # and the 95% margin of that
    gaps: dict[str, float] | None = None  # see gap_figures
    lists: int | None = None  # auction lists added or fitted again
    shadowed: list[str] | None = None  # entries that a person's change took out in format 1, for an undo to put back
    book: Literal["changed", "reworded", "measured"] | None = None
    set_aside: list[str] | None = None  # the auctions whose lists rested on what changed in the book
    switched: str | None = None  # the conventions that a person switched, in words,
    undoes: int | None = None  # or the version whose switch this takes back
    scoring: str | None = None  # the form that it changed to
    restored: str | None = None  # what it is a copy of

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Manifest:
    version: int
    parent: int  # 0 for the first version
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    system: str
    switches: dict[str, bool]
    scoring: str
    note: Note
    entries: int
    put: int = 0  # entries added or changed since the parent,
    dropped: int = 0  # and entries dropped
    base: list[str]  # shards of entries,
    changes: list[str]  # shards of later changes to them, oldest first,
    model: str  # and the model's shard
    removed: bool = False  # by gc: it stays in the history, but cannot be opened

    @property
    def shards(self) -> list[str]:
        return [*self.base, *self.changes, self.model]


def manifest_path(folder: Path, version: int, removed: bool = False) -> Path:
    return folder / f"{version:08d}{'.removed' if removed else ''}.json"


def list_versions(folder: Path) -> dict[int, bool]:
    """Every version in order, and whether gc has removed it."""
    found = (_NAME.fullmatch(path.name) for path in (folder.iterdir() if folder.is_dir() else ()))
    return dict(sorted((int(name[1]), bool(name[2])) for name in found if name))


def plain(value: Any) -> Any:
    """For `json.dumps`: numpy's numbers as numbers, and times and paths as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _checksum(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    fields = json.loads(json.dumps(asdict(manifest) | {"note": manifest.note.to_json()}, default=plain))
    del fields["removed"]
    try:
        with writing(manifest_path(folder, manifest.version, manifest.removed), replace=False) as temporary:
            temporary.write_text(json.dumps(fields | {"checksum": _checksum(fields)}, indent=1) + "\n")
    except FileExistsError:
        raise Conflict(f"another writer has just made version {manifest.version}") from None


def read_manifest(folder: Path, version: int) -> Manifest:
    for removed in (False, True):
        path = manifest_path(folder, version, removed)
        try:
            fields = dict(json.loads(path.read_bytes()))
        except FileNotFoundError:
            continue
        except ValueError, TypeError:
            fields = {}
        if fields.pop("checksum", None) != _checksum(fields) or fields["version"] != version:
            raise Damaged(f"{path} is damaged (it fails its checksum)")
        fields["note"] = Note(**fields["note"])
        return Manifest(time=datetime.fromisoformat(fields.pop("time")), removed=removed, **fields)
    raise Damaged(f"{manifest_path(folder, version)} is missing")
