"""Features of the hand alone, and features of the auction alone."""

import math

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.features import NO_SUIT, SUIT_MEASURES, SUIT_SLOTS
from bidforge.bidding.state import (
    A_DOUBLE,
    A_NEW_SUIT,
    A_NOTRUMP,
    A_PASS,
    A_RAISE,
    A_TRANSFER,
    AN_ARTIFICIAL,
    MIND,
    PICTURE_HCP,
    in_game_force,
    their_actions,
)
from bidforge.bridge.auction import NOBODY, cheapest_level, is_game, we_hold
from bidforge.bridge.calls import PASS, level_of
from bidforge.bridge.cards import (
    HEARTS,
    HOLDING,
    NOTRUMP,
    SPADES,
    SUIT_BITS,
    lho_of,
    other_side,
    partner_of,
    rho_of,
    side_of,
)
from bidforge.compiled import Record, inlined, kernel


def _rate_holdings() -> np.ndarray:
    """A record of counts for each of the 8,192 holdings. Fields that end in 2 count halves."""
    cards = np.arange(HOLDING + 1)
    ace, king, queen, jack, ten, nine = (cards >> rank & 1 for rank in range(12, 6, -1))
    length = np.bitwise_count(cards).astype(np.int64)
    guarded_king, guarded_queen = king * (length >= 2), queen * (length >= 3)
    top3, top5 = ace + king + queen, ace + king + queen + jack + ten
    winners = ace + guarded_king + guarded_queen
    stopped = (winners > 0) | (jack * (length >= 4) > 0)
    twice = (ace + king == 2) | (top3 + jack >= 2) & (ace + king >= 1) & (length >= 3)
    half = (queen * (length >= 2) + jack * (length >= 3) + ten * (length >= 4)) > 0
    quick2 = 2 * ace + guarded_king + ace * king + queen * (ace ^ king)
    top_winners2 = np.minimum(
        2 * np.minimum(length, 3), quick2 + queen * (length >= 3) * (1 + ace * king) + jack * top3
    )
    fields = {
        "length": length,
        "hcp": 4 * ace + 3 * king + 2 * queen + jack,
        "ace": ace,
        "king": king,
        "queen": queen,
        "jack": jack,
        "ten": ten,
        "nine": nine,
        "top3": top3,
        "top5": top5,
        "stoppers2": np.select([twice, stopped, half], [4, 2, 1]),
        "first_round": ace | (length == 0),
        "controlled": ace | guarded_king | (length <= 1),
        "losers": np.minimum(length, 3) - winners,
        "quick2": quick2,
        "playing2": top_winners2 + 2 * np.maximum(length - 3, 0) - (length == 4),
    }
    table = np.zeros(len(cards), [(name, "i1") for name in fields])
    for name, column in fields.items():
        table[name] = column
    return table


_HOLDINGS = _rate_holdings()
_FLAGS = (np.arange(32)[:, None] >> np.arange(5) & 1).astype(np.float64)


def new_mind() -> np.ndarray:
    """One MIND record, with the slots that never change filled in."""
    minds = np.zeros(1, MIND)
    values = minds[0]["values"]
    for measure in SUIT_MEASURES.values():
        values[:, measure.slot + NOTRUMP : measure.slot + SUIT_SLOTS] = math.nan
    values[:, f.EXISTS : f.EXISTS + SUIT_SLOTS] = (1, 1, 1, 1, 1, 0)
    values[:, f.IS_MAJOR : f.IS_MAJOR + NO_SUIT] = (0, 0, 1, 1, 0)
    minds[0]["roles"][:NO_SUIT] = range(NO_SUIT)
    return minds


@inlined
def tenths(value: float) -> float:
    return np.floor(value * 10 + 0.5) * 0.1


@inlined
def halves(value: float) -> float:
    return np.floor(value * 2 + 0.5) * 0.5


