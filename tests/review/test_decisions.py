from dataclasses import replace

import pytest

from bidforge import Bidder
from bidforge.bidding.entry import to_frame
from bidforge.errors import BidforgeError
from bidforge.review import decisions, editing, queue, undoing
from bidforge.review.submission import assess
from bidforge.store.candidates import CHANGE
from bidforge.store.collecting import collect
from bidforge.store.verifying import verify
from bidforge.systems.language import parse_conditions

RAISE = "KQ2.AK32.Q432.32", "1S P"


def test_accepting_validates_merges_and_records(bench):
    assert bench.call(*RAISE) == "P"
    decision = decisions.accept(bench.desk, bench.candidates("good01"), note="obvious")
    verdict, entry = bench.item("good01").verdict, bench.choice(*RAISE).entry
    assert (decision.version, bench.call(*RAISE)) == (2, "4S")
    assert (verdict.verdict, verdict.by, verdict.note, verdict.override) == ("accepted", "person", "obvious", False)
    assert entry.gain == verdict.gain > 3 and entry.test_hand and not entry.pinned
    assert not verify(bench.workspace).faults


def test_accepting_twice_changes_nothing(bench):
    decisions.accept(bench.desk, bench.candidates("good01"))
    assert decisions.accept(bench.desk, bench.candidates("good01")).version is None
    assert bench.verdicts("good01") == ["accepted"] and bench.workspace.current() == 2


def test_a_failed_test_needs_an_override_which_is_recorded_and_pins(bench):
    refused = decisions.accept(bench.desk, bench.candidates("loser1", "faulty"))
    assert (refused.version, refused.overridable) == (None, {"loser1"})
    decisions.accept(bench.desk, bench.candidates("loser1", "faulty"), override=True)
    verdict = bench.item("loser1").verdict
    assert bench.verdicts("loser1", "faulty") == ["accepted", "rejected"]
    assert verdict.override and verdict.reason.startswith("accepted although it loses")
    assert bench.choice("KQ2.K432.J32.432", "1S").entry.pinned


def test_bulk_acceptance_is_one_version_and_takes_one_change_an_entry(bench):
    rival = replace(bench.candidates("good01")[0], id="rival1")
    bench.workspace.add_candidates([rival])
    decision = decisions.accept(bench.desk, bench.candidates("good01", "good02", "rival1", "loser1"), pin=True)
    assert bench.verdicts("good01", "good02", "rival1", "loser1") == ["accepted", "accepted", "waiting", "rejected"]
    assert decision.version == 2 and "2 did not pass" in decision.summary
    assert bench.choice(*RAISE).entry.pinned


def test_a_candidate_for_an_old_version_is_validated_against_the_current_one(bench):
    wider = bench.plant("wider1", bench.item("good01").candidate.entry.where, "game partner", "hcp 11+, partner 3+", 1)
    decisions.accept(bench.desk, [wider])
    decision = decisions.accept(bench.desk, bench.candidates("good01"), override=True)
    assert decision.version is None and not decision.overridable
    assert decision.verdicts[0].parent == 2 and "shadow" in decision.verdicts[0].reason


def test_a_waiting_change_cannot_replace_an_entry_pinned_since(bench):
    good = bench.candidates("good01")[0]
    entry = replace(good.entry, conditions=parse_conditions("hcp 11+, partner 3+"))
    bench.workspace.add_candidates([replace(good, id="retune", change=CHANGE, entry=entry)])
    decisions.accept(bench.desk, [good], pin=True)
    decision = decisions.accept(bench.desk, bench.candidates("retune"), override=True)
    assert decision.version is None and "pinned or edited" in decision.summary


def test_a_refusal_does_not_lift_a_rejection(bench):
    decisions.reject(bench.desk, bench.candidates("loser1"), "absurd")
    decisions.accept(bench.desk, bench.candidates("loser1"))
    assert (bench.item("loser1").verdict.by, bench.item("loser1").verdict.note) == ("person", "absurd")


def test_undo_goes_back_one_decision_at_a_time(bench):
    desk, start = bench.desk, bench.workspace.database().entries.sort("id")
    decisions.reject(desk, bench.candidates("good01", "loser1"))
    decisions.accept(desk, bench.candidates("good01"))
    decisions.reject(desk, bench.candidates("good01"))
    assert bench.call(*RAISE) == "P"
    for words, verdicts, call in (
        ("rejecting the entry “With 12+ HCP", ["accepted", "rejected"], "4S"),
        ("accepting the entry “With 12+ HCP", ["rejected", "rejected"], "P"),
        ("rejecting 2 candidates", ["waiting", "waiting"], "P"),
    ):
        assert undoing.undoable(desk).words.startswith(words)
        undoing.undo(desk)
        assert (bench.verdicts("good01", "loser1"), bench.call(*RAISE)) == (verdicts, call)
    assert bench.workspace.database().entries.sort("id").equals(start)
    assert [verdict.by for verdict in queue.history(desk, "good01")] == ["run", *["person"] * 3, *["undo"] * 3]
    with pytest.raises(BidforgeError, match="no decision to undo"):
        undoing.undo(desk)


