"""Keeping a workspace in step with its system file and switches."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from bidforge.bidding.entry import ENTRY_SCHEMA, to_frame
from bidforge.bidding.index import changeable
from bidforge.errors import BidforgeError
from bidforge.shards import log
from bidforge.store.books import FOR_ONE_AUCTION, bid_alike, has_system_file, system_name
from bidforge.store.candidates import ACCEPTED, DROP, PERSON, REVIEW
from bidforge.store.ledger import row_candidate
from bidforge.store.manifests import Manifest, Note
from bidforge.store.resting import resting_lists
from bidforge.store.workspace import Conflict, Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS, declared_conventions, load_system

__all__ = ["follow_system", "system_name"]


def _written_entries(workspace: Workspace, entries: pl.DataFrame, book: pl.DataFrame) -> pl.DataFrame:
    """What people have written, as it should stand beside a book that may have changed.

    An edit of an authored entry has its id. It leaves when that entry does, as does a new entry when its convention
    does, and both come back with them.
    """
    old = entries.filter(origin="book")
    of_book = pl.col("id").is_in(book["id"].implode())
    in_convention = pl.col("convention").is_in([*book["convention"].unique(), ""])
    belongs = of_book | ((pl.col("source") == REVIEW) & in_convention)
    accepted = workspace.candidates().filter(verdict=ACCEPTED, origin=PERSON).sort("time")
    standing = accepted.filter(pl.col("entry_id").is_last_distinct(), pl.col("change") != DROP).collect()
    away = to_frame(row_candidate(row).entry for row in standing.iter_rows(named=True)).join(entries, "id", "anti")
    back = away.filter(of_book | ~pl.col("convention").is_in([*old["convention"].unique(), ""]))
    written = pl.concat([entries.filter(origin=PERSON), back]).filter(belongs)

    # An entry keeps its number in the book, or if it was moved, its distance from the next one.
    numbers = book.select("id", number="order")
    anchors = entries.filter(pl.col("order") % 1 == 0).join(numbers, "id")
    shifts = anchors.select("order", shift=pl.col("number") - pl.col("order")).sort("order")
    written = written.join(numbers, "id", "left").sort("order").join_asof(shifts, on="order", strategy="forward")
    among_book = pl.col("tier").is_in(book["tier"].unique().implode())
    shifted = pl.col("order") + pl.when(among_book).then("shift").fill_null(0)
    order = pl.when(of_book, pl.col("order") % 1 == 0).then("number").otherwise(shifted)
    return written.with_columns(order=order).select(ENTRY_SCHEMA.names())


def _system_to_read(manifest: Manifest, system: str | None) -> str:
    if not system and not has_system_file(manifest.system):
        raise BidforgeError(f"this database came from a snapshot, without {manifest.system}: give that with --system")
    if not system and manifest.system not in SHIPPED_SYSTEMS and not Path(manifest.system).is_file():
        raise BidforgeError(f"the system file {manifest.system} is no longer there: give its new place with --system")
    return system_name(system or manifest.system)


def _carried_switches(manifest: Manifest, name: str) -> dict[str, bool]:
    """The switches go with a system file wherever it moves. Only another shipped system starts from its own."""
    if name == manifest.system or not manifest.switches:
        return dict(manifest.switches)
    declared = () if name in SHIPPED_SYSTEMS and manifest.system in SHIPPED_SYSTEMS else declared_conventions(name)
    if left := [switch for switch in manifest.switches if switch not in declared]:
        log.warning("bidforge: the switches for %s do not carry over to %s", ", ".join(left), Path(name).name)
    return {switch: on for switch, on in manifest.switches.items() if switch in declared}


def _is_another_system(names: tuple[str, str], book: pl.DataFrame, old: pl.DataFrame) -> bool:
    """A file that has moved is the same system, even with some edits."""
    if names[0] == names[1] or bid_alike(book, old):
        return False
    return any(name in SHIPPED_SYSTEMS for name in names) or 2 * len(old.join(book, "id", "semi")) < len(old)


def follow_system(
    workspace: Workspace,
    system: str | None = None,
    switches: Mapping[str, bool] | None = None,
    why: Note | None = None,
    lists: pl.DataFrame | None = None,
) -> int:
    """Commit the book as it now reads, if it has changed, and return the current version.

    The auction lists that rested on the change are set aside. The next run fits them again, first of all.
    `lists` are the lines of any that suit the new book, and come back with it.
    """
    while True:
        manifest = workspace.manifest(workspace.ensure())
        if not system and switches is None and not has_system_file(manifest.system):
            return manifest.version  # it came from a snapshot, whose book stands
        name = _system_to_read(manifest, system)
        chosen = _carried_switches(manifest, name) if switches is None else dict(switches)
        entries = workspace.database(manifest.version).entries
        book = to_frame(load_system(name, chosen).entries)
        written = _written_entries(workspace, entries, book)
        book = pl.concat([book.join(written, "id", "anti"), written]).sort("id")
        old = entries.filter(pl.col("origin") != "generated").sort("id")
        if name == manifest.system and chosen == manifest.switches and book.equals(old) and not why:
            return manifest.version
        drop = old.join(book, on="id", how="anti")["id"].to_list()
        aside = resting_lists(lines := entries.filter(FOR_ONE_AUCTION, changeable(entries), scope="list"), old, book)
        drop += lines.filter(pl.col("where").is_in(aside))["id"].to_list()
        if _is_another_system((name, manifest.system), book, old):  # whose own gaps come first
            drop += entries.filter(FOR_ONE_AUCTION, scope="auction", pinned=False)["id"].to_list()
            aside = []
        put = book
        if lists is not None:
            staying = entries.filter(~pl.col("id").is_in(drop), scope="list")
            put = pl.concat([book, back := lists.join(staying, "where", "anti")])
            drop, aside = sorted({*drop} - {*back["id"]}), [where for where in aside if where not in back["where"]]
        note = replace(why or Note(), book="reworded" if bid_alike(book, old) else "changed", set_aside=aside or None)
        with suppress(Conflict):
            return workspace.commit(manifest.version, put, drop, note=note, system=name, switches=chosen)
