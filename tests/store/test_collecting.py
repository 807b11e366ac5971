import json
import os
import random
import shutil
import time

import polars as pl
import pytest

from bidforge.bidding.database import Database
from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.store.candidates import REJECTED, WAITING, Verdict
from bidforge.store.checks import record_check
from bidforge.store.collecting import collect
from bidforge.store.manifests import Note
from bidforge.store.opening import open_database
from bidforge.store.removed import entries_at
from bidforge.store.verifying import verify
from bidforge.store.workspace import Workspace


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
    assert collect(workspace, keep=1).versions == [7]  # 8 is what the current one is compared with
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
    workspace.commit(
        2, frame("e"), [], note=Note(lists=1200, set_aside=["1C P", "1D P"], gain=0.01), scoring="matchpoints"
    )
    record_check(workspace, 2, 1, True)
    record_check(workspace, 3, 2, False)
    assert main(["gc", "--keep", "1", *where]) == main(["history", *where]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[-3].endswith("removed by gc")
    assert lines[-2].endswith("1 put, 1 dropped; gain +0.051 ±0.020; run night; passed its check")
    assert lines[-1].endswith("1,200 auction lists; gain +1.000; 2 auction lists set aside; FAILED its check")


@pytest.mark.parametrize("seed", range(3))
def test_the_entries_of_removed_versions_can_still_be_had(workspace, frame, candidate, seed):
    rng, held = random.Random(seed), {1: workspace.database().entries}
    for step in range(10):
        if rng.random() < 0.2:
            version = workspace.restore(workspace.database(rng.choice(workspace.kept())), "a snapshot")
        else:
            put = frame(*rng.sample("abcdefg", rng.randrange(3)), order=step)
            version = workspace.commit(workspace.current(), put, rng.sample("abcdefg", rng.randrange(3)))
        held[version] = workspace.database().entries
        if step == 3:  # a version in the middle is spared for a while
            workspace.add_candidates([candidate("waits", 3)])
        if step == 7:
            workspace.add_verdicts([Verdict(candidate="waits", verdict=REJECTED, reason="", parent=3)])
        if step % 3 == 0:
            collect(workspace, keep=1)
    assert workspace.kept() == [10, 11] and verify(workspace).ok
    for version, entries in held.items():
        assert (
            entries_at(workspace, version, pl.col("id") != "g")
            .sort("id")
            .equals(entries.filter(pl.col("id") != "g").sort("id"))
        )


def test_plain_check_diff_and_match_work_after_gc(tmp_path, database_of, capsys):
    workspace, where = Workspace(tmp_path), ["--workspace", str(tmp_path), "--boards", "200", "--json"]
    workspace.create(database_of(("", "1NT", {"hcp": (15, 17)})), "sayc")
    for _ in range(3):
        workspace.commit(workspace.current(), workspace.database().entries)
    record_check(workspace, 2, 1, True)
    assert collect(workspace, keep=1).versions == [1]
    assert [main([command, *where]) for command in ("check", "diff", "match")] == [0, 0, 0]
    checked, differences, match = map(json.loads, capsys.readouterr().out.splitlines())
    assert (checked["baseline"], differences["old"], match["players"][1]) == ("version 2", "version 3", "version 3")


@pytest.mark.parametrize("marker", [None, '{"format": 1}'])
def test_lost_manifests_are_damage_and_cost_no_shard(workspace, frame, marker):
    grow(workspace, frame, 2)
    shards = sorted((workspace.path / "master").iterdir())
    shutil.rmtree(workspace.path / "versions")
    if marker:
        (workspace.path / "workspace.json").write_text(marker)
    where = ["--workspace", str(workspace.path)]
    assert [main([*words, *where]) for words in (["verify"], ["gc"], ["gc", "--keep", "1"], ["history"])] == [
        1,
        2,
        2,
        2,
    ]
    with pytest.raises(BidforgeError, match="is missing"):
        open_database(workspace.path)
    workspace.restore(Database(frame("z")), "a snapshot")
    assert collect(workspace).lost and all(shard.exists() for shard in shards)
    assert not collect(workspace, keep=1).lost and verify(workspace).ok


def test_a_lost_newest_manifest_does_not_make_an_older_version_current(workspace, frame):
    grow(workspace, frame, 1)
    (workspace.path / "versions" / "00000002.json").unlink()
    with pytest.raises(BidforgeError, match=r"00000002\.json is missing.*rollback 1"):
        workspace.database()
    assert workspace.rollback(1) == 3
