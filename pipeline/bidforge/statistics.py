"""Means with honest margins. Boards made from one deal are not independent, so the deal is the unit."""

import math
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

Z_95 = 1.959964


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float  # half the width of the 95% interval; infinite if all values came from one deal
    count: int  # values, not deals

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin

    def __format__(self, spec: str) -> str:
        sign, _, digits = (spec or "+.2f").partition(".")
        return f"{self.mean:{sign}z.{digits}} ±{self.margin:.{digits}}"

    def __str__(self) -> str:
        return format(self)


def _student_95(freedom: int) -> float:
    """The two-sided 95% point of Student's t, by its series in 1 / freedom."""
    if freedom <= 2:
        return (12.706, 4.303)[freedom - 1]
    return Z_95 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.55585 / freedom**3 + 1.58953 / freedom**4


def by_deal(values: np.ndarray, deal: np.ndarray) -> Estimate:
    """The mean of one value a board, with a 95% margin clustered by the deal numbers beside them."""
    if not len(values):
        return Estimate(0.0, 0.0, 0)
    mean = float(np.mean(values))
    cluster = np.unique(deal, return_inverse=True)[1]
    residuals = np.bincount(cluster, np.asarray(values, np.float64) - mean)
    deals = len(residuals)
    if deals < 2:
        return Estimate(mean, math.inf, len(values))
    error = math.sqrt(np.square(residuals).sum() * deals / (deals - 1)) / len(values)
    return Estimate(mean, _student_95(deals - 1) * error, len(values))


def as_json(value: Any) -> Any:
    """Dataclasses as plain values. JSON has no infinity, so a margin that cannot be known becomes null."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
