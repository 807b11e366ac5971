"""Everything that a condition can test: each feature once, with its name, its wording and its slot.

A feature is a number (`hcp`), a measure of a suit (`spades.length`, `fit.tricks`), or points counted with
the entry's own honour weights (`points(4.5,3,1.5,0.75,0.25)`). The kernels write the numbers into one array
a seat. A suit measure takes six slots there: the five strains, then one for a suit that does not exist,
which fails every condition but `exists`.
"""

import re
from dataclasses import dataclass
from functools import cache

from bidforge.bridge.cards import STRAIN_NAMES
from bidforge.errors import EntryError, did_you_mean

# When a value is worked out: once a hand, from the auction alone, or from the hand and the auction together.
HAND, PUBLIC, JUDGED = range(3)
NO_SUIT = 5
SUIT_SLOTS = 6


@dataclass(frozen=True)
class Feature:
    name: str
    wording: str  # `{}` takes the range and `{suit}` the suit; a yes-or-no feature has "when yes|when no"
    stage: int
    low: float  # the values that it can take
    high: float
    step: float
    slot: int
    role: int = 0  # which suit: an index into ROLES. Numbers use 0, whose offset is always 0.
    public: bool = False  # known to the whole table
    weights: tuple[float, ...] = ()  # of ace, king, queen, jack and ten


@dataclass(frozen=True)
class Role:
    """A way to name a suit."""

    name: str
    wording: str
    stage: int


NUMBERS: dict[str, Feature] = {}
SUIT_MEASURES: dict[str, Feature] = {}
ROLES = [Role(name, name, PUBLIC) for name in STRAIN_NAMES]


def _slots_used() -> int:
    return len(NUMBERS) + SUIT_SLOTS * len(SUIT_MEASURES)


def _number(name: str, wording: str, stage: int, low: float, high: float, step: float = 1) -> int:
    NUMBERS[name] = Feature(name, wording, stage, low, high, step, _slots_used(), public=stage == PUBLIC)
    return NUMBERS[name].slot


def _suit(name: str, wording: str, stage: int, low: float, high: float, step: float = 1) -> int:
    SUIT_MEASURES[name] = Feature(name, wording, stage, low, high, step, _slots_used())
    return SUIT_MEASURES[name].slot


def _role(name: str, wording: str, stage: int) -> int:
    ROLES.append(Role(name, wording, stage))
    return len(ROLES) - 1


PARTNERS = _role("partner", "partner's suit", PUBLIC)  # the last that partner showed
MINE = _role("mine", "the suit I showed", PUBLIC)  # the last that I showed
THEIRS = _role("their", "their suit", PUBLIC)  # the last that either opponent showed
AGREED = _role("agreed", "the agreed suit", PUBLIC)  # shown by both of us, or agreed by a convention
CONTRACT = _role("contract", "the strain last bid", PUBLIC)
LONGEST = _role("longest", "my longest suit", HAND)  # ties go to the higher suit
SECOND = _role("second", "my second suit", HAND)  # four cards or more
NEW = _role("new", "my best unbid suit", JUDGED)  # four cards or more, and shown by nobody
FIT = _role("fit", "our best suit", JUDGED)  # of the suits that I could bid naturally, the one with most tricks
MAJOR = _role("major", "our best major", JUDGED)  # the same among the majors
ROLE_INDEX = {role.name: index for index, role in enumerate(ROLES)}

