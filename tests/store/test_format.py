import shutil
from pathlib import Path

from bidforge import Bidder
from bidforge.bidding.entry import to_frame
from bidforge.solving.bank import shipped_bank
from bidforge.store.verifying import verify
from bidforge.store.workspace import Workspace


def test_a_workspace_of_format_1_still_works(tmp_path):
    workspace = Workspace(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "old"))
    assert verify(workspace).ok
    assert workspace.database(1).entries["id"].to_list() == ["notrump", "club"]
    assert workspace.database().entries["id"].to_list() == ["notrump", "game"]
    assert len(workspace.bank) == len(shipped_bank()) + 3
    verdicts = workspace.candidates().select("id", "verdict").collect().rows()
    assert verdicts == [("game", "accepted"), ("invite", "waiting")]

    workspace.commit(2, to_frame([workspace.load_candidates(["invite"])[0].entry]), [])
    bidder = Bidder.open(workspace.path)
    assert str(bidder.bid("AK2.KQ2.A432.432").call) == "1NT"
    assert str(bidder.bid("AK2.Q32.5432.432", "1NT P").call) == "2NT"
