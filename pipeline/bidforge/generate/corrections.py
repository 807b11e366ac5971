"""Corrections to the book: authored point ranges that would gain by being one point wider or narrower."""

import math
from dataclasses import replace

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import LAST_RESORT, Condition, Entry, from_frame, to_frame
from bidforge.validate.evidence import Trial

STRENGTHS = ("hcp", "points", "rule_of_20")  # and points in support of a suit
CLEAR_GAIN = 3.0  # standard errors, on the deals that propose it
MOST = 12


def _shifted(entry: Entry, low: int, high: int) -> Entry | None:
    for place, (name, least, most) in enumerate(entry.conditions):
        if (name in STRENGTHS or name.endswith(".points")) and math.isfinite(least if low else most):
            if not 0 <= max(least, 0) + low <= most + high:
                return None
            moved = Condition(name, least + low, most + high)
            conditions = (*entry.conditions[:place], moved, *entry.conditions[place + 1 :])
            return replace(entry, conditions=conditions, origin="person")  # only a person can put it in
    return None


def find_corrections(database: Database, trial: Trial) -> list[Entry]:
    """The clearest corrections, best first. The trial's seed must not be the one that will validate them."""
    left_alone = pl.any_horizontal("artificial", "optional", "pinned")
    authored = from_frame(database.entries.filter(pl.col("tier") < LAST_RESORT, ~left_alone, origin="book"))
    best: dict[str, tuple[float, Entry]] = {}
    for low, high in ((-1, 0), (0, 1), (1, 0), (0, -1)):
        shifted = {entry.id: moved for entry in authored if (moved := _shifted(entry, low, high))}
        entries = pl.concat([database.entries.filter(~pl.col("id").is_in(list(shifted))), to_frame(shifted.values())])
        changes = trial.disagreements(database, replace(database, entries=entries))
        owner = "other_id" if high > low else "id"  # a wider entry takes hands, and a narrower one gives them up
        gains = changes.group_by(owner, "deal").agg(-pl.col("gain").sum())
        totals = gains.group_by(owner).agg(total=pl.col("gain").sum(), noise=pl.col("gain").pow(2).sum().sqrt())
        for name, total, noise in totals.iter_rows():
            if name in shifted and total > max(CLEAR_GAIN * noise, best[name][0] if name in best else 0):
                best[name] = round(total, 3), shifted[name]
    return [entry for _, entry in sorted(best.values(), key=lambda pair: (-pair[0], pair[1].id))[:MOST]]
