"""What generated entries may say: the calls that are tried at a gap, and the features that conditions may test."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bidforge.bidding.entry import Condition, Entry, parse_entry_call
from bidforge.bidding.features import feature

ACTIONS = (
    *("P", "X", "cheapest notrump", "2NT", "3NT", "6NT", "7NT"),
    *("cheapest fit", "jump fit", "game fit", "slam fit", "grand fit"),
    *("cheapest major", "jump major", "game major", "cheapest partner"),
    *("cheapest new", "jump new", "cheapest longest", "jump longest", "game longest", "cheapest second"),
    *("cheapest their", "4NT"),  # only where the book offers them, as a cue bid and an ace ask
)
FEATURES = (
    *("hcp", "points", "distribution", "rule_of_20", "balanced", "shortest", "longer_major", "losers"),
    *("quick_tricks", "playing_tricks", "controls", "aces", "stopped"),
    *("vulnerable", "they_vulnerable", "passed_hand", "partner_passed", "we_opened", "i_opened", "level"),
    *("my_actions", "partner_actions", "their_actions", "game_force", "artificial"),
    *("partner_jumped", "partner_raised", "partner_new_suit", "partner_doubled", "partner_quiet"),
    *("partner_hcp", "partner_spread", "shown_hcp", "shown_spread", "lho_hcp", "rho_hcp"),
    *("combined_hcp", "extra_hcp", "unstopped", "unbid_support"),
    *("their_fit", "their_tricks", "contract_margin", "total_tricks", "outbid_margin", "suit_edge"),
    *("fit.tricks", "fit.spare", "fit.game_spare", "fit.fit", "fit.length", "fit.extra", "fit.level"),
    *("fit.is_major", "fit.improvement", "fit.keycards", "fit.partner_length"),
    *("major.tricks", "major.spare", "major.fit", "major.length", "major.extra"),
    *("notrump.tricks", "notrump.spare", "notrump.improvement"),
    *("partner.length", "partner.fit", "partner.spare", "partner.is_major"),
    *("new.length", "new.hcp", "new.spare", "new.level", "new.is_major"),
    *("longest.length", "longest.hcp", "longest.extra", "longest.spare", "longest.level", "longest.is_major"),
    *("second.length", "second.spare", "second.extra"),
    *("contract.length", "contract.hcp", "contract.fit", "contract.is_major", "contract.game_spare"),
    *("their.length", "their.stoppers", "agreed.exists"),
)
MAX_CONDITIONS = 7
# The critic sees every feature. An entry tests only those that a player would see the point of.
_NEVER = ("rule_of_20", "partner_spread", "shown_spread", "contract.game_spare")
_IF_CONTESTED = ("they_vulnerable", "lho_hcp", "rho_hcp", "their_actions", "their_fit", "their_tricks", "total_tricks")
_IF_THEY_HOLD = ("outbid_margin", "unbid_support", "contract.hcp")
_IF_WE_HOLD = ("fit.improvement", "notrump.improvement", "contract.fit")
_FOR_ANY_CALL = ("notrump.tricks", "major.fit", "major.length", "partner.length", "longest.length")
_ROLES_FOR_ANY_CALL = ("fit", "contract", "their", "agreed")

# A feature's value is kept as one byte: the number of steps above its lowest value.
TOP_BIN, MISSING = 254, 255
GRID = np.array(
    [(known.slot, known.role, known.low, known.step) for known in map(feature, FEATURES)],
    [("slot", "i8"), ("role", "i8"), ("low", "f8"), ("step", "f8")],
)
CALLS = np.array([parse_entry_call(action) for action in ACTIONS], [("role", "i8"), ("height", "i8")])
ACTION_COUNT, FEATURE_COUNT = len(ACTIONS), len(FEATURES)
_FEATURE_INDEX = {name: place for place, name in enumerate(FEATURES)}


@cache
def testable(position: str) -> np.ndarray:
    """What entries may test where the bidding stands at one of POSITIONS, as bool [action, feature]."""
    theirs = position in ("rho-bid", "lho-bid", "partner-doubled")
    barred = [*_NEVER, *(_IF_WE_HOLD if theirs else _IF_THEY_HOLD)]
    barred += _IF_CONTESTED if position in ("uncontested", "unopened") else ()

    def bears_on(action: str, name: str) -> bool:
        role = name.rpartition(".")[0]
        own = "notrump" if action.endswith("NT") else action.split()[-1]
        return name not in barred and (name in _FOR_ANY_CALL or role in ("", own, *_ROLES_FOR_ANY_CALL))

    return np.array([[bears_on(action, name) for name in FEATURES] for action in ACTIONS])


@dataclass
class Rule:
    """An entry as the search sees it. A feature with no condition has the bounds 0 and MISSING."""

    action: int
    low: np.ndarray  # uint8 [feature]
    high: np.ndarray
    entry: Entry | None = None  # what it was before the search
    moved: bool = False

    @staticmethod
    def open(action: int) -> "Rule":
        return Rule(action, np.zeros(FEATURE_COUNT, np.uint8), np.full(FEATURE_COUNT, MISSING, np.uint8))

    @staticmethod
    def of(entry: Entry) -> "Rule | None":
        """None for an entry that is written in other words than these."""
        if entry.call not in ACTIONS or any(name not in _FEATURE_INDEX for name, _, _ in entry.conditions):
            return None
        rule = Rule.open(ACTIONS.index(entry.call))
        for name, low, high in entry.conditions:
            place = _FEATURE_INDEX[name]
            steps = (np.array([low, high]) - GRID[place]["low"]) / GRID[place]["step"]
            rule.low[place], rule.high[place] = steps.clip(0, TOP_BIN).round()
        rule.entry = entry
        return rule

    def keep_to(self, features: np.ndarray) -> None:
        """Drop the conditions on any feature but these."""
        self.low[~features], self.high[~features] = 0, MISSING

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.high != MISSING))

    def written_over(self, entry: Entry) -> Entry:
        """The entry with this rule's call and conditions."""

        def bound(place: int, steps: int, none: float) -> float:
            unbounded = steps == (0 if none < 0 else TOP_BIN)
            return none if unbounded else round(float(GRID[place]["low"] + steps * GRID[place]["step"]), 1)

        conditions = tuple(
            Condition(
                FEATURES[place], bound(place, self.low[place], -math.inf), bound(place, self.high[place], math.inf)
            )
            for place in np.flatnonzero(self.high != MISSING).tolist()
        )
        return replace(entry, call=ACTIONS[self.action], conditions=conditions)
