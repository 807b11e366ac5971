"""The terms of the model's two regressions, by name. tricks.py and pictures.py say how each is worked out.

A stored model names its weights, so terms may be reordered, and a new one starts with a weight of zero.
"""

from enum import IntEnum, auto


class Term(IntEnum):
    """A term's place among those of its group."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count


class Whole(Term):
    """Terms of the trick count that are about the whole hand."""

    CONSTANT = auto()
    STRENGTH = auto()
    STRENGTH_SQUARED = auto()
    STRENGTH_CUBED = auto()
    ACES = auto()
    KINGS = auto()
    QUEENS = auto()
    JACKS = auto()
    TENS = auto()
    INTERMEDIATES = auto()
    RUFFS = auto()
    PARTNERS_RUFFS = auto()
    THEIR_RUFFS = auto()
    HONOURS_ONSIDE = auto()
    BEST_FIT = auto()
    WORST_FIT = auto()
    CONTROLS_WITH_STRENGTH = auto()


class Trump(Term):
    """Terms of the trick count that are about the trump suit."""

    FIT = auto()
    FIT_SQUARED = auto()
    GOOD_FIT = auto()
    LENGTH = auto()
    EXTRA_LENGTH = auto()
    HONOURS = auto()
    SOFT = auto()
    SOFT_IN_FIT = auto()
    TOP5 = auto()
    FIT_WITH_STRENGTH = auto()
    RUFFS_IN_FIT = auto()
    RUFFS_WITH_TRUMPS = auto()
    PARTNERS_RUFFS_IN_FIT = auto()
    PARTNERS_RUFFS_WITH_TRUMPS = auto()
    SOFT_BEHIND = auto()
    TOP5_WITH_LENGTH = auto()
    PARTNERS_VARIANCE = auto()
    THEIR_LENGTH = auto()
    SOFT_IN_SHORT = auto()


class Side(Term):
    """Terms of the trick count that are added up over the side suits."""

    VOID = auto()
    SINGLETON = auto()
    LONG = auto()
    LONG_WITH_TOP3 = auto()
    SOFT_FACING_LENGTH = auto()
    ACE_FACING_LENGTH = auto()
    SOFT_IN_SHORT = auto()
    SHORT_FACING_LENGTH = auto()
    LENGTH_FACING_SHORT = auto()
    SOFT_IN_THEIRS = auto()
    OPEN_IN_THEIRS = auto()
    OPEN_IN_MISFIT = auto()
    PARTNERS_LONG = auto()
    SECOND_FIT = auto()
    SOFT_BEHIND = auto()
    LOSERS_WITH_STRENGTH = auto()
    LONG_WITH_STRENGTH = auto()


class Point(Term):
    """Terms that move a picture's HCP and shortness. The spread is the variance of the caller's HCP."""

    CONSTANT = auto()
    SPREAD = auto()
    STRENGTH = auto()
    LEVEL = auto()
    SPREAD_SQUARED = auto()
    SPREAD_BY_STRENGTH = auto()
    SPREAD_BY_LEVEL = auto()
    SPREAD_BY_PARTNER = auto()
    SPREAD_BY_OPPONENTS = auto()
    SPREAD_BY_FIT = auto()
    SPREAD_BY_MAJOR = auto()
    SPREAD_BY_NO_FOCUS = auto()
    SHORTNESS = auto()
    SHORTNESS_SPREAD = auto()


class Length(Term):
    """Terms that move a picture's length in one suit. The spread is the variance of that length."""

    CONSTANT = auto()
    FOCUS = auto()
    FOCUS_BY_LENGTH = auto()
    FOCUS_BY_SPREAD = auto()
    FOCUS_BY_LEVEL = auto()
    FOCUS_BY_PARTNER = auto()
    FOCUS_BY_MAJOR = auto()
    SPREAD = auto()
    LENGTH = auto()
    SPREAD_BY_LEVEL = auto()
    SPREAD_BY_PARTNER = auto()
    SPREAD_BY_OPPONENTS = auto()
    SPREAD_BY_MAJOR = auto()
    SPREAD_BY_THEIR_SUIT = auto()
    SPREAD_BY_PARTNERS_MAJOR = auto()
    SPREAD_BY_MY_SUIT = auto()


WHOLE_TERMS, TRUMP_TERMS, SIDE_TERMS = len(Whole), len(Trump), len(Side)
POINT_TERMS, LENGTH_TERMS = len(Point), len(Length)
