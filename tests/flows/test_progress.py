import io
import sys
import time

import pytest

from bidforge.flows.progress import progress_bar, say, time_left


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("elapsed", "share", "text"),
    [(45, 0.25, "02:15 left"), (3600, 1 / 7, "6:00:00 left"), (5, 0, "starting"), (190, 1, "finishing")],
)
def test_the_time_left(elapsed, share, text):
    assert time_left(elapsed, share) == text


def test_a_terminal_gets_a_bar_below_the_lines(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with progress_bar(time.monotonic() - 3600, lambda: 0.5, lambda: "12 lists"):
        while "left" not in screen.getvalue():
            time.sleep(0.01)
        say("Round 1")
    below = screen.getvalue().partition("Round 1\n")[2]
    assert " 50%|" in below and "| 1:00:" in below and "left  12 lists" in below
    assert not below.rstrip("\r").rpartition("\r")[2].strip()  # it is wiped at the end


def test_a_log_gets_plain_lines(capsys):
    with progress_bar(time.monotonic(), lambda: 0.5, lambda: "12 lists"):
        say("Round 1")
    assert capsys.readouterr() == ("", "Round 1\n")
