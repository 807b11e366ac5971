"""What PBN and LIN records have in common: a board, its auction, and the rules for what a file leaves out."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bidforge.bridge.calls import PASS
from bidforge.bridge.cards import DECK, RANKS, SUIT_BITS, parse_hand, parse_hands
from bidforge.errors import BidforgeError, HandError

_VULNERABILITIES = {
    word: vul
    for vul, words in enumerate(("none love - o 0 neither nil", "ns n n-s n/s", "ew e e-w e/w", "all both b"))
    for word in words.split()
}
_NUMBER = re.compile(r"\d{1,9}")


class RecordFault(NamedTuple):
    """Why a record, or its auction, was left out."""

    line: int
    message: str

    @staticmethod
    def left_out(line: int, label: str, cause: Exception) -> RecordFault:
        return RecordFault(line, f"{f'board {label[:20]}' if label else 'record'} left out: {cause}")

    @staticmethod
    def auction_left_out(line: int, label: str, cause: object) -> RecordFault:
        return RecordFault(line, f"{f'board {label[:20]}: ' if label else ''}auction left out: {cause}")


class BoardRecord(NamedTuple):
    line: int  # of its auction if it has one, and otherwise of its deal
    label: str  # the board's number as the file gives it, or ""
    dealer: int
    vul: int
    hands: tuple[int, ...]  # North first
    calls: bytes  # not yet checked against the laws
    table: tuple[str, str] = ("", "")  # PBN's double-dummy table, still as text: its heading and its rows


@lru_cache(maxsize=1 << 15)
def _holding(cards: str) -> int:
    return sum(1 << RANKS.index(rank) for rank in cards)


def _hand(text: str) -> int:
    """The same holdings come up again and again in a large file. Any other spelling, or a fault, is parse_hand's."""
    try:
        spades, hearts, diamonds, clubs = map(_holding, text.split("."))
        hand = ((spades << SUIT_BITS | hearts) << SUIT_BITS | diamonds) << SUIT_BITS | clubs
    except ValueError:
        hand = 0
    if hand.bit_count() == 13 == len(text) - len("..."):
        return hand
    return parse_hand(text) if text.strip("-.? ") else 0


def read_hands(texts: Sequence[str], first: int) -> tuple[int, ...]:
    """Hands written clockwise from the seat `first`, North first. One that is left out takes the remaining cards."""
    if len(texts) > 4:
        raise HandError(f"the deal has {len(texts)} hands")
    hands = [*map(_hand, texts), 0, 0, 0, 0][:4]
    if hands[0] | hands[1] | hands[2] | hands[3] != DECK:
        given = [seat for seat in range(4) if hands[seat]]
        for seat, hand in zip(given, parse_hands([texts[seat] for seat in given]), strict=True):
            hands[seat] = hand  # read together, they share out the small cards
        if len(given) < 3:
            raise HandError(f"the deal gives only {len(given)} of the four hands")
        hands = [hand or DECK - sum(hands) for hand in hands]
    return tuple(hands[-first:] + hands[:-first])


def _board_number(label: str) -> int:
    found = _NUMBER.search(label)
    return int(found[0]) if found else 0


def standard_board[Whole: (int, np.ndarray)](number: Whole) -> tuple[Whole, Whole]:
    """The dealer and the vulnerability that the laws give a board, counting from 1."""
    place = number - 1
    return place % 4, (place + place // 4) % 4


def usual_dealer(label: str, otherwise: int) -> int:
    number = _board_number(label)
    return standard_board(number)[0] if number else otherwise


def read_vulnerability(text: str, label: str) -> int:
    """A board's vulnerability. Where the file does not say, it is what the laws give the board's number."""
    word = text.strip().lower()
    if word in ("", "?"):
        return standard_board(_board_number(label) or 1)[1]
    if word not in _VULNERABILITIES:
        raise BidforgeError(f"{text[:20]!r} is not a vulnerability (use None, NS, EW or All)")
    return _VULNERABILITIES[word]


def passed_out(calls: list[int]) -> list[int]:
    """These calls, ending in exactly as many passes as close the auction."""
    end = len(calls)
    while end and calls[end - 1] == PASS:
        end -= 1
    return calls[:end] + [PASS] * (3 if end else 4)


def is_closed(calls: Sequence[int]) -> bool:
    return len(calls) > 3 and calls[-1] == calls[-2] == calls[-3] == PASS


def without_spare_passes(calls: list[int]) -> list[int]:
    """Some programs fill the last line of an auction with passes."""
    return passed_out(calls) if is_closed(calls) and calls[-4] == PASS else calls
