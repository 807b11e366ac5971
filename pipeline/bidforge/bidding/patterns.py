"""Patterns: the auctions to which an authored entry applies.

A pattern is an optional anchor, then one token a call for all four seats.

    1S P          from the opening bid, whatever passes came first; the empty pattern is the opening itself
    * 4NT P       after anything
    @stayman X    straight after a call whose entry has the tag `stayman`

A token is a call, a range of bids (`2C..2S`), `bid`, `any`, or several of these joined by `|`.
"""

from functools import cache

from bidforge.bridge.calls import CALL_NAMES, FIRST_BID, LAST_BID, parse_call
from bidforge.errors import EntryError

OPENING, ANYWHERE = "", "*"
MAX_TOKENS = 40


def call_range(low: int, high: int) -> int:
    """The calls from `low` to `high`, one bit each."""
    return sum(1 << call for call in CALL_NAMES if low <= call <= high)


_CLASSES = {"any": call_range(0, LAST_BID), "bid": call_range(FIRST_BID, LAST_BID)}


@cache
def token_calls(token: str) -> int:
    """The calls that a token stands for, one bit each."""
    calls = 0
    for part in token.split("|"):
        low, dots, high = part.partition("..")
        calls |= _CLASSES.get(part.lower()) or call_range(parse_call(low), parse_call(high if dots else low))
    if not calls:
        raise EntryError(f"the range {token!r} runs backwards")
    return calls


def parse_pattern(text: str) -> tuple[str, tuple[int, ...]]:
    """The anchor (OPENING, ANYWHERE or `@tag`), and the calls allowed at each step."""
    tokens = text.split()
    anchor = tokens.pop(0) if tokens and (tokens[0] == ANYWHERE or tokens[0].startswith("@")) else OPENING
    if len(tokens) > MAX_TOKENS:
        raise EntryError(f"a pattern can have at most {MAX_TOKENS} calls")
    return anchor, tuple(map(token_calls, tokens))
