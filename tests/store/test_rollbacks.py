from dataclasses import replace

import pytest

from bidforge.bidding.entry import to_frame
from bidforge.store.candidates import ACCEPTED, CHANGE, DROP, LIST, PERSON, REJECTED, WAITING, Verdict
from bidforge.store.collecting import collect


def decide(workspace, candidate, verdict, put=(), drop=()):
    parent = workspace.current()
    workspace.commit(parent, to_frame(put), drop)
    workspace.add_candidates([candidate])
    workspace.add_verdicts([Verdict(candidate=candidate.id, verdict=verdict, reason="", parent=parent, by=PERSON)])


def standing(workspace):
    return {name: rest for name, *rest in workspace.candidates().select("id", "verdict", "by").collect().rows()}


@pytest.fixture
def merged(workspace, candidate, entry):
    """Versions 2 to 5 each merge one kind of candidate."""
    lines = (entry("line1", scope="list", where="1C"), entry("line2", scope="list", where="1C", order=2.0))
    kinds = [
        candidate("add"),
        replace(candidate("change"), change=CHANGE, entry=entry("a", call="2NT")),
        replace(candidate("drop"), change=DROP, entry=entry("b")),
        replace(candidate("list"), change=LIST, lines=lines),
    ]
    for kind in kinds:
        decide(workspace, kind, ACCEPTED, kind.entries, ["b"] * (kind.change == DROP))
    return kinds


@pytest.mark.parametrize("from_snapshot", [False, True])
def test_a_candidate_is_accepted_only_while_it_is_in_the_database(workspace, merged, from_snapshot):
    for version in (1, 5, 3, 2, 4):
        if from_snapshot:
            workspace.restore(workspace.database(version), "a snapshot")
        else:
            workspace.rollback(version)
        wanted = [[ACCEPTED, PERSON]] * (version - 1) + [[WAITING, "rollback"]] * (5 - version)
        assert list(standing(workspace).values()) == wanted
    assert [verdict.verdict for verdict in workspace.verdicts("list")] == [ACCEPTED, WAITING]
    assert collect(workspace, keep=1).spared == [9]
    decide(workspace, merged[3], ACCEPTED, merged[3].entries)
    assert standing(workspace)["list"] == [ACCEPTED, PERSON]


def test_a_rollback_leaves_alone_what_a_later_merge_replaced(workspace, merged):
    workspace.commit(5, to_frame([]), ["entry-add", "line1"])
    workspace.rollback(6)
    assert list(standing(workspace).values()) == [[ACCEPTED, PERSON]] * 4


def test_a_rejection_stands_unless_a_rollback_brings_its_entry_back(workspace, merged, candidate):
    decide(workspace, merged[0], REJECTED, drop=["entry-add"])
    decide(workspace, replace(candidate("never merged"), entry=merged[1].entry), REJECTED)
    workspace.rollback(5)
    assert (standing(workspace)["add"], standing(workspace)["never merged"]) == (
        [ACCEPTED, "rollback"],
        [REJECTED, PERSON],
    )
    assert workspace.verdicts("add")[-1].parent == 1  # which a new rejection goes back to
    workspace.rollback(1)
    assert standing(workspace)["add"] == [REJECTED, PERSON]