HCP = _number("hcp", "{} HCP", HAND, 0, 37)
POINTS = _number("points", "{} points counting length", HAND, 0, 40)  # one more for each card past the fourth
DISTRIBUTION = _number("distribution", "{} shortness points", HAND, 0, 9)  # void 3, singleton 2, doubleton 1
RULE_OF_20 = _number("rule_of_20", "{} on the rule of 20", HAND, 7, 45)  # HCP and the two longest suits
RULE_OF_15 = _number("rule_of_15", "{} on the rule of 15", HAND, 0, 42)  # HCP and spades
BALANCED = _number("balanced", "a balanced hand|an unbalanced hand", HAND, 0, 1)  # 4333, 4432, 5332
SEMIBALANCED = _number("semibalanced", "no singleton or seven-card suit|a singleton or a seven-card suit", HAND, 0, 1)
SHAPE = _number("shape", "{} shape", HAND, 4333, 13000)  # the lengths, longest first: 5431
SHORTEST = _number("shortest", "{} cards in my shortest suit", HAND, 0, 3)
LONGER_MAJOR = _number("longer_major", "{} cards in my longer major", HAND, 0, 13)
LONGER_MINOR = _number("longer_minor", "{} cards in my longer minor", HAND, 0, 13)
LOSERS = _number("losers", "{} losers", HAND, 0, 12)
QUICK_TRICKS = _number("quick_tricks", "{} quick tricks", HAND, 0, 8, 0.5)
PLAYING_TRICKS = _number("playing_tricks", "{} playing tricks", HAND, 0, 13, 0.5)
CONTROLS = _number("controls", "{} controls", HAND, 0, 12)  # ace 2, king 1
ACES = _number("aces", "{} aces", HAND, 0, 4)  # the five honour counts are consecutive
KINGS = _number("kings", "{} kings", HAND, 0, 4)
QUEENS = _number("queens", "{} queens", HAND, 0, 4)
JACKS = _number("jacks", "{} jacks", HAND, 0, 4)
TENS = _number("tens", "{} tens", HAND, 0, 4)
INTERMEDIATES = _number("intermediates", "{} tens and nines", HAND, 0, 8)
STOPPED = _number("stopped", "{} suits stopped", HAND, 0, 4)
FIRST_ROUND_CONTROLS = _number("first_round_controls", "{} first-round controls", HAND, 0, 4)  # aces and voids

LENGTH = _suit("length", "{} cards in {suit}", HAND, 0, 13)
SUIT_HCP = _suit("hcp", "{} HCP in {suit}", HAND, 0, 10)
TOP3 = _suit("top3", "{} of the top three honours in {suit}", HAND, 0, 3)
TOP5 = _suit("top5", "{} of the top five honours in {suit}", HAND, 0, 5)
STOPPERS = _suit("stoppers", "{} stoppers in {suit}", HAND, 0, 2, 0.5)  # Qx and Jxx are half
SUIT_LOSERS = _suit("losers", "{} losers in {suit}", HAND, 0, 3)
ACE = _suit("ace", "the ace of {suit}|no ace in {suit}", HAND, 0, 1)
KING = _suit("king", "the king of {suit}|no king in {suit}", HAND, 0, 1)
QUEEN = _suit("queen", "the queen of {suit}|no queen in {suit}", HAND, 0, 1)
CONTROLLED = _suit("controlled", "a control in {suit}|no control in {suit}", HAND, 0, 1)  # A, Kx, singleton or void
KEYCARDS = _suit("keycards", "{} keycards for {suit}", HAND, 0, 5)
SUPPORT_POINTS = _suit("points", "{} points in support of {suit}", HAND, 0, 45)  # shortness 5-3-1, or 3-2-1
LEAD = _suit("lead", "{suit} longer than any other suit by {}", HAND, -13, 13)
OVER = _suit("over_clubs", "{suit} longer than clubs by {}", HAND, -13, 13)  # the other three follow
for _other in STRAIN_NAMES[1:4]:
    _suit(f"over_{_other}", f"{{suit}} longer than {_other} by {{}}", HAND, -13, 13)
EXISTS = _suit("exists", "{suit} known|{suit} unknown", PUBLIC, 0, 1)
IS_MAJOR = _suit("is_major", "if {suit} is a major|if {suit} is not a major", PUBLIC, 0, 1)
IS_UNBID = _suit("is_unbid", "if nobody has shown {suit}|if somebody has shown {suit}", PUBLIC, 0, 1)
IS_OURS = _suit("is_ours", "if we have shown {suit}|if we have not shown {suit}", PUBLIC, 0, 1)
IS_PARTNERS = _suit("is_partners", "if partner has shown {suit}|if partner has not shown {suit}", PUBLIC, 0, 1)
IS_THEIRS = _suit("is_theirs", "if only they have shown {suit}|if they have no claim to {suit}", PUBLIC, 0, 1)
IS_AGREED = _suit("is_agreed", "if we have agreed on {suit}|if we have not agreed on {suit}", PUBLIC, 0, 1)

