"""The gate, the list of changes, and their commands, on a tiny system with planted faults."""

import json
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from bidforge.bidding.database import Database
from bidforge.bidding.entry import BOOK, Condition, Entry, to_frame
from bidforge.bridge.boards import random_boards
from bidforge.check import trust
from bidforge.check.regression import FAILED, WARNED, check, check_workspace
from bidforge.cli import main
from bidforge.exchange.reading import read_boards
from bidforge.match.changes import difference
from bidforge.match.sources import Source, spread
from bidforge.store.differences import entry_changes
from bidforge.store.snapshots import write_snapshot
from bidforge.store.workspace import Workspace

STRONG, MIDDLING = "AK2.KQ2.A432.J32", "AQ2.KQ2.5432.432"


def entry(name, order, where, call, low, high, hand):
    conditions, tested = (Condition("hcp", low, high),), {"test_hand": hand, "test_auction": where}
    return Entry(
        id=name, tier=BOOK, order=order, scope="auction", where=where, call=call, conditions=conditions, **tested
    )


OPEN, RAISE = entry("open", 1, "", "1NT", 15, 17, STRONG), entry("raise", 2, "1NT P", "3NT", 10, 15, MIDDLING)
RASH = replace(entry("rash", 3, "", "3NT", 11, 11, MIDDLING), source="<script>alert(1)</script>\x07:3")


def database(*entries):
    return Database(to_frame(entries))


BASE = database(OPEN, RAISE)


@pytest.fixture(scope="module")
def source(deals):
    return Source(spread(deals, 8000, 0), "test")


def failed(report):
    return [test.name for test in report.tests if test.status == FAILED]


def test_rewording_and_renumbering_pass(source):
    report = check(database(replace(RAISE, order=20), replace(OPEN, explanation="Balanced", order=10)), BASE, source)
    assert (report.passed, report.changes, report.culprits) == (True, {"changed": 1}, [])
    assert report.tests[0].figures["as_bid"].mean == 0


@pytest.mark.parametrize(
    ("entries", "culprit"),
    [
        ((OPEN, RAISE, RASH), ("rash", "added")),
        ((OPEN,), ("raise", "dropped")),
        ((OPEN, replace(RAISE, call="7NT")), ("raise", "changed")),
    ],
)
def test_a_planted_loss_is_caught_and_named(source, entries, culprit):
    report = check(database(*entries), BASE, source)
    assert "match" in failed(report)
    assert [(found.id, found.change) for found in report.culprits] == [culprit]
    assert report.culprits[0].cost == report.tests[0].figures["as_bid"]


def test_a_gain_passes(source):
    assert check(BASE, database(OPEN, RAISE, RASH), source).passed


def test_a_loss_within_the_tolerance_only_warns(source):
    assert check(database(OPEN), BASE, source, tolerance=5).tests[0].status == WARNED


def test_gaps_are_counted_by_who_takes_them(source):
    taken = database(replace(OPEN, origin="generated"), replace(RAISE, origin="generated"))
    figures = check(taken, BASE, source).tests[1].figures
    assert figures["gaps"] == pytest.approx(100)
    assert figures["fall_through"] == pytest.approx(100 * (taken.play(source.boards).rows < 0).mean())
    assert figures["baseline_gaps"] == pytest.approx(100 * (BASE.play(source.boards).rows < 0).mean())


def test_a_test_hand_fails_only_when_it_newly_misses(source):
    missing = database(OPEN, replace(RAISE, test_hand=STRONG))
    assert failed(check(missing, BASE, source)) == ["test hands"]
    assert check(missing, missing, source).tests[4].status == WARNED


def test_an_entry_with_no_test_hand_only_warns(source):
    assert check(database(OPEN, replace(RAISE, test_hand="")), BASE, source).tests[4].status == WARNED


def test_a_test_hand_that_drifts_with_the_measurements_only_warns(source, shipped):
    judged = database(OPEN, replace(RAISE, conditions=(Condition("partner_hcp", 0, 14.5),)))
    measured = replace(judged, model=shipped.model)
    assert check(judged, judged, source).tests[4].figures["missed"] == 0
    assert check(measured, judged, source).tests[4].status == WARNED


def test_a_forcing_call_that_is_passed_fails(source):
    forcing = database(replace(OPEN, scope="pattern", forcing="round"), RAISE)
    report = check(forcing, BASE, source)
    assert "trust" in failed(report)
    assert "forcing call passed" in report.tests[3].details[0]


def test_changes_are_found_by_field_and_by_relative_order():
    old = database(OPEN, RAISE, RASH)
    new = database(replace(RASH, order=0), OPEN, replace(RAISE, conditions=(Condition("hcp", 9, 15),), gain=1.0))
    found = dict(entry_changes(new.entries, old.entries).select("id", "fields").iter_rows())
    assert found == {"rash": ["order"], "open": ["order"], "raise": ["conditions"]}


