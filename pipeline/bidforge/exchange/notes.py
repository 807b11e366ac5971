"""Short explanations of calls, as files and other programs carry them."""

from typing import NamedTuple

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry
from bidforge.bidding.wording import describe_conditions, describe_meaning
from bidforge.bridge.auctions import NO_ENTRY, Auctions
from bidforge.bridge.calls import PASS


class Note(NamedTuple):
    text: str = ""
    alert: bool = False


def meaning_of(entry: Entry) -> str:
    """What an entry says about its call, on one line: the author's words, and then its conditions."""
    words = "" if entry.origin == "generated" else entry.explanation.strip().rstrip(".")
    conditions = describe_conditions(entry.conditions) if entry.conditions or not words else ""
    text, meaning = (
        (" " if words.endswith("?") else ": ").join(filter(None, (words, conditions))),
        describe_meaning(entry),
    )
    return " ".join((f"{text} ({meaning})" if meaning else text).split())


def call_notes(auctions: Auctions, database: Database | None) -> list[Note]:
    """Beside each call, the explanation of the entry that made it. A pass has one only if it is alerted."""
    if database is None:
        return [Note()] * len(auctions.calls)
    notes = {NO_ENTRY: Note()}
    for row in np.unique(auctions.rows[auctions.rows != NO_ENTRY]).tolist():
        entry = database.entry(row)
        notes[row] = Note(meaning_of(entry), entry.alert)
    made = zip(auctions.calls.tolist(), auctions.rows.tolist(), strict=True)
    return [notes[row] if call != PASS or notes[row].alert else notes[NO_ENTRY] for call, row in made]
