"""The workers that a profile asks for: processes on this machine, or a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from bidforge.generate.profile import Profile
from bidforge.jobs.runner import WorkerPool
from bidforge.jobs.workers import Workers, usable_cores

_started_early: list[WorkerPool] = []


def _warm_up() -> None:
    from bidforge.generate.warming import warm_up

    warm_up()


def _start(profile: Profile) -> WorkerPool:
    if not profile.dask_address:
        return Workers(profile.workers or usable_cores(), _warm_up)
    from bidforge.jobs.cluster import Cluster

    return Cluster(profile.dask_address, _warm_up)


@contextmanager
def worker_pool(profile: Profile) -> Iterator[WorkerPool]:
    pool = _started_early.pop() if _started_early else _start(profile)
    try:
        yield pool
    finally:
        pool.stop()


@contextmanager
def starting_early(profile: Profile) -> Iterator[None]:
    """Start the next run's workers now, so that they load their kernels while Prefect starts."""
    with worker_pool(profile) as pool:
        _started_early.append(pool)
        try:
            yield
        finally:
            _started_early.clear()
