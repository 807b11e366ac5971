"""Remove what nothing needs. It is safe beside a live run, and safe to interrupt."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from bidforge.errors import BidforgeError
from bidforge.files import TEMPORARY_SUFFIX
from bidforge.shards import Damaged, shard_names
from bidforge.store.candidates import WAITING
from bidforge.store.manifests import list_versions, manifest_path, read_manifest
from bidforge.store.workspace import MARKER, MASTER, SCRATCH, VERSIONS, Workspace

_HOUR, _DAY = 3600, 86_400
SCRATCH_DAYS = 7  # for which a killed run's folder waits to be resumed
OPTIMA_DAYS = 30


@dataclass
class Collection:
    versions: list[int] = field(default_factory=list)  # removed
    spared: list[int] = field(default_factory=list)  # for a waiting candidate or a live run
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
    """Parents of candidates that wait, for a person or for validation, and all that a live run may have opened."""
    waiting = workspace.candidates().filter(pl.col("verdict").fill_null(WAITING) == WAITING)
    parents = waiting.select(pl.col("parent").append(pl.col("verdict_parent")).drop_nulls().unique()).collect()
    current = workspace.current()
    return {*parents.to_series(), *range(min(workspace.live_runs().values(), default=current), current + 1)}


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


def collect(workspace: Workspace, keep: int | None = None, dry_run: bool = False) -> Collection:
    """Keep the newest `keep` versions, or all of them. Candidates, verdicts, run records and deals always stay."""
    result = Collection()
    if keep is not None and keep < 1:
        raise BidforgeError("gc must keep at least the current version")
    if not (workspace.path / MARKER).exists():
        return result
    with workspace.lock():
        folder = workspace.path / VERSIONS
        try:
            manifests = [read_manifest(folder, version) for version, gone in list_versions(folder).items() if not gone]
            if manifests:
                workspace.check_shards(manifests[-1])  # or an older version may be the only way forward
        except Damaged as error:
            raise Damaged(f"{error}; nothing was removed. Run `bidforge verify`") from None
        needed = _needed_versions(workspace)
        for manifest in manifests[:-keep] if keep else []:
            (result.spared if manifest.version in needed else result.versions).append(manifest.version)
        used = {name for manifest in manifests if manifest.version not in result.versions for name in manifest.shards}
        unused = [workspace.path / MASTER / name for name in shard_names(workspace.path / MASTER) if name not in used]
        for version in [] if dry_run else result.versions:  # before their shards, so that none is left half there
            manifest_path(folder, version).rename(manifest_path(folder, version, removed=True))
        for path in [*unused, *_leftovers(workspace)]:
            result.files.append(str(path.relative_to(workspace.path)))
            result.bytes += _stats(path)[0]
            if not dry_run:
                (shutil.rmtree if path.is_dir() and not path.is_symlink() else Path.unlink)(path)
    return result
