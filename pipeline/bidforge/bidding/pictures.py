"""What a call shows: how the picture of the caller's hand changes. It depends on the auction alone.

A common auction has a picture measured from self-play. Any other call moves the previous picture by a
regression that is fitted for its class: the kind of call, how high it jumps, and the state of the auction.
"""

import numpy as np

from bidforge.bidding.features import NO_SUIT
from bidforge.bidding.situations import ACTED_COUNT, POSITIONS
from bidforge.bidding.state import (
    KINDS,
    PICTURE_HCP,
    PICTURE_SHORTNESS,
    QUANTITIES,
    UNSEEN_MEAN,
    UNSEEN_VARIANCE,
    acted_of,
    position_of,
    their_suits,
)
from bidforge.bidding.terms import LENGTH_TERMS, POINT_TERMS, Length, Point
from bidforge.bridge.auction import is_game
from bidforge.bridge.calls import REDOUBLE, level_of
from bidforge.bridge.cards import HEARTS, NOTRUMP, lho_of, partner_of, rho_of
from bidforge.compiled import Record, inlined, kernel

HEIGHTS = 5
CHEAPEST, JUMP, HIGHER_JUMP, TO_GAME, TO_SLAM = range(HEIGHTS)  # the last two from a lower zone
CALL_CLASSES = len(KINDS) * HEIGHTS
CONTEXTS = len(POSITIONS) * ACTED_COUNT * 2  # and whether the bidding has reached game
PICTURE_CLASSES = CALL_CLASSES * CONTEXTS
MEAN, VARIANCE = range(2)
# By class: changes to the mean and variance of HCP and of shortness, then of any one suit's length.
PICTURE_WEIGHTS = np.dtype([("points", "f8", (2, 2, POINT_TERMS)), ("lengths", "f8", (2, LENGTH_TERMS))])
LEAST_VARIANCE = (0.08, 0.08, 0.08, 0.08, 0.6, 0.1)


@inlined
def _write_terms(table: Record, mind: Record, call: int, focus: int) -> None:
    """`focus` is the suit that the call is about: the one bid or shown, or else the one passed or doubled."""
    me = table["turn"]
    partner, mean, variance = partner_of(me), table["mean"], table["variance"]
    level = level_of(call if call > REDOUBLE else table["bid"]) - 2.5
    points, lengths, theirs = mind["point_terms"], mind["length_terms"], their_suits(table)
    in_suit = focus < NOTRUMP
    fit = mean[me, focus] + mean[partner, focus] - 7 if in_suit else 0.0
    major = 1.0 if in_suit and focus >= HEARTS else 0.0
    spread, strength = variance[me, PICTURE_HCP] * 0.1, (mean[me, PICTURE_HCP] - 10) * 0.2
    opponents_hcp = mean[lho_of(me), PICTURE_HCP] + mean[rho_of(me), PICTURE_HCP]
    points[Point.CONSTANT] = 1.0
    points[Point.SPREAD] = spread
    points[Point.STRENGTH] = strength
    points[Point.LEVEL] = level
    points[Point.SPREAD_SQUARED] = spread * spread
    points[Point.SPREAD_BY_STRENGTH] = spread * strength
    points[Point.SPREAD_BY_LEVEL] = spread * level
    points[Point.SPREAD_BY_PARTNER] = spread * (mean[partner, PICTURE_HCP] - 10) * 0.2
    points[Point.SPREAD_BY_OPPONENTS] = spread * (opponents_hcp - 20) * 0.2
    points[Point.SPREAD_BY_FIT] = spread * fit
    points[Point.SPREAD_BY_MAJOR] = spread * major
    points[Point.SPREAD_BY_NO_FOCUS] = spread * (not in_suit)
    points[Point.SHORTNESS] = mean[me, PICTURE_SHORTNESS] - UNSEEN_MEAN[PICTURE_SHORTNESS]
    points[Point.SHORTNESS_SPREAD] = variance[me, PICTURE_SHORTNESS]
    for suit in range(4):
        is_focus, spread, length = 1.0 * (suit == focus), variance[me, suit], mean[me, suit] - 3.25
        lengths[Length.CONSTANT, suit] = 1.0
        lengths[Length.FOCUS, suit] = is_focus
        lengths[Length.FOCUS_BY_LENGTH, suit] = is_focus * length
        lengths[Length.FOCUS_BY_SPREAD, suit] = is_focus * spread
        lengths[Length.FOCUS_BY_LEVEL, suit] = is_focus * level
        lengths[Length.FOCUS_BY_PARTNER, suit] = is_focus * (mean[partner, suit] - 3.25)
        lengths[Length.FOCUS_BY_MAJOR, suit] = is_focus * major
        lengths[Length.SPREAD, suit] = spread
        lengths[Length.LENGTH, suit] = length
        lengths[Length.SPREAD_BY_LEVEL, suit] = spread * level
        lengths[Length.SPREAD_BY_PARTNER, suit] = spread * (mean[partner, suit] - 3.25)
        lengths[Length.SPREAD_BY_OPPONENTS, suit] = spread * (mean[lho_of(me), suit] + mean[rho_of(me), suit] - 6.5)
        lengths[Length.SPREAD_BY_MAJOR, suit] = spread * (suit >= HEARTS)
        lengths[Length.SPREAD_BY_THEIR_SUIT, suit] = spread * (theirs >> suit & 1)
        lengths[Length.SPREAD_BY_PARTNERS_MAJOR, suit] = (
            spread * (table["suits"][partner] >> suit & 1) * (suit >= HEARTS)
        )
        lengths[Length.SPREAD_BY_MY_SUIT, suit] = spread * (table["suits"][me] >> suit & 1)


