"""The trick count: how many tricks each side can expect, from one hand and the pictures of the other three.

It is a weighted sum of terms that a player would think of. Some are about the whole hand, some about the
trump suit, and some are added up over the side suits. The weights are fitted to double-dummy tables.
"""

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.evaluation import tenths
from bidforge.bidding.state import PICTURE_HCP, PICTURE_SHORTNESS
from bidforge.bidding.terms import SIDE_TERMS, TRUMP_TERMS, WHOLE_TERMS, Side, Trump, Whole
from bidforge.bridge.cards import CLUBS, DIAMONDS, HEARTS, SPADES, lho_of, partner_of, rho_of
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
        for other, seat in enumerate((lho, partner, rho)):
            mind["expected"][other, q] = max(mean[seat, q] + excess * variance[seat, q], 0.0)
    for other, seat in enumerate((lho, partner, rho)):
        mind["expected"][other, PICTURE_SHORTNESS] = mean[seat, PICTURE_SHORTNESS]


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
        good_fit, side_ruffs = min(max(fit, -1.5), 1.5), ruffs - short

        trump[Trump.FIT, suit] = fit
        trump[Trump.FIT_SQUARED, suit] = fit * fit
        trump[Trump.GOOD_FIT, suit] = good_fit
        trump[Trump.LENGTH, suit] = mine
        trump[Trump.EXTRA_LENGTH, suit] = max(max(mine, partners) - 5, 0.0)
        trump[Trump.HONOURS, suit] = honours
        trump[Trump.SOFT, suit] = soft
        trump[Trump.SOFT_IN_FIT, suit] = soft * fit
        trump[Trump.TOP5, suit] = v[f.TOP5 + suit]
        trump[Trump.FIT_WITH_STRENGTH, suit] = fit * strength
        trump[Trump.RUFFS_IN_FIT, suit] = side_ruffs * good_fit
        trump[Trump.RUFFS_WITH_TRUMPS, suit] = side_ruffs * min(mine, 4.0)
        trump[Trump.PARTNERS_RUFFS_IN_FIT, suit] = partners_ruffs * good_fit
        trump[Trump.PARTNERS_RUFFS_WITH_TRUMPS, suit] = partners_ruffs * min(partners, 4.0)
        trump[Trump.SOFT_BEHIND, suit] = soft * behind
        trump[Trump.TOP5_WITH_LENGTH, suit] = v[f.TOP5 + suit] * mine
        trump[Trump.PARTNERS_VARIANCE, suit] = table["variance"][partner_of(table["turn"]), suit]
        trump[Trump.THEIR_LENGTH, suit] = max(theirs - 4, 0.0)
        trump[Trump.SOFT_IN_SHORT, suit] = soft * short

        side[Side.VOID, suit] = mine == 0
        side[Side.SINGLETON, suit] = mine == 1
        side[Side.LONG, suit] = long
        side[Side.LONG_WITH_TOP3, suit] = long * v[f.TOP3 + suit]
        side[Side.SOFT_FACING_LENGTH, suit] = soft * (partners - 3)
        side[Side.ACE_FACING_LENGTH, suit] = v[f.ACE + suit] * (partners - 3)
        side[Side.SOFT_IN_SHORT, suit] = soft * short
        side[Side.SHORT_FACING_LENGTH, suit] = short * (partners - 3)
        side[Side.LENGTH_FACING_SHORT, suit] = max(3 - partners, 0.0) * (mine - 3)
        side[Side.SOFT_IN_THEIRS, suit] = soft * max(theirs - 4, 0.0)
        side[Side.OPEN_IN_THEIRS, suit] = open_suit * max(theirs - 4, 0.0)
        side[Side.OPEN_IN_MISFIT, suit] = open_suit * max(-fit - 1.5, 0.0)
        side[Side.PARTNERS_LONG, suit] = max(partners - 4, 0.0)
        side[Side.SECOND_FIT, suit] = max(fit, 0.0)
        side[Side.SOFT_BEHIND, suit] = soft * behind
        side[Side.LOSERS_WITH_STRENGTH, suit] = v[f.SUIT_LOSERS + suit] * strength
        side[Side.LONG_WITH_STRENGTH, suit] = (long + max(partners - 4, 0.0)) * strength

    whole[Whole.CONSTANT] = 1.0
    whole[Whole.STRENGTH] = strength
    whole[Whole.STRENGTH_SQUARED] = strength * strength
    whole[Whole.STRENGTH_CUBED] = strength * strength * strength
    whole[Whole.ACES] = v[f.ACES]
    whole[Whole.KINGS] = v[f.KINGS]
    whole[Whole.QUEENS] = v[f.QUEENS]
    whole[Whole.JACKS] = v[f.JACKS]
    whole[Whole.TENS] = v[f.TENS]
    whole[Whole.INTERMEDIATES] = v[f.INTERMEDIATES]
    whole[Whole.RUFFS] = ruffs
    whole[Whole.PARTNERS_RUFFS] = partners_ruffs
    whole[Whole.THEIR_RUFFS] = seen[LHO, PICTURE_SHORTNESS] + seen[RHO, PICTURE_SHORTNESS]
    whole[Whole.HONOURS_ONSIDE] = onside * (v[f.KINGS] + 0.5 * v[f.QUEENS])
    whole[Whole.BEST_FIT] = best_fit
    whole[Whole.WORST_FIT] = worst_fit
    whole[Whole.CONTROLS_WITH_STRENGTH] = (v[f.CONTROLS] - 0.3 * v[f.HCP]) * strength


@inlined
def count_tricks(mind: Record, weights: np.ndarray) -> tuple[float, float, float, float, float]:
    """The weighted sum for each strain. A caller pays only for those that it uses."""
    total = c = d = h = s = 0.0
    for term in range(WHOLE_TERMS):
        total += weights[term] * mind["whole"][term]
    for term in range(SIDE_TERMS):
        weight, side = weights[FIRST_SIDE_TERM + term], mind["side"][term]
        c, d = c + weight * side[CLUBS], d + weight * side[DIAMONDS]
        h, s = h + weight * side[HEARTS], s + weight * side[SPADES]
    total += c + d + h + s
    c, d, h, s = total - c, total - d, total - h, total - s
    for term in range(TRUMP_TERMS):
        weight, trump = weights[FIRST_TRUMP_TERM + term], mind["trump"][term]
        c, d = c + weight * trump[CLUBS], d + weight * trump[DIAMONDS]
        h, s = h + weight * trump[HEARTS], s + weight * trump[SPADES]
    return c, d, h, s, total


@inlined
def possible(tricks: float) -> float:
    return tenths(min(max(tricks, 0.0), 14.0))
