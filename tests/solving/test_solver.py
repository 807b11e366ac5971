from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bidforge.bridge.boards import Boards, boards_from
from bidforge.bridge.cards import parse_deal
from bidforge.errors import HandError
from bidforge.solving.solver import UNSOLVED, par_scores, solve

ONE_SUIT_EACH = np.array([parse_deal("AKQJT98765432... .AKQJT98765432.. ..AKQJT98765432. ...AKQJT98765432")])


def test_each_suit_belongs_to_its_holder():
    clubs, diamonds, hearts, spades, notrump = solve(ONE_SUIT_EACH).tricks[0].tolist()
    assert spades == diamonds == [13, 0, 13, 0] and hearts == clubs == [0, 13, 0, 13] and notrump == [0] * 4


def test_threads_that_solve_at_once_get_right_tables(deals):
    with ThreadPoolExecutor(3) as pool:
        tables = pool.map(solve, deals.hands[:6].reshape(3, 2, 4), [1, 2, 1])
    assert np.array_equal(np.concatenate([solved.tricks for solved in tables]), deals.tricks[:6])


def test_strains_can_be_solved_alone(deals):
    tricks = solve(deals.hands[:3], strains=[0, 4]).tricks
    assert np.array_equal(tricks[:, [0, 4]], deals.tricks[:3, [0, 4]])
    assert (tricks[:, 1:4] == UNSOLVED).all()


def test_a_deal_with_a_card_twice_never_reaches_the_solver():
    with pytest.raises(HandError, match="thirteen different cards"):
        solve(ONE_SUIT_EACH[:, [0, 0, 2, 3]])


def test_par_agrees_with_endplay(deals):
    from endplay import _dds
    from endplay.dds import par
    from endplay.dds.ddtable import DDTable
    from endplay.types import Player, Vul

    boards = boards_from(deals, 1, seed=1)
    dealers = np.arange(len(boards)) % 4
    boards = Boards(boards.hands, dealers, boards.vul, boards.deal, boards.tricks)
    expected = []
    for tricks, vul, dealer in zip(boards.tricks, boards.vul, dealers.tolist(), strict=True):
        table = _dds.ddTableResults.from_buffer_copy(tricks[[3, 2, 1, 0, 4]].astype(np.int32))
        expected.append(par(DDTable(table), (Vul.none, Vul.ns, Vul.ew, Vul.both)[vul], Player(dealer)).score)
    assert par_scores(boards).tolist() == expected


def test_par_goes_to_the_dealer_when_both_sides_make_one_notrump():
    tricks = np.full((4, 5, 4), 5, np.uint8)
    tricks[:2, 4] = 7
    boards = Boards(np.zeros((4, 4), int), np.array([0, 1, 0, 1]), np.full(4, 3), np.arange(4), tricks)
    assert par_scores(boards).tolist() == [90, -90, 0, 0]
