import time
from dataclasses import replace

import polars as pl
import pytest

from bidforge.generate.profile import Profile, Work
from bidforge.generate.run import generate
from bidforge.jobs.runner import InProcess
from bidforge.store.workspace import Workspace


@pytest.fixture(scope="session")
def run():
    """A small run in this process."""

    def small_run(workspace, boards=8000, optima=0, rounds=1, lists=6, **settings):
        work = Work(rounds=rounds, boards=boards, optima=optima, lists=lists)
        return generate(
            workspace, Profile(work=work, seed=1, **settings), InProcess(), lambda line: None, time.monotonic()
        )

    return small_run


@pytest.fixture
def unlisted(shipped, tmp_path):
    """A workspace with the shipped SAYC database, less its auction lists."""
    workspace = Workspace(tmp_path / "unlisted")
    workspace.create(replace(shipped, entries=shipped.entries.filter(pl.col("scope") != "list")), "sayc")
    return workspace
