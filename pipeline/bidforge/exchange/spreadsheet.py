"""Every entry as a row of CSV that a spreadsheet shows as it is."""

from collections.abc import Iterator

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import from_frame
from bidforge.bidding.notes import format_conditions
from bidforge.bidding.wording import sentence
from bidforge.errors import BidforgeError

MAX_ROWS = (1 << 20) - 1  # a sheet's, less the heading
_FIRST = ("id", "scope", "where", "call", "conditions", "sentence", "explanation", "convention")
# A formula may start a cell, or follow a character at which a spreadsheet set up for another country splits it.
_FORMULA = r"(^|[;\t\r\n])(\s*[=+\-@＝＋－＠])"
_NUMBER_OR_DATE = r"^(\d[\d.,:/\-]*(?:[eE]\d+)?)$"


def csv_text(database: Database) -> Iterator[str]:
    """Entries list by list, in the order in which they are tried. The byte-order mark tells Excel that it is UTF-8."""
    if len(database.entries) > MAX_ROWS:
        raise BidforgeError(f"a spreadsheet holds {MAX_ROWS:,} rows, not {len(database.entries):,}: use sqlite")
    frame = database.entries.sort(pl.col("scope") != "pattern", "scope", "where", "tier", "order")
    yield "\ufeff"
    for start in range(0, max(len(frame), 1), 20_000):
        part = frame.slice(start, 20_000)
        entries = from_frame(part)
        part = part.with_columns(
            pl.Series("conditions", [format_conditions(entry.conditions) for entry in entries], pl.String),
            pl.Series("sentence", [sentence(entry) for entry in entries], pl.String),
            version=database.info.get("version", 0),
        ).select(*_FIRST, pl.exclude(*_FIRST, "key"))
        safe = pl.col(pl.String).str.replace_all(_FORMULA, "${1}'${2}").str.replace(_NUMBER_OR_DATE, "'${1}")
        yield part.with_columns(safe).write_csv(include_header=not start, line_terminator="\r\n")
