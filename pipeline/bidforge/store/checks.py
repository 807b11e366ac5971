"""What the regression check said of each version, and so which version the next check compares with."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from itertools import pairwise

from bidforge.shards import Damaged, log, writing
from bidforge.store.workspace import CHECKS, Manifest, Workspace, read_run


@dataclass(frozen=True)
class Check:
    version: int
    baseline: int  # 0 is the version's own bare book
    passed: bool | None  # None only fixes the baseline of the versions after it
    accepted: bool = False  # it failed, and a person let it pass
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat())


def _write(workspace: Workspace, check: Check) -> None:
    with writing(workspace.folder(CHECKS) / f"{check.version:08d}.json") as temporary:
        temporary.write_text(json.dumps(asdict(check), indent=1) + "\n")


def checks(workspace: Workspace) -> list[Check]:
    """The last check of each version that has had one, oldest version first."""
    found = []
    for path in sorted((workspace.path / CHECKS).glob("*.json")):
        try:
            found.append(Check(**read_run(path)))
        except (Damaged, TypeError) as error:
            log.warning("bidforge: the record %s cannot be read (%s); going on without it", path, error)
    return found


def record_check(workspace: Workspace, version: int, baseline: int, passed: bool, accepted: bool = False) -> None:
    """Once a person has accepted a version, checking it again does not take that back."""
    if not any(check.version == version and check.accepted for check in checks(workspace)):
        _write(workspace, Check(version, baseline, passed or accepted, accepted and not passed))


def _before_book_changes(history: list[Manifest]) -> int:
    """The version before the first edit of the book, which no run's gate has seen; 0 if there was no edit."""
    for parent, manifest in pairwise(history):
        if manifest.note.book == "changed" and not _is_scaffold(parent, manifest):
            return parent.version
    return 0


def _is_scaffold(parent: Manifest, child: Manifest) -> bool:
    """A workspace for a user's own system starts as a copy of a shipped one, which that system need not beat."""
    return parent.version == 1 and bool(parent.note.restored) and parent.system != child.system


def baseline_for(workspace: Workspace, version: int) -> int:
    """The last earlier version that passed, or 0 if there is only the version's own bare book to compare with.

    A failure therefore stays in every check until it is mended, rolled back or accepted. A version that a
    person has accepted is its own baseline.
    """
    if not version:
        return 0
    history = [manifest for manifest in workspace.history() if manifest.version <= version]
    earlier = [check for check in checks(workspace) if check.version <= version]
    if not earlier:
        wanted = _before_book_changes(history) or version - 1
    elif (last := earlier[-1]).passed is None:
        wanted = last.baseline or min(last.version, version - 1)
    elif last.accepted and last.version == version:
        return version
    else:
        wanted = last.version if last.passed and last.version < version else last.baseline
    kept = [manifest.version for manifest in history if not manifest.removed and manifest.version < version]
    # gc spares a baseline, but did not in release 0.1.0.
    return max((number for number in kept if number <= wanted), default=min(kept, default=0)) if wanted else 0


def note_start(workspace: Workspace) -> None:
    """Call before making versions that one check is to cover. It matters only until the first check."""
    version = workspace.current()
    if version and not checks(workspace):
        _write(workspace, Check(version, _before_book_changes(workspace.history()), None))


def standing_failure(workspace: Workspace) -> Check | None:
    """The first of the checks that have failed since one last passed."""
    failure = None
    for check in checks(workspace):
        failure = None if check.passed else failure or (check if check.passed is False else None)
    return failure
