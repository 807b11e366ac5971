"""The jobs of a round for the situation lists. They share files through the run's scratch folder."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.entry import SITUATION, Entry, from_frame, make_id
from bidforge.bidding.index import changeable
from bidforge.bidding.situations import SITUATIONS
from bidforge.bridge.boards import Boards, random_boards
from bidforge.generate.critic import Critic
from bidforge.generate.measuring import Observations, observe, remeasure, trick_sums
from bidforge.generate.search.lists import ListSearch, Terms
from bidforge.generate.search.rules import IMP
from bidforge.generate.situations.rollouts import Rollouts, sample_gaps
from bidforge.generate.situations.vocabulary import vocabulary
from bidforge.shards import writing
from bidforge.simulation.estimator import likely_tables
from bidforge.simulation.network import Weights
from bidforge.simulation.opponents import STRAY, Lineup
from bidforge.store.scratch import Stored, load, write_model
from bidforge.validate.refusals import are_twins

PASSES, LEAST_STUDY = 2, 150_000  # the critic studies each sample this often, and at least so many in a job
MOST_SAMPLES = 45_000  # that a list is fitted on
SAMPLES_A_TRY = 1000  # a list is searched for a new entry once for so many


@dataclass(frozen=True)
class PlayJob:
    lineup: Lineup
    critic: Path
    earlier: Path | None  # a file of samples for the critic to study again
    out: Path  # the stem of the files that it writes
    seed: tuple[int, ...]
    boards: int  # to roll out,
    observed: int  # and to measure pictures on
    rates: np.ndarray
    explore: float


@dataclass(frozen=True)
class Played:
    gaps: np.ndarray  # by situation
    samples: np.ndarray  # by situation
    regret: np.ndarray  # by situation: the IMPs that hindsight would have saved on the samples
    checksum: int  # of the file of samples
    studied: Weights


def checksum(samples: np.ndarray) -> int:
    return zlib.crc32(samples.view(np.uint8).data)


def _roll_out(job: PlayJob, rival: int, boards: Boards, rng: np.random.Generator) -> Rollouts:
    tricks, seed = likely_tables(boards.hands, rng), int(rng.integers(1 << 31))
    varied = {"rival": job.lineup.rival(rival), "stray": STRAY} if rival else {}
    return sample_gaps(job.lineup.database, boards, tricks, job.rates, seed, explore=job.explore, **varied)  # type: ignore[arg-type]


def play(job: PlayJob) -> Played:
    """The file of samples has them by situation, and at its end those that an auction list took."""
    rng, count = np.random.default_rng(job.seed), len(SITUATIONS)
    shares = enumerate(job.lineup.shares(job.boards))
    parts = [_roll_out(job, rival, random_boards(boards, rng), rng) for rival, boards in shares]
    samples = np.concatenate([part.samples for part in parts])
    filed = np.where(samples["listed"], count, samples["situation"])
    regret = np.bincount(filed, samples["values"].max(1).clip(0) / IMP, count)[:count]
    order = rng.permutation(len(samples))
    samples = samples.take(order[np.argsort(filed[order], kind="stable")])
    with writing(job.out.with_suffix(".samples")) as temporary, temporary.open("wb") as file:
        np.save(file, samples)
    seen = observe(job.lineup.database, random_boards(job.observed, rng), int(rng.integers(1 << 31)))
    with writing(job.out.with_suffix(".seen")) as temporary, temporary.open("wb") as file:
        np.savez(file, **vars(seen), tricks=trick_sums(parts[0].trick_rows))
    lessons = samples
    if job.earlier:
        earlier = np.load(job.earlier, mmap_mode="r")
        lessons = np.concatenate([samples, earlier[:: -(-len(earlier) // (len(samples) + 1)) or 1]])
    studied = Critic.load(job.critic).study(
        lessons, min(max(PASSES * len(samples), LEAST_STUDY), 6 * len(lessons)), rng
    )
    gaps = np.sum([part.gaps for part in parts], axis=0)
    return Played(gaps, np.bincount(filed, minlength=count)[:count], regret, checksum(samples), studied)


@dataclass(frozen=True)
class MeasureJob:
    database: Stored
    seen: list[Path]
    step: float


def measure(job: MeasureJob) -> Path:
    """Write the next model."""
    seen, tricks = [], 0
    for path in job.seen:
        with np.load(path) as part:
            seen.append(Observations(int(part["boards"]), part["observed"], part["classes"]))
            tricks += part["tricks"]
    model = remeasure(load(job.database).model, seen, np.asarray(tricks), job.step)
    return write_model(model, job.database.model.parent)


@dataclass(frozen=True)
class RefitJob:
    database: Stored
    critic: Path
    source: str
    seed: tuple[int, ...]
    pool: list[tuple[Path, np.ndarray]]  # each file of samples, newest first, and where each situation starts in it
    boards: dict[int, float]  # for each situation to fit, the boards that its samples stand for
    cost: float  # IMPs a board that an entry must gain
    caution: float
    refused: list[Entry]


@dataclass(frozen=True)
class Refitted:
    """One list as it should now stand."""

    replaces: list[str]
    entries: list[Entry]
    worths: list[float]  # beside them: IMPs a board


def _orders(search: ListSearch, floor: float) -> list[float]:
    """An entry that has not moved keeps its order, and all stay above `floor`."""
    fixed = [math.nan if rule.entry is None or rule.moved else rule.entry.order for rule in search.rules]
    orders, order = [], floor
    for place in range(len(fixed)):
        if fixed[place] > order:
            order = fixed[place]
        else:
            order = (order + next((later for later in fixed[place:] if later > order), order + 2048)) / 2
        orders.append(order)
    return orders


def _refit(
    job: RefitJob, name: str, samples: np.ndarray, boards: float, listed: pl.DataFrame, critic: Critic
) -> Refitted:
    words, refused = vocabulary(name.split("/")[0]), [entry for entry in job.refused if entry.where == name]
    blank = Entry(id="", tier=SITUATION, order=0, scope="situation", where=name, call="P", origin="generated")
    terms = Terms(
        job.cost * boards,
        job.caution,
        refuses=lambda rule: any(are_twins(entry, words.written(rule, entry)) for entry in refused),
    )
    rules = list(filter(None, map(words.rule, from_frame(listed.filter("free").sort("order")))))
    replaces = [rule.entry.id for rule in rules if rule.entry]
    search = ListSearch(words, samples["bins"], critic.values(samples), rules, terms)
    search.retune()
    search.grow(np.random.default_rng([*job.seed, int(make_id(name), 16)]), 4 + len(samples) // SAMPLES_A_TRY)
    orders = _orders(search, max(listed.filter(~pl.col("free"))["order"], default=0.0))
    entries = [
        replace(
            words.written(rule, rule.entry or replace(blank, id=make_id(job.seed, name, place), source=job.source)),
            order=order,
        )
        for place, (rule, order) in enumerate(zip(search.rules, orders, strict=True))
    ]
    return Refitted(replaces, entries, [search.worth[id(rule)] / boards for rule in search.rules])


def refit(job: RefitJob) -> Sequence[Refitted]:
    entries = job.database.read_entries().filter(scope="situation")
    entries = entries.with_columns(free=changeable(entries))
    files = [(np.load(path, mmap_mode="r"), starts) for path, starts in job.pool]
    critic, results = Critic.load(job.critic), []
    for situation, pooled_boards in job.boards.items():
        parts, name = [file[starts[situation] : starts[situation + 1]] for file, starts in files], SITUATIONS[situation]
        ends = np.cumsum([len(part) for part in parts])
        samples = np.concatenate(parts[: np.searchsorted(ends, MOST_SAMPLES) + 1])[:MOST_SAMPLES]
        boards = pooled_boards * len(samples) / ends[-1]
        results.append(_refit(job, name, samples, boards, entries.filter(where=name), critic))
    return results


def learn(job: RefitJob | MeasureJob) -> Sequence[Refitted] | Path:
    """Measuring runs beside the fitting jobs, so that no worker waits for it."""
    return refit(job) if isinstance(job, RefitJob) else measure(job)
