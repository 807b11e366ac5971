"""From lines to entries: one for each auction under a line's heading and each choice of suits for its variables."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from bidforge.bidding.entry import FORCING, GENERAL_ORDER, make_id, normal_call
from bidforge.bidding.features import CONTRACT, JUDGED, NUMBERS, ROLES, feature
from bidforge.bidding.patterns import ANYWHERE, parse_pattern
from bidforge.bridge.calls import CALL_NAMES, FIRST_BID, format_calls, parse_call, parse_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY
from bidforge.errors import EntryError, did_you_mean
from bidforge.systems.language import MAX_WRITTEN_CONDITIONS, narrowed, parse_conditions, split_conditions
from bidforge.systems.reading import Line, Notes, Scope, choose_from, located
from bidforge.systems.variables import Binding, bindings, fill_calls, fill_prose, fill_words, move_hand, variables_in

MAX_ENTRIES = 200_000
_PUBLIC_ROLES = [role.name for role in ROLES[: CONTRACT + 1]]
_WORD = re.compile(r"[^|.]+")
_BARE_NAME = re.compile(r"[\w-]+")
Fields = dict[str, Any]  # of an Entry


@lru_cache(maxsize=8192)
def normal_pattern(text: str) -> tuple[str, int | None]:
    """A pattern in its stored spelling, and the lowest that the bidding can stand at after it; None if it cannot."""
    anchor, _, rest = text.partition(" ") if text[:1] in (ANYWHERE, "@") else ("", "", text)
    tokens = rest.replace("-", " ").replace("–", " ").replace("(", " ").replace(")", " ").split()
    spelled = [
        _WORD.sub(lambda w: w[0].lower() if w[0].lower() in ("any", "bid") else CALL_NAMES[parse_call(w[0])], token)
        for token in tokens
    ]
    if not anchor and spelled[:1] == ["P"]:
        raise EntryError("an auction starts at the opening bid: for passes before it, use 'seat' or 'passed_hand'")
    pattern, highest = " ".join([anchor.lower(), *spelled]).strip(), FIRST_BID - 1
    for calls in parse_pattern(pattern)[1]:
        if not calls & (1 << FIRST_BID) - 1:
            higher = calls >> highest + 1
            if not higher:
                return pattern, None
            highest += (higher & -higher).bit_length()
    return pattern, highest


def _is_on(scope: Scope, on: Collection[str]) -> bool:
    return all(any(name in on for name in group) for group in scope.needed) and not any(n in on for n in scope.barred)


def _spelled_out(text: str, definitions: dict[str, str]) -> str:
    """Conditions with each defined name replaced by what it stands for."""
    parts = [definitions.get(part.lower(), part) for part in split_conditions(text)]
    parts = [each for part in parts for each in split_conditions(part) if each.lower() != "any"]
    if len(parts) > MAX_WRITTEN_CONDITIONS:  # now, or definitions could multiply one another
        raise EntryError(f"an entry can have at most {MAX_WRITTEN_CONDITIONS} conditions, with its names spelled out")
    for part in parts:
        if _BARE_NAME.fullmatch(part) and part.lower() not in NUMBERS:
            hint = did_you_mean(part, definitions)
            if hint and ("-" in part or not did_you_mean(part, NUMBERS)):
                raise EntryError(f"unknown name {part!r}{hint}")
    return ", ".join(parts)


def _definitions(notes: Notes, on: Collection[str]) -> dict[str, str]:
    """What each name stands for. The last definition wins; a user's beats a shipped one, and a system's its base's."""
    definitions: dict[str, str] = {}
    for line in sorted(notes.definitions, key=lambda line: (not line.shipped, -line.depth)):
        with located(line.source):
            text = _spelled_out(line.conditions, definitions)
            parse_conditions(fill_words(text, bindings(variables_in("", text), ())[0]))
        if _is_on(line.scope, on) or line.subject not in definitions:
            definitions[line.subject] = text
    return definitions


def _share(text: str) -> float:
    written = re.fullmatch(r"(\d*\.?\d+) ?(%?)", text)
    share = float(written[1]) / (100 if written[2] else 1) if written else 0
    if not 0 < share <= 1:
        raise EntryError(f"a share is above 0 and at most 1, or a percentage, not {text[:20]!r}")
    return share


