"""What rollbacks have made of the verdicts on candidates.

A verdict is never rewritten. It is read beside the versions instead, so the two cannot disagree after a crash.
"""

from collections.abc import Sequence

import polars as pl

from bidforge.bidding.entry import ENTRY_SCHEMA
from bidforge.store.candidates import ACCEPTED, ADD, DROP, LIST, REJECTED, WAITING
from bidforge.store.manifests import Manifest

ROLLBACK = "rollback"  # who gives such a verdict
_SAME = ("id", "call", "conditions")


def lineage(history: Sequence[Manifest]) -> set[int]:
    """The versions whose changes the last one has."""
    by_number, found = {manifest.version: manifest for manifest in history}, set()
    number = history[-1].version
    while number > 0:
        found.add(number)
        source = by_number[number].note.restored if number in by_number else None
        copied = (source or "").removeprefix("version ")
        number = number - 1 if not source else int(copied) if copied.isdecimal() else 0
    return found


def _in_force(candidates: pl.DataFrame, entries: pl.LazyFrame) -> pl.Series:
    """Whether the entries are as each candidate made them. A later tuning of an added entry counts."""
    own = pl.struct(pl.col("entry_id").alias("id"), "call", "conditions")
    lines = pl.col("lines").list.eval(pl.struct(pl.element().struct.field(*_SAME)))
    wanted = pl.concat(
        [
            candidates.filter(pl.col("change") != LIST).select("change", candidate="id", entry=own),
            candidates.filter(change=LIST).select("change", candidate="id", entry=lines).explode("entry").drop_nulls(),
        ]
    ).unnest("entry")
    held = entries.select(*_SAME).filter(pl.col("id").is_in(wanted["id"].implode())).collect()
    present = pl.col("call_right").is_not_null()
    same = present & (pl.col("call") == pl.col("call_right")) & (pl.col("conditions") == pl.col("conditions_right"))
    change = pl.col("change")
    holds = pl.when(change == DROP).then(~present).when(change == ADD).then(present).otherwise(same)
    lacking = wanted.cast({"conditions": ENTRY_SCHEMA["conditions"]}).join(held, "id", "left").filter(~holds)
    return ~candidates["id"].is_in(lacking["candidate"].implode())


def after_rollbacks(
    candidates: pl.DataFrame, verdicts: pl.DataFrame, history: Sequence[Manifest], entries: pl.LazyFrame
) -> pl.DataFrame:
    """The joined ledger, as it stands beside the current entries.

    An accepted candidate that a rollback took out waits again. One that a person had taken out, and that a rollback
    brought back, is accepted again.
    """
    last = next(manifest for manifest in reversed(history) if manifest.note.restored)
    merges = (
        verdicts.filter(verdict=ACCEPTED).group_by(id="candidate").agg(merged_on=pl.col("parent").last(), n=pl.len())
    )
    rows = candidates.join(merges, "id", "left", maintain_order="left")
    undone = ~(pl.col("verdict_parent") + 1).is_in(list(lineage(history))) | (
        pl.col("n") > 1
    )  # or taken out and put back
    decided = pl.col("verdict").is_in([ACCEPTED, REJECTED]) & (pl.col("n") > 0)
    doubtful = rows.filter(decided, undone, pl.col("verdict_parent") < last.version)
    if doubtful.is_empty():
        return candidates
    in_force = _in_force(doubtful, entries)
    out = pl.col("id").is_in(doubtful.filter(~in_force, verdict=ACCEPTED)["id"].implode())
    back = pl.col("id").is_in(doubtful.filter(in_force, verdict=REJECTED)["id"].implode())

    def either(name: str, if_out: object, if_back: object) -> pl.Expr:
        taken_out, brought_back = (
            value if isinstance(value, pl.Expr) else pl.lit(value) for value in (if_out, if_back)
        )
        return pl.when(out).then(taken_out).when(back).then(brought_back).otherwise(name).alias(name)

    return rows.with_columns(
        either("verdict", WAITING, ACCEPTED),
        either("reason", "a rollback took it out of the database", "a rollback brought it back"),
        either("by", ROLLBACK, ROLLBACK),
        either("time", last.time, last.time),
        either("note", "", ""),
        either("override", False, False),
        either("verdict_parent", pl.col("verdict_parent"), pl.col("merged_on")),
    ).select(candidates.columns)
