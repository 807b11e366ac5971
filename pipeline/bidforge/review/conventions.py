"""Listing and switching the conventions of a workspace's system."""

from functools import lru_cache

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_frame
from bidforge.bidding.wording import sentence
from bidforge.review.decisions import now_at, one_at_a_time
from bidforge.review.desk import Desk
from bidforge.store.candidates import PERSON
from bidforge.store.following import follow_system
from bidforge.store.manifests import Manifest, Note
from bidforge.store.removed import entries_at
from bidforge.store.rollbacks import lineage
from bidforge.systems.loading import Convention, load_system
from bidforge.systems.reading import choose_from
from bidforge.validate.test_cases import unreached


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
    before, (system, switches) = conventions(desk), _settings(desk)
    involved = [choose_from(name, before, "convention")]
    for known in involved:
        linked = before[known].needs if on else [other for other in before if known in before[other].needs]
        involved += [other for other in linked if other in before and other not in involved]
    clashing = {*involved, *(rival for known in involved for rival in before[known].rivals if on)}
    clashing |= {other for other in before if on and clashing.difference(involved).intersection(before[other].needs)}
    switches = {other: state for other, state in switches.items() if other not in clashing}
    switches[name] = on
    after = load_system(system, switches).conventions
    moved = [key for key in before if key in after and after[key] != before[key]]
    if not moved:
        return f"Nothing changed: {name} is {'on' if on else 'off'} already."
    words = ", ".join(f"{key} {'on' if after[key].on else 'off'}" for key in moved)
    with one_at_a_time(desk):
        working = _own_entries(desk.database)
        version = follow_system(desk.workspace, switches=switches, why=Note(switched=words))
    return f"Switched {words}.{_consequences(desk, version, working)}{now_at(version)}"


def _own_entries(database: Database) -> dict[str, Entry]:
    """Those that a person wrote or pinned, and that their test hands reach."""
    own = pl.col("pinned") | (pl.col("origin") == PERSON)
    idle = unreached(database, own)
    return {entry.id: entry for entry in from_frame(database.entries.filter(own, ~pl.col("id").is_in(idle)))}


def _consequences(desk: Desk, version: int, working: dict[str, Entry]) -> str:
    still, aside = _own_entries(desk.version(version)), desk.workspace.manifest(version).note.set_aside or ()
    hidden = " ".join(f"“{sentence(entry)}”" for name, entry in working.items() if name not in still)
    told = f" While it stays so, these entries of yours no longer apply: {hidden}" * bool(hidden)
    return told + f" Auction lists set aside for the next run to fit again: {len(aside):,}." * bool(aside)


def last_switch(desk: Desk) -> Manifest | None:
    """The version that the latest switch made, of those that no undo or rollback has taken back."""
    if not (history := desk.workspace.history()):
        return None
    standing = lineage(history) - {manifest.note.undoes for manifest in history}
    return next((m for m in reversed(history) if m.note.switched and m.version in standing), None)


def switch_back(desk: Desk, made: Manifest) -> int:
    """Put the switches as they were before a version, with the auction lists that it set aside."""
    aside = (pl.col("scope") == "list") & pl.col("where").is_in(made.note.set_aside or [])
    lists, switches = entries_at(desk.workspace, made.parent, aside), desk.workspace.manifest(made.parent).switches
    return follow_system(desk.workspace, switches=switches, why=Note(undoes=made.version), lists=lists)
