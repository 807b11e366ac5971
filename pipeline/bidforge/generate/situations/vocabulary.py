"""What a situation's entries may say."""

from functools import cache

import numpy as np

from bidforge.generate.samples import ACTIONS, FEATURES
from bidforge.generate.search.rules import BARRED, Vocabulary

MOST_IN_AN_ENTRY = 7  # conditions
# The critic sees every feature. An entry tests only those that a player would see the point of.
_NEVER = ("rule_of_20", "partner_spread", "shown_spread", "contract.game_spare")
_IF_CONTESTED = ("they_vulnerable", "lho_hcp", "rho_hcp", "their_actions", "their_fit", "their_tricks", "total_tricks")
_IF_THEY_HOLD = ("outbid_margin", "unbid_support", "contract.hcp")
_IF_WE_HOLD = ("fit.improvement", "notrump.improvement", "contract.fit")
_FOR_ANY_CALL = ("notrump.tricks", "major.fit", "major.length", "partner.length", "longest.length")
_ROLES_FOR_ANY_CALL = ("fit", "contract", "their", "agreed")


@cache
def vocabulary(position: str) -> Vocabulary:
    """For the situations in which the bidding stands at one of POSITIONS."""
    theirs = position in ("rho-bid", "lho-bid", "partner-doubled")
    barred = [*_NEVER, *(_IF_WE_HOLD if theirs else _IF_THEY_HOLD)]
    barred += _IF_CONTESTED if position in ("uncontested", "unopened") else ()

    def bears_on(action: str, name: str) -> bool:
        role = name.rpartition(".")[0]
        own = "notrump" if action.endswith("NT") else action.split()[-1]
        return name not in barred and (name in _FOR_ANY_CALL or role in ("", own, *_ROLES_FOR_ANY_CALL))

    prices = np.array([[(1.0 if bears_on(action, name) else BARRED,) * 2 for name in FEATURES] for action in ACTIONS])
    return Vocabulary(ACTIONS, FEATURES, prices, np.arange(len(FEATURES)), np.full(len(ACTIONS), MOST_IN_AN_ENTRY))
