from dataclasses import replace

import pytest

from bidforge.bidding.entry import to_frame
from bidforge.errors import BidforgeError
from bidforge.review import decisions, queue
from bidforge.store.candidates import CHANGE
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
        ("rejecting 1 candidate", ["accepted", "rejected"], "4S"),
        ("accepting 1 candidate", ["rejected", "rejected"], "P"),
        ("rejecting 2 candidates", ["waiting", "waiting"], "P"),
    ):
        assert decisions.undoable(desk) == words
        decisions.undo(desk)
        assert (bench.verdicts("good01", "loser1"), bench.call(*RAISE)) == (verdicts, call)
    assert bench.workspace.database().entries.sort("id").equals(start)
    assert [verdict.by for verdict in queue.history(desk, "good01")] == ["run", *["person"] * 3, *["undo"] * 3]
    with pytest.raises(BidforgeError, match="no decision to undo"):
        decisions.undo(desk)


def test_undo_brings_back_what_was_shadowed_and_keeps_later_work(bench):
    decisions.accept(bench.desk, bench.candidates("good01"))
    wider = bench.plant("wider1", bench.item("good01").candidate.entry.where, "game partner", "hcp 11+, partner 3+", 1)
    decisions.accept(bench.desk, [wider])
    assert "e-good01" not in bench.workspace.database().entries["id"]
    bench.workspace.commit(3, to_frame([bench.item("good02").candidate.entry]))  # as a run would
    decisions.undo(bench.desk)
    assert set(bench.workspace.database().entries.filter(origin="generated")["id"]) == {"e-good01", "e-good02"}


def test_validating_again_keeps_a_candidate_waiting(bench):
    decisions.hold(bench.desk, bench.candidates("good01")[0])
    verdict = bench.item("good01").verdict
    assert verdict.verdict == "waiting" and verdict.reason.startswith("it gains") and bench.workspace.current() == 1
