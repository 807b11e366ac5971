from dataclasses import replace

import polars as pl
import pytest

from bidforge.bridge.calls import parse_call, parse_calls
from bidforge.bridge.cards import parse_hand
from bidforge.errors import BidforgeError
from bidforge.review import conventions, decisions, editing, evidence, queue, undoing
from bidforge.review.submission import assess
from bidforge.store.following import follow_system

NOTRUMP, FOURTEEN = "AK2.KQ2.A432.J32", "AK2.KQ2.Q432.432"
ASKER, WEAK_ASKER = "KQ32.K432.432.32", "KQ32.Q432.432.32"


def change(bench, entry, override=True, **typed):
    candidate = editing.edited(bench.desk, replace(editing.form_of(entry), **typed), entry)
    return decisions.accept(bench.desk, [candidate], override=override)


def disagree(bench, hand, auction, call, **typed):
    form = editing.form_for(bench.desk.database, parse_calls(auction), parse_hand(hand), 0, parse_call(call))
    decisions.accept(bench.desk, [editing.edited(bench.desk, replace(form, **typed), None)], override=True)
    return form


def test_every_shipped_entry_survives_its_form(shipped):
    for row in shipped.entries.select((pl.col("scope") != "list").arg_true()).to_series():
        entry = shipped.entry(row)
        read = editing.read_form(shipped, editing.form_of(entry), entry)
        assert replace(read, origin=entry.origin, pinned=entry.pinned) == entry


def test_an_explanation_needs_no_statistics_and_changes_no_call(bench):
    decisions.accept(bench.desk, bench.candidates("good01"))
    entry = editing.entry_of(bench.desk, "e-good01")
    decision = change(bench, entry, override=False, explanation="Bid what you can make")
    assert (decision.verdicts[0].reason, decision.verdicts[0].boards) == ("it changes no call", 0)
    edited = editing.entry_of(bench.desk, "e-good01")
    assert (edited.explanation, edited.pinned, edited.origin) == ("Bid what you can make", True, "generated")


def test_an_edited_candidate_replaces_the_original(bench):
    original = bench.candidates("good01")[0]
    form = replace(editing.form_of(original.entry), conditions="HCP 13+\r\n\r\npartner 3+,")
    decisions.accept(bench.desk, [editing.edited(bench.desk, form, original.entry)], instead_of=original)
    assert [bench.call(hand, "1S P") for hand in ("KQ2.AJ32.Q432.32", "KQ2.AQ32.Q432.32")] == ["P", "4S"]
    assert bench.verdicts("good01") == ["rejected"]
    undoing.undo(bench.desk)
    assert bench.verdicts("good01") == ["waiting"] and bench.call("KQ2.AQ32.Q432.32", "1S P") == "P"


def test_an_edit_of_the_book_outlasts_the_file_and_keeps_its_place(bench):
    both = "AKQ32.KQ2.K32.32"
    change(bench, bench.choice(NOTRUMP).entry, conditions="hcp 14-17\nbalanced")
    change(bench, bench.choice("AKQ32.K32.432.32").entry, before=bench.choice(NOTRUMP).entry.id)
    assert follow_system(bench.workspace) == bench.workspace.current() == 3
    for name, on in (("smolen", True), ("stayman", False), ("stayman", True)):  # each renumbers the book
        conventions.switch(bench.desk, name, on)
        assert [bench.call(hand) for hand in (FOURTEEN, both, "K32.AKQ32.KQ2.32")] == ["1NT", "1S", "1NT"]
    undone = [undoing.undo(bench.desk).summary for _ in range(5)]
    assert [told.split()[1] for told in undone] == ["switching"] * 3 + ["accepting"] * 2
    assert [bench.call(hand) for hand in (FOURTEEN, both)] == ["P", "1NT"]
    assert follow_system(bench.workspace) == 11 and not bench.workspace.manifest().switches


