"""Hand features in the language of the `dealer` program, which has only whole numbers and no negative ones.

They restate bidding/evaluation.py; a test has the real program count both ways on the same hands.
"""

import math
import re

from bidforge.bidding.entry import Condition
from bidforge.bidding.features import feature
from bidforge.bidding.index import TOLERANCE
from bidforge.bridge.cards import STRAIN_NAMES

SUITS = STRAIN_NAMES[:4]


def _total(template: str, sign: str = " + ") -> str:
    return sign.join(f"({template.replace('SUIT', suit)})" for suit in SUITS)


def _larger(a: str, b: str, sign: str = ">") -> str:
    return f"<{a}> {sign} <{b}> ? <{a}> : <{b}>"


# `<name>` is another term of the same hand. In a suit's terms, `<.name>` is one of the same suit.
_NUMBERS = {
    **{name: f"{name}(SEAT)" for name in ("hcp", "aces", "kings", "queens", "jacks", "tens", "controls")},
    "points": "<hcp> + " + _total("<SUIT.length> > 4 ? <SUIT.length> - 4 : 0"),
    "distribution": _total("<SUIT.length> < 3 ? 3 - <SUIT.length> : 0"),
    "singletons": _total("<SUIT.length> < 2 ? 2 - <SUIT.length> : 0"),
    "balanced": "<distribution> <= 1",
    "semibalanced": "<shortest> >= 2 and <first> <= 6",
    "longer_major": _larger("spades.length", "hearts.length"),
    "longer_minor": _larger("diamonds.length", "clubs.length"),
    "shorter_major": _larger("spades.length", "hearts.length", "<"),
    "shorter_minor": _larger("diamonds.length", "clubs.length", "<"),
    "first": _larger("longer_major", "longer_minor"),
    "shortest": _larger("shorter_major", "shorter_minor", "<"),
    "lesser_long": _larger("longer_major", "longer_minor", "<"),
    "greater_short": _larger("shorter_major", "shorter_minor"),
    "next": _larger("lesser_long", "greater_short"),
    "shape": "10 * (100 * <first> + 10 * <next> + 13 - <first> - <next> - <shortest>) + <shortest>",
    "rule_of_20": "<hcp> + <first> + <next>",
    "rule_of_15": "<hcp> + <spades.length>",
    "losers": _total("<SUIT.losers>"),
    "stopped": _total("<SUIT.stoppers> >= 2"),
    "quick_tricks": _total("<SUIT.quick>"),
    "intermediates": "<tens> + " + " + ".join(f"hascard(SEAT, 9{suit[0].upper()})" for suit in SUITS),
}
_MEASURES = {
    "length": "SUIT(SEAT)",
    **{name: f"{name}(SEAT, SUIT)" for name in ("hcp", "top3", "top5")},
    **{name: f"{name}s(SEAT, SUIT)" for name in ("ace", "king", "queen", "jack", "ten")},
    "keycards": "<aces> + <.king>",
    "points": "<hcp> + (<.length> >= 3) * <distribution> + (<.length> >= 4) * <singletons>",
    "winners": "<.ace> + <.king> * (<.length> >= 2) + <.queen> * (<.length> >= 3)",
    "losers": "(<.length> < 3 ? <.length> : 3) - <.winners>",
    "quick": "2 * <.ace> + <.king> * (<.length> >= 2) + <.ace> * <.king> + <.queen> * (<.ace> != <.king>)",
    "twice": "<.ace> + <.king> == 2 or (<.top3> + <.jack> >= 2 and <.ace> + <.king> >= 1 and <.length> >= 3)",
    "once": "<.winners> > 0 or (<.jack> and <.length> >= 4)",
    "half": "<.queen> * (<.length> >= 2) + <.jack> * (<.length> >= 3) + <.ten> * (<.length> >= 4) > 0",
    "stoppers": "<.twice> ? 4 : (<.once> ? 2 : <.half>)",
    "lead": "13 + <.length> - (<.length> == <first> ? <next> : <first>)",
    **{f"over_{suit}": f"13 + <.length> - <{suit}.length>" for suit in SUITS},
    # 0 for the longest suit, 1 for the second, and so on; ties go to the higher suit.
    "place": " + ".join(f"(4 * <{suit}.length> + {rank} > 4 * <.length> + RANK)" for rank, suit in enumerate(SUITS)),
}
_REFERENCE = re.compile(r"<([a-z]*\.?[a-z]\w*)>")


def _number(value: int) -> str:
    """The program would read four digits as a shape."""
    return str(value) if value < 1000 else f"({value // 100} * 100 + {value % 100})"


class Terms:
    """The variables of a script, each defined before its first use."""

    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}

    def term(self, seat: str, name: str) -> str:
        suit, _, measure = name.rpartition(".")
        variable = f"{seat}_{name.replace('.', '_')}"
        if variable not in self.definitions:
            text = _MEASURES[measure].replace("RANK", str(SUITS.index(suit))) if suit else _NUMBERS[name]
            text = text.replace("<.", f"<{suit}.").replace("SUIT", suit).replace("SEAT", seat)
            self.definitions[variable] = _REFERENCE.sub(lambda other: self.term(seat, other[1]), text)
        return variable

    def test(self, seat: str, condition: Condition) -> str | None:
        """A condition on a number or on a named suit, or None if the language cannot say it."""
        name, low, high = condition
        known, (suit, _, measure) = feature(name), name.rpartition(".")
        if known.weights:
            honours = zip(known.weights, ("aces", "kings", "queens", "jacks", "tens"), strict=True)
            value = " + ".join(f"{_number(round(100 * weight))} * {self.term(seat, name)}" for weight, name in honours)
        elif (suit in SUITS and measure in _MEASURES) or name in _NUMBERS:
            value = self.term(seat, name)
        else:
            return None
        return within(value, low, high, known.low, known.high, known.step)


def within(value: str, low: float, high: float, least: float, most: float, step: float = 1) -> str:
    """A range, for a term that counts steps, from `least` if that is negative."""
    shift = max(-least, 0)
    first = math.ceil((max(low, least) + shift - TOLERANCE) / step)
    last = math.floor((min(high, most) + shift + TOLERANCE) / step)
    if first >= last:
        return f"{value} == {_number(first)}" if first == last else "0"
    tests = [f"{value} >= {_number(first)}"] * (low > least) + [f"{value} <= {_number(last)}"] * (high < most)
    return " and ".join(tests) or "1"
