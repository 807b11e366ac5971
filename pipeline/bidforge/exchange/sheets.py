"""Reading a table as a spreadsheet saves it: any usual separator, titles above the headings, and empty rows."""

import csv
import io
import re
from collections.abc import Collection
from typing import NamedTuple

from bidforge.errors import BidforgeError

SEPARATORS = ",;\t|"
MOST_TITLES = 50  # rows above the headings
Rows = list[tuple[int, list[str]]]  # line number and cells


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by `heading`


class LeftOut(NamedTuple):
    """A row or an entry that the other form cannot express."""

    place: str
    reason: str


def split_rows(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("# ")]


def heading(cell: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", cell.lower())


def read_table(text: str, needed: Collection[str]) -> list[Row] | None:
    """The rows under the first that has these headings. None if there is no such row."""
    start = "\n".join(text.split("\n", MOST_TITLES)[:MOST_TITLES])
    try:
        for separator in SEPARATORS:
            for place, (_, cells) in enumerate(split_rows(start, separator)):
                if set(needed) <= set(names := list(map(heading, cells))):
                    below = [row for row in split_rows(text, separator)[place + 1 :] if row[1] != cells]
                    if long := [line for line, row in below if any(row[len(cells) :])]:
                        raise BidforgeError(f"line {long[0]}: there are more cells than headings (quote any separator)")
                    return [Row(line, dict(zip(names, row, strict=False))) for line, row in below]
    except csv.Error as error:
        raise BidforgeError(f"{error}: save it as CSV") from None
    return None
