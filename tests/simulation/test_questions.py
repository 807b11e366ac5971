import json
from dataclasses import replace

import numpy as np
import pytest

from bidforge.bridge.boards import boards_from
from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.bridge.cards import NORTH, NOTRUMP, SOUTH, SPADES, WEST, parse_hand
from bidforge.bridge.scoring import IMPS, MATCHPOINTS
from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.simulation.choices import parse_contracts
from bidforge.simulation.dealing import Request, deal_boards
from bidforge.simulation.questions import answer, pose, solved_for

HAND = parse_hand("KJ9732.Q2.K43.32")


def test_contracts_find_their_declarer():
    found = parse_contracts("3nt, 4S 4♥x by w pass", parse_calls("1NT P"), NORTH, SOUTH)
    assert found == [(19, 0, NORTH), (23, 0, SOUTH), (22, 1, WEST), (0, 0, SOUTH)]
    with pytest.raises(BidforgeError, match="not a contract"):
        parse_contracts("8S", [], NORTH, SOUTH)


def test_the_auction_ends_at_the_askers_turn(book):
    question = pose(book, Request(fixed=(0, 0, HAND, 0), auction=parse_calls("P 1NT P")))
    assert (question.request.dealer, question.seat) == (WEST, SOUTH)
    assert format_calls(dict.fromkeys(question.calls)) == "2H P 2S 2NT 3NT 4S"
    with pytest.raises(BidforgeError, match="1C cannot follow"):
        pose(book, question.request, parse_calls("1C"))


@pytest.mark.parametrize("seat", [SOUTH, WEST])
def test_choices_are_compared_board_by_board(database_of, seat):
    """3NT makes on two boards of four and 4S on three: swings of 1, 1, 10 and 0 IMPs."""
    database = database_of(("", "1NT", {}))
    request = Request(fixed=[HAND * (place == seat) for place in range(4)], auction=parse_calls("1NT P"))
    tricks = np.zeros((4, 5, 4), np.uint8)
    tricks[:, NOTRUMP], tricks[:, SPADES] = np.c_[[9, 9, 8, 8]], np.c_[[10, 10, 10, 9]]
    for question in (pose(database, request, parse_calls("3NT 4S")), pose(database, request, contracts="3NT 4S")):
        boards = replace(deal_boards(database, question.request, 4, seed=1), tricks=tricks)
        result = answer(database, question, boards, IMPS)
        spades, notrump = result.results
        assert (spades.swing.mean, spades.score.mean, spades.trial.makes, notrump.score.mean) == (3, 302.5, 0.75, 175)
        assert spades.swing.margin == pytest.approx(7.46, abs=0.05)
        assert "did best, but within the margin of 3NT" in result.verdict()
        assert answer(database, question, boards, MATCHPOINTS).results[0].swing.mean == 0.375


def test_solving_only_the_strains_reached_gives_the_same_answer(book, deals):
    boards, question = boards_from(deals[:5], 1, 0), pose(book, Request(), parse_calls("P 1NT"), "4S")
    whole, partial = (answer(book, question, b, IMPS).to_json() for b in (boards, solved_for(book, question, boards)))
    assert partial["choices"] == whole["choices"]
    assert partial["tricks"]["N"]["spades"] == whole["tricks"]["N"]["spades"]
    assert partial["tricks"]["N"].items() < whole["tricks"]["N"].items()


def test_the_command_solves_exactly(capsys):
    north, south = "AKQJT98.AKQJT9..", "..AKQJT98.AKQJT9"
    assert (
        main(["simulate", "--north", north, "--south", south, "--contracts", "7S-N", "6S-N", "-n", "2", "--json"]) == 0
    )
    best, other = json.loads(capsys.readouterr().out)["choices"]
    assert (best["choice"], best["score"]["mean"], other["swing"]) == ("7S by N", 1510, {"mean": -11, "margin": 0})


def test_a_full_deal_gets_its_ten_deal_optimum(capsys):
    deal = "AKQJT98765432... .AKQJT98765432.. ..AKQJT98765432. ...AKQJT98765432"
    assert main(["simulate", "--deal", deal, "--vul", "NS", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [(result[side]["contract"], result[side]["score"]) for side in ("NS", "EW")] == [("7S", 2210), ("7H", 1510)]
