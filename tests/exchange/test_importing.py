"""Entries in and out of spreadsheets. The rows in BidBase's columns are invented."""

import csv
import io
import json

import pytest

from bidforge import Bidder
from bidforge.bidding.database import Database
from bidforge.bidding.entry import to_frame
from bidforge.bridge.boards import random_boards
from bidforge.cli import main
from bidforge.exchange import frequent
from bidforge.exchange.bidbase_writing import COLUMNS
from bidforge.exchange.exporting import export
from bidforge.exchange.importing import import_table
from bidforge.systems.loading import load_system


@pytest.fixture
def imported(tmp_path):
    def imported(text, encoding="utf-8"):
        (tmp_path / "sheet.csv").write_bytes(text.encode(encoding))
        done = import_table(tmp_path / "sheet.csv", tmp_path / "mine.bids", replace=True)
        return Database(to_frame(load_system(tmp_path / "mine.bids").entries)), done.left_out

    return imported


def calls(database, auction, *hands, vul="none"):
    return " ".join(str(Bidder(database).bid(hand, auction, vul).call) for hand in hands)


def sheet(rows, columns=COLUMNS, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def test_our_own_export_comes_back_bidding_alike_however_a_spreadsheet_saves_it(book, imported, tmp_path):
    rows = list(csv.DictReader(export(book, tmp_path / "out.csv", "csv").path.read_text("utf-8-sig").splitlines()))
    german = {"true": "WAHR", "false": "FALSCH"}
    for row in rows:
        row |= {name: german.get(cell, cell) for name, cell in row.items()}
        row |= {"order": row["order"].replace(".", ","), "share": "1", "where": row["where"].removeprefix("'")}
    database, left_out = imported("My system;;\r\n\r\n" + sheet(rows, list(rows[0]), delimiter=";"), "utf-16")
    boards = random_boards(3000, 0)
    assert not left_out and len(database.entries) == len(book.entries)
    assert (database.play(boards).calls == book.play(boards).calls).all()


def test_new_rows_follow_the_one_above_and_bad_ones_are_named(imported):
    database, left_out = imported(
        'Where,Call,Conditions,Order,Scope\n,1S,spades 5+,7,\n,1n,"hcp 15-17, balanced",,\n,1H,hearts 5+,3,\n'
        "1S P,2S,hpc 6-9,,\nx,P,any,,situation\n@stayman P,2D,any,,\n1S P,4S,spades 5+,100000,list\n"
    )
    assert calls(database, "", "AKQ32.KQ2.K32.32", "AK2.KQ2.A432.J32", "AK432.KQ432.2.32") == "1S 1NT 1H"
    assert calls(database, "P 1S P", "K5432.K2.5432.32") == "4S"
    assert [place for place, _ in left_out] == ["line 5", "line 6", "line 7"] and "did you mean 'hcp'" in left_out[0][1]


def test_bidbase_rows_are_tried_in_its_order_and_mean_what_it_means(imported):
    rule = {"Prior_Bids": "1C-D", "Bid_Order_Number": "900000"}
    database, left_out = imported(
        sheet(
            [
                rule | {"Bid": "P", "Bid_Order_Number": "990000"},
                rule | {"Bid": "1x", "HCP": "6+", "xNum": "4+", "xHCP": "3+", "sNum": "x", "hNum": "x", "dNum": "<=H"},
                rule | {"Bid": "R", "Dist_Pts": "T14+", "Vul": "F", "Bid_Order_Number": "10000"},
                rule | {"Bid": "2N", "Losers": "7"},
                rule | {"Bid": "3C", "cNum": "5+", "cHCP": "1stop"},
                rule | {"Bid": "3N", "Pct_Used": "0"},
                rule | {"Bid_Order_Number": "ZZZZZZ"},
            ]
        )
    )
    hands = "KJ32.KQ432.32.32", "KJ32.KQ32.432.32", "KQ32.J5432.32.32", "KJ3.KQ32.65432.2"
    assert calls(database, "1C X", *hands) == "1H 1S 1S P"
    assert calls(database, "P 1C X", "AK32.KQ432.32.32", "AK32.KQ43.432.32", vul="they") == "XX 1S"
    assert [reason for _, reason in left_out] == [
        "it counts losers otherwise than we do",
        "it counts stoppers otherwise than we do",
        "it is switched off",
    ]


def test_what_goes_out_in_bidbases_columns_comes_back_the_same(database_of, imported, tmp_path, monkeypatch):
    monkeypatch.setattr(frequent, "BOARDS", 5000)
    inf = float("inf")
    exact = (
        ("", "1NT", {"hcp": (15, 17), "balanced": (1, 1)}, {"explanation": "=Balanced"}),
        ("", "1S", {"hcp": (10, 21), "spades.length": (5, inf), "spades.top5": (2, inf), "seat": (3, 3)}),
        ("", "1H", {"controls": (5, inf), "hearts.over_spades": (1, inf), "vulnerable": (1, 1)}),
        ("1H|1S P", "cheapest partner", {"partner.length": (3, inf), "hcp": (-inf, 9), "level": (1, 1)}),
        ("1NT", "X", {"longer_major": (-inf, 3), "clubs.hcp": (-inf, 4), "passed_hand": (0, 0)}),
    )
    done = export(database_of(*exact, ("1NT P", "3NT", {"losers": (-inf, 7)})), tmp_path / "out.csv", "bidbase", 60)
    assert [reason for _, reason in done.left_out] == ["BidBase has no exact way to test losers"]
    assert "losers" in (tmp_path / "out.csv.left-out.csv").read_text("utf-8")
    database, left_out = imported(done.path.read_text("utf-8"))
    boards = random_boards(5000, 1)
    assert not left_out and (database.play(boards).calls == database_of(*exact).play(boards).calls).all()


def test_the_command_writes_over_no_system_unasked(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sheet.csv").write_text("where,call,conditions\n,1NT,hcp 15-17\n,9C,any\n")
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    assert main(["import", "sheet.csv", "--out", "mine.bids", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["left_out"][0]["place"] == "line 3"
    assert [main(["import", name, "--out", "mine.bids"]) for name in ("sheet.csv", "other.csv")] == [2, 2]
    assert main(["import", "other.csv", "--out", "mine.bids", "--replace"]) == 2
    assert "1NT: hcp 15-17" in (tmp_path / "mine.bids").read_text()


def test_a_range_that_runs_backwards_costs_only_its_row(imported):
    database, left_out = imported(sheet([{"Bid": "1S", "HCP": "45-14"}, {"Bid": "1N", "HCP": "15-17"}]))
    assert len(database.entries) == 1 and left_out == [("line 2", "a range runs backwards: '45-14'")]
