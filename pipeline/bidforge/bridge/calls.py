"""Calls as plain integers: 0 pass, 1 double, 2 redouble, and 5 × level + strain for a bid."""

import re
from collections.abc import Iterable

import numpy as np

from bidforge.bridge.cards import PLAIN_SYMBOLS, SUIT_SYMBOLS
from bidforge.compiled import formula
from bidforge.errors import AuctionError

PASS, DOUBLE, REDOUBLE = range(3)
FIRST_BID, LAST_BID = 5, 39
CALL_SLOTS = LAST_BID + 1
MAX_CALLS = 319  # the longest legal auction
GAME_LEVEL = (5, 5, 4, 4, 3)  # by strain


@formula
def bid_of(level: int, strain: int) -> int:
    return 5 * level + strain


@formula
def level_of[Whole: (int, np.ndarray)](bid: Whole) -> Whole:
    return bid // 5


@formula
def strain_of[Whole: (int, np.ndarray)](bid: Whole) -> Whole:
    return bid % 5


CALL_NAMES = {PASS: "P", DOUBLE: "X", REDOUBLE: "XX"} | {
    bid_of(level, strain): f"{level}{letters}"
    for level in range(1, 8)
    for strain, letters in enumerate(("C", "D", "H", "S", "NT"))
}
_SPELLINGS = (
    {name: call for call, name in CALL_NAMES.items()}
    | {
        "PASS": PASS,
        "D": DOUBLE,
        "DBL": DOUBLE,
        "DOUBLE": DOUBLE,
        "R": REDOUBLE,
        "RDBL": REDOUBLE,
        "REDOUBLE": REDOUBLE,
    }
    | {
        f"{level}{mark}": bid_of(level, strain)
        for level in range(1, 8)
        for strain, mark in enumerate(SUIT_SYMBOLS + "N")
    }
)
_TOKEN = re.compile(r"[^\s,\-–—]+")


class Call(int):
    """A call that prints as its name."""

    def __str__(self) -> str:
        return CALL_NAMES[self]

    __repr__ = __str__


def parse_call(text: str) -> int:
    call = _SPELLINGS.get(text)
    if call is None:
        call = _SPELLINGS.get(text.strip().upper().translate(PLAIN_SYMBOLS))
    if call is None:
        raise AuctionError(f"{text[:20]!r} is not a call (use P, X, XX or 1C to 7NT)")
    return call


def parse_calls(text: str) -> list[int]:
    """Read calls separated by spaces or dashes, without checking that they are legal.

    One side's calls may stand in brackets. People who write them so often leave out passes, which would hand calls to
    the wrong side, so the brackets must fit the turns.
    """
    if "(" not in text:
        return [parse_call(token) for token in _TOKEN.findall(text)]
    tokens = _TOKEN.findall(re.sub(r"\(\s*([^\s()]+)\s*\)", r" (\1) ", text))
    bracketed = [token.startswith("(") and token.endswith(")") for token in tokens]
    calls = [parse_call(token[1:-1] if marked else token) for token, marked in zip(tokens, bracketed, strict=True)]
    first = bracketed.index(True)
    for turn, (call, marked) in enumerate(zip(calls, bracketed, strict=True)):
        if marked != ((turn - first) % 2 == 0) and (marked or call != PASS):
            raise AuctionError(
                f"the brackets in {text[:60]!r} do not mark one side's calls: write every pass, as in 1NT (P) 2C (X)"
            )
    return calls


def format_calls(calls: Iterable[int]) -> str:
    return " ".join(CALL_NAMES[call] for call in calls)
