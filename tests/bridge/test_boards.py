import numpy as np

from bidforge.bridge.boards import SYMMETRIES, boards_from, random_hands, transform
from bidforge.bridge.cards import DECK, parse_deal, parse_hand

# Long suits make it quick to solve, and the table changes with every symmetry.
EASY = "N:4.52.5.KJT987652 AJ75.T.AKQ87632. .AKQJ98743.JT.A3 KQT98632.6.94.Q4"


def test_all_96_symmetries_keep_the_table_exact():
    from bidforge.solving.solver import solve

    solved = solve(np.array([parse_deal(EASY)]))
    moved = transform(solved[np.zeros(SYMMETRIES, int)], np.arange(SYMMETRIES))
    assert len(np.unique(moved.hands, axis=0)) == len(np.unique(moved.tricks, axis=0)) == SYMMETRIES
    assert np.array_equal(solve(moved.hands).tricks, moved.tricks)


def test_the_boards_of_one_deal_all_differ(deals):
    boards = boards_from(deals[:3], SYMMETRIES, seed=1)
    assert len(np.unique(boards.hands, axis=0)) == 3 * SYMMETRIES
    assert np.bincount(boards.deal).tolist() == [SYMMETRIES] * 3


def test_deals_are_whole_and_seeded():
    hands = random_hands(10_000, seed=1)
    assert (np.bitwise_count(hands) == 13).all()
    assert (np.bitwise_or.reduce(hands, axis=1) == DECK).all()
    assert np.array_equal(hands, random_hands(10_000, seed=1))
    assert not np.array_equal(hands, random_hands(10_000, seed=2))


def test_dealing_is_unbiased():
    hands = random_hands(40_000, seed=1)
    cards = np.array([bit for bit in range(64) if DECK >> bit & 1])
    assert np.abs((hands[:, :, None] >> cards & 1).mean(axis=0) - 0.25).max() < 0.01
    lengths = np.sort(np.bitwise_count(hands.view(np.uint16).reshape(-1, 4)), axis=1)
    assert abs((lengths == [2, 3, 4, 4]).all(axis=1).mean() - 0.2155) < 0.004


def test_fixed_cards_stay_where_they_are():
    south = parse_hand("AK2.KQ2.A432.J32")
    hands = random_hands(100, seed=1, fixed=(0, 0, south, 0))
    assert (hands[:, 2] == south).all()
    assert (np.bitwise_or.reduce(hands, axis=1) == DECK).all()