@kernel
def pick_up(mind: Record, seat: int, hand: int, vul: int, matchpoints: bool) -> None:
    """Give a seat its hand, and work out the features that need nothing else. `vul` is the board's."""
    mind["hands"][seat] = hand
    v = mind["values"][seat]
    hcp = aces = kings = queens = jacks = tens = nines = losers = quick = playing = stopped = 0
    short = long = very_short = first_round = 0
    a = b = c = d = 0  # 4 × length + suit, in falling order
    for suit in range(4):
        cards = _HOLDINGS[hand >> SUIT_BITS * suit & HOLDING]
        length = int(cards["length"])
        v[f.LENGTH + suit], v[f.SUIT_HCP + suit] = length, cards["hcp"]
        v[f.TOP3 + suit], v[f.TOP5 + suit] = cards["top3"], cards["top5"]
        v[f.STOPPERS + suit], v[f.SUIT_LOSERS + suit] = 0.5 * cards["stoppers2"], cards["losers"]
        v[f.ACE + suit], v[f.KING + suit], v[f.QUEEN + suit] = cards["ace"], cards["king"], cards["queen"]
        v[f.CONTROLLED + suit] = cards["controlled"]
        first_round += cards["first_round"]
        hcp += cards["hcp"]
        aces += cards["ace"]
        kings += cards["king"]
        queens += cards["queen"]
        jacks += cards["jack"]
        tens += cards["ten"]
        nines += cards["nine"]
        losers += cards["losers"]
        quick += cards["quick2"]
        playing += cards["playing2"]
        stopped += cards["stoppers2"] >= 2
        short += max(3 - length, 0)
        very_short += max(2 - length, 0)
        long += max(length - 4, 0)
        rank = 4 * length + suit
        a, b, c, d = max(a, rank), max(b, min(a, rank)), max(c, min(b, rank)), max(d, min(c, rank))
    first, second, third, last = a >> 2, b >> 2, c >> 2, d >> 2
    mind["longest"][seat, 0], mind["longest"][seat, 1] = a & 3, b & 3 if second >= 4 else NO_SUIT

    v[f.HCP], v[f.POINTS], v[f.DISTRIBUTION] = hcp, hcp + long, short
    v[f.RULE_OF_20], v[f.RULE_OF_15] = hcp + first + second, hcp + v[f.LENGTH + SPADES]
    v[f.BALANCED], v[f.SEMIBALANCED] = short <= 1, last >= 2 and first <= 6
    v[f.SHAPE], v[f.SHORTEST] = 1000 * first + 100 * second + 10 * third + last, last
    v[f.LONGER_MAJOR] = max(v[f.LENGTH + HEARTS], v[f.LENGTH + SPADES])
    v[f.LONGER_MINOR] = max(v[f.LENGTH], v[f.LENGTH + 1])
    v[f.LOSERS], v[f.QUICK_TRICKS], v[f.PLAYING_TRICKS] = losers, 0.5 * quick, 0.5 * playing
    v[f.ACES], v[f.KINGS], v[f.QUEENS], v[f.JACKS], v[f.TENS] = aces, kings, queens, jacks, tens
    v[f.CONTROLS], v[f.INTERMEDIATES], v[f.STOPPED] = 2 * aces + kings, tens + nines, stopped
    v[f.VULNERABLE], v[f.THEY_VULNERABLE], v[f.MATCHPOINTS] = (
        vul >> side_of(seat) & 1,
        vul >> other_side(seat) & 1,
        matchpoints,
    )
    v[f.KEYCARDS + NOTRUMP], v[f.FIRST_ROUND_CONTROLS] = aces, first_round
    for suit in range(4):
        trumps = v[f.LENGTH + suit]
        v[f.KEYCARDS + suit] = aces + v[f.KING + suit]
        v[f.SUPPORT_POINTS + suit] = hcp + short * (trumps >= 3) + very_short * (trumps >= 4)
        v[f.LEAD + suit] = trumps - (second if suit == a & 3 else first)
        for other in range(4):
            v[f.OVER + SUIT_SLOTS * other + suit] = trumps - v[f.LENGTH + other]


@inlined
def take_turn(table: Record, mind: Record) -> None:
    """Forget the last seat's working, and name the suits that need no judgement."""
    seat, roles = table["turn"], mind["roles"]
    mind["stage"] = f.HAND
    roles[f.PARTNERS], roles[f.MINE] = table["suit"][partner_of(seat)], table["suit"][seat]
    roles[f.THEIRS], roles[f.AGREED] = table["side_suit"][other_side(seat)], table["agreed"][side_of(seat)]
    roles[f.CONTRACT] = NO_SUIT if table["bid"] == PASS else table["strain"]
    roles[f.LONGEST], roles[f.SECOND] = mind["longest"][seat, 0], mind["longest"][seat, 1]


