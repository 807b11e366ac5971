"""Test vectors: single decisions with all their working, so that a port can find where it differs."""

import json
import math
from collections.abc import Iterator
from typing import Any

from bidforge.bidding.database import Database
from bidforge.bidding.entry import auction_key, list_key
from bidforge.bidding.features import JUDGED, NO_SUIT, NUMBERS, ROLES, SUIT_MEASURES
from bidforge.bidding.index import NONE
from bidforge.bidding.matcher import reach
from bidforge.bidding.position import Position
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import CALL_NAMES, format_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY, STRAIN_NAMES, format_hand, seen_from

_NAMES, _SLOTS = zip(
    *((name, number.slot) for name, number in NUMBERS.items()),
    *(
        (f"{strain_name}.{name}", measure.slot + strain)
        for name, measure in SUIT_MEASURES.items()
        for strain, strain_name in enumerate(STRAIN_NAMES)
    ),
    strict=True,
)


def feature_values(position: Position, hand: int, vul: int) -> dict[str, float | str | None]:
    """Every number, every measure that a strain has, and the strain that each role stands for.

    A feature such as `fit.tricks` is that measure of the role's strain. `vul` is the bidder's own.
    """
    position.choose(hand, vul)
    table, mind = position.tables[0], position.minds[0]
    reach(position.database.index, table, mind, JUDGED)
    values = mind["values"][table["turn"]].take(_SLOTS).round(2).tolist()
    strains = (*STRAIN_NAMES, None)
    roles = zip(ROLES[NO_SUIT:], mind["roles"][NO_SUIT:].tolist(), strict=True)
    return {role.name: strains[strain] for role, strain in roles} | {
        name: int(value) if value.is_integer() else value
        for name, value in zip(_NAMES, values, strict=True)
        if not math.isnan(value)
    }


def decision(position: Position, hand: int, vul: int) -> dict[str, Any]:
    """One call and what led to it, in the order of working. Keys are text, as JSON would round them."""
    calls, table = position.calls, position.tables[0]
    call, row = position.choose(hand, vul)
    defined = (position.definition(place) for place in range(len(calls)))
    return {
        "auction": format_calls(calls),
        "hand": format_hand(hand),
        "vul": BIDDER_VULNERABILITY[vul],
        "auction_key": str(auction_key(calls)),
        "list_key": str(list_key(calls)),
        "definitions": [entry and entry.id for entry in defined],
        "situation": position.situation,
        "means": table["mean"].round(6).tolist(),
        "variances": table["variance"].round(6).tolist(),
        "features": feature_values(position, hand, vul),
        "entry": None if row == NONE else position.database.entry(row).id,
        "call": CALL_NAMES[call],
    }


def vector_lines(database: Database, count: int) -> Iterator[str]:
    """Every decision on `count` boards of self-play, one a line."""
    boards = random_boards(count, seed=0)
    auctions = database.play(boards)
    for board, (hands, dealer, vul) in enumerate(zip(boards.hands.tolist(), boards.dealer, boards.vul, strict=True)):
        calls = auctions.calls_of(board)
        for place in range(len(calls)):
            seat = int(dealer + place) % 4
            made = decision(Position(database, calls[:place]), hands[seat], seen_from(seat, int(vul)))
            yield json.dumps(made, separators=(",", ":")) + "\n"
