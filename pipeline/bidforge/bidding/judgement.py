"""Features that weigh the hand against the auction: fit, combined strength, expected tricks, the right to pass."""

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.entry import TAKEOUT
from bidforge.bidding.evaluation import halves, read_table, tenths
from bidforge.bidding.features import NO_SUIT
from bidforge.bidding.state import ANSWER_TAKEOUT, FREE, LEAVE_ARTIFICIAL, PICTURE_HCP, their_suits
from bidforge.bidding.tricks import (
    OUR_NOTRUMP,
    OUR_SUIT,
    PARTNER,
    THEIR_NOTRUMP,
    THEIR_SUIT,
    count_tricks,
    expect_hands,
    possible,
    write_terms,
)
from bidforge.bridge.auction import cheapest_level, is_game, we_hold
from bidforge.bridge.calls import DOUBLE, GAME_LEVEL, PASS, REDOUBLE, bid_of, level_of, strain_of
from bidforge.bridge.cards import HEARTS, NOTRUMP, partner_of, side_of
from bidforge.compiled import Record, inlined, kernel

MAJOR_BONUS = 0.2  # tricks, when choosing our best suit
SHOWN_LENGTH = 3.8  # partner's expected cards, for support with fewer than four to be natural
SUPPORTED_FIT = 6.8
SITTING_TOTAL = 6  # trumps and the level, to leave a takeout double in; two more without a stopper
SITTING_HCP = 8  # to leave one in over notrump
BLIND_SLAM_HCP = 30  # between the two hands, to jump to a slam without two first-round controls
FOUR_NOTRUMP, SIX_CLUBS = bid_of(4, NOTRUMP), bid_of(6, 0)


@inlined
def _has_trump_tricks(table: Record, mind: Record) -> bool:
    """Whether the hand can sit for a takeout double of their suit: the lower the level, the better its trumps."""
    v, level = mind["values"][table["turn"]], table["level"]
    return v[f.LENGTH + table["strain"]] + level >= SITTING_TOTAL + 2 * (v[f.STOPPERS + table["strain"]] < 1)


@inlined
def may_pass(table: Record, mind: Record) -> bool:
    duty, me = table["duty"], table["turn"]
    if duty == FREE:
        return True
    strain = table["strain"]
    trumps = 0.0 if strain == NOTRUMP else mind["values"][me, f.LENGTH + strain]
    if duty == ANSWER_TAKEOUT:
        if we_hold(table):
            return False
        if strain == NOTRUMP:
            return table["doubled"] == DOUBLE and mind["values"][me, f.HCP] >= SITTING_HCP
        return is_game(table["bid"]) or _has_trump_tricks(table, mind)
    if duty == LEAVE_ARTIFICIAL:
        partner_is_balanced = table["suits"][partner_of(me)] >> NOTRUMP
        return (strain == table["agreed"][side_of(me)] and trumps >= 2) or trumps >= 7 - 2 * partner_is_balanced
    return False


@inlined
def is_rash(table: Record, mind: Record, call: int) -> bool:
    """Whether a slam bid could be off aces that the hand has not asked about. A sacrifice over their slam is not."""
    if call < SIX_CLUBS or (table["bid"] >= SIX_CLUBS and not we_hold(table)):
        return False
    v = mind["values"][table["turn"]]
    strain = strain_of(call)
    controls = v[f.ACES] if strain == NOTRUMP else v[f.FIRST_ROUND_CONTROLS] - (v[f.LENGTH + strain] == 0)
    if level_of(call) == 7:
        return controls < 4
    strength = v[f.HCP] + table["mean"][partner_of(table["turn"]), PICTURE_HCP]
    return table["bid"] < FOUR_NOTRUMP and controls < 2 and strength < BLIND_SLAM_HCP


@inlined
def fits_double(table: Record, mind: Record, meaning: Record) -> bool:
    """Whether the hand has the shape for a double: four cards in any suit that it shows, or else shortness."""
    v = mind["values"][table["turn"]]
    if meaning["forcing"] != TAKEOUT:
        return True
    for suit in range(4):
        if meaning["shows"] >> suit & 1 and v[f.LENGTH + suit] < 4:
            return False
    if meaning["shows"] or table["strain"] == NOTRUMP:
        return True
    trumps = v[f.LENGTH + table["strain"]]
    return trumps <= 2 or v[f.HCP] >= (17 if trumps > 3 else 13 if table["actions"][table["turn"]] else 10)


