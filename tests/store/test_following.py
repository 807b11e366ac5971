import pytest

from bidforge.bidding.database import Database
from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.store.following import follow_system
from bidforge.store.opening import open_database
from bidforge.store.workspace import Workspace

SYSTEM = """
convention weak off "A weak notrump"
opening
  1C: hcp 18+
  1D: hcp 15-17
[weak]
opening
  1NT: hcp 12-14
"""


@pytest.fixture
def own(tmp_path, frame):
    """A workspace that follows a user's file, with a convention switched on and one generated entry."""
    (tmp_path / "private").mkdir()
    path, workspace = tmp_path / "private" / "mine.bids", Workspace(tmp_path / "work")
    path.write_text(SYSTEM)
    workspace.create(Database(frame()), str(path))
    workspace.commit(follow_system(workspace, switches={"weak": True}), frame("generated", where="1C P"))
    return workspace, path


@pytest.mark.parametrize("edit", ["", "  2NT: hcp 10-11\n"])
def test_a_moved_system_file_keeps_its_switches_and_entries(own, tmp_path, edit):
    workspace, path = own
    before, moved = set(workspace.database().entries["id"]), path.rename(tmp_path / "renamed.bids")
    moved.write_text(SYSTEM + edit)
    with pytest.raises(BidforgeError, match="give its new place with --system"):
        follow_system(workspace)
    manifest = workspace.manifest(follow_system(workspace, str(moved)))
    assert (manifest.system, manifest.switches) == (str(moved), {"weak": True})
    assert before <= set(workspace.database().entries["id"])
    assert manifest.note.book == ("changed" if edit else "reworded")


def test_another_system_says_which_switches_it_lacks(own, tmp_path, caplog):
    (tmp_path / "other.bids").write_text("opening\n  1C: hcp 10+\n")
    follow_system(own[0], str(tmp_path / "other.bids"))
    assert "switches for weak do not carry over" in caplog.text
    assert own[0].database().entries["call"].to_list() == ["1C"]


@pytest.mark.parametrize("format", ["parquet", "sqlite"])
def test_an_export_has_no_path_of_this_machine(own, tmp_path, format):
    out = tmp_path / f"out.{format}"
    assert main(["export", "--out", str(out), "--auctions", "1", "--workspace", str(own[0].path)]) == 0
    assert b"private" not in out.read_bytes()
    if format in ("parquet", "sqlite"):
        assert set(open_database(out).book().entries["source"]) == {"mine.bids:4", "mine.bids:5", "mine.bids:8"}


def test_a_restored_workspace_needs_no_system_file(own, tmp_path):
    workspace, path = own
    snapshot, restored = str(tmp_path / "out.parquet"), Workspace(tmp_path / "elsewhere")
    assert main(["export", "--out", snapshot, "--workspace", str(workspace.path)]) == 0
    for target in (workspace, restored):
        assert main(["rollback", snapshot, "--workspace", str(target.path)]) == 0
    assert workspace.manifest().system == str(path)  # its own workspace goes on following the file
    path.write_text("opening\n  7NT: any\n")
    assert follow_system(restored) == 1
    path.write_text(SYSTEM)
    manifest = restored.manifest(follow_system(restored, str(path)))
    assert (manifest.switches, manifest.entries, manifest.note.book) == ({"weak": True}, 4, "reworded")
