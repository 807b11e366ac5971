import time

import pytest

from bidforge.generate.profile import Profile, Work
from bidforge.generate.run import generate
from bidforge.jobs.runner import InProcess


@pytest.fixture(scope="session")
def run():
    """A small run in this process."""

    def small_run(workspace, boards=8000, optima=0, **settings):
        profile = Profile(work=Work(rounds=1, boards=boards, optima=optima), seed=1, **settings)
        return generate(workspace, profile, InProcess(), lambda line: None, time.monotonic())

    return small_run