def _roles(text: str, binding: Binding) -> str:
    words = fill_words(text, binding).lower().replace(",", " ").split()
    return " ".join(choose_from(word, _PUBLIC_ROLES, "suit") for word in words)


def _bound(line: Line, conditions: str) -> Iterator[tuple[str, list[Binding]]]:
    """Each auction of a line's heading, with the choices of suits for it."""
    scope, clauses = line.scope, line.clauses
    words = " ".join((line.subject, conditions, *scope.limits, *(clauses.get(c, "") for c in ("shows", "agrees"))))
    for written in scope.patterns:
        variables = variables_in(written, "" if line.subject in ("x", "xx") else line.subject)
        variables |= variables_in("", words.removeprefix(line.subject))
        yield written, bindings(variables, scope.limits)


def _check_size(notes: Notes, definitions: dict[str, str]) -> None:
    """Before any work, and counting lines that are off and suits that prove illegal, which cost as much."""
    count = 0
    for line in notes.lines:
        with located(line.source):
            conditions = _spelled_out(f"{line.conditions},{line.scope.conditions}", definitions)
            count += sum(len(choices) or 1 for _, choices in _bound(line, conditions))
            if count > MAX_ENTRIES:
                raise EntryError(f"a system can have at most {MAX_ENTRIES:,} entries once its variables are filled in")


def _places(line: Line, conditions: str) -> list[tuple[str, str, Binding]]:
    """The pattern, call and binding of each entry. Suits that would make the auction illegal are left out."""
    is_relative, everything = " " in line.subject, line.removes and line.subject.lower() == "all"
    legal: list[tuple[str, str, Binding]] = []
    illegal = legal.copy()
    for written, choices in _bound(line, conditions):
        for binding in choices:
            pattern, highest = normal_pattern(fill_calls(written, binding))
            call = "" if everything else normal_call((fill_words if is_relative else fill_calls)(line.subject, binding))
            is_legal = highest is not None and not (
                call[:1].isdigit() and not is_relative and parse_call(call) <= highest
            )
            (legal if is_legal else illegal).append((pattern, call, binding))
    if not legal and not illegal:
        raise EntryError("no choice of suits meets this line's 'for' clauses")
    return legal or illegal[:1]  # lint reports a line that is illegal in every suit


def _expand(line: Line, definitions: dict[str, str], only_first: bool) -> Iterator[Fields]:
    scope, clauses = line.scope, line.clauses
    conditions = _spelled_out(f"{line.conditions},{scope.conditions}", definitions)
    shared = {
        "tier": scope.tier,
        "scope": "pattern",
        "share": _share(clauses["share"]) if "share" in clauses else 1.0,
        "artificial": "artificial" in clauses,
        "forcing": choose_from(clauses["forcing"].lower(), FORCING[1:], "forcing level")
        if "forcing" in clauses
        else "",
        "optional": "optional" in clauses,
        "alert": "alert" in clauses or "artificial" in clauses,
        "pinned": "pinned" in clauses,
        "convention": scope.convention,
        "test_vul": choose_from(clauses.get("vul", "none").lower(), BIDDER_VULNERABILITY, "vulnerability"),
        "source": line.source,
    }
    if len(clauses.get("agrees", "").split()) > 1 or len(clauses.get("tag", "").split()) > 1:
        raise EntryError("'agrees' and 'tag' take one word each: is a ';' missing?")
    places = _places(line, conditions)
    for pattern, call, binding in places[:1] if only_first else places:
        fields = shared | {
            "where": pattern,
            "call": call,
            "conditions": narrowed(parse_conditions(fill_words(conditions, binding))),
            "explanation": fill_prose(line.explanation, binding),
            "tag": fill_calls(clauses.get("tag", ""), binding).lower().removeprefix("@"),
        }
        fields |= {name: _roles(clauses[name], binding) for name in ("shows", "agrees") if name in clauses}
        if "hand" in clauses:
            first = next(other for _, _, other in places if dict(other).keys() == dict(binding).keys())
            fields["test_hand"] = move_hand(clauses["hand"], first, binding)
        if "auction" in clauses:
            fields["test_auction"] = format_calls(parse_calls(fill_calls(clauses["auction"], binding)))
        yield fields


