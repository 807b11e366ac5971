"""Why one hand makes its call: its entry's conditions, with the suits named and the hand's own figures."""

import math

from bidforge.bidding import features as f
from bidforge.bidding.entry import FIXED, LAST_RESORT, Entry, parse_entry_call
from bidforge.bidding.features import NO_SUIT, ROLES, feature
from bidforge.bidding.index import NONE
from bidforge.bidding.judgement import judge
from bidforge.bidding.position import Position
from bidforge.bidding.wording import describe_call, describe_values, listed
from bidforge.bridge.calls import CALL_NAMES, PASS, REDOUBLE, bid_of, strain_of
from bidforge.bridge.cards import NOTRUMP, STRAIN_NAMES

_OWN_ROLES = range(f.LONGEST, len(ROLES))  # those that the table cannot see for itself


class _Hand:
    """The figures of the hand that was last given to a position."""

    def __init__(self, position: Position) -> None:
        table, mind = position.tables[0], position.minds[0]
        judge(table, mind, position.database.index.trick_weights)
        self.bid, self.values, self.roles = int(table["bid"]), mind["values"][table["turn"]], mind["roles"].tolist()

    def figure(self, name: str) -> tuple[str, float]:
        """A feature, under the name of the suit that its role stands for, and its value."""
        known = feature(name)
        if known.weights:
            return name, float(self.values[f.ACES : f.ACES + len(known.weights)] @ known.weights)
        strain = self.roles[known.role]
        value = float(self.values[known.slot + strain])
        measure = name.partition(".")[2]
        return f"{STRAIN_NAMES[strain]}.{measure}" if measure and strain != NO_SUIT else name, value

    def with_names(self, text: str) -> str:
        """The same words, with the bids and suits that they allude to."""
        bids = (bid_of(int(self.values[f.BID_LEVEL + strain]), strain) for strain in range(len(STRAIN_NAMES)))
        names = {f"the cheapest bid in {STRAIN_NAMES[strain_of(b)]}": CALL_NAMES[b] for b in bids if b in CALL_NAMES}
        if self.bid != PASS:
            last = CALL_NAMES[self.bid]
            names |= {"the last bid rates": f"{last} rates", "their bid and": f"their {last} and"}
        for role in (f.FIT, f.CONTRACT):
            if self.roles[role] != NO_SUIT:
                names[ROLES[role].wording] = STRAIN_NAMES[self.roles[role]]
        for vague, name in names.items():
            text = text.replace(vague, name)
        return text


def _features(entry: Entry | None, call: int, hand: _Hand) -> list[str]:
    """Those that a player would look at first, then what the entry tests that the auction does not show anyway."""
    strain = STRAIN_NAMES[strain_of(call)]
    natural_suit = call > REDOUBLE and strain_of(call) != NOTRUMP and not (entry and entry.artificial)
    names = ["hcp", *[f"{strain}.length"] * natural_suit]
    for name in (condition.feature for condition in entry.conditions) if entry else ():
        role, _, measure = name.partition(".")
        is_vacuous = measure == "improvement" and hand.roles[feature(name).role] == hand.roles[f.CONTRACT]
        if measure == "lead" or measure.startswith("over_"):
            names += [f"{role}.length", *[f"{measure.removeprefix('over_')}.length"] * (measure != "lead")]
        elif not (feature(name).public or measure in ("exists", "is_major", "level") or is_vacuous):
            names.append(name)
    if entry and entry.scope == "situation":  # such an entry rests on the trick count, even if it tests none of it
        names += [f"{strain}.tricks"] if call > REDOUBLE else ["contract_margin"] * (hand.bid != PASS)
    return names


def reason_for(position: Position, hand: int, vul: int) -> str:
    """`Our best suit is clubs. This hand has 13 HCP and 7 clubs. We expect 9.4 tricks in clubs. So bid 3C.`"""
    call, row = position.choose(hand, vul)
    entry, held = None if row == NONE else position.database.entry(row), _Hand(position)
    names = _features(entry, call, held)
    figures = {name: value for name, value in map(held.figure, names) if not math.isnan(value)}
    phrases, clauses = describe_values(figures.items())

    role = parse_entry_call(entry.call)[0] if entry else FIXED
    suit = f"{ROLES[role].wording} is {STRAIN_NAMES[held.roles[role]]}" if role in _OWN_ROLES else ""
    is_left = entry is None or entry.tier == LAST_RESORT or not entry.conditions
    lead = f"no {'earlier ' * bool(entry)}entry takes it, so " * is_left
    sentences = (
        suit,
        f"this hand has {listed(phrases)}",
        held.with_names(clauses),
        f"{lead or 'so '}{describe_call(CALL_NAMES[call])}",
    )
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences if text)
