"""Tasks on a Dask cluster, whose workers see the workspace at the same path as this machine does."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from prefect.settings import get_current_settings, temporary_settings

from bidforge.errors import BidforgeError
from bidforge.flows.server import PATIENCE_SECONDS, check_server
from bidforge.flows.tasks import PrefectRunner
from bidforge.jobs.runner import Job, Returned

try:
    import distributed
    from prefect_dask import DaskTaskRunner
    from threadpoolctl import threadpool_limits
except ImportError:
    raise BidforgeError("dask_address needs bidforge's dask extra: uv sync --extra dask") from None

WORKERLESS_SECONDS = 60  # how long a run waits when the cluster has lost every worker


def _prepare_worker(api: dict[Any, Any], warm_up: Callable[[], object]) -> None:
    with temporary_settings(api):
        try:
            check_server()
        except BidforgeError:
            raise BidforgeError(
                "a Dask worker cannot reach the Prefect server: set PREFECT_API_URL to one that every machine can reach"
            ) from None
    warm_up()


def _on_one_thread(function: Callable[[Job], Returned], job: Job) -> Returned:
    """As on a local worker: a matrix product rounds differently when threads share it."""
    with threadpool_limits(1):
        return function(job)


class DaskRunner(PrefectRunner):
    """Each task runs on a Dask worker. The scheduler gives a lost worker's tasks to the others."""

    def __init__(self, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._address = address
        try:
            self._client = distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise BidforgeError(f"cannot reach a Dask scheduler at {address}") from None
        self.task_runner = DaskTaskRunner(address=address)

    def prepare(self, warm_up: Callable[[], object]) -> None:
        """Check the workers, and have each of them compile or load the kernels."""
        self._await_worker(PATIENCE_SECONDS)
        threads = self._client.nthreads()
        if max(threads.values()) > 1:  # the double-dummy solver gives wrong tables to two threads
            raise BidforgeError("Dask workers must have one thread each: start them with --nthreads 1 --nworkers CORES")
        self.workers = len(threads)
        api = get_current_settings().api
        access = {"api.url": api.url, "api.key": api.key, "api.auth_string": api.auth_string}
        first, *others = threads
        for group in [first], others:  # workers on one machine share what the first has compiled
            submit = partial(
                self._client.submit, _prepare_worker, access, warm_up, allow_other_workers=True, pure=False
            )
            for future in [submit(workers=[worker]) for worker in group]:
                if fault := self._finished(future).exception():
                    raise BidforgeError(f"the Dask cluster at {self._address} is not ready: {fault}")

    def _await_worker(self, seconds: int) -> None:
        try:
            self._client.wait_for_workers(1, timeout=seconds)
        except TimeoutError:
            raise BidforgeError(f"the Dask scheduler at {self._address} has no workers") from None

    def _finished(self, future: distributed.Future) -> distributed.Future:
        """Wait for a job. Dask alone would wait for ever on a cluster that has lost every worker."""
        try:
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=PATIENCE_SECONDS)
                    break
                self._await_worker(WORKERLESS_SECONDS)
        except (distributed.CancelledError, OSError):
            raise BidforgeError(f"lost the Dask scheduler at {self._address}") from None
        return future

    def bind(self, function: Callable[[Job], Returned], job: Job) -> Callable[[], Returned]:
        return partial(_on_one_thread, function, job)

    def result(self, future: Any) -> Any:
        if self._finished(future.wrapped_future).status != "finished":  # a job's own error comes as a finished state
            try:
                future.wrapped_future.result()
            except Exception as error:
                raise BidforgeError(f"the Dask cluster at {self._address} could not do a job: {error}") from None
        return future.result()

    def stop(self) -> None:
        self._client.close()
