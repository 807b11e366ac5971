"""The laws of the auction: which calls are legal, when it ends, and what the contract is."""

from collections.abc import Sequence

import numpy as np

from bidforge.bridge.calls import (
    CALL_NAMES,
    DOUBLE,
    FIRST_BID,
    GAME_LEVEL,
    LAST_BID,
    PASS,
    REDOUBLE,
    format_calls,
    level_of,
    parse_calls,
    strain_of,
)
from bidforge.bridge.cards import lho_of, side_of
from bidforge.compiled import Record, inlined, kernel
from bidforge.errors import AuctionError

NOBODY = -1
_GAMES = sum(1 << bid for bid in range(LAST_BID + 1) if level_of(bid) >= GAME_LEVEL[strain_of(bid)])
AUCTION_FIELDS: list[tuple] = [
    ("turn", "u4"),  # the seat to call; as an unsigned index it needs no check for counting from the end
    ("made", "i8"),  # calls so far
    ("bid", "i8"),  # the highest bid; PASS before any
    ("level", "i8"),  # its level and strain
    ("strain", "i8"),
    ("bidder", "i8"),  # the seat that made it
    ("doubled", "i8"),  # PASS, DOUBLE or REDOUBLE
    ("passes", "i8"),  # in a row, just now
    ("named", "i8", (2, 5)),  # by side and strain, the seat that bid it first
]
AUCTION = np.dtype(AUCTION_FIELDS)
CONTRACT = np.dtype([("bid", "i1"), ("doubled", "i1"), ("declarer", "i1")])  # bid is PASS if passed out


@inlined
def start_auction(auction: Record, dealer: int) -> None:
    auction["turn"] = dealer
    auction["made"] = auction["bid"] = auction["level"] = auction["strain"] = auction["doubled"] = auction["passes"] = 0
    auction["bidder"] = NOBODY
    for strain in range(5):
        auction["named"][0, strain] = auction["named"][1, strain] = NOBODY


@inlined
def is_over(auction: Record) -> bool:
    return auction["passes"] >= (4 if auction["bid"] == PASS else 3)


@inlined
def we_hold(auction: Record) -> bool:
    """Whether the side to call made the highest bid."""
    return auction["bid"] != PASS and (auction["bidder"] ^ auction["turn"]) & 1 == 0


@inlined
def is_game(bid: int) -> bool:
    return _GAMES >> bid & 1 == 1


@inlined
def cheapest_level(auction: Record, strain: int) -> int:
    return max(1, auction["level"] + (strain <= auction["strain"]))


@inlined
def is_legal(auction: Record, call: int) -> bool:
    if call == DOUBLE:
        return auction["bid"] != PASS and auction["doubled"] == PASS and not we_hold(auction)
    if call == REDOUBLE:
        return auction["doubled"] == DOUBLE and we_hold(auction)
    return call == PASS or (auction["bid"] < call and FIRST_BID <= call <= LAST_BID)


@inlined
def add_call(auction: Record, call: int) -> None:
    seat = auction["turn"]
    auction["passes"] = auction["passes"] + 1 if call == PASS else 0
    if call > REDOUBLE:
        auction["bid"], auction["bidder"], auction["doubled"] = call, seat, PASS
        auction["level"], auction["strain"] = level_of(call), strain_of(call)
        if auction["named"][side_of(seat), strain_of(call)] == NOBODY:
            auction["named"][side_of(seat), strain_of(call)] = seat
    elif call != PASS:
        auction["doubled"] = call
    auction["made"] += 1
    auction["turn"] = lho_of(seat)


@inlined
def declarer(auction: Record) -> int:
    return 0 if auction["bid"] == PASS else auction["named"][side_of(auction["bidder"]), auction["strain"]]


@inlined
def write_contract(auction: Record, contract: Record) -> None:
    contract["bid"], contract["doubled"], contract["declarer"] = auction["bid"], auction["doubled"], declarer(auction)


@kernel
def _replay(auctions: np.ndarray, dealer: int, calls: np.ndarray) -> int:
    """Make the calls up to the first illegal one, and return how many that was."""
    auction = auctions[0]
    start_auction(auction, dealer)
    for index in range(len(calls)):
        if is_over(auction) or not is_legal(auction, calls[index]):
            return index
        add_call(auction, calls[index])
    return len(calls)


def illegal_call(calls: Sequence[int], index: int) -> AuctionError:
    """The error for an auction whose call at `index` breaks the laws."""
    call, before = calls[index], list(calls[:index])
    if is_over(replay(before)):
        cause = "the auction is already over"
    elif call == DOUBLE:
        cause = "there is no undoubled bid by an opponent to double"
    elif call == REDOUBLE:
        cause = "there is no double by an opponent to redouble"
    else:
        cause = f"it is not higher than {CALL_NAMES[max(before)]}"
    return AuctionError(f"illegal auction: {CALL_NAMES[call]} cannot follow {format_calls(before)!r}: {cause}")


def replay(calls: Sequence[int], dealer: int = 0) -> Record:
    """The AUCTION record after these calls; an illegal call is an error."""
    auctions = np.empty(1, AUCTION)
    made = _replay(auctions, dealer, np.array(calls, np.int64))
    if made < len(calls):
        raise illegal_call(calls, made)
    return auctions[0]


def parse_auction(text: str) -> list[int]:
    """Read a legal auction, finished or not."""
    calls = parse_calls(text)
    replay(calls)
    return calls


def contract_of(calls: Sequence[int], dealer: int) -> Record:
    """The CONTRACT record that these calls stand at."""
    contract = np.zeros(1, CONTRACT)[0]
    write_contract(replay(calls, dealer), contract)
    return contract


def format_contract(bid: int, doubled: int) -> str:
    """`4HX`, or `Pass` for a board passed out."""
    return "Pass" if bid == PASS else CALL_NAMES[bid] + "X" * doubled
