"""Finding gaps: bid boards, and rank the auctions that the book leaves open by frequency times IMPs lost."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bidforge.bidding.entry import list_key
from bidforge.bridge.boards import random_boards
from bidforge.generate.auctions.valuing import consult
from bidforge.generate.critic import Critic
from bidforge.shards import writing
from bidforge.simulation.opponents import Lineup
from bidforge.simulation.reaching import NO_CALL
from bidforge.simulation.sightings import Sightings, as_boards, merged, sight
from bidforge.simulation.trying import seat

RARE = 1e-4  # of boards: the work on a list grows with the root of the frequency from here
MOST_COMMONNESS = 6.0
MOST_STARTS = 512  # kept for one auction
LEAST_SIGHTINGS = 4
SHORTLIST = 5  # times as many auctions as are wanted get the critic's opinion,
OPINIONS = 24  # on so many boards each
PLAINNESS = 0.4  # IMPs that it is worth to have a bid or double made by an auction list
USUAL_LOSS = 0.12  # IMPs a call that even a new list loses to the critic, by being short
PATIENCE = 0.25  # an auction's rank after each list for it that came to nothing, as a share of what it was


@dataclass(frozen=True)
class Gap:
    """An auction at which the book leaves some hands open."""

    calls: tuple[int, ...]  # from the opening bid
    frequency: float  # of boards
    loss: float  # IMPs a call, in the critic's opinion
    starts: np.ndarray  # START, the hand that loses most first. Empty if it was hardly seen.
    listed: bool  # it has a list, which may have gone stale
    effort: float  # 1, and more after lists that came to nothing

    @property
    def commonness(self) -> float:
        return float(np.clip((self.frequency / RARE) ** 0.5, 1, MOST_COMMONNESS))

    @property
    def size(self) -> float:
        """How many times the usual work its list is worth."""
        return self.effort * self.commonness


@dataclass(frozen=True)
class SurveyJob:
    lineup: Lineup
    boards: int
    seed: tuple[int, ...]
    out: Path


def survey(job: SurveyJob) -> Path:
    rng = np.random.default_rng(job.seed)
    seen = sight(job.lineup, random_boards(job.boards, rng), rng, 1 + (job.boards > 50_000), MOST_STARTS // 2)
    with writing(job.out) as temporary, temporary.open("wb") as file:
        np.savez(file, **vars(seen))
    return job.out


@dataclass(frozen=True)
class RankJob:
    lineup: Lineup
    critic: Path
    surveys: list[Path]
    wanted: int  # gaps at most,
    work: float  # and their sizes together
    first: Sequence[tuple[int, ...]]  # auctions that come before any ranking
    failures: Mapping[int, int]  # by list_key: lists that came to nothing
    barred: Collection[int]  # the keys of auctions that a person has settled
    seed: tuple[int, ...]


def _read(path: Path) -> Sightings:
    with np.load(path) as part:
        return Sightings(int(part["boards"]), part["auctions"], part["starts"])


def _losses(job: RankJob, auctions: np.ndarray, starts: list[np.ndarray]) -> list[np.ndarray]:
    """For each auction, what the database's call loses on its first starts. It needs only the caller's view."""
    some = [part[:OPINIONS] for part in starts]
    sizes = list(map(len, some))
    boards, calls = as_boards(np.concatenate(some)), np.repeat(auctions, sizes, 0)
    opinion = consult(Critic.load(job.critic), seat(job.lineup.database), boards, calls)
    return np.split(opinion.regrets, np.cumsum(sizes)[:-1])


def _shortest_first(gaps: Sequence[Gap], wanted: int) -> list[Gap]:
    """A list changes what its calls show, so an auction waits a round if one before it is about to change much."""
    changing = {gap.calls for gap in gaps[:wanted] if gap.loss > USUAL_LOSS}
    return [gap for gap in gaps if changing.isdisjoint(gap.calls[:end] for end in range(len(gap.calls)))][:wanted]


def rank(job: RankJob) -> list[Gap]:
    """The gaps to work on, the costliest first."""
    rng = np.random.default_rng(job.seed)
    seen = merged(list(map(_read, job.surveys)), rng, LEAST_SIGHTINGS, MOST_STARTS)
    auctions, lists = seen.auctions, job.lineup.database.entries.filter(scope="list")["key"].to_numpy()
    keys, counts = np.array(auctions["key"]), np.array(auctions["count"])
    listed, failures = np.isin(keys, lists), np.array([job.failures.get(key, 0) for key in keys.tolist()])
    weight = counts * PATIENCE**failures * ~np.isin(keys, [*job.barred, *map(list_key, job.first)])
    plainness = PLAINNESS * auctions["active"] / counts * ~listed
    # Before the critic is asked, a guess at the loss. The lists to look at again are drawn by how common they are.
    guess = weight * (plainness + 0.02) * np.where(listed, rng.exponential(size=len(keys)), 1)
    short = np.argsort(-guess, kind="stable")[: min(SHORTLIST * job.wanted, np.count_nonzero(guess))]

    starts = [seen.starts_of(key) for key in keys[short]]
    ranked = []
    losses = _losses(job, auctions["calls"][short], starts) if len(short) else []
    for place, own, lost in zip(short, starts, losses, strict=True):
        worst = int(lost.argmax())
        own[[0, worst]] = own[[worst, 0]]
        calls = tuple(call for call in auctions["calls"][place].tolist() if call != NO_CALL)
        gap = Gap(calls, counts[place] / seen.boards, lost.mean(), own, listed[place], min(2.0 ** failures[place], 4))
        sure = np.delete(lost, worst).mean() - USUAL_LOSS if gap.listed else gap.loss
        ranked.append((weight[place] * (sure + plainness[place]), gap))
    ranked.sort(key=lambda pair: -pair[0])

    gaps = []
    for calls in job.first[: job.wanted]:
        own, count = seen.starts_of(key := list_key(calls)), max(counts[keys == key].sum(), 1)
        gaps.append(Gap(calls, count / seen.boards, 0.0, own, key in lists, 2.0))
    gaps += _shortest_first([gap for worth, gap in ranked if worth > 0], job.wanted - len(gaps))
    return gaps[: 1 + np.searchsorted(np.cumsum([gap.size for gap in gaps]), job.work)]