@inlined
def _write_flags(values: np.ndarray, slot: int, strains: int) -> None:
    """A yes-or-no measure, from a set of strains with one bit each."""
    flags = _FLAGS[strains & 31]
    for strain in range(5):
        values[slot + strain] = flags[strain]


@kernel
def read_table(table: Record, mind: Record) -> None:
    """Work out the PUBLIC features for the seat to call."""
    me = table["turn"]
    partner, v, opener = partner_of(me), mind["values"][me], table["opener"]
    v[f.SEAT] = (table["made"] & 3) + 1
    v[f.PASSED_HAND], v[f.PARTNER_PASSED] = table["passed"][me], table["passed"][partner]
    v[f.WE_OPENED], v[f.I_OPENED] = opener != NOBODY and (opener ^ me) & 1 == 0, opener == me
    v[f.WE_HOLD], v[f.LEVEL], v[f.AT_GAME] = we_hold(table), table["level"], is_game(table["bid"])
    v[f.MY_ACTIONS], v[f.PARTNER_ACTIONS] = table["actions"][me], table["actions"][partner]
    v[f.THEIR_ACTIONS] = their_actions(table)
    v[f.GAME_FORCE], v[f.ARTIFICIAL] = in_game_force(table), table["artificial"]
    kind = table["kind"][partner]
    v[f.PARTNER_JUMPED], v[f.PARTNER_RAISED] = table["jump"][partner] > 0, kind == A_RAISE
    v[f.PARTNER_NEW_SUIT], v[f.PARTNER_DOUBLED], v[f.PARTNER_QUIET] = (
        kind == A_NEW_SUIT,
        kind == A_DOUBLE,
        kind == A_PASS,
    )
    v[f.PARTNER_NOTRUMP], v[f.PARTNER_ARTIFICIAL] = kind == A_NOTRUMP, kind in (A_TRANSFER, AN_ARTIFICIAL)
    v[f.I_DOUBLED], v[f.I_BID_SUIT] = table["kind"][me] == A_DOUBLE, table["kind"][me] == A_NEW_SUIT
    v[f.I_PREEMPTED], v[f.PARTNER_PREEMPTED] = table["preempted"] >> me & 1, table["preempted"] >> partner & 1
    v[f.OPENING_LEVEL], v[f.IN_NOTRUMP] = level_of(table["opening"]), table["strain"] == NOTRUMP
    v[f.PASS_OUT], v[f.TAKEOUT_DOUBLE] = table["passes"] == (3 if opener == NOBODY else 2), table["takeout"]
    v[f.WE_PENALISED] = table["penalising"] >> side_of(me) & 1
    v[f.THEY_AGREED] = table["agreed"][other_side(me)] != NO_SUIT
    ours = table["suits"][me] | table["suits"][partner]
    theirs = (table["suits"][lho_of(me)] | table["suits"][rho_of(me)]) & ~ours
    _write_flags(v, f.IS_UNBID, ~(ours | theirs))
    _write_flags(v, f.IS_OURS, ours)
    _write_flags(v, f.IS_PARTNERS, table["suits"][partner])
    _write_flags(v, f.IS_THEIRS, theirs)
    _write_flags(v, f.IS_AGREED, 1 << table["agreed"][side_of(me)])
    mean, variance = table["mean"], table["variance"]
    v[f.PARTNER_HCP], v[f.SHOWN_HCP] = halves(mean[partner, PICTURE_HCP]), halves(mean[me, PICTURE_HCP])
    v[f.PARTNER_SPREAD] = tenths(math.sqrt(variance[partner, PICTURE_HCP]))
    v[f.SHOWN_SPREAD] = tenths(math.sqrt(variance[me, PICTURE_HCP]))
    v[f.LHO_HCP], v[f.RHO_HCP] = halves(mean[lho_of(me), PICTURE_HCP]), halves(mean[rho_of(me), PICTURE_HCP])
    for strain in range(5):
        v[f.BID_LEVEL + strain] = cheapest_level(table, strain)
    for suit in range(4):
        v[f.PARTNER_LENGTH + suit] = tenths(mean[partner, suit])
    mind["stage"] = f.PUBLIC
