"""Editing an entry or writing a new one: from a form of text fields to a candidate, and back."""

import math
import re
import secrets
from dataclasses import dataclass, replace

from bidforge.bidding.database import Database
from bidforge.bidding.entry import (
    BOOK,
    EXACT,
    FIXED,
    LAST_RESORT,
    SITUATION,
    Condition,
    Entry,
    normal_call,
    parse_entry_call,
)
from bidforge.bidding.explaining import options
from bidforge.bidding.features import feature
from bidforge.bidding.index import NONE
from bidforge.bidding.notes import format_conditions
from bidforge.bidding.position import Position
from bidforge.bidding.wording import bounds
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.calls import CALL_NAMES, PASS, REDOUBLE, format_calls, strain_of
from bidforge.bridge.cards import (
    BIDDER_VULNERABILITY,
    CLUBS,
    DIAMONDS,
    HEARTS,
    NOTRUMP,
    SPADES,
    STRAIN_NAMES,
    format_hand,
    holding,
    parse_hand,
    parse_vulnerability,
)
from bidforge.errors import EntryError
from bidforge.review.desk import Desk
from bidforge.review.evidence import placement
from bidforge.review.submission import entries_by_id, written
from bidforge.review.table import hand_values
from bidforge.store.candidates import ADD, CHANGE, DROP, PERSON, REVIEW, Candidate
from bidforge.systems.language import narrowed, parse_conditions

MAX_EXPLANATION = 300
LAST = "last"
REACHES = {
    "auction": "after exactly this auction",
    "pattern": "after this auction, whatever passes came first",
    "situation": "in every auction of this kind",
}
_MEANING = ("artificial", "forcing", "shows", "agrees", "tag", "alert")


@dataclass(frozen=True)
class Form:
    """What a person types."""

    conditions: str = ""  # one a line, or with commas between
    call: str = ""
    before: str = ""  # the id of the entry to go ahead of, or LAST; empty leaves an entry in its place
    explanation: str = ""
    hand: str = ""  # the test hand,
    auction: str = ""  # which for a new entry also says where it applies,
    vul: str = "none"
    reach: str = "auction"  # together with one of REACHES
    unpinned: str = ""  # not empty lets runs go on changing a generated entry
    natural: str = ""  # not empty clears what the call means
    lines: str = ""  # a whole list, as system notes
    version: str = ""  # the one that the page showed

    def seen_version(self, desk: Desk) -> int:
        current = desk.workspace.current()
        return min(int(self.version), current) if self.version.isdecimal() and len(self.version) < 10 else current


def _lines(conditions: tuple[Condition, ...]) -> str:
    plain = [Condition(c.feature, *bounds(c)) if "|" in feature(c.feature).wording else c for c in conditions]
    lines = "\n".join(format_conditions([condition]) for condition in plain)
    return re.sub(r"(-[\d.]+)-$", r"<= \1", lines, flags=re.MULTILINE)  # easier to read than `-1.5-`


def form_of(entry: Entry) -> Form:
    test = {"hand": entry.test_hand, "auction": entry.test_auction, "vul": entry.test_vul}
    return Form(_lines(entry.conditions), entry.call, explanation=entry.explanation, reach=entry.scope, **test)


def _like(hand: int, call: int) -> tuple[Condition, ...]:
    """Conditions for hands like this one, as far as they bear on the call."""
    values = hand_values(hand)
    lengths = {suit: holding(hand, suit).bit_count() for suit in (SPADES, HEARTS, DIAMONDS, CLUBS)}
    strength = Condition("hcp", max(values["hcp"] - 1, 0), values["hcp"] + 1)
    strain = strain_of(call) if call > REDOUBLE else None
    if strain == NOTRUMP and values["semibalanced"]:
        return strength, Condition("balanced" if values["balanced"] else "semibalanced", 1, 1)
    if strain in lengths and lengths[strain] >= 3:
        return strength, Condition(f"{STRAIN_NAMES[strain]}.length", lengths[strain])
    return strength, *(Condition(f"{STRAIN_NAMES[s]}.length", max(n - 1, 0), n + 1) for s, n in lengths.items())


def form_for(database: Database, calls: list[int], hand: int | None, vul: int, call: int | None) -> Form:
    """A new entry for an auction. Given a hand and its call, it is for hands like that, and goes first."""
    form = Form(auction=format_calls(calls), vul=BIDDER_VULNERABILITY[vul], call=CALL_NAMES.get(call, ""))  # type: ignore[arg-type]
    if hand is None:
        return form
    row = Position(database, calls).choose(hand, vul)[1]
    before = LAST if row == NONE or database.entry(row).tier == LAST_RESORT else database.entry(row).id
    conditions = "" if call is None else _lines(_like(hand, call))
    return replace(form, conditions=conditions, hand=format_hand(hand), before=before)


