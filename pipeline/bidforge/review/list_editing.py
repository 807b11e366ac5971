"""Editing a whole list, written as system notes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bidforge.bidding.entry import EXACT, LIST_ORDER, SITUATION, Entry, from_frame, make_id, normal_call
from bidforge.bidding.notes import format_conditions, note_lines
from bidforge.errors import BidforgeError, EntryError
from bidforge.review.desk import Desk
from bidforge.review.editing import MAX_EXPLANATION, Form
from bidforge.review.submission import written
from bidforge.store.candidates import LIST, REVIEW, Candidate, list_id
from bidforge.systems.language import narrowed, parse_conditions

MAX_LINES = 100
_LINE = re.compile(r'([^:]+):([^"“]*)(?:["“](.*)["”])?')


def current_list(desk: Desk, line: Entry) -> Candidate:
    """The list that an entry is in, as a candidate that would leave it as it is."""
    lines = from_frame(desk.database.entries.filter(scope=line.scope, where=line.where).sort("order"))
    return written(desk.workspace.current(), LIST, replace(line, id=list_id(line.scope, line.where)), lines)


def form_of_list(lines: Sequence[Entry]) -> Form:
    return Form(lines="\n".join(note_lines(lines)))


def _read_line(text: str, blank: Entry) -> Entry:
    if not (found := _LINE.fullmatch(text)):
        raise EntryError('write a call, a colon and its conditions, as in 2H: hearts 5+, hcp 8-10 "Competing"')
    if len(explanation := " ".join((found[3] or "").split())) > MAX_EXPLANATION:
        raise EntryError(f"an explanation can have at most {MAX_EXPLANATION} characters")
    conditions = narrowed(parse_conditions(found[2]))
    return replace(blank, call=normal_call(found[1].strip()), conditions=conditions, explanation=explanation)


def _read_lines(text: str, heading: Entry) -> list[Entry]:
    tier = EXACT if heading.scope == "list" else SITUATION
    blank = Entry(id="", tier=tier, order=0, scope=heading.scope, where=heading.where, call="P", origin="generated")
    typed = [
        line for line in map(str.strip, text.splitlines()) if line and not line.lower().startswith(("#", "after "))
    ]
    if not 0 < len(typed) <= MAX_LINES:
        raise EntryError(f"a list has from 1 to {MAX_LINES} lines")
    lines = []
    for number, line in enumerate(typed, 1):
        try:
            lines.append(_read_line(line, replace(blank, source=REVIEW)))
        except BidforgeError as error:
            raise EntryError(f"line {number}: {error}") from None
    return lines


def edited_list(desk: Desk, form: Form, original: Candidate) -> Candidate:
    """A line that reads as before stays the entry that it was. Like any edited generated entry, all are pinned."""

    def reading(line: Entry) -> tuple[str, str]:
        return line.call, format_conditions(line.conditions)

    known, lines = {reading(line): line for line in original.lines}, dict[str, Entry]()
    for line in _read_lines(form.lines, original.entry):
        same = known.get(reading(line)) or replace(line, id=make_id(line.where, *reading(line)))
        if same.id in lines:
            raise EntryError(f"line {len(lines) + 1} says what an earlier line does")
        lines[same.id] = replace(same, explanation=line.explanation, pinned=not form.unpinned)
    kept_order = list(lines) == [line.id for line in original.lines]
    ordered = [line if kept_order else replace(line, order=LIST_ORDER + n) for n, line in enumerate(lines.values())]
    return written(form.seen_version(desk), LIST, original.entry, ordered)
