"""Entries as the sentences that a player would write in system notes.

Each feature brings its own template (see features.py). This module is the grammar around it. A template is a phrase
to follow "with", or a clause that starts with "if".
"""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement, takewhile

from bidforge.bidding.entry import (
    CHEAPEST,
    DOUBLE_JUMP,
    FIXED,
    GAME,
    JUMP,
    LAST_RESORT,
    Condition,
    Entry,
    parse_entry_call,
)
from bidforge.bidding.features import NO_SUIT, ROLE_INDEX, ROLES, THEIRS, Feature, feature
from bidforge.bidding.patterns import ANYWHERE, OPENING, parse_pattern
from bidforge.bidding.situations import describe_situation
from bidforge.bridge.calls import CALL_NAMES, DOUBLE, GAME_LEVEL, PASS, REDOUBLE, parse_call
from bidforge.bridge.cards import NOTRUMP

FORCING_WORDS = {"": "", "takeout": "for takeout", "round": "forcing", "game": "forcing to game"}
_LEVELS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight")
_SEATS = ("first", "second", "third", "fourth")
_CALLERS = ("my right-hand opponent's", "partner's", "my left-hand opponent's", "my")  # by calls made since
_VERBS = {PASS: "pass", DOUBLE: "double", REDOUBLE: "redouble"}
_HEIGHTS = {
    CHEAPEST: "bid {} at the cheapest level",
    JUMP: "jump in {}",
    DOUBLE_JUMP: "make a double jump in {}",
    GAME: "bid game in {}",
    6: "bid a small slam in {}",
    7: "bid a grand slam in {}",
}
_EXISTING = {
    "partner": "suit shown by partner",
    "mine": "suit shown by me",
    "their": "suit shown by them",
    "agreed": "suit agreed",
    "second": "second suit",
    "new": "four-card or longer unbid suit",
    "fit": "suit that I could bid",
    "major": "major that I could bid",
}
_BY_AGREEMENT = {  # calls that a generated entry makes only with a hand that the book's convention allows
    "4NT": "ask for aces with 4NT where the book allows it",
    "cheapest their": "cue-bid their suit where the book allows it",
}
_IF, _WE_EXPECT, _ANY_HAND = "if ", "we expect ", "any hand"
_SPARE_FOR = {CHEAPEST: "spare", GAME: "game_spare"}  # the measure that speaks of a bid of this height
_FIRST_PLURAL = re.compile(r"\{\}((?: (?!of\b)[a-z]+| HCP)?? [a-z]+[^su ])s\b")
_SHAPES = dict(
    sorted(
        (1000 * a + 100 * b + 10 * c + d, f"{a}-{b}-{c}-{d}")
        for d, c, b, a in combinations_with_replacement(range(14), 4)
        if a + b + c + d == 13
    )
)
_FEW_SHAPES = 3
_LONGER = re.compile(r"(.*) longer than (.*) by \{\}")


def listed(phrases: Sequence[str], word: str = "and") -> str:
    """`a, b and c`."""
    return f"{', '.join(phrases[:-1])} {word} {phrases[-1]}" if len(phrases) > 1 else "".join(phrases)


def _figure(value: float) -> str:
    return f"{round(value, 2) + 0:g}"


def _counted(template: str, low: float, high: float) -> str:
    """A count that cannot be negative: `15-17 HCP`, `5+ spades`, `at most 1 ace`, `no kings`."""
    if high == 0 and re.search(r"(?<!about )\{\} (?!on )", template):
        template = template.replace("tens and nines", "tens or nines")
        return template.format("none" if "{} of" in template else "no")
    if high == 1 and low in (1, -math.inf):
        template = _FIRST_PLURAL.sub(r"{}\1", template.replace("tens and nines", "ten or nine"), count=1)
        template = template.replace("bid or doubles", "bid or double")
    if high == math.inf:
        return template.replace("about {}", "{}").format(f"{_figure(low)}+")
    if low == -math.inf:
        return template.replace("about {}", "{}").format(f"at most {_figure(high)}")
    return template.format(_figure(low) if low == high else f"{_figure(low)}-{_figure(high)}")


def _signed(more: str, fewer: str, low: float, high: float) -> str:
    """A difference, told from whichever side needs no minus sign."""
    if low == high == 0:
        return _counted(more, 0, 0).replace("no ", "neither ", 1).replace("more", "more nor fewer", 1)
    if low == -math.inf:
        return _counted(more, low, high) if high >= 0 else _counted(fewer, -high, math.inf)
    if high == math.inf:
        return _counted(more, low, high) if low > 0 else _counted(fewer, -math.inf, -low)
    if low >= 0 or high <= 0:
        return _counted(more, low, high) if low >= 0 else _counted(fewer, -high, -low)
    return more.format(f"between {_figure(-low)} fewer and {_figure(high)}")