def rivals(database: Database, entry: Entry | None, auction: str) -> list[Entry]:
    """The entries that an entry can be put ahead of, in order. A generated one stays in its own list."""
    if entry and (entry.origin == "generated" or not entry.test_hand):
        listed = placement(database, entry)[0]
    else:
        position = Position(database, parse_auction(auction))
        listed = [] if position.over else [option.entry for option in options(position)]
    tiers = [entry.tier] if entry and entry.tier == LAST_RESORT else range(LAST_RESORT)
    return [other for other in listed if other.tier in tiers and not (entry and other.id == entry.id)]


def _placed(entry: Entry, listed: list[Entry], before: str) -> Entry:
    """Orders that a person gives are never whole numbers, as the book's are."""
    if not listed:
        return entry
    if before == LAST:
        return replace(entry, tier=listed[-1].tier, order=(listed[-1].order + math.floor(listed[-1].order) + 1) / 2)
    place = next((place for place, other in enumerate(listed) if other.id == (before or listed[0].id)), None)
    if place is None:
        raise EntryError("the entry that this one was to go ahead of does not apply here: choose its place again")
    after = listed[place]
    floor = max([math.ceil(after.order) - 1, *(other.order for other in listed[:place] if other.tier == after.tier)])
    return replace(entry, tier=after.tier, order=(floor + after.order) / 2)


def _definition(database: Database, form: Form) -> Entry | None:
    """The entry that says what the form's call means after its auction."""
    calls, (role, call) = parse_auction(form.auction), parse_entry_call(form.call)
    if role != FIXED or form.reach == "situation":
        return None
    return Position(database, [*calls, call]).definition(len(calls))


def _meant(database: Database, form: Form, entry: Entry, original: Entry | None) -> Entry:
    """A meaning belongs to a call. With another call, an entry takes the meaning that the book gives that one."""
    if form.natural or (original and original.call != entry.call and entry.origin != "generated"):
        defined = None if form.natural else _definition(database, form)
        return replace(entry, **{name: getattr(defined or Entry, name) for name in _MEANING})
    return entry


def _blank(database: Database, form: Form) -> Entry:
    """A new entry, without its conditions. If the book says what its call means here, it means the same."""
    calls = parse_auction(form.auction)
    position = Position(database, calls)
    if position.over:
        raise EntryError("that auction is over, so there is no call to make")
    if form.reach not in REACHES:
        raise EntryError(f"an entry applies to one of: {', '.join(REACHES)}")
    opened = calls[next((place for place, made in enumerate(calls) if made != PASS), len(calls)) :]
    tier, where = {
        "auction": (EXACT, format_calls(calls)),
        "pattern": (BOOK, format_calls(opened)),
        "situation": (SITUATION, position.situation),
    }[form.reach]
    defined = _definition(database, form)
    meaning = {name: getattr(defined, name) for name in (*_MEANING, "convention")} if defined else {}
    entry = Entry(id=secrets.token_hex(6), tier=tier, order=0.5, scope=form.reach, where=where, call=form.call)
    return replace(entry, origin=PERSON, source=REVIEW, **meaning)


def read_form(database: Database, form: Form, original: Entry | None) -> Entry:
    """The entry that a form describes."""
    if len(form.explanation) > MAX_EXPLANATION:
        raise EntryError(f"an explanation can have at most {MAX_EXPLANATION} characters")
    if not form.call.strip():
        raise EntryError("give the call to make, such as 2H, X or 'game fit'")
    entry = original or _blank(database, form)
    conditions = parse_conditions(",".join(form.conditions.splitlines()))
    untouched = original and conditions == parse_conditions(_lines(original.conditions).replace("\n", ","))
    entry = replace(
        entry,
        conditions=entry.conditions if untouched else narrowed(conditions),
        call=normal_call(form.call),
        explanation=" ".join(form.explanation.split()),
        test_hand=format_hand(parse_hand(form.hand)) if form.hand.strip() else "",
        test_auction=format_calls(parse_auction(form.auction)),
        test_vul=BIDDER_VULNERABILITY[parse_vulnerability(form.vul)],
    )
    entry = _meant(database, form, entry, original)
    if form.before or not original:
        entry = _placed(entry, rivals(database, original, form.auction), form.before)
    # A generated entry stays one, since the matcher keeps only those to natural calls.
    return replace(entry, pinned=not form.unpinned) if entry.origin == "generated" else replace(entry, origin=PERSON)


def entry_of(desk: Desk, name: str) -> Entry:
    found = entries_by_id(desk.database, [name])
    if not found:
        raise EntryError(f"the database has no entry {name[:60]!r}")
    return found[name]


def edited(desk: Desk, form: Form, original: Entry | None) -> Candidate:
    entry = read_form(desk.database, form, original)
    return written(form.seen_version(desk), CHANGE if entries_by_id(desk.database, [entry.id]) else ADD, entry)


def is_removable(entry: Entry) -> bool:
    """An authored entry would come back from its file."""
    return entry.origin == "generated" or entry.source == REVIEW


def removal(desk: Desk, name: str) -> Candidate:
    entry = entry_of(desk, name)
    if not is_removable(entry):
        raise EntryError(f"this entry comes from {entry.source}: remove it there, or switch its convention off")
    return written(desk.workspace.current(), DROP, entry)
