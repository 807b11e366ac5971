"""Remove what nothing needs. It is safe beside a live run, and safe to interrupt."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from bidforge.errors import BidforgeError
from bidforge.files import TEMPORARY_SUFFIX
from bidforge.shards import Damaged, shard_names
from bidforge.store.candidates import WAITING
from bidforge.store.checks import baseline_for
from bidforge.store.manifests import Manifest, Note, manifest_path, read_manifest, write_manifest
from bidforge.store.removed import NoRecord, keep_entries
from bidforge.store.rollbacks import ROLLBACK
from bidforge.store.workspace import MARKER, MASTER, SCRATCH, VERSIONS, Workspace

_HOUR, _DAY = 3600, 86_400
SCRATCH_DAYS = 7  # for which a killed run's folder waits to be resumed
OPTIMA_DAYS = 30


@dataclass
class Collection:
    versions: list[int] = field(default_factory=list)  # removed
    spared: list[int] = field(default_factory=list)  # for a check, a waiting candidate or a live run
    lost: list[int] = field(default_factory=list)  # versions with no manifest, for whose sake every shard stays
    files: list[str] = field(default_factory=list)
    bytes: int = 0


def _stats(path: Path) -> tuple[int, float]:
    """The size of a file or a whole folder, and the seconds since anything in it was written."""
    size, age = 0, float("inf")
    for part in [path, *path.rglob("*")]:
        with suppress(FileNotFoundError):
            stat = part.lstat()
            size, age = size + stat.st_size, min(age, time.time() - stat.st_mtime)
    return size, age if size or path.exists() else 0


def _needed_versions(workspace: Workspace) -> set[int]:
    """The baselines of `diff` and `check`, parents of waiting candidates, and what a live run may have opened."""
    waiting = workspace.candidates().filter(pl.col("verdict").fill_null(WAITING) == WAITING, pl.col("by") != ROLLBACK)
    parents = waiting.select(pl.col("parent").append(pl.col("verdict_parent")).drop_nulls().unique()).collect()
    current = workspace.current()
    running = range(min(workspace.live_runs().values(), default=current), current + 1)
    return {current - 1, baseline_for(workspace, current), *parents.to_series(), *running}


def _leftovers(workspace: Workspace) -> Iterator[Path]:
    root, live = workspace.path, workspace.live_runs()
    partial = f".*{TEMPORARY_SUFFIX}"
    yield from [*(root / MASTER).glob(partial), *(root / VERSIONS).glob(partial)]  # written only under the lock
    others = [path for path in root.glob(f"*/{partial}") if path.parent.name not in (MASTER, VERSIONS)]
    markers = [path for path in (root / SCRATCH).glob(".*.live") if path.stem.split(".", 2)[-1] not in live]
    for paths, seconds in (
        (others + markers, _HOUR),
        ([root / SCRATCH / run for run in workspace.abandoned_runs()], SCRATCH_DAYS * _DAY),
        (list(workspace.optima.glob("*.tricks")), OPTIMA_DAYS * _DAY),
    ):
        yield from (path for path in paths if _stats(path)[1] > seconds)


def _remove_versions(workspace: Workspace, versions: list[int]) -> None:
    """Each is marked before its shards go, so that none is left half there."""
    folder, lost = workspace.path / VERSIONS, workspace.lost()
    for version in versions:
        if version in lost:  # its number stays in the history, with nothing known of it
            blank: dict[str, Any] = {
                "system": "",
                "switches": {},
                "scoring": "",
                "base": [],
                "changes": [],
                "model": "",
            }
            write_manifest(
                folder, Manifest(version=version, parent=version - 1, note=Note(), entries=0, removed=True, **blank)
            )
            continue
        with suppress(Damaged, NoRecord):  # then its entries, or the next version's, are past saving
            keep_entries(workspace, version)
        manifest_path(folder, version).rename(manifest_path(folder, version, removed=True))


def collect(workspace: Workspace, keep: int | None = None, dry_run: bool = False) -> Collection:
    """Keep the newest `keep` versions, or all of them. Candidates, verdicts, run records and deals always stay."""
    result = Collection()
    if keep is not None and keep < 1:
        raise BidforgeError("gc must keep at least the current version")
    if not (workspace.path / MARKER).exists():
        return result
    with workspace.lock():
        folder, lost = workspace.path / VERSIONS, workspace.lost()
        try:
            manifests = [read_manifest(folder, version) for version in workspace.kept()]
            if workspace.exists:  # or an older version may be the only way forward
                workspace.check_shards(read_manifest(folder, workspace.current()))
        except Damaged as error:
            raise Damaged(f"{error}; nothing was removed. Run `bidforge verify`") from None
        needed = _needed_versions(workspace).difference(lost)
        for version in sorted([*workspace.kept(), *lost])[:-keep] if keep else []:
            (result.spared if version in needed else result.versions).append(version)
        result.lost = [version for version in lost if version not in result.versions]
        used = {name for manifest in manifests if manifest.version not in result.versions for name in manifest.shards}
        stored = [] if result.lost else shard_names(workspace.path / MASTER)
        unused = [workspace.path / MASTER / name for name in stored if name not in used]
        if not dry_run:
            _remove_versions(workspace, result.versions)
        for path in [*unused, *_leftovers(workspace)]:
            result.files.append(str(path.relative_to(workspace.path)))
            result.bytes += _stats(path)[0]
            if not dry_run:
                (shutil.rmtree if path.is_dir() and not path.is_symlink() else Path.unlink)(path)
    return result
