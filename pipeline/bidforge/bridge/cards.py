"""Suits, seats, hands and vulnerability as plain integers, and their written forms.

A hand is one 64-bit integer: 16 bits a suit with clubs lowest, and in each suit bit 0 is the two and bit 12 the ace.
A deal is four hands, North first.
"""

import re
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from bidforge.compiled import formula
from bidforge.errors import BidforgeError, HandError

Whole = TypeVar("Whole", int, np.ndarray)  # one whole number, or an array of them
CLUBS, DIAMONDS, HEARTS, SPADES, NOTRUMP = range(5)
STRAIN_NAMES = ("clubs", "diamonds", "hearts", "spades", "notrump")
SUIT_SYMBOLS = "♣♦♥♠"
NORTH, EAST, SOUTH, WEST = range(4)
SEATS = "NESW"
RANKS = "23456789TJQKA"
SUIT_BITS = 16
HOLDING = (1 << 13) - 1
DECK = sum(HOLDING << SUIT_BITS * suit for suit in range(4))

# Bit 0 is North-South (or the bidder's side) and bit 1 the other side.
BOARD_VULNERABILITY = ("None", "NS", "EW", "All")
BIDDER_VULNERABILITY = ("none", "we", "they", "both")

PLAIN_SYMBOLS = str.maketrans("♧♢♡♤", SUIT_SYMBOLS, "\ufe0e\ufe0f")
_RANK_BIT = {rank: 1 << index for index, rank in enumerate(RANKS)}


@formula
def partner_of(seat: Whole) -> Whole:
    return seat ^ 2


@formula
def lho_of(seat: Whole) -> Whole:
    return (seat + 1) & 3


@formula
def rho_of(seat: Whole) -> Whole:
    return (seat + 3) & 3


@formula
def side_of(seat: Whole) -> Whole:
    """0 for North-South, 1 for East-West."""
    return seat & 1


@formula
def other_side(seat: Whole) -> Whole:
    return ~seat & 1


def holding(hand: int, suit: int) -> int:
    """The cards of one suit, as 13 bits."""
    return hand >> SUIT_BITS * suit & HOLDING


def _split_suits(text: str) -> list[str]:
    """The holdings in a written hand, spades first."""
    if "." in text:
        return text.split(".")
    marked = re.findall(r"([♣♦♥♠SHDC]):?([^♣♦♥♠SHDC]*)", text)
    if marked and text.startswith(marked[0][0]):
        suits = dict.fromkeys("SHDC", "")
        for mark, cards in marked:
            suits[mark.translate(str.maketrans(SUIT_SYMBOLS, "CDHS"))] += cards
        return list(suits.values())
    spaced = text.split()
    return spaced if len(spaced) == 4 else text.split("-")


def parse_hand(text: str) -> int:
    """Read a hand such as `AK2.KQ2.A432.J32`, or one with dashes, spaces or suit symbols."""
    suits = _split_suits(text.strip().upper().replace("10", "T").translate(PLAIN_SYMBOLS))
    if len(suits) != 4:
        raise HandError(f"hand {text[:60]!r} needs four suits, spades first, as in AK2.KQ2.A432.J32")
    hand = 0
    for suit, cards in zip((SPADES, HEARTS, DIAMONDS, CLUBS), suits, strict=True):
        for rank in cards:
            if rank not in _RANK_BIT:
                if rank.isspace() or rank in "-–—,":
                    continue
                raise HandError(f"hand {text[:60]!r}: {rank!r} is not a rank (use AKQJT98765432)")
            card = _RANK_BIT[rank] << SUIT_BITS * suit
            if hand & card:
                raise HandError(f"hand {text[:60]!r} has a duplicate card: the {rank} of {STRAIN_NAMES[suit]}")
            hand |= card
    if hand.bit_count() != 13:
        raise HandError(f"hand {text[:60]!r} has {hand.bit_count()} cards, not 13")
    return hand


def format_holding(cards: int) -> str:
    return "".join(rank for rank in reversed(RANKS) if cards & _RANK_BIT[rank])


def format_hand(hand: int) -> str:
    return ".".join(format_holding(holding(int(hand), suit)) for suit in (SPADES, HEARTS, DIAMONDS, CLUBS))


def check_disjoint(hands: Sequence[int]) -> None:
    """Refuse hands that share a card."""
    seen = 0
    for hand in hands:
        if shared := seen & hand:
            suit, rank = divmod(shared.bit_length() - 1, SUIT_BITS)
            raise HandError(f"duplicate card: the {RANKS[rank]} of {STRAIN_NAMES[suit]} is in two hands")
        seen |= hand


def parse_deal(text: str) -> tuple[int, ...]:
    """Read four hands clockwise, from North or from the seat before a colon: `E:AK2.KQ2.A432.J32 …`."""
    seat, _, rest = text.strip().rpartition(":")
    if len(rest.split()) != 4:
        raise HandError(f"a deal needs four hands separated by spaces, not {len(rest.split())}")
    hands = [parse_hand(hand) for hand in rest.split()]
    check_disjoint(hands)
    first = parse_seat(seat) if seat else NORTH
    return tuple(hands[(index - first) % 4] for index in range(4))


def format_deal(hands: Sequence[int]) -> str:
    return "N:" + " ".join(format_hand(hand) for hand in hands)


def parse_seat(text: str) -> int:
    for seat, name in enumerate(("north", "east", "south", "west")):
        if text.strip().lower() in (name, name[0]):
            return seat
    raise BidforgeError(f"{text!r} is not a seat (use N, E, S or W)")


def parse_vulnerability(text: str) -> int:
    """Read one bidder's vulnerability."""
    word = text.strip().lower()
    if word not in BIDDER_VULNERABILITY:
        raise BidforgeError(f"{text!r} is not a vulnerability (use none, we, they or both)")
    return BIDDER_VULNERABILITY.index(word)


def seen_from(seat: int, vul: int) -> int:
    """Turn a board's vulnerability into that of the bidder in `seat`, or back."""
    return vul if seat % 2 == 0 else (0, 2, 1, 3)[vul]
