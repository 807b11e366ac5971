"""Databases in a scratch folder, from which workers load them."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.model import Model
from bidforge.shards import read_shard, write_shard


@dataclass(frozen=True)
class Stored:
    """Two shards. Their names carry their checksums, so equal names mean equal databases."""

    entries: Path
    model: Path
    scoring: str

    @staticmethod
    def write(database: Database, folder: Path) -> Stored:
        return Stored(write_entries(database.entries, folder), write_model(database.model, folder), database.scoring)

    def read_entries(self) -> pl.DataFrame:
        return pl.read_parquet(read_shard(self.entries))


def write_entries(entries: pl.DataFrame, folder: Path) -> Path:
    return folder / write_shard(entries, folder, "entries")


def write_model(model: Model, folder: Path) -> Path:
    return folder / write_shard(model.to_frame(), folder, "model")


@lru_cache(maxsize=3)
def load(stored: Stored) -> Database:
    return Database(stored.read_entries(), Model.from_frame(pl.read_parquet(read_shard(stored.model))), stored.scoring)
