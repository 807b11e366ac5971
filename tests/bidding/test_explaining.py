from math import inf

import pytest

from bidforge.bidding.entry import EXACT, Condition
from bidforge.bidding.explaining import explain, shows, why
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import parse_hand

NOTRUMP = ("", "1NT", {"hcp": (15, 17), "balanced": (1, 1)}, {"explanation": "15-17, balanced"})
GENERATED = {"origin": "generated", "scope": "auction", "tier": EXACT}


@pytest.fixture
def last(database_of):
    return lambda auction, *lines: shows(database_of(*lines), parse_calls(auction))[-1]


def test_a_call_promises_the_conditions_of_its_only_entry(last):
    shown = last("1NT", NOTRUMP)
    assert shown.meaning == "15-17, balanced; promises 15-17 HCP and a balanced hand"
    assert shown.to_json()["ranges"] == {"hcp": [15, 17], "balanced": [1, 1]}


def test_several_entries_promise_only_what_they_share(last):
    shown = last(
        "1S",
        ("", "1S", {"hcp": (12, 21), "spades.length": (5, 13), "hearts.length": (0, 5)}),
        ("", "cheapest longest", {"hcp": (10, 11), "longest.length": (6, 7)}),
        ("", "1S", {"hcp": (8, 11), "seat": (3, 3)}),  # not in this seat
    )
    assert shown.ranges == (Condition("hcp", 10, 21), Condition("spades.length", 5, inf))


def test_a_generated_entry_widens_the_promise_and_silences_the_books_figures(last):
    shown = last("1NT", NOTRUMP, ("", "cheapest notrump", {"hcp": (12, 14)}, GENERATED))
    assert shown.meaning == "promises 12-17 HCP"


def test_entries_that_can_never_make_the_call_do_not_widen_it(last):
    wild = ("", "1NT", {}, GENERATED)
    assert last("1NT", NOTRUMP, ("", "P"), wild).ranges[0] == ("hcp", 15, 17)
    strong = ("", "2C", {"hcp": (22, 37)}, {"artificial": True, "alert": True, "forcing": "game"})
    shown = last("2C", strong, ("", "2C", {}, GENERATED))
    assert shown.meaning == "alert, artificial, forcing to game; promises 22+ HCP"


def test_an_optional_call_promises_what_the_book_asks_of_it(last):
    shown = last("2NT", ("", "2NT", {"hcp": (20, 21)}, {"optional": True}), ("", "2NT", {"hcp": (0, 20)}, GENERATED))
    assert shown.ranges == (Condition("hcp", 20, 20),)


def test_a_pass_that_any_hand_may_fall_through_to_promises_nothing(last):
    assert last("P", ("", "P", {"hcp": (0, 5)})).meaning == ""


def test_a_call_outside_the_system_says_so(last):
    assert last("5C", NOTRUMP).meaning == "no entry makes this call here"


def test_the_next_entries_are_those_that_some_hand_could_use(database_of):
    lines = [
        ("1S P", "2C", {"passed_hand": (1, 1)}),
        ("* P", "1H"),
        ("1S P", "cheapest new"),
        ("* P", "P"),
        ("* P", "3S"),
    ]
    result = explain(database_of(*lines), parse_calls("1S P"))
    assert [(option.entry.id, str(option.calls)) for option in result.options] == [
        ("e3", "(2C, 2D, 2H)"),
        ("e4", "(P,)"),
    ]
    assert explain(database_of(*lines), parse_calls("1S P P P")).options == []


def test_why_gives_the_first_failure_of_each_earlier_entry(database_of):
    database = database_of(NOTRUMP, ("", "X"), ("", "2C", {"partner.length": (3, 13)}), ("", "1S"), ("", "1H"))
    result = why(database, [], parse_hand("AKQ32.KQ32.2.Q32"), 0)
    assert (str(result.call), result.entry.id) == ("1S", "e4")
    assert [miss.reason for miss in result.misses] == [
        "needs a balanced hand, but has an unbalanced hand",
        "its call is not possible here",
        "needs 3+ cards in partner's suit, but has no suit shown by partner",
    ]


def test_a_last_resort_widens_only_forced_calls(last):
    lines = [("1C P", "1S", {"hcp": (6, 37)}), ("*", "cheapest spades", {"forced": (1, 1)})]
    assert last("1C P 1S", *lines).meaning == "promises 6+ HCP"
    assert last("1C P 1S", ("", "1C", {}, {"forcing": "round"}), *lines).meaning == ""


def test_an_estimated_average_stays_inside_the_promise(last):
    assert 15 <= last("1NT", NOTRUMP).hcp <= 17
