import base64
import hashlib
import json
import math
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Condition, to_frame
from bidforge.bridge.boards import random_boards
from bidforge.errors import BidforgeError
from bidforge.store import parts, snapshots
from bidforge.store.opening import open_database
from bidforge.store.snapshots import write_snapshot

each_format = pytest.mark.parametrize("format", ["parquet", "sqlite"])


@each_format
def test_a_snapshot_bids_exactly_as_its_source(tmp_path, shipped, format):
    source = replace(shipped, scoring="matchpoints", info={"system": "sayc", "version": 7})
    write_snapshot(source, tmp_path / "copy", format)
    copy, boards = open_database(tmp_path / "copy"), random_boards(2000, 1)
    assert copy.entries.equals(source.entries) and copy.model.to_frame().equals(source.model.to_frame())
    assert (copy.scoring, copy.info) == (source.scoring, source.info)
    assert np.array_equal(copy.play(boards).rows, source.play(boards).rows)
    with pytest.raises(BidforgeError, match="not version 3"):
        open_database(tmp_path / "copy", 3)


@each_format
def test_awkward_values_and_many_parts_survive(tmp_path, entry, format, monkeypatch):
    monkeypatch.setattr(parts, "LARGE", 1)
    monkeypatch.setattr(parts, "PART_ROWS", 2)
    text = "'); DROP TABLE entries; ♠\n bidforge-sha256:" + "0" * 64
    entries = [
        entry("007", explanation=text, conditions=(), margin=math.nan),
        entry("b", conditions=(Condition("hcp", 0.1), Condition("losers", high=7)), margin=math.inf),
        entry("c"),
    ]
    for table in (to_frame(entries), to_frame([])):
        write_snapshot(Database(table), tmp_path / "first [1]", format)
        write_snapshot(open_database(tmp_path / "first [1]"), tmp_path / "second", format)
        copy = open_database(tmp_path / "second")
        assert len(copy.index.rules) == len(table) and copy.entries.equals(table)


@each_format
def test_damage_and_newer_formats_are_refused(tmp_path, frame, damage, format, monkeypatch):
    path = tmp_path / "snapshot"
    write_snapshot(Database(frame("a")), path, format)
    with pytest.raises(BidforgeError, match=r"checksum|not a Parquet or SQLite snapshot"):
        open_database(damage(path))
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "FORMAT", 3)
        write_snapshot(Database(frame("a")), path, format)
    with pytest.raises(BidforgeError, match="format 3, which is newer"):
        open_database(path)


@each_format
def test_other_programs_can_read_it_as_documented(tmp_path, frame, format):
    path = tmp_path / "snapshot"
    checksum = write_snapshot(Database(frame("a", "b"), info={"version": 4}), path, format)
    if format == "parquet":
        header = {key.decode(): value.decode() for key, value in pq.read_metadata(path).metadata.items()}
        assert pl.read_parquet(base64.b64decode(header["model"])).columns == ["part", "key", "numbers"]
        assert pq.read_table(path)["conditions"][1].as_py() == [{"feature": "hcp", "low": 15, "high": 17}]
    else:
        with closing(sqlite3.connect(path)) as connection:
            header = dict(connection.execute("SELECT * FROM snapshot"))
            assert connection.execute("SELECT * FROM conditions WHERE row = 1").fetchall() == [(1, 0, "hcp", 15, 17)]
    assert json.loads(header["bidforge"]) == {"format": 2, "scoring": "imps", "entries": 2, "info": {"version": 4}}
    assert header["checksum"] == f"bidforge-sha256:{checksum}"
    assert hashlib.sha256(re.sub(checksum.encode(), b"0" * 64, path.read_bytes())).hexdigest() == checksum
