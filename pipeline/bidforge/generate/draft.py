"""The draft: a working copy of the database that rounds of rollouts improve. Nothing in it counts until validated."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, to_frame
from bidforge.bidding.situations import SITUATIONS
from bidforge.errors import BidforgeError
from bidforge.generate.critic import Critic
from bidforge.generate.shards import MOST_SAMPLES, FitJob, Fitted, MeasureJob, Played, PlayJob, checksum, learn, play
from bidforge.jobs.runner import Runner
from bidforge.shards import log, writing
from bidforge.store.scratch import Stored, load, write_entries

ENTRY_COST = 1.2e-5  # IMPs a board that an entry must gain to be worth reading
SAMPLES_A_BOARD = 3.0
POOLED_ROUNDS = 4
FIT_JOBS = 11
LEAST_SAMPLES = 30
CAUTION = 0.1
STATE = "draft.json"
MATURE_ROUNDS = 12  # how far into its schedule a run starts if there are generated entries already


@dataclass
class Pooled:
    """One file of samples."""

    round: int
    path: Path
    checksum: int
    counts: list[int]  # by situation
    boards: list[float]  # by situation: the boards that its samples stand for


@dataclass
class Draft:
    stored: Stored
    critic: Path
    base: int  # the version that it is a change of
    trusted: int  # the boards on which that version's entries are taken to have been fitted
    round: int  # counted from scratch: early rounds explore more and move the model faster
    gaps: list[float] = field(default_factory=lambda: [0.0] * len(SITUATIONS))  # a board, by situation
    regret: list[float] = field(default_factory=lambda: [1.0] * len(SITUATIONS))  # IMPs lost at one gap
    pool: list[Pooled] = field(default_factory=list)
    details: dict[str, dict[str, Any]] = field(default_factory=dict)  # for each entry's candidate, by entry id
    cost: float = ENTRY_COST

    @property
    def database(self) -> Database:
        return load(self.stored)

    def save(self) -> None:
        """Keep what the next run needs to resume, and remove the files that it does not."""
        folder = self.stored.entries.parent
        with writing(folder / STATE) as temporary:
            temporary.write_bytes(TypeAdapter(Draft).dump_json(self))
        needed = {self.stored.entries, self.stored.model, self.critic, *(part.path for part in self.pool)}
        for pattern in ("round-*", "entries-*", "model-*", "critic-*"):
            for path in set(folder.glob(pattern)) - needed:
                path.unlink()

    @staticmethod
    def adopt(left: Path, folder: Path) -> "Draft | None":
        """Take over the draft that a stopped run left, if it is whole."""
        try:
            draft = TypeAdapter(Draft).validate_json((left / STATE).read_bytes())

            def take(path: Path) -> Path:
                (folder / path.name).hardlink_to(left / path.name)
                return folder / path.name

            draft.stored = replace(draft.stored, entries=take(draft.stored.entries), model=take(draft.stored.model))
            draft.critic = take(draft.critic)
            load(draft.stored), Critic.load(draft.critic)
            for part in draft.pool:
                part.path = take(part.path)
                if checksum(np.load(part.path, mmap_mode="r")) != part.checksum:
                    raise ValueError(f"{left / part.path.name} is damaged")
        except (OSError, ValueError, EOFError, BidforgeError) as error:
            if (left / STATE).exists():
                log.warning("bidforge: cannot resume from %s: %s", left, error)
            return None
        return draft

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
class Rounds:
    """What stays the same from round to round."""

    runner: Runner
    workspace: Path
    scratch: Path
    source: str
    seed: int
    most_entries: int
    bank_size: int
    extra_hands: Path | None = None
    refused: list[Entry] = field(default_factory=list)  # by people
    measuring: bool = True  # False keeps the model as it is

    def play(self, draft: Draft, boards: int, observed: int, shards: int) -> list[Path]:
        """Roll out gaps, teach the critic and observe the pictures. Returns the files of observations."""
        rates, each = draft.rates(), boards // shards
        # Each solved deal is in the pool about once.
        banked = min(each // 4, 2 * self.bank_size // (POOLED_ROUNDS * shards))
        explore = max(0.15 * 0.75**draft.round, 0.02)
        earlier = [part.path for part in draft.pool if part.round == draft.pool[0].round]
        jobs = [
            PlayJob(
                draft.stored,
                draft.critic,
                earlier[shard % len(earlier)] if earlier else None,
                self.workspace,
                self.scratch / f"round-{draft.round}-{shard}",
                (self.seed, draft.round, shard),
                each,
                banked,
                observed // shards,
                rates,
                explore,
                self.extra_hands,
            )
            for shard in range(shards)
        ]
        played: list[Played] = self.runner.map("rollouts", play, jobs)
        for job, part in zip(jobs, played, strict=True):
            path = job.out.with_suffix(".samples")
            draft.pool.append(Pooled(draft.round, path, part.checksum, part.samples.tolist(), (rates * each).tolist()))
        gaps, samples, regret = np.sum([(part.gaps, part.samples, part.regret) for part in played], axis=0)
        draft.gaps, draft.regret = (gaps / boards).tolist(), ((regret + 5) / (samples + 5)).tolist()
        critic = Critic.load(draft.critic).taught([part.studied for part in played], int(samples.sum()))
        draft.critic = critic.write(self.scratch)
        kept = min(POOLED_ROUNDS, 1 + draft.round // 3)
        draft.pool = [part for part in draft.pool if part.round > draft.round - kept]
        return [job.out.with_suffix(".seen") for job in jobs]

    def _fit_jobs(self, draft: Draft) -> list[FitJob]:
        counts = np.sum([part.counts for part in draft.pool], axis=0)
        boards = np.sum([part.boards for part in draft.pool], axis=0)
        pool = [(part.path, np.cumsum([0, *part.counts])) for part in reversed(draft.pool)]
        loads = np.zeros(max(FIT_JOBS, self.runner.workers))  # a list's fit does not depend on which job has it
        shares: list[dict[int, float]] = [{} for _ in loads]
        for situation in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= LEAST_SAMPLES)]:
            shares[loads.argmin()][int(situation)] = boards[situation]
            loads[loads.argmin()] += min(counts[situation], MOST_SAMPLES) + 2000
        seed = (self.seed, draft.round)
        pooled = sum(max(part.boards) for part in draft.pool)
        caution = min(max(draft.trusted / pooled - 1, CAUTION * min(draft.round / MATURE_ROUNDS, 1)), 1)
        return [
            FitJob(draft.stored, draft.critic, self.source, seed, pool, share, draft.cost, caution, self.refused)
            for share in shares
            if share
        ]

    def improve(self, draft: Draft, boards: int, shards: int, *, fit: bool = True) -> None:
        """One round: roll out, then measure the model again and, with `fit`, improve the lists."""
        # A model that was measured on many boards gives way only to as many, or to a change of the book.
        observed = max(boards, min(draft.trusted // 2, boards * (2 if fit else 10)))
        step = max(0.85**draft.round, 0.3) * min(2 * observed / (draft.trusted + 1), 1) if fit else 0.8
        seen = self.play(draft, boards, observed, shards)
        jobs: list[FitJob | MeasureJob] = [MeasureJob(draft.stored, seen, step)] if self.measuring else []
        results = self.runner.map("synthesis", learn, [*jobs, *(self._fit_jobs(draft) if fit else ())])
        entries = self._rewrite(draft, [fitted for part in results if isinstance(part, list) for fitted in part])
        model = next((part for part in results if isinstance(part, Path)), draft.stored.model)
        draft.stored = replace(draft.stored, entries=write_entries(entries, self.scratch), model=model)
        draft.round += 1

    def _rewrite(self, draft: Draft, lists: list[Fitted]) -> pl.DataFrame:
        entries = draft.stored.read_entries()
        entries = entries.filter(~pl.col("id").is_in([name for fitted in lists for name in fitted.replaces]))
        ranked = sorted(
            ((fit.worth / fitted.boards, fit) for fitted in lists for fit in fitted.fits),
            key=lambda pair: (-pair[0], pair[1].entry.id),
        )
        room = self.most_entries - len(entries.filter(scope="situation"))
        situated = [fit for _, fit in ranked if fit.entry.scope == "situation"]
        fits = situated[: max(room, 0)] + [fit for _, fit in ranked if fit.entry.scope != "situation"]
        # Near the limit, asking more of each entry lets the lists make room in their own way.
        draft.cost = max(draft.cost * (1.15 if len(situated) > 0.97 * room else 0.95), ENTRY_COST)
        draft.details = {f.entry.id: {"runner_up": f.runner_up, "runner_up_loss": f.runner_up_loss} for f in fits}
        return pl.concat([entries, to_frame(sorted((fit.entry for fit in fits), key=lambda e: (e.where, e.order)))])
