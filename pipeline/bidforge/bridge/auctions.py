"""Finished auctions in bulk, and boards as a table of text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bidforge.bridge.auction import CONTRACT, contract_of, format_contract
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, CALL_SLOTS
from bidforge.bridge.cards import BOARD_VULNERABILITY, HOLDING, RANKS, SEATS, SUIT_BITS
from bidforge.compiled import kernel

NO_ENTRY = -1
_DEAL_WIDTH = len("N:") + 52 + 15
_RANK_BYTES = np.frombuffer(RANKS.encode(), np.uint8)
_TOP_RANK = np.log2(np.arange(HOLDING + 1).clip(1)).astype(np.uint8)
_CALL_BYTES = np.array([CALL_NAMES.get(call, "") for call in range(CALL_SLOTS)], "S4").view(np.uint8).reshape(-1, 4)
_N, _COLON, _DOT, _SPACE = b"N:. "


@dataclass(frozen=True)
class Auctions:
    """One auction a board, laid end to end: board `i` has the calls from `starts[i]` up to `starts[i + 1]`."""

    calls: np.ndarray  # uint8
    rows: np.ndarray  # int32, beside each call: the row of the entry that made it, or NO_ENTRY
    starts: np.ndarray  # int64 [boards + 1]
    contracts: np.ndarray  # CONTRACT [board]

    def __len__(self) -> int:
        return len(self.contracts)

    def span(self, board: int) -> slice:
        return slice(self.starts[board], self.starts[board + 1])

    def calls_of(self, board: int) -> list[int]:
        return self.calls[self.span(board)].tolist()

    def board_of_call(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @staticmethod
    def from_lists(auctions: Sequence[Sequence[int]], dealers: Sequence[int]) -> Auctions:
        calls = np.array([call for auction in auctions for call in auction], np.uint8)
        starts = np.cumsum([0, *map(len, auctions)])
        contracts = np.array([contract_of(a, int(d)) for a, d in zip(auctions, dealers, strict=True)], CONTRACT)
        return Auctions(calls, np.full(len(calls), NO_ENTRY, np.int32), starts, contracts)


@kernel
def _spell_deals(hands: np.ndarray, text: np.ndarray) -> None:
    at = 0
    for deal in range(len(hands)):
        text[at] = _N
        at += 1
        for seat in range(4):
            for suit in range(3, -1, -1):
                text[at] = _DOT if suit < 3 else _SPACE if seat else _COLON
                at += 1
                cards = hands[deal, seat] >> SUIT_BITS * suit & HOLDING
                while cards:
                    text[at] = _RANK_BYTES[_TOP_RANK[cards]]
                    cards ^= 1 << _TOP_RANK[cards]
                    at += 1


@kernel
def _spell_calls(calls: np.ndarray, starts: np.ndarray, text: np.ndarray, ends: np.ndarray) -> None:
    at = 0
    for board in range(len(starts) - 1):
        for index in range(starts[board], starts[board + 1]):
            if index > starts[board]:
                text[at] = _SPACE
                at += 1
            for place in range(3):
                text[at] = _CALL_BYTES[calls[index], place]
                at += text[at] != 0
        ends[board + 1] = at


def _strings(text: np.ndarray, offsets: np.ndarray) -> pl.Series:
    import pyarrow as pa  # slow to import, and a single bid does not need it

    return pl.Series(pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text)))


def deal_texts(hands: np.ndarray) -> pl.Series:
    """Each deal as PBN writes it, from North."""
    text = np.empty(len(hands) * _DEAL_WIDTH, np.uint8)
    _spell_deals(hands, text)
    return _strings(text, np.arange(len(hands) + 1) * _DEAL_WIDTH)


def auction_texts(auctions: Auctions) -> pl.Series:
    text, ends = np.empty(4 * len(auctions.calls) + 1, np.uint8), np.zeros(len(auctions) + 1, np.int64)
    _spell_calls(auctions.calls, auctions.starts, text, ends)
    return _strings(text, ends)


def board_frame(boards: Boards, auctions: Auctions) -> pl.DataFrame:
    """One row a board: dealer, vul, deal, auction, contract, and declarer (null if passed out)."""
    contracts = auctions.contracts
    names = [format_contract(bid, d) if bid in CALL_NAMES else "" for bid in range(CALL_SLOTS) for d in range(3)]
    seats = pl.Series([*SEATS, None])
    return pl.DataFrame(
        {
            "dealer": seats.gather(boards.dealer),
            "vul": pl.Series(BOARD_VULNERABILITY).gather(boards.vul),
            "deal": deal_texts(boards.hands),
            "auction": auction_texts(auctions),
            "contract": pl.Series(names).gather(3 * contracts["bid"].astype(np.int64) + contracts["doubled"]),
            "declarer": seats.gather(np.where(contracts["bid"] > 0, contracts["declarer"], 4)),
        }
    )
