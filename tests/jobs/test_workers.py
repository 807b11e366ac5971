import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bidforge.jobs.workers import WorkerLost, Workers


@pytest.fixture
def pool():
    with Workers(1, os.getpid) as workers:
        yield workers


def test_one_single_threaded_process_does_every_job(pool):
    assert pool.call(os.getpid) == pool.call(os.getpid) != os.getpid()
    assert pool.call(os.getenv, "POLARS_MAX_THREADS") == pool.call(os.getenv, "OPENBLAS_NUM_THREADS") == "1"


def test_an_error_arrives_as_itself_and_the_worker_goes_on(pool):
    worker = pool.call(os.getpid)
    with pytest.raises(FileNotFoundError, match=r"absent\.txt"):
        pool.call(Path.read_text, Path("absent.txt"))
    assert pool.call(os.getpid) == worker


def test_printing_does_not_spoil_a_result(pool):
    assert pool.call(os.write, 1, b"noise\n") == 6


def test_a_dead_worker_is_replaced(pool):
    worker = pool.call(os.getpid)
    with pytest.raises(WorkerLost):
        pool.call(os.kill, worker, signal.SIGKILL)
    assert pool.call(os.getpid) != worker


def test_results_return_to_their_callers():
    with Workers(2, os.getpid) as pool, ThreadPoolExecutor(5) as threads:
        sizes = range(0, 400_000, 10_000)
        assert list(threads.map(lambda size: len(pool.call(bytes, size)), sizes)) == list(sizes)
