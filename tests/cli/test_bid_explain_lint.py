import json
import subprocess
import sys

import pytest

from bidforge.cli import main

HAND = "AK2.KQ2.A432.J32"


@pytest.fixture
def run(capsys, tmp_path):
    def call(*words):
        code = main([*words, "--workspace", str(tmp_path)])
        return code, *capsys.readouterr()

    return call


def test_bid_prints_the_call_first(run):
    code, out, _ = run("bid", "♠AK2", "♥KQ2", "♦A432", "♣J32", "--auction", "pass-pass", "--vul", "both")
    assert (code, out.splitlines()[0]) == (0, "1NT")
    assert "15-17 HCP" in out


@pytest.mark.parametrize("hand", ["-.AKQ32.A432.J432", "-AKQ32-A432-J432", ".AKQ32.A432.J432"])
def test_a_hand_may_start_with_a_void(run, hand):
    assert run("bid", hand)[1].startswith("1H\n")


def test_why_gives_a_reason_for_each_earlier_entry(run):
    _, out, _ = run("bid", "AKJ32.Q32.K32.32", "--why", "--json")
    answer = json.loads(out)
    assert answer["call"] == answer["shows"]["call"] == "1S"
    assert "needs 15-17 HCP, but has 13 HCP" in [miss["reason"] for miss in answer["why"] if miss["call"] == "1NT"]
    assert run("bid", "AKJ32.Q32.K32.32", "--why")[1].count("No: ") == len(answer["why"])


def test_explain_gives_meanings_and_the_next_entries(run):
    answer = json.loads(run("explain", "1NT P 2C P", "--json")[1])
    stayman = answer["calls"][2]
    assert (stayman["artificial"], stayman["forcing"], answer["forced"]) == (True, "round", True)
    assert {"2D", "2H", "2S"} <= {entry["call"] for entry in answer["entries"]}
    assert "Stayman" in run("explain", "1NT", "P", "2C", "P")[1]


def test_explain_takes_empty_and_finished_auctions(run):
    assert run("explain", "")[1].startswith("Entries for the dealer")
    assert run("explain", "7NT X XX P P P")[1].endswith("The auction is over.\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["bid", "AK2.KQ2.A432.J3"], "12 cards"),
        (["bid", "AA2.KQ2.A432.J32"], "duplicate card"),
        (["bid", HAND, "--auction", "1S 1H"], "illegal auction"),
        (["bid", HAND, "--auction", "1S P P P"], "already over"),
        (["bid", HAND, "--vul", "red"], "not a vulnerability"),
        (["explain", "1S XX"], "illegal auction"),
        (["explain", "1Z"], "not a call"),
        (["lint", "--system", "sayk"], "did you mean 'sayc'"),
    ],
)
def test_bad_input_gets_one_line(run, words, message):
    code, out, err = run(*words)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_one_bid_does_not_load_the_compiler():
    script = f"import sys, bidforge.cli as cli; cli.main(['bid', '{HAND}']); sys.exit('numba' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout[:4]) == (0, "1NT\n")


def test_commands_answer_alike_without_the_compiler(run, tmp_path):
    auctions = ("P P", "1C P 1S 2D", "1NT P 2C X", "1S P 3S P 4NT P 5D P", "1D 2H X 3H P P", "2C P 2D P 2S P")
    commands = [["bid", HAND, "--why", "--auction", auction] for auction in auctions]
    commands += [["explain", auction] for auction in auctions]
    workspace = ["--workspace", str(tmp_path)]
    script = f"import bidforge.cli as cli\nfor words in {commands}: cli.main(words + {workspace})"
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", script], capture_output=True, encoding="utf-8")
    assert (done.stdout, done.stderr) == ("".join(run(*words)[1] for words in commands), "")


def test_lint_names_file_and_line_and_exits_with_1(run, tmp_path):
    path = tmp_path / "mine.bids"
    path.write_text("system mine\nopening\n  1NT: hcp 12-14, balanced\n  1C: hcp 13, balanced\n")
    code, out, _ = run("lint", "--system", str(path), "--json")
    (fault,) = json.loads(out)["faults"]
    assert (code, fault["kind"], fault["line"]) == (1, "shadowed", 4)
    assert fault["file"].endswith("mine.bids")
    path.write_text("system mine\nopening\n  1NT: hcp 12-14, balanced\n  1C: hcp 15+\n")
    assert run("lint", "--system", str(path))[:2] == (0, "mine: 2 entries, no faults\n")
