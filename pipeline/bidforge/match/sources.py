"""The solved boards that a match or a check is played on."""

import lzma
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bidforge.bridge.boards import SYMMETRIES, Boards, Deals, boards_from, random_hands
from bidforge.bridge.cards import parse_deal
from bidforge.errors import BidforgeError
from bidforge.exchange.reading import announce_solving, read_boards
from bidforge.files import read_text
from bidforge.jobs.workers import usable_cores
from bidforge.solving.bank import Bank, read_deals
from bidforge.solving.solver import solve

MAX_BOARDS = 2_000_000
MAX_MEGABYTES = 200
_FRESH = 0x66726573  # keeps a match's new deals apart from those that the same seed adds to a bank
_SOLVED_LINE = re.compile(r"\s*(\S.{60,200}?)\s+([0-9a-dA-D]{20})\s*")
Notify = Callable[[str], None]


@dataclass(frozen=True)
class Source:
    boards: Boards
    origin: str  # follows "from N deals"

    def __str__(self) -> str:
        return f"{len(self.boards):,} boards from {len(np.unique(self.boards.deal)):,} deals ({self.origin})"

    @property
    def caveat(self) -> str:
        return "Double-dummy scoring flatters slams, and undervalues preempts and concealment."


def spread(deals: Deals, count: int, seed: int) -> Boards:
    """`count` boards from as many different deals as there are, or all that their symmetries give."""
    deals = deals[:count]
    each = min(-(-count // len(deals)), SYMMETRIES)
    boards = boards_from(deals, each, seed)
    return boards[np.sort(np.argsort(np.arange(len(boards)) % each, kind="stable")[:count])]


def validation_boards(bank: Bank, count: int, seed: int) -> Source:
    return Source(spread(bank.validation(count), count, seed), "the bank's validation deals")


def fresh_boards(deals: int, count: int, seed: int, notify: Notify) -> Source:
    """Boards from deals that are solved now and not stored, so no run has seen them."""
    deals = min(deals, count)
    announce_solving(deals, notify)
    solved = solve(random_hands(deals, [seed, _FRESH]), usable_cores())
    return Source(spread(solved, count, seed), "newly solved")


def _unpacked(path: Path) -> str:
    try:
        with lzma.open(path, "rt", encoding="utf-8-sig") as file:
            text = file.read((MAX_MEGABYTES << 20) + 1)
    except (lzma.LZMAError, EOFError, UnicodeDecodeError) as error:
        raise BidforgeError(f"{path} cannot be unpacked: {error}") from None
    if len(text) > MAX_MEGABYTES << 20:
        raise BidforgeError(f"{path} unpacks to more than the limit of {MAX_MEGABYTES} MB")
    return text


def _solved_lines(path: Path, text: str, count: int) -> Deals:
    """One deal a line: the hands from North, then 20 hex digits of tricks by strain from clubs and by declarer."""
    hands, digits = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            found = _SOLVED_LINE.fullmatch(line)
            if not found:
                raise BidforgeError("expected four hands, and then 20 trick counts as digits from 0 to d")
            hands.append(parse_deal(found[1]))
        except BidforgeError as error:
            raise BidforgeError(f"{path}: line {number}: {error}") from None
        digits.append("0" + "0".join(found[2]))
        if len(hands) == count:
            break
    return Deals(np.array(hands, np.int64), np.frombuffer(bytes.fromhex("".join(digits)), np.uint8).reshape(-1, 5, 4))


def _recorded_boards(path: Path, count: int, notify: Notify) -> Source:
    file = read_boards(path)
    for problem in file.problems:
        notify(problem)
    if len(file.boards) > count:
        notify(f"Using the first {count:,} of {len(file.boards):,} boards; --boards takes more")
    file = replace(file, boards=file.boards[:count], records=file.records[:count])
    return Source(file.solved(usable_cores(), notify), path.name)


def file_boards(path: Path, count: int, seed: int, notify: Notify) -> Source:
    """Boards from a file of solved deals; or those of a PBN or LIN file, as they stand and solved if need be."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        deals = read_deals(path)
    else:
        text = (
            "" if suffix in (".pbn", ".lin") else _unpacked(path) if suffix == ".xz" else read_text(path, MAX_MEGABYTES)
        )
        if suffix != ".xz" and not any(map(_SOLVED_LINE.fullmatch, text[:10_000].split("\n"))):
            return _recorded_boards(path, count, notify)
        deals = _solved_lines(path, text, count)
    if not len(deals):
        raise BidforgeError(f"{path} has no deals")
    return Source(spread(deals, count, seed), path.name)
