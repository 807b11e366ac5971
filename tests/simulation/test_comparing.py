import json
from dataclasses import replace

import numpy as np
import pytest

from bidforge.bridge.boards import boards_from
from bidforge.cli import main
from bidforge.exchange.lin import lin_games
from bidforge.exchange.pbn import pbn_games, write_pbn
from bidforge.exchange.reading import read_boards
from bidforge.simulation.comparing import compare, summary

DEAL = "N:AKQJT98765432... .AKQJT98765432.. ..AKQJT98765432. ...AKQJT98765432"
GAME = f'[Dealer "N"]\n[Vulnerable "None"]\n[Deal "{DEAL}"]\n[Auction "N"]\n'


@pytest.fixture
def boards(deals):
    return replace(boards_from(deals[:200], 1, seed=1), dealer=np.arange(200) % 4)


def pbn_text(*arguments):
    return b"".join(pbn_games(*arguments)).decode("latin-1").replace("\r\n", "\n")


@pytest.mark.parametrize("games", [pbn_text, lin_games])
def test_what_is_written_reads_back_and_agrees(book, boards, games, tmp_path):
    auctions = book.play(boards)
    (tmp_path / "boards").write_text("".join(games(boards, auctions, book)), "utf-8")
    file = read_boards(tmp_path / "boards")
    assert not file.problems
    for name in ("hands", "dealer", "vul"):
        assert (getattr(file.boards, name) == getattr(boards, name)).all()
    assert (file.recorded.contracts == auctions.contracts).all()
    frame = compare(book, file)
    assert (frame["recorded"] == frame["ours"]).all()
    assert (frame["calls"] == frame["calls_agreed"]).all()


def test_only_incomplete_tables_are_solved(boards, tmp_path):
    path, announced = tmp_path / "boards.pbn", []
    write_pbn(path, boards)
    path.write_text(path.read_text("utf-8").replace("\nW  C ", "\n;", 1), "utf-8")
    assert (read_boards(path).solved(notify=announced.append).tricks == boards.tricks).all()
    assert [line[:15] for line in announced] == ["Solving 1 deal,"]


def test_explanations_stay_inside_their_fields(database_of, boards, tmp_path):
    database = database_of(("", "1C", {}, {"explanation": 'a "b"]\n\n[Deal |mb|7N| \\', "alert": True}))
    auctions = database.play(boards[:2])
    pbn, lin = ("".join(games(boards[:2], auctions, database)) for games in (pbn_text, lin_games))
    assert "1C =1= Pass Pass Pass\n" + r'[Note "1:a \"b\"] [Deal |mb|7N| \\"]' in pbn
    assert 'mb|1C!|an|a "b"] [Deal /mb/7N/ \\|mb|p|' in lin


def test_scores_and_agreement(database_of, tmp_path):
    database = database_of(("", "4S", {"spades.length": (13, 13)}))
    (tmp_path / "a.pbn").write_text(f"{GAME}7S AP\n\n{GAME}4S 5H +\n")
    file = read_boards(tmp_path / "a.pbn")
    frame = compare(database, file, file.solved())
    columns = ("ours", "recorded_contract", "calls", "calls_agreed", "recorded_score", "our_score", "par", "imps")
    assert frame.select(columns).rows() == [
        ("4S P P P", "7S by N", 4, 3, 1510, 510, 1510, -14),
        ("4S P P P", None, 2, 1, None, 510, 1510, None),
    ]
    assert "Same call, given the recorded auction so far: 4 of 6 (67%)" in summary(frame)


def test_the_command_reports_a_bad_record_and_goes_on(tmp_path, capsys):
    path = tmp_path / "a.pbn"
    path.write_text(f"{GAME}1C 1C\n\n{GAME}")
    assert main(["compare", str(path), "--json"]) == 0
    out, err = capsys.readouterr()
    board = {"dealer": "N", "vul": "None", "deal": DEAL, "recorded": ""}
    assert [json.loads(line).items() >= board.items() for line in out.splitlines()] == [True, True]
    assert err.startswith(f"{path}:4: ") and "illegal auction" in err
    assert main(["compare", str(path), "--score"]) == 0
    assert "IMPs a board from par, ours" in capsys.readouterr().out
