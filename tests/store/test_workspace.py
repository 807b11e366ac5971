import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from bidforge.bidding.database import Database
from bidforge.bidding.entry import from_frame, to_frame
from bidforge.errors import BidforgeError
from bidforge.store import master, parts
from bidforge.store.collecting import collect
from bidforge.store.manifests import Note
from bidforge.store.opening import open_database
from bidforge.store.verifying import verify
from bidforge.store.workspace import Conflict, Workspace


def ids(workspace, version=None):
    return workspace.database(version).entries["id"].to_list()


def test_an_empty_workspace_stands_for_the_shipped_database(tmp_path, shipped):
    workspace = Workspace(tmp_path / "new")
    assert (workspace.exists, workspace.current(), workspace.history(), workspace.runs()) == (False, 0, [], [])
    assert workspace.database().entries.equals(shipped.entries)
    assert workspace.candidates().collect().is_empty() and len(workspace.bank) > 0
    assert verify(workspace).ok and not collect(workspace, keep=1).files
    assert not workspace.path.exists()
    assert workspace.ensure() == workspace.ensure() == 1
    assert workspace.database().entries.equals(shipped.entries)


def test_a_commit_changes_only_what_it_is_given(workspace, frame):
    assert workspace.commit(1, frame("b", "d", call="2NT"), ["a", "unknown"], note=Note(gain=np.float32(0.5))) == 2
    first, second = workspace.history()
    assert (ids(workspace, 1), ids(workspace)) == (["a", "b", "c"], ["c", "b", "d"])
    assert workspace.database().entries["call"].to_list() == ["1NT", "2NT", "2NT"]
    assert (second.parent, second.entries, second.put, second.dropped, second.note) == (1, 3, 2, 1, Note(gain=0.5))
    assert (second.base, second.model, second.switches) == (first.base, first.model, {"drury": True})

    model = workspace.database().model
    model = replace(model, trick_weights=model.trick_weights + 1)
    workspace.commit(2, frame(), [], model, system="goren", switches={}, scoring="matchpoints")
    third = workspace.database()
    assert np.array_equal(third.model.trick_weights, model.trick_weights)
    assert (third.scoring, third.info) == ("matchpoints", {"version": 3, "system": "goren", "switches": {}})


def test_random_commits_agree_with_a_dictionary_and_leave_few_shards(workspace, entry):
    rng = random.Random(1)
    expected = [{name: entry(name) for name in "abc"}]
    names = [*"abc", *map(str, range(60))]
    for version in range(1, 41):
        put = {name: entry(name, order=rng.random()) for name in rng.sample(names, rng.randrange(4))}
        drop = rng.sample(names, rng.randrange(6))
        workspace.commit(version, to_frame(put.values()), drop)
        expected.append({name: old for name, old in expected[-1].items() if name not in (*drop, *put)} | put)
    for manifest, entries in zip(workspace.history(), expected, strict=True):
        assert from_frame(workspace.database(manifest.version).entries) == list(entries.values())
        assert manifest.entries == len(entries) and len(manifest.changes) <= 5


def test_a_large_database_is_indexed_from_its_shards_as_from_a_table(tmp_path, book, entry, monkeypatch):
    for module in (master, parts):
        monkeypatch.setattr(module, "LARGE", 100)
        monkeypatch.setattr(module, "PART_ROWS", 300)
    rng = random.Random(2)

    def exact(name):
        return entry(name, where=f"P {rng.randint(1, 7)}{rng.choice('CDHS')}", order=rng.randrange(9) / 2)

    generated = [replace(exact(str(number)), pinned=number % 97 == 0) for number in range(700)]
    workspace = Workspace(tmp_path)
    workspace.create(replace(book, entries=pl.concat([book.entries, to_frame(generated)])), "sayc")
    workspace.commit(1, to_frame(exact(str(number)) for number in range(650, 750)), ids(workspace)[::7])

    large, whole = workspace.database(), Database(workspace.database().entries)
    assert [large.entry(row) for row in (0, 5, 6, 257, len(whole.entries) - 1)] == [
        whole.entry(row) for row in (0, 5, 6, 257, len(whole.entries) - 1)
    ]
    for name in ("members", "list_starts", "exact_keys", "meanings"):
        assert np.array_equal(getattr(large.index, name), getattr(whole.index, name))
    assert "entries" not in vars(large)

    def tests(index):
        spans = index.rules[["first", "count"]].tolist()
        return [index.conditions[first : first + count][["low", "high", "slot"]].tolist() for first, count in spans]

    fields = ["rank", "meaning", "call", "group"]
    assert large.index.rules[fields].tolist() == whole.index.rules[fields].tolist()
    assert tests(large.index) == tests(whole.index)
    assert len(large.book().index.rules) == len(whole.book().entries)