def _result(contract: str, low: float, high: float) -> str:
    """Overtricks, of which a negative number are tricks down."""
    if (low, high) in ((0, math.inf), (0, 0)):
        outcome = "make exactly" if high == 0 else "make"
    elif low < 0 < high and -math.inf < low and high < math.inf:
        outcome = f"finish between {_figure(-low)} down and {_figure(high)} over"
    else:
        outcome = _signed("make with {} tricks to spare", "fail by {} tricks", low, high)
    return f"{_IF}{contract} {'rate' if ' and ' in contract else 'rates'} to {outcome}"


def _longer(suit: str, other: str, low: float, high: float) -> str:
    if other == "any other suit" and low < 0:
        other = "my longest other suit"
    plain = {
        (1, math.inf): "longer than",
        (0, math.inf): "at least as long as",
        (0, 0): "exactly as long as",
        (-math.inf, 0): "no longer than",
        (-math.inf, -1): "shorter than",
    }.get((low, high))
    if not plain:
        plain = _signed("{} cards longer than", "{} cards shorter than", low, high).replace(" fewer ", " shorter ")
    return f"{suit} {plain} {other}"


def _among(names: Sequence[str], low: float, high: float) -> str:
    """Whole numbers by name, as alternatives."""
    return listed([name for number, name in enumerate(names) if name and low <= number <= high], "or")


def _levels(low: float, high: float) -> str:
    if high == math.inf or low == -math.inf:
        end, side = (low, "higher") if high == math.inf else (high, "lower")
        return f"the {_among(_LEVELS, end, end)} level or {side}"
    return f"the {_among(_LEVELS, low, high)} level"


def _shape(low: float, high: float) -> str:
    """Shapes are ordered by their longest suits, so the later ones are the wilder."""
    inside = [name for number, name in _SHAPES.items() if low <= number <= high]
    outside = [name for name in _SHAPES.values() if name not in inside]
    if len(inside) <= _FEW_SHAPES:
        return f"{listed(inside, 'or') or 'an impossible'} shape"
    if len(outside) <= _FEW_SHAPES:
        return f"any shape but {listed(outside, 'or')}"
    if low <= min(_SHAPES):
        return f"a shape no wilder than {inside[-1]}"
    return f"{inside[0]} or a wilder shape" if high >= max(_SHAPES) else f"a shape from {inside[0]} to {inside[-1]}"


def bounds(condition: Condition) -> tuple[float, float]:
    """A condition's range, moved in to values that its feature can take. An end that rules nothing out is open."""
    known = feature(condition.feature)
    low, high = max(condition.low, known.low), min(condition.high, known.high)
    if low > high:
        return condition.low, condition.high
    low = round(math.ceil(low / known.step - 0.03) * known.step, 2)
    high = round(math.floor(high / known.step + 0.03) * known.step, 2)
    if low >= high:
        return (low, high) if low == high else (condition.low, condition.high)
    return -math.inf if low <= known.low else low, math.inf if high >= known.high else high


def _phrase(known: Feature, template: str, low: float, high: float) -> str:
    role, _, measure = known.name.rpartition(".")
    if "|" in template:
        if measure == "exists" and role in _EXISTING:
            return f"{'a' if low > 0 else 'no'} {_EXISTING[role]}"
        return template.split("|")[low <= 0]
    if measure == "length" and known.role < NOTRUMP:
        return f"a void in {role}" if high == 0 else _counted(f"{{}} {role}", low, high)
    if known.name == "shape":
        return _shape(low, high)
    if known.name == "seat":
        return f"{_among(('', *_SEATS), low, high)} seat"
    if measure == "level" and role:
        suit = template.partition(" biddable")[0]
        if high == math.inf:
            return f"no room to bid {suit} below {_levels(low, low)}"
        return (
            f"room to bid {suit} at {_levels(low, high)}"
            if low <= 1
            else template.replace("level {}", _levels(low, high))
        )
    if "level {}" in template:
        return f"{_IF}nobody has bid" if high == 0 else template.replace("level {}", _levels(low, high))
    if "within {}" in template and low != high:
        vague = template.format(f"{_figure(low)} at best")
        return (
            template.format(_figure(high))
            if low == -math.inf
            else vague
            if high == math.inf
            else _counted(template, low, high)
        )
    if known.low >= 0:
        return _counted(template, low, high)
    if longer := _LONGER.fullmatch(template):
        return _longer(longer[1], longer[2], low, high)
    if template.startswith("{} overtricks"):
        return _result(template.split(" in ", 1)[1].replace("bid of", "bid in"), low, high)
    more = re.sub(r"\{\} (\w+) (.*)compared with what", r"{} more \1 \2than", template)
    more = more.replace("{} tricks more", "{} more tricks")
    return _signed(more, more.replace("more", "fewer", 1), low, high)


