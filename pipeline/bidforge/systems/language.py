"""Conditions as people write them: `hcp 15-17, balanced, spades 4-, hearts > spades`."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from bidforge.bidding.entry import Condition
from bidforge.bidding.features import NUMBERS, ROLE_INDEX, feature, feature_names
from bidforge.bridge.cards import NOTRUMP, STRAIN_NAMES
from bidforge.errors import EntryError, did_you_mean

MAX_WRITTEN_CONDITIONS = 40
SUITS = STRAIN_NAMES[:NOTRUMP]

_NUMBER = r"-?\d{1,9}(?:\.\d+)?"
_RANGE = re.compile(rf"({_NUMBER}) ?(?:(\+)|(-)|(?:-|\.\.|to) ?({_NUMBER}))?")
_CONDITION = re.compile(r"(not )?(points ?\([^)]*\)|[a-z][\w.]*) ?(<=|>=|<|>|=)? ?(.*)")
_COMMA = re.compile(r",(?![^(]*\))")
_PLAIN = str.maketrans({"–": "-", "—": "-", "−": "-", "≤": "<=", "≥": ">="})


def split_conditions(text: str) -> list[str]:
    return [part.strip() for part in _COMMA.split(text) if part.strip()]


def _feature_name(word: str) -> str:
    name = f"{word}.length" if word in ROLE_INDEX else word.replace(" ", "")
    try:
        return feature(name).name
    except EntryError:
        known = feature_names() if "." in word else [*NUMBERS, *ROLE_INDEX]
        raise EntryError(f"unknown feature {word!r}{did_you_mean(word, known)}") from None


def _compared(name: str, sign: str, value: float) -> Condition:
    step = feature(name).step
    low = {">": round(value + step, 6), ">=": value, "=": value}.get(sign, -math.inf)
    high = {"<": round(value - step, 6), "<=": value, "=": value}.get(sign, math.inf)
    return Condition(name, low, high)


@lru_cache(maxsize=8192)
def parse_condition(text: str) -> Condition:
    written = _CONDITION.fullmatch(" ".join(text.lower().translate(_PLAIN).split()))
    if not written:
        raise EntryError(f"cannot read the condition {text[:60]!r}: write a feature, then its range, as in 'hcp 15-17'")
    negated, word, sign, rest = written.groups()
    name = _feature_name(word)
    if negated or not (sign or rest):
        if sign or rest or "|" not in feature(name).wording:
            raise EntryError(f"{word!r} needs a range, as in '{word} 2-4', '{word} 2+' or '{word} 4-', and no 'not'")
        return Condition(name, float(not negated), float(not negated))
    if sign and word in ROLE_INDEX and rest[:1].isalpha():
        if rest not in SUITS:
            raise EntryError(f"a length is compared with a named suit, not {rest[:30]!r}{did_you_mean(rest, SUITS)}")
        return _compared(f"{word}.over_{rest}", sign, 0.0)
    numbers = _RANGE.fullmatch(rest)
    if not numbers or (sign and any(numbers.groups()[1:])):
        raise EntryError(f"cannot read the range in {text[:60]!r}: write 5, 5+, 5- or 5-7, with a comma after it")
    first, or_more, or_less, last = numbers.groups()
    if last is None:
        return _compared(name, sign or (">=" if or_more else "<=" if or_less else "="), float(first))
    if float(first) > float(last):
        raise EntryError(f"the range in {text[:60]!r} runs backwards")
    return Condition(name, float(first), float(last))


def parse_conditions(text: str) -> tuple[Condition, ...]:
    """Read conditions separated by commas. `any`, like no text, is no condition."""
    parts = [part for part in split_conditions(text) if part.lower() != "any"]
    if len(parts) > MAX_WRITTEN_CONDITIONS:
        raise EntryError(f"an entry can have at most {MAX_WRITTEN_CONDITIONS} conditions")
    return tuple(map(parse_condition, parts))


def narrowed(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The same conditions with the ranges of one feature joined. Ranges that cannot both hold stay apart."""
    joined: dict[str, Condition] = {}
    clashes = []
    for new in conditions:
        old = joined.setdefault(new.feature, new)
        if old is not new:
            both = Condition(new.feature, max(old.low, new.low), min(old.high, new.high))
            if both.low <= both.high:
                joined[new.feature] = both
            else:
                clashes.append(new)
    return (*joined.values(), *clashes)
