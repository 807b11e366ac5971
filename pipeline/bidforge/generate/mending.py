"""After a change to the book: measure again just those pictures that it has made wrong."""

from dataclasses import dataclass, replace

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.model import Model
from bidforge.bridge.boards import random_boards
from bidforge.generate.measuring import Observations, mended, observe
from bidforge.store.scratch import Stored, load
from bidforge.validate.evidence import SHARDS, Trial

PASSES = 3  # what a call shows rests on what the calls before it show
SETTLED = 0.02  # wrong pictures met a board


@dataclass(frozen=True)
class ObserveJob:
    database: Stored
    boards: int
    seed: tuple[int, ...]


def observe_boards(job: ObserveJob) -> Observations:
    rng = np.random.default_rng(job.seed)
    return observe(load(job.database), random_boards(job.boards, rng), int(rng.integers(1 << 31)))


def mend_pictures(database: Database, trial: Trial) -> tuple[Database, float]:
    """The database with its pictures mended, and how many wrong ones a board met."""
    first = 0.0
    for number in range(PASSES):
        stored = trial.stored(database)
        jobs = [
            ObserveJob(stored, trial.boards // SHARDS + 1, (trial.seed, 3, number, shard)) for shard in range(SHARDS)
        ]
        model, wrong = mended(database.model, trial.runner.map("pictures", observe_boards, jobs))
        database, first = replace(database, model=model) if wrong else database, first or wrong
        if wrong < SETTLED:
            break
    return database, first


def better_model(database: Database, new: Model, trial: Trial) -> Model:
    """A newly measured model, if the calls that it changes gain on new boards; and else the database's own."""
    if new is database.model:
        return new
    gains = trial.disagreements(replace(database, model=new), database)["gain"]
    return new if gains.sum() > 0 or gains.is_empty() else database.model
