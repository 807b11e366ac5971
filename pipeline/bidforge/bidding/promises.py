"""What a call promises: the ranges that every hand making it must lie in.

They are the hull of the conditions of all entries that could make that call after that auction. So they depend
on the auction alone, and hold whichever entry made the call.
"""

import math

import numpy as np

from bidforge.bidding import features as f
from bidforge.bidding.entry import FIXED, Condition
from bidforge.bidding.features import NO_SUIT, NUMBERS, ROLES, SLOTS, SUIT_MEASURES, SUIT_SLOTS, feature
from bidforge.bidding.index import GENERATED_MEANING, LISTED_MEANING, NONE, Index
from bidforge.bidding.matcher import admit, definition_of, first_failure, gather_lists, is_reserved, reach, resolve
from bidforge.bidding.state import FREE, their_suits
from bidforge.bridge.calls import DOUBLE, PASS, level_of, strain_of
from bidforge.bridge.cards import HEARTS, NOTRUMP, STRAIN_NAMES, partner_of
from bidforge.compiled import Record, inlined, kernel

_SUITS = STRAIN_NAMES[3::-1]
STATED = (
    *("hcp", "points", "balanced", "longer_major", "longer_minor"),
    *(f"{suit}.{measure}" for measure in ("length", "points", "stoppers") for suit in _SUITS),
)
STATED_SLOTS = np.array([feature(name).slot + feature(name).role for name in STATED])
# The hull so far, and the ranges of the one entry in hand; each has a place for every STATED feature.
RANGES = np.dtype([(name, "f8", len(STATED)) for name in ("low", "high", "entry_low", "entry_high")])

_PLACE = np.full(SLOTS, NONE)
_PLACE[STATED_SLOTS] = range(len(STATED))
_PUBLIC_ROLE = np.array([role.stage == f.PUBLIC for role in ROLES])
_PUBLIC_SLOT = np.zeros(SLOTS, bool)
_PUBLIC_SLOT[[number.slot for number in NUMBERS.values() if number.public]] = True
for _measure in SUIT_MEASURES.values():
    _PUBLIC_SLOT[_measure.slot + (0 if _measure.stage == f.PUBLIC else NO_SUIT) : _measure.slot + SUIT_SLOTS] = True


@inlined
def _limit(ranges: Record, slot: int, low: float, high: float) -> bool:
    """Narrow one of the entry's ranges, and say whether anything is left of it."""
    place = _PLACE[slot]
    if place == NONE:
        return True
    ranges["entry_low"][place] = max(ranges["entry_low"][place], low)
    ranges["entry_high"][place] = min(ranges["entry_high"][place], high)
    return ranges["entry_low"][place] <= ranges["entry_high"][place]


@kernel
def _narrow(index: Index, table: Record, mind: Record, rule: Record, call: int, ranges: Record) -> bool:
    """Apply a rule's conditions, given that it makes this call. False if the auction alone rules that out."""
    for number in range(rule["count"]):
        condition = index.conditions[rule["first"] + number]
        role = condition["role"]
        if _PUBLIC_ROLE[role] or role == rule["role"]:
            slot = condition["slot"] + (mind["roles"][role] if _PUBLIC_ROLE[role] else strain_of(call))
            if _PUBLIC_SLOT[slot] and not condition["low"] <= mind["values"][table["turn"], slot] <= condition["high"]:
                return False
            if slot == f.FORCED and condition["low"] > 0 and table["duty"] == FREE:
                return False
            if not _limit(ranges, slot, float(condition["low"]), float(condition["high"])):
                return False
    return True


@inlined
def _call_in(table: Record, mind: Record, rule: Record, strain: int) -> int:
    """The rule's call for a hand whose own suit role, if the call names one, is this strain. Negative if none."""
    role, me = int(rule["role"]), table["turn"]
    if role == FIXED or _PUBLIC_ROLE[role]:
        return resolve(table, mind, role, int(rule["call"]))
    shown = their_suits(table) | table["suits"][me] | table["suits"][partner_of(me)]
    if strain == NOTRUMP or (role == f.MAJOR and strain < HEARTS) or (role == f.NEW and shown >> strain & 1):
        return NONE
    return resolve(table, mind, strain, int(rule["call"]))  # the first roles are the strains themselves


