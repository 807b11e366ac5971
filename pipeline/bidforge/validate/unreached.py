"""Why an entry does not make its call: with its own test hand, or with any."""

from collections import Counter

from bidforge.bidding.database import Database
from bidforge.bidding.entry import LAST_RESORT
from bidforge.bidding.explaining import missed
from bidforge.bidding.position import Attempt, Position
from bidforge.bidding.wording import describe_condition, instruction
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.boards import random_boards, random_hands
from bidforge.bridge.calls import CALL_NAMES
from bidforge.bridge.cards import parse_hand, parse_vulnerability
from bidforge.errors import BidforgeError

HANDS, BOARDS, POSITIONS = 3000, 400, 100  # that a search for the cause tries


def why_missed(database: Database, row: int) -> str:
    """Why an entry does not bid its own test hand. Empty if it does, or if it is optional and so bids none."""
    entry = database.entry(row)
    if not entry.test_hand:
        return "there is none (`bidforge hands` finds one)"
    try:
        position = Position(database, parse_auction(entry.test_auction))
        hand, vul = parse_hand(entry.test_hand), parse_vulnerability(entry.test_vul)
        call, chosen = position.choose(hand, vul)
    except BidforgeError as error:
        return str(error)
    if chosen == row or entry.optional:
        return ""
    if row not in position.rows():
        return "the entry does not apply to that auction"
    attempt = position.attempt(hand, vul, row)
    if attempt.call is None:
        return attempt.refusal or f"the entry {missed(database, attempt).reason}"
    other = database.entry(chosen)
    if entry.tier == LAST_RESORT and other.origin == "generated":
        return ""
    return f"it calls {CALL_NAMES[call]} by {other.source or other.id} first"


def _positions(database: Database, row: int) -> list[Position]:
    """Some at which the entry applies: its own auction, or else those that self-play meets."""
    entry = database.entry(row)
    try:
        own = Position(
            database, parse_auction(entry.where if entry.scope in ("auction", "list") else entry.test_auction)
        )
        if not own.over and row in own.rows():
            return [own]
    except BidforgeError:
        pass
    played = database.play(random_boards(BOARDS, 0))
    auctions = (played.calls_of(board) for board in range(BOARDS))
    met = (Position(database, calls[:made]) for calls in auctions for made in range(len(calls)))
    return [position for position in met if row in position.rows()][:POSITIONS]


def why_never(database: Database, row: int) -> str:
    """The cause, for an entry that no search has seen making its call."""
    entry, positions = database.entry(row), _positions(database, row)
    if not positions:
        return "it never makes a call: no auction was found to which it applies"
    attempts: list[Attempt] = []
    takers = Counter[int]()
    for number, hand in enumerate(random_hands(HANDS // 4, 0).ravel().tolist()):
        position, vul = positions[number % len(positions)], number // len(positions) % 4
        attempts.append(position.attempt(hand, vul, row))
        if attempts[-1].call is not None:
            takers[position.choose(hand, vul)[1]] += 1
    if takers[row]:
        return "it never makes a call: no hand that reaches its auction meets its conditions"
    if takers:
        taker = database.entry(takers.most_common(1)[0][0])
        return f"it never makes a call: it is shadowed by “{instruction(taker).removesuffix('.')}”"
    if refusals := Counter(attempt.refusal for attempt in attempts if attempt.refusal):
        return f"it never makes a call: {refusals.most_common(1)[0][0]}"
    last = max(attempt.condition or 0 for attempt in attempts)
    ahead = " together with the conditions before it" * bool(last)
    return f"it never makes a call: no hand was found with {describe_condition(entry.conditions[last])}{ahead}"
