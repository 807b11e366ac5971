"""Suit variables, which let one line stand for several: `M` is either major, `m` either minor, `x` any suit."""

import operator
import re
from functools import lru_cache
from itertools import product

from bidforge.bridge.cards import STRAIN_NAMES, format_hand, holding, parse_hand
from bidforge.bridge.cards import SUIT_BITS as BITS
from bidforge.errors import EntryError

Binding = tuple[tuple[str, int], ...]  # (variable, suit)

LETTERS = "CDHS"
_CHOICES = {"M": (2, 3), "m": (0, 1)} | dict.fromkeys("xyzw", (0, 1, 2, 3))
_OTHER = {"OM": "M", "om": "m"}
_NAME = "OM|om|[Mmxyzw]"
# After a level a variable is a suit's letter, and elsewhere its name. A lone x in an auction is a double.
_IN_CALLS = re.compile(rf"(?:(?<=\d)|(?<=\w-))({_NAME})(?![\w])")
_IN_WORDS = re.compile(rf"(?<![A-Za-z_])({_NAME})(?![\w])")
_IN_PROSE = re.compile(rf"\{{({_NAME})\}}")
_LIMIT = re.compile(rf"({_NAME}) ?(<|>|=|!=) ?(?:({_NAME})(\+1)?|([CDHScdhs](?:\|[CDHScdhs])*))")
_SIGNS = {"<": operator.lt, ">": operator.gt, "=": operator.eq, "!=": operator.ne}


def variables_in(calls: str, words: str) -> frozenset[str]:
    return frozenset(_OTHER.get(name, name) for name in _IN_CALLS.findall(calls) + _IN_WORDS.findall(words))


def _allows(limit: str, suits: dict[str, int]) -> bool:
    written = _LIMIT.fullmatch(limit)
    if not written:
        raise EntryError(f"cannot read 'for {limit[:40]}': write, for example, y < x, x = D|H, x != C or y = x+1")
    name, sign, other, next_up, letters = written.groups()
    values = [suits[other] + bool(next_up)] if other else [LETTERS.index(s) for s in letters.upper().split("|")]
    return (all if sign == "!=" else any)(_SIGNS[sign](suits[name], value) for value in values)


@lru_cache(maxsize=1024)
def bindings(variables: frozenset[str], limits: tuple[str, ...]) -> list[Binding]:
    """Every way to give the variables different suits within the limits, lowest suits first."""
    names = [name for name in _CHOICES if name in variables]
    found = []
    for chosen in product(*(_CHOICES[name] for name in names)):
        suits = dict(zip(names, chosen, strict=True))
        suits |= {other: suits[name] ^ 1 for other, name in _OTHER.items() if name in suits}
        if len(set(chosen)) == len(chosen) and all(_allows(limit, suits) for limit in limits):
            found.append(tuple(suits.items()))
    return found


def _fill(pattern: re.Pattern[str], text: str, binding: Binding) -> str:
    suits = dict(binding)

    def spelled(found: re.Match[str]) -> str:
        if found[1] not in suits:
            raise EntryError(f"the variable {found[1]} is not used in this line's auction, call or conditions")
        return (LETTERS if text[: found.start()][-1:].isdigit() else STRAIN_NAMES)[suits[found[1]]]

    return pattern.sub(spelled, text)


@lru_cache(maxsize=8192)
def fill_calls(text: str, binding: Binding) -> str:
    return _fill(_IN_CALLS, text, binding)


@lru_cache(maxsize=8192)
def fill_words(text: str, binding: Binding) -> str:
    return _fill(_IN_WORDS, text, binding) if text else ""


def fill_prose(text: str, binding: Binding) -> str:
    return _fill(_IN_PROSE, text, binding) if "{" in text else text


def move_hand(text: str, written_for: Binding, binding: Binding) -> str:
    """A hand written for one binding, with its suits exchanged to suit another."""
    moves: dict[int, int] = {}
    for (_, old), (_, new) in zip(written_for, binding, strict=True):
        if old not in moves and new not in moves.values():
            moves[old] = new
    moves |= zip(sorted({0, 1, 2, 3} - set(moves)), sorted({0, 1, 2, 3} - set(moves.values())), strict=True)
    hand = parse_hand(text)
    return format_hand(sum(holding(hand, old) << BITS * new for old, new in moves.items()))