@kernel
def could_make(index: Index, table: Record, mind: Record, row: int, call: int, defined: int, ranges: Record) -> bool:
    """Whether some hand might make its call by this entry, which `defined` defines. Sets the entry's ranges."""
    rule = index.rules[row]
    for place in range(len(STATED_SLOTS)):
        ranges["entry_low"][place], ranges["entry_high"][place] = -math.inf, math.inf
    if defined != NONE:
        meaning = index.meanings[index.rules[defined]["meaning"]]
        if meaning["optional"]:
            if not _narrow(index, table, mind, index.rules[defined], call, ranges):
                return False
        elif is_reserved(index, meaning, int(rule["meaning"])):
            return False
    if rule["role"] in (f.LONGEST, f.SECOND, f.NEW):
        _limit(ranges, f.LENGTH + strain_of(call), 4.0, math.inf)
    if not _narrow(index, table, mind, rule, call, ranges):
        return False
    low, high = ranges["entry_low"], ranges["entry_high"]
    if low[_PLACE[f.BALANCED]] > 0:
        for suit in range(4):
            _limit(ranges, f.LENGTH + suit, 2.0, 5.0)
    _limit(ranges, f.POINTS, low[_PLACE[f.HCP]], math.inf)
    return _limit(ranges, f.HCP, -math.inf, high[_PLACE[f.POINTS]])


@inlined
def _takes_every_hand(index: Index, table: Record, mind: Record, rule: Record) -> bool:
    role = int(rule["role"])
    if rule["meaning"] == GENERATED_MEANING or rule["share"] < 1 or not (role == FIXED or _PUBLIC_ROLE[role]):
        return False
    if rule["meaning"] == LISTED_MEANING and (role != FIXED or rule["call"] == DOUBLE or level_of(rule["call"]) >= 6):
        return False  # the matcher asks more of a hand for these
    for number in range(rule["count"]):
        if not index.conditions[rule["first"] + number]["public"]:
            return False
    if first_failure(index, table, mind, rule, True) != NONE:
        return False
    call = admit(index, table, mind, role, int(rule["call"]), int(rule["meaning"]))
    if call < PASS or (call == PASS and table["duty"] != FREE):
        return False
    return mind["meaning"] == NONE or not index.meanings[index.rules[mind["meaning"]]["meaning"]]["optional"]


@kernel
def last_rank(index: Index, table: Record, mind: Record) -> float:
    """The rank of the first entry that takes every hand, past which none is tried. Gathers the mind's lists."""
    reach(index, table, mind, f.PUBLIC)
    gather_lists(index, table, mind)
    last = math.inf
    for place in range(mind["list_count"]):
        listed = mind["lists"][place]
        for member in range(index.list_starts[listed], index.list_starts[listed + 1]):
            rule = index.rules[index.members[member]]
            if rule["rank"] < last and _takes_every_hand(index, table, mind, rule):
                last = rule["rank"]
    return last


@kernel
def promise(index: Index, table: Record, mind: Record, call: int, ranges: Record, makers: np.ndarray) -> int:
    """Set the hull for a legal call by the seat on turn. Returns how many entries could make it.

    Their rows go into `makers` while there is room. NONE among them is the pass that follows the last entry.
    """
    last, defined, count = last_rank(index, table, mind), definition_of(index, table, mind, call), 0
    if call == PASS and last == math.inf:
        makers[0], count = NONE, 1
    else:
        for place in range(mind["list_count"]):
            listed = mind["lists"][place]
            for member in range(index.list_starts[listed], index.list_starts[listed + 1]):
                row = int(index.members[member])
                if index.rules[row]["rank"] > last or _call_in(table, mind, index.rules[row], strain_of(call)) != call:
                    continue
                if could_make(index, table, mind, row, call, defined, ranges):
                    for stated in range(len(STATED_SLOTS)):
                        low, high = ranges["entry_low"][stated], ranges["entry_high"][stated]
                        ranges["low"][stated] = min(ranges["low"][stated], low) if count else low
                        ranges["high"][stated] = max(ranges["high"][stated], high) if count else high
                    makers[min(count, len(makers) - 1)] = row
                    count += 1
        if count:
            return count
    for stated in range(len(STATED_SLOTS)):
        ranges["low"][stated], ranges["high"][stated] = -math.inf, math.inf
    return count


@kernel
def possible_calls(index: Index, table: Record, mind: Record, row: int, ranges: Record) -> int:
    """The calls that an entry might make here for some hand, one bit each."""
    reach(index, table, mind, f.PUBLIC)
    calls = 0
    for suit in range(4):
        call = _call_in(table, mind, index.rules[row], suit)
        if call >= PASS and not calls >> call & 1:
            defined = definition_of(index, table, mind, call)
            calls |= int(could_make(index, table, mind, row, call, defined, ranges)) << call
    return calls


def stated_conditions(ranges: Record) -> list[Condition]:
    """The closed ranges of a hull."""
    hull = zip(STATED, ranges["low"].round(2).tolist(), ranges["high"].round(2).tolist(), strict=True)
    return [Condition(name, low + 0.0, high) for name, low, high in hull if (low, high) != (-math.inf, math.inf)]
