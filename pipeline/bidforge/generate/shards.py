"""The jobs of one round of rollouts. They share files through the run's scratch folder."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.entry import EXACT, SITUATION, Entry, auction_key, from_frame, make_id
from bidforge.bidding.index import changeable
from bidforge.bidding.situations import SITUATIONS
from bidforge.bridge.boards import Boards, Deals, boards_from, random_boards, random_hands
from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.generate.critic import Critic
from bidforge.generate.lists import Fit, ListSearch, Terms
from bidforge.generate.measuring import Observations, observe, remeasure, trick_sums
from bidforge.generate.rollouts import BASE, IMP, sample_gaps
from bidforge.shards import writing
from bidforge.simulation.estimator import estimate
from bidforge.simulation.network import Weights
from bidforge.store.scratch import Stored, load, write_model
from bidforge.store.workspace import Workspace

BOARDS_A_DEAL = 4  # more would save estimating, but make samples lean on each other
PASSES, LEAST_STUDY = 2, 150_000  # the critic studies each sample this often, and at least so many in a job
MOST_SAMPLES = 45_000  # that a list is fitted on
SAMPLES_A_TRY = 1000  # a list is searched for a new entry once for so many
EXACT_SAMPLES = 1000  # that one auction needs before it may have entries of its own


@dataclass(frozen=True)
class PlayJob:
    database: Stored
    critic: Path
    earlier: Path | None  # a file of samples for the critic to study again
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
    checksum: int  # of the file of samples
    studied: Weights


def checksum(samples: np.ndarray) -> int:
    return zlib.crc32(samples.view(np.uint8).data)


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
    samples = rollouts.samples.take(np.argsort(situations, kind="stable"))
    with writing(job.out.with_suffix(".samples")) as temporary, temporary.open("wb") as file:
        np.save(file, samples)
    seen = observe(database, random_boards(job.observed, rng))
    with writing(job.out.with_suffix(".seen")) as temporary, temporary.open("wb") as file:
        tricks = trick_sums(rollouts.trick_rows)
        np.savez(file, boards=seen.boards, sightings=seen.sightings, classes=seen.classes, tricks=tricks)
    regret = np.bincount(situations, rollouts.samples["values"].max(1).clip(0) / IMP, len(SITUATIONS))
    lessons = samples
    if job.earlier:
        earlier = np.load(job.earlier, mmap_mode="r")
        lessons = np.concatenate([samples, earlier[:: -(-len(earlier) // (len(samples) + 1)) or 1]])
    studied = Critic.load(job.critic).study(
        lessons, min(max(PASSES * len(samples), LEAST_STUDY), 6 * len(lessons)), rng
    )
    return Played(rollouts.gaps, counts, regret, checksum(samples), studied)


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
    critic: Path
    source: str
    seed: tuple[int, ...]
    pool: list[tuple[Path, np.ndarray]]  # each file of samples, newest first, and where each situation starts in it
    boards: dict[int, float]  # for each situation to fit, the boards that its samples stand for
    cost: float  # IMPs a board that an entry must gain
    caution: float
    refused: list[Entry]


@dataclass(frozen=True)
class Fitted:
    """One list as it should now stand."""

    replaces: list[str]
    fits: list[Fit]
    boards: float  # that its samples stand for


def _fit_list(
    job: FitJob, bins: np.ndarray, values: np.ndarray, listed: pl.DataFrame, blank: Entry, terms: Terms
) -> tuple[Fitted, np.ndarray]:
    """Returns the list, and the value of its call for each sample."""
    terms = replace(terms, refused=[entry for entry in job.refused if entry.where == blank.where])
    search = ListSearch(bins, values, from_frame(listed.filter("free").sort("order")), terms)
    replaces = [rule.entry.id for rule in search.rules if rule.entry]
    rng = np.random.default_rng([*job.seed, int(make_id(blank.where), 16)])
    search.retune()
    search.grow(rng, 4 + len(bins) // SAMPLES_A_TRY)
    floor = max(listed.filter(~pl.col("free"))["order"], default=0.0)
    fits = search.fits(lambda place: replace(blank, id=make_id(job.seed, blank.where, place)), floor)
    return Fitted(replaces, fits, terms.cost / job.cost), search.pool.current


def fit(job: FitJob) -> list[Fitted]:
    """Improve the list of each situation, then the lists of its commonest exact auctions."""
    entries = job.database.read_entries()
    entries = entries.with_columns(free=changeable(entries)).filter(pl.col("scope") != "pattern")
    files = [(np.load(path, mmap_mode="r"), starts) for path, starts in job.pool]
    critic, results = Critic.load(job.critic), []
    for situation, pooled_boards in job.boards.items():
        parts = [file[starts[situation] : starts[situation + 1]] for file, starts in files]
        ends = np.cumsum([len(part) for part in parts])
        samples = np.concatenate(parts[: np.searchsorted(ends, MOST_SAMPLES) + 1])[:MOST_SAMPLES]
        bins, values, boards = samples["bins"], critic.values(samples), pooled_boards * len(samples) / ends[-1]
        name = SITUATIONS[situation]
        terms = Terms(name.split("/")[0], job.cost * boards, job.caution)
        blank = Entry(id="", tier=SITUATION, order=0, scope="situation", where=name, call="P", origin="generated")
        blank = replace(blank, source=job.source)
        fitted, values[BASE] = _fit_list(job, bins, values, entries.filter(where=name), blank, terms)
        results.append(fitted)
        keys = np.array(samples["key"])
        distinct, counts = np.unique(keys, return_counts=True)
        for key in distinct[counts >= EXACT_SAMPLES]:
            chosen = np.flatnonzero(keys == key)
            where = format_calls(samples["auction"][chosen[0], : samples["made"][chosen[0]]].tolist())
            if auction_key(parse_calls(where)) == key:  # not so if the auction is too long for a sample
                exact, listed = replace(blank, tier=EXACT, scope="auction", where=where), entries.filter(key=int(key))
                results.append(_fit_list(job, bins[chosen], values[:, chosen], listed, exact, terms)[0])
    return results


def learn(job: FitJob | MeasureJob) -> list[Fitted] | Path:
    """Measuring runs beside the fitting jobs, so that no worker waits for it."""
    return fit(job) if isinstance(job, FitJob) else measure(job)
