"""Sightings: the auctions at which the book leaves a decision open, how often, and some boards that reach each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import EMPTY_LIST_KEY
from bidforge.bidding.index import Index, is_gap, stir
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import PASS
from bidforge.bridge.cards import side_of
from bidforge.compiled import as_int, kernel
from bidforge.simulation.opponents import STRAY, Lineup, bid_varied
from bidforge.simulation.reaching import NO_CALL, TRIES, Reach, from_north

MAX_LIST_CALLS = 24  # in the auction of a list
LEAST_WALKS, LEAST_STEPS = 48, 4  # of one sample of boards
SETTLING = 250  # tries after which walks from one board no longer resemble each other
_GAP = np.dtype([("key", "i8"), ("board", "i8"), ("opening", "i8"), ("call", "i8")])  # two places in Auctions.calls
START = np.dtype([("key", "i8"), ("hands", "i8", 4), ("dealer", "i1"), ("vul", "i1"), ("rival", "i1")])  # North opens
SIGHTED = np.dtype(
    [
        ("key", "i8"),  # the auction's list_key
        ("count", "i8"),
        ("active", "i8"),  # how often the call was not a pass
        ("calls", "u1", MAX_LIST_CALLS),  # padded
    ]
)


@dataclass(frozen=True)
class Sightings:
    boards: int
    auctions: np.ndarray  # SIGHTED, by rising key
    starts: np.ndarray  # START, by rising key, and within one in random order

    @cached_property
    def _keys(self) -> np.ndarray:
        return np.array(self.starts["key"])

    def starts_of(self, key: int) -> np.ndarray:
        return self.starts[np.searchsorted(self._keys, key) : np.searchsorted(self._keys, key, "right")].copy()


def _firsts(keys: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(keys, prepend=-1))


def merged(parts: Sequence[Sightings], rng: np.random.Generator, least: int, most: int) -> Sightings:
    """The auctions that were seen `least` times in all, each with at most `most` starts."""
    auctions, starts = np.concatenate([p.auctions for p in parts]), np.concatenate([p.starts for p in parts])
    order = np.argsort(auctions["key"])
    firsts = _firsts(auctions["key"][order])
    counts = np.add.reduceat(auctions["count"][order], firsts)
    kept = counts >= least
    summed = auctions.take(order[firsts[kept]])
    summed["count"], summed["active"] = counts[kept], np.add.reduceat(auctions["active"][order], firsts)[kept]
    order = rng.permutation(len(starts))
    order = order[np.argsort(starts["key"][order], kind="stable")]
    firsts = _firsts(starts["key"][order])
    sizes = np.diff(firsts, append=len(order))
    chosen = np.repeat(kept, sizes) & (np.arange(len(order)) - np.repeat(firsts, sizes) < most)
    return Sightings(sum(part.boards for part in parts), summed, starts.take(order[chosen]))


@kernel
def _find_gaps(index: Index, auctions: tuple, dealers: np.ndarray, sides: int, gaps: np.ndarray) -> int:
    calls, rows, strayed, starts = auctions
    count = 0
    for board in range(len(dealers)):
        opening, key = starts[board], as_int(EMPTY_LIST_KEY)
        while opening < starts[board + 1] and calls[opening] == PASS:
            opening += 1
        for at in range(opening + 1, min(starts[board + 1], opening + MAX_LIST_CALLS + 1)):
            key = stir(key, as_int(calls[at - 1]) + 1)
            ours = sides >> side_of(dealers[board] + at - starts[board]) & 1
            if ours and not strayed[at] and is_gap(index, as_int(rows[at])):
                gap = gaps[count]
                gap["key"], gap["board"], gap["opening"], gap["call"] = key, board, opening, at
                count += 1
    return count


def _sighted(database: Database, boards: Boards, auctions: Auctions, strayed: np.ndarray, rival: int) -> Sightings:
    """One row for each gap, in no order."""
    gaps, given = np.empty(len(auctions.calls), _GAP), (auctions.calls, auctions.rows, strayed, auctions.starts)
    gaps = gaps[: _find_gaps(database.index, given, boards.dealer, 1 if rival else 3, gaps)]
    seen, starts, board = np.empty(len(gaps), SIGHTED), np.empty(len(gaps), START), np.array(gaps["board"])
    seen["key"], seen["count"], seen["active"] = gaps["key"], 1, auctions.calls[gaps["call"]] != PASS
    rows = np.lib.stride_tricks.sliding_window_view(np.pad(auctions.calls, (0, MAX_LIST_CALLS)), MAX_LIST_CALLS)
    made = (gaps["call"] - gaps["opening"]).astype(np.uint8)[:, None]
    seen["calls"] = np.where(np.arange(MAX_LIST_CALLS, dtype=np.uint8) < made, rows[gaps["opening"]], np.uint8(NO_CALL))
    opener = np.zeros(len(boards), np.int64)
    opener[board] = boards.dealer[board] + gaps["opening"] - auctions.starts[board]
    turned = from_north(boards, opener % 4)
    starts["key"], starts["hands"], starts["rival"] = gaps["key"], turned.hands.take(board, 0), rival
    starts["dealer"], starts["vul"] = turned.dealer[board], turned.vul[board]
    return Sightings(len(boards), seen, starts)


def sight(lineup: Lineup, boards: Boards, rng: np.random.Generator, least: int, most: int) -> Sightings:
    """Bid boards, each rival its share of them. `least` and `most` are as in `merged`."""
    parts, ends = [], np.cumsum([0, *lineup.shares(len(boards))])
    for rival in range(len(ends) - 1):
        own = boards[ends[rival] : ends[rival + 1]]
        if rival:
            auctions, strayed = bid_varied(lineup.database, lineup.rival(rival), own, int(rng.integers(1 << 31)), STRAY)
        else:
            auctions = lineup.database.play(own)
            strayed = np.zeros(len(auctions.calls), bool)
        parts.append(_sighted(lineup.database, own, auctions, strayed, rival))
    return merged(parts, rng, least, most)


def as_boards(starts: np.ndarray) -> Boards:
    return Boards.unsolved(*(np.array(starts[name], np.int64) for name in ("hands", "dealer", "vul")))


def found_starts(database: Database, calls: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """Starts for an auction that was not sighted. There are none if the book takes every hand there."""
    boards = Reach(database, calls, at_gap=True).find(2 * LEAST_WALKS, rng)
    starts = np.zeros(len(boards), START)
    starts["hands"], starts["dealer"], starts["vul"] = boards.hands, boards.dealer, boards.vul
    return starts


def walks(
    lineup: Lineup, calls: Sequence[int], starts: np.ndarray, count: int, rng: np.random.Generator, tries: int = TRIES
) -> Iterator[tuple[Reach, Boards]]:
    """About `count` boards with a gap after these calls, for each rival in turn. Every walk has its own deal number."""
    settling = tries if len(starts) >= LEAST_WALKS else SETTLING
    starts = np.resize(starts, max(min(len(starts), count // LEAST_STEPS), LEAST_WALKS))
    for rival in np.unique(starts["rival"]).tolist():
        reach, own = Reach(lineup.database, calls, lineup.rival(rival), at_gap=True), starts["rival"] == rival
        boards = reach.walk(as_boards(starts[own]), -(-count // len(starts)), rng, settling=settling, tries=tries)
        yield reach, replace(boards, deal=np.flatnonzero(own)[boards.deal])
