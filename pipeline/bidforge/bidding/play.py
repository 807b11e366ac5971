"""Making calls at the table, one at a time or for whole boards."""

import numpy as np

from bidforge.bidding import state as s
from bidforge.bidding.entry import NOT_FORCING, TAKEOUT, TO_GAME
from bidforge.bidding.evaluation import pick_up, take_turn
from bidforge.bidding.features import CONTRACT, NO_SUIT
from bidforge.bidding.index import ANYWHERE_NODE, GENERATED_MEANING, NONE, OPENING_NODE, Index, find_key, stir
from bidforge.bidding.matcher import choose, choose_inline, definition_of
from bidforge.bidding.pictures import MEAN, VARIANCE, estimate_picture
from bidforge.bidding.state import MAX_NODES, QUANTITIES, duty_of, start_table, their_suits
from bidforge.bridge.auction import NOBODY, add_call, cheapest_level, is_game, is_legal, is_over, write_contract
from bidforge.bridge.calls import DOUBLE, MAX_CALLS, PASS, REDOUBLE, level_of, strain_of
from bidforge.bridge.cards import NOTRUMP, partner_of, side_of
from bidforge.compiled import Record, as_int, inlined, kernel, out_of_line


@inlined
def sit_down(table: Record, mind: Record, dealer: int) -> None:
    start_table(table, dealer)
    table["nodes"][0], table["nodes"][1], table["node_count"] = OPENING_NODE, ANYWHERE_NODE, 2
    take_turn(table, mind)


@inlined
def _follow_patterns(index: Index, table: Record, mind: Record, call: int, tagged: int) -> None:
    count = 0
    if call == PASS and table["bid"] == PASS:
        mind["nodes"][0], count = OPENING_NODE, 1
    elif tagged != NONE:
        mind["nodes"][0], count = tagged, 1
    for place in range(table["node_count"]):
        node = index.nodes[table["nodes"][place]]
        for edge in range(node["first"], node["last"]):
            if index.edges[edge]["calls"] >> call & 1 and count < MAX_NODES - 1:
                mind["nodes"][count] = index.edges[edge]["node"]
                count += 1
    for place in range(count):
        table["nodes"][place] = mind["nodes"][place]
    table["nodes"][count], table["node_count"] = ANYWHERE_NODE, count + 1


@inlined
def _kind_of(table: Record, call: int, artificial: bool, shown: int) -> int:
    if call <= REDOUBLE:
        return call  # the first three kinds are numbered like their calls
    if artificial:
        return s.AN_ARTIFICIAL if shown == NO_SUIT else s.A_TRANSFER
    strain, me = strain_of(call), table["turn"]
    if strain == NOTRUMP:
        return s.A_NOTRUMP
    if table["suits"][me] >> strain & 1:
        return s.A_REBID
    if table["suits"][partner_of(me)] >> strain & 1:
        return s.A_RAISE
    return s.A_CUE if their_suits(table) >> strain & 1 else s.A_NEW_SUIT


@inlined
def _note_aim(table: Record, call: int, meaning: Record) -> None:
    """Record preempts, takeout doubles, and that a side is out for a penalty."""
    me = table["turn"]
    plain = meaning["forcing"] == NOT_FORCING and not meaning["artificial"]
    if call > REDOUBLE:
        table["takeout"] = 0
        first = table["actions"][me] + table["actions"][partner_of(me)] == 0
        if first and plain and table["jump"][me] > 0 and strain_of(call) != NOTRUMP:
            table["preempted"] |= 1 << me
    elif call == DOUBLE and meaning["forcing"] == TAKEOUT:
        table["takeout"] = 1
    elif (table["duty"] == s.ANSWER_TAKEOUT) if call == PASS else (plain and not table["artificial"]):
        table["penalising"] |= 1 << side_of(me)


@inlined
def _note_meaning(table: Record, mind: Record, call: int, meaning: Record, suits: int, shown: int) -> None:
    """Record the suits shown and agreed, and what the call forces."""
    me = table["turn"]
    side = side_of(me)
    if call > REDOUBLE:
        table["artificial"] = meaning["artificial"]
        if table["opener"] == NOBODY:
            table["opener"], table["opening"] = me, call
        if (
            not meaning["artificial"]
            and strain_of(call) != NOTRUMP
            and table["suits"][partner_of(me)] >> strain_of(call) & 1
        ):
            table["agreed"][side] = strain_of(call)
    if meaning["agrees"] != NONE and mind["roles"][meaning["agrees"]] < NOTRUMP:
        table["agreed"][side] = mind["roles"][meaning["agrees"]]
    table["suits"][me] |= suits
    if shown != NO_SUIT:
        table["suit"][me] = table["side_suit"][side] = shown
    if call != PASS:
        table["forcing"] = meaning["forcing"]
        table["actions"][me] += 1
    elif table["bid"] == PASS:
        table["passed"][me] = 1
    if meaning["forcing"] == TO_GAME:
        table["game_force"][side] = s.GAME_OWED
    if table["game_force"][side] and call > REDOUBLE and is_game(call):
        table["game_force"][side] = s.GAME_REACHED


