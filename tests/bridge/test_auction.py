import pytest

from bidforge.bridge.auction import contract_of, format_contract, is_legal, is_over, parse_auction, replay
from bidforge.bridge.calls import CALL_NAMES, CALL_SLOTS, FIRST_BID, LAST_BID, MAX_CALLS, PASS
from bidforge.bridge.cards import SEATS
from bidforge.errors import AuctionError


@pytest.mark.parametrize(
    ("auction", "dealer", "contract", "declarer"),
    [
        ("1S P 4S P P P", "N", "4S", "N"),
        ("P 1NT P 2D P 2H P 4H P P P", "W", "4H", "N"),
        ("1H 2H P 3H P P P", "N", "3H", "E"),  # the first of the declaring side to name hearts
        ("1C X XX P P P", "S", "1CXX", "S"),
        ("1C P P X P P P", "E", "1CX", "E"),
        ("1C X XX 1D P P P", "N", "1D", "W"),
        ("P P P 7NT P P P", "N", "7NT", "W"),
    ],
)
def test_contract_and_declarer(auction, dealer, contract, declarer):
    found = contract_of(parse_auction(auction), SEATS.index(dealer))
    assert (format_contract(found["bid"], found["doubled"]), SEATS[found["declarer"]]) == (contract, declarer)


@pytest.mark.parametrize(
    ("auction", "over"), [("", False), ("P P P", False), ("P P P P", True), ("1C P P", False), ("1C X P P P", True)]
)
def test_when_the_auction_ends(auction, over):
    assert is_over(replay(parse_auction(auction))) == over


@pytest.mark.parametrize(
    ("auction", "cause"),
    [
        ("1S 1H", "not higher than 1S"),
        ("1S P 1S", "not higher than 1S"),
        ("X", "no undoubled bid"),
        ("1S P X", "no undoubled bid"),
        ("1S X P X", "no undoubled bid"),
        ("1S XX", "no double"),
        ("1S X P XX", "no double"),
        ("1S X XX P XX", "no double"),
        ("1S P P P 2S", "already over"),
        ("P P P P P", "already over"),
    ],
)
def test_illegal_auctions(auction, cause):
    with pytest.raises(AuctionError, match=cause):
        parse_auction(auction)


def test_the_longest_auction():
    bids = " ".join(f"{CALL_NAMES[bid]} P P X P P XX P P" for bid in range(FIRST_BID, LAST_BID + 1))
    calls = parse_auction(f"P P P {bids} P")
    assert len(calls) == MAX_CALLS
    assert is_over(replay(calls))


def test_no_number_between_the_calls_and_the_bids_is_a_legal_opening():
    assert [call for call in range(CALL_SLOTS) if is_legal(replay([]), call)] == [PASS, *range(5, 40)]