SEAT = _number("seat", "seat {}", PUBLIC, 1, 4)
PASSED_HAND = _number("passed_hand", "a passed hand|an unpassed hand", PUBLIC, 0, 1)
PARTNER_PASSED = _number("partner_passed", "if partner is a passed hand|if partner is not a passed hand", PUBLIC, 0, 1)
WE_OPENED = _number("we_opened", "if we opened|if we did not open", PUBLIC, 0, 1)
I_OPENED = _number("i_opened", "if I opened|if I did not open", PUBLIC, 0, 1)
WE_HOLD = _number("we_hold", "if the last bid is ours|if the last bid is not ours", PUBLIC, 0, 1)
LEVEL = _number("level", "if the bidding is at level {}", PUBLIC, 0, 7)
OPENING_LEVEL = _number("opening_level", "if the opening bid was at level {}", PUBLIC, 0, 7)
IN_NOTRUMP = _number("in_notrump", "if the last bid is in notrump|if the last bid is not in notrump", PUBLIC, 0, 1)
PASS_OUT = _number("pass_out", "if I am in the pass-out seat|if I am not in the pass-out seat", PUBLIC, 0, 1)
TAKEOUT_DOUBLE = _number("takeout_double", "if a takeout double stands|if no takeout double stands", PUBLIC, 0, 1)
WE_PENALISED = _number("we_penalised", "if we are out for a penalty|if we are not out for a penalty", PUBLIC, 0, 1)
THEY_AGREED = _number("they_agreed", "if they have agreed a suit|if they have not agreed a suit", PUBLIC, 0, 1)
AT_GAME = _number("at_game", "if game has been reached|if the bidding is below game", PUBLIC, 0, 1)
MY_ACTIONS = _number("my_actions", "if I have made {} bids or doubles", PUBLIC, 0, 9)
PARTNER_ACTIONS = _number("partner_actions", "if partner has made {} bids or doubles", PUBLIC, 0, 9)
THEIR_ACTIONS = _number("their_actions", "if they have made {} bids or doubles", PUBLIC, 0, 18)
GAME_FORCE = _number("game_force", "if we are forced to game|if we are not forced to game", PUBLIC, 0, 1)
ARTIFICIAL = _number("artificial", "if the last bid is artificial|if the last bid is natural", PUBLIC, 0, 1)
PARTNER_JUMPED = _number("partner_jumped", "if partner just jumped|if partner did not just jump", PUBLIC, 0, 1)
PARTNER_RAISED = _number("partner_raised", "if partner just raised|if partner did not just raise", PUBLIC, 0, 1)
PARTNER_NEW_SUIT = _number("partner_new_suit", "if partner bid a new suit|if partner bid no new suit", PUBLIC, 0, 1)
PARTNER_DOUBLED = _number("partner_doubled", "if partner just doubled|if partner did not just double", PUBLIC, 0, 1)
PARTNER_QUIET = _number("partner_quiet", "if partner just passed|if partner just acted", PUBLIC, 0, 1)
PARTNER_NOTRUMP = _number(
    "partner_notrump", "if partner just bid notrump|if partner did not just bid notrump", PUBLIC, 0, 1
)
PARTNER_ARTIFICIAL = _number(
    "partner_artificial", "if partner just bid artificially|if partner did not just bid artificially", PUBLIC, 0, 1
)
PARTNER_PREEMPTED = _number("partner_preempted", "if partner preempted|if partner did not preempt", PUBLIC, 0, 1)
I_PREEMPTED = _number("i_preempted", "if I preempted|if I did not preempt", PUBLIC, 0, 1)
I_DOUBLED = _number("i_doubled", "if my last call was a double|if my last call was not a double", PUBLIC, 0, 1)
I_BID_SUIT = _number("i_bid_suit", "if my last call was a new suit|if my last call was not a new suit", PUBLIC, 0, 1)
PARTNER_HCP = _number("partner_hcp", "if partner has shown about {} HCP", PUBLIC, 0, 37, 0.5)
PARTNER_SPREAD = _number("partner_spread", "if partner's HCP are known to within {}", PUBLIC, 0, 8, 0.1)
SHOWN_HCP = _number("shown_hcp", "if I have shown about {} HCP", PUBLIC, 0, 37, 0.5)
SHOWN_SPREAD = _number("shown_spread", "if partner knows my HCP to within {}", PUBLIC, 0, 8, 0.1)
LHO_HCP = _number("lho_hcp", "if my left-hand opponent has shown about {} HCP", PUBLIC, 0, 37, 0.5)
RHO_HCP = _number("rho_hcp", "if my right-hand opponent has shown about {} HCP", PUBLIC, 0, 37, 0.5)
BID_LEVEL = _suit("level", "{suit} biddable at level {}", PUBLIC, 1, 8)
PARTNER_LENGTH = _suit("partner_length", "if partner has shown about {} cards in {suit}", PUBLIC, 0, 13, 0.1)

