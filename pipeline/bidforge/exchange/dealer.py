"""The frequent auctions as a script for the `dealer` program. North deals, and nobody is vulnerable."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from bidforge.bidding import features as f
from bidforge.bidding.database import Database
from bidforge.bidding.entry import FIXED, Condition, parse_entry_call
from bidforge.bidding.explaining import Option, options
from bidforge.bidding.features import NO_SUIT, ROLES, feature
from bidforge.bidding.index import TOLERANCE
from bidforge.bidding.position import Position
from bidforge.bidding.state import their_suits
from bidforge.bridge.calls import CALL_NAMES, PASS, format_calls, strain_of
from bidforge.bridge.cards import STRAIN_NAMES, partner_of
from bidforge.exchange.dealer_terms import SUITS, Terms, within
from bidforge.exchange.frequent import Turn, usual_ranges

YES, NO = "1", "0"
_SEATS = ("north", "east", "south", "west")
_OWN_SUITS = (f.LONGEST, f.SECOND)
_GUIDE = """\
# Each `auction_…` below is true of the deals on which the bidding starts that way. Put one in the last line.
# A `call_…` is one of its entries and no earlier one, so every hand that it accepts makes the call.
# A `likely_…` stands in for a call that rests on what this language cannot express, such as a judgement of tricks:
# no book entry makes another call, and the hand is in the usual ranges. Such a hand may call otherwise.
"""


def _all(parts: Iterable[str]) -> str:
    needed = [part for part in dict.fromkeys(parts) if part != YES]
    return NO if NO in needed else " and ".join(needed) or YES


def _any(parts: Iterable[str]) -> str:
    possible = [part for part in dict.fromkeys(parts) if part != NO]
    if len(possible) < 2 or YES in possible:
        return YES if YES in possible else "".join(possible) or NO
    return "(" + " or ".join(f"({part})" for part in possible) + ")"


def _not(part: str) -> str:
    return {YES: NO, NO: YES}.get(part, f"(not ({part}))")


def _is_expressible(role: int) -> bool:
    """Whether a script can tell which suit this is."""
    return role in _OWN_SUITS or ROLES[role].stage == f.PUBLIC


class _Reader:
    """The entries of one turn as tests. A test that is not exact holds for more hands than its entry takes."""

    def __init__(self, database: Database, calls: Sequence[int], terms: Terms) -> None:
        self.position, self.terms, self.seat = Position(database, calls), terms, _SEATS[len(calls) % 4]
        self.options = options(self.position)  # which also works out what the auction alone decides
        self.table, self.mind = self.position.tables[0], self.position.minds[0]
        self.fixed = {"vulnerable": 0, "they_vulnerable": 0, "matchpoints": database.matchpoints}

    def _condition(self, condition: Condition, own: dict[int, int]) -> str | None:
        name, low, high = condition
        known, table = feature(name), self.table
        if name == "unbid_support":
            shown = their_suits(table) | table["suits"][table["turn"]] | table["suits"][partner_of(table["turn"])]
            unbid = [self.terms.term(self.seat, f"{s}.length") for n, s in enumerate(SUITS) if not shown >> n & 1]
            at_most = _any(within(length, 0, high, 0, 13) for length in unbid) if high < 13 else YES
            return _all([*(within(length, low, 13, 0, 13) for length in unbid), at_most])
        if not _is_expressible(known.role):
            return None
        strain = own.get(known.role, int(self.mind["roles"][known.role]))
        if name in self.fixed or known.stage == f.PUBLIC or strain == NO_SUIT:
            value = self.fixed.get(name, self.mind["values"][table["turn"], known.slot + strain])
            return YES if low - TOLERANCE <= value <= high + TOLERANCE else NO
        measure = name.partition(".")[2] if not known.weights else ""
        return self.terms.test(
            self.seat, Condition(f"{STRAIN_NAMES[strain]}.{measure}" if measure else name, low, high)
        )

    def _is(self, role: int, suit: int) -> str:
        """Whether my longest or second suit is this one."""
        if role == f.SECOND:
            exists = f"{self.terms.term(self.seat, 'next')} >= 4"
            if suit == NO_SUIT:
                return _not(exists)
            return f"{self.terms.term(self.seat, f'{SUITS[suit]}.place')} == 1 and {exists}"
        return NO if suit == NO_SUIT else f"{self.terms.term(self.seat, f'{SUITS[suit]}.place')} == 0"

    def test(self, option: Option, call: int) -> tuple[str, bool]:
        """When this entry makes this call, and whether that is exact."""
        entry, position = option.entry, self.position
        if entry.origin == "generated":
            return YES, False
        role = parse_entry_call(entry.call)[0]
        named = {role, *(feature(condition.feature).role for condition in entry.conditions)}
        roles = [own for own in _OWN_SUITS if own in named]
        defined = Position(position.database, [*position.calls, call]).definition(len(position.calls))
        exact = entry.share == 1 and (role == FIXED or _is_expressible(role))
        exact &= not (call == PASS and position.forced) and not (defined and defined.optional)
        cases = []
        for suits in product(*([strain_of(call)] if own == role else [0, 1, 2, 3, NO_SUIT] for own in roles)):
            own = dict(zip(roles, suits, strict=True))
            tests = [self._condition(condition, own) for condition in entry.conditions]
            cases.append(_all([*map(self._is, roles, suits, strict=True), *filter(None, tests)]))
            exact &= None not in tests or cases[-1] == NO
        return _any(cases), exact


def _call_test(tests: Sequence[tuple[int, str, bool]], call: int, *, surely: bool) -> str:
    """Work back from the last entry. Without `surely`, entries that cannot be expressed are passed over."""
    result = YES if call == PASS or not surely else NO
    for made, test, exact in reversed(tests):
        if made == call and exact:
            result = _any([test, result])
        elif made != call and (exact or surely):
            result = _all([_not(test), result])
    return result


def _name(kind: str, calls: Sequence[int]) -> str:
    return "_".join([kind, *(CALL_NAMES[call] for call in calls)])


def dealer_script(database: Database, turns: Sequence[Turn], title: str, stamp: str) -> Iterator[str]:
    terms, lines = Terms(), []
    reached: dict[tuple[int, ...], list[str]] = {(): []}
    counts: dict[str, int] = {}
    for turn in turns:
        if turn.calls not in reached:
            continue
        reader, tests = _Reader(database, turn.calls, terms), []
        lines.append(f"\n# {f'After {format_calls(turn.calls)}' if turn.calls else 'Opening bids'}\n")
        for option, call in [(each, int(call)) for each in reader.options for call in each.calls]:
            test, exact = reader.test(option, call)
            if test not in (YES, NO):
                variable = f"entry_{len(lines)}"
                lines.append(f"{variable} = {test}  // {CALL_NAMES[call]}\n")
                test = variable
            tests.append((call, test, exact))
        for call, (hands, *_) in turn.hands.items():
            calls = (*turn.calls, call)
            if not len(hands):
                continue
            kind, test = "call", _call_test(tests, call, surely=True)
            if test == NO:
                usual = (terms.test(reader.seat, condition) or YES for condition in usual_ranges(hands))
                kind, test = "likely", _all([*usual, _call_test(tests, call, surely=False)])
            reached[calls] = [*reached[turn.calls], _name(kind, calls)]
            lines.append(f"{_name(kind, calls)} = {test}\n")
            if kind == "call":
                lines.append(f"{_name('auction', calls)} = {_all(reached[calls])}\n")
                counts[_name("auction", calls)] = len(hands)
    yield f"# {' '.join(f'{title}: {stamp}'.split())}\n{_GUIDE}\n"
    yield from (f"{variable} = {text}\n" for variable, text in terms.definitions.items())
    yield from lines
    yield "\ngenerate 10000000\ndealer north\nvulnerable none\naction printpbn\n"
    yield f"condition {max(counts, key=counts.__getitem__, default=YES)}\n"
