import csv
import hashlib
import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from bidforge import Bidder
from bidforge.bidding.entry import Condition, from_frame
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import parse_calls
from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.exchange import frequent
from bidforge.exchange.dealer_terms import Terms
from bidforge.exchange.exporting import export
from bidforge.exchange.reading import read_boards
from bidforge.simulation.sieve import Sieve
from bidforge.store.workspace import Workspace

DEALER = shutil.which("dealer") or shutil.which("dealer", path="/usr/games")
needs_dealer = pytest.mark.skipif(not DEALER, reason="the dealer program is not installed")
AWKWARD = "=SUM(1,2) <script>x</script> 50% #1 @v\n#INCLUDE a"


@pytest.fixture(autouse=True)
def _less_self_play(monkeypatch):
    monkeypatch.setattr(frequent, "BOARDS", 10_000)


@pytest.fixture
def small(database_of):
    return database_of(
        ("", "1NT", {"hcp": (15, 17), "balanced": (1, 1)}, {"explanation": AWKWARD}),
        ("", "1S", {"hcp": (8, 11), "spades.length": (5, 13), "seat": (3, 3)}, {"explanation": "Light"}),
        ("", "1S", {"hcp": (12, 21), "spades.length": (5, 13)}, {"explanation": "Sound", "id": "12345e678901"}),
        ("1NT", "X", {"hcp": (15, 37)}, {"explanation": "Penalty"}),
        ("1NT P", "2C", {"hcp": (8, 37)}, {"explanation": "Stayman"}),
    )


@pytest.fixture
def exported(tmp_path):
    def exported(database, format, auctions=30):
        return export(database, tmp_path / "out", format, auctions).path.read_text("utf-8-sig")

    return exported


def test_csv_cells_stay_text(small, exported):
    rows = {row["id"]: row for row in csv.DictReader(exported(small, "csv").splitlines(keepends=True))}
    assert set(rows) == {"e1", "e2", "'12345e678901", "e4", "e5"}
    assert rows["e1"]["explanation"] == "'" + AWKWARD
    assert rows["e1"]["conditions"] == "hcp 15-17, balanced"


def test_html_is_whole_and_shows_text_as_text(small, exported):
    page = exported(small, "html")
    assert "&lt;script&gt;x" in page
    assert page.count("<script") == 1
    assert page.count("<li ") == len(small.entries)
    assert {link.removeprefix("#") for link in re.findall(r'(?:href|src)="(.*?)"', page)} <= set(
        re.findall(r'id="(.*?)"', page)
    )


def test_html_files_generated_entries_by_auction_and_situation(database_of, exported):
    generated = {"origin": "generated", "tier": 3}
    database = database_of(
        ("", "1NT", {"hcp": (15, 17)}, {"tag": "notrump"}),
        ("@notrump P", "2C", {"hcp": (8, 37)}),
        ("P 1NT", "X", {"hcp": (16, 37)}, generated | {"scope": "auction", "tier": 2}),
        ("rho-bid/level-1/notrump/neither-acted/free", "X", {"hcp": (18, 37)}, generated | {"scope": "situation"}),
    )
    page = exported(database, "html")
    assert re.findall(r"<h[23] id.*?>(.*?)<", page) == [
        *("Agreements", "Opening bids", "Replies to named calls"),
        *("Exact auctions", "After a 1NT opening", "Situations", "My right-hand opponent has bid"),
    ]
    assert '<a href="#list-e2">replies' in page


def test_bml_has_one_line_a_call(small, exported):
    text = exported(small, "bml")
    assert re.search(r"^1N-\nP  = .*\n2C = Stayman; promises 8\+ HCP", text, re.M)
    assert re.search(r"^\(1N\)-\nP  = .*\nD  = Penalty", text, re.M)
    assert re.search(r"^1S = Sound.*If opened in seat 3: Light", text, re.M)
    assert not re.search(r"<|^#INCLUDE", text, re.M)


def test_bboalert_puts_exceptions_last(small, exported):
    heading, *lines = exported(small, "bboalert").splitlines()
    rows = [line.split(",") for line in lines]
    assert heading.startswith("BBOalert,")
    assert [row[:-1] for row in rows] == [["", "1S"], ["----", "1S"], ["", "1N"], ["1N", "Db"], ["1N--", "2C"]]
    assert rows[0][2] == "12-21 HCP; 5+!S; Sound"
    assert all(len(row[2]) <= 69 and not {"%", "@", "#"} & set(row[2]) for row in rows)


def test_bboalert_presses_alert_and_sends_nothing_to_the_chat(book, exported):
    texts = {
        (row[0], row[1]): row[2] for line in exported(book, "bboalert").splitlines()[1:] if (row := line.split(","))
    }
    assert texts["1N--", "2D"].startswith("Transfer to hearts") and texts["1N--", "2D"].endswith("@A")
    assert "@" not in texts["", "1S"] and 60 < max(map(len, texts.values())) <= 69 and "#" not in str(texts)


def test_vectors_give_each_decision_with_its_working(shipped, exported):
    vectors = list(map(json.loads, exported(shipped, "vectors", 5).splitlines()))
    assert len(vectors) >= 20
    for one in vectors:
        assert str(Bidder(shipped).bid(one["hand"], one["auction"], one["vul"]).call) == one["call"]
        assert one["features"]["hcp"] == sum(
            map({"A": 4, "K": 3, "Q": 2, "J": 1}.get, re.findall("[AKQJ]", one["hand"]))
        )


@pytest.mark.parametrize("format", ["csv", "html", "bml", "bidbase", "parquet", "sqlite"])
def test_no_export_names_a_folder_of_this_machine(small, tmp_path, format):
    entries = small.entries.with_columns(source=pl.lit("/home/secret/mine.bids:3"))
    database = replace(small, entries=entries, info={"system": "/home/secret/mine.bids"})
    assert b"secret" not in export(database, tmp_path / "out", format, 5).path.read_bytes()


