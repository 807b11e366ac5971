"""Entries written compactly, as the lines of system notes. The conditions are spelled as in a system file."""

import math
from collections.abc import Iterable, Sequence

from bidforge.bidding.entry import Condition, Entry
from bidforge.bidding.features import feature
from bidforge.bidding.wording import bounds, describe_where

_SIGNS = {(1, math.inf): ">", (0, math.inf): ">=", (0, 0): "=", (-math.inf, 0): "<=", (-math.inf, -1): "<"}


def _format_condition(condition: Condition) -> str:
    name, low, high = condition
    role, _, measure = name.partition(".")
    if "|" in feature(name).wording and (ends := bounds(condition)) in ((0, 0), (1, 1)):
        return name if ends[0] else f"not {name}"
    if measure.startswith("over_") and (low, high) in _SIGNS:
        return f"{role} {_SIGNS[low, high]} {measure.removeprefix('over_')}"
    name = role if measure == "length" else name
    if low == -math.inf:
        return f"{name} {min(high, 99999):.10g}-"
    if high == math.inf:
        return f"{name} {low:.10g}+"
    return f"{name} {low:.10g}" + ("" if low == high else f"{'..' if low < 0 else '-'}{high:.10g}")


def format_conditions(conditions: Iterable[Condition]) -> str:
    """Text that parse_conditions reads back."""
    return ", ".join(map(_format_condition, conditions))


def note_lines(entries: Sequence[Entry]) -> list[str]:
    """One line an entry, with the conditions in a column: `4H: hearts 3+, hearts.points 19+`."""
    width = max((len(entry.call) for entry in entries), default=0) + 1
    lines = [f"{entry.call + ':':{width}} {format_conditions(entry.conditions) or 'any'}" for entry in entries]
    return [f'{line}  "{e.explanation}"' if e.explanation else line for line, e in zip(lines, entries, strict=True)]


def system_notes(entries: Sequence[Entry]) -> str:
    """The entries of one auction or situation, in the order given, under their heading."""
    first = entries[0]
    heading = describe_where(first) if first.scope == "situation" else f"after {first.where}"
    return "\n  ".join([heading if first.where else "opening", *note_lines(entries)])
