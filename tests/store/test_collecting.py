import os
import time

import pytest

from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.store.candidates import REJECTED, WAITING, Verdict
from bidforge.store.collecting import collect
from bidforge.store.manifests import Note
from bidforge.store.verifying import verify


def grow(workspace, frame, versions):
    for _ in range(versions):
        workspace.commit(workspace.current(), frame("d", order=workspace.current()), [])


def test_versions_stay_for_waiting_candidates_and_live_runs(workspace, frame, candidate):
    grow(workspace, frame, 6)
    workspace.add_candidates([candidate("waits", 2), candidate("rejected", 3), candidate("unjudged", 5)])
    workspace.add_verdicts(
        [
            Verdict(candidate="waits", verdict=WAITING, reason="", parent=4),
            Verdict(candidate="rejected", verdict=REJECTED, reason="", parent=3),
        ]
    )
    with workspace.running("live"):
        grow(workspace, frame, 2)
        assert not collect(workspace).files
        planned = collect(workspace, keep=1, dry_run=True)
        assert collect(workspace, keep=1) == planned
    assert (planned.versions, planned.spared, len(planned.files)) == ([1, 3, 6], [2, 4, 5, 7, 8], 2)
    assert [workspace.database(version).entry(3).order for version in planned.spared] == [1, 3, 4, 6, 7]
    assert collect(workspace, keep=1).versions == [7, 8]
    assert verify(workspace).ok and len(workspace.history()) == 9 and len(workspace.candidates().collect()) == 3
    with pytest.raises(BidforgeError, match=r"version 3 .* was removed by gc"):
        workspace.rollback(3)


def test_only_old_leftovers_go(workspace):
    def leave(path, days):
        path.write_text("work")
        for touched in (path, path.parent):
            os.utime(touched, (time.time() - days * 86_400,) * 2)

    with workspace.running("live"):
        for run, days in (("live", 30), ("killed-last-night", 1), ("forgotten", 30)):
            leave(workspace.scratch(run) / "shard", days)
        leave(workspace.folder("bank") / ".being-written.partial", 0)
        leave(workspace.folder("candidates") / ".left.partial", 1)
        assert sorted(collect(workspace).files) == ["candidates/.left.partial", "scratch/forgotten"]
        assert workspace.abandoned_runs() == ["killed-last-night"]


def test_history_shows_what_gc_removed(workspace, frame, capsys):
    where = ["--workspace", str(workspace.path)]
    workspace.commit(1, frame("d"), ["a"], note=Note(run="night", gain=0.0512, margin=0.02))
    assert main(["gc", "--keep", "1", *where]) == main(["history", *where]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[2].endswith("removed by gc") and lines[3].endswith("1 put, 1 dropped; gain +0.051 ±0.020; run night")
