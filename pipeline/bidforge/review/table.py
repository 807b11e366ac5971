"""One board at the table: its cards, the calls that are legal, and how an auction turns out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bidforge.bidding.evaluation import new_mind, pick_up
from bidforge.bidding.features import HAND, NUMBERS
from bidforge.bridge.auction import contract_of, format_contract, is_legal, is_over, replay
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, PASS, level_of, strain_of
from bidforge.bridge.scoring import board_score
from bidforge.simulation.dealing import SEAT_NAMES


@dataclass(frozen=True)
class Board:
    hands: tuple[int, ...]  # North first
    dealer: int
    vul: int  # an index into BOARD_VULNERABILITY
    tricks: np.ndarray | None = field(default=None, compare=False)  # [strain, declarer], if it is solved

    @staticmethod
    def of(boards: Boards, number: int) -> Board:
        return Board(tuple(boards.hands[number].tolist()), int(boards.dealer[number]), int(boards.vul[number]))

    def as_boards(self) -> Boards:
        return Boards.unsolved(np.array([self.hands]), np.array([self.dealer]), np.array([self.vul]))


@dataclass(frozen=True)
class BoardResult:
    """A finished auction, played double dummy."""

    calls: list[int]
    contract: str  # `4HX by South, 1 down`
    score: int  # North-South's


def contract_text(calls: Sequence[int], dealer: int) -> str:
    """`4H dbl by South`."""
    bid, doubled, declarer = contract_of(calls, dealer).tolist()
    named = f"{format_contract(bid, PASS)}{('', ' dbl', ' rdbl')[doubled]} by {SEAT_NAMES[declarer]}"
    return "Passed out" if bid == PASS else named


def result_of(board: Board, calls: Sequence[int], tricks: np.ndarray) -> BoardResult:
    (bid, doubled, declarer), contract = contract_of(calls, board.dealer).tolist(), contract_text(calls, board.dealer)
    if bid == PASS:
        return BoardResult(list(calls), contract, 0)
    over = int(tricks[strain_of(bid), declarer]) - 6 - level_of(bid)
    outcome = "making" if over == 0 else f"{over} over" if over > 0 else f"{-over} down"
    return BoardResult(
        list(calls), f"{contract}, {outcome}", int(board_score(bid, doubled, declarer, board.vul, tricks, False))
    )


def legal_calls(calls: Sequence[int]) -> list[int]:
    auction = replay(calls)
    return [] if is_over(auction) else [call for call in CALL_NAMES if is_legal(auction, call)]


def hand_values(hand: int) -> dict[str, float]:
    """The features that need nothing but the hand and name no suit."""
    mind = new_mind()[0]
    pick_up(mind, 0, hand, 0, False)
    return {name: float(mind["values"][0, known.slot]) for name, known in NUMBERS.items() if known.stage == HAND}
