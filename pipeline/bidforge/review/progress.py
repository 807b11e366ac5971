"""How the database has fared from version to version."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bidforge.files import read_text
from bidforge.store.workspace import Manifest, Workspace


@dataclass(frozen=True)
class Stage:
    version: int
    strength: float  # the sum of what each version up to this one won from its parent, a board
    figures: dict[str, float]  # see gaps.gap_figures; empty if they were not measured


def stages(history: Sequence[Manifest], runs: Sequence[Mapping[str, Any]]) -> list[Stage]:
    """A rollback goes back to its version's strength. A change of book is not measured, so it counts as none."""
    at_start = {run.get("parent"): run.get("gaps_before", {}) for run in runs}
    found: dict[int, Stage] = {}
    for manifest in history:
        note = manifest.note
        restored = re.fullmatch(r"version (\d+)", note.restored or "")
        earlier = found.get(int(restored[1]) if restored else 0 if note.restored else manifest.parent)
        earlier = earlier or Stage(0, 0.0, {})
        found[manifest.version] = Stage(
            manifest.version,
            earlier.strength + (note.gain or 0),
            note.gaps or at_start.get(manifest.version) or (earlier.figures if restored else {}),
        )
    return list(found.values())


def morning_report(workspace: Workspace) -> str:
    """What the latest scheduled night wrote, with the result of its regression check. Empty if there was none."""
    path = workspace.path / "nights" / "latest.md"
    return read_text(path, max_megabytes=8) if path.is_file() else ""
