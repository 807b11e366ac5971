"""Decisions against real runs of the generator."""

import shutil
import time
from dataclasses import replace

import pytest

from bidforge.bidding.entry import from_frame
from bidforge.generate import checkpoint as merging
from bidforge.generate.pace import FixedPace
from bidforge.generate.profile import Profile, Work
from bidforge.generate.run import generate
from bidforge.jobs.runner import InProcess
from bidforge.review import decisions, editing, queue, undoing
from bidforge.review.submission import entries_by_id
from bidforge.store.candidates import ADD, CHANGE, DROP
from bidforge.store.workspace import Workspace
from bidforge.systems.language import parse_conditions
from bidforge.validate.refusals import allowed, are_twins


def run(workspace, boards=8000, **settings):
    profile = Profile(work=Work(rounds=1, boards=boards, lists=4), seed=1, **settings)
    return generate(workspace, profile, InProcess(), lambda line: None, time.monotonic())


def of_run(bench, summary, verdict):
    return [item.candidate for item in queue.select(bench.desk, queue.Filter(verdict, summary.run))[0]]


def test_review_holds_everything_and_rejections_last(bench, monkeypatch):
    monkeypatch.setattr(FixedPace, "gate_boards", lambda self: 60_000)  # enough to show that a correction gains
    first = run(bench.workspace, merge="review")
    waiting = of_run(bench, first, "waiting")
    corrections = [candidate for candidate in waiting if candidate.method == "correction"]
    assert bench.workspace.current() == 1 and not first.verdicts["accepted"] and len(waiting) > len(corrections) > 0

    rejected = [candidate for candidate in waiting if candidate.method == "rollouts"][:3] + corrections[:1]
    decisions.reject(bench.desk, rejected)
    second = run(bench.workspace)  # the same seed and parent, so it finds the same entries
    proposed = of_run(bench, second, "all")
    assert {new.entry.id for new in proposed} & {old.entry.id for old in waiting}
    assert not {new.entry.id for new in of_run(bench, second, "accepted")} & {old.entry.id for old in rejected}
    assert not [c for c in of_run(bench, second, "accepted") if c.method == "correction"]
    book = [bench.workspace.database(v).book().entries.sort("id") for v in (1, None)]
    assert book[0].equals(book[1])

    undoing.undo(bench.desk)
    assert decisions.accept(bench.desk, corrections[:1], override=True).version
    assert editing.entry_of(bench.desk, corrections[0].entry.id).conditions == corrections[0].entry.conditions


def test_a_run_replaces_a_bad_entry_unless_it_is_pinned_or_edited(bench, tmp_path):
    decisions.accept(bench.desk, bench.candidates("loser1"), override=True)
    held = editing.entry_of(bench.desk, "e-loser1")
    free = Workspace(shutil.copytree(bench.workspace.path, tmp_path / "free"))
    free.commit(2, free.database().entries.filter(id=held.id).with_columns(pinned=False))
    opening = bench.choice("AK2.KQ2.A432.J32").entry
    edit = editing.edited(bench.desk, replace(editing.form_of(opening), conditions="hcp 16, balanced"), opening)
    decisions.accept(bench.desk, [edit], override=True)

    assert run(bench.workspace, situation_share=1).version and run(free, situation_share=1).version
    now = entries_by_id(bench.desk.database, [held.id, opening.id])
    assert (now[held.id], now[opening.id].conditions) == (held, edit.entry.conditions)
    assert bench.choice(held.test_hand, held.test_auction).entry == held
    assert not [
        e for e in from_frame(free.database().entries) if (e.call, e.conditions) == (held.call, held.conditions)
    ]


def test_reviewing_during_a_run_loses_neither_side(bench, monkeypatch):
    """A reviewer acts at the worst moments: after the run has validated, and before it commits."""
    prepare, objections = merging.prepare_merge, []
    first = bench.plant(
        "first1", bench.item("good01").candidate.entry.where, "game partner", "hcp 14+, partner 4+", 1e-3
    )

    def interrupted(validation, trial):
        if bench.verdicts(first.id) == ["waiting"]:
            decisions.accept(bench.desk, [first], override=True, pin=True)
        elif not objections:
            rarest = min(validation.having("accepted"), key=lambda candidate: validation.verdicts[candidate.id].boards)
            objections.append(replace(rarest, id="objection", run="night-1"))
            bench.workspace.add_candidates(objections)
            decisions.reject(bench.desk, objections)
        return prepare(validation, trial)

    monkeypatch.setattr(merging, "prepare_merge", interrupted)
    summary = run(bench.workspace, boards=20_000)
    ids = set(bench.desk.database.entries["id"])
    merged = {line.id for candidate in of_run(bench, summary, "accepted") for line in candidate.lines}
    assert summary.version == 3 and merged & ids and ids.isdisjoint(line.id for line in objections[0].lines)
    pinned = editing.entry_of(bench.desk, first.entry.id)
    assert bench.choice(pinned.test_hand, pinned.test_auction).entry == pinned


def test_what_a_person_accepts_removes_or_keeps_stays_so(bench):
    decisions.accept(bench.desk, bench.candidates("good01", "good02"))
    decisions.accept(bench.desk, [editing.removal(bench.desk, "e-good02")], override=True)
    good, gone = (replace(c, id=f"new-{c.id}") for c in bench.candidates("good01", "good02"))
    retune, drop = replace(good, change=CHANGE), replace(good, id="drop01", change=DROP)

    def passing(*candidates):
        return allowed(candidates, bench.workspace, bench.desk.database, bench.desk.database)

    assert passing(retune, gone) == [retune] and passing(drop) == [drop]
    bench.workspace.add_candidates([drop])
    decisions.reject(bench.desk, [drop])
    assert passing(drop) == []
    with bench.workspace.running("night-2"):
        undoing.undo(bench.desk)
        undoing.undo(bench.desk)
        decisions.reject(bench.desk, bench.candidates("good01"))
        decisions.accept(bench.desk, bench.candidates("good01"))
        assert passing(retune) == []


def test_a_twin_in_other_words_is_known_by_its_test_hand(bench):
    good = bench.candidates("good01")[0]
    good = replace(good, entry=replace(good.entry, test_hand="KQ2.AK32.Q432.32", test_auction="1S P"))
    bench.workspace.add_candidates([good])
    decisions.reject(bench.desk, [good])
    others = [
        replace(good, id=text, change=ADD, entry=replace(good.entry, id=text, conditions=parse_conditions(text)))
        for text in ("points 13+", "controls 4+", "controls 7+")
    ]
    assert allowed(others, bench.workspace, bench.desk.database, bench.desk.database) == others[2:]


@pytest.mark.parametrize(
    ("one", "other", "twins"),
    [
        ("hcp 12+, partner 3+", "hcp 13+, partner 3+, losers 8-", True),
        ("fit.tricks 9.6+", "fit.tricks 9.9+", True),
        ("fit.tricks 9.6+", "fit.tricks 11+", False),
        ("hcp 12+", "hcp 12-", False),
        ("vulnerable", "vulnerable 1+", True),
        ("vulnerable", "not vulnerable", False),
    ],
)
def test_near_twins(bench, one, other, twins):
    entry = bench.candidates("good01")[0].entry
    assert are_twins(*(replace(entry, conditions=parse_conditions(text)) for text in (one, other))) == twins