def test_a_huge_commit_becomes_the_base(workspace, frame, monkeypatch):
    monkeypatch.setattr(master, "MAX_FOLDED", 3)
    workspace.commit(1, frame(*"cdef"), ["a"])
    assert (ids(workspace), workspace.manifest().changes, workspace.manifest().entries) == ([*"bcdef"], [], 5)


def test_a_stale_parent_or_bad_entries_change_nothing(workspace, frame):
    workspace.commit(1, frame("d"), [])
    with pytest.raises(Conflict):
        workspace.commit(1, frame("e"), [])
    with pytest.raises(Conflict):
        workspace.create(Database(frame("e")), "sayc", {})
    with pytest.raises(BidforgeError, match="two entries have the id 'e'"):
        workspace.commit(2, frame("e", "e"), [])
    with pytest.raises(BidforgeError, match="no column 'call'"):
        workspace.commit(2, frame("e").drop("call"), [])
    assert ids(workspace) == [*"abcd"]


def test_merges_at_once_lose_nothing(workspace, frame):
    def merge(name):
        mine = Workspace(workspace.path)
        while True:
            try:
                return mine.commit(mine.current(), frame(name), [])
            except Conflict:
                collect(mine, keep=1)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(merge, "defghijk")) == list(range(2, 10))
    assert sorted(ids(workspace)) == [*"abcdefghijk"] and verify(workspace).ok


def test_rollback_is_a_new_version(workspace, frame):
    workspace.commit(1, frame("d"), ["a"], scoring="matchpoints")
    assert workspace.rollback(1) == 3
    assert (ids(workspace), ids(workspace, 2), workspace.database().scoring) == ([*"abc"], [*"bcd"], "imps")
    with pytest.raises(BidforgeError, match="no version 9: its versions are 1 to 3"):
        workspace.rollback(9)


def test_other_folders_and_newer_formats_are_refused(tmp_path, workspace):
    (tmp_path / "letter.txt").write_text("Dear partner")
    for path, message in (
        (tmp_path, "not empty and not a workspace"),
        (tmp_path / "letter.txt", "letter.txt:1: cannot read"),
        (tmp_path / "typo.parquet", "there is no snapshot"),
    ):
        with pytest.raises(BidforgeError, match=message):
            open_database(path)
    (workspace.path / "workspace.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(BidforgeError, match="format 3, which is newer"):
        Workspace(workspace.path)


def test_runs_are_recorded_and_a_dead_run_leaves_its_scratch_folder(workspace):
    workspace.save_run("z", {"gain": 1})
    workspace.save_run("a", {"gain": np.float64(2)})
    assert [(run["run"], run["gain"]) for run in workspace.runs()] == [("z", 1), ("a", 2)]
    with workspace.running("night.1"):
        (workspace.scratch("night.1") / "shard").write_text("work")
        assert (workspace.live_runs(), workspace.abandoned_runs()) == ({"night.1": 1}, [])
    assert (workspace.live_runs(), workspace.abandoned_runs()) == ({}, ["night.1"])
    with pytest.raises(BidforgeError, match="cannot name a run"):
        workspace.scratch("../elsewhere")


def test_opening_imports_nothing_heavy(workspace):
    script = (
        "import sys; from bidforge.compiled import interpret; interpret(); "
        "from bidforge.store.opening import open_database; open_database(sys.argv[1]).index; open_database(None); "
        "print(*{'numba', 'pyarrow', 'pydantic', 'prefect', 'endplay', 'filelock'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, workspace.path], text=True).strip() == ""
