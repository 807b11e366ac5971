"""A decision as the critic sees it: features that mean the same in any auction, and calls named by their role."""

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.entry import parse_entry_call
from bidforge.bidding.index import GENERATED_EXACT, GENERATED_MEANING, GENERATED_SITUATION, NONE, Index
from bidforge.bidding.matcher import choose, reach
from bidforge.bidding.state import situation_of
from bidforge.bridge.calls import PASS
from bidforge.compiled import Record, as_int, kernel
from bidforge.generate.search.rules import IMP, UNAVAILABLE, grid_of, write_bins
from bidforge.simulation.trying import admitted, is_worth_trying

ACTIONS = (
    *("P", "X", "XX", "cheapest notrump", "2NT", "3NT", "6NT", "7NT"),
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
ACTION_COUNT, FEATURE_COUNT = len(ACTIONS), len(FEATURES)
BASE = ACTION_COUNT  # the option after the actions: the call that is made if no generated entry matches
OPTIONS = BASE + 1
ACTION_COST = 2  # hundredths of an IMP, for any call but pass
HOPELESS = -6 * IMP - 1  # the value of a call that is not worth a rollout. Those of the others are even.
SAMPLE = np.dtype(
    [
        ("situation", "i2"),
        ("listed", "?"),  # an auction list made the call
        ("values", "i2", OPTIONS),  # against what the database's own call achieves
        ("calls", "i1", OPTIONS),  # negative for an action that cannot be made
        ("bins", "u1", FEATURE_COUNT),
    ]
)
_GRID = grid_of(FEATURES)
_CALLS = np.array([parse_entry_call(action) for action in ACTIONS], [("role", "i8"), ("height", "i8")])


@kernel
def describe(index: Index, table: Record, mind: Record, sample: Record) -> None:
    """Fill in a sample for the seat to call, with 0 as the value of each call that is worth a rollout."""
    base = choose(index, table, mind, as_int(GENERATED_EXACT | GENERATED_SITUATION), as_int(NONE))
    sample["calls"][BASE], sample["values"][BASE], sample["situation"] = base, 0, situation_of(table)
    reach(index, table, mind, as_int(f.JUDGED))
    write_bins(mind, as_int(table["turn"]), _GRID, sample["bins"])
    for action in range(ACTION_COUNT):
        role, height = _CALLS[action]["role"], _CALLS[action]["height"]
        call = sample["calls"][action] = admitted(index, table, mind, role, height, as_int(GENERATED_MEANING))
        if call < PASS:
            sample["values"][action] = UNAVAILABLE
        else:
            sample["values"][action] = 0 if call == base or is_worth_trying(index, table, mind, call) else HOPELESS
