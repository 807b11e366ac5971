"""A user's own test cases: a CSV file of hand, auction and expected call."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from bidforge.bridge.auction import is_over, parse_auction, replay
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import parse_hand, parse_vulnerability
from bidforge.errors import AuctionError, BidforgeError
from bidforge.exchange.sheets import SEPARATORS, Rows, heading, split_rows
from bidforge.files import read_text

MAX_MEGABYTES = 20
_COLUMNS = {  # in the order of a file without headings
    "hand": ("hand", "hands", "cards"),
    "auction": ("auction", "auctions", "bidding", "priorbids", "auctionsofar"),
    "call": ("expected", "expectedcall", "expectedbid", "expect", "call", "bid"),
    "vul": ("vul", "vuln", "vulnerability", "vulnerable"),
    "note": ("note", "notes", "comment", "comments", "name", "description"),
}
_NEEDED = ("hand", "auction", "call")
# Most of a hand in any notation: cards, with suit letters, symbols or separators between them.
_HAND = re.compile(r"(?:(?:[AKQJTX2-9]|10)(?:[SHDC♠♥♦♣♤♡♢♧\ufe0e\ufe0f.,:/\-–— ]|void){0,8}){10}", re.IGNORECASE)


@dataclass(frozen=True)
class Expectation:
    line: int
    hand: int
    calls: list[int]
    vul: int
    accepted: list[int]  # any of these calls passes
    note: str


def _has_hand(text: str) -> bool:
    """A date or a number is not one."""
    return any(re.search("[A-Z]", found, re.IGNORECASE) or found.count(".") >= 3 for found in _HAND.findall(text))


def _headings(cells: list[str]) -> dict[str, int]:
    """The place of each column that a row names."""
    words = list(map(heading, cells))
    return {column: words.index(word) for column, known in _COLUMNS.items() for word in known[::-1] if word in words}


def _table(text: str) -> tuple[dict[str, int], Rows]:
    """The columns and the rows below them, under the separator that shows a heading row or else starts with a hand."""
    readings = [split_rows(text, separator) for separator in SEPARATORS if separator in text]
    for rows in readings:
        for place, (line, cells) in enumerate(rows[:50]):
            columns = _headings(cells)
            if "hand" in columns and len(columns) > 1:
                if missing := [name for name in _NEEDED if name not in columns]:
                    raise BidforgeError(f"line {line}: no column is headed {_COLUMNS[missing[0]][0]!r}")
                if above := [number for number, row in rows[:place] if any(map(_has_hand, row))]:
                    raise BidforgeError(f"line {above[0]}: there is a case above the headings")
                below = [row for row in rows[place + 1 :] if row[1] != cells]
                if long := [number for number, row in below if any(row[len(cells) :])]:
                    raise BidforgeError(f"line {long[0]}: there are more cells than headings (quote any separator)")
                return columns, below
    for rows in readings:
        if any(len(cells) >= len(_NEEDED) and _has_hand(cells[0]) for _, cells in rows[:50]):
            return {name: place for place, name in enumerate(_COLUMNS)}, rows
    raise BidforgeError("expected the columns hand, auction and expected, and then a row for each case")


def _expectation(line: int, cell: dict[str, str]) -> Expectation:
    hand, calls = parse_hand(cell["hand"]), parse_auction(cell["auction"])
    if is_over(replay(calls)):
        raise AuctionError("the auction is already over, so there is no call to expect")
    accepted = parse_calls(re.sub(r"/|\bor\b", " ", cell["call"], flags=re.IGNORECASE))
    if not accepted:
        raise BidforgeError("the expected call is missing")
    for call in accepted:
        replay([*calls, call])
    return Expectation(line, hand, calls, parse_vulnerability(cell["vul"] or "none"), accepted, cell["note"])


def _is_title(cells: list[str], columns: dict[str, int]) -> bool:
    """A row with one cell that has no hand, and stands where a title would. Any other is a case, however broken."""
    filled = [place for place, cell in enumerate(cells) if cell]
    if len(filled) > 1 or _has_hand(text := cells[filled[0]]):
        return False
    if any(text.count(separator) > 1 and _is_calls(text.split(separator)[2]) for separator in SEPARATORS):
        return False
    return not (filled[0] and filled[0] in (columns["auction"], columns["call"]) and _is_calls(text))


def _is_calls(text: str) -> bool:
    try:
        return bool(parse_calls(text))
    except AuctionError:
        return False


def _check_quotes(cells: list[str]) -> None:
    """A note may run over several lines, but a quote that is never closed takes in the cases below it."""
    below = [line for cell in cells for line in cell.split("\n")[1:]]
    if any(_has_hand(line) and any(line.count(separator) > 1 for separator in SEPARATORS) for line in below):
        raise BidforgeError("a cell that ends here has other cases inside it: is a closing quote missing?")


def read_expectations(path: Path) -> list[Expectation]:
    """Read every case. Titles and section headings are passed over; any other bad row is an error."""
    text = read_text(path, MAX_MEGABYTES)
    try:
        columns, rows = _table(text)
    except (BidforgeError, csv.Error) as error:
        raise BidforgeError(f"{path}: {error}") from None
    cases = []
    for line, cells in rows:
        if _is_title(cells, columns):
            continue
        named = {name: cells[place] for name, place in columns.items() if place < len(cells)}
        try:
            _check_quotes(cells)
            if sum(map(bool, cells)) == 1 and any(mark in "".join(cells) for mark in SEPARATORS):
                raise BidforgeError("this row is all in one cell: give it the separator that the other rows have")
            cases.append(_expectation(line, dict.fromkeys(_COLUMNS, "") | named))
        except BidforgeError as error:
            raise BidforgeError(f"{path}: line {line}: {error}") from None
    if not cases:
        raise BidforgeError(f"{path} has no cases")
    return cases
