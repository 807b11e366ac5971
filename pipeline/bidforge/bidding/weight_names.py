"""The name of each weight in a row of the model, so that stored weights never depend on the order of the terms."""

from collections.abc import Sequence

import numpy as np

from bidforge.bidding.terms import Length, Point, Side, Trump, Whole
from bidforge.errors import BidforgeError


def _names(**terms: Sequence[str]) -> dict[str, list[str]]:
    groups = {
        "trick_weights": {"whole": "whole", "trump": "trump", "side": "side"},
        "picture_weights": {
            f"{quantity}_{moment}": group
            for quantity, group in (("hcp", "point"), ("shortness", "point"), ("length", "length"))
            for moment in ("mean", "variance")
        },
    }
    return {
        part: [f"{prefix}.{term}" for prefix, group in prefixes.items() for term in terms[group]]
        for part, prefixes in groups.items()
    }


NAMES = _names(
    **{group.__name__.lower(): [term.name.lower() for term in group] for group in (Whole, Trump, Side, Point, Length)}
)
# Format 1 stored no names. This is the order that it used, and it never changes.
_FORMAT_1_TERMS = dict(
    whole="""
        constant strength strength_squared strength_cubed aces kings queens jacks tens intermediates ruffs
        partners_ruffs their_ruffs honours_onside best_fit worst_fit controls_with_strength
    """,
    trump="""
        fit fit_squared good_fit length extra_length honours soft soft_in_fit top5 fit_with_strength ruffs_in_fit
        ruffs_with_trumps partners_ruffs_in_fit partners_ruffs_with_trumps soft_behind top5_with_length
        partners_variance their_length soft_in_short
    """,
    side="""
        void singleton long long_with_top3 soft_facing_length ace_facing_length soft_in_short short_facing_length
        length_facing_short soft_in_theirs open_in_theirs open_in_misfit partners_long second_fit soft_behind
        losers_with_strength long_with_strength
    """,
    point="""
        constant spread strength level spread_squared spread_by_strength spread_by_level spread_by_partner
        spread_by_opponents spread_by_fit spread_by_major spread_by_no_focus shortness shortness_spread
    """,
    length="""
        constant focus focus_by_length focus_by_spread focus_by_level focus_by_partner focus_by_major spread length
        spread_by_level spread_by_partner spread_by_opponents spread_by_major spread_by_their_suit
        spread_by_partners_major spread_by_my_suit
    """,
)
FORMAT_1_NAMES = _names(**{group: terms.split() for group, terms in _FORMAT_1_TERMS.items()})


def in_present_order(part: str, stored_names: Sequence[str], weights: np.ndarray) -> np.ndarray:
    """Stored rows of weights, laid out as the kernels read them. A term that they lack gets zero."""
    places = {name: place for place, name in enumerate(NAMES[part])}
    if unknown := [name for name in stored_names if name not in places]:
        raise BidforgeError(f"the stored {part} have the term {unknown[0]!r}, which this bidforge lacks: upgrade it")
    arranged = np.zeros((len(weights), len(places)), np.float32)
    arranged[:, [places[name] for name in stored_names]] = weights
    return arranged
