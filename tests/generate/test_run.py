"""Whole runs, without Prefect."""

import math

import pytest

from bidforge.bidding.entry import EXACT, Condition, Entry, from_frame, to_frame
from bidforge.bridge.calls import parse_call, parse_calls
from bidforge.bridge.cards import parse_hand
from bidforge.errors import BidforgeError
from bidforge.generate import classic, pace
from bidforge.generate.profile import Profile
from bidforge.generate.proposals import superseded
from bidforge.generate.run import generate
from bidforge.jobs.runner import InProcess
from bidforge.store.candidates import Candidate, Verdict
from bidforge.store.workspace import Workspace
from bidforge.validate.test_cases import unreached


def test_a_run_leaves_the_book_alone_and_gives_each_entry_evidence(run, book, tmp_path):
    workspace = Workspace(tmp_path / "ws")
    summary = run(workspace, from_scratch=True)
    database = workspace.database()
    generated = database.entries.filter(origin="generated")
    assert summary.version == workspace.current() and summary.gain > summary.margin
    assert database.book().entries.sort("id").equals(book.entries.sort("id"))
    assert len(generated) > 10 and (generated["test_hand"] != "").all() and not unreached(database)
    candidates = workspace.candidates().filter(run=summary.run).collect()
    assert len(candidates) == sum(summary.verdicts.values()) and (candidates["reason"] != "").all()
    accepted = candidates.filter(verdict="accepted")
    assert set(generated["where"]) == set(accepted["where"]) and (generated["boards"] > 0).all()
    assert (generated["gain"] > 0).all()

    with pytest.raises(BidforgeError, match="already holds a generated database"):
        run(workspace, from_scratch=True)
    assert run(workspace, boards=2000).parent == summary.version  # an unchanged book is not measured again


def test_a_run_that_merges_nothing_says_so_and_changes_nothing(run, shipped, tmp_path):
    workspace = Workspace(tmp_path / "ws")
    summary = run(workspace, boards=200, lists=1, merge="review")
    assert summary.version is None and "Nothing was merged" in summary.lines()[-1]
    assert workspace.current() == 1 and workspace.database().entries.sort("id").equals(shipped.entries.sort("id"))


def test_a_damaged_critic_is_named_and_replaced(run, tmp_path, caplog):
    workspace = Workspace(tmp_path / "ws")
    run(workspace, boards=200, lists=1)
    (shard,) = (workspace.path / "critic").iterdir()
    shard.write_bytes(shard.read_bytes()[:-9])
    run(workspace, boards=200, lists=1)
    assert f"{shard} is damaged" in caplog.text
    assert len(list((workspace.path / "critic").iterdir())) == 1


def test_the_classic_method_gives_candidates_with_their_optimum(run, tmp_path):
    workspace = Workspace(tmp_path / "ws")
    run(workspace, boards=2000, optima=8, method="classic", from_scratch=True)
    candidates = workspace.candidates().collect()
    assert set(candidates["method"]) == {"classic"} and set(candidates["scope"]) == {"auction"}
    assert (candidates["optimum"] != "").any() and (candidates["reason"] != "").all()


def test_classic_entries_head_for_the_optimum_and_merge_by_widening():
    calls, game = parse_calls("1H 2D 2H P"), parse_call("4H")
    weaker, stronger = (
        classic.entry_for(parse_hand(hand), calls, game) for hand in ("A2.KQJ652.32.K32", "AK2.AKJ65.32.K32")
    )
    (merged,) = from_frame(classic.widen(to_frame([weaker]), [stronger]))
    assert merged.call == "4H"
    assert merged.conditions == (Condition("hcp", 12, 20), Condition("hearts.length", 5, math.inf))
    assert classic.entry_for(parse_hand("A2.KQJ652.32.K32"), parse_calls("2D"), game).call == "2H"
    assert classic.entry_for(parse_hand("A2.KQJ652.32.K32"), parse_calls("4S"), game) is None


