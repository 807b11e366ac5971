"""The trick count: how many tricks each side can expect, from one hand and the pictures of the other three.

It is a weighted sum of terms that a player would think of. Some are about the whole hand, some about the
trump suit, and some are added up over the side suits. The weights are fitted to double-dummy tables.
"""

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.evaluation import tenths
from bidforge.bidding.state import (
    PICTURE_HCP,
    PICTURE_SHORTNESS,
    SIDE_TERMS,
    TRUMP_TERMS,
    WHOLE_TERMS,
)
from bidforge.bridge.cards import lho_of, partner_of, rho_of
from bidforge.compiled import Record, inlined

LHO, PARTNER, RHO = range(3)
OUR_SUIT, OUR_NOTRUMP, THEIR_SUIT, THEIR_NOTRUMP = range(4)  # the sets of weights
TRICK_TERMS = WHOLE_TERMS + TRUMP_TERMS + SIDE_TERMS
FIRST_TRUMP_TERM, FIRST_SIDE_TERM = WHOLE_TERMS, WHOLE_TERMS + TRUMP_TERMS


@inlined
def expect_hands(table: Record, mind: Record) -> None:
    """Correct the three pictures so that, with my hand, they add up to the pack. The vaguest moves most."""
    me = table["turn"]
    v, mean, variance = mind["values"][me], table["mean"], table["variance"]
    lho, partner, rho = lho_of(me), partner_of(me), rho_of(me)
    for q in range(PICTURE_HCP + 1):
        unseen = 40 - v[f.HCP] if q == PICTURE_HCP else 13 - v[f.LENGTH + q]
        excess = unseen - mean[lho, q] - mean[partner, q] - mean[rho, q]
        excess /= variance[lho, q] + variance[partner, q] + variance[rho, q]
        for other in range(3):
            seat = (me + 1 + other) & 3
            mind["expected"][other, q] = max(mean[seat, q] + excess * variance[seat, q], 0.0)
    for other in range(3):
        mind["expected"][other, PICTURE_SHORTNESS] = mean[(me + 1 + other) & 3, PICTURE_SHORTNESS]


@inlined
def write_terms(table: Record, mind: Record) -> None:
    v, seen = mind["values"][table["turn"]], mind["expected"]
    whole, trump, side = mind["whole"], mind["trump"], mind["side"]
    strength = (v[f.HCP] + seen[PARTNER, PICTURE_HCP] - 20) * 0.1
    onside = (seen[RHO, PICTURE_HCP] - seen[LHO, PICTURE_HCP]) * 0.1
    ruffs, partners_ruffs = v[f.DISTRIBUTION], seen[PARTNER, PICTURE_SHORTNESS]
    best_fit, worst_fit = 0.0, 13.0
    for suit in range(4):
        mine, partners, honours = v[f.LENGTH + suit], seen[PARTNER, suit], v[f.SUIT_HCP + suit]
        fit, theirs = mine + partners - 8, max(seen[LHO, suit], seen[RHO, suit])
        best_fit, worst_fit = max(best_fit, fit + 8), min(worst_fit, fit + 8)
        short, long = max(3 - mine, 0.0), max(mine - 4, 0.0)
        soft = honours - 4 * v[f.ACE + suit]
        behind = seen[RHO, suit] - seen[LHO, suit]
        open_suit = max(1 - v[f.STOPPERS + suit], 0.0)
        good_fit = min(max(fit, -1.5), 1.5)

        trump[0, suit] = fit
        trump[1, suit] = fit * fit
        trump[2, suit] = good_fit
        trump[3, suit] = mine
        trump[4, suit] = max(max(mine, partners) - 5, 0.0)
        trump[5, suit] = honours
        trump[6, suit] = soft
        trump[7, suit] = soft * fit
        trump[8, suit] = v[f.TOP5 + suit]
        trump[9, suit] = fit * strength
        trump[10, suit] = (ruffs - short) * good_fit
        trump[11, suit] = (ruffs - short) * min(mine, 4.0)
        trump[12, suit] = partners_ruffs * good_fit
        trump[13, suit] = partners_ruffs * min(partners, 4.0)
        trump[14, suit] = soft * behind
        trump[15, suit] = v[f.TOP5 + suit] * mine
        trump[16, suit] = table["variance"][partner_of(table["turn"]), suit]
        trump[17, suit] = max(theirs - 4, 0.0)
        trump[18, suit] = soft * short

        side[0, suit] = mine == 0
        side[1, suit] = mine == 1
        side[2, suit] = long
        side[3, suit] = long * v[f.TOP3 + suit]
        side[4, suit] = soft * (partners - 3)
        side[5, suit] = v[f.ACE + suit] * (partners - 3)
        side[6, suit] = soft * short
        side[7, suit] = short * (partners - 3)
        side[8, suit] = max(3 - partners, 0.0) * (mine - 3)
        side[9, suit] = soft * max(theirs - 4, 0.0)
        side[10, suit] = open_suit * max(theirs - 4, 0.0)
        side[11, suit] = open_suit * max(-fit - 1.5, 0.0)
        side[12, suit] = max(partners - 4, 0.0)
        side[13, suit] = max(fit, 0.0)
        side[14, suit] = soft * behind
        side[15, suit] = v[f.SUIT_LOSERS + suit] * strength
        side[16, suit] = (long + max(partners - 4, 0.0)) * strength

    whole[0] = 1.0
    whole[1] = strength
    whole[2] = strength * strength
    whole[3] = strength * strength * strength
    whole[4] = v[f.ACES]
    whole[5] = v[f.KINGS]
    whole[6] = v[f.QUEENS]
    whole[7] = v[f.JACKS]
    whole[8] = v[f.TENS]
    whole[9] = v[f.INTERMEDIATES]
    whole[10] = ruffs
    whole[11] = partners_ruffs
    whole[12] = seen[LHO, PICTURE_SHORTNESS] + seen[RHO, PICTURE_SHORTNESS]
    whole[13] = onside * (v[f.KINGS] + 0.5 * v[f.QUEENS])
    whole[14] = best_fit
    whole[15] = worst_fit
    whole[16] = (v[f.CONTROLS] - 0.3 * v[f.HCP]) * strength


@inlined
def count_tricks(mind: Record, weights: np.ndarray) -> tuple[float, float, float, float, float]:
    """The weighted sum for each strain. A caller pays only for those that it uses."""
    total = c = d = h = s = 0.0
    for term in range(WHOLE_TERMS):
        total += weights[term] * mind["whole"][term]
    for term in range(SIDE_TERMS):
        weight, side = weights[FIRST_SIDE_TERM + term], mind["side"][term]
        c, d, h, s = c + weight * side[0], d + weight * side[1], h + weight * side[2], s + weight * side[3]
    total += c + d + h + s
    c, d, h, s = total - c, total - d, total - h, total - s
    for term in range(TRUMP_TERMS):
        weight, trump = weights[FIRST_TRUMP_TERM + term], mind["trump"][term]
        c, d, h, s = c + weight * trump[0], d + weight * trump[1], h + weight * trump[2], s + weight * trump[3]
    return c, d, h, s, total


@inlined
def possible(tricks: float) -> float:
    return tenths(min(max(tricks, 0.0), 14.0))
