"""What a bidder knows: the table, which follows from the auction alone, and a working memory for the four hands."""

import numpy as np

from bidforge.bidding import situations as s
from bidforge.bidding.entry import EMPTY_AUCTION_KEY, EMPTY_LIST_KEY, ONE_ROUND, TAKEOUT
from bidforge.bidding.features import NO_SUIT, ROLES, SLOTS
from bidforge.bidding.situations import ACTED_COUNT, DUTY_COUNT, STRAIN_COUNT, ZONE_COUNT
from bidforge.bidding.terms import LENGTH_TERMS, POINT_TERMS, SIDE_TERMS, TRUMP_TERMS, WHOLE_TERMS
from bidforge.bridge.auction import AUCTION_FIELDS, NOBODY, is_game, start_auction, we_hold
from bidforge.bridge.calls import DOUBLE, MAX_CALLS, PASS, REDOUBLE
from bidforge.bridge.cards import NOTRUMP, lho_of, partner_of, rho_of, side_of
from bidforge.compiled import Record, inlined

# A picture is the mean and variance of six quantities: the four suit lengths, then these two.
PICTURE_HCP, PICTURE_SHORTNESS = 4, 5
QUANTITIES = 6
UNSEEN_MEAN = (3.25, 3.25, 3.25, 3.25, 10.0, 1.62)
UNSEEN_VARIANCE = (1.86, 1.86, 1.86, 1.86, 17.06, 1.15)

KINDS = ("pass", "double", "redouble", "notrump", "raise", "rebid", "cue bid", "new suit", "transfer", "artificial")
A_PASS, A_DOUBLE, A_REDOUBLE, A_NOTRUMP, A_RAISE, A_REBID, A_CUE, A_NEW_SUIT, A_TRANSFER, AN_ARTIFICIAL = range(10)

# Why the seat to call may not simply pass.
FREE, ANSWER_TAKEOUT, LEAVE_ARTIFICIAL, MUST_BID = range(4)

GAME_OWED, GAME_REACHED = 1, 2
MAX_NODES = 24
TABLE = np.dtype(
    [
        *AUCTION_FIELDS,
        ("key", "i8"),  # the auction_key so far
        ("list_key", "i8"),  # and the list_key
        ("unmeasured", "i8"),  # calls since the last auction that has a picture of its own
        ("opener", "i8"),
        ("opening", "i8"),  # the opening bid; PASS before it
        ("takeout", "i8"),  # 1 if the highest bid has been doubled for takeout
        ("penalising", "i8"),  # the sides that have doubled for penalties, left a double in or redoubled, one bit each
        ("preempted", "i8"),  # the seats that began their side's bidding with a jump in a suit, not forcing
        ("artificial", "i8"),  # 1 if the highest bid is
        ("forcing", "i8"),  # the forcing level of the last call that was not a pass
        ("duty", "i8"),
        ("game_force", "i8", 2),  # by side: 0, GAME_OWED or GAME_REACHED
        ("agreed", "i8", 2),
        ("side_suit", "i8", 2),  # the last suit that each side showed
        ("suit", "i8", 4),  # by seat from here on: the last suit shown
        ("suits", "i8", 4),  # every suit shown, one bit each; bit 4 is a natural notrump bid
        ("actions", "i8", 4),  # calls other than pass
        ("passed", "i8", 4),  # 1 if it passed before the opening bid
        ("kind", "i8", 4),  # of its last call
        ("jump", "i8", 4),
        ("mean", "f8", (4, QUANTITIES)),
        ("variance", "f8", (4, QUANTITIES)),
        ("node_count", "i8"),  # places in the pattern tree that the auction has reached
        ("nodes", "u4", MAX_NODES),
    ],
    align=True,
)