@inlined
def _move(table: Record, quantity: int, mean: float, variance: float) -> None:
    me = table["turn"]
    table["mean"][me, quantity] = min(max(table["mean"][me, quantity] + mean, 0.0), 3 * UNSEEN_MEAN[quantity])
    variance += table["variance"][me, quantity]
    table["variance"][me, quantity] = min(max(variance, LEAST_VARIANCE[quantity]), 1.5 * UNSEEN_VARIANCE[quantity])


@kernel
def estimate_picture(table: Record, mind: Record, all_weights: np.ndarray, call: int, focus: int) -> None:
    """Move the caller's picture by regression. The table has the call's kind and jump, but not yet the call."""
    me, at_game = table["turn"], is_game(table["bid"])
    height = min(table["jump"][me], HIGHER_JUMP)
    if level_of(call) >= 6 > level_of(table["bid"]):
        height = TO_SLAM
    elif call > REDOUBLE and is_game(call) and not at_game:
        height = TO_GAME
    context = (position_of(table) * ACTED_COUNT + acted_of(table)) * 2 + at_game
    mind["picture_class"] = (table["kind"][me] * HEIGHTS + height) * CONTEXTS + context
    _write_terms(table, mind, call, NOTRUMP if focus == NO_SUIT else focus)

    weights = all_weights[mind["picture_class"]]
    for quantity in range(PICTURE_HCP, QUANTITIES):
        mean = variance = 0.0
        for term in range(POINT_TERMS):
            mean += weights["points"][quantity - PICTURE_HCP, MEAN, term] * mind["point_terms"][term]
            variance += weights["points"][quantity - PICTURE_HCP, VARIANCE, term] * mind["point_terms"][term]
        _move(table, quantity, mean, variance)
    cards = spread = 0.0
    for suit in range(4):
        mean = variance = 0.0
        for term in range(LENGTH_TERMS):
            mean += weights["lengths"][MEAN, term] * mind["length_terms"][term, suit]
            variance += weights["lengths"][VARIANCE, term] * mind["length_terms"][term, suit]
        _move(table, suit, mean, variance)
        cards += table["mean"][me, suit]
        spread += table["variance"][me, suit]
    excess = (13 - cards) / spread
    for suit in range(4):
        table["mean"][me, suit] += excess * table["variance"][me, suit]
