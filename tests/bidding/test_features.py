import math
import re
from pathlib import Path

import pytest

from bidforge.bidding.features import NUMBERS, ROLES, SUIT_MEASURES, feature
from bidforge.bidding.position import Position
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import parse_hand, parse_vulnerability
from bidforge.errors import EntryError


@pytest.fixture
def values(database_of):
    """The values of some features, as the matcher sees them when it tries a condition that cannot hold."""

    def read(names, hand, auction="", vul="none"):
        position = Position(database_of(*(("*", "P", {name: (-2, -3)}) for name in names)), parse_calls(auction))
        attempts = position.attempts(parse_hand(hand), parse_vulnerability(vul))
        return {name: attempt.value for name, attempt in zip(names, attempts, strict=True)}

    return read


def expected(text):
    return {name: float(value) for name, value in (pair.split("=") for pair in text.split())}


@pytest.mark.parametrize(
    ("hand", "text"),
    [
        ("AK2.KQ2.A432.J32", "hcp=17 points=17 balanced=1 shape=4333 losers=7 quick_tricks=4 controls=6 stopped=3"),
        ("AK2.KQ2.A432.J32", "aces=2 kings=2 queens=1 jacks=1 tens=0 points(4.5,3,1.5,0.75,0.25)=17.25"),
        ("AQT92.KJT93.5.82", "hcp=10 points=12 distribution=3 rule_of_20=20 rule_of_15=15 intermediates=4 losers=6"),
        ("AQT92.KJT93.5.82", "shape=5521 shortest=1 longer_major=5 longer_minor=2 balanced=0 semibalanced=0"),
        ("AQT92.KJT93.5.82", "longest.hcp=6 second.hcp=4 spades.top3=2 spades.top5=3 spades.lead=0 clubs.lead=-3"),
        ("AQT92.KJT93.5.82", "spades.keycards=1 hearts.keycards=2 notrump.keycards=1 hearts.over_clubs=3"),
        ("AQ2.KJ932.K5.Q82", "balanced=1 semibalanced=1 second.exists=0"),
        ("AQ32.KJ932.K5.Q8", "balanced=0 semibalanced=1 second.length=4"),
        ("K932.Q82..JT8732", "spades.points=11 hearts.points=9 diamonds.points=6 diamonds.losers=0"),
        ("AKQJ432.A2.32.32", "playing_tricks=8 losers=5"),
        ("AKQJT98765432...", "playing_tricks=13 losers=0 shape=13000"),
    ],
)
def test_hand_features(values, hand, text):
    assert values(expected(text), hand) == expected(text)


def holding(cards):
    return f"{cards}.{'23456789'[: 13 - len(cards) - 5]}.432.32"


@pytest.mark.parametrize(
    ("cards", "stoppers", "losers", "quick_tricks"),
    [
        ("A", 1, 0, 1),
        ("K", 0, 1, 0),
        ("K2", 1, 1, 0.5),
        ("Q2", 0.5, 2, 0),
        ("AK", 2, 0, 2),
        ("AQ", 1, 1, 1.5),
        ("KQ", 1, 1, 1),
        ("AQ2", 2, 1, 1.5),
        ("KQJ", 2, 1, 1),
        ("QJ2", 1, 2, 0),
        ("J32", 0.5, 3, 0),
        ("JT32", 1, 3, 0),
        ("5432", 0, 3, 0),
        ("AKQ2", 2, 0, 2),
    ],
)
def test_holdings(values, cards, stoppers, losers, quick_tricks):
    known = {"spades.stoppers": stoppers, "spades.losers": losers, "quick_tricks": quick_tricks}
    assert values(known, holding(cards)) == known


@pytest.mark.parametrize(
    ("auction", "vul", "text"),
    [
        ("", "we", "seat=1 level=0 passed_hand=0 vulnerable=1 they_vulnerable=0 contract.exists=0"),
        ("P P P", "we", "seat=4 partner_passed=1 vulnerable=1 they_vulnerable=0"),
        ("P P 1H 2C", "they", "seat=1 passed_hand=1 we_opened=1 i_opened=0 we_hold=0 they_vulnerable=1"),
        ("1H 2C", "none", "partner.hcp=5 their.hcp=1 unstopped=1 spades.level=2 clubs.level=3 new.hcp=4"),
        ("1H P 3H P", "none", "partner_raised=1 partner_jumped=1 agreed.hcp=5 mine.hcp=5 my_actions=1 at_game=0"),
        ("1H X 4H", "none", "partner_doubled=1 their_actions=2 at_game=1 unbid_support=3"),
    ],
)
def test_table_features(values, auction, vul, text):
    assert values(expected(text), "AK2.KQ2.A432.J32", auction, vul) == expected(text)


def test_a_suit_that_does_not_exist_has_no_values(values):
    assert math.isnan(values(["partner.length"], "AK2.KQ2.A432.J32")["partner.length"])


def test_a_typo_gets_the_nearest_name():
    with pytest.raises(EntryError, match=r"did you mean 'spades\.length'"):
        feature("spade.lenght")


def test_the_manual_lists_every_feature_and_role():
    manual = (Path(__file__).parents[2] / "docs" / "entries.md").read_text(encoding="utf-8")
    names = {*NUMBERS, *(f".{measure}" for measure in SUIT_MEASURES), *(role.name for role in ROLES)}
    assert names - set(re.findall(r"`([^`\n]+)`", manual)) == set()