def _worded(condition: Condition, *, again: bool = False) -> str:
    """A phrase or a clause. `again` says "it" for a suit that was just named."""
    known, (low, high) = feature(condition.feature), bounds(condition)
    template = known.wording.replace(ROLES[known.role].wording, "it") if again else known.wording
    if (low, high) == (-math.inf, math.inf):
        if known.role >= NO_SUIT:  # all that is left of the condition is that its suit exists
            return _worded(Condition(f"{ROLES[known.role].name}.exists", 1, 1))
        return _ANY_HAND
    return _phrase(known, template, low, high)


def describe_miss(condition: Condition, value: float) -> str:
    """A condition beside the value that fails it. NaN means that the feature's suit does not exist."""
    wanted, known = _worded(condition), feature(condition.feature)
    if math.isnan(value):
        found = _worded(Condition(f"{ROLES[known.role].name}.exists", 0, 0))
    else:
        found = _phrase(known, known.wording, round(value, 2), round(value, 2))
    wanted = f"applies only {wanted}" if wanted.startswith(_IF) else f"needs {wanted}"
    return f"{wanted}, but {found.removeprefix(_IF) if found.startswith(_IF) else f'has {found}'}"


def merged(conditions: Iterable[Condition]) -> list[Condition]:
    """One condition a feature, in the order of first mention."""
    ranges: dict[str, Condition] = {}
    for name, low, high in conditions:
        before = ranges.get(name, Condition(name))
        ranges[name] = Condition(name, max(low, before.low), min(high, before.high))
    return list(ranges.values())


def _role_of(condition: Condition) -> int:
    known = feature(condition.feature)
    return known.role if "." in known.name and not known.weights else FIXED


def _joined(clauses: Sequence[str]) -> str:
    """Clauses under one "if". Those at the end share their "we expect"."""
    shared = [*takewhile(lambda text: text.startswith(_WE_EXPECT), reversed(clauses))][::-1]
    if shared:
        clauses = [*clauses[: -len(shared)], _WE_EXPECT + listed([text.removeprefix(_WE_EXPECT) for text in shared])]
    return _IF + listed(clauses) if clauses else ""


def _phrases(conditions: Iterable[Condition], call: str = "P") -> tuple[str, str, Condition | None]:
    """The phrases, the clauses with their "if", and the last condition if "it" can then stand for its suit.

    Each part is grouped by suit role, and ends with what it says of the call.
    """
    called, height = parse_entry_call(call)

    def place(condition: Condition) -> tuple[bool, bool, int, bool]:
        role = _role_of(condition)
        is_of_bid = condition.feature.partition(".")[2] == _SPARE_FOR.get(height)
        return _worded(condition).startswith(_IF), role == called != FIXED, max(role, NOTRUMP), is_of_bid

    phrases, clauses, last = list[str](), list[str](), None
    for condition in sorted(merged(conditions), key=place):
        text = _worded(condition, again=last is not None and _role_of(condition) == _role_of(last) >= NO_SUIT)
        (clauses if text.startswith(_IF) else phrases).append(text.removeprefix(_IF))
        last = None if " than " in text or " as " in text else condition
    return listed([text for text in phrases if text != _ANY_HAND]), _joined(clauses), last


def describe_conditions(conditions: Iterable[Condition]) -> str:
    """Words to follow "with": `15-17 HCP and a balanced hand`, or `any hand, if the last bid rates to make`."""
    phrases, clauses, _ = _phrases(conditions)
    return ", ".join(filter(None, (phrases or _ANY_HAND, clauses)))


def describe_values(values: Iterable[tuple[str, float]]) -> tuple[list[str], str]:
    """A hand's own figures for some features: phrases to follow "has", and clauses that can stand alone."""
    texts = [_phrase(known := feature(name), known.wording, round(value, 2), round(value, 2)) for name, value in values]
    clauses = sorted((t.removeprefix(_IF) for t in texts if t.startswith(_IF)), key=lambda t: t.startswith(_WE_EXPECT))
    return [text for text in texts if not text.startswith(_IF)], _joined(clauses).removeprefix(_IF)


