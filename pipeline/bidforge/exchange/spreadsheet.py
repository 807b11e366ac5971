"""Every entry as a row of CSV that a spreadsheet shows as it is, and such rows as entries again."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import (
    BOOK,
    CONVENTION,
    FORCING,
    GENERAL_ORDER,
    LAST_RESORT,
    SCOPES,
    Entry,
    from_frame,
    from_opening,
    normal_call,
)
from bidforge.bidding.features import ROLE_INDEX
from bidforge.bidding.notes import format_conditions
from bidforge.bidding.patterns import parse_pattern
from bidforge.bidding.wording import sentence
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.calls import format_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY, format_hand, parse_hand, parse_vulnerability
from bidforge.errors import BidforgeError, EntryError
from bidforge.exchange.sheets import LeftOut, Row
from bidforge.systems.expanding import normal_pattern
from bidforge.systems.language import parse_conditions
from bidforge.systems.reading import choose_from

MAX_ROWS = (1 << 20) - 1  # a sheet's, less the heading
_FIRST = ("id", "scope", "where", "call", "conditions", "sentence", "explanation", "convention")
# A formula may start a cell, or follow a character at which a spreadsheet set up for another country splits it.
_FORMULA = r"(^|[;\t\r\n])(\s*[=+\-@＝＋－＠])"
_GUARD = re.compile(r"(^|[;\t\r\n])'(?=\s*[=+\-@＝＋－＠]|\d[\d.,:/\-eE]*$)")
HEADINGS = ("where", "call", "conditions")
_YES = {"true", "1", "yes", "y", "x", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "sant", "prawda"}
_NO = {"", "false", "0", "no", "n", "falsch", "faux", "falso", "onwaar", "falskt", "usann", "fałsz"}
_NAME = re.compile(r"(?:[a-z0-9][a-z0-9_-]*)?")
_NUMBER_OR_DATE = r"^(\d[\d.,:/\-]*(?:[eE]\d+)?)$"


def as_text(cells: pl.Expr) -> pl.Expr:
    """With an apostrophe before whatever a spreadsheet would run."""
    return cells.str.replace_all(_FORMULA, "${1}'${2}")


def unguarded(cell: str) -> str:
    return _GUARD.sub(r"\1", cell) if "'" in cell else cell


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
        safe = as_text(pl.col(pl.String)).str.replace(_NUMBER_OR_DATE, "'${1}")
        yield part.with_columns(safe).write_csv(include_header=not start, line_terminator="\r\n")


def _number(cell: dict[str, str], name: str, usual: float) -> float:
    """No number here has a separator for thousands, so a comma is a decimal one."""
    text = cell.get(name, "").replace(",", ".")
    try:
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1) if text else usual
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise EntryError(f"{name} must be a number, not {cell[name][:30]!r}")
    return number


def _flag(cell: dict[str, str], name: str) -> bool:
    if (word := cell.get(name, "").lower()) not in _YES | _NO:
        raise EntryError(f"{name} must be true or false, not {word[:30]!r}")
    return word in _YES


def _name(cell: dict[str, str], name: str) -> str:
    if not _NAME.fullmatch(word := "-".join(cell.get(name, "").lower().split())):
        raise EntryError(f"{name} {word[:30]!r} is not a name: use letters, digits and dashes")
    return word


def _read_entry(cell: dict[str, str], above: Entry) -> Entry:
    """A row with no tier or order is tried straight after the one above it."""
    scope = choose_from(cell.get("scope", "").lower() or "pattern", SCOPES, "scope")
    if scope == "situation":
        raise EntryError("a system file has no entries for situations: the shipped ones stand behind it")
    where, conditions = cell.get("where", ""), parse_conditions(cell.get("conditions", ""))
    if scope == "auction":  # the passes before its opening bid say which seat is to call
        calls = parse_auction(where)
        where, conditions = (
            format_calls(from_opening(calls)),
            (*conditions, *parse_conditions(f"seat {len(calls) % 4 + 1}")),
        )
    tier, order = int(_number(cell, "tier", above.tier)), _number(cell, "order", above.order)
    if tier not in (CONVENTION, BOOK, LAST_RESORT):  # tried after the whole book
        tier, order = BOOK, order + 2 * GENERAL_ORDER * bool(cell.get("order"))
    share, hand = _number(cell, "share", 1), cell.get("testhand", "")
    if not 0 < share <= 1:
        raise EntryError("share must be above 0 and at most 1")
    suits = {name: cell.get(name, "").lower().split() for name in ("shows", "agrees")}
    return Entry(
        id="",
        tier=tier,
        order=order,
        scope="pattern",
        where=normal_pattern(where)[0],
        call=normal_call(cell.get("call", "")),
        conditions=conditions,
        share=share,
        artificial=_flag(cell, "artificial"),
        forcing=choose_from(cell.get("forcing", "").lower(), FORCING, "forcing level"),
        shows=" ".join(choose_from(suit, ROLE_INDEX, "suit") for suit in suits["shows"]),
        agrees=" ".join(choose_from(suit, ROLE_INDEX, "suit") for suit in suits["agrees"]),
        tag=_name(cell, "tag"),
        optional=_flag(cell, "optional"),
        alert=_flag(cell, "alert"),
        convention=_name(cell, "convention"),
        explanation=cell.get("explanation", ""),
        test_hand=hand and format_hand(parse_hand(hand)),
        test_auction=format_calls(parse_auction(cell.get("testauction", ""))),
        test_vul=BIDDER_VULNERABILITY[parse_vulnerability(cell.get("testvul") or "none")],
    )


def read_entries(rows: Sequence[Row]) -> tuple[list[Entry], list[LeftOut]]:
    """The entries of an exported sheet, as patterns in the order in which they are tried."""
    entries, left = dict[int, Entry](), []
    above = Entry(id="", tier=BOOK, order=0, scope="pattern", where="", call="P")
    for line, cells in rows:
        try:
            entries[line] = above = _read_entry({name: unguarded(cell) for name, cell in cells.items()}, above)
        except BidforgeError as error:
            left.append(LeftOut(f"line {line}", str(error)))
    anchors = {"", "*", *(f"@{entry.tag}" for entry in entries.values())}
    for line, entry in list(entries.items()):
        if (anchor := parse_pattern(entry.where)[0]) not in anchors:
            left.append(LeftOut(f"line {line}", f"no row sets the tag {anchor[1:]}"))
            del entries[line]
    # A system file has no section for a first-tier entry outside every convention.
    placed = (
        replace(e, tier=BOOK, order=-math.inf) if (e.tier, e.convention) == (CONVENTION, "") else e
        for e in entries.values()
    )
    return sorted(placed, key=lambda entry: (entry.tier, entry.order)), left
