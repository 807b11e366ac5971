"""A user's file of boards, in PBN or LIN."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bidforge.bridge.auction import (
    AUCTION,
    CONTRACT,
    add_call,
    illegal_call,
    is_legal,
    is_over,
    start_auction,
    write_contract,
)
from bidforge.bridge.auctions import NO_ENTRY, Auctions
from bidforge.bridge.boards import Boards
from bidforge.compiled import kernel
from bidforge.errors import BidforgeError
from bidforge.exchange.lin_reading import read_lin
from bidforge.exchange.pbn_reading import read_pbn, read_table
from bidforge.exchange.records import BoardRecord, RecordFault
from bidforge.files import read_text
from bidforge.solving.solver import solve

MAX_MEGABYTES = 500
MAX_SOLVED = 20_000  # deals for one command: about an hour and a half of CPU time
_LEGAL = -1
_PBN_DEAL, _LIN_DEAL = re.compile(r'\[\s*(?i:deal)\s*"'), re.compile(r"md(?:\||%7C)|[?&;][nesw]=[shdc]", re.IGNORECASE)


def announce_solving(deals: int, notify: Callable[[str], object]) -> None:
    if deals > MAX_SOLVED:
        raise BidforgeError(f"{deals:,} deals would have to be solved, and the limit is {MAX_SOLVED:,}")
    notify(f"Solving {deals:,} deal{'s' * (deals != 1)}, at about four a second on each core")


@dataclass(frozen=True)
class BoardFile:
    boards: Boards  # unsolved; records of the same deal, such as a match's two rooms, share their `deal` number
    recorded: Auctions  # the file's auctions: empty where it has none, and perhaps unfinished
    problems: list[str]  # one line each, starting `file:line:`
    records: list[BoardRecord]

    def solved(self, threads: int = 1, notify: Callable[[str], object] = lambda line: None) -> Boards:
        """The boards with their tricks: the file's own table where it is complete, and otherwise the solver's."""
        deal = self.boards.deal
        tricks, known = np.zeros((deal.max() + 1, 5, 4), np.uint8), np.zeros(deal.max() + 1, bool)
        for number, record in zip(deal.tolist(), self.records, strict=True):
            if any(record.table) and not known[number] and (table := read_table(*record.table)) is not None:
                tricks[number], known[number] = table, True
        if len(unsolved := np.unique(deal, return_index=True)[1][~known]):
            announce_solving(len(unsolved), notify)
            tricks[~known] = solve(self.boards.hands[unsolved], threads).tricks
        return replace(self.boards, tricks=tricks[deal])


@kernel
def _settle(
    auctions: np.ndarray,
    dealers: np.ndarray,
    calls: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
    faults: np.ndarray,
) -> None:
    """Write each auction's contract, and the place of its first illegal call."""
    auction = auctions[0]
    for board in range(len(dealers)):
        start_auction(auction, dealers[board])
        for call in calls[starts[board] : starts[board + 1]]:
            if is_over(auction) or not is_legal(auction, call):
                faults[board] = auction["made"]
                break
            add_call(auction, call)
        write_contract(auction, out[board])


def _auctions(records: list[BoardRecord]) -> tuple[Auctions, np.ndarray]:
    calls = np.frombuffer(b"".join(record.calls for record in records), np.uint8).astype(np.int64)
    starts = np.cumsum([0, *(len(record.calls) for record in records)])
    contracts, faults = np.zeros(len(records), CONTRACT), np.full(len(records), _LEGAL)
    if len(calls):
        dealers = np.array([record.dealer for record in records], np.int64)
        _settle(np.empty(1, AUCTION), dealers, calls, starts, contracts, faults)
    return Auctions(calls.astype(np.uint8), np.full(len(calls), NO_ENTRY, np.int32), starts, contracts), faults


def read_boards(path: Path) -> BoardFile:
    """Read every record that can be read. A file with none is an error."""
    text = read_text(path, MAX_MEGABYTES)
    is_pbn = _PBN_DEAL.search(text)  # which may quote a hand-viewer link
    if not is_pbn and not _LIN_DEAL.search(text):
        raise BidforgeError(f"{path} has no boards: it has neither PBN's [Deal \"…\"] nor LIN's md|…|")
    found = list(read_pbn(text) if is_pbn else read_lin(text))
    records = [item for item in found if isinstance(item, BoardRecord)]
    problems = [item for item in found if isinstance(item, RecordFault)]

    recorded, faults = _auctions(records)
    if (faults != _LEGAL).any():
        for place in np.flatnonzero(faults != _LEGAL).tolist():
            record = records[place]
            cause = illegal_call(record.calls, faults[place])
            problems.append(RecordFault.auction_left_out(record.line, record.label, cause))
            records[place] = record._replace(calls=b"")
        recorded, _ = _auctions(records)
    messages = [f"{path}:{line}: {message}" for line, message in sorted(problems)]
    if not records:
        others = f" (and {len(messages) - 1:,} more; no board could be read)" if len(messages) > 1 else ""
        raise BidforgeError(messages[0] + others if messages else f"{path} has no boards")

    numbers: dict[tuple[int, ...], int] = {}
    rows = [(*r.hands, r.dealer, r.vul, numbers.setdefault(r.hands, len(numbers))) for r in records]
    columns = np.array(rows, np.int64)
    dealer, vul, deal = columns[:, 4:].T.copy()
    boards = replace(Boards.unsolved(columns[:, :4].copy(), dealer, vul), deal=deal)
    return BoardFile(boards, recorded, messages, records)