@pytest.mark.parametrize("minutes", [1, 3, 30, 420])
@pytest.mark.parametrize("speed", [0.5, 1, 3])
def test_the_pace_keeps_to_the_minutes_on_a_simulated_clock(minutes, speed, monkeypatch):
    clock = [10.0]  # after starting up
    monkeypatch.setattr(pace.time, "monotonic", lambda: clock[0])
    paced, in_spell, spells = pace.ClockPace(Profile(minutes=minutes), 0.0, 2, began=10.0, merged=10.0), False, 0.0

    def spend(seconds):
        clock[0] += seconds
        return seconds

    def checkpoint():
        paced.merge_done(spend(2 + paced.gate_boards() / 60_000 / speed))

    while in_spell or paced.more():
        in_spell = in_spell or paced.situations_due(False)
        spend(paced.solving(last=False)[2])
        if in_spell:
            spells += spend(paced.situation_round()[0] / 15_000 / speed)
            paced.round_done()
            if not (in_spell := not paced.spell_over()):
                spells += spend(paced.test_boards() / 50_000 / speed)
        else:
            work = paced.list_round()[1]
            spend(paced.examples() * pace.OPTIMUM_SECONDS / 2)
            assert spend(work * pace.LIST_SECONDS / 2 / speed) < 200  # the most that a stopped run may lose
            paced.round_done([1.0] * round(work))
        if not in_spell and paced.more() and paced.merge_due():
            checkpoint()
    checkpoint()
    while spend(paced.solving(last=True)[2]):
        pass
    assert clock[0] == pytest.approx(60 * minutes, rel=0.1)
    assert minutes < 30 or 0.6 < spells / clock[0] / Profile().situation_share < 1.3  # a spell comes whole


def test_a_run_by_the_clock_works_until_its_time_is_up(unlisted, monkeypatch):
    """The clock moves ten seconds whenever a job is handed out."""
    clock = [0.0]
    monkeypatch.setattr(pace.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(pace, "LIST_SECONDS", 10.0)
    monkeypatch.setattr(pace, "LEAST_SURVEY", 20_000)
    monkeypatch.setattr(pace, "MOST_GATE_BOARDS", 4000)

    class Ticking(InProcess):
        def map(self, stage, function, jobs):
            clock[0] += 10
            return super().map(stage, function, jobs)

    profile = Profile(minutes=2, seed=1, solve_share=0, optimum_share=0, situation_share=0)
    summary = generate(unlisted, profile, Ticking(), lambda line: None, 0.0)
    assert summary.rounds >= 2 and summary.tried >= 2 and summary.seconds >= 120


def test_a_run_with_several_merges_names_each_and_passes_the_gate_each_time(run, tmp_path, monkeypatch):
    monkeypatch.setattr(pace, "FIXED_SPELL", 1)
    workspace = Workspace(tmp_path / "ws")
    summary = run(workspace, rounds=2, from_scratch=True)
    assert [merge["version"] for merge in summary.merges] == [2, 3] and "New versions: 2, 3." in summary.lines()
    assert summary.gain > max(merge["gain"] for merge in summary.merges) / 2 > 0
    assert all(manifest.note.gain > 0 for manifest in workspace.history()[1:])


def test_a_run_at_matchpoints_bids_for_them_and_reports_in_percent(run, tmp_path):
    workspace = Workspace(tmp_path / "ws")
    summary = run(workspace, from_scratch=True, scoring="matchpoints")
    assert workspace.database().matchpoints and summary.margin < summary.gain < 0.5
    assert f"Gain: {100 * summary.gain:+.4f}" in "".join(summary.lines()) and "percentage points" in str(
        summary.lines()
    )


def test_a_later_twin_takes_a_waiting_candidates_place_unless_a_person_has_decided(tmp_path):
    def candidate(name, run, least):
        place = {"tier": EXACT, "order": 1, "scope": "auction", "where": "1S"}
        entry = Entry(id=name, call="X", conditions=(Condition("hcp", least, math.inf),), **place)
        return Candidate(id=name, run=run, seed=1, parent=1, method="rollouts", change="add", entry=entry)

    workspace = Workspace(tmp_path / "ws")
    workspace.add_candidates([candidate("twin", "1", 12), candidate("unlike", "1", 19), candidate("taken", "1", 13)])
    workspace.add_verdicts(
        Verdict(candidate=name, verdict="waiting", reason="", parent=1) for name in ("twin", "unlike")
    )
    workspace.add_verdicts([Verdict(candidate="taken", verdict="accepted", reason="", parent=1, by="person")])
    (verdict,) = superseded(workspace, [candidate("new", "2", 13)])
    assert (verdict.candidate, verdict.verdict, verdict.by) == ("twin", "rejected", "run")
    assert "candidate new" in verdict.reason