def _take_out(line: Line, new: list[Fields], filed: dict[str, list[Fields]]) -> bool:
    """Remove the entries of earlier lines that this one removes or replaces. A replacement takes their place.

    Returns whether there were any.
    """
    found = False
    for fields in new:
        listed = filed.get(fields["where"], [])
        old = [other for other in listed if fields["call"] in ("", other["call"])]
        if old:
            found, filed[fields["where"]] = (
                True,
                [other for other in listed if fields["call"] not in ("", other["call"])],
            )
            fields["order"] = min((o["order"] for o in old if o["tier"] == fields["tier"]), default=fields["order"])
    return found


def _check_target(line: Line, new: list[Fields], earlier: list[Line]) -> None:
    """A removal that finds nothing is a mistake, unless what it is for is only switched off."""
    wanted = {(fields["where"], fields["call"]) for fields in new}
    if not any((where, c) in wanted for old in earlier for where, call, _ in _places(old, "") for c in (call, "")):
        raise EntryError(f"there is no earlier entry for {line.subject} under this heading, written the same way")


def _reachable(entries: list[Fields]) -> list[Fields]:
    """Without the entries that go on from a tag that nothing switched on sets."""
    while True:
        anchors = {"@" + fields["tag"] for fields in entries}
        kept = [f for f in entries if f["where"][:1] != "@" or f["where"].partition(" ")[0] in anchors]
        if len(kept) == len(entries):
            return kept
        entries = kept


def _check_headings(notes: Notes) -> None:
    """Report a mistake in a user's heading at its own line. Shipped files may go on from tags that a system lacks."""

    def stem(tag: str) -> str:
        return re.sub(r"-(om|[mxyzw]|clubs|diamonds|hearts|spades)\b", "", tag.lower().removeprefix("@"))

    tags = {stem(line.clauses["tag"]) for line in notes.lines if "tag" in line.clauses}
    for source, patterns in {
        line.scope.heading: line.scope.patterns for line in notes.lines if not line.shipped
    }.items():
        with located(source):
            for written in patterns:
                for binding in bindings(variables_in(written, ""), ())[:1]:
                    normal_pattern(fill_calls(written, binding))
                if written[:1] == "@":
                    choose_from(stem(written.split()[0]), tags, "tag")


def expand_notes(notes: Notes, on: Collection[str]) -> list[Fields]:
    """The entries of a system with these conventions on, in the order in which they are tried."""
    _check_headings(notes)
    definitions = _definitions(notes, on)
    _check_size(notes, definitions)
    filed: dict[str, list[Fields]] = {}
    for number, line in enumerate(notes.lines):
        is_on = _is_on(line.scope, on)
        with located(line.source):
            new = list(_expand(line, definitions, not is_on))  # a line that is off is still checked for typos
            if not is_on:
                continue
            for fields in new:
                fields["order"] = (line.scope.general, line.scope.last, line.depth, number)
            if (line.removes or "replaces" in line.clauses) and not _take_out(line, new, filed):
                _check_target(line, new, notes.lines[:number])
        for fields in () if line.removes else new:
            filed.setdefault(fields["where"], []).append(fields)

    entries = _reachable([fields for listed in filed.values() for fields in listed])
    entries.sort(key=lambda fields: (fields["tier"], fields["order"]))
    seen: Counter[str] = Counter()
    for order, fields in enumerate(entries):
        key = f"{fields['convention']}:{fields['where']}:{fields['call']}:{[*map(tuple, fields['conditions'])]}"
        seen[key] += 1
        fields["id"], fields["order"] = make_id(key, seen[key]), order + GENERAL_ORDER * fields["order"][0]
        # Conditions are tested in order, and those that need the trick count are the slow ones.
        fields["conditions"] = tuple(sorted(fields["conditions"], key=lambda c: feature(c.feature).stage == JUDGED))
    return entries
