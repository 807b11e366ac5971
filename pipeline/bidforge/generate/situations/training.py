"""Training the situation lists: a working copy of the database that rounds of rollouts improve."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.entry import Entry, to_frame
from bidforge.bidding.situations import SITUATIONS
from bidforge.generate.critic import Critic
from bidforge.generate.situations.jobs import MOST_SAMPLES, MeasureJob, PlayJob, RefitJob, Refitted, learn, play
from bidforge.jobs.runner import Runner
from bidforge.simulation.opponents import Lineup
from bidforge.store.scratch import Stored, write_entries

ENTRY_COST = 1.2e-5  # IMPs a board that an entry must gain to be worth reading
BOARDS_AN_ENTRY = 300  # about how many pooled boards it takes to find each entry
SAMPLES_A_BOARD = 3.0
POOLED_ROUNDS = 4
FIT_JOBS = 7
LEAST_SAMPLES = 30
CAUTION = 0.1
MATURE_ROUNDS = 12  # how far into its schedule training starts if there are situation entries already


@dataclass
class SampleFile:
    """One file of samples."""

    round: int
    path: Path
    checksum: int
    counts: list[int]  # by situation
    boards: list[float]  # by situation: the boards that its samples stand for


@dataclass
class Training:
    """Nothing in it counts until it is validated."""

    stored: Stored
    trusted: int  # the boards on which the entries that it started from are taken to have been fitted
    round: int  # counted from scratch: early rounds explore more and move the model faster
    gaps: list[float] = field(default_factory=lambda: [0.0] * len(SITUATIONS))  # a board, by situation
    regret: list[float] = field(default_factory=lambda: [1.0] * len(SITUATIONS))  # IMPs lost at one gap
    pool: list[SampleFile] = field(default_factory=list)
    cost: float = ENTRY_COST
    details: dict[str, dict[str, str]] = field(default_factory=dict)  # for the classic method's candidates, by entry id

    @staticmethod
    def of(stored: Stored) -> Training:
        count = len(stored.read_entries().filter(origin="generated", scope="situation"))
        return Training(stored, count * BOARDS_AN_ENTRY, MATURE_ROUNDS if count else 0)

    def ranked_gaps(self) -> list[tuple[str, float, float]]:
        """Situations by frequency times IMPs lost: name, gaps a board, IMPs lost at each."""
        order = np.argsort(-np.array(self.gaps) * self.regret, kind="stable")
        return [(SITUATIONS[place], self.gaps[place], self.regret[place]) for place in order if self.gaps[place]]

    def rates(self) -> np.ndarray:
        """The share of each situation's gaps to roll out: samples go by the root of frequency times IMPs lost."""
        gaps = np.array(self.gaps)
        if not gaps.any():
            return np.full(len(gaps), 0.6)
        wanted = np.sqrt(np.array(self.regret) / np.maximum(gaps, 1e-9))
        scales = np.geomspace(1e-3, 10, 200)
        totals = np.minimum(scales[:, None] * wanted, 1) @ gaps
        return np.minimum(scales.take(np.searchsorted(totals, SAMPLES_A_BOARD), mode="clip") * wanted, 1)


