import json
from math import comb

import numpy as np
import pytest

from bidforge.bridge.boards import Boards, random_hands
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import EAST, SOUTH, SPADES, WEST, holding, parse_hand
from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.exchange.reading import read_boards
from bidforge.simulation.dealing import Request, TooRare, deal_boards
from bidforge.simulation.rollout import bid_on
from bidforge.simulation.sieve import Sieve
from bidforge.systems.language import parse_conditions

HAND = parse_hand("AK2.KQ2.A432.J32")


def seats(north="", east="", south="", west=""):
    return [parse_conditions(text) for text in (north, east, south, west)]


def test_the_sample_has_the_exact_conditional_distribution(book):
    """With three spades in South's hand and five or more in North's, against the hypergeometric law."""
    boards = deal_boards(book, Request(fixed=(0, 0, HAND, 0), conditions=seats(north="spades 5+")), 20_000, seed=1)
    assert (boards.hands[:, SOUTH] == HAND).all()
    ways = np.array([comb(10, length) * comb(29, 13 - length) * (length >= 5) for length in range(11)])
    seen = np.bincount(np.bitwise_count(holding(boards.hands[:, 0], SPADES)), minlength=11)
    expected = len(boards) * ways / ways.sum()
    assert (np.abs(seen - expected) <= 4 * np.sqrt(expected) + (expected > 0)).all()
    assert set(boards.dealer) == set(boards.vul) == {0, 1, 2, 3}


@pytest.mark.parametrize("dealer", range(4))
def test_the_sieve_keeps_exactly_the_deals_that_bid_the_auction(shipped, dealer):
    count = 20_000
    boards = Boards.unsolved(random_hands(count, dealer), np.full(count, dealer), np.arange(count) % 4)
    auctions = shipped.play(boards)
    for calls in map(parse_calls, ("P 1S P", "3H P", "1D 1S")):
        bid = (auctions.calls[auctions.starts[:-1, None] + np.arange(len(calls))] == calls).all(axis=1)
        sieve = Sieve(shipped, seats(), calls, dealer)
        assert bid.any()
        assert ((sieve.passed(sieve.steps, boards.hands, boards.vul) == len(calls)) == bid).all()


def test_conditions_see_the_auction_from_their_own_seat(book):
    request = Request(auction=parse_calls("1S P"), conditions=seats(west="partner 4, vulnerable"), dealer=EAST)
    boards = deal_boards(book, request, 50, seed=1)
    assert (np.bitwise_count(holding(boards.hands[:, WEST], SPADES)) == 4).all()
    assert set(boards.vul) == {2, 3}


def test_a_fixed_hands_calls_are_taken_as_made(book):
    request = Request(fixed=(HAND, 0, 0, 0), auction=parse_calls("1S P 2S"))
    auctions = bid_on(book, deal_boards(book, request, 10, seed=1), request.auction)
    assert all(auctions.calls_of(board)[:3] == request.auction for board in range(10))


def test_a_convention_comes_up_from_the_chosen_seat(book):
    boards = deal_boards(book, Request(convention="New Minor Forcing", callers=[SOUTH]), 20, seed=1)
    auctions = book.play(boards)
    for board in range(len(boards)):
        used = [
            row >= 0 and book.entry(row).convention == "new-minor-forcing"
            for row in auctions.rows[auctions.span(board)]
        ]
        assert (boards.dealer[board] + used.index(True)) % 4 == SOUTH


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ({"conditions": seats("hcp 25+", "hcp 16+")}, "hcp in the four hands must add up to 40"),
        ({"conditions": seats("spades 7+, hearts 7+")}, "North's cards must add up to 13"),
        ({"conditions": seats("hcp 10+, hcp 9-")}, "no value of hcp"),
        ({"conditions": seats("hcp 9-"), "fixed": (HAND, 0, 0, 0)}, "the hand given does not fit North with at most 9"),
        ({"conditions": seats("balanced, spades 6+")}, r"none with North with 6\+ spades"),
        ({"conditions": seats("hcp 5-"), "auction": parse_calls("1NT")}, "none with North calling 1NT as dealer"),
        ({"conditions": seats("spades 7+")}, r"about 1 deal in \d+ fits"),
    ],
)
def test_what_cannot_be_found_is_named(book, wish, message):
    with pytest.raises(TooRare, match=message):
        deal_boards(book, Request(**wish), 100_000, seed=1, patience=0.01)


def test_an_unknown_convention_gets_the_nearest_name(book):
    with pytest.raises(BidforgeError, match="did you mean 'stayman'"):
        deal_boards(book, Request(convention="staymen"), 1, seed=1)


def test_the_command_repeats_with_a_seed_in_every_format(tmp_path, capsys):
    words = ["deal", "--north", "hcp 15-17, balanced", "--south", "876543..T98765.T", "-n", "5", "--seed", "3"]
    assert main([*words, "--json"]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [row["deal"].split()[SOUTH] for row in rows] == ["876543..T98765.T"] * 5
    for name in ("a.pbn", "a.lin"):
        assert main([*words, "--out", str(tmp_path / name)]) == 0
    assert (tmp_path / "a.lin").read_text("utf-8").startswith("qx|o1|")
    assert (read_boards(tmp_path / "a.pbn").boards.hands == read_boards(tmp_path / "a.lin").boards.hands).all()
    assert main(["deal", "--west", "AK2.KQ2.A432.J3"]) == 2
    assert "--west: hand 'AK2.KQ2.A432.J3' has 12 cards" in capsys.readouterr().err
