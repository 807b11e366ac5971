import errno
import json
import os
import random
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count

import pytest

from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.shards import Damaged
from bidforge.store.collecting import collect
from bidforge.store.snapshots import write_snapshot
from bidforge.store.verifying import verify


@contextmanager
def no_room():
    """Writes beyond a file's first 500 bytes really fail."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_gets_one_message_and_loses_nothing(workspace, frame, candidate, tmp_path):
    database, snapshot = workspace.database(), tmp_path / "snapshot"
    snapshot.write_text("the earlier one")
    for write in (
        lambda: workspace.commit(1, frame("d"), []),
        lambda: workspace.add_candidates([candidate("x")]),
        lambda: write_snapshot(database, snapshot, "parquet"),
        lambda: write_snapshot(database, snapshot, "sqlite"),
    ):
        with pytest.raises(BidforgeError, match="cannot write"), no_room():
            write()
    assert workspace.current() == 1 and verify(workspace).ok
    assert snapshot.read_text() == "the earlier one" and not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("failing", range(6))
def test_a_merge_that_fails_at_any_sync_leaves_the_old_version_or_the_new(workspace, frame, monkeypatch, failing):
    calls = count()

    def fsync(descriptor):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(BidforgeError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        workspace.commit(1, frame("d"), ["a"], workspace.database().model)
    assert workspace.database().entries["id"].to_list() == ([*"bcd"] if failing == 5 else [*"abc"])
    assert verify(workspace).ok


MERGE_FOREVER = """
import sys
import polars as pl
from bidforge.compiled import interpret
interpret()
from bidforge.store.workspace import Conflict, Workspace
workspace = Workspace(sys.argv[1])
entry = workspace.database().entries.head(1)
while True:
    parent = workspace.current()
    try:
        print(workspace.commit(parent, entry.with_columns(id=pl.lit(f"after {parent}")), []), flush=True)
    except Conflict:
        pass
"""


def test_merging_processes_can_be_killed_beside_gc(workspace):
    command = [sys.executable, "-c", MERGE_FOREVER, workspace.path]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as one,
        subprocess.Popen(command, stdout=subprocess.PIPE) as two,
    ):
        try:
            one.stdout.readline()
            collect(workspace)
            time.sleep(random.Random(1).random())
        finally:
            one.kill()
            two.kill()
    assert verify(workspace).ok
    added = [f"after {parent}" for parent in range(1, workspace.current())]
    assert added and workspace.database().entries["id"].to_list() == [*"abc", *added]


def test_a_damaged_candidate_shard_is_named_and_blocks_nothing(workspace, candidate, damage, caplog):
    workspace.add_candidates([candidate("x")])
    workspace.add_candidates([candidate("y")])
    shard = damage(min((workspace.path / "candidates").iterdir()))
    assert workspace.candidates().collect()["id"].to_list() == ["y"]
    assert shard.name in caplog.text and (workspace.path / "damaged" / "candidates" / shard.name).exists()
    assert verify(workspace).ok and len(verify(workspace).set_aside) == 1


def test_a_damaged_master_shard_is_named_and_rollback_goes_on(workspace, frame, damage, capsys):
    where = ["--workspace", str(workspace.path)]
    workspace.commit(1, frame("d"), [])
    shard = damage(workspace.path / "master" / workspace.manifest().changes[0])
    for _ in range(2):
        assert main(["verify", *where]) == 1
        (line,) = capsys.readouterr().out.splitlines()
        assert shard.name in line and "set aside" in line and "bidforge rollback 1" in line
    for use in (workspace.database, lambda: workspace.commit(2, frame("e"), []), lambda: collect(workspace, keep=1)):
        with pytest.raises(Damaged, match=shard.name):
            use()
    assert [main([*words, *where]) for words in (["rollback", "2"], ["rollback", "1"], ["verify"])] == [2, 0, 0]
    assert workspace.database().entries["id"].to_list() == [*"abc"]


def test_a_damaged_base_is_replaced_from_a_snapshot(workspace, damage, tmp_path):
    write_snapshot(workspace.database(), tmp_path / "kept.sqlite", "sqlite")
    damage(workspace.path / "master" / workspace.manifest().base[0])
    with pytest.raises(Damaged, match="bidforge rollback SNAPSHOT"):
        workspace.database()
    assert main(["rollback", str(tmp_path / "kept.sqlite"), "--workspace", str(workspace.path)]) == 0
    assert verify(workspace).ok and workspace.manifest().switches == {"drury": True}


def test_a_damaged_manifest_is_never_passed_over_in_silence(workspace, frame, damage, capsys):
    workspace.commit(1, frame("d"), [])
    damage(workspace.path / "versions" / "00000002.json")
    with pytest.raises(Damaged, match=r"00000002\.json is damaged.*rollback 1"):
        workspace.database()
    assert not verify(workspace).ok
    assert workspace.rollback(1) == 3
    assert [verify(workspace).ok for _ in range(2)] == [False, True]  # it is set aside once it is not current
    assert main(["history", "--json", "--workspace", str(workspace.path)]) == 0
    assert [version["version"] for version in json.loads(capsys.readouterr().out)] == [1, 3]