def test_a_difference_counts_the_boards_of_each_entry():
    boards, new = random_boards(3000, 0), database(replace(OPEN, explanation="Balanced"), RASH)
    found = difference(new, BASE, boards)
    counts = {change.id: (change.change, change.touches, change.alters) for change in found.changes}
    opened, raised = (int((BASE.play(boards).rows == row).sum()) for row in range(2))
    rash = int((new.play(boards).rows == 1).sum())
    assert counts == {
        "rash": ("added", rash, rash),
        "raise": ("dropped", raised, raised),
        "open": ("changed", opened, 0),
    }
    assert (found.altered, found.indirectly) == (rash + raised, 0)


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """Runs commands in a workspace whose second version has the rash entry."""
    workspace = Workspace(tmp_path / "workspace")
    workspace.commit(workspace.create(BASE, "sayc"), to_frame([RASH]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def command(line):
        name, *words = line.split()
        code = main([name, "--workspace", "workspace", "--boards", "2000", *words])
        out, err = capsys.readouterr()
        return code, json.loads(out) if "--json" in words else out + err

    return command


def test_check_compares_with_the_version_before_and_writes_its_files(run, tmp_path):
    code, text = run("check --html out/a.html --junit a.xml --json-file a.json")
    assert code == 1
    assert text.startswith("version 2 against version 1: 2,000 boards")
    assert json.loads((tmp_path / "a.json").read_text())["culprits"][0]["id"] == "rash"
    assert "with 11 HCP, bid 3NT" in ElementTree.parse("a.xml").find(".//testcase[@name='match']/failure").text
    page = (tmp_path / "out/a.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert not any(word in page for word in ("<script", "src=", "href="))


def test_the_nightly_check_takes_a_baseline(run, monkeypatch):
    monkeypatch.setattr("bidforge.check.regression.BOARDS", 2000)
    assert [check_workspace("workspace", baseline=version).passed for version in (None, 2)] == [False, True]


def test_an_unexpected_call_fails_the_check(run, tmp_path):
    (tmp_path / "cases.csv").write_text(f"hand,auction,expected\n{STRONG},,1NT\n{MIDDLING},,1C\n")
    code, report = run("check 1 --expect cases.csv --json")
    assert code == 1
    assert report["tests"][-1]["details"][0].startswith(f"line 3: {MIDDLING} after '', vul none, calls P, not 1C")


def test_an_edited_system_is_checked_against_the_version_as_it_is(run, tmp_path):
    (tmp_path / "mine.bids").write_text("system mine\n[standard]\nopening\n  7NT: hcp 15-17\n")
    code, report = run("check 1 --system mine.bids --json")
    assert (code, report["candidate"], report["baseline"]) == (1, "mine.bids", "version 1")
    assert report["culprits"][0]["source"].endswith("mine.bids:4")


@pytest.mark.parametrize("other", ["v2", "current", "book", "workspace", "workspace@2", "two.parquet", "two.sqlite"])
def test_every_name_for_one_database_scores_exactly_nothing(run, tmp_path, other):
    if other.startswith("two"):
        write_snapshot(Workspace("workspace").database(), tmp_path / other, other[4:])
    _, report = run(f"match 2 {other} --json")
    assert report["as_bid"] == report["doubled"] == {"mean": 0, "margin": 0, "count": 2000}


def test_a_match_report_adds_up_and_writes_the_worst_boards(run, tmp_path):
    _, report = run("match previous --pbn worst.pbn --top 3 --json")
    assert sum(kind["part"] for kind in report["breakdown"]) == pytest.approx(report["as_bid"]["mean"])
    assert report["costliest"][0][0]["id"] == "rash"
    assert read_boards(tmp_path / "worst.pbn").boards.deal.tolist() == [0, 0, 1, 1, 2, 2]


def test_a_python_object_plays_and_is_ranked(run, tmp_path):
    (tmp_path / "quiet_bot.py").write_text(
        "class Bot:\n    def bid(self, hand, auction, vul):\n        return 'Pass'\n"
    )
    _, report = run("match 2 quiet_bot:Bot 1 --scoring butler --boards 400 --json")
    first, *others = report["standings"]
    assert (first["player"], {standing["player"] for standing in others}) == (
        "version 1",
        {"quiet_bot:Bot", "version 2"},
    )
    assert first["as_bid"]["mean"] == pytest.approx(-sum(standing["as_bid"]["mean"] for standing in others))


def test_two_files_of_one_name_are_two_players(run, tmp_path):
    for folder, call in (("a", "'P'"), ("b", "'P' if auction else '7NT'")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "bot.py").write_text(f"class Bot:\n def bid(self, hand, auction, vul): return {call}\n")
    assert run("match a/bot.py:Bot b/bot.py:Bot --boards 50 --json")[1]["as_bid"]["mean"] > 5


def test_diff_lists_the_added_entry(run):
    assert "added rash\n                  + " in run("diff")[1]
    assert run("diff 2 1 --json")[1]["counts"] == {"added": 0, "changed": 0, "dropped": 1}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check --baseline 9", "version 9"),
        ("check --expect absent.csv", "absent.csv"),
        ("check --deals absent.pbn", "absent.pbn"),
        ("match previus", "did you mean 'previous'"),
        ("match epbot", "give the path of its library"),
        ("match absent_module:bot", "cannot load absent_module:bot"),
        ("match json:__doc__", "has no method bid"),
        ("match 1 --non-scorer zero", "needs --scoring matchpoints"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(run, line, message):
    code, text = run(line)
    assert (code, text.count("\n")) == (2, 1)
    assert message in text


@pytest.mark.parametrize(
    ("origin", "count", "status"), [("generated", 1, WARNED), ("generated", 30, FAILED), ("book", 1, FAILED)]
)
def test_one_new_trust_fault_fails_only_an_edit_of_the_book(source, monkeypatch, origin, count, status):
    changed = database(OPEN, RAISE, replace(RASH, origin=origin))
    fault = SimpleNamespace(kind="forcing call passed", entry=OPEN)
    monkeypatch.setattr(trust, "trust_faults", lambda faulty, *_: [fault] * count * (faulty is changed))
    assert [test.status for test in check(changed, BASE, source).tests if test.name == "trust"] == [status]
