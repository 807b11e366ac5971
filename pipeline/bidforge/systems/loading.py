"""Loading a system: its files, its switches, and the entries that result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bidforge.bidding.entry import Entry
from bidforge.errors import EntryError, did_you_mean
from bidforge.systems.expanding import expand_notes
from bidforge.systems.hands import add_test_hands
from bidforge.systems.reading import SUFFIX, SYSTEMS, Convention, Notes, choose_from, is_shipped, read_notes

__all__ = [
    "SHIPPED_SYSTEMS",
    "Convention",
    "System",
    "declared_conventions",
    "load_system",
    "shipped_name",
    "system_path",
]

SHIPPED_SYSTEMS = ("sayc", "2over1", "goren")


@dataclass(frozen=True)
class System:
    name: str
    entries: list[Entry]  # in the order in which they are tried
    conventions: dict[str, Convention]
    bases: tuple[str, ...] = ()  # the shipped systems that it is or builds on, the nearest last


def shipped_name(text: str) -> str:
    """The shipped system that a name stands for, or nothing."""
    name = text.lower().replace("2/1", "2over1")
    return name if name in SHIPPED_SYSTEMS else ""


def system_path(name_or_path: str | Path) -> Path:
    """The file of a shipped system, or a user's own."""
    if name := shipped_name(str(name_or_path)):
        return SYSTEMS / f"{name}{SUFFIX}"
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        hint = did_you_mean(str(name_or_path).lower(), SHIPPED_SYSTEMS)
        hint = hint or f" (the shipped ones are {', '.join(SHIPPED_SYSTEMS)})"
        raise EntryError(f"there is no system or system file {str(name_or_path)!r}{hint}")
    return path


def _settle(notes: Notes, switches: Mapping[str, bool]) -> dict[str, Convention]:
    """Apply the switches in layers: the bases', the system's own, then the caller's.

    A convention switched on brings in those that it needs, and displaces a rival that an earlier layer left on.
    Rivals within one layer are an error.
    """
    known = notes.conventions
    rivals = {
        name: tuple(other for other in known if other in known[name].rivals or name in known[other].rivals)
        for name in known
    }
    depths = sorted({depth for _, _, depth in notes.switches}, reverse=True)
    layers = [{name: on for name, on, depth in notes.switches if depth == wanted} for wanted in depths]
    layers.append({choose_from(n.lower().replace("_", "-"), known, "convention"): on for n, on in switches.items()})
    state = {name: convention.on for name, convention in known.items()}
    for layer in layers:
        wanted = [name for name in layer if layer[name]]
        for name in wanted:
            wanted += [need for need in known[name].needs if need not in wanted]
        layer = dict.fromkeys(wanted, True) | layer
        state |= {rival: False for name in layer if layer[name] for rival in rivals[name]} | layer
    while lacking := [(n, need) for n in known if state[n] for need in known[n].needs if not state[need]]:
        name, need = lacking[0]
        if layers[-1].get(name):
            raise EntryError(f"{name} needs {need}, which is off")
        state[name] = False
    for name in known:
        for rival in rivals[name]:
            if state[name] and state[rival]:
                raise EntryError(f"{name} and {rival} are rivals and cannot both be on: switch one of them off")
    return {name: replace(known[name], on=state[name], rivals=rivals[name]) for name in known}


def declared_conventions(name_or_path: str | Path) -> list[str]:
    """Those that can be switched in a system."""
    return list(read_notes(system_path(name_or_path)).conventions)


def load_system(name_or_path: str | Path, switches: Mapping[str, bool] = {}) -> System:
    """A shipped system or a system file, with some conventions switched on or off."""
    notes = read_notes(system_path(name_or_path))
    conventions = _settle(notes, switches)
    on = {name for name, convention in conventions.items() if convention.on}
    entries = expand_notes(notes, on)
    if not entries:
        raise EntryError(f"{name_or_path} has no entries")
    # Systems that include shipped files share SAYC's entries, and so its hands.
    add_test_hands(entries, list(dict.fromkeys([system_path("sayc"), *notes.files])), on)
    used = {name for line in notes.lines for group in line.scope.needed for name in group}
    used |= {need for name in used for need in conventions[name].needs}
    offered = {name: convention for name, convention in conventions.items() if name in used}
    bases = tuple(path.stem for path in notes.files if is_shipped(path) and path.stem in SHIPPED_SYSTEMS)
    return System(notes.name, [Entry(**fields) for fields in entries], offered, bases)
