from itertools import product

import numpy as np
import pytest

from bidforge.bridge.auction import CONTRACT, format_contract
from bidforge.bridge.calls import FIRST_BID, LAST_BID, parse_call
from bidforge.bridge.scoring import MATCHPOINTS, TOTAL_POINTS, scores, swings


def score(bid, doubled, declarer, vul, tricks, punish=False):
    contracts = np.array([(bid, doubled, declarer)], CONTRACT)
    return scores(contracts, np.array([vul]), np.full((1, 5, 4), tricks, np.uint8), punish)[0]


def test_every_contract_scores_as_endplay_does():
    from endplay.types import Contract, Vul

    vuls = (Vul.none, Vul.ns, Vul.ew, Vul.both)
    for bid, doubled, declarer, tricks in product(range(FIRST_BID, LAST_BID + 1), range(3), range(2), range(14)):
        theirs = Contract(format_contract(bid, 0) + "NE"[declarer] + "x" * doubled)
        theirs.result = tricks - 6 - bid // 5
        expected = [theirs.score(vul) * (-1 if declarer else 1) for vul in vuls]
        assert [score(bid, doubled, declarer, vul, tricks) for vul in range(4)] == expected, theirs


def test_a_board_passed_out_scores_nothing():
    assert score(0, 0, 0, 3, 0) == score(0, 0, 0, 3, 0, punish=True) == 0


@pytest.mark.parametrize(("doubled", "tricks", "expected"), [(0, 10, 420), (0, 8, -300), (1, 8, -300), (2, 8, -600)])
def test_punishing_doubles_only_contracts_that_fail(doubled, tricks, expected):
    assert score(parse_call("4S"), doubled, 0, 0, tricks, punish=True) == expected


def test_both_ends_of_every_step_of_the_imp_scale():
    tops = [10, 40, 80, 120, 160, 210, 260, 310, 360, 420, 490, 590, 740, 890]
    tops = np.array([*tops, 1090, 1290, 1490, 1740, 1990, 2240, 2490, 2990, 3490, 3990])
    assert swings(tops).tolist() == list(range(24))
    assert swings(-tops - 10).tolist() == list(range(-1, -25, -1))
    assert swings(np.array([15200])).tolist() == [24]


def test_other_forms_of_scoring():
    differences = np.array([-620, 0, 10])
    assert swings(differences, MATCHPOINTS).tolist() == [-0.5, 0, 0.5]
    assert swings(differences, TOTAL_POINTS).tolist() == [-620, 0, 10]
