import json

import pytest

from bidforge.cli import main


@pytest.fixture
def review(bench, capsys):
    def run(*words, status=0):
        assert main(["review", *words, "--workspace", str(bench.workspace.path)]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return run


def test_list_and_show(review):
    assert [row["id"] for row in review("list", "--json", "--limit", "2")] == ["good01", "good02"]
    assert "1 of 2 candidates" in review("list", "--where", "right-hand opponent", "--limit", "1")
    assert "With 12+ HCP" in review("show", "good01")
    shown = review("show", "good01", "--json")
    assert (shown["entry"]["conditions"], shown["expected_gain"]) == ("hcp 12+, partner 3+", 0.04)
    assert shown["wins"][0]["gain"] > 0 > shown["losses"][0]["gain"]


def test_an_auction_list_reads_as_system_notes(review, bench):
    bench.plant_list("raises", "1S P", "4S: spades 3+, hcp 12+\nP: any")
    assert "after 1S P\n      4S: spades 3+, hcp 12+\n      P:  any" in review("list", "--auction", "1S")
    assert "P 100%" in (shown := review("show", "raises")) and "The whole database: +" in shown
    assert [line["before"] for line in review("show", "raises", "--json")["lines"]] == [{"P": 1}] * 2


def test_deciding(review, bench):
    assert "--override" in review("accept", "loser1", status=1)
    assert review("accept", "loser1", "--override", "--json")["candidates"][0]["override"]
    assert "Undid accepting the entry “With 8-10 HCP" in review("undo")
    assert "Rejected 2 candidates" in review("reject", "--all", "--where", "opponents silent", "--note", "not my style")
    assert "Note: not my style" in review("show", "good02")
    assert bench.verdicts("good01", "faulty") == ["rejected", "waiting"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["show", "nothing"], "no candidate 'nothing'"),
        (["reject"], "give the ids"),
        (["reject", "good01", "nothing"], "no candidate"),
        (["reject", "good01", "--note", "x" * 2001], "at most 2,000"),
        (["list", "--where", "1S 1C"], "illegal auction"),
        (["undo"], "no decision"),
    ],
)
def test_bad_input_changes_nothing(review, bench, words, message):
    assert message in review(*words, status=2)
    assert bench.verdicts("good01") == ["waiting"]


def test_options_may_come_first_and_a_mistyped_workspace_is_refused(bench, tmp_path, capsys):
    assert main(["review", "--workspace", str(bench.workspace.path), "--json", "list"]) == 0
    assert len(json.loads(capsys.readouterr().out)) == 4
    assert main(["review", "list", "--workspace", str(tmp_path / "none")]) == 2
    assert not (tmp_path / "none").exists()
