import numpy as np

from bidforge.bridge.cards import parse_deal
from bidforge.solving import optimum
from bidforge.solving.optimum import best_contract, side_optimum


def test_the_best_contract_is_for_the_typical_tricks():
    tables = np.full((10, 5, 4), 5, np.uint8)
    tables[:, 3, 2] = [9, 9, 9, 10, 10, 10, 10, 10, 12, 13]  # spades by South
    tables[:, 4, 0] = [8, 8, 8, 8, 8, 9, 9, 9, 13, 13]  # notrump by North: game makes only half the time
    assert str(best_contract(tables, 0, vul=1)) == (
        "North-South do best in 4S by South: typically 10 tricks for +620, making in 7 of 10 layouts."
    )
    assert best_contract(tables, 0, vul=2).score == 420
    assert str(best_contract(tables, 1, vul=0)) == "East-West typically make no contract."


def test_eleven_sure_tricks_are_played_in_game():
    tables = np.full((10, 5, 4), 5, np.uint8)
    tables[:, 3, 0] = 11
    assert "4S by North: typically 11 tricks for +650" in str(best_contract(tables, 0, vul=1))


def test_the_optimum_ignores_the_other_side_and_is_cached(tmp_path, monkeypatch):
    north, east, south, west = parse_deal("AKQJT98765432... .AKQJT98765432.. ..AKQJT98765432. ...AKQJT98765432")
    first = side_optimum([north, east, south, west], 0, 0, cache=tmp_path)
    assert "7S by North" in str(first) and (first.score, first.made) == (1510, 10)

    (cached,) = tmp_path.iterdir()
    cached.write_bytes(bytes(len(cached.read_bytes())))
    assert str(side_optimum([north, east, south, west], 0, 0, cache=tmp_path)) == str(first)

    monkeypatch.setattr(optimum, "solve", None)
    assert side_optimum([north, west, south, east], 0, 1, cache=tmp_path).score == 2210