VULNERABLE = _number("vulnerable", "if we are vulnerable|if we are not vulnerable", HAND, 0, 1)
THEY_VULNERABLE = _number("they_vulnerable", "if they are vulnerable|if they are not vulnerable", HAND, 0, 1)
MATCHPOINTS = _number("matchpoints", "matchpoint scoring|IMP or total-point scoring", HAND, 0, 1)
FORCED = _number("forced", "if I may not pass|if I may pass", JUDGED, 0, 1)
COMBINED_HCP = _number("combined_hcp", "if we expect {} HCP between us", JUDGED, 0, 40, 0.5)
EXTRA_HCP = _number("extra_hcp", "{} HCP compared with what I have shown", JUDGED, -25, 30, 0.5)
UNSTOPPED = _number("unstopped", "{} of their suits unstopped", JUDGED, 0, 4)
UNBID_SUPPORT = _number("unbid_support", "{} cards in my shortest unbid suit", JUDGED, 0, 13)
THEIR_FIT = _number("their_fit", "if their best fit rates to be {} cards", JUDGED, 6, 13, 0.1)
THEIR_TRICKS = _number("their_tricks", "if they rate to take {} tricks", JUDGED, 0, 14, 0.1)
CONTRACT_MARGIN = _number("contract_margin", "{} overtricks expected in the last bid", JUDGED, -13, 8, 0.1)
TOTAL_TRICKS = _number("total_tricks", "if the two sides rate to take {} total tricks", JUDGED, 4, 28, 0.1)
OUTBID_MARGIN = _number("outbid_margin", "{} overtricks in their bid and our next one together", JUDGED, -14, 11, 0.1)
SUIT_EDGE = _number("suit_edge", "if we expect {} tricks more in our best suit than in notrump", JUDGED, -8, 12, 0.1)
FIT_LENGTH = _suit("fit", "if we expect a fit of {} cards in {suit}", JUDGED, 0, 13, 0.1)
EXTRA_LENGTH = _suit("extra", "{} cards in {suit} compared with what I have shown", JUDGED, -8, 11, 0.1)
TRICKS = _suit("tricks", "if we expect {} tricks in {suit}", JUDGED, 0, 14, 0.1)
SPARE = _suit("spare", "{} overtricks expected in the cheapest bid of {suit}", JUDGED, -14, 7, 0.1)
GAME_SPARE = _suit("game_spare", "{} overtricks expected in game in {suit}", JUDGED, -11, 5, 0.1)
IMPROVEMENT = _suit(
    "improvement", "if we expect {} tricks more in {suit} than in the strain last bid", JUDGED, -12, 12, 0.1
)

SLOTS = _slots_used()
_WEIGHTED = re.compile(r"points\((\d+(?:\.\d+)?(?:,\d+(?:\.\d+)?){3,4})\)")


def feature_names() -> list[str]:
    return [*NUMBERS, *(f"{role.name}.{measure}" for role in ROLES for measure in SUIT_MEASURES)]


@cache
def feature(name: str) -> Feature:
    """The feature with this name."""
    if name in NUMBERS:
        return NUMBERS[name]
    if weighted := _WEIGHTED.fullmatch(name):
        weights = (*map(float, weighted[1].split(",")), 0.0)[:5]
        wording = f"{{}} points counting {weighted[1].replace(',', '-')}"
        return Feature(name, wording, HAND, 0, 4 * sum(weights), 0.01, ACES, weights=weights)
    role_name, _, measure_name = name.partition(".")
    if role_name not in ROLE_INDEX or measure_name not in SUIT_MEASURES:
        raise EntryError(f"unknown feature {name!r}{did_you_mean(name, feature_names())}")
    role, measure = ROLES[ROLE_INDEX[role_name]], SUIT_MEASURES[measure_name]
    # Public roles are always at hand, so they never raise the stage.
    stage = JUDGED if role.stage == JUDGED else measure.stage
    public = role.stage == PUBLIC and measure.stage == PUBLIC
    wording = measure.wording.replace("{suit}", role.wording)
    return Feature(
        name, wording, stage, measure.low, measure.high, measure.step, measure.slot, ROLE_INDEX[role_name], public
    )
