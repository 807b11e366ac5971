import pytest

from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.exchange.saving import check_target, save_text
from bidforge.files import DATA
from bidforge.store.snapshots import write_snapshot
from bidforge.store.workspace import Workspace


@pytest.fixture
def files(tmp_path, monkeypatch, database_of):
    monkeypatch.chdir(tmp_path)
    database = database_of(("", "1NT", {"hcp": (15, 17)}))
    Workspace("work").create(database, str(tmp_path / "notes.txt"))
    write_snapshot(database, tmp_path / "kept.parquet")
    for name in ("club.pbn", "cases.csv", "mine.bids", "mine.hands", "notes.txt", "player.py"):
        (tmp_path / name).write_text("the user's own")
    (tmp_path / "link.pbn").symlink_to("club.pbn")
    (tmp_path / "store").symlink_to("work/versions")
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "match --deals club.pbn --pbn club.pbn",
        "match --deals club.pbn --pbn link.pbn",
        "match player.py:Quiet --pbn player.py",
        "match book:kept.parquet --pbn kept.parquet",
        "check --expect cases.csv --junit ./cases.csv",
        "check --baseline kept.parquet --html kept.parquet",
        "check --html report --json-file report",
        "check --junit notes.txt",
        "check --html work/nights/latest.md",
        "export --format csv --out mine.bids",
        "export --format csv --out mine.hands",
        "export --format csv --out work/versions/00000001.json",
        "export --format parquet --out store/00000002.json",
        "export --format csv --out work/workspace.json",
        "export --out kept.parquet --workspace kept.parquet",
        "deal --out work/bank/deals.pbn",
    ],
)
def test_an_output_never_replaces_an_input_a_system_or_the_store(files, capsys, command):
    before, (name, *words) = files(), command.split()
    assert main([name, "--workspace", "work", *words]) == 2
    assert "cannot write" in capsys.readouterr().err and files() == before


def test_shipped_data_is_no_place_for_an_output():
    with pytest.raises(BidforgeError, match="shipped data"):
        check_target(DATA / "databases" / "sayc.parquet")


def test_other_files_can_be_written_and_written_again(files, tmp_path):
    for name in ("work/report.html", "versions/report.html", "club.pbn", "new.bids"):
        save_text(tmp_path / name, ["♠"])
        assert (tmp_path / name).read_bytes() == "♠".encode()
