"""Which candidates gain significantly, allowing for how many were tried.

Entries that work together may be too rare to judge alone, so each is tested three ways: by itself, with the
other changes to its list, and with all the changes to its family of situations. Each level has its own
Benjamini-Hochberg procedure.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import polars as pl

from bidforge.bidding.entry import Entry
from bidforge.statistics import Z_95
from bidforge.store.candidates import Candidate

LEVELS = ("by itself", "with the other changes to its list", "with the other changes to its family of situations")
LEAST_DEALS = 10  # fewer say too little about the spread


@dataclass(frozen=True)
class Test:
    boards: int = 0
    gain: float = 0.0  # on each
    error: float = 0.0  # the standard error of that, by deal
    deals: int = 0
    gains: bool = False  # significantly
    loses: bool = False

    @property
    def margin(self) -> float:
        return Z_95 * self.error

    def __str__(self) -> str:
        return f"{self.gain:+.2f} ±{self.margin:.2f} on {self.boards:,} boards"


def discoveries(scores: np.ndarray, tried: int, rate: float) -> np.ndarray:
    """Benjamini-Hochberg on one-sided z scores, out of `tried` hypotheses in all."""
    chances = np.array([NormalDist().cdf(-score) for score in scores])
    ranked = np.sort(chances)
    passing = ranked[ranked <= rate * np.arange(1, len(ranked) + 1) / max(tried, 1)]
    return chances <= passing.max(initial=-1)


def _test_groups(changes: pl.DataFrame, tried: int, rate: float) -> dict[str, Test]:
    gain, count = pl.col("gain"), pl.col("count")
    by_deal = changes.group_by("group", "deal", maintain_order=True).agg(gain.sum(), count=pl.len())
    groups = by_deal.group_by("group", maintain_order=True).agg(
        boards=count.sum(),
        gain=gain.sum() / count.sum(),
        # With few deals the spread about their own mean says too little, so it is taken about zero.
        error=(gain - (pl.len() >= LEAST_DEALS) * count * gain.sum() / count.sum()).pow(2).sum().sqrt() / count.sum(),
        deals=pl.len(),
        # The score test takes the spread about zero, so a handful of equal gains is not taken for certainty.
        score=gain.sum() / (gain.pow(2).sum() + 1e-9).sqrt() * (pl.len() >= LEAST_DEALS),
    )
    scores = groups["score"].to_numpy()
    judged = groups.drop("score").with_columns(
        gains=pl.Series(discoveries(scores, tried, rate)), loses=pl.Series(discoveries(-scores, tried, rate))
    )
    return {group: Test(*figures) for group, *figures in judged.iter_rows()}


def _groups(entry: Entry) -> tuple[str, str, str]:
    family = entry.where.split("/")[0] if entry.scope == "situation" else entry.scope
    return entry.id, f"{entry.scope} {entry.where}", family if entry.origin == "generated" else entry.id


def judge_candidates(
    candidates: Sequence[Candidate], disagreements: pl.DataFrame, rate: float
) -> dict[str, list[Test]]:
    """For each candidate's entry id, a test at each of LEVELS.

    A disagreement belongs to the entry that now makes the call if that is a candidate, and else to the one that did.
    """
    groups = {candidate.entry.id: _groups(candidate.entry) for candidate in candidates}
    owner = pl.when(pl.col("id").is_in(list(groups))).then("id").otherwise("other_id")
    changes = disagreements.with_columns(owner=owner).filter(pl.col("owner").is_in(list(groups)))
    levels = []
    for level in range(len(LEVELS)):
        names = {name: group[level] for name, group in groups.items()}
        grouped = changes.with_columns(group=pl.col("owner").replace(names))
        levels.append(_test_groups(grouped, len(set(names.values())), rate))
    return {
        name: [tests.get(group, Test()) for tests, group in zip(levels, own, strict=True)]
        for name, own in groups.items()
    }
