import numpy as np
import pytest

from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards, random_boards
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import RANKS, parse_deal
from bidforge.check import trust
from bidforge.check.hearing import trump_tricks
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


def judged(database, auction, dealer=0, deal=DEAL, imposed=()):
    hands = np.roll(np.array([parse_deal(deal)] * 2), dealer, axis=1)
    boards = Boards.unsolved(hands, np.array([dealer] * 2), np.zeros(2, np.int64))
    auctions = Auctions.from_lists([parse_calls("P P P P"), parse_calls(auction)], [dealer] * 2)
    return trust.trust_faults(database, boards, auctions, np.isin(np.arange(len(auctions.calls)) - 4, imposed))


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


# North-South have 24 HCP and no ace of clubs, which West has. Their hearts are 4-3, and South has no diamond.
OFF_AN_ACE = "N:AK32.KQ32.432.K2 J4.J54.AKQJ5.765 QT9875.A76..QJ83 6.T98.T9876.AT94"
ONLY_DIAMONDS_OFF = "N:AK32.KQ32.432.A2 J4.J54.AKQJ5.765 QT9875.A76..QJ83 6.T98.T9876.KT94"


@pytest.fixture(scope="module")
def slam_methods(database_of):
    marked = {"share": 0.5}
    return database_of(
        ("* 1C..4S", "X", {}, marked | {"forcing": "takeout"}),
        ("*", "4NT", {}, marked | {"artificial": True}),
        ("1S P 3S P", "4H", {}, marked | {"artificial": True}),
    )


@pytest.mark.parametrize("dealer", [0, 1])
@pytest.mark.parametrize(
    ("auction", "deal", "kind", "place", "blamed"),
    [
        ("1S 2D 3D P P P", DEAL, trust.CUE_PLAYED, 2, 4),  # no entry defines these three
        ("1S P 3S P 4S P 5C P P P", DEAL, trust.CUE_PLAYED, 6, 8),
        ("1S P 4D X P P P", DEAL, trust.CUE_PLAYED, 2, 6),
        ("1S P 3S P 4H P P P", DEAL, trust.CUE_PLAYED, 4, 6),  # seven trumps do not excuse an artificial one
        ("1S P 2S P 4H P P P", DEAL, None, 0, 0),
        ("1D P 1S P 2C P P P", DEAL, None, 0, 0),  # a poor fit, but a natural bid
        ("1S 2D 3D P 4S P P P", DEAL, None, 0, 0),
        ("1S X P P P", DEAL, trust.TAKEOUT_LEFT_IN, 1, 3),
        ("1S X XX P P P", DEAL, trust.TAKEOUT_LEFT_IN, 1, 5),
        ("1S X P 2C P P P", DEAL, None, 0, 0),
        ("1C X P P P", DEAL, None, 0, 0),  # QJT9 is two tricks
        ("2D X XX P P P", DEAL, None, 0, 0),  # the doubler stands it with KQJ5
        ("2D X P P P", DEAL, trust.TAKEOUT_LEFT_IN, 1, 3),  # T987 is none
        ("4S X P P P", DEAL, None, 0, 0),
        ("1S P 7S P P P", OFF_AN_ACE, trust.GRAND_OFF_AN_ACE, 2, 2),
        ("1S P 7S P P P", ONLY_DIAMONDS_OFF, None, 0, 0),
        ("1S P 7S P 7NT X P P P", ONLY_DIAMONDS_OFF, trust.GRAND_OFF_AN_ACE, 2, 2),
        ("1S 5D 7S P P P", OFF_AN_ACE, None, 0, 0),  # no room to ask
        ("1S P 5S 6D 7S P P P", OFF_AN_ACE, None, 0, 0),
        ("4S 7D P P P", OFF_AN_ACE, None, 0, 0),  # the weaker side's sacrifice
        ("1S 5D 7NT P P P", ONLY_DIAMONDS_OFF, trust.ACE_UNDOUBLED, 5, 5),
        ("1S 5D 7NT P P X P P P", OFF_AN_ACE, None, 0, 0),
        ("7NT P P P", DEAL, None, 0, 0),
    ],
)
def test_faults_of_judgement_are_found_unless_imposed(slam_methods, auction, deal, kind, place, blamed, dealer):
    found = [(fault.kind, fault.place) for fault in judged(slam_methods, auction, dealer, deal)]
    assert found == ([(kind, place)] if kind else [])
    assert judged(slam_methods, auction, dealer, deal, imposed=[blamed]) == []


def test_a_book_with_no_ace_ask_could_not_have_asked(agreements):
    assert judged(agreements, "1S P 7S P P P", deal=OFF_AN_ACE) == []


def test_trump_tricks():
    known = {"A": 1, "K": 0, "K2": 1, "Q2": 0, "Q32": 1, "J32": 0, "J432": 1, "T987": 0, "KQ2": 2, "Q5432": 2}
    holdings = np.array([sum(1 << RANKS.index(rank) for rank in cards) for cards in known])
    assert trump_tricks(holdings).tolist() == list(known.values())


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