def test_the_sql_in_the_docs_finds_an_auction_list(shipped, tmp_path):
    (query,) = re.findall(
        r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs" / "snapshots.md").read_text("utf-8"), re.S
    )
    where = shipped.entries.filter(scope="list")["where"].min()
    lines = from_frame(shipped.entries.filter(scope="list", where=where).sort("order"))
    with closing(sqlite3.connect(export(shipped, tmp_path / "out", "sqlite").path)) as connection:
        rows = connection.execute(query, {"auction": where}).fetchall()
    assert [row[1:] for row in rows] == [(e.call, *c) for e in lines for c in e.conditions or [(None,) * 3]]


def dealt_by(script, tmp_path):
    output = subprocess.run([DEALER, "-s", "1"], input=script.encode(), capture_output=True, check=True).stdout
    (tmp_path / "dealt.pbn").write_bytes(output)
    return read_boards(tmp_path / "dealt.pbn").boards


@needs_dealer
def test_hands_from_a_dealer_script_bid_its_auction(book, exported, tmp_path):
    script = exported(book, "dealer", auctions=12)
    for calls in ("1C", "1D", "1H", "1S", "1NT", "2C", "2H", "1D X", "1S 2C", "1D P 1H", "1S P 2S"):
        boards = dealt_by(f"{script}produce 30\ncondition auction_{calls.replace(' ', '_')}\n", tmp_path)
        auctions, wanted = book.play(boards), parse_calls(calls)
        assert [auctions.calls_of(board)[: len(wanted)] for board in range(len(boards))] == [wanted] * 30


@needs_dealer
def test_dealer_terms_agree_with_the_matcher(book, tmp_path):
    ranges = {
        **{"hcp": (9, 12), "points": (13, 40), "distribution": (2, 3), "balanced": (1, 1), "semibalanced": (0, 0)},
        **{"shape": (4432, 5422), "shortest": (1, 1), "rule_of_20": (20, 45), "rule_of_15": (0, 14), "losers": (7, 8)},
        **{"quick_tricks": (1.5, 2.5), "controls": (3, 4), "intermediates": (2, 2), "stopped": (3, 4), "tens": (1, 1)},
        **{"hearts.stoppers": (0.5, 1), "clubs.stoppers": (2, 2), "spades.points": (10, 12), "spades.lead": (-1, 0)},
        **{"diamonds.over_clubs": (1, 13), "hearts.keycards": (2, 2), "clubs.top5": (2, 3), "spades.hcp": (3, 5)},
        **{"longer_major": (5, 13), "longer_minor": (0, 4), "points(4.5,3,1.5,0.75,0.25)": (10.5, 13.25)},
    }
    conditions, terms = [Condition(name, *ends) for name, ends in ranges.items()], Terms()
    averages = ", ".join(f'average "{n}" ({terms.test("north", condition)})' for n, condition in enumerate(conditions))
    variables = "".join(f"{name} = {text}\n" for name, text in terms.definitions.items())
    boards = dealt_by(f"{variables}produce 1000\naction printpbn, {averages}\n", tmp_path)
    theirs = dict(re.findall(r"^(\d+): ([\d.]+)$", (tmp_path / "dealt.pbn").read_text(), re.M))
    sieve = Sieve(book, [conditions, [], [], []], [], 0)
    for n, condition in enumerate(conditions):
        assert sieve.passed(sieve.steps[n : n + 1], boards.hands, boards.vul).mean() == float(theirs[str(n)]), condition


def test_a_feature_that_dealer_lacks_makes_a_call_only_likely(database_of, exported):
    script = exported(database_of(("", "2C", {"playing_tricks": (8, 13)}), ("", "1NT", {"hcp": (15, 17)})), "dealer")
    assert re.findall(r"^(?:call|likely|auction)_\w{2,3}(?= )", script, re.M) == ["likely_1NT", "likely_2C"]


@pytest.mark.parametrize("format", ["parquet", "sqlite"])
def test_complete_snapshots_bid_as_their_source(book, format, tmp_path):
    boards = random_boards(500, 1)
    copy = Bidder.open(export(book, tmp_path / "out", format).path).database
    assert copy.play(boards).calls.tolist() == book.play(boards).calls.tolist()


def test_the_command_exports_any_version_with_a_checksum(small, tmp_path, capsys):
    workspace, out = Workspace(tmp_path / "workspace"), tmp_path / "book.csv"
    workspace.commit(workspace.create(small, "small"), small.entries.clear(), ["e4"])
    for options, version, entries in (([], 2, 4), (["--version", "1"], 1, 5)):
        assert main(["export", "--out", str(out), "--workspace", str(workspace.path), "--json", *options]) == 0
        done, checksum = json.loads(capsys.readouterr().out), hashlib.sha256(out.read_bytes()).hexdigest()
        assert (done["version"], done["entries"], done["checksum"]) == (version, entries, checksum)
        assert (tmp_path / "book.csv.sha256").read_text() == f"{checksum}  book.csv\n"


def test_a_failed_export_leaves_the_old_file(small, exported, monkeypatch, tmp_path):
    before = exported(small, "csv")
    monkeypatch.setattr("bidforge.exchange.spreadsheet.MAX_ROWS", 2)
    with pytest.raises(BidforgeError, match="use sqlite"):
        exported(small, "csv")
    with pytest.raises(BidforgeError, match="is a folder"):
        export(small, tmp_path, "csv")
    assert (tmp_path / "out").read_text("utf-8-sig") == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "out.sha256"]
