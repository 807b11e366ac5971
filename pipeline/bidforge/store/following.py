"""Keeping a workspace in step with its system file and switches."""

from collections.abc import Mapping
from contextlib import suppress

import polars as pl

from bidforge.bidding.entry import ENTRY_SCHEMA, to_frame
from bidforge.bidding.index import MATCHER_COLUMNS
from bidforge.store.candidates import ACCEPTED, DROP, PERSON, REVIEW
from bidforge.store.ledger import row_candidate
from bidforge.store.manifests import Note
from bidforge.store.workspace import Conflict, Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system, system_path


def system_name(system: str) -> str:
    """How a workspace remembers a system: a shipped one by its name, a user's by its full path."""
    path = system_path(system)
    shipped = path.stem in SHIPPED_SYSTEMS and path == system_path(path.stem)
    return path.stem if shipped else str(path.resolve())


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


def follow_system(workspace: Workspace, system: str | None = None, switches: Mapping[str, bool] | None = None) -> int:
    """Commit the book as it now reads, if it has changed, and return the current version.

    The next run then measures again what calls show, and revalidates the generated entries.
    """
    while True:
        manifest = workspace.manifest(workspace.ensure())
        name = system_name(system or manifest.system)
        moved = name != manifest.system
        chosen = dict(switches if switches is not None else {} if moved else manifest.switches)
        entries = workspace.database(manifest.version).entries
        book = to_frame(load_system(name, chosen).entries)
        written = _written_entries(workspace, entries, book)
        book = pl.concat([book.join(written, "id", "anti"), written]).sort("id")
        old = entries.filter(pl.col("origin") != "generated").sort("id")
        if not moved and chosen == manifest.switches and book.equals(old):
            return manifest.version
        drop = old.join(book, on="id", how="anti")["id"].to_list()
        if moved:  # exact auctions mean something else in another system
            drop += entries.filter(pl.col("key") != 0, origin="generated", pinned=False)["id"].to_list()
        bids_alike = book.select(MATCHER_COLUMNS).equals(old.select(MATCHER_COLUMNS))
        note = Note(book="reworded" if bids_alike else "changed")
        with suppress(Conflict):
            return workspace.commit(manifest.version, book, drop, note=note, system=name, switches=chosen)
