import json
from dataclasses import replace

import numpy as np
import pytest

from bidforge.bridge.boards import Boards, random_boards
from bidforge.bridge.calls import CALL_NAMES, parse_call, parse_calls
from bidforge.bridge.cards import parse_deal
from bidforge.check.audit import Method, Turn, audit_turn, draw_turns
from bidforge.check.audit_tables import self_play, varied_rivals, varied_tables
from bidforge.cli import main
from bidforge.exchange.reading import read_boards

# South has 13 HCP opposite North's 1NT, and should be in game.
DEAL = "N:AK2.KQ2.A432.432 J43.J43.QJ5.J765 QT9.A76.K76.AT98 8765.T985.T98.KQ"
PBN = f'[Board "1"]\n[Dealer "N"]\n[Vulnerable "All"]\n[Deal "{DEAL}"]\n'
TIMID = PBN + '[Auction "N"]\n1NT Pass Pass Pass\n'
QUICK = Method(layouts=128)


def turn_of(before, made, dealer=0):
    hands = np.roll(np.array([parse_deal(DEAL)]), dealer, axis=1)
    return Turn(Boards.unsolved(hands, np.array([dealer]), np.array([3])), tuple(parse_calls(before)), parse_call(made))


def book_that_answers(database_of, call):
    return database_of(("", "1NT", {"hcp": (15, 17), "balanced": (1, 1)}), ("1NT P", call, {"hcp": (10, 15)}))


@pytest.fixture
def timid(database_of, shipped):
    return replace(book_that_answers(database_of, "P"), model=shipped.model)


@pytest.mark.parametrize("dealer", range(4))
def test_a_missed_game_is_found_with_its_entry_from_any_seat(timid, dealer):
    finding = audit_turn(timid, turn_of("1NT P", "P", dealer), QUICK, np.random.default_rng(dealer))
    assert (CALL_NAMES[finding.call], CALL_NAMES[finding.better], finding.entry.id) == ("P", "3NT", "e2")
    assert 7 < finding.loss.mean <= 10  # 600 against 150 is 10 IMPs, and game seldom fails


def test_the_right_call_loses_nothing(database_of, shipped):
    bold = replace(book_that_answers(database_of, "3NT"), model=shipped.model)
    finding = audit_turn(bold, turn_of("1NT P", "3NT"), QUICK, np.random.default_rng(0))
    assert (finding.better, finding.loss.mean) == (finding.call, 0)


def test_a_call_chosen_by_luck_is_scored_on_other_layouts(shipped):
    """With few layouts the choice is often wrong. Scored on the same ones, it could never show a negative loss."""
    rng = np.random.default_rng(0)
    turns = draw_turns([self_play(shipped, random_boards(50, rng))], 60, rng)
    findings = [audit_turn(shipped, turn, Method(layouts=32), rng) for turn in turns]
    assert all(finding.call == finding.turn.made for finding in findings)
    assert min(finding.loss.mean for finding in findings) < 0


def test_at_the_varied_table_only_our_own_calls_are_drawn(shipped):
    rng = np.random.default_rng(0)
    tables = list(varied_tables(shipped, varied_rivals(shipped), random_boards(300, rng), 0))
    turns = draw_turns(tables, 10**6, rng)
    assert {turn.seat for turn in turns} == {0, 2}
    assert len({id(turn.rival) for turn in turns}) == 3
    assert all(audit_turn(shipped, turn, Method(layouts=32), rng).call == turn.made for turn in turns[::40])


def audited(capsys, *words):
    assert main(["audit", "--layouts", "128", *map(str, words)]) == 0
    return capsys.readouterr().out


def test_a_files_calls_are_audited_only_when_asked(tmp_path, capsys):
    (file := tmp_path / "club.pbn").write_text(TIMID)
    theirs = json.loads(audited(capsys, file, "--recorded", "--json", "--pbn", tmp_path / "worst.pbn"))
    worst, total = theirs["worst"][0], theirs["figures"][-1]
    assert (worst["hand"], worst["auction"], worst["vul"]) == ("QT9.A76.K76.AT98", "1NT P", "both")
    assert (worst["call"], worst["entry"], worst["deal"]) == ("P", None, DEAL)
    assert (total["calls"], total["calls_a_board"], total["large_share"]["mean"]) == (4, 4, 0.25)
    assert total["lost_a_board"]["mean"] == pytest.approx(worst["loss"]["mean"], abs=1)

    written = read_boards(tmp_path / "worst.pbn")
    assert (written.records[0].hands, written.recorded.calls_of(0)) == (parse_deal(DEAL), parse_calls("1NT P P"))
    assert json.loads(audited(capsys, file, "--json"))["figures"][-1]["large_share"]["mean"] == 0


def test_boards_without_an_auction_are_bid_first(tmp_path, capsys):
    (file := tmp_path / "club.pbn").write_text(f"{PBN}\n{TIMID}\n{PBN}")
    total = json.loads(audited(capsys, file, "--json"))["figures"][-1]
    assert total["calls"] == 6 + 4 + 6  # 1NT P 3NT P P P, twice


def test_the_text_names_the_loss_and_repeats_with_its_seed(tmp_path, capsys):
    (file := tmp_path / "club.pbn").write_text(TIMID)
    assert "QT9.A76.K76.AT98 after 1NT P, vul both: P loses " in audited(capsys, file, "--recorded")
    text = audited(capsys, "-n", 12, "--worst", 0, "--pbn", tmp_path / "none.pbn")
    assert "IMPs lost a board" in text and "[Deal" not in (tmp_path / "none.pbn").read_text()
    assert text == audited(capsys, "-n", 12, "--worst", 0) != audited(capsys, "-n", 12, "--worst", 0, "--seed", 1)


def test_bad_requests_are_refused(tmp_path, capsys):
    (file := tmp_path / "club.pbn").write_text(PBN)
    for words, cause in (
        (["--recorded"], "needs a file"),
        ([file, "--recorded"], "has no auctions"),
        ([file, "--pbn", file], "club.pbn"),
    ):
        assert main(["audit", *map(str, words)]) == 2
        assert cause in capsys.readouterr().err
    assert file.read_text() == PBN
