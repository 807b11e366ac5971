import ctypes
import os
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from bidforge.bridge.boards import boards_from
from bidforge.bridge.calls import parse_call, parse_calls
from bidforge.bridge.cards import parse_hand
from bidforge.errors import BidforgeError
from bidforge.match.duplicate import duplicate
from bidforge.match.engines import EPBot, PythonEngine

HAND = parse_hand("AK2.KQ2.A432.J32")
WE, THEY = 1, 2


@pytest.fixture
def library(monkeypatch):
    """A stand-in for EPBot's library. Its handles are 10 to 13, and it always passes."""
    fake = Mock()
    fake.epbot_create.side_effect = range(10, 14)
    for name in ("set_system_type", "set_scoring", "new_hand", "set_bid", "get_bid"):
        getattr(fake, "epbot_" + name).return_value = 0
    monkeypatch.setattr(ctypes, "CDLL", lambda path: fake)
    return fake


@pytest.mark.parametrize(
    ("calls", "vul", "code"), [("", WE, 2), ("", THEY, 1), ("P", WE, 1), ("P", THEY, 2), ("", 3, 3)]
)
def test_epbot_gets_clubs_first_and_its_own_vulnerability_code(library, calls, vul, code):
    seat = len(calls)
    EPBot("lib.so").choose(HAND, parse_calls(calls), vul)
    library.epbot_new_hand.assert_called_once_with(10 + seat, seat, b"J32\nA432\nKQ2\nAK2", 0, code, 0, 0)


def test_epbot_hears_each_call_once_and_starts_again_at_the_other_table(library):
    engine = EPBot("lib.so")
    for auction in ("1C", "1C P 1H P 2H", "1D"):
        engine.choose(HAND, parse_calls(auction), 0)
    heard = [call.args[1:3] for call in library.epbot_set_bid.call_args_list]
    assert heard == [(0, 5), (1, 0), (2, 7), (3, 0), (0, 12), (0, 6)]
    assert library.epbot_new_hand.call_count == 2


def test_epbot_plays_the_chosen_system_on_both_sides(library):
    EPBot("lib.so", "2over1", matchpoints=True)
    assert {call.args[1:] for call in library.epbot_set_system_type.call_args_list} == {(0, 0), (1, 0)}
    library.epbot_set_scoring.assert_called_with(13, 0)


@pytest.mark.parametrize("failing", ["new_hand", "set_bid", "get_bid"])
def test_an_error_code_is_reported(library, failing):
    getattr(library, "epbot_" + failing).return_value = -2
    library.epbot_get_last_error.return_value = b"index out\nof range"
    with pytest.raises(BidforgeError, match="EPBot failed: index out of range"):
        EPBot("lib.so").choose(HAND, [0], 0)


def test_a_file_that_is_no_library_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(BidforgeError, match=r"cannot use .*notes.txt as EPBot's library"):
        EPBot(tmp_path / "notes.txt")


@pytest.mark.skipif("BIDFORGE_EPBOT" not in os.environ, reason="BIDFORGE_EPBOT does not give EPBot's library")
def test_the_real_epbot(deals):
    one, other = (EPBot(os.environ["BIDFORGE_EPBOT"]) for _ in range(2))
    assert one.choose(HAND, [], 0) == parse_call("1NT")
    assert one.choose(parse_hand("AKJ32.K32.Q32.32"), [0], 0) == parse_call("1S")
    assert not duplicate(one, other, boards_from(deals[:50], 1, 0)).any()


@pytest.mark.parametrize("answer", ["1n", SimpleNamespace(call="1NT")])
def test_a_python_bidder_is_asked_in_text(answer):
    bidder = Mock(**{"bid.return_value": answer})
    assert PythonEngine(bidder).choose(HAND, parse_calls("P 1C"), THEY) == parse_call("1NT")
    bidder.bid.assert_called_once_with("AK2.KQ2.A432.J32", "P 1C", "they")


def test_a_python_bidders_failure_names_the_question():
    with pytest.raises(BidforgeError, match=r"mine failed on bid\('AK2.KQ2.A432.J32', '', 'none'\): KeyError"):
        PythonEngine(Mock(**{"bid.side_effect": KeyError(1)}), "mine").choose(HAND, [], 0)
