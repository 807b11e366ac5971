"""Reviewing an auction list, whole and line by line."""

from dataclasses import replace

import pytest

from bidforge.bridge.calls import parse_call
from bidforge.errors import BidforgeError
from bidforge.review import conventions, decisions, lines, list_editing, queue, undoing
from bidforge.review.desk import Desk
from bidforge.store.workspace import Workspace

NOTES = "4S: spades 3+, hcp 12+\n3NT: hcp 14+\nP: any"
RAISE, ELEVEN = ("KQ2.AK32.Q432.32", "P P 1S P"), ("KQ2.AQ32.5432.32", "1S P")


@pytest.fixture
def raises(bench):
    return bench.plant_list("raises", "1S P", NOTES)


def edit(bench, original, notes):
    candidate = list_editing.edited_list(bench.desk, replace(list_editing.form_of_list([]), lines=notes), original)
    return decisions.accept(bench.desk, [candidate], override=True)


def test_each_line_shows_how_often_it_applies_and_what_was_called_before(bench, raises):
    game, notrump, rest = found = lines.lines_of(bench.desk, bench.item("raises"))
    assert sum(line.share for line in found) == pytest.approx(1) and rest.share > game.share > notrump.share > 0
    assert game.commonest_before() == [(parse_call("P"), 1.0)]
    for example in lines.boards_for(bench.desk, bench.item("raises"), game):
        assert example.after.contract.startswith("4S") and example.before.contract.startswith("1S")
        assert (example.gain > 0) == (example.after.score - example.before.score > 10)
    decisions.accept(bench.desk, [raises])
    assert lines.lines_of(bench.desk, bench.item("raises"))[0].before == game.before


def test_a_list_goes_in_and_out_whole(bench, raises):
    assert decisions.accept(bench.desk, [raises], pin=True).version == 2
    assert bench.call(*RAISE) == "4S" and bench.desk.database.entries.filter(scope="list")["pinned"].all()
    assert decisions.reject(bench.desk, [raises]).version == 3
    assert bench.desk.database.entries.filter(scope="list").is_empty()
    assert undoing.undo(bench.desk).summary.startswith("Undid rejecting the list after 1S P.")
    assert len(bench.desk.database.entries.filter(scope="list")) == 3


def test_an_edit_replaces_even_pinned_lines_and_a_runs_list_then_cannot(bench, raises):
    decisions.accept(bench.desk, [raises], pin=True)
    current = list_editing.current_list(bench.desk, bench.choice(*RAISE).entry)
    edit(bench, current, "after 1S P\r\n\r\n  4♠ : Spades 3+, HCP 11+  “Game”\r\n  pass: any\r\n")
    assert bench.call(*ELEVEN) == "4S" and bench.choice(*ELEVEN).entry.explanation == "Game"
    assert len(bench.desk.database.entries.filter(scope="list", pinned=True)) == 2
    later = bench.plant_list("later1", "1S P", "4S: spades 3+, hcp 13+\nP: any")
    assert "pinned or edited" in decisions.accept(bench.desk, [later], override=True).summary
    undoing.undo(bench.desk)
    assert (bench.call(*ELEVEN), len(bench.desk.database.entries.filter(scope="list"))) == ("P", 3)


@pytest.mark.parametrize(
    ("notes", "message"),
    [("", "from 1 to 100 lines"), ("P: any\n4S spades 3+", "line 2: write a call"), ("P: any\nP: any", "line 2 says")],
)
def test_a_mistake_names_its_line(bench, raises, notes, message):
    with pytest.raises(BidforgeError, match=message):
        edit(bench, raises, notes)


def test_a_shadowed_line_names_the_one_in_its_way(bench, raises):
    told = edit(bench, raises, "4S: hcp 10+\n3NT: hcp 14+\nP: any").summary
    assert "line 2: it never makes a call: it is shadowed by “With 10+ HCP, bid 4S”" in told


def test_the_queue_is_grouped_by_opening_and_a_longer_auction_finds_fewer(bench, raises):
    bench.plant_list("hearts", "1H P", "P: any")
    bench.plant_list("longer", "1S P 2S", "P: any")

    def found(where=""):
        return [item.candidate.id for item in queue.select(bench.desk, queue.Filter(where=where))[0]]

    assert found()[:4] == ["hearts", "raises", "longer", "good01"]
    assert (found("1S"), found("P 1♠ (P) 2S")) == (["raises", "longer"], ["longer"])


def test_undoing_a_switch_brings_back_the_lists_that_it_set_aside(shipped, tmp_path):
    desk = Desk(Workspace(tmp_path / "ws"))
    assert "Auction lists set aside" in conventions.switch(desk, "bergen-raises", True)
    assert undoing.undo(desk).summary.startswith("Undid switching bergen-raises on.")
    assert set(desk.database.entries["id"]) == set(shipped.entries["id"]) and not undoing.undoable(desk)
