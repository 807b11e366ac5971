"""Deals and boards in bulk: seeded dealing, and the symmetries that turn one solved deal into 96 boards."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from bidforge.bridge.cards import NOTRUMP, SUIT_BITS
from bidforge.compiled import kernel

Seed = int | Sequence[int] | np.random.Generator
SYMMETRIES = 96  # four rotations of the seats times 24 orders of the suits; mirroring changes the tricks
_STRAIN_ORDERS = np.array([(*order, NOTRUMP) for order in permutations(range(4))])
_CARDS = np.array([1 << SUIT_BITS * suit + rank for suit in range(4) for rank in range(13)])


@dataclass(frozen=True)
class Deals:
    """Solved deals."""

    hands: np.ndarray  # int64 [deal, seat]
    tricks: np.ndarray  # uint8 [deal, strain, declarer]

    def __len__(self) -> int:
        return len(self.hands)

    def __getitem__(self, chosen: slice | np.ndarray) -> Deals:
        return Deals(self.hands[chosen], self.tricks[chosen])

    @staticmethod
    def concat(parts: Sequence[Deals]) -> Deals:
        return Deals(np.concatenate([part.hands for part in parts]), np.concatenate([part.tricks for part in parts]))


@dataclass(frozen=True)
class Boards:
    """Deals with a dealer and a vulnerability, ready to bid."""

    hands: np.ndarray  # int64 [board, seat]
    dealer: np.ndarray  # int64 [board]
    vul: np.ndarray  # int64 [board], an index into BOARD_VULNERABILITY
    deal: np.ndarray  # int64 [board]; boards that share a number are not independent
    tricks: np.ndarray  # uint8 [board, strain, declarer]; it has no rows if the boards are unsolved

    def __len__(self) -> int:
        return len(self.hands)

    def __getitem__(self, chosen: slice | np.ndarray) -> Boards:
        tricks = self.tricks[chosen] if len(self.tricks) else self.tricks
        return Boards(self.hands[chosen], self.dealer[chosen], self.vul[chosen], self.deal[chosen], tricks)

    @staticmethod
    def unsolved(hands: np.ndarray, dealer: np.ndarray, vul: np.ndarray) -> Boards:
        return Boards(hands, dealer, vul, np.arange(len(hands)), np.empty((0, 5, 4), np.uint8))


@kernel
def _shuffle(cards: np.ndarray, bits: np.ndarray, hands: np.ndarray, room: np.ndarray) -> None:
    """Fisher-Yates, with 32 random bits a card. The last seat takes what is left."""
    for deal in range(len(hands)):
        left = len(cards)
        for seat in range(3):
            hand = 0
            for _ in range(room[seat]):
                pick = np.int64(bits[deal, len(cards) - left]) * left >> 32
                left -= 1
                cards[pick], cards[left] = cards[left], cards[pick]
                hand |= cards[left]
            hands[deal, seat] |= hand
        for index in range(left):
            hands[deal, 3] |= cards[index]


def random_hands(count: int, seed: Seed, fixed: Sequence[int] = (0, 0, 0, 0)) -> np.ndarray:
    """Uniformly random deals, as int64 [deal, seat]. Each seat keeps the cards that `fixed` gives it."""
    rng = np.random.default_rng(seed)
    cards = _CARDS[_CARDS & np.bitwise_or.reduce(np.array(fixed)) == 0]
    room = np.array([13 - int(hand).bit_count() for hand in fixed])
    hands = np.tile(np.array(fixed, np.int64), (count, 1))
    for start in range(0, count, 8192):
        part = hands[start : start + 8192]
        _shuffle(cards, rng.bit_generator.random_raw((len(part), 20)).view(np.uint32), part, room)
    return hands


def random_boards(count: int, seed: Seed) -> Boards:
    """Unsolved random boards with random dealers and vulnerability."""
    rng = np.random.default_rng(seed)
    return Boards.unsolved(random_hands(count, rng), rng.integers(4, size=count), rng.integers(4, size=count))


def transform(deals: Deals, symmetry: np.ndarray) -> Deals:
    """Each deal under its own symmetry, a number below 96, with the tricks moved to match."""
    rows = np.arange(len(deals))[:, None, None]
    seats = (np.arange(4) + symmetry[:, None]) % 4
    strains = _STRAIN_ORDERS[symmetry // 4]
    holdings = np.ascontiguousarray(deals.hands, "<i8").view("<u2").reshape(-1, 4, 4)
    hands = np.ascontiguousarray(holdings[rows, seats[:, :, None], strains[:, None, :4]]).view("<i8").reshape(-1, 4)
    return Deals(hands, np.ascontiguousarray(deals.tricks[rows, strains[:, :, None], seats[:, None, :]]))


def boards_from(deals: Deals, each: int, seed: Seed) -> Boards:
    """`each` boards from every deal, under different symmetries while they last. North deals."""
    rng = np.random.default_rng(seed)
    deal = np.repeat(np.arange(len(deals)), each)
    # 29 is prime to 96, and changes both the rotation and the suit order at every step.
    symmetry = (rng.integers(SYMMETRIES, size=(len(deals), 1)) + 29 * np.arange(each)).ravel() % SYMMETRIES
    moved = transform(deals[deal], symmetry)
    return Boards(moved.hands, np.zeros(len(deal), np.int64), rng.integers(4, size=len(deal)), deal, moved.tricks)