@inlined
def _make_call(index: Index, table: Record, mind: Record, call: int, definition: int) -> None:
    """Make a legal call for the seat on turn. `definition` is what definition_of gives for it."""
    me = table["turn"]
    meaning = index.meanings[GENERATED_MEANING if definition == NONE else index.rules[definition]["meaning"]]
    suits, shown = 0, NO_SUIT
    if meaning["shows"]:
        for role in range(CONTRACT + 1):
            if meaning["shows"] >> role & 1 and mind["roles"][role] < NOTRUMP:
                shown = as_int(mind["roles"][role])
                suits |= 1 << shown
    if call > REDOUBLE and not meaning["artificial"]:
        suits |= 1 << strain_of(call)
        shown = shown if strain_of(call) == NOTRUMP else strain_of(call)
    table["kind"][me] = _kind_of(table, call, meaning["artificial"], shown)
    table["jump"][me] = level_of(call) - cheapest_level(table, strain_of(call)) if call > REDOUBLE else 0

    table["key"] = stir(table["key"], call + 1)
    if call != PASS or table["bid"] != PASS:
        table["list_key"] = stir(table["list_key"], call + 1)
    measured = NONE if table["unmeasured"] else find_key(index.picture_keys, table["key"])
    if measured == NONE:
        table["unmeasured"] += 1
        focus = shown if call > REDOUBLE else as_int(mind["roles"][CONTRACT])
        estimate_picture(table, mind, index.picture_weights, call, focus)
    else:
        for quantity in range(QUANTITIES):
            table["mean"][me, quantity] = index.pictures[measured, MEAN, quantity]
            table["variance"][me, quantity] = index.pictures[measured, VARIANCE, quantity]

    _note_aim(table, call, meaning)
    _note_meaning(table, mind, call, meaning, suits, shown)
    _follow_patterns(index, table, mind, call, meaning["node"])
    add_call(table, call)
    table["duty"] = duty_of(table)
    take_turn(table, mind)


make_call = out_of_line(_make_call)


@kernel
def hear_call(index: Index, table: Record, mind: Record, call: int) -> int:
    """Make a legal call that was chosen elsewhere. Returns the row of the entry that defines it, or NONE."""
    definition = definition_of(index, table, mind, call)
    make_call(index, table, mind, call, definition)
    return definition


@kernel
def hear_auction(
    index: Index, tables: np.ndarray, minds: np.ndarray, calls: np.ndarray, definitions: np.ndarray
) -> int:
    """Replay calls from North, up to the first illegal one. Returns how many were made."""
    table, mind = tables[0], minds[0]
    sit_down(table, mind, 0)
    for place in range(len(calls)):
        if is_over(table) or not is_legal(table, calls[place]):
            return place
        definitions[place] = hear_call(index, table, mind, calls[place])
    return len(calls)


@inlined
def deal_in(mind: Record, hands: np.ndarray, vul: int, matchpoints: bool) -> None:
    for seat in range(4):
        pick_up(mind, seat, hands[seat], vul, matchpoints)


@kernel
def finish(index: Index, table: Record, mind: Record) -> None:
    """Bid on to the end of the auction. Self-play and rollouts spend their time here."""
    while not is_over(table):
        call = choose_inline(index, table, mind, as_int(0), as_int(NONE))
        mind["calls"][table["made"]], mind["rows"][table["made"]] = call, mind["row"]
        _make_call(index, table, mind, call, mind["meaning"])


@kernel
def finish_apart(sides: tuple[Index, Index], tables: np.ndarray, minds: np.ndarray) -> None:
    """Each side keeps its own table, and reads every call by its own database."""
    while not is_over(tables[0]):
        side, made = side_of(tables[0]["turn"]), tables[0]["made"]
        call = choose(sides[side], tables[side], minds[side], as_int(0), as_int(NONE))
        minds[0]["calls"][made], minds[0]["rows"][made] = call, minds[side]["row"]
        for listener in range(2):
            hear_call(sides[listener], tables[listener], minds[listener], call)


@kernel
def bid_boards(
    index: Index,
    east_west: Index | None,
    tables: np.ndarray,
    minds: np.ndarray,
    boards: tuple[np.ndarray, np.ndarray, np.ndarray],
    matchpoints: tuple[bool, bool],
    out: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    first: int,
) -> int:
    """Bid boards from `first` until they or the room for calls run out, and return the next board."""
    hands, dealers, vuls = boards
    calls, rows, starts, contracts = out
    for board in range(first, len(hands)):
        at = starts[board]
        if at + MAX_CALLS > len(calls):
            return board
        for side in range(1 if east_west is None else 2):
            deal_in(minds[side], hands[board], vuls[board], matchpoints[side])
            sit_down(tables[side], minds[side], dealers[board])
        if east_west is None:
            finish(index, tables[0], minds[0])
        else:
            finish_apart((index, east_west), tables, minds)
        for place in range(tables[0]["made"]):
            calls[at + place], rows[at + place] = minds[0]["calls"][place], minds[0]["rows"][place]
        starts[board + 1] = at + tables[0]["made"]
        write_contract(tables[0], contracts[board])
    return len(hands)
