"""The ten-deal optimum: hold one side's cards, redeal the others ten times, and find that side's best contract."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bidforge.bridge.boards import Deals, random_hands
from bidforge.bridge.calls import CALL_NAMES, FIRST_BID, LAST_BID, PASS, level_of, strain_of
from bidforge.shards import writing
from bidforge.solving.solver import score_table, solve

LAYOUTS = 10
_SEAT_NAMES = ("North", "East", "South", "West")


@dataclass(frozen=True)
class SideOptimum:
    side: int  # 0 for North-South, 1 for East-West
    tricks: np.ndarray  # uint8 [strain, which of the side's two seats declares]: the typical (lower median) tricks
    bid: int  # the best-scoring contract for those tricks, or PASS if none makes
    declarer: int
    score: int  # for this side
    made: int  # the number of layouts in which the contract makes
    layouts: np.ndarray  # uint8 [layout, strain, declarer]: the tables behind it

    def __str__(self) -> str:
        names = f"{_SEAT_NAMES[self.side]}-{_SEAT_NAMES[self.side + 2]}"
        if self.bid == PASS:
            return f"{names} typically make no contract."
        return (
            f"{names} do best in {CALL_NAMES[self.bid]} by {_SEAT_NAMES[self.declarer]}: typically "
            f"{self.tricks[strain_of(self.bid), self.declarer // 2]} tricks for {self.score:+}, "
            f"making in {self.made} of {LAYOUTS} layouts."
        )


@dataclass(frozen=True)
class Optimum:
    sides: tuple[SideOptimum, SideOptimum]  # North-South, East-West

    def __str__(self) -> str:
        return f"{self.sides[0]} {self.sides[1]}"


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _tables(layouts: np.ndarray, cache: Path | None) -> Deals:
    """A cached file is the tricks and then a checksum. A damaged one is solved again."""
    if cache is None:
        return solve(layouts)
    path = cache / f"{_checksum(layouts.tobytes()).hex()[:24]}.tricks"
    stored = path.read_bytes() if path.is_file() else b""
    tricks = stored[: LAYOUTS * 5 * 4]
    if stored != tricks + _checksum(tricks):
        tricks = solve(layouts).tricks.tobytes()
        with writing(path) as temporary:
            temporary.write_bytes(tricks + _checksum(tricks))
    return Deals(layouts, np.frombuffer(tricks, np.uint8).reshape(LAYOUTS, 5, 4))


def best_contract(tables: np.ndarray, side: int, vul: int) -> SideOptimum:
    """The optimum for tables by [layout, strain, declarer]. Ties go to the surest contract, then the lowest."""
    ours = tables[:, :, side::2]
    typical = np.sort(ours, axis=0)[(len(ours) - 1) // 2]
    scores = score_table(0)[:, vul >> side & 1]
    score, made, _, _, bid, seat = max(
        (
            int(scores[bid, typical[strain_of(bid), seat]]),
            int((ours[:, strain_of(bid), seat] >= 6 + level_of(bid)).sum()),
            -bid,
            -seat,
            bid,
            seat,
        )
        for bid in range(FIRST_BID, LAST_BID + 1)
        for seat in range(2)
    )
    if score < 0:
        return SideOptimum(side, typical, PASS, side, 0, 0, tables)
    return SideOptimum(side, typical, bid, side + 2 * seat, score, made, tables)


def side_optimum(
    hands: Sequence[int] | np.ndarray, side: int, vul: int, seed: int = 0, cache: Path | None = None
) -> SideOptimum:
    """The optimum of one side of a deal. `vul` is the board's; the other side's hands are not looked at."""
    fixed = [int(hand) if seat % 2 == side else 0 for seat, hand in enumerate(hands)]
    return best_contract(_tables(random_hands(LAYOUTS, [seed, *fixed], fixed), cache).tricks, side, int(vul))


def ten_deal_optimum(hands: Sequence[int] | np.ndarray, vul: int, seed: int = 0, cache: Path | None = None) -> Optimum:
    return Optimum((side_optimum(hands, 0, vul, seed, cache), side_optimum(hands, 1, vul, seed, cache)))
