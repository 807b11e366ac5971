import pytest

from bidforge.bridge.boards import random_hands
from bidforge.bridge.calls import CALL_NAMES, format_calls, parse_call, parse_calls
from bidforge.bridge.cards import format_deal, format_hand, parse_deal, parse_hand, parse_vulnerability, seen_from
from bidforge.errors import AuctionError, BidforgeError, HandError


@pytest.mark.parametrize(
    "text",
    [
        "AKT.KQ2.A432.J32",
        "AKT-KQ2-A432-J32",
        "AKT KQ2 A432 J32",
        "AKT,KQ2,A432,J32",
        "AKT, KQ2, A432, J32",
        "AKT/KQ2/A432/J32",
        "AKT - KQ2 - A432 - J32",
        "AKT–KQ2–A432–J32",
        "AK10 KQx Axxx Jxx",
        "AKT.KQX.Ax3x.Jx2",
        "♠AKT / ♥KQ× / ♦A××× / ♣J××",
        "  akt.kq2.a432.j32\n",
        "AK10.KQ2.A432.J32",
        "TKA.2QK.234A.23J",
        "♠AKT ♥KQ2 ♦A432 ♣J32",
        "♠AK10♥KQ2♦A432♣J32",
        "♠ A K 10 ♥ K Q 2 ♦ A 4 3 2 ♣ J 3 2",
        "♠\ufe0fAKT ♥\ufe0fKQ2 ♦\ufe0fA432 ♣\ufe0fJ32",
        "♤AKT ♡KQ2 ♢A432 ♧J32",
        "♣J32 ♦A432 ♥KQ2 ♠AKT",
        "SAKT HKQ2 DA432 CJ32",
    ],
)
def test_spellings_of_a_hand(text):
    assert format_hand(parse_hand(text)) == "AKT.KQ2.A432.J32"


@pytest.mark.parametrize(
    ("text", "hand"),
    [
        ("AKQ32..A432.J432", "AKQ32..A432.J432"),
        ("AKQ32.-.A432.J432", "AKQ32..A432.J432"),
        ("AKQ32 - A432 J432", "AKQ32..A432.J432"),
        ("AKQxx void Axxx Jxxx", "AKQ32..A432.J432"),
        ("AKQ32-Void-A432-J432", "AKQ32..A432.J432"),
        ("AKQ32, , A432, J432", "AKQ32..A432.J432"),
        ("S AKQ32 H void D A432 C J432", "AKQ32..A432.J432"),
        ("void/AKQ32/A432/J432", ".AKQ32.A432.J432"),
        ("AKQ32--A432-J432", "AKQ32..A432.J432"),
        ("♠AKQ32 ♥— ♦A432 ♣J432", "AKQ32..A432.J432"),
        ("♠AKQ32 ♦A432 ♣J432", "AKQ32..A432.J432"),
        (".AKQ32.A432.J432", ".AKQ32.A432.J432"),
        ("-AKQ32-A432-J432", ".AKQ32.A432.J432"),
        ("AKQJT98765432...", "AKQJT98765432..."),
    ],
)
def test_spellings_of_a_void(text, hand):
    assert format_hand(parse_hand(text)) == hand


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("AK2.KQ2.A432.J3", "12 cards"),
        ("AK2.KQ2.A432.J432", "14 cards"),
        ("AA2.KQ2.A432.J32", "duplicate card: the A of spades"),
        ("AKy.KQ2.A432.J32", "'Y' is not a rank"),
        ("AKx.KQx.Axxx.Jxxx", "14 cards"),
        ("Axxxxxxxxx.K.A.J", "too many small spades"),
        ("AK2.KQ2.A432", "four suits"),
        ("", "four suits"),
    ],
)
def test_bad_hands(text, message):
    with pytest.raises(HandError, match=message):
        parse_hand(text)


def test_deals_round_trip_and_may_start_at_any_seat():
    for hands in random_hands(50, seed=1).tolist():
        assert list(parse_deal(format_deal(hands))) == hands
        assert list(parse_deal("E:" + " ".join(map(format_hand, hands[1:] + hands[:1])))) == hands


def test_the_hands_of_a_deal_share_out_the_small_cards():
    deal = parse_deal("AKxx.QJx.Txx.xxx QJx.Txx.xxx.AK2x Txx.xxx.AKxx.QJx xxx.AKxx.QJx.T9x")
    assert format_hand(deal[0]) == "AK32.QJ2.T32.543" and sum(deal).bit_count() == 52


def test_a_card_cannot_be_in_two_hands():
    with pytest.raises(HandError, match="duplicate card"):
        parse_deal(" ".join(["AK2.KQ2.A432.J32"] * 4))


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("P", "p Pass PASS pass"),
        ("X", "x D d Dbl dbl"),
        ("XX", "xx R r Rdbl RDBL"),
        ("1NT", "1nt 1N 1n"),
        ("1D", "1d 1♦ 1♢"),
        ("7S", "7s 7♠ 7♠\ufe0f"),
    ],
)
def test_spellings_of_a_call(name, spellings):
    assert {CALL_NAMES[parse_call(text)] for text in [name, *spellings.split()]} == {name}


@pytest.mark.parametrize("text", ["P 1S P 2C", "P-1S-P-2C", "pass - 1♠ - pass - 2♣", " p  1s\tp 2c\n"])
def test_spellings_of_an_auction(text):
    assert format_calls(parse_calls(text)) == "P 1S P 2C"


@pytest.mark.parametrize("text", ["1H (1S) X P", "1H(1S)X(P)", "(1H) 1S (dbl) P", "1♥ - ( 1♠ ) - X - (pass)"])
def test_one_side_may_be_in_brackets(text):
    assert format_calls(parse_calls(text)) == "1H 1S X P"


@pytest.mark.parametrize("text", ["1NT 2C (X)", "1H (1S) X 2S", "(1H) (2H) X", "1H (1S", "1H ()", "1H (1S X)"])
def test_brackets_that_hide_a_missing_pass_or_call(text):
    with pytest.raises(AuctionError):
        parse_calls(text)


@pytest.mark.parametrize("text", ["8C", "0NT", "1", "NT", "XXX", "1Z"])
def test_bad_calls(text):
    with pytest.raises(AuctionError, match="is not a call"):
        parse_call(text)


def test_vulnerability():
    assert [parse_vulnerability(word) for word in ("none", "We", "they", "BOTH")] == [0, 1, 2, 3]
    assert [seen_from(seat, 1) for seat in range(4)] == [1, 2, 1, 2]
    with pytest.raises(BidforgeError, match="none, we, they or both"):
        parse_vulnerability("NS")
