from math import inf

import numpy as np
import pytest

from bidforge.bidding.entry import EXACT, Condition
from bidforge.bidding.explaining import explain, shows, why
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import PASS, parse_calls
from bidforge.bridge.cards import format_hand, parse_hand, seen_from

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
    assert shown.meaning == "Opening bid; promises 12-17 HCP; in the book, 15-17 HCP and a balanced hand"


def test_entries_that_can_never_make_the_call_do_not_widen_it(last):
    wild = ("", "1NT", {}, GENERATED)
    assert last("1NT", NOTRUMP, ("", "P"), wild).ranges[0] == ("hcp", 15, 17)
    strong = ("", "2C", {"hcp": (22, 37)}, {"artificial": True, "alert": True, "forcing": "game"})
    shown = last("2C", strong, ("", "2C", {}, GENERATED))
    assert shown.meaning == "Artificial bid; alert, forcing to game; promises 22+ HCP"


def test_an_optional_call_promises_what_the_book_asks_of_it(last):
    shown = last("2NT", ("", "2NT", {"hcp": (20, 21)}, {"optional": True}), ("", "2NT", {"hcp": (0, 20)}, GENERATED))
    assert shown.ranges == (Condition("hcp", 20, 20),)


def test_a_pass_that_any_hand_may_fall_through_to_promises_nothing(last):
    assert last("P", ("", "P", {"hcp": (0, 5)})).meaning == ""


def test_a_call_outside_the_system_says_so(last):
    assert last("5C", NOTRUMP).meaning.endswith("; no entry makes this call here")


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
    assert last("1C P 1S", *lines).ranges == (("hcp", 6, inf),)
    assert last("1C P 1S", ("", "1C", {}, {"forcing": "round"}), *lines).ranges == ()


def test_an_estimated_average_stays_inside_the_promise(last):
    assert 15 <= last("1NT", NOTRUMP).hcp <= 17


@pytest.mark.parametrize(
    ("auction", "words"),
    [
        ("1H 1S", "overcall"),
        ("1H 1S 2H", "single raise"),
        ("1H 1S 2H 2S 3H", "competing"),
        ("1H 1S X", "negative double"),
        ("1H 1S 3H", "weak jump raise"),
        ("1H P P 1S", "balancing"),
        ("1D P 1S P 2H", "reverse"),
        ("1D P 1S P 2C P 2D", "preference"),
        ("1S P 4S X", "double"),
        ("1NT P 2C", "stayman"),
    ],
)
def test_calls_have_a_players_names(shipped, auction, words):
    assert words in shows(shipped, parse_calls(auction))[-1].words.lower()


def test_a_persons_entry_leaves_the_books_words(last):
    book = ("", "1D", {"diamonds.length": (4, 13)}, {"explanation": "The longer minor"})
    mine = ("", "1D", {"hcp": (10, 11)}, {"origin": "person", "order": 0.5})
    assert last("1D", book, mine).explanation == "The longer minor"


def test_a_reason_names_the_suits_and_gives_the_hands_own_figures(database_of):
    situation = {"scope": "situation", "tier": 3, "origin": "generated"}
    database = database_of(
        ("uncontested/level-1/suit/partner-acted/free", "game fit", {"partner.length": (3, 13)}, situation)
    )
    reason = why(database, parse_calls("1S P"), parse_hand("KQ32.AK2.Q432.32"), 0).reason
    assert reason.startswith("Our best suit is spades. This hand has 14 HCP and 4 spades. We expect ")
    assert reason.endswith(" tricks in spades. So bid 4S.")


def test_what_calls_show_is_what_self_play_holds(shipped):
    """Every bid and double has words, and the common auctions' averages are those of the hands, last passes too."""
    boards, held = random_boards(30_000, seed=5), {}
    auctions = shipped.play(boards)
    hcp = sum(
        (rank - 8) * np.bitwise_count(boards.hands & 0x0001000100010001 << rank).astype(int) for rank in range(9, 13)
    )
    for board in range(len(boards)):
        calls = tuple(auctions.calls_of(board))
        for place in range(len(calls)):
            held.setdefault(calls[: place + 1], []).append(hcp[board, (boards.dealer[board] + place) % 4])
    for calls, values in held.items():
        if len(values) >= 40:
            shown = shows(shipped, calls, len(calls) - 1)[0]
            allowed = (0.4 if shown.measured else 2) + 4 * np.std(values) / np.sqrt(len(values))
            assert abs(shown.hcp - np.mean(values)) < allowed, calls
    for board in range(40):
        calls = auctions.calls_of(board)
        for place, shown in enumerate(shows(shipped, calls)):
            seat = (boards.dealer[board] + place) % 4
            hand = int(boards.hands[board, seat])
            reason = why(shipped, calls[:place], hand, seen_from(seat, boards.vul[board])).reason
            assert shown.words or shown.call == PASS
            assert f"has {hcp[board, seat] or 'no'} HCP" in reason and "{" not in reason, format_hand(hand)
