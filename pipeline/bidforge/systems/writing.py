"""Entries as the text of a system file."""

from collections.abc import Iterator, Sequence

from bidforge.bidding.entry import CONVENTION, GENERAL_ORDER, LAST_RESORT, Entry
from bidforge.bidding.notes import format_conditions

_PROSE = str.maketrans('"“”„{}', "''''()")


def _line(entry: Entry) -> str:
    flags = {"artificial": entry.artificial, "alert": entry.alert and not entry.artificial, "optional": entry.optional}
    values = {name: getattr(entry, name) for name in ("forcing", "shows", "agrees", "tag")}
    values["share"] = f"{entry.share:.6f}" if entry.share < 1 else ""
    if entry.test_hand:
        values |= {"hand": entry.test_hand, "auction": entry.test_auction, "vul": entry.test_vul.removeprefix("none")}
    clauses = [*(name for name, on in flags.items() if on), *(f"{name} {v}" for name, v in values.items() if v)]
    text = "; ".join([f"  {entry.call}: {format_conditions(entry.conditions) or 'any'}", *clauses])
    prose = " ".join(entry.explanation.translate(_PROSE).split())
    return text + "; pinned" * entry.pinned + f'  "{prose}"' * bool(prose)


def system_text(name: str, entries: Sequence[Entry]) -> Iterator[str]:
    """A file whose entries are tried in the order given, which must be by tier, with general rules last in each."""
    yield f"system {name}\n"
    for convention in dict.fromkeys(entry.convention for entry in entries if entry.convention):
        yield f'convention {convention} on "{convention}"\n'
    section, where, late = "[standard]", None, False
    for entry in entries:
        general = entry.order >= GENERAL_ORDER and entry.tier != CONVENTION
        late |= bool(entry.convention) and entry.tier != CONVENTION
        title = "last resort" if entry.tier == LAST_RESORT else entry.convention or "standard"
        own = f"[{title}{'; general' if general else '; last' if late and entry.tier != LAST_RESORT else ''}]"
        if own != section:
            section, where = own, None
            yield f"\n{section}\n"
        if entry.where != where:
            where = entry.where
            yield f"after {where}\n" if where else "opening\n"
        yield _line(entry) + "\n"
