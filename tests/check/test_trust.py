import numpy as np
import pytest

from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards, random_boards
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import parse_deal
from bidforge.check import trust
from bidforge.check.probing import deal_probes

# North-South have eight spades, seven hearts, five diamonds and six clubs. North has 16 HCP.
DEAL = "N:AK2.KQ2.A432.432 J43.J43.KQJ5.765 QT987.A765.6.AK8 65.T98.T987.QJT9"
NOTRUMP = ("", "1NT", {"hcp": (15, 17), "balanced": (1, 1)}, {"test_hand": "AK2.KQ2.A432.432"})
ASKED = {"artificial": True, "test_auction": "1NT P", "test_hand": "QT987.A765.6.AK8"}


@pytest.fixture(scope="module")
def agreements(database_of):
    return database_of(
        NOTRUMP,
        ("", "2NT", {"hcp": (20, 21)}),
        ("1NT P", "2C", {}, {"artificial": True, "forcing": "round", "share": 0.5}),
        ("1NT P", "2D", {}, {"artificial": True, "share": 0.5}),
        ("1NT P", "2H", {}, {"artificial": True, "share": 0.5}),
        ("1NT P", "2NT", {}, {"artificial": True, "share": 0.5}),
        ("1NT P", "3S", {}, {"forcing": "game", "share": 0.5}),
        ("1NT P 3C X P P", "XX", {}, {"artificial": True}),
    )


def judged(database, auction, dealer=0):
    hands = np.roll(np.array([parse_deal(DEAL)] * 2), dealer, axis=1)
    boards = Boards.unsolved(hands, np.array([dealer] * 2), np.zeros(2, np.int64))
    auctions = Auctions.from_lists([parse_calls("P P P P"), parse_calls(auction)], [dealer] * 2)
    return trust.trust_faults(database, boards, auctions)


@pytest.mark.parametrize("dealer", [0, 1])
@pytest.mark.parametrize(
    ("auction", "kinds"),
    [
        ("1NT P 2C P P P", [trust.FORCING_PASSED, trust.ARTIFICIAL_PLAYED]),
        ("1NT P 2C P P 2D P P P", [trust.FORCING_PASSED]),
        ("1NT P 2C 2D P P P", []),
        ("1NT P 2C X P P P", [trust.ARTIFICIAL_PLAYED]),
        ("1NT P 2C X XX P P P", [trust.ARTIFICIAL_PLAYED]),
        ("1NT P 2D P P P", [trust.ARTIFICIAL_PLAYED]),
        ("1NT P 2H P P P", []),  # seven hearts
        ("1NT P 2NT P P P", [trust.ARTIFICIAL_PLAYED]),
        ("1NT P 3C X P P XX P P P", [trust.ARTIFICIAL_PLAYED]),
        ("1NT P 3S P 4S P P P", []),
        ("1NT P 3S P 4C P P P", [trust.BELOW_GAME]),
        ("1NT P 3S P 3NT P 4D P P P", [trust.BELOW_GAME]),
        ("1NT P 3S 4C P P P", [trust.BELOW_GAME]),
        ("1NT P 3S 4C X P P P", []),
        ("1NT P 3S X P P P", []),  # doubled into game
        ("2NT P P P", [trust.CONTRADICTED]),
    ],
)
def test_planted_faults_are_found_and_sound_auctions_are_not_accused(agreements, auction, kinds, dealer):
    assert [fault.kind for fault in judged(agreements, auction, dealer)] == kinds


def test_a_fault_names_its_board_call_and_entry(agreements):
    (fault,) = judged(agreements, "1NT P 2D P P P")
    assert (fault.board, fault.place, fault.entry.id, fault.deal) == (1, 2, "e4", DEAL)
    assert str(fault).startswith("artificial call left to play: 2D has no fit in 1NT P 2D P P P [book.bids:4]")


def test_dealt_hands_fit_the_auction_and_meet_each_intervention(database_of):
    database = database_of(
        NOTRUMP, ("1NT P", "2C", {"hcp": (8, 37)}, ASKED | {"forcing": "round"}), ("1NT P 2C P", "3NT")
    )
    probes = deal_probes(database, each=5, pool_size=4000)
    assert (probes.reached, probes.wanted, len(probes.boards)) == (1, 1, 15)
    assert {probes.auctions.calls_of(board)[3] for board in range(15)} == set(parse_calls("P X 2D"))
    assert (np.bitwise_count(np.bitwise_or.reduce(probes.boards.hands, axis=1)) == 52).all()
    faults = trust.trust_faults(database, probes.boards, probes.auctions)
    assert faults  # the book has no answer to the double
    assert {(fault.kind, fault.auction) for fault in faults} == {(trust.ARTIFICIAL_PLAYED, "1NT P 2C X P P P")}


def test_an_empty_database_and_no_boards_have_no_faults(database_of):
    assert trust.convention_faults(database_of(NOTRUMP)) == []


def test_the_shipped_database_can_be_trusted_in_self_play(shipped):
    boards = random_boards(20_000, seed=1)
    assert list(map(str, trust.trust_faults(shipped, boards, shipped.play(boards)))) == []


def test_the_shipped_database_can_be_trusted_after_each_convention(shipped):
    assert list(map(str, trust.convention_faults(shipped, each=3))) == []
