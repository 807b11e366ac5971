"""The bank of solved deals: the shipped ones, followed by a workspace's own in the order they were added."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from filelock import FileLock

from bidforge.bridge.boards import Deals, Seed
from bidforge.bridge.cards import DECK, EAST, SOUTH, STRAIN_NAMES, WEST
from bidforge.errors import BidforgeError
from bidforge.files import DATA
from bidforge.shards import parquet_bytes, read_or_skip, shard_names, write_shard, writing

SHIPPED_BANK = DATA / "bank" / "deals.parquet"
BLOCK = 16_384  # deals a shard
MAX_VALIDATION = 10_000
_POOL = 4  # a sample is drawn from shards that hold this many times its size
_NIBBLES = np.array([0, 4, 8, 12], np.uint16)


def _pack(deals: Deals) -> pl.DataFrame:
    """Two bits for each card's seat, and four for each declarer's tricks."""
    hands = deals.hands.T
    tricks = (deals.tricks.astype(np.uint16) << _NIBBLES).sum(axis=2, dtype=np.uint16)
    seats = {"east_or_west": hands[EAST] | hands[WEST], "south_or_west": hands[SOUTH] | hands[WEST]}
    return pl.DataFrame(seats | dict(zip(STRAIN_NAMES, tricks.T, strict=True)))


def _unpack(frame: pl.DataFrame) -> Deals:
    odd, high = frame["east_or_west"].to_numpy(), frame["south_or_west"].to_numpy()
    tricks = frame.select(STRAIN_NAMES).to_numpy(order="c")[..., None] >> _NIBBLES & 15
    return Deals(np.column_stack([DECK & ~(odd | high), odd & ~high, high & ~odd, odd & high]), tricks.astype(np.uint8))


def write_deals(deals: Deals, path: Path) -> None:
    with writing(path) as temporary:
        temporary.write_bytes(parquet_bytes(_pack(deals)))


def read_deals(path: Path) -> Deals:
    try:
        return _unpack(pl.read_parquet(path.read_bytes()))
    except pl.exceptions.PolarsError:
        raise BidforgeError(f"{path} is not a file of solved deals") from None


@cache
def _shipped() -> pl.DataFrame:
    return pl.read_parquet(SHIPPED_BANK.read_bytes())


class _Part(NamedTuple):
    size: int
    block: int = -1
    name: str = ""  # empty for the shipped deals


class Bank:
    """Solved deals. The newest are for validation, and retire into the fitting part as more are added.

    A shard is named `BLOCK-SIZE-CHECKSUM`. Adding deals replaces the last shard with a longer one until its block
    is full, so many small additions never make many small files.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder

    def __len__(self) -> int:
        with self._listed() as parts:
            return sum(part.size for part in parts)

    def add(self, deals: Deals) -> int:
        """Store deals, and say how many were new. A repeat of a shipped or recent deal is left out."""
        if self.folder is None:
            raise BidforgeError("deals can only be added to a workspace's bank")
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._listed() as parts:
            recent = {part: self._read(part) for part in [parts[0], *parts[1:][-2:]]}
            cards = ["east_or_west", "south_or_west"]
            new = _pack(deals).unique(cards, keep="first", maintain_order=True)
            new = new.join(pl.concat(recent.values()), on=cards, how="anti", maintain_order="left")
            if new.is_empty():
                return 0
            last = parts[-1]
            extends = bool(last.name) and last.size < BLOCK
            rows = pl.concat([recent[last], new]) if extends else new
            for block, shard in enumerate(rows.iter_slices(BLOCK), last.block + (not extends)):
                name = write_shard(shard, self.folder, f"{block:06d}-{len(shard):05d}")
                for older in self.folder.glob(f"{block:06d}-*.parquet"):
                    if older.name != name:
                        older.unlink()
            return len(new)

    def sample(self, count: int, seed: Seed) -> Deals:
        """Different deals from the fitting part, in random order: all of it, if it has fewer than `count`.

        The deals are independent of each other, so a few shards chosen at random are as good as the whole bank.
        """
        rng = np.random.default_rng(seed)
        with self._listed() as parts:
            ends = np.cumsum([0, *(part.size for part in parts)])
            sizes = np.diff(ends.clip(max=ends[-1] - _validation_size(ends[-1])))
            order = rng.permutation(len(parts))
            chosen = order[: np.searchsorted(np.cumsum(sizes[order]), _POOL * max(count, BLOCK)) + 1]
            pool = pl.concat(self._read(parts[part]).head(sizes[part]) for part in chosen)
        return _unpack(pool[rng.choice(len(pool), min(count, len(pool)), replace=False)])

    def validation(self, count: int | None = None) -> Deals:
        """The newest `count` of the validation deals, oldest first."""
        with self._listed() as parts:
            size = _validation_size(sum(part.size for part in parts))
            left = size if count is None else min(count, size)
            frames = [_shipped().clear()]
            while left:
                part = parts.pop()
                frames.insert(0, self._read(part).tail(left))
                left -= min(left, part.size)
        return _unpack(pl.concat(frames))

    def everything(self) -> Deals:
        """Every deal, oldest first: 52 bytes each."""
        with self._listed() as parts:
            return _unpack(pl.concat(map(self._read, parts)))

    def lock(self) -> AbstractContextManager:
        """Held while shards are listed and read, because adding deals replaces one."""
        return FileLock(self.folder / ".lock") if self.folder and os.access(self.folder, os.W_OK) else nullcontext()

    @contextmanager
    def _listed(self) -> Iterator[list[_Part]]:
        with self.lock():
            longest = {}  # an addition that was killed can leave the shorter shard behind
            for name in shard_names(self.folder) if self.folder else []:
                block, size, _ = name.split("-")
                longest[block] = _Part(int(size), int(block), name)
            yield [_Part(len(_shipped())), *longest.values()]

    def _read(self, part: _Part) -> pl.DataFrame:
        if not part.name or self.folder is None:
            return _shipped()
        data = read_or_skip(self.folder / part.name)
        return pl.read_parquet(data) if data else _shipped().clear()


def _validation_size(total: int) -> int:
    return min(MAX_VALIDATION, int(total) // 4)


def shipped_bank() -> Bank:
    return Bank()
