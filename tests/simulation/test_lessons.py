import json
import re

import pytest

from bidforge.bridge.boards import random_boards
from bidforge.cli import main
from bidforge.exchange.pbn import pbn_games
from bidforge.exchange.reading import read_boards

STANDARD = "None NS EW All NS EW All None EW All None NS All None NS EW None NS"


@pytest.fixture
def dealt(capsys):
    def dealt(*words):
        assert main(["deal", "--seed", "1", "--json", *words]) == 0
        out, err = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()], err

    return dealt


@pytest.mark.parametrize("words", [[], ["--auction", "1NT P"], ["--north", "hcp 15+"]])
def test_boards_have_the_dealer_and_vulnerability_of_their_numbers(dealt, words):
    rows, remark = dealt("-n", "18", *words)
    assert "".join(row["dealer"] for row in rows) == "NESW" * 4 + "NE"
    assert (" ".join(row["vul"] for row in rows), remark) == (STANDARD, "")
    assert len({row["deal"] for row in rows}) == 18


def test_an_auction_with_a_named_seat_keeps_its_dealer(dealt):
    rows, _ = dealt("-n", "18", "--auction", "1S P", "--south", "AKx KQxx void Jxxxxx", "--west", "xxx/Axx/AKxx/Qxx")
    assert {row["dealer"] for row in rows} == {"N"} and " ".join(row["vul"] for row in rows) == STANDARD
    assert rows[0]["deal"].split()[2:] == ["AK2.KQ32..J65432", "543.A54.AK32.Q87"]


def test_a_request_that_a_number_rules_out_is_still_met(dealt):
    rows, remark = dealt("--north", "vulnerable")
    assert {row["vul"] for row in rows} == {"NS", "All"} and len({row["deal"] for row in rows}) == 16
    assert remark.startswith("8 of the boards")


def test_the_double_dummy_table_reaches_every_format(dealt, tmp_path):
    hands = ["--north", "AKQJT98765432...", "--east", ".AKQJT98765432..", "--south", "..AKQJT98765432."]
    for name in ("a.pbn", "a.html"):
        (row,), _ = dealt("-n", "1", "--double-dummy", "--title", "<Suits>", "--out", str(tmp_path / name), *hands)
    assert row["tricks"]["N"] == {"clubs": 0, "diamonds": 13, "hearts": 0, "spades": 13, "notrump": 0}
    assert "N NT  0\nN  S 13\nN  H  0\n" in (tmp_path / "a.pbn").read_text("latin-1")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "<th>N<td>0<td>13<td>0<td>13<td>0" in page and "<h1>&lt;Suits&gt;" in page
    assert re.search(r"<th>South\n<tr><td><td>\d", page)  # North deals, and West's column comes first


@pytest.mark.parametrize(
    ("words", "written", "encoding"),
    [("Très “fort” – 5♠", 'Très \\"fort\\" - 5S', "latin-1"), ("Сильная", "Сильная", "utf-8")],
)
def test_pbn_is_marked_as_export_only_if_it_is_latin_1(database_of, words, written, encoding):
    database, boards = database_of(("", "1C", {}, {"explanation": words})), random_boards(2, 1)
    text = b"".join(pbn_games(boards, database.play(boards), database)).decode(encoding)
    assert f'[Note "1:{written}"]\r\n' in text and "\n" not in text.replace("\r\n", "")
    assert ("% EXPORT" in text) == (encoding == "latin-1")


def test_a_long_note_goes_on_in_a_comment(database_of, tmp_path):
    words = " ".join(f"%word{n}" for n in range(150))
    database, boards = database_of(("", "1C", {}, {"explanation": words})), random_boards(2, 1)
    (tmp_path / "a.pbn").write_bytes(data := b"".join(pbn_games(boards, database.play(boards), database)))
    assert re.findall(r"%word\d+", data.decode()) == words.split() * 2
    assert max(map(len, data.splitlines(keepends=True))) <= 255 and b"\n%word" not in data
    assert read_boards(tmp_path / "a.pbn").recorded.calls_of(1) == [5, 0, 0, 0]
