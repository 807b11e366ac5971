"""Bidders that are not databases: EPBot's library, and any Python object that bids."""

import ctypes
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from bidforge.bridge.calls import format_calls, parse_call
from bidforge.bridge.cards import BIDDER_VULNERABILITY, format_hand, seen_from
from bidforge.errors import BidforgeError

EPBOT_SYSTEMS = {"2over1": 0, "sayc": 1}
_EPBOT_VULNERABILITY = (0, 2, 1, 3)  # by BOARD_VULNERABILITY
_HANDLE, _INT, _TEXT = ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p
_EPBOT_FUNCTIONS: dict[str, tuple[Any, list[Any]]] = {
    "create": (_HANDLE, []),
    "destroy": (None, [_HANDLE]),
    "get_last_error": (_TEXT, []),
    "set_system_type": (_INT, [_HANDLE, _INT, _INT]),
    "set_scoring": (_INT, [_HANDLE, _INT]),
    "new_hand": (_INT, [_HANDLE, _INT, _TEXT, _INT, _INT, _INT, _INT]),
    "set_bid": (_INT, [_HANDLE, _INT, _INT, _TEXT]),
    "get_bid": (_INT, [_HANDLE]),
}


class Engine(Protocol):
    name: str

    def choose(self, hand: int, calls: Sequence[int], vul: int) -> int:
        """The call after an auction from the dealer's first call. `vul` is the bidder's own."""
        ...


class EPBot:
    """The engine of Bridge Bot Analyzer, from a library that the user supplies. One thread may use it at a time."""

    def __init__(self, path: str | Path, system: str = "sayc", matchpoints: bool = False) -> None:
        self.name = "EPBot" if system == "sayc" else f"EPBot {system}"
        try:
            self._library = ctypes.CDLL(str(Path(path).expanduser().resolve()))
            for name, signature in _EPBOT_FUNCTIONS.items():
                function = getattr(self._library, "epbot_" + name)
                function.restype, function.argtypes = signature
        except (OSError, AttributeError) as error:
            raise BidforgeError(f"cannot use {path} as EPBot's library: {error}") from None
        self._handles = [self._create(EPBOT_SYSTEMS[system], matchpoints) for _ in range(4)]
        # By seat from the dealer: the hand and vulnerability that its handle holds, and the calls it has heard.
        self._held: list[tuple[int, int] | None] = [None] * 4
        self._heard: list[list[int]] = [[], [], [], []]

    def _create(self, system: int, matchpoints: bool) -> int:
        handle = self._library.epbot_create()
        if not handle:
            raise self._failure()
        weakref.finalize(self, self._library.epbot_destroy, handle)
        for side in range(2):
            self._check(self._library.epbot_set_system_type(handle, side, system))
        self._check(self._library.epbot_set_scoring(handle, 0 if matchpoints else 1))
        return handle

    def _failure(self) -> BidforgeError:
        cause = (self._library.epbot_get_last_error() or b"no reason given").decode(errors="replace")
        return BidforgeError(f"EPBot failed: {' '.join(cause.split())[:200]}")

    def _check(self, code: int) -> int:
        if code < 0:
            raise self._failure()
        return code

    def choose(self, hand: int, calls: Sequence[int], vul: int) -> int:
        seat = len(calls) % 4
        handle, heard = self._handles[seat], self._heard[seat]
        if self._held[seat] != (hand, vul) or len(heard) >= len(calls) or heard != list(calls[: len(heard)]):
            cards = "\n".join(reversed(format_hand(hand).split("."))).encode()
            board_vul = _EPBOT_VULNERABILITY[seen_from(seat, vul)]
            self._check(self._library.epbot_new_hand(handle, seat, cards, 0, board_vul, 0, 0))
            self._held[seat] = hand, vul
            heard.clear()
        for place in range(len(heard), len(calls)):
            self._check(self._library.epbot_set_bid(handle, place % 4, calls[place], b""))
            heard.append(calls[place])
        return self._check(self._library.epbot_get_bid(handle))


class PythonEngine:
    """Any object with Bidder's `bid(hand, auction, vul)`. It returns a call's name, or something with a `call`."""

    def __init__(self, bidder: Any, name: str = "") -> None:
        self.name = name or type(bidder).__name__
        if not callable(getattr(bidder, "bid", None)):
            raise BidforgeError(f"{self.name} has no method bid(hand, auction, vul)")
        self._bidder = bidder

    def choose(self, hand: int, calls: Sequence[int], vul: int) -> int:
        question = format_hand(hand), format_calls(calls), BIDDER_VULNERABILITY[vul]
        try:
            answer = self._bidder.bid(*question)
            return parse_call(str(getattr(answer, "call", answer)))
        except Exception as error:  # the user's code may raise anything
            raise BidforgeError(f"{self.name} failed on bid{question}: {type(error).__name__}: {error}") from error
