import json
import shutil

import pytest

from bidforge import Bidder
from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.store.opening import open_database, open_system, shipped_database
from bidforge.store.snapshots import write_snapshot
from bidforge.store.workspace import Workspace

HAND = "AK2.KQ2.A432.J32"
READERS = [["bid", HAND], ["explain", "1NT"], ["deal", "-n", "1"], ["history"], ["verify"]]
READERS += [[command, "--boards", "50"] for command in ("check", "match", "diff")]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "words", [*READERS, ["gc"], ["rollback", "1"], ["export", "--out", "a.csv"]], ids=lambda w: w[0]
)
def test_a_missing_path_is_an_error(tmp_path, capsys, words):
    assert main([*words, "--workspace", "gorren"]) == 2
    assert "no workspace, file or shipped system 'gorren' (did you mean 'goren'?)" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("place", ["typo", "", "a\0b", "typo.parquet", "no/such/folder"])
def test_bidder_refuses_what_is_not_there(place):
    with pytest.raises(BidforgeError):
        Bidder.open(place)


def test_the_default_workspace_need_not_exist_except_for_a_gate(capsys):
    assert main(["bid", HAND]) == 0 and capsys.readouterr().out.startswith("1NT")
    assert main(["check"]) == main(["verify"]) == 2  # $BIDFORGE_WORKSPACE names it in these tests


def test_a_shipped_name_gives_that_system_unless_a_workspace_has_the_name(tmp_path, workspace):
    (tmp_path / "2over1").mkdir()
    assert Bidder.open("2over1").database is Bidder.open("2/1").database is shipped_database("2over1")
    shutil.copytree(workspace.path, tmp_path / "goren")
    assert open_database("goren").entries["id"].to_list() == [*"abc"]


def test_a_system_file_has_the_shipped_situation_entries_behind_it(tmp_path):
    (tmp_path / "mine.txt").write_text("extends goren\nopening\n  2D: hcp 17, balanced\n")
    bidder, goren = Bidder.open("mine.txt"), shipped_database("goren").entries
    assert str(bidder.bid(HAND).call) == "2D"
    behind = bidder.database.entries.filter(origin="generated")
    assert behind.filter(scope="situation").equals(goren.filter(origin="generated", scope="situation"))
    assert behind.filter(behind["where"].str.starts_with("2D")).is_empty()


@pytest.mark.parametrize("place", ["small.bids", "small.parquet"])
def test_commands_that_read_take_a_file(tmp_path, capsys, place):
    (tmp_path / "small.bids").write_text("opening\n  2D: hcp 17, balanced\n")
    write_snapshot(open_database("small.bids").book(), tmp_path / "small.parquet")
    for words in READERS:
        assert main([*words, "--workspace", place, "--json"]) in ((0, 1) if words[0] == "check" else (0,))
    assert json.loads(capsys.readouterr().out.splitlines()[0])["call"] == "2D"
    assert [entry.call for entry in open_system(place).entries] == ["2D"]
    assert main(["gc", "--workspace", place]) == 2 and "needs a workspace" in capsys.readouterr().err


@pytest.mark.parametrize("inside", ["bank/", "bank/statement.csv", "optima/notes.txt"])
def test_another_folder_is_never_adopted(tmp_path, inside):
    (tmp_path / inside.split("/")[0]).mkdir()
    (tmp_path / inside).touch()
    assert main(["rollback", "shipped", "--workspace", str(tmp_path)]) == 2
    assert len(list(tmp_path.iterdir())) == 1


def test_rollback_shipped_keeps_the_system(tmp_path, workspace, frame):
    workspace.commit(1, frame(), system="goren")
    assert main(["rollback", "shipped", "--workspace", str(workspace.path)]) == 0
    assert Workspace(workspace.path).manifest().system == "goren"
