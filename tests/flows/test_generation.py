"""The real flow, from the command line."""

import pytest

from bidforge import Bidder
from bidforge.cli import main


def test_a_run_improves_on_the_book_and_stores_the_result(local_run, book):
    summary, workspace = local_run.summary, local_run.workspace
    assert summary["seed"] == 7
    assert summary["version"] == workspace.current() > summary["parent"]
    assert summary["gain"] > summary["margin"] > 0
    before, after = summary["gaps_before"], summary["gaps_after"]
    assert before["unmatched"] == before["gaps"] and after["unmatched"] < after["gaps"]
    assert summary["verdicts"]["accepted"] > 0
    assert len(workspace.database().entries) > len(book.entries)
    assert str(Bidder.open(workspace.path).bid("AK2.KQ2.A432.J32", "P P").call) == "1NT"
    assert main(["verify", "--workspace", str(workspace.path)]) == 0


def test_a_run_shows_its_own_progress_only_and_leaves_nothing_behind(local_run):
    first, *others = local_run.progress.splitlines()
    assert first == "Starting the workers and Prefect"
    assert others and "prefect" not in "".join(others).lower()
    assert not list((local_run.home / "tmp").iterdir())
    assert not local_run.left
    assert not (local_run.home / ".prefect").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["generate", "--minutes", "0"], "minutes should be greater than 0"),
        (["generate", "--config", "absent.toml"], "absent.toml"),
        (["generate", "--system", "syac"], "did you mean 'sayc'"),
        (["schedule", "--cron", "at one"], "is not a cron schedule"),
    ],
)
def test_bad_input_gets_one_line_and_creates_nothing(launch, server, words, message):
    status, output, errors = launch.finish(launch.bidforge(*words, "--workspace", "ws", server=server))
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert not (launch.folder / "ws").exists()
