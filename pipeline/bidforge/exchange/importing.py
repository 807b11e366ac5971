"""A spreadsheet of entries, ours or BidBase's, as a system file."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bidforge.errors import BidforgeError
from bidforge.exchange import bidbase_reading, spreadsheet
from bidforge.exchange.saving import save_text
from bidforge.exchange.sheets import LeftOut, read_table
from bidforge.files import read_text
from bidforge.systems.loading import load_system
from bidforge.systems.writing import system_text

MAX_MEGABYTES = 200
CONVENTIONS_FILE = "BidNames.csv"


@dataclass(frozen=True)
class Imported:
    kind: str  # bidforge or bidbase
    rows: int
    entries: int
    left_out: list[LeftOut]


def left_out_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.left-out.csv")


def save_left_out(path: Path, left_out: Sequence[LeftOut]) -> None:
    """Beside an output, in place of any earlier report."""
    if not left_out:
        left_out_path(path).unlink(missing_ok=True)
        return
    frame = pl.DataFrame(left_out, ["place", "reason"], orient="row").with_columns(spreadsheet.as_text(pl.all()))
    save_text(left_out_path(path), ["\ufeff", frame.write_csv(line_terminator="\r\n")])


def left_out_lines(path: Path, left_out: Sequence[LeftOut]) -> Iterator[str]:
    """The commonest reasons, each with its first place."""
    if left_out:
        yield f"Left out: {len(left_out):,}, each with its reason in {left_out_path(path)}."
        yield "Later entries may take their hands."
    kinds = [out.reason.partition(": '")[0] for out in left_out]
    for kind, count in Counter(kinds).most_common(12):
        first = left_out[kinds.index(kind)]
        yield f"{count:8,}  {first.place}: {first.reason}"


def _switched_off(path: Path) -> set[str]:
    names = path.with_name(CONVENTIONS_FILE)
    rows = read_table(read_text(names, MAX_MEGABYTES), ("idnum", "selected")) if names.is_file() else None
    return bidbase_reading.switched_off(rows or [])


def import_table(path: Path, out: Path, authored: bool = False, replace: bool = False) -> Imported:
    """`authored` leaves out the rows that runs generated. The file is written only if it loads."""
    text = read_text(path, MAX_MEGABYTES)
    try:
        if (rows := read_table(text, bidbase_reading.HEADINGS)) is not None:
            kind, (entries, left_out) = "bidbase", bidbase_reading.read_entries(rows, _switched_off(path))
        elif (rows := read_table(text, spreadsheet.HEADINGS)) is not None:
            rows = [row for row in rows if not (authored and row.cells.get("origin", "").lower() == "generated")]
            kind, (entries, left_out) = "bidforge", spreadsheet.read_entries(rows)
        else:
            raise BidforgeError("expected a CSV file with the headings where, call and conditions, or with BidBase's")
        if not entries:
            raise BidforgeError(
                "it has no row that can be an entry" + "".join(f"; {': '.join(o)}" for o in left_out[:3])
            )
        lines = list(system_text(re.sub(r"[^\w-]+", "-", out.stem), entries))
        with tempfile.TemporaryDirectory() as folder:
            (trial := Path(folder) / "imported.bids").write_text("".join(lines), "utf-8")
            load_system(trial)
    except BidforgeError as error:
        raise BidforgeError(f"{path}: {error}") from None
    save_text(out, lines, replace)
    save_left_out(out, left_out)
    return Imported(kind, len(rows), len(entries), left_out)