MIND = np.dtype(
    [
        ("hands", "i8", 4),
        ("values", "f8", (4, SLOTS)),  # by seat: every feature, in its slot
        ("longest", "i8", (4, 2)),  # by seat: the two longest suits
        # The rest is scratch space for the seat to call.
        ("stage", "i8"),  # how far `values` is up to date
        ("roles", "u4", len(ROLES)),  # the strain that each role stands for, or NO_SUIT
        ("natural", "i8"),  # the strains that this hand could bid naturally, one bit each
        ("expected", "f8", (3, QUANTITIES)),  # the three unseen hands, given this one
        ("whole", "f8", WHOLE_TERMS),  # terms of the trick count
        ("trump", "f8", (TRUMP_TERMS, 4)),
        ("side", "f8", (SIDE_TERMS, 4)),
        ("picture_class", "i8"),  # terms of the last estimated picture
        ("point_terms", "f8", POINT_TERMS),
        ("length_terms", "f8", (LENGTH_TERMS, 4)),
        ("list_count", "i8"),  # the lists of entries that apply
        ("lists", "u4", 2 * MAX_NODES + 3),
        ("nodes", "u4", MAX_NODES),
        ("calls", "u1", MAX_CALLS),  # those that `finish` made, by their place in the auction,
        ("rows", "i4", MAX_CALLS),  # and their entries
        ("row", "i8"),  # the entry that made the last choice
        ("meaning", "i8"),  # and the entry that defines that call
    ],
    align=True,
)


@inlined
def start_table(table: Record, dealer: int) -> None:
    start_auction(table, dealer)
    table["key"], table["list_key"] = EMPTY_AUCTION_KEY, EMPTY_LIST_KEY
    table["opener"] = NOBODY
    table["unmeasured"] = table["artificial"] = table["forcing"] = table["duty"] = 0
    table["opening"] = table["takeout"] = table["penalising"] = table["preempted"] = 0
    for seat in range(4):
        table["game_force"][side_of(seat)] = 0
        table["agreed"][side_of(seat)] = table["side_suit"][side_of(seat)] = table["suit"][seat] = NO_SUIT
        table["suits"][seat] = table["actions"][seat] = table["passed"][seat] = table["jump"][seat] = 0
        table["kind"][seat] = A_PASS
        for quantity in range(QUANTITIES):
            table["mean"][seat, quantity] = UNSEEN_MEAN[quantity]
            table["variance"][seat, quantity] = UNSEEN_VARIANCE[quantity]


@inlined
def their_suits(table: Record) -> int:
    return (table["suits"][lho_of(table["turn"])] | table["suits"][rho_of(table["turn"])]) & 15


@inlined
def their_actions(table: Record) -> int:
    return table["actions"][lho_of(table["turn"])] + table["actions"][rho_of(table["turn"])]


@inlined
def in_game_force(table: Record) -> bool:
    """A force that reached three notrump is on again if either side bids four of a minor."""
    force = table["game_force"][side_of(table["turn"])]
    return force == GAME_OWED or (force == GAME_REACHED and not is_game(table["bid"]))


@inlined
def duty_of(table: Record) -> int:
    """What stops the seat to call from passing. Nothing does straight after an opponent's bid or double."""
    if table["passes"] == 0:
        return FREE
    after_partner = table["passes"] == 1
    if after_partner and table["forcing"] >= ONE_ROUND:
        return MUST_BID
    if in_game_force(table) and (we_hold(table) or table["doubled"] != DOUBLE):
        return MUST_BID
    if table["artificial"] and we_hold(table):
        return LEAVE_ARTIFICIAL
    if after_partner:
        return ANSWER_TAKEOUT if table["forcing"] == TAKEOUT else FREE
    return ANSWER_TAKEOUT if table["takeout"] and table["doubled"] == REDOUBLE and not we_hold(table) else FREE


@inlined
def position_of(table: Record) -> int:
    if table["bid"] == PASS:
        return s.UNOPENED
    if table["doubled"] == REDOUBLE:
        return s.REDOUBLED
    if not we_hold(table):
        return s.WE_DOUBLED if table["doubled"] else s.LHO_BID if table["passes"] else s.RHO_BID
    if table["doubled"]:
        return s.I_AM_HIT if table["bidder"] == table["turn"] else s.PARTNER_HIT
    return s.PARTNER_BID if their_actions(table) else s.UNCONTESTED


@inlined
def acted_of(table: Record) -> int:
    return 2 * (table["actions"][table["turn"]] > 0) + (table["actions"][partner_of(table["turn"])] > 0)


@inlined
def situation_of(table: Record) -> int:
    """The index in SITUATIONS."""
    level = table["level"]
    zone = s.SLAM_ZONE if level >= 6 else s.GAME_ZONE if is_game(table["bid"]) else min(max(level - 1, 0), 2)
    index = (position_of(table) * ZONE_COUNT + zone) * STRAIN_COUNT + (table["strain"] == NOTRUMP)
    return (index * ACTED_COUNT + acted_of(table)) * DUTY_COUNT + (table["duty"] != FREE)
