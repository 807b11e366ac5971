"""The matching rule, on books of a few entries."""

import pytest

from bidforge import Bidder
from bidforge.bidding.entry import CONVENTION, EXACT, LAST_RESORT, SITUATION
from bidforge.bidding.position import Position
from bidforge.bridge.boards import random_hands
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import format_hand

FLAT = "AK2.KQ2.A432.J32"  # 17 HCP
MAJORS = "AQT92.KJ93.5.832"  # 10 HCP
CLUBS = "32.32.32.KQJ5432"


@pytest.fixture
def call(database_of):
    return lambda lines, hand, auction="": str(Bidder(database_of(*lines)).bid(hand, auction).call)


def generated(auction, call, ranges=()):
    return auction, call, ranges, {"origin": "generated", "scope": "auction", "tier": EXACT}


def test_the_first_entry_that_fits_makes_the_call(call):
    lines = [("", "1NT", {"hcp": (15, 17)}), ("", "1S", {"hcp": (10, 21)})]
    assert [call(lines, hand) for hand in (FLAT, MAJORS, CLUBS)] == ["1NT", "1S", "P"]


def test_tiers_come_before_order(call, database_of):
    force = ("", "1C", {}, {"forcing": "round"})  # last resorts apply only to a seat that may not pass freely
    situation = Position(database_of(force), parse_calls("1C P")).situation
    lines = [
        force,
        ("*", "3S", {}, {"tier": LAST_RESORT}),
        (situation, "2S", {}, {"origin": "generated", "scope": "situation", "tier": SITUATION}),
        generated("1C P", "2H"),
        ("1C P", "1S"),
        ("* P", "1H", {}, {"tier": CONVENTION}),
    ]
    assert [call(lines[:count], MAJORS, "1C P") for count in range(2, 7)] == ["3S", "2S", "2H", "1S", "1H"]
    assert call(lines[:2], MAJORS, "1D P") == "P"


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("1S P", "P P 1S P", "1C P 1S P"),
        ("* 1S P", "1C P 1S P", "1C P 1S X"),
        ("1H|1S any", "1H X", "1D X"),
        ("1NT 2C..2S", "1NT 2H", "1NT 2NT"),
        ("bid bid", "P 1C 3D", "P 1C X"),
    ],
)
def test_patterns(call, pattern, matching, other):
    assert [call([(pattern, "5C")], CLUBS, auction) for auction in (matching, other)] == ["5C", "P"]


def test_an_exact_auction_counts_the_opening_passes(call):
    assert [call([generated("P 1C P", "1S")], MAJORS, auction) for auction in ("P 1C P", "1C P")] == ["1S", "P"]


@pytest.mark.parametrize(
    ("relative", "made"),
    [
        ("cheapest longest", "2S"),
        ("jump partner", "3H"),
        ("double-jump new", "4S"),
        ("cheapest their", "3C"),
        ("game partner", "4H"),
        ("game notrump", "3NT"),
        ("slam second", "6H"),
        ("1 longest", "P"),  # too low
        ("game agreed", "P"),  # no such suit
    ],
)
def test_relative_calls(call, relative, made):
    assert call([("*", relative)], MAJORS, "1H 2C") == made


def test_a_tag_carries_replies_to_any_auction_that_makes_its_call(call):
    lines = [("1NT P", "2C", {}, {"tag": "ask"}), ("1D 1NT P", "2C", {}, {"tag": "ask"}), ("@ask P", "2S")]
    auctions = ("1NT P 2C P", "1D 1NT P 2C P", "1H P 2C P", "1NT P 2C X")
    assert [call(lines, MAJORS, auction) for auction in auctions] == ["2S", "2S", "P", "P"]


def test_an_artificial_call_is_reserved_for_its_convention(call):
    stayman = ("1NT P", "2C", {"hcp": (8, 37)}, {"artificial": True, "convention": "stayman", "tier": CONVENTION})
    assert call([stayman, ("1NT P", "2C"), generated("1NT P", "2C")], CLUBS, "1NT P") == "P"
    assert call([stayman, ("1NT P", "2C", {}, {"convention": "stayman"})], CLUBS, "1NT P") == "2C"