def test_entries_leave_and_come_back_with_their_convention(bench):
    change(bench, bench.choice(ASKER, "1NT P").entry, conditions="hcp 8-10, longer_major 4")
    disagree(bench, WEAK_ASKER, "1NT P", "2C")
    hands = WEAK_ASKER, "KQ32.KQ32.432.32"
    assert bench.choice(WEAK_ASKER, "1NT P").entry.artificial
    told = conventions.switch(bench.desk, "weak-clubs", True)
    assert told.startswith("Switched stayman off, weak-clubs on.") and "entries of yours no longer apply" in told
    assert [bench.call(hand, "1NT P") for hand in hands] == ["P", "P"]
    assert conventions.switch(bench.desk, "smolen", True).startswith("Switched stayman on, smolen on, weak-clubs off.")
    assert [bench.call(hand, "1NT P") for hand in hands] == ["2C", "2C"]


@pytest.mark.parametrize(("reach", "calls"), [("auction", "3NT P"), ("pattern", "3NT 3NT")])
def test_disagreeing_makes_an_entry_that_beats_the_one_that_bid(bench, reach, calls):
    hand = "KQ2.A32.Q432.432"
    assert disagree(bench, hand, "1NT P", "3NT", reach=reach).conditions == "hcp 10-12\nbalanced"
    assert [bench.call(hand, auction) for auction in ("1NT P", "P P 1NT P")] == calls.split()


def test_only_entries_without_a_file_can_be_removed(bench):
    decisions.accept(bench.desk, bench.candidates("good01"))
    decisions.accept(bench.desk, [editing.removal(bench.desk, "e-good01")], override=True)
    assert bench.call("KQ2.AK32.Q432.32", "1S P") == "P"
    with pytest.raises(BidforgeError, match=r"small\.bids"):
        editing.removal(bench.desk, bench.choice(NOTRUMP).entry.id)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"conditions": "hpc 10+"}, "did you mean 'hcp'"),
        ({"conditions": "hcp 12-10"}, "backwards"),
        ({"call": ""}, "give the call"),
        ({"call": "8S"}, "not a call"),
        ({"call": "1C"}, "not higher"),
        ({"hand": "AK2.KQ2.A432.J3"}, "12 cards"),
        ({"auction": "P P P P"}, "over"),
        ({"before": "gone"}, "choose its place again"),
        ({"reach": "everywhere"}, "applies to one of"),
        ({"explanation": "x" * 301}, "at most 300"),
    ],
)
def test_a_mistake_is_named(bench, typed, message):
    with pytest.raises(BidforgeError, match=message):
        editing.edited(bench.desk, replace(editing.Form("hcp 10+", "3NT", auction="1NT P"), **typed), None)


def test_a_stale_edit_does_not_overwrite_a_newer_one(bench):
    opening = bench.choice(NOTRUMP).entry
    change(bench, opening, conditions="hcp 14-17, balanced")
    stale = change(bench, opening, conditions="hcp 16-17, balanced", version="1")
    assert stale.version is None and "has changed since version 1" in stale.summary and bench.call(FOURTEEN) == "1NT"


def test_a_meaning_stays_with_its_call_and_can_be_cleared(bench):
    stayman = bench.choice(ASKER, "1NT P").entry

    def read(**typed):
        entry = editing.read_form(bench.desk.database, replace(editing.form_of(stayman), **typed), stayman)
        return entry.artificial, entry.forcing

    assert read(conditions="hcp 8+") == (True, "round")
    assert read(call="3NT") == read(natural="on") == (False, "")


def test_an_edit_that_passes_shows_the_boards_that_it_changes(bench):
    good = bench.candidates("good01")[0].entry
    outcome = assess(bench.workspace, editing.edited(bench.desk, editing.form_of(good), good))
    assert outcome.verdicts[0].verdict == "accepted"
    assert evidence.impact(bench.desk, queue.Item(outcome.candidates[0], outcome.verdicts[0])).changed > 100


def test_a_new_entry_leaves_the_books_words_for_its_call(bench):
    disagree(bench, FOURTEEN, "", "1NT")
    assert bench.choice(NOTRUMP).shows.explanation == "Balanced"
