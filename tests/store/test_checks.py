import json

import pytest

from bidforge.check import regression
from bidforge.cli import check as command
from bidforge.cli import main
from bidforge.store.checks import baseline_for, note_start, record_check, standing_failure
from bidforge.store.manifests import Note
from bidforge.store.workspace import Workspace


@pytest.fixture
def grow(workspace, frame):
    return lambda **note: workspace.commit(workspace.current(), frame(), note=Note(**note))


def test_a_failure_keeps_its_baseline_until_a_version_passes(workspace, grow):
    assert (baseline_for(workspace, 1), baseline_for(workspace, grow())) == (0, 1)
    record_check(workspace, 2, 1, True)
    for version in (grow(), grow()):
        assert baseline_for(workspace, version) == 2
        record_check(workspace, version, 2, False)
        assert (baseline_for(workspace, version), standing_failure(workspace).version) == (2, 3)
    record_check(workspace, grow(), 2, True)
    assert (baseline_for(workspace, 5), baseline_for(workspace, grow()), standing_failure(workspace)) == (2, 5, None)


@pytest.mark.parametrize("night", [False, True])
def test_merges_do_not_hide_an_edit_of_the_book_that_was_never_checked(workspace, grow, night):
    grow(), grow(book="changed"), grow(book="measured")
    if night:
        note_start(workspace)
    assert baseline_for(workspace, grow()) == 2


def test_a_first_night_is_checked_as_a_whole(workspace, grow):
    grow()
    note_start(workspace)
    grow(), grow()
    assert (baseline_for(workspace, 2), baseline_for(workspace, 4), standing_failure(workspace)) == (1, 2, None)


def test_plain_check_fails_until_a_person_accepts(tmp_path, database_of, capsys, monkeypatch):
    monkeypatch.setattr(command, "BOARDS", 500)
    monkeypatch.setattr(regression, "BOARDS", 500)
    workspace = Workspace(tmp_path)
    workspace.create(database_of(("", "1NT", {"hcp": (15, 17)})), "sayc")
    workspace.commit(1, database_of(("", "7NT", {"hcp": (15, 17)})).entries)

    def checked(*words):
        status = main(["check", "--json", "--workspace", str(tmp_path), *words])
        return status, json.loads(capsys.readouterr().out)["baseline"]

    assert checked() == (1, "version 1")
    workspace.commit(2, workspace.database().entries)
    assert checked("--baseline", "2") == (0, "version 2")  # a check of one's own choosing settles nothing
    assert checked() == (1, "version 1") and not regression.check_workspace(tmp_path).passed
    assert checked("--accept") == (0, "version 1")
    assert checked() == (0, "version 3") and regression.check_workspace(tmp_path).passed
    workspace.commit(3, workspace.database().entries)
    assert checked() == (0, "version 3")
