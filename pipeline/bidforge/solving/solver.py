"""Double-dummy tables from the DDS library that endplay bundles, and par from a table."""

import ctypes
import sys
import threading
from collections.abc import Collection
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from bidforge.bridge.boards import Boards, Deals, Seed, random_hands
from bidforge.bridge.calls import DOUBLE, FIRST_BID, LAST_BID, level_of, strain_of
from bidforge.bridge.cards import DECK
from bidforge.bridge.scoring import contract_score
from bidforge.errors import BidforgeError, HandError

# The structures of DDS 2.9's dll.h. It counts suits down from spades, and the two is bit 2.
_MAX_TABLES = 40
_DEALS = np.dtype([("count", "i4"), ("cards", "u4", (5 * _MAX_TABLES, 4, 4))])
_TABLES = np.dtype([("count", "i4"), ("tricks", "i4", (5 * _MAX_TABLES, 5, 4))])
_DDS_STRAINS = [3, 2, 1, 0, 4]
_NO_PAR, _NO_FAULT = -1, 1
_MEGABYTES_A_THREAD = 160
_LIBRARY = {"win32": "dds.dll", "darwin": "libdds.dylib"}.get(sys.platform, "libdds.so")
UNSOLVED = 255  # in place of the tricks of a strain that was not asked for

_one_caller = threading.Lock()  # DDS keeps its state in globals: two callers get wrong tables, or a crash
_threads = 0


@cache
def _library() -> ctypes.CDLL:
    """Loaded by path, because importing any part of endplay takes a second and loads matplotlib."""
    endplay = find_spec("endplay")
    if endplay is None or endplay.origin is None:
        raise BidforgeError("solving needs the endplay package, which is not installed")
    return ctypes.CDLL(str(Path(endplay.origin).parent / "_dds" / _LIBRARY))


def _solve_batch(hands: np.ndarray, threads: int, strains: Collection[int]) -> np.ndarray:
    global _threads
    deals, tables = np.zeros(1, _DEALS), np.zeros(1, _TABLES)
    skipped_strains = np.array([strain not in strains for strain in _DDS_STRAINS], np.int32)
    deals["count"] = len(hands)
    deals["cards"][0, : len(hands)] = hands.view("<u2").reshape(-1, 4, 4)[..., ::-1] << 2
    with _one_caller:
        if threads != _threads:
            _library().SetResources(_MEGABYTES_A_THREAD * threads, threads)
            _threads = threads
        code = _library().CalcAllTables(deals.ctypes, _NO_PAR, skipped_strains.ctypes, tables.ctypes, None)
    if code != _NO_FAULT:
        raise BidforgeError(f"the double-dummy solver failed with DDS error {code}")
    return np.where(skipped_strains[:, None], UNSOLVED, tables["tricks"][0, : len(hands)])[:, _DDS_STRAINS]


def whole_deals(hands: np.ndarray) -> np.ndarray:
    """Whether each deal gives thirteen different cards to every seat."""
    return (np.bitwise_count(hands) == 13).all(axis=1) & (np.bitwise_or.reduce(hands, axis=1) == DECK)


def solve(hands: np.ndarray, threads: int = 1, strains: Collection[int] = range(5)) -> Deals:
    """The exact tricks of each deal, for these strains and every declarer. Python threads take turns."""
    hands = np.ascontiguousarray(hands, "<i8").reshape(-1, 4)
    if not whole_deals(hands).all():
        raise HandError("only deals with thirteen different cards a seat can be solved")
    tricks = np.empty((len(hands), 5, 4), np.uint8)
    step = 1 if threads == 1 else min(15 * threads // len(strains), _MAX_TABLES)  # small, as Ctrl-C waits for the batch
    for start in range(0, len(hands), step):
        tricks[start : start + step] = _solve_batch(hands[start : start + step], threads, strains)
    return Deals(hands, tricks)


def solve_random(count: int, seed: Seed) -> Deals:
    return solve(random_hands(count, seed))


@cache
def score_table(failing: int) -> np.ndarray:
    """Declarer's score by [bid, vulnerable, tricks]. `failing` is how far a contract that fails is doubled."""
    table = np.zeros((LAST_BID + 1, 2, 14), np.int16)
    for bid, vulnerable, tricks in np.ndindex(table.shape):
        if bid >= FIRST_BID:
            doubled = failing if tricks < 6 + level_of(bid) else 0
            table[bid, vulnerable, tricks] = contract_score(bid, doubled, bool(vulnerable), tricks)
    return table


def par_scores(boards: Boards) -> np.ndarray:
    """North-South's score when both sides see all the cards, bid as well as they can, and double what fails."""
    if len(boards.tricks) != len(boards):
        raise BidforgeError("par needs solved boards")
    table = score_table(DOUBLE)
    # [side, strain, board]: where a side's score for the better declarer stands in one bid's part of the table
    tricks = np.maximum(boards.tricks[..., :2], boards.tricks[..., 2:]).T
    places = (tricks + 14 * np.stack([boards.vul & 1, boards.vul >> 1])[:, None]).astype(np.uint8, order="C")
    # Down from 7NT, `best` is the most that each side can get by making some higher bid.
    best = np.full((2, len(boards)), np.iinfo(np.int16).min + 1, np.int16)
    for bid in range(LAST_BID, FIRST_BID - 1, -1):
        best = np.maximum(best, np.minimum(table[bid].take(places[:, strain_of(bid)]), -best[::-1]))
    north_south, east_west = best[0], -best[1]
    first = np.maximum(north_south, np.minimum(east_west, 0))
    second = np.minimum(east_west, np.maximum(north_south, 0))
    return np.where(boards.dealer % 2 == 0, first, second).astype(np.int64)