@pytest.mark.parametrize("how", ["undo", "removal"])
def test_a_shadowed_entry_is_named_kept_and_back_at_work_afterwards(bench, how):
    decisions.accept(bench.desk, bench.candidates("good01"))
    wider = bench.plant("wider1", bench.item("good01").candidate.entry.where, "game partner", "hcp 11+, partner 3+", 1)
    assert "reaches 1 other entry" in (told := decisions.accept(bench.desk, [wider]).summary) and "12+ HCP" in told
    bench.workspace.commit(3, to_frame([bench.item("good02").candidate.entry]))  # as a run would
    if how == "undo":
        undoing.undo(bench.desk)
    else:
        decisions.accept(bench.desk, [editing.removal(bench.desk, "e-wider1")], override=True)
    assert set(bench.workspace.database().entries.filter(origin="generated")["id"]) == {"e-good01", "e-good02"}
    assert bench.choice(*RAISE).entry.id == "e-good01" and bench.choice(*RAISE).entry.test_hand


def test_undo_after_a_later_run_has_changed_the_entry_says_what_it_did(bench):
    good = bench.candidates("good01")[0]

    def tuned(least):
        return replace(good.entry, conditions=parse_conditions(f"hcp {least}+, partner 3+"))

    decisions.accept(bench.desk, [good])
    bench.workspace.add_candidates([replace(good, id="retune", change=CHANGE, entry=tuned(11))])
    decisions.accept(bench.desk, bench.candidates("retune"))
    bench.workspace.commit(3, to_frame([tuned(10)]))  # as a run would
    assert "A later change had replaced 1 candidate, and it stays" in undoing.undo(bench.desk).summary
    assert bench.choice(*RAISE).entry.conditions == tuned(10).conditions
    assert undoing.undo(bench.desk).version == 5 and bench.call(*RAISE) == "P"


def test_decisions_can_be_taken_back_after_gc(bench):
    opening = bench.choice("AK2.KQ2.A432.J32").entry
    edit = editing.edited(bench.desk, replace(editing.form_of(opening), conditions="hcp 16, balanced"), opening)
    decisions.accept(bench.desk, [edit], override=True)
    decisions.accept(bench.desk, bench.candidates("good01"))
    decisions.reject(bench.desk, bench.candidates("good02", "loser1", "faulty"))
    for _ in range(2):
        bench.workspace.commit(bench.workspace.current(), to_frame([]))
    assert collect(bench.workspace, keep=1).versions == [1, 2, 3]
    decisions.reject(bench.desk, bench.candidates("good01"))
    assert bench.call(*RAISE) == "P"
    undoing.undo(bench.desk)
    assert bench.call(*RAISE) == "4S"
    decisions.reject(bench.desk, [edit])
    assert bench.choice("AK2.KQ2.A432.J32").entry == opening


def test_nothing_decided_elsewhere_is_overturned_unseen(bench):
    decisions.reject(bench.desk, bench.candidates("loser1"))
    shown = undoing.undoable(bench.desk).stamp
    decisions.accept(bench.desk, bench.candidates("good01"))
    with pytest.raises(BidforgeError, match="has been accepted since"):
        decisions.reject(bench.desk, bench.candidates("good01"), seen={"good01": "waiting"})
    with pytest.raises(BidforgeError, match="has been rejected since"):
        decisions.accept(bench.desk, bench.candidates("loser1"), override=True, seen={"loser1": "waiting"})
    with pytest.raises(BidforgeError, match="the latest decision is now accepting"):
        undoing.undo(bench.desk, shown)
    assert bench.verdicts("good01", "loser1") == ["accepted", "rejected"]


def test_what_is_shown_before_accepting_is_what_accepting_finds(bench):
    shown = assess(bench.workspace, bench.candidates("good01")[0])
    decision = decisions.accept(bench.desk, bench.candidates("good01"))
    assert decision.verdicts[0].reason == shown.verdicts[0].reason
    assert bench.workspace.manifest().note.gain == shown.merge.gain.mean > 0
    entry = shown.candidates[0].entry
    assert Bidder(bench.desk.database).bid(entry.test_hand, entry.test_auction, entry.test_vul).entry.id == entry.id


def test_validating_again_keeps_a_candidate_waiting(bench):
    decisions.hold(bench.desk, bench.candidates("good01")[0])
    verdict = bench.item("good01").verdict
    assert verdict.verdict == "waiting" and verdict.reason.startswith("it gains") and bench.workspace.current() == 1
