import math
import random

import pytest

from bidforge.bidding.entry import Condition
from bidforge.bidding.features import feature_names
from bidforge.bidding.notes import format_conditions
from bidforge.bidding.wording import bounds
from bidforge.errors import EntryError
from bidforge.systems.language import narrowed, parse_conditions

INF = math.inf


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("hcp 15-17", ("hcp", 15, 17)),
        ("HCP 15 – 17", ("hcp", 15, 17)),
        ("hcp 9-", ("hcp", -INF, 9)),
        ("hcp>9", ("hcp", 10, INF)),
        ("spades 5+", ("spades.length", 5, INF)),
        ("not balanced", ("balanced", 0, 0)),
        ("hearts.ace", ("hearts.ace", 1, 1)),
        ("hearts > spades", ("hearts.over_spades", 1, INF)),
        ("extra_hcp -3..-1.5", ("extra_hcp", -3, -1.5)),
        ("fit.spare -0.5+", ("fit.spare", -0.5, INF)),
        ("points(4.5, 3, 1.5, 0.75, 0.25) 15+", ("points(4.5,3,1.5,0.75,0.25)", 15, INF)),
    ],
)
def test_short_forms(text, condition):
    assert parse_conditions(text) == (Condition(*condition),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hpc 5+", "did you mean 'hcp'"),
        ("spdes 5+", "did you mean 'spades'"),
        ("spades.top4 2", "did you mean 'spades.top"),
        ("hcp", "needs a range"),
        ("hcp 17-15", "runs backwards"),
        ("hcp 15-17 balanced", "with a comma"),
        ("15-17 hcp", "write a feature, then its range"),
        ("hearts > spdes", "did you mean 'spades'"),
        ("hcp 1," * 41, "at most 40"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(EntryError, match=message):
        parse_conditions(text)


def test_any_conditions_survive_a_round_trip():
    rng = random.Random(0)
    for name in feature_names():
        low, high = sorted(rng.choices([-2.5, -1, 0, 1, 1, 7.3, 4333], k=2))
        conditions = (Condition(name, low, high), Condition(name, low), Condition(name, high=high))
        read = parse_conditions(format_conditions(conditions))
        assert [(one.feature, bounds(one)) for one in read] == [(name, bounds(one)) for one in conditions]


def test_ranges_of_one_feature_are_joined_unless_they_clash():
    assert format_conditions(narrowed(parse_conditions("hcp 8+, balanced, hcp 12-"))) == "hcp 8-12, balanced"
    assert format_conditions(narrowed(parse_conditions("hcp 8+, hcp 5-"))) == "hcp 8+, hcp 5-"
