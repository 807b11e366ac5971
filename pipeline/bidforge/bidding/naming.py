"""What a player calls a call: an overcall, a single raise, a negative double. It follows from the auction alone."""

from bidforge.bidding import state as s
from bidforge.bidding.entry import TAKEOUT
from bidforge.bidding.position import Picture
from bidforge.bridge.auction import NOBODY, is_game, we_hold
from bidforge.bridge.calls import DOUBLE, PASS, REDOUBLE, level_of, strain_of
from bidforge.bridge.cards import NOTRUMP, STRAIN_NAMES, lho_of, partner_of, rho_of, side_of
from bidforge.compiled import Record

# Averages for the caller's hand, below which
_WEAK_RESPONSE, _WEAK_ENTRY = 7.0, 10.0  # a jump is weak: opposite a partner who has bid, and on one's own
_SHORT_IN_TRUMPS = 2.5  # a double is not for penalties
_SLAM = 6
# The starts of names that say little more than the call does, and give way to any words of the book.
PLAIN_NAMES = ("opening", "preemptive opening", "response", "new suit", "rebid", "game", "natural", "artificial")
_JUMPS = ("", "jump ", "double jump ")


class _Turn:
    """The table just before a call and just after it."""

    def __init__(self, before: Record, after: Record, call: int, picture: Picture) -> None:
        self.before, self.after, self.call, self.picture = before, after, call, picture
        self.me = me = int(before["turn"])
        self.partner = partner = partner_of(me)
        self.mine, self.partners = before["actions"][me], before["actions"][partner]
        self.contested = before["actions"][lho_of(me)] + before["actions"][rho_of(me)] > 0
        self.alone = self.mine + self.partners == 0
        self.balancing = before["passes"] == 2 and not we_hold(before)
        self.responding = before["opener"] == partner and self.mine == 0

    @property
    def jump(self) -> str:
        """With "weak" before it, if it is a seat's first bid and its hands are."""
        jump = _JUMPS[min(self.after["jump"][self.me], 2)]
        is_weak = self.mine == 0 and self.picture.hcp < (_WEAK_RESPONSE if self.partners else _WEAK_ENTRY)
        return f"weak {jump}" if jump and is_weak else jump


def _double(turn: _Turn) -> str:
    before = turn.before
    if turn.after["forcing"] == TAKEOUT:
        if turn.responding:
            return "negative double"
        return "reopening double" if turn.balancing else "takeout double"
    if before["artificial"]:
        return "double of an artificial bid"
    strain = before["strain"]
    if strain != NOTRUMP and not is_game(before["bid"]) and turn.picture.lengths[strain] < _SHORT_IN_TRUMPS:
        return "competitive double"
    return "penalty double"


def _raise(turn: _Turn) -> str:
    before, strain = turn.before, strain_of(turn.call)
    if before["suit"][turn.partner] != strain and not turn.jump:
        return f"preference for {STRAIN_NAMES[strain]}"
    if turn.jump:
        return f"{turn.jump}raise"
    return "single raise" if we_hold(before) or level_of(turn.call) == 2 else "competitive raise"


def _new_suit(turn: _Turn) -> str:
    before, strain = turn.before, strain_of(turn.call)
    first = before["suit"][turn.me]
    if turn.responding:
        return f"{turn.jump}shift" if turn.jump else f"response in {STRAIN_NAMES[strain]}"
    if turn.jump:
        return f"{turn.jump}in a new suit"
    opened_one_suit = before["opener"] == turn.me and turn.mine == 1 and first < NOTRUMP
    if opened_one_suit and level_of(turn.call) == 2 and before["level"] == 1 and strain > first:
        return "reverse"
    return "second suit" if first < NOTRUMP and turn.mine == 1 else "new suit"


def _natural_bid(turn: _Turn) -> str:
    before, call, kind = turn.before, turn.call, turn.after["kind"][turn.me]
    strain = STRAIN_NAMES[strain_of(call)]
    if before["opener"] == NOBODY:
        return "preemptive opening" if turn.jump.startswith("weak") else "opening bid"
    if turn.alone:
        if kind == s.A_NOTRUMP:
            return "balancing notrump" if turn.balancing else "notrump overcall"
        return "balancing overcall" if turn.balancing and not turn.jump else f"{turn.jump}overcall"
    if level_of(call) >= _SLAM:
        return f"{'small' if level_of(call) == _SLAM else 'grand'} slam in {strain}"
    if is_game(before["bid"]) and not we_hold(before):
        return "bid over their game"
    if is_game(call):
        return "raise to game" if kind == s.A_RAISE and not is_game(before["bid"]) else f"game in {strain}"
    if before["duty"] == s.ANSWER_TAKEOUT:
        return f"{_JUMPS[min(turn.after['jump'][turn.me], 2)]}reply to the double"
    if before["artificial"] and before["bidder"] == turn.partner:
        return "natural reply to the convention"
    if kind == s.A_RAISE:
        return _raise(turn)
    if kind == s.A_REBID:
        if before["agreed"][side_of(turn.me)] != strain_of(call):
            return f"{turn.jump}rebid in {strain}"
        return f"{turn.jump}rebid in the agreed suit" if we_hold(before) else "competing in the agreed suit"
    if kind == s.A_NOTRUMP:
        role = "notrump response" if turn.responding else "notrump rebid" if turn.mine else "natural notrump"
        return role if turn.contested or not turn.jump else f"{turn.jump}{role}"
    return "natural bid in their suit" if kind == s.A_CUE else _new_suit(turn)


def name_of(before: Record, after: Record, call: int, picture: Picture) -> str:
    """The kind of a call, given the table on each side of it and the caller's picture. Empty for a plain pass."""
    turn = _Turn(before, after, call, picture)
    if call == PASS:
        return "penalty pass" if before["duty"] == s.ANSWER_TAKEOUT else ""
    if call <= REDOUBLE:
        return _double(turn) if call == DOUBLE else "redouble"
    return "artificial bid" if after["artificial"] else _natural_bid(turn)
