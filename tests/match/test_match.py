from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from bidforge.bidding.bidder import Bidder
from bidforge.bidding.database import Database
from bidforge.bidding.entry import to_frame
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards, boards_from, random_boards
from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.bridge.scoring import IMPS, MATCHPOINTS, TOTAL_POINTS
from bidforge.errors import BidforgeError
from bidforge.match import findings
from bidforge.match.duplicate import Match, duplicate, match_after_self_play, play_match, side_scores
from bidforge.match.engines import PythonEngine
from bidforge.match.ranking import RANKINGS, datum, play_field, seatings, standings

SILENT = Database(to_frame([]))


@pytest.fixture(scope="module")
def boards(deals):
    made = boards_from(deals[:200], 1, 0)
    return replace(made, dealer=np.arange(200) % 4)


def recorded(first, second):
    """One board at two tables. North deals, nobody is vulnerable, North-South take nine tricks and East-West four."""
    tricks = np.tile(np.array([9, 4, 9, 4], np.uint8), (1, 5, 1))
    board = Boards(random_boards(1, 0).hands, np.array([0]), np.array([0]), np.array([0]), tricks)
    return Match((SILENT, SILENT), board, tuple(Auctions.from_lists([parse_calls(t)], [0]) for t in (first, second)))


def test_known_swings():
    match = recorded("1S P 4S P P P", "1S P 2S P P P")  # -50, or -100 doubled, against +140
    assert [match.swings(form)[0] for form in (IMPS, MATCHPOINTS, TOTAL_POINTS)] == [-5, -0.5, -190]
    assert match.swings(IMPS, punish=True)[0] == -6


@pytest.mark.parametrize(
    ("auction", "non_scorer", "expected"),
    [
        ("2S P P P", "negative", [140, -140]),
        ("2S P P P", "zero", [140, 0]),
        ("2S P P P", "tricks", [140, 40]),
        ("4S P P P", "tricks", [90, 50]),
        ("P 1H P P P", "tricks", [150, 40]),
        ("P P P P", "tricks", [0, 0]),
    ],
)
def test_the_side_that_did_not_score(auction, non_scorer, expected):
    match = recorded(auction, auction)
    assert side_scores(match.boards, match.tables[0], non_scorer=non_scorer)[:, 0].tolist() == expected


def test_with_zero_for_the_defenders_only_the_declarers_are_compared():
    assert recorded("3NT P P P", "2S P P P").swings(MATCHPOINTS, non_scorer="zero")[0] == 0.25


def test_a_database_against_a_copy_scores_nothing(shipped, boards):
    match = play_match(shipped, replace(shipped), boards)
    assert not len(match.divergence.boards)
    assert not any(match.swings(form, punish).any() for form in range(3) for punish in (False, True))


def test_changing_places_changes_the_sign(book, boards):
    won = duplicate(book, SILENT, boards)
    assert won.mean() > 1
    assert (won == -duplicate(SILENT, book, boards)).all()


def test_an_outside_engine_is_dealt_the_same_game_as_a_database(shipped, book, boards):
    inside, outside = (play_match(a, book, boards) for a in (shipped, PythonEngine(Bidder(shipped))))
    for one, other in zip(inside.tables, outside.tables, strict=True):
        assert one.calls.tolist() == other.calls.tolist()
        assert one.contracts.tolist() == other.contracts.tolist()
    assert (inside.divergence.rows[1] == outside.divergence.rows[1]).all()


def test_copying_the_boards_that_agree_gives_the_same_match(shipped, boards):
    players = shipped, replace(shipped, entries=shipped.entries.filter(shipped.entries["call"] != "1NT").reverse())
    whole = play_match(*players, boards)
    quick = match_after_self_play(players, [player.play(boards) for player in players], boards)
    assert 0 < len(whole.divergence.boards) < len(boards) / 2
    for one, other in zip(whole.tables, quick.tables, strict=True):
        assert all(part.tolist() == getattr(other, name).tolist() for name, part in vars(one).items())


def test_an_illegal_call_is_refused(book, boards):
    with pytest.raises(BidforgeError, match="stubborn made the illegal call XX with"):
        duplicate(book, PythonEngine(SimpleNamespace(bid=lambda *question: "XX"), "stubborn"), boards)


def test_unsolved_boards_are_refused(book):
    with pytest.raises(BidforgeError, match="must be solved"):
        duplicate(book, book, random_boards(3, 0))


@pytest.mark.parametrize(
    ("first", "second", "place", "calls"),
    [("1S P 4S P P P", "1S P 2S P P P", 2, "4S 2S"), ("1S X P P P", "1S P P P", 1, "P X")],
)
def test_each_player_answers_for_its_own_call_where_the_tables_part(first, second, place, calls):
    parted = recorded(first, second).divergence
    assert (parted.place[0], format_calls(parted.calls[:, 0])) == (place, calls)


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("P P P P", "1S P P P", (False, "part-score")),
        ("3NT P P P", "4D P P P", (False, "game")),
        ("P 4D P P P", "1S X P P P", (True, "part-score")),
        ("1S 2H P P P", "6C P P P", (True, "slam")),
    ],
)
def test_kinds_of_board(first, second, kind):
    kinds = findings.breakdown(recorded(first, second), np.ones(1))
    assert [(found.contested, found.level) for found in kinds if found.result.count] == [kind]


def test_butlers_datum_leaves_out_the_top_and_the_bottom():
    assert datum(np.array([[1430], [420], [450], [-50], [420], [170]])).tolist() == [360]


@pytest.mark.parametrize(
    ("ranking", "expected"),
    [
        ("total-points", [140, -70, -70]),
        ("butler", [3.5, -1.75, -1.75]),  # the datum is 210: 5 IMPs one way and 2 the other
        ("cross-imps", [5.25, -2.625, -2.625]),  # 7 IMPs against all, and then against half
        ("matchpoints", [87.5, 31.25, 31.25]),
    ],
)
def test_known_rankings(ranking, expected):
    seats = seatings(3)
    north_south = np.where(seats[0] == 0, 420, 140)[:, None]  # only the first player bids the game
    found = standings(np.stack([north_south, -north_south]), seats, ranking)
    assert found[:, 0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("ranking", RANKINGS)
def test_equals_tie_and_the_silent_player_is_last(book, boards, ranking):
    found = standings(play_field([book, SILENT, replace(book)], boards)[0], seatings(3), ranking).mean(axis=1)
    assert found[0] == pytest.approx(found[2])
    assert found[0] > found[1]
