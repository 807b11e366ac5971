"""Check every stored file of a workspace, and set damaged ones aside."""

from dataclasses import dataclass, field
from pathlib import Path

from bidforge.errors import BidforgeError
from bidforge.shards import DAMAGED, Damaged, aside, read_shard, set_aside, shard_names
from bidforge.store.manifests import list_versions, manifest_path, read_manifest
from bidforge.store.master import checked_entries
from bidforge.store.opening import Single, Store
from bidforge.store.workspace import CHECKS, MASTER, RUNS, VERSIONS, Workspace, read_run


@dataclass
class Verification:
    version: int  # the current one
    entries: int = 0
    files: int = 0  # that are sound
    faults: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)  # now or earlier

    @property
    def ok(self) -> bool:
        return not self.faults


def _versions(numbers: list[int]) -> str:
    return f"version {numbers[0]}" if len(numbers) == 1 else f"{len(numbers)} versions, {numbers[0]} to {numbers[-1]}"


def _is_aside(folder: Path, version: int) -> bool:
    return any(aside(manifest_path(folder, version, removed)).exists() for removed in (False, True))


def _check_master(workspace: Workspace, result: Verification) -> bool:
    """Whether the current version's files are sound. Old damage that only old versions suffer is no longer a fault."""
    folder, sound = workspace.path / VERSIONS, result.version not in workspace.lost()
    users: dict[str, list[int]] = {}
    for version, removed in list_versions(folder).items():
        try:
            manifest = read_manifest(folder, version)
        except Damaged as error:
            # The newest manifest stays, so that no other version takes its number or its place unasked.
            older = version < result.version
            result.faults.append(str(set_aside(manifest_path(folder, version, removed)) if older else error))
            sound &= older
            continue
        result.files += 1
        for name in [] if manifest.removed else manifest.shards:
            users.setdefault(name, []).append(version)
    if lost := [version for version in workspace.lost() if version == result.version or not _is_aside(folder, version)]:
        result.faults.append(f"{folder} has lost the manifest of {_versions(lost)}")
    for name, versions in users.items():
        path = workspace.path / MASTER / name
        known = aside(path).exists() and not path.exists()
        try:
            read_shard(path)
            result.files += 1
        except Damaged as error:
            current = result.version in versions
            sound &= not current
            kept = [version for version in versions if manifest_path(folder, version).exists()]  # gc may be at work
            if kept and (current or not known):
                result.faults.append(f"{error}; it is part of {_versions(kept)}")
    if not sound:
        result.faults[-1] += f". {workspace.way_forward()}"
    return sound


def _check_current(workspace: Workspace, result: Verification) -> None:
    try:
        database = workspace.database(result.version)
        result.entries = len(checked_entries(database.entries))
        if len(database.index.rules) != (
            workspace.manifest(result.version).entries if result.version else result.entries
        ):
            raise Damaged("it does not have the number of entries that its manifest gives")
    except BidforgeError as error:
        result.faults.append(f"version {result.version} is unusable: {error}")


def _verify_single(single: Single) -> Verification:
    """A snapshot's checksum covers all of it."""
    try:
        database = single.database()
        return Verification(database.info.get("version", 0), len(database.index.rules), files=1)
    except Damaged as error:
        return Verification(0, faults=[str(error)])


def verify(workspace: Store) -> Verification:
    if isinstance(workspace, Single):
        return _verify_single(workspace)
    result = Verification(workspace.current())
    if _check_master(workspace, result):
        _check_current(workspace, result)
    root = workspace.path
    with workspace.bank.lock():
        folders = sorted(set(root.glob("[a-z]*/")) - {root / MASTER, root / "lost+found"})
        shards = [folder / name for folder in folders for name in shard_names(folder)]
        for path in [*shards, *sorted([*(root / RUNS).glob("*.json"), *(root / CHECKS).glob("*.json")])]:
            try:
                (read_run if path.suffix == ".json" else read_shard)(path)
                result.files += 1
            except Damaged as error:
                result.faults.append(str(error))
    result.set_aside = sorted(map(str, (root / DAMAGED).glob("*/*")))
    return result
