"""What the tests of many candidates show, allowing for how many were tried."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from bidforge.match.units import in_units
from bidforge.statistics import Z_95, by_deal
from bidforge.store.candidates import GAINS, LEVEL, LOSES

LEAST_DEALS = 10  # fewer say too little about the spread
UNSEEN_SWING = 5.0  # IMPs: the spread is taken as if one such swing had come up too, since a rare one may not have


@dataclass(frozen=True)
class Evidence:
    """The test of one candidate, on deals that had no part in proposing it."""

    boards: int = 0
    frequency: float = 0.0  # of such boards
    gain: float = 0.0  # on each
    margin: float = 0.0  # the 95% margin of that, by deal
    deals: int = 0
    tolerance: float = 0.0  # a loss on each board that would not matter
    skew: float = 0.0  # of the gain, as an estimate

    @staticmethod
    def of(gains: np.ndarray, deals: np.ndarray, frequency: float, unit: float = 1.0) -> Evidence:
        """From a gain for each board. `unit` is the scoring form's worth of an IMP."""
        if not len(gains):
            return Evidence()
        estimate = by_deal(gains, deals)
        residuals = np.bincount(np.unique(deals, return_inverse=True)[1], gains - estimate.mean)
        count, skew = len(residuals), (residuals**3).sum() / ((residuals**2).sum() + unit**2) ** 1.5
        spread = estimate.margin if count >= LEAST_DEALS else Z_95 * np.linalg.norm(gains) / len(gains)
        margin = np.hypot(spread, Z_95 * UNSEEN_SWING * unit / len(gains))
        return Evidence(len(gains), frequency, estimate.mean, float(margin), count, skew=float(skew))

    def score(self, above: float) -> float:
        """By how many standard errors the gain lies above a value.

        A call that wins a little often and loses much seldom looks too good in a sample that lacks its disasters.
        Hall's transformation (1992) takes that skew out.
        """
        plain, skew = Z_95 * (self.gain - above) / self.margin if self.deals >= LEAST_DEALS else 0.0, self.skew
        return plain and plain + skew * (2 * plain**2 + 1) / 6 + skew**2 * plain**3 / 27

    def worded(self, scoring: str) -> str:
        return f"{in_units(self.gain, scoring):+z.2f} ±{in_units(self.margin, scoring):.2f} on {self.boards:,} boards"


def discoveries(scores: Sequence[float], tried: int, rate: float) -> np.ndarray:
    """Benjamini-Hochberg on one-sided z scores, out of `tried` hypotheses in all."""
    chances = np.array([NormalDist().cdf(-score) for score in scores])
    ranked = np.sort(chances)
    passing = ranked[ranked <= rate * np.arange(1, len(ranked) + 1) / max(tried, 1)]
    return (chances <= passing.max(initial=-1)) & (chances < 0.5)


def judge(tests: Sequence[Evidence], rate: float) -> list[str]:
    """GAINS, LEVEL, LOSES or nothing for each. Of those that get either of the first two, at most a share `rate` are
    expected to lose as much as their tolerance; and of those that get GAINS, at most that share not to gain.
    """
    count = len(tests)
    passes = discoveries([test.score(-test.tolerance) for test in tests], count, rate)
    gains = discoveries([test.score(0) for test in tests], count, rate)
    loses = discoveries([-test.score(0) for test in tests], count, rate)
    return np.select([gains, loses, passes], [GAINS, LOSES, LEVEL], "").tolist()