def test_an_optional_call_is_made_by_a_generated_entry_when_its_conditions_hold(call):
    offer = ("1S P", "4NT", {"hcp": (16, 37)}, {"optional": True, "artificial": True})
    assert call([offer], FLAT, "1S P") == "P"
    assert [call([offer, generated("1S P", "4NT")], hand, "1S P") for hand in (FLAT, MAJORS)] == ["4NT", "P"]


@pytest.mark.parametrize(
    ("meaning", "auction", "hand", "made"),
    [
        ({}, "2D P", FLAT, "P"),
        ({"forcing": "round"}, "2D P", FLAT, "5C"),
        ({"forcing": "round"}, "2D 2S", FLAT, "P"),
        ({"forcing": "game"}, "2D P 2S P 3S P", FLAT, "5C"),
        ({"forcing": "game"}, "2D P 4S P", FLAT, "P"),
        ({"forcing": "game"}, "2D 3S P P", FLAT, "5C"),
        ({"forcing": "game"}, "2D 3S X P", FLAT, "P"),
        ({"artificial": True}, "2D P", FLAT, "5C"),
        ({"artificial": True}, "2D X P P", FLAT, "5C"),
        ({"artificial": True}, "2D P", "32.32.KQJ5432.32", "P"),
    ],
)
def test_when_an_entry_may_pass(call, meaning, auction, hand, made):
    assert call([("", "2D", {}, meaning), ("* any", "P"), ("* any", "5C")], hand, auction) == made


def test_a_takeout_double_is_left_in_only_with_trumps(call):
    lines = [("1S", "X", {}, {"forcing": "takeout"}), ("1S X P", "P"), ("1S X P", "2C")]
    assert [call(lines, hand, "1S X P") for hand in (MAJORS, CLUBS)] == ["P", "2C"]


def test_a_share_is_a_repeatable_part_of_the_hands(database_of):
    bidder = Bidder(database_of(("", "1C", {}, {"share": 0.3}), ("", "1D", {}, {"share": 0.5})))
    hands = [format_hand(hand) for hand in random_hands(2000, seed=1)[:, 0]]
    calls = [str(bidder.bid(hand).call) for hand in hands]
    assert calls == [str(bidder.bid(hand).call) for hand in hands]
    assert calls.count("1C") == pytest.approx(600, abs=70)
    assert calls.count("1D") == pytest.approx(700, abs=70)


@pytest.mark.parametrize(
    ("bid", "hand", "made"),
    [
        ("1S", MAJORS, "1S"),
        ("1S", FLAT, "P"),
        ("3NT", FLAT, "3NT"),
        ("3NT", "AQT92.KJ93..8432", "P"),
        ("4NT", FLAT, "P"),
    ],
)
def test_generated_bids_must_be_natural(call, bid, hand, made):
    assert call([generated("1C P", bid)], hand, "1C P") == made


@pytest.mark.parametrize(
    ("auction", "call", "natural", "misleading"),
    [
        ("1D", "X", "KQ32.KJ32.2.J432", "Q432.KJ32.2.J432"),
        ("1D", "2S", "KQJ432.432.32.32", "KQJ32.5432.32.32"),
        ("1S", "2C", "32.A32.K32.AQ432", "32.A432.K32.AQJ2"),
        ("1D", "1S", "AKJ2.Q32.432.Q32", "KQJ2.432.432.432"),
        ("1D", "1NT", "AK2.KQ2.A432.432", "AK2.KQ2.5432.A32"),
        ("1D P", "1H", "432.KQ32.432.432", "432.Q432.432.432"),
    ],
)
def test_a_generated_call_needs_what_it_promises(database_of, auction, call, natural, misleading):
    generated = {"scope": "auction", "origin": "generated", "tier": EXACT}
    database = database_of(("1D P", "1H", {"hcp": (30, 37)}, {"forcing": "round"}), (auction, call, {}, generated))
    assert str(Bidder(database).bid(natural, auction).call) == call
    assert str(Bidder(database).bid(misleading, auction).call) == "P"