def describe_condition(condition: Condition) -> str:
    return describe_conditions([condition])


def describe_call(call: str, *, again: bool = False) -> str:
    """An entry's call as an instruction: `double`, `bid 2C`, `bid game in our best major`."""
    role, height = parse_entry_call(call)
    if role == FIXED:
        return _VERBS.get(height) or f"bid {CALL_NAMES[height]}"
    if role < NO_SUIT and (height > 0 or height == GAME):
        return f"bid {CALL_NAMES[5 * (GAME_LEVEL[role] if height == GAME else height) + role]}"
    template = _HEIGHTS.get(height) or f"bid {{}} at the {_LEVELS[height]} level"
    if role == THEIRS and height == CHEAPEST:
        template = "cue-bid {}"
    return template.format("it" if again else ROLES[role].wording)


def _token(token: str) -> str:
    classes = {"any": "any call", "bid": "any bid"}
    return listed(
        [
            classes.get(part.lower()) or " to ".join(CALL_NAMES[parse_call(end)] for end in part.split(".."))
            for part in token.split("|")
        ],
        "or",
    )


def _sequence(tokens: Sequence[str]) -> str:
    """Calls up to the bidder's turn, with the opponents' in parentheses."""
    return " - ".join(f"({_token(t)})" if (len(tokens) - place) % 2 else _token(t) for place, t in enumerate(tokens))


def describe_where(entry: Entry) -> str:
    """The auctions to which an entry applies, capitalised and without a full stop."""
    if entry.scope == "situation":
        return "Nobody has bid" if entry.where.startswith("unopened") else describe_situation(entry.where).rstrip(".")
    tokens = entry.where.split()
    if entry.scope == "auction":
        return f"After exactly {_sequence(tokens)}" if tokens else "As dealer"
    anchor, _ = parse_pattern(entry.where)  # an auction list's calls read as a pattern
    if anchor == OPENING:
        return f"After {_sequence(tokens)}" if tokens else "When nobody has bid"
    calls = _sequence(tokens[1:])
    if anchor == ANYWHERE:
        return f"After any auction that ends {calls}" if calls else "In any auction"
    tagged = f"After {_CALLERS[(len(tokens) - 1) % 4]} “{re.sub('[-_]', ' ', anchor[1:])}” call"
    return f"{tagged}, then {calls}" if calls else tagged


def describe_meaning(entry: Entry) -> str:
    """What an entry's call says beyond its conditions: `artificial, shows hearts, forcing`. May be empty."""
    shown = listed([ROLES[ROLE_INDEX[role]].wording for role in entry.shows.split()])
    parts = (
        "artificial" if entry.artificial else "",
        shown and f"shows {shown}",
        entry.agrees and f"agrees {ROLES[ROLE_INDEX[entry.agrees]].wording}",
        FORCING_WORDS[entry.forcing],
    )
    return ", ".join(filter(None, parts))


def instruction(entry: Entry) -> str:
    """An entry without its auction, for use under a heading: `With 15-17 HCP, bid 1NT.`"""
    role, height = parse_entry_call(entry.call)
    seats = [f"in {_worded(seat)}" for seat in merged(c for c in entry.conditions if c.feature == "seat")]
    phrases, clauses, last = _phrases((c for c in entry.conditions if c.feature != "seat"), entry.call)
    named = last is not None and _role_of(last) == role != FIXED
    action = describe_call(entry.call, again=named and role >= NO_SUIT)
    if last and named and last.feature.partition(".")[2] == _SPARE_FOR.get(height):
        action = "bid it" if height == GAME else "make that bid"
    action = _BY_AGREEMENT.get(entry.call, action) if entry.origin == "generated" else action
    action = f"we may {action}" if entry.optional else action
    action += f" on {entry.share:.0%} of such hands" if entry.share < 1 else ""
    action += f" ({meaning})" if (meaning := describe_meaning(entry)) else ""
    lead = ["failing all else"] * (entry.tier == LAST_RESORT) + seats + [phrases and f"with {phrases}", clauses]
    text = f"{', '.join(filter(None, lead)) or 'with any hand not yet covered'}, {action}."
    return text[0].upper() + text[1:]


def sentence(entry: Entry) -> str:
    """A whole entry: where it applies, to which hands, and its call."""
    where, what = describe_where(entry), instruction(entry)
    return f"{where}. {what}" if entry.scope == "situation" else f"{where}: {what[0].lower()}{what[1:]}"
