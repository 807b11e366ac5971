import pytest

from bidforge.bidding.database import Database
from bidforge.bidding.entry import GENERAL_ORDER, LAST_RESORT, to_frame
from bidforge.check.lint import lint

STRONG = {"test_hand": "AK2.KQ2.A432.432"}
NOTRUMP = ("", "1NT", {"hcp": (15, 17), "balanced": (1, 1)}, STRONG)
STAYMAN = (
    "1NT P",
    "2C",
    {"hcp": (8, 37)},
    {"artificial": True, "forcing": "round", "test_auction": "1NT P", "convention": "stayman", **STRONG},
)
ASKED = {"test_auction": "1NT P 2C P"}
HEARTS = ("1NT P 2C P", "2H", {"hearts.length": (4, 13)}, ASKED | {"test_hand": "AK2.KQ32.A43.432"})


def found(database):
    return [(problem.entry.source, problem.kind) for problem in lint(database)]


@pytest.mark.parametrize(
    ("line", "kind", "words"),
    [
        (("1NT P", "1S"), "illegal", "1S cannot follow '1NT P'"),
        (("1NT P", "X"), "illegal", "X cannot follow"),
        (("1NT 1S", "2C"), "illegal", "no legal, unfinished auction"),
        (("* 4NT P", "4S"), "illegal", "4S cannot follow"),
        (("", "1S", {"hcp": (15, 12)}), "impossible", "hcp"),
        (("", "1S", {"spades.length": (7, 13), "hearts.length": (7, 13)}), "impossible", "add up to 13"),
        (("", "1S", {"spades.length": (6, 13), "balanced": (1, 1)}), "impossible", "6+ spades and a balanced hand"),
        (("@nothing P", "2S"), "impossible", "no entry has the tag 'nothing'"),
        (("", "1C", {"hcp": (16, 16), "balanced": (1, 1)}, STRONG), "shadowed", "book.bids:1"),
        (("", "1C", {"hcp": (16, 16), "balanced": (1, 1)}), "shadowed", "book.bids:1"),
        (("", "1C", {"hcp": (12, 21)}, STRONG), "test hand", "calls 1NT by book.bids:1 first"),
        (("", "2NT", {"hcp": (20, 21)}, STRONG), "test hand", "needs 20-21 HCP, but has 16 HCP"),
        (("1S P", "2S", {}, STRONG | {"test_auction": "1H P"}), "test hand", "does not apply"),
        (("1S P", "2S", {}, STRONG | {"test_auction": "1S 1H"}), "test hand", "illegal auction"),
        (("", "2C", {"hcp": (22, 37)}, STRONG | {"optional": True}), "test hand", "needs 22+ HCP"),
    ],
)
def test_each_kind_of_dead_entry(database_of, line, kind, words):
    (problem,) = lint(database_of(NOTRUMP, line))
    assert str(problem).startswith(f"book.bids:2: {kind}: ")
    assert words in problem.message


def test_a_forcing_call_needs_an_answer_from_every_hand(database_of):
    assert found(database_of(NOTRUMP, STAYMAN, HEARTS)) == [("book.bids:2", "unanswered")]


def test_a_last_resort_does_not_fill_a_hole_in_a_conventions_replies(database_of):
    resort = ("*", "cheapest notrump", {"forced": (1, 1)}, ASKED | STRONG | {"tier": LAST_RESORT})
    (problem,) = lint(database_of(NOTRUMP, STAYMAN, HEARTS, resort))
    assert "fits none of the replies to the forcing 2C" in problem.message


def test_a_sound_entry_needs_no_test_hand(database_of):
    assert found(database_of(NOTRUMP, ("1NT P", "3NT", {"hcp": (10, 15)}))) == []
    assert found(database_of(NOTRUMP, ("1NT P", "3S", {"hcp": (10, 15)}, {"forcing": "game"}))) == [
        ("book.bids:2", "unanswered")
    ]


def test_a_hand_that_cannot_face_partners_need_not_answer(database_of):
    strong = ("", "2C", {"hcp": (24, 37)}, {"forcing": "round"})
    assert found(database_of(strong, ("2C P", "2D", {"hcp": (0, 16)}))) == []
    assert found(database_of(strong, ("2C P", "2D", {"hcp": (0, 14)}))) == [("book.bids:1", "unanswered")]


def test_only_hands_that_bid_that_way_have_to_answer(database_of):
    denial = ("1NT P 2C P", "2D", {"hcp": (15, 17)}, ASKED | STRONG)
    assert found(database_of(NOTRUMP, STAYMAN, HEARTS, denial)) == []


@pytest.mark.parametrize("name", ["sayc", "2over1", "goren"])
def test_the_shipped_systems_lint_clean(name):
    from bidforge.systems.loading import load_system

    entries = load_system(name).entries
    assert [entry.source for entry in entries if not entry.test_hand and entry.order < GENERAL_ORDER] == []
    assert list(map(str, lint(Database(to_frame(entries))))) == []
