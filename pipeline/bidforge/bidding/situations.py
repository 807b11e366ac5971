"""Situations: the few hundred kinds of auction under which generated entries are filed.

A situation is written as its facets: `rho-bid/level-2/suit/partner-acted/free`.
"""

from functools import cache
from itertools import product

from bidforge.errors import EntryError, did_you_mean

UNOPENED, UNCONTESTED, PARTNER_BID, PARTNER_HIT, I_AM_HIT, RHO_BID, LHO_BID, WE_DOUBLED, REDOUBLED = range(9)
POSITIONS = {
    "unopened": "nobody has bid",
    "uncontested": "partner has bid {}, with the opponents silent",
    "partner-bid": "in competition, partner has bid {} and the next hand passed",
    "partner-is-doubled": "partner has bid {} and they doubled",
    "i-am-doubled": "I have bid {} and they doubled",
    "rho-bid": "my right-hand opponent has bid {}",
    "lho-bid": "they have bid {} and I am in the pass-out seat",
    "partner-doubled": "they have bid {} and partner doubled",
    "redoubled": "the last bid, {}, is redoubled",
}
GAME_ZONE, SLAM_ZONE = 3, 4
ZONES = {
    "level-1": "{} at the one level",
    "level-2": "{} at the two level",
    "below-game": "a high part-score in {}",
    "game": "game in {}",
    "slam": "slam in {}",
}
STRAINS = {"suit": "a suit", "notrump": "notrump"}
ACTED = {
    "neither-acted": "neither of us has acted",
    "partner-acted": "partner has acted and I have not",
    "i-acted": "I have acted and partner has not",
    "both-acted": "we have both acted",
}
DUTIES = {"free": "", "forced": "; I am expected to bid"}

_FACETS = (POSITIONS, ZONES, STRAINS, ACTED, DUTIES)
SITUATIONS = ["/".join(facets) for facets in product(*_FACETS)]
SITUATION_INDEX = {name: index for index, name in enumerate(SITUATIONS)}
ZONE_COUNT, STRAIN_COUNT, ACTED_COUNT, DUTY_COUNT = map(len, _FACETS[1:])


def situation_index(name: str) -> int:
    if name not in SITUATION_INDEX:
        raise EntryError(f"unknown situation {name!r}{did_you_mean(name, SITUATIONS)}")
    return SITUATION_INDEX[name]


@cache
def describe_situation(name: str) -> str:
    position, zone, strain, acted, duty = name.split("/")
    bid = f"{zone[-1]}NT" if strain == "notrump" and zone.startswith("level") else ZONES[zone].format(STRAINS[strain])
    text = f"{POSITIONS[position].format(bid)}; {ACTED[acted]}{DUTIES[duty]}."
    return text[0].upper() + text[1:]
