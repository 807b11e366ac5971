import json
import math

import numpy as np
import pytest

from bidforge.statistics import Estimate, as_json, by_deal


@pytest.mark.parametrize(("count", "student"), [(2, 12.706), (3, 4.303), (4, 3.182), (11, 2.228), (1001, 1.962)])
def test_one_board_a_deal_gives_students_interval(count, student):
    values = np.random.default_rng(count).normal(size=count)
    found = by_deal(values, np.arange(count))
    assert found.mean == pytest.approx(values.mean())
    assert found.margin == pytest.approx(student * values.std(ddof=1) / math.sqrt(count), rel=2e-3)


def test_repeating_a_deal_adds_no_certainty():
    values = np.random.default_rng(0).normal(size=200)
    repeated = by_deal(np.tile(values, 96), np.tile(np.arange(200) * 7, 96))
    assert repeated.margin == pytest.approx(by_deal(values, np.arange(200)).margin)
    assert repeated.count == 200 * 96


def test_the_margin_covers_the_truth_95_times_in_100():
    rng = np.random.default_rng(1)
    deal = np.repeat(np.arange(100), rng.integers(1, 20, 100))
    trials = [by_deal(rng.normal(size=100)[deal] + rng.normal(size=len(deal)), deal) for _ in range(4000)]
    assert 0.93 < np.mean([trial.low < 0 < trial.high for trial in trials]) < 0.97


def test_one_deal_has_no_known_margin():
    found = by_deal(np.array([3.0, 5.0]), np.array([9, 9]))
    assert found == Estimate(4.0, math.inf, 2)
    assert json.dumps(as_json([found]), allow_nan=False) == '[{"mean": 4.0, "margin": null, "count": 2}]'


def test_estimates_print_with_their_margin():
    assert (str(Estimate(0.254, 0.091, 5)), f"{Estimate(4.47, 0.05, 5):.1f}") == ("+0.25 ±0.09", "4.5 ±0.1")
