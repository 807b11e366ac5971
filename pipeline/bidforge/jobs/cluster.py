"""Jobs on a Dask cluster, whose workers see the workspace at the same path as this machine does."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from bidforge.errors import BidforgeError

try:
    import distributed
except ImportError:
    raise BidforgeError("dask_address needs bidforge's dask extra: uv sync --extra dask") from None

PATIENCE_SECONDS = 10  # for the scheduler to answer at all
WORKERLESS_SECONDS = 60  # how long a run waits when the cluster has lost every worker


def bidforge_job(function: Callable[..., Any], *arguments: object) -> tuple[Any, Exception | None]:
    """On a Dask worker: the result or the job's own error, which must not be taken for a fault of the cluster."""
    try:
        with threadpool_limits(1):  # as on a local worker: a matrix product rounds differently when threads share it
            return function(*arguments), None
    except Exception as error:
        return None, error


class Cluster:
    """A `WorkerPool` on Dask. The scheduler gives a lost worker's jobs to the others."""

    def __init__(self, address: str, warm_up: Callable[[], object]) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._address = address
        try:
            self._client = distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
        except OSError, ValueError:
            raise BidforgeError(f"cannot reach a Dask scheduler at {address}") from None
        try:
            self._await_worker(PATIENCE_SECONDS)
            threads = self._client.nthreads()
            if max(threads.values()) > 1:  # the double-dummy solver gives wrong tables to two threads
                raise BidforgeError(
                    "Dask workers must have one thread each: start them with --nthreads 1 --nworkers CORES"
                )
        except BaseException:
            self.stop()
            raise
        self.count, self._warm_up = len(threads), warm_up
        first, *self._cold = threads
        self._warming = [self._warm(first)]  # workers on one machine share what the first has compiled

    def _warm(self, worker: str) -> distributed.Future:
        return self._client.submit(bidforge_job, self._warm_up, workers=[worker], allow_other_workers=True, pure=False)

    def wait_until_warm(self, seconds: float | None = None) -> bool:
        if seconds is not None:
            with suppress(TimeoutError):
                self._warming[0].exception(timeout=seconds)
            return self._warming[0].done()
        self._result(self._warming[0])
        for future in [self._warm(worker) for worker in self._cold]:
            self._result(future)
        return True

    def call[Returned](self, function: Callable[..., Returned], *arguments: object) -> Returned:
        # A partial, since Dask searches and rebuilds arguments that are collections or dataclasses.
        return self._result(self._client.submit(partial(bidforge_job, function, *arguments), pure=False))

    def stop(self) -> None:
        self._client.close()

    def _await_worker(self, seconds: int) -> None:
        try:
            self._client.wait_for_workers(1, timeout=seconds)
        except TimeoutError:
            raise BidforgeError(f"the Dask scheduler at {self._address} has no workers") from None

    def _result(self, future: distributed.Future) -> Any:
        try:
            while not future.done():  # Dask alone would wait for ever on a cluster that has lost every worker
                with suppress(TimeoutError):
                    future.exception(timeout=PATIENCE_SECONDS)
                    break
                self._await_worker(WORKERLESS_SECONDS)
            result, error = future.result()
        except BidforgeError:
            raise
        except distributed.CancelledError, OSError:
            raise BidforgeError(f"lost the Dask scheduler at {self._address}") from None
        except Exception as fault:
            raise BidforgeError(f"the Dask cluster at {self._address} could not do a job: {fault}") from None
        if error:
            raise error
        return result
