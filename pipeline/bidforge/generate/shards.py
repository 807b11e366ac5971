"""The jobs of one round of rollouts. They share files through the run's scratch folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.entry import EXACT, SITUATION, Entry, auction_key, from_frame, make_id
from bidforge.bidding.index import changeable
from bidforge.bidding.situations import SITUATIONS
from bidforge.bridge.boards import Boards, Deals, boards_from, random_boards, random_hands
from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.generate.estimator import estimate
from bidforge.generate.lists import Fit, ListSearch
from bidforge.generate.measuring import Observations, observe, remeasure, trick_sums
from bidforge.generate.rollouts import IMP, sample_gaps
from bidforge.generate.stored import Stored, load, write_model
from bidforge.shards import writing
from bidforge.store.workspace import Workspace

BOARDS_A_DEAL = 2  # more would save estimating, but make samples lean on each other
EXACT_SAMPLES = 400  # that one auction needs before it may have entries of its own
EXACT_COST = 1.0  # against a situation entry's


@dataclass(frozen=True)
class PlayJob:
    database: Stored
    workspace: Path
    out: Path  # the stem of the files that it writes
    seed: tuple[int, ...]
    boards: int  # to roll out,
    banked: int  # of which these come from exactly solved deals
    observed: int  # boards to measure pictures on
    rates: np.ndarray
    explore: float
    extra_hands: Path | None = None  # the user's own deals, to find gaps in


@dataclass(frozen=True)
class Played:
    gaps: np.ndarray  # by situation
    samples: np.ndarray  # by situation
    regret: np.ndarray  # by situation: the IMPs that hindsight would have saved on the samples


def _boards(job: PlayJob, rng: np.random.Generator) -> Boards:
    hands = random_hands(max((job.boards - job.banked) // BOARDS_A_DEAL, 1), rng)
    if job.extra_hands:
        # At most a quarter of the deals, and each once: entries must still suit deals in general.
        own = rng.permutation(np.load(job.extra_hands))[: len(hands) // 4]
        hands[: len(own)] = own
    parts = [estimate(hands, rng)]
    if job.banked:
        parts.append(Workspace(job.workspace).bank.sample(job.banked // BOARDS_A_DEAL, int(rng.integers(1 << 62))))
    return boards_from(Deals.concat(parts), BOARDS_A_DEAL, rng)


def play(job: PlayJob) -> Played:
    database, rng = load(job.database), np.random.default_rng(job.seed)
    rollouts = sample_gaps(database, _boards(job, rng), job.rates, job.explore, int(rng.integers(1 << 31)))
    situations = np.array(rollouts.samples["situation"])
    counts = np.bincount(situations, minlength=len(SITUATIONS))
    with writing(job.out.with_suffix(".samples")) as temporary, temporary.open("wb") as file:
        np.save(file, rollouts.samples.take(np.argsort(situations, kind="stable")))
    seen = observe(database, random_boards(job.observed, rng))
    with writing(job.out.with_suffix(".seen")) as temporary, temporary.open("wb") as file:
        tricks = trick_sums(rollouts.trick_rows)
        np.savez(file, boards=seen.boards, sightings=seen.sightings, classes=seen.classes, tricks=tricks)
    regret = np.bincount(situations, rollouts.samples["values"].max(1).clip(0) / IMP, len(SITUATIONS))
    return Played(rollouts.gaps, counts, regret)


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
            seen.append(Observations(int(part["boards"]), part["sightings"], part["classes"]))
            tricks += part["tricks"]
    model = remeasure(load(job.database).model, seen, np.asarray(tricks), job.step)
    return write_model(model, job.database.model.parent)


@dataclass(frozen=True)
class FitJob:
    database: Stored
    source: str
    seed: tuple[int, ...]
    pool: list[tuple[Path, np.ndarray]]  # each file of samples, and where each situation starts in it
    boards: dict[int, float]  # for each situation to fit, the boards that its samples stand for
    cost: float  # IMPs a board that an entry must gain
    caution: float
    tries: int


@dataclass(frozen=True)
class Fitted:
    """One list as it should now stand."""

    replaces: list[str]
    fits: list[Fit]
    boards: float


def _fit_list(
    job: FitJob, samples: np.ndarray, base: np.ndarray, listed: pl.DataFrame, blank: Entry, boards: float
) -> tuple[Fitted, np.ndarray]:
    free = from_frame(listed.filter("free").sort("order"))
    search = ListSearch(
        samples, base, free, job.cost * boards * (EXACT_COST if blank.tier == EXACT else 1), job.caution
    )
    replaces = [rule.entry.id for rule in search.rules if rule.entry]
    rng = np.random.default_rng([*job.seed, int(make_id(blank.where), 16)])
    search.retune()
    search.grow(rng, job.tries if blank.tier == SITUATION else job.tries // 2)
    floor = max(listed.filter(~pl.col("free"))["order"], default=0.0)
    fits = search.fits(lambda place: Entry(**vars(blank) | {"id": make_id(job.seed, blank.where, place)}), floor)
    return Fitted(replaces, fits, boards), search.pool.current


def fit(job: FitJob) -> list[Fitted]:
    """Improve the list of each situation, then the lists of its commonest exact auctions."""
    entries = job.database.read_entries()
    entries = entries.with_columns(free=changeable(entries)).filter(pl.col("scope") != "pattern")
    files = [(np.load(path, mmap_mode="r"), starts) for path, starts in job.pool]
    results = []
    for situation, boards in job.boards.items():
        samples = np.concatenate([file[starts[situation] : starts[situation + 1]] for file, starts in files])
        common = {"id": "", "order": 0.0, "call": "P", "origin": "generated", "source": job.source}
        blank = Entry(**common, tier=SITUATION, scope="situation", where=SITUATIONS[situation])  # type: ignore[arg-type]
        fitted, values = _fit_list(job, samples, samples["base"], entries.filter(where=blank.where), blank, boards)
        results.append(fitted)
        keys = np.array(samples["key"])
        distinct, counts = np.unique(keys, return_counts=True)
        for key in distinct[counts >= EXACT_SAMPLES]:
            chosen = np.flatnonzero(keys == key)
            where = format_calls(samples["auction"][chosen[0], : samples["made"][chosen[0]]].tolist())
            if auction_key(parse_calls(where)) == key:  # not so if the auction is too long for a sample
                blank = Entry(**common, tier=EXACT, scope="auction", where=where)  # type: ignore[arg-type]
                listed = entries.filter(key=int(key))
                results.append(_fit_list(job, samples[chosen], values[chosen], listed, blank, boards)[0])
    return results


def learn(job: FitJob | MeasureJob) -> list[Fitted] | Path:
    """Measuring runs beside the fitting jobs, so that no worker waits for it."""
    return fit(job) if isinstance(job, FitJob) else measure(job)
