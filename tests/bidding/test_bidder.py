"""What must hold for any hand and auction, tried on the shipped database."""

import json
import subprocess
import sys

import numpy as np
import pytest

from bidforge import Bidder, BidforgeError
from bidforge.bridge.auction import is_legal, is_over, parse_auction, replay
from bidforge.bridge.boards import Boards, random_boards, random_hands
from bidforge.bridge.calls import CALL_NAMES, PASS, format_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY, format_hand, parse_deal, seen_from


def decisions(database, count, seed):
    """From self-play: the hand, the auction so far, the bidder's vulnerability and the call made."""
    boards = random_boards(count, seed)
    auctions = database.play(boards)
    for board in range(count):
        calls = auctions.calls_of(board)
        for place, call in enumerate(calls):
            seat = (boards.dealer[board] + place) % 4
            vul = BIDDER_VULNERABILITY[seen_from(seat, boards.vul[board])]
            yield format_hand(boards.hands[board, seat]), format_calls(calls[:place]), vul, CALL_NAMES[call]


def test_the_example_in_the_manual():
    choice = Bidder.open().bid("AK2.KQ2.A432.J32", "P P", vul="none")
    assert str(choice.call) == choice.entry.call == "1NT"
    assert 15 <= choice.shows.hcp <= 17
    assert "on average" in str(choice.shows)


def test_a_hand_alone_calls_as_it_does_at_a_full_table(shipped):
    bidder = Bidder(shipped)
    for *question, call in decisions(shipped, 300, seed=1):
        assert str(bidder.bid(*question).call) == call, question


def test_a_call_never_changes_when_the_three_hidden_hands_do(shipped):
    repeats = 0
    for seed, hand in enumerate(random_hands(30, seed=2)[:, 0]):
        hands = random_hands(200, seed, fixed=(int(hand), 0, 0, 0))
        auctions = shipped.play(Boards.unsolved(hands, np.full(200, seed % 4), np.full(200, seed // 4 % 4)))
        seen = {}
        for calls in map(auctions.calls_of, range(200)):
            for place in range(-seed % 4, len(calls), 4):
                repeats += tuple(calls[:place]) in seen
                assert seen.setdefault(tuple(calls[:place]), calls[place]) == calls[place]
    assert repeats > 3000


def test_every_call_is_legal_whatever_the_others_did(shipped):
    bidder, rng = Bidder(shipped), np.random.default_rng(3)
    for hand in map(format_hand, random_hands(300, rng)[:, 0]):
        calls = []
        while not is_over(auction := replay(calls)):
            assert is_legal(auction, int(bidder.bid(hand, format_calls(calls), "both").call)), (hand, calls)
            legal = [call for call in CALL_NAMES if is_legal(auction, call)]
            calls.append(PASS if rng.random() < 0.4 else legal[min(rng.geometric(0.2), len(legal) - 1)])


def test_random_boards_are_seeded_and_complete(shipped):
    frame = Bidder(shipped).bid_random(200, seed=1)
    assert frame.equals(Bidder(shipped).bid_random(200, seed=1))
    assert frame["deal"].n_unique() == 200
    for deal, auction in frame.select("deal", "auction").iter_rows():
        assert len(parse_deal(deal)) == 4
        assert is_over(replay(parse_auction(auction)))


@pytest.mark.parametrize(("auction", "message"), [("1S 1H", "not higher"), ("1S P P P", "already over")])
def test_there_is_no_call_after_an_illegal_or_finished_auction(shipped, auction, message):
    with pytest.raises(BidforgeError, match=message):
        Bidder(shipped).bid("AK2.KQ2.A432.J32", auction)


def run_python(script, given=None):
    done = subprocess.run([sys.executable, "-c", script], input=json.dumps(given), text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_interpreted_and_compiled_bidding_agree(shipped):
    script = """if True:
        import json, sys
        from bidforge import compiled
        compiled.interpret()
        from bidforge import Bidder
        bidder = Bidder.open()
        print(json.dumps([str(bidder.bid(*question)) for question in json.load(sys.stdin)]))
        assert "numba" not in sys.modules
    """
    questions = [decision[:3] for decision in decisions(shipped, 30, seed=4)]
    assert len(questions) > 200
    assert run_python(script, questions) == [str(Bidder(shipped).bid(*question)) for question in questions]


def test_bidding_imports_neither_prefect_nor_endplay():
    script = """if True:
        import json, sys, bidforge
        bidder = bidforge.Bidder.open()
        bidder.bid("AK2.KQ2.A432.J32").shows, bidder.bid_random(10)
        print(json.dumps(sorted({"prefect", "endplay", "numba"} & set(sys.modules))))
    """
    assert run_python(script) == ["numba"]
