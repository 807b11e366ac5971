"""Listing and switching the conventions of a workspace's system."""

from functools import lru_cache

from bidforge.review.desk import Desk
from bidforge.store.following import follow_system
from bidforge.systems.loading import Convention, load_system
from bidforge.systems.reading import choose_from


def _settings(desk: Desk) -> tuple[str, dict[str, bool]]:
    info = desk.database.info
    return info.get("system", "sayc"), dict(info.get("switches") or {})


@lru_cache(maxsize=2)
def _offered(system: str, switches: tuple[tuple[str, bool], ...], version: int) -> dict[str, Convention]:
    return load_system(system, dict(switches)).conventions


def conventions(desk: Desk) -> dict[str, Convention]:
    system, switches = _settings(desk)
    return _offered(system, tuple(switches.items()), desk.workspace.current())


def switch(desk: Desk, name: str, on: bool) -> str:
    """Switch one convention, as a new version, and say what that changed. Earlier switches give way to this one."""
    before, (_, switches) = conventions(desk), _settings(desk)
    involved = [choose_from(name, before, "convention")]
    for known in involved:
        linked = before[known].needs if on else [other for other in before if known in before[other].needs]
        involved += [other for other in linked if other in before and other not in involved]
    clashing = {*involved, *(rival for known in involved for rival in before[known].rivals if on)}
    clashing |= {other for other in before if on and clashing.difference(involved).intersection(before[other].needs)}
    switches = {other: state for other, state in switches.items() if other not in clashing}
    version = follow_system(desk.workspace, switches=switches | {name: on})
    after = conventions(desk)
    moved = [
        f"{key} {'on' if after[key].on else 'off'}" for key in before if key in after and after[key] != before[key]
    ]
    return f"Switched {', '.join(moved) or 'nothing'}. The database is now version {version}."
