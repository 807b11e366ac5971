"""The matcher: of the entries that apply to this auction, the first that this hand satisfies makes the call."""

import math

from bidforge.bidding import features as f
from bidforge.bidding.entry import CHEAPEST, FIXED, GAME, ONE_ROUND, TO_GAME
from bidforge.bidding.evaluation import read_table
from bidforge.bidding.features import NO_SUIT, ROLES
from bidforge.bidding.index import (
    FALLBACKS,
    GENERATED_MEANING,
    LISTED_MEANING,
    NONE,
    ORDINARY,
    Index,
    definitions_for,
    find_key,
    node_list,
    stir,
)
from bidforge.bidding.judgement import fits_double, is_natural, is_rash, judge, may_pass
from bidforge.bidding.state import FREE, situation_of
from bidforge.bridge.auction import cheapest_level, is_legal
from bidforge.bridge.calls import DOUBLE, GAME_LEVEL, PASS, bid_of
from bidforge.compiled import NO, YES, Record, as_int, inlined, out_of_line

# Why an entry does not make its call. FAILED minus n means that condition n is the first to fail.
ILLEGAL, NO_PASS, UNNATURAL, RESERVED, NOT_ITS_SHARE, RASH, FAILED = range(-1, -8, -1)
FIRST_JUDGED_ROLE = min(index for index, role in enumerate(ROLES) if role.stage == f.JUDGED)


@inlined
def reach(index: Index, table: Record, mind: Record, stage: int) -> None:
    """Work features out only as far as some condition needs them."""
    if stage > mind["stage"]:
        if stage == f.PUBLIC:
            read_table(table, mind)
        else:
            judge(table, mind, index.trick_weights)


@inlined
def value_of(index: Index, table: Record, mind: Record, condition: Record) -> float:
    reach(index, table, mind, as_int(condition["stage"]))
    values = mind["values"][table["turn"]]
    if condition["weights"]:
        points = 0.0
        for honour in range(5):
            points += index.honour_weights[condition["weights"], honour] * values[f.ACES + honour]
        return points
    return values[condition["slot"] + mind["roles"][condition["role"]]]


@inlined
def first_failure(index: Index, table: Record, mind: Record, rule: Record, public_only: bool) -> int:
    """The number of the rule's first condition that does not hold, or NONE."""
    for number in range(as_int(rule["count"])):
        condition = index.conditions[rule["first"] + number]
        if condition["public"] or not public_only:
            value = value_of(index, table, mind, condition)
            if not condition["low"] <= value <= condition["high"]:
                return number
    return NONE


@inlined
def resolve(table: Record, mind: Record, role: int, height: int) -> int:
    """The legal call that a fixed or relative call stands for here, or ILLEGAL."""
    call = height
    if role != FIXED:
        strain = as_int(mind["roles"][role])
        if strain == NO_SUIT:
            return ILLEGAL
        level = GAME_LEVEL[strain] if height == GAME else height
        call = bid_of(cheapest_level(table, strain) - level if level <= CHEAPEST else level, strain)
    return call if is_legal(table, call) else ILLEGAL


@inlined
def definition_of(index: Index, table: Record, mind: Record, call: int) -> int:
    """The row of the authored entry that says what a call means here, or NONE. It never looks at a hand."""
    found, best = NONE, math.inf
    for place in range(table["node_count"]):
        node = table["nodes"][place]
        if index.nodes[node]["defines"] >> call & 1:
            listed = node_list(as_int(node), definitions_for(call))
            for member in range(as_int(index.list_starts[listed]), as_int(index.list_starts[listed + 1])):
                rule = index.rules[index.members[member]]
                if rule["rank"] >= best:
                    break
                if (
                    resolve(table, mind, as_int(rule["role"]), as_int(rule["call"])) == call
                    and first_failure(index, table, mind, rule, YES) == NONE
                ):
                    found, best = as_int(index.members[member]), rule["rank"]
    return found


@inlined
def is_reserved(index: Index, defined: Record, meaning: int) -> bool:
    """Whether a definition that is not optional keeps its call from entries with this meaning."""
    own = index.meanings[meaning]
    if defined["convention"] == own["convention"]:
        return False
    # A generated entry may stretch a natural call of the book, unless a convention or a game force rests on it.
    relied_on = meaning <= LISTED_MEANING and (defined["node"] != NONE or defined["forcing"] == TO_GAME)
    return defined["artificial"] or own["artificial"] or relied_on