@dataclass(frozen=True)
class Trainer:
    """One round's work."""

    runner: Runner
    scratch: Path
    source: str
    seed: tuple[int, ...]
    most_entries: int
    refused: list[Entry]  # by people
    measuring: bool  # False keeps the model as it is

    def play(
        self, training: Training, critic: Path, other: Stored | None, boards: int, shards: int
    ) -> tuple[Path, MeasureJob]:
        """Roll out gaps and observe the pictures. Returns the critic, taught, and the job that will move the model."""
        # A model that was measured on many boards gives way only to as many.
        observed = max(boards, min(training.trusted // 2, 2 * boards))
        step = max(0.85**training.round, 0.3) * min(2 * observed / (training.trusted + 1), 1)
        rates, each, explore = training.rates(), boards // shards, max(0.15 * 0.75**training.round, 0.02)
        earlier = [part.path for part in training.pool if part.round == training.pool[0].round]
        jobs = [
            PlayJob(
                Lineup(training.stored, other),
                critic,
                earlier[shard % len(earlier)] if earlier else None,
                self.scratch / f"round-{training.round}-{shard}",
                (*self.seed, shard),
                each,
                observed // shards,
                rates,
                explore,
            )
            for shard in range(shards)
        ]
        played = self.runner.map("rollouts", play, jobs)
        for job, part in zip(jobs, played, strict=True):
            path, counts = job.out.with_suffix(".samples"), part.samples.tolist()
            training.pool.append(SampleFile(training.round, path, part.checksum, counts, (rates * each).tolist()))
        gaps, samples, regret = np.sum([(part.gaps, part.samples, part.regret) for part in played], axis=0)
        training.gaps, training.regret = (gaps / boards).tolist(), ((regret + 5) / (samples + 5)).tolist()
        kept = min(POOLED_ROUNDS, 1 + training.round // 3)
        training.pool = [part for part in training.pool if part.round > training.round - kept]
        taught = Critic.load(critic).taught([part.studied for part in played], int(samples.sum()))
        seen = [job.out.with_suffix(".seen") for job in jobs]
        return taught.write(self.scratch), MeasureJob(training.stored, seen, step)

    def _refit_jobs(self, training: Training, critic: Path) -> list[RefitJob]:
        counts = np.sum([part.counts for part in training.pool], axis=0)
        boards = np.sum([part.boards for part in training.pool], axis=0)
        pool = [(part.path, np.cumsum([0, *part.counts])) for part in reversed(training.pool)]
        loads = np.zeros(max(FIT_JOBS, self.runner.workers))  # a list's fit does not depend on which job has it
        shares: list[dict[int, float]] = [{} for _ in loads]
        for situation in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= LEAST_SAMPLES)]:
            shares[loads.argmin()][int(situation)] = boards[situation]
            loads[loads.argmin()] += min(counts[situation], MOST_SAMPLES) + 2000
        pooled = sum(max(part.boards) for part in training.pool)
        caution = min(max(training.trusted / pooled - 1, CAUTION * min(training.round / MATURE_ROUNDS, 1)), 1)
        return [
            RefitJob(training.stored, critic, self.source, self.seed, pool, share, training.cost, caution, self.refused)
            for share in shares
            if share
        ]

    def improve(self, training: Training, critic: Path, measuring: MeasureJob) -> None:
        """Measure the model again, and improve the lists on the samples in hand."""
        jobs: list[RefitJob | MeasureJob] = [measuring] if self.measuring else []
        results = self.runner.map("synthesis", learn, [*jobs, *self._refit_jobs(training, critic)])
        entries = self._rewrite(training, [one for part in results if not isinstance(part, Path) for one in part])
        model = next((part for part in results if isinstance(part, Path)), training.stored.model)
        training.stored = replace(training.stored, entries=write_entries(entries, self.scratch), model=model)
        training.round += 1

    def _rewrite(self, training: Training, lists: list[Refitted]) -> pl.DataFrame:
        entries = training.stored.read_entries()
        entries = entries.filter(~pl.col("id").is_in([name for fitted in lists for name in fitted.replaces]))
        pairs = (pair for fitted in lists for pair in zip(fitted.worths, fitted.entries, strict=True))
        ranked = [entry for _, entry in sorted(pairs, key=lambda pair: (-pair[0], pair[1].id))]
        room = self.most_entries - len(entries.filter(scope="situation"))
        # Near the limit, asking more of each entry lets the lists make room in their own way.
        training.cost = max(training.cost * (1.15 if len(ranked) > 0.97 * room else 0.95), ENTRY_COST)
        return pl.concat([entries, to_frame(sorted(ranked[: max(room, 0)], key=lambda e: (e.where, e.order)))])
