import numpy as np

from bidforge.bridge.boards import Boards, random_hands
from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.simulation.rollout import bid_on_alone


def test_one_side_bids_on_from_each_boards_own_start(database_of):
    database = database_of(("* 1C..1S", "2C"), ("* 1C..1S P", "3NT"))
    boards = Boards.unsolved(random_hands(3, 0), np.array([0, 0, 1]), np.zeros(3, np.int64))
    starts = [parse_calls(text) for text in ("1H", "P 1S P", "1H")]
    auctions, imposed = bid_on_alone(database, boards, starts, np.array([0, 1, 0]))
    made = [format_calls(auctions.calls_of(board)) for board in range(3)]
    assert made == ["1H P 3NT P P P", "P 1S P 3NT P P P", "1H 2C P P P"]
    assert [np.flatnonzero(~imposed[auctions.span(board)]).tolist() for board in range(3)] == [[2, 4], [3, 5], [1, 3]]
