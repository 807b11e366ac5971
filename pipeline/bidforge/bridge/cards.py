"""Suits, seats, hands and vulnerability as plain integers, and their written forms.

A hand is one 64-bit integer: 16 bits a suit with clubs lowest, and in each suit bit 0 is the two and bit 12 the ace.
A deal is four hands, North first.
"""

import re
from collections.abc import Sequence

import numpy as np

from bidforge.compiled import formula
from bidforge.errors import BidforgeError, HandError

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
_SMALL_CARDS = _RANK_BIT["T"] - 1


@formula
def partner_of[Whole: (int, np.ndarray)](seat: Whole) -> Whole:
    return seat ^ 2


@formula
def lho_of[Whole: (int, np.ndarray)](seat: Whole) -> Whole:
    return (seat + 1) & 3


@formula
def rho_of[Whole: (int, np.ndarray)](seat: Whole) -> Whole:
    return (seat + 3) & 3


@formula
def side_of[Whole: (int, np.ndarray)](seat: Whole) -> Whole:
    """0 for North-South, 1 for East-West."""
    return seat & 1


@formula
def other_side[Whole: (int, np.ndarray)](seat: Whole) -> Whole:
    return ~seat & 1


def holding(hand: int, suit: int) -> int:
    """The cards of one suit, as 13 bits."""
    return hand >> SUIT_BITS * suit & HOLDING


def _split_suits(text: str) -> list[str]:
    """The holdings in a written hand, spades first."""
    written = text.strip().upper().replace("10", "T").replace("VOID", "—").translate(PLAIN_SYMBOLS)
    if written.startswith(tuple("♣♦♥♠SHDC")):
        suits = dict.fromkeys("SHDC", "")
        for mark, cards in re.findall(r"([♣♦♥♠SHDC]):?([^♣♦♥♠SHDC]*)", written):
            suits[mark.translate(str.maketrans(SUIT_SYMBOLS, "CDHS"))] += cards
        return list(suits.values())
    for separator in (".", "/", ",", None, "-", "–"):
        if len(holdings := written.split(separator)) == 4:
            return holdings
    raise HandError(f"hand {text[:60]!r} needs four suits, spades first, as in AK2.KQ2.A432.J32")


def _read_hand(text: str) -> tuple[int, list[int]]:
    """The cards that a written hand names, and the suit of each `x` in it."""
    hand, small = 0, []
    for suit, cards in zip((SPADES, HEARTS, DIAMONDS, CLUBS), _split_suits(text), strict=True):
        for rank in cards:
            if rank in _RANK_BIT:
                card = _RANK_BIT[rank] << SUIT_BITS * suit
                if hand & card:
                    raise HandError(f"hand {text[:60]!r} has a duplicate card: the {rank} of {STRAIN_NAMES[suit]}")
                hand |= card
            elif rank in "X×":
                small.append(suit)
            elif not (rank.isspace() or rank in "-–—,./"):
                raise HandError(f"hand {text[:60]!r}: {rank!r} is not a rank (use AKQJT98765432, or x)")
    if hand.bit_count() + len(small) != 13:
        raise HandError(f"hand {text[:60]!r} has {hand.bit_count() + len(small)} cards, not 13")
    return hand, small


def parse_hands(texts: Sequence[str]) -> list[int]:
    """Read hands of one deal. Each `x` is the lowest card of its suit that is still free, and at most the nine."""
    read = [_read_hand(text) for text in texts]
    hands = [named for named, _ in read]
    check_disjoint(hands)
    for index, (_, small) in enumerate(read):
        for suit in small:
            free = _SMALL_CARDS << SUIT_BITS * suit & ~sum(hands)
            if not free:
                raise HandError(f"hand {texts[index][:60]!r} has too many small {STRAIN_NAMES[suit]}: x is 2 to 9")
            hands[index] |= free & -free
    return hands


def parse_hand(text: str) -> int:
    """Read a hand such as `AK2.KQ2.A432.J32` or `AKx KQxxx void J10xxx`, or one with suit symbols."""
    return parse_hands([text])[0]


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
    hands = parse_hands(rest.split())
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
