"""Which auction lists rest on what has changed in a book.

A list rests on an authored entry that could make or define one of the calls of its auction, that applies at the auction
itself, that defines one of the list's own calls, or that answers one.
"""

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import FIXED
from bidforge.bidding.evaluation import new_mind, take_turn
from bidforge.bidding.features import PUBLIC, ROLES
from bidforge.bidding.index import MATCHER_COLUMNS, NONE, Index
from bidforge.bidding.matcher import definition_of, first_failure, gather_lists, resolve
from bidforge.bidding.play import hear_call, sit_down
from bidforge.bidding.state import TABLE
from bidforge.bridge.auction import is_legal
from bidforge.bridge.calls import CALL_SLOTS, PASS, REDOUBLE, parse_call, parse_calls
from bidforge.compiled import YES, Record, as_int, kernel

_ANY_CALL = -1
_PUBLIC_ROLE = np.array([role.stage == PUBLIC for role in ROLES])


@kernel
def _could_make(index: Index, table: Record, mind: Record, rule: Record, call: int) -> bool:
    if first_failure(index, table, mind, rule, YES) != NONE:
        return False
    role = as_int(rule["role"])
    if role != FIXED and not _PUBLIC_ROLE[role]:
        return call == _ANY_CALL or call > REDOUBLE
    own = resolve(table, mind, role, as_int(rule["call"]))
    return own >= PASS and call in (own, _ANY_CALL)


@kernel
def _touches(index: Index, table: Record, mind: Record, changed: np.ndarray, call: int) -> bool:
    """Whether a changed entry could make or define this call here."""
    row = definition_of(index, table, mind, max(call, PASS))
    if call != _ANY_CALL and row != NONE and changed[row]:
        return True
    gather_lists(index, table, mind)
    for listed in mind["lists"][: mind["list_count"]]:
        for member in index.members[index.list_starts[listed] : index.list_starts[listed + 1]]:
            rule = index.rules[member]
            if changed[member] and _could_make(index, table, mind, rule, call):
                return True
    return False


@kernel
def _rests(
    index: Index, tables: np.ndarray, minds: np.ndarray, changed: np.ndarray, calls: np.ndarray, made: int
) -> bool:
    """`made` has a bit for each call of the list."""
    mind = minds[0]
    for passes in range(4):
        sit_down(tables[0], mind, as_int(0))
        for place in range(-passes, len(calls)):
            call = PASS if place < 0 else calls[place]
            if place >= 0 and _touches(index, tables[0], mind, changed, call):
                return True
            hear_call(index, tables[0], mind, call)
        if _touches(index, tables[0], mind, changed, as_int(_ANY_CALL)):
            return True
        for call in range(PASS + 1, CALL_SLOTS):
            if made >> call & 1 and is_legal(tables[0], call):
                tables[1] = tables[0]
                take_turn(tables[1], mind)
                defined = hear_call(index, tables[1], mind, call)
                hear_call(index, tables[1], mind, as_int(PASS))
                if (defined != NONE and changed[defined]) or _touches(
                    index, tables[1], mind, changed, as_int(_ANY_CALL)
                ):
                    return True
    return False


def _changed_ids(old: pl.DataFrame, new: pl.DataFrame) -> pl.Series:
    """Entries that came, went or bid differently. Renumbering is no change, but one that overtook another is."""
    columns = ["id", *(name for name in MATCHER_COLUMNS if name not in ("order", "pinned", "origin", "conditions"))]
    both = old.join(new, columns, suffix="_new").filter(pl.col("conditions") == pl.col("conditions_new")).sort("order")
    moved = pl.col("order_new") != pl.col("order_new").cum_max().over("tier", "where")
    ids = pl.concat([old["id"], new["id"]])
    return ids.filter(~ids.is_in(both.filter(~moved)["id"].implode()))


def resting_lists(lines: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> list[str]:
    """The auctions of those of these lines' lists that rest on a difference between two sets of authored entries."""
    ids, resting = _changed_ids(old, new), set()
    lists = lines.group_by("where").agg(pl.col("call").unique()) if len(ids) else lines.clear().select("where", "call")
    for book in (old, new) if len(lists) else ():
        index, changed = Database(book).index, book["id"].is_in(ids.implode()).to_numpy().copy()
        tables, minds = np.zeros(2, TABLE), new_mind()
        for where, calls in lists.iter_rows():
            made = sum(1 << parse_call(call) for call in calls if " " not in call)
            if where not in resting and _rests(index, tables, minds, changed, np.array(parse_calls(where)), made):
                resting.add(where)
    return sorted(resting, key=lambda where: (len(where.split()), where))
