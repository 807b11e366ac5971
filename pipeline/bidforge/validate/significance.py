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

    @staticmethod
    def of(gains: np.ndarray, deals: np.ndarray, frequency: float, unit: float = 1.0) -> Evidence:
        """From a gain for each board. `unit` is the scoring form's worth of an IMP."""
        if not len(gains):
            return Evidence()
        estimate, count = by_deal(gains, deals), len(np.unique(deals))
        spread = estimate.margin if count >= LEAST_DEALS else Z_95 * np.linalg.norm(gains) / len(gains)
        margin = np.hypot(spread, Z_95 * UNSEEN_SWING * unit / len(gains))
        return Evidence(len(gains), frequency, estimate.mean, float(margin), count)

    def score(self, above: float) -> float:
        """By how many standard errors the gain lies above a value."""
        return Z_95 * (self.gain - above) / self.margin if self.deals >= LEAST_DEALS else 0.0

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
