"""What the lines of an auction list may say: fixed calls, and conditions that a player would reach for.

Noise would buy any condition that is on offer. So each call is offered only those that bear on it, each in the
direction that makes sense, and the less usual ones at a higher price.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bidforge.bridge.calls import CALL_NAMES, DOUBLE, PASS, REDOUBLE, level_of, strain_of
from bidforge.bridge.cards import HEARTS, NOTRUMP, STRAIN_NAMES
from bidforge.generate.search.rules import BARRED, Vocabulary

MOST_CONDITIONS = 5  # in a line; the search leaves one for the length that makes its call natural
SUITS = STRAIN_NAMES[:NOTRUMP]
_STRENGTHS = ("hcp", "points", *(f"{suit}.points" for suit in SUITS))
FEATURES = (
    *(f"{suit}.length" for suit in SUITS[::-1]),
    *_STRENGTHS,
    *(f"{suit}.{measure}" for suit in SUITS[::-1] for measure in ("top3", "stoppers")),
    *("balanced", "shortest", "losers", "quick_tricks", "aces"),
    *("partner_passed", "vulnerable", "they_vulnerable"),
)
LENGTHS = np.array([FEATURES.index(f"{suit}.length") for suit in SUITS])
# A line has one measure of strength, one of shape, and one of each suit's quality.
_KINDS = dict.fromkeys(_STRENGTHS, "strength") | {"balanced": "shape", "shortest": "shape", "aces": "quick_tricks"}
_KINDS |= {f"{suit}.stoppers": f"{suit}.top3" for suit in SUITS}
_FAMILIES = np.unique([_KINDS.get(name, name) for name in FEATURES], return_inverse=True)[1]
_SLAM_LEVEL = 5
Prices = dict[str, tuple[float, float]]  # by feature: of a lower bound, and of an upper one


@dataclass(frozen=True)
class Shown:
    """The suits that the auction has shown, one bit each."""

    partners: int
    theirs: int
    contested: bool
    takeout: bool  # partner has asked for a suit


def _suit_bid(strain: int, shown: Shown) -> Prices:
    prices = {"hcp": (1, 1.5), "points": (1, 2), "losers": (BARRED, 1.6), "balanced": (BARRED, 1.8)}
    prices["shortest"] = (BARRED, 1.8)
    for suit, name in enumerate(SUITS):
        if suit == strain:
            prices |= {f"{name}.length": (0.6, BARRED), f"{name}.top3": (2.2, BARRED)}
            if shown.partners >> suit & 1:
                prices[f"{name}.points"] = (0.9, 2)
        elif shown.theirs >> suit & 1:
            prices |= {f"{name}.length": (BARRED, 1.1), f"{name}.top3": (BARRED, 2.8)}
        elif shown.partners >> suit & 1:
            prices[f"{name}.length"] = (2.5, 1.3)
        else:
            prices[f"{name}.length"] = (3, 2.2 if suit >= HEARTS else 3)
    return prices


def _notrump_bid(shown: Shown) -> Prices:
    prices = {"hcp": (1, 1.3), "points": (1.3, 2), "balanced": (1.1, BARRED), "shortest": (1.6, BARRED)}
    for suit, name in enumerate(SUITS):
        if shown.theirs >> suit & 1:
            prices |= {f"{name}.stoppers": (0.4, BARRED), f"{name}.length": (2, BARRED)}
        elif suit >= HEARTS:
            prices |= {f"{name}.stoppers": (2.2, BARRED), f"{name}.length": (BARRED, 1.3)}
        else:
            prices |= {f"{name}.stoppers": (2.2, BARRED), f"{name}.length": (2.5, 3)}
    return prices


def _pass_or_double(call: int, shown: Shown) -> Prices:
    prices = {"hcp": (BARRED, 1), "points": (BARRED, 1.3), "balanced": (1.6, BARRED)}
    if call != PASS:
        prices = {"hcp": (1, BARRED), "quick_tricks": (1.7, BARRED), "aces": (2.2, BARRED)}
    for suit, name in enumerate(SUITS):
        if shown.theirs >> suit & 1:
            prices |= {
                f"{name}.length": (1, BARRED if call == PASS else 1.2),
                f"{name}.top3": (2 if call != PASS else 3, BARRED),
            }
        elif shown.partners >> suit & 1:
            prices[f"{name}.length"] = (1.6 if call == PASS else BARRED, 1.3)
        else:
            prices[f"{name}.length"] = (2.2, 2.2)
    return prices


def _convention(shown: Shown) -> Prices:
    prices = {"hcp": (1, 2), "points": (1.2, BARRED), "losers": (BARRED, 1.6), "shortest": (BARRED, 2)}
    for suit, name in enumerate(SUITS):
        if shown.partners >> suit & 1:
            prices |= {f"{name}.length": (1, 2), f"{name}.points": (1, BARRED)}
        else:
            prices[f"{name}.length"] = (2.2, 1.5 if shown.theirs >> suit & 1 else 3)
    return prices


def _prices(call: int, artificial: bool, shown: Shown) -> list[tuple[float, float]]:
    if call in (PASS, DOUBLE, REDOUBLE):
        prices = _pass_or_double(call, shown)
    elif artificial:
        prices = _convention(shown)
    else:
        prices = _notrump_bid(shown) if strain_of(call) == NOTRUMP else _suit_bid(strain_of(call), shown)
    if level_of(call) >= _SLAM_LEVEL or artificial:
        prices["aces"] = (1.6, BARRED)
    prices |= {"vulnerable": (1.6, 1.6), "partner_passed": (5, 5)}
    if shown.contested:
        prices["they_vulnerable"] = (2.2, 2.2)
    return [prices.get(name, (BARRED, BARRED)) for name in FEATURES]


def vocabulary(calls: Sequence[int], artificial: int, shown: Shown) -> Vocabulary:
    """For a list that may make these calls. `artificial` has a bit for each call that is."""
    prices = np.array([_prices(call, bool(artificial >> call & 1), shown) for call in calls], np.float64)
    names = [CALL_NAMES[call] for call in calls]
    return Vocabulary(names, FEATURES, prices, _FAMILIES, np.full(len(calls), MOST_CONDITIONS - 1))