@inlined
def admit(index: Index, table: Record, mind: Record, role: int, height: int, meaning: int) -> int:
    """The call that an entry makes once its conditions hold, or why it may not. Sets the mind's `meaning`."""
    if role >= FIRST_JUDGED_ROLE:
        reach(index, table, mind, as_int(f.JUDGED))
    call = resolve(table, mind, role, height)
    if call == ILLEGAL:
        return ILLEGAL
    if call == PASS and table["duty"] != FREE and not may_pass(table, mind):
        return NO_PASS
    if meaning <= LISTED_MEANING and is_rash(table, mind, call):
        return RASH
    row = definition_of(index, table, mind, call)
    offered = forcing = False
    if row != NONE:
        defined = index.meanings[index.rules[row]["meaning"]]
        offered, forcing = defined["optional"], defined["forcing"] >= ONE_ROUND
        if offered:
            if first_failure(index, table, mind, index.rules[row], NO) != NONE:
                return RESERVED
        elif is_reserved(index, defined, meaning):
            return RESERVED
        if meaning <= LISTED_MEANING and call == DOUBLE and not fits_double(table, mind, defined):
            return UNNATURAL
    if meaning == GENERATED_MEANING and call != PASS and not offered:
        reach(index, table, mind, as_int(f.JUDGED))
        if not is_natural(table, mind, call, forcing):
            return UNNATURAL
    mind["meaning"] = row
    return call


@inlined
def attempt(index: Index, table: Record, mind: Record, rule: Record) -> int:
    """The call that this entry makes, or a negative reason why it makes none."""
    failure = first_failure(index, table, mind, rule, NO)
    if failure != NONE:
        return FAILED - failure
    if rule["share"] < 1:
        mixed = stir(table["key"] ^ mind["hands"][table["turn"]], as_int(rule["call"]) & 63)
        mixed = stir(mixed ^ mixed >> 29, 0)
        if stir(mixed ^ mixed >> 32, 0) >> 43 >= (1 << 20) * rule["share"]:
            return NOT_ITS_SHARE
    return admit(index, table, mind, as_int(rule["role"]), as_int(rule["call"]), as_int(rule["meaning"]))


@inlined
def gather_lists(index: Index, table: Record, mind: Record) -> None:
    """Find the lists of entries that apply, roughly best first so that the later ones are cut short."""
    lists, count = mind["lists"], table["node_count"]
    for place in range(count):
        lists[place] = node_list(as_int(table["nodes"][place]), ORDINARY)
    for key in (table["key"], table["list_key"]):
        exact = find_key(index.exact_keys, key)
        if exact != NONE:
            lists[count] = node_list(len(index.nodes), exact)
            count += 1
    lists[count] = situation_of(table)
    fallbacks = 0 if table["duty"] == FREE else table["node_count"]
    for place in range(fallbacks):
        lists[count + 1 + place] = node_list(as_int(table["nodes"][place]), FALLBACKS)
    mind["list_count"] = count + 1 + fallbacks


@inlined
def choose_inline(index: Index, table: Record, mind: Record, skip_groups: int, skip_row: int) -> int:
    """The call for the seat on turn, leaving some entries out. Sets the mind's `row` and `meaning`."""
    gather_lists(index, table, mind)
    choice, row, meaning, best = PASS, NONE, NONE, math.inf
    for place in range(mind["list_count"]):
        listed = mind["lists"][place]
        for member in range(as_int(index.list_starts[listed]), as_int(index.list_starts[listed + 1])):
            rule = index.rules[index.members[member]]
            if rule["rank"] >= best:
                break
            if not rule["group"] & skip_groups and index.members[member] != skip_row:
                call = attempt(index, table, mind, rule)
                if call >= PASS:
                    choice, row, meaning, best = call, as_int(index.members[member]), mind["meaning"], rule["rank"]
    mind["row"] = row
    mind["meaning"] = definition_of(index, table, mind, choice) if row == NONE else meaning
    return choice


choose = out_of_line(choose_inline)