@inlined
def is_natural(table: Record, mind: Record, call: int, forcing: bool) -> bool:
    """Whether a judged hand has what the table expects for a call, so that no entry gains by misleading."""
    me = table["turn"]
    v, level, strain = mind["values"][me], level_of(call), strain_of(call)
    first, alone = table["actions"][me] == 0, table["actions"][me] + table["actions"][partner_of(me)] == 0
    if call <= REDOUBLE:
        return call != DOUBLE or is_game(table["bid"]) or v[f.HCP] >= (9 - table["passes"] // 2 if alone else 6)
    if not mind["natural"] >> strain & 1 or (forcing and first and v[f.HCP] < (5 if level == 1 else 9)):
        return False
    if strain == NOTRUMP:  # no partner would take four or five notrump as natural
        return not 4 <= level <= 5 and (not alone or (v[f.HCP] >= 11 and v[f.UNSTOPPED] == 0))
    if alone and level > 1:
        return v[f.LENGTH + strain] >= 5 + (level > cheapest_level(table, strain))
    return not alone or v[f.LENGTH + strain] >= 5 or v[f.HCP] >= 10


@kernel
def judge(table: Record, mind: Record, weights: np.ndarray) -> None:
    """Work out the JUDGED features and roles for the seat to call."""
    if mind["stage"] < f.PUBLIC:
        read_table(table, mind)
    me = table["turn"]
    v, roles, theirs = mind["values"][me], mind["roles"], their_suits(table)
    shown = theirs | table["suits"][me] | table["suits"][partner_of(me)]
    expect_hands(table, mind)
    write_terms(table, mind)
    in_suits = count_tricks(mind, weights[OUR_SUIT])

    natural = (v[f.SHORTEST] > 0) << NOTRUMP
    fit_suit = major = new = NO_SUIT
    fit_score = major_score = new_score = -99.0
    their_suit = unstopped = 0
    their_fit, unbid_support = 0.0, 13.0
    for suit in range(4):
        length, partners = v[f.LENGTH + suit], mind["expected"][PARTNER, suit]
        tricks = in_suits[suit]
        v[f.TRICKS + suit], v[f.FIT_LENGTH + suit] = possible(tricks), tenths(length + partners)
        v[f.EXTRA_LENGTH + suit] = tenths(length - table["mean"][me, suit])
        if 13 - length - partners > their_fit:
            their_suit, their_fit = suit, 13 - length - partners
        is_theirs = theirs >> suit & 1
        unstopped += is_theirs & (v[f.STOPPERS + suit] < 1)
        supports = partners >= SHOWN_LENGTH and length + partners >= SUPPORTED_FIT
        if supports or length >= 4 + 2 * is_theirs:
            natural |= 1 << suit
            score = tricks + MAJOR_BONUS * (suit >= HEARTS)
            if score > fit_score:
                fit_suit, fit_score = suit, score
            if suit >= HEARTS and score > major_score:
                major, major_score = suit, score
        if not shown >> suit & 1:
            unbid_support = min(unbid_support, length)
            # The longest; the higher of five-card suits; the cheaper of four-card suits.
            score = 100 * length + (suit if length > 4 else 40 - 5 * v[f.BID_LEVEL + suit] - suit)
            if length >= 4 and score > new_score:
                new, new_score = suit, score
    v[f.TRICKS + NOTRUMP] = possible(count_tricks(mind, weights[OUR_NOTRUMP])[NOTRUMP])
    roles[f.FIT], roles[f.MAJOR], roles[f.NEW], mind["natural"] = fit_suit, major, new, natural

    last = NOTRUMP if table["bid"] == PASS else table["strain"]
    for strain in range(5):
        tricks = v[f.TRICKS + strain]
        v[f.SPARE + strain] = tricks - 6 - v[f.BID_LEVEL + strain]
        v[f.GAME_SPARE + strain] = tricks - 6 - GAME_LEVEL[strain]
        v[f.IMPROVEMENT + strain] = tricks - v[f.TRICKS + last]

    defending = table["bid"] != PASS and not we_hold(table)
    if defending and not table["artificial"]:
        their_suit = last
    their_weights = weights[THEIR_NOTRUMP if their_suit == NOTRUMP else THEIR_SUIT]
    their_tricks = possible(count_tricks(mind, their_weights)[their_suit])
    best = NOTRUMP if fit_suit == NO_SUIT else fit_suit
    v[f.THEIR_FIT], v[f.THEIR_TRICKS] = tenths(their_fit), their_tricks
    v[f.CONTRACT_MARGIN] = (their_tricks if defending else v[f.TRICKS + last]) - 6 - v[f.LEVEL]
    v[f.TOTAL_TRICKS] = their_tricks + v[f.TRICKS + best]
    v[f.OUTBID_MARGIN] = their_tricks - 6 - v[f.LEVEL] + v[f.SPARE + best]
    v[f.SUIT_EDGE] = v[f.TRICKS + best] - v[f.TRICKS + NOTRUMP]
    v[f.COMBINED_HCP] = halves(v[f.HCP] + mind["expected"][PARTNER, PICTURE_HCP])
    v[f.EXTRA_HCP] = v[f.HCP] - v[f.SHOWN_HCP]
    v[f.UNSTOPPED], v[f.UNBID_SUPPORT], v[f.FORCED] = unstopped, unbid_support, not may_pass(table, mind)
    mind["stage"] = f.JUDGED
